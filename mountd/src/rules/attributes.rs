//! What `.gitattributes` says about merging a file.

use std::path::Path;

use gix_attributes::parse::Kind;
use gix_attributes::{AssignmentRef, StateRef};
use gix_glob::Pattern;

use super::ignore::Anchor;

/// The part of git's one built-in macro that matters here.
const BUILT_IN: &[u8] = b"[attr]binary -merge";

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Set,
    True,
    Binary,
    Unset,
    Other,
}

struct Assignment {
    name: String,
    state: State,
}

pub struct AttributesFile {
    anchor: Anchor,
    lines: Vec<(Pattern, Vec<Assignment>)>,
    macros: Vec<(String, Vec<Assignment>)>,
}

impl From<AssignmentRef<'_>> for Assignment {
    fn from(assignment: AssignmentRef) -> Self {
        let state = match assignment.state {
            StateRef::Set => State::Set,
            StateRef::Unset => State::Unset,
            StateRef::Value(value) if value.as_bstr() == "true" => State::True,
            StateRef::Value(value) if value.as_bstr() == "binary" => State::Binary,
            StateRef::Value(_) | StateRef::Unspecified => State::Other,
        };
        Self { name: assignment.name.as_str().into(), state }
    }
}

impl AttributesFile {
    pub fn built_in(anchor: Anchor) -> Self {
        Self::parse(BUILT_IN, anchor)
    }

    /// Like git, this passes over a line with a mistake.
    pub fn parse(bytes: &[u8], anchor: Anchor) -> Self {
        let mut file = Self { anchor, lines: Vec::new(), macros: Vec::new() };
        for (kind, assignments, _) in gix_attributes::parse(bytes).flatten() {
            let Ok(assignments) = assignments.map(|it| it.map(Assignment::from)).collect() else { continue };
            match kind {
                Kind::Pattern(pattern) => file.lines.push((pattern, assignments)),
                Kind::Macro(name) => file.macros.push((name.as_str().into(), assignments)),
            }
        }
        file
    }

    /// For a file below the top of its worktree, which may define none.
    pub fn without_macros(self) -> Self {
        Self { macros: Vec::new(), ..self }
    }
}

/// Whether the file at `path` is marked as one that must not be merged. The first of `files` has the last word.
pub fn is_unmerged<'a>(files: impl Iterator<Item = &'a AttributesFile> + Clone, path: &Path) -> bool {
    let macros = files.clone().flat_map(|file| file.macros.iter().rev());
    let mut decided: Vec<&Assignment> = Vec::new();
    for file in files {
        let matches = file.anchor.matcher(path, false);
        let matching = file.lines.iter().filter(|(pattern, _)| matches(pattern));
        // Of two assignments, the later counts.
        let mut pending: Vec<&Assignment> = matching.flat_map(|(_, assignments)| assignments).collect();
        while let Some(assignment) = pending.pop() {
            if decided.iter().any(|earlier| earlier.name == assignment.name) {
                continue;
            }
            decided.push(assignment);
            if assignment.state == State::Set
                && let Some((_, expansion)) = macros.clone().find(|(name, _)| *name == assignment.name)
            {
                pending.extend(expansion);
            }
        }
    }
    let state = |name| decided.iter().find(|assignment| assignment.name == name).map(|it| it.state);
    match state("merge") {
        Some(State::Unset | State::Binary) => true,
        Some(State::Set) => false,
        _ => matches!(state("linguist-generated"), Some(State::Set | State::True)),
    }
}
