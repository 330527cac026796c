//! Files that are made with `O_TMPFILE`. Each is a plain file on the disk below until it is linked
//! in, and that is its save.

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

use super::Fs;
use super::answers::{Found, Opened};
use super::ids::NodeId;
use super::nodes::Link;
use super::ownership::Account;
use crate::error::Result;
use crate::folder::Folder;
use crate::identity::Thread;
use crate::knowledge::Basis;
use crate::platform;

impl Fs {
    pub fn create_nameless(
        &mut self,
        folder: NodeId,
        flags: OFlags,
        mode: Mode,
        account: Account,
    ) -> Result<(Found, Opened)> {
        let path = self.nodes.path(folder)?;
        let file = self.workspace.folder().open(
            &path,
            platform::NAMELESS.ok_or(Errno::NOTSUP)? | OFlags::RDWR,
            mode,
        )?;
        let meta = file.metadata()?;
        let node = self.nodes.add_file(&meta);
        let opened = self.add_file_handle(node, file, &meta, flags)?;
        let found = self.found(node, &path, meta)?;
        Ok((self.hand_over(found, folder, account)?, opened))
    }

    /// Gives such a file its first name.
    pub(super) fn link_nameless(&mut self, thread: Thread, id: NodeId, link: &Link) -> Result<Found> {
        let link = self.spelt(link);
        let path = self.nodes.path_of(&link)?;
        let file = self.file_of_node(id)?;
        let link_in = |folder: &Folder| {
            let at = folder.entry(&path)?;
            platform::link_nameless(&file, &at.dir, at.name)
        };
        if self.nodes.inode(id)?.was_synced_nameless {
            self.workspace.note_synced(&path);
        }
        if self.is_plain(&path) {
            link_in(self.workspace.folder())?;
            self.workspace.note_changed(&path);
            self.nodes.attach(link.clone(), id);
        } else {
            let writer = self.caller_at(thread, &path);
            self.workspace.add_whole_file(&path, writer, Basis::Inferred, link_in)?;
            self.nodes.attach(link.clone(), id);
            self.show_saves();
            self.adopt_writers(writer)?;
        }
        self.introduce(thread, &link)
    }
}
