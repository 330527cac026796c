//! What `commit` and `pull` ask of the history, and the answers.

use std::time::SystemTime;

use mountd::{AgentName, Content, Provenance, Taken};
use serde::{Deserialize, Serialize};

use crate::path::RoomPath;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CommitQuestion {
    /// All that these agents have done so far. Is refused for a name that was never in the room.
    WorkSoFar {
        agents: Vec<AgentName>,
    },
    Pasts {
        paths: Vec<RoomPath>,
    },
    PastTexts {
        path: RoomPath,
    },
    IsSoleWork {
        path: RoomPath,
        committed: Content,
        work: Work,
    },
    Share {
        path: RoomPath,
        committed: Content,
        work: Work,
    },
    WritersBelow {
        path: RoomPath,
        since: SystemTime,
    },
    AloneSince {
        agents: Vec<AgentName>,
        since: SystemTime,
    },
    FirstJoined {
        agents: Vec<AgentName>,
    },
    Record(Taken),
    Recorded,
}

/// All that some agents did up to a change. With that bound, the shares of many files are of one moment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Work {
    pub agents: Vec<AgentName>,
    pub until: u64,
}

impl From<&Taken> for Work {
    fn from(taken: &Taken) -> Self {
        Self { agents: taken.agents.clone(), until: taken.until }
    }
}

/// What has happened at one path.
#[derive(Default, Serialize, Deserialize)]
pub struct Past {
    pub provenance: Provenance,
    /// The names that its file had before, newest first, each with who ended it.
    pub earlier_names: Vec<(RoomPath, AgentName)>,
    /// What the last file that was renamed away from it is called now, and who renamed it.
    pub renamed_to: Option<(RoomPath, AgentName)>,
}

impl Past {
    /// Who has written, renamed or deleted there, or changed the mode. Some may be named twice.
    pub fn hands(&self) -> impl Iterator<Item = &AgentName> {
        let renamers = self.earlier_names.iter().chain(&self.renamed_to).map(|(_, agent)| agent);
        let mode_changer = self.provenance.mode_change.iter().map(|(agent, _)| agent);
        self.provenance.writers.iter().chain(renamers).chain(mode_changer)
    }
}
