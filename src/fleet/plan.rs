//! What a fleet is to do, with which engines, and within which limits.

use std::num::NonZeroUsize;

use mountd::AgentName;
use serde::{Deserialize, Serialize, Serializer};

use crate::board::{NewTask, Proposal};
use crate::event::{Id, Reference, Spec, Step, Terms};
use crate::failure::{Failure, Result};
use crate::system::budget::Budget;
use crate::vendors::Vendor;

#[derive(Serialize)]
pub struct Plan {
    pub goal: String,
    pub limits: Limits,
    pub engines: Vec<Engine>,
    pub contracts: Vec<Settled>,
    pub tasks: Vec<Planned>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub agents: NonZeroUsize,
    pub time: Budget,
    pub agent_time: Budget,
    pub review_rounds: NonZeroUsize,
    pub attempts: NonZeroUsize,
}

/// A CLI with a model.
#[derive(Serialize)]
pub struct Engine {
    pub name: Id,
    #[serde(rename = "cli", serialize_with = "by_name")]
    pub vendor: &'static dyn Vendor,
    pub model: Option<String>,
    /// Engines of one provider share its quota.
    pub provider: Id,
}

/// A contract that is frozen from the start.
#[derive(Serialize)]
pub struct Settled {
    pub name: Id,
    #[serde(flatten)]
    pub terms: Terms,
    pub reason: String,
}

#[derive(Serialize)]
pub struct Planned {
    pub id: Id,
    #[serde(flatten)]
    pub spec: Spec,
    /// The one that it gets if that has capacity.
    pub engine: Option<Id>,
    #[serde(rename = "worktree")]
    pub has_worktree: bool,
    /// 1 for a task without dependencies, else one more than the last of those.
    pub wave: usize,
    #[serde(skip)]
    pub line: usize,
}

impl Default for Limits {
    fn default() -> Self {
        const THREE: NonZeroUsize = NonZeroUsize::new(3).unwrap();
        let time = Budget::minutes(8 * 60);
        let agent_time = Budget::minutes(30);
        Self { agents: THREE, time, agent_time, review_rounds: THREE, attempts: THREE }
    }
}

impl Engine {
    /// What `insights` calls it.
    pub fn label(&self) -> String {
        let cli = self.vendor.name();
        self.model.as_ref().map_or(cli.into(), |model| format!("{cli}/{model}"))
    }

    /// The name is all that a resumed fleet needs to know its agents again.
    pub fn worker(&self, task: &Id) -> Result<AgentName> {
        format!("{}.{task}", self.name).parse().map_err(Failure::internal)
    }

    pub fn reviewer(&self, task: &Id) -> Result<AgentName> {
        format!("review.{}.{task}", self.name).parse().map_err(Failure::internal)
    }
}

fn by_name<S: Serializer>(vendor: &&'static dyn Vendor, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(vendor.name())
}

impl Settled {
    /// The proposal, and the step that freezes it.
    pub fn steps(&self) -> [Proposal; 2] {
        let step = |step, Terms { body, paths }| Proposal {
            step,
            contract: Reference { name: self.name.clone(), version: None },
            body,
            paths,
            reason: self.reason.clone(),
        };
        [step(Step::Propose, self.terms.clone()), step(Step::Freeze, Terms::default())]
    }
}

impl Planned {
    pub fn new_task(&self) -> NewTask {
        NewTask { id: Some(self.id.clone()), spec: self.spec.clone() }
    }
}
