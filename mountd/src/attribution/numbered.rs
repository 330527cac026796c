//! The lines that a refusal or an undo names.

use serde::{Deserialize, Serialize};

use crate::merge::{split_lines, without_line_end};

/// A line of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NumberedLine {
    /// Counted from 1.
    pub line: usize,
    /// Without its end.
    pub text: String,
}

impl NumberedLine {
    /// The lines of `text` with the given numbers, which are counted from 0.
    pub(super) fn of(text: &[u8], numbers: impl IntoIterator<Item = usize>) -> Vec<Self> {
        let lines: Vec<&[u8]> = split_lines(text).map(without_line_end).collect();
        let text =
            |number: usize| String::from_utf8_lossy(lines.get(number).copied().unwrap_or_default()).into();
        numbers.into_iter().map(|number| Self { line: number + 1, text: text(number) }).collect()
    }
}
