//! The home carries out a guest's deeds.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use super::hindrance::{Attempt, Hindrance, safe_path};
use super::messages::{Look, Parcel, Stop, shared_mode};
use crate::agent::AgentName;
use crate::error::Result;
use crate::evidence::Evidence;
use crate::folder::{if_present, moved};
use crate::history::content::{Content, Form};
use crate::history::{Crossing, Hold, Save};
use crate::identity::{Caller, GitRun, ProcessId};
use crate::knowledge::{Basis, Given};
use crate::merge::Version;
use crate::rules::Class;
use crate::stored::{self, Act, Deed};
use crate::workspace::Workspace;
use crate::workspace::draft::Plan;
use crate::workspace::sequence::Step;

/// No process here has the pid 0.
fn process_on(machine: &AgentName, number: i64) -> ProcessId {
    let mut hasher = DefaultHasher::new();
    (machine, number).hash(&mut hasher);
    ProcessId { pid: 0, started: hasher.finish() >> 24 | 1 }
}

impl Workspace {
    /// These agents run on the guest now, and no others.
    pub fn hold_guests(&mut self, machine: &AgentName, names: &[AgentName]) -> Result<()> {
        self.history.end_holds(
            |hold| matches!(hold, Hold::Guest { machine: on, name } if on == machine && !names.contains(name)),
        )?;
        for name in names {
            let hold = Hold::Guest { machine: machine.clone(), name: name.clone() };
            if self.roster().held_by(&hold).is_none() {
                self.history.hold(&self.roster().name_in_room(machine, name), hold)?;
            }
        }
        Ok(())
    }

    /// Returns what the room calls that agent.
    pub fn take_looks(&mut self, machine: &AgentName, name: &AgentName, looks: &[Look]) -> Result<AgentName> {
        let agent = self.history.agent_on_guest(machine, name)?;
        for Look { path, text, change } in looks {
            let Ok(path) = safe_path(path) else { continue };
            if self.class(&path) != Class::Plain && self.stamp(&path)?.is_some() {
                let file = self.track(&path)?;
                self.history.note_look_on_guest(&file, agent, text, *change)?;
            }
        }
        Ok(self.roster().name_in_room(machine, name))
    }

    /// Each deed is carried out once, however often it comes.
    pub fn take_parcel(&mut self, machine: &AgentName, parcel: &Parcel) -> Result<Option<Stop>> {
        let is_taken =
            |workspace: &Self| Ok::<_, crate::Error>(workspace.store().receipt(machine)? >= parcel.id);
        if is_taken(self)? {
            return Ok(None);
        }
        let outcome = self.carry_out(machine, parcel);
        self.sharing.hosting.has_new_receipts = true;
        self.history.ring();
        // Once the history has a save, it reaches the project folder sooner or later.
        if is_taken(self)? {
            return Ok(None);
        }
        match outcome {
            Ok(()) => self.history.note_receipt(machine, parcel.id).map(|()| None),
            Err(Hindrance::Busy) => Ok(Some(Stop::Busy)),
            Err(Hindrance::Lasting(reason)) => Ok(Some(Stop::Refused { deed: parcel.id, reason })),
            Err(Hindrance::Failure(error)) => Err(error),
        }
    }

    fn carry_out(&mut self, machine: &AgentName, parcel: &Parcel) -> Attempt {
        let unreadable = || Hindrance::lasting("came in a message that cannot be read");
        let Deed { agent, program, path, act } =
            postcard::from_bytes(&parcel.deed).map_err(|_| unreadable())?;
        let path = &safe_path(&path)?;
        path.file_name().ok_or_else(unreadable)?;
        let by = self.caller_on(machine, &agent.parse().map_err(|_| unreadable())?, program)?;
        // The guest waits to hear what has come of it.
        self.history.stir(path);
        match act {
            Act::Save { content, base } => {
                let crossing = Crossing::Delivered { machine, deed: parcel.id };
                self.deliver_save(path, by, content.into(), base, parcel.mode, Some(crossing))
            }
            Act::Rename { to, is_folder } => self.deliver_rename(path, &safe_path(&to)?, is_folder, by),
            Act::Mode(mode) => self.deliver_mode(path, mode, by),
            Act::Folder(mode) => {
                self.check_place(path, true)?;
                Ok(self.put_folder(path, mode)?)
            }
            Act::RemoveFolder => {
                self.check_place(path, true)?;
                Ok(self.remove_empty_folder(path)?)
            }
        }
    }

