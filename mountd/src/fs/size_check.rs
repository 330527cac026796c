//! A CLI may compare a file's size with what it wrote right after a save, and take a merge for a
//! failed write. So that one `stat` is told the size that it expects.

use std::path::Path;
use std::time::{Duration, Instant};

use super::Fs;
use super::ids::NodeId;
use super::nodes::Link;
use crate::identity::{Caller, ProcessId, Thread};

/// The check follows the rename at once. A later `stat` wants the truth.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct SizeCheck {
    process: ProcessId,
    written: u64,
    since: Instant,
}

impl SizeCheck {
    pub fn is_over(&self) -> bool {
        self.since.elapsed() > PATIENCE
    }
}

impl Fs {
    /// The check that will follow a rename that is about to be made.
    pub(super) fn size_check_after(&self, caller: Caller, source: &Path, target: &Path) -> Option<SizeCheck> {
        let temporary = source.file_name()?;
        let name = target.file_name()?;
        // Any CLI counts, since a vendor's SDK saves the same way under another program's name.
        if caller.role.saves_what_it_read()
            || !self.vendors.iter().any(|vendor| vendor.checks_size_after(temporary, name))
        {
            return None;
        }
        let written = self.workspace.folder().metadata(source).ok()?.len();
        Some(SizeCheck { process: caller.process, written, since: Instant::now() })
    }

    /// To be called after that rename.
    pub(super) fn expect_size_check(&mut self, link: &Link, path: &Path, check: SizeCheck) {
        let may_differ = self.workspace.is_deferred(path)
            || self.workspace.folder().metadata(path).is_ok_and(|meta| meta.len() != check.written);
        if may_differ && let Some(home) = self.nodes.child(link) {
            // The merge may have taken a while.
            self.size_checks.insert(home, SizeCheck { since: Instant::now(), ..check });
        }
    }

    /// The size that this thread expects of a node, if its `stat` is such a check.
    pub(super) fn take_expected_size(&mut self, thread: Thread, id: NodeId) -> Option<u64> {
        let home = self.nodes.home(id).ok()?;
        let checker = self.size_checks.get(&home)?.process;
        if self.caller(thread).process != checker {
            return None;
        }
        let check = self.size_checks.remove(&home)?;
        let node = self.nodes.node_mut(self.node_of_door(id)).ok()?;
        // A reader of the node would stop at the false size.
        if !node.handles.is_empty() {
            return None;
        }
        node.told_size = None;
        Some(check.written)
    }
}
