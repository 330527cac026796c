//! The order in which things happened.

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

static LATEST: AtomicI64 = AtomicI64::new(0);

/// Nanoseconds since 1970. No two calls of `now` give the same moment and none goes back, so a
/// moment alone says which version of a file a read saw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Moment(pub i64);

impl Moment {
    pub const BEGINNING: Self = Self(0);

    pub fn now() -> Self {
        let wall = Self::from(SystemTime::now()).0;
        LATEST.fetch_max(wall, Ordering::Relaxed);
        Self(LATEST.fetch_add(1, Ordering::Relaxed))
    }

    /// Keeps `now` after a stored moment, even if the system's clock was set back since.
    pub fn has_passed(self) {
        LATEST.fetch_max(self.0 + 1, Ordering::Relaxed);
    }

    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_nanos((self.0 - earlier.0).max(0) as u64)
    }

    pub fn minus(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(duration.as_nanos().try_into().unwrap_or(i64::MAX)))
    }
}

impl From<SystemTime> for Moment {
    fn from(time: SystemTime) -> Self {
        Self(time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as i64)
    }
}

impl From<Moment> for SystemTime {
    fn from(moment: Moment) -> Self {
        UNIX_EPOCH + moment.since(Moment::BEGINNING)
    }
}
