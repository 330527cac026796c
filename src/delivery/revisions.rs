//! Delivered files, kept in a git store of the room's own. No rebase or `git gc` in the project
//! reaches them there, and the project needs no repository.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::repository::{Repository, patiently};
use super::survey;
use crate::event::Delivery;
use crate::failure::{Failure, Result};
use crate::path::RoomPath;
use crate::system::scratch::scratch;
use crate::text::brief;

/// Files are kept byte for byte, whatever the project's own attributes say.
const ATTRIBUTES: &str = "* -text -filter -ident -working-tree-encoding\n";

pub struct Revisions(PathBuf);

impl Revisions {
    pub fn open(state: &Path) -> Result<Self> {
        let store = state.join("revisions.git");
        if !store.exists() {
            let fresh = tempfile::tempdir_in(state)?;
            Repository::at(fresh.path()).run(&[&"init", &"--quiet", &"--bare", &"--template="])?;
            let info = fresh.path().join("info");
            fs::create_dir_all(&info)?;
            fs::write(info.join("attributes"), ATTRIBUTES)?;
            // It fails if another delivery has just made the store.
            fs::rename(&fresh, &store).or_else(|error| if store.exists() { Ok(()) } else { Err(error) })?;
        }
        Ok(Self(store))
    }

    /// The files in `folder` as they are now, but for ignored ones.
    pub fn snapshot(&self, folder: &Path) -> Result<Delivery> {
        let store = Repository::detached(&self.0, folder)?;
        let files = survey::files(folder)?;
        let list = Vec::from_iter(
            files.iter().flat_map(|path| path.as_os_str().as_bytes().iter().copied().chain([0])),
        );
        patiently(|| store.git().line(&[&"update-index", &"--add", &"--remove", &"-z", &"--stdin"], &list))?;
        let tree = store.run(&[&"write-tree"])?;
        Ok(Delivery { revision: tree.clone(), is_commit: false, tree, changed: Vec::new(), is_empty: false })
    }

    /// A commit of the repository in which `folder` lies. `base` is where the task began.
    pub fn commit(&self, folder: &Path, name: &str, base: Option<&str>) -> Result<Delivery> {
        let project = Repository::at(folder);
        let revision = project.commit_named(name).ok_or_else(|| {
            let cause = format!("git knows no commit {}", brief(name));
            Failure::new(cause, "Name one, or none to deliver the files as they are.")
        })?;
        // The project may be a folder within its repository.
        let own_tree = project.run(&[&"rev-parse", &format!("{revision}:./")])?;
        let objects = project.git().line(&[&"rev-parse", &"--absolute-git-dir"], &[])?;
        let copy = scratch()?;
        Repository::detached(objects.as_ref(), copy.path())?.check_out(&own_tree)?;
        let store = Repository::detached(&self.0, copy.path())?;
        store.run(&[&"add", &"--all", &"--force"])?;
        let since = |base| {
            let range = format!("{base}...{revision}");
            project.paths(&[&"diff", &"-z", &"--name-only", &"--no-renames", &"--relative", &range]).ok()
        };
        let everything = || project.paths(&[&"ls-tree", &"-z", &"-r", &"--name-only", &revision]);
        let changed = base.and_then(since).map_or_else(everything, Ok)?;
        Ok(Delivery {
            revision,
            is_commit: true,
            tree: store.run(&[&"write-tree"])?,
            is_empty: changed.is_empty(),
            changed: changed.iter().map(|path| RoomPath::new(path)).collect(),
        })
    }

    /// Writes the delivered files into an empty folder.
    pub fn check_out(&self, delivery: &Delivery, folder: &Path) -> Result<()> {
        Repository::detached(&self.0, folder)?.check_out(&delivery.tree)
    }
}
