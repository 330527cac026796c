//! An index of our own, which no other git sees.

use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::repository::Repository;
use super::tree::{Changes, Entry, Mode, Tree, listing, path_of, records, words_and_path};
use crate::failure::Result;
use crate::system::git::Git;
use crate::system::scratch::scratch;

pub struct Index {
    git: Git,
    _folder: Option<TempDir>,
}

impl Index {
    /// With what a commit or tree holds, or else empty.
    pub fn of(repository: &Repository, commit: Option<&str>) -> Result<Self> {
        let folder = scratch()?;
        let git = repository.git().with("GIT_INDEX_FILE", folder.path().join("index"));
        git.run(&[&"read-tree", &commit.unwrap_or("--empty")])?;
        Ok(Self { git, _folder: Some(folder) })
    }

    /// A copy of the repository's own.
    pub fn copy(repository: &Repository) -> Result<Self> {
        let folder = scratch()?;
        let copy = Self::copy_to(repository, &folder.path().join("index"))?;
        Ok(Self { _folder: Some(folder), ..copy })
    }

    pub fn copy_to(repository: &Repository, path: &Path) -> Result<Self> {
        let git = repository.git().with("GIT_INDEX_FILE", path);
        match File::open(repository.git_path("index")?) {
            Ok(mut original) => {
                let mut copy = File::create(path)?;
                io::copy(&mut original, &mut copy)?;
                // git distrusts the entries that are as new as the index, so the copy must be no newer.
                copy.set_modified(original.metadata()?.modified()?)?;
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                git.run(&[&"read-tree", &"--empty"])?;
            }
            Err(error) => return Err(error.into()),
        }
        Ok(Self { git, _folder: None })
    }

    /// Works with this index.
    pub fn git(&self) -> &Git {
        &self.git
    }

    /// Without the paths that are in conflict.
    pub fn entries(&self) -> Result<Tree> {
        let listing = self.git.run(&[&"ls-files", &"-z", &"--stage"])?;
        let merged = records(&listing).filter_map(words_and_path).filter(|([_, _, stage], _)| *stage == "0");
        Ok(merged
            .map(|([mode, id, _], path)| (path, Entry { mode: Mode::parse(mode), id: id.into() }))
            .collect())
    }

    /// The paths that git does not check out, as outside a sparse checkout.
    pub fn skipped(&self) -> Result<Vec<PathBuf>> {
        let listing = self.git.run(&[&"ls-files", &"-z", &"-t"])?;
        Ok(records(&listing).filter_map(|record| record.strip_prefix(b"S ")).map(path_of).collect())
    }

    pub fn change(&self, changes: &Changes) -> Result<()> {
        // Mode 0 removes a path, but still takes an id of the right length.
        let any_id = self.git.line(&[&"hash-object", &"--stdin"], &[])?;
        let mut input = Vec::new();
        for (path, entry) in changes {
            let facts = match entry {
                Some(Entry { mode, id }) => format!("{:o} {id}\t", *mode as u32),
                None => format!("0 {}\t", any_id.display()),
            };
            input.extend([facts.as_bytes(), path.as_os_str().as_bytes(), b"\0"].concat());
        }
        self.git.exchange(&[&"update-index", &"-z", &"--index-info"], &input, &[0]).map(drop)
    }

    /// Stages working files, by all the rules of `git add -A`.
    pub fn add(&self, repository: &Repository, paths: &[&Path]) -> Result<()> {
        // git refuses to be given these by name.
        let (gone, paths): (Vec<&Path>, Vec<&Path>) =
            paths.iter().partition(|path| repository.is_beyond_link(path));
        if !gone.is_empty() {
            self.change(&gone.into_iter().map(|path| (path.into(), None)).collect())?;
        }
        if paths.is_empty() {
            return Ok(());
        }
        // git ends with 1 if it has left out a path outside the sparse checkout.
        let input = listing(paths.iter().copied());
        self.git
            .exchange(
                &[&"add", &"-A", &"--force", &"--pathspec-from-file=-", &"--pathspec-file-nul"],
                &input,
                &[0, 1],
            )
            .map(drop)
    }

    /// Gives these paths what `commit` holds. Unlike `change`, this follows the rules of a sparse checkout.
    pub fn reset(&self, commit: &str, paths: &[&Path]) -> Result<()> {
        // Without a path, git would move HEAD.
        if paths.is_empty() {
            return Ok(());
        }
        let input = listing(paths.iter().copied());
        self.git
            .exchange(
                &[&"reset", &"-q", &commit, &"--pathspec-from-file=-", &"--pathspec-file-nul"],
                &input,
                &[0],
            )
            .map(drop)
    }

    /// Notes which working files equal their entries. Until then, git's plumbing takes a new entry's for changed.
    pub fn refresh(&self) -> Result<()> {
        self.git
            .exchange(
                &[&"update-index", &"-q", &"--unmerged", &"--ignore-submodules", &"--refresh"],
                &[],
                &[0, 1],
            )
            .map(drop)
    }

    /// The paths whose working files differ from their entries, whatever git is told to assume.
    pub fn modified(&self) -> Result<Vec<PathBuf>> {
        self.git.exchange(&[&"update-index", &"-q", &"--really-refresh"], &[], &[0, 1])?;
        Ok(records(&self.git.run(&[&"diff-files", &"-z", &"--name-only"])?).map(path_of).collect())
    }

    pub fn write_tree(&self) -> Result<String> {
        // A partial clone would otherwise fetch all that it lacks.
        Ok(self.git.line(&[&"write-tree", &"--missing-ok"], &[])?.display().to_string())
    }
}
