//! Finds out which characters a text from another machine consists of.

use crate::merge::{Differ, Pieces, Text};

/// `text` with its ids. Its machine had been given `known`, and has made edits since that are in `head` by now.
/// What is in neither counts as unwritten.
pub fn identify(text: &[u8], known: &Text, head: &Text) -> Text {
    let differ = Differ::new();
    let script = differ.script(head.bytes(), text);
    let by_head = head.spliced(script.into_iter().map(|edit| (edit.old, Text::unwritten(&text[edit.new]))));
    let old = Pieces::lines(known.bytes());
    let new = Pieces::lines(text);
    let edits = differ.lines(&old.items, &new.items).into_iter().map(|edit| edit.in_bytes(&old, &new));
    known.spliced(edits.map(|edit| (edit.old, by_head.slice(edit.new))))
}
