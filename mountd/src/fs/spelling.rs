//! On a disk that ignores case, a file has one document however its name is typed.

use std::ffi::OsString;

use super::nodes::Link;
use super::{Fs, Thread};
use crate::error::Result;
use crate::workspace::Class;

impl Fs {
    /// The name as the disk has it. Each folder may differ, and the first name in it with a letter tells.
    pub(super) fn spelt(&mut self, link: &Link) -> Link {
        self.find_spelling(link).map_or_else(|| link.clone(), |name| Link { parent: link.parent, name })
    }

    fn find_spelling(&mut self, link: &Link) -> Option<OsString> {
        let ignores_case = self.nodes.inode(link.parent).ok()?.ignores_case;
        if ignores_case == Some(false) || (ignores_case.is_some() && self.nodes.child(link).is_some()) {
            return None;
        }
        let (path, folder) = (self.nodes.path_of(link).ok()?, self.workspace.folder());
        folder.pin(&path).ok()?;
        let other = [link.name.to_ascii_lowercase(), link.name.to_ascii_uppercase()]
            .into_iter()
            .find(|it| *it != link.name);
        let mut alike = Vec::new();
        if other
            .as_ref()
            .map_or(ignores_case.is_some(), |other| folder.pin(&path.with_file_name(other)).is_ok())
        {
            let folded = link.name.to_string_lossy().to_lowercase();
            alike = folder.names_in(path.parent()?).ok()?;
            alike.retain(|name| name.to_string_lossy().to_lowercase() == folded);
        }
        if other.is_some() {
            self.nodes.inode_mut(link.parent).ok()?.ignores_case = Some(alike.len() == 1);
        }
        alike.pop().filter(|_| alike.is_empty())
    }

    /// A rename that changes only the case.
    pub(super) fn respell(&mut self, thread: Thread, from: &Link, to: &Link) -> Result<()> {
        let (source, target) = (self.nodes.path_of(from)?, self.nodes.path_of(to)?);
        let caller = (self.workspace.class(&source) != Class::Plain).then(|| self.caller(thread));
        let flags = rustix::fs::RenameFlags::empty();
        match caller {
            Some(caller) => self.workspace.rename_at_once(&source, &target, flags, caller)?,
            None => self.workspace.rename_plain(&source, &target, flags)?,
        }
        self.nodes.rename(from, to, false);
        Ok(())
    }
}
