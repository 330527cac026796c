//! The two sides of a merge: theirs is the file as it is, and mine is the save that comes later.

use super::diff::Differ;
use super::edit::{Edit, clipped, gaps, untouched};
use super::lines::{has_word, whole_lines};
use super::text::Text;

/// A text, and the edits that lead to it from the base.
pub struct Side<'a> {
    pub text: &'a Text,
    pub edits: Vec<Edit>,
}

impl<'a> Side<'a> {
    /// The two texts alone may suggest other edits than were made: a method that one save deleted and a
    /// look-alike that another added seem to be one that was renamed. Where the bytes have ids, those decide.
    pub fn new(differ: &Differ, base: &Text, text: &'a Text) -> Self {
        let edits = differ.script(base.bytes(), text.bytes());
        if !keeps_deleted_words(base, text, &edits) {
            return Self { text, edits };
        }
        let kept = base.align_loosely(text);
        let mut edits = Vec::new();
        for hunk in whole_lines(&gaps(&kept, base.len(), text.len()), base.bytes(), text.bytes()) {
            let old = &base.bytes()[hunk.old.clone()];
            let new = &text.bytes()[hunk.new.clone()];
            let is_gone = clipped(&kept, hunk.old.clone()).next().is_none();
            let found = if is_gone && base.runs(hunk.old.clone()).all(|run| run.id.is_written()) {
                differ.script_between_strangers(old, new)
            } else {
                differ.script(old, new)
            };
            edits.extend(found.iter().map(|edit| edit.shifted(hunk.old.start, hunk.new.start)));
        }
        Self { text, edits }
    }
}

/// Whether `edits` leave a word of the base in place that by its id is nowhere in `text`.
fn keeps_deleted_words(base: &Text, text: &Text, edits: &[Edit]) -> bool {
    let kept = untouched(edits, base.len());
    let suspects = base.missing_from(text).into_iter().flat_map(|deleted| clipped(&kept, deleted));
    let mut runs = suspects.flat_map(|found| base.runs(found.old..found.old_end()));
    runs.any(|run| run.id.is_written() && has_word(&base.bytes()[run.range]))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Whose {
    Theirs,
    Mine,
}

impl Whose {
    pub fn other(self) -> Self {
        match self {
            Self::Theirs => Self::Mine,
            Self::Mine => Self::Theirs,
        }
    }
}
