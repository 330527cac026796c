//! On a disk that ignores case, a file has one document however its name is typed.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use rustix::fs::RenameFlags;

use super::Fs;
use super::nodes::Link;
use crate::error::Result;
use crate::identity::Thread;

/// The name in another case. `None` if it has no ASCII letter.
fn recased(name: &OsStr) -> Option<OsString> {
    [name.to_ascii_lowercase(), name.to_ascii_uppercase()].into_iter().find(|other| other != name)
}

fn folded(name: &OsStr) -> String {
    name.to_string_lossy().to_lowercase()
}

impl Fs {
    /// The name as the disk has it.
    pub(super) fn spelt(&mut self, link: &Link) -> Link {
        match self.find_spelling(link) {
            Some(name) => Link { parent: link.parent, name },
            None => link.clone(),
        }
    }

    /// Each folder may differ in whether it ignores case, and the first name in it with a letter tells.
    fn find_spelling(&mut self, link: &Link) -> Option<OsString> {
        let ignores_case = self.nodes.inode(link.parent).ok()?.ignores_case;
        let is_spelt_right = match ignores_case {
            Some(false) => true,
            Some(true) => self.nodes.child(link).is_some(),
            None => false,
        };
        if is_spelt_right {
            return None;
        }
        let path = self.nodes.path_of(link).ok()?;
        self.workspace.folder().pin(&path).ok()?;
        let Some(other) = recased(&link.name) else {
            // Other letters have cases too, but not every such disk folds them.
            return if ignores_case == Some(true) { self.only_name_like(&path) } else { None };
        };
        let has_other = self.workspace.folder().pin(&path.with_file_name(other)).is_ok();
        let spelling = if has_other { self.only_name_like(&path) } else { None };
        // Two spellings that both exist and are listed as one are one file.
        self.nodes.inode_mut(link.parent).ok()?.ignores_case = Some(spelling.is_some());
        spelling
    }

    /// The name in the file's folder that differs from its own at most in case, if there is just one.
    fn only_name_like(&self, path: &Path) -> Option<OsString> {
        let wanted = folded(path.file_name()?);
        let mut alike = self.workspace.folder().names_in(path.parent()?).ok()?;
        alike.retain(|name| folded(name) == wanted);
        if alike.len() == 1 { alike.pop() } else { None }
    }

    /// A rename that changes only the case.
    pub(super) fn respell(&mut self, thread: Thread, from: &Link, to: &Link) -> Result<()> {
        let source = self.nodes.path_of(from)?;
        let target = self.nodes.path_of(to)?;
        if self.is_plain(&source) {
            self.workspace.rename_plain(&source, &target, RenameFlags::empty())?;
        } else {
            let caller = self.caller(thread);
            self.workspace.rename_at_once(&source, &target, RenameFlags::empty(), caller)?;
        }
        self.nodes.rename(from, to);
        Ok(())
    }
}
