//! What only waits for time to pass, and the end of a mount.

use std::path::PathBuf;
use std::time::Duration;

use super::Workspace;
use super::draft::{Draft, Plan};
use crate::clock::Moment;
use crate::error::Result;

/// How often failed saves are tried again, and old reads are dropped.
const CHORE_INTERVAL: Duration = Duration::from_secs(3);

impl Workspace {
    /// To be called about ten times a second. One failure holds up none of the other work.
    pub fn tick(&mut self) -> Result<()> {
        let now = self.host.now();
        let paused = self.paused.clone();
        let mut result = self.save_all(|draft| draft.is_due(now, &paused));
        result = result.and(self.settle_due(now));
        result = result.and(self.review_displaced());
        result = result.and(self.store_looks());
        result = result.and(self.do_shared_chores());
        self.history.unload_idle_documents(now);
        if now.since(self.last_chores) > CHORE_INTERVAL {
            result = result.and(self.do_chores(now));
        }
        result
    }

    fn do_chores(&mut self, now: Moment) -> Result<()> {
        self.last_chores = now;
        self.begun_by_glances = 0;
        self.forget_old_syncs(now);
        let result = self.retry().and(self.history.tidy(now));
        self.host.release_memory();
        result
    }

    /// Tries again what the disk or the store has refused.
    pub(super) fn retry(&mut self) -> Result<()> {
        let mut result = Ok(());
        for path in self.unpublished.clone() {
            result = result.and(self.catch_up(&path).map(drop));
        }
        for id in self.drafts.matching(Draft::is_stranded) {
            result = result.and(self.close(id));
        }
        result
    }

    /// Brings the history up to date with every save that was closed by then.
    pub fn settle_until(&mut self, then: Moment) -> Result<()> {
        self.settle_all(|_, sequence| sequence.since <= then)?;
        self.review_displaced()?;
        self.review_suspects()?;
        self.store_looks()
    }

    pub fn is_being_written(&self) -> bool {
        self.drafts
            .iter()
            .any(|draft| draft.is_dirty() && !draft.is_stranded() && draft.plan() != Plan::InPlace)
    }

    /// Saves what is still open, before the mount ends.
    pub fn finish(&mut self) -> Result<()> {
        let saved = self.save_all(|draft| {
            draft.has_writes() || draft.intent().is_some() || draft.plan() == Plan::InPlace
        });
        self.drafts.give_up_placeholders();
        let settled = self.settle_until(self.host.now()).and(self.store().checkpoint());
        saved.and(settled).and(self.remove_unused_drafts())
    }

    /// The files whose last save is safe in the state folder, but not in the project folder yet.
    pub fn unsaved(&self) -> Vec<PathBuf> {
        let stranded = self.drafts.iter().filter(|draft| draft.is_stranded()).filter_map(Draft::path);
        stranded.map(PathBuf::from).chain(self.unpublished.iter().cloned()).collect()
    }
}
