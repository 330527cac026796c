//! A task's own git worktree. It begins as the shared folder stands, and is merged back on approval.
//! No branch is made or moved.

use std::path::Path;

use crate::board::Task;
use crate::delivery::repository::Repository;
use crate::failure::{Failure, Result};
use crate::places::Label;
use crate::text::{shell_word, short};

pub fn check_project(label: &Label) -> Result<()> {
    let project = Repository::at(&label.project);
    if project.run(&[&"rev-parse", &"--verify", &"--quiet", &"HEAD:./"]).is_ok() {
        return Ok(());
    }
    Err(Failure::new(
        "a worktree needs the project to be in a commit of a git repository",
        "Commit once, or leave `worktree` out.",
    ))
}

pub fn create(label: &Label, folder: &Path) -> Result<()> {
    let project = Repository::at(&label.project);
    let start = project.commit_files("HEAD", "Start from the shared folder")?;
    // Forced, since git may still know one that was deleted by hand.
    project.run(&[&"worktree", &"add", &"--quiet", &"--force", &"--detach", &folder, &start]).map(drop)
}

pub fn remove(label: &Label, folder: &Path) -> Result<()> {
    Repository::at(&label.project).run(&[&"worktree", &"remove", &"--force", &folder]).map(drop)
}

/// Applies the approved commit to the shared folder, all or nothing. It can be repeated.
pub fn merge_back(label: &Label, folder: &Path, task: &Task) -> Result<()> {
    let (Some(base), Some(round)) = (&task.base, task.rounds.last()) else { return Ok(()) };
    let project = Repository::at(&label.project);
    let approved = &round.delivery.revision;
    let shared = project.commit_files(base, "The shared folder")?;
    let refusal = |cause| {
        let folder = shell_word(folder.as_os_str().as_encoded_bytes());
        let diff = format!("git diff {} {}", short(base), short(approved));
        Failure::new(
            cause,
            format!("Apply `{diff}` by hand, then run `git worktree remove --force {folder}`."),
        )
    };
    let merged = project.run(&[&"merge-tree", &"--write-tree", &shared, approved]);
    let merged = merged.map_err(|_| refusal("its approved commit does not merge into the shared folder"))?;
    // No reviewer has seen such a change, and `git apply` would pass over it without a word.
    let changed =
        |scope| project.paths(&[&"diff-tree", &"-z", &"-r", &"--name-only", &scope, &shared, &merged]);
    if changed("--relative")?.len() != changed("--no-relative")?.len() {
        return Err(refusal("its approved commit changes files outside the project"));
    }
    let patch = project.git().run(&[&"diff-tree", &"--patch", &"--binary", &shared, &merged])?;
    // Through the mount, so that the history has it and teammates hear of it.
    Repository::at(&label.mountpoint)
        .git()
        .line(&[&"apply", &"--allow-empty", &"--whitespace=nowarn"], &patch)?;
    remove(label, folder)
}
