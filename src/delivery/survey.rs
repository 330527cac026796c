//! Which files belong in a snapshot. `git add` would pass over a folder that is a repository
//! itself, as `cargo new` makes one.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use super::repository::Repository;
use crate::failure::{Failure, Result};

/// Left out even if no `.gitignore` says so.
fn is_no_source(path: &Path) -> bool {
    let is_built = || ["Cargo.toml", "pom.xml"].iter().any(|recipe| path.with_file_name(recipe).exists());
    [".git", "node_modules", ".venv", "__pycache__"].iter().any(|name| path.ends_with(name))
        || (path.ends_with("target") && is_built())
}

fn is_file_or_link(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_file() || found.is_symlink())
}

/// The walk knows neither the rules above its folder nor those that the repository's configuration names.
fn ignored_by_git(repository: &Repository) -> BTreeSet<PathBuf> {
    let listed = repository.paths(&[
        &"ls-files",
        &"-z",
        &"--others",
        &"--ignored",
        &"--exclude-standard",
        &"--directory",
    ]);
    let ignored = BTreeSet::from_iter(listed.unwrap_or_default());
    // A repository that ignores the whole project is not the project's.
    if ignored.contains(Path::new(".")) { BTreeSet::new() } else { ignored }
}

/// Relative to `folder`: those that are not ignored, and those that its repository tracks anyway.
pub fn files(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    let mut walk = WalkBuilder::new(folder);
    walk.hidden(false).ignore(false).parents(false).require_git(false).current_dir(folder);
    let mut files = BTreeSet::new();
    for entry in walk.filter_entry(|entry| !is_no_source(entry.path())).build() {
        match entry {
            Ok(entry) if is_file_or_link(entry.path()) => {
                files.extend(entry.path().strip_prefix(folder).map(Path::to_owned));
            }
            Err(error) if error.io_error().is_none_or(|cause| cause.kind() != ErrorKind::NotFound) => {
                return Err(Failure::new(
                    format!("cannot take a snapshot: {error}"),
                    "Name it in .gitignore.",
                ));
            }
            _ => {}
        }
    }
    let repository = Repository::at(folder);
    let ignored = ignored_by_git(&repository);
    files.retain(|path| !path.ancestors().any(|path| ignored.contains(path)));
    let mut tracked = repository.paths(&[&"ls-files", &"-z"]).unwrap_or_default();
    let is_behind_link = |path: &Path| path.ancestors().skip(1).any(|above| folder.join(above).is_symlink());
    tracked
        .retain(|path| !files.contains(path) && is_file_or_link(&folder.join(path)) && !is_behind_link(path));
    files.extend(tracked);
    Ok(files)
}
