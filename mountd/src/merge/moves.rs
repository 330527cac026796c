//! Lets an edit follow lines that the other side moved, and leaves lines once that both moved.

use std::ops::Range;

use super::collision::MOST_COLLISIONS;
use super::diff::Differ;
use super::edit::{Edit, Match, clipped, shifted};
use super::exchanged::Exchanged;
use super::lines::{Pieces, has_word, indent, unique_places};
use super::outline::tears;
use super::rewording::{Rewording, drop_new_wordings};
use super::side::Whose;
use super::text::{Splice, Text};

/// The texts of one stretch.
pub struct Passage {
    pub base: Text,
    pub theirs: Text,
    pub mine: Text,
    /// Whether it holds changes of both sides.
    pub is_contested: bool,
    /// Lines of theirs that mine had moved to another place.
    pub moved_by_both: Vec<Text>,
}

impl Passage {
    fn side(&self, whose: Whose) -> &Text {
        match whose {
            Whose::Theirs => &self.theirs,
            Whose::Mine => &self.mine,
        }
    }

    fn splice(&mut self, whose: Whose, mut splices: Vec<Splice>) {
        if splices.is_empty() {
            return;
        }
        splices.sort_by_key(|(range, _)| (range.start, range.end));
        let text = self.side(whose).spliced(splices);
        match whose {
            Whose::Theirs => self.theirs = text,
            Whose::Mine => self.mine = text,
        }
        self.is_contested = true;
    }
}

/// Where `mover` moved lines that the other side edited, hands the edit over: it is made in the
/// moved lines, and taken back in their old place.
pub fn follow(differ: &Differ, passages: &mut [Passage], mover: Whose) {
    let editor = mover.other();
    let old = Lines::new(passages.iter().map(|passage| &passage.base));
    let moved = Lines::new(passages.iter().map(|passage| passage.side(mover)));
    let movers_hunks = old.hunks_to(differ, &moved);
    let mut blocks = moved_blocks(&old.items, &moved.items, &movers_hunks);
    blocks.retain(|block| {
        let (source, in_base) = old.locate(block.old..block.old_end());
        let (target, in_mover) = moved.locate(block.new..block.new_end());
        let lines = passages[source].base.slice(in_base);
        !is_look_alike(&lines, &passages[target].side(mover).slice(in_mover))
            || !has_new_head(block, &moved, &movers_hunks)
    });
    drop_new_wordings(&mut blocks, &old.items, &moved.items, &movers_hunks);
    if blocks.is_empty() {
        return;
    }
    let rewording = Rewording::new(&old.items, &moved.items, &movers_hunks, &blocks);
    let edited = Lines::new(passages.iter().map(|passage| passage.side(editor)));
    let hunks = old.hunks_to(differ, &edited);
    // What the editor put in the place of lines that it moved as well is no edit of them.
    let moved_too = moved_blocks(&old.items, &edited.items, &hunks);
    blocks.retain(|block| {
        let from_here = &moved_too[moved_too.partition_point(|also| also.old_end() <= block.old)..];
        from_here.iter().take_while(|also| also.old < block.old_end()).all(|also| also.len < block.len)
    });

    let mut made = vec![Vec::new(); passages.len()];
    let mut taken_back = vec![Vec::new(); passages.len()];
    for hunk in hunks {
        let from_here = &blocks[blocks.partition_point(|block| block.old_end() < hunk.old.start)..];
        let mut near = from_here.iter().take_while(|block| block.old <= hunk.old.start);
        let Some(block) = near.find(|block| lies_in(&hunk, block, &old, &edited)) else { continue };
        // Where both made one edit, the old wording has been copied and not moved.
        let alike = movers_hunks.binary_search_by_key(&hunk.old.start, |made| made.old.start);
        let is_shared = alike.is_ok_and(|index| {
            let Edit { old, new } = &movers_hunks[index];
            *old == hunk.old && !new.is_empty() && moved.items[new.clone()] == edited.items[hunk.new.clone()]
        });
        if is_shared || old.lacks_line_end(&hunk.old) || edited.lacks_line_end(&hunk.new) {
            continue;
        }
        if rewording.holds_edit(block, hunk.old.clone(), &edited.items[hunk.new.clone()]) {
            continue;
        }
        let start = block.new + hunk.old.start - block.old;
        let (target, in_mover) = moved.locate(start..start + hunk.old.len());
        let (source, in_base) = old.locate(hunk.old);
        let (_, in_editor) = edited.locate(hunk.new);
        made[target].push((in_mover, passages[source].side(editor).slice(in_editor.clone())));
        taken_back[source].push((in_editor, passages[source].base.slice(in_base)));
    }
    for ((passage, made), taken_back) in passages.iter_mut().zip(made).zip(taken_back) {
        passage.splice(mover, made);
        passage.splice(editor, taken_back);
    }
}

