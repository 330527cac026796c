//! Joins two blocks of lines that were put in one place. `theirs` is the one that was there first.

use std::iter::Peekable;
use std::ops::Range;

use foldhash::HashSet;

use super::diff::{Differ, unique_places};
use super::edit::Edit;
use super::lines::{Pieces, has_word, indent, is_blank, without_line_end};
use super::shape::{Shape, first_indent, is_decorator, is_import, is_json_member};
use super::text::Text;

/// Two different functions often share a line or two, such as `return None`, but seldom this many.
const LANDMARK_LINES: usize = 3;

/// Both blocks of lines, whole. What they share appears once, unless it belongs to what differs.
pub fn lines(differ: &Differ, theirs: &Text, mine: &Text) -> Text {
    let their_lines = Pieces::lines(theirs.bytes());
    let my_lines = Pieces::lines(mine.bytes());
    let blocks = Blocks { theirs: bare(&their_lines), mine: bare(&my_lines) };
    let mut joined = Text::default();
    let mut done = 0;
    for part in blocks.differing_parts(differ) {
        joined.copy(theirs, their_lines.span(done..part.old.start));
        let mut versions =
            [theirs.slice(their_lines.span(part.old.clone())), mine.slice(my_lines.span(part.new.clone()))];
        // The more indented one continues what stands above it.
        let [their_indent, my_indent] = blocks.versions(&part).map(first_indent);
        if my_indent > their_indent {
            versions.reverse();
        }
        for version in &versions {
            joined.append(version);
        }
        done = part.old.end;
    }
    joined.copy(theirs, their_lines.span(done..their_lines.len()));
    joined
}

/// The lines as they are compared: without their ends, and JSON members without their commas.
fn bare<'a>(lines: &Pieces<'a>) -> Vec<&'a [u8]> {
    let bare = |line: &&'a [u8]| match without_line_end(line) {
        [member @ .., b','] if is_json_member(member) => member,
        line => line,
    };
    lines.items.iter().map(bare).collect()
}

/// The bare lines of both blocks. In an [`Edit`] between them, theirs are the old ones.
struct Blocks<'a> {
    theirs: Vec<&'a [u8]>,
    mine: Vec<&'a [u8]>,
}

impl<'a> Blocks<'a> {
    fn versions(&self, part: &Edit) -> [&[&'a [u8]]; 2] {
        [&self.theirs[part.old.clone()], &self.mine[part.new.clone()]]
    }

    /// The parts of which both versions are kept, each grown until it can stand next to the other.
    fn differing_parts(&self, differ: &Differ) -> Vec<Edit> {
        let hunks = differ.lines(&self.theirs, &self.mine);
        // A closing brace of one side is not the closing brace in the other's lines.
        let [theirs_are_marks, mine_are_marks] = [&self.theirs, &self.mine].map(|lines| are_marks(lines));
        let mine_hold_theirs = !theirs_are_marks && hunks.iter().all(|hunk| hunk.old.is_empty());
        let theirs_hold_mine = !mine_are_marks && hunks.iter().all(|hunk| hunk.new.is_empty());
        if hunks.is_empty() || mine_hold_theirs || theirs_hold_mine {
            return hunks;
        }
        let everything = vec![Edit { old: 0..self.theirs.len(), new: 0..self.mine.len() }];
        if theirs_are_marks || mine_are_marks {
            return everything;
        }
        let mut parts = Vec::new();
        let mut hunks = hunks.into_iter().peekable();
        while let Some(hunk) = hunks.next() {
            match self.grow(differ, hunk, &mut parts, &mut hunks) {
                Some(part) => parts.push(part),
                None => return everything,
            }
        }
        parts
    }

    /// Widens `part` over the shared lines that it needs, and over the `earlier` and `later` parts
    /// that it meets. `None` if only the whole blocks can stand next to each other.
    fn grow(
        &self,
        differ: &Differ,
        mut part: Edit,
        earlier: &mut Vec<Edit>,
        later: &mut Peekable<impl Iterator<Item = Edit>>,
    ) -> Option<Edit> {
        loop {
            let floor = earlier.last().map_or(0, |last| last.old.end);
            let ceiling = later.peek().map_or(self.theirs.len(), |next| next.old.start);
            let above = &self.theirs[floor..part.old.start];
            let below = &self.theirs[part.old.end..ceiling];
            let versions = self.versions(&part);
            differ.budget().spend(versions.iter().copied().flatten().map(|line| line.len()).sum());
            let shapes = versions.map(Shape::of);
            let leans_up = shapes.iter().any(|shape| shape.needs_above(above));
            let leans_down = shapes.iter().any(|shape| shape.needs_below(below));

            let leans_out = leans_up && part.old.start == 0;
            let leaves_decorator =
                ceiling == self.theirs.len() && below.last().is_some_and(|line| is_decorator(line));
            // Lines that a diff has rotated close the block above and leave their own open.
            let is_rotated = leans_down
                && part.old.end == self.theirs.len()
                && Shape::of(&self.theirs).closes_earlier_bracket();
            if leans_out || leaves_decorator || is_rotated || differ.budget().is_spent() {
                return None;
            }

            if leans_up && !above.is_empty() {
                part = part.widened(1, 0);
            } else if (leans_up || !is_landmark(above))
                && let Some(last) = earlier.pop()
            {
                part = last.through(&part);
            } else if leans_down && !below.is_empty() {
                part = part.widened(0, 1);
            } else if leans_down && let Some(next) = later.next() {
                part = part.through(&next);
            } else {
                return Some(self.with_separators(part, above, below));
            }
        }
    }

    /// Gives each version its own copy of the blank lines that set it off.
    fn with_separators(&self, part: Edit, above: &[&[u8]], below: &[&[u8]]) -> Edit {
        if part.old.is_empty() || part.new.is_empty() {
            return part;
        }
        let blanks_above = above.iter().rev().take_while(|line| is_blank(line)).count();
        let blanks_below = below.iter().take_while(|line| is_blank(line)).count();
        // Items of a list stay together, unless each side brought the blank line with its own.
        let are_definitions = self.versions(&part).into_iter().any(has_body);
        if blanks_above > 0 && (are_definitions || blanks_above == above.len()) {
            part.widened(blanks_above, 0)
        } else if are_definitions || blanks_below == below.len() {
            part.widened(0, blanks_below)
        } else {
            part
        }
    }
}

fn has_body(lines: &[&[u8]]) -> bool {
    let first = first_indent(lines);
    lines.iter().any(|line| Some(indent(line)) > first)
}

/// Whether the lines hold punctuation and nothing else.
fn are_marks(lines: &[&[u8]]) -> bool {
    !lines.iter().any(|line| has_word(line)) && first_indent(lines).is_some()
}

/// Whether shared lines between two differences are one thing that both wrote, not a coincidence.
fn is_landmark(shared: &[&[u8]]) -> bool {
    let worded: Vec<_> = shared.iter().filter(|line| has_word(line)).collect();
    // A line at the top level names a definition, and so counts for two.
    let names_definition = worded.iter().any(|line| indent(line) == 0);
    worded.len() + usize::from(names_definition) >= LANDMARK_LINES
        || worded.iter().any(|line| is_import(line))
}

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
    let imports = is_import(line) || memchr::memmem::find(line, b"= require(").is_some();
    let is_member = is_json_member(line) && line.trim_ascii_end().ends_with(b",");
    (imports || is_member) && Shape::of(&[line]).is_balanced()
}
