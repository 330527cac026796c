//! Tidies lists of members and of imports to which both sides have added.

use std::ops::Range;

use foldhash::HashSet;

use super::kinds::{is_import, is_json_member};
use super::lines::{Pieces, indent, unique_places};
use super::outline::Edges;
use super::text::Text;

/// Adds the commas that two last members of a JSON object lack once they are joined.
pub fn separate_members(text: &Text) -> Text {
    let lines = Pieces::lines(text.bytes());
    let mut commas = Vec::new();
    for (n, &[line, next]) in lines.items.array_windows().enumerate() {
        let are_siblings = indent(line) > 0 && indent(line) == indent(next);
        if are_siblings && ends_member(line) && is_json_member(next) {
            let end = lines.range(n).start + line.trim_ascii_end().len();
            commas.push((end..end, Text::unwritten(b",")));
        }
    }
    text.spliced(commas)
}

/// Whether a JSON member ends with this line, and has no comma.
fn ends_member(line: &[u8]) -> bool {
    match line.trim_ascii() {
        b"}" | b"]" => true,
        line => is_json_member(line) && !matches!(line.last(), Some(b',' | b'{' | b'[' | b':' | b'(')),
    }
}

/// The second place in `woven` of each import or JSON member that both sides added, in different ways.
pub fn repeated_declarations(base: &Text, theirs: &Text, mine: &Text, woven: &Text) -> Vec<Range<usize>> {
    let [in_base, in_theirs, in_mine] = [base, theirs, mine]
        .map(|text| unique_places(Pieces::lines(text.bytes()).items.into_iter().zip(0..)));
    let each_added_once = |line: &[u8]| {
        !in_base.contains_key(line)
            && [&in_theirs, &in_mine].iter().all(|side| matches!(side.get(line), Some(Some(_))))
    };
    let lines = Pieces::lines(woven.bytes());
    let mut in_scope = HashSet::default();
    let mut repeats = Vec::new();
    for (n, &line) in lines.items.iter().enumerate() {
        if n > 0 && indent(line) != indent(lines.items[n - 1]) {
            in_scope.clear();
        }
        if each_added_once(line) && is_declaration(line) && !in_scope.insert(line) {
            repeats.push(lines.range(n));
        }
    }
    repeats
}

/// Whether a line stands alone, and says nothing new the second time.
fn is_declaration(line: &[u8]) -> bool {
    let is_member = is_json_member(line) && line.trim_ascii_end().ends_with(b",");
    (is_import(line) || is_member) && Edges::of(&[line]).is_some_and(|edges| edges.are_whole())
}
