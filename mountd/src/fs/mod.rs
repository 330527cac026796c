//! The filesystem as the kernel sees it: nodes, handles, locks and caches over a [`Workspace`].
//!
//! [`Fs`] has a method for each request. The tables that they share (`nodes`, `handles`, `locks`)
//! know nothing of it, and all that depends on what the kernel can do is behind [`Caching`].

mod admission;
mod answers;
mod attributes;
mod caching;
mod callers;
mod close;
mod diversions;
mod doors;
mod handles;
mod ids;
mod in_place;
mod io;
mod kernel;
mod locking;
mod locks;
mod lookup;
mod nameless;
mod names;
mod nodes;
mod open;
mod outside;
mod ownership;
mod passthrough;
mod readers;
mod refresh;
mod size_check;
mod slow;
mod spelling;
mod subject;
#[cfg(test)]
mod tests;
mod truncations;

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use rustix::fs::StatVfs;

use self::admission::Admission;
pub use self::answers::{Attributes, Found, Opened};
pub use self::attributes::{LABEL_ATTRIBUTE, NewAttributes};
pub use self::caching::{Cached, Caching, Uncached};
use self::callers::Restore;
use self::diversions::Diversions;
use self::doors::Doors;
use self::handles::Handles;
pub use self::handles::Pages;
use self::ids::ROOT;
pub use self::ids::{DoorId, HandleId, LockOwner, MAIN, NodeId, RequestId};
pub use self::io::{Via, Write};
pub use self::kernel::Kernel;
use self::locks::Locks;
pub use self::locks::{Lock, LockKind, LockMode};
pub use self::nodes::Link;
use self::nodes::Nodes;
pub use self::outside::Events;
use self::outside::Watches;
pub use self::ownership::Account;
use self::size_check::SizeCheck;
use self::slow::Queues;
pub use self::slow::{Awaited, QueueId, Request, SlowSave};
pub use self::subject::Subject;
use self::truncations::Truncations;
use crate::agent::AgentId;
use crate::error::Result;
use crate::identity::{ByProcess, Caller, Identity, ProcessId, Thread, Vendor};
use crate::workspace::{DraftId, Workspace};

pub struct Fs {
    workspace: Workspace,
    doors: Doors,
    /// That of the door whose request is being served.
    caching: &'static dyn Caching,
    identity: Box<dyn Identity>,
    vendors: Vec<Vendor>,
    restores: HashMap<AgentId, Restore>,
    /// The session of a vendor's daemon that each of its hooks and sidecars has last named.
    named_sessions: HashMap<ProcessId, String>,
    /// That of the main mount.
    kernel: Kernel,
    /// Whether the kernel may write plain files by itself.
    passes_through: bool,
    /// Once the last drafts are saved, nothing more may be written.
    is_closed: bool,

    nodes: Nodes,
    handles: Handles,
    locks: Locks,
    watches: Watches,
    diversions: Diversions,
    /// Writers in place beside whom others can still have drafts. See `in_place`.
    tolerant_writers: BTreeSet<DraftId>,
    /// By home node.
    size_checks: HashMap<NodeId, SizeCheck>,
    truncations: Truncations,
    queues: Queues,
    admission: Admission,
    /// Lets a trace name the caller without looking it up.
    last_caller: Option<(Thread, Caller)>,
}

/// How a filesystem is served.
pub struct Setup {
    pub caching: &'static dyn Caching,
    pub identity: Box<dyn Identity>,
    pub vendors: Vec<Vendor>,
    pub mountpoint: PathBuf,
}

impl Fs {
    pub fn new(workspace: Workspace) -> Result<Self> {
        Ok(Self {
            nodes: Nodes::new(&workspace.folder().root().metadata()?),
            workspace,
            caching: &Uncached,
            identity: Box::new(ByProcess::new(Vendor::defaults())),
            vendors: Vendor::defaults(),
            doors: Doors::default(),
            restores: HashMap::default(),
            named_sessions: HashMap::default(),
            kernel: Kernel::default(),
            passes_through: false,
            is_closed: false,
            handles: Handles::default(),
            locks: Locks::default(),
            watches: Watches::new()?,
            diversions: Diversions::default(),
            tolerant_writers: BTreeSet::new(),
            size_checks: HashMap::default(),
            truncations: Truncations::default(),
            queues: Queues::default(),
            admission: Admission::default(),
            last_caller: None,
        })
    }

    /// To be called before the first request.
    pub fn set_up(&mut self, setup: Setup) {
        self.caching = setup.caching;
        self.identity = setup.identity;
        self.vendors = setup.vendors;
        self.doors.set_up_main(setup.mountpoint, setup.caching);
        self.watch(ROOT, Path::new(""));
    }

    /// Lets `negotiate` say, for the disk that the project is on, whether files can pass through.
    pub fn negotiate_passthrough(&mut self, negotiate: impl FnOnce(&File) -> bool) {
        let is_offered = negotiate(self.workspace.folder().root());
        if self.caching.keeps_anything() {
            self.passes_through = is_offered;
        }
    }

    pub fn connect(&mut self, kernel: Kernel) {
        self.kernel = kernel;
    }

    /// To be called before the mount is detached.
    pub fn prepare_unmount(&self) {
        self.kernel.stop_touching();
    }

    /// Saves what is still open for writing. No request may be served after this.
    pub fn close(&mut self) -> Result<()> {
        self.is_closed = true;
        self.kernel = Kernel::default();
        self.workspace.finish()
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// For work that is no request. The kernel is shown whatever it saves.
    pub fn with_workspace<T>(&mut self, work: impl FnOnce(&mut Workspace) -> T) -> T {
        let result = work(&mut self.workspace);
        self.show_saves();
        result
    }

    pub fn disk_space(&self) -> Result<StatVfs> {
        Ok(rustix::fs::fstatvfs(self.workspace.folder().root())?)
    }

    /// Does what was only waiting for time to pass.
    pub fn tick(&mut self) -> Result<()> {
        self.diversions.drop_abandoned();
        self.admission.forget_ended();
        self.named_sessions.retain(|process, _| process.may_be_running());
        // The check may be waiting for a merge.
        if self.queues.is_empty() {
            self.size_checks.retain(|_, check| !check.is_over());
        }
        self.with_workspace(Workspace::tick)
    }
}
