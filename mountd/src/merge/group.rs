//! Sorts two sides' edits by the lines that they concern, and blends those that share lines.

use std::ops::Range;

use foldhash::HashMap;

use super::budget::Budget;
use super::collision::Woven;
use super::join;
use super::join_tokens::{Around, within_line};
use super::kinds::is_import;
use super::layout::{is_quote, is_same_but_for_layout};
use super::lines::{Pieces, bracket_step, ends_line, has_word, indent, is_blank, is_word, starts_line};
use super::partners::Place;
use super::script::{adds_lines, removes_lines};
use super::side::{Side, Whose};
use super::text::Text;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    AddsLines,
    RemovesLine,
    ChangesTokens,
}

/// One side's replacement of some bytes of the base.
struct Replacement {
    whose: Whose,
    kind: Kind,
    old: Range<usize>,
    new: Text,
    /// The bytes of the whole lines that it concerns.
    lines: Range<usize>,
    /// Its side has removed the lines right above it.
    follows_removal: bool,
}

/// The replacements that concern the same lines. There is at least one.
pub struct Group {
    lines: Range<usize>,
    replacements: Vec<Replacement>,
}

/// The groups of both sides' edits, in order.
pub fn group(base: &Text, theirs: &Side, mine: &Side) -> Vec<Group> {
    let lines = Pieces::lines(base.bytes());
    let mut all = replacements(base.bytes(), &lines, theirs, Whose::Theirs);
    all.extend(replacements(base.bytes(), &lines, mine, Whose::Mine));
    // At one offset, added lines come before the line that starts there.
    all.sort_by_key(|next| (next.old.start, next.kind != Kind::AddsLines, next.old.end));
    let mut groups: Vec<Group> = Vec::new();
    for next in all {
        match groups.last_mut() {
            Some(last) if next.lines.start < last.lines.end || next.lines == last.lines => {
                last.lines.end = last.lines.end.max(next.lines.end);
                last.replacements.push(next);
            }
            _ => groups.push(Group { lines: next.lines.clone(), replacements: vec![next] }),
        }
    }
    groups
}

fn replacements(base: &[u8], lines: &Pieces, side: &Side, whose: Whose) -> Vec<Replacement> {
    let mut all = Vec::new();
    for edit in &side.edits {
        let follows_removal = all.last().is_some_and(|last: &Replacement| {
            last.kind == Kind::RemovesLine && last.old.end == edit.old.start
        });
        let mut add = |kind, old, lines| {
            let new = side.text.slice(edit.new.clone());
            all.push(Replacement { whose, kind, old, new, lines, follows_removal });
        };
        if adds_lines(edit, base, side.text.bytes()) {
            add(Kind::AddsLines, edit.old.clone(), edit.old.clone());
        } else if removes_lines(edit, base, side.text.bytes()) {
            // Line by line, so that only a line which the other side edited comes into dispute.
            for line in lines.covering(edit.old.clone()) {
                add(Kind::RemovesLine, lines.range(line), lines.range(line));
            }
        } else {
            // The line in which the edit ends is concerned too, unless both texts start one there.
            let ends_clean = starts_line(base, edit.old.end) && starts_line(side.text.bytes(), edit.new.end);
            let end = (edit.old.end + usize::from(!ends_clean)).min(base.len());
            let start = edit.old.start.min(end.saturating_sub(1));
            add(Kind::ChangesTokens, edit.old.clone(), lines.span(lines.covering(start..end)));
        }
    }
    all
}

impl Group {
    /// The bytes of its lines in the base. There are none where lines are only added.
    pub fn lines(&self) -> Range<usize> {
        self.lines.clone()
    }

    pub fn is_removed_by_both(&self) -> bool {
        self.replacements.len() == 2 && self.replacements.iter().all(|one| one.kind == Kind::RemovesLine)
    }

    /// Whether one side added these lines in the middle of lines that the other removed.
    pub fn is_orphaned(&self, base: &Text, above: &Group, below: &Group) -> bool {
        let [added] = &self.replacements[..] else { return false };
        let is_removed_by_other = |group: &Group| {
            !is_blank(&base.bytes()[group.lines()])
                && group
                    .replacements
                    .iter()
                    .all(|one| one.kind == Kind::RemovesLine && one.whose != added.whose)
        };
        added.kind == Kind::AddsLines
            && above.lines.end == below.lines.start
            && is_removed_by_other(above)
            && is_removed_by_other(below)
    }

    /// These lines as one side left them.
    pub fn version(&self, base: &Text, whose: Whose) -> Text {
        let mut version = Text::default();
        let mut done = self.lines.start;
        for replacement in self.replacements.iter().filter(|one| one.whose == whose) {
            version.copy(base, done..replacement.old.start);
            version.append(&replacement.new);
            done = replacement.old.end;
        }
        version.copy(base, done..self.lines.end);
        version
    }

