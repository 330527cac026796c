//! Single histories on the simulated machine, with the very text that each must give.

mod bases;
mod behind_the_mount;
mod crashes;
mod git;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;

use super::machine::Machine;
use super::programs::{Program, Style, read};
use super::world::THINK;
use crate::agent::AgentId;
use crate::change::Change;
use crate::evidence::Evidence;
use crate::identity::{Caller, Role};
use crate::numbers::ChangeNumber;
use crate::workspace::Workspace;

const F: &str = "f";

/// A project with the file `F`.
struct Scene {
    workspace: Workspace,
    machine: Arc<Machine>,
    top: TempDir,
    /// The CLIs of two agents.
    ann: Caller,
    bob: Caller,
    /// A program of the user's.
    editor: Caller,
}

fn open(top: &TempDir, machine: &Arc<Machine>) -> Workspace {
    let root = File::open(top.path().join("project")).unwrap();
    Workspace::open(root, top.path(), crossbeam_channel::unbounded().0, machine.clone()).unwrap()
}

impl Scene {
    fn with(text: &str) -> Self {
        let top = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
        fs::create_dir(top.path().join("project")).unwrap();
        fs::write(top.path().join("project").join(F), text).unwrap();
        let machine = Arc::new(Machine::new());
        let mut workspace = open(&top, &machine);
        let [ann, bob] = ["ann", "bob"].map(|name| {
            let process = machine.spawn();
            let agent = workspace.launch(&name.parse().unwrap(), process, workspace.now()).unwrap();
            Caller { agent, process, role: Role::Cli }
        });
        let editor = Caller { agent: AgentId::USER, process: machine.spawn(), role: Role::Tool };
        Self { workspace, machine, top, ann, bob, editor }
    }

    /// Ends the daemon without a word, lets `meanwhile` happen, and mounts again.
    fn crash(self, meanwhile: impl FnOnce(&Path)) -> Self {
        drop(self.workspace);
        self.machine.repair();
        meanwhile(&self.top.path().join("project"));
        Self { workspace: open(&self.top, &self.machine), ..self }
    }

    fn start(&self, parent: Caller, role: Role) -> Caller {
        Caller { agent: parent.agent, process: self.machine.spawn(), role }
    }

    fn read(&mut self, reader: Caller) -> String {
        read(&mut self.workspace, F.as_ref(), reader).unwrap().unwrap()
    }

    fn cat(&mut self, agent: Caller) -> String {
        self.read(self.start(agent, Role::Viewer))
    }

    fn grep(&mut self, agent: Caller) {
        self.read(self.start(agent, Role::Tool));
    }

    fn save(&mut self, writer: Caller, text: &str) {
        self.save_as(Style::Truncate, writer, F, text);
    }

    fn save_as(&mut self, style: Style, writer: Caller, path: &str, text: &str) {
        Program::saving(writer, path.as_ref(), text, style).run(&mut self.workspace, usize::MAX).unwrap();
    }

    fn git_writes(&mut self, agent: Caller, text: &str) {
        self.save_as(Style::DeleteAndCreate, self.start(agent, Role::Git), F, text);
    }

    fn think(&mut self) {
        self.machine.pass(THINK);
        self.workspace.tick().unwrap();
    }

    fn on_disk(&self, path: &str) -> PathBuf {
        self.top.path().join("project").join(path)
    }

    fn text(&self) -> String {
        fs::read_to_string(self.on_disk(F)).unwrap()
    }

    fn last_change(&self) -> Change {
        self.workspace.store().changes_from(ChangeNumber::NONE).unwrap().pop().unwrap()
    }

    fn evidence(&self) -> Evidence {
        let change = ChangeNumber::new(self.last_change().number);
        self.workspace.store().reason(change).unwrap().unwrap().0.evidence
    }

    /// Whether the last save was told that changes were kept against it.
    fn was_warned(&self) -> bool {
        !self.last_change().findings.kept_against.is_empty()
    }
}
