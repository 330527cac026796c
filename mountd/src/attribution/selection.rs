//! A file as it would be with only some of its saves.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::marked::{Mark, MarkId, MarkedText, Save};
use crate::agent::AgentId;
use crate::merge::{CharId, is_word, split_lines};
use crate::numbers::Revision;

/// For each agent, the last of its revisions that counts. Of an agent without one, all count.
#[derive(Clone, Default)]
pub struct Cutoffs(HashMap<AgentId, Revision>);

impl Cutoffs {
    pub fn new(agents: impl IntoIterator<Item = AgentId>, last: Revision) -> Self {
        Self(agents.into_iter().map(|agent| (agent, last)).collect())
    }

    pub fn with(&self, agent: AgentId, last: Revision) -> Self {
        let mut moved = self.clone();
        moved.0.insert(agent, last);
        moved
    }

    pub fn admit(&self, save: &Save) -> bool {
        self.0.get(&save.owner).is_none_or(|&last| save.revision <= last)
    }
}

/// A text with some agents' saves alone.
pub struct Share {
    pub text: Vec<u8>,
    /// The teammates on whose saves it builds, although it leaves those out.
    pub builds_on: BTreeSet<AgentId>,
}

impl Share {
    /// The text that `cutoffs` give, with the later saves of `agents`.
    pub fn beyond(marked: &MarkedText, cutoffs: &Cutoffs, agents: &[AgentId]) -> Self {
        let is_added = |save: &Save| agents.contains(&save.owner) && !cutoffs.admit(save);
        let selection = Selection::new(marked, |save| cutoffs.admit(save) || is_added(save));
        let mut builds_on = BTreeSet::new();
        for line in selection.lines() {
            for missing in selection.missing_footing(&line, is_added, Footing::OfWordsAndLines) {
                let first_left_out = marked.chain(missing).filter(|&mark| !selection.is_whole(mark)).last();
                builds_on.extend(first_left_out.map(|mark| marked.mark(mark).save.owner));
            }
        }
        Self { text: selection.text(), builds_on }
    }
}

/// What some saves make of each mark.
pub struct Selection<'a> {
    marked: &'a MarkedText,
    is_whole: Vec<bool>,
    shows: Vec<bool>,
}

/// The bytes of one piece that lie in one line.
pub struct Part<'a> {
    pub bytes: &'a [u8],
    /// Of the first byte.
    pub id: CharId,
    pub mark: MarkId,
    /// The insertion of another version of this line, if the selection has it.
    pub double: Option<MarkId>,
    /// In the file as it is.
    pub is_present: bool,
    /// In the selection.
    pub shows: bool,
}

impl Part<'_> {
    pub fn ids(&self) -> Range<CharId> {
        self.id..self.id.plus(self.bytes.len())
    }
}

/// Which edits cannot do without the text that they were made in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Footing {
    OfWords,
    OfWordsAndLines,
}

impl<'a> Selection<'a> {
    pub fn new(marked: &'a MarkedText, counts: impl Fn(&Save) -> bool) -> Self {
        let mut selection = Self { marked, is_whole: Vec::new(), shows: Vec::new() };
        for (_, mark) in marked.marks() {
            let is_chosen = counts(&mark.save) || mark.twins.iter().any(&counts);
            let is_whole = is_chosen && mark.previous.is_none_or(|previous| selection.is_whole(previous));
            let showed = mark.previous.is_some_and(|previous| selection.shows(previous));
            selection.is_whole.push(is_whole);
            selection.shows.push(if is_whole { mark.inserts } else { showed });
        }
        selection
    }

    /// Whether the mark and all before it in its chain are selected. A deletion of what was never
    /// inserted is void, and so is all that follows it.
    pub fn is_whole(&self, mark: MarkId) -> bool {
        self.is_whole[mark.0]
    }

    /// Whether a piece whose chain ends in this mark is in the text.
    pub fn shows(&self, mark: MarkId) -> bool {
        self.shows[mark.0]
    }

