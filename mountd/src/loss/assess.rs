//! What one save took of its teammates' uncommitted work.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use foldhash::HashSet;

use super::past::Past;
use super::work::{Background, Removal, without_rewording};
use crate::agent::AgentId;
use crate::conflict::Subject;
use crate::error::Result;
use crate::filesystem::Filesystem;
use crate::folder::moved;
use crate::history::content::{Content, Form};
use crate::history::{RemovalRow, VersionRow};
use crate::merge::{Text, comments_in, distance, split_lines};
use crate::numbers::Revision;
use crate::stored::Lost;

/// What git's `HEAD` held at a path at some time. There are several answers where git's records
/// leave it open, and none outside a repository. The last argument is what the file held then: a
/// commit that has just that needs no closer look.
pub type Commits<'a> = &'a dyn Fn(&Path, SystemTime, &Content) -> Vec<Content>;

/// So many of the remover's own last saves are taken out of the text that comes back.
const MOST_OWN_SAVES: usize = 32;
/// Lines that it moved to another file are looked for in this many changes on either side, made
/// within this time.
const NEARBY_CHANGES: u64 = 16;
const NEARBY_TIME: Duration = Duration::from_secs(5 * 60);

struct Assessor<'a, 'b> {
    files: &'a Filesystem,
    commits: Commits<'a>,
    past: &'a mut Past<'b>,
    row: &'a RemovalRow,
    /// The removing save, and the version before it.
    save: VersionRow,
    previous: Option<VersionRow>,
}

/// A teammate's delete or rename.
struct Departure {
    agent: AgentId,
    moved_to: Option<PathBuf>,
}

pub fn assess(
    files: &Filesystem,
    commits: Commits,
    past: &mut Past,
    row: &RemovalRow,
) -> Result<Option<Lost>> {
    let Some(save) = past.version(row.revision)? else { return Ok(None) };
    let previous = past.version(row.revision.previous())?;
    let is_forgotten = previous.is_none() && row.revision > Revision::FIRST;
    if is_forgotten {
        return Ok(None);
    }
    let mut assessor = Assessor { files, commits, past, row, save, previous };
    match (previous.map_or(Form::Absent, |previous| previous.form), save.form) {
        (Form::Absent, Form::Absent) | (Form::Unkept, _) => Ok(None),
        (Form::Absent, _) => assessor.of_return(),
        (Form::Text, Form::Text) => assessor.of_edit(),
        (Form::Text, Form::Absent) => assessor.of_delete(),
        _ => assessor.of_replacement(),
    }
}

impl Assessor<'_, '_> {
    fn is_victim(&self, agent: AgentId) -> bool {
        agent.is_teammate_of(self.save.agent)
    }

    fn committed(&self, path: &Path, before: &Content) -> Vec<Content> {
        (self.commits)(path, self.save.time.into(), before)
    }

    fn has_teammates(&self) -> Result<bool> {
        let file = self.past.file();
        self.files
            .with(|workspace| workspace.store().has_teammate_before(file, self.save.agent, self.row.change))
    }

    fn of_edit(&mut self) -> Result<Option<Lost>> {
        if !self.has_teammates()? {
            return Ok(None);
        }
        let before = self.past.text(self.row.revision.previous())?;
        let after = self.past.text(self.row.revision)?;
        let removal =
            Removal { before: &before, after: &after, remover: self.save.agent, is_wipe: self.row.is_wipe };
        if !removal.is_wipe && !removal.may_be_loss() {
            return Ok(None);
        }
        let content = Content::Text(before.bytes().to_vec());
        let candidates = self.committed(&self.row.path, &content);
        if candidates.contains(&content) {
            return Ok(None);
        }
        let committed = match closest(&candidates, before.bytes()) {
            Some(committed) => committed,
            // The file may have been committed under an earlier name.
            None => self.without_commit(&content)?.0,
        };
        self.lost_edits(removal, committed, None)
    }

