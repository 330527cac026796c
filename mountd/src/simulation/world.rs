//! A project, its team, and the checks after each step.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use tempfile::TempDir;

use super::buffer::{Buffer, Edits, new_line};
use super::machine::Machine;
use super::oracle::{Breach, Oracle, REPORTED, Verdict, WHOLE_VERSION};
use super::plan::{Action, FILES, Plan, Step};
use super::programs::{Program, read};
use crate::agent::AgentId;
use crate::filesystem::Filesystem;
use crate::identity::{Caller, Role};
use crate::knowledge::ToolStep;
use crate::workspace::Workspace;

const NAMES: [&str; 8] = ["ann", "bob", "cy", "dee", "ed", "flo", "gus", "hal"];
const FIRST_LINES: usize = 5;
/// Between two steps. A hundred of them are no pause in a save.
const MOMENT: Duration = Duration::from_millis(5);
/// A model or a person takes this long to answer what it has read.
pub const THINK: Duration = Duration::from_millis(1300);

/// An agent's CLI, or the person's editor.
pub struct Actor {
    pub name: &'static str,
    pub caller: Caller,
    pub has_hooks: bool,
    pub minds: Vec<Mind>,
}

/// What an actor has of one file.
#[derive(Clone)]
pub struct Mind {
    /// What it was last shown, with its own edits since.
    pub buffer: Buffer,
    /// Nobody else has changed the file since it was shown.
    pub is_current: bool,
    pub editor: EditorState,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EditorState {
    /// It has not opened the file, or that was before the last mount.
    Closed,
    Loaded,
    /// It has read the file again only to compare it.
    Compared,
    Saved,
}

pub struct File {
    pub name: String,
    pub oracle: Oracle,
    /// Its text in each commit.
    pub commits: Vec<String>,
    /// The last change before its last check.
    checked_at: u64,
}

/// A save that has begun.
pub struct Pending {
    pub actor: usize,
    pub file: usize,
    pub program: Program,
    pub text: String,
    pub edits: Edits,
    /// The writer's whole buffer is what it saves.
    pub is_whole_buffer: bool,
}

pub struct World {
    pub machine: Arc<Machine>,
    filesystem: Option<Filesystem>,
    top: TempDir,
    pub has_moves: bool,
    pub folder: String,
    pub files: Vec<File>,
    /// The agents, and last the person.
    pub actors: Vec<Actor>,
    pub pending: Vec<Pending>,
    /// The number of the last change that the oracles have heard of.
    pub heard: u64,
    story: Vec<String>,
}

impl World {
    pub fn new(plan: &Plan) -> Self {
        // In memory where there is such a disk: a history makes thousands of calls.
        let top = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
        let mut world = Self {
            machine: Arc::new(Machine::new()),
            filesystem: None,
            top,
            has_moves: plan.has_moves,
            folder: "src".into(),
            files: Vec::new(),
            actors: Vec::new(),
            pending: Vec::new(),
            heard: 0,
            story: Vec::new(),
        };
        if plan.has_grammar {
            world.machine.learn_grammar();
        }
        fs::create_dir_all(world.on_disk(Path::new(&world.folder))).unwrap();
        let mut rng = Rng::with_seed(0);
        for index in 0..FILES {
            let text: String = (0..FIRST_LINES).map(|_| new_line(&mut rng) + "\n").collect();
            let oracle = Oracle::new(&text);
            world.files.push(File {
                name: format!("f{index}"),
                oracle,
                commits: vec![text.clone()],
                checked_at: 0,
            });
            fs::write(world.on_disk(&world.path(index)), &text).unwrap();
            world.tell(format!("f{index} is {text:?}"));
        }
        world.mount().unwrap();
        for (index, name) in NAMES.into_iter().enumerate().take(plan.agents) {
            world.join(name, index % 3 == 2);
        }
        world.add_actor(
            "user",
            Caller { agent: AgentId::USER, process: world.machine.spawn(), role: Role::Tool },
            false,
        );
        world
    }

    fn join(&mut self, name: &'static str, has_hooks: bool) {
        let process = self.machine.spawn();
        let launch =
            |workspace: &mut Workspace| workspace.launch(&name.parse().unwrap(), process, workspace.now());
        let agent = self.with(launch).unwrap();
        self.add_actor(name, Caller { agent, process, role: Role::Cli }, has_hooks);
    }

    fn add_actor(&mut self, name: &'static str, caller: Caller, has_hooks: bool) {
        let mind = |file: &File| Mind {
            buffer: Buffer::of(file.oracle.text()),
            is_current: true,
            editor: EditorState::Closed,
        };
        self.actors.push(Actor { name, caller, has_hooks, minds: self.files.iter().map(mind).collect() });
    }

    pub fn mount(&mut self) -> crate::error::Result<()> {
        // The last daemon ends without another word.
        self.filesystem = None;
        let notices = crossbeam_channel::unbounded().0;
        let state = self.top.path().join("state");
        self.filesystem =
            Some(Filesystem::open_on(self.machine.clone(), &self.on_disk("".as_ref()), &state, notices)?);
        Ok(())
    }

    pub fn filesystem(&self) -> &Filesystem {
        self.filesystem.as_ref().unwrap()
    }

    pub fn with<T>(&self, work: impl FnOnce(&mut Workspace) -> T) -> T {
        self.filesystem().with(work)
    }

    pub fn person(&self) -> usize {
        self.actors.len() - 1
    }

    pub fn path(&self, file: usize) -> PathBuf {
        Path::new(&self.folder).join(&self.files[file].name)
    }

    pub fn on_disk(&self, path: &Path) -> PathBuf {
        self.top.path().join("project").join(path)
    }

    /// What the project folder holds. The filesystem does not hear of this read.
    pub fn disk_text(&self, file: usize) -> Option<String> {
        fs::read_to_string(self.on_disk(&self.path(file))).ok()
    }