/// Lines that one save moves keep their ids, so these were typed anew.
fn is_look_alike(old: &Text, new: &Text) -> bool {
    let has_ids = |text: &Text| text.runs(text.whole()).all(|run| run.id.is_written());
    has_ids(old) && has_ids(new) && old.find_in(new).is_empty()
}

/// Whether a block arrived below a new line to whose body it belongs.
fn has_new_head(block: &Match, moved: &Lines, hunks: &[Edit]) -> bool {
    let added = &hunks[hunks.partition_point(|hunk| hunk.new.end <= block.new)].new;
    let depths =
        |lines: Range<usize>| moved.items[lines].iter().filter(|it| has_word(it)).map(|it| indent(it));
    let depth = depths(block.new..block.new_end()).next().unwrap_or(0);
    depths(added.start..block.new).any(|above| above < depth)
}

/// Where both sides moved the same lines to different places, takes them out of mine. Wherever both moved them, they leave
/// the base, or another diff might find them kept or edited by one side, and deleted by the other.
pub fn keep_earlier_place(differ: &Differ, passages: &mut [Passage]) {
    let old = Lines::new(passages.iter().map(|passage| &passage.base));
    let theirs = Lines::new(passages.iter().map(|passage| &passage.theirs));
    let their_hunks = old.hunks_to(differ, &theirs);
    let their_blocks = moved_blocks(&old.items, &theirs.items, &their_hunks);
    if their_blocks.is_empty() {
        return;
    }
    let mine = Lines::new(passages.iter().map(|passage| &passage.mine));
    let my_hunks = old.hunks_to(differ, &mine);
    let my_blocks = moved_blocks(&old.items, &mine.items, &my_hunks);
    let rewordings = [
        Rewording::new(&old.items, &theirs.items, &their_hunks, &their_blocks),
        Rewording::new(&old.items, &mine.items, &my_hunks, &my_blocks),
    ];

    let mut taken_out = vec![Vec::new(); passages.len()];
    let mut left = vec![Vec::new(); passages.len()];
    let mut staying = vec![Vec::new(); passages.len()];
    for block in &their_blocks {
        for shared in clipped(&my_blocks, block.old..block.old_end()) {
            let in_mine = shared.new..shared.new_end();
            let in_theirs = shifted(&(0..shared.len), block.new + shared.old - block.old);
            let their_place = place_of(in_theirs.start, &their_hunks);
            let my_place = place_of(in_mine.start, &my_hunks);
            let is_one_place = their_place.start <= my_place.end && my_place.start <= their_place.end;
            let has_words = mine.items[in_mine.clone()].iter().any(|line| has_word(line));
            let is_reworded = rewordings.iter().all(|side| side.has_reworded(&shared));
            if !has_words || is_reworded || !mine.are_whole(&in_mine) {
                continue;
            }
            let (source, bytes) = old.locate(shared.old..shared.old_end());
            left[source].push(bytes);
            if is_one_place {
                continue;
            }
            let (target, bytes) = mine.locate(in_mine);
            taken_out[target].push(bytes);
            let (target, bytes) = theirs.locate(in_theirs);
            // More count as one collision anyway.
            if staying[target].len() <= MOST_COLLISIONS {
                staying[target].push(passages[target].theirs.slice(bytes));
            }
        }
    }
    for (((passage, left), taken_out), staying) in passages.iter_mut().zip(left).zip(taken_out).zip(staying) {
        passage.is_contested |= !taken_out.is_empty() || !staying.is_empty();
        remove(&mut passage.base, left);
        remove(&mut passage.mine, taken_out);
        passage.moved_by_both = staying;
    }
}

fn remove(text: &mut Text, mut ranges: Vec<Range<usize>>) {
    if !ranges.is_empty() {
        ranges.sort_by_key(|range| range.start);
        *text = text.spliced(ranges.into_iter().map(|range| (range, Text::default())));
    }
}

/// The old lines in whose place a side has put one of its new ones.
fn place_of(line: usize, hunks: &[Edit]) -> Range<usize> {
    hunks[hunks.partition_point(|hunk| hunk.new.end <= line)].old.clone()
}

