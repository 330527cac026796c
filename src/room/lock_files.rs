//! Lock files, which only their own tool can make agree with their manifest once either has been merged.

use std::path::Path;

use mountd::Content;

use super::Room;
use crate::path::RoomPath;

/// A lock file, its manifest, and the command that regenerates it with the versions that it has.
const PACKAGERS: [[&str; 3]; 12] = [
    ["package-lock.json", "package.json", "npm install"],
    ["npm-shrinkwrap.json", "package.json", "npm install"],
    ["pnpm-lock.yaml", "package.json", "pnpm install --no-frozen-lockfile"],
    ["yarn.lock", "package.json", "yarn install"],
    ["bun.lock", "package.json", "bun install"],
    ["Cargo.lock", "Cargo.toml", "cargo update --workspace"],
    ["uv.lock", "pyproject.toml", "uv lock"],
    ["poetry.lock", "pyproject.toml", "poetry lock"],
    ["Pipfile.lock", "Pipfile", "pipenv lock"],
    ["go.sum", "go.mod", "go mod tidy"],
    ["Gemfile.lock", "Gemfile", "bundle install"],
    ["composer.lock", "composer.json", "composer update --lock"],
];

impl Room {
    /// The command to run in the folder of a merged file, if that is a lock file or has one.
    pub(super) fn regenerating_command(&self, merged: &RoomPath) -> Option<String> {
        let merged: &Path = merged.as_ref();
        let name = merged.file_name()?;
        // A workspace has one lock file for the manifests below it.
        let exists = |lock: &str| {
            let places = merged.ancestors().skip(1).map(|folder| RoomPath::new(&folder.join(lock)));
            places.filter_map(|place| self.files.content(&place).ok()).any(|found| found != Content::Absent)
        };
        let fits = |[lock, manifest, _]: &[&str; 3]| name == *lock || (name == *manifest && exists(lock));
        PACKAGERS.into_iter().find(fits).map(|[.., command]| command.into())
    }
}
