//! What some agents' work makes of one committed file.
//!
//! The history holds working files, and git holds them converted. So a blob is first given the form that the
//! working file had, and the share is converted back when it is stored.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use mountd::{AgentName, Content, without_set_aside};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;

use super::git::conversion::{usual_line_end, with_line_ends};
use super::git::repository::Repository;
use super::git::tree::Entry;
use crate::client::Client;
use crate::failure::{Failure, Result};
use crate::path::RoomPath;
use crate::protocol::commits::{CommitQuestion, Past, Work};
use crate::protocol::{Difference, Question};
use crate::text::{listed, numbered_lines};

/// Keeps a question about very many paths within the longest request.
const PATHS_AT_ONCE: usize = 1000;

pub enum Share {
    /// They have added nothing to what is committed.
    Nothing,
    /// The working file as it is, or its absence.
    Whole,
    Text(Vec<u8>),
    /// They deleted the file, and a teammate has made a new one.
    Deleted,
}

/// A room's repository, and its history.
pub struct Project<'a> {
    client: &'a Client,
    repository: Repository,
    purpose: Purpose,
    /// By path and id.
    fetched: Mutex<HashMap<(PathBuf, String), Vec<u8>>>,
}

/// What the shares are for.
#[derive(Clone, Copy)]
enum Purpose {
    Commit,
    Trial,
}

impl<'a> Project<'a> {
    pub fn open(client: &'a Client) -> Result<Self> {
        Ok(Self {
            client,
            repository: Repository::of_room(&client.label().mountpoint)?,
            purpose: Purpose::Commit,
            fetched: Mutex::default(),
        })
    }

    /// What it stores goes to the folder `objects`, and not into the repository.
    pub fn for_trial(client: &'a Client, objects: &Path) -> Result<Self> {
        let repository = Repository::of_room(&client.label().mountpoint)?.storing_in(objects)?;
        Ok(Self { client, repository, purpose: Purpose::Trial, fetched: Mutex::default() })
    }

    pub fn client(&self) -> &Client {
        self.client
    }

    pub fn repository(&self) -> &Repository {
        &self.repository
    }

    pub fn ask<T: DeserializeOwned>(&self, question: CommitQuestion) -> Result<T> {
        self.client.ask_history(Question::Commit(question))
    }

    pub fn in_room(&self, path: &Path) -> Result<RoomPath> {
        let outside = || Failure::internal(format!("{} is outside the room", self.repository.shown(path)));
        self.repository.in_room(path).ok_or_else(outside)
    }

    /// Of those of the paths that lie in the room.
    pub fn pasts(&self, paths: &[&Path]) -> Result<BTreeMap<PathBuf, Past>> {
        let paths: Vec<RoomPath> = paths.iter().filter_map(|path| self.repository.in_room(path)).collect();
        let mut pasts = BTreeMap::new();
        for some in paths.chunks(PATHS_AT_ONCE) {
            let answers: Vec<Past> = self.ask(CommitQuestion::Pasts { paths: some.into() })?;
            pasts.extend(some.iter().map(|path| self.repository.in_repository(path)).zip(answers));
        }
        Ok(pasts)
    }

