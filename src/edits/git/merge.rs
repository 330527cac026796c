//! Three-way merges of texts and entries, and whether a change is in a text already.

use std::collections::HashSet;
use std::fs;

use imara_diff::{Algorithm, Diff, InternedInput};
use mountd::{Content, merge_texts};

use super::repository::Repository;
use super::tree::Entry;
use crate::failure::Result;
use crate::system::scratch::scratch;

/// Two sets of changes to `base`.
#[derive(Clone, Copy)]
pub struct Sides<T> {
    pub base: T,
    pub ours: T,
    pub theirs: T,
}

pub enum Merged {
    /// As git would have it.
    Clean(Vec<u8>),
    /// The changes adjoin, where git would stop. They were combined as two saves are.
    Woven(Vec<u8>),
    /// With git's markers.
    Conflict(Vec<u8>),
}

/// Both sides changed an entry, in ways that do not combine.
pub struct Conflict;

impl Repository {
    /// In markers, `ours` is called "room" and `theirs` "upstream".
    pub fn merge_texts(&self, sides: Sides<&[u8]>) -> Result<Merged> {
        let Sides { base, ours, theirs } = sides;
        if holds_change(ours, base, theirs) {
            return Ok(Merged::Clean(ours.into()));
        }
        if holds_change(theirs, base, ours) {
            return Ok(Merged::Clean(theirs.into()));
        }
        let folder = scratch()?;
        let [room, old, upstream] = ["room", "base", "upstream"].map(|name| folder.path().join(name));
        fs::write(&room, ours)?;
        fs::write(&old, base)?;
        fs::write(&upstream, theirs)?;
        let mut command =
            self.git().command(&[&"merge-file", &"-L", &"room", &"-L", &"base", &"-L", &"upstream"]);
        let is_clean = command.args([&room, &old, &upstream]).output()?.status.success();
        let by_git = fs::read(&room)?;
        if is_clean {
            return Ok(Merged::Clean(by_git));
        }
        Ok(match merge_texts(base, theirs, ours) {
            Some(woven) if !may_be_one_change(sides) => Merged::Woven(woven),
            _ => Merged::Conflict(by_git),
        })
    }

    pub fn merge_entries(&self, sides: Sides<Option<&Entry>>) -> Result<Result<Option<Entry>, Conflict>> {
        if sides.ours == sides.base {
            return Ok(Ok(sides.theirs.cloned()));
        }
        if sides.theirs == sides.base || sides.theirs == sides.ours {
            return Ok(Ok(sides.ours.cloned()));
        }
        let Sides { base: Some(base), ours: Some(ours), theirs: Some(theirs) } = sides else {
            return Ok(Err(Conflict));
        };
        let id = if ours.id == base.id {
            theirs.id.clone()
        } else if theirs.id == base.id || theirs.id == ours.id {
            ours.id.clone()
        } else {
            let [Some(base), Some(ours), Some(theirs)] =
                [self.text(base)?, self.text(ours)?, self.text(theirs)?]
            else {
                return Ok(Err(Conflict));
            };
            match self.merge_texts(Sides { base: &base, ours: &ours, theirs: &theirs })? {
                Merged::Clean(text) | Merged::Woven(text) => self.store_blob(&text)?,
                Merged::Conflict(_) => return Ok(Err(Conflict)),
            }
        };
        Ok(Ok(Some(Entry { mode: ours.mode.with_change(base.mode, theirs.mode), id })))
    }

    /// Whether `entry` has all of the change from `old` to `new`.
    pub fn holds_change(
        &self,
        entry: Option<&Entry>,
        old: Option<&Entry>,
        new: Option<&Entry>,
    ) -> Result<bool> {
        if entry == new {
            return Ok(true);
        }
        let Some((entry, new)) = entry.zip(new) else { return Ok(false) };
        if old.is_some_and(|old| entry.mode.with_change(old.mode, new.mode) != entry.mode) {
            return Ok(false);
        }
        let old = old.map_or(Ok(Some(Vec::new())), |old| self.text(old))?;
        Ok(match [self.text(entry)?, old, self.text(new)?] {
            [Some(text), Some(old), Some(new)] => holds_change(&text, &old, &new),
            _ => false,
        })
    }

