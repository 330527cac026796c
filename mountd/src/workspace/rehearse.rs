//! Finds the saves that are slow enough to be merged ahead, while other requests go on.

use std::fs::File;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::Workspace;
use super::draft::{DraftId, Plan};
use super::sequence::Step;
use crate::clock::Moment;
use crate::error::Result;
use crate::history::content::{Content, is_mergeable};
use crate::history::{Rehearsal, Rehearsed, Save};
use crate::identity::Caller;
use crate::knowledge::Basis;
use crate::rules::Class;

/// Below this, a save that needs no merge takes a few milliseconds at worst.
const LARGE: u64 = 64 << 10;

/// The files that a rename has put in the project folder, and whose merges are under way. Each has the step
/// `Replacing`, so a crash meanwhile leaves what a crash within the rename would.
#[derive(Default)]
pub struct Deferred {
    is_allowed: bool,
    /// Of the save that the current request has deferred.
    rehearsal: Option<(PathBuf, Rehearsal)>,
    /// Who saved each, and when.
    saves: HashMap<PathBuf, (Caller, Moment)>,
}

impl Workspace {
    /// For the next save of a draft.
    pub fn rehearse_draft(&mut self, id: DraftId) -> Result<Option<Rehearsal>> {
        let draft = self.draft(id)?;
        if !draft.is_dirty() || !matches!(draft.plan(), Plan::Patch(_) | Plan::Rewrite) {
            return Ok(None);
        }
        let Some(path) = draft.path().map(Path::to_owned) else { return Ok(None) };
        let writer = draft.writer();
        let len = draft.file().metadata()?.len();
        let basis = draft.plan().basis(len);
        let file = draft.file().clone();
        if !self.may_be_slow(&path, writer, len)? {
            return Ok(None);
        }
        let rehearsal = self.rehearse(&path, writer, &file, basis, id.opened())?;
        self.drafts.get_mut(id)?.set_rehearsed(rehearsal.is_some());
        Ok(rehearsal)
    }

    pub fn due_drafts(&self) -> Vec<DraftId> {
        let now = self.host.now();
        self.drafts.matching(|draft| draft.is_due(now, &self.paused))
    }

    /// Ends the rehearsal of an open draft. One that was written to meanwhile may be halfway.
    pub fn save_if_still_due(&mut self, id: DraftId) -> Result<()> {
        let now = self.host.now();
        let draft = self.drafts.get_mut(id)?;
        draft.set_rehearsed(false);
        if draft.is_due(now, &self.paused) { self.save(id) } else { Ok(()) }
    }

    /// Lets one slow save of a file that arrives whole be deferred, until `take_deferred`.
    pub fn allow_deferral(&mut self) {
        self.deferred.is_allowed = true;
    }

    /// `finish_deferred` must follow for its path.
    pub fn take_deferred(&mut self) -> Option<(PathBuf, Rehearsal)> {
        self.deferred.is_allowed = false;
        self.deferred.rehearsal.take()
    }

    /// Takes what a rename has put at `path` as a save, now or later.
    pub(super) fn arrived_by_rename(&mut self, path: &Path, writer: Caller) -> Result<()> {
        let began = self.host.now();
        // A failure is left for the save to meet.
        if self.deferred.is_allowed
            && let Ok(Some(rehearsal)) = self.rehearse_arrival(path, writer, began)
        {
            self.deferred.is_allowed = false;
            self.deferred.rehearsal = Some((path.into(), rehearsal));
            self.deferred.saves.insert(path.into(), (writer, began));
            return Ok(());
        }
        self.arrived(path, writer, Basis::Inferred)
    }

    fn rehearse_arrival(&mut self, path: &Path, writer: Caller, began: Moment) -> Result<Option<Rehearsal>> {
        let meta = self.folder.metadata(path)?;
        if !meta.is_file()
            || self.drafts.has_placeholder_at(path)
            || !self.may_be_slow(path, writer, meta.len())?
        {
            return Ok(None);
        }
        self.note_changed(path);
        self.rehearse(path, writer, &self.folder.open_to_read(path)?, Basis::Inferred, began)
    }

    pub fn is_deferred(&self, path: &Path) -> bool {
        self.deferred.saves.contains_key(path)
    }

    pub(super) fn deferred_paths(&self) -> Vec<PathBuf> {
        self.deferred.saves.keys().cloned().collect()
    }

    /// Makes the deferred save at `path`, if there is one. Nothing else may happen to that file before.
    pub fn finish_deferred(&mut self, path: &Path) -> Result<()> {
        let Some((writer, began)) = self.deferred.saves.remove(path) else { return Ok(()) };
        self.arrived_since(path, writer, Basis::Inferred, began)
    }

    /// Cheap, since it is asked at every save.
    fn may_be_slow(&mut self, path: &Path, writer: Caller, len: u64) -> Result<bool> {
        if self.step(path) == Some(&Step::Created) {
            return Ok(false);
        }
        if len >= LARGE || self.suspects.contains(path) {
            return Ok(true);
        }
        let Some(file) = self.store().file_at(path)? else { return Ok(false) };
        self.history.may_be_behind(&file, writer)
    }

    fn rehearse(
        &mut self,
        path: &Path,
        writer: Caller,
        new: &File,
        basis: Basis,
        began: Moment,
    ) -> Result<Option<Rehearsal>> {
        if !is_mergeable(new)? || self.class(path) == Class::Plain {
            return Ok(None);
        }
        let file = match self.step(path) {
            None if self.folder.pin(path).is_ok() => match self.catch_up_by_stamp(path)? {
                Some(file) => file,
                None => self.track(path)?,
            },
            Some(Step::Replacing { .. }) => self.history.file_or_new(path)?,
            _ => return Ok(None),
        };
        let basis = if self.class(path) == Class::Kept { Basis::Current } else { basis };
        let content = Content::read(new)?;
        let is_large = content.text().len() as u64 >= LARGE;
        let save = Save { began, basis, ..Save::exact(writer, self.host.now(), &content) };
        self.history.rehearse(&file, &save, is_large)
    }

    /// Offers the result to the next save. `withdraw_offer` must follow that.
    pub fn offer(&mut self, rehearsed: Rehearsed) {
        self.history.offer(rehearsed);
    }

    pub fn withdraw_offer(&mut self) {
        self.history.withdraw_offer();
    }
}
