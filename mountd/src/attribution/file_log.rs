//! One file's log, taken out of the store so that nobody waits while it is searched.

use std::collections::BTreeSet;

use super::blame::blame;
use super::marked::{MarkedText, Save};
use super::selection::Share;
use super::{committed, patch, undo};
use crate::agent::AgentId;
use crate::error::{Error, Result};
use crate::filesystem::Filesystem;
use crate::history::content::{Content, Form};
use crate::history::{FileId, VersionRow};
use crate::merge::{Entry, Replay};
use crate::numbers::{ChangeNumber, Revision};

/// Stands for an agent after some change. The store never gives this number out.
const LATER_SELF: AgentId = AgentId(u32::MAX);

pub struct FileLog<'a> {
    files: &'a Filesystem,
    file: FileId,
    entries: Vec<(VersionRow, Entry)>,
}

/// What some agents did to a file.
pub struct Work {
    pub before: Content,
    pub after: Content,
    /// The teammates on whose saves it builds.
    pub builds_on: BTreeSet<AgentId>,
    /// Those saves are in both states. Otherwise they are in neither.
    pub is_on_top: bool,
}

impl Work {
    fn standing_alone(before: Content, after: Content) -> Self {
        Self { before, after, builds_on: BTreeSet::new(), is_on_top: false }
    }
}

/// The saves to undo.
pub enum Saves {
    Numbered(BTreeSet<ChangeNumber>),
    By { agent: AgentId, since: ChangeNumber },
}

impl<'a> FileLog<'a> {
    pub fn read(files: &'a Filesystem, file: FileId) -> Result<Self> {
        Ok(Self { files, file, entries: files.with(|workspace| workspace.store().log(file))? })
    }

    /// The same log, in which what `agents` saved after `change` is somebody else's.
    pub fn until(mut self, agents: &[AgentId], change: ChangeNumber) -> Self {
        for (version, _) in &mut self.entries {
            if version.change > change && agents.contains(&version.agent) {
                version.agent = LATER_SELF;
            }
        }
        self
    }

    /// For each commit by agent, oldest first, the revision up to which it took that agent's saves.
    fn recorded_cutoffs(&self) -> Result<Vec<(AgentId, Revision)>> {
        let commits = self.files.with(|workspace| workspace.store().commits())?;
        Ok(commits.iter().map(|commit| (commit.agent, self.revision_after(commit.until))).collect())
    }

    fn versions(&self) -> impl DoubleEndedIterator<Item = &VersionRow> {
        self.entries.iter().map(|(version, _)| version)
    }

    fn version_after(&self, change: ChangeNumber) -> Option<&VersionRow> {
        self.versions().rfind(|version| version.change <= change)
    }

    fn revision_after(&self, change: ChangeNumber) -> Revision {
        self.version_after(change).map_or(Revision::NONE, |version| version.revision)
    }

    fn content(&self, version: Option<&VersionRow>) -> Result<Content> {
        let Some(version) = version else { return Ok(Content::Absent) };
        if version.form != Form::Text {
            return self.files.with(|workspace| workspace.history().content(self.file, version.revision));
        }
        let mut replay = Replay::new();
        for (_, entry) in self.entries.iter().take_while(|(earlier, _)| earlier.revision <= version.revision)
        {
            replay.skip(entry)?;
        }
        Ok(Content::Text(replay.text().bytes().to_vec()))
    }

    /// The first change after which every version is kept.
    pub fn kept_from(&self) -> ChangeNumber {
        match self.versions().next() {
            Some(first) if first.revision > Revision::FIRST => first.change,
            _ => ChangeNumber::NONE,
        }
    }

    /// Fails if the version after `change` was dropped.
    fn check_kept(&self, change: ChangeNumber) -> Result<()> {
        if change < self.kept_from() { Err(Error::Forgotten) } else { Ok(()) }
    }

    pub fn after(&self, change: ChangeNumber) -> Result<Content> {
        self.check_kept(change)?;
        self.content(self.version_after(change))
    }

    pub fn blame(&self) -> Result<Vec<(AgentId, Vec<u8>)>> {
        Ok(blame(self.entries.iter().map(|(version, entry)| (version.agent, entry)))?)
    }

    fn marked_from(&self, start: Revision) -> Result<MarkedText> {
        Ok(MarkedText::new(self.entries.iter().map(|(version, entry)| (save_of(version), entry)), start)?)
    }

    fn merges_from(&self, start: Revision) -> bool {
        self.versions().filter(|version| version.revision >= start).all(merges)
    }

    /// The saves that created and deleted the file, in turn.
    fn creations_and_deletions(&self) -> Vec<&VersionRow> {
        let mut turns: Vec<&VersionRow> =
            self.versions().skip_while(|version| version.form == Form::Absent).collect();
        turns.dedup_by_key(|version| version.form == Form::Absent);
        turns
    }

    /// Whether `text` has any of the saves that `agent` made after `since`.
    pub fn shows_in(&self, text: &[u8], agent: AgentId, since: ChangeNumber) -> Result<bool> {
        let start = self.revision_after(since);
        let marked = self.marked_from(Revision::NONE)?;
        Ok(committed::has_any(&marked, text, |save| save.owner == agent && save.revision > start))
    }

