use std::env;
use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use mountd::CommandLine;

use crate::failure::{Failure, Result};
use crate::places::repository::{ACROSS_MOUNTS, OuterRepository};
use crate::places::{Label, real};
use crate::text::shell_word;

/// In the state folder. It holds a script named `git`.
const FOLDER: &str = "git-stand-in";

/// Run git, in the project folder if a second mountpoint hides the project's repository from it
#[derive(clap::Args)]
pub struct GitStandIn {
    #[arg(last = true)]
    arguments: Vec<OsString>,
}

/// The variable with which git, run in this mount, finds the repository around the project.
pub fn variable_for(label: &Label) -> Result<Option<(&'static str, OsString)>> {
    match OuterRepository::of(label) {
        None => Ok(None),
        Some(outer) if outer.is_above_mount() => Ok(Some((ACROSS_MOUNTS, "1".into()))),
        // `GIT_DIR` would do for this repository, but take the place of every other.
        Some(_) => {
            let path = env::var_os("PATH").unwrap_or_default();
            let folders = [install(&label.state)?].into_iter().chain(env::split_paths(&path));
            Ok(env::join_paths(folders).ok().map(|path| ("PATH", path)))
        }
    }
}

fn install(state: &Path) -> Result<PathBuf> {
    let folder = state.join(FOLDER);
    fs::create_dir_all(&folder)?;
    let mut script =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempfile_in(&folder)?;
    let agentroom = shell_word(env::current_exe()?.as_os_str().as_bytes());
    writeln!(script, "#!/bin/sh\nexec {agentroom} git-stand-in -- \"$@\"")?;
    script.into_temp_path().persist(folder.join("git")).map_err(|failed| failed.error)?;
    Ok(folder)
}

impl GitStandIn {
    pub fn run(self) -> Result<()> {
        let mut git = Command::new(real_git()?);
        let here = env::current_dir()?;
        let start = self.start_of_search(&here);
        // Asking the mount also waits until the project folder has every save that was closed.
        let label = start.as_deref().and_then(Label::of_mount_at);
        match (label.as_ref().and_then(OuterRepository::of), start) {
            (Some(outer), Some(start)) if outer.holds(&start) => {
                git.args(self.arguments.iter().map(|argument| outer.in_project(argument.as_ref())));
                git.current_dir(outer.in_project(&here))
            }
            _ => git.args(&self.arguments),
        };
        Err(Failure::new(format!("cannot run git: {}", git.exec()), "Check its installation.")
            .with_exit_code(126))
    }

    /// Where git will begin to look for a repository. `None` if it is given one, or makes one.
    fn start_of_search(&self, here: &Path) -> Option<PathBuf> {
        if env::var_os("GIT_DIR").is_some() {
            return None;
        }
        let line = CommandLine::parse(&[&["git".into()], &self.arguments[..]].concat());
        if matches!(line.command.as_str(), "init" | "clone") || line.values("--git-dir").next().is_some() {
            return None;
        }
        let mut start = here.to_owned();
        start.extend(line.values("-C"));
        real(&start)
    }
}

fn real_git() -> Result<PathBuf> {
    let is_stand_in = |git: &PathBuf| git.parent().is_some_and(|folder| folder.ends_with(FOLDER));
    let git = which::which_all("git").into_iter().flatten().find(|git| !is_stand_in(git));
    git.ok_or_else(|| Failure::new("cannot find git", "Install it.").with_exit_code(127))
}
