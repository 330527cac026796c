//! A guest makes its files what the home says they are.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

use super::hindrance::{Attempt, Hindrance, safe_path};
use super::messages::{Listed, Position, State, Update};
use crate::agent::{AgentId, AgentName};
use crate::clock::Moment;
use crate::error::Result;
use crate::folder::if_present;
use crate::history::content::Content;
use crate::history::{Crossing, Save, Tracked};
use crate::identity::Caller;
use crate::numbers::Revision;
use crate::rules::Class;
use crate::workspace::Workspace;

/// One update, as it is being taken.
#[derive(Clone, Copy)]
struct Adoption {
    change: u64,
    /// The files of a first visit are nobody's news.
    is_joining: bool,
}

impl Workspace {
    /// An update that is repeated or late, or of an epoch that the home has not named, has no effect.
    pub fn take_update(&mut self, machine: &AgentName, update: Update) -> Result<()> {
        let Update { position, change, receipts, renames, entries } = update;
        let is_next = |last: &Position| last.epoch == position.epoch && last.number < position.number;
        let Some(last) = self.followed().filter(is_next) else { return Ok(()) };
        if position.number > last.number + 1 {
            self.follow_from(position);
        } else {
            // While this guest's own renames are still in its outbox, they are not made a second time.
            for (from, to) in renames {
                let _ = safe_path(&from).and_then(|from| self.adopt_rename(&from, &safe_path(&to)?));
            }
        }
        if let Some(&(_, last)) = receipts.iter().find(|(guest, _)| guest == machine) {
            self.history.drop_deeds(last)?;
        }
        let adoption = Adoption { change, is_joining: self.store().visit()? == Some(false) };
        self.sharing.visit.position = Some(position);
        for (path, state) in entries {
            let Ok(path) = safe_path(&path) else { continue };
            let was_wanted = self.sharing.visit.note_heard(&path);
            let outcome = self.adopt(&path, state, was_wanted, adoption);
            self.note_outcome(&path, outcome);
        }
        self.history.ring();
        if adoption.is_joining && self.sharing.visit.awaited() == 0 {
            self.history.note_visit(true)?;
        }
        Ok(())
    }

    fn note_outcome(&mut self, path: &Path, outcome: Attempt) {
        let reason = match outcome {
            Ok(()) => return,
            Err(Hindrance::Busy) => return self.sharing.visit.want(path),
            Err(Hindrance::Lasting(reason)) => reason,
            Err(Hindrance::Failure(error)) => format!("cannot be written: {error}"),
        };
        self.sharing.visit.missing.insert(path.into(), reason);
    }

    fn adopt_rename(&mut self, from: &Path, to: &Path) -> Attempt {
        let is_folder = self.folder.metadata(from)?.is_dir();
        self.check_place(from, is_folder)?;
        self.check_place(to, is_folder)?;
        if !is_folder {
            self.file_without_news(from)?;
        }
        self.catch_up_by_stamp(to)?;
        for end in [from, to] {
            if self.is_held(end)? || self.has_sequence_below(end) || self.store().has_deed_below(end)? {
                return Err(Hindrance::Busy);
            }
        }
        if self.stamp(to)?.is_none() {
            self.put_rename(from, to, Caller::nameless(AgentId::OUTSIDE))?;
        }
        Ok(())
    }

    fn adopt(&mut self, path: &Path, state: State, was_wanted: bool, adoption: Adoption) -> Attempt {
        if self.is_held(path)? {
            return Err(Hindrance::Busy);
        }
        match state {
            State::Untold => Ok(()),
            State::File { content: Content::Absent, .. } => self.adopt_absence(path, adoption),
            State::File { content: Content::Unkept, .. } => Err(Hindrance::too_large()),
            State::File { content, mode } => {
                if self.folder.metadata(path).is_ok_and(|meta| meta.is_dir()) {
                    self.adopt_absence(path, adoption)?;
                }
                self.adopt_file(path, &content, mode, adoption)
            }
            State::Folder { is_news: false, .. } if !was_wanted => Ok(()),
            State::Folder { mode, names, .. } => self.adopt_folder(path, mode, &names, adoption),
        }
    }

