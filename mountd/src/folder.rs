//! The project folder on disk.
//!
//! The mount may lie over it, so everything goes through a descriptor that was opened before, and
//! no symbolic link is ever followed: either would lead into the mount and deadlock.

use std::ffi::{OsStr, OsString};
use std::fs::{File, Metadata};
use std::io::{self, Seek};

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustix::fs::{self, AtFlags, Mode, OFlags, RenameFlags};
use serde::{Deserialize, Serialize};
use xattr::FileExt as _;

use crate::platform::{self, Pinned};
use crate::reaper::Reaper;

/// Where a new version is written before it is renamed into place. One at a time exists.
pub const SAVE_NAME: &str = ".agentroom-save";

/// Tells cheaply that a file has not changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    inode: u64,
    size: u64,
    modified: (i64, i64),
}

impl From<&Metadata> for Stamp {
    fn from(meta: &Metadata) -> Self {
        Self { inode: meta.ino(), size: meta.len(), modified: (meta.mtime(), meta.mtime_nsec()) }
    }
}

/// Where `path` is after `from` was renamed to `to`, if that concerns it.
pub fn moved(path: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    Some(to.iter().chain(path.strip_prefix(from).ok()?).collect())
}

/// Turns "there is nothing at that path" into `None`.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.raw_os_error(), Some(libc::ENOENT | libc::ENOTDIR | libc::ELOOP)) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}

fn or_dot(path: &Path) -> &Path {
    if path.as_os_str().is_empty() { Path::new(".") } else { path }
}

pub struct Folder {
    root: File,
    reaper: Option<Reaper>,
}

/// A name in an open directory, for the `*at` calls.
pub struct Entry<'a> {
    pub dir: File,
    pub name: &'a OsStr,
}

impl<'a> Entry<'a> {
    pub fn below(root: &File, path: &'a Path) -> io::Result<Self> {
        let dir = platform::open_folder_below(root, or_dot(path.parent().unwrap_or(path)))?;
        Ok(Self { dir: dir.into(), name: path.file_name().unwrap_or(".".as_ref()) })
    }
}

impl Folder {
    pub fn new(root: File) -> Self {
        Self { reaper: Reaper::for_disk(&root), root }
    }

    pub fn root(&self) -> &File {
        &self.root
    }

    pub fn open(&self, path: &Path, flags: OFlags, mode: Mode) -> io::Result<File> {
        // Without NONBLOCK, a FIFO that appeared in a file's place would stop the filesystem.
        Ok(platform::open_below(&self.root, or_dot(path), flags | OFlags::NONBLOCK, mode)?.into())
    }

    pub fn open_to_read(&self, path: &Path) -> io::Result<File> {
        self.open(path, OFlags::RDONLY, Mode::empty())
    }

