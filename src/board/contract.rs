//! Interfaces that tasks agree on. A version never changes: a new text is a new version.

use mountd::AgentName;
use serde::{Deserialize, Serialize};

use super::rules::{LONGEST_REASON, LONGEST_TEXT, check_count, check_text};
use super::{Board, Stamp};
use crate::event::{Entry, Event, Id, Negotiation, Reference, Step, Terms};
use crate::failure::{Failure, Result};
use crate::path::Pattern;
use crate::text::listed;

/// Each save is checked against every frozen one.
const MOST_CONTRACTS: usize = 1000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Contract {
    /// The first is version 1.
    pub versions: Vec<Version>,
    /// How many saves have changed its files while it was frozen.
    pub drifts: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Version {
    #[serde(flatten)]
    pub terms: Terms,
    pub proposed: Signature,
    pub accepted: Vec<Signature>,
    pub frozen: Option<Signature>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Signature {
    #[serde(flatten)]
    pub stamp: Stamp,
    pub reason: String,
}

/// A step that somebody wants to take.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proposal {
    pub step: Step,
    /// A version in it is the one that the step answers.
    pub contract: Reference,
    pub body: String,
    /// Without any, those of the version before.
    pub paths: Vec<Pattern>,
    pub reason: String,
}

impl Contract {
    pub(super) fn take(&mut self, Negotiation { step, reason, terms, .. }: &Negotiation, stamp: Stamp) {
        let signature = Signature { stamp, reason: reason.clone() };
        match (terms.clone(), self.versions.last_mut()) {
            (Some(terms), _) => {
                self.versions.push(Version {
                    terms,
                    proposed: signature,
                    accepted: Vec::new(),
                    frozen: None,
                });
            }
            (None, Some(latest)) if *step == Step::Freeze => latest.frozen = Some(signature),
            (None, Some(latest)) => latest.accepted.push(signature),
            (None, None) => {}
        }
    }

    /// The last frozen version and its number. It holds while a later one is negotiated.
    pub fn in_force(&self) -> Option<(usize, &Version)> {
        let at = self.versions.iter().rposition(|version| version.frozen.is_some())?;
        Some((at + 1, &self.versions[at]))
    }
}

impl Board {
    pub fn contract(&self, name: &Id) -> Result<&Contract> {
        self.contracts.get(name).ok_or_else(|| {
            let fix = match &self.contracts.keys().collect::<Vec<_>>()[..] {
                [] => "Propose it first.".into(),
                names => format!("Propose it first, or choose from {}.", listed(names, 10)),
            };
            Failure::new(format!("there is no contract {name}"), fix)
        })
    }

    /// The version that is named, else the one in force, else the latest.
    pub fn version(&self, Reference { name, version }: &Reference) -> Result<(usize, &Version)> {
        let contract = self.contract(name)?;
        let latest = contract.versions.len();
        let number = version.or(contract.in_force().map(|(number, _)| number)).unwrap_or(latest);
        let found = number.checked_sub(1).and_then(|at| contract.versions.get(at));
        found.map(|version| (number, version)).ok_or_else(|| {
            Failure::new(
                format!("contract {name} has no version {number}"),
                format!("Its latest is {latest}."),
            )
        })
    }

    pub(super) fn pin(&self, references: &[Reference]) -> Result<Vec<Reference>> {
        check_count("contracts", references.len())?;
        let pinned =
            |given: &Reference| Ok(Reference { version: Some(self.version(given)?.0), ..given.clone() });
        references.iter().map(pinned).collect()
    }

    pub fn negotiate(&self, me: &AgentName, proposal: Proposal) -> Result<Event> {
        let Proposal { step, contract: Reference { name, version }, body, mut paths, reason } = proposal;
        check_text("reason", &reason, LONGEST_REASON)?;
        let versions = match self.contract(&name) {
            Err(_) if step == Step::Propose && self.contracts.len() == MOST_CONTRACTS => {
                return Err(Failure::new(
                    format!("a board holds {MOST_CONTRACTS} contracts"),
                    "Open a new room.",
                ));
            }
            Err(_) if step == Step::Propose => &[][..],
            found => &found?.versions,
        };
        let number = versions.len();
        if let Some(latest) = versions.last() {
            let is_stale = version.is_some_and(|given| given != number);
            let objection = if is_stale {
                Some("is the latest version: answer that")
            } else {
                latest.objection(me, step)
            };
            if let Some(why) = objection {
                let fix = "Propose, counter or accept, then freeze. To change a frozen one, propose again.";
                return Err(Failure::new(format!("{name}@{number} is {}, and {why}", latest.state()), fix));
            }
        }
        let terms = if matches!(step, Step::Propose | Step::Counter) {
            check_text("contract's body", &body, LONGEST_TEXT)?;
            check_count("paths", paths.len())?;
            check_count("versions of one contract", number + 1)?;
            if paths.is_empty()
                && let Some(latest) = versions.last()
            {
                paths.clone_from(&latest.terms.paths);
            }
            Some(Terms { body, paths })
        } else if body.is_empty() && paths.is_empty() {
            None
        } else {
            return Err(Failure::new(
                format!("{step} takes no body and no paths"),
                "Counter to change them.",
            ));
        };
        let version = number + usize::from(terms.is_some());
        Ok(Entry::Contract(Negotiation { step, contract: name, version, reason, terms }).by(me, None))
    }
}

impl Version {
    pub fn state(&self) -> &'static str {
        match (&self.frozen, self.accepted.is_empty()) {
            (Some(_), _) => "frozen",
            (None, false) => "accepted",
            (None, true) => "proposed",
        }
    }

    fn objection(&self, me: &AgentName, step: Step) -> Option<&'static str> {
        let is_mine = self.proposed.stamp.by == *me;
        let is_frozen = self.frozen.is_some();
        match step {
            Step::Propose if !is_frozen && !is_mine => Some("waits for an answer"),
            Step::Propose => None,
            _ if is_frozen => Some("no longer negotiated"),
            Step::Counter | Step::Accept if is_mine => Some("your own, which another agent must answer"),
            Step::Accept if self.accepted.iter().any(|signature| signature.stamp.by == *me) => {
                Some("has your acceptance already")
            }
            Step::Freeze if self.accepted.is_empty() && !me.is_user() => Some("nobody has accepted it"),
            _ => None,
        }
    }
}
