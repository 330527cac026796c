//! Uncommitted edits that git or `restore` has taken out of the file are in nobody's commit.

use foldhash::HashSet;

use super::marked::{MarkId, MarkedText, Piece, Save, Way};

/// The marks by which edits that are added to a commit were discarded. They go into it too, and cancel those.
pub fn discards(
    marked: &MarkedText,
    is_committed: impl Fn(&Save) -> bool,
    is_added: impl Fn(&Save) -> bool,
) -> HashSet<MarkId> {
    let with_text: HashSet<MarkId> = marked.pieces().map(|piece| marked.first_of_chain(piece.mark)).collect();
    let last = |piece: &Piece| marked.mark(piece.mark);
    let takes_back = |piece: &Piece, counts: &dyn Fn(&Save) -> bool| {
        let mut earlier = marked.chain(piece.mark).skip(1).map(|mark| marked.mark(mark));
        earlier.find(|mark| !mark.save.is_reversed).is_some_and(|edit| edit.saves().any(counts))
    };
    let go_together = |a: &&Piece, b: &&Piece| {
        last(a).successor.is_some()
            && last(a).successor == last(b).successor
            && !marked.bytes_of(a).ends_with(b"\n")
    };
    let mechanical = Vec::from_iter(marked.pieces().filter(|piece| last(piece).save.may_be_mechanical()));
    let mut found = HashSet::default();
    let mut replacements = HashSet::default();
    for line in mechanical.chunk_by(go_together) {
        // Words that went with committed ones were not discarded. Without them, a line would be left that never was.
        if line.iter().any(|piece| takes_back(piece, &is_committed)) {
            continue;
        }
        for piece in line.iter().filter(|piece| takes_back(piece, &is_added)) {
            let replacement = last(piece).successor.filter(|successor| with_text.contains(successor));
            // New text in its place makes it an edit like any other, as by `git apply`, unless that came from a commit.
            if replacement.is_none() || last(piece).save.way == Way::Reset {
                found.insert(piece.mark);
                replacements.extend(replacement);
            }
        }
    }
    for (id, mark) in marked.marks() {
        if replacements.contains(&mark.successor.unwrap_or(id)) {
            found.insert(id);
        }
    }
    found
}
