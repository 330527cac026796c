//! Finds the saves that are large enough to be merged ahead, while other requests go on.

use std::fs::File;
use std::path::Path;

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

/// Below this, a merge takes a few milliseconds at worst.
const LARGE: u64 = 64 << 10;

impl Workspace {
    /// For the next save of a draft.
    pub fn rehearse_draft(&mut self, id: DraftId) -> Result<Option<Rehearsal>> {
        let draft = self.draft(id)?;
        let Some(path) = draft.path().map(Path::to_owned) else { return Ok(None) };
        if !draft.is_dirty() || !matches!(draft.plan(), Plan::Patch(_) | Plan::Rewrite) {
            return Ok(None);
        }
        let file = draft.file().clone();
        let basis = draft.plan().basis(file.metadata()?.len());
        let rehearsal = self.rehearse(&path, draft.writer(), &file, basis, id.opened())?;
        self.drafts.get_mut(id)?.set_rehearsed(rehearsal.is_some());
        Ok(rehearsal)
    }

    /// For the rename of a temporary file over its target.
    pub fn rehearse_rename(&mut self, from: &Path, to: &Path) -> Result<Option<Rehearsal>> {
        let Some(writer) = self.taken_by(from, &Step::Created) else { return Ok(None) };
        self.rehearse(to, writer, &self.folder.open_to_read(from)?, Basis::Inferred, self.host.now())
    }

    fn rehearse(
        &mut self,
        path: &Path,
        writer: Caller,
        new: &File,
        basis: Basis,
        began: Moment,
    ) -> Result<Option<Rehearsal>> {
        if new.metadata()?.len() < LARGE || !is_mergeable(new)? || self.class(path) == Class::Plain {
            return Ok(None);
        }
        let file = match self.step(path) {
            None if self.folder.pin(path).is_ok() => self.track(path)?,
            Some(Step::Replacing { .. }) => self.history.file_or_new(path)?,
            _ => return Ok(None),
        };
        let basis = if self.class(path) == Class::Kept { Basis::Current } else { basis };
        let content = Content::read(new)?;
        self.history.rehearse(&file, &Save { began, basis, ..Save::exact(writer, self.host.now(), &content) })
    }

    /// Offers the result to the next save. `withdraw_offer` must follow that.
    pub fn offer(&mut self, rehearsed: Rehearsed) {
        self.history.offer(rehearsed);
    }

    pub fn withdraw_offer(&mut self) {
        self.history.withdraw_offer();
    }
}