    pub fn text(&self) -> Vec<u8> {
        let shown = self.marked.pieces().iter().filter(|piece| self.shows(piece.mark));
        shown.map(|piece| self.marked.bytes_of(piece)).collect::<Vec<_>>().concat()
    }

    /// The parts of each line. A line end that only some saves put inside a line ends none, nor
    /// does a deleted one that lies inside a line of the file.
    pub fn lines(&self) -> Vec<Vec<Part<'a>>> {
        let pieces = self.marked.pieces();
        let standing: HashSet<MarkId> =
            pieces.iter().map(|piece| piece.mark).filter(|&mark| self.shows(mark)).collect();
        let mut lines = Vec::new();
        let mut line = Vec::new();
        let mut file_is_in_mid_line = false;
        for piece in pieces {
            let double = piece.double.filter(|double| standing.contains(double));
            let is_present = self.marked.is_present(piece);
            let shows = self.shows(piece.mark);
            let ends_lines = (is_present && shows) || !self.marked.mark(piece.mark).is_inline;
            let mut id = piece.id;
            for bytes in split_lines(self.marked.bytes_of(piece)) {
                line.push(Part { bytes, id, mark: piece.mark, double, is_present, shows });
                id = id.plus(bytes.len());
                if is_present {
                    file_is_in_mid_line = !bytes.ends_with(b"\n");
                }
                if ends_lines && bytes.ends_with(b"\n") && !file_is_in_mid_line {
                    lines.push(std::mem::take(&mut line));
                }
            }
        }
        lines.push(line);
        lines
    }

    /// The marks that are left out although a save that `builds` on them is selected, in this line.
    pub fn missing_footing(
        &self,
        line: &[Part],
        builds: impl Fn(&Save) -> bool,
        footing: Footing,
    ) -> Vec<MarkId> {
        let lines_need_it = footing == Footing::OfWordsAndLines;
        let mut missing = Vec::new();
        for part in line {
            let mark = self.marked.mark(part.mark);
            if !(mark.is_inline || lines_need_it) || !builds(&mark.save) {
                continue;
            }
            if !mark.inserts {
                missing.extend(mark.previous.filter(|&inserted| !self.shows(inserted)));
            } else if part.shows {
                missing.extend(mark.replaced.iter().filter(|&&old| !self.is_whole(old)));
                missing.extend(self.missing_surroundings(mark).into_iter().flatten());
            }
        }
        // Words without their line would join the next one.
        let lost_its_end = line.last().is_some_and(|end| end.bytes.ends_with(b"\n") && !end.shows);
        let is_torn = lost_its_end && line.iter().any(|part| part.shows);
        let mut doubles = line.iter().filter_map(|part| part.double);
        let is_doubled = lines_need_it && doubles.any(|double| builds(&self.marked.mark(double).save));
        if is_torn || is_doubled || self.fuses_words(line) {
            missing.extend(line.iter().map(|part| part.mark).filter(|&mark| !self.is_whole(mark)));
        }
        missing
    }

    /// Whether two words that never stood together would run into one.
    pub fn fuses_words(&self, line: &[Part]) -> bool {
        let is_letter = |byte: Option<&u8>| byte.copied().is_some_and(is_word);
        let shown = line.iter().filter(|part| part.shows);
        shown.clone().zip(shown.skip(1)).any(|(left, right)| {
            is_letter(left.bytes.last())
                && is_letter(right.bytes.first())
                && !self.marked.have_one_fate(left.mark, right.mark)
        })
    }

    /// The marks on both sides of an insertion, if it lies inside text that is left out. Lines
    /// between two different saves' lines lie inside neither.
    fn missing_surroundings(&self, insertion: &Mark) -> Option<[MarkId; 2]> {
        insertion.between.filter(|&[left, right]| {
            let is_inside =
                insertion.is_inline || self.marked.mark(left).save == self.marked.mark(right).save;
            is_inside && !self.shows(left) && !self.shows(right)
        })
    }
}
