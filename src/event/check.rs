//! What `agentroom check` has found.

use std::fmt::{self, Display, Formatter};

use mountd::AgentName;
use serde::{Deserialize, Serialize};

use crate::text::{brief, listed, short};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check {
    pub command: String,
    pub passed: bool,
    /// One agent, several whose edits fail only together, or nobody.
    pub culprits: Vec<AgentName>,
    pub finding: Finding,
    /// The commit on which it ran, and whose uncommitted edits that had.
    pub head: String,
    pub agents: Vec<AgentName>,
    /// The end of what the failing run printed.
    pub output: String,
    pub runs: usize,
    /// The ignored folders that were written to during each attempt.
    pub stirred: Vec<String>,
    /// The last check of a `--watch` found the same, so that it is no news.
    pub is_repeat: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    Passes,
    Culprits,
    /// It fails without anybody's edits.
    Head,
    /// It fails by changes that are no agent's, such as those made while nothing was mounted.
    Unowned,
    /// A failure did not come again.
    Flaky,
}

impl Display for Check {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let verb = if self.passed { "passed" } else { "failed" };
        write!(f, "{} {verb} on {}", brief(&self.command), short(&self.head))?;
        if !self.agents.is_empty() {
            write!(f, " with the edits of {}", listed(&self.agents, 8))?;
        }
        match (self.finding, &self.culprits[..]) {
            (Finding::Passes, _) => {}
            (Finding::Culprits, [culprit]) => write!(f, ". Those of {culprit} make it fail")?,
            (Finding::Culprits, culprits) => {
                write!(f, ". Those of {} fail only together", listed(culprits, 8))?
            }
            (Finding::Head, _) => write!(f, ". That commit fails by itself")?,
            (Finding::Unowned, _) => {
                write!(f, ". The cause is a change that no agent is known to have made")?
            }
            (Finding::Flaky, _) => write!(f, ". It does not fail every time, so nobody is blamed")?,
        }
        if !self.stirred.is_empty() {
            write!(f, ". Somebody kept writing to {}, which may have had a part", listed(&self.stirred, 3))?;
        }
        Ok(())
    }
}
