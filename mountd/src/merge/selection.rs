//! A file as it would be with only some of its saves.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use foldhash::{HashMap, HashSet};

use super::diff::Differ;
use super::distance;
use super::ledger::{Deed, Ledger, MarkId};
use super::lines::Pieces;
use super::text::Text;
use super::weave::weave_texts;
use crate::agent::AgentId;

/// For each agent, the last revision that counts.
type Cutoffs = HashMap<AgentId, u64>;

/// What some saves make of each mark.
struct Selection<'a> {
    ledger: &'a Ledger,
    /// The mark and all before it in its chain are selected. A deletion of what was never
    /// inserted is void, and so is all that follows it.
    is_whole: Vec<bool>,
    shows: Vec<bool>,
}

/// The bytes of one piece that lie in one line.
struct Part<'a> {
    bytes: &'a [u8],
    mark: MarkId,
    double: Option<MarkId>,
    is_present: bool,
    shows: bool,
}

impl<'a> Selection<'a> {
    fn new(ledger: &'a Ledger, counts: impl Fn(&Deed) -> bool) -> Self {
        let (mut is_whole, mut shows) = (Vec::<bool>::new(), Vec::<bool>::new());
        for mark in &ledger.marks {
            let is_chosen = counts(&mark.deed) || mark.twin.as_ref().is_some_and(&counts);
            let whole = is_chosen && mark.previous.is_none_or(|previous| is_whole[previous]);
            shows.push(if whole {
                mark.inserts
            } else {
                mark.previous.is_some_and(|previous| shows[previous])
            });
            is_whole.push(whole);
        }
        Self { ledger, is_whole, shows }
    }

    fn up_to(ledger: &'a Ledger, cutoffs: &Cutoffs) -> Self {
        Self::new(ledger, |deed| is_within(cutoffs, deed))
    }

    fn text(&self) -> Vec<u8> {
        let shown = self.ledger.pieces.iter().filter(|piece| self.shows[piece.mark]);
        shown.map(|piece| &self.ledger.bytes[piece.range.clone()]).collect::<Vec<_>>().concat()
    }

    /// The parts of each line. A line end that only some saves put inside a line ends none.
    fn lines(&self) -> Vec<Vec<Part<'a>>> {
        let mut lines = vec![Vec::new()];
        let standing: HashSet<MarkId> =
            self.ledger.pieces.iter().map(|piece| piece.mark).filter(|&mark| self.shows[mark]).collect();
        for piece in &self.ledger.pieces {
            let double = piece.double.filter(|double| standing.contains(double));
            let (is_present, shows) = (self.ledger.is_present(piece), self.shows[piece.mark]);
            let is_solid = (is_present && shows) || !self.ledger.marks[piece.mark].is_inline;
            for bytes in self.ledger.bytes[piece.range.clone()].split_inclusive(|&byte| byte == b'\n') {
                lines.last_mut().into_iter().for_each(|line: &mut Vec<Part>| {
                    line.push(Part { bytes, mark: piece.mark, double, is_present, shows });
                });
                if is_solid && bytes.ends_with(b"\n") {
                    lines.push(Vec::new());
                }
            }
        }
        lines
    }

    /// The marks that are left out although a selected save built on them, in this line.
    fn missing_footing(
        &self,
        line: &[Part],
        counts: impl Fn(&Deed) -> bool,
        whole_lines_too: bool,
    ) -> Vec<MarkId> {
        let marks = &self.ledger.marks;
        let mut missing = Vec::new();
        for part in line {
            let mark = &marks[part.mark];
            if !(mark.is_inline || whole_lines_too) || !counts(&mark.deed) {
                continue;
            }
            if mark.inserts && part.shows {
                missing.extend(mark.replaced.iter().filter(|&&old| !self.is_whole[old]));
                let is_inside = |sides: &[MarkId; 2]| {
                    sides.iter().all(|&side| !self.shows[side])
                        && (mark.is_inline || marks[sides[0]].deed == marks[sides[1]].deed)
                };
                missing.extend(mark.between.filter(is_inside).into_iter().flatten());
            } else if !mark.inserts {
                missing.extend(mark.previous.filter(|&inserted| !self.shows[inserted]));
            }
        }
        // Words without their line would join the next one.
        let is_torn = line.last().is_some_and(|end| end.bytes.ends_with(b"\n") && !end.shows)
            && line.iter().any(|part| part.shows);
        let is_doubled = whole_lines_too
            && line.iter().filter_map(|part| part.double).any(|double| counts(&marks[double].deed));
        if is_torn || is_doubled {
            missing.extend(line.iter().map(|part| part.mark).filter(|&mark| !self.is_whole[mark]));
        }
        missing
    }
}

