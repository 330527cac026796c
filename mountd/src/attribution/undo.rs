//! A text without some of its saves.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::check::{self, GrammarSource};
use super::ids::IdSet;
use super::marked::{MarkId, MarkedText, Save, Way};
use super::selection::{
    Footing, Line, Part, Selection, count_line_ends, is_torn, line_near, repeats, text_of,
};
use super::units;
use crate::agent::AgentId;
use crate::merge::{has_word, is_blank, words};

pub struct Undone {
    pub text: Vec<u8>,
    /// The lines of that text which stay as they are, counted from 0. For a deleted line that does not
    /// return, it is the one below.
    pub lines_left: BTreeSet<usize>,
    /// The teammates who have built on the undone saves there.
    pub built_on_by: BTreeSet<AgentId>,
}

/// An undo as it is worked out.
pub struct Undoing<'a> {
    marked: &'a MarkedText,
    is_undone: &'a dyn Fn(&Save) -> bool,
    selection: Selection<'a>,
    lines: Vec<Line<'a>>,
    /// The lines that stay as they are in the file, and whether the undo would have changed each.
    left: HashMap<usize, bool>,
}

impl<'a> Undoing<'a> {
    pub fn new(marked: &'a MarkedText, is_undone: &'a dyn Fn(&Save) -> bool) -> Self {
        let selection = Selection::new(marked, |save| !is_undone(save));
        let mut undoing =
            Self { marked, is_undone, lines: selection.lines(), selection, left: HashMap::default() };
        undoing.leave_built_on();
        undoing.drop_doubles();
        undoing.drop_superseded();
        undoing.drop_orphans();
        undoing.settle_moves();
        undoing.drop_repeats();
        undoing.leave_stashed();
        undoing.leave_faulty();
        undoing
    }

    /// Leaves the whole file as it is if the result would not parse. `earlier` is its text before the
    /// first undone save.
    pub fn checked(mut self, earlier: &[u8], grammar: GrammarSource) -> Self {
        let sides = [earlier, self.marked.current().bytes()];
        let Some(at) = check::fault_in(&self.text(), sides, grammar) else { return self };
        let nearest = line_near(&self.lines, at, |part| part.is_changed());
        for place in 0..self.lines.len() {
            self.leave(place);
        }
        for (place, is_named) in &mut self.left {
            *is_named = Some(*place) == nearest;
        }
        self
    }

    pub fn finish(self) -> Undone {
        let mut lines_left = BTreeSet::new();
        let mut number = 0;
        for (place, line) in self.lines.iter().enumerate() {
            let first = number;
            number += count_line_ends(&text_of(line, |part| part.shows));
            if self.left.get(&place) == Some(&true) {
                lines_left.extend(first..number.max(first + 1));
            }
        }
        Undone { text: self.text(), lines_left, built_on_by: self.builders() }
    }

    fn text(&self) -> Vec<u8> {
        text_of(self.lines.iter().flatten(), |part| part.shows)
    }

    /// Whose later edits lie in the lines that are left.
    fn builders(&self) -> BTreeSet<AgentId> {
        let first = self.marked.saves().filter(self.is_undone).map(|save| save.revision).min();
        let parts = self.left.keys().flat_map(|&place| &self.lines[place]);
        let edits = parts.map(|part| self.marked.mark(part.mark)).filter(|mark| !mark.is_layout);
        let later =
            edits.map(|mark| mark.save).filter(|save| Some(save.revision) > first && !(self.is_undone)(save));
        later.map(|save| save.owner).filter(|owner| owner.is_somebody()).collect()
    }

    /// The line stays as it is in the file.
    fn leave(&mut self, place: usize) {
        let line = &mut self.lines[place];
        let has_lost_something = line.iter().any(|part| part.is_changed() && !is_blank(part.bytes));
        *self.left.entry(place).or_default() |= has_lost_something;
        for part in line {
            part.shows = part.is_present;
        }
    }

    /// Leaves each line and each unit that a teammate has built on.
    fn leave_built_on(&mut self) {
        let is_undone = self.is_undone;
        let counts = |save: &Save| !is_undone(save);
        let beheaded = units::beheaded(self.marked, &self.lines, counts);
        for place in 0..self.lines.len() {
            let line = &self.lines[place];
            if self.selection.missing_footing(line, counts, Footing::OfWords).is_empty() {
                continue;
            }
            // A line that the teammate has since deleted is not left: it is only not brought back.
            let is_in_file = line.iter().any(|part| part.is_present);
            self.leave(place);
            self.left.insert(place, is_in_file);
        }
        for unit in beheaded {
            for place in self.with_spacing(unit.lines, unit.head) {
                self.leave(place);
            }
        }
    }

