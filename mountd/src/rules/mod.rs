//! Which paths merge. A file that git tracks is never plain, and one that git ignores always is.
//!
//! The mount may lie over the project folder, so git cannot be asked: it would wait for the very
//! request that asks. Its files are read here instead, when first needed, and what was read is used
//! until one of them changes.

mod attributes;
mod config;
mod config_syntax;
mod defaults;
mod disk;
mod environment;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod ignore;
mod index;
mod repository;
mod scope;
mod sources;
#[cfg(test)]
mod tests;

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use foldhash::HashMap;

use self::disk::{Disk, Places, Round};
use self::environment::Environment;
use self::scope::Scope;
use self::sources::{Reader, Sources};
use crate::clock::Moment;
use crate::folder::Folder;

/// How long a change behind the mount can go unnoticed. Checking every source for every request
/// would double the time of `grep -r`, and no program starts, changes a rule and ends within this.
const ROUND: Duration = Duration::from_millis(1);
/// Folders that are gone stay in memory, so all are read anew after this many, which take 10 MB.
const MOST_FOLDERS: usize = 20_000;

const RULE_FILES: [&str; 4] = [".gitignore", ".gitattributes", "info/exclude", "info/attributes"];
/// What else git's answer depends on.
const GIT_FILES: [&str; 6] = [".git", "HEAD", "index", "config", "config.worktree", "commondir"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Merges, as long as it is text.
    Merged,
    /// The last save wins, and earlier ones stay in the history.
    Kept,
    /// Passes straight through.
    Plain,
}

pub struct Rules {
    places: Places,
    environment: Environment,
    /// The project folder's.
    top: Option<Level>,
    folders_read: usize,
    round: Round,
    round_began: Moment,
    /// The steps of one open or save all ask about the same file.
    last_file: Option<(PathBuf, Class)>,
}

/// What has been read for one folder, and for those in it.
struct Level {
    scope: Scope,
    sources: Sources,
    below: HashMap<OsString, Level>,
}

impl Rules {
    /// To be called before anything is mounted. It reads no rules yet.
    pub fn new(folder: &Folder) -> io::Result<Self> {
        Self::with_environment(folder, Environment::from(|name| std::env::var_os(name)))
    }

    fn with_environment(folder: &Folder, environment: Environment) -> io::Result<Self> {
        Ok(Self {
            places: Places::of(folder)?,
            environment,
            top: None,
            folders_read: 0,
            round: Round::default(),
            round_began: Moment::BEGINNING,
            last_file: None,
        })
    }

    /// To be called before the project is mounted at `mountpoint`, since git's files may name it.
    pub fn add_mountpoint(&mut self, mountpoint: &Path) -> io::Result<()> {
        self.places.add_mountpoint(mountpoint)?;
        self.top = None;
        self.recheck();
        Ok(())
    }

    /// Whether it holds patterns.
    pub fn is_rule_file(path: &Path) -> bool {
        RULE_FILES.iter().any(|name| path.ends_with(name))
    }

    /// To be called for any path that changes, since an answer may depend on it.
    pub fn note_changed(&mut self, path: &Path) {
        let name = path.file_name().unwrap_or_default();
        let is_known = GIT_FILES.iter().chain(&defaults::BUILD_FILES).any(|known| name == *known);
        // The configuration can name any file.
        let is_named = self.top.as_ref().is_some_and(|top| top.sources.has_name(name));
        if is_known || is_named || Self::is_rule_file(path) {
            self.recheck();
        }
    }

    /// Has the next answers check their sources.
    pub fn recheck(&mut self) {
        self.round = self.round.next();
        self.last_file = None;
    }

    pub fn file_class(&mut self, folder: &Folder, path: &Path, now: Moment) -> Class {
        if is_in_git_folder(path) {
            return Class::Plain;
        }
        self.pass_time(now);
        if let Some((last, class)) = &self.last_file
            && last.as_os_str() == path.as_os_str()
        {
            return *class;
        }
        let class = self.ask_about_file(folder, path, |scope, disk, file| {
            if scope.is_plain_file(disk, file) {
                Class::Plain
            } else if scope.is_unmerged(file) {
                Class::Kept
            } else {
                Class::Merged
            }
        });
        // Any moment may bring the index that tracks a plain file.
        if class != Class::Plain {
            self.last_file = Some((path.into(), class));
        }
        class
    }

    /// A folder is plain if it is ignored, and its repository tracks nothing in it.
    pub fn folder_class(&mut self, folder: &Folder, path: &Path, now: Moment) -> Class {
        if is_in_git_folder(path) {
            return Class::Plain;
        }
        self.pass_time(now);
        let is_plain =
            self.ask(folder, path, |scope, disk| scope.is_plain_folder(disk, &disk.absolute(path)));
        if is_plain { Class::Plain } else { Class::Merged }
    }

    /// Whether the file would be plain if git did not track it. It was plain when it was made, since
    /// a file is written before the index that lists it.
    pub fn is_ignored(&mut self, folder: &Folder, path: &Path) -> bool {
        self.ask_about_file(folder, path, Scope::ignores_file)
    }

    fn pass_time(&mut self, now: Moment) {
        if now.since(self.round_began) >= ROUND {
            self.round_began = now;
            self.recheck();
        }
    }

    fn ask_about_file<T>(
        &mut self,
        folder: &Folder,
        path: &Path,
        question: impl FnOnce(&Scope, Disk, &Path) -> T,
    ) -> T {
        let parent = path.parent().unwrap_or(path);
        self.ask(folder, parent, |scope, disk| question(scope, disk, &disk.absolute(path)))
    }

    /// Puts a question to the scope of the folder at `path`, after bringing that up to date.
    fn ask<T>(&mut self, folder: &Folder, path: &Path, question: impl FnOnce(&Scope, Disk) -> T) -> T {
        let disk = Disk::new(folder, &self.places, self.round);
        let environment = &self.environment;
        if self.folders_read > MOST_FOLDERS || !self.top.as_mut().is_some_and(|top| top.is_current(disk)) {
            self.top = None;
            self.folders_read = 0;
        }
        let read_top = || Level::read(disk, |reader| Scope::of_project(reader, environment));
        let mut level = self.top.get_or_insert_with(read_top);
        for (depth, name) in path.iter().enumerate() {
            level = level.enter(disk, name, |outer, reader| {
                self.folders_read += 1;
                let inner: PathBuf = path.iter().take(depth + 1).collect();
                outer.enter(reader, environment, &disk.absolute(&inner))
            });
        }
        question(&level.scope, disk)
    }
}

impl Level {
    fn read(disk: Disk, read_scope: impl FnOnce(&mut Reader) -> Scope) -> Self {
        let mut reader = Reader::new(disk);
        let scope = read_scope(&mut reader);
        Self { scope, sources: reader.finish(), below: HashMap::default() }
    }

    fn is_current(&mut self, disk: Disk) -> bool {
        self.sources.are_unchanged_this_round(disk)
    }

    /// The level of a folder in this one. If it is read anew, so is all below it.
    fn enter(
        &mut self,
        disk: Disk,
        name: &OsStr,
        read_scope: impl FnOnce(&Scope, &mut Reader) -> Scope,
    ) -> &mut Self {
        if !self.below.get_mut(name).is_some_and(|level| level.is_current(disk)) {
            let level = Self::read(disk, |reader| read_scope(&self.scope, reader));
            self.below.insert(name.into(), level);
        }
        self.below.get_mut(name).expect("it was there or has been added")
    }
}

fn is_in_git_folder(path: &Path) -> bool {
    path.iter().any(|name| name == ".git")
}