    pub fn entry<'a>(&self, path: &'a Path) -> io::Result<Entry<'a>> {
        Entry::below(&self.root, path)
    }

    pub fn pin(&self, path: &Path) -> io::Result<Pinned> {
        Pinned::below(&self.root, or_dot(path))
    }

    pub fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        self.pin(path)?.metadata()
    }

    pub fn names_in(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let names = fs::Dir::new(self.open(folder, OFlags::DIRECTORY, Mode::empty())?)?
            .map(|entry| Ok(OsStr::from_bytes(entry?.file_name().to_bytes()).to_owned()));
        names.filter(|name| !name.as_ref().is_ok_and(|name| name == "." || name == "..")).collect()
    }

    pub fn read_link(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.pin(path)?.read_link()
    }

    pub fn unlink(&self, path: &Path, flags: AtFlags) -> io::Result<()> {
        let at = self.entry(path)?;
        self.freeing_later(&at, || fs::unlinkat(&at.dir, at.name, flags))
    }

    /// Lets `remove` take the name of a file, and leaves the freeing of it to the reaper.
    fn freeing_later(&self, at: &Entry, remove: impl FnOnce() -> rustix::io::Result<()>) -> io::Result<()> {
        let pinned = self
            .reaper
            .as_ref()
            .and_then(|reaper| Some((reaper, Pinned::below(&at.dir, at.name.as_ref()).ok()?)));
        remove()?;
        pinned.into_iter().for_each(|(reaper, file)| reaper.take(file));
        Ok(())
    }

    pub fn rename(&self, from: &Path, to: &Path, flags: RenameFlags) -> io::Result<()> {
        let (from, to) = (self.entry(from)?, self.entry(to)?);
        self.freeing_later(&to, || fs::renameat_with(from.dir, from.name, &to.dir, to.name, flags))
    }

    /// Makes the folders above `path` again, if a teammate removed them.
    pub fn make_parents(&self, path: &Path) -> io::Result<()> {
        let Some(parent) = path.parent() else { return Ok(()) };
        if if_present(self.pin(parent))?.is_none() {
            self.make_parents(parent)?;
            let at = self.entry(parent)?;
            fs::mkdirat(at.dir, at.name, Mode::from_raw_mode(0o755))?;
        }
        Ok(())
    }

    /// Replaces the file in one step, keeping its mode, owner and extended attributes. Readers
    /// that have the old one open keep it whole.
    pub fn replace(&self, path: &Path, source: Source, modified: SystemTime) -> io::Result<()> {
        self.make_parents(path)?;
        let temporary = path.with_file_name(SAVE_NAME);
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::TRUNC;
        let new = match self.open(&temporary, flags, Mode::from_raw_mode(0o644)) {
            // A file may be writable in a folder that is not.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                return self.overwrite(path, source, 0, modified);
            }
            other => other?,
        };
        let replace = || {
            if let Some(old) = if_present(self.pin(path))? {
                copy_attributes(&old, &new)?;
            }
            source.write_to(&new, 0)?;
            new.set_modified(modified)?;
            self.rename(&temporary, path, RenameFlags::empty())
        };
        replace().inspect_err(|_| self.remove_leftover(path))
    }

    /// Writes into the existing file, of which the first `kept` bytes are right already.
    pub fn overwrite(&self, path: &Path, source: Source, kept: u64, modified: SystemTime) -> io::Result<()> {
        let file = self.open(path, OFlags::WRONLY, Mode::empty())?;
        let len = source.write_to(&file, kept)?;
        if file.metadata()?.len() > len {
            file.set_len(len)?;
        }
        // Only the owner may set a time; for anyone else the write has just set it.
        let _ = file.set_modified(modified);
        Ok(())
    }

    /// Removes what an interrupted `replace` of `path` left behind.
    pub fn remove_leftover(&self, path: &Path) {
        let _ = self.unlink(&path.with_file_name(SAVE_NAME), AtFlags::empty());
    }
}

/// The bytes of a new version.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Bytes(&'a [u8]),
    File(&'a File),
}

impl Source<'_> {
    /// Writes all from `offset` on, and returns the whole length.
    pub fn write_to(self, mut target: &File, offset: u64) -> io::Result<u64> {
        match self {
            Self::Bytes(bytes) => {
                target.write_all_at(&bytes[offset as usize..], offset).map(|()| bytes.len() as u64)
            }
            Self::File(mut file) => {
                file.seek(io::SeekFrom::Start(offset))?;
                target.seek(io::SeekFrom::Start(offset))?;
                Ok(offset + io::copy(&mut file, &mut target)?)
            }
        }
    }
}

fn copy_attributes(old: &Pinned, new: &File) -> io::Result<()> {
    let meta = old.metadata()?;
    if !meta.is_file() {
        return Ok(());
    }
    // As for any editor, an owner or attribute that this user cannot set is no reason to lose a save.
    let _ = std::os::unix::fs::fchown(new, Some(meta.uid()), Some(meta.gid()));
    for name in old.attribute_names().into_iter().flatten() {
        if let Ok(Some(value)) = old.attribute(&name) {
            let _ = new.set_xattr(&name, &value);
        }
    }
    new.set_permissions(meta.permissions())
}