    /// Whether `commit` has all of the changes from `old` to `new`, as after a squash or a rebase.
    pub fn holds_changes(&self, commit: &str, old: Option<&str>, new: &str) -> Result<bool> {
        let (before, changes) = self.difference(old, new)?;
        let tree = self.tree(Some(commit))?;
        for (path, entry) in &changes {
            if !self.holds_change(tree.get(path), before.get(path), entry.as_ref())? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether `commit` has all of the branch that ends at `tip`, merged or squashed.
    pub fn holds_branch(&self, commit: &str, tip: &str) -> Result<bool> {
        let fork = self.word(&[&"merge-base", &tip, &commit], &[]).ok();
        self.holds_changes(commit, fork.as_deref(), tip)
    }

    /// `None` for what does not merge.
    fn text(&self, entry: &Entry) -> Result<Option<Vec<u8>>> {
        if !entry.mode.is_file() {
            return Ok(None);
        }
        Ok(match Content::from_bytes(self.blob(entry)?) {
            Content::Text(text) => Some(text),
            _ => None,
        })
    }
}

/// Whether `text` has all of the change from `old` to `new`, whatever else it has.
pub fn holds_change(text: &[u8], old: &[u8], new: &[u8]) -> bool {
    if old == new || text == new {
        return true;
    }
    // A change that only deletes would also lie on the way to a text in which those lines were edited.
    let adds_lines = diff(old, new).count_additions() > 0;
    (adds_lines && lies_between(old, new, text))
        || merge_texts(old, text, new).is_some_and(|both| both == text)
}

/// Whether a shortest way from `start` to `end`, line by line, leads through `middle`.
pub fn lies_between(start: &[u8], middle: &[u8], end: &[u8]) -> bool {
    let distance = |from, to| {
        let diff = diff(from, to);
        diff.count_additions() + diff.count_removals()
    };
    distance(start, middle) + distance(middle, end) == distance(start, end)
}

fn diff(old: &[u8], new: &[u8]) -> Diff {
    Diff::compute(Algorithm::MyersMinimal, &InternedInput::new(old, new))
}

/// Whether most of the words that one side brings into the file come from the other too. One may then be
/// the other as a reviewer amended it, and to keep both would double it.
fn may_be_one_change(sides: Sides<&[u8]>) -> bool {
    let known = words(sides.base);
    let ours = &words(sides.ours) - &known;
    let theirs = &words(sides.theirs) - &known;
    2 * ours.intersection(&theirs).count() > ours.len().min(theirs.len())
}

fn words(text: &[u8]) -> HashSet<&[u8]> {
    let is_gap = |byte: &u8| byte.is_ascii() && !byte.is_ascii_alphanumeric() && *byte != b'_';
    text.split(is_gap).filter(|word| !word.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::holds_change;

    fn method(name: &str) -> String {
        format!("\ndef {name}(self):\n    if self is None:\n        return 0\n    return len('{name}')\n")
    }

    #[test]
    fn a_change_is_found_beside_others_but_not_in_a_look_alike() {
        let old = method("first");
        let new = old.clone() + &method("hers");
        let holds = |text: String| holds_change(text.as_bytes(), old.as_bytes(), new.as_bytes());
        assert!(holds(new.clone() + &method("his")));
        assert!(holds(old.clone() + &method("his") + &method("hers")));
        assert!(!holds(old.clone() + &method("his")));
        assert!(!holds(old.clone()));
    }

    #[test]
    fn a_line_that_was_edited_was_not_deleted() {
        assert!(holds_change(b"a\nc\nd\n", b"a\nb\nc\n", b"a\nc\n"));
        assert!(!holds_change(b"a\nb too\nc\n", b"a\nb\nc\n", b"a\nc\n"));
    }
}