    /// The file without some saves, and how many lines stay because others built on them. A file
    /// that is no text counts as one line.
    pub fn without(&self, saves: &Saves) -> Result<(Content, usize)> {
        let (changes, whole_agent) = match *saves {
            Saves::Numbered(ref changes) => (changes.clone(), None),
            // With all of an agent's work goes what git has put back of it since.
            Saves::By { agent, since: ChangeNumber::NONE } => (BTreeSet::new(), Some(agent)),
            Saves::By { agent, since } => (self.changes_by(agent, since), None),
        };
        if let Some(last) = changes.last() {
            self.check_kept(last.previous())?;
        }
        let is_chosen =
            |version: &&VersionRow| changes.contains(&version.change) && version.agent != AgentId::ORIGINAL;
        let chosen: BTreeSet<Revision> =
            self.versions().filter(is_chosen).map(|version| version.revision).collect();
        self.undo(|save| Some(save.owner) == whole_agent || chosen.contains(&save.revision))
    }

    fn changes_by(&self, agent: AgentId, since: ChangeNumber) -> BTreeSet<ChangeNumber> {
        let saves = self.versions().filter(|version| version.agent == agent && version.change > since);
        saves.map(|version| version.change).collect()
    }

    fn undo(&self, is_undone: impl Fn(&Save) -> bool) -> Result<(Content, usize)> {
        let stays = |version: &&VersionRow| !is_undone(&save_of(version));
        let Some(first) = self.versions().find(|version| !stays(version)) else {
            return Ok((self.after(ChangeNumber::LATEST)?, 0));
        };
        let start = first.revision.previous();
        if !self.merges_from(start) {
            let was_replaced = self.versions().next_back().is_some_and(|head| stays(&head));
            return Ok((self.content(self.versions().rfind(stays))?, was_replaced.into()));
        }
        let undone = undo::without(&self.marked_from(start)?, &is_undone);
        let last_turn = self.creations_and_deletions().into_iter().take_while(stays).last();
        let exists = !undone.text.is_empty() || last_turn.is_some_and(|turn| turn.form != Form::Absent);
        Ok((if exists { Content::Text(undone.text) } else { Content::Absent }, undone.lines_left))
    }

    /// What `agents`, or all if there are none, did after `change`.
    pub fn work_after(&self, change: ChangeNumber, agents: &[AgentId]) -> Result<Work> {
        let start = self.revision_after(change);
        let before = self.after(change)?;
        if agents.is_empty() {
            return Ok(Work::standing_alone(before, self.after(ChangeNumber::LATEST)?));
        }
        if !self.merges_from(start) {
            return self.whole_file(before, start, agents);
        }
        let patch = patch::after(&self.marked_from(start)?, start, agents);
        let is_on_top = patch.on_top_of.is_some();
        let before = match patch.on_top_of {
            Some(old) if !old.is_empty() || before != Content::Absent => Content::Text(old),
            _ => before,
        };
        Ok(Work { is_on_top, ..self.as_file(before, patch.new, agents) })
    }

    /// `committed` with the saves of `agents` that it lacks. `None` if it has changes at the same
    /// places that the file never had.
    pub fn work_onto(&self, committed: Content, agents: &[AgentId]) -> Result<Option<Work>> {
        let last_content = self.versions().rfind(|version| version.form != Form::Absent);
        if !matches!(committed, Content::Text(_) | Content::Absent) || !last_content.is_none_or(merges) {
            return self.whole_file(committed, Revision::NONE, agents).map(Some);
        }
        let marked = self.marked_from(Revision::NONE)?;
        let share = committed::with_saves_of(&marked, committed.text(), agents, &self.recorded_cutoffs()?);
        Ok(share.map(|share| self.as_file(committed, share, agents)))
    }

    /// A file that does not merge is the work of whoever saved it last.
    fn whole_file(&self, before: Content, start: Revision, agents: &[AgentId]) -> Result<Work> {
        let after = match self.versions().next_back() {
            Some(head) if head.revision > start && agents.contains(&head.agent) => {
                self.content(Some(head))?
            }
            _ => before.clone(),
        };
        Ok(Work::standing_alone(before, after))
    }

    /// Decides whether there is a file around the text of a share.
    fn as_file(&self, before: Content, Share { text, mut builds_on }: Share, agents: &[AgentId]) -> Work {
        let turns = self.creations_and_deletions();
        let Some(last) = turns.last() else { return Work::standing_alone(before.clone(), before) };
        let existed = before != Content::Absent;
        let exists_if_empty = if agents.contains(&last.agent) { last.form != Form::Absent } else { existed };
        if text.is_empty() && !exists_if_empty {
            return Work { before, after: Content::Absent, builds_on, is_on_top: false };
        }
        // git and `restore` create nothing: they only put a file back.
        let creation = turns.iter().rfind(|turn| turn.form != Form::Absent && turn.command.is_none());
        if let Some(creation) = creation
            && !existed
            && !agents.contains(&creation.agent)
        {
            builds_on.insert(creation.agent);
        }
        Work { before, after: Content::Text(text), builds_on, is_on_top: false }
    }
}

fn merges(version: &VersionRow) -> bool {
    matches!(version.form, Form::Text | Form::Absent)
}

fn save_of(version: &VersionRow) -> Save {
    Save { revision: version.revision, owner: version.agent, is_mechanical: version.command.is_some() }
}
