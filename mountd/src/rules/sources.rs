//! Reads files, and remembers enough of each to tell cheaply that reading again would give the same.

use std::ffi::{OsStr, OsString};
use std::fs::{FileType, Metadata};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::disk::{Disk, Round};
use crate::folder::Stamp;

/// As in Linux.
const MOST_LINKS: usize = 40;
/// Git passes over a longer file of patterns too.
const LONGEST_RULE_FILE: u64 = 100 << 20;
/// Files get their times from a clock that may tick only every 10 ms, so one that changed within
/// this time can change again and keep them.
const COARSE_TIME: Duration = Duration::from_millis(20);

/// The files, present or not, from which something was worked out.
pub struct Sources {
    found: Vec<(PathBuf, Found)>,
    checked: Round,
}

#[derive(PartialEq)]
enum Found {
    Nothing(io::ErrorKind),
    /// Its contents do not matter.
    Kind(FileType),
    Version(Stamp, (i64, i64)),
    /// To be read again at the next check.
    Doubtful,
}

impl Found {
    fn version(meta: &Metadata) -> Self {
        Self::Version(meta.into(), (meta.ctime(), meta.ctime_nsec()))
    }

    fn is_still(&self, now: io::Result<Metadata>) -> bool {
        match now {
            Ok(meta) => *self == Self::Kind(meta.file_type()) || *self == Self::version(&meta),
            Err(error) => *self == Self::Nothing(error.kind()),
        }
    }
}

impl Sources {
    pub fn are_unchanged(&self, disk: Disk) -> bool {
        self.found.iter().all(|(path, found)| found.is_still(disk.metadata(path)))
    }

    pub fn are_unchanged_this_round(&mut self, disk: Disk) -> bool {
        if self.checked != disk.round() && !self.are_unchanged(disk) {
            return false;
        }
        self.checked = disk.round();
        true
    }

    pub fn has_name(&self, name: &OsStr) -> bool {
        let has_name = |path: &Path| {
            let rest = path.as_os_str().as_bytes().strip_suffix(name.as_bytes());
            rest.is_some_and(|rest| rest.ends_with(b"/"))
        };
        self.found.iter().any(|(path, _)| has_name(path))
    }
}

/// Looks at the disk, and notes each look as a source.
pub struct Reader<'a> {
    disk: Disk<'a>,
    found: Vec<(PathBuf, Found)>,
}

impl<'a> Reader<'a> {
    pub fn new(disk: Disk<'a>) -> Self {
        Self { disk, found: Vec::new() }
    }

    pub fn disk(&self) -> Disk<'a> {
        self.disk
    }

    pub fn finish(self) -> Sources {
        Sources { found: self.found, checked: self.disk.round() }
    }

    fn look(&mut self, path: &Path, describe: impl FnOnce(&Metadata) -> Found) -> Option<Metadata> {
        let meta = self.disk.metadata(path);
        let found = match &meta {
            Ok(meta) => describe(meta),
            Err(error) => Found::Nothing(error.kind()),
        };
        self.found.push((path.into(), found));
        meta.ok()
    }

    pub fn kind(&mut self, path: &Path) -> Option<FileType> {
        let meta = self.look(path, |meta| Found::Kind(meta.file_type()))?;
        Some(meta.file_type())
    }

    /// Makes a source of a file that is only ever replaced by a rename, which its inode shows.
    pub fn depend_on(&mut self, path: &Path) -> Option<Metadata> {
        self.look(path, Found::version)
    }

    /// The bytes of such a file.
    pub fn read_replaced(&mut self, path: &Path) -> Option<Vec<u8>> {
        let meta = self.depend_on(path)?;
        self.contents(path, &meta)
    }

    /// The bytes of a file that may be edited in place. As for git, a link in its place gives none.
    pub fn read(&mut self, path: &Path) -> Option<Vec<u8>> {
        let describe = |meta: &Metadata| if is_fresh(meta) { Found::Doubtful } else { Found::version(meta) };
        let meta = self.look(path, describe)?;
        if meta.len() > LONGEST_RULE_FILE {
            tracing::warn!("{path:?} is too long, and its rules do not count");
            return None;
        }
        self.contents(path, &meta)
    }

    /// Like `read`, for a path that may have links anywhere.
    pub fn read_through_links(&mut self, path: &Path) -> Option<Vec<u8>> {
        let path = self.resolve(path)?;
        self.read(&path)
    }

    fn contents(&mut self, path: &Path, meta: &Metadata) -> Option<Vec<u8>> {
        if !meta.is_file() {
            return None;
        }
        let mut bytes = Vec::new();
        let Err(error) = self.disk.open(path).and_then(|mut file| file.read_to_end(&mut bytes)) else {
            return Some(bytes);
        };
        // New permissions show in the file's times. The end of any other trouble does not.
        if error.kind() != io::ErrorKind::PermissionDenied {
            self.found.push((path.into(), Found::Doubtful));
        }
        tracing::debug!("cannot read {path:?}: {error}");
        None
    }

    /// Where an absolute path leads, whether or not anything is there. `None` if links go in a circle.
    pub fn resolve(&mut self, path: &Path) -> Option<PathBuf> {
        let mut resolved = PathBuf::new();
        let mut ahead: Vec<OsString> = path.iter().rev().map(OsString::from).collect();
        let mut links = 0;
        while let Some(name) = ahead.pop() {
            match name.as_bytes() {
                b"/" => resolved = name.into(),
                b"." => {}
                b".." => _ = resolved.pop(),
                _ if self.disk.is_entrance(&resolved, &name) => resolved = self.disk.project().into(),
                _ => {
                    resolved.push(name);
                    if let Ok(target) = self.disk.link_target(&resolved) {
                        self.depend_on(&resolved);
                        resolved.pop();
                        ahead.extend(target.iter().rev().map(OsString::from));
                        links += 1;
                    }
                }
            }
            if links > MOST_LINKS {
                return None;
            }
        }
        Some(resolved)
    }
}

fn is_fresh(meta: &Metadata) -> bool {
    let changed = Duration::new(meta.ctime().max(0) as u64, meta.ctime_nsec() as u32);
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    now.abs_diff(changed) < COARSE_TIME
}