    /// A unit's lines, and the blank ones that came with it.
    fn with_spacing(&self, lines: Range<usize>, head: MarkId) -> Range<usize> {
        let is_spacing = |line: &&Line| {
            line.iter().all(|part| is_blank(part.bytes))
                && line.iter().any(|part| part.is_present && !part.shows)
        };
        if self.marked.origin(head).is_spaced_above() {
            lines.start - self.lines[..lines.start].iter().rev().take_while(is_spacing).count()..lines.end
        } else {
            lines.start..lines.end + self.lines[lines.end..].iter().take_while(is_spacing).count()
        }
    }

    /// Of two versions of a line, the one that is taken back goes altogether.
    fn drop_doubles(&mut self) {
        for line in &mut self.lines {
            if line.iter().any(|part| part.double.is_some()) && line.iter().any(Part::is_changed) {
                hide(line);
            }
        }
    }

    /// An old line does not come back beside what a teammate has made of its replacement.
    fn drop_superseded(&mut self) {
        let marked = self.marked;
        // The insertions of which some text is taken out, and those of which a teammate has changed some.
        let mut taken: HashSet<MarkId> = HashSet::default();
        let mut built_on: HashSet<MarkId> = HashSet::default();
        for (place, line) in self.lines.iter().enumerate() {
            for part in line {
                if self.left.contains_key(&place) {
                    built_on.insert(part.mark);
                }
                if part.is_present && !part.shows {
                    taken.insert(part.mark);
                }
                let mark = marked.mark(part.mark);
                if !mark.inserts && !mark.is_layout && !(self.is_undone)(&mark.save) {
                    built_on.extend(mark.previous);
                }
            }
        }
        for part in self.lines.iter_mut().flatten() {
            if marked
                .mark(part.mark)
                .successor
                .is_some_and(|new| built_on.contains(&new) && !taken.contains(&new))
            {
                part.shows = false;
            }
        }
    }

    /// A line does not come back into a unit that a teammate has since deleted. If it was moved out of
    /// that, it stays where it is.
    fn drop_orphans(&mut self) {
        for orphans in units::orphans(self.marked, &self.lines) {
            let ids = ids_of(&self.lines[orphans.lines.clone()], |part| part.shows);
            for place in orphans.lines {
                hide(&mut self.lines[place]);
            }
            for place in 0..self.lines.len() {
                if self.lines[place].iter().any(|part| part.is_present && ids.has_any(part.ids())) {
                    self.leave(place);
                }
            }
        }
    }

    /// A line that an undone save moved does not return to its old place if a teammate has since
    /// edited, moved or deleted it in the new one.
    fn settle_moves(&mut self) {
        let marked = self.marked;
        let is_undone = self.is_undone;
        let is_undone_insertion =
            |mark: MarkId| marked.mark(mark).inserts && is_undone(&marked.mark(mark).save);
        let was_taken_on = |part: &Part| {
            let mark = marked.mark(part.mark);
            !is_undone(&mark.save)
                && !mark.save.is_mechanical()
                && mark.previous.is_some_and(is_undone_insertion)
        };
        let staying = ids_of(&self.lines, |part| part.shows && is_undone_insertion(part.mark));
        let taken_on = ids_of(&self.lines, was_taken_on);
        let shows_any =
            |line: &Line, ids: &IdSet| line.iter().any(|part| part.shows && ids.has_any(part.ids()));
        let is_returning = |line: &Line| !line.iter().any(|part| part.is_present);
        let shows_word = |line: &Line| line.iter().any(|part| part.shows && has_word(part.bytes));

        for (place, line) in self.lines.iter().enumerate() {
            if !is_returning(line) && shows_any(line, &taken_on) && !shows_any(line, &staying) {
                self.left.insert(place, true);
            }
        }
        let runs = self.lines.chunk_by_mut(|a, b| is_returning(a) == is_returning(b));
        for run in runs.filter(|run| is_returning(&run[0]) && run.iter().any(shows_word)) {
            for line in run.iter_mut().filter(|line| shows_any(line, &staying) || shows_any(line, &taken_on))
            {
                hide(line);
            }
            // Brackets and blank lines do not come back without the lines that they stood around.
            if !run.iter().any(shows_word) {
                run.iter_mut().for_each(hide);
            }
        }
    }

