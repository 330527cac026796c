//! The mounts of one filesystem: the main one, and a seat for each agent that no process id tells apart.
//!
//! All share the table of files, and so names, locks and drafts. Each has a kernel of its own to keep right:
//!
//! - A seat caches nothing, so nobody ever waits to tell it of a change.
//! - The main mount is told of a seat's change before that is answered.
//! - Requests are in order only within one mount. So one that must see a draft which was just closed in
//!   another first waits until that mount has served all that it was asked.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use rustix::io::Errno;

use super::Fs;
use super::caching::{Caching, Uncached};
use super::ids::{DoorId, HandleId, MAIN, NodeId};
use super::kernel::Kernel;
use super::outside::Stale;
use super::slow::Awaited;
use super::subject::Subject;
use crate::agent::{AgentId, AgentName};
use crate::error::Result;
use crate::history::Hold;
use crate::identity::Thread;

struct Seat {
    agent: AgentId,
    mountpoint: PathBuf,
    /// Only for its file watchers.
    kernel: Kernel,
    /// Its kernel's references, which that does not give back when it is unmounted.
    lookups: HashMap<NodeId, u64>,
}

pub struct Doors {
    main_mountpoint: PathBuf,
    main_caching: &'static dyn Caching,
    seats: HashMap<DoorId, Seat>,
    last: u32,
    /// That of the request which is being served.
    current: DoorId,
    /// The drafts of which a descriptor was closed, and whose release may be on its way.
    closing: HashMap<HandleId, (DoorId, PathBuf)>,
}

impl Default for Doors {
    fn default() -> Self {
        Self {
            main_mountpoint: PathBuf::new(),
            main_caching: &Uncached,
            seats: HashMap::default(),
            last: MAIN.0,
            current: MAIN,
            closing: HashMap::default(),
        }
    }
}

impl Doors {
    pub fn set_up_main(&mut self, mountpoint: PathBuf, caching: &'static dyn Caching) {
        self.main_mountpoint = mountpoint;
        self.main_caching = caching;
    }

    pub fn current(&self) -> DoorId {
        self.current
    }

    /// The agent through whose seat the request has come.
    pub fn seated(&self) -> Option<AgentId> {
        self.seats.get(&self.current).map(|seat| seat.agent)
    }

    /// Whether the request comes through a seat, and what the main mount caches must stay apart from it.
    pub fn is_beside_cache(&self) -> bool {
        self.current != MAIN && self.main_caching.keeps_anything()
    }

    pub fn kernels(&self) -> impl Iterator<Item = &Kernel> {
        self.seats.values().map(|seat| &seat.kernel)
    }

    pub fn count_lookup(&mut self, node: NodeId) {
        if let Some(seat) = self.seats.get_mut(&self.current) {
            *seat.lookups.entry(node).or_default() += 1;
        }
    }

    pub fn forget(&mut self, node: NodeId, lookups: u64) {
        if let Some(seat) = self.seats.get_mut(&self.current)
            && let Some(count) = seat.lookups.get_mut(&node)
        {
            *count = count.saturating_sub(lookups);
            if *count == 0 {
                seat.lookups.remove(&node);
            }
        }
    }

    pub fn note_released(&mut self, handle: HandleId) {
        self.closing.remove(&handle);
    }
}

impl Fs {
    /// Serves a request of this door.
    pub fn at<T>(&mut self, door: DoorId, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.enter(door);
        let result = work(self);
        self.enter(outer);
        result
    }

    /// Returns the door that it leaves.
    fn enter(&mut self, door: DoorId) -> DoorId {
        self.caching = if door == MAIN { self.doors.main_caching } else { &Uncached };
        std::mem::replace(&mut self.doors.current, door)
    }

    /// Whether the request's mount has ended, while processes still stand in it.
    pub fn is_cut_off(&self) -> bool {
        self.is_closed || (self.doors.current != MAIN && self.doors.seated().is_none())
    }

    /// To be called before the seat is mounted.
    pub fn add_seat(&mut self, name: &AgentName, mountpoint: &Path) -> Result<DoorId> {
        self.workspace.add_mountpoint(mountpoint)?;
        let agent = self.workspace.hold_agent(name, Hold::Seat(mountpoint.into()))?;
        self.doors.last += 1;
        let door = DoorId(self.doors.last);
        let seat = Seat {
            agent,
            mountpoint: mountpoint.into(),
            kernel: Kernel::default(),
            lookups: HashMap::default(),
        };
        self.doors.seats.insert(door, seat);
        Ok(door)
    }

    pub fn connect_seat(&mut self, door: DoorId, kernel: Kernel) {
        if let Some(seat) = self.doors.seats.get_mut(&door) {
            seat.kernel = kernel;
        }
    }

