//! Why something from another machine cannot be put into the project folder.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::io::Errno;

use crate::error::Error;
use crate::folder::{SAVE_NAME, if_present};
use crate::history::content::KEEP_LIMIT;
use crate::rules::Class;
use crate::workspace::Workspace;

pub enum Hindrance {
    /// It can be in a moment.
    Busy,
    /// What follows the path in a sentence.
    Lasting(String),
    /// A disk or the store has failed.
    Failure(Error),
}

pub type Attempt<T = ()> = Result<T, Hindrance>;

impl Hindrance {
    pub fn lasting(reason: &str) -> Self {
        Self::Lasting(reason.into())
    }

    pub fn too_large() -> Self {
        Self::Lasting(format!("is over {} MiB or unreadable", KEEP_LIMIT >> 20))
    }
}

impl From<Error> for Hindrance {
    fn from(error: Error) -> Self {
        let may_pass = [Errno::IO, Errno::NOSPC, Errno::DQUOT, Errno::MFILE].contains(&error.errno());
        match error {
            Error::Io(_) | Error::Store(_) if may_pass => Self::Failure(error),
            _ => Self::Lasting(format!("cannot be written: {error}")),
        }
    }
}

impl From<io::Error> for Hindrance {
    fn from(error: io::Error) -> Self {
        Error::from(error).into()
    }
}

/// A path that stays inside the project and out of git's folder, however a disk spells that.
pub fn safe_path(given: &OsStr) -> Attempt<PathBuf> {
    let is_safe = |name: &[u8]| {
        let visible = Vec::from_iter(name.iter().filter(|byte| byte.is_ascii()).map(u8::to_ascii_lowercase));
        !matches!(name, b"" | b"." | b"..")
            && !name.contains(&0)
            && visible != b".git"
            && name != SAVE_NAME.as_bytes()
    };
    if given.is_empty() || given.as_bytes().split(|&byte| byte == b'/').all(is_safe) {
        Ok(given.into())
    } else {
        Err(Hindrance::lasting("is no path inside the project"))
    }
}

impl Workspace {
    /// Fails unless a file, or else a folder, may be put at `path`.
    pub(super) fn check_place(&mut self, path: &Path, is_folder: bool) -> Attempt {
        let mut above = Vec::from_iter(path.ancestors().skip(1));
        while let Some(folder) = above.pop() {
            match if_present(self.folder.metadata(folder))? {
                Some(meta) if !meta.is_dir() => {
                    return Err(Hindrance::lasting("lies below a file or a link"));
                }
                Some(_) => {}
                None => break,
            }
        }
        let class = if is_folder { self.folder_class(path) } else { self.class(path) };
        if class == Class::Plain {
            return Err(Hindrance::lasting("is ignored by git"));
        }
        if self.is_spelt_otherwise(path)? {
            return Err(Hindrance::lasting("differs only in case from another name"));
        }
        match if_present(self.folder.metadata(path))? {
            Some(meta) if meta.is_dir() && !is_folder => Err(Hindrance::lasting("is a folder")),
            Some(meta) if !meta.is_dir() && is_folder => Err(Hindrance::lasting("is a file")),
            _ => Ok(()),
        }
    }

    /// Whether the disk takes `path` for something that has another name.
    pub(super) fn is_spelt_otherwise(&self, path: &Path) -> Attempt<bool> {
        if self.store().file_at(path)?.is_some_and(|file| file.stamp.is_some()) {
            return Ok(false);
        }
        for (name, folder) in path.ancestors().filter_map(|part| part.file_name().zip(part.parent())) {
            // Only a disk that folds names finds both, which spares the others the listing.
            let is_found = |name: &OsStr| self.folder.pin(&folder.join(name)).is_ok();
            let may_fold = is_found(&name.to_ascii_uppercase()) && is_found(&name.to_ascii_lowercase());
            if may_fold && !self.folder.names_in(folder)?.iter().any(|other| other == name) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