    /// Reads at once the committed texts that the next shares will need, which spares a run of git for each.
    pub fn fetch<'b>(&self, files: impl Iterator<Item = (&'b Path, &'b Entry)>) -> Result<()> {
        let is_text =
            |(path, entry): &(&Path, &Entry)| entry.mode.is_file() && self.repository.has_file(path);
        *self.fetched.lock() = self.repository.unconverted(&Vec::from_iter(files.filter(is_text)))?;
        Ok(())
    }

    /// What `work` adds to `old`, the committed state of the file that is now at `path`.
    pub fn share(&self, path: &Path, past: &Past, old: Option<&Entry>, work: &Work) -> Result<Share> {
        let is_theirs = |writer: &AgentName| work.agents.contains(writer);
        let writers = &past.provenance.writers;
        if !writers.iter().any(is_theirs) {
            return Ok(Share::Nothing);
        }
        if past.provenance.is_indivisible {
            if writers.iter().all(is_theirs) {
                return Ok(Share::Whole);
            }
            return self.share_beyond(path, Content::Blob(Vec::new()), work);
        }
        // A deleted file is settled without its blob, which Git LFS might have to fetch.
        if !self.repository.has_file(path) && self.is_sole_work(path, &Content::Absent, work)? {
            return Ok(Share::Whole);
        }
        let checked_out = self.checked_out(path, old)?;
        if self.is_sole_work(path, &checked_out, work)? {
            return Ok(Share::Whole);
        }
        let committed = self.as_the_room_had_it(path, old, checked_out.clone())?;
        if committed != checked_out && self.is_sole_work(path, &committed, work)? {
            return Ok(Share::Whole);
        }
        self.share_beyond(path, committed, work)
    }

    /// What `work` adds to a text in the working file's form. Only what does not merge is taken whole.
    pub fn share_beyond(&self, path: &Path, committed: Content, work: &Work) -> Result<Share> {
        let path = self.in_room(path)?;
        let question = CommitQuestion::Share { path: path.clone(), committed, work: work.clone() };
        let share = match self.ask::<Option<Difference>>(question)? {
            Some(share) if share.builds_on.is_empty() => share,
            refused => return Err(refusal(self.purpose, &path, &work.agents, refused)),
        };
        Ok(match (share.before, share.after) {
            (before, after) if before == after => Share::Nothing,
            (_, Content::Absent) => Share::Deleted,
            (_, Content::Text(text)) => Share::Text(without_set_aside(&text)),
            _ => Share::Whole,
        })
    }

    /// An entry in the form that the working file at `path` had. Of what does not merge, the bytes are left out.
    pub fn working_form(&self, path: &Path, entry: Option<&Entry>) -> Result<Content> {
        self.as_the_room_had_it(path, entry, self.checked_out(path, entry)?)
    }

    /// Whether the file at `path` held this entry at first, or has lately.
    pub fn has_held(&self, path: &Path, entry: &Entry) -> Result<bool> {
        Ok(self.past_texts(path)?.contains(&self.working_form(path, Some(entry))?))
    }

    fn checked_out(&self, path: &Path, entry: Option<&Entry>) -> Result<Content> {
        let Some(entry) = entry else { return Ok(Content::Absent) };
        let fetched = self.fetched.lock().remove(&(path.into(), entry.id.clone()));
        let bytes = || fetched.map_or_else(|| self.repository.checked_out(path, entry), Ok);
        if entry.mode.is_file()
            && let text @ Content::Text(_) = Content::from_bytes(bytes()?)
        {
            return Ok(text);
        }
        Ok(Content::Blob(Vec::new()))
    }

    /// A working file need not be what git would check out: it may have other line ends, or text that a
    /// filter drops.
    fn as_the_room_had_it(
        &self,
        path: &Path,
        entry: Option<&Entry>,
        checked_out: Content,
    ) -> Result<Content> {
        let (Some(entry), Content::Text(text)) = (entry, &checked_out) else { return Ok(checked_out) };
        let conversion = self.repository.conversion(path)?;
        if !conversion.is_lossy && !conversion.changes_line_ends {
            return Ok(checked_out);
        }
        let past_texts = self.past_texts(path)?;
        if past_texts.contains(&checked_out) {
            return Ok(checked_out);
        }
        let with_lf = with_line_ends(text, b"\n");
        for past in past_texts.iter().filter_map(Content::bytes) {
            let gives_entry = if conversion.is_lossy {
                self.repository.id_of(path, past)? == entry.id
            } else {
                with_line_ends(past, b"\n") == with_lf
            };
            if gives_entry {
                return Ok(Content::Text(past.into()));
            }
        }
        // The commit took only a part of the file's changes.
        match past_texts.first().and_then(Content::bytes).map(usual_line_end) {
            Some(end) if conversion.changes_line_ends && end != usual_line_end(text) => {
                Ok(Content::Text(with_line_ends(text, end)))
            }
            _ => Ok(checked_out),
        }
    }

    fn past_texts(&self, path: &Path) -> Result<Vec<Content>> {
        match self.repository.in_room(path) {
            Some(path) => self.ask(CommitQuestion::PastTexts { path }),
            None => Ok(Vec::new()),
        }
    }

    fn is_sole_work(&self, path: &Path, committed: &Content, work: &Work) -> Result<bool> {
        let path = self.in_room(path)?;
        self.ask(CommitQuestion::IsSoleWork { path, committed: committed.clone(), work: work.clone() })
    }
}

/// Why a share cannot be used.
fn refusal(purpose: Purpose, path: &RoomPath, agents: &[AgentName], share: Option<Difference>) -> Failure {
    let (outcome, without_share, with_teammates) = match purpose {
        Purpose::Commit => ("committed", "Commit that file with git.", "Commit that first, or all together"),
        Purpose::Trial => ("run", "Use --all, or commit that file with git.", "Try them together"),
    };
    let who = listed(agents, 5);
    let Some(Difference { builds_on, lines, .. }) = share else {
        let cause = format!(
            "HEAD differs from all that {path} has held where {who} edited it, so nothing was {outcome}"
        );
        return Failure::new(cause, without_share);
    };
    // A trial is of the caller's edits only until any agent is named.
    let named = match purpose {
        Purpose::Commit => builds_on.clone(),
        Purpose::Trial => [agents, &builds_on].concat(),
    };
    let options: String = named.iter().map(|agent| format!(" --agent {agent}")).collect();
    Failure::new(
        format!(
            "the edits of {who} in {path} depend on uncommitted text by {}, so nothing was {outcome}",
            listed(&builds_on, 5)
        ),
        format!("{with_teammates} by adding{options}."),
    )
    .with_details(numbered_lines(&lines))
    .for_lack_of(builds_on)
}