    pub fn tell(&mut self, event: String) {
        self.story.push(event);
    }

    pub fn into_story(self) -> Vec<String> {
        self.story
    }

    /// A new process of the actor's.
    pub fn start(&self, actor: usize, role: Role) -> Caller {
        Caller { agent: self.actors[actor].caller.agent, process: self.machine.spawn(), role }
    }

    pub fn hook(&self, actor: usize, step: ToolStep<PathBuf>) -> Verdict {
        let Actor { caller, has_hooks, .. } = &self.actors[actor];
        if *has_hooks {
            self.with(|workspace| {
                workspace.take_steps(caller.agent, &Default::default(), std::slice::from_ref(&step))
            })?;
        }
        Ok(())
    }

    pub fn play(&mut self, steps: &[Step]) -> Verdict {
        for step in steps {
            self.machine.pass(MOMENT);
            match step.trouble {
                Some(trouble) => self.take_with_trouble(step, trouble)?,
                None => self.take(step)?,
            }
            self.check_all()?;
        }
        self.wait(THINK)
    }

    pub fn take(&mut self, step: &Step) -> Verdict {
        let Step { action, agent, file, seed, .. } = *step;
        let rng = &mut Rng::with_seed(seed);
        // An agent does one thing at a time.
        self.finish_saves(|pending| pending.actor == agent)?;
        match action {
            Action::Cat => self.cat(agent, file),
            Action::ReadTool => self.read_tool(agent, file),
            Action::Search => self.search(agent, file),
            Action::WriteTool => self.write_tool(agent, file, rng, false),
            Action::BeginWriteTool => self.write_tool(agent, file, rng, true),
            Action::EditTool => self.edit_tool(agent, file, rng),
            Action::Append => self.append(agent, file, rng),
            Action::Sed => self.sed(agent, file, rng, false),
            Action::TwiceReadingTool => self.sed(agent, file, rng, true),
            Action::Format => self.format(agent, file, rng),
            Action::Rename => self.rename(agent, file, rng),
            Action::RenameFolder => self.rename_folder(agent, rng),
            Action::EditorLoads => self.editor_loads(file),
            Action::EditorCompares => self.editor_compares(file),
            Action::EditorSaves => self.editor_saves(file, rng),
            Action::Outside => self.append_outside(file, rng),
            Action::Commit => self.commit(agent, file),
            Action::CommitByAgent => self.commit_by_agent(agent, file),
            Action::Stash => self.leave_and_return(agent, file, 0, rng),
            Action::Checkout => self.leave_and_return(agent, file, 1, rng),
            Action::Pull => self.pull(agent, file, rng),
            Action::Undo => self.undo_and_redo(agent, file, rng),
            Action::Gc => self.collect_garbage(),
            Action::Wait => self.wait(Duration::from_millis(rng.u64(100..5000))),
            Action::Remount => self.remount(),
        }
    }

    /// No program pauses this long in the middle of a save.
    pub fn wait(&mut self, time: Duration) -> Verdict {
        self.finish_saves(|_| true)?;
        self.machine.pass(time);
        self.with(Workspace::tick)?;
        self.check_all()
    }

    /// Promise 5. `None` if a teammate's save has taken the file away for a moment.
    pub fn read(&mut self, file: usize, reader: Caller) -> Verdict<Option<String>> {
        let path = self.path(file);
        let Some(text) = self.with(|workspace| read(workspace, &path, reader))? else { return Ok(None) };
        let latest = self.filesystem().content_after(&path, u64::MAX)?;
        if latest.as_ref().is_none_or(|latest| latest.text() != text.as_bytes())
            && !self.machine.is_troubled()
        {
            return Err(Breach::new(WHOLE_VERSION, format!("a reader got {text:?}")));
        }
        Ok(Some(text))
    }

    pub fn check_all(&mut self) -> Verdict {
        (0..FILES).try_for_each(|file| self.check(file, Oracle::check))
    }

    /// Has the file's oracle judge it, unless it is in the middle of something.
    pub fn check(&mut self, file: usize, judge: fn(&mut Oracle, &str) -> Verdict<Vec<String>>) -> Verdict {
        if self.machine.is_troubled() {
            return Ok(());
        }
        self.pass_on_changes()?;
        let text = self.disk_text(file).unwrap_or_default();
        let is_being_saved = self.pending.iter().any(|pending| pending.file == file);
        if is_being_saved && text.is_empty() {
            return Ok(());
        }
        if text != self.files[file].oracle.text() {
            self.tell(format!("    {} is {text:?}", self.files[file].name));
        }
        let left = judge(&mut self.files[file].oracle, &text)?;
        let checked_at = std::mem::replace(&mut self.files[file].checked_at, self.heard);
        let Some(word) = left.first() else { return Ok(()) };
        match self.filesystem().content_after(&self.path(file), checked_at) {
            Ok(Some(before)) if String::from_utf8_lossy(before.text()).contains(word) => Ok(()),
            other => Err(Breach::new(REPORTED, format!("the history lacks {word}: {other:?}"))),
        }
    }

    fn pass_on_changes(&mut self) -> Verdict {
        for change in self.filesystem().changes_from(self.heard + 1)? {
            self.heard = change.number;
            // A file keeps the start of its name through all renames.
            let name = change.path.file_name().unwrap_or_default().to_string_lossy();
            let index = (0..FILES).find(|index| name.starts_with(&format!("f{index}")));
            if let Some(index) = index {
                self.files[index].oracle.hear(&change);
            }
            let findings = serde_json::to_string(&change.findings).unwrap();
            if findings != "{}" {
                self.tell(format!("    reported: {findings}"));
            }
        }
        Ok(())
    }
}
