//! One file's log, taken out of the store so that nobody waits while it is searched.

use std::collections::{BTreeMap, BTreeSet};

use super::blame::blame;
use super::check::GrammarSource;
use super::committed::Committed;
use super::marked::{MarkedText, Save, SetAside, Way};
use super::numbered::NumberedLine;
use super::share::Share;
use super::undo::Undoing;
use super::{patch, search};
use crate::agent::AgentId;
use crate::error::{Error, Result};
use crate::filesystem::Filesystem;
use crate::history::content::{Content, Form};
use crate::history::{FileId, VersionRow};
use crate::identity::Brought;
use crate::merge::{Entry, Replay, set_aside_in, split_lines, without_set_aside};
use crate::numbers::{ChangeNumber, Revision};

/// Stands for an agent after some change. The store never gives this number out.
const LATER_SELF: AgentId = AgentId(u32::MAX);

pub struct FileLog<'a> {
    files: &'a Filesystem,
    file: FileId,
    entries: Vec<(VersionRow, Entry)>,
    /// Who ran the git that brought a version from a commit.
    bringers: BTreeMap<Revision, AgentId>,
    /// The last revision that can be part of the work that is asked for.
    until: Revision,
}

/// What some agents did to a file.
pub struct Work {
    pub before: Content,
    pub after: Content,
    /// The teammates on whose saves it builds. For an undo, those who have built on what it leaves.
    pub builds_on: BTreeSet<AgentId>,
    /// Those saves are in both states. Otherwise they are in neither.
    pub is_on_top: bool,
    /// Where that is.
    pub lines: Vec<NumberedLine>,
}

impl Work {
    pub fn standing_alone(before: Content, after: Content) -> Self {
        Self { before, after, builds_on: BTreeSet::new(), is_on_top: false, lines: Vec::new() }
    }
}

/// The saves to undo.
pub enum Saves {
    Numbered(BTreeSet<ChangeNumber>),
    By { agent: AgentId, since: ChangeNumber },
}

impl<'a> FileLog<'a> {
    pub fn read(files: &'a Filesystem, file: FileId) -> Result<Self> {
        let mut entries = files.with(|workspace| workspace.store().log(file))?;
        // What git brought from a commit is nobody's work, unless it discarded somebody's.
        let mut was_edited = false;
        let mut bringers = BTreeMap::new();
        for (version, _) in &mut entries {
            if version.brought.is_some() {
                bringers.insert(version.revision, version.agent);
            }
            if version.brought == Some(Brought::Update) || (version.brought.is_some() && !was_edited) {
                version.agent = AgentId::GIT;
            }
            was_edited = version.agent.is_somebody();
        }
        let mut log = Self { files, file, entries, bringers, until: Revision::LATEST };
        if let Some(author) = log.author_of_returned_whole()?
            && let Some((head, _)) = log.entries.last_mut()
        {
            head.agent = author;
        }
        Ok(log)
    }

    /// Whose the latest version is, if it is no text and git or `restore` has only put it back. It has no
    /// characters that could tell.
    fn author_of_returned_whole(&self) -> Result<Option<AgentId>> {
        let Some(head) = self.versions().next_back().filter(|head| head.form != Form::Text) else {
            return Ok(None);
        };
        let last_written = self.entries.iter().rposition(|(version, _)| version.command.is_none());
        let since = self.versions().skip(last_written.unwrap_or(0));
        let mut alike = since.filter(|version| version.form == head.form && version.agent.is_somebody());
        let Some(first) = alike.find(|version| version.brought.is_none() && version.revision < head.revision)
        else {
            return Ok(None);
        };
        Ok((self.content(Some(first))? == self.content(Some(head))?).then_some(first.agent))
    }

    /// The same log, in which what `agents` saved after `change` is somebody else's.
    pub fn until(mut self, agents: &[AgentId], change: ChangeNumber) -> Self {
        for (version, _) in &mut self.entries {
            if version.change > change && agents.contains(&version.agent) {
                version.agent = LATER_SELF;
            }
        }
        self.until = self.revision_after(change);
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
        Ok(blame(self.entries.iter().map(|(version, entry)| (version.author(), entry)))?)
    }

    /// It tells apart at least the saves after `start`.
    fn marked_from(&self, start: Revision, set_aside: SetAside) -> Result<MarkedText> {
        let saves = || self.entries.iter().map(|(version, entry)| (save_of(version), entry));
        // Only the saves before a reset tell which of its changes discard an edit.
        let has_reset = saves().any(|(save, _)| save.revision > start && save.way == Way::Reset);
        Ok(MarkedText::new(saves(), if has_reset { Revision::NONE } else { start }, set_aside)?)
    }

