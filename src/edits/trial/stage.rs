//! Puts together all that a trial needs on the disk.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::base::Base;
use super::files::copy_all;
use super::plan::{Lent, Plan, UPPER};
use super::snapshot::{Chosen, Snapshot};
use super::store::Held;
use super::{Bench, private_git};
use crate::client::Client;
use crate::edits::git::index::Index;
use crate::edits::git::status::ignored;
use crate::edits::git::tree::{Changes, Mode};
use crate::failure::{Failure, Result};
use crate::path::RoomPath;
use crate::places::{absolute, real};
use crate::protocol::Request;

/// Python takes a `.pyc` for current if its source has the same size and second.
const LEFT_OUT: &str = "__pycache__";

/// A trial that is ready to run, once.
pub struct Trial<'a> {
    client: &'a Client,
    folder: Held,
    _base: Base,
    /// The room's folders that it reads as they are, and their numbers when it began.
    live: Vec<RoomPath>,
    stirrings: Vec<u64>,
}

impl Trial<'_> {
    /// Those of `agentroom` that run a command in it.
    pub fn arguments(&self, command: &[OsString]) -> Vec<OsString> {
        [&["try-inside".into(), self.folder.path().into(), "--".into()], command].concat()
    }

    /// The ignored folders to which somebody has written since it began.
    pub fn stirred_folders(&self) -> Result<Vec<RoomPath>> {
        let now = stirrings(self.client, &self.live)?;
        let stirred = self.live.iter().zip(now).zip(&self.stirrings).filter(|((_, now), then)| now != *then);
        Ok(stirred.map(|((folder, _), _)| folder.clone()).collect())
    }
}

fn stirrings(client: &Client, folders: &[RoomPath]) -> Result<Vec<u64>> {
    client.call(&Request::Stirrings { folders: folders.into() })
}

impl Bench<'_> {
    pub fn stage(&self, snapshot: &Snapshot, chosen: &Chosen, keep: Option<&Path>) -> Result<Trial<'_>> {
        let keep = keep.map(|folder| self.empty_folder(folder)).transpose()?;
        let folder = self.store.temporary()?;
        let path = folder.path().to_owned();
        self.fill(folder, snapshot, chosen, keep).map_err(|failure| match failure.fix() {
            None => Failure::cannot_write(&path, failure.cause()),
            Some(_) => failure,
        })
    }

    fn fill(
        &self,
        folder: Held,
        snapshot: &Snapshot,
        chosen: &Chosen,
        keep: Option<PathBuf>,
    ) -> Result<Trial<'_>> {
        let client = self.project.client();
        let repository = self.repository();
        let upper = folder.path().join(UPPER);
        let (base, ignored) = std::thread::scope(|scope| {
            let listing = scope.spawn(|| ignored(repository));
            let base = self.write_tracked(snapshot, chosen, &upper)?;
            Ok::<_, Failure>((base, listing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?))
        })?;
        let mut live = self.copy_ignored_files(ignored, &base.files(), &upper)?;
        let submodules = snapshot.tree.iter().filter(|(_, entry)| entry.mode == Mode::Submodule);
        live.extend(submodules.map(|(path, _)| path.clone()).filter(|path| self.working_file(path).is_dir()));

        let lend =
            |source: &Path, target: &Path| Lent { source: self.source_of(source), target: target.into() };
        let mut lent = Vec::from_iter(live.iter().map(|path| lend(&repository.on_disk(path), path)));
        let modules = repository.git_folder().join("modules");
        if modules.is_dir() {
            lent.push(lend(&modules, ".git/modules".as_ref()));
        }
        let objects = repository.common_folder().join("objects");
        let label = client.label();
        let deleted = chosen.changes.iter().filter(|(_, entry)| entry.is_none());
        let plan = Plan {
            base_folder: base.folder().into(),
            base: base.files().into(),
            deleted: deleted.map(|(path, _)| path.into()).collect(),
            beneath: self.beneath.clone().into(),
            lent,
            objects: lend(&objects, ".git/objects".as_ref()),
            objects_path: objects.into(),
            top: repository.top().into(),
            prefix: repository.scope().into(),
            aliases: vec![label.project.clone().into(), label.mountpoint.clone().into()],
            here: repository.in_repository(&client.resolve(".".as_ref())?).into(),
            keep: keep.map(Into::into),
        };
        plan.write(folder.path())?;
        let live = Vec::from_iter(live.iter().filter_map(|path| repository.in_room(path)));
        Ok(Trial { client, folder, _base: base, stirrings: stirrings(client, &live)?, live })
    }

    fn write_tracked(&self, snapshot: &Snapshot, chosen: &Chosen, upper: &Path) -> Result<Base> {
        let base = self.base(snapshot)?;
        private_git::make(self.repository(), &upper.join(".git"), &snapshot.head, &base.index())?;
        let mut written: Changes = chosen.changes.clone();
        written.retain(|_, entry| entry.is_some());
        if !written.is_empty() {
            let index = Index::of(self.repository(), None)?;
            index.change(&written)?;
            let prefix = OsString::from_iter(["--prefix=".as_ref(), upper.as_os_str(), "/".as_ref()]);
            index.git().run(&[&"checkout-index", &"--all", &prefix])?;
        }
        self.stamp(snapshot, chosen, &base.files(), upper)?;
        Ok(base)
    }

    /// Returns the ignored folders, which are not copied.
    fn copy_ignored_files(&self, ignored: Vec<PathBuf>, base: &Path, upper: &Path) -> Result<Vec<PathBuf>> {
        let has = |path: &Path| [base, upper].map(|layer| layer.join(path).symlink_metadata().ok());
        let mut folders = Vec::new();
        for path in ignored.into_iter().filter(|path| !path.ends_with(LEFT_OUT)) {
            let parent = path.parent().unwrap_or(&path);
            // One in a teammate's new folder has no place here.
            if !has(parent).iter().flatten().any(fs::Metadata::is_dir)
                || has(&path).iter().any(Option::is_some)
            {
                continue;
            }
            let working = self.working_file(&path);
            if working.symlink_metadata().is_ok_and(|meta| meta.is_dir()) {
                folders.push(path);
            } else {
                fs::create_dir_all(upper.join(parent))?;
                copy_all(&working, &upper.join(path))?;
            }
        }
        Ok(folders)
    }

    /// An overlay takes no layer by way of `/proc`, but one that is relative to a working directory there.
    pub(super) fn source_of(&self, folder: &Path) -> OsString {
        let mountpoint = &self.project.client().label().mountpoint;
        folder.strip_prefix(mountpoint).unwrap_or(folder).into()
    }

    fn empty_folder(&self, given: &Path) -> Result<PathBuf> {
        let folder = absolute(given)?;
        let folder = real(&folder).unwrap_or(folder);
        let label = self.project.client().label();
        let refusal = |cause| {
            Failure::new(format!("{} {cause}", given.display()), "Give --keep a new folder elsewhere.")
        };
        if [self.repository().top(), &label.mountpoint, &label.project]
            .iter()
            .any(|top| folder.starts_with(top))
        {
            return Err(refusal("lies in the project"));
        }
        fs::create_dir_all(&folder).map_err(|error| Failure::cannot_write(given, error))?;
        if fs::read_dir(&folder)?.next().is_some() { Err(refusal("is not empty")) } else { Ok(folder) }
    }
}
