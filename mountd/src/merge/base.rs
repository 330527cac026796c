//! Which version a save started from, and what agents know of a file once it is saved.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::HashMap;

use super::diff::{Differ, Edit};
use super::document::{Saved, Version};
use super::lines::{Pieces, has_word};
use super::overlay::overlay;
use super::text::{Match, gaps};
use super::weave::{Side, adds_lines, removes_lines};
use crate::agent::AgentId;

/// The candidate that differs from `new` in the fewest whole lines; the first of equals.
///
/// Characters would be the wrong measure: a new route looks like a small edit of a teammate's.
pub fn closest(mut candidates: Vec<Version>, new: &[u8]) -> Option<Version> {
    candidates.dedup_by(|a, b| a.text.bytes() == b.text.bytes());
    if candidates.len() < 2 {
        return candidates.into_iter().next();
    }
    let new = Pieces::lines(new);
    candidates.into_iter().min_by_key(|candidate| distance(&Pieces::lines(candidate.text.bytes()), &new))
}

/// Whether `new` has all the changes that led from `start` to `step`, each in its place, and there are
/// some. As a base, `step` then costs nobody a change.
pub fn is_on_the_way(start: &Version, step: &Version, new: &[u8]) -> bool {
    let [start, step, new] = [start.text.bytes(), step.text.bytes(), new].map(Pieces::lines);
    let gone = distance(&start, &step);
    if gone == 0 || gone + distance(&step, &new) != distance(&start, &new) {
        return false;
    }
    let differ = Differ::new();
    let edits = differ.lines(&step.items, &new.items);
    differ.lines(&start.items, &step.items).iter().all(|change| {
        let (start, end) = (change.new.start, change.new.end);
        let near = &edits[edits.partition_point(|edit| edit.old.end < start)..];
        // An edit right beside a removal may bring the lines back.
        near.iter()
            .take_while(|edit| edit.old.start <= end)
            .all(|edit| change.old.is_empty() && edit.old.end.min(end) <= edit.old.start.max(start))
    })
}

/// How many pieces only one of two texts has.
pub(super) fn distance(a: &Pieces, b: &Pieces) -> usize {
    let mut surplus: HashMap<&[u8], isize> = HashMap::default();
    let (mut a, mut b) = (&a.items[..], &b.items[..]);
    // Equal pieces cancel out, so they need no counting while the two texts run in step.
    while let ([left, a_rest @ ..], [right, b_rest @ ..]) = (a, b) {
        if left == right {
            (a, b) = (a_rest, b_rest);
            continue;
        }
        let count = |piece| surplus.get(piece).copied().unwrap_or(0);
        let (a_lags, b_lags) = (count(left) < 0, count(right) > 0);
        if a_lags || !b_lags {
            *surplus.entry(left).or_default() += 1;
            a = a_rest;
        }
        if !a_lags {
            *surplus.entry(right).or_default() -= 1;
            b = b_rest;
        }
    }
    for (rest, step) in [(a, 1), (b, -1)] {
        rest.iter().for_each(|piece| *surplus.entry(piece).or_default() += step);
    }
    surplus.values().map(|count| count.unsigned_abs()).sum()
}

/// What a save has made of views so far: for its writer, or for an author who lost text. This lets
/// the work be done ahead, on another thread.
pub(super) type Revised = RefCell<Vec<(Version, Option<AgentId>, Version)>>;

impl Saved {
    fn once(&self, view: &Version, author: Option<AgentId>, revise: impl FnOnce() -> Version) -> Version {
        let known =
            self.revised.borrow().iter().find(|(old, whose, _)| *whose == author && old == view).cloned();
        known.map(|(.., new)| new).unwrap_or_else(|| {
            let new = revise();
            self.revised.borrow_mut().push((view.clone(), author, new.clone()));
            new
        })
    }

    /// Whether the writer had not seen all that the file held.
    pub fn was_stale(&self) -> bool {
        self.base.text.bytes() != self.before.bytes()
    }

    /// The writer's text, as a base for its next save.
    pub fn as_written(&self) -> Version {
        Version { revision: self.base.revision, text: self.written.clone() }
    }

