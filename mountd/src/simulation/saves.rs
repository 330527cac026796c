//! How agents and the person read and save.

use fastrand::Rng;
use rustix::fs::RenameFlags;

use super::buffer::{Buffer, Edits, is_comment, new_line, words};
use super::oracle::{Breach, ORDINARY_DISK, Verdict};
use super::programs::{Program, Style, WHOLE_FILE_STYLES};
use super::world::{EditorState, Pending, THINK, World};
use crate::identity::{Caller, Role};
use crate::knowledge::ToolStep;

fn any_style(rng: &mut Rng) -> Style {
    WHOLE_FILE_STYLES[rng.usize(..WHOLE_FILE_STYLES.len())]
}

/// Reading.
impl World {
    fn say(&mut self, actor: usize, file: usize, what: &str) {
        self.tell(format!("{}, {}: {what}", self.actors[actor].name, self.files[file].name));
    }

    fn show(&mut self, actor: usize, file: usize, text: &str) {
        let mind = &mut self.actors[actor].minds[file];
        mind.buffer = Buffer::of(text);
        mind.is_current = true;
    }

    pub fn cat(&mut self, agent: usize, file: usize) -> Verdict {
        self.say(agent, file, "cat");
        self.hook(agent, ToolStep::Starts)?;
        let cat = self.start(agent, Role::Viewer);
        let text = self.read(file, cat)?;
        self.machine.end(cat.process);
        let Some(text) = text else { return Ok(()) };
        self.show(agent, file, &text);
        self.hook(agent, ToolStep::Ran { shown: text })
    }

    pub fn read_tool(&mut self, agent: usize, file: usize) -> Verdict {
        self.say(agent, file, "read tool");
        self.hook(agent, ToolStep::Starts)?;
        let Some(text) = self.read(file, self.actors[agent].caller)? else { return Ok(()) };
        self.show(agent, file, &text);
        self.hook(agent, ToolStep::Read { path: self.path(file), shown: text })?;
        self.wait(THINK)
    }

    pub fn search(&mut self, agent: usize, file: usize) -> Verdict {
        self.say(agent, file, "grep");
        let grep = self.start(agent, Role::Tool);
        self.read(file, grep)?;
        self.machine.end(grep.process);
        Ok(())
    }
}

/// The course of any save.
impl World {
    pub fn begin_save(
        &mut self,
        actor: usize,
        file: usize,
        caller: Caller,
        text: String,
        style: Style,
        edits: Edits,
    ) {
        self.say(actor, file, &format!("saves by {style:?} as {:?}: {text:?}", caller.role));
        let program = Program::saving(caller, &self.path(file), &text, style);
        let is_whole_buffer = text == self.actors[actor].minds[file].buffer.text();
        self.pending.push(Pending { actor, file, program, text, edits, is_whole_buffer });
    }

    /// Makes a save whose program then ends.
    fn save_by_tool(
        &mut self,
        agent: usize,
        file: usize,
        tool: Caller,
        text: String,
        style: Style,
        edits: Edits,
    ) -> Verdict {
        self.begin_save(agent, file, tool, text, style, edits);
        let result = self.finish_saves(|pending| pending.actor == agent);
        self.machine.end(tool.process);
        result
    }

    pub fn finish_saves(&mut self, chosen: impl Fn(&Pending) -> bool) -> Verdict {
        while let Some(index) = self.pending.iter().position(&chosen) {
            let pending = self.pending.remove(index);
            self.finish_save(pending)?;
            self.check_all()?;
        }
        Ok(())
    }

