//! Puts versions into the project folder.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use rustix::fs::AtFlags;

use super::Workspace;
use crate::error::Result;
use crate::folder::{Source, Stamp, if_present};
use crate::history::Tracked;
use crate::history::content::Content;
use crate::knowledge::View;

const WRITABLE_BY_OWNER: u32 = 0o200;

/// How a new version gets into the project folder.
#[derive(Clone, Copy, Default)]
pub struct Placing {
    /// Its modification time, if not the present.
    pub modified: Option<SystemTime>,
    /// If it only adds to the file, readers that have the file open are to see it grow.
    pub grows: bool,
    /// It must be on the disk before it takes the place of the old one.
    pub is_durable: bool,
}

/// What the history takes the file in the project folder to hold.
pub struct OnDisk {
    pub view: View,
    /// A file with this stamp holds exactly that.
    pub stamp: Option<Stamp>,
}

impl OnDisk {
    pub fn published(file: &Tracked) -> Self {
        Self { view: View::At(file.published), stamp: file.stamp }
    }
}

enum Way {
    Replace,
    Overwrite,
    /// Behind this many bytes, which are right already.
    Append(u64),
}

impl Workspace {
    /// Makes sure that the project folder has the file's latest version, in place of `on_disk`.
    pub(super) fn publish(&mut self, file: &mut Tracked, placing: Placing, on_disk: OnDisk) -> Result<()> {
        file.stamp = on_disk.stamp;
        if file.published != file.head {
            let head = self.history.content(file.id, file.head)?;
            self.unpublished.insert(file.path.clone());
            file.stamp = match &head {
                Content::Text(bytes) | Content::Blob(bytes) => {
                    self.publish_bytes(file, bytes, placing, on_disk)?
                }
                Content::Link(target) => self.publish_name(&file.path, Some(target))?,
                Content::Absent => self.publish_name(&file.path, None)?,
                Content::Unkept => None,
            };
            file.published = file.head;
        }
        self.history.note_published(file)?;
        self.unpublished.remove(&file.path);
        Ok(())
    }

    fn publish_bytes(
        &mut self,
        file: &Tracked,
        bytes: &[u8],
        placing: Placing,
        on_disk: OnDisk,
    ) -> Result<Option<Stamp>> {
        let source = Source::Bytes(bytes);
        let way = self.way_to_place(&file.path, source, placing)?;
        let old = if matches!(way, Way::Replace) { self.hold(file, on_disk) } else { None };
        let stamp = self.place_by(way, &file.path, source, placing)?;
        self.watch_displaced(old);
        // Somebody may have appended to it meanwhile.
        Ok((stamp.size() == bytes.len() as u64).then_some(stamp))
    }

    /// Makes `path` a link to `target`, or else removes it.
    fn publish_name(&mut self, path: &Path, target: Option<&[u8]>) -> Result<Option<Stamp>> {
        match target {
            Some(target) => self.folder.replace_with_link(path, target)?,
            None => drop(if_present(self.folder.unlink(path, AtFlags::empty()))?),
        }
        self.note_changed(path);
        self.stamp(path)
    }

    /// Returns the stamp of the new content.
    pub(super) fn place(&mut self, path: &Path, source: Source, placing: Placing) -> Result<Stamp> {
        let way = self.way_to_place(path, source, placing)?;
        self.place_by(way, path, source, placing)
    }

    fn way_to_place(&self, path: &Path, source: Source, placing: Placing) -> Result<Way> {
        let Some(old) = if_present(self.folder.metadata(path))?.filter(Metadata::is_file) else {
            return Ok(Way::Replace);
        };
        // Others depend on this very inode.
        if old.nlink() > 1 || self.drafts.is_written_in_place(path) {
            return Ok(Way::Overwrite);
        }
        if !placing.grows || old.mode() & WRITABLE_BY_OWNER == 0 {
            return Ok(Way::Replace);
        }
        if old.len() == 0 {
            return Ok(Way::Append(0));
        }
        Ok(match (source, self.read_disk(path)) {
            (Source::Bytes(new), Ok(Content::Text(old))) if new.starts_with(&old) => {
                Way::Append(old.len() as u64)
            }
            _ => Way::Replace,
        })
    }

    fn place_by(&mut self, way: Way, path: &Path, source: Source, placing: Placing) -> Result<Stamp> {
        let modified = placing.modified.unwrap_or_else(SystemTime::now);
        self.replaced.push(path.into());
        self.note_changed(path);
        Ok(match way {
            Way::Replace => self.folder.replace(path, source, modified, placing.is_durable)?,
            Way::Overwrite => self.folder.overwrite(path, source, modified)?,
            Way::Append(kept) => self.folder.append(path, source, kept, modified)?,
        })
    }
}
