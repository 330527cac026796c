//! What git and agentroom's own commands do to the files.

use std::time::Duration;

use fastrand::Rng;

use super::buffer::{Edits, new_line};
use super::oracle::{Breach, ORDINARY_DISK, Oracle, Verdict};
use super::programs::{Program, Style};
use super::world::World;
use crate::attribution::Undo;
use crate::error::Error;
use crate::history::content::Content;
use crate::identity::{Brought, Caller, Checkout, Role};

const COMES_BACK: &str = "promise 3: an undo can be undone";

fn text_of(content: &Content) -> String {
    String::from_utf8_lossy(content.text()).into_owned()
}

impl World {
    /// A command first waits for the saves under way, and then reads the file.
    fn read_by_command(&mut self, agent: usize, file: usize, role: Role) -> Verdict<String> {
        self.finish_saves(|_| true)?;
        self.with(|workspace| workspace.settle_until(workspace.now()))?;
        let command = self.start(agent, role);
        let text = self.read(file, command)?;
        self.machine.end(command.process);
        Ok(text.unwrap_or_default())
    }

    /// git or `restore` puts a text into the file that is not meant to stay, or that was there before.
    pub fn move_text(&mut self, agent: usize, file: usize, role: Role, text: &str) -> Verdict {
        self.move_text_by(self.start(agent, role), file, text)
    }

    fn move_text_by(&mut self, command: Caller, file: usize, text: &str) -> Verdict {
        let role = command.role;
        self.read(file, command)?;
        let style = if role == Role::Git { Style::DeleteAndCreate } else { Style::Truncate };
        let mut program = Program::saving(command, &self.path(file), text, style);
        self.with(|workspace| program.run(workspace, usize::MAX))?;
        self.machine.end(command.process);
        // The command asks the room which event it has made.
        self.with(|workspace| workspace.settle_until(workspace.now()))?;
        for actor in &mut self.actors {
            actor.minds[file].is_current = false;
        }
        match self.disk_text(file) {
            Some(found) if found == text => self.check(file, Oracle::check_reports),
            found => Err(Breach::new(ORDINARY_DISK, format!("{role:?} wrote {text:?}, and it is {found:?}"))),
        }
    }

    pub fn commit(&mut self, agent: usize, file: usize) -> Verdict {
        let text = self.read_by_command(agent, file, Role::Git)?;
        self.tell(format!("{}: git commit {}", self.actors[agent].name, self.files[file].name));
        self.files[file].commits.push(text);
        Ok(())
    }

    pub fn commit_by_agent(&mut self, agent: usize, file: usize) -> Verdict {
        self.read_by_command(agent, file, Role::Git)?;
        let name = self.actors[agent].name;
        let head = Content::Text(self.files[file].commits.last().cloned().unwrap_or_default().into());
        let share = self.filesystem().share(&self.path(file), head, &[name.parse().unwrap()])?;
        // `commit` refuses a share that needs a teammate's work.
        let Some(share) = share.filter(|share| share.builds_on.is_empty()) else { return Ok(()) };
        let text = text_of(&share.after);
        self.tell(format!("commit --agent {name} {}: {text:?}", self.files[file].name));
        self.files[file].oracle.check_words(&text)?;
        self.files[file].commits.push(text);
        Ok(())
    }

    /// A stash and its pop, or a checkout of the commit so many `back` and the way home.
    pub fn leave_and_return(&mut self, agent: usize, file: usize, back: usize, rng: &mut Rng) -> Verdict {
        let working = self.read_by_command(agent, file, Role::Git)?;
        let commits = &self.files[file].commits;
        let committed = commits[commits.len().saturating_sub(1 + back)].clone();
        if committed == working {
            return Ok(());
        }
        self.tell(format!("{}: git stash or checkout", self.actors[agent].name));
        // `git stash` has `git reset` do this.
        let reset = self.start(agent, Role::Git);
        self.filesystem()
            .with(|workspace| workspace.note_checkout(reset.process, Checkout::Of(Brought::Reset).into()));
        self.files[file].oracle.note_checkout(&committed);
        self.move_text_by(reset, file, &committed)?;
        self.meanwhile(agent, file, rng)?;
        self.tell(format!("{}: git brings it back", self.actors[agent].name));
        self.move_text(agent, file, Role::Git, &working)
    }

    /// While text is away, somebody may read the file.
    fn meanwhile(&mut self, mover: usize, file: usize, rng: &mut Rng) -> Verdict {
        let reader = rng.usize(..self.person());
        match rng.u8(..4) {
            // As on a disk, an agent that saves what it read then would overwrite what it brought back.
            0 if reader != mover => self.cat(reader, file),
            1 => self.search(reader, file),
            _ => Ok(()),
        }
    }

    pub fn pull(&mut self, agent: usize, file: usize, rng: &mut Rng) -> Verdict {
        let working = self.read_by_command(agent, file, Role::Git)?;
        let line = new_line(rng);
        let git = self.start(agent, Role::Git);
        self.begin_save(
            agent,
            file,
            git,
            format!("{line}\n{working}"),
            Style::DeleteAndCreate,
            Edits::adding(&line),
        );
        self.finish_saves(|_| true)?;
        self.machine.end(git.process);
        // As on a disk, an agent that did not look would overwrite what it has pulled.
        self.cat(agent, file)
    }

    pub fn undo_and_redo(&mut self, agent: usize, file: usize, rng: &mut Rng) -> Verdict {
        let working = self.read_by_command(agent, file, Role::Restorer)?;
        let whose = self.actors[rng.usize(..self.person())].name;
        let Some(undone) = self.undo(Undo::Agent(&whose.parse().unwrap()), file)? else { return Ok(()) };
        self.tell(format!("{}: restore --undo --agent {whose}", self.actors[agent].name));
        self.files[file].oracle.check_words(&undone)?;
        self.move_text(agent, file, Role::Restorer, &undone)?;
        let change = self.heard;
        self.meanwhile(agent, file, rng)?;
        self.tell(format!("{}: restore --undo of that", self.actors[agent].name));
        let redone = self.undo(Undo::Change(change), file)?;
        if redone.as_ref() != Some(&working) {
            return Err(Breach::new(COMES_BACK, format!("it would be {redone:?}")));
        }
        self.move_text(agent, file, Role::Restorer, &working)
    }

    /// What the file would be. `None` if that is what it is, or `gc` has dropped what it takes.
    fn undo(&self, undo: Undo, file: usize) -> Verdict<Option<String>> {
        let differences = match self.filesystem().undo(undo, &self.path(file)) {
            Err(Error::Forgotten) => return Ok(None),
            other => other?.0,
        };
        let changed = differences.iter().find(|difference| difference.after != difference.before);
        Ok(changed.map(|difference| text_of(&difference.after)))
    }

    pub fn collect_garbage(&mut self) -> Verdict {
        self.tell("gc --keep-days 0".into());
        self.filesystem().forget(Duration::ZERO, u64::MAX)?;
        self.files.iter_mut().for_each(|file| file.oracle.note_gc());
        Ok(())
    }
}
