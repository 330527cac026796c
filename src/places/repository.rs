//! A project that is a subfolder of a git repository. Git's search for a repository stops at the edge
//! of a mount, and from a second mountpoint no way leads up to it.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::label::Label;
use crate::system::git::Git;
use crate::text::shell_word;

/// The variable that lets the search go on.
pub const ACROSS_MOUNTS: &str = "GIT_DISCOVERY_ACROSS_FILESYSTEM";

/// The repository around a project that has none of its own.
pub struct OuterRepository<'a> {
    label: &'a Label,
    top: &'a Path,
}

impl<'a> OuterRepository<'a> {
    pub fn of(label: &'a Label) -> Option<Self> {
        if is_top(&label.project) {
            return None;
        }
        let device = |folder: &Path| folder.metadata().ok().map(|meta| meta.dev());
        let parent = label.project.parent()?;
        let mut on_its_disk = parent.ancestors().take_while(|folder| device(folder) == device(parent));
        Some(Self { label, top: on_its_disk.find(|folder| is_top(folder))? })
    }

    /// Whether git finds it from the mount once [`ACROSS_MOUNTS`] is set.
    pub fn is_above_mount(&self) -> bool {
        self.label.mountpoint == self.label.project
    }

    /// The project's place in it.
    pub fn prefix(&self) -> &'a Path {
        self.label.project.strip_prefix(self.top).unwrap_or(Path::new(""))
    }

    /// Whether `folder` lies in the mount, and in no repository inside it.
    pub fn holds(&self, folder: &Path) -> bool {
        let mountpoint = &self.label.mountpoint;
        folder.starts_with(mountpoint)
            && !folder.ancestors().take_while(|above| above.starts_with(mountpoint)).any(is_top)
    }

    /// Where git has a path of the mount. Any other path stays as it is.
    pub fn in_project(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(&self.label.mountpoint) {
            Ok(inside) => self.label.project.join(inside),
            Err(_) => path.into(),
        }
    }

    /// Why git fails in a shell that `exec` did not start, and what helps. `None` if it does not fail.
    pub fn trouble_in_this_shell(&self) -> Option<(String, String)> {
        let cause =
            format!("git stops at the mount's edge, short of the repository at {}", self.top.display());
        if !self.is_above_mount() {
            let project = shell_word(self.label.project.as_os_str().as_bytes());
            let fix = format!(
                "Outside `agentroom exec`, run it as `git -C {project}`, or mount the project over itself."
            );
            return Some((cause, fix));
        }
        let is_set = std::env::var(ACROSS_MOUNTS)
            .is_ok_and(|value| ["1", "true", "yes", "on"].iter().any(|yes| value.eq_ignore_ascii_case(yes)));
        let fix = format!("Outside `agentroom exec`, run `export {ACROSS_MOUNTS}=1`.");
        if is_set { None } else { Some((cause, fix)) }
    }
}

/// Runs git for `folder`, also if that is the mount of a repository's subfolder.
pub fn git_for(folder: &Path) -> Git {
    let label = Label::of_mount_at(folder);
    match label.as_ref().and_then(OuterRepository::of) {
        Some(outer) if outer.holds(folder) => Git::at(&outer.in_project(folder)).with(ACROSS_MOUNTS, "1"),
        _ => Git::at(folder),
    }
}

fn is_top(folder: &Path) -> bool {
    let dot_git = folder.join(".git");
    dot_git.is_file() || dot_git.join("HEAD").exists()
}
