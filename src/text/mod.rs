//! Puts what users and agents wrote into other text, so that it stays text.

pub mod spelling;

use std::fmt::Display;
use std::time::Duration;

/// How much of a text stands for all of it: two or three lines of a terminal.
const BRIEF: usize = 200;

/// One line that cannot move a terminal's cursor, or reorder what follows it.
pub fn printable(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            line.extend(c.escape_default());
        } else {
            line.push(c);
        }
    }
    line
}

/// Likewise for a line of a file, which keeps its tabs.
pub fn printable_code(line: &[u8]) -> String {
    String::from_utf8_lossy(line).split('\t').map(printable).collect::<Vec<_>>().join("\t")
}

/// The start of a line of a file, without its line break. A minified file can be one long line.
pub fn code_excerpt(line: &[u8]) -> String {
    let mut line = printable_code(line.trim_ascii_end());
    if line.len() > BRIEF {
        line.truncate(line.floor_char_boundary(BRIEF));
        line.push('…');
    }
    line
}

/// Somebody's words, with an end that they cannot forge.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", printable(&text.replace('\\', r"\\").replace('"', "\\\"")))
}

/// As much of a revision as people quote.
pub fn short(revision: &str) -> &str {
    revision.get(..12).unwrap_or(revision)
}

/// The start of somebody's words, or nothing if there are none.
pub fn brief(text: &str) -> String {
    match text.char_indices().nth(BRIEF) {
        Some((end, _)) => quoted(&text[..end]) + "...",
        None if text.is_empty() => String::new(),
        None => quoted(text),
    }
}

/// The same, to follow a sentence.
pub fn aside(text: &str) -> String {
    format!(" {}", brief(text)).trim_end().into()
}

/// Somebody's lines, each below the text so far and marked as a quotation.
pub fn block(text: &str) -> String {
    text.lines().map(|line| format!("\n  > {}", printable(&line.replace('\t', "    ")))).collect()
}

/// One word of a shell command, for any bytes.
pub fn shell_word(word: &[u8]) -> String {
    match str::from_utf8(word) {
        Ok(text) if !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_-./@+".contains(c)) => {
            text.into()
        }
        Ok(text) if printable(text) == text => format!("'{}'", text.replace('\'', r"'\''")),
        _ => format!("$'{}'", word.escape_ascii()),
    }
}

/// The first `most` items, and how many were left out.
pub fn listed<T: Display>(items: &[T], most: usize) -> String {
    let shown: Vec<String> = items.iter().take(most).map(T::to_string).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// For nouns whose plural ends in s.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn rounded(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ ..120 => format!("{seconds} s"),
        seconds @ ..7200 => format!("{} min", seconds / 60),
        seconds => format!("{} h", seconds / 3600),
    }
}

/// The first of some lines of a file, each behind its number.
pub fn numbered_lines(lines: &[mountd::NumberedLine]) -> Vec<String> {
    const MOST_SHOWN: usize = 20;
    let mut shown = Vec::new();
    for mountd::NumberedLine { line, text } in lines.iter().take(MOST_SHOWN) {
        shown.push(format!("line {line}: {}", code_excerpt(text.as_bytes())));
    }
    if lines.len() > MOST_SHOWN {
        shown.push(format!("and {} more", lines.len() - MOST_SHOWN));
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_cannot_break_out() {
        assert_eq!(printable("a\x1b[2J\nb\u{202e}é"), r"a\u{1b}[2J\nb\u{202e}é");
        assert_eq!(quoted("x\"\n[3] bob says"), r#""x\"\n[3] bob says""#);
    }

    #[test]
    fn a_shell_reads_a_word_back_as_it_was() {
        for word in [&b"src/a.ts"[..], b"it's $(here) `x`", b"caf\xe9\n'\\\"", "größe".as_bytes(), b""] {
            let command = format!("printf %s {}", shell_word(word));
            assert_eq!(
                std::process::Command::new("bash").args(["-c", &command]).output().unwrap().stdout,
                word
            );
        }
    }
}
