//! Syncs the write-ahead log while it fills. A checkpoint must sync it too, and that holds up the
//! filesystem for as long as there is anything left to write.

use std::cell::Cell;
use std::fs::File;
use std::io;

use crossbeam_channel::Sender;

/// About a tenth of those between two checkpoints.
const TRANSACTIONS: u32 = 32;

pub struct Syncer {
    unsynced: Cell<u32>,
    requests: Sender<()>,
}

impl Syncer {
    pub fn start(log: File) -> io::Result<Self> {
        let (requests, requested) = crossbeam_channel::bounded(1);
        // SQLite meets a failure itself, on its own descriptor.
        let sync = move || requested.iter().for_each(|()| drop(log.sync_data()));
        std::thread::Builder::new().name("syncer".into()).spawn(sync)?;
        Ok(Self { unsynced: Cell::new(0), requests })
    }

    pub fn note_transaction(&self) {
        self.unsynced.set((self.unsynced.get() + 1) % TRANSACTIONS);
        if self.unsynced.get() == 0 {
            let _ = self.requests.try_send(());
        }
    }
}
