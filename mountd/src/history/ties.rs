//! Passes changes on to a room's other machines. A guest stores each as a deed, in the transaction that
//! makes it. The home only remembers where something has happened, and later tells what is there.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crossbeam_channel::Receiver;

use super::History;
use super::content::{Content, Form};
use super::save::{Crossing, Save};
use super::store::{FileId, Tracked};
use crate::agent::{AgentId, AgentName};
use crate::error::Result;
use crate::evidence::Evidence;
use crate::identity::{Brought, Caller};
use crate::knowledge::Base;
use crate::stored::{self, Act};

/// A rename that a guest does not hear of only costs it the transfer of the files.
const MOST_RENAMES: usize = 10_000;

pub enum Ties {
    Alone,
    Home(Stirs),
    Guest,
}

/// What the guests have yet to hear of.
#[derive(Default)]
pub struct Stirs {
    pub paths: BTreeSet<PathBuf>,
    pub renames: Vec<(PathBuf, PathBuf)>,
}

stored::mirror!(Brought { Update, Reset });

impl History {
    pub fn is_guest(&self) -> bool {
        matches!(self.ties, Ties::Guest)
    }

    /// It rings when there may be something to pass on.
    pub fn bell(&self) -> Receiver<()> {
        self.bell.1.clone()
    }

    pub fn ring(&self) {
        // It is full while the last ring has not been heard.
        let _ = self.bell.0.try_send(());
    }

    pub fn set_home(&mut self, is_home: bool) {
        self.ties = if is_home { Ties::Home(Stirs::default()) } else { Ties::Alone };
    }

    pub fn note_visit(&mut self, is_complete: bool) -> Result<()> {
        self.store.put_visit(is_complete)?;
        self.ties = Ties::Guest;
        Ok(())
    }

    pub fn end_visit(&mut self) -> Result<()> {
        self.store.remove_visit()?;
        self.ties = Ties::Alone;
        Ok(())
    }

    pub fn stirs(&mut self) -> Option<&mut Stirs> {
        if let Ties::Home(stirs) = &mut self.ties { Some(stirs) } else { None }
    }

    pub fn stir(&mut self, path: &Path) {
        if let Some(stirs) = self.stirs() {
            stirs.paths.insert(path.into());
        }
        self.ring();
    }

    pub(super) fn stir_rename(&mut self, from: &Path, to: &Path) {
        if let Some(stirs) = self.stirs().filter(|stirs| stirs.renames.len() < MOST_RENAMES) {
            stirs.renames.push((from.into(), to.into()));
        }
        self.stir(from);
        self.stir(to);
    }

    /// `file` has the save as its head.
    pub(super) fn pass_on_save(&self, file: &Tracked, save: &Save, base: &Base) -> Result<()> {
        match save.crossing {
            Some(Crossing::Delivered { machine, deed }) => self.note_receipt(machine, deed),
            Some(Crossing::Adopted { change }) => self.store.put_change_at_home(file.id, file.head, change),
            None if self.is_guest() => {
                let base = stored::Base {
                    text: base.version.text.bytes().into(),
                    change: self.store.change_at_home(file.id, base.version.revision)?,
                    evidence: base.evidence.into(),
                    is_in_doubt: base.is_in_doubt,
                    brought: base.brought.map(Into::into),
                };
                self.add_save(file, save.writer, save.content, base)
            }
            None => Ok(()),
        }
    }

    /// For a file that the home may lack. One that it has stays as it is there.
    pub fn pass_on_again(&self, file: &Tracked, by: Caller) -> Result<()> {
        let content = self.content(file.id, file.head)?;
        let base = stored::Base {
            text: content.text().into(),
            change: 0,
            evidence: Evidence::NothingToMerge.into(),
            is_in_doubt: false,
            brought: None,
        };
        self.store.atomically(|| {
            self.store.remove_shared_mode(file.id)?;
            self.add_save(file, by, &content, base)
        })
    }

    fn add_save(&self, file: &Tracked, by: Caller, content: &Content, base: stored::Base) -> Result<()> {
        self.store.remove_refusal(file.id)?;
        if *content == Content::Absent {
            self.store.remove_shared_mode(file.id)?;
        }
        self.add_deed(&file.path, by, Act::Save { content: content.clone().into(), base }, Some(file.id))
    }

    /// To be called before the histories move. Only a rename that has come from the home is by `outside`.
    pub(super) fn pass_on_rename(&self, from: &Path, to: &Path, by: Caller) -> Result<()> {
        if !self.is_guest() || by.agent == AgentId::OUTSIDE {
            return Ok(());
        }
        let form = self.store.file_at(from)?.map(|file| self.form(file.id, file.head)).transpose()?;
        let is_folder = form.is_none_or(|form| form == Form::Absent);
        self.add_deed(&in_project(from), by, Act::Rename { to: in_project(to).into(), is_folder }, None)
    }

    pub fn pass_on_mode(&self, file: &Tracked, by: Caller, mode: u32) -> Result<()> {
        self.store.atomically(|| {
            self.store.put_shared_mode(file.id, mode)?;
            self.add_deed(&file.path, by, Act::Mode(mode), None)
        })
    }

    pub fn add_deed(&self, path: &Path, by: Caller, act: Act, file: Option<FileId>) -> Result<()> {
        let agent = self.roster.name(by.agent.max(AgentId::OUTSIDE));
        let git = self.git_behind(by).map(|run| stored::GitRun {
            number: run.process.number(),
            line: run.line.clone(),
            is_edit: run.is_edit,
        });
        let program = stored::Program { role: by.role.into(), number: by.process.number(), git };
        let agent = agent.map(|name| name.to_string()).unwrap_or_default();
        self.store.add_deed(&stored::Deed { agent, program, path: path.into(), act }, file)?;
        self.ring();
        Ok(())
    }

    pub fn note_receipt(&self, machine: &AgentName, deed: u64) -> Result<()> {
        self.store.put_receipt(machine, deed)
    }

    /// The home has these deeds.
    pub fn drop_deeds(&self, last: u64) -> Result<()> {
        let has_any = self.store.deed_after(0)?.is_some_and(|first| first.id <= last);
        if has_any { self.store.remove_deeds(0, last) } else { Ok(()) }
    }

    /// `file` is one that exists only here because of that.
    pub fn drop_refused_deed(&self, deed: u64, file: Option<FileId>, reason: &str) -> Result<()> {
        self.store.atomically(|| {
            self.store.remove_deeds(deed, deed)?;
            match file {
                Some(file) if !self.store.has_deed_of(file)? => self.store.put_refusal(file, reason),
                _ => Ok(()),
            }
        })
    }

    /// The file is as the home has it after `change`.
    pub fn note_adopted(&self, file: &Tracked, change: u64, mode: Option<u32>) -> Result<()> {
        self.store.atomically(|| {
            self.store.put_change_at_home(file.id, file.head, change)?;
            match mode {
                Some(mode) => self.store.put_shared_mode(file.id, mode),
                None => self.store.remove_shared_mode(file.id),
            }
        })
    }
}

/// An exchange sets one side aside under an absolute path. At the home, that is three renames.
fn in_project(path: &Path) -> PathBuf {
    path.strip_prefix("/").map_or(path.into(), |path| path.with_added_extension("agentroom-exchange"))
}