    pub fn seat_at(&self, mountpoint: &Path) -> Option<DoorId> {
        self.doors.seats.iter().find(|(_, seat)| seat.mountpoint == mountpoint).map(|(&door, _)| door)
    }

    /// To be called before the seat is detached.
    pub fn prepare_seat_unmount(&self, door: DoorId) {
        self.doors.seats.get(&door).iter().for_each(|seat| seat.kernel.stop_touching());
    }

    pub fn is_written_through(&self, door: DoorId) -> bool {
        self.handles.through(door).into_iter().any(|id| self.handles.get(id).is_ok_and(|it| it.is_writing()))
    }

    /// Saves what is open through a seat. Every later request of it fails.
    pub fn remove_seat(&mut self, door: DoorId) -> Result<()> {
        let mut result = Ok(());
        for handle in self.handles.through(door) {
            result = result.and(self.at(door, |fs| fs.release(handle)));
        }
        let seat = self.doors.seats.remove(&door).ok_or(Errno::NOENT)?;
        seat.kernel.stop_touching();
        for (node, lookups) in seat.lookups {
            self.nodes.forget(node, lookups);
        }
        result.and(self.with_workspace(|workspace| workspace.end_hold(&Hold::Seat(seat.mountpoint))))
    }

    /// The node that has the handles of this request's door, if it has any.
    pub(super) fn node_of_door(&self, id: NodeId) -> NodeId {
        if self.doors.is_beside_cache() { self.nodes.seats_node(id).unwrap_or(id) } else { id }
    }

    pub(super) fn note_closing(&mut self, id: HandleId) {
        if self.doors.seats.is_empty() {
            return;
        }
        let Ok(handle) = self.handles.get(id) else { return };
        let draft = handle.draft().and_then(|draft| self.workspace.draft(draft).ok());
        let Some(path) = draft.filter(|draft| draft.is_dirty()).and_then(|draft| draft.path()) else {
            return;
        };
        self.doors.closing.insert(id, (handle.door, path.into()));
        // Or a `stat` in the main mount would not ask at all.
        if let Ok(home) = self.nodes.home(handle.node) {
            self.kernel.forget_attributes(home);
        }
    }

    /// The other mounts in which a draft that this request must see has just been closed, each with that handle.
    pub fn closing_elsewhere(&mut self, awaited: &Awaited) -> Vec<(HandleId, PathBuf)> {
        let elsewhere = self.doors.closing.iter().filter(|(_, (door, _))| *door != self.doors.current);
        let mut elsewhere: Vec<_> = elsewhere.map(|(&id, (door, path))| (id, *door, path.clone())).collect();
        if elsewhere.is_empty() {
            return Vec::new();
        }
        let is_awaited = self.paths_awaited(awaited);
        elsewhere.retain(|(_, _, path)| is_awaited(path));
        let mountpoint =
            |door| self.doors.seats.get(&door).map_or(&self.doors.main_mountpoint, |seat| &seat.mountpoint);
        elsewhere.into_iter().map(|(id, door, _)| (id, mountpoint(door).clone())).collect()
    }

    /// Its mount has served all that it was asked since, so a handle that is still open stays that.
    pub fn note_drained(&mut self, handle: HandleId) {
        self.doors.note_released(handle);
    }

    /// Tells watchers in every mount to look again.
    pub(super) fn touch_everywhere(&self, path: &Path) {
        self.doors.kernels().chain([&self.kernel]).for_each(|kernel| kernel.touch(path));
    }

    pub(super) fn is_toucher(&self, thread: Thread) -> bool {
        self.doors.kernels().chain([&self.kernel]).any(|kernel| kernel.is_toucher(thread))
    }

    /// Lets the other mounts know of a change. Returns what must be sent before it is answered.
    pub fn announce(&mut self, thread: Thread, subject: Subject) -> Option<Stale> {
        if self.doors.seats.is_empty() || self.is_toucher(thread) {
            return None;
        }
        let links = match subject {
            Subject::Name(link) => vec![link.clone()],
            Subject::Rename(from, to) => vec![from.clone(), to.clone()],
            Subject::Node(_) | Subject::Handle(_) | Subject::Mount => Vec::new(),
        };
        for path in links.iter().filter_map(|link| self.nodes.path_of(link).ok()).collect::<Vec<_>>() {
            if !self.is_plain(&path) {
                // No call tells a watcher of a delete, but it lists a folder again that has been touched.
                self.touch_everywhere(path.parent().unwrap_or(&path));
            }
        }
        if !self.doors.is_beside_cache() {
            return None;
        }
        let changed = links.iter().filter_map(|link| self.nodes.child(link));
        let node = if let Subject::Node(node) = subject { Some(node) } else { None };
        for home in changed.chain(node) {
            self.nodes.family(home).for_each(|(id, _)| self.kernel.forget_attributes(id));
        }
        (!links.is_empty()).then(|| self.stale(links))
    }
}
