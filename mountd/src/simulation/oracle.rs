//! Judges one file by its words. It knows nothing of diffs, bases or merges.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::buffer::{Edits, is_comment, words};
use crate::change::Change;

pub const ORDINARY_DISK: &str = "promise 1: one agent alone has an ordinary disk";
const NO_LOSS: &str = "promise 2 or 6: a word that nobody removed stays";
const NO_REVIVAL: &str = "promise 2: a removal stays, or its undoing is reported";
pub const REPORTED: &str = "promise 3: what is removed is reported and kept in the history";
const NO_INVENTION: &str = "promise 4: only words that somebody wrote";
const NO_DOUBLING: &str = "promise 4: each word once";
pub const WHOLE_VERSION: &str = "promise 5: a reader gets a whole version";

#[derive(Debug)]
pub struct Breach {
    promise: &'static str,
    detail: String,
}

pub type Verdict<T = ()> = Result<T, Breach>;

impl Breach {
    pub fn new(promise: &'static str, detail: impl fmt::Display) -> Self {
        Self { promise, detail: detail.to_string() }
    }

    pub fn promise(&self) -> &'static str {
        self.promise
    }
}

impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.detail)
    }
}

impl From<crate::Error> for Breach {
    fn from(error: crate::Error) -> Self {
        Self::new("a call that must not fail", error)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Stays,
    Gone,
    /// Either is right. The next check settles it.
    Open,
}

struct Word {
    authors: BTreeSet<String>,
    /// False for one that the file began with, or that the history knows only from a commit.
    is_agents: bool,
    /// It was not in the file when `gc` dropped the history.
    is_forgotten: bool,
    fate: Fate,
    /// A reported overlap left it in two versions of its line or in a comment, which have their own fates.
    was_doubled: bool,
    /// Who has saved without it. If that was not taken as a removal then, it may be later.
    removers: BTreeSet<String>,
}

/// What the filesystem has reported since the last check.
#[derive(Default)]
struct Reports {
    writers: BTreeSet<String>,
    overwritten: BTreeSet<String>,
    /// An overlap, or a change that was kept although its removal may have been meant.
    has_warning: bool,
}

pub struct Oracle {
    words: BTreeMap<String, Word>,
    reports: Reports,
    /// The text at the last check.
    text: String,
    /// Lines have been moved. A save does not say which of two lines passed the other, so from then on a
    /// line may be doubled or return without a report. None may be lost or invented.
    has_moves: bool,
}

impl Oracle {
    pub fn new(text: &str) -> Self {
        let mut oracle =
            Self { words: BTreeMap::new(), reports: Reports::default(), text: text.into(), has_moves: false };
        for word in words(text) {
            oracle.add(word, None, Fate::Stays);
        }
        oracle
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    fn add(&mut self, word: String, author: Option<&str>, fate: Fate) {
        let authors = author.into_iter().map(String::from).collect();
        self.words.insert(
            word,
            Word {
                authors,
                is_agents: author.is_some(),
                is_forgotten: false,
                fate,
                was_doubled: false,
                removers: BTreeSet::new(),
            },
        );
    }

    fn set_fates(&mut self, words: impl IntoIterator<Item = impl AsRef<str>>, from: Option<Fate>, to: Fate) {
        for word in words {
            if let Some(word) = self.words.get_mut(word.as_ref())
                && from.is_none_or(|from| word.fate == from)
            {
                word.fate = to;
            }
        }
    }

    /// A save of `text` may take effect at any moment from now on. A writer removes only words that
    /// it was shown, since its buffer has no others.
    pub fn may_save(&mut self, writer: &str, text: &str, edits: &Edits) {
        for word in &edits.added {
            self.add(word.clone(), Some(writer), Fate::Open);
        }
        let saved: BTreeSet<String> = words(text).collect();
        for (name, word) in &mut self.words {
            if edits.removed.contains(name) {
                word.removers.insert(writer.into());
            }
            if word.fate == Fate::Stays && word.removers.contains(writer) && !saved.contains(name) {
                word.fate = Fate::Open;
            }
        }
        self.has_moves |= !edits.moved.is_empty();
        // Text that a teammate overwrote returns if its author saves it again, with the rest of its line.
        for line in text.lines() {
            let is_own =
                |word: String| self.words.get(&word).is_some_and(|word| word.authors.contains(writer));
            if words(line).any(is_own) {
                self.set_fates(words(line), Some(Fate::Gone), Fate::Open);
            }
        }
    }

    /// Its `close()` or its rename has returned.
    pub fn has_saved(&mut self, edits: &Edits) {
        self.set_fates(&edits.added, None, Fate::Stays);
        self.set_fates(&edits.removed, None, Fate::Gone);
    }

    /// A crash has taken what the person's editor had read, and its save is recovered without that. A
    /// line in its buffer that a teammate has removed may then pass for a new one.
    pub fn forget_what_was_read(&mut self, buffer: &str) {
        self.set_fates(words(buffer), Some(Fate::Gone), Fate::Open);
    }

    pub fn note_gc(&mut self) {
        for (name, word) in &mut self.words {
            word.is_forgotten |= !self.text.contains(name);
        }
    }

    /// What git brings from a commit is nobody's work, unless the history still knows who wrote it.
    pub fn note_checkout(&mut self, committed: &str) {
        for (name, word) in &mut self.words {
            word.is_agents &= !(word.is_forgotten && committed.contains(name));
        }
    }

    pub fn hear(&mut self, change: &Change) {
        let findings = &change.findings;
        self.reports.writers.insert(change.agent.to_string());
        self.reports.overwritten.extend(findings.overwritten.iter().map(ToString::to_string));
        self.reports.has_warning |= !findings.overlaps.is_empty() || !findings.broken.is_empty();
        self.reports.has_warning |= !findings.kept_against.is_empty();
    }

    /// Holds any text to promise 4: the file's, a commit's, or the result of an undo.
    pub fn check_words(&self, text: &str) -> Verdict {
        let mut found = BTreeSet::new();
        for name in words(text) {
            let Some(word) = self.words.get(&name) else { return Err(breach(NO_INVENTION, &name, text)) };
            if !found.insert(name.clone()) && !word.was_doubled && !self.has_moves {
                return Err(breach(NO_DOUBLING, &name, text));
            }
        }
        Ok(())
    }

    /// Holds the file to promises 2 to 4 and 6. Returns the words that have left it.
    pub fn check(&mut self, text: &str) -> Verdict<Vec<String>> {
        let mut counts: BTreeMap<String, usize> = BTreeMap::new();
        for name in words(text) {
            *counts.entry(name).or_default() += 1;
        }
        let set_aside = BTreeSet::from_iter(text.lines().filter(|line| is_comment(line)).flat_map(words));
        for (name, word) in &mut self.words {
            let count = counts.get(name).copied().unwrap_or(0);
            word.was_doubled |=
                (count > 1 || set_aside.contains(name)) && (self.reports.has_warning || self.has_moves);
            let may_return = self.reports.has_warning || self.has_moves || word.was_doubled;
            match word.fate {
                Fate::Stays if count == 0 => return Err(breach(NO_LOSS, name, text)),
                Fate::Gone if count > 0 && !may_return => return Err(breach(NO_REVIVAL, name, text)),
                _ => word.fate = if count > 0 { Fate::Stays } else { Fate::Gone },
            }
        }
        self.check_words(text)?;
        self.check_reports(text)
    }

    /// Promise 3 alone, for text that git or `restore` has taken away for a while.
    pub fn check_reports(&mut self, text: &str) -> Verdict<Vec<String>> {
        let present: BTreeSet<String> = words(text).collect();
        let left: Vec<String> = words(&self.text).filter(|word| !present.contains(word)).collect();
        let reports = std::mem::take(&mut self.reports);
        for name in &left {
            let word = &self.words[name];
            let knows =
                |author: &String| reports.writers.contains(author) || reports.overwritten.contains(author);
            if word.is_agents && !word.authors.iter().any(knows) && !word.was_doubled {
                return Err(breach(REPORTED, name, text));
            }
        }
        for name in present.iter().filter(|name| !self.text.contains(*name)) {
            // Whoever brings a word back may count as its author from then on.
            self.words
                .entry(name.clone())
                .and_modify(|word| word.authors.extend(reports.writers.iter().cloned()));
        }
        // A line that is moved and reworded at once is written anew. Its author is told then.
        if self.has_moves {
            let told = self.words.values_mut().filter(|word| !word.authors.is_disjoint(&reports.overwritten));
            told.for_each(|word| word.authors.extend(reports.writers.iter().cloned()));
        }
        self.text = text.into();
        Ok(left)
    }
}

fn breach(promise: &'static str, word: &str, text: &str) -> Breach {
    Breach::new(promise, format!("with the word {word}, in {text:?}"))
}

#[test]
fn the_oracle_notices_each_kind_of_breach() {
    let judge = |text: &str| {
        let mut oracle = Oracle::new("old gone\n");
        let edits = Edits { added: vec!["new".into()], removed: vec!["gone".into()], moved: Vec::new() };
        oracle.may_save("ann", "old\nnew\n", &edits);
        oracle.has_saved(&edits);
        oracle.check(text).err().map(|breach| breach.promise())
    };
    assert_eq!(judge("old\nnew\n"), None);
    assert_eq!(judge("old\n"), Some(NO_LOSS));
    assert_eq!(judge("old gone\nnew\n"), Some(NO_REVIVAL));
    assert_eq!(judge("old\nnew\nnew\n"), Some(NO_DOUBLING));
    assert_eq!(judge("old\nnew\noldnew\n"), Some(NO_INVENTION));
}
