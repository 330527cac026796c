//! The two sides of a merge: theirs is the file as it is, and mine is the save that comes later.

use super::diff::Differ;
use super::edit::Edit;
use super::text::Text;

/// A text, and the edits that lead to it from the base.
pub struct Side<'a> {
    pub text: &'a Text,
    pub edits: Vec<Edit>,
}

impl<'a> Side<'a> {
    pub fn new(differ: &Differ, base: &Text, text: &'a Text) -> Self {
        Self { text, edits: differ.script(base.bytes(), text.bytes()) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Whose {
    Theirs,
    Mine,
}

impl Whose {
    pub fn other(self) -> Self {
        match self {
            Self::Theirs => Self::Mine,
            Self::Mine => Self::Theirs,
        }
    }
}