impl Ledger {
    /// The text without the saves that are `undone`, and how many lines stay as they are because
    /// others have built on those saves there.
    pub fn without(&self, undone: impl Fn(&Deed) -> bool) -> (Vec<u8>, usize) {
        let counts = |deed: &Deed| !undone(deed);
        let selection = Selection::new(self, counts);
        let (mut lines, mut kept) = (selection.lines(), 0);
        let (mut taken, mut built_on) = (HashSet::default(), HashSet::default());
        for line in &mut lines {
            let stays = !selection.missing_footing(line, counts, false).is_empty();
            kept += usize::from(stays && line.iter().any(|part| part.is_present));
            // Of two versions of a line, the one that is taken back goes altogether.
            if line.iter().any(|part| part.double.is_some())
                && line.iter().any(|part| part.shows != part.is_present)
            {
                line.iter_mut().for_each(|part| part.shows = false);
            }
            for part in line {
                let mark = &self.marks[part.mark];
                if stays {
                    part.shows = part.is_present;
                    built_on.insert(part.mark);
                } else if part.is_present && !part.shows {
                    taken.insert(part.mark);
                }
                if !mark.inserts && counts(&mark.deed) {
                    built_on.extend(mark.previous);
                }
            }
        }
        // An old line does not come back beside what a teammate has made of its replacement.
        let is_superseded = |part: &Part| {
            self.marks[part.mark]
                .successor
                .is_some_and(|new| built_on.contains(&new) && !taken.contains(&new))
        };
        let shown = lines.iter().flatten().filter(|part| part.shows && !is_superseded(part));
        (shown.map(|part| part.bytes).collect::<Vec<_>>().concat(), kept)
    }

    /// The text at `revision` with the later saves of `agents` alone, and the teammates on whose
    /// later saves those build.
    pub fn only_after(&self, revision: u64, agents: &[AgentId]) -> (Vec<u8>, BTreeSet<AgentId>) {
        self.only(&self.owners().into_iter().map(|owner| (owner, revision)).collect(), agents)
    }

