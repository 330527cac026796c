//! A git folder of a trial's own, so that neither its commits nor a teammate's move the other's HEAD.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use super::files::{copy_all, copy_tree};
use crate::edits::git::repository::Repository;
use crate::failure::Result;
use crate::system::git::Git;

const COMMON: [&str; 7] = ["config", "packed-refs", "refs", "reftable", "shallow", "info", "hooks"];
const OF_WORKTREE: [&str; 3] = ["HEAD", "config.worktree", "info/sparse-checkout"];
/// Nothing that git starts is to outlive the trial, or to speak for the room's files.
const SETTINGS: &str = "\n[core]\n\tcheckStat = default\n\tfsmonitor = false\n\tbare = false\n\
    [gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n";

/// Makes `folder` one that lacks only the objects.
pub fn make(repository: &Repository, folder: &Path, head: &str, index: &Path) -> Result<()> {
    fs::create_dir_all(folder.join("objects"))?;
    fs::create_dir(folder.join("info"))?;
    let is_wanted = |path: &Path| path.extension().is_none_or(|end| end != "lock" && end != "sample");
    for name in COMMON {
        copy_tree(&repository.common_folder().join(name), &folder.join(name), &is_wanted)?;
    }
    for name in OF_WORKTREE {
        copy_all(&repository.git_folder().join(name), &folder.join(name))?;
    }
    copy_all(index, &folder.join("index"))?;

    let git = Git::at(folder)
        .with("GIT_DIR", folder)
        .with("GIT_OBJECT_DIRECTORY", repository.common_folder().join("objects"));
    for config in ["config", "config.worktree"].map(|name| folder.join(name)) {
        let Ok(settings) = fs::read(&config) else { continue };
        // Written anew, as it may be a link to the room's.
        fs::remove_file(&config)?;
        File::create(&config)?.write_all(&[&settings, SETTINGS.as_bytes()].concat())?;
        // `core.worktree` would lead git out of the trial.
        if String::from_utf8_lossy(&settings).to_lowercase().contains("worktree") {
            Git::at("/".as_ref()).exchange(
                &[&"config", &"--file", &config, &"--unset-all", &"core.worktree"],
                &[],
                &[0, 5],
            )?;
        }
    }
    // A teammate may have committed since the snapshot.
    git.run(&[&"-c", &"core.hooksPath=/dev/null", &"update-ref", &"HEAD", &head]).map(drop)
}
