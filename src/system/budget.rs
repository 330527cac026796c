//! A time limit, in whole seconds.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use crate::text::spelling::json_as_displayed;

const LONGEST: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Budget(SignedDuration);

impl Budget {
    pub const fn minutes(minutes: i64) -> Self {
        Self(SignedDuration::from_mins(minutes))
    }

    pub fn duration(self) -> Duration {
        self.0.unsigned_abs()
    }
}

json_as_displayed!(Budget);

impl FromStr for Budget {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_fit =
            |time: &SignedDuration| time.is_positive() && *time <= LONGEST && time.subsec_nanos() == 0;
        let time = text.trim().to_lowercase().parse().ok().filter(is_fit);
        time.map(Self)
            .ok_or_else(|| format!("{text:?} is no time such as 90s, 30m or 2h, from 1s to {LONGEST:#}"))
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", self.0)
    }
}
