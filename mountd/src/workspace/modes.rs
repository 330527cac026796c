//! A change of mode is no save, but a commit has to know whose it is.

use std::path::Path;

use super::Workspace;
use super::sequence::Step;
use crate::error::Result;
use crate::identity::Caller;
use crate::rules::Class;

impl Workspace {
    /// To be called when `by` has made the file at `path` executable, or no longer so.
    pub fn note_mode_change(&mut self, path: &Path, by: Caller, is_executable: bool) -> Result<()> {
        // A new file goes into a commit with its mode. Most are temporary ones, which get the mode of the
        // file that they are about to replace.
        let is_own_new_file = self.taken_by(path, &Step::Created).is_some_and(|it| it.agent == by.agent);
        if is_own_new_file || self.class(path) == Class::Plain {
            return Ok(());
        }
        self.history.note_mode_change(path, by, is_executable)
    }
}