/// The lines of one side of all passages. An empty item closes each passage, so that no run of
/// lines reaches from one into the next.
#[derive(Default)]
struct Lines<'a> {
    items: Vec<&'a [u8]>,
    /// Where each item starts in its passage.
    offsets: Vec<usize>,
    /// The items of each passage, without the closing one.
    passages: Vec<Range<usize>>,
}

impl<'a> Lines<'a> {
    fn new(texts: impl Iterator<Item = &'a Text>) -> Self {
        let mut all = Self::default();
        for text in texts {
            let lines = Pieces::lines(text.bytes());
            all.passages.push(all.items.len()..all.items.len() + lines.len());
            all.offsets.extend((0..=lines.len()).map(|n| lines.span(n..n).start));
            all.items.extend(lines.items);
            all.items.push(b"");
        }
        all
    }

    fn hunks_to(&self, differ: &Differ, other: &Self) -> Vec<Edit> {
        let mut hunks = Vec::new();
        for (old, new) in self.passages.iter().zip(&other.passages) {
            let found = differ.hunks(&self.items[old.clone()], &other.items[new.clone()]);
            hunks.extend(found.iter().map(|hunk| hunk.shifted(old.start, new.start)));
        }
        Exchanged::find(&self.items, &other.items, &hunks).map(|units| units.widen(&hunks)).unwrap_or(hunks)
    }

    /// The passage in which some lines lie, and their bytes in it.
    fn locate(&self, lines: Range<usize>) -> (usize, Range<usize>) {
        let passage = self.passages.partition_point(|items| items.end < lines.start);
        (passage, self.offsets[lines.start]..self.offsets[lines.end])
    }

    /// Whether some lines are whole blocks of their passage.
    fn are_whole(&self, lines: &Range<usize>) -> bool {
        let passage = self.passages[self.locate(lines.clone()).0].clone();
        tears(&self.items[passage.clone()], lines.start - passage.start..lines.end - passage.start) == 0
    }

    /// Such a line, the file's last, would run into the next one anywhere else.
    fn lacks_line_end(&self, lines: &Range<usize>) -> bool {
        self.items[lines.clone()].last().is_some_and(|line| !line.ends_with(b"\n"))
    }
}

/// Whether a hunk of the editor's is an edit of a block that the other side moved.
fn lies_in(hunk: &Edit, block: &Match, old: &Lines, edited: &Lines) -> bool {
    let lines = block.old..block.old_end();
    if hunk.old.is_empty() {
        let at = hunk.old.start;
        // Indented lines that are added at the end of a block extend its body.
        let extends =
            at == lines.end && indent(edited.items[hunk.new.start]) > indent(old.items[lines.start]);
        return (lines.start < at && at < lines.end) || extends;
    }
    // Removing all that the other side moved is no edit of it, and in doubt text is kept.
    let removes_all = hunk.new.is_empty() && hunk.old == lines;
    lines.start <= hunk.old.start && hunk.old.end <= lines.end && !removes_all
}

/// Runs of lines that were removed in one place and added in another, found from lines that
/// were removed once and added once. They are ordered by `old`.
fn moved_blocks(old: &[&[u8]], new: &[&[u8]], hunks: &[Edit]) -> Vec<Match> {
    // A line is cleared here once a block has it.
    let mut removed = vec![false; old.len()];
    let mut added = vec![false; new.len()];
    for hunk in hunks {
        removed[hunk.old.clone()].fill(true);
        added[hunk.new.clone()].fill(true);
    }
    let sources = unique_places(hunks.iter().flat_map(|hunk| hunk.old.clone()).map(|n| (old[n], n)));
    let targets = unique_places(hunks.iter().flat_map(|hunk| hunk.new.clone()).map(|n| (new[n], n)));
    let mut blocks = Vec::new();
    for line in old.iter().filter(|line| has_word(line)) {
        let Some(&Some(from)) = sources.get(line) else { continue };
        let Some(&Some(to)) = targets.get(line) else { continue };
        let went_along = |&(i, j): &(usize, usize)| removed[i] && added[j] && old[i] == new[j];
        let down = (from..old.len()).zip(to..new.len()).take_while(went_along).count();
        if down == 0 {
            continue;
        }
        let up = (0..from).rev().zip((0..to).rev()).take_while(went_along).count();
        removed[from - up..from + down].fill(false);
        added[to - up..to + down].fill(false);
        blocks.push(Match { old: from - up, new: to - up, len: up + down });
    }
    blocks.sort_by_key(|block| block.old);
    blocks
}
