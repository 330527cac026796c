//! Two versions of a file as a short unified diff.

use std::fmt::{self, Write};

use imara_diff::{Algorithm, Diff, InternedInput, Interner, Token, UnifiedDiffConfig, UnifiedDiffPrinter};
use mountd::Content;

use crate::text::code_excerpt;

/// The diff without its header, each line after a line break. It ends with the first line that
/// takes it past `most_bytes`.
pub fn hunks(before: &Content, after: &Content, context: u32, most_bytes: usize) -> String {
    let input = match (before, after) {
        (Content::Text(old), Content::Text(new)) => InternedInput::new(&old[..], &new[..]),
        (_, Content::Absent) => return "\n(deleted)".into(),
        _ => return "\n(no text, or too long to compare)".into(),
    };
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let printer = Printer { lines: &input.interner, context };
    let mut config = UnifiedDiffConfig::default();
    config.context_len(context);
    let mut text = diff.unified_diff(&printer, config, &input).to_string();
    if let Some((end, _)) = text.match_indices('\n').find(|&(at, _)| at > most_bytes) {
        text.truncate(end);
        text += "\n(and more: read the file)";
    }
    text
}

/// Prints any bytes as lines of text.
struct Printer<'a> {
    lines: &'a Interner<&'a [u8]>,
    context: u32,
}

impl Printer<'_> {
    fn print(&self, mut f: impl Write, sign: char, lines: &[Token]) -> fmt::Result {
        lines.iter().try_for_each(|&line| write!(f, "\n{sign}{}", code_excerpt(self.lines[line])))
    }
}

impl UnifiedDiffPrinter for Printer<'_> {
    fn display_header(
        &self,
        mut f: impl Write,
        old_start: u32,
        new_start: u32,
        old_len: u32,
        new_len: u32,
    ) -> fmt::Result {
        // imara-diff 0.2 prints a first hunk this near the top from the first line on, but counts
        // its start as if it had left some out.
        let is_from_the_top = old_start <= self.context;
        let span = |start: u32, len: u32| {
            let start = if is_from_the_top { 0 } else { start };
            // An empty span is named by the line above it.
            format!("{},{len}", start + u32::from(len > 0))
        };
        write!(f, "\n@@ -{} +{} @@", span(old_start, old_len), span(new_start, new_len))
    }

    fn display_context_token(&self, f: impl Write, line: Token) -> fmt::Result {
        self.print(f, ' ', &[line])
    }

    fn display_hunk(&self, mut f: impl Write, removed: &[Token], added: &[Token]) -> fmt::Result {
        self.print(&mut f, '-', removed)?;
        self.print(f, '+', added)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(lines: &[String]) -> Content {
        Content::Text(lines.iter().flat_map(|line| format!("{line}\n").into_bytes()).collect())
    }

    /// Checks that each header counts the lines below it, and that they stand where it says.
    fn assert_true_to(diff: &str, sides: [&[String]; 2]) {
        for hunk in diff.split("\n@@ ").skip(1) {
            let (header, body) = hunk.split_once(" @@\n").unwrap();
            for (span, side) in header.split(' ').zip(sides) {
                let (sign, span) = span.split_at(1);
                let (start, len) = span.split_once(',').unwrap();
                let len: usize = len.parse().unwrap();
                let above = start.parse::<usize>().unwrap() - usize::from(len > 0);
                let shown: Vec<&str> = body
                    .lines()
                    .filter_map(|line| line.strip_prefix(sign).or(line.strip_prefix(' ')))
                    .collect();
                assert_eq!(side[above..above + len], shown, "{diff}");
            }
        }
    }

    #[test]
    fn every_header_is_true_wherever_the_changes_lie() {
        let before: Vec<String> = (1..=14).map(|number| format!("line {number}")).collect();
        for context in [0, 2] {
            for removed in 0..before.len() {
                for added in 0..before.len() {
                    let mut after = before.clone();
                    after.remove(removed);
                    after.insert(added, "new".into());
                    let diff = hunks(&text(&before), &text(&after), context, usize::MAX);
                    assert!(diff.contains("\n+new"), "{diff}");
                    assert_true_to(&diff, [&before, &after]);
                }
            }
        }
    }

    #[test]
    fn a_long_diff_is_cut_between_lines_and_stays_text() {
        let after = vec!["\x1b[2J\r".to_owned(); 100];
        let diff = hunks(&text(&[]), &text(&after), 0, 25);
        assert_eq!(diff, "\n@@ -0,0 +1,100 @@\n+\\u{1b}[2J\n(and more: read the file)");
    }
}
