//! Tells the history who has read which version.

use std::path::Path;

use super::Fs;
use super::handles::Target;
use super::ids::HandleId;
use crate::folder::Stamp;
use crate::identity::Caller;
use crate::numbers::Revision;

impl Fs {
    pub(super) fn note_reader(&mut self, id: HandleId, path: &Path, reader: Caller) {
        self.note_reader_of(id, path, reader, None);
    }

    /// `revision` is what the file was known to be before its open arrived.
    pub(super) fn note_reader_of(
        &mut self,
        id: HandleId,
        path: &Path,
        reader: Caller,
        revision: Option<Revision>,
    ) {
        if let Ok(handle) = self.handles.get_mut(id)
            && let Target::File(_, stamp) = handle.target
        {
            handle.reader = Some(reader);
            match revision {
                Some(revision) => self.workspace.note_read_of(path, reader, stamp, revision),
                None => self.workspace.note_read(path, reader, stamp),
            }
        }
    }

    /// Who opened a file. Nobody asks that for a plain one.
    pub(super) fn opener(&self, id: HandleId) -> Option<Caller> {
        let handle = self.handles.get(id).ok()?;
        match handle.draft() {
            Some(draft) => Some(self.workspace.draft(draft).ok()?.writer()),
            None => handle.reader,
        }
    }

    /// An append reaches those who have the file open, so what they write back may hold it.
    pub(super) fn note_followers(&mut self, path: &Path) {
        let Some(home) = self.nodes.find(path) else { return };
        let Ok(current) = self.nodes.inode(home).map(|inode| inode.stamp) else { return };
        for handle in self.nodes.family(home).flat_map(|(_, node)| self.handles.of(node)) {
            if let Some(reader) = handle.reader
                && let Target::File(file, opened) = &handle.target
                && *opened != current
                && file.metadata().is_ok_and(|meta| Stamp::from(&meta) == current)
            {
                self.workspace.doubt_glances(path, reader.agent);
            }
        }
    }
}
