//! A file as it would be with only some of its saves.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashSet;

use super::marked::{Mark, MarkId, MarkedText, Save};
use crate::merge::{CharId, has_word, is_word, split_lines};

/// A line takes a hundred times the memory of a short one's bytes. So in a file of more, the lines of a piece
/// count as one if [`MARGIN`] pieces on each side share its fate. An unedited piece has 2 KB.
const MANY_LINES: usize = 50_000;
const MARGIN: usize = 2;

/// What some saves make of each mark.
pub struct Selection<'a> {
    marked: &'a MarkedText,
    states: Vec<State>,
}

#[derive(Clone, Copy)]
struct State {
    acts: bool,
    is_whole: bool,
    shows: bool,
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

/// All that has ever stood in one line. Layout may have made several lines of it.
pub type Line<'a> = Vec<Part<'a>>;

impl Part<'_> {
    pub fn ids(&self) -> Range<CharId> {
        self.id..self.id.plus(self.bytes.len())
    }

    fn ends_line(&self) -> bool {
        self.bytes.ends_with(b"\n")
    }

    /// Whether the selection differs from the file here.
    pub fn is_changed(&self) -> bool {
        self.shows != self.is_present
    }
}

/// The bytes of those parts that count.
pub fn text_of<'a>(parts: impl IntoIterator<Item = &'a Part<'a>>, counts: impl Fn(&Part) -> bool) -> Vec<u8> {
    parts.into_iter().filter(|part| counts(part)).flat_map(|part| part.bytes).copied().collect()
}

/// Which edits cannot do without the text that they were made in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Footing {
    OfWords,
    OfWordsAndLines,
}

impl<'a> Selection<'a> {
    pub fn new(marked: &'a MarkedText, counts: impl Fn(&Save) -> bool) -> Self {
        Self::with_marks(marked, counts, &HashSet::default())
    }

    /// `more` are chosen whatever their saves.
    pub fn with_marks(
        marked: &'a MarkedText,
        counts: impl Fn(&Save) -> bool,
        more: &HashSet<MarkId>,
    ) -> Self {
        let mut selection = Self { marked, states: Vec::new() };
        for (id, mark) in marked.marks() {
            let state = selection.state_after(mark, mark.saves().any(&counts) || more.contains(&id));
            selection.states.push(state);
        }
        selection
    }

    fn state_after(&self, mark: &Mark, is_chosen: bool) -> State {
        let acts = is_chosen
            && (mark.is_rewritten || mark.previous.is_none_or(|previous| self.is_whole(previous)))
            && mark.hosts.iter().all(|&host| self.shows(host));
        if acts {
            return State { acts, is_whole: true, shows: mark.inserts };
        }
        // An edit that was left out, and that this mark takes back, is missed no longer.
        let takes_back = |previous: MarkId| {
            !self.is_whole(previous)
                && self.marked.mark(previous).previous.is_some_and(|first| self.is_whole(first))
        };
        State {
            acts,
            is_whole: mark.previous.is_some_and(takes_back),
            shows: mark.previous.is_some_and(|previous| self.shows(previous)),
        }
    }

    /// Whether the mark is selected and has an effect. A deletion of what was never inserted has none.
    pub fn acts(&self, mark: MarkId) -> bool {
        self.states[mark.0].acts
    }

    /// Whether a piece whose chain ends in this mark lacks nothing that happened to it.
    pub fn is_whole(&self, mark: MarkId) -> bool {
        self.states[mark.0].is_whole
    }

    /// Whether a piece whose chain ends in this mark is in the text.
    pub fn shows(&self, mark: MarkId) -> bool {
        self.states[mark.0].shows
    }

    pub fn text(&self) -> Vec<u8> {
        let shown = self.marked.pieces().filter(|piece| self.shows(piece.mark));
        shown.map(|piece| self.marked.bytes_of(piece)).collect::<Vec<_>>().concat()
    }

