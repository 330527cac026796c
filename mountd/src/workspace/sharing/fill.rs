//! A guest fills its empty folder with the home's batches. It only makes what is not there, and leaves
//! whatever is in the way to `adopt`.

use std::ffi::OsString;
use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, Mode, OFlags};

use super::hindrance::safe_path;
use super::messages::{Batch, Item, shared_mode};
use crate::agent::AgentId;
use crate::clock::Moment;
use crate::error::Result;
use crate::folder::Stamp;
use crate::history::content::Content;
use crate::history::{Crossing, FirstVersion, Save, Tracked};
use crate::identity::Caller;
use crate::numbers::Revision;
use crate::rules::Class;
use crate::workspace::Workspace;

/// A batch with all that can be worked out before the workspace is held.
pub struct Filling {
    change: u64,
    parts: Vec<(PathBuf, Part)>,
    rest: Vec<OsString>,
}

enum Part {
    Folder { mode: u32 },
    File(FirstVersion),
    Withheld,
}

impl Filling {
    pub fn new(Batch { change, items, rest }: Batch) -> Result<Self> {
        let mut parts = Vec::new();
        for (path, item) in items {
            let Ok(path) = safe_path(&path) else { continue };
            let part = match item {
                Item::Folder { mode } => Part::Folder { mode },
                Item::File { content: content @ (Content::Text(_) | Content::Blob(_)), mode } => {
                    Part::File(FirstVersion::new(content, mode & 0o777 | 0o400)?)
                }
                _ => Part::Withheld,
            };
            parts.push((path, part));
        }
        Ok(Self { change, parts, rest })
    }
}

impl Workspace {
    /// Returns how many files it has made, and the paths that are still to be gathered.
    pub fn fill(&mut self, Filling { change, parts, mut rest }: Filling) -> Result<(usize, Vec<OsString>)> {
        // After a crash, these rows tell the home's files from ones that were made here.
        let paths = parts.iter().filter(|(_, part)| matches!(part, Part::File(_))).map(|(path, _)| &**path);
        let mut rows = self.history.files_or_new(paths)?.into_iter();
        let mut made = Vec::new();
        let mut left: Vec<PathBuf> = Vec::new();
        for (path, part) in parts {
            let row = if matches!(part, Part::File(_)) { rows.next() } else { None };
            if left.last().is_some_and(|above| path.starts_with(above)) {
                continue;
            }
            let is_made = match (part, row) {
                (Part::Folder { mode }, _) => {
                    self.check_place(&path, true).is_ok() && self.put_folder(&path, mode).is_ok()
                }
                (Part::File(version), Some(mut file)) => {
                    file.stamp = self.make_file(&file, &version);
                    let is_made = file.stamp.is_some();
                    made.extend(is_made.then_some((file, version)));
                    is_made
                }
                _ => false,
            };
            if !is_made {
                left.push(path);
            }
        }
        self.history.add_first_versions(&made, change)?;
        for path in &left {
            self.sharing.visit.want(path);
        }
        rest.retain(|path| left.last().is_none_or(|above| !Path::new(path).starts_with(above)));
        if let Some((file, _)) = made.last() {
            self.sharing.visit.last_filled = file.path.clone();
        }
        Ok((made.len(), rest))
    }

    /// `None` if it has not made it.
    fn make_file(&mut self, file: &Tracked, version: &FirstVersion) -> Option<Stamp> {
        if file.head != Revision::NONE || self.class(&file.path) == Class::Plain {
            return None;
        }
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL;
        let mut new = self.folder.open(&file.path, flags, Mode::from_raw_mode(version.mode as _)).ok()?;
        self.rules.note_changed(&file.path);
        let mut write = || -> Result<Stamp> {
            new.write_all(version.content.bytes().unwrap_or_default())?;
            let meta = new.metadata()?;
            if shared_mode(&meta) != Some(version.mode) {
                new.set_permissions(Permissions::from_mode(version.mode))?;
            }
            Ok(Stamp::from(&meta))
        };
        write().inspect_err(|_| drop(self.folder.unlink(&file.path, AtFlags::empty()))).ok()
    }

    /// Records the files of a batch that was cut short, whole or not, as the home's. They then give way to its word.
    pub(in crate::workspace) fn record_unfinished_filling(&mut self) -> Result<()> {
        if self.store().visit()? != Some(false) {
            return Ok(());
        }
        for path in self.store().paths_without_versions()? {
            let (content, stamp) = self.read_with_stamp(&path)?;
            let is_another =
                self.class(&path) == Class::Plain || self.is_spelt_otherwise(&path).unwrap_or(true);
            if content == Content::Absent || is_another {
                continue;
            }
            let mut file = self.history.file_or_new(&path)?;
            let save = Save::exact(Caller::nameless(AgentId::ORIGINAL), Moment::BEGINNING, &content);
            self.history
                .record(&mut file, Save { crossing: Some(Crossing::Adopted { change: 0 }), ..save })?;
            self.history.note_published(&Tracked { stamp, ..file })?;
        }
        Ok(())
    }
}
