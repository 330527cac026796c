//! Frees deleted and replaced files on a thread of its own.
//!
//! The disk frees a file when its last reference goes, and that may wait for the device. So a
//! reference is kept across the delete, and dropped here while the next request is served.

use std::fs::File;
use std::time::Duration;

use crossbeam_channel::Sender;

use crate::platform::Pinned;

/// Past this many, a file is freed at once. Each takes a descriptor.
const MOST_WAITING: usize = 256;
/// Whoever deletes a larger file may be doing so to free space.
const LARGEST: u64 = 256 << 10;
/// Waking a thread for each file would cost what this saves.
const GATHERING: Duration = Duration::from_millis(1);

pub struct Reaper(Sender<Pinned>);

impl Reaper {
    /// `None` for a disk that may keep a name for a file in use, as NFS does.
    pub fn for_disk(folder: &File) -> Option<Self> {
        if !crate::platform::is_local_disk(folder) {
            return None;
        }
        let (sender, doomed) = crossbeam_channel::bounded::<Pinned>(MOST_WAITING);
        let reap = move || {
            while let Ok(first) = doomed.recv() {
                std::thread::sleep(GATHERING);
                drop(first);
                doomed.try_iter().for_each(drop);
            }
        };
        std::thread::Builder::new().name("reaper".into()).spawn(reap).ok()?;
        Some(Self(sender))
    }

    pub fn take(&self, file: Pinned) {
        if file.metadata().is_ok_and(|meta| meta.len() <= LARGEST) {
            let _ = self.0.try_send(file);
        }
    }
}