    fn caller_on(
        &mut self,
        machine: &AgentName,
        name: &AgentName,
        program: stored::Program,
    ) -> Result<Caller> {
        let process = process_on(machine, program.number);
        if let Some(stored::GitRun { number, line, is_edit }) = program.git {
            self.history.note_git_as(process, || {
                Some(GitRun { process: process_on(machine, number), line, is_edit })
            });
        }
        Ok(Caller { agent: self.history.agent_on_guest(machine, name)?, process, role: program.role.into() })
    }

    /// Records all that programs here have done at `path`.
    fn bring_to_rest(&mut self, path: &Path) -> Attempt {
        // Overtaking that merge would waste it, and cost a replay of the file's whole history.
        if self.store().file_at(path)?.is_some_and(|file| self.history.is_rehearsing(&file)) {
            return Err(Hindrance::Busy);
        }
        self.finish_deferred(path)?;
        self.settle_if_over(path)?;
        let is_between_steps =
            matches!(self.step(path), Some(Step::Removed | Step::Moved(_) | Step::Replacing { .. }));
        // A draft can be open for hours, and merges whenever it is saved.
        if is_between_steps && !self.drafts.has_placeholder_at(path) {
            return Err(Hindrance::Busy);
        }
        self.save_all(|draft| draft.plan() == Plan::InPlace && draft.is_at(path))?;
        Ok(self.conclude(path)?)
    }

    fn deliver_save(
        &mut self,
        path: &Path,
        by: Caller,
        content: Content,
        base: stored::Base,
        mode: Option<u32>,
        crossing: Option<Crossing>,
    ) -> Attempt {
        if content != Content::Absent {
            self.make_way(path)?;
        }
        self.check_place(path, false)?;
        self.bring_to_rest(path)?;
        let mut file = self.track(path)?;
        let old = self.history.form(file.id, file.head)?;
        let mut content = match content {
            Content::Text(bytes) | Content::Blob(bytes) => Content::from_bytes(bytes),
            Content::Link(target)
                if target.is_empty() || target.contains(&0) || target.len() >= libc::PATH_MAX as usize =>
            {
                return Err(Hindrance::lasting("is a link without a usable target"));
            }
            Content::Absent if old == Form::Absent => return Ok(()),
            other => other,
        };
        // What such a file held could not be brought back.
        if old == Form::Unkept || content == Content::Unkept {
            return Err(Hindrance::too_large());
        }
        let evidence = Evidence::from(base.evidence);
        let basis = match content.text().strip_prefix(&base.text[..]) {
            Some(added) if evidence == Evidence::Appended && old == Form::Text && !added.is_empty() => {
                let whole = [self.history.content(file.id, file.head)?.text(), added].concat();
                content = Content::from_bytes(whole);
                Basis::Appended
            }
            _ if self.class(path) == Class::Kept => Basis::Current,
            _ => Basis::Given(Given {
                version: self.history.version_from_guest(&file, &base.text, base.change)?,
                evidence,
                is_in_doubt: base.is_in_doubt,
                brought: base.brought.map(Into::into),
            }),
        };
        self.put_save(&mut file, Save { basis, crossing, ..Save::exact(by, self.host.now(), &content) })?;
        if let Some(mode) = mode.filter(|_| old == Form::Absent) {
            self.put_mode(path, mode)?;
        }
        Ok(())
    }

