//! Making, removing and renaming the names of files.

use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, RenameFlags};
use rustix::io::Errno;

use super::Workspace;
use super::draft::{Draft, Plan};
use super::sequence::Step;
use crate::agent::AgentId;
use crate::error::Result;
use crate::folder::{Folder, if_present, moved};
use crate::history::content::MERGE_LIMIT;
use crate::identity::{Caller, Role};
use crate::knowledge::Basis;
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
        self.finish_stranded(path, writer)?;
        self.expect_file(path, writer)?;
        Ok(make(&self.folder)?)
    }

    /// Lets `make` put a file at `path` that is whole at once, and saves it. That is a link, or a file
    /// that `writer` has filled while it had no name.
    pub fn add_whole_file(
        &mut self,
        path: &Path,
        writer: Caller,
        basis: Basis,
        make: impl FnOnce(&Folder) -> io::Result<()>,
    ) -> Result<()> {
        self.make(path, writer, make)?;
        self.arrived(path, writer, basis)
    }

    /// The file at `path` was written through another of its hard links.
    pub fn note_written_elsewhere(&mut self, path: &Path, writer: Caller) -> Result<()> {
        if self.class(path) == Class::Plain
            || (self.step(path).is_none() && self.store().file_at(path)?.is_none())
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
        self.note_renamed(from, to);
        Ok(())
    }

    fn note_renamed(&mut self, from: &Path, to: &Path) {
        self.move_sync(from, to);
        for path in [from, to] {
            self.note_changed(path);
            self.let_backups_go(path);
        }
    }

    pub fn unlink(&mut self, path: &Path, by: Caller) -> Result<()> {
        // Through another seat, a teammate may just have deleted it as the first step of a save, which must go on.
        self.folder.pin(path)?;
        let leaving = self.prepare_leaving(path, by)?;
        let mut old = None;
        if leaving == Leaving::Tracked {
            old = self.hold_published(path)?;
            self.begin(path, by, Step::Removed)?;
        }
        self.folder.unlink(path, AtFlags::empty()).or_else(|refusal| self.call_off(&[path], refusal))?;
        self.watch_displaced(old);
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
        self.history.note_saving(path, by.agent);
        if self.class(path) == Class::Plain {
            return Ok(Leaving::Temporary(by));
        }
        self.finish_stranded(path, by)?;
        self.settle_if_over(path)?;
        if let Some(creator) = self.taken_by(path, &Step::Created) {
            // In `tool f > t && mv t f`, it is the tool that has read the target.
            if creator.agent == by.agent && by.role != Role::Git {
                return Ok(Leaving::Temporary(creator));
            }
            if creator.agent == by.agent || self.drafts.has_placeholder_at(path) {
                return Ok(Leaving::Temporary(by));
            }
        }
        self.save_all(|draft| draft.plan() == Plan::InPlace && draft.is_at(path))?;
        self.settle(path)?;
        self.keep_mode(path)?;
        Ok(Leaving::Tracked)
    }

    fn keep_mode(&mut self, path: &Path) -> Result<()> {
        let file = self.track(path)?;
        self.folder.metadata(path).map_or(Ok(()), |meta| self.history.note_mode(file.id, &meta))
    }

    pub fn rename(&mut self, from: &Path, to: &Path, flags: RenameFlags, by: Caller) -> Result<()> {
        let target = if_present(self.folder.metadata(to))?;
        if target.is_some() && flags.contains(RenameFlags::NOREPLACE) {
            return Err(Errno::EXIST.into());
        }
        if self.folder.metadata(from)?.is_dir() || target.as_ref().is_some_and(|target| target.is_dir()) {
            return self.rename_at_once(from, to, flags, by);
        }
        self.finish_stranded(to, by)?;
        self.save_what_goes_along(from, by)?;
        if flags.contains(RenameFlags::EXCHANGE) {
            self.save_what_goes_along(to, by)?;
            return self.exchange_files(from, to, by);
        }
        self.rename_file(from, to, flags, by, target.is_some())
    }

    /// What has been written so far goes along with a rename.
    fn save_what_goes_along(&mut self, path: &Path, by: Caller) -> Result<()> {
        // A teammate who is making an old file anew may be halfway, so its last version goes instead.
        self.fill_placeholder(path)?;
        let is_new = self.step(path) == Some(&Step::Created);
        let goes_along =
            |draft: &Draft| draft.writer().agent == by.agent || (is_new && draft.has_placeholder());
        self.save_all(|draft| draft.is_at(path) && goes_along(draft))
    }

    fn rename_file(
        &mut self,
        from: &Path,
        to: &Path,
        flags: RenameFlags,
        by: Caller,
        replaces: bool,
    ) -> Result<()> {
        let leaving = self.prepare_leaving(from, by)?;
        let into_plain = self.class(to) == Class::Plain;
        let was_just_removed = self.is_vacated(to, by) && !self.takes_over_path(from, to, by)?;
        let saves_target = !into_plain && (replaces || was_just_removed || leaving != Leaving::Tracked);
        let mut old = None;
        if saves_target {
            // What arrives is merged afterwards, and until then it stands in place of a teammate's work.
            if replaces {
                self.require_space(self.folder.metadata(from)?.len().min(MERGE_LIMIT))?;
            }
            self.expect_file(to, by)?;
            if replaces && self.step(to).is_none() && self.folder.metadata(from)?.is_symlink() {
                self.keep_mode(to)?;
            }
            old = self.hold_published(to)?;
            self.begin_replacing(to, by)?;
        } else if into_plain {
            // It may be a backup, which is deleted next.
            old = self.hold_backup(from, to, by)?;
        } else {
            self.conclude(to)?;
            self.catch_up(to)?;
            self.history.drop_reads_below(to);
            self.begin(to, by, Step::Arrived(from.into()))?;
        }
        if leaving == Leaving::Tracked {
            let step = if saves_target { Step::Removed } else { Step::Moved(to.into()) };
            self.begin(from, by, step)?;
        }
        self.folder.rename(from, to, flags).or_else(|refusal| self.call_off(&[from, to], refusal))?;

        self.drafts.detach(to, |draft| draft.moves_with(by));
        self.drafts.detach(from, |_| false);
        // A teammate's draft does not follow the file into what may be a backup.
        self.drafts.rename(&[(from, to)], |draft| !into_plain || draft.moves_with(by));
        self.note_renamed(from, to);
        self.watch_displaced(old);
        let writer = if let Leaving::Temporary(writer) = leaving { writer } else { by };
        let arrived = if saves_target { self.arrived_by_rename(to, writer) } else { Ok(()) };
        if leaving == Leaving::Tracked { arrived } else { arrived.and(self.abandon(from)) }
    }

    /// Whether the file at `path` was taken away in what may be the first step of a save.
    fn is_vacated(&mut self, path: &Path, by: Caller) -> bool {
        let Some(sequence) = self.sequences.get(path) else { return false };
        let is_teammate_saving = sequence.writer.agent != by.agent && self.may_be_saving(sequence.writer);
        match sequence.step.clone() {
            Step::Removed => sequence.writer.agent == by.agent || is_teammate_saving,
            Step::Moved(backup) => self.class(&backup) == Class::Plain,
            _ => false,
        }
    }

    /// Whether `by` has deleted `to` for a file that a teammate has edited. That is no temporary one, and as a
    /// save of `to` it would lose its authors.
    fn takes_over_path(&self, from: &Path, to: &Path, by: Caller) -> Result<bool> {
        let is_own_delete =
            self.taken_by(to, &Step::Removed).is_some_and(|remover| remover.agent == by.agent);
        let Some(file) = self.store().file_at(from)?.filter(|_| is_own_delete) else { return Ok(false) };
        let is_temporary = self.step(from) == Some(&Step::Created);
        let is_teammate = |writer: AgentId| writer.is_teammate_of(by.agent);
        Ok(!is_temporary && self.store().writers(file.id)?.into_iter().any(is_teammate))
    }

    /// After `expect_file`, for a file that arrives on disk before it is merged.
    fn begin_replacing(&mut self, path: &Path, by: Caller) -> Result<()> {
        match self.step(path) {
            Some(Step::Created) => Ok(()),
            // Should the merge be interrupted, what is on disk is this writer's.
            Some(&Step::Replacing { removed_by, .. }) => {
                self.begin(path, by, Step::Replacing { removed_by, shows_previous: false })
            }
            _ => self.begin(path, by, Step::REPLACING),
        }
    }

    /// An exchange saves both paths. With a temporary file it is how some programs save.
    fn exchange_files(&mut self, a: &Path, b: &Path, by: Caller) -> Result<()> {
        let sources = [self.prepare_leaving(b, by)?, self.prepare_leaving(a, by)?];
        let mut targets: Vec<_> = [a, b].into_iter().zip(sources).collect();
        targets.retain(|(path, _)| self.class(path) != Class::Plain);
        for (path, _) in &targets {
            self.expect_file(path, by)?;
            self.begin_replacing(path, by)?;
        }
        self.folder.rename(a, b, RenameFlags::EXCHANGE).or_else(|refusal| self.call_off(&[a, b], refusal))?;
        self.drafts.rename(&[(a, b), (b, a)], |draft| draft.moves_with(by));
        self.note_renamed(a, b);
        targets.into_iter().try_for_each(|(path, source)| match source {
            Leaving::Temporary(writer) => self.arrived_by_rename(path, writer),
            Leaving::Tracked => self.arrived(path, by, Basis::Current),
        })
    }

    /// A rename that cannot be a step of a save, such as that of a folder.
    pub fn rename_at_once(&mut self, from: &Path, to: &Path, flags: RenameFlags, by: Caller) -> Result<()> {
        let is_inside = |path: &Path| path.starts_with(from) || path.starts_with(to);
        // Intents name paths, so none may be left there.
        self.save_all(|draft| {
            (draft.has_placeholder() || draft.intent().is_some()) && draft.path().is_some_and(is_inside)
        })?;
        self.settle_all(|path, _| is_inside(path))?;
        for path in self.unpublished.clone().iter().filter(|path| is_inside(path)) {
            self.catch_up(path)?;
        }
        self.let_backups_go(from);
        self.let_backups_go(to);
        let mut dormant = self.dormant_histories(from, to)?;
        if flags.contains(RenameFlags::EXCHANGE) {
            dormant.extend(self.dormant_histories(to, from)?);
        }
        self.move_at_once(from, to, flags, by)?;
        dormant.iter().try_for_each(|path| self.wake_history(path, by))
    }

    /// The paths below `to` of the files that had a history before they became plain below `from`.
    fn dormant_histories(&mut self, from: &Path, to: &Path) -> Result<Vec<PathBuf>> {
        let mut paths = self.store().paths_below(from)?;
        paths.retain(|path| self.class(path) == Class::Plain);
        Ok(paths.iter().filter_map(|path| moved(path, from, to)).collect())
    }

    /// What became of a file while it was plain is the save of whoever makes it merge again. It would
    /// otherwise pass for a change behind the mount.
    fn wake_history(&mut self, path: &Path, by: Caller) -> Result<()> {
        let Some(file) = self.store().file_at(path)? else { return Ok(()) };
        if self.class(path) == Class::Plain
            || self.read_disk(path)? == self.history.content(file.id, file.head)?
        {
            return Ok(());
        }
        self.arrived(path, by, Basis::Current)
    }

    fn move_at_once(&mut self, from: &Path, to: &Path, flags: RenameFlags, by: Caller) -> Result<()> {
        let exchanges = flags.contains(RenameFlags::EXCHANGE);
        // Files that were plain may merge from now on, and they are nobody's news.
        if exchanges || self.folder_class(from) == Class::Plain {
            self.accounted_for = self.host.now();
        }
        if exchanges {
            self.folder.rename(from, to, flags)?;
            self.rules.recheck();
            self.drafts.rename(&[(from, to), (to, from)], |_| true);
            return self.history.exchange(from, to, by);
        }
        // After a crash, the next mount sees on the disk whether the rename was made.
        self.begin(from, by, Step::Moved(to.into()))?;
        let result = self.move_with_histories(from, to, flags, by);
        self.rules.recheck();
        result.and(self.settle(from))
    }

    fn move_with_histories(&mut self, from: &Path, to: &Path, flags: RenameFlags, by: Caller) -> Result<()> {
        self.folder.rename(from, to, flags)?;
        self.history.drop_reads_below(to);
        let intents = self.sequences.get(from).map_or(&[][..], |sequence| &sequence.intents);
        if let Err(error) = self.history.rename(from, to, by, self.host.now(), intents) {
            // Files without their histories would not merge.
            self.folder.rename(to, from, RenameFlags::empty())?;
            return Err(error);
        }
        self.sequences.remove(from);
        self.drafts.rename(&[(from, to)], |_| true);
        Ok(())
    }
}
