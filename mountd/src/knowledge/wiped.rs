//! Lets text that a teammate wiped out return when its author saves it again.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;

use crate::agent::AgentId;
use crate::error::Result;
use crate::merge::{Differ, Edit, Pieces, Run, Text, Version, has_word, removes_lines};

/// `base` without the text of `author`'s that is no longer in `head`. A save that still has this text
/// then inserts it. `None` if all of it is there.
///
/// This is worked out at the save, not when the text left. So text that has left and come back, as by
/// `git stash` and `git stash pop`, has changed nothing for anybody.
///
/// A line that a teammate reworded was not wiped out: a stale save must not undo the rewording.
/// `reverted` gives the last version that git or `restore` has written since `base`, if there is one.
pub fn without_wiped(
    base: &Version,
    head: &Text,
    author: AgentId,
    reverted: impl FnOnce() -> Result<Option<Version>>,
) -> Result<Option<Version>> {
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
    // Only text from before the author's work can be what that work replaced.
    let lost_runs = lost.iter().flat_map(|range| old.runs(range.clone()));
    let oldest_lost = lost_runs.map(|run| run.id).filter(|id| id.author == author).min();
    let is_older =
        |run: Run| !run.id.author.is_somebody() || (run.id.author == author && Some(run.id) < oldest_lost);
    let reverted = reverted()?.unwrap_or_default();
    let is_restored = |range: &Range<usize>| {
        let text = head.slice(range.clone());
        let is_from_git = text.missing_from(&reverted.text).is_empty();
        is_from_git && text.find_in(old).is_empty() && head.runs(range.clone()).all(is_older)
    };
    let lines = Pieces::lines(old.bytes());
    let script = Differ::new().script(old.bytes(), head.bytes());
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

    let mut wipes: Vec<Edit> = Vec::new();
    for edit in script {
        // The text that the author had replaced comes back with the wipe, and goes again with its save.
        let follows_wipe = wipes.last().is_some_and(|last| last.old.end == edit.old.start);
        if removes_lines(&edit, old.bytes(), head.bytes()) {
            for index in lines.covering(edit.old) {
                let line = lines.span(index..index + 1);
                if was_authors(&line) && has_lost_all_words(&line) && !moved.contains(lines.items[index]) {
                    wipes.push(Edit { old: line, new: edit.new.clone() });
                }
            }
        } else if edit.old.is_empty() {
            if follows_wipe && is_restored(&edit.new) {
                wipes.push(edit);
            }
        } else if was_authors(&edit.old)
            && lines.covering(edit.old.clone()).all(|index| was_authors(&lines.range(index)))
            && is_restored(&edit.new)
        {
            wipes.push(edit);
        }
    }
    let text = old.spliced(wipes.into_iter().map(|edit| (edit.old, head.slice(edit.new))));
    Ok(Some(Version { revision: base.revision, text: Arc::new(text) }))
}
