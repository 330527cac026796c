//! What the process inside a trial is told. It is the same program, so this has no format to keep.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::failure::Result;

const FILE: &str = "plan";
/// In the trial's folder: all that differs from the base.
pub const UPPER: &str = "upper";

/// Paths are strings of the system, as serde takes no other path that is not UTF-8.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    /// The folder in the store, and HEAD's files in it.
    pub base_folder: OsString,
    pub base: OsString,
    /// The files of the base that the edits delete.
    pub deleted: Vec<OsString>,
    /// Where the relative sources of `lent` start.
    pub beneath: OsString,
    pub lent: Vec<Lent>,
    /// The repository's objects. Where nothing can be mounted they are read at `objects_path`, and never copied.
    pub objects: Lent,
    pub objects_path: OsString,
    /// The top of the repository.
    pub top: OsString,
    /// The room's place in it, and the other paths by which the room is known.
    pub prefix: OsString,
    pub aliases: Vec<OsString>,
    /// The working directory, from the top.
    pub here: OsString,
    pub keep: Option<OsString>,
}

/// A folder that the trial reads as it is, and changes only for itself.
#[derive(Serialize, Deserialize)]
pub struct Lent {
    pub source: OsString,
    /// From the top.
    pub target: OsString,
}

impl Plan {
    pub fn write(&self, folder: &Path) -> Result<()> {
        Ok(fs::write(folder.join(FILE), postcard::to_stdvec(self)?)?)
    }

    pub fn read(folder: &Path) -> Result<Self> {
        Ok(postcard::from_bytes(&fs::read(folder.join(FILE))?)?)
    }
}
