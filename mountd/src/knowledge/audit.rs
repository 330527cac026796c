//! Checks of a merge whose base was pieced together. They only count words, and share no reasoning with the piecing.

use std::ops::Range;

use foldhash::HashMap;

use super::likeness::words;
use crate::merge::{Pieces, Saved, Text};

/// The lines of the result that repeat a word which the writer had `known`, the file and the save
/// each held once. So a line returned, say, that a teammate had reworded beyond recognition.
pub fn repeating_lines(known: &Text, saved: &Saved) -> Vec<Range<usize>> {
    let mut repeated = counts(saved.after.bytes());
    repeated.retain(|_, count| *count > 1);
    for text in [&*saved.written, &*saved.before, known] {
        if repeated.is_empty() {
            return Vec::new();
        }
        let in_text = counts(text.bytes());
        repeated.retain(|word, _| in_text.get(word) == Some(&1));
    }
    let lines = Pieces::lines(saved.after.bytes());
    let repeats = |&index: &usize| words(lines.items[index]).any(|word| repeated.contains_key(word));
    (0..lines.len()).filter(repeats).map(|index| lines.range(index)).collect()
}

/// Whether the result has a word that the writer had `known` and then saved without.
pub fn keeps_removed_words(known: &Text, saved: &Saved) -> bool {
    let mut removed = counts(known.bytes());
    for word in words(saved.written.bytes()).chain(words(saved.base.text.bytes())) {
        removed.remove(word);
    }
    words(saved.after.bytes()).any(|word| removed.contains_key(word))
}

fn counts(text: &[u8]) -> HashMap<&[u8], usize> {
    let mut counts = HashMap::default();
    for word in words(text) {
        *counts.entry(word).or_default() += 1;
    }
    counts
}
