//! Indents the lines that one side added as the other side has indented their neighbours.

use std::cell::LazyCell;
use std::ops::Range;

use super::colon_blocks::ColonBlocks;
use super::edit::{Edit, clipped, untouched};
use super::lines::{Pieces, has_word, indent, is_blank, line_start, split_lines};
use super::script::{adds_lines, removes_lines};
use super::side::Side;
use super::text::{Splice, Text};

/// A line at the level of an insertion is looked for among this many.
pub const FURTHEST: usize = 1000;

/// The indentation of a line of the base that a side has kept.
struct Margin<'a> {
    line: Range<usize>,
    old: &'a [u8],
    new: &'a [u8],
    wrap: Wrap,
    /// It has gone into one of the [`ColonBlocks`] or out of one, and then stands under this line.
    crossed_to: Option<&'a [u8]>,
}

/// Whether the side put a line into a block, or took it out of one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wrap {
    No,
    FirstLine,
    LaterLine,
}

pub struct Margins<'a>(Vec<Margin<'a>>);

/// One side, fitted to the other's indentation.
#[derive(Default)]
pub struct Fitted {
    pub splices: Vec<Splice>,
    /// Lines at the edge of a new or a removed block. Nobody can know whether they belong inside.
    pub in_doubt: Vec<Text>,
}

impl<'a> Margins<'a> {
    pub fn of(base: &'a Text, side: &Side<'a>) -> Self {
        let old = base.bytes();
        let new = side.text.bytes();
        let kept = untouched(&side.edits, old.len());
        let lines = Pieces::lines(old);
        let mut margins: Vec<Margin> = Vec::new();
        let mut wrapped_level = None;
        let blocks = LazyCell::new(|| [old, new].map(ColonBlocks::of));
        for (n, text) in lines.items.iter().enumerate().filter(|(_, text)| !is_blank(text)) {
            let line = lines.range(n);
            let first_mark = line.start + indent(text);
            let Some(found) = clipped(&kept, first_mark..first_mark + 1).next() else { continue };
            let start = line_start(new, found.new);
            if !is_blank(&new[start..found.new]) {
                continue;
            }
            let mut margin = Margin {
                old: &old[line.start..first_mark],
                new: &new[start..found.new],
                line,
                wrap: Wrap::No,
                crossed_to: None,
            };
            if margin.is_changed() && blocks[0].has_crossed(margin.line.start, &blocks[1], start) {
                margin.crossed_to = Some(blocks[1].head_of(start).unwrap_or_default());
            }
            let level = margin.old.len();
            if !margin.is_changed() || wrapped_level > Some(level) {
                wrapped_level = None;
            }
            let has_new_header = || {
                header_indent(old, side, margin.line.start).is_some_and(|at| at < level.max(margin.new.len()))
            };
            let is_first_to_cross = wrapped_level.is_none() && margin.crossed_to.is_some();
            if margin.is_changed() && (has_new_header() || is_first_to_cross) {
                wrapped_level = Some(level);
                margin.wrap = Wrap::FirstLine;
            } else if wrapped_level == Some(level) {
                margin.wrap = Wrap::LaterLine;
            }
            margins.push(margin);
        }
        Self(margins)
    }

    pub fn are_changed(&self) -> bool {
        self.0.iter().any(Margin::is_changed)
    }

    pub fn cross_blocks(&self) -> bool {
        self.0.iter().any(|margin| margin.crossed_to.is_some())
    }

    /// Whether both sides indented some line anew, each in its own way.
    pub fn clash_with(&self, other: &Self) -> bool {
        self.changed_by_both(other).any(|[one, rival]| one.new != rival.new)
    }

    /// Whether one side's indentation of some line would take it out of the block that the other has chosen.
    pub fn disagree_on_block(&self, other: &Self) -> bool {
        self.changed_by_both(other).any(|[one, rival]| {
            one.crossed_to != rival.crossed_to || (one.crossed_to.is_some() && one.new != rival.new)
        })
    }

