//! The git command that somebody typed, behind a git process that it has started.

use std::ffi::OsString;

use super::process::ProcessId;
use super::program::Program;
use crate::platform;

/// `git pull` starts `git rebase`, which starts `git stash`, which starts `git reset`.
const DEEPEST: usize = 8;
/// In characters. A command may name a thousand paths.
const LONGEST_LINE: usize = 80;
/// git's own options whose value is the next word.
const OPTIONS_WITH_VALUES: [&str; 6] =
    ["-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"];
/// These make an edit that their caller has spelt out. All others put a stored state in its place.
const EDITING: [&str; 3] = ["apply", "rm", "mv"];

#[derive(Clone, Debug)]
pub struct GitRun {
    /// The outermost git.
    pub process: ProcessId,
    /// Such as `git reset --hard`.
    pub line: String,
    pub is_edit: bool,
}

impl GitRun {
    /// `None` if the process is gone, or is no git.
    pub fn behind(process: ProcessId) -> Option<Self> {
        let first = platform::task(process.pid).filter(|task| task.id() == process);
        let ancestry = std::iter::successors(first, |task| platform::task(task.parent)).take(DEEPEST);
        let commands = ancestry.map(|task| (task.id(), platform::arguments(task.pid)));
        let gits = commands.take_while(|(_, arguments)| Program::of(arguments, &[]) == Program::Git);
        gits.last().map(|(process, arguments)| Self::new(process, &arguments))
    }

    fn new(process: ProcessId, arguments: &[OsString]) -> Self {
        let mut words = arguments.iter().skip(1).map(|word| word.to_string_lossy()).peekable();
        while let Some(option) = words.next_if(|word| word.starts_with('-')) {
            if OPTIONS_WITH_VALUES.contains(&option.as_ref()) {
                words.next();
            }
        }
        let is_edit = words.peek().is_some_and(|command| EDITING.contains(&command.as_ref()));
        let mut line = String::from("git");
        for word in words.filter(|word| !word.is_empty()) {
            // Everybody in the room gets to read this, and an address may hold a password.
            if line.chars().count() + word.chars().count() > LONGEST_LINE || word.contains("://") {
                line += " …";
                break;
            }
            line = format!("{line} {word}");
        }
        Self { process, line, is_edit }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_named_without_its_settings_and_addresses() {
        for (typed, line, is_edit) in [
            ("/usr/bin/git reset --hard ", "git reset --hard", false),
            ("git -C app -c http.extraHeader=secret --no-pager stash -u", "git stash -u", false),
            ("git pull https://me:secret@example.org/app main", "git pull …", false),
            ("git -C apply rm a", "git rm a", true),
        ] {
            let run = GitRun::new(ProcessId::default(), &Vec::from_iter(typed.split(' ').map(Into::into)));
            assert_eq!((run.line.as_str(), run.is_edit), (line, is_edit));
        }
    }
}
