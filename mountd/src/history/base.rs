//! The first step of a save: gathers what its writer knew, for `knowledge` to choose the base.

use std::time::Duration;

use super::History;
use super::content::Form;
use super::save::Save;
use super::store::{Tracked, VersionRow};
use crate::error::Result;
use crate::identity::{Caller, Role};
use crate::knowledge::{Base, Glance, MechanicalSave, Past, Seen, Situation, View};
use crate::merge::Version;
use crate::numbers::Revision;

/// Text counts as its author's work in progress for this long after the author last saved the file.
/// Removing it is then reported, and it returns if its author saves it again.
pub const RECENT: Duration = Duration::from_secs(24 * 60 * 60);

/// Where a save starts.
pub struct Footing {
    pub base: Base,
    /// What the writer's agent had seen.
    pub seen: Seen,
    /// The version that the save follows.
    pub previous: Option<VersionRow>,
}

struct FilePast<'a> {
    history: &'a History,
    file: &'a Tracked,
    save: &'a Save<'a>,
}

impl Past for FilePast<'_> {
    fn version(&self, view: &View) -> Result<Version> {
        self.history.resolve(self.file.id, view)
    }

    fn has_teammate_saved_since(&self, revision: Revision) -> Result<bool> {
        self.history.store.has_other_writer_since(self.file.id, revision, self.save.writer.agent)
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
        self.history.store.last_save_of(self.file.id, self.save.writer.agent)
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
        let seen = self.seen(file, agent)?;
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
            seen: &seen,
            has_looked,
            glances,
            unnoted_until: self.unnoted_until(file, save.writer, &seen)?,
            was_recovered: save.began < self.opened,
            announced: self.tool_calls.get(&agent).and_then(|calls| calls.announced(&file.path)),
        };
        let mut base = situation.choose_base(&FilePast { history: self, file, save })?;
        base.brought = self.checkouts.brought(save.writer.process, &file.path);
        tracing::debug!(
            path = ?file.path,
            writer = ?save.writer,
            head = %file.head,
            base = %base.version.revision,
            evidence = ?base.evidence,
            carried = base.carried,
            "chose a base"
        );
        Ok(Footing { base, seen, previous })
    }

    /// The last version that the writer may have from a read which left no glance.
    fn unnoted_until(&self, file: &Tracked, writer: Caller, seen: &Seen) -> Result<Revision> {
        if self.reads.may_lack_glances(&file.path, writer.agent) {
            return Ok(file.head);
        }
        // A save or a program's own read since the mount began stands for all that went before.
        let is_fresh_start = |glance: &Glance| {
            glance.is_save()
                || (glance.process == writer.process && writer.role != Role::Cli && glance.was_read())
        };
        if seen.looked > self.opened
            || self.reads.glances(&file.path, writer.agent).iter().any(is_fresh_start)
        {
            return Ok(Revision::NONE);
        }
        self.store.revision_at(file.id, self.opened)
    }
}
