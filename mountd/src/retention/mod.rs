//! Which versions go when the history is too large, and in which order.
//!
//! The filesystem is held for one file at a time, and never while git is asked.

mod backlog;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use self::backlog::Committed;
use self::backlog::{Backlog, largest_first};
use crate::error::Result;
use crate::filesystem::Filesystem;
use crate::history::FileId;
use crate::numbers::Revision;

/// In bytes.
struct Quota {
    /// Up to this size nothing goes.
    limit: u64,
    /// What is committed or no text goes until the history is down to this.
    target: u64,
    /// If that leaves it past the limit, uncommitted text goes until it is down to this.
    text_target: u64,
    /// This much uncommitted text stays even so, as when current versions alone fill the history.
    text_reserve: u64,
}

impl Filesystem {
    /// Drops the versions that were replaced more than `age` ago, and further old ones until about
    /// `bytes` are left. Current versions and the bases of next merges stay. Returns how many went.
    ///
    /// It takes no version for committed; [`trim`](Self::trim) can tell.
    pub fn forget(&self, age: Duration, bytes: u64) -> Result<usize> {
        let quota = Quota { limit: bytes, target: bytes, text_target: bytes, text_reserve: bytes };
        self.apply(age, &quota, &|_| Vec::new())
    }

    /// Drops the versions that were replaced more than `age` ago. If the history then takes more than
    /// `limit` bytes, it drops what is committed, then what is no text, and last of all uncommitted
    /// text, which [`evicted`](Self::evicted) reports. Returns how many versions went.
    ///
    /// `commits` gives the latest commits of a path. It may use the mount.
    pub fn trim(
        &self,
        age: Duration,
        limit: u64,
        commits: impl Fn(&Path) -> Vec<Committed>,
    ) -> Result<usize> {
        // Each leaves room, so that the next time is not at once.
        let quota = Quota { limit, target: limit / 2, text_target: limit / 4 * 3, text_reserve: limit / 4 };
        self.apply(age, &quota, &commits)
    }

    /// The files whose uncommitted edits have left the history to keep it within its limit.
    pub fn evicted(&self) -> Result<Vec<PathBuf>> {
        self.with(|workspace| workspace.store().evictions())
    }

    /// Like [`evicted`](Self::evicted), which is empty afterwards.
    pub fn take_evicted(&self) -> Result<Vec<PathBuf>> {
        self.with(|workspace| workspace.history().take_evictions())
    }

    fn apply(
        &self,
        age: Duration,
        quota: &Quota,
        commits: &dyn Fn(&Path) -> Vec<Committed>,
    ) -> Result<usize> {
        let mut dropped = self.drop_older_than(age)?;
        if self.excess_over(quota.limit)? > 0 {
            dropped += self.drop_committed(quota, commits)?;
            let (texts, others): (Vec<_>, Vec<_>) = self.backlogs()?.into_iter().partition(Backlog::has_text);
            for (file, first) in largest_first(&others, self.excess_over(quota.target)?) {
                dropped += self.drop_before(file.id, first)?;
            }
            dropped += self.drop_uncommitted_text(quota, &texts)?;
        }
        self.with(|workspace| workspace.store().shrink())?;
        Ok(dropped)
    }

    fn drop_older_than(&self, age: Duration) -> Result<usize> {
        let then = self.with(|workspace| workspace.now()).minus(age);
        let mut dropped = 0;
        for file in self.with(|workspace| workspace.store().files_with_old_versions())? {
            let first = self.with(|workspace| workspace.store().revision_at(file, then))?;
            dropped += self.drop_before(file, first)?;
        }
        Ok(dropped)
    }

    fn drop_committed(&self, quota: &Quota, commits: &dyn Fn(&Path) -> Vec<Committed>) -> Result<usize> {
        let mut backlogs = self.backlogs()?;
        backlogs.retain(|backlog| !backlog.is_unkept());
        backlogs.sort_by_cached_key(|backlog| Reverse(backlog.bytes()));
        let mut dropped = 0;
        for backlog in backlogs {
            if self.excess_over(quota.target)? == 0 {
                break;
            }
            let file = backlog.file();
            let content = |revision| self.with(|workspace| workspace.history().content(file.id, revision));
            if let Some(first) = backlog.last_committed(&commits(&file.path), content)? {
                dropped += self.drop_before(file.id, first)?;
            }
        }
        Ok(dropped)
    }

    fn drop_uncommitted_text(&self, quota: &Quota, texts: &[Backlog]) -> Result<usize> {
        if self.excess_over(quota.limit)? == 0 {
            return Ok(0);
        }
        let spare = texts.iter().map(Backlog::bytes).sum::<u64>().saturating_sub(quota.text_reserve);
        let mut dropped = 0;
        for (file, first) in largest_first(texts, spare.min(self.excess_over(quota.text_target)?)) {
            // First, so that no crash leaves a loss of which nobody hears.
            self.with(|workspace| workspace.history().note_eviction(file.id))?;
            tracing::warn!("the history is past its limit, and drops uncommitted edits of {:?}", file.path);
            dropped += self.drop_before(file.id, first)?;
        }
        Ok(dropped)
    }

    fn excess_over(&self, bytes: u64) -> Result<u64> {
        Ok(self.history_size()?.saturating_sub(bytes))
    }

    fn backlogs(&self) -> Result<Vec<Backlog>> {
        let mut backlogs = Vec::new();
        for id in self.with(|workspace| workspace.store().files_with_old_versions())? {
            if let Some(file) = self.with(|workspace| workspace.store().file_to_trim(id))? {
                let versions = self.with(|workspace| workspace.store().weigh(id, file.published))?;
                backlogs.push(Backlog::new(file, versions));
            }
        }
        Ok(backlogs)
    }

    fn drop_before(&self, id: FileId, first: Revision) -> Result<usize> {
        self.with(|workspace| {
            // The file may have been saved or renamed since it was chosen.
            let Some(file) = workspace.store().file_to_trim(id)? else { return Ok(0) };
            let has_earlier = workspace.store().version(id, first.previous())?.is_some();
            if has_earlier { workspace.forget_before(&file, first) } else { Ok(0) }
        })
    }
}
