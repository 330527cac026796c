//! Three agents and one file, on the simulated machine.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use tempfile::TempDir;

use super::plan::{AGENTS, Deed, Step};
use super::source::{Edit, first_text, formatted, told};
use crate::filesystem::Filesystem;
use crate::identity::{Caller, Role};
use crate::simulation::machine::Machine;
use crate::simulation::oracle::Verdict;
use crate::simulation::programs::{Program, Style, read};
use crate::simulation::world::THINK;

pub const FILE: &str = "f";

pub struct Team {
    pub files: Filesystem,
    machine: Arc<Machine>,
    top: TempDir,
    clis: Vec<Caller>,
    /// What each has last seen, with its own edits since.
    buffers: Vec<String>,
    pub story: Vec<String>,
}

impl Team {
    pub fn new() -> Self {
        let top = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
        let project = top.path().join("project");
        fs::create_dir(&project).unwrap();
        fs::write(project.join(FILE), first_text()).unwrap();
        let machine = Arc::new(Machine::new());
        machine.learn_grammar();
        let notices = crossbeam_channel::unbounded().0;
        let files =
            Filesystem::open_on(machine.clone(), &project, &top.path().join("state"), notices).unwrap();
        let join = |name: &str| {
            let process = machine.spawn();
            let agent =
                files.with(|workspace| workspace.launch(&name.parse().unwrap(), process, workspace.now()));
            Caller { agent: agent.unwrap(), process, role: Role::Cli }
        };
        let clis = AGENTS.map(join).into();
        Self { files, machine, top, clis, buffers: vec![first_text(); AGENTS.len()], story: Vec::new() }
    }

    pub fn text(&self) -> String {
        fs::read_to_string(self.top.path().join("project").join(FILE)).unwrap()
    }

    pub fn play<'a>(&mut self, steps: impl IntoIterator<Item = &'a Step>) -> Verdict {
        for &Step { agent, deed } in steps {
            self.story.push(format!("{}: {deed:?}", AGENTS[agent]));
            match deed {
                Deed::Look => self.look(agent)?,
                Deed::Edit(unit, edit) => self.edit(agent, unit, edit)?,
                Deed::Format(look) => {
                    self.rewrite(agent, Role::Tool, |text| formatted(text, look))?;
                    self.buffers[agent] = formatted(&self.buffers[agent], look);
                }
                Deed::Remove(unit) => {
                    self.look(agent)?;
                    self.edit(agent, unit, Edit::Delete)?;
                }
                Deed::Reset => {
                    self.rewrite(agent, Role::Git, |_| first_text())?;
                    self.look(agent)?;
                }
            }
        }
        self.story.push(format!("the file is {}", told(&self.text())));
        Ok(())
    }

    fn look(&mut self, agent: usize) -> Verdict {
        let cat = Caller { process: self.machine.spawn(), role: Role::Viewer, ..self.clis[agent] };
        self.buffers[agent] = self.read(cat)?;
        self.machine.end(cat.process);
        self.think()
    }

    fn edit(&mut self, agent: usize, unit: usize, edit: Edit) -> Verdict {
        let Some(text) = edit.made_in(&self.buffers[agent], unit) else { return Ok(()) };
        self.save(self.clis[agent], &text)?;
        self.buffers[agent] = text;
        Ok(())
    }

    /// One run of a program that reads the file and saves it.
    pub fn rewrite(&mut self, agent: usize, role: Role, change: impl FnOnce(&str) -> String) -> Verdict {
        let program = Caller { process: self.machine.spawn(), role, ..self.clis[agent] };
        let text = change(&self.read(program)?);
        self.save(program, &text)?;
        self.machine.end(program.process);
        Ok(())
    }

    fn read(&self, reader: Caller) -> Verdict<String> {
        Ok(self.files.with(|workspace| read(workspace, Path::new(FILE), reader))?.unwrap_or_default())
    }

    fn save(&self, writer: Caller, text: &str) -> Verdict {
        let mut program = Program::saving(writer, Path::new(FILE), text, Style::Truncate);
        self.files.with(|workspace| program.run(workspace, usize::MAX))?;
        self.think()
    }

    fn think(&self) -> Verdict {
        self.machine.pass(THINK);
        Ok(self.files.with(|workspace| workspace.tick())?)
    }
}
