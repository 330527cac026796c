//! One change of the working files, made through the mount, where it is a save like any other.

use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// A file is written under this name and then renamed, so that a kill leaves it whole. The room takes such a
/// name for an editor's backup, and keeps no history of it.
const UNFINISHED: &str = ".agentroom-pull~";

/// Differs once a working file has changed. `None` stands for no file, and for a folder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp(Option<(SystemTime, u64, u32)>);

impl Stamp {
    pub const ABSENT: Self = Self(None);

    pub fn of(path: &Path) -> Self {
        match path.symlink_metadata() {
            Ok(meta) if !meta.is_dir() => {
                Self(meta.modified().ok().map(|time| (time, meta.len(), meta.mode())))
            }
            _ => Self::ABSENT,
        }
    }
}

/// All paths are absolute.
pub struct Step {
    /// The working file, and how it stood when the step was planned.
    pub path: PathBuf,
    pub stamp: Stamp,
    pub action: Action,
}

pub enum Action {
    Delete,
    /// Gives the file the name `at`, and the content of the file or link `source`.
    Put {
        source: PathBuf,
        at: PathBuf,
        changes_mode: bool,
    },
}

impl Step {
    /// Returns false, with nothing changed, if somebody has changed the file since the step was planned.
    pub fn take(&self, top: &Path) -> io::Result<bool> {
        // This read is the base of the save, so what a teammate saves from here on is merged.
        if self.path.symlink_metadata().is_ok_and(|meta| meta.is_file()) {
            File::open(&self.path)?.read_exact(&mut [0]).or_else(ignore_empty)?;
        }
        if Stamp::of(&self.path) != self.stamp {
            return Ok(false);
        }
        match &self.action {
            Action::Delete => fs::remove_file(&self.path)?,
            Action::Put { source, at, changes_mode } => {
                fs::create_dir_all(at.parent().unwrap_or(top))?;
                if *at != self.path {
                    fs::rename(&self.path, at)?;
                    File::open(at)?.read_exact(&mut [0]).or_else(ignore_empty)?;
                }
                put(source, at, *changes_mode)?;
            }
        }
        remove_empty_folders_above(&self.path, top);
        Ok(true)
    }
}

fn ignore_empty(error: io::Error) -> io::Result<()> {
    if error.kind() == io::ErrorKind::UnexpectedEof { Ok(()) } else { Err(error) }
}

fn put(source: &Path, path: &Path, changes_mode: bool) -> io::Result<()> {
    let old = path.symlink_metadata().ok();
    if old.as_ref().is_some_and(|old| old.is_dir()) {
        fs::remove_dir(path)?;
    }
    let unfinished = path.with_file_name(UNFINISHED);
    // A pull that was killed may have left one.
    let _ = fs::remove_file(&unfinished);
    if source.is_symlink() {
        symlink(fs::read_link(source)?, &unfinished)?;
    } else {
        let mode = match old {
            Some(old) if old.is_file() && !changes_mode => old.mode(),
            _ => source.metadata()?.mode(),
        };
        let mut file = File::create_new(&unfinished)?;
        file.set_permissions(Permissions::from_mode(mode))?;
        io::copy(&mut File::open(source)?, &mut file)?;
    }
    fs::rename(unfinished, path)
}

/// As git does, which also spares the folder in which the user stands.
fn remove_empty_folders_above(path: &Path, top: &Path) {
    let here = std::env::current_dir().unwrap_or_default();
    for folder in path.ancestors().skip(1) {
        if folder == top || folder == here || fs::remove_dir(folder).is_err() {
            return;
        }
    }
}
