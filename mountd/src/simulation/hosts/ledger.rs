//! Judges a shared room by its words, each of which is unique.

use std::collections::BTreeSet;

use super::site::Tree;
use crate::change::Notice;
use crate::simulation::buffer::words;
use crate::simulation::oracle::{Breach, Verdict};

#[derive(Default)]
pub struct Ledger {
    written: BTreeSet<String>,
    removed: BTreeSet<String>,
    /// Removed ones that a save may rightly bring back: an author of their line has saved it since.
    saved_again: BTreeSet<String>,
    /// The home has reported lines that both sides changed, or a save of a file that was gone.
    has_conflict: bool,
    /// A stale save may then make a file anew under its old name.
    pub has_moved_files: bool,
}

impl Ledger {
    pub fn note_save(&mut self, before: &str, after: &str, own: &BTreeSet<String>) {
        let own_lines = after.lines().filter(|line| words(line).any(|word| own.contains(&word)));
        self.saved_again.extend(own_lines.flat_map(words));
        let [before, after] = [before, after].map(|text| BTreeSet::from_iter(words(text)));
        self.removed.extend(before.difference(&after).cloned());
        self.written.extend(after);
    }

    pub fn note_notice(&mut self, notice: &Notice) {
        if let Notice::Changed(change) = notice {
            self.has_conflict |= !change.findings.overlaps.is_empty() || change.findings.removed_by.is_some();
        }
    }

    /// No machine may show its own writers a state from before their save.
    pub fn check_own(&self, own: &BTreeSet<String>, tree: &Tree) -> Verdict {
        let present = words_in(tree);
        match own.iter().find(|word| !present.contains(word) && !self.removed.contains(*word)) {
            Some(word) => {
                Err(Breach::new("a save stays on its machine", format!("{word} is not in {tree:?}")))
            }
            None => Ok(()),
        }
    }

    pub fn check_end(&self, tree: &Tree) -> Verdict {
        let present = words_in(tree);
        let breach =
            |promise, word: &str| Err(Breach::new(promise, format!("with the word {word}, in {tree:?}")));
        if let Some(word) = self.written.difference(&self.removed).find(|word| !present.contains(word)) {
            return breach("promise 2 or 6: a word that nobody removed stays", word);
        }
        if let Some(word) = present.iter().find(|word| !self.written.contains(*word)) {
            return breach("promise 4: only words that somebody wrote", word);
        }
        if self.has_conflict || self.has_moved_files {
            return Ok(());
        }
        let mut seen = BTreeSet::new();
        if let Some(word) = present.iter().find(|word| !seen.insert(*word)) {
            return breach("promise 4: each word once", word);
        }
        match self.removed.difference(&self.saved_again).find(|word| present.contains(word)) {
            Some(word) => breach("promise 2: a removal stays, or its undoing is reported", word),
            None => Ok(()),
        }
    }
}

fn words_in(tree: &Tree) -> Vec<String> {
    tree.values().filter_map(|(_, text)| text.as_deref()).flat_map(words).collect()
}
