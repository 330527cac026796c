//! Delivered files, kept in a git store of the room's own. No rebase or `git gc` in the project
//! reaches them there, and the project needs no repository.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Delivery, GateRun, Spec};
use crate::deadline::{Ending, Progress, Timed};
use crate::failure::{Failure, Result};
use crate::git::{Git, scratch_folder};
use crate::room::RoomPath;
use crate::text::quoted;

const GATE_SECONDS: u32 = 600;
const GATE_OUTPUT_BYTES: usize = 4000;
/// Left out of a snapshot even if no `.gitignore` says so.
const EXCLUDED: &str = "node_modules\n/target\n.venv\n__pycache__\n";
/// Files are kept byte for byte, whatever the project's own attributes say.
const ATTRIBUTES: &str = "* -text -filter -ident -working-tree-encoding\n";

pub struct Revisions(PathBuf);

impl Revisions {
    pub fn open(state: &Path) -> Result<Self> {
        let store = state.join("revisions.git");
        if !store.exists() {
            let fresh = tempfile::tempdir_in(state)?;
            Git::at(fresh.path()).run(["init", "--quiet", "--bare", "--template="])?;
            let info = fresh.path().join("info");
            fs::create_dir_all(&info)?;
            fs::write(info.join("exclude"), EXCLUDED)?;
            fs::write(info.join("attributes"), ATTRIBUTES)?;
            // It fails if another delivery has just made the store.
            fs::rename(&fresh, &store).or_else(|error| if store.exists() { Ok(()) } else { Err(error) })?;
        }
        Ok(Self(store))
    }

    fn git(&self, files: &Path) -> Git {
        Git::at(files).with("GIT_DIR", &self.0).with("GIT_WORK_TREE", files)
    }

    /// The files in `folder` as they are now, but for ignored ones.
    pub fn snapshot(&self, folder: &Path) -> Result<Delivery> {
        let git = self.git(folder).with_own_index()?;
        git.add_all()?;
        // The project's repository, if there is one, may track files that it also ignores.
        let tracked =
            Git::at(folder).paths(["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]);
        for some in tracked.unwrap_or_default().chunks(100) {
            git.run(
                ["update-index", "--add", "--remove", "--"]
                    .map(Path::new)
                    .into_iter()
                    .chain(some.iter().map(PathBuf::as_path)),
            )?;
        }
        let tree = git.run(["write-tree"])?;
        Ok(Delivery { revision: tree.clone(), is_commit: false, tree, changed: Vec::new(), is_empty: false })
    }

    /// A commit of the repository in which `folder` lies. `base` is where the task began.
    pub fn commit(&self, folder: &Path, name: &str, base: Option<&str>) -> Result<Delivery> {
        let project = Git::at(folder);
        let revision = project.commit_named(name).ok_or_else(|| {
            let name = quoted(&name.chars().take(100).collect::<String>());
            Failure::new(
                format!("git knows no commit {name}"),
                "Name one, or none to deliver the files as they are.",
            )
        })?;
        // The project may be a folder within its repository.
        let own_tree = project.run(["rev-parse", &format!("{revision}:./")])?;
        let copy = scratch_folder()?;
        let repository = project.run(["rev-parse", "--absolute-git-dir"])?;
        Git::at(copy.path())
            .with("GIT_DIR", repository)
            .with("GIT_WORK_TREE", copy.path())
            .check_out(&own_tree)?;
        let git = self.git(copy.path()).with_own_index()?;
        git.run(["add", "--all", "--force"])?;
        let since = |base| {
            project
                .paths([
                    "diff",
                    "-z",
                    "--name-only",
                    "--no-renames",
                    "--relative",
                    &format!("{base}...{revision}"),
                ])
                .ok()
        };
        let changed = match base.and_then(since) {
            Some(changed) => changed,
            None => project.paths(["ls-tree", "-z", "-r", "--name-only", &revision])?,
        };
        Ok(Delivery {
            revision,
            is_commit: true,
            tree: git.run(["write-tree"])?,
            is_empty: changed.is_empty(),
            changed: changed.iter().map(|path| RoomPath::new(path)).collect(),
        })
    }

    /// Writes the delivered files into an empty folder.
    pub fn check_out(&self, delivery: &Delivery, folder: &Path) -> Result<()> {
        self.git(folder).check_out(&delivery.tree)
    }
}

/// Runs a task's gate on a clean copy. A gate that cannot be run has failed, and says why.
pub fn run_gate(state: &Path, spec: &Spec, delivery: &Delivery, is_wanted: impl Fn() -> bool) -> GateRun {
    let run = || {
        let copy = scratch_folder()?;
        Revisions::open(state)?.check_out(delivery, copy.path())?;
        let mut timed =
            Timed::new("sh", Duration::from_secs(spec.gate_seconds.unwrap_or(GATE_SECONDS).into()))?;
        // The daemon has no umask.
        let script = format!("umask 022; {}", spec.gate.as_deref().unwrap_or_default());
        timed.command().args(["-c", &script]).current_dir(&copy).env("PWD", copy.path());
        let mut output = String::new();
        let outcome = timed.watch(|progress| {
            if let Progress::Stdout(line) | Progress::Stderr(line) = progress {
                output += line;
                output.drain(..output.ceil_char_boundary(output.len().saturating_sub(GATE_OUTPUT_BYTES)));
            }
            if is_wanted() { std::ops::ControlFlow::Continue(()) } else { std::ops::ControlFlow::Break(()) }
        })?;
        Ok(GateRun { ending: outcome.ending, milliseconds: outcome.took.as_millis() as u64, output })
    };
    run().unwrap_or_else(|failure: Failure| GateRun {
        ending: Ending::Exited(127),
        milliseconds: 0,
        output: failure.to_string(),
    })
}