    /// A line end that only some saves put inside a line ends none, nor does a deleted one that lies
    /// inside a line of the file.
    pub fn lines(&self) -> Vec<Line<'a>> {
        let pieces = Vec::from_iter(self.marked.pieces());
        let standing: HashSet<MarkId> =
            pieces.iter().map(|piece| piece.mark).filter(|&mark| self.shows(mark)).collect();
        let mut lines = Vec::new();
        let mut line = Vec::new();
        let mut file_is_in_mid_line = false;
        let has_many_lines = count_line_ends(self.marked.current().bytes()) > MANY_LINES;
        for (index, piece) in pieces.iter().enumerate() {
            let double = piece.double.filter(|double| standing.contains(double));
            let is_present = self.marked.is_present(piece);
            let shows = self.shows(piece.mark);
            let mark = self.marked.mark(piece.mark);
            let replaces_line_end = mark.is_layout && line.last().is_some_and(Part::ends_line);
            let ends_lines = (is_present && shows) || !mark.is_inline || replaces_line_end;
            let mut id = piece.id;
            let around = &pieces[index.saturating_sub(MARGIN)..pieces.len().min(index + MARGIN + 1)];
            let is_far_from_edits = has_many_lines && around.iter().all(|other| other.mark == piece.mark);
            for bytes in parts_of(self.marked.bytes_of(piece), is_far_from_edits) {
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
            // As after a stash and its pop, neither of which is selected in full.
            let is_back = self.is_whole(part.mark) && !self.acts(part.mark);
            if is_back || mark.is_layout || !(mark.is_inline || lines_need_it) || !builds(&mark.save) {
                continue;
            }
            if !mark.inserts {
                let is_discard = mark.save.may_be_mechanical();
                missing.extend(mark.previous.filter(|&inserted| !is_discard && !self.shows(inserted)));
            } else if part.shows {
                missing.extend(mark.replaced.iter().filter(|&&old| !self.is_whole(old)));
                missing.extend(self.missing_surroundings(mark).into_iter().flatten());
            }
        }
        let mut doubles = line.iter().filter_map(|part| part.double);
        let is_doubled = lines_need_it && doubles.any(|double| builds(&self.marked.mark(double).save));
        if is_torn(line) || is_doubled || self.fuses_words(line) {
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

    /// The marks on both sides of an insertion into a line, if both are left out. Layout says nothing
    /// about that: what counts is the text that it belongs to.
    fn missing_surroundings(&self, insertion: &Mark) -> Option<[MarkId; 2]> {
        let is_missing = |&side: &MarkId| {
            let mark = self.marked.mark(side);
            if mark.is_layout { mark.hosts.iter().any(|&host| !self.shows(host)) } else { !self.shows(side) }
        };
        insertion.between.filter(|sides| insertion.is_inline && sides.iter().all(is_missing))
    }

    /// The first mark of the chain whose absence keeps `mark` from being whole.
    pub fn first_left_out(&self, mark: MarkId) -> Option<&'a Mark> {
        let left_out = self.marked.chain(mark).take_while(|&mark| !self.is_whole(mark)).last()?;
        let left_out = self.marked.mark(left_out);
        match left_out.hosts.iter().find(|&&host| !self.shows(host)) {
            Some(&host) => self.first_left_out(host),
            None => Some(left_out),
        }
    }
}

/// Cuts after each line end, or only after the last.
fn parts_of(bytes: &[u8], lines_stay_together: bool) -> impl Iterator<Item = &[u8]> {
    let last_end = memchr::memrchr(b'\n', bytes).filter(|_| lines_stay_together);
    let (together, rest) = bytes.split_at(last_end.map_or(0, |at| at + 1));
    Some(together).filter(|lines| !lines.is_empty()).into_iter().chain(split_lines(rest))
}

pub fn count_line_ends(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count()
}

/// Whether words would be left without their line's end, and so join the next line.
pub fn is_torn(line: &[Part]) -> bool {
    line.last().is_some_and(Part::ends_line)
        && line.iter().rfind(|part| part.shows).is_some_and(|last| !last.ends_line())
}

/// The deleted lines that show although their very words do so elsewhere too. They have come back in
/// another place since. Two versions of a line that stood in the file together are no repeat.
pub fn repeats(marked: &MarkedText, lines: &[Line]) -> Vec<(usize, MarkId)> {
    let is_shown_word = |part: &&Part| part.shows && has_word(part.bytes);
    // The words so far that stay, by their first id.
    let mut staying: BTreeMap<CharId, &Part> = BTreeMap::new();
    for part in lines.iter().flatten().filter(is_shown_word).filter(|part| part.is_present) {
        staying.entry(part.id).or_insert(part);
    }
    let mut found = Vec::new();
    for (place, line) in lines.iter().enumerate() {
        for part in line.iter().filter(is_shown_word).filter(|part| !part.is_present) {
            let last_stood = marked.mark(part.mark).save.revision.previous();
            let earlier = staying.range(..part.ids().end).rev().map(|(_, other)| other);
            let mut twins = earlier.take_while(|other| other.ids().end > part.id);
            if twins.any(|twin| !marked.stood(twin.mark, last_stood)) {
                found.push((place, part.mark));
            } else {
                staying.entry(part.id).or_insert(part);
            }
        }
    }
    found
}

/// For each line, how many of the file's come before it.
pub fn line_numbers(lines: &[Line]) -> Vec<usize> {
    let mut numbers = Vec::new();
    let mut count = 0;
    for line in lines {
        numbers.push(count);
        count += count_line_ends(&text_of(line, |part| part.is_present));
    }
    numbers
}

/// Of the lines that are `of_interest`, the closest to the offset `at` in what shows.
pub fn line_near(lines: &[Line], at: usize, of_interest: impl Fn(&Part) -> bool) -> Option<usize> {
    let mut start = 0;
    let mut candidates = Vec::new();
    for (place, line) in lines.iter().enumerate() {
        if line.iter().any(&of_interest) {
            candidates.push((at.abs_diff(start), place));
        }
        start += line.iter().filter(|part| part.shows).map(|part| part.bytes.len()).sum::<usize>();
    }
    candidates.into_iter().min().map(|(_, place)| place)
}
