//! A worktree of git: where its files are, what it tracks, and the rules that hold in all its folders.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::attributes::AttributesFile;
use super::config::{Config, GitFolders};
use super::disk::Disk;
use super::environment::Environment;
use super::ignore::{Anchor, IgnoreFile};
use super::index::Index;
use super::sources::Reader;

pub struct Repository {
    top: PathBuf,
    anchor: Anchor,
    /// `None` for a project outside any repository, in which the patterns count all the same.
    index: Option<Mutex<Index>>,
    /// In each list, the first has the last word. These yield to every `.gitignore`.
    excludes: Vec<IgnoreFile>,
    /// These go over every `.gitattributes`, and the next yield to every one.
    first_attributes: Vec<AttributesFile>,
    last_attributes: Vec<AttributesFile>,
    outer: Option<Outer>,
}

/// The repository in which another lies.
pub struct Outer {
    pub repository: Arc<Repository>,
    /// Whether its patterns cover the inner one's folder.
    pub ignores_inner: bool,
}

impl Repository {
    /// The one whose worktree begins at `folder`, if any.
    pub fn at(reader: &mut Reader, environment: &Environment, folder: &Path) -> Option<Self> {
        let git = git_folders(reader, folder)?;
        Some(Self::read(reader, environment, folder, Some(&git)))
    }

    /// The one that git finds from the project folder.
    pub fn of_project(reader: &mut Reader, environment: &Environment) -> Option<Self> {
        let disk = reader.disk();
        let is_searched = |folder: &&Path| {
            *folder == disk.project()
                || (disk.is_on_projects_device(folder) && !environment.is_ceiling(folder))
        };
        let mut folders = disk.project().ancestors().take_while(is_searched);
        folders.find_map(|folder| Self::at(reader, environment, folder))
    }

    /// What stands in for one where the project has none.
    pub fn missing(reader: &mut Reader, environment: &Environment) -> Self {
        Self::read(reader, environment, reader.disk().project(), None)
    }

    fn read(reader: &mut Reader, environment: &Environment, top: &Path, git: Option<&GitFolders>) -> Self {
        let config = Config::read(reader, environment, git);
        let anchor = Anchor::new(top, config.case);
        let info = |name| Some(git?.common.join("info").join(name));
        let mut read = |file: Option<PathBuf>| reader.read_through_links(&top.join(file?));

        let excludes = [read(info("exclude")), read(config.excludes_file)];
        let excludes = excludes.iter().flatten().map(|bytes| IgnoreFile::parse(bytes, anchor)).collect();
        let mut read_attributes =
            |file| Vec::from_iter(read(file).map(|it| AttributesFile::parse(&it, anchor)));
        let first_attributes = read_attributes(info("attributes"));
        let mut last_attributes = read_attributes(config.attributes_file);
        last_attributes.push(AttributesFile::built_in(anchor));

        let hash = config.hash.unwrap_or(gix_hash::Kind::Sha1);
        let index = git.map(|git| Mutex::new(Index::new(git.own.join("index"), hash, anchor)));
        Self { top: top.into(), anchor, index, excludes, first_attributes, last_attributes, outer: None }
    }

    pub fn inside(self, outer: Outer) -> Self {
        Self { outer: Some(outer), ..self }
    }

    pub fn top(&self) -> &Path {
        &self.top
    }

    /// The anchor for the patterns of one of its folders.
    pub fn anchor_at(&self, folder: &Path) -> Anchor {
        Anchor::new(folder, self.anchor.case())
    }

    pub fn excludes(&self) -> &[IgnoreFile] {
        &self.excludes
    }

    /// All files of attributes in their order, given those of the folders.
    pub fn attributes<'a>(
        &'a self,
        of_folders: impl Iterator<Item = &'a AttributesFile> + Clone,
    ) -> impl Iterator<Item = &'a AttributesFile> + Clone {
        self.first_attributes.iter().chain(of_folders).chain(&self.last_attributes)
    }

    pub fn tracks(&self, disk: Disk, path: &Path) -> bool {
        self.indexes().any(|index| index.lock().has(disk, path))
    }

    pub fn tracks_any_below(&self, disk: Disk, folder: &Path) -> bool {
        self.indexes().any(|index| index.lock().has_any_below(disk, folder))
    }

    /// For what has to be worked out again when the index changes.
    pub fn depend_on_index(&self, reader: &mut Reader) {
        for index in self.indexes() {
            reader.depend_on(index.lock().file());
        }
    }

    /// Whether a repository around it ignores it, as that of a project does a clone in its build folder.
    /// A submodule is tracked, and so never ignored.
    pub fn is_ignored(&self, disk: Disk) -> bool {
        let Some(Outer { repository, ignores_inner }) = &self.outer else { return false };
        (*ignores_inner && !repository.tracks(disk, &self.top)) || repository.is_ignored(disk)
    }

    /// Its own, and those around it, which go on tracking what they did before `git init` was run here.
    fn indexes(&self) -> impl Iterator<Item = &Mutex<Index>> {
        let repositories =
            std::iter::successors(Some(self), |inner| Some(&*inner.outer.as_ref()?.repository));
        repositories.filter_map(|repository| repository.index.as_ref())
    }
}

fn git_folders(reader: &mut Reader, top: &Path) -> Option<GitFolders> {
    let dot_git = top.join(".git");
    let own = if reader.kind(&dot_git)?.is_dir() { dot_git } else { follow_dot_git(reader, &dot_git)? };
    reader.kind(&own.join("HEAD"))?;
    let common = match reader.read(&own.join("commondir")) {
        Some(line) => reader.resolve(&own.join(path_in(&line)))?,
        None => own.clone(),
    };
    Some(GitFolders { own, common })
}

/// In a submodule or a linked worktree, `.git` is a file that names the folder. It may also be a link.
fn follow_dot_git(reader: &mut Reader, dot_git: &Path) -> Option<PathBuf> {
    let target = reader.resolve(dot_git)?;
    match reader.read(&target) {
        Some(line) => reader.resolve(&dot_git.with_file_name(path_in(line.strip_prefix(b"gitdir: ")?))),
        None => Some(target),
    }
}

fn path_in(line: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(line.trim_ascii_end()))
}
