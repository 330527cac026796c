//! The first step of a save: gathers what its writer knew, for `knowledge` to choose the base.

use std::time::Duration;

use super::History;
use super::content::Form;
use super::hooks::Mind;
use super::save::Save;
use super::store::{Tracked, VersionRow};
use crate::error::Result;
use crate::identity::{Caller, Role};
use crate::knowledge::{Announced, Base, Glance, MechanicalSave, Past, Seen, Situation, View};
use crate::merge::Version;
use crate::numbers::Revision;

/// Text counts as its author's work in progress for this long after the author last saved the file.
/// Removing it is then reported, and it returns if its author saves it again.
pub const RECENT: Duration = Duration::from_secs(24 * 60 * 60);

/// Where a save starts.
pub struct Footing {
    pub base: Base,
    pub mind: Mind,
    /// What that had seen.
    pub seen: Seen,
    /// The version that the save follows.
    pub previous: Option<VersionRow>,
}

struct FilePast<'a> {
    history: &'a History,
    file: &'a Tracked,
    save: &'a Save<'a>,
    mind: &'a Mind,
}

impl Past for FilePast<'_> {
    fn version(&self, view: &View) -> Result<Version> {
        self.history.resolve(self.file.id, view)
    }

    fn has_teammate_saved_since(&self, revision: Revision) -> Result<bool> {
        self.history.has_anybody_else_saved_since(self.file, self.mind, revision)
    }

    fn is_mechanical(&self, revision: Revision) -> Result<bool> {
        Ok(self
            .history
            .store
            .version(self.file.id, revision)?
            .is_some_and(|version| version.command.is_some()))
    }

    fn mechanical_saves_since(&self, revision: Revision) -> Result<Vec<MechanicalSave>> {
        let mut saves = Vec::new();
        for revision in self.history.store.last_commands_since(self.file.id, revision)? {
            let before = self.version(&View::At(revision.previous()))?;
            saves.push(MechanicalSave { before, after: self.version(&View::At(revision))? });
        }
        Ok(saves)
    }

    fn last_own_save(&self) -> Result<Revision> {
        Ok(self
            .history
            .store
            .last_saves_of(self.file.id, self.mind.agent, 1)?
            .pop()
            .unwrap_or(Revision::NONE))
    }

    fn has_writer_saved_recently(&self) -> Result<bool> {
        // `restore` takes text away on purpose, and must not put any back.
        let Save { writer, time, .. } = self.save;
        Ok(writer.role != Role::Restorer
            && self.history.store.has_written_since(self.file.id, writer.agent, time.minus(RECENT))?)
    }
}

impl History {
    pub(super) fn find_footing(&mut self, file: &Tracked, save: &Save) -> Result<Footing> {
        let agent = save.writer.agent;
        self.reads.note_saving(&file.path, agent, save.time);
        self.store_looks(save.time, |path| path == file.path)?;
        let head = self.documents.head(&self.store, file)?;
        let (mind, announced) = self.mind_behind(file, save, head.text.bytes())?;
        let seen = self.seen(file, &mind)?;
        let special = self.start_other_than_seen(file, save, &mind, announced)?;
        let previous = self.store.version(file.id, file.head)?;
        let glances = self.reads.glances(&file.path, agent);
        let has_looked = seen.looked > self.roster.joined(agent);
        let situation = Situation {
            writer: save.writer,
            began: save.began,
            basis: &save.basis,
            new: save.content.text(),
            head: &head,
            is_text: save.content.form() == Form::Text
                && previous.is_some_and(|last| last.form == Form::Text),
            seen: special.as_ref().unwrap_or(&seen),
            has_looked,
            glances,
            unnoted_until: self.unnoted_until(file, save.writer, &seen)?,
            was_recovered: save.began < self.opened,
            has_hooks: self.hooked.contains_key(&agent),
            announced: if special.is_some() { None } else { announced },
        };
        let mut base = situation.choose_base(&FilePast { history: self, file, save, mind: &mind })?;
        base.brought = base.brought.or(self.checkouts.brought(save.writer.process, &file.path));
        tracing::debug!(
            path = ?file.path,
            writer = ?save.writer,
            head = %file.head,
            base = %base.version.revision,
            evidence = ?base.evidence,
            carried = base.carried,
            "chose a base"
        );
        Ok(Footing { base, mind, seen, previous })
    }

    /// Where a save of a CLI starts, if neither its reads nor the model's looks tell.
    fn start_other_than_seen(
        &self,
        file: &Tracked,
        save: &Save,
        mind: &Mind,
        announced: Option<Announced>,
    ) -> Result<Option<Seen>> {
        let Some(hooked) = self.hooked.get(&mind.agent) else { return Ok(None) };
        if let Some(Announced::Edit { since }) = announced {
            // Two subagents edit at once in one process, whose last read may be the other's.
            let found = self.store.revision_at(file.id, since)?;
            let is_raced = self.has_sibling_saved_since(file, mind, found);
            return Ok(is_raced.then_some(Seen { looked: since, view: View::At(found) }));
        }
        if save.writer.role != Role::Cli || hooked.calls.is_busy(|_| true) {
            return Ok(None);
        }
        let rewound = self.rewound_from(file, mind, save.content.text())?;
        Ok(rewound.map(|version| Seen { looked: save.time, view: View::Own(version) }))
    }

    /// The last version that the writer may have from a read which left no glance.
    fn unnoted_until(&self, file: &Tracked, writer: Caller, seen: &Seen) -> Result<Revision> {
        if self.reads.may_lack_glances(&file.path, writer.agent) {
            return Ok(file.head);
        }
        // A save or a program's own read since the mount began stands for all that went before.
        let is_fresh_start = |glance: &Glance| {
            glance.is_save()
                || (glance.process == writer.process && writer.role.saves_what_it_read() && glance.was_read())
        };
        if seen.looked > self.opened
            || self.reads.glances(&file.path, writer.agent).iter().any(is_fresh_start)
        {
            return Ok(Revision::NONE);
        }
        self.store.revision_at(file.id, self.opened)
    }
}