    /// The lines that one side put here, between two lines of the base.
    pub fn added_by(&self, whose: Whose) -> Option<&Text> {
        let added = self.replacements.iter().find(|one| one.whose == whose)?;
        if self.lines.is_empty() { Some(&added.new) } else { None }
    }

    /// Whether a side wrote nothing here, and at most took something away. Taking a word from a line
    /// that the other side removed is an edit of that line.
    pub fn is_only_cut_by(&self, whose: Whose) -> bool {
        let has = |whose, kind| self.of(whose).any(|one| one.kind == kind);
        let edits_removed_line = has(whose, Kind::ChangesTokens) && has(whose.other(), Kind::RemovesLine);
        !edits_removed_line && self.of(whose).all(|one| is_blank(one.new.bytes()))
    }

    fn of(&self, whose: Whose) -> impl Iterator<Item = &Replacement> {
        self.replacements.iter().filter(move |one| one.whose == whose)
    }

    /// These lines with the edits of both sides, if those do not collide.
    pub fn blend(&self, budget: &Budget, base: &Text) -> Option<Woven> {
        let first = self.replacements[0].whose;
        if self.replacements.iter().all(|one| one.whose == first) {
            return Some(Woven::plain(self.version(base, first)));
        }
        let theirs = self.version(base, Whose::Theirs);
        let mine = self.version(base, Whose::Mine);
        if theirs.bytes() == mine.bytes() {
            return Some(Woven::plain(theirs));
        }
        if self.lines.is_empty() {
            return Some(self.join_insertions(budget, &theirs, &mine));
        }
        let old = &base.bytes()[self.lines()];
        let blend = if is_same_but_for_layout(old, mine.bytes()) {
            self.over_layout(base, Whose::Mine)
        } else if is_same_but_for_layout(old, theirs.bytes()) {
            self.over_layout(base, Whose::Theirs)
        } else if is_same_but_for_layout(theirs.bytes(), mine.bytes())
            && indent(theirs.bytes()) == indent(mine.bytes())
        {
            theirs.clone()
        } else {
            self.of_words(base)?
        };
        let keeps_line_end = blend.is_empty() || ends_line(blend.bytes());
        let lost_line_end = ends_line(theirs.bytes()) && ends_line(mine.bytes()) && !keeps_line_end;
        if lost_line_end { None } else { Some(Woven::plain(blend)) }
    }

    /// The earlier side's lines come first, unless the later side's stand for lines above them.
    fn join_insertions(&self, budget: &Budget, theirs: &Text, mine: &Text) -> Woven {
        let joined = join::lines(budget, theirs, mine, Place::Gap);
        let replaces_lines = |whose| self.of(whose).any(|one| one.follows_removal);
        let are_unrelated = joined.collisions.is_empty() && joined.text.len() == theirs.len() + mine.len();
        if are_unrelated && replaces_lines(Whose::Mine) && !replaces_lines(Whose::Theirs) {
            return Woven::plain(join::lines(budget, mine, theirs, Place::Gap).text);
        }
        joined
    }

    /// Whether both have added one item to a list, each in another place. In a call, the place matters.
    fn doubles_an_item(&self, base: &Text) -> bool {
        let mut places: HashMap<&[u8], &Replacement> = HashMap::default();
        !is_import(&base.bytes()[self.lines()])
            && self.replacements.iter().any(|one| {
                let earlier = one.added_item().and_then(|item| places.insert(item, one));
                earlier.is_some_and(|earlier| {
                    let between = &base.bytes()[earlier.old.start..one.old.start];
                    let is_one_list = between.iter().all(|&byte| bracket_step(byte) == 0);
                    earlier.whose != one.whose
                        && !between.is_empty()
                        && is_one_list
                        && !self.is_shared(earlier)
                })
            })
    }

    /// Whether the other side has made this very replacement too.
    fn is_shared(&self, one: &Replacement) -> bool {
        self.of(one.whose.other()).any(|other| other.old == one.old && other.new.bytes() == one.new.bytes())
    }

    /// The other side's edits, with as much of the `formatter`'s layout as does not get in their way.
    fn over_layout(&self, base: &Text, formatter: Whose) -> Text {
        let joins_lines =
            self.of(formatter).any(|one| line_ends(one.removed(base)) > line_ends(one.new.bytes()));
        let fits = !joins_lines && !self.mixes_quotes(base);
        let all = if fits { self.combine(base, |_| true) } else { None };
        all.or_else(|| self.combine(base, |one| one.whose != formatter || one.is_at_margin(base)))
            .unwrap_or_else(|| self.version(base, formatter.other()))
    }

