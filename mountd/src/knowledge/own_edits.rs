//! Adds a save's edits to what its agent knows.

use std::ops::Range;

use foldhash::HashSet;

use super::base::Base;
use super::likeness::words;
use super::overlay::overlay;
use crate::merge::{Edit, Pieces, Saved, Side, Version, adds_lines, has_word, removes_lines};

/// What a writer itself did in one save. Teammates' text that the save merely carried along is not
/// part of it, and so stays unseen.
pub struct OwnEdits {
    base: Version,
    written: Version,
    edits: Vec<Edit>,
    /// The save has nothing but the base and these edits.
    are_all: bool,
    typed_from: Option<Version>,
    /// The views that were edited so far. This lets the work be done ahead, on another thread.
    done: Vec<(Version, Version)>,
}

impl OwnEdits {
    pub fn of(saved: &Saved, base: &Base) -> Self {
        let mut edits = if base.typed_from.is_some() {
            saved.script.clone()
        } else {
            saved.script.iter().flat_map(|edit| own_part(saved, edit)).collect()
        };
        // What a program only carries back into the file, its model knows already or not at all.
        if base.typed_from.is_none() && !base.wiped.is_empty() {
            let wiped: HashSet<&[u8]> =
                base.wiped.iter().map(Vec::as_slice).filter(|part| !part.is_empty()).collect();
            edits = edits.iter().flat_map(|edit| each_line(saved, edit)).collect();
            edits.retain(|edit| !wiped.contains(&saved.written.bytes()[edit.new.clone()]));
        }
        if base.may_carry_more {
            let news = News::of(saved);
            edits =
                edits.iter().flat_map(|edit| each_line(saved, edit)).filter(|edit| !news.has(edit)).collect();
        }
        let size = |edits: &[Edit]| edits.iter().map(|edit| edit.old.len() + edit.new.len()).sum::<usize>();
        let are_all = size(&edits) == size(&saved.script);
        Self {
            base: saved.base.clone(),
            written: Version { revision: saved.base.revision, text: saved.written.clone() },
            are_all,
            edits,
            typed_from: if are_all { base.typed_from.clone() } else { None },
            done: Vec::new(),
        }
    }

    /// The writer's text, as a base for its next save.
    pub fn written(&self) -> &Version {
        &self.written
    }

    /// `view`, something that the writer's agent knew, with these edits.
    pub fn add_to(&mut self, view: &Version) -> Version {
        let is_base = self.are_all && view.text.bytes() == self.base.text.bytes();
        if is_base || self.typed_from.as_ref() == Some(view) {
            return self.written.clone();
        }
        if let Some((_, edited)) = self.done.iter().find(|(known, _)| known == view) {
            return edited.clone();
        }
        let edited =
            overlay(view, &self.base.text, Side { text: &self.written.text, edits: self.edits.clone() });
        self.done.push((view.clone(), edited.clone()));
        edited
    }
}

/// An edit by a program, less the teammates' text that it moves or brings back: no model saw that.
fn own_part(saved: &Saved, edit: &Edit) -> Vec<Edit> {
    let is_own = |range: &Range<usize>| {
        !saved.written.runs(range.clone()).any(|run| run.id.author.is_teammate_of(saved.writer))
    };
    if is_own(&edit.new) {
        return vec![edit.clone()];
    }
    each_line(saved, edit).into_iter().filter(|line| is_own(&line.new)).collect()
}

/// An edit that adds or removes whole lines, as one edit for each.
fn each_line(saved: &Saved, edit: &Edit) -> Vec<Edit> {
    let old = saved.base.text.bytes();
    let new = saved.written.bytes();
    let lines_of = |text: &[u8], range: &Range<usize>| {
        let lines = Pieces::lines(&text[range.clone()]);
        let each = (0..lines.len()).map(|index| lines.range(index));
        each.map(|line| range.start + line.start..range.start + line.end).collect::<Vec<_>>()
    };
    if adds_lines(edit, old, new) {
        lines_of(new, &edit.new).into_iter().map(|new| Edit { old: edit.old.clone(), new }).collect()
    } else if removes_lines(edit, old, new) {
        lines_of(old, &edit.old).into_iter().map(|old| Edit { old, new: edit.new.clone() }).collect()
    } else {
        vec![edit.clone()]
    }
}

/// What teammates have changed since the base of a save, by its words.
struct News<'a> {
    saved: &'a Saved,
    words_then: HashSet<&'a [u8]>,
    words_now: HashSet<&'a [u8]>,
    words_saved: HashSet<&'a [u8]>,
    lines_now: HashSet<&'a [u8]>,
}

impl<'a> News<'a> {
    fn of(saved: &'a Saved) -> Self {
        Self {
            saved,
            words_then: words(saved.base.text.bytes()).collect(),
            words_now: words(saved.before.bytes()).collect(),
            words_saved: words(saved.written.bytes()).collect(),
            lines_now: Pieces::lines(saved.before.bytes())
                .items
                .into_iter()
                .map(<[u8]>::trim_ascii)
                .collect(),
        }
    }

    /// Whether an edit of the save is one that a teammate has made too. It may then have come from the
    /// CLI's read, and be unknown to the model.
    fn has(&self, edit: &Edit) -> bool {
        let removed = &self.saved.base.text.bytes()[edit.old.clone()];
        let added = &self.saved.written.bytes()[edit.new.clone()];
        let is_new = |word: &[u8]| self.words_now.contains(word) && !self.words_then.contains(word);
        if !has_word(added) {
            // A line that the save has elsewhere was moved, and both halves of that are the writer's.
            let is_gone = |word: &[u8]| !self.words_now.contains(word) && !self.words_saved.contains(word);
            return has_word(removed) && words(removed).all(is_gone);
        }
        words(added).all(is_new) || (words(added).any(is_new) && self.lines_now.contains(added.trim_ascii()))
    }
}
