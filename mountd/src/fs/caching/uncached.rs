//! For a kernel that takes no notifications and repeats no open, as on macOS.
//!
//! A file then has one node and nothing of it is cached. Each handle has a version or a draft of its
//! own. Since macFUSE may give one process's handle to another, each write goes to the draft of
//! the agent who makes it.

use std::io;
use std::path::Path;
use std::time::Duration;

use rustix::fs::{Dir, OFlags};

use super::{Caching, Sighting};
use crate::error::Result;
use crate::fs::Fs;
use crate::fs::answers::{Attributes, Opened};
use crate::fs::handles::{Pages, Target, is_writing};
use crate::fs::ids::{HandleId, NodeId};
use crate::fs::nodes::{Inode, Node};
use crate::identity::{Caller, Role, Thread};
use crate::platform::{self, Listed};
use crate::workspace::DraftId;

pub struct Uncached;

impl Caching for Uncached {
    fn keeps_anything(&self) -> bool {
        false
    }

    fn life_in(&self, _: &Inode) -> Duration {
        Duration::ZERO
    }

    fn pages(&self, _: &Node, _: &Target) -> Pages {
        Pages::Bypass
    }

    fn handles_agree(&self) -> bool {
        false
    }

    fn list(&self, folder: Dir, offset: u64, take: &mut dyn FnMut(Listed) -> bool) -> io::Result<()> {
        platform::list_by_hash(folder, offset, take)
    }

    fn node_for_lookup(&self, _: &mut Fs, _: Thread, file: Sighting) -> Result<NodeId> {
        Ok(file.home)
    }

    fn node_for_new_draft(&self, _: &mut Fs, home: NodeId, _: DraftId, _: Caller) -> Result<NodeId> {
        Ok(home)
    }

    fn open(&self, fs: &mut Fs, thread: Thread, id: NodeId, flags: OFlags) -> Result<Opened> {
        // A kernel that names no process may ask to write for a program that only reads.
        let means_to_write = is_writing(flags) && thread != Thread(0);
        if means_to_write {
            fs.join_updaters(id, flags)?;
        }
        if let Some(draft) = self.draft_shown(fs, thread, id)
            && (means_to_write || fs.workspace.draft(draft)?.is_dirty())
            && !may_be_siblings_rewrite(fs, draft, flags)?
        {
            return fs.join_draft(id, draft, flags);
        }
        if fs.nodes.last_path(id).is_err() {
            return fs.reopen_nameless(id, flags);
        }
        let (path, is_plain) = fs.path_to_open(id)?;
        if is_writing(flags) && !is_plain {
            let draft = fs.open_to_write(thread, id, &path, flags)?;
            return fs.add_draft_handle(id, draft, flags);
        }
        let file = fs.open_on_disk(&path, flags)?;
        let meta = file.metadata()?;
        let opened = fs.add_file_handle(id, file, &meta, flags)?;
        if !is_plain {
            let reader = fs.caller_at(thread, &path);
            fs.note_reader(opened.handle, &path, reader);
        }
        Ok(opened)
    }

    fn expect_open(&self, _: &mut Fs, _: Thread, _: NodeId, _: &Path, _: OFlags) -> Result<()> {
        Ok(())
    }

    fn draft_shown(&self, fs: &mut Fs, thread: Thread, id: NodeId) -> Option<DraftId> {
        let mut drafts = Vec::new();
        for handle in fs.handles.of(fs.nodes.node(fs.node_of_door(id)).ok()?) {
            if let Some(draft) = fs.private_draft(handle)
                && handle.is_writing()
            {
                drafts.push((draft, fs.workspace.draft(draft).ok()?.writer()));
            }
        }
        // The last that was opened, of those that were written if there are any.
        drafts.reverse();
        drafts.sort_by_key(|&(draft, _)| !fs.workspace.draft(draft).is_ok_and(|draft| draft.is_dirty()));
        fs.own_among(drafts, thread)
    }

    fn personalise(
        &self,
        fs: &mut Fs,
        thread: Thread,
        id: NodeId,
        attributes: &mut Attributes,
    ) -> Result<()> {
        if let Some(draft) = self.draft_shown(fs, thread, id)
            && (thread != Thread(0) || fs.workspace.draft(draft)?.is_dirty())
        {
            attributes.content = fs.workspace.draft(draft)?.file().metadata()?;
            attributes.size = attributes.content.len();
        }
        Ok(())
    }

    /// A handle that is made for this is released with `id`.
    fn handle_for_write(&self, fs: &mut Fs, thread: Thread, id: HandleId) -> Result<HandleId> {
        let handle = fs.handles.get(id)?;
        let Some(draft) = fs.private_draft(handle) else { return Ok(id) };
        let node = handle.node;
        let flags = handle.flags - OFlags::TRUNC - OFlags::EXCL;
        let opener = fs.workspace.draft(draft)?.writer();
        let writer = fs.caller(thread);
        // The kernel's own writes come from no process.
        if writer.agent == opener.agent || writer == Caller::nameless(writer.agent) {
            return Ok(id);
        }
        if let Some(draft) = self.draft_shown(fs, thread, node)
            && let Some(own) = fs.handles.with_draft(fs.nodes.node(node)?, draft)
        {
            return Ok(own);
        }
        let guest = self.open(fs, thread, node, flags)?.handle;
        fs.handles.get_mut(id)?.guests.push(guest);
        Ok(guest)
    }
}

/// Where no process is named, only this tells that an open is not by the draft's own command.
fn may_be_siblings_rewrite(fs: &Fs, draft: DraftId, flags: OFlags) -> Result<bool> {
    let writer = fs.workspace.draft(draft)?.writer();
    Ok(writer.role == Role::Unknown
        && is_writing(flags)
        && fs.workspace.history().has_parallel_calls(writer.agent))
}
