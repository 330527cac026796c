//! The commands that write files as some commit has them. What they bring is nobody's work.
//!
//! `git apply`, `git rm` and `git stash pop` are not among them: those are ways to edit.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use super::command_line::CommandLine;

/// After one of these, uncommitted edits no longer stop a command.
const DISCARDING_FLAGS: [&str; 8] =
    ["--", "-f", "--force", "--discard-changes", "-p", "--patch", "--abort", "--skip"];

/// How a save brought its text from a commit. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Brought {
    /// By a command that spares uncommitted edits, so that all of it is nobody's work.
    Update = 0,
    /// By one that discards them. That part of it is its agent's doing.
    Reset = 1,
}

/// One such command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Checkout {
    Of(Brought),
    /// `git checkout` with these words, each of which may name a branch or a path.
    OfEither(Vec<OsString>),
}

impl Checkout {
    pub(super) fn of_agentroom(command_line: &[OsString]) -> Option<Self> {
        if CommandLine::parse(command_line).command == "pull" {
            Some(Self::Of(Brought::Update))
        } else {
            None
        }
    }

    pub(super) fn of_git(command_line: &[OsString]) -> Option<Self> {
        let CommandLine { command, words, .. } = CommandLine::parse(command_line);
        let discards = words.iter().any(|word| DISCARDING_FLAGS.iter().any(|flag| word == flag));
        match command.as_str() {
            "reset" | "restore" | "read-tree" | "checkout-index" => Some(Self::Of(Brought::Reset)),
            "checkout" | "switch" | "merge" | "rebase" | "cherry-pick" if discards => {
                Some(Self::Of(Brought::Reset))
            }
            "checkout" => Some(Self::OfEither(words)),
            "pull" | "switch" | "merge" | "rebase" | "cherry-pick" | "bisect" | "clone"
            | "sparse-checkout" => Some(Self::Of(Brought::Update)),
            _ => None,
        }
    }

    /// How it brings the file at `path`.
    pub fn brings(&self, path: &Path) -> Brought {
        match self {
            Self::Of(brought) => *brought,
            Self::OfEither(words) if words.iter().any(|word| may_cover(word, path)) => Brought::Reset,
            Self::OfEither(_) => Brought::Update,
        }
    }
}

/// Whether `word`, typed in any folder, may be a path or a pattern that covers `path`.
fn may_cover(word: &OsStr, path: &Path) -> bool {
    let is_pattern = word.as_encoded_bytes().iter().any(|byte| b"*?[:".contains(byte));
    let last = Path::new(word).file_name();
    is_pattern || last.is_none_or(|last| path.iter().any(|part| part == last))
}

#[test]
fn what_spares_uncommitted_edits_is_an_update() {
    use Brought::{Reset, Update};
    for (line, brought) in [
        ("pull --rebase origin main", Some(Update)),
        ("-C src -c merge.ff=only merge topic", Some(Update)),
        ("checkout -q feature/login", Some(Update)),
        ("checkout a.ts", Some(Reset)),
        ("checkout src/", Some(Reset)),
        ("checkout .", Some(Reset)),
        ("checkout main -- docs", Some(Reset)),
        ("switch --discard-changes main", Some(Reset)),
        ("reset --hard", Some(Reset)),
        ("apply pull", None),
        ("stash pop", None),
        ("rm a.ts", None),
        ("-C", None),
    ] {
        let words: Vec<OsString> = format!("git {line}").split(' ').map(Into::into).collect();
        assert_eq!(
            Checkout::of_git(&words).map(|checkout| checkout.brings("src/a.ts".as_ref())),
            brought,
            "{line}"
        );
    }
}
