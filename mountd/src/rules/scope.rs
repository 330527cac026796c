//! All rules that hold in one folder. Paths are absolute.

use std::path::Path;
use std::sync::Arc;

use super::attributes::{self, AttributesFile};
use super::defaults;
use super::disk::Disk;
use super::environment::Environment;
use super::ignore::IgnoreFile;
use super::repository::{Outer, Repository};
use super::sources::Reader;

#[derive(Clone)]
pub struct Scope {
    repository: Arc<Repository>,
    /// Those of the folders from the top of the worktree down to this one.
    ignore_files: Vec<Arc<IgnoreFile>>,
    attributes_files: Vec<Arc<AttributesFile>>,
    /// No pattern brings back what lies in an ignored folder.
    is_ignored: bool,
}

impl Scope {
    pub fn of_project(reader: &mut Reader, environment: &Environment) -> Self {
        Self::of_project_in_repository(reader, environment).unwrap_or_else(|| {
            let repository = Repository::missing(reader, environment);
            Self::at_top(reader, repository)
        })
    }

    fn of_project_in_repository(reader: &mut Reader, environment: &Environment) -> Option<Self> {
        let project = reader.disk().project();
        let repository = Repository::of_project(reader, environment)?;
        let way_up: Vec<&Path> =
            project.ancestors().take_while(|&folder| folder != repository.top()).collect();
        let mut scope = Self::at_top(reader, repository);
        for folder in way_up.into_iter().rev() {
            let is_ignored = scope.ignores_folder(reader, folder);
            scope = scope.descend(reader, folder, is_ignored);
        }
        // A repository that ignores the whole project, as one of dotfiles does, is not the project's.
        if scope.is_ignored {
            scope.repository.depend_on_index(reader);
            if !scope.repository.tracks_any_below(reader.disk(), project) {
                return None;
            }
        }
        Some(scope)
    }

    /// The scope of a folder in this one.
    pub fn enter(&self, reader: &mut Reader, environment: &Environment, folder: &Path) -> Self {
        let is_ignored = self.ignores_folder(reader, folder);
        let Some(inner) = Repository::at(reader, environment, folder) else {
            return self.descend(reader, folder, is_ignored);
        };
        let outer = Outer { repository: self.repository.clone(), ignores_inner: is_ignored };
        Self::at_top(reader, inner.inside(outer))
    }

    fn at_top(reader: &mut Reader, repository: Repository) -> Self {
        let repository = Arc::new(repository);
        let bare =
            Self { repository, ignore_files: Vec::new(), attributes_files: Vec::new(), is_ignored: false };
        bare.descend(reader, bare.repository.top(), false)
    }

    /// Adds the files of a folder of the same repository.
    fn descend(&self, reader: &mut Reader, folder: &Path, is_ignored: bool) -> Self {
        let mut scope = Self { is_ignored, ..self.clone() };
        let anchor = self.repository.anchor_at(folder);
        if !is_ignored && let Some(bytes) = reader.read(&folder.join(".gitignore")) {
            scope.ignore_files.push(Arc::new(IgnoreFile::parse(&bytes, anchor)));
        }
        if let Some(bytes) = reader.read(&folder.join(".gitattributes")) {
            let file = AttributesFile::parse(&bytes, anchor);
            let is_top = folder == self.repository.top();
            scope.attributes_files.push(Arc::new(if is_top { file } else { file.without_macros() }));
        }
        scope
    }

    pub fn is_plain_file(&self, disk: Disk, file: &Path) -> bool {
        self.ignores_file(disk, file) && !self.repository.tracks(disk, file)
    }

    /// Of the scope's own folder.
    pub fn is_plain_folder(&self, disk: Disk, folder: &Path) -> bool {
        let is_ignored = self.is_ignored || self.repository.is_ignored(disk);
        is_ignored && !self.repository.tracks_any_below(disk, folder)
    }

    pub fn is_unmerged(&self, file: &Path) -> bool {
        let of_folders = self.attributes_files.iter().rev().map(Arc::as_ref);
        attributes::is_unmerged(self.repository.attributes(of_folders), file)
    }

    /// By the patterns and the defaults, whether or not it is tracked.
    pub fn ignores_file(&self, disk: Disk, file: &Path) -> bool {
        let by_default =
            || defaults::matches(disk.project(), file, false, |path| disk.metadata(path).is_ok());
        self.verdict(file, false).unwrap_or_else(by_default) || self.repository.is_ignored(disk)
    }

    fn ignores_folder(&self, reader: &mut Reader, folder: &Path) -> bool {
        let project = reader.disk().project();
        let by_default = || defaults::matches(project, folder, true, |path| reader.kind(path).is_some());
        self.verdict(folder, true).unwrap_or_else(by_default)
    }

    /// Whether git's patterns ignore the path, if any of them matches it.
    fn verdict(&self, path: &Path, is_folder: bool) -> Option<bool> {
        if self.is_ignored {
            return Some(true);
        }
        let of_folders = self.ignore_files.iter().rev().map(Arc::as_ref);
        of_folders.chain(self.repository.excludes()).find_map(|file| file.verdict(path, is_folder))
    }
}
