//! Reaches git's files by their absolute paths, and never through the mount.
//!
//! They may lie anywhere, and may name each other by a path that leads into the mount. So the kernel
//! follows no link here, and a path that enters the project or a mountpoint goes on below the
//! descriptor of the project folder.

use std::ffi::{OsStr, OsString};
use std::fs::{File, Metadata};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

use crate::folder::Folder;
use crate::platform::{self, Pinned};

/// A time in which each source is checked at most once.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Round(u64);

impl Round {
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// Where the project lies, and where it is or may be mounted.
pub struct Places {
    project: PathBuf,
    device: u64,
    entrances: Vec<Entrance>,
}

/// The project folder or a mountpoint.
struct Entrance {
    path: PathBuf,
    /// The device and inode of the folder above, which a bind mount may show at another path too.
    parent: (u64, u64),
}

impl Places {
    pub fn of(folder: &Folder) -> io::Result<Self> {
        let project = platform::path_of(folder.root())?;
        let device = folder.root().metadata()?.dev();
        let entrances = vec![Entrance::at(project.clone())?];
        Ok(Self { project, device, entrances })
    }

    pub fn add_mountpoint(&mut self, mountpoint: &Path) -> io::Result<()> {
        self.entrances.push(Entrance::at(mountpoint.canonicalize()?)?);
        Ok(())
    }
}

impl Entrance {
    fn at(path: PathBuf) -> io::Result<Self> {
        let parent = path.parent().unwrap_or(&path).metadata()?;
        Ok(Self { path, parent: (parent.dev(), parent.ino()) })
    }
}

/// The disk as it is without the mount. All paths are absolute and have no link before their last name.
#[derive(Clone, Copy)]
pub struct Disk<'a> {
    root: &'a File,
    places: &'a Places,
    round: Round,
}

impl<'a> Disk<'a> {
    pub fn new(folder: &'a Folder, places: &'a Places, round: Round) -> Self {
        Self { root: folder.root(), places, round }
    }

    pub fn round(self) -> Round {
        self.round
    }

    pub fn project(self) -> &'a Path {
        &self.places.project
    }

    /// The absolute path of one that is relative to the project folder.
    pub fn absolute(self, path: &Path) -> PathBuf {
        if path.as_os_str().is_empty() { self.project().into() } else { self.project().join(path) }
    }

    pub fn is_on_projects_device(self, path: &Path) -> bool {
        self.metadata(path).is_ok_and(|meta| meta.dev() == self.places.device)
    }

    /// Whether `name` in `folder` is the project folder or a mountpoint of it.
    pub fn is_entrance(self, folder: &Path, name: &OsStr) -> bool {
        let is_parent = |parent| self.metadata(folder).is_ok_and(|meta| (meta.dev(), meta.ino()) == parent);
        let mut entrances = self.places.entrances.iter();
        entrances.any(|entrance| entrance.path.file_name() == Some(name) && is_parent(entrance.parent))
    }

    pub fn metadata(self, path: &Path) -> io::Result<Metadata> {
        Pinned::below(self.root, self.route(path)?)?.metadata()
    }

    pub fn link_target(self, path: &Path) -> io::Result<PathBuf> {
        let target = Pinned::below(self.root, self.route(path)?)?.read_link()?;
        Ok(OsString::from_vec(target).into())
    }

    pub fn open(self, path: &Path) -> io::Result<File> {
        // Without NONBLOCK, a FIFO in the file's place would stop the filesystem.
        let flags = OFlags::RDONLY | OFlags::NONBLOCK;
        Ok(platform::open_below(self.root, self.route(path)?, flags, Mode::empty())?.into())
    }

    /// What to pass with the project's descriptor, which an absolute path does not use.
    fn route(self, path: &Path) -> io::Result<&Path> {
        let is_covered = || self.places.entrances.iter().any(|entrance| path.starts_with(&entrance.path));
        match path.strip_prefix(self.project()) {
            Ok(inside) if inside.as_os_str().is_empty() => Ok(Path::new(".")),
            Ok(inside) => Ok(inside),
            Err(_) if is_covered() => Err(Errno::NOENT.into()),
            Err(_) => Ok(path),
        }
    }
}
