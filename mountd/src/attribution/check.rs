//! Checks a share by its text alone, so that none of the reasoning which made it has a part in that.

use foldhash::{HashMap, HashSet};

use crate::merge::grammar::{Fault, Grammar};
use crate::merge::{Differ, Text, gist, indent, is_blank, split_lines, weave_texts, words};

/// Gives the file's grammar, if it has one, with all its time still to spend.
pub type GrammarSource<'a> = &'a dyn Fn() -> Option<Box<dyn Grammar>>;

/// Where `text` does not parse or defines a name twice, if the two versions that it lies between are
/// sound. A text that takes the parser too long passes.
pub fn fault_in(text: &[u8], [earlier, working]: [&[u8]; 2], grammar: GrammarSource) -> Option<usize> {
    if text == working || text == earlier || text.is_empty() {
        return None;
    }
    // No file at all is sound in every format.
    let earlier = if earlier.is_empty() { working } else { earlier };
    match grammar()?.fault([earlier, working], text).ok()?? {
        Fault::Syntax { at } => Some(at),
        Fault::Duplicate { at, .. } => at.last().copied(),
    }
}

/// Whether `share` and `rest`, which both start from `base`, give `working` when they are merged again.
///
/// Neither says whose lines come first where both have added some. So the order does not count, but
/// only under which line each one stands.
pub fn add_up(base: &[u8], share: &[u8], rest: &[u8], working: &[u8]) -> bool {
    if have_same_lines(&[share, rest], &[base, working], gist) {
        return true;
    }
    // Both have changed one line, or made one change.
    let [base, rest, share] = [base, rest, share].map(Text::unwritten);
    let (merged, _) = weave_texts(&Differ::new(), &base, &rest, &share);
    have_same_lines(&[merged.bytes()], &[working], unordered_gist)
}

/// Two additions to one line may be merged again in the other order.
fn unordered_gist(line: &[u8]) -> Vec<u8> {
    let gist = gist(line);
    let mut marks = Vec::from_iter(gist.split_inclusive(|&byte| byte == b' '));
    marks.sort_unstable();
    marks.concat()
}

fn have_same_lines(left: &[&[u8]], right: &[&[u8]], gist: fn(&[u8]) -> Vec<u8>) -> bool {
    let mut surplus: HashMap<_, isize> = HashMap::default();
    for (texts, step) in [(left, 1), (right, -1)] {
        for line in texts.iter().flat_map(|text| placed_lines(text, gist)) {
            *surplus.entry(line).or_default() += step;
        }
    }
    surplus.values().all(|&count| count == 0)
}

/// What each line says, and what the line says that it is indented under.
fn placed_lines(text: &[u8], gist: fn(&[u8]) -> Vec<u8>) -> impl Iterator<Item = [Vec<u8>; 2]> {
    let mut heads: Vec<&[u8]> = Vec::new();
    split_lines(text).filter(|line| !is_blank(line)).map(move |line| {
        heads.truncate(heads.partition_point(|head| indent(head) < indent(line)));
        let head = heads.last().copied().unwrap_or_default();
        heads.push(line);
        [gist(line), gist(head)]
    })
}

/// Whether `text` has a word that is in none of the given texts.
pub fn has_made_up_word<'a>(text: &[u8], written: impl Iterator<Item = &'a [u8]>) -> bool {
    let mut unknown = count_words(text);
    for (_, word) in written.flat_map(words) {
        unknown.remove(word);
    }
    !unknown.is_empty()
}

/// Whether `text` has a word twice that both the commit and the file have at most once.
///
/// The log does not explain such a commit, perhaps since `gc` has dropped the saves that follow it.
/// So the weave that gave `text` rests on a guessed base, and may have taken a moved line for a new one.
pub fn has_surplus_word(text: &[u8], committed: &[u8], current: &[u8]) -> bool {
    let [in_text, in_commit, in_file] = [text, committed, current].map(count_words);
    let is_rare = |word: &[u8]| [&in_commit, &in_file].iter().all(|counts| counts.get(word) <= Some(&1));
    in_text.iter().any(|(word, &count)| count > 1 && is_rare(word))
}

/// Whether `text` has a line twice that the file has once, and the commit no more often. Its author then
/// saved it again after a teammate had removed it, and the share lacks that removal.
pub fn has_line_twice(text: &[u8], committed: &[u8], current: &[u8]) -> bool {
    let [in_text, in_commit, in_file] = [text, committed, current].map(count_words);
    let is_rare = |word: &[u8]| in_commit.get(word) <= Some(&1) && in_file.get(word) == Some(&1);
    // It may have been reworded too.
    if in_text.iter().any(|(word, &count)| count > 1 && is_rare(word) && !in_commit.contains_key(word)) {
        return true;
    }
    let is_doubled = |word: &&[u8]| is_rare(word) && in_text.get(word) > Some(&1);
    let mut lines = HashSet::default();
    split_lines(text).any(|line| {
        let doubled = words(line).map(|(_, word)| word).filter(is_doubled).count();
        // A single word proves nothing by itself: anybody may use it again.
        let is_mostly_doubled = doubled > 1 && 2 * doubled > words(line).count();
        is_mostly_doubled || (doubled > 0 && !lines.insert(line.trim_ascii()))
    })
}

fn count_words(text: &[u8]) -> HashMap<&[u8], usize> {
    let mut counts = HashMap::default();
    for (_, word) in words(text) {
        *counts.entry(word).or_default() += 1;
    }
    counts
}
