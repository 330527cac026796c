//! Whether one line was made from another, or only looks like it.

use foldhash::HashSet;

use crate::merge::is_word;

/// Two writers who know nothing of each other both type these.
const COMMON: &str = "and async await bool break case catch char class const continue def default elif else end \
    enum except export extends false finally for from func function get import include int interface let mut new nil \
    none not null package pass private pub public raise require return self set static str string struct the then \
    this throw true try type use var void while with yield";
/// A shorter name, such as `i` or `ok`, is as likely to be chosen twice as a keyword.
const SHORTEST_TELLING: usize = 3;
/// Among shorter words, one letter makes another word and no typing error.
const SHORTEST_MISTYPED: usize = 4;
/// Each word of a line is compared with each of the other. A longer line is like no other.
const MOST_WORDS: usize = 200;

/// What a line has of a teammate's line. A *telling* word is one that the teammate brought into the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Unrelated,
    /// All its names, though none is telling.
    Twin,
    /// Most of its telling words.
    Reworded,
    /// All its names, but for typing errors, and one of them is telling.
    Corrected,
    /// All its words and numbers in their order, and one of them is telling.
    Extended,
}

/// The words of the text that a writer had for certain. They prove nothing about a later one.
pub struct Vocabulary<'a>(HashSet<&'a [u8]>);

pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !is_word(byte)).filter(|word| !word.is_empty())
}

/// The words that are no numbers: versions and limits are alike by chance.
fn names(line: &[u8]) -> Vec<&[u8]> {
    words(line).filter(|word| !word[0].is_ascii_digit()).take(MOST_WORDS + 1).collect()
}

fn is_common(word: &[u8]) -> bool {
    COMMON.split_ascii_whitespace().any(|common| word.eq_ignore_ascii_case(common.as_bytes()))
}

impl<'a> Vocabulary<'a> {
    pub fn of(text: &'a [u8]) -> Self {
        Self(words(text).collect())
    }

    fn is_telling(&self, name: &[u8]) -> bool {
        name.len() >= SHORTEST_TELLING && !self.0.contains(name) && !is_common(name)
    }

    pub fn is_telling_line(&self, line: &[u8]) -> bool {
        names(line).into_iter().any(|name| self.is_telling(name))
    }

    /// How `mine` relates to `theirs`, from which the teammate had taken the words `removed`.
    pub fn likeness(&self, theirs: &[u8], mine: &[u8], removed: &HashSet<&[u8]>) -> Likeness {
        let their_names = names(theirs);
        let my_names = names(mine);
        if their_names.len().max(my_names.len()) > MOST_WORDS {
            return Likeness::Unrelated;
        }
        let is_exact = |name: &[u8]| my_names.contains(&name);
        let is_corrected = |name: &[u8]| {
            let mut own = my_names.iter().filter(|own| !their_names.contains(own) && !removed.contains(*own));
            own.any(|own| is_mistyped(name, own))
        };
        let is_held = |name: &[u8]| is_exact(name) || is_corrected(name);
        let telling: Vec<&[u8]> = their_names.iter().copied().filter(|name| self.is_telling(name)).collect();
        let holds_all = their_names.iter().all(|name| is_held(name));
        // One name alone is soon a part of another, as `requests` is of `requests-mock`.
        let has_context = their_names.iter().filter(|name| is_exact(name)).count() >= 2;
        if holds_all && has_context && !telling.is_empty() {
            let mut my_words = words(mine);
            let is_extended = words(theirs).all(|word| my_words.any(|own| own == word));
            return if is_extended { Likeness::Extended } else { Likeness::Corrected };
        }
        if 2 * telling.iter().filter(|name| is_held(name)).count() > telling.len() {
            return Likeness::Reworded;
        }
        let is_from_older_line = words(mine).any(|word| removed.contains(word));
        if holds_all && !is_from_older_line && their_names.iter().any(|name| !is_common(name)) {
            Likeness::Twin
        } else {
            Likeness::Unrelated
        }
    }
}

/// Whether one letter is wrong, missing or too many, or two are swapped.
fn is_mistyped(a: &[u8], b: &[u8]) -> bool {
    let start = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let end = a[start..].iter().rev().zip(b[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let left = &a[start..a.len() - end];
    let right = &b[start..b.len() - end];
    let is_slip =
        left.len().max(right.len()) == 1 || matches!((left, right), ([a, b], [c, d]) if a == d && b == c);
    // `item1` and `item2`, or `case_a` and `case_b`, are two things.
    let is_numbering =
        left.iter().chain(right).any(u8::is_ascii_digit) || (end == 0 && a[..start].ends_with(b"_"));
    is_slip && !is_numbering && a.len().max(b.len()) >= SHORTEST_MISTYPED
}
