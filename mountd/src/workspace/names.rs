//! Making, removing and renaming the names of files.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{AtFlags, RenameFlags};
use rustix::io::Errno;

use super::Workspace;
use super::draft::Plan;
use super::sequence::Step;
use crate::clock::Moment;
use crate::error::Result;
use crate::folder::{Folder, if_present};
use crate::history::Basis;
use crate::history::content::MERGE_LIMIT;
use crate::identity::{Caller, Role};
use crate::rules::Class;

/// What a file is that is about to leave its path.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Leaving {
    /// Plain, or only just made by the same agent, which wrote it through this process.
    Temporary(Caller),
    Tracked,
}

impl Workspace {
    /// Lets `make` put a new file at `path`.
    pub(super) fn make(
        &mut self,
        path: &Path,
        writer: Caller,
        make: impl FnOnce(&Folder) -> io::Result<()>,
    ) -> Result<()> {
        if if_present(self.folder.pin(path))?.is_some() {
            return Err(Errno::EXIST.into());
        }
        self.expect_file(path, writer)?;
        Ok(make(&self.folder)?)
    }

    /// Lets `make` put a symbolic or hard link at `path`, and records that.
    pub fn add_link(
        &mut self,
        path: &Path,
        writer: Caller,
        make: impl FnOnce(&Folder) -> io::Result<()>,
    ) -> Result<()> {
        self.make(path, writer, make)?;
        self.arrived(path, writer, Basis::Current)
    }

    /// The file at `path` was written through another of its hard links.
    pub fn note_written_elsewhere(&mut self, path: &Path, writer: Caller) -> Result<()> {
        if self.class(path) == Class::Plain
            || (self.step(path).is_none() && self.history.store.file_at(path)?.is_none())
        {
            return Ok(());
        }
        self.settle(path)?;
        self.arrived(path, writer, Basis::Current)
    }

    /// Deletes a plain file. Nobody needs to know who did.
    pub fn unlink_plain(&mut self, path: &Path) -> Result<()> {
        self.folder.unlink(path, AtFlags::empty())?;
        self.drafts.detach(path, |_| true);
        self.note_changed(path);
        Ok(())
    }

    /// Renames from one plain path to another.
    pub fn rename_plain(&mut self, from: &Path, to: &Path, flags: RenameFlags) -> Result<()> {
        self.folder.rename(from, to, flags)?;
        if !flags.contains(RenameFlags::EXCHANGE) {
            self.drafts.detach(to, |_| true);
        }
        self.drafts.rename(&[(from, to), (to, from)], |_| true);
        [from, to].into_iter().for_each(|path| self.note_changed(path));
        Ok(())
    }

    pub fn unlink(&mut self, path: &Path, by: Caller) -> Result<()> {
        let leaving = self.prepare_leaving(path, by)?;
        if leaving == Leaving::Tracked {
            self.begin(path, by, Step::Removed)?;
        }
        self.folder.unlink(path, AtFlags::empty()).or_else(|refusal| self.call_off(&[path], refusal))?;
        self.drafts.detach(path, |draft| draft.moves_with(by));
        self.note_changed(path);
        if leaving == Leaving::Tracked { Ok(()) } else { self.abandon(path) }
    }

    /// The disk has refused a step that was announced, so what comes next must not build on it.
    fn call_off(&mut self, paths: &[&Path], refusal: io::Error) -> Result<()> {
        paths.iter().try_for_each(|path| self.settle(path))?;
        Err(refusal.into())
    }

    /// Makes sure that the history has what `path` holds, unless that is only temporary.
    fn prepare_leaving(&mut self, path: &Path, by: Caller) -> Result<Leaving> {
        self.history.reads.note_saving(path, by, Moment::now());
        if self.class(path) == Class::Plain {
            return Ok(Leaving::Temporary(by));
        }
        self.settle_if_over(path)?;
        if let Some((Step::Created, writer)) = self.step(path)
            && (writer.agent == by.agent || self.drafts.holds(path))
        {
            return Ok(Leaving::Temporary(if by.role == Role::Git || writer.agent != by.agent {
                by
            } else {
                writer
            }));
        }
        self.save_all(|draft| draft.plan == Plan::InPlace && draft.is_at(path))?;
        self.settle(path)?;
        let file = self.track(path)?;
        if let Ok(meta) = self.folder.metadata(path) {
            self.history.store.put_mode(file.id, meta.mode())?;
        }
        Ok(Leaving::Tracked)
    }