    /// `start`, or the very beginning if a pop follows it. Only the saves before its stash tell whose text that brings back.
    fn start_for_authors(&self, start: Revision) -> Revision {
        let mechanical = || self.versions().map(save_of).filter(Save::may_be_mechanical);
        let has_pop = mechanical().any(|save| save.revision > start);
        // An autostash looks like any other save of its pull or merge.
        let has_stash = mechanical().any(|save| save.revision <= start || save.way == Way::Reset);
        if has_pop && has_stash { Revision::NONE } else { start }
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
        let marked = self.marked_from(Revision::NONE, SetAside::Kept)?;
        let is_work = |save: &Save| save.owner == agent && save.revision > start && save.way != Way::Reset;
        Ok(search::has_any(&marked, text, is_work))
    }

    /// The file, and what is left of it without some saves.
    pub fn without(&self, saves: &Saves, grammar: GrammarSource) -> Result<Work> {
        match *saves {
            // One event may well be the one that mended the syntax, so its undo is not held to that.
            Saves::Numbered(ref changes) => {
                if let Some(last) = changes.last() {
                    self.check_kept(last.previous())?;
                }
                let chosen = self.revisions_of(|version| changes.contains(&version.change));
                self.undo(saves, &|save| chosen.contains(&save.revision), &|| None)
            }
            // With all of an agent's work goes what git has put back of it since.
            Saves::By { agent, since: ChangeNumber::NONE } => {
                self.undo(saves, &|save| save.owner == agent, grammar)
            }
            Saves::By { agent, since } => {
                let chosen = self.revisions_of(|version| version.agent == agent && version.change > since);
                self.undo(
                    saves,
                    &|save| chosen.contains(&save.revision) && save.owner != AgentId::GIT,
                    grammar,
                )
            }
        }
    }

    /// The first version is never among them, since it stands for all that came before.
    fn revisions_of(&self, is_chosen: impl Fn(&VersionRow) -> bool) -> BTreeSet<Revision> {
        let chosen =
            self.versions().filter(|version| is_chosen(version) && version.agent != AgentId::ORIGINAL);
        chosen.map(|version| version.revision).collect()
    }

    fn undo(&self, saves: &Saves, is_undone: &dyn Fn(&Save) -> bool, grammar: GrammarSource) -> Result<Work> {
        let stays = |version: &&VersionRow| !is_undone(&save_of(version));
        let before = self.after(ChangeNumber::LATEST)?;
        let Some(first) = self.versions().find(|version| !stays(version)) else {
            return Ok(Work::standing_alone(before.clone(), before));
        };
        let start = first.revision.previous();
        if !self.merges_from(start) {
            let builds_on =
                self.versions().next_back().filter(stays).map(|head| head.agent).into_iter().collect();
            return Ok(Work {
                builds_on,
                ..Work::standing_alone(before, self.content(self.versions().rfind(stays))?)
            });
        }
        let earlier = self.content(self.versions().find(|version| version.revision == start))?;
        let first_marked =
            if matches!(saves, Saves::By { .. }) { self.start_for_authors(start) } else { start };
        let marked = self.marked_from(first_marked, SetAside::Kept)?;
        let undone = Undoing::new(&marked, is_undone).checked(earlier.text(), grammar).finish();
        let lines = NumberedLine::of(&undone.text, undone.lines_left);
        let last_turn = self.creations_and_deletions().into_iter().take_while(stays).last();
        let exists = !undone.text.is_empty() || last_turn.is_some_and(|turn| turn.form != Form::Absent);
        let after = if exists { Content::Text(undone.text) } else { Content::Absent };
        let builds_on = if lines.is_empty() { BTreeSet::new() } else { undone.built_on_by };
        Ok(Work { builds_on, lines, ..Work::standing_alone(before, after) })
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
        let patch =
            patch::after(&self.marked_from(self.start_for_authors(start), SetAside::Kept)?, start, agents);
        let is_on_top = patch.on_top_of.is_some();
        let before = match patch.on_top_of {
            Some(old) if !old.is_empty() || before != Content::Absent => Content::Text(old),
            _ => before,
        };
        Ok(Work { is_on_top, ..self.as_file(before, patch.new, agents) })
    }