    fn changed_by_both<'b>(&'b self, other: &'b Self) -> impl Iterator<Item = [&'b Margin<'a>; 2]> {
        let pairs = self.0.iter().filter_map(|margin| Some([margin, other.at(&margin.line)?]));
        pairs.filter(|pair| pair.iter().all(|margin| margin.is_changed()))
    }

    fn at(&self, line: &Range<usize>) -> Option<&Margin<'a>> {
        let found = self.0.binary_search_by_key(&line.start, |margin| margin.line.start);
        found.ok().map(|index| &self.0[index])
    }

    /// Fits the lines that the other side adds, whose own margins are `own`.
    pub fn fit(&self, base: &Text, other: &Side, own: &Self) -> Fitted {
        let mut fitted = Fitted::default();
        if !self.are_changed() {
            return fitted;
        }
        let text = other.text.bytes();
        for edit in other.edits.iter().filter(|edit| adds_lines(edit, base.bytes(), text)) {
            let Some(first) = split_lines(&text[edit.new.clone()]).find(|line| !is_blank(line)) else {
                continue;
            };
            let [above, below] = self.neighbours(edit.old.start, indent(first));
            let peers = [above, below].map(|found| found.filter(|margin| margin.old.len() == indent(first)));
            let Some(model) = peers[0].or(peers[1]).or(above) else { continue };
            // A side that made the same change has written its lines for the new place already.
            if own.at(&model.line).is_some_and(Margin::is_changed) {
                continue;
            }
            let replaces_model = own.at(&model.line).is_none();
            if !replaces_model && is_at_edge_of_wrap(peers) {
                fitted.in_doubt.push(other.text.slice(edit.new.clone()));
            } else if model.is_changed() {
                fitted.splices.extend(model.applied_to(text, edit));
            }
        }
        fitted
    }

    /// The nearest lines above and below an offset that are indented by at most `level`.
    fn neighbours(&self, at: usize, level: usize) -> [Option<&Margin<'a>>; 2] {
        let (above, below) = self.0.split_at(self.0.partition_point(|margin| margin.line.start < at));
        let is_outer = |margin: &&Margin| margin.old.len() <= level;
        [above.iter().rev().take(FURTHEST).find(is_outer), below.iter().take(FURTHEST).find(is_outer)]
    }
}

impl Margin<'_> {
    fn is_changed(&self) -> bool {
        self.old != self.new
    }

    /// The same change for inserted lines, up to one that leaves the block.
    fn applied_to(&self, text: &[u8], insertion: &Edit) -> Vec<Splice> {
        let lines = Pieces::lines(&text[insertion.new.clone()]);
        let filled = (0..lines.len()).filter(|&n| !is_blank(lines.items[n]));
        let inside = filled.take_while(|&n| lines.items[n].starts_with(self.old));
        let starts = inside.map(|n| insertion.new.start + lines.range(n).start);
        starts.map(|start| (start..start + self.old.len(), Text::unwritten(self.new))).collect()
    }
}

fn is_at_edge_of_wrap(peers: [Option<&Margin>; 2]) -> bool {
    let [above, below] = peers.map(|peer| peer.map_or(Wrap::No, |margin| margin.wrap));
    below == Wrap::FirstLine || (above != Wrap::No && below == Wrap::No)
}

/// The least indentation of the lines that a side added or removed right above the base's line at `at`.
fn header_indent(base: &[u8], side: &Side, at: usize) -> Option<usize> {
    let text = side.text.bytes();
    let first = side.edits.partition_point(|edit| edit.old.end < at);
    let ending_here = side.edits[first..].iter().take_while(|edit| edit.old.end == at);
    let whole_lines =
        ending_here.filter(|edit| adds_lines(edit, base, text) || removes_lines(edit, base, text));
    let lines = whole_lines
        .flat_map(|edit| split_lines(&base[edit.old.clone()]).chain(split_lines(&text[edit.new.clone()])));
    lines.filter(|line| has_word(line)).map(indent).min()
}
