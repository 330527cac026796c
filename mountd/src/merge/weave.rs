//! Lays two sets of edits over one text, and says where they collide.

use std::ops::Range;

use super::collision::{Collision, Standing, Versions};
use super::diff::Differ;
use super::edit::Edit;
use super::group::{Group, Side, Whose, group};
use super::join;
use super::lines::{Pieces, ends_line, line_end, share_a_line, without_line_end};
use super::script::adds_lines;
use super::text::Text;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnCollision {
    KeepBoth,
    KeepTheirs,
}

/// A group of edits, and its lines with all of them made if they do not collide.
struct Blended {
    group: Group,
    blend: Option<Text>,
}

impl Blended {
    /// A line that both removed counts, as each may have put another in its place.
    fn is_disputed(&self) -> bool {
        self.blend.is_none() || self.group.is_removed_by_both()
    }

    /// Neighbouring disputes are settled as one, with the lines that were added at them, so that
    /// each side's lines stay together.
    fn is_settled_with(&self, next: &Self) -> bool {
        let takes_part = |one: &Self| one.is_disputed() || one.group.lines().is_empty();
        takes_part(self) && takes_part(next) && self.group.lines().end == next.group.lines().start
    }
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
    let blend = |group: Group| Blended { blend: group.blend(differ, base), group };
    let groups: Vec<Blended> = group(base, &theirs, &mine).into_iter().map(blend).collect();

    let mut loom = Loom { differ, base, done: 0, woven: Text::default(), collisions: Vec::new() };
    let mut first = 0;
    for neighbours in groups.chunk_by(Blended::is_settled_with) {
        if on_collision == OnCollision::KeepBoth && neighbours.iter().any(Blended::is_disputed) {
            loom.keep_both(neighbours);
        } else {
            for index in first..first + neighbours.len() {
                loom.keep_blend(&groups[index], is_orphaned(&groups, index));
            }
        }
        first += neighbours.len();
    }
    loom.pass_to(base.len()..base.len());
    (loom.woven, loom.collisions)
}

fn is_orphaned(groups: &[Blended], index: usize) -> bool {
    match (groups[..index].last(), groups.get(index + 1)) {
        (Some(above), Some(below)) => groups[index].group.is_orphaned(&above.group, &below.group),
        _ => false,
    }
}

/// The woven text so far.
struct Loom<'a> {
    differ: &'a Differ,
    base: &'a Text,
    /// How much of the base it covers.
    done: usize,
    woven: Text,
    collisions: Vec<Collision>,
}

impl Loom<'_> {
    /// Takes the base as it is up to `lines`, and leaves those out.
    fn pass_to(&mut self, lines: Range<usize>) {
        self.woven.copy(self.base, self.done..lines.start);
        self.done = lines.end;
    }

    fn append(&mut self, text: &Text) -> Range<usize> {
        let start = self.woven.len();
        self.woven.append(text);
        start..self.woven.len()
    }

    fn keep_blend(&mut self, Blended { group, blend }: &Blended, is_orphaned: bool) {
        self.pass_to(group.lines());
        let range = match blend {
            Some(blend) => self.append(blend),
            None => self.append(&group.version(self.base, Whose::Theirs)),
        };
        if is_orphaned {
            let [earlier, later] = [Whose::Theirs, Whose::Mine].map(|whose| group.version(self.base, whose));
            let versions = Versions { base: Text::default(), earlier, later };
            self.collisions.push(Collision::overlap(range, Standing::Edited, versions));
        }
    }

    fn keep_both(&mut self, dispute: &[Blended]) {
        let lines = dispute[0].group.lines().start..dispute[dispute.len() - 1].group.lines().end;
        self.pass_to(lines.clone());
        let [theirs, mine] = [Whose::Theirs, Whose::Mine].map(|whose| {
            let mut version = Text::default();
            for Blended { group, .. } in dispute {
                version.append(&group.version(self.base, whose));
            }
            version
        });
        let both = join::lines(self.differ, &theirs, &mine);
        let doubled = both.len() > theirs.len().max(mine.len());
        let range = self.append(&if doubled { both } else { join::separate_members(&both) });

        let count = |bytes: &[u8]| Pieces::lines(bytes).len();
        let one_removed_lines =
            count(theirs.bytes()).min(count(mine.bytes())) < count(&self.base.bytes()[lines.clone()]);
        if doubled || (one_removed_lines && theirs.bytes() != mine.bytes()) {
            let standing = if doubled { Standing::Both } else { Standing::Edited };
            let versions = Versions { base: self.base.slice(lines), earlier: theirs, later: mine };
            self.collisions.push(Collision::overlap(range, standing, versions));
        }
    }
}

