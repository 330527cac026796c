//! Joins two insertions at one offset within a line. `theirs` is the one that was there first.

use foldhash::HashSet;

use super::layout::is_rule;
use super::lines::{Pieces, has_word, indent, is_word, line_end, starts_with_any};
use super::nesting::Nesting;
use super::text::Text;

/// What joins the words of one name, number or path.
const NAME_MARKS: &[u8] = b"-./:";

/// The bytes on either side of an offset.
#[derive(Clone, Copy)]
pub struct Around {
    before: Option<u8>,
    after: Option<u8>,
}

impl Around {
    pub fn new(bytes: &[u8], at: usize) -> Self {
        Self { before: bytes[..at].last().copied(), after: bytes.get(at).copied() }
    }

    fn follows_word(self) -> bool {
        self.before.is_some_and(is_word)
    }

    fn precedes_word(self) -> bool {
        self.after.is_some_and(is_word)
    }

    fn is_empty_brackets(self) -> bool {
        matches!(self.before, Some(b'(' | b'[' | b'{')) && matches!(self.after, Some(b')' | b']' | b'}'))
    }
}

/// The pieces to put at the offset, in order. `None` if the two cannot share a line.
pub fn within_line(theirs: &Text, mine: &Text, around: Around) -> Option<Vec<Text>> {
    if are_rival_affixes(theirs.bytes(), mine.bytes(), around) {
        return None;
    }
    if is_padding(theirs.bytes()) && is_padding(mine.bytes()) {
        return Some(vec![theirs.clone()]);
    }
    if let Some(items) = list_items(theirs, mine) {
        return Some(items);
    }
    if holds(theirs.bytes(), mine.bytes()) {
        return Some(vec![theirs.clone()]);
    }
    if holds(mine.bytes(), theirs.bytes()) {
        return Some(vec![mine.clone()]);
    }
    if around.is_empty_brackets() && has_word(theirs.bytes()) && has_word(mine.bytes()) {
        return Some(vec![as_first_item(theirs, mine, around), mine.clone()]);
    }
    if both_open_up_a_line(theirs.bytes(), mine.bytes()) {
        return Some(vec![without_trailing_space(theirs), mine.clone()]);
    }
    let mut both = vec![theirs.clone(), mine.clone()];
    // Whatever ends the line goes last, or the other would land in a comment or on the next line.
    both.sort_by_key(|text| {
        let text = text.bytes();
        let is_comment = starts_with_any(text, &[b"//", b"#"]);
        (text.contains(&b'\n'), is_comment, text.starts_with(b";") || text == b",")
    });
    Some(both)
}

fn is_padding(text: &[u8]) -> bool {
    indent(text) == text.len() || is_rule(text)
}

/// Whether each lengthens the same name, number or path in its own way, as `-api` and `-ui` do
/// after `shop`. Together they would make one that nobody wrote.
///
/// They agree only if one carries the other on, away from the name: `/v1/x` carries on `/v1`, but
/// `-api-v2` does not carry on `-v2`.
fn are_rival_affixes(a: &[u8], b: &[u8], around: Around) -> bool {
    let is_affix =
        |text: &[u8]| has_word(text) && text.iter().all(|byte| is_word(*byte) || NAME_MARKS.contains(byte));
    if !is_affix(a) || !is_affix(b) {
        return false;
    }
    let a = Pieces::tokens(a).items;
    let b = Pieces::tokens(b).items;
    if around.follows_word() {
        !a.starts_with(&b) && !b.starts_with(&a)
    } else {
        around.precedes_word() && !a.ends_with(&b) && !b.ends_with(&a)
    }
}

/// Whether `long` begins or ends with the tokens of `short`, and those are more than punctuation.
fn holds(long: &[u8], short: &[u8]) -> bool {
    let long_tokens = Pieces::tokens(long).items;
    let short_tokens = Pieces::tokens(short).items;
    has_word(short) && (long_tokens.starts_with(&short_tokens) || long_tokens.ends_with(&short_tokens))
}

/// `theirs` with what separates it from `mine`, where each filled the same empty brackets.
fn as_first_item(theirs: &Text, mine: &Text, around: Around) -> Text {
    let is_member = theirs.bytes().trim_ascii_start().starts_with(b"\"") || theirs.bytes().contains(&b':');
    let is_statement = around.before == Some(b'{') && !is_member;
    let mut first = without_trailing_space(theirs);
    if !is_statement && !matches!(first.bytes().last(), Some(b',' | b';')) {
        first.push_unwritten(b",");
    }
    if !mine.bytes().first().is_some_and(u8::is_ascii_whitespace) {
        first.push_unwritten(b" ");
    }
    first
}

/// Whether each turned a one-line docstring into several. One line break before its end is enough.
fn both_open_up_a_line(theirs: &[u8], mine: &[u8]) -> bool {
    theirs.last().is_some_and(u8::is_ascii_whitespace)
        && theirs.contains(&b'\n')
        && line_end(mine).is_some_and(|end| mine.starts_with(end))
}

fn without_trailing_space(text: &Text) -> Text {
    text.slice(0..text.bytes().trim_ascii_end().len())
}

/// On which side of its items an addition to a list has their commas.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Commas {
    Lead,
    Trail,
}

/// Two additions to a comma-separated list: every item once, each with its comma.
fn list_items(theirs: &Text, mine: &Text) -> Option<Vec<Text>> {
    let sides = [theirs.bytes(), mine.bytes()];
    let commas = if sides.iter().all(|side| side.starts_with(b",")) {
        Commas::Lead
    } else if sides.iter().all(|side| side.trim_ascii_end().ends_with(b",")) {
        Commas::Trail
    } else {
        return None;
    };
    let mut items = cut_into_items(theirs, commas);
    let present: HashSet<_> = items.iter().map(without_spaces).collect();
    let my_items = cut_into_items(mine, commas);
    items.extend(my_items.into_iter().filter(|item| !present.contains(&without_spaces(item))));
    if commas == Commas::Lead {
        // A comma without an item is the list's trailing one.
        items.sort_by_key(|item| without_spaces(item) == b",");
    }
    Some(items)
}

fn cut_into_items(text: &Text, commas: Commas) -> Vec<Text> {
    let mut items = Vec::new();
    let mut start = 0;
    let mut nesting = Nesting::default();
    let mut next = 0;
    while next < text.len() {
        let at = next;
        let is_outside = !nesting.is_open() && !nesting.has_closed_more();
        next += nesting.step(&text.bytes()[at..]);
        if text.bytes()[at] != b',' || !is_outside {
            continue;
        }
        let end = match commas {
            Commas::Lead => at,
            Commas::Trail => at + 1 + indent(&text.bytes()[at + 1..]),
        };
        if end > start {
            items.push(text.slice(start..end));
            start = end;
        }
    }
    if start < text.len() {
        items.push(text.slice(start..text.len()));
    }
    items
}

fn without_spaces(item: &Text) -> Vec<u8> {
    item.bytes().iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect()
}
