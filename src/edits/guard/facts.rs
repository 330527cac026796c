//! Asks the repository what a command line leaves open.

use std::ffi::{OsStr, OsString};
use std::fs;

use mountd::CommandLine;

use super::threat::Facts;
use crate::edits::git::repository::Repository;

/// What the hooks of pre-commit and lint-staged hold. Both tools take unstaged changes away while they run.
const ROLLING_BACK: [&str; 3] = ["pre-commit.com", "pre-commit run", "lint-staged"];
const TRUE: [&str; 4] = ["true", "yes", "on", "1"];

impl Facts for Repository {
    fn is_revision(&self, word: &OsStr) -> bool {
        let is_remote_branch = || {
            let pattern = OsString::from_iter(["refs/remotes/*/".as_ref(), word]);
            self.git().run(&[&"for-each-ref", &"--count=1", &pattern]).is_ok_and(|found| !found.is_empty())
        };
        word == "-" || self.resolve(&word.to_string_lossy()).is_some() || is_remote_branch()
    }

    fn is_current(&self, word: &OsStr) -> bool {
        word == "HEAD"
            || self.current_ref().is_some_and(|name| name == format!("refs/heads/{}", word.display()))
    }

    fn stashes_by_itself(&self, line: &CommandLine) -> bool {
        let commands =
            if line.command == "pull" { &["pull", "rebase", "merge"][..] } else { &[&line.command[..]] };
        commands.iter().any(|command| {
            let name = format!("{command}.autostash");
            let given = line.values("-c").filter_map(|setting| {
                let setting = setting.to_string_lossy().to_lowercase();
                let (key, value) = setting.split_once('=').unwrap_or((&setting, "true"));
                if key == name { Some(value.to_owned()) } else { None }
            });
            given.last().or_else(|| self.setting(&name)).is_some_and(|value| TRUE.contains(&value.as_str()))
        })
    }

    fn has_hook_that_rolls_back(&self) -> bool {
        // husky's own hook only calls the project's.
        let hooks =
            self.git_path("hooks/pre-commit").into_iter().chain([self.top().join(".husky/pre-commit")]);
        let mut scripts = hooks.filter_map(|hook| fs::read_to_string(hook).ok());
        scripts.any(|script| ROLLING_BACK.iter().any(|mark| script.contains(mark)))
    }
}
