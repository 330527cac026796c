//! Lets text that a teammate wiped out return when its author saves it again.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;

use crate::agent::AgentId;
use crate::merge::{Differ, Edit, Pieces, Run, Text, Version, has_word, removes_lines};

/// `base` without the text of `author`'s that is no longer in `head`. A save that still has this text
/// then inserts it. `None` if all of it is there.
///
/// This is worked out at the save, not when the text left. So text that has left and come back, as by
/// `git stash` and `git stash pop`, has changed nothing for anybody.
///
/// A line that a teammate reworded was not wiped out: a stale save must not undo the rewording.
pub fn without_wiped(base: &Version, head: &Text, author: AgentId) -> Option<Version> {
    let old = &*base.text;
    // Spaces and marks do not make a line its author's, or a formatter would own them all.
    let is_authors = |run: Run| run.id.author == author && has_word(&old.bytes()[run.range]);
    let lost_anywhere = old.missing_from(head);
    let mut lost = lost_anywhere.clone();
    lost.retain(|range| old.runs(range.clone()).any(is_authors));
    if lost.is_empty() {
        return None;
    }
    let was_authors = |range: &Range<usize>| {
        let first = lost.partition_point(|gone| gone.end <= range.start);
        let within = lost[first..].iter().take_while(|gone| gone.start < range.end);
        let mut runs = within.flat_map(|gone| old.runs(gone.start.max(range.start)..gone.end.min(range.end)));
        runs.any(is_authors)
    };
    let is_no_teammates =
        |range: &Range<usize>| !head.runs(range.clone()).any(|run| run.id.author.is_teammate_of(author));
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
        } else if (follows_wipe || was_authors(&edit.old)) && is_no_teammates(&edit.new) {
            wipes.push(edit);
        }
    }
    let text = old.spliced(wipes.into_iter().map(|edit| (edit.old, head.slice(edit.new))));
    Some(Version { revision: base.revision, text: Arc::new(text) })
}
