//! How a project was last mounted, so that `exec` can do so again.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::label::{Label, any_path};
use crate::failure::Result;

/// In the state folder.
const FILE: &str = "mount.json";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct LastMount {
    format: u32,
    #[serde(with = "any_path")]
    pub project: PathBuf,
    #[serde(with = "any_path")]
    pub mountpoint: PathBuf,
    /// Of `agentroom mount`.
    pub options: Vec<String>,
}

impl LastMount {
    pub fn new(label: &Label, options: Vec<String>) -> Self {
        Self { format: FORMAT, project: label.project.clone(), mountpoint: label.mountpoint.clone(), options }
    }

    /// For a project whose last mount, by the first release, has left no record.
    pub fn over_itself(project: &Path) -> Self {
        Self { format: FORMAT, project: project.into(), mountpoint: project.into(), options: Vec::new() }
    }

    pub fn store(&self, state: &Path) -> Result<()> {
        super::store_json(&state.join(FILE), self)
    }

    /// Among the state folders in `states`, that of the innermost project or mountpoint at or above `place`.
    pub fn around(place: &Path, states: &Path) -> Option<Self> {
        let stored =
            fs::read_dir(states).ok()?.flatten().filter_map(|state| fs::read(state.path().join(FILE)).ok());
        let mounts = stored.filter_map(|json| serde_json::from_slice::<Self>(&json).ok());
        let known = mounts.filter(|mount| mount.format == FORMAT && mount.project.is_dir());
        let distance =
            |mount: &Self| place.ancestors().position(|up| up == mount.project || up == mount.mountpoint);
        let around = known.filter_map(|mount| Some((distance(&mount)?, mount)));
        around.min_by_key(|(distance, _)| *distance).map(|(_, mount)| mount)
    }
}
