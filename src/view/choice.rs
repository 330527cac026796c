//! One way to end an item of "Needs you", as the commands that a button runs.

use std::ffi::OsString;
use std::path::Path;

use crate::path::RoomPath;
use crate::text::shell_word;

/// The arguments of one run of `agentroom`, at the top of the room.
#[derive(Clone, PartialEq)]
pub struct Run(pub Vec<OsString>);

#[derive(Clone, PartialEq)]
pub struct Choice {
    pub label: String,
    pub runs: Vec<Run>,
    /// What takes it back, unless that is a restore.
    pub reverse: Option<Run>,
}

impl Run {
    /// No name, id or number has a space in it.
    pub fn of(words: &str) -> Self {
        Self(words.split(' ').map(OsString::from).collect())
    }

    pub fn on(mut self, path: &RoomPath) -> Self {
        let top = if path.bytes().starts_with(b"-") { "." } else { "" };
        self.0.push(Path::new(top).join(path).into());
        self
    }

    pub fn as_command(&self) -> String {
        let words = self.0.iter().map(|word| format!(" {}", shell_word(word.as_encoded_bytes())));
        format!("agentroom{}", words.collect::<String>())
    }
}

impl Choice {
    pub fn new(label: impl Into<String>, run: Run) -> Self {
        Self { label: label.into(), runs: vec![run], reverse: None }
    }

    pub fn as_command(&self) -> String {
        Vec::from_iter(self.runs.iter().map(Run::as_command)).join(" && ")
    }
}