    /// The old and the new side of a patch, and whose later text the old one holds, if
    /// [`only_after`](Self::only_after) would show lines that never stood in the file.
    pub fn on_top_after(
        &self,
        revision: u64,
        agents: &[AgentId],
    ) -> Option<([Vec<u8>; 2], BTreeSet<AgentId>)> {
        let alone = Selection::new(self, |deed| deed.revision <= revision || agents.contains(&deed.owner));
        // What git or `restore` did to a teammate's text is nobody's edit.
        let is_theirs = |&mark: &MarkId| {
            let deed = self.marks[mark].deed;
            deed.revision > revision
                && agents.contains(&deed.owner)
                && (!deed.is_mechanical || alone.is_whole[mark])
        };
        let revision_of = |mark: MarkId| self.marks[mark].deed.revision;
        let saves: BTreeSet<u64> = (0..self.marks.len()).filter(is_theirs).map(revision_of).collect();
        let last = *saves.last()?;
        let moments: BTreeSet<u64> =
            saves.iter().flat_map(|&save| [save - 1, save]).chain([revision]).collect();
        let (mut sides, mut teammates) = ([Vec::new(), Vec::new()], BTreeSet::new());
        for passage in self.passages(&Vec::from_iter(moments)) {
            let marks = || passage.iter().flat_map(|&(_, mark)| self.chain(mark));
            let text = |shows: &dyn Fn(MarkId) -> bool| -> Vec<u8> {
                passage
                    .iter()
                    .filter(|&&(_, mark)| shows(mark))
                    .flat_map(|&(bytes, _)| bytes)
                    .copied()
                    .collect()
            };
            let at = |moment| text(&|mark| self.stood(mark, moment));
            let edits = span(marks().filter(is_theirs).map(revision_of));
            let shown = edits.as_ref().map_or([last; 2], |edits| [edits.start() - 1, *edits.end()]).map(at);
            if let Some(edits) = edits.filter(|_| shown != [at(revision), text(&|mark| alone.shows[mark])]) {
                let earlier = marks().map(|mark| self.marks[mark].deed);
                let earlier = earlier.filter(|deed| (revision + 1..*edits.end()).contains(&deed.revision));
                teammates.extend(earlier.map(|deed| deed.owner).filter(|owner| !agents.contains(owner)));
            }
            sides.iter_mut().zip(shown).for_each(|(side, text)| side.extend(text));
        }
        (!teammates.is_empty()).then_some((sides, teammates))
    }

    /// All text, cut wherever a line ended after each of the revisions `moments`.
    fn passages(&self, moments: &[u64]) -> Vec<Vec<(&[u8], MarkId)>> {
        let (mut passages, mut passage) = (Vec::new(), Vec::new());
        let mut in_mid_line = BTreeSet::new();
        for piece in &self.pieces {
            for bytes in self.bytes[piece.range.clone()].split_inclusive(|&byte| byte == b'\n') {
                passage.push((bytes, piece.mark));
                if bytes.ends_with(b"\n") {
                    in_mid_line.retain(|&moment| !self.stood(piece.mark, moment));
                    passages.extend(in_mid_line.is_empty().then(|| std::mem::take(&mut passage)));
                } else {
                    in_mid_line
                        .extend(moments.iter().copied().filter(|&moment| self.stood(piece.mark, moment)));
                }
            }
        }
        passages.push(passage);
        passages
    }

    /// A mark and those before it, newest first.
    fn chain(&self, mark: MarkId) -> impl Iterator<Item = MarkId> {
        std::iter::successors(Some(mark), |&mark| self.marks[mark].previous)
    }

    /// Whether the text of a mark was in the file after `revision`.
    fn stood(&self, mark: MarkId, revision: u64) -> bool {
        let mut marks = self.chain(mark).map(|mark| &self.marks[mark]);
        marks.find(|mark| mark.deed.revision <= revision).is_some_and(|mark| mark.inserts)
    }

    /// Like [`only_after`](Self::only_after), for a text that has some of each agent's saves, as a
    /// commit does. `None` if `start` has other changes at the same places.
    pub fn only_onto(&self, start: &[u8], agents: &[AgentId]) -> Option<(Vec<u8>, BTreeSet<AgentId>)> {
        let cutoffs = self.closest_to(start);
        let (base, (picked, needed)) = (Selection::up_to(self, &cutoffs).text(), self.only(&cutoffs, agents));
        if base == start {
            return Some((picked, needed));
        }
        let [base, start, picked] = [&base[..], start, &picked].map(Text::unwritten);
        let (woven, collisions) = weave_texts(&Differ::new(), &base, &start, &picked);
        collisions.is_empty().then(|| (woven.bytes().to_vec(), needed))
    }

    /// Whether `text`, which has some of each agent's saves, would be another without the chosen ones.
    pub fn shows_in(&self, text: &[u8], is_chosen: impl Fn(&Deed) -> bool) -> bool {
        let cutoffs = self.closest_to(text);
        let without = Selection::new(self, |deed| is_within(&cutoffs, deed) && !is_chosen(deed));
        without.text() != Selection::up_to(self, &cutoffs).text()
    }

