//! Large saves, which are merged on a thread of their own. Only the requests that must see such a
//! save wait for it.

use super::Fs;
use super::handles::HandleId;
use super::nodes::{Link, NodeId};
use crate::history::Rehearsal;

/// What a request must see the latest state of.
pub enum Subject {
    Name(Link),
    Node(NodeId),
    Everything,
}

/// A large save under way.
pub struct SlowSave {
    file: NodeId,
    /// In the order in which they came.
    pub waiting: Vec<Box<dyn FnOnce() + Send>>,
}

impl Fs {
    /// For the save that closing or syncing a handle makes, with the file that it concerns.
    pub fn rehearse_handle(&mut self, id: HandleId) -> Option<(NodeId, Rehearsal)> {
        let handle = self.handles.get(id).ok()?;
        let node = self.nodes.node(handle.node).ok().filter(|node| node.handles.len() == 1)?;
        Some((node.home, self.workspace.rehearse_draft(handle.draft()?).ok()??))
    }

    pub fn rehearse_rename(&mut self, from: &Link, to: &Link) -> Option<(NodeId, Rehearsal)> {
        let (file, source, target) =
            (self.nodes.child(to)?, self.nodes.path_of(from).ok()?, self.nodes.path_of(to).ok()?);
        Some((file, self.workspace.rehearse_rename(&source, &target).ok()??))
    }

    pub fn begin_slow_save(&mut self, file: NodeId) {
        self.slow_saves.push(SlowSave { file, waiting: Vec::new() });
    }

    pub fn end_slow_save(&mut self, file: NodeId) -> Option<SlowSave> {
        Some(self.slow_saves.remove(self.slow_saves.iter().position(|save| save.file == file)?))
    }

    pub fn slow_save_of(&mut self, subject: &Subject) -> Option<&mut SlowSave> {
        self.slow_saves.first()?;
        let file = match subject {
            Subject::Name(link) => self.nodes.child(link)?,
            Subject::Node(node) => self.nodes.node(*node).ok()?.home,
            Subject::Everything => return self.slow_saves.last_mut(),
        };
        self.slow_saves.iter_mut().find(|save| save.file == file)
    }
}
