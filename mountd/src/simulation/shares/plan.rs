//! The steps of a history. No agent's steps depend on what the others do.

use fastrand::Rng;

use super::source::{Edit, FIRST_UNITS, Look};

pub const AGENTS: [&str; 3] = ["ann", "bob", "cy"];
const STEPS: usize = 24;

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub agent: usize,
    pub deed: Deed,
}

#[derive(Clone, Copy, Debug)]
pub enum Deed {
    Look,
    /// Of this unit, in the text as the agent last saw it.
    Edit(usize, Edit),
    Format(Look),
    /// Looks, and deletes a unit that may be a teammate's.
    Remove(usize),
    /// `git reset --hard`
    Reset,
}

/// How much the agents get in each other's way.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Friction {
    /// Each edits only units of its own.
    None,
    /// All edit some units.
    Clashes,
    /// They also remove each other's work.
    Wipes,
}

pub fn random(seed: u64, friction: Friction) -> Vec<Step> {
    let mut rng = Rng::with_seed(seed);
    let has_formatters = rng.bool();
    // Each has one of the first units for itself.
    let mut owned: Vec<Vec<usize>> = (0..AGENTS.len()).map(|agent| vec![2 * agent + 1]).collect();
    let mut steps = Vec::new();
    for number in FIRST_UNITS..FIRST_UNITS + STEPS {
        let agent = rng.usize(..AGENTS.len());
        let anchor = 2 * rng.usize(..FIRST_UNITS / 2);
        let own = owned[agent][rng.usize(..owned[agent].len())];
        let deed = match rng.u8(..20) {
            0..4 => Deed::Look,
            4..6 => Deed::Edit(own, Edit::Extend),
            6..8 => Deed::Edit(own, Edit::SetResult(number)),
            8 => Deed::Edit(own, Edit::Delete),
            9 if has_formatters => {
                Deed::Format(Look { width: 2 * rng.usize(1..=2), quote: if rng.bool() { '"' } else { '\'' } })
            }
            10..13 if friction >= Friction::Clashes => Deed::Edit(anchor, Edit::SetResult(number)),
            13 if friction == Friction::Wipes => Deed::Reset,
            14 if friction == Friction::Wipes => Deed::Remove(rng.usize(FIRST_UNITS..=number)),
            _ => {
                owned[agent].push(number);
                Deed::Edit(anchor, Edit::AddAfter(number))
            }
        };
        steps.push(Step { agent, deed });
    }
    steps
}