    pub fn rename(&mut self, from: &Path, to: &Path, flags: RenameFlags, by: Caller) -> Result<()> {
        let target = if_present(self.folder.metadata(to))?;
        if target.is_some() && flags.contains(RenameFlags::NOREPLACE) {
            return Err(Errno::EXIST.into());
        }
        let exchanges = flags.contains(RenameFlags::EXCHANGE);
        if self.folder.metadata(from)?.is_dir() || target.as_ref().is_some_and(|target| target.is_dir()) {
            return self.rename_at_once(from, to, flags, by);
        }
        self.finish_stranded(to, by)?;
        // What has been written so far goes along.
        let goes_along = |path: &Path, draft: &super::draft::Draft| {
            draft.is_at(path) && (draft.writer.agent == by.agent || draft.has_placeholder)
        };
        self.save_all(|draft| goes_along(from, draft) || (exchanges && goes_along(to, draft)))?;
        if exchanges {
            return self.exchange_files(from, to, by);
        }
        let leaving = self.prepare_leaving(from, by)?;
        let into_plain = self.class(to) == Class::Plain;
        let was_just_removed =
            self.step(to).is_some_and(|(step, remover)| *step == Step::Removed && remover.agent == by.agent);
        let saves_target =
            !into_plain && (target.is_some() || was_just_removed || leaving != Leaving::Tracked);
        if saves_target {
            // What arrives is merged afterwards, and until then it stands in place of a teammate's work.
            if target.is_some() {
                self.require_space(self.folder.metadata(from)?.len().min(MERGE_LIMIT))?;
            }
            self.expect_replacement(to, by)?;
        } else if !into_plain {
            self.conclude(to)?;
            self.catch_up(to, true)?;
            self.begin(to, by, Step::Arrived(from.into()))?;
        }
        if leaving == Leaving::Tracked {
            self.begin(from, by, if saves_target { Step::Removed } else { Step::Moved(to.into()) })?;
        }
        self.folder.rename(from, to, flags).or_else(|refusal| self.call_off(&[from, to], refusal))?;

        self.drafts.detach(to, |draft| draft.moves_with(by));
        // A teammate's draft does not follow the file into what may be a backup.
        self.drafts.rename(&[(from, to)], |draft| !into_plain || draft.moves_with(by));
        [from, to].into_iter().for_each(|path| self.note_changed(path));
        let Leaving::Temporary(writer) = leaving else {
            return if saves_target { self.arrived(to, by, Basis::Inferred) } else { Ok(()) };
        };
        self.abandon(from)?;
        if saves_target { self.arrived(to, writer, Basis::Inferred) } else { Ok(()) }
    }

    /// Like `expect_file`, for a file that arrives on disk before it is merged.
    fn expect_replacement(&mut self, path: &Path, by: Caller) -> Result<()> {
        self.expect_file(path, by)?;
        if self.step(path).is_none() {
            self.begin(path, by, Step::Replacing { removed_by: None })
        } else {
            Ok(())
        }
    }

    /// An exchange saves both paths. With a temporary file it is how some programs save.
    fn exchange_files(&mut self, a: &Path, b: &Path, by: Caller) -> Result<()> {
        let sources = [self.prepare_leaving(b, by)?, self.prepare_leaving(a, by)?];
        let mut targets: Vec<_> = [a, b].into_iter().zip(sources).collect();
        targets.retain(|(path, _)| self.class(path) != Class::Plain);
        targets.iter().try_for_each(|(path, _)| self.expect_replacement(path, by))?;
        self.folder.rename(a, b, RenameFlags::EXCHANGE).or_else(|refusal| self.call_off(&[a, b], refusal))?;
        self.drafts.rename(&[(a, b), (b, a)], |draft| draft.moves_with(by));
        targets.into_iter().try_for_each(|(path, source)| match source {
            Leaving::Temporary(writer) => self.arrived(path, writer, Basis::Inferred),
            Leaving::Tracked => self.arrived(path, by, Basis::Current),
        })
    }

    /// A rename that cannot be a step of a save, such as that of a folder.
    pub fn rename_at_once(&mut self, from: &Path, to: &Path, flags: RenameFlags, by: Caller) -> Result<()> {
        let is_inside = |path: &Path| path.starts_with(from) || path.starts_with(to);
        self.save_all(|draft| {
            (draft.has_placeholder || draft.intent.is_some()) && draft.path.as_deref().is_some_and(is_inside)
        })?;
        self.settle_all(|path, _| is_inside(path))?;
        let from_plain = self.folder_class(from) == Class::Plain;
        self.folder.rename(from, to, flags)?;
        self.rules.recheck();
        if flags.contains(RenameFlags::EXCHANGE) {
            self.accounted_for = Moment::now();
            self.drafts.rename(&[(from, to), (to, from)], |_| true);
            return self.history.exchange(from, to, by);
        }
        // Files that were plain may merge from now on, and they are nobody's news.
        if from_plain {
            self.accounted_for = Moment::now();
        }
        self.drafts.rename(&[(from, to)], |_| true);
        self.history.rename(from, to, by, Moment::now(), &[])
    }
}