    /// A deleted line does not come back if it is back already, in another place.
    fn drop_repeats(&mut self) {
        for (place, _) in repeats(self.marked, &self.lines) {
            if self.lines[place].iter().any(|part| part.is_present) {
                self.leave(place);
            } else {
                hide(&mut self.lines[place]);
            }
        }
    }

    /// What a stash brought from a commit and its pop took away again may be a second copy of words that show.
    fn leave_stashed(&mut self) {
        let marked = self.marked;
        let is_stashed = |part: &Part| {
            let deletion = marked.mark(part.mark);
            let insertion = deletion.previous.map(|previous| marked.mark(previous));
            !deletion.inserts
                && deletion.save.is_mechanical()
                && insertion.is_some_and(|it| it.save.way == Way::Reset)
        };
        let shown = || self.lines.iter().flatten().filter(|part| part.shows);
        if !shown().any(is_stashed) {
            return;
        }
        let words_of = |part: &Part<'a>| words(part.bytes).map(|(_, word)| word);
        // The other copy may have come with a stash too.
        let mut parts_with: HashMap<&[u8], usize> = HashMap::default();
        for word in shown().flat_map(|part| BTreeSet::from_iter(words_of(part))) {
            *parts_with.entry(word).or_default() += 1;
        }
        for place in 0..self.lines.len() {
            let stashed = self.lines[place].iter().filter(|part| part.shows && is_stashed(part));
            let (repeated, new): (Vec<_>, Vec<_>) =
                stashed.flat_map(words_of).partition(|word| parts_with.get(word) > Some(&1));
            if repeated.len() > new.len() {
                self.leave(place);
                self.left.insert(place, true);
            }
        }
    }

    /// Checks the result by its words alone, whatever led to it. A line that would be torn, fuse two
    /// words or repeat a newer line stays as it is in the file.
    fn leave_faulty(&mut self) {
        // The save that put each word that stays in its place and its author, or `None` for one that has several.
        let mut staying: HashMap<&[u8], Option<(Save, AgentId)>> = HashMap::default();
        for part in self.lines.iter().flatten().filter(|part| part.is_present && part.shows) {
            let save = self.marked.mark(part.mark).save;
            for (_, word) in words(part.bytes) {
                staying.entry(word).and_modify(|only| *only = None).or_insert(Some((save, part.id.author)));
            }
        }
        for place in 0..self.lines.len() {
            let line = &self.lines[place];
            // Lines that return together may count as one here.
            let mut shown_lines = line.split_inclusive(|part| part.shows && part.bytes.ends_with(b"\n"));
            if line.iter().any(Part::is_changed)
                && (is_torn(line)
                    || self.selection.fuses_words(line)
                    || shown_lines.any(|shown| lives_on(self.marked, shown, &staying)))
            {
                self.leave(place);
                self.left.insert(place, true);
            }
        }
    }
}

fn hide(line: &mut Line) {
    for part in line {
        part.shows = false;
    }
}

/// The ids of those parts with words that count.
fn ids_of(lines: &[Line], counts: impl Fn(&Part) -> bool) -> IdSet {
    IdSet::new(lines.iter().flatten().filter(|part| has_word(part.bytes) && counts(part)).map(Part::ids))
}

/// Whether most words of a returning line were written anew by a save that removed it, or by one of its
/// authors, and stand there once. It was then moved and reworded. A single word proves nothing, nor does a
/// teammate's look-alike.
fn lives_on(marked: &MarkedText, line: &[Part], staying: &HashMap<&[u8], Option<(Save, AgentId)>>) -> bool {
    let mut all = 0;
    let mut elsewhere = 0;
    let present = line.iter().filter(|part| part.is_present && part.shows);
    let in_line: HashSet<&[u8]> = present.flat_map(|part| words(part.bytes)).map(|(_, word)| word).collect();
    let is_author =
        |agent| line.iter().any(|part| part.shows && part.id.author == agent && has_word(part.bytes));
    for part in line.iter().filter(|part| part.shows) {
        let deletion = marked.mark(part.mark);
        for (_, word) in words(part.bytes) {
            all += 1;
            let Some(Some((save, typist))) = staying.get(word) else { continue };
            if part.is_present || save.revision < deletion.save.revision {
                continue;
            }
            // Its author has typed it again.
            if in_line.contains(word) {
                return true;
            }
            let is_by_remover = deletion.saves().any(|removal| removal.revision == save.revision);
            elsewhere += usize::from(is_by_remover || is_author(save.owner) || is_author(*typist));
        }
    }
    elsewhere > 1 && 2 * elsewhere > all
}
