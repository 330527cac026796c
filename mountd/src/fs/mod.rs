//! The filesystem as the kernel sees it: nodes, handles, locks and caches over a [`Workspace`].

mod attributes;
mod handles;
mod io;
mod kernel;
mod locks;
mod lookup;
mod names;
mod nodes;
mod open;
mod ownership;
mod passthrough;
mod portable;
mod readers;
mod size_check;
mod slow;
mod spelling;
mod watch;

use std::fs::Metadata;
use std::path::Path;
use std::time::Duration;

use foldhash::HashMap;

pub use self::attributes::{Attributes, LABEL_ATTRIBUTE, NewAttributes};
pub use self::handles::HandleId;
use self::handles::Handles;
pub use self::io::Via;
pub use self::kernel::Kernel;
use self::locks::Locks;
pub use self::locks::{Lock, Mode as LockMode};
use self::lookup::Diversion;
pub use self::lookup::Found;
pub use self::nodes::{Link, NodeId};
use self::nodes::{Nodes, ROOT};
pub use self::open::{Caching, Opened};
use self::size_check::SizeCheck;
use self::slow::SlowSave;
pub use self::slow::Subject;
pub use self::watch::Events;
use self::watch::Watches;
use crate::agent::AgentId;
use crate::clock::Moment;
use crate::error::Result;
use crate::identity::{Caller, Identity, Lineage, Owner, ProcessId};
use crate::workspace::Workspace;

/// A refused open that has not come back by then never will.
const DIVERSION_LIFE: Duration = Duration::from_secs(60);

/// The thread that made a request; 0 for one outside the daemon's pid namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Thread(pub u32);

pub struct Fs {
    pub workspace: Workspace,
    pub identity: Identity,
    pub nodes: Nodes,
    pub locks: Locks,
    pub kernel: Kernel,
    pub watches: Watches,
    pub label: Vec<u8>,
    /// Once the last drafts are saved, nothing more may be written.
    pub is_closed: bool,
    handles: Handles,
    diversions: HashMap<Thread, Diversion>,
    size_checks: HashMap<NodeId, SizeCheck>,
    slow_saves: Vec<SlowSave>,
    /// Whether the kernel may read and write plain files by itself.
    pub passes_through: bool,
    /// See `portable`.
    is_portable: bool,
}

impl Fs {
    pub fn new(workspace: Workspace) -> Result<Self> {
        Ok(Self {
            nodes: Nodes::new(&workspace.folder().root().metadata()?),
            workspace,
            identity: Identity::new(),
            locks: Locks::default(),
            kernel: Kernel::default(),
            watches: Watches::new()?,
            label: Vec::new(),
            is_closed: false,
            handles: Handles::default(),
            diversions: HashMap::default(),
            size_checks: HashMap::default(),
            slow_saves: Vec::new(),
            passes_through: false,
            is_portable: false,
        })
    }

    /// To be called before the first request.
    pub fn prepare(&mut self, is_portable: bool) {
        self.is_portable = is_portable;
        self.watch(ROOT, Path::new(""));
    }

    pub fn is_portable(&self) -> bool {
        self.is_portable
    }

    /// The agent and process behind a thread. A vendor CLI becomes an agent when it is first met.
    pub fn caller(&mut self, thread: Thread) -> Caller {
        let workspace = &mut self.workspace;
        let lineage =
            self.identity.trace(thread.0, &|process| workspace.roster().launched_by(process).is_some());
        let Some(Lineage { process, role, owner }) = lineage else { return Caller::nameless(AgentId::USER) };
        let agent = match owner {
            Owner::Launcher(launcher) => workspace.roster().launched_by(launcher),
            Owner::Vendor(cli, vendor) => workspace.roster().launched_by(cli).or_else(|| {
                let name = workspace.roster().free_name(&vendor.parse().ok()?);
                let launched = workspace.launch(&name, cli, workspace.now().minus(cli.age()));
                launched.inspect_err(|error| tracing::error!("{name} cannot join: {error}")).ok()
            }),
            Owner::Nobody => None,
        };
        let agent = agent.unwrap_or(AgentId::USER);
        if let Err(error) = workspace.note_activity(agent) {
            tracing::warn!("an agent's presence is not stored: {error}");
        }
        Caller { agent, process, role }
    }

    /// A process no longer stands for an agent. Its last saves are recorded before it leaves.
    pub fn end_launch(&mut self, process: ProcessId) -> Result<()> {
        self.identity.forget();
        self.workspace.end_launch(process)
    }

    /// Shows the kernel the saves that have reached the project folder. To be called before a
    /// request is answered.
    pub fn show_saves(&mut self) {
        let mut paths = self.workspace.take_replaced();
        paths.dedup();
        for path in paths {
            self.note_replaced(&path);
            self.note_followers(&path);
        }
    }

    fn note_replaced(&mut self, path: &Path) {
        if let Some(home) = self.nodes.find(path) {
            self.refresh(home, None);
        } else if let Some((parent, name)) =
            path.parent().and_then(|parent| self.nodes.find(parent)).zip(path.file_name())
        {
            // The save brought back a file that the kernel may remember as deleted.
            self.nodes.stale_names.push(Link::new(parent, name));
        }
        self.kernel.touch(path);
    }

    /// Brings a file up to date with the disk, in all nodes but one that is about to be told.
    fn refresh(&mut self, home: NodeId, except: Option<NodeId>) {
        let meta = self.nodes.path(home).ok().and_then(|path| self.workspace.folder().metadata(&path).ok());
        self.refresh_to(home, meta.as_ref(), except);
    }

    fn refresh_to(&mut self, home: NodeId, meta: Option<&Metadata>, except: Option<NodeId>) {
        if let (Some(meta), Ok(inode)) = (meta, self.nodes.inode_mut(home))
            && meta.is_file()
            && inode.kind.is_file()
        {
            inode.stamp = meta.into();
            self.nodes.rekey(home, meta.into());
        }
        let known =
            self.nodes.family(home).filter(|&(id, node)| Some(id) != except && node.is_known_to_kernel());
        for id in known.map(|(id, _)| id).collect::<Vec<_>>() {
            self.kernel.forget_attributes(id);
            self.nodes.node_mut(id).into_iter().for_each(|node| node.invalidated = Moment::now());
        }
        if self.nodes.node(home).is_ok_and(|node| self.nodes.is_outdated(node))
            && let Ok(inode) = self.nodes.inode_mut(home)
            && std::mem::take(&mut inode.is_name_cached)
        {
            let links = inode.links.clone();
            self.nodes.stale_names.extend(links);
        }
    }

    pub fn tick(&mut self, now: Moment) -> Result<()> {
        self.diversions.retain(|_, diversion| now.since(diversion.since) < DIVERSION_LIFE);
        self.size_checks.retain(|_, check| !check.is_over(now));
        self.workspace.tick()
    }
}
