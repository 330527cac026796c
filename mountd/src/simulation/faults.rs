//! Failing disks, crashes, and writes behind the mount.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use fastrand::Rng;

use super::buffer::{Edits, new_line};
use super::machine::Incident;
use super::oracle::{Breach, REPORTED, Verdict};
use super::plan::{Action, Step, Trouble};
use super::world::{EditorState, THINK, World};
use crate::history::content::Content;
use crate::identity::Role;
use crate::workspace::Workspace;

/// Long enough for every failed save to be tried again.
const RETRY: Duration = Duration::from_secs(4);

/// Returns false if a save has taken the file away for a moment.
fn append(path: &Path, line: &str) -> bool {
    File::options().append(true).open(path).and_then(|mut file| writeln!(file, "{line}")).is_ok()
}

/// Whether the step is one call or one save, so that it is clear what a failure leaves open.
fn is_single(action: Action) -> bool {
    use Action::*;
    matches!(
        action,
        Cat | Search
            | WriteTool
            | EditTool
            | Append
            | Sed
            | Format
            | EditorSaves
            | Rename
            | RenameFolder
            | Gc
    )
}

impl World {
    pub fn take_with_trouble(&mut self, step: &Step, trouble: Trouble) -> Verdict {
        self.finish_saves(|_| true)?;
        if !is_single(step.action) {
            self.take(step)?;
            self.finish_saves(|_| true)?;
            return if matches!(trouble, Trouble::Crash(_)) { self.crash() } else { Ok(()) };
        }
        let (writes, incident, what) = match trouble {
            Trouble::AppendBehindMount(writes) => return self.take_with_append(step, writes),
            Trouble::OneWriteFails(writes) => (writes, Incident::Failure, "one write fails"),
            Trouble::DiskFills(writes) => (writes, Incident::Outage, "the disk is full"),
            Trouble::Crash(writes) => (writes, Incident::Outage, "the daemon dies"),
        };
        self.tell(format!("after {writes} writes, {what}:"));
        self.machine.schedule(writes, incident);
        let result = self.take(step);
        let has_failed = self.machine.has_failed();
        if let Err(breach) = result {
            if !has_failed {
                return Err(breach);
            }
            self.tell("    which fails".into());
        }
        self.machine.repair();
        if matches!(trouble, Trouble::Crash(_)) {
            if has_failed && step.action == Action::EditorSaves {
                let buffer = self.actors[self.person()].minds[step.file].buffer.text();
                self.files[step.file].oracle.forget_what_was_read(&buffer);
            }
            self.restart()?;
        }
        if has_failed { self.clear_up(step) } else { Ok(()) }
    }

    /// What a team does after an error.
    fn clear_up(&mut self, step: &Step) -> Verdict {
        self.machine.pass(RETRY);
        self.with(Workspace::tick)?;
        self.find_renamed(step.file);
        // As on a disk, a program that fails between its steps leaves no file, or an empty one.
        if self.disk_text(step.file).is_none_or(|text| text.is_empty()) {
            self.restore(step)?;
        }
        self.check_all()?;
        self.actors.last_mut().unwrap().minds[step.file].editor = EditorState::Closed;
        self.cat(step.agent, step.file)
    }

    /// A rename may have been made although its caller got an error.
    fn find_renamed(&mut self, file: usize) {
        let find = |folder: &Path, start: &str| {
            let names =
                folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
            names.filter(|name| name.starts_with(start)).find(|name| !name.contains(['.', '~']))
        };
        self.folder = find(&self.on_disk("".as_ref()), "src").unwrap();
        if let Some(name) = find(&self.on_disk(self.folder.as_ref()), &format!("f{file}")) {
            self.files[file].name = name;
        }
    }

    /// Brings back the file's last text from the history.
    fn restore(&mut self, step: &Step) -> Verdict {
        let text = self.files[step.file].oracle.text().to_owned();
        let path = self.path(step.file);
        self.tell("    the file is empty or gone, and is restored".into());
        if self.filesystem().content_after(&path, self.heard)? != Some(Content::Text(text.clone().into())) {
            return Err(Breach::new(REPORTED, "the history lacks the file's last text"));
        }
        self.move_text(step.agent, step.file, Role::Restorer, &text)
    }

    fn take_with_append(&mut self, step: &Step, writes: u32) -> Verdict {
        if matches!(
            step.action,
            Action::Rename | Action::RenameFolder | Action::Gc | Action::Cat | Action::Search
        ) {
            return self.take(step);
        }
        self.begin_history(step.file)?;
        let line = new_line(&mut Rng::with_seed(!step.seed));
        let path = self.on_disk(&self.path(step.file));
        let has_landed = Arc::new(AtomicBool::new(false));
        let interfere = {
            let line = line.clone();
            let has_landed = has_landed.clone();
            move || has_landed.store(append(&path, &line), Ordering::Relaxed)
        };
        self.tell(format!("after {writes} writes, {line:?} is appended behind the mount:"));
        self.machine.schedule(writes, Incident::Interference(Box::new(interfere)));
        self.take(step)?;
        self.machine.repair();
        if has_landed.load(Ordering::Relaxed) {
            self.note_outside_line(step.file, &line);
        }
        self.catch_up_with_outside(step.file)
    }

    pub fn append_outside(&mut self, file: usize, rng: &mut Rng) -> Verdict {
        self.finish_saves(|_| true)?;
        self.begin_history(file)?;
        let line = new_line(rng);
        self.tell(format!("{line:?} is appended to {} behind the mount", self.files[file].name));
        assert!(append(&self.on_disk(&self.path(file)), &line));
        self.note_outside_line(file, &line);
        self.catch_up_with_outside(file)
    }

    /// A change behind the mount merges only with a file that somebody has read or saved.
    fn begin_history(&mut self, file: usize) -> Verdict {
        let path = self.path(file);
        self.with(|workspace| workspace.settle_until(workspace.now()).and_then(|()| workspace.track(&path)))?;
        Ok(())
    }

    fn note_outside_line(&mut self, file: usize, line: &str) {
        let edits = Edits::adding(line);
        self.files[file].oracle.may_save("outside", line, &edits);
        self.files[file].oracle.has_saved(&edits);
        for actor in &mut self.actors {
            actor.minds[file].is_current = false;
        }
    }

    /// The folder's watcher reports the file, and somebody asks for the history.
    fn catch_up_with_outside(&mut self, file: usize) -> Verdict {
        let path = self.path(file);
        self.machine.pass(THINK);
        self.with(|workspace| {
            workspace.suspect(&path);
            workspace.tick()?;
            workspace.settle_until(workspace.now())
        })?;
        Ok(())
    }

    fn crash(&mut self) -> Verdict {
        self.tell("the daemon dies".into());
        self.restart()
    }

    pub fn remount(&mut self) -> Verdict {
        self.finish_saves(|_| true)?;
        self.tell("unmount and mount".into());
        self.with(Workspace::finish)?;
        self.restart()
    }

    fn restart(&mut self) -> Verdict {
        self.mount()?;
        // The editor's files were in the old mount.
        let editor = self.start(self.person(), Role::Tool);
        let person = self.actors.last_mut().unwrap();
        self.machine.end(std::mem::replace(&mut person.caller, editor).process);
        for mind in &mut person.minds {
            mind.editor = EditorState::Closed;
        }
        Ok(())
    }
}
