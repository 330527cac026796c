//! Adds a save's edits to what its agent knows.

use std::ops::Range;

use super::overlay::overlay;
use crate::merge::{Edit, Pieces, Saved, Side, Version, adds_lines};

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
    /// `typed_from` is what the model had seen, if it typed the whole text itself.
    pub fn of(saved: &Saved, typed_from: Option<Version>) -> Self {
        let edits = if typed_from.is_some() {
            saved.script.clone()
        } else {
            saved.script.iter().flat_map(|edit| own_part(saved, edit)).collect()
        };
        Self {
            base: saved.base.clone(),
            written: Version { revision: saved.base.revision, text: saved.written.clone() },
            are_all: edits == saved.script,
            edits,
            typed_from,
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
    if !adds_lines(edit, saved.base.text.bytes(), saved.written.bytes()) {
        return Vec::new();
    }
    let lines = Pieces::lines(&saved.written.bytes()[edit.new.clone()]);
    let each =
        (0..lines.len()).map(|index| Edit { old: edit.old.clone(), new: lines.span(index..index + 1) });
    each.map(|line| line.shifted(0, edit.new.start)).filter(|line| is_own(&line.new)).collect()
}

#[cfg(test)]
mod tests {
    use super::OwnEdits;
    use crate::merge::tests::{ALICE, BOB, File, show};

    #[test]
    fn own_edits_reach_a_view_that_differs_everywhere_else() {
        let [old, new] =
            ["old", "new"].map(|word| Vec::from_iter((0..60).map(|n| format!("{word}(line{n}, limit)\n"))));
        let mut file = File::new(old.concat());
        let view = file.head();
        file.save(ALICE, new.concat());
        let edit = |mut lines: Vec<String>| {
            lines[59] = lines[59].replace("limit", "bound");
            lines.insert(30, "added\n".into());
            lines.insert(0, "first\n".into());
            lines.concat()
        };
        let saved = file.save(BOB, edit(new));
        assert_eq!(show(OwnEdits::of(&saved, None).add_to(&view).text.bytes()), edit(old));
    }
}
