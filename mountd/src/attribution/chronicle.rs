//! One file's whole history, taken out of the store so that nobody waits while it is searched.

use std::collections::BTreeSet;

use crate::agent::AgentId;
use crate::error::{Error, Result};
use crate::filesystem::Filesystem;
use crate::history::content::{Content, Form};
use crate::history::{FileId, VersionRow};
use crate::merge::{Deed, Entry, Ledger, Replay, blame};

pub struct Chronicle<'a> {
    files: &'a Filesystem,
    file: FileId,
    log: Vec<(VersionRow, Entry)>,
}

/// Some agents' share of a file, and the teammates on whose work it builds.
pub type Picked = (Content, BTreeSet<AgentId>);

impl<'a> Chronicle<'a> {
    pub fn read(files: &'a Filesystem, file: FileId) -> Result<Self> {
        Ok(Self { files, file, log: files.with(|workspace| workspace.store().log(file))? })
    }

    fn revisions(&self) -> impl DoubleEndedIterator<Item = &VersionRow> {
        self.log.iter().map(|(revision, _)| revision)
    }

    fn content(&self, revision: Option<&VersionRow>) -> Result<Content> {
        let Some(revision) = revision else { return Ok(Content::Absent) };
        if revision.form != Form::Text {
            return self.files.with(|workspace| workspace.history().content(self.file, revision.revision));
        }
        let mut replay = Replay::new();
        let mut log =
            self.log.iter().take_while(|(earlier, _)| earlier.revision.get() <= revision.revision.get());
        log.try_for_each(|(_, entry)| replay.skip(entry))?;
        Ok(Content::Text(replay.text().bytes().to_vec()))
    }

    fn revision_after(&self, change: u64) -> Option<&VersionRow> {
        self.revisions().rfind(|revision| revision.change.get() <= change)
    }

    /// The first change after which every version is kept.
    pub fn kept_from(&self) -> u64 {
        self.revisions().next().filter(|first| first.revision.get() > 1).map_or(0, |first| first.change.get())
    }

    /// Fails if the version after `change` was dropped.
    fn check_kept(&self, change: u64) -> Result<()> {
        if change < self.kept_from() { Err(Error::Forgotten) } else { Ok(()) }
    }

    /// The changes after `since` by which `agent` saved the file.
    pub fn saves_of(&self, agent: AgentId, since: u64) -> Vec<u64> {
        let saves =
            self.revisions().filter(|revision| revision.agent == agent && revision.change.get() > since);
        saves.map(|revision| revision.change.get()).collect()
    }

    /// Whether `text` has any of those saves.
    pub fn shows_in(&self, text: &[u8], agent: AgentId, since: u64) -> Result<bool> {
        let start = self.revision_after(since).map_or(0, |revision| revision.revision.get());
        Ok(self.ledger(0)?.shows_in(text, |deed| deed.owner == agent && deed.revision > start))
    }

    pub fn after(&self, change: u64) -> Result<Content> {
        self.check_kept(change)?;
        self.content(self.revision_after(change))
    }

    pub fn blame(&self) -> Result<Vec<(AgentId, Vec<u8>)>> {
        Ok(blame(self.log.iter().map(|(revision, entry)| (revision.agent, entry)))?)
    }

    /// All up to revision `start` counts as there from the beginning.
    fn ledger(&self, start: u64) -> Result<Ledger> {
        let (mut replay, mut ledger) = (Replay::new(), Ledger::default());
        let (early, late) =
            self.log.split_at(self.log.partition_point(|(revision, _)| revision.revision.get() <= start));
        early.iter().try_for_each(|(_, entry)| replay.skip(entry))?;
        ledger.add(Deed { revision: 0, owner: AgentId::ORIGINAL, is_mechanical: false }, replay.text(), None);
        for (revision, entry) in late {
            let mut texts = replay.read(entry)?;
            ledger.add(deed(revision), texts.pop().unwrap_or_default(), texts.first());
        }
        Ok(ledger)
    }

    fn is_all_text(&self, start: u64) -> bool {
        let mut forms = self
            .revisions()
            .filter(|revision| revision.revision.get() >= start)
            .map(|revision| revision.form);
        forms.all(|form| matches!(form, Form::Text | Form::Absent))
    }

    /// The saves that created and deleted the file, in turn.
    fn lives(&self) -> Vec<&VersionRow> {
        let mut lives: Vec<&VersionRow> =
            self.revisions().skip_while(|revision| revision.form == Form::Absent).collect();
        lives.dedup_by_key(|revision| revision.form == Form::Absent);
        lives
    }

