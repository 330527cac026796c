//! Opens for a kernel that takes no notifications and repeats no open, as on macOS.
//!
//! A file then has one node and nothing of it is cached. Each handle has a version or a draft of its
//! own. Since macFUSE may give one process's handle to another, each write goes to the draft of
//! the agent who makes it.

use std::fs::Metadata;

use rustix::fs::{Mode, OFlags};

use super::attributes::Attributes;
use super::handles::{HandleId, is_writing};
use super::nodes::NodeId;
use super::open::Opened;
use super::{Fs, Thread};
use crate::error::Result;
use crate::identity::Caller;
use crate::workspace::{Class, DraftId, Plan};

impl Fs {
    pub(super) fn open_portably(&mut self, thread: Thread, id: NodeId, flags: OFlags) -> Result<Opened> {
        let path = self.merging_path(id).map_or_else(|| self.nodes.last_path(id), Ok)?;
        let is_plain = self.workspace.class(&path) == Class::Plain;
        let own = self.draft_shown(thread, id);
        if let Some(draft) = own
            .filter(|&draft| is_writing(flags) || self.workspace.draft(draft).is_ok_and(|it| it.is_dirty()))
        {
            if flags.contains(OFlags::TRUNC) {
                self.workspace.resize(draft, 0)?;
            }
            return self.add_draft_handle(id, draft, flags);
        }
        if is_plain || !is_writing(flags) {
            let file = self.workspace.folder().open(
                &path,
                flags & (OFlags::ACCMODE | OFlags::TRUNC),
                Mode::empty(),
            )?;
            let opened = self.add_file_handle(id, file, flags)?;
            return Ok(if is_plain { opened } else { self.note_reader(thread, &path, opened) });
        }
        let draft = self.open_to_write(thread, id, &path, flags)?;
        self.add_draft_handle(id, draft, flags)
    }

    /// The draft that a node shows to this thread in place of the current version.
    pub(super) fn draft_shown(&mut self, thread: Thread, id: NodeId) -> Option<DraftId> {
        let node = self.nodes.node(id).ok()?;
        if !self.is_portable {
            return node.draft;
        }
        let drafts = self.handles.of(node).filter_map(|handle| {
            let draft = self.workspace.draft(handle.draft()?).ok()?;
            (draft.plan() != Plan::InPlace && is_writing(handle.flags))
                .then_some((handle.draft()?, draft.writer().agent))
        });
        self.own_among(drafts.collect(), thread)
    }

    pub(super) fn handle_with(&self, id: NodeId, draft: DraftId) -> Option<HandleId> {
        let has_it = |&handle: &HandleId| self.handles.get(handle).is_ok_and(|it| it.draft() == Some(draft));
        self.nodes.node(id).ok()?.handles.iter().copied().find(has_it)
    }

    pub(super) fn attributes_for(
        &mut self,
        thread: Thread,
        id: NodeId,
        on_disk: Option<Metadata>,
    ) -> Result<Attributes> {
        let mut attributes = self.attributes_given(id, on_disk)?;
        if self.is_portable
            && let Some(draft) = self.draft_shown(thread, id)
        {
            attributes.content = self.workspace.draft(draft)?.file().metadata()?;
            attributes.size = attributes.content.len();
        }
        Ok(attributes)
    }

    /// The handle through which this thread's write to `id` goes. One that is made for it is
    /// released with `id`.
    pub fn handle_of(&mut self, thread: Thread, id: HandleId) -> Result<HandleId> {
        let handle = self.handles.get(id)?;
        let (node, flags) = (handle.node, handle.flags - OFlags::TRUNC - OFlags::EXCL);
        let draft =
            handle.draft().filter(|_| self.is_portable).and_then(|draft| self.workspace.draft(draft).ok());
        let Some(opener) =
            draft.filter(|draft| draft.plan() != Plan::InPlace).map(|draft| draft.writer().agent)
        else {
            return Ok(id);
        };
        let writer = self.caller(thread);
        // The kernel's own writes come from no process.
        if writer.agent == opener || writer == Caller::nameless(writer.agent) {
            return Ok(id);
        }
        if let Some(own) = self.draft_shown(thread, node).and_then(|draft| self.handle_with(node, draft)) {
            return Ok(own);
        }
        let guest = self.open_portably(thread, node, flags)?.handle;
        self.handles.get_mut(id)?.guests.push(guest);
        Ok(guest)
    }
}
