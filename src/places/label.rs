use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// What a mount answers when it is asked which room it is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Label {
    #[serde(with = "any_path")]
    pub project: PathBuf,
    #[serde(with = "any_path")]
    pub mountpoint: PathBuf,
    #[serde(with = "any_path")]
    pub state: PathBuf,
    pub pid: u32,
}

/// JSON has no way to write a path that is not UTF-8 as a string.
mod any_path {
    use std::ffi::OsString;
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        path.as_os_str().serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        OsString::deserialize(deserializer).map(PathBuf::from)
    }
}