    fn finish_save(&mut self, pending: Pending) -> Verdict {
        let Pending { actor, file, mut program, text, edits, is_whole_buffer } = pending;
        let name = self.actors[actor].name;
        self.files[file].oracle.may_save(name, &text, &edits);
        let result = self.with(|workspace| program.run(workspace, usize::MAX));
        if program.has_saved() {
            self.files[file].oracle.has_saved(&edits);
        }
        for (other, teammate) in self.actors.iter_mut().enumerate() {
            teammate.minds[file].is_current &= other == actor;
        }
        result?;
        if program.caller().role == Role::Cli {
            self.hook(actor, ToolStep::Ends)?;
        }
        let is_alone =
            is_whole_buffer && self.actors[actor].minds[file].is_current && !self.machine.is_troubled();
        // A person's removal of what the editor has reloaded may be kept, with a warning.
        let last = self.filesystem().changes_from(self.heard + 1)?.pop();
        let was_warned =
            actor == self.person() && last.is_some_and(|last| !last.findings.kept_against.is_empty());
        match self.disk_text(file) {
            Some(found) if is_alone && !was_warned && found != text => {
                Err(Breach::new(ORDINARY_DISK, format!("it is {found:?}")))
            }
            _ => Ok(()),
        }
    }
}

/// An agent's tools.
impl World {
    pub fn write_tool(&mut self, agent: usize, file: usize, rng: &mut Rng, pauses: bool) -> Verdict {
        let cli = self.actors[agent].caller;
        self.hook(agent, ToolStep::Overwrites { path: self.path(file) })?;
        if rng.bool() {
            self.say(agent, file, "the CLI reads for itself");
            self.read(file, cli)?;
        }
        let buffer = &mut self.actors[agent].minds[file].buffer;
        let edits = buffer.edit(rng, self.has_moves);
        let text = buffer.text();
        self.begin_save(agent, file, cli, text, any_style(rng), edits);
        if !pauses || self.machine.is_troubled() {
            return self.finish_saves(|pending| pending.actor == agent);
        }
        let mut pending = self.pending.pop().unwrap();
        let calls = rng.usize(1..=pending.program.calls_before_save());
        self.say(agent, file, &format!("pauses after {calls} calls"));
        self.with(|workspace| pending.program.run(workspace, calls))?;
        self.pending.push(pending);
        Ok(())
    }

    /// Deletes a line that the model knows, or adds one below it, in the file as the tool finds it.
    pub fn edit_tool(&mut self, agent: usize, file: usize, rng: &mut Rng) -> Verdict {
        let cli = self.actors[agent].caller;
        self.hook(agent, ToolStep::Edits { path: self.path(file) })?;
        let Some(found) = self.read(file, cli)? else { return Ok(()) };
        let mut found = Buffer::of(&found);
        let buffer = &mut self.actors[agent].minds[file].buffer;
        let known = rng.usize(..buffer.lines().len().max(1));
        let mut places =
            (0..found.lines().len()).filter(|&index| found.lines().get(index) == buffer.lines().get(known));
        // If the tool does not find its line, the model reads the file.
        let (Some(place), None) = (places.next(), places.next()) else { return self.cat(agent, file) };
        if is_comment(&found.lines()[place]) {
            return self.cat(agent, file);
        }
        let edits = if rng.bool() {
            let line = new_line(rng);
            found.insert(place + 1, &line);
            buffer.insert(known + 1, &line);
            Edits::adding(&line)
        } else {
            found.remove(place);
            Edits { removed: words(&buffer.remove(known)).collect(), ..Edits::default() }
        };
        self.say(agent, file, "edit tool");
        self.begin_save(agent, file, cli, found.text(), any_style(rng), edits);
        self.finish_saves(|pending| pending.actor == agent)
    }

    pub fn append(&mut self, agent: usize, file: usize, rng: &mut Rng) -> Verdict {
        let line = new_line(rng);
        self.actors[agent].minds[file].buffer.insert(usize::MAX, &line);
        let shell = self.start(agent, Role::Tool);
        self.save_by_tool(agent, file, shell, format!("{line}\n"), Style::Append, Edits::adding(&line))
    }