    /// `view`, something that the writer knew, with the writer's own edits of this save.
    ///
    /// Teammates' text that the save merely carried along stays out. So does what a tool brought
    /// back for it (`git stash pop`), unless the agent `typed` the save itself.
    pub fn with_own_edits(&self, view: &Version, typed: bool) -> Version {
        self.once(view, None, || self.add_own_edits(view, typed))
    }

    fn add_own_edits(&self, view: &Version, typed: bool) -> Version {
        let own = |edit: &Edit| -> Vec<Edit> {
            let is_own = |range: &Range<usize>| {
                typed
                    || !self.written.runs(range.clone()).any(|run| run.id.author.is_teammate_of(self.writer))
            };
            if is_own(&edit.new) {
                vec![edit.clone()]
            } else if adds_lines(edit, self.base.text.bytes(), self.written.bytes()) {
                let lines = Pieces::lines(&self.written.bytes()[edit.new.clone()]);
                let each =
                    (0..lines.len()).map(|n| Edit { old: edit.old.clone(), new: lines.span(n..n + 1) });
                each.map(|line| line.shifted(0, edit.new.start)).filter(|line| is_own(&line.new)).collect()
            } else {
                Vec::new()
            }
        };
        let edits: Vec<Edit> = self.script.iter().flat_map(own).collect();
        if edits == self.script && view.text.bytes() == self.base.text.bytes() {
            return self.as_written();
        }
        overlay(view, &self.base.text, Side { text: &self.written, edits })
    }

    /// The teammates who lost words of theirs in this save.
    pub fn overwritten(&self) -> BTreeSet<AgentId> {
        let runs = self.lost().into_iter().flat_map(|range| self.before.runs(range));
        runs.filter(|run| {
            run.id.author.is_teammate_of(self.writer) && has_word(&self.before.bytes()[run.range.clone()])
        })
        .map(|run| run.id.author)
        .collect()
    }

    /// `view`, something that `author` knew, without the text of theirs that this save wiped out.
    /// If they save that text again, it then counts as an insertion.
    ///
    /// A line that the writer reworded was not wiped out: a stale save must not undo the rewording.
    pub fn without_wiped(&self, view: &Version, author: AgentId) -> Version {
        self.once(view, Some(author), || self.wipe(view, author))
    }

    fn wipe(&self, view: &Version, author: AgentId) -> Version {
        let (before, after, lost) = (&*self.before, &*self.after, self.lost());
        let wipes = |range: &Range<usize>| {
            let gone = &lost[lost.partition_point(|gone| gone.end <= range.start)..];
            let mut within = gone.iter().take_while(|gone| gone.start < range.end);
            within.any(|gone| {
                before
                    .runs(gone.start.max(range.start)..gone.end.min(range.end))
                    .any(|run| run.id.author == author)
            })
        };
        let is_older =
            |range: &Range<usize>| !after.runs(range.clone()).any(|run| run.id.author.is_teammate_of(author));
        let lines = Pieces::lines(before.bytes());
        let mut edits: Vec<Edit> = Vec::new();
        for edit in Differ::new().script(before.bytes(), after.bytes()) {
            let reverts = edits.last().is_some_and(|last| last.old.end == edit.old.start);
            if removes_lines(&edit, before.bytes(), after.bytes()) {
                let each = lines.covering(edit.old).map(|n| lines.span(n..n + 1));
                edits.extend(each.filter(&wipes).map(|old| Edit { old, new: edit.new.clone() }));
            } else if (reverts || wipes(&edit.old)) && is_older(&edit.new) {
                edits.push(edit);
            }
        }
        overlay(view, before, Side { text: after, edits })
    }

    /// The ranges of the earlier shared text that are nowhere in the new one.
    fn lost(&self) -> Vec<Range<usize>> {
        let found: Vec<Match> = self.kept.iter().map(|&found| Match { new: found.old, ..found }).collect();
        gaps(&found, self.before.len(), self.before.len()).into_iter().map(|gap| gap.old).collect()
    }
}
