//! Lays two sets of edits over one text, and says where they collide.

use std::ops::Range;

use foldhash::HashSet;

use super::diff::{Differ, Edit};
use super::join;
use super::join_tokens::{are_rival_affixes, within_line};
use super::lines::{Pieces, has_word, is_word, line_end, starts_line, without_line_end};
use super::text::Text;

/// A text, and the edits that lead to it from the base.
pub struct Side<'a> {
    pub text: &'a Text,
    pub edits: Vec<Edit>,
}

impl<'a> Side<'a> {
    pub fn new(differ: &Differ, base: &Text, text: &'a Text) -> Self {
        Self { text, edits: differ.script(base.bytes(), text.bytes()) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnCollision {
    KeepBoth,
    KeepTheirs,
}

/// Lines of a woven text on which the two sides disagreed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Collision {
    pub range: Range<usize>,
    /// Both sides' versions stand here. Otherwise one side had deleted what stands here.
    pub doubled: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    AddsLines,
    RemovesLine,
    ChangesTokens,
}

/// One edit, and the lines of the base that it concerns.
struct Change {
    mine: bool,
    kind: Kind,
    old: Range<usize>,
    new: Text,
    lines: Range<usize>,
}

/// The changes that concern the same lines.
struct Group {
    lines: Range<usize>,
    changes: Vec<Change>,
}

pub fn weave(
    differ: &Differ,
    base: &Text,
    mut theirs: Side,
    mut mine: Side,
    on_collision: OnCollision,
) -> (Text, Vec<Collision>) {
    slide_towards(base.bytes(), &mut mine, &theirs);
    slide_towards(base.bytes(), &mut theirs, &mine);
    let groups = group(base, &theirs, &mine);
    let blends: Vec<Option<Text>> = groups.iter().map(|group| group.blend(differ, base)).collect();
    let (mut woven, mut collisions) = (Text::default(), Vec::new());
    let (mut done, mut index) = (0, 0);
    while index < groups.len() {
        woven.copy(base, done..groups[index].lines.start);
        let start = woven.len();
        // Neighbouring disputes are settled as one, so that each side's lines stay together.
        let in_dispute = |n: usize| blends[n].is_none() || groups[n].removed_by_both();
        let belongs = |n: usize| in_dispute(n) || groups[n].lines.is_empty();
        let touches = |n: usize| n == index || groups[n - 1].lines.end == groups[n].lines.start;
        let mut end = (index..groups.len()).find(|&n| !belongs(n) || !touches(n)).unwrap_or(groups.len());
        if on_collision == OnCollision::KeepBoth && (index..end).any(in_dispute) {
            let [their_lines, my_lines] = [false, true].map(|mine| {
                let mut version = Text::default();
                groups[index..end].iter().for_each(|group| version.append(&group.version(base, mine)));
                version
            });
            let disputed = base.slice(groups[index].lines.start..groups[end - 1].lines.end);
            let lines = |text: &Text| Pieces::lines(text.bytes()).len();
            let both = join::lines(differ, &their_lines, &my_lines);
            let doubled = both.len() > their_lines.len().max(my_lines.len());
            woven.append(&if doubled { both } else { join::separate_members(&both) });
            if doubled
                || (their_lines.bytes() != my_lines.bytes()
                    && lines(&their_lines).min(lines(&my_lines)) < lines(&disputed))
            {
                collisions.push(Collision { range: start..woven.len(), doubled });
            }
        } else {
            end = index + 1;
            match &blends[index] {
                Some(blend) => woven.append(blend),
                None => woven.append(&groups[index].version(base, false)),
            }
            if is_orphaned(&groups, index) {
                collisions.push(Collision { range: start..woven.len(), doubled: false });
            }
        }
        (done, index) = (groups[end - 1].lines.end, end);
    }
    woven.copy(base, done..base.len());
    (woven, collisions)
}

/// Like [`weave`], for texts whose last line may lack its line end: that must not make a
/// difference to anything but itself.
pub fn weave_texts(differ: &Differ, base: &Text, theirs: &Text, mine: &Text) -> (Text, Vec<Collision>) {
    let texts = [base, theirs, mine];
    let ending = texts.iter().find_map(|text| line_end(text.bytes())).unwrap_or(b"\n");
    let open = texts.map(|text| !starts_line(text.bytes(), text.len()));
    let [base, theirs, mine] = [0, 1, 2].map(|n| {
        let mut closed = texts[n].clone();
        if open[n] {
            closed.push_unwritten(line_end(closed.bytes()).unwrap_or(ending));
        }
        closed
    });
    let sides = (Side::new(differ, &base, &theirs), Side::new(differ, &base, &mine));
    let (woven, mut collisions) = weave(differ, &base, sides.0, sides.1, OnCollision::KeepBoth);
    let repeats = join::repeated_declarations(&base, [&theirs, &mine], &woven);
    let woven = woven.spliced(repeats.iter().map(|line| (line.clone(), Text::default())));
    let ends_open = if open[1] == open[0] || theirs.is_empty() { open[2] } else { open[1] };
    let len = if ends_open { without_line_end(woven.bytes()).len() } else { woven.len() };
    let place = |at: usize| {
        (at - repeats.iter().filter(|line| line.end <= at).map(Range::len).sum::<usize>()).min(len)
    };
    for collision in &mut collisions {
        collision.range = place(collision.range.start)..place(collision.range.end);
    }
    (woven.slice(0..len), collisions)
}

/// Whether one side added these lines in the middle of lines that the other removed.
fn is_orphaned(groups: &[Group], index: usize) -> bool {
    let Some([above, group, below]) = index.checked_sub(1).and_then(|from| groups.get(from..from + 3)) else {
        return false;
    };
    let [added] = &group.changes[..] else { return false };
    let removed =
        |other: &Group| other.changes.iter().all(|c| c.kind == Kind::RemovesLine && c.mine != added.mine);
    added.kind == Kind::AddsLines && above.lines.end == below.lines.start && removed(above) && removed(below)
}

pub fn adds_lines(edit: &Edit, old: &[u8], new: &[u8]) -> bool {
    edit.old.is_empty()
        && starts_line(old, edit.old.start)
        && starts_line(new, edit.new.start)
        && starts_line(new, edit.new.end)
}

pub fn removes_lines(edit: &Edit, old: &[u8], new: &[u8]) -> bool {
    adds_lines(&edit.inverted(), new, old)
}

pub fn share_a_line(a: &[u8], b: &[u8]) -> bool {
    let lines: HashSet<&[u8]> = Pieces::lines(a).items.into_iter().filter(|line| has_word(line)).collect();
    Pieces::lines(b).items.iter().any(|line| lines.contains(line))
}

/// Among repeated lines an insertion fits in several places. Moves it to where the other side
/// inserted some of the same lines, so that those are recognised as one change.
fn slide_towards(base: &[u8], side: &mut Side, other: &Side) {
    let (new, others) = (side.text.bytes(), other.text.bytes());
    for index in 0..side.edits.len() {
        let edit = side.edits[index].clone();
        let at = edit.old.start;
        let floor = index.checked_sub(1).map_or(0, |previous| side.edits[previous].old.end + 1);
        let ceiling = side.edits.get(index + 1).map_or(base.len() + 1, |next| next.old.start);
        let next = other.edits.partition_point(|rival| rival.old.start < at);
        if !adds_lines(&edit, base, new) || other.edits.get(next).is_some_and(|rival| rival.old.start == at) {
            continue;
        }
        for rival in other.edits.iter().skip(next.saturating_sub(1)).take(2) {
            let to = rival.old.start;
            if !(floor..ceiling).contains(&to) || !adds_lines(rival, base, others) {
                continue;
            }
            let slid = edit.new.start + to - at..edit.new.end + to - at;
            let fits = match to > at {
                true => base[at..to] == new[edit.new.start..slid.start],
                false => base[to..at] == new[slid.end..edit.new.end],
            };
            if fits && share_a_line(&new[slid.clone()], &others[rival.new.clone()]) {
                side.edits[index] = Edit { old: to..to, new: slid };
                break;
            }
        }
    }
}

fn group(base: &Text, theirs: &Side, mine: &Side) -> Vec<Group> {
    let (old, lines) = (base.bytes(), Pieces::lines(base.bytes()));
    let mut changes = Vec::new();
    for (side, mine) in [(theirs, false), (mine, true)] {
        let bytes = side.text.bytes();
        for edit in &side.edits {
            let new = side.text.slice(edit.new.clone());
            if adds_lines(edit, old, bytes) {
                changes.push(Change {
                    mine,
                    kind: Kind::AddsLines,
                    old: edit.old.clone(),
                    new,
                    lines: edit.old.clone(),
                });
            } else if removes_lines(edit, old, bytes) {
                changes.extend(lines.covering(edit.old.clone()).map(|n| lines.span(n..n + 1)).map(|line| {
                    Change {
                        mine,
                        kind: Kind::RemovesLine,
                        old: line.clone(),
                        new: Text::default(),
                        lines: line,
                    }
                }));
            } else {
                // The line in which the edit ends is concerned too, unless both texts start one there.
                let ends_clean = starts_line(old, edit.old.end) && starts_line(bytes, edit.new.end);
                let end = (edit.old.end + usize::from(!ends_clean)).min(old.len());
                let lines = lines.span(lines.covering(edit.old.start.min(end.saturating_sub(1))..end));
                changes.push(Change { mine, kind: Kind::ChangesTokens, old: edit.old.clone(), new, lines });
            }
        }
    }
    changes.sort_by_key(|change| (change.old.start, change.kind != Kind::AddsLines, change.old.end));
    let mut groups: Vec<Group> = Vec::new();
    for change in changes {
        match groups.last_mut() {
            Some(last) if change.lines.start < last.lines.end || change.lines == last.lines => {
                last.lines.end = last.lines.end.max(change.lines.end);
                last.changes.push(change);
            }
            _ => groups.push(Group { lines: change.lines.clone(), changes: vec![change] }),
        }
    }
    groups
}

impl Group {
    fn removed_by_both(&self) -> bool {
        self.changes.len() == 2 && self.changes.iter().all(|change| change.kind == Kind::RemovesLine)
    }

    /// These lines as one side left them.
    fn version(&self, base: &Text, mine: bool) -> Text {
        let (mut version, mut done) = (Text::default(), self.lines.start);
        for change in self.changes.iter().filter(|change| change.mine == mine) {
            version.copy(base, done..change.old.start);
            version.append(&change.new);
            done = change.old.end;
        }
        version.copy(base, done..self.lines.end);
        version
    }

    /// These lines with the changes of both sides, if those do not collide.
    fn blend(&self, differ: &Differ, base: &Text) -> Option<Text> {
        let first = self.changes[0].mine;
        if self.changes.iter().all(|change| change.mine == first) {
            return Some(self.version(base, first));
        }
        let (theirs, mine) = (self.version(base, false), self.version(base, true));
        if theirs.bytes() == mine.bytes() {
            return Some(theirs);
        }
        if self.lines.is_empty() {
            return Some(join::separate_members(&join::lines(differ, &theirs, &mine)));
        }
        if self.changes.iter().any(|change| change.kind == Kind::RemovesLine) {
            return None;
        }
        let (mut pieces, mut done) = (Vec::new(), self.lines.start);
        let mut changes = self.changes.iter().peekable();
        while let Some(change) = changes.next() {
            if change.old.start < done {
                return None;
            }
            pieces.push(base.slice(done..change.old.start));
            done = change.old.end;
            match changes.next_if(|next| next.old == change.old && next.mine != change.mine) {
                Some(twin) if twin.new.bytes() != change.new.bytes() && !change.old.is_empty() => {
                    return None;
                }
                Some(twin) if twin.new.bytes() != change.new.bytes() => {
                    let around = (base.bytes()[..done].last().copied(), base.bytes().get(done).copied());
                    if are_rival_affixes(change.new.bytes(), twin.new.bytes(), around) {
                        return None;
                    }
                    pieces.extend(within_line(&change.new, &twin.new, around));
                }
                _ => pieces.push(change.new.clone()),
            }
        }
        pieces.push(base.slice(done..self.lines.end));
        let mut blend = Text::default();
        for piece in &pieces {
            let fuses = blend
                .bytes()
                .last()
                .zip(piece.bytes().first())
                .is_some_and(|(&a, &b)| is_word(a) && is_word(b));
            if fuses {
                return None;
            }
            blend.append(piece);
        }
        let ends_line = |text: &Text| starts_line(text.bytes(), text.len());
        (ends_line(&blend) || !ends_line(&theirs) || !ends_line(&mine)).then_some(blend)
    }
}