    /// `committed` with the saves of `agents` that it lacks, less what was set aside. `None` if it has
    /// changes at the same places that the file never had.
    pub fn work_onto(
        &self,
        committed: Content,
        agents: &[AgentId],
        grammar: GrammarSource,
    ) -> Result<Option<Work>> {
        let last_content = self.versions().rfind(|version| version.form != Form::Absent);
        if !matches!(committed, Content::Text(_) | Content::Absent) || !last_content.is_none_or(merges) {
            return self.whole_file(committed, Revision::NONE, agents).map(Some);
        }
        let marked = self.marked_from(Revision::NONE, SetAside::LeftOut)?;
        let in_force = without_set_aside(committed.text());
        let onto = Committed::new(&marked, &in_force, &self.recorded_cutoffs()?, self.until, grammar);
        let mut agents = self.with_first_text(&committed, agents);
        if self.have_brought_all(&agents, &onto.uncommitted_by_git()) {
            agents.push(AgentId::GIT);
        }
        let agents = &agents;
        let Some(mut share) = onto.with_saves_of(agents) else { return Ok(None) };
        if share.text == in_force {
            share.text = committed.text().into();
        }
        let working = self.after(ChangeNumber::LATEST)?;
        let in_force = lines_in_force(working.text());
        let numbers = share.lines.iter().filter_map(|&line| in_force.get(line).or(in_force.last()).copied());
        let lines = NumberedLine::of(working.text(), numbers);
        Ok(Some(Work { lines, ..self.as_file(committed, share, agents) }))
    }

    /// What git brought from another commit than the one built on is the work of whoever ran it.
    fn have_brought_all(&self, agents: &[AgentId], revisions: &BTreeSet<Revision>) -> bool {
        let is_theirs = |revision: &Revision| {
            *revision <= self.until && self.bringers.get(revision).is_some_and(|agent| agents.contains(agent))
        };
        !revisions.is_empty() && revisions.iter().all(is_theirs)
    }

    /// Whoever commits edits of a file that git has never had commits what it held before them too.
    fn with_first_text(&self, committed: &Content, agents: &[AgentId]) -> Vec<AgentId> {
        let mut agents = Vec::from(agents);
        let is_edited = self.versions().any(|version| agents.contains(&version.agent));
        let was_ever_deleted = self.versions().any(|version| version.form == Form::Absent);
        // After `gc`, the first text may hold anybody's work.
        if *committed == Content::Absent
            && is_edited
            && !was_ever_deleted
            && self.kept_from() == ChangeNumber::NONE
        {
            agents.push(AgentId::ORIGINAL);
        }
        agents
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
    fn as_file(&self, before: Content, Share { text, mut builds_on, .. }: Share, agents: &[AgentId]) -> Work {
        let turns = self.creations_and_deletions();
        let Some(last) = turns.last() else { return Work::standing_alone(before.clone(), before) };
        let existed = before != Content::Absent;
        // git and `restore` create nothing: they only put a file back.
        let creation = turns.iter().rfind(|turn| turn.form != Form::Absent && turn.command.is_none());
        let is_new = last.form != Form::Absent && !existed;
        let author = creation.filter(|turn| is_new && turn.agent.is_somebody()).unwrap_or(last).agent;
        let exists_if_empty = if agents.contains(&author) { last.form != Form::Absent } else { existed };
        if text.is_empty() && !exists_if_empty {
            return Work { builds_on, ..Work::standing_alone(before, Content::Absent) };
        }
        if let Some(creation) = creation
            && !existed
            && !agents.contains(&creation.agent)
        {
            builds_on.insert(creation.agent);
        }
        Work { builds_on, ..Work::standing_alone(before, Content::Text(text)) }
    }
}

fn merges(version: &VersionRow) -> bool {
    matches!(version.form, Form::Text | Form::Absent)
}

fn save_of(version: &VersionRow) -> Save {
    let way = match (version.brought, version.command) {
        (Some(Brought::Reset), _) => Way::Reset,
        (_, Some(_)) => Way::Mechanical,
        (_, None) => Way::Written,
    };
    Save::new(version.revision, version.agent, way)
}

/// The numbers of the lines that are in no comment with a version which was set aside.
fn lines_in_force(text: &[u8]) -> Vec<usize> {
    let comments = set_aside_in(text);
    let mut numbers = Vec::new();
    let mut start = 0;
    for (number, line) in split_lines(text).enumerate() {
        if !comments.iter().any(|comment| comment.contains(&start)) {
            numbers.push(number);
        }
        start += line.len();
    }
    numbers
}