    /// The file without the saves of `agent` and those with the given change numbers, and how many
    /// lines stay because others built on them. A file that is no text counts as one line.
    pub fn without(&self, agent: Option<AgentId>, changes: &[u64]) -> Result<(Content, usize)> {
        changes.iter().max().map_or(Ok(()), |last| self.check_kept(last - 1))?;
        let chosen: BTreeSet<u64> = self
            .revisions()
            .filter(|revision| {
                changes.contains(&revision.change.get()) && revision.agent != AgentId::ORIGINAL
            })
            .map(|revision| revision.revision.get())
            .collect();
        let undone = |deed: &Deed| Some(deed.owner) == agent || chosen.contains(&deed.revision);
        let Some(first) = self.revisions().find(|revision| undone(&deed(revision))) else {
            return Ok((self.after(u64::MAX)?, 0));
        };
        let start = first.revision.get() - 1;
        if !self.is_all_text(start) {
            let last_kept = self.revisions().rfind(|revision| !undone(&deed(revision)));
            let is_replaced = self.revisions().next_back().is_some_and(|head| !undone(&deed(head)));
            return Ok((self.content(last_kept)?, is_replaced.into()));
        }
        let (text, kept) = self.ledger(start)?.without(undone);
        let exists =
            self.lives().into_iter().take_while(|revision| !undone(&deed(revision))).count() % 2 == 1;
        Ok((if exists || !text.is_empty() { Content::Text(text) } else { Content::Absent }, kept))
    }

    /// The file as it was after `change`, with only the later saves of `agents`. If those changed a
    /// teammate's later lines, it is instead the file with those lines, after the text that it starts from.
    pub fn only_after(&self, change: u64, agents: &[AgentId]) -> Result<(Option<Content>, Picked)> {
        let start = self.revision_after(change).map_or(0, |revision| revision.revision.get());
        let before = self.after(change)?;
        if !self.is_all_text(start) {
            return Ok((None, self.whole(before, start, agents)?));
        }
        let ledger = self.ledger(start)?;
        Ok(match ledger.on_top_after(start, agents) {
            None => (None, self.as_file(before, ledger.only_after(start, agents), agents)),
            Some(([old, new], teammates)) => {
                let old =
                    if old.is_empty() && before == Content::Absent { before } else { Content::Text(old) };
                (Some(old.clone()), self.as_file(old, (new, teammates), agents))
            }
        })
    }

    /// `committed` with the saves of `agents` that it lacks. `None` if it has changes at the same
    /// places that the file never had.
    pub fn only_onto(&self, committed: Content, agents: &[AgentId]) -> Result<Option<Picked>> {
        let last_other =
            self.revisions().rfind(|revision| !matches!(revision.form, Form::Text | Form::Absent));
        let is_text = matches!(committed, Content::Text(_) | Content::Absent)
            && last_other.is_none_or(|other| {
                self.revisions()
                    .any(|later| later.revision.get() > other.revision.get() && later.form == Form::Text)
            });
        if !is_text {
            return self.whole(committed, 0, agents).map(Some);
        }
        let picked = self.ledger(0)?.only_onto(committed.text(), agents);
        Ok(picked.map(|picked| self.as_file(committed, picked, agents)))
    }

    /// A file that does not merge is the work of whoever saved it last.
    fn whole(&self, before: Content, start: u64, agents: &[AgentId]) -> Result<Picked> {
        let head = self
            .revisions()
            .next_back()
            .filter(|head| head.revision.get() > start && agents.contains(&head.agent));
        Ok((if head.is_some() { self.content(head)? } else { before }, BTreeSet::new()))
    }

    /// Decides whether there is a file around a picked text.
    fn as_file(
        &self,
        before: Content,
        (text, mut needed): (Vec<u8>, BTreeSet<AgentId>),
        agents: &[AgentId],
    ) -> Picked {
        let lives = self.lives();
        let Some(last) = lives.last() else { return (before, needed) };
        let is_theirs = agents.contains(&last.agent);
        let exists = match last.form {
            Form::Absent => !text.is_empty() || (!is_theirs && before != Content::Absent),
            _ => !text.is_empty() || is_theirs || before != Content::Absent,
        };
        let creator =
            lives.iter().rfind(|revision| revision.form != Form::Absent && revision.command.is_none());
        if exists && before == Content::Absent {
            let others = creator.map(|revision| revision.agent).filter(|creator| !agents.contains(creator));
            needed.extend(others);
        }
        (if exists { Content::Text(text) } else { Content::Absent }, needed)
    }
}

fn deed(revision: &VersionRow) -> Deed {
    Deed {
        revision: revision.revision.get(),
        owner: revision.agent,
        is_mechanical: revision.command.is_some(),
    }
}
