//! The JSON files of tasks and runs, each of which states the version of its format.

use std::fs;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::failure::{Failure, Result};

/// The field `version`. It reads only as the one version that there is so far.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub struct Version;

impl From<Version> for u32 {
    fn from(_: Version) -> Self {
        1
    }
}

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(found: u32) -> Result<Self, String> {
        let known = u32::from(Self);
        if found != known {
            return Err(format!(
                "this agentroom knows format version {known}, not {found}, and may need an upgrade"
            ));
        }
        Ok(Self)
    }
}

pub fn read_text(path: &Path) -> Result<String> {
    let text = fs::read_to_string(path).map_err(|error| {
        Failure::new(format!("cannot read {}: {error}", path.display()), "It must be a text file in UTF-8.")
    })?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

/// `fix` is the advice for a file that is there but faulty.
pub fn read<T: DeserializeOwned>(path: &Path, fix: &str) -> Result<T> {
    serde_json::from_str(&read_text(path)?)
        .map_err(|error| Failure::new(format!("{} is faulty: {error}", path.display()), fix))
}

/// A crash leaves the old file or the new one.
pub fn write(path: &Path, value: &impl Serialize) -> Result<()> {
    let partial = path.with_extension(format!("{}.part", std::process::id()));
    write_bytes(&partial, serde_json::to_string_pretty(value)? + "\n")?;
    fs::rename(&partial, path).map_err(|error| Failure::cannot_write(path, error))
}

pub fn write_bytes(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    folder.and_then(|()| fs::write(path, bytes)).map_err(|error| Failure::cannot_write(path, error))
}