/// Like [`weave`], for texts whose last line may lack its line end: that must not make a
/// difference to anything but itself.
pub fn weave_texts(differ: &Differ, base: &Text, theirs: &Text, mine: &Text) -> (Text, Vec<Collision>) {
    let they_changed_the_end = ends_line(theirs.bytes()) != ends_line(base.bytes()) && !theirs.is_empty();
    let keeps_line_end = ends_line(if they_changed_the_end { theirs.bytes() } else { mine.bytes() });
    let usual_end = [base, theirs, mine].iter().find_map(|text| line_end(text.bytes())).unwrap_or(b"\n");
    let [base, theirs, mine] = [base, theirs, mine].map(|text| with_line_end(text, usual_end));

    let their_side = Side::new(differ, &base, &theirs);
    let my_side = Side::new(differ, &base, &mine);
    let (woven, mut collisions) = weave(differ, &base, their_side, my_side, OnCollision::KeepBoth);
    let repeats = join::repeated_declarations(&base, &theirs, &mine, &woven);
    let woven = woven.spliced(repeats.iter().map(|line| (line.clone(), Text::default())));

    let len = if keeps_line_end { woven.len() } else { without_line_end(woven.bytes()).len() };
    let new_offset = |at: usize| {
        let dropped: usize = repeats.iter().filter(|line| line.end <= at).map(Range::len).sum();
        (at - dropped).min(len)
    };
    for collision in &mut collisions {
        collision.range = new_offset(collision.range.start)..new_offset(collision.range.end);
    }
    (woven.slice(0..len), collisions)
}

fn with_line_end(text: &Text, usual_end: &[u8]) -> Text {
    let mut closed = text.clone();
    if !ends_line(text.bytes()) {
        closed.push_unwritten(line_end(text.bytes()).unwrap_or(usual_end));
    }
    closed
}

/// Among repeated lines an insertion fits in several places. Moves it to where the other side
/// inserted some of the same lines, so that those are recognised as one change.
fn slide_towards(base: &[u8], side: &mut Side, other: &Side) {
    let text = side.text.bytes();
    let other_text = other.text.bytes();
    for index in 0..side.edits.len() {
        let edit = side.edits[index].clone();
        let next = other.edits.partition_point(|rival| rival.old.start < edit.old.start);
        let is_there_already = other.edits.get(next).is_some_and(|rival| rival.old.start == edit.old.start);
        if is_there_already || !adds_lines(&edit, base, text) {
            continue;
        }
        // It must stay apart from this side's other edits.
        let floor = side.edits[..index].last().map_or(0, |previous| previous.old.end + 1);
        let ceiling = side.edits.get(index + 1).map_or(base.len() + 1, |next| next.old.start);
        let nearest_rivals = other.edits.iter().skip(next.saturating_sub(1)).take(2);
        for rival in nearest_rivals {
            if (floor..ceiling).contains(&rival.old.start)
                && adds_lines(rival, base, other_text)
                && let Some(slid) = slid_to(rival.old.start, &edit, base, text)
                && share_a_line(&text[slid.new.clone()], &other_text[rival.new.clone()])
            {
                side.edits[index] = slid;
                break;
            }
        }
    }
}

/// An insertion at `to` that gives the same text as `insertion`, if there is one.
fn slid_to(to: usize, insertion: &Edit, base: &[u8], text: &[u8]) -> Option<Edit> {
    let from = insertion.old.start;
    let new = insertion.new.start + to - from..insertion.new.end + to - from;
    let fits = if to > from {
        base[from..to] == text[insertion.new.start..new.start]
    } else {
        base[to..from] == text[new.end..insertion.new.end]
    };
    if fits { Some(Edit { old: to..to, new }) } else { None }
}
