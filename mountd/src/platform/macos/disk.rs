//! macOS: reaching files below a descriptor without following any link.

use std::ffi::{CString, OsStr, OsString};
use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::{self, Access, AtFlags, Gid, Mode, OFlags, Timestamps, Uid, XattrFlags};
use rustix::io::Errno;
use xattr::FileExt;

use super::{checked, within};
pub(crate) use crate::platform::list_by_hash as list;

pub const NO_ATTRIBUTE: Errno = Errno::NOATTR;
/// Opens a folder only to reach what is in it.
pub const TO_SEARCH: OFlags = OFlags::from_bits_retain(libc::O_SEARCH.cast_unsigned());
/// There are no files without a name.
pub const NAMELESS: Option<OFlags> = None;

/// The absolute path of an open folder, without links.
pub fn path_of(folder: &File) -> io::Result<PathBuf> {
    Ok(OsStr::from_bytes(fs::getpath(folder)?.as_bytes()).into())
}

pub fn open_below(root: &File, path: &Path, flags: OFlags, mode: Mode) -> io::Result<OwnedFd> {
    let no_links = OFlags::from_bits_retain(libc::O_NOFOLLOW_ANY.cast_unsigned());
    Ok(fs::openat(root, path, flags | no_links | OFlags::CLOEXEC, mode)?)
}

/// For the `*at` calls. It need not be readable.
pub fn open_folder_below(root: &File, path: &Path) -> io::Result<OwnedFd> {
    open_below(root, path, TO_SEARCH, Mode::empty())
}

/// A file without a name cannot be opened again, so this is the same open file.
pub fn reopen(file: &File, _to_write: bool) -> io::Result<File> {
    file.try_clone()
}

pub fn link_nameless(_: &File, _folder: &File, _: &OsStr) -> io::Result<()> {
    Err(Errno::NOTSUP.into())
}

/// A pin is only a name here, so it keeps no file from being freed.
pub fn is_local_disk(_: &File) -> bool {
    false
}

pub fn make_node(folder: impl AsFd, name: &OsStr, mode: u32, device: u32) -> rustix::io::Result<()> {
    let folder = folder.as_fd().as_raw_fd();
    let mode = mode as libc::mode_t;
    let name = CString::new(name.as_bytes()).map_err(|_| Errno::INVAL)?;
    // SAFETY: the descriptor is open, and the name ends in a NUL and outlives the call.
    let made = checked(unsafe {
        match mode & libc::S_IFMT {
            libc::S_IFIFO => libc::mkfifoat(folder, name.as_ptr(), mode & !libc::S_IFMT),
            _ => libc::mknodat(folder, name.as_ptr(), mode, device.cast_signed()),
        }
    });
    made.map_err(|error| Errno::from_io_error(&error).unwrap_or(Errno::IO))
}

/// A file itself, also a link or a socket. There is no `O_PATH`, so it is held by its folder.
pub enum Pinned {
    Named(OwnedFd, OsString),
    Open(Arc<File>),
}

impl From<Arc<File>> for Pinned {
    fn from(file: Arc<File>) -> Self {
        Self::Open(file)
    }
}

const ITSELF: AtFlags = AtFlags::SYMLINK_NOFOLLOW;

impl Pinned {
    pub fn below(root: &File, path: &Path) -> io::Result<Self> {
        let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty());
        let folder = open_folder_below(root, parent.unwrap_or(".".as_ref()))?;
        let name = path.file_name().unwrap_or(".".as_ref());
        fs::statat(&folder, name, ITSELF)?;
        Ok(Self::Named(folder, name.into()))
    }

    pub fn metadata(&self) -> io::Result<Metadata> {
        match self {
            Self::Named(folder, name) => within(folder, || std::fs::symlink_metadata(name)),
            Self::Open(file) => file.metadata(),
        }
    }

    pub fn read_link(&self) -> io::Result<Vec<u8>> {
        match self {
            Self::Named(folder, name) => Ok(fs::readlinkat(folder, name, Vec::new())?.into_bytes()),
            Self::Open(_) => Err(Errno::INVAL.into()),
        }
    }

    pub fn set_owner(&self, user: Option<u32>, group: Option<u32>) -> io::Result<()> {
        let user = user.map(Uid::from_raw);
        let group = group.map(Gid::from_raw);
        Ok(match self {
            Self::Named(folder, name) => fs::chownat(folder, name, user, group, ITSELF),
            Self::Open(file) => fs::fchown(file, user, group),
        }?)
    }

    pub fn set_permissions(&self, permissions: Permissions) -> io::Result<()> {
        match self {
            Self::Named(folder, name) => {
                Ok(fs::chmodat(folder, name, Mode::from_raw_mode(permissions.mode() as _), ITSELF)?)
            }
            Self::Open(file) => file.set_permissions(permissions),
        }
    }

    pub fn set_times(&self, times: &Timestamps) -> io::Result<()> {
        Ok(match self {
            Self::Named(folder, name) => fs::utimensat(folder, name, times, ITSELF),
            Self::Open(file) => fs::futimens(file, times),
        }?)
    }

    pub fn check_access(&self, access: Access) -> io::Result<()> {
        match self {
            Self::Named(folder, name) => Ok(fs::accessat(folder, name, access, ITSELF)?),
            Self::Open(_) => Ok(()),
        }
    }

    pub fn attribute(&self, attribute: &OsStr) -> io::Result<Option<Vec<u8>>> {
        match self {
            Self::Named(folder, name) => within(folder, || xattr::get(name, attribute)),
            Self::Open(file) => file.get_xattr(attribute),
        }
    }

    pub fn attribute_names(&self) -> io::Result<Vec<OsString>> {
        let names = match self {
            Self::Named(folder, name) => within(folder, || xattr::list(name)),
            Self::Open(file) => file.list_xattr(),
        };
        Ok(names?.collect())
    }

    pub fn set_attribute(&self, attribute: &OsStr, value: &[u8], flags: XattrFlags) -> io::Result<()> {
        // The kernel passes on flags of its own, which it refuses from a program.
        let flags = flags & (XattrFlags::CREATE | XattrFlags::REPLACE);
        match self {
            Self::Named(folder, name) => within(folder, || Ok(fs::lsetxattr(name, attribute, value, flags)?)),
            Self::Open(file) => Ok(fs::fsetxattr(file, attribute, value, flags)?),
        }
    }

    pub fn remove_attribute(&self, attribute: &OsStr) -> io::Result<()> {
        match self {
            Self::Named(folder, name) => within(folder, || xattr::remove(name, attribute)),
            Self::Open(file) => file.remove_xattr(attribute),
        }
    }
}