    fn deliver_mode(&mut self, path: &Path, mode: u32, by: Caller) -> Attempt {
        self.check_place(path, false)?;
        self.bring_to_rest(path)?;
        let is_executable = |mode: u32| mode & 0o100 != 0;
        let old = if_present(self.folder.metadata(path))?.as_ref().and_then(shared_mode);
        if self.put_mode(path, mode)? && old.map(is_executable) != Some(is_executable(mode)) {
            self.history.note_mode_change(path, by, is_executable(mode))?;
        }
        Ok(())
    }

    /// After a refusal, the guest sends what it has at `to`.
    fn deliver_rename(&mut self, from: &Path, to: &Path, is_folder: bool, by: Caller) -> Attempt {
        self.history.stir(to);
        self.check_place(from, is_folder)?;
        self.bring_to_rest(from)?;
        self.bring_to_rest(to)?;
        if self.stamp(from)?.is_none() || to.starts_with(from) || from.starts_with(to) {
            return Err(Hindrance::lasting("is gone"));
        }
        if !is_folder {
            self.make_way(to)?;
        }
        let target = self.check_place(to, is_folder);
        let is_ignored = is_folder && self.folder_class(to) == Class::Plain;
        if is_ignored {
            for file in self.shared_files(from)? {
                self.remove_for(&file, by)?;
            }
            self.remove_empty_folders(from)?;
        }
        target?;
        if self.stamp(to)?.is_none() {
            return Ok(self.put_rename(from, to, by)?);
        }
        for file in self.shared_files(from)? {
            self.move_onto(&file, &moved(&file, from, to).unwrap_or(to.into()), by)?;
        }
        if is_folder { self.remove_empty_folders(from) } else { Ok(()) }
    }

    /// A teammate may have made the target meanwhile. Both have then created it, and it gets the text of both.
    fn move_onto(&mut self, from: &Path, to: &Path, by: Caller) -> Attempt {
        self.check_place(to, false)?;
        self.bring_to_rest(from)?;
        self.bring_to_rest(to)?;
        if self.stamp(to)?.is_none() {
            return Ok(self.put_rename(from, to, by)?);
        }
        let content = self.read_disk(from)?;
        if content == Content::Unkept || self.read_disk(to)? == Content::Unkept {
            return Err(Hindrance::too_large());
        }
        let evidence = Evidence::NothingToMerge;
        let basis =
            Basis::Given(Given { version: Version::default(), evidence, is_in_doubt: false, brought: None });
        let mut target = self.track(to)?;
        self.put_save(&mut target, Save { basis, ..Save::exact(by, self.host.now(), &content) })?;
        self.remove_for(from, by)
    }

    fn remove_for(&mut self, path: &Path, by: Caller) -> Attempt {
        self.bring_to_rest(path)?;
        let mut file = self.track(path)?;
        if matches!(self.history.form(file.id, file.head)?, Form::Unkept | Form::Absent) {
            return Ok(());
        }
        Ok(self.put_save(&mut file, Save::exact(by, self.host.now(), &Content::Absent))?)
    }

    /// A file takes the place of a folder that has none left.
    fn make_way(&mut self, path: &Path) -> Attempt {
        let is_folder = self.folder.metadata(path).is_ok_and(|meta| meta.is_dir());
        if is_folder && self.folder_class(path) != Class::Plain && self.files_below(path)?.is_empty() {
            self.remove_empty_folders(path)?;
        }
        Ok(())
    }

    fn remove_empty_folders(&mut self, top: &Path) -> Attempt {
        for name in self.folder.names_in(top)? {
            let path = top.join(name);
            if self.folder.metadata(&path)?.is_dir() && self.folder_class(&path) != Class::Plain {
                self.remove_empty_folders(&path)?;
            }
        }
        self.history.stir(top);
        Ok(self.remove_empty_folder(top)?)
    }
}
