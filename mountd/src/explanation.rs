//! Says afterwards why a save came out as it did.

use serde::{Deserialize, Serialize};

use crate::agent::{AgentId, AgentName};
use crate::error::Result;
use crate::evidence::Evidence;
use crate::filesystem::Filesystem;
use crate::history::{History, Sample};
use crate::numbers::ChangeNumber;

/// Which base a save got, and what came of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The base is the file after the change with this number, plus the writer's own edits since.
    /// 0 stands for the file as its history found it, or for no file.
    pub base: u64,
    /// Whether the base had all that the file held.
    pub was_current: bool,
    /// Why that is the base.
    pub evidence: Evidence,
    /// How many later changes count as part of the base because the save holds them.
    pub carried: usize,
    /// The lines that are in the file although the save lacked them.
    pub kept: Lines,
    /// The lines that the save had, and that stay out because a teammate had removed or changed them.
    pub left_out: Lines,
    /// The teammates' lines that the save removed or changed.
    pub removed: Lines,
}

/// Some lines of a file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Lines {
    /// How many there are.
    pub count: usize,
    /// The first few, each with its author if that is an agent. A long one is cut.
    pub first: Vec<(Option<AgentName>, String)>,
}

impl Filesystem {
    /// Why the save or delete with this number came out as it did. `None` for a rename, for a version
    /// that `gc` has dropped, and for one from a release that kept no reasons.
    pub fn explain(&self, change: u64) -> Result<Option<Explanation>> {
        self.with(|workspace| explain(workspace.history(), ChangeNumber::new(change)))
    }
}

fn explain(history: &History, change: ChangeNumber) -> Result<Option<Explanation>> {
    let Some((reason, base)) = history.store().reason(change)? else { return Ok(None) };
    let named = |(author, line): (AgentId, String)| (history.roster().name(author), line);
    let lines = |Sample { count, first }| Lines { count, first: first.into_iter().map(named).collect() };
    Ok(Some(Explanation {
        base: base.get(),
        was_current: reason.was_current,
        evidence: reason.evidence,
        carried: reason.carried,
        kept: lines(reason.kept),
        left_out: lines(reason.left_out),
        removed: lines(reason.removed),
    }))
}