    fn only(&self, cutoffs: &Cutoffs, agents: &[AgentId]) -> (Vec<u8>, BTreeSet<AgentId>) {
        let is_new = |deed: &Deed| {
            agents.contains(&deed.owner) && cutoffs.get(&deed.owner).is_some_and(|&last| deed.revision > last)
        };
        let mut others = cutoffs.clone();
        others.retain(|owner, _| !agents.contains(owner));
        let selection = Selection::up_to(self, &others);
        let lines = selection.lines();
        let missing = lines.iter().flat_map(|line| selection.missing_footing(line, is_new, true));
        let first_left_out =
            missing.filter_map(|mark| self.chain(mark).filter(|&mark| !selection.is_whole[mark]).last());
        (selection.text(), first_left_out.map(|mark| self.marks[mark].deed.owner).collect())
    }

    fn owners(&self) -> BTreeSet<AgentId> {
        self.deeds().map(|deed| deed.owner).collect()
    }

    fn deeds(&self) -> impl Iterator<Item = Deed> {
        self.marks.iter().flat_map(|mark| [mark.deed].into_iter().chain(mark.twin))
    }

    /// Tries all whole versions. Then, from the best, the last and the first, moves each agent's
    /// cutoff by itself.
    fn closest_to(&self, text: &[u8]) -> Cutoffs {
        const EXACT: (usize, usize) = (0, 0);
        let (lines, tokens) = (Pieces::lines(text), Pieces::tokens(text));
        let distance = |cutoffs: &Cutoffs| match Selection::up_to(self, cutoffs).text() {
            same if same == text => EXACT,
            other => (
                1 + distance::distance(&Pieces::lines(&other), &lines),
                distance::distance(&Pieces::tokens(&other), &tokens),
            ),
        };
        let best_of = |candidates: &mut dyn Iterator<Item = Cutoffs>| {
            let mut best = ((usize::MAX, 0), Cutoffs::default());
            while best.0 != EXACT
                && let Some(cutoffs) = candidates.next()
            {
                best = std::cmp::min_by_key(best, (distance(&cutoffs), cutoffs), |(distance, _)| *distance);
            }
            best.1
        };
        let revisions_of = |agent: Option<AgentId>| -> BTreeSet<u64> {
            let deeds = self.deeds().filter(|deed| agent.is_none_or(|agent| deed.owner == agent));
            deeds.map(|deed| deed.revision).chain([0]).collect()
        };
        let owners = self.owners();
        let agents = || owners.iter().copied().filter(|&owner| owner != AgentId::ORIGINAL);
        let all_up_to = |revision| -> Cutoffs { owners.iter().map(|&owner| (owner, revision)).collect() };
        let whole = best_of(&mut revisions_of(None).into_iter().rev().map(all_up_to));
        let descend = |start: Cutoffs| {
            // Saves that the chosen ones depend on may only be found in a second round.
            agents().chain(agents()).fold(start, |best, agent| {
                let moved = |revision| best.clone().into_iter().chain([(agent, revision)]).collect();
                best_of(
                    &mut [best.clone()].into_iter().chain(revisions_of(Some(agent)).into_iter().map(moved)),
                )
            })
        };
        let starts = [whole, all_up_to(u64::MAX), agents().map(|agent| (agent, 0)).collect()];
        best_of(&mut starts.into_iter().map(descend))
    }
}

fn is_within(cutoffs: &Cutoffs, deed: &Deed) -> bool {
    cutoffs.get(&deed.owner).is_none_or(|&last| deed.revision <= last)
}

fn span(revisions: impl Iterator<Item = u64>) -> Option<RangeInclusive<u64>> {
    let revisions: BTreeSet<u64> = revisions.collect();
    Some(*revisions.first()?..=*revisions.last()?)
}
