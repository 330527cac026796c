//! Which version a reader gets, and what the history makes of that.

use std::path::Path;

use super::Workspace;
use super::publish::Placing;
use super::sequence::Step;
use crate::agent::AgentId;
use crate::error::Result;
use crate::folder::{Source, Stamp};
use crate::history::Tracked;
use crate::history::content::Content;
use crate::identity::{Caller, Role};
use crate::knowledge::Access;
use crate::numbers::Revision;

/// An editor's file needs a history from its first read on, or a change behind the mount would take
/// the place of its base. A search must not put the whole project there. So between two rounds of
/// chores, glances begin this many histories, of files up to this size.
const MOST_BEGUN_BY_GLANCES: usize = 8;
const LARGEST_BEGUN_BY_GLANCE: u64 = 256 << 10;

impl Workspace {
    /// To be called before a file is shown to anybody. While a program that has removed it writes it
    /// anew, the project folder has only an empty placeholder. That gets the last version instead.
    pub fn fill_placeholder(&mut self, path: &Path) -> Result<()> {
        let is_empty = matches!(self.step(path), Some(Step::Replacing { shows_previous: false, .. }));
        if !is_empty || !self.drafts.has_placeholder_at(path) || self.drafts.is_written_in_place(path) {
            return Ok(());
        }
        let Some(file) = self.store().file_at(path)? else { return Ok(()) };
        let (Content::Text(bytes) | Content::Blob(bytes)) = self.history.content(file.id, file.head)? else {
            return Ok(());
        };
        // Anything else there was written behind the mount, and is merged when the draft is saved.
        if self.folder.metadata(path)?.len() == 0 {
            self.place(path, Source::Bytes(&bytes), Placing { grows: true, ..Placing::default() })?;
            self.note_previous_shown(path);
        }
        Ok(())
    }

    /// Notes that `reader` has opened the version with this stamp of a file that is not plain.
    pub fn note_read(&mut self, path: &Path, reader: Caller, stamp: Stamp) {
        // A full or damaged store must not keep anybody from reading their files.
        if let Err(error) = self.try_note_read(path, reader, stamp) {
            tracing::warn!("a read of {path:?} is not in the history: {error}");
            self.doubt_glances(path, reader.agent);
        }
    }

    /// The recorded revision that the file with this stamp is.
    pub fn revision_of(&self, path: &Path, stamp: Stamp) -> Option<Revision> {
        let file = self.store().file_at(path).ok()??;
        let on_disk = self.revision_on_disk(path, Some(&file)).ok()??;
        let is_recorded = file.stamp == Some(stamp) || self.is_unsettled(path);
        (is_recorded && on_disk <= file.head).then_some(on_disk)
    }

    /// Like [`note_read`](Self::note_read), for a version that was `revision` when it was last at `path`.
    pub fn note_read_of(&mut self, path: &Path, reader: Caller, stamp: Stamp, revision: Revision) {
        let is_replaced = self.stamp(path).is_ok_and(|current| current != Some(stamp));
        let is_kept =
            self.store().file_at(path).is_ok_and(|file| file.is_some_and(|file| revision <= file.head));
        if !is_replaced || !is_kept {
            return self.note_read(path, reader, stamp);
        }
        self.history.note_open(path, reader, revision, Access::Read);
    }

    fn try_note_read(&mut self, path: &Path, reader: Caller, stamp: Stamp) -> Result<()> {
        self.settle_if_changed_since_move(path)?;
        let file = match self.store().file_at(path)? {
            Some(file) if file.stamp == Some(stamp) && file.published == file.head => Some(file),
            Some(_) => self.catch_up_by_stamp(path)?,
            None if self.begins_history(path, reader, stamp) => Some(self.track(path)?),
            None => None,
        };
        self.note_open(path, reader, stamp, file.as_ref(), Access::Read)?;
        if reader.role == Role::Viewer {
            self.store_looks()?;
        }
        Ok(())
    }

    /// Whether the history needs the bytes that this read gets, in case they are changed outside.
    fn begins_history(&mut self, path: &Path, reader: Caller, stamp: Stamp) -> bool {
        if self.is_unsettled(path) {
            return false;
        }
        if reader.role.may_show() {
            return true;
        }
        let may_be_editor =
            matches!(reader.role, Role::Tool | Role::Unknown) && stamp.size() <= LARGEST_BEGUN_BY_GLANCE;
        if !may_be_editor || self.begun_by_glances == MOST_BEGUN_BY_GLANCES {
            return false;
        }
        self.begun_by_glances += 1;
        true
    }

    pub(super) fn note_open(
        &mut self,
        path: &Path,
        reader: Caller,
        stamp: Stamp,
        file: Option<&Tracked>,
        access: Access,
    ) -> Result<()> {
        let is_known_to_be_current =
            !self.is_unsettled(path) && file.is_none_or(|file| file.stamp == Some(stamp));
        let is_current = is_known_to_be_current || self.stamp(path)? == Some(stamp);
        // A teammate's save may have taken the file from its path since the kernel found it there.
        let recorded = file.filter(|file| file.stamp == Some(stamp)).map(|file| file.published);
        match self.revision_on_disk(path, file)?.filter(|_| is_current).or(recorded) {
            Some(revision) => self.history.note_open(path, reader, revision, access),
            None => self.doubt_glances(path, reader.agent),
        }
        Ok(())
    }

    /// The revision that the file in the project folder has, or will get once it is recorded.
    fn revision_on_disk(&self, path: &Path, file: Option<&Tracked>) -> Result<Option<Revision>> {
        let head = file.map_or(Revision::NONE, |file| file.head);
        let Some(sequence) = self.sequences.get(path) else {
            return Ok(Some(file.map_or(Revision::NONE, |file| file.published).max(Revision::FIRST)));
        };
        Ok(match &sequence.step {
            Step::Created if sequence.intents.is_empty() => None,
            Step::Created => Some(Revision::new(head.get() + sequence.intents.len() as u64)),
            Step::Arrived(from) => self.store().file_at(from)?.map(|file| file.published),
            Step::Replacing { shows_previous: true, .. } => Some(head),
            Step::Replacing { .. } | Step::Removed | Step::Moved(_) => None,
        })
    }

    /// The agent may know a later version of the file than its reads say.
    pub fn doubt_glances(&mut self, path: &Path, agent: AgentId) {
        self.history.doubt_glances(path, agent);
    }

    /// A look at a file whose steps are not recorded yet waits for them.
    pub(super) fn store_looks(&mut self) -> Result<()> {
        self.history.store_looks(self.host.now(), |path| !self.sequences.contains_key(path))
    }
}
