//! Gives a trial's files the times with which a build takes no output for current that was made from other text.
//!
//! The ignored folders hold what was built from the room's files. So a file that is as the room has it gets the room's
//! time, which is also new if a teammate changed it and changed it back. Any other file is stamped now.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Bench;
use super::files::{copy_all, set_time};
use super::snapshot::{Chosen, Snapshot};
use crate::edits::git::tree::Mode;
use crate::failure::Result;

fn modified(path: &Path) -> Option<SystemTime> {
    path.symlink_metadata().and_then(|meta| meta.modified()).ok()
}

/// The sources that one wildcard would find.
fn family(path: &Path) -> (Option<&Path>, Option<&OsStr>) {
    (path.parent(), path.extension())
}

impl Bench<'_> {
    /// `upper` has the changed files. It gets a copy of each file of the `base` whose time has to be another.
    pub(super) fn stamp(
        &self,
        snapshot: &Snapshot,
        chosen: &Chosen,
        base: &Path,
        upper: &Path,
    ) -> Result<()> {
        let now = SystemTime::now();
        let unchanged = snapshot.tree.iter().filter(|(path, _)| !chosen.changes.contains_key(*path));
        let changed = chosen.changes.iter().filter_map(|(path, entry)| Some((path, entry.as_ref()?)));
        let files = unchanged.chain(changed).filter(|(_, entry)| entry.mode != Mode::Submodule);

        let is_in_trial = |path: &PathBuf| {
            chosen.changes.get(path).map_or(snapshot.tree.contains_key(path), Option::is_some)
        };
        let only_in_room = chosen
            .differing
            .iter()
            .filter(|path| !is_in_trial(path) && modified(&self.working_file(path)).is_some());
        // A build that finds its sources by a wildcard has linked the teammate's extra one.
        let incomplete: HashSet<_> = only_in_room.map(|path| family(path)).collect();
        let differing: HashSet<&PathBuf> = chosen.differing.iter().chain(chosen.changes.keys()).collect();

        for (path, _) in files {
            let is_changed = chosen.changes.contains_key(path);
            let own = if is_changed { upper.join(path) } else { base.join(path) };
            let Some(own_time) = modified(&own) else { continue };
            let working = self.working_file(path);
            let is_as_in_room = !differing.contains(path) || fs::read(&own).ok() == fs::read(&working).ok();
            let time = modified(&working)
                .filter(|_| is_as_in_room && !incomplete.contains(&family(path)))
                .unwrap_or(now);
            if time == own_time {
                continue;
            }
            let copy = upper.join(path);
            if !is_changed {
                fs::create_dir_all(copy.parent().unwrap_or(upper))?;
                copy_all(&own, &copy)?;
            }
            set_time(&copy, time)?;
        }
        Ok(())
    }
}
