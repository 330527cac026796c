//! The project folder on disk.
//!
//! The mount may lie over it, so everything goes through a descriptor that was opened before, and
//! no symbolic link is ever followed: either would lead into the mount and deadlock.

use std::ffi::{OsStr, OsString};
use std::fs::{File, Metadata};
use std::io::{self, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use rustix::fs::{self, AtFlags, Mode, OFlags, RenameFlags};
use xattr::FileExt as _;

use crate::host::SharedHost;
use crate::platform::{self, Pinned};
use crate::reaper::Reaper;
use crate::stored;

/// Where a new version is written before it is renamed into place. One at a time exists.
pub const SAVE_NAME: &str = ".agentroom-save";
/// For a file that a teammate had deleted, and whose own mode went with it.
const NEW_FILE: Mode = Mode::from_raw_mode(0o644);

/// Tells cheaply that a file has not changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

impl Stamp {
    pub fn size(self) -> u64 {
        self.size
    }
}

impl From<Stamp> for stored::Stamp {
    fn from(Stamp { inode, size, modified }: Stamp) -> Self {
        Self { inode, size, modified }
    }
}

impl From<stored::Stamp> for Stamp {
    fn from(stored::Stamp { inode, size, modified }: stored::Stamp) -> Self {
        Self { inode, size, modified }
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
    host: SharedHost,
    renames_open_files: bool,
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
    pub fn new(root: File, host: SharedHost) -> Self {
        Self {
            reaper: Reaper::for_disk(&root),
            renames_open_files: platform::renames_open_files(&root),
            root,
            host,
        }
    }

    pub fn root(&self) -> &File {
        &self.root
    }

    pub fn open(&self, path: &Path, flags: OFlags, mode: Mode) -> io::Result<File> {
        if flags.intersects(OFlags::CREATE | OFlags::TRUNC) {
            self.host.admit_write()?;
        }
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
        self.host.admit_write()?;
        let Some(reaper) = &self.reaper else { return Ok(remove()?) };
        let pinned = Pinned::below(&at.dir, at.name.as_ref());
        remove()?;
        if let Ok(file) = pinned {
            reaper.take(file);
        }
        Ok(())
    }

    /// Opens a file that is about to lose its name, unless the disk would then keep one for it.
    pub fn hold(&self, path: &Path) -> Option<File> {
        if self.renames_open_files { None } else { self.open_to_read(path).ok() }
    }

    /// Closes a file that may have lost its last name.
    pub fn free_later(&self, file: File) {
        if let Some(reaper) = &self.reaper {
            reaper.take(Arc::new(file).into());
        }
    }

    pub fn rename(&self, from: &Path, to: &Path, flags: RenameFlags) -> io::Result<()> {
        let from = self.entry(from)?;
        let to = self.entry(to)?;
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
    pub fn replace(
        &self,
        path: &Path,
        source: Source,
        modified: SystemTime,
        is_durable: bool,
    ) -> io::Result<Stamp> {
        self.make_parents(path)?;
        let temporary = path.with_file_name(SAVE_NAME);
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::TRUNC;
        let new = match self.open(&temporary, flags, NEW_FILE) {
            // A file may be writable in a folder that is not.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                return self.overwrite(path, source, modified);
            }
            other => other?,
        };
        let replace = || {
            if let Some(old) = if_present(self.pin(path))? {
                copy_attributes(&old, &new)?;
            }
            source.write_to(&new)?;
            new.set_modified(modified)?;
            if is_durable {
                new.sync_all()?;
            }
            let stamp = Stamp::from(&new.metadata()?);
            self.rename(&temporary, path, RenameFlags::empty())?;
            if is_durable {
                self.open(path.parent().unwrap_or(path), OFlags::DIRECTORY, Mode::empty())?.sync_all()?;
            }
            Ok(stamp)
        };
        replace().inspect_err(|_| self.remove_leftover(path))
    }

    pub fn replace_with_link(&self, path: &Path, target: &[u8]) -> io::Result<()> {
        self.make_parents(path)?;
        self.remove_leftover(path);
        let temporary = path.with_file_name(SAVE_NAME);
        let at = self.entry(&temporary)?;
        fs::symlinkat(target, at.dir, at.name)?;
        self.rename(&temporary, path, RenameFlags::empty()).inspect_err(|_| self.remove_leftover(path))
    }

    /// Writes into the existing file.
    pub fn overwrite(&self, path: &Path, source: Source, modified: SystemTime) -> io::Result<Stamp> {
        self.host.admit_write()?;
        let file = self.open(path, OFlags::WRONLY, Mode::empty())?;
        let len = source.write_to(&file)?;
        if file.metadata()?.len() > len {
            file.set_len(len)?;
        }
        stamp_with_time(&file, modified)
    }

    /// Adds all of `source` from `offset` on to the file. What another program appends meanwhile stays.
    pub fn append(
        &self,
        path: &Path,
        source: Source,
        offset: u64,
        modified: SystemTime,
    ) -> io::Result<Stamp> {
        let mut file = self.open(path, OFlags::WRONLY | OFlags::APPEND | OFlags::CREATE, NEW_FILE)?;
        match source {
            Source::Bytes(bytes) => file.write_all(&bytes[offset as usize..])?,
            Source::File(mut source) => {
                source.seek(io::SeekFrom::Start(offset))?;
                io::copy(&mut source, &mut file)?;
            }
        }
        stamp_with_time(&file, modified)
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
    /// Writes it to the start of `target`, and returns its length.
    pub fn write_to(self, mut target: &File) -> io::Result<u64> {
        match self {
            Self::Bytes(bytes) => target.write_all_at(bytes, 0).map(|()| bytes.len() as u64),
            Self::File(mut file) => {
                file.rewind()?;
                target.rewind()?;
                io::copy(&mut file, &mut target)
            }
        }
    }
}

fn stamp_with_time(file: &File, modified: SystemTime) -> io::Result<Stamp> {
    // Only the owner may set a time; for anyone else the write has just set it.
    let _ = file.set_modified(modified);
    Ok(Stamp::from(&file.metadata()?))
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