    /// Adds a first line.
    pub fn sed(&mut self, agent: usize, file: usize, rng: &mut Rng, reads_twice: bool) -> Verdict {
        let sed = self.start(agent, Role::Tool);
        self.say(agent, file, "a tool reads");
        let Some(text) = self.read(file, sed)? else { return Ok(()) };
        let teammate = rng.usize(..self.person());
        if reads_twice && teammate != agent && !self.machine.is_troubled() {
            self.finish_saves(|pending| pending.actor == teammate)?;
            self.write_tool(teammate, file, rng, false)?;
            self.say(agent, file, "the tool reads again");
            self.read(file, sed)?;
        }
        let line = new_line(rng);
        self.actors[agent].minds[file].buffer.insert(0, &line);
        self.save_by_tool(agent, file, sed, format!("{line}\n{text}"), any_style(rng), Edits::adding(&line))
    }

    pub fn format(&mut self, agent: usize, file: usize, rng: &mut Rng) -> Verdict {
        let formatter = self.start(agent, Role::Tool);
        self.say(agent, file, "a formatter reads");
        let Some(text) = self.read(file, formatter)? else { return Ok(()) };
        let width = 2 * rng.usize(..3);
        let mut formatted = Buffer::of(&text);
        formatted.indent(width);
        self.actors[agent].minds[file].buffer.indent(width);
        self.save_by_tool(agent, file, formatter, formatted.text(), any_style(rng), Edits::default())
    }

    pub fn rename(&mut self, agent: usize, file: usize, rng: &mut Rng) -> Verdict {
        self.finish_saves(|_| true)?;
        let name = format!("f{file}-{}", rng.u32(..));
        self.say(agent, file, &format!("mv to {name}"));
        let from = self.path(file);
        self.mv(agent, &from, &from.with_file_name(&name))?;
        self.files[file].name = name;
        Ok(())
    }

    pub fn rename_folder(&mut self, agent: usize, rng: &mut Rng) -> Verdict {
        self.finish_saves(|_| true)?;
        let name = format!("src-{}", rng.u32(..));
        self.tell(format!("{}: mv the folder to {name}", self.actors[agent].name));
        self.mv(agent, self.folder.as_ref(), name.as_ref())?;
        self.folder = name;
        Ok(())
    }

    fn mv(&self, agent: usize, from: &std::path::Path, to: &std::path::Path) -> Verdict {
        let mv = self.start(agent, Role::Tool);
        let result = self.with(|workspace| workspace.rename(from, to, RenameFlags::empty(), mv));
        self.machine.end(mv.process);
        Ok(result?)
    }
}

/// The person's editor.
impl World {
    pub fn editor_loads(&mut self, file: usize) -> Verdict {
        let person = self.person();
        self.say(person, file, "the editor loads");
        let Some(text) = self.read(file, self.actors[person].caller)? else { return Ok(()) };
        self.show(person, file, &text);
        self.actors[person].minds[file].editor = EditorState::Loaded;
        self.wait(THINK)
    }

    /// An editor with unsaved edits reads a file that has changed, and keeps its buffer.
    pub fn editor_compares(&mut self, file: usize) -> Verdict {
        let person = self.person();
        if self.actors[person].minds[file].editor != EditorState::Loaded {
            return Ok(());
        }
        self.say(person, file, "the editor reads only to compare");
        self.read(file, self.actors[person].caller)?;
        self.actors[person].minds[file].editor = EditorState::Compared;
        self.wait(THINK)
    }

    pub fn editor_saves(&mut self, file: usize, rng: &mut Rng) -> Verdict {
        let person = self.person();
        let editor = self.actors[person].caller;
        if self.actors[person].minds[file].editor == EditorState::Closed {
            return self.editor_loads(file);
        }
        let copies_to_backup = rng.u8(..4) == 0;
        if copies_to_backup {
            self.say(person, file, "the editor reads for its backup");
            self.read(file, editor)?;
        }
        let mind = &mut self.actors[person].minds[file];
        let mut edits = mind.buffer.edit(rng, self.has_moves);
        // Without an edit of its own, a save after such a read looks just like taking changes back.
        if mind.editor != EditorState::Loaded || copies_to_backup {
            mind.buffer.add_line(rng, &mut edits);
        }
        mind.editor = EditorState::Saved;
        let text = mind.buffer.text();
        self.begin_save(person, file, editor, text, any_style(rng), edits);
        self.finish_saves(|pending| pending.actor == person)
    }
}
