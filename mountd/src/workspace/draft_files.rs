//! The folder in which drafts lie, each under its number.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::PathBuf;
use std::sync::Arc;

use super::draft::DraftId;
use crate::host::SharedHost;

const MODE: u32 = 0o600;
/// Enough for a team that saves at once, and too small to matter on the disk.
const MOST_SPARES: usize = 8;
const LARGEST_SPARE: u64 = 64 << 10;

pub struct DraftFiles {
    folder: PathBuf,
    host: SharedHost,
    /// Files of ended drafts. Making and freeing a file costs a disk more than all else in a small save.
    spares: Vec<(DraftId, File)>,
}

impl DraftFiles {
    pub fn new(folder: PathBuf, host: SharedHost) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        Ok(Self { folder, host, spares: Vec::new() })
    }

    fn path(&self, id: DraftId) -> PathBuf {
        self.folder.join(id.0.to_string())
    }

    /// An empty file.
    pub fn create(&mut self, id: DraftId) -> io::Result<File> {
        self.host.admit_write()?;
        // The rename comes first, so that no old intent can ever name the new bytes.
        if let Some((old, file)) = self.spares.pop()
            && fs::rename(self.path(old), self.path(id)).is_ok()
        {
            return file.set_len(0).map(|()| file);
        }
        File::options().read(true).write(true).create_new(true).mode(MODE).open(self.path(id))
    }

    pub fn open(&self, id: DraftId) -> io::Result<File> {
        File::options().read(true).write(true).open(self.path(id))
    }

    pub fn open_folder(&self) -> io::Result<File> {
        File::open(&self.folder)
    }

    pub fn remove(&self, id: DraftId) -> io::Result<()> {
        fs::remove_file(self.path(id))
    }

    /// Like `remove`, for a draft that no intent names.
    pub fn recycle(&mut self, id: DraftId, file: Arc<File>) -> io::Result<()> {
        let is_fit = |file: &File| {
            file.metadata().is_ok_and(|meta| meta.len() <= LARGEST_SPARE && meta.mode() & 0o7777 == MODE)
        };
        match Arc::into_inner(file) {
            Some(file) if self.spares.len() < MOST_SPARES && is_fit(&file) => self.spares.push((id, file)),
            _ => self.remove(id)?,
        }
        Ok(())
    }

    pub fn remove_all_but(&mut self, kept: &[DraftId]) -> io::Result<()> {
        self.spares.clear();
        let kept: Vec<PathBuf> = kept.iter().map(|&id| self.path(id)).collect();
        for entry in self.folder.read_dir()? {
            let path = entry?.path();
            if !kept.contains(&path) {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}
