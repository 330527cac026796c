//! Finds where a selection would keep a part of a definition, record or statement without the rest.
//!
//! Such a part would join the unit above it, and often still parse there.

use std::ops::Range;

use super::marked::{MarkId, MarkedText, Save};
use super::selection::{Line, Part, text_of};
use crate::merge::{Block, blocks, gist, has_word, indent, is_blank, is_decorator};
use crate::numbers::Revision;

/// A unit whose first line is left out, although somebody has since built on it.
pub struct Beheaded {
    /// The numbers of its lines.
    pub lines: Range<usize>,
    /// The insertion of its first line.
    pub head: MarkId,
    /// Those of its lines that were built on.
    pub built_on: Vec<usize>,
}

/// Lines that show, although the unit in which they stood has since been deleted.
pub struct Orphans {
    pub lines: Range<usize>,
    /// Where they were deleted themselves.
    pub deletion: MarkId,
}

/// One line of the file as it is.
#[derive(Default)]
struct FileLine {
    text: Vec<u8>,
    /// The number of the selection's line in which it lies.
    place: usize,
    /// When its oldest visible part was written.
    born: Option<Revision>,
    /// The mark of that part, if it is left out.
    left_out: Option<MarkId>,
    /// When it was last changed by a save that builds.
    built: Option<Revision>,
    is_changed: bool,
}

impl FileLine {
    fn add(&mut self, marked: &MarkedText, part: &Part, builds: impl Fn(&Save) -> bool) {
        let mark = marked.mark(part.mark);
        if part.is_present {
            self.text.extend(part.bytes);
        }
        if mark.is_layout {
            return;
        }
        self.is_changed |= part.is_changed();
        let origin = marked.origin(part.mark);
        let born = origin.save.revision;
        if (part.is_present || part.shows)
            && !is_blank(part.bytes)
            && self.born.is_none_or(|known| born < known)
        {
            self.born = Some(born);
            self.left_out = if part.shows { None } else { Some(part.mark) };
        }
        // A list's next item brings the comma that ends this line.
        let says_something = !gist(part.bytes).is_empty();
        let is_edit =
            if part.is_present { part.shows && says_something } else { mark.is_inline && !part.shows };
        if is_edit {
            let saves = if part.is_present { origin.saves() } else { mark.saves() };
            self.built = self.built.max(saves.filter(|save| builds(save)).map(|save| save.revision).max());
        }
    }
}

fn file_lines(marked: &MarkedText, lines: &[Line], builds: impl Fn(&Save) -> bool) -> Vec<FileLine> {
    let mut file = Vec::new();
    for (place, line) in lines.iter().enumerate() {
        let mut current = FileLine { place, ..FileLine::default() };
        for part in line {
            current.add(marked, part, &builds);
            if current.text.ends_with(b"\n") {
                file.push(std::mem::replace(&mut current, FileLine { place, ..FileLine::default() }));
            }
        }
        if !current.text.is_empty() {
            file.push(current);
        }
    }
    file
}

/// The outermost units that lose their first line although a save that `builds` has added to them.
pub fn beheaded(marked: &MarkedText, lines: &[Line], builds: impl Fn(&Save) -> bool) -> Vec<Beheaded> {
    let file = file_lines(marked, lines, builds);
    let texts: Vec<&[u8]> = file.iter().map(|line| &line.text[..]).collect();
    let mut found = Vec::new();
    let mut bodies = vec![Range { start: 0, end: file.len() }];
    while let Some(body) = bodies.pop() {
        let within = &file[body.clone()];
        if !within.iter().any(|line| line.left_out.is_some())
            || within.iter().all(|line| line.built.is_none())
        {
            continue;
        }
        for block in blocks(&texts[body.clone()]) {
            match as_beheaded(within, &block) {
                Some(unit) => found.push(unit),
                None => bodies.push(body.start + block.head + 1..body.start + block.lines.end),
            }
        }
    }
    found
}

fn as_beheaded(file: &[FileLine], block: &Block) -> Option<Beheaded> {
    let head = &file[block.head];
    let left_out = head.left_out?;
    // A heading or a label that was put above older lines leaves them as they were when it goes.
    let stood_alone = |line: &FileLine| has_word(&line.text) && line.born < head.born && !line.is_changed;
    if file[block.head..block.lines.end].iter().any(stood_alone) {
        return None;
    }
    // A comment above a unit can stand without it, and a decorator cannot.
    let belongs = |&index: &usize| index >= block.head || is_decorator(&file[index].text);
    let built_on = block.lines.clone().filter(belongs).filter(|&index| file[index].built > head.born);
    let built_on: Vec<usize> = built_on.map(|index| file[index].place).collect();
    let lines = file[block.lines.start].place..file[block.lines.end - 1].place + 1;
    if built_on.is_empty() { None } else { Some(Beheaded { lines, head: left_out, built_on }) }
}

/// The deleted lines that show, and around which nothing of their unit does.
pub fn orphans(marked: &MarkedText, lines: &[Line]) -> Vec<Orphans> {
    let deletion = |line: &Line| {
        let is_deleted = !line.iter().any(|part| part.is_present);
        line.iter().find(|part| is_deleted && part.shows).map(|part| part.mark)
    };
    let revision = |line: &Line| deletion(line).map(|mark| marked.mark(mark).save.revision);
    let mut found = Vec::new();
    let mut start = 0;
    for run in lines.chunk_by(|a, b| revision(a) == revision(b)) {
        let range = start..start + run.len();
        start = range.end;
        if let Some(deletion) = deletion(&run[0])
            && has_lost_its_unit(marked, lines, range.clone(), marked.mark(deletion).save.revision.previous())
        {
            found.push(Orphans { lines: range, deletion });
        }
    }
    found
}

/// Whether the lines `run` lay within a unit after the revision `then`, of which no other line shows.
fn has_lost_its_unit(marked: &MarkedText, lines: &[Line], run: Range<usize>, then: Revision) -> bool {
    // How far a line was indented, and whether any of it shows.
    let as_it_stood = |line: &Line| {
        let text = text_of(line, |part| marked.stood(part.mark, then));
        let shows = line.iter().any(|part| part.shows && !is_blank(part.bytes));
        if is_blank(&text) { None } else { Some((indent(&text), shows)) }
    };
    let Some((depth, _)) = lines[run.clone()].iter().filter_map(as_it_stood).min() else { return false };
    let mut above = lines[..run.start].iter().rev().filter_map(as_it_stood);
    let head_is_gone =
        above.find(|&(indent, shows)| shows || indent < depth).is_some_and(|(_, shows)| !shows);
    let mut below =
        lines[run.end..].iter().filter_map(as_it_stood).take_while(|&(indent, _)| indent >= depth);
    depth > 0 && head_is_gone && !below.any(|(_, shows)| shows)
}
