//! Differences as a patch. git writes it, since git is to read it: names, modes, links and binary data.

use super::apply::put;
use crate::failure::{Failure, Result};
use crate::protocol::Difference;
use crate::system::git::Git;
use crate::system::scratch::scratch;

pub fn patch(differences: &[Difference]) -> Result<Vec<u8>> {
    let folder = scratch()?;
    let [old, new] = ["a", "b"].map(|side| folder.path().join(side));
    std::fs::create_dir(&old)?;
    std::fs::create_dir(&new)?;
    for Difference { path, before, after, mode, .. } in differences {
        if [before, after].contains(&&mountd::Content::Unkept) {
            eprintln!(
                "agentroom: {}",
                Failure::new(format!("{path} is too large for the history"), "It is left out.")
            );
        } else {
            put(&old.join(path), before, *mode | 0o600)?;
            put(&new.join(path), after, *mode | 0o600)?;
        }
    }
    let git = Git::at(folder.path()).with("GIT_CONFIG_GLOBAL", "/dev/null").with("GIT_CONFIG_NOSYSTEM", "1");
    let git = git.with("GIT_CEILING_DIRECTORIES", folder.path().parent().unwrap_or(folder.path()));
    git.exchange(
        &[&"diff", &"--no-index", &"--no-prefix", &"--no-renames", &"--no-ext-diff", &"--binary", &"a", &"b"],
        &[],
        &[0, 1],
    )
}