    fn of_delete(&mut self) -> Result<Option<Lost>> {
        if !self.has_teammates()? && self.earlier_names()?.is_empty() {
            return Ok(None);
        }
        let before = self.past.text(self.row.revision.previous())?;
        let content = Content::Text(before.bytes().to_vec());
        let candidates = self.committed(&self.row.path, &content);
        if candidates.contains(&content) {
            return Ok(None);
        }
        let (committed, mut creator) = match closest(&candidates, before.bytes()) {
            Some(committed) => (committed, None),
            None => self.without_commit(&content)?,
        };
        if before.is_empty() {
            creator = creator.or(self.last_editor()?);
        }
        let after = Text::unwritten(&committed);
        let removal = Removal { before: &before, after: &after, remover: self.save.agent, is_wipe: true };
        self.lost_edits(removal, committed, creator.filter(|&creator| self.is_victim(creator)))
    }

    /// What stands for the committed text of a file that git lacks under this name, and who gave
    /// it the name if git has taken that rename back.
    fn without_commit(&mut self, content: &Content) -> Result<(Vec<u8>, Option<AgentId>)> {
        let names = self.earlier_names()?;
        for (name, _) in &names {
            if let Some(committed) = closest(&self.committed(name, content), content.text()) {
                let renamer = if self.row.is_wipe { Some(names[0].1) } else { None };
                return Ok((committed, renamer));
            }
        }
        // What the history found in the file is nobody's work.
        let first = self.past.version(Revision::FIRST)?.filter(|first| first.agent == AgentId::ORIGINAL);
        Ok((self.past.content(first)?.text().to_vec(), None))
    }

    /// Newest first, each with who ended it.
    fn earlier_names(&self) -> Result<Vec<(PathBuf, AgentId)>> {
        let renames = self.files.renames()?;
        let earlier = renames.before(&self.row.path, self.row.change.get());
        earlier.map(|(name, rename)| Ok((name, self.files.id_of(&rename.agent)?))).collect()
    }

    fn lost_edits(
        &mut self,
        removal: Removal,
        committed: Vec<u8>,
        creator: Option<AgentId>,
    ) -> Result<Option<Lost>> {
        let mut background = Background { committed, ..Background::default() };
        for (version, entry) in self.past.log_until(self.row.revision.previous())? {
            if version.command.is_none() {
                entry.removed.iter().for_each(|lines| background.changers.note(version.agent, lines));
            }
        }
        let mut before = removal.before.clone();
        if removal.is_wipe {
            before = self.without_own_rewordings(before, &background.committed)?;
        }
        if self.row.is_wipe {
            for comment in comments_in(before.bytes()) {
                let name = String::from_utf8_lossy(comment.author).parse().ok();
                let author = name.and_then(|name| self.files.id_of(&name).ok());
                background.set_aside.extend(author.map(|author| (comment.range, author)));
            }
        } else {
            background.spared = self.lines_of_settled_conflicts()?;
            background.spared.extend(self.lines_moved_to_other_files()?);
        }
        let edits = Removal { before: &before, ..removal }.lost_edits(&background);
        if edits.is_empty() && creator.is_none() {
            return Ok(None);
        }
        let base = removal.after.bytes().to_vec();
        Ok(Some(Lost::Edits { base, edits, creator: creator.map(|creator| creator.0) }))
    }

    /// The remover meant to be rid of its own edits, also of those inside a teammate's lines.
    fn without_own_rewordings(&mut self, mut text: Text, committed: &[u8]) -> Result<Text> {
        let remover = self.save.agent;
        let log = self.past.log_until(self.row.revision.previous())?.iter().map(|(version, _)| version);
        let since_teammate = log.skip_while(|version| !version.agent.is_teammate_of(remover));
        let own = since_teammate.filter(|version| version.agent == remover && version.command.is_none());
        let own: Vec<Revision> = own.map(|version| version.revision).collect();
        let mut saves = Vec::new();
        for &revision in &own[own.len().saturating_sub(MOST_OWN_SAVES)..] {
            saves.push([self.past.text(revision.previous())?, self.past.text(revision)?]);
        }
        for [old, new] in saves.iter().rev() {
            text = without_rewording(&text, old, new, committed);
        }
        Ok(text)
    }

    fn lines_of_settled_conflicts(&self) -> Result<HashSet<Vec<u8>>> {
        let file = self.past.file();
        let mut lines = HashSet::default();
        for row in self.files.with(|workspace| workspace.store().conflicts_in(file, false))? {
            if row.settled_by == Some(self.row.change)
                && let Subject::Lines(dispute) = row.conflict.subject
            {
                lines.extend(trimmed_lines(dispute.standing.bytes()));
            }
        }
        Ok(lines)
    }