    /// The file's history, once that has all that was done to it here and the home has confirmed that.
    /// `None` if the home has refused it.
    fn file_without_news(&mut self, path: &Path) -> Attempt<Option<Tracked>> {
        if self.is_unsettled(path) {
            return Err(Hindrance::Busy);
        }
        let file = match self.catch_up_by_stamp(path)? {
            Some(file) => file,
            None => self.track(path)?,
        };
        if self.store().shared_mode(file.id)?.is_some() {
            self.send_mode(path, Caller::nameless(AgentId::OUTSIDE))?;
        }
        if self.is_held(path)? {
            return Err(Hindrance::Busy);
        }
        Ok(if self.store().is_refused(file.id)? { None } else { Some(file) })
    }

    fn adopt_file(
        &mut self,
        path: &Path,
        content: &Content,
        mode: Option<u32>,
        adoption: Adoption,
    ) -> Attempt {
        self.check_place(path, false)?;
        let Some(mut file) = self.file_without_news(path)? else { return Ok(()) };
        if self.history.content(file.id, file.head)? != *content {
            let (author, time) = if adoption.is_joining && file.head == Revision::NONE {
                (AgentId::ORIGINAL, Moment::BEGINNING)
            } else {
                (AgentId::OUTSIDE, self.host.now())
            };
            let crossing = Some(Crossing::Adopted { change: adoption.change });
            self.put_save(
                &mut file,
                Save { crossing, ..Save::exact(Caller::nameless(author), time, content) },
            )?;
        }
        if let Some(mode) = mode {
            self.put_mode(path, mode)?;
        }
        Ok(self.history.note_adopted(&file, adoption.change, self.mode_of_file(path)?)?)
    }

    /// What is ignored here stays, and so does its folder.
    fn adopt_absence(&mut self, path: &Path, adoption: Adoption) -> Attempt {
        let Some(meta) = if_present(self.folder.metadata(path))? else { return Ok(()) };
        let is_special = !meta.is_dir() && !meta.is_file() && !meta.is_symlink();
        if is_special || self.class_on_disk(path) == Class::Plain || self.is_spelt_otherwise(path)? {
            return Ok(());
        }
        if !meta.is_dir() {
            return self.adopt_file(path, &Content::Absent, None, adoption);
        }
        if self.is_held(path)? {
            return Err(Hindrance::Busy);
        }
        self.adopt_names(path, &[], adoption)?;
        // The deeds in it may yet come to nothing.
        if self.store().has_deed_below(path)? || self.has_sequence_below(path) {
            return Err(Hindrance::Busy);
        }
        Ok(self.remove_empty_folder(path)?)
    }

    fn adopt_folder(
        &mut self,
        path: &Path,
        mode: u32,
        names: &[(OsString, Listed)],
        adoption: Adoption,
    ) -> Attempt {
        if self.folder.metadata(path).is_ok_and(|meta| !meta.is_dir()) {
            self.adopt_absence(path, adoption)?;
        }
        self.check_place(path, true)?;
        self.put_folder(path, mode)?;
        self.adopt_names(path, names, adoption)
    }

    fn adopt_names(&mut self, folder: &Path, names: &[(OsString, Listed)], adoption: Adoption) -> Attempt {
        let mut surplus = BTreeSet::from_iter(self.folder.names_in(folder)?);
        for (name, listed) in names {
            let is_here = surplus.remove(name);
            let Ok(path) = safe_path(folder.join(name).as_os_str()) else { continue };
            let is_current = match listed {
                Listed::Untold => true,
                Listed::Folder => false,
                Listed::File { .. } => {
                    is_here && self.confirm_file(&path, listed, adoption).is_ok_and(|is_equal| is_equal)
                }
            };
            if !is_current {
                self.sharing.visit.want(&path);
            }
        }
        for name in surplus {
            let Ok(path) = safe_path(folder.join(name).as_os_str()) else { continue };
            let outcome = self.adopt_absence(&path, adoption);
            self.note_outcome(&path, outcome);
        }
        Ok(())
    }

    /// Returns whether the file here needs nothing from the home.
    fn confirm_file(&mut self, path: &Path, listed: &Listed, adoption: Adoption) -> Attempt<bool> {
        self.check_place(path, false)?;
        let Some(file) = self.file_without_news(path)? else { return Ok(true) };
        let content = self.read_disk(path)?;
        let mode = self.mode_of_file(path)?;
        let is_equal = content != Content::Unkept && Listed::file(&content, mode) == *listed;
        if is_equal && self.store().shared_mode(file.id)? != mode {
            self.history.note_adopted(&file, adoption.change, mode)?;
        }
        Ok(is_equal)
    }
}
