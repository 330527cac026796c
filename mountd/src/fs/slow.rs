//! Large saves, which are merged on a thread of their own. Only the requests that must see such a
//! save wait for it.

use super::Fs;
use super::ids::{HandleId, NodeId};
use super::nodes::Link;
use crate::history::{Rehearsal, Rehearsed};

/// What a request must see the latest state of.
pub enum Awaited {
    Name(Link),
    Node(NodeId),
    Everything,
}

type Request = Box<dyn FnOnce() + Send>;

/// A large save under way.
pub struct SlowSave {
    /// The home node.
    file: NodeId,
    /// In the order in which they came.
    waiting: Vec<Request>,
}

impl SlowSave {
    /// Has `request` served when this save is done.
    pub fn hold_back(&mut self, request: Request) {
        self.waiting.push(request);
    }
}

/// The merge of a large save, which is still to be done.
pub struct LargeSave {
    file: NodeId,
    rehearsal: Rehearsal,
}

/// The same, done.
pub struct MergedSave {
    file: NodeId,
    rehearsed: Rehearsed,
}

impl LargeSave {
    /// Slow, and needs no access to the filesystem.
    pub fn merge(self) -> MergedSave {
        MergedSave { file: self.file, rehearsed: self.rehearsal.run() }
    }
}

impl Fs {
    /// Begins the save that closing or syncing a handle makes, if that is large. A failure is left
    /// for the request itself to meet.
    pub fn begin_large_save(&mut self, id: HandleId) -> Option<LargeSave> {
        let handle = self.handles.get(id).ok()?;
        let node = self.nodes.node(handle.node).ok()?;
        // Another handle could change the draft meanwhile.
        if node.handles.len() > 1 {
            return None;
        }
        let file = node.home;
        let rehearsal = self.workspace.rehearse_draft(handle.draft()?).ok()??;
        Some(self.begin_slow_save(file, rehearsal))
    }

    /// The same for the save that a rename makes.
    pub fn begin_large_rename(&mut self, from: &Link, to: &Link) -> Option<LargeSave> {
        let file = self.nodes.child(to)?;
        let source = self.nodes.path_of(from).ok()?;
        let target = self.nodes.path_of(to).ok()?;
        let rehearsal = self.workspace.rehearse_rename(&source, &target).ok()??;
        Some(self.begin_slow_save(file, rehearsal))
    }

    fn begin_slow_save(&mut self, file: NodeId, rehearsal: Rehearsal) -> LargeSave {
        self.slow_saves.push(SlowSave { file, waiting: Vec::new() });
        LargeSave { file, rehearsal }
    }

    /// Lets `serve` make the save with its merge at hand. Also returns the requests that waited.
    pub fn finish_large_save<T>(
        &mut self,
        save: MergedSave,
        serve: impl FnOnce(&mut Self) -> T,
    ) -> (T, Vec<Request>) {
        self.workspace.offer(save.rehearsed);
        let result = serve(self);
        self.workspace.withdraw_offer();
        let place = self.slow_saves.iter().position(|slow| slow.file == save.file);
        let waiting = place.map(|place| self.slow_saves.remove(place).waiting);
        (result, waiting.unwrap_or_default())
    }

    pub fn slow_save_of(&mut self, awaited: &Awaited) -> Option<&mut SlowSave> {
        if self.slow_saves.is_empty() {
            return None;
        }
        let file = match awaited {
            Awaited::Name(link) => self.nodes.child(link)?,
            Awaited::Node(node) => self.nodes.home(*node).ok()?,
            Awaited::Everything => return self.slow_saves.last_mut(),
        };
        self.slow_saves.iter_mut().find(|save| save.file == file)
    }
}