    fn lines_moved_to_other_files(&self) -> Result<HashSet<Vec<u8>>> {
        let VersionRow { agent, change, time, .. } = self.save;
        let nearby =
            self.files.with(|workspace| workspace.store().saves_near(change, NEARBY_CHANGES, agent))?;
        let mut lines = HashSet::default();
        for (file, version) in nearby {
            let is_near = version.time.since(time).max(time.since(version.time)) <= NEARBY_TIME;
            if is_near && file != self.past.file() {
                let mut other = Past::new(self.files, file);
                let old = trimmed_lines(other.text(version.revision.previous())?.bytes());
                lines.extend(trimmed_lines(other.text(version.revision)?.bytes()).difference(&old).cloned());
            }
        }
        Ok(lines)
    }

    /// A file that does not merge is the work of whoever saved it last.
    fn of_replacement(&mut self) -> Result<Option<Lost>> {
        let before = self.past.content(self.previous)?;
        let renamer = self.earlier_names()?.first().map(|&(_, renamer)| renamer);
        let mut authors = Vec::from_iter(self.last_editor()?);
        if self.row.is_wipe && self.save.form == Form::Absent {
            authors.extend(renamer);
        }
        let Some(author) = authors.into_iter().find(|&author| self.is_victim(author)) else {
            return Ok(None);
        };
        if before == self.past.content(Some(self.save))?
            || self.committed(&self.row.path, &before).contains(&before)
        {
            return Ok(None);
        }
        Ok(Some(Lost::Content { author: author.0, content: before.into() }))
    }

    fn last_editor(&mut self) -> Result<Option<AgentId>> {
        let mut log = self.past.log_until(self.row.revision.previous())?.iter().map(|(version, _)| version);
        Ok(log.rfind(|version| version.command.is_none()).map(|version| version.agent))
    }

    /// git has made a file where there was none.
    fn of_return(&mut self) -> Result<Option<Lost>> {
        let Some(Departure { agent, moved_to }) = self.departure()? else { return Ok(None) };
        if !self.is_victim(agent) {
            return Ok(None);
        }
        let candidates = self.committed(&self.row.path, &Content::Absent);
        if candidates.is_empty() || candidates.contains(&Content::Absent) {
            return Ok(None);
        }
        let returned = self.past.content(Some(self.save))?.text().to_vec();
        Ok(Some(Lost::Deletion {
            author: agent.0,
            moved_to: moved_to.map(PathBuf::into_os_string),
            returned,
        }))
    }

    /// The last delete or rename that somebody meant, and that left this path empty.
    fn departure(&self) -> Result<Option<Departure>> {
        let RemovalRow { path, change, .. } = self.row;
        let (delete, renames) = self.files.with(|workspace| {
            let store = workspace.store();
            Ok::<_, crate::Error>((store.last_meant_delete(path, *change)?, store.renames()?))
        })?;
        for (rename, _) in renames.iter().rev().filter(|(rename, _)| rename.number < change.get()) {
            if delete.is_some_and(|(delete, _)| delete.get() > rename.number) {
                break;
            }
            if let Some(moved_to) = rename.new_path.as_ref().and_then(|to| moved(path, &rename.path, to)) {
                let moved_to = Some(self.files.renames()?.name_now(&moved_to, rename.number));
                return Ok(Some(Departure { agent: self.files.id_of(&rename.agent)?, moved_to }));
            }
        }
        Ok(delete.map(|(_, agent)| Departure { agent, moved_to: None }))
    }
}

/// The text among those that git may have had which is most like `text`.
fn closest(candidates: &[Content], text: &[u8]) -> Option<Vec<u8>> {
    let texts =
        candidates.iter().filter(|candidate| matches!(candidate, Content::Text(_))).map(Content::text);
    texts.min_by_key(|candidate| distance(split_lines(candidate), split_lines(text))).map(<[u8]>::to_vec)
}

fn trimmed_lines(text: &[u8]) -> HashSet<Vec<u8>> {
    split_lines(text).map(|line| line.trim_ascii().to_vec()).collect()
}
