//! Linux: reaching files below a descriptor without following any link.

use std::ffi::{OsStr, OsString};
use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::{
    self, Access, AtFlags, Dir, FileType, Gid, Mode, OFlags, ResolveFlags, Timestamps, Uid, XattrFlags,
};
use rustix::io::Errno;

use crate::platform::Listed;

pub const NO_ATTRIBUTE: Errno = Errno::NODATA;
/// Opens a folder only to reach what is in it.
pub const TO_SEARCH: OFlags = OFlags::PATH.union(OFlags::DIRECTORY);
/// Opens a new file without a name in a folder.
pub const NAMELESS: Option<OFlags> = Some(OFlags::TMPFILE);

/// A path by which calls that take no descriptor reach an open file.
pub(super) fn proc_path(file: &impl AsRawFd) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// The absolute path of an open folder, without links.
pub fn path_of(folder: &File) -> io::Result<PathBuf> {
    std::fs::read_link(proc_path(folder))
}

pub fn open_below(root: &File, path: &Path, flags: OFlags, mode: Mode) -> io::Result<OwnedFd> {
    Ok(fs::openat2(root, path, flags | OFlags::NOFOLLOW | OFlags::CLOEXEC, mode, ResolveFlags::NO_SYMLINKS)?)
}

/// For the `*at` calls. It need not be readable.
pub fn open_folder_below(root: &File, path: &Path) -> io::Result<OwnedFd> {
    open_below(root, path, TO_SEARCH, Mode::empty())
}

/// Opens an open file again, also one without a name.
pub fn reopen(file: &File, to_write: bool) -> io::Result<File> {
    File::options().read(true).write(to_write).open(proc_path(file))
}

/// Gives a file that was opened with [`NAMELESS`] a name.
pub fn link_nameless(file: &File, folder: &File, name: &OsStr) -> io::Result<()> {
    // The way through `/proc` needs no privilege, unlike `AT_EMPTY_PATH`.
    Ok(fs::linkat(fs::CWD, proc_path(file), folder, name, AtFlags::SYMLINK_FOLLOW)?)
}

/// Whether it is a disk on which a deleted file has no name, even while it is in use.
pub fn is_local_disk(folder: &File) -> bool {
    let local =
        [libc::EXT4_SUPER_MAGIC, libc::XFS_SUPER_MAGIC, libc::BTRFS_SUPER_MAGIC, libc::F2FS_SUPER_MAGIC];
    fs::fstatfs(folder).is_ok_and(|disk| local.contains(&(disk.f_type as _)))
}

pub fn make_node(folder: impl AsFd, name: &OsStr, mode: u32, device: u32) -> rustix::io::Result<()> {
    fs::mknodat(folder, name, FileType::from_raw_mode(mode), Mode::from_raw_mode(mode), device.into())
}

/// Calls `take` until it is full. The disk's own offsets stay valid while entries come and go.
pub fn list(mut dir: Dir, offset: u64, mut take: impl FnMut(Listed) -> bool) -> io::Result<()> {
    dir.seek(offset as i64)?;
    while let Some(entry) = dir.read().transpose()? {
        let name = OsStr::from_bytes(entry.file_name().to_bytes());
        if take(Listed { name, number: entry.ino(), kind: entry.file_type(), next: entry.offset() as u64 }) {
            break;
        }
    }
    Ok(())
}

/// A file itself, also a link or a socket, without opening it.
pub struct Pinned {
    pub(super) file: Arc<File>,
    /// Calls on an open file are quicker than a way through `/proc`.
    is_open: bool,
}

impl From<Arc<File>> for Pinned {
    fn from(file: Arc<File>) -> Self {
        Self { file, is_open: true }
    }
}

impl Pinned {
    pub fn below(root: &File, path: &Path) -> io::Result<Self> {
        Ok(Self {
            file: Arc::new(open_below(root, path, OFlags::PATH, Mode::empty())?.into()),
            is_open: false,
        })
    }

    pub fn metadata(&self) -> io::Result<Metadata> {
        self.file.metadata()
    }

    pub fn read_link(&self) -> io::Result<Vec<u8>> {
        Ok(fs::readlinkat(&self.file, "", Vec::new())?.into_bytes())
    }

    pub fn set_owner(&self, user: Option<u32>, group: Option<u32>) -> io::Result<()> {
        Ok(fs::chownat(
            &self.file,
            "",
            user.map(Uid::from_raw),
            group.map(Gid::from_raw),
            AtFlags::EMPTY_PATH,
        )?)
    }

    pub fn set_permissions(&self, permissions: Permissions) -> io::Result<()> {
        if self.is_open {
            self.file.set_permissions(permissions)
        } else {
            std::fs::set_permissions(proc_path(&self.file), permissions)
        }
    }

    pub fn set_times(&self, times: &Timestamps) -> io::Result<()> {
        Ok(fs::utimensat(&self.file, "", times, AtFlags::EMPTY_PATH)?)
    }

    pub fn check_access(&self, access: Access) -> io::Result<()> {
        Ok(fs::access(proc_path(&self.file), access)?)
    }

    pub fn attribute(&self, name: &OsStr) -> io::Result<Option<Vec<u8>>> {
        if self.is_open {
            xattr::FileExt::get_xattr(&*self.file, name)
        } else {
            xattr::get_deref(proc_path(&self.file), name)
        }
    }

    pub fn attribute_names(&self) -> io::Result<Vec<OsString>> {
        Ok(xattr::list_deref(proc_path(&self.file))?.collect())
    }

    pub fn set_attribute(&self, name: &OsStr, value: &[u8], flags: XattrFlags) -> io::Result<()> {
        Ok(fs::setxattr(proc_path(&self.file), name, value, flags)?)
    }

    pub fn remove_attribute(&self, name: &OsStr) -> io::Result<()> {
        Ok(fs::removexattr(proc_path(&self.file), name)?)
    }
}
