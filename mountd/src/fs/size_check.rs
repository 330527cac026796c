//! Claude Code compares a file's size with what it wrote right after a save, and takes a merge for a
//! failed write. So that one `stat` is told the size that it expects.

use std::ffi::OsStr;
use std::time::Duration;

use super::attributes::Attributes;
use super::nodes::NodeId;
use super::{Fs, Thread};
use crate::clock::Moment;
use crate::error::Result;
use crate::identity::ProcessId;

const PATIENCE: Duration = Duration::from_secs(1);

pub struct SizeCheck {
    pub process: ProcessId,
    pub written: u64,
    pub since: Moment,
}

impl SizeCheck {
    pub fn is_over(&self, now: Moment) -> bool {
        now.since(self.since) > PATIENCE
    }
}

/// Whether `temporary` is `TARGET.tmp.PID.HEX`, which is how Claude Code saves.
pub fn is_checked_save(temporary: &OsStr, target: &OsStr) -> bool {
    let suffix = temporary.as_encoded_bytes().strip_prefix(target.as_encoded_bytes());
    let numbers =
        suffix.and_then(|suffix| str::from_utf8(suffix).ok()?.strip_prefix(".tmp.")?.split_once('.'));
    numbers.is_some_and(|(pid, hex)| {
        pid.parse::<u32>().is_ok() && hex.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

impl Fs {
    /// The attributes for a `stat` by `thread`.
    pub fn stat(&mut self, thread: Thread, id: NodeId) -> Result<Attributes> {
        let mut attributes = self.attributes_for(thread, id, None)?;
        let node = self.nodes.node(id)?;
        // A reader of the node would stop at the false size.
        let (home, is_idle) = (node.home, node.handles.is_empty());
        if let Some(process) = self.size_checks.get(&home).map(|check| check.process)
            && self.caller(thread).process == process
            && let Some(check) = self.size_checks.remove(&home).filter(|_| is_idle)
        {
            attributes.size = check.written;
            self.nodes.node_mut(id)?.told_size = None;
        }
        Ok(attributes)
    }
}