    /// The edits of two sides that both changed words. Padding gives way.
    fn of_words(&self, base: &Text) -> Option<Text> {
        if self.mixes_quotes(base) || self.doubles_an_item(base) {
            return None;
        }
        let without_padding = |whose| self.combine(base, |one| one.whose != whose || !one.is_padding(base));
        self.combine(base, |_| true)
            .or_else(|| without_padding(Whose::Mine))
            .or_else(|| without_padding(Whose::Theirs))
            .or_else(|| self.combine(base, |one| !one.is_padding(base)))
    }

    /// Whether one side put a quote into a string whose quotes the other exchanged.
    fn mixes_quotes(&self, base: &Text) -> bool {
        [Whose::Theirs, Whose::Mine].into_iter().any(|whose| {
            let mut is_in_string = false;
            self.replacements.iter().any(|one| {
                let exchanges = is_quote(one.removed(base)) && is_quote(one.new.bytes());
                is_in_string ^= one.whose == whose && exchanges;
                is_in_string && one.whose != whose && !exchanges && one.new.bytes().chunks(1).any(is_quote)
            })
        })
    }

    /// Whether a replacement widens a space at which the other side put words. It would pad their middle.
    fn pads_an_insertion(&self, base: &Text, index: usize) -> bool {
        let padding = &self.replacements[index];
        let is_inserted_there = |one: &Replacement| {
            let touches = one.old.start == padding.old.start || one.old.start == padding.old.end;
            one.whose != padding.whose && one.old.is_empty() && touches && !is_blank(one.new.bytes())
        };
        let mut neighbours = self.replacements.iter().skip(index.saturating_sub(1)).take(3);
        padding.is_padding(base)
            && !padding.old.is_empty()
            && !padding.new.is_empty()
            && neighbours.any(is_inserted_there)
    }

    fn combine(&self, base: &Text, is_made: impl Fn(&Replacement) -> bool) -> Option<Text> {
        if self.replacements.iter().any(|one| one.kind == Kind::RemovesLine) {
            return None;
        }
        concatenate_apart(&self.interleave(base, is_made)?)
    }

    /// The pieces of the base and of both sides, in order. `None` if both replaced the same bytes.
    fn interleave(&self, base: &Text, is_made: impl Fn(&Replacement) -> bool) -> Option<Vec<Text>> {
        let mut pieces = Vec::new();
        let mut done = self.lines.start;
        let is_made = |&(n, one): &(usize, &Replacement)| is_made(one) && !self.pads_an_insertion(base, n);
        let mut replacements =
            self.replacements.iter().enumerate().filter(is_made).map(|(_, one)| one).peekable();
        while let Some(first) = replacements.next() {
            if first.old.start < done {
                return None;
            }
            pieces.push(base.slice(done..first.old.start));
            done = first.old.end;
            let twin = replacements.next_if(|next| next.old == first.old && next.whose != first.whose);
            match twin.filter(|twin| twin.new.bytes() != first.new.bytes()) {
                None => pieces.push(first.new.clone()),
                Some(rival) if first.old.is_empty() => {
                    pieces.extend(within_line(&first.new, &rival.new, Around::new(base.bytes(), done))?);
                }
                Some(_) => return None,
            }
        }
        pieces.push(base.slice(done..self.lines.end));
        Some(pieces)
    }
}

impl Replacement {
    fn removed<'a>(&self, base: &'a Text) -> &'a [u8] {
        &base.bytes()[self.old.clone()]
    }

    /// The item that it puts into a list, without its comma.
    fn added_item(&self) -> Option<&[u8]> {
        let new = self.new.bytes().trim_ascii();
        let item = new.strip_prefix(b",").or(new.strip_suffix(b","))?.trim_ascii();
        (self.old.is_empty() && has_word(item)).then_some(item)
    }

    fn changes_only_space(&self, base: &Text) -> bool {
        [self.removed(base), self.new.bytes()].iter().all(|bytes| indent(bytes) == bytes.len())
    }

    fn is_padding(&self, base: &Text) -> bool {
        self.changes_only_space(base) && !starts_line(base.bytes(), self.old.start)
    }

    fn is_at_margin(&self, base: &Text) -> bool {
        self.changes_only_space(base) && starts_line(base.bytes(), self.old.start)
    }
}

fn line_ends(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count()
}

/// `None` if two words would fuse into one that nobody wrote.
fn concatenate_apart(pieces: &[Text]) -> Option<Text> {
    let is_letter = |byte: Option<&u8>| byte.copied().is_some_and(is_word);
    let mut whole = Text::default();
    for piece in pieces {
        if is_letter(whole.bytes().last()) && is_letter(piece.bytes().first()) {
            return None;
        }
        whole.append(piece);
    }
    Some(whole)
}
