//! Folders outside the mount that belong to its room: tasks' git worktrees, and reviewers' copies.

use std::fs;
use std::path::{Path, PathBuf};

use super::repository::Repository;
use crate::event::Id;
use crate::failure::Result;
use crate::places::Label;
use crate::places::repository::OuterRepository;

/// A link to the mount, by which commands in a workplace find their room.
const SIGNPOST: &str = "agentroom-mount";
const FOLDER: &str = "workplaces";

/// Makes the folder in which the workplaces lie.
pub fn prepare(label: &Label) -> Result<PathBuf> {
    let folder = label.state.join(FOLDER);
    fs::create_dir_all(&folder)?;
    // The project may have been mounted elsewhere last time.
    let _ = fs::remove_file(folder.join(SIGNPOST));
    std::os::unix::fs::symlink(&label.mountpoint, folder.join(SIGNPOST))?;
    Ok(folder)
}

/// Where a task's worktree is, if it has one.
pub fn worktree(label: &Label, room: &Id, task: &Id) -> PathBuf {
    label.state.join(FOLDER).join(format!("{room}-{task}"))
}

/// Where the project is in a worktree, which holds the whole repository.
pub fn project_in(label: &Label, worktree: &Path) -> PathBuf {
    OuterRepository::of(label).map_or_else(|| worktree.into(), |outer| worktree.join(outer.prefix()))
}

/// Commits all that has changed in a task's worktree, and returns the commit.
pub fn commit(worktree: &Path, task: &Id) -> Result<String> {
    let git = Repository::at(worktree);
    let commit = git.commit_files("HEAD", &format!("Deliver task {task}"))?;
    git.run(&[&"reset", &"--quiet", &commit, &"--"])?;
    Ok(commit)
}

/// The path from the top of the project, as the workplace in which it lies has that.
pub fn relative(label: &Label, path: &Path) -> Option<PathBuf> {
    let is_folder_of_all = |folder: &Path| folder.ends_with(FOLDER) && folder.join(SIGNPOST).is_symlink();
    let workplace = path.ancestors().find(|folder| folder.parent().is_some_and(is_folder_of_all))?;
    let is_worktree = workplace.join(".git").is_file();
    let project = if is_worktree { project_in(label, workplace) } else { workplace.into() };
    Some(path.strip_prefix(project).ok()?.into())
}

/// The mount to which `place` belongs, if it lies in a workplace.
pub fn mount_of(place: &Path) -> Option<PathBuf> {
    place
        .ancestors()
        .filter(|folder| folder.ends_with(FOLDER))
        .find_map(|folder| folder.join(SIGNPOST).read_link().ok())
}
