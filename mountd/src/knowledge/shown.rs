//! What a model knows of a file after a tool has shown it some text.

use std::sync::Arc;

use crate::merge::{Differ, Pieces, Version, has_word};

/// What stands between a line number and its line in the CLIs' read tools, `cat -n` and `nl`.
const SEPARATORS: [&str; 4] = ["\t", "→", ":", "|"];

pub enum Learnt {
    Nothing,
    Part(Version),
    All,
}

/// `known`, with those changes towards `read` whose lines are in `shown`.
pub fn learn(known: &Version, read: &Version, shown: &[u8]) -> Learnt {
    let old = Pieces::lines(known.text.bytes());
    let new = Pieces::lines(read.text.bytes());
    let is_shown = shown_lines(&new, shown);
    if !is_shown.contains(&false) {
        return Learnt::All;
    }
    if !is_shown.contains(&true) {
        return Learnt::Nothing;
    }
    let mut splices = Vec::new();
    for edit in Differ::new().lines(&old.items, &new.items) {
        let around = edit.new.start.saturating_sub(1)..new.len().min(edit.new.end + 1);
        let telling = if edit.new.is_empty() { around } else { edit.new.clone() };
        if is_shown[telling].iter().all(|&shown| shown) {
            splices.push((old.span(edit.old), read.text.slice(new.span(edit.new))));
        } else if edit.old.is_empty() || edit.old.len() == edit.new.len() {
            // The excerpt ends inside this change, whose lines can be taken one by one.
            for (n, line) in edit.new.clone().enumerate().filter(|&(_, line)| is_shown[line]) {
                let replaced = if edit.old.is_empty() {
                    edit.old.clone()
                } else {
                    edit.old.start + n..edit.old.start + n + 1
                };
                splices.push((old.span(replaced), read.text.slice(new.span(line..line + 1))));
            }
        }
    }
    Learnt::Part(Version { revision: known.revision, text: Arc::new(known.text.spliced(splices)) })
}

fn shown_lines(lines: &Pieces, shown: &[u8]) -> Vec<bool> {
    // A CLI decodes what it shows, and may trim it.
    let decoded: Vec<_> = lines.items.iter().map(|line| String::from_utf8_lossy(line)).collect();
    let lines: Vec<&[u8]> = decoded.iter().map(|line| trimmed(line).as_bytes()).collect();
    let shown = String::from_utf8_lossy(shown);
    let mut is_shown = vec![false; lines.len()];
    for clean in [trimmed, without_number] {
        let shown: Vec<&[u8]> = shown.lines().map(|line| clean(line).as_bytes()).collect();
        let mut start = 0;
        for gap in Differ::new()
            .lines(&lines, &shown)
            .into_iter()
            .map(|edit| edit.old)
            .chain(Some(lines.len()..lines.len()))
        {
            // A lone brace may be any file's.
            if lines[start..gap.start].iter().any(|line| has_word(line)) || gap.start - start == lines.len() {
                is_shown[start..gap.start].fill(true);
            }
            start = gap.end;
        }
    }
    let is_text = |line: &&[u8]| !line.is_empty();
    if let Some((first, last)) = lines.iter().position(is_text).zip(lines.iter().rposition(is_text)) {
        // Empty lines at either end are trimmed from an output.
        let starts_shown = is_shown[first];
        let ends_shown = is_shown[last];
        is_shown[..first].fill(starts_shown);
        is_shown[last..].fill(ends_shown);
    }
    is_shown
}

fn trimmed(line: &str) -> &str {
    line.trim_start_matches('\u{feff}').trim()
}

fn without_number(line: &str) -> &str {
    let rest = line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    if rest.len() == line.trim_start().len() {
        return trimmed(line);
    }
    if rest.is_empty() {
        return rest;
    }
    trimmed(SEPARATORS.iter().find_map(|separator| rest.strip_prefix(separator)).unwrap_or(line))
}
