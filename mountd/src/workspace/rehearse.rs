//! Finds the saves that are large enough to be merged ahead, while other requests go on.

use std::fs::File;
use std::path::Path;

use super::sequence::Step;
use super::{Class, DraftId, Plan, Workspace};
use crate::clock::Moment;
use crate::error::Result;
use crate::history::content::{Content, is_mergeable};
use crate::history::{Basis, Rehearsal, Save};
use crate::identity::Caller;

/// Below this, a merge takes a few milliseconds at worst.
const LARGE: u64 = 64 << 10;

impl Workspace {
    /// For the next save of a draft.
    pub fn rehearse_draft(&mut self, id: DraftId) -> Result<Option<Rehearsal>> {
        let draft = self.draft(id)?;
        let is_rewritten = draft.is_dirty && matches!(draft.plan, Plan::Patch(_) | Plan::Rewrite);
        let Some(path) = draft.path.clone().filter(|_| is_rewritten) else { return Ok(None) };
        let (writer, file, plan) = (draft.writer, draft.file.clone(), draft.plan);
        let rehearsal = self.rehearse(&path, writer, &file, plan.basis(file.metadata()?.len()))?;
        self.draft_mut(id)?.is_rehearsed = rehearsal.is_some();
        Ok(rehearsal)
    }

    /// For the rename of a temporary file over its target.
    pub fn rehearse_rename(&mut self, from: &Path, to: &Path) -> Result<Option<Rehearsal>> {
        let Some((Step::Created, writer)) = self.step(from) else { return Ok(None) };
        self.rehearse(to, writer, &self.folder.open_to_read(from)?, Basis::Inferred)
    }

    fn rehearse(
        &mut self,
        path: &Path,
        writer: Caller,
        new: &File,
        basis: Basis,
    ) -> Result<Option<Rehearsal>> {
        if new.metadata()?.len() < LARGE || !is_mergeable(new)? || self.class(path) == Class::Plain {
            return Ok(None);
        }
        let file = match self.step(path) {
            None if self.folder.pin(path).is_ok() => self.track(path)?,
            Some((Step::Replacing { .. }, _)) => self.file_at(path)?,
            _ => return Ok(None),
        };
        let basis = if self.class(path) == Class::Kept { Basis::Current } else { basis };
        let content = Content::read(new)?;
        self.history.rehearse(&file, &Save { basis, ..Save::exact(writer, Moment::now(), &content) })
    }
}
