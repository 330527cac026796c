//! Saves that have to be merged, which is done on a thread of their own. Meanwhile their file has a
//! queue, and only the requests that must see such a save wait in it.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use super::Fs;
use super::ids::{HandleId, NodeId};
use super::nodes::Link;
use crate::error::Result;
use crate::history::{Rehearsal, Rehearsed};
use crate::workspace::DraftId;

/// What a request must see the latest state of.
pub enum Awaited {
    /// With all that lies below it.
    Renamed([Link; 2]),
    Name(Link),
    Node(NodeId),
    Everything,
}

pub type Request = Box<dyn FnOnce() + Send>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct QueueId(u64);

/// It lasts until it is empty, so that no new request overtakes one that has waited.
struct Queue {
    id: QueueId,
    path: PathBuf,
    /// The threads that merge the file or serve this queue. The last of them empties it.
    holders: usize,
    waiting: VecDeque<Request>,
}

#[derive(Default)]
pub struct Queues {
    open: Vec<Queue>,
    last: u64,
}

impl Queues {
    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    fn has(&self, path: &Path) -> bool {
        self.open.iter().any(|queue| queue.path == path)
    }

    fn matching(&self, is_awaited: impl Fn(&Path) -> bool) -> Vec<QueueId> {
        self.open.iter().filter(|queue| is_awaited(&queue.path)).map(|queue| queue.id).collect()
    }

    fn hold(&mut self, path: &Path) -> QueueId {
        if let Some(queue) = self.open.iter_mut().find(|queue| queue.path == path) {
            queue.holders += 1;
            return queue.id;
        }
        self.last += 1;
        let id = QueueId(self.last);
        self.open.push(Queue { id, path: path.into(), holders: 1, waiting: VecDeque::new() });
        id
    }

    /// Gives the request back if the queue has ended.
    pub fn join(&mut self, id: QueueId, request: Request) -> Option<Request> {
        let Some(queue) = self.open.iter_mut().find(|queue| queue.id == id) else { return Some(request) };
        queue.waiting.push_back(request);
        None
    }

    /// For a holder whose save is made. With `None` it is a holder no more.
    pub fn next(&mut self, id: QueueId) -> Option<Request> {
        let place = self.open.iter().position(|queue| queue.id == id)?;
        let queue = &mut self.open[place];
        if queue.holders > 1 {
            queue.holders -= 1;
            return None;
        }
        let next = queue.waiting.pop_front();
        if next.is_none() {
            self.open.remove(place);
        }
        next
    }
}

/// The merge of a save, which is still to be done.
pub struct SlowSave {
    queue: QueueId,
    rehearsal: Rehearsal,
}

impl SlowSave {
    pub fn queue(&self) -> QueueId {
        self.queue
    }

    /// Slow, and needs no access to the filesystem.
    pub fn merge(self) -> Rehearsed {
        self.rehearsal.run()
    }
}

/// A failure to begin a slow save is left for the save itself to meet.
impl Fs {
    /// Begins the save that syncing a handle makes, if that is slow.
    pub fn begin_slow_sync(&mut self, id: HandleId) -> Option<SlowSave> {
        self.begin_slow_save(self.handles.get(id).ok()?.draft()?)
    }

    /// The same for releasing it, which saves nothing while another handle writes to its draft.
    pub fn begin_slow_release(&mut self, id: HandleId) -> Option<SlowSave> {
        let handle = self.handles.get(id).ok()?;
        let draft = handle.draft()?;
        let handles = self.handles.of(self.nodes.node(handle.node).ok()?);
        let writers = handles.filter(|other| other.draft() == Some(draft) && other.is_writing()).count();
        if writers > usize::from(handle.is_writing()) { None } else { self.begin_slow_save(draft) }
    }

    /// The same for the open drafts whose time has come. The tick then leaves them alone.
    pub fn begin_slow_due_saves(&mut self) -> Vec<(DraftId, SlowSave)> {
        let due = self.workspace.due_drafts();
        due.into_iter().filter_map(|draft| Some((draft, self.begin_slow_save(draft)?))).collect()
    }

    fn begin_slow_save(&mut self, draft: DraftId) -> Option<SlowSave> {
        let rehearsal = self.workspace.rehearse_draft(draft).ok()??;
        let path = self.workspace.draft(draft).ok()?.path()?;
        Some(SlowSave { queue: self.queues.hold(path), rehearsal })
    }

    /// Runs a rename. If its save is slow, that is left to be made afterwards: the kernel locks both folders
    /// until a rename is answered, and so would hold up every file that is made in them.
    pub fn rename_ahead_of_save<T>(
        &mut self,
        from: &Link,
        rename: impl FnOnce(&mut Self) -> T,
    ) -> (T, Option<(PathBuf, SlowSave)>) {
        // Its writers go on with a draft of the merged file.
        let has_writers = self
            .nodes
            .child(from)
            .is_some_and(|home| self.nodes.family(home).any(|(_, node)| self.handles.has_writer(node)));
        if !has_writers {
            self.workspace.allow_deferral();
        }
        let result = rename(self);
        let Some((path, rehearsal)) = self.workspace.take_deferred() else { return (result, None) };
        let queue = self.queues.hold(&path);
        (result, Some((path, SlowSave { queue, rehearsal })))
    }

    pub fn finish_deferred_save(&mut self, path: &Path) -> Result<()> {
        self.with_workspace(|workspace| workspace.finish_deferred(path))
    }

    /// Lets `save` make a slow save with its merge at hand.
    pub fn with_merge<T>(&mut self, merge: Rehearsed, save: impl FnOnce(&mut Self) -> T) -> T {
        self.workspace.offer(merge);
        let result = save(self);
        self.workspace.withdraw_offer();
        result
    }

    pub fn queues(&mut self) -> &mut Queues {
        &mut self.queues
    }

    pub fn has_queue(&mut self, link: &Link) -> bool {
        self.path_on_disk(link).is_some_and(|path| self.queues.has(&path))
    }

    /// The queues that a request has to pass.
    pub fn queues_before(&mut self, awaited: &Awaited) -> Vec<QueueId> {
        if self.queues.is_empty() {
            return Vec::new();
        }
        let is_awaited = self.paths_awaited(awaited);
        self.queues.matching(is_awaited)
    }

    pub(super) fn paths_awaited(&mut self, awaited: &Awaited) -> impl Fn(&Path) -> bool + use<> {
        let (tops, exact) = match awaited {
            Awaited::Renamed(ends) => (ends.iter().filter_map(|end| self.path_on_disk(end)).collect(), None),
            Awaited::Name(link) => (Vec::new(), self.path_on_disk(link)),
            Awaited::Node(node) => (Vec::new(), self.nodes.path(*node).ok()),
            Awaited::Everything => (vec![PathBuf::new()], None),
        };
        move |path| exact.as_deref() == Some(path) || tops.iter().any(|top| path.starts_with(top))
    }

    fn path_on_disk(&mut self, link: &Link) -> Option<PathBuf> {
        let link = self.spelt(link);
        self.nodes.path_of(&link).ok()
    }
}
