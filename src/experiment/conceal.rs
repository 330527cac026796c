//! Keeps agents from coming across the answers. It is no defence against one that sets out to.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use crate::failure::Result;
use crate::system::deadline::{Ending, Timed};
use crate::system::scratch::scratch;

/// Folders that look empty to a program and to all that it starts.
pub struct Veil {
    /// `None` on a system that does not allow it.
    folders: Option<Vec<PathBuf>>,
}

impl Veil {
    /// One that covers nothing yet. It is tried first, since many systems forbid the namespaces.
    pub fn new() -> Result<Self> {
        let folder = scratch()?;
        let wrapper = Self { folders: Some(vec![folder.path().into()]) }.wrapper()?;
        let mut trial = Timed::new(&wrapper[0], Duration::from_mins(1))?;
        trial.command().args(&wrapper[1..]).arg("true");
        let works = trial.run()?.ending == Ending::Exited(0);
        Ok(Self { folders: if works { Some(Vec::new()) } else { None } })
    }

    pub fn works(&self) -> bool {
        self.folders.is_some()
    }

    pub fn and(&self, more: impl IntoIterator<Item = PathBuf>) -> Self {
        let more = more.into_iter().filter_map(|folder| folder.canonicalize().ok());
        Self { folders: self.folders.as_ref().map(|folders| folders.iter().cloned().chain(more).collect()) }
    }

    /// The words to put before a command.
    pub fn wrapper(&self) -> Result<Vec<OsString>> {
        let Some(folders) = &self.folders else { return Ok(Vec::new()) };
        let start = [std::env::current_exe()?.into(), "conceal".into()];
        Ok(start.into_iter().chain(folders.iter().map(OsString::from)).chain(["--".into()]).collect())
    }
}
