//! A text without some of its saves.

use foldhash::{HashMap, HashSet};

use super::ids::IdSet;
use super::marked::{MarkId, MarkedText, Save};
use super::selection::{Footing, Part, Selection};
use crate::merge::{has_word, words};
use crate::numbers::Revision;

pub struct Undone {
    pub text: Vec<u8>,
    /// How many lines stay as they are, because others have built on the undone saves there.
    pub lines_left: usize,
}

pub fn without(marked: &MarkedText, is_undone: impl Fn(&Save) -> bool) -> Undone {
    let counts = |save: &Save| !is_undone(save);
    let selection = Selection::new(marked, counts);
    let mut lines = selection.lines();
    let mut lines_left = 0;
    // The insertions of which some text is taken out, and those of which a teammate has changed some.
    let mut taken: HashSet<MarkId> = HashSet::default();
    let mut built_on: HashSet<MarkId> = HashSet::default();
    for line in &mut lines {
        let stays = !selection.missing_footing(line, counts, Footing::OfWords).is_empty();
        if stays && line.iter().any(|part| part.is_present) {
            lines_left += 1;
        }
        let goes = is_undone_double(line);
        for part in line {
            if stays {
                part.shows = part.is_present;
                built_on.insert(part.mark);
            } else if goes {
                part.shows = false;
            }
            if part.is_present && !part.shows {
                taken.insert(part.mark);
            }
            let mark = marked.mark(part.mark);
            if !mark.inserts && counts(&mark.save) {
                built_on.extend(mark.previous);
            }
        }
    }
    // An old line does not come back beside what a teammate has made of its replacement.
    let is_superseded = |part: &Part| {
        marked.mark(part.mark).successor.is_some_and(|new| built_on.contains(&new) && !taken.contains(&new))
    };
    for part in lines.iter_mut().flatten() {
        if is_superseded(part) {
            part.shows = false;
        }
    }
    lines_left += settle_moves(marked, &mut lines, &is_undone);
    lines_left += leave_faulty(marked, &selection, &mut lines);
    let shown = lines.iter().flatten().filter(|part| part.shows);
    Undone { text: shown.map(|part| part.bytes).collect::<Vec<_>>().concat(), lines_left }
}

/// A line that an undone save moved does not return to its old place if a teammate has since
/// edited, moved or deleted it in the new one. Returns how many lines stay because a teammate moved them.
fn settle_moves(marked: &MarkedText, lines: &mut [Vec<Part>], is_undone: impl Fn(&Save) -> bool) -> usize {
    let is_undone_insertion = |mark: MarkId| marked.mark(mark).inserts && is_undone(&marked.mark(mark).save);
    let stays = |part: &Part| part.shows && is_undone_insertion(part.mark);
    let was_taken_on = |part: &Part| {
        let mark = marked.mark(part.mark);
        let is_teammates = |save: &Save| !is_undone(save) && !save.is_mechanical;
        is_teammates(&mark.save) && mark.previous.is_some_and(is_undone_insertion)
    };
    let ids_of = |counts: &dyn Fn(&Part) -> bool| {
        IdSet::new(lines.iter().flatten().filter(|part| has_word(part.bytes) && counts(part)).map(Part::ids))
    };
    let staying = ids_of(&stays);
    let taken_on = ids_of(&was_taken_on);

    let mut lines_left = 0;
    for line in lines {
        let shows_any = |ids: &IdSet| line.iter().any(|part| part.shows && ids.has_any(part.ids()));
        let is_returning = !line.iter().any(|part| part.is_present);
        if !is_returning {
            lines_left += usize::from(shows_any(&taken_on) && !shows_any(&staying));
        } else if shows_any(&staying) || shows_any(&taken_on) {
            for part in line {
                part.shows = false;
            }
        }
    }
    lines_left
}

/// Checks the result by its words alone, whatever led to it. A line that would be torn, fuse two
/// words or repeat a newer line stays as it is in the file. Returns how many those are.
fn leave_faulty(marked: &MarkedText, selection: &Selection, lines: &mut [Vec<Part>]) -> usize {
    // When each word that stays was put in its place, or `None` for one that has several.
    let mut staying: HashMap<&[u8], Option<Revision>> = HashMap::default();
    for part in lines.iter().flatten().filter(|part| part.is_present && part.shows) {
        let revision = marked.mark(part.mark).save.revision;
        for (_, word) in words(part.bytes) {
            staying.entry(word).and_modify(|only| *only = None).or_insert(Some(revision));
        }
    }
    let mut lines_left = 0;
    for line in lines {
        let is_changed = line.iter().any(|part| part.shows != part.is_present);
        if is_changed && (is_torn(line) || selection.fuses_words(line) || lives_on(marked, line, &staying)) {
            for part in line {
                part.shows = part.is_present;
            }
            lines_left += 1;
        }
    }
    lines_left
}

fn is_torn(line: &[Part]) -> bool {
    let ends_line = |part: &Part| part.bytes.ends_with(b"\n");
    line.last().is_some_and(ends_line)
        && line.iter().rfind(|part| part.shows).is_some_and(|last| !ends_line(last))
}

/// Whether most words of a returning line have come into the file since it left, and stand there
/// once. It was then moved and reworded. A single word proves nothing: anybody may use it again.
fn lives_on(marked: &MarkedText, line: &[Part], staying: &HashMap<&[u8], Option<Revision>>) -> bool {
    let mut all = 0;
    let mut elsewhere = 0;
    let present = line.iter().filter(|part| part.is_present && part.shows);
    let in_line: HashSet<&[u8]> = present.flat_map(|part| words(part.bytes)).map(|(_, word)| word).collect();
    for part in line.iter().filter(|part| part.shows) {
        let left_at = marked.mark(part.mark).save.revision;
        for (_, word) in words(part.bytes) {
            let came_since = matches!(staying.get(word), Some(&Some(revision)) if revision >= left_at);
            // Its author has typed it again.
            if !part.is_present && came_since && in_line.contains(word) {
                return true;
            }
            all += 1;
            elsewhere += usize::from(!part.is_present && came_since);
        }
    }
    elsewhere > 1 && 2 * elsewhere > all
}

/// Of two versions of a line, the one that is taken back goes altogether.
fn is_undone_double(line: &[Part]) -> bool {
    line.iter().any(|part| part.double.is_some()) && line.iter().any(|part| part.shows != part.is_present)
}
