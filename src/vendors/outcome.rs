//! How an unattended run went, in the same terms for every vendor.

use std::iter::Sum;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Vendor;
use crate::failure::Failure;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub end: End,
    /// The model's last message.
    pub text: String,
    /// Most CLIs report it only at a regular end.
    pub usage: Option<Usage>,
    /// The model that an alias or the default stood for, if the CLI says.
    pub model: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum End {
    /// The model ended its turn, which says nothing about its work.
    Finished,
    /// The provider has no capacity for this user now.
    Quota { resets: Option<Timestamp> },
    /// The CLI has no login, or the provider refused it.
    NotLoggedIn,
    /// Any other error, or an output that breaks off.
    Failed { message: String },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// With the cached ones.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    /// With those spent on reasoning.
    pub output_tokens: u64,
    /// The CLI's own estimate.
    pub cost_usd: Option<f64>,
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let add = |a: Self, b: Self| Self {
            input_tokens: a.input_tokens + b.input_tokens,
            cached_tokens: a.cached_tokens + b.cached_tokens,
            output_tokens: a.output_tokens + b.output_tokens,
            cost_usd: a.cost_usd.zip(b.cost_usd).map(|(a, b)| a + b),
        };
        parts.reduce(add).unwrap_or_default()
    }
}

impl dyn Vendor + '_ {
    /// Reads what an [unattended](super::Unattended) run has printed, also one that was cut short.
    pub fn outcome(&self, stdout: &[u8], stderr: &[u8]) -> Outcome {
        let lines = stdout.split(|&byte| byte == b'\n');
        let events = lines.filter_map(|line| serde_json::from_slice(line).ok()).collect();
        self.read(&Transcript { events, stderr: String::from_utf8_lossy(stderr).into_owned() })
    }

    /// What to tell the user about [`End::NotLoggedIn`].
    pub fn not_logged_in(&self) -> Failure {
        Failure::new(format!("{} is not logged in", self.name()), self.how_to_log_in())
    }
}

/// The output of a run. Every CLI prints one JSON object a line, with a `type`.
pub struct Transcript {
    pub(super) events: Vec<Value>,
    pub(super) stderr: String,
}

impl Transcript {
    pub(super) fn all(&self, kind: &str) -> impl DoubleEndedIterator<Item = &Value> {
        self.events.iter().filter(move |event| event["type"] == kind)
    }

    /// `null` if there is none, as is every field of that.
    pub(super) fn last(&self, kind: &str) -> &Value {
        self.all(kind).next_back().unwrap_or(&Value::Null)
    }

    /// The end of a run that reported none.
    pub(super) fn broken_off(&self) -> End {
        let message = match self.stderr.lines().map(str::trim).rfind(|line| !line.is_empty()) {
            Some(line) => format!("the CLI stopped without a result, after saying: {line}"),
            None => "the CLI stopped without a result".into(),
        };
        End::Failed { message }
    }
}

impl End {
    /// The end after the provider's reply of this HTTP status.
    pub(super) fn of_error(status: Option<u64>, message: &str, resets: Option<Timestamp>) -> Self {
        match status {
            Some(401) => Self::NotLoggedIn,
            Some(429) => Self::Quota { resets },
            _ => Self::Failed { message: message.into() },
        }
    }
}

/// The sum of the counts at these JSON pointers.
pub fn count(value: &Value, pointers: &[&str]) -> u64 {
    pointers.iter().filter_map(|pointer| value.pointer(pointer)?.as_u64()).sum()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
