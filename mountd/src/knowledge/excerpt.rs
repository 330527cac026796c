//! Finds the lines of one file in the output of a search or a diff.

use std::path::Path;

/// What stands before a file's name in a line of its own.
const HEADINGS: [&str; 4] = ["+++ b/", "+++ ", "File: ", ""];

/// The lines that the output shows as those of the file at `path`, without the marks before them.
pub fn excerpt(output: &str, path: &Path) -> String {
    let path = path.to_string_lossy();
    let mut lines = String::new();
    let mut heading = None;
    for line in output.lines() {
        let named = HEADINGS.iter().filter_map(|heading| line.strip_prefix(heading));
        if named.clone().any(|name| names(name.trim_end(), &path)) {
            heading = Some(if line.starts_with("+++ ") { Heading::Diff } else { Heading::Matches });
            continue;
        }
        let shown = match heading {
            Some(Heading::Diff) => line_of_diff(line),
            Some(Heading::Matches) => after_number(line.strip_prefix('L').unwrap_or(line)).map(Some),
            None => None,
        };
        if shown.is_none() {
            heading = None;
        }
        if let Some(shown) = shown.unwrap_or_else(|| after_name(line, &path)) {
            lines.extend([shown, "\n"]);
        }
    }
    lines
}

#[derive(Clone, Copy)]
enum Heading {
    Diff,
    Matches,
}

/// `None` past the file's hunks, and `Some(None)` for a line that the file does not have.
fn line_of_diff(line: &str) -> Option<Option<&str>> {
    match line.split_at_checked(1)? {
        _ if line.starts_with("--- ") || line.starts_with("+++ ") => None,
        ("+" | " ", text) => Some(Some(text)),
        ("-" | "@" | "\\", _) => Some(None),
        _ => None,
    }
}

/// Whether a name, as printed in any folder, can be that of `path`.
fn names(name: &str, path: &str) -> bool {
    let name = name.trim_start_matches("./");
    let ends_in = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|rest| rest.ends_with('/'));
    name == path
        || (!name.is_empty() && ends_in(path, name))
        || (name.starts_with('/') && ends_in(name, path))
}

/// The text of `src/a.ts:12:text` or `src/a.ts:text`.
fn after_name<'a>(line: &'a str, path: &str) -> Option<&'a str> {
    let file_name = path.rsplit('/').next()?;
    let (name, rest) = line.split_at(line.find(file_name)? + file_name.len());
    let text = rest.strip_prefix([':', '-']).filter(|_| names(name, path))?;
    Some(after_number(text).unwrap_or(text))
}

fn after_number(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    if rest.len() == text.len() { None } else { rest.strip_prefix([':', '-']) }
}

#[test]
fn only_lines_that_are_shown_as_the_files_own_count() {
    for (output, lines) in [
        ("src/a.ts:3:one\nsrc/b.ts:3:two\n./src/a.ts-4-three\n", "one\nthree\n"),
        ("a.ts:one\n/room/src/a.ts:7:two\nlib/a.ts:1:three\nsrc/data.ts:1:four\n", "one\ntwo\n"),
        ("src/a.ts\n3:one\n\nsrc/b.ts\n4:two\n", "one\n"),
        ("File: src/a.ts\nL3:one\n---\nFile: b.ts\nL1:two\n", "one\n"),
        (
            "--- a/src/a.ts\n+++ b/src/a.ts\n@@ -1 +1 @@\n same\n-old\n+new\ndiff --git\n+++ b/b.ts\n+other\n",
            "same\nnew\n",
        ),
        ("one\ntwo\n", ""),
    ] {
        assert_eq!(excerpt(output, "src/a.ts".as_ref()), lines, "{output}");
    }
}
