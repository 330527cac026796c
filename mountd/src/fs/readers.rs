//! Tells the history who has read which version.

use std::path::Path;

use super::handles::{Handle, Target};
use super::open::Opened;
use super::{Fs, Thread};
use crate::folder::Stamp;

impl Fs {
    pub(super) fn note_reader(&mut self, thread: Thread, path: &Path, opened: Opened) -> Opened {
        let reader = self.caller(thread);
        if let Ok(Handle { target: Target::File(_, stamp), reader: known, .. }) =
            self.handles.get_mut(opened.handle)
        {
            *known = Some(reader.agent);
            self.workspace.note_read(path, reader, *stamp);
        }
        opened
    }

    /// An append reaches those who have the file open, so what they write back may hold it.
    pub(super) fn note_followers(&mut self, path: &Path) {
        let Some(home) = self.nodes.find(path) else { return };
        let Ok(current) = self.nodes.inode(home).map(|inode| inode.stamp) else { return };
        for handle in self.nodes.family(home).flat_map(|(_, node)| self.handles.of(node)) {
            if let (Some(reader), Target::File(file, opened)) = (handle.reader, &handle.target)
                && *opened != current
                && file.metadata().is_ok_and(|meta| Stamp::from(&meta) == current)
            {
                self.workspace.doubt_glances(path, reader);
            }
        }
    }
}
