//! Lets text that a teammate wiped out return when its author saves it again.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;

use crate::agent::AgentId;
use crate::error::Result;
use crate::merge::{
    Differ, Edit, Pieces, Run, Side, Text, Version, has_word, heads, removes_lines, set_aside_in, words,
};

/// The file before and after a save by git or `restore`.
pub struct MechanicalSave {
    pub before: Version,
    pub after: Version,
}

/// A base from which its writer's wiped text is taken out.
pub struct Wiped {
    pub without: Version,
    /// Each is a line, or some words of one.
    pub parts: Vec<Vec<u8>>,
}

/// `base` without the text of `author`'s that is no longer in `head`. If the save `new` still has this text, it
/// then inserts it. `None` if all of it is there.
///
/// This is worked out at the save, not when the text left. So text that has left and come back, as by
/// `git stash` and `git stash pop`, has changed nothing for anybody.
///
/// A line that a teammate reworded was not wiped out: a stale save must not undo the rewording.
/// `mechanical` gives the last saves that git or `restore` has made since `base`, newest first.
pub fn without_wiped(
    base: &Version,
    head: &Text,
    new: &[u8],
    author: AgentId,
    mechanical: impl FnOnce() -> Result<Vec<MechanicalSave>>,
) -> Result<Option<Wiped>> {
    let old = &*base.text;
    // Spaces and marks do not make a line its author's, or a formatter would own them all.
    let is_authors = |run: Run| run.id.author == author && has_word(&old.bytes()[run.range]);
    let lost_anywhere = old.missing_from(head);
    let mut lost = lost_anywhere.clone();
    lost.retain(|range| old.runs(range.clone()).any(is_authors));
    if lost.is_empty() {
        return Ok(None);
    }
    let was_authors = |range: &Range<usize>| {
        let first = lost.partition_point(|gone| gone.end <= range.start);
        let within = lost[first..].iter().take_while(|gone| gone.start < range.end);
        let mut runs = within.flat_map(|gone| old.runs(gone.start.max(range.start)..gone.end.min(range.end)));
        runs.any(is_authors)
    };
    // Only text from before the author's work can be what that work replaced. What git has
    // brought may be upstream's rewording of it.
    let lost_runs = lost.iter().flat_map(|range| old.runs(range.clone()));
    let oldest_lost = lost_runs.map(|run| run.id).filter(|id| id.author == author).min();
    let is_older = |run: Run| {
        run.id.author <= AgentId::MENDER || (run.id.author == author && Some(run.id) < oldest_lost)
    };
    let mechanical = mechanical()?;
    let comments = set_aside_in(head.bytes());
    let is_restored_for = |wiped: &Range<usize>, range: &Range<usize>| {
        let text = head.slice(range.clone());
        let is_from_git =
            mechanical.first().is_some_and(|last| text.missing_from(&last.after.text).is_empty());
        is_from_git
            && text.find_in(old).is_empty()
            // The mender's too, but no text from before the author's work.
            && !comments.iter().any(|comment| comment.start < range.end && range.start < comment.end)
            && head.runs(range.clone()).all(is_older)
            && left_mechanically(&old.slice(wiped.clone()), head, &mechanical)
    };
    let lines = Pieces::lines(old.bytes());
    let script = Side::new(&Differ::new(), old, head).edits;
    let added = script.iter().flat_map(|edit| Pieces::lines(&head.bytes()[edit.new.clone()]).items);
    let moved: HashSet<&[u8]> = added.filter(|line| has_word(line)).collect();
    let has_lost_all_words = |line: &Range<usize>| {
        let mut start = line.start;
        let first = lost_anywhere.partition_point(|gone| gone.end <= line.start);
        for gone in lost_anywhere[first..].iter().take_while(|gone| gone.start < line.end) {
            if has_word(&old.bytes()[start..gone.start.max(start)]) {
                return false;
            }
            start = gone.end.min(line.end);
        }
        !has_word(&old.bytes()[start..line.end])
    };
    // If the save keeps only the others' words of a line, it has edited what a teammate deleted.
    let is_all_authors = |line: &Range<usize>| {
        old.runs(line.clone()).all(|run| run.id.author == author || !has_word(&old.bytes()[run.range]))
    };
    let saved_words: HashSet<&[u8]> = words(new).map(|(_, word)| word).collect();
    let is_saved_again = |line: &Range<usize>| {
        let own = old.runs(line.clone()).filter(|run| run.id.author == author);
        own.flat_map(|run| words(&old.bytes()[run.range])).any(|(_, word)| saved_words.contains(word))
    };
    let is_gone = |line: &Range<usize>| {
        was_authors(line) && has_lost_all_words(line) && (is_saved_again(line) || is_all_authors(line))
    };
    let is_wiped = |line: &Range<usize>| is_gone(line) && !moved.contains(&old.bytes()[line.clone()]);
    // Its brackets and blank lines go with its words.
    let is_authors_mark = |line: &Range<usize>| {
        !has_word(&old.bytes()[line.clone()]) && old.runs(line.clone()).any(|run| run.id.author == author)
    };

    let mut wipes: Vec<Edit> = Vec::new();
    for edit in script {
        if removes_lines(&edit, old.bytes(), head.bytes()) {
            let numbers = lines.covering(edit.old);
            let heads = heads(&lines.items[numbers.clone()]);
            let removed = Vec::from_iter(numbers.map(|index| lines.range(index)));
            let has_wiped = removed.iter().any(is_wiped);
            for (line, head) in removed.iter().zip(heads) {
                // The body of a wiped block has not moved into a teammate's look-alike.
                let is_body = is_gone(line) && is_wiped(&removed[head]);
                if is_wiped(line) || is_body || (has_wiped && is_authors_mark(line)) {
                    wipes.push(Edit { old: line.clone(), new: edit.new.clone() });
                }
            }
        } else if edit.old.is_empty() {
            // The text that the author had replaced comes back with the wipe, and goes again with its save.
            if let Some(wipe) = wipes.iter().rfind(|wipe| !wipe.old.is_empty())
                && wipe.old.end == edit.old.start
                && is_restored_for(&wipe.old, &edit.new)
            {
                wipes.push(edit);
            }
        } else if was_authors(&edit.old)
            && lines.covering(edit.old.clone()).all(|index| was_authors(&lines.range(index)))
            && is_restored_for(&edit.old, &edit.new)
        {
            wipes.push(edit);
        }
    }
    let parts = wipes.iter().map(|wipe| old.bytes()[wipe.old.clone()].to_vec()).collect();
    let text = old.spliced(wipes.into_iter().map(|edit| (edit.old, head.slice(edit.new))));
    Ok(Some(Wiped { without: Version { revision: base.revision, text: Arc::new(text) }, parts }))
}

/// Whether it was git or `restore` that last took `wiped` out of the file. If a teammate did, the text
/// that stands in its place is no undoing of it, whatever git has carried away and back since.
fn left_mechanically(wiped: &Text, head: &Text, saves: &[MechanicalSave]) -> bool {
    let bytes_in = |text: &Text| wiped.find_in(text).iter().map(|found| found.len).sum::<usize>();
    let is_in = |version: &Version| bytes_in(&version.text) > bytes_in(head);
    saves.iter().take_while(|save| !is_in(&save.after)).any(|save| is_in(&save.before))
}
