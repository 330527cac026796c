//! Uncommitted edits that git or `restore` has taken out of the file are in nobody's commit.

use foldhash::HashSet;

use super::marked::{MarkId, MarkedText, Save, Way};

/// The marks by which edits that `are_added` to a commit were discarded. They go into it too, and cancel those.
pub fn discards(marked: &MarkedText, are_added: impl Fn(&Save) -> bool) -> HashSet<MarkId> {
    let with_text: HashSet<MarkId> = marked.pieces().map(|piece| marked.first_of_chain(piece.mark)).collect();
    let mut found = HashSet::default();
    let mut replacements = HashSet::default();
    for piece in marked.pieces() {
        let mark = marked.mark(piece.mark);
        let mut earlier = marked.chain(piece.mark).skip(1).map(|mark| marked.mark(mark));
        if !mark.save.may_be_mechanical()
            || !earlier.find(|mark| !mark.save.is_reversed).is_some_and(|edit| edit.saves().any(&are_added))
        {
            continue;
        }
        let replacement = mark.successor.filter(|successor| with_text.contains(successor));
        // New text in its place makes it an edit like any other, as by `git apply`, unless that came from a commit.
        if replacement.is_none() || mark.save.way == Way::Reset {
            found.insert(piece.mark);
            replacements.extend(replacement);
        }
    }
    for (id, mark) in marked.marks() {
        if replacements.contains(&mark.successor.unwrap_or(id)) {
            found.insert(id);
        }
    }
    found
}
