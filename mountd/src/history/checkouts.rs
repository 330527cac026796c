//! The processes that are writing files as a commit has them.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

use crate::clock::Moment;
use crate::identity::{Brought, Checkout, ProcessId};

/// A delete or a new file is recorded some seconds after its request, when its process may be gone.
const LIFE: Duration = Duration::from_secs(60);

/// Each with the time of its last request.
#[derive(Default)]
pub struct Checkouts(HashMap<ProcessId, (Arc<Checkout>, Moment)>);

impl Checkouts {
    pub fn note(&mut self, process: ProcessId, checkout: Arc<Checkout>, now: Moment) {
        self.0.insert(process, (checkout, now));
    }

    /// How `process` brings the file at `path` from a commit, if it does.
    pub fn brought(&self, process: ProcessId, path: &Path) -> Option<Brought> {
        self.0.get(&process).map(|(checkout, _)| checkout.brings(path))
    }

    pub fn prune(&mut self, now: Moment) {
        self.0.retain(|_, (_, last)| now.since(*last) < LIFE);
    }
}
