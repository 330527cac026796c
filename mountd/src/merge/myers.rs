//! Myers' shortest edit script, within a [`Budget`]. The libraries can only be stopped by a clock.

use super::budget::Budget;
use super::edit::{Match, common_len};

/// A search for d edits takes d² steps and as much memory. So it stops after this many, keeps the
/// path that got furthest, and starts anew from there.
const EDITS_PER_ROUND: usize = 512;
/// What it takes to extend a path by one edit, besides the items that are compared.
const STEPS_PER_TIP: usize = 8;

/// The chain of what two sequences share. `None` if the budget does not suffice.
pub fn chain<T: PartialEq>(old: &[T], new: &[T], budget: &Budget) -> Option<Vec<Match>> {
    let mut chain = Vec::new();
    let mut done = Match { old: 0, new: 0, len: 0 };
    while done.old_end() < old.len() && done.new_end() < new.len() {
        let path = furthest_path(&old[done.old_end()..], &new[done.new_end()..], budget)?;
        let start = done;
        for run in path {
            done = run.shifted(start.old_end(), start.new_end());
            if done.len > 0 {
                chain.push(done);
            }
        }
    }
    Some(chain)
}

/// The last run of a path, which may be empty.
#[derive(Clone, Copy)]
struct Tip {
    run: Match,
    /// How many items the path had deleted before its last edit.
    deleted_before: usize,
}

/// The runs, one edit apart, of the path that reaches the end or else gets furthest in one round.
fn furthest_path<T: PartialEq>(old: &[T], new: &[T], budget: &Budget) -> Option<Vec<Match>> {
    let tip_at = |x: usize, y: usize, deleted_before: usize| {
        let len = common_len(old.get(x..)?.iter(), new.get(y..)?.iter());
        budget.spend(STEPS_PER_TIP + len);
        Some(Tip { run: Match { old: x, new: y, len }, deleted_before })
    };
    let progress = |tip: &Tip| tip.run.old_end() + tip.run.new_end();
    // `rows[e][d]` is the furthest that a path gets with `e` edits, of which `d` are deletions.
    let mut rows = vec![vec![tip_at(0, 0, 0)]];
    let mut tip = loop {
        let row = rows.last()?;
        let best = row.iter().flatten().copied().max_by_key(progress)?;
        if rows.len() > EDITS_PER_ROUND || progress(&best) == old.len() + new.len() {
            break best;
        }
        if budget.is_spent() {
            return None;
        }
        let extend = |deleted: usize| {
            let run_of = |deleted: usize| Some(row.get(deleted)?.as_ref()?.run);
            let to_delete = deleted.checked_sub(1).and_then(run_of).filter(|run| run.old_end() < old.len());
            let to_insert = run_of(deleted).filter(|run| run.new_end() < new.len());
            match (to_delete, to_insert) {
                (Some(run), rival) if rival.is_none_or(|rival| rival.old_end() <= run.old_end()) => {
                    tip_at(run.old_end() + 1, run.new_end(), deleted - 1)
                }
                (_, Some(run)) => tip_at(run.old_end(), run.new_end() + 1, deleted),
                _ => None,
            }
        };
        rows.push((0..=row.len()).map(extend).collect());
    };
    let mut path = vec![tip.run];
    for row in rows.iter().rev().skip(1) {
        tip = row[tip.deleted_before]?;
        path.push(tip.run);
    }
    path.reverse();
    Some(path)
}
