//! The command line of git, or of another program that has commands.

use std::ffi::OsString;
use std::path::Path;

/// The options before a command that take the next word as their value.
const OPTIONS_WITH_VALUE: [&str; 8] =
    ["--room", "-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source"];
/// In characters. A command may name a thousand paths.
const LONGEST_SHOWN: usize = 80;

/// A program's arguments, split at its command.
#[derive(Clone, Debug, Default)]
pub struct CommandLine {
    /// The options before the command, each with its value or an empty one.
    pub options: Vec<(String, OsString)>,
    /// Such as `reset`. Empty if there is none.
    pub command: String,
    /// All that follows the command.
    pub words: Vec<OsString>,
}

impl CommandLine {
    /// The first word is the program, which may be `git-reset` for `git reset`.
    pub fn parse(all: &[OsString]) -> Self {
        let mut line = Self::default();
        let mut rest = all.iter().cloned();
        let program = rest.next().unwrap_or_default();
        let program = Path::new(&program).file_name().unwrap_or_default().to_string_lossy();
        line.command = program.strip_prefix("git-").unwrap_or_default().into();
        while line.command.is_empty()
            && let Some(word) = rest.next()
        {
            let word = word.to_string_lossy().into_owned();
            match word.split_once('=') {
                _ if !word.starts_with('-') => line.command = word,
                Some((option, value)) => line.options.push((option.into(), value.into())),
                None if OPTIONS_WITH_VALUE.contains(&word.as_str()) => {
                    line.options.push((word, rest.next().unwrap_or_default()));
                }
                None => line.options.push((word, OsString::new())),
            }
        }
        line.words = rest.collect();
        line
    }

    /// The values of an option before the command, in order.
    pub fn values<'a>(&'a self, option: &'a str) -> impl Iterator<Item = &'a OsString> {
        self.options.iter().filter(move |(name, _)| name == option).map(|(_, value)| value)
    }

    /// Such as `git reset --hard`. Everybody in the room reads it, so settings and addresses, which may hold a
    /// password, are left out.
    pub fn as_git(&self) -> String {
        let mut shown = format!("git {}", self.command);
        for word in self.words.iter().map(|word| word.to_string_lossy()).filter(|word| !word.is_empty()) {
            if shown.chars().count() + word.chars().count() > LONGEST_SHOWN || word.contains("://") {
                return shown + " …";
            }
            shown = format!("{shown} {word}");
        }
        shown
    }
}

#[test]
fn a_command_is_shown_without_its_settings_and_addresses() {
    for (typed, shown) in [
        ("/usr/bin/git reset --hard ", "git reset --hard"),
        ("git -C app -c http.extraHeader=secret --no-pager stash -u", "git stash -u"),
        ("git pull https://me:secret@example.org/app main", "git pull …"),
        ("git -C apply --git-dir=x rm a", "git rm a"),
        ("/usr/lib/git-core/git-stash -u", "git stash -u"),
    ] {
        assert_eq!(CommandLine::parse(&Vec::from_iter(typed.split(' ').map(Into::into))).as_git(), shown);
    }
}
