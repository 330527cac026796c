//! The column `versions.reason`.

use super::Store;
use crate::agent::AgentId;
use crate::error::Result;
use crate::evidence::Evidence;
use crate::numbers::{ChangeNumber, Revision};
use crate::stored;

/// Why a save got its base, and what came of it. `Explanation` describes the fields.
pub struct Reason {
    pub base: Revision,
    pub was_current: bool,
    pub evidence: Evidence,
    pub carried: usize,
    pub kept: Sample,
    pub left_out: Sample,
    pub removed: Sample,
}

/// The first of `count` lines, each with its author.
#[derive(Default)]
pub struct Sample {
    pub count: usize,
    pub first: Vec<(AgentId, String)>,
}

impl Reason {
    pub(super) fn to_bytes(&self) -> Result<Vec<u8>> {
        let sample = |sample: &Sample| stored::Sample {
            count: sample.count,
            first: sample.first.iter().map(|(author, line)| (author.0, line.clone())).collect(),
        };
        let reason = stored::Reason {
            base: self.base.get(),
            was_current: self.was_current,
            evidence: self.evidence.into(),
            carried: self.carried,
            kept: sample(&self.kept),
            left_out: sample(&self.left_out),
            removed: sample(&self.removed),
        };
        Ok(postcard::to_stdvec(&reason)?)
    }
}

impl Store {
    /// The reason for a change, and the change that made its base.
    pub fn reason(&self, change: ChangeNumber) -> Result<Option<(Reason, ChangeNumber)>> {
        let Some(file) = self.file_of_change(change)? else { return Ok(None) };
        let sql = "SELECT reason FROM versions WHERE file = ? AND change = ? AND reason NOT NULL";
        let Some(bytes) = self.value::<Vec<u8>>(sql, (file, change))? else { return Ok(None) };
        let reason: stored::Reason = postcard::from_bytes(&bytes)?;
        let sample = |stored::Sample { count, first }| Sample {
            count,
            first: first.into_iter().map(|(author, line)| (AgentId(author), line)).collect(),
        };
        let reason = Reason {
            base: Revision::new(reason.base),
            was_current: reason.was_current,
            evidence: reason.evidence.into(),
            carried: reason.carried,
            kept: sample(reason.kept),
            left_out: sample(reason.left_out),
            removed: sample(reason.removed),
        };
        // Each save is one revision and one change, and gc keeps the changes. So this counts back.
        let sql = "SELECT number FROM changes WHERE file = ?1 AND number <= ?2 AND action <> 'rename'
            ORDER BY number DESC LIMIT 1 OFFSET (SELECT revision - ?3 FROM versions WHERE file = ?1 AND change = ?2)";
        let base = self.value(sql, (file, change, reason.base))?.unwrap_or(ChangeNumber::NONE);
        Ok(Some((reason, base)))
    }
}

stored::mirror!(Evidence {
    NothingToMerge,
    Unmerged,
    Git,
    Appended,
    Unchanged,
    Outside,
    Alone,
    Opened,
    AnnouncedEdit,
    OnlyRead,
    EarlierRead,
    Reloaded,
    TookBack,
    Insisted,
    Look,
    Joined
});
