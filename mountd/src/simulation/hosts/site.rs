//! One machine of a shared room, with its agents.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::Receiver;
use tempfile::TempDir;

use crate::agent::AgentName;
use crate::change::Notice;
use crate::error::Result;
use crate::filesystem::Filesystem;
use crate::identity::{Caller, Role};
use crate::simulation::machine::Machine;
use crate::workspace::Workspace;

pub const AGENTS: usize = 2;

/// Each path with its mode, and for a file its text.
pub type Tree = BTreeMap<PathBuf, (u32, Option<String>)>;

pub struct Site {
    pub name: AgentName,
    pub machine: Arc<Machine>,
    pub notices: Receiver<Notice>,
    /// Of a guest: the last deed that the home is known to have.
    pub delivered: u64,
    pub clis: Vec<Caller>,
    files: Option<Filesystem>,
    top: TempDir,
}

impl Site {
    pub fn new(name: &str, files: &[(&str, String)]) -> Result<Self> {
        let top = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir())?;
        let name: AgentName = name.parse().unwrap();
        let notices = crossbeam_channel::never();
        let mut site = Self {
            name,
            machine: Arc::new(Machine::new()),
            notices,
            delivered: 0,
            clis: Vec::new(),
            files: None,
            top,
        };
        fs::create_dir(site.project())?;
        for (path, text) in files {
            fs::create_dir_all(site.project().join(path).parent().unwrap())?;
            fs::write(site.project().join(path), text)?;
        }
        site.mount()?;
        Ok(site)
    }

    pub fn launch_agents(&mut self) -> Result<()> {
        for number in 0..AGENTS {
            let name = format!("{}{number}", self.name).parse().unwrap();
            let process = self.machine.spawn();
            let agent = self.with(|workspace| workspace.launch(&name, process, workspace.now()))?;
            self.clis.push(Caller { agent, process, role: Role::Cli });
        }
        Ok(())
    }

    /// Without an orderly end of the last mount.
    pub fn mount(&mut self) -> Result<()> {
        self.files = None;
        self.machine.repair();
        self.delivered = 0;
        let (sender, notices) = crossbeam_channel::unbounded();
        self.notices = notices;
        self.files = Some(Filesystem::open_on(
            self.machine.clone(),
            &self.project(),
            &self.top.path().join("state"),
            sender,
        )?);
        Ok(())
    }

    pub fn project(&self) -> PathBuf {
        self.top.path().join("project")
    }

    pub fn files(&self) -> &Filesystem {
        self.files.as_ref().unwrap()
    }

    pub fn with<T>(&self, work: impl FnOnce(&mut Workspace) -> T) -> T {
        self.files().with(work)
    }

    pub fn pass(&self, time: Duration) -> Result<()> {
        self.machine.pass(time);
        self.with(Workspace::tick)
    }

    pub fn tree(&self) -> Tree {
        let mut tree = Tree::new();
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(self.project().join(&folder)).unwrap().flatten() {
                let path = folder.join(entry.file_name());
                let meta = entry.metadata().unwrap();
                tree.insert(path.clone(), (meta.permissions().mode() & 0o777, self.text(&path)));
                folders.extend(meta.is_dir().then_some(path));
            }
        }
        tree
    }

    pub fn text(&self, path: &Path) -> Option<String> {
        fs::read_to_string(self.project().join(path)).ok()
    }
}
