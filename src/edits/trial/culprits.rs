//! Finds the fewest agents whose edits make a command fail, without I/O. Agents are numbers here, in such an order
//! that each comes after those on whose text it depends.

use std::collections::{BTreeSet, HashMap};

use crate::event::Finding;
use crate::failure::Result;

pub type Team = BTreeSet<usize>;

struct Search<F> {
    /// Runs the command on a team's edits, and says whether it failed.
    run: F,
    failed: HashMap<Team, bool>,
}

/// For a command that has failed on the working files. `is_all_owned` says that those are just the agents' edits.
pub fn find(
    count: usize,
    is_all_owned: bool,
    run: impl FnMut(&Team) -> Result<bool>,
) -> Result<(Finding, Team)> {
    let mut search = Search { run, failed: HashMap::new() };
    let everybody = Team::from_iter(0..count);
    let blameless = |finding| Ok((finding, Team::new()));
    if search.fails(&Team::new())? {
        return blameless(Finding::Head);
    }
    let Some(mut culprits) = search.smallest(&everybody)? else {
        return blameless(if is_all_owned { Finding::Flaky } else { Finding::Unowned });
    };
    // Edits also fail for want of a teammate's, such as a call without its function. They are not to blame
    // if all is well with them and without some others.
    let rest = &everybody - &culprits;
    if search.fails(&rest)?
        && let Some(others) = search.smallest(&rest)?
        && !search.fails(&(&everybody - &others))?
    {
        culprits = others;
    }
    if (search.run)(&culprits)? { Ok((Finding::Culprits, culprits)) } else { blameless(Finding::Flaky) }
}

impl<F: FnMut(&Team) -> Result<bool>> Search<F> {
    fn fails(&mut self, team: &Team) -> Result<bool> {
        if !self.failed.contains_key(team) {
            self.failed.insert(team.clone(), (self.run)(team)?);
        }
        Ok(self.failed[team])
    }

    /// The last of the shortest run of suspects that fails is needed. Then the same among those before it, until the
    /// needed ones fail by themselves. `None` if all suspects together do not fail.
    fn smallest(&mut self, suspects: &Team) -> Result<Option<Team>> {
        let mut suspects = Vec::from_iter(suspects.iter().copied());
        let mut needed = Team::new();
        while !self.fails(&needed)? {
            let with_first = |count: usize| &needed | &Team::from_iter(suspects[..count].iter().copied());
            let mut passing = 0;
            let mut failing = suspects.len();
            while passing + 1 < failing {
                let middle = passing.midpoint(failing);
                if self.fails(&with_first(middle))? { failing = middle } else { passing = middle }
            }
            if !self.fails(&with_first(failing))? {
                return Ok(None);
            }
            needed.insert(suspects[failing - 1]);
            suspects.truncate(failing - 1);
        }
        Ok(Some(needed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(count: usize, mut fails: impl FnMut(&Team) -> bool) -> (Finding, Vec<usize>) {
        let (finding, team) = find(count, true, |team| Ok(fails(team))).unwrap();
        (finding, Vec::from_iter(team))
    }

    #[test]
    fn one_culprit_takes_a_few_runs_more_than_a_halving() {
        for count in [1usize, 2, 3, 8, 32] {
            for culprit in 0..count {
                let mut runs = 0;
                let verdict = found(count, |team| {
                    runs += 1;
                    team.contains(&culprit)
                });
                assert_eq!(verdict, (Finding::Culprits, vec![culprit]));
                assert!(runs <= count.next_power_of_two().ilog2() + 5, "{runs} for {culprit} of {count}");
            }
        }
    }

    #[test]
    fn edits_that_fail_only_together_are_all_named() {
        for together in [vec![0, 7], vec![3, 4], vec![1, 2, 6]] {
            let verdict = found(8, |team| together.iter().all(|agent| team.contains(agent)));
            assert_eq!(verdict, (Finding::Culprits, together));
        }
    }

    #[test]
    fn an_agent_that_only_needs_a_teammate_is_not_blamed() {
        let fails = |team: &Team| team.contains(&2) || (team.contains(&0) && !team.contains(&1));
        assert_eq!(found(3, fails), (Finding::Culprits, vec![2]));
    }

    #[test]
    fn nobody_is_blamed_for_head_or_for_a_failure_that_does_not_come_again() {
        assert_eq!(found(3, |_| true), (Finding::Head, vec![]));
        assert_eq!(found(3, |_| false), (Finding::Flaky, vec![]));
        assert_eq!(found(0, |_| false), (Finding::Flaky, vec![]));
        let mut has_failed = false;
        let once = |team: &Team| team.len() == 1 && !std::mem::replace(&mut has_failed, true);
        assert_eq!(found(3, once), (Finding::Flaky, vec![]));
    }
}
