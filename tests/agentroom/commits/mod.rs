//! `commit` and `pull`, held against real git.

mod as_git;
mod branches;
mod hooks;
mod index;
mod pulls;
mod renames;
mod stashes;
mod without_history;

use crate::support::{Room, succeed};

/// Makes the files `a` and `b`, whose lines are `1 old` to `9 old`.
const FILES: &str = "seq -f '%g old' 9 | tee a > b";
const COMMIT_ALL: &str = "git add -A; git commit -qm start";

/// Those lines, where some have another word.
fn lines(edits: &[(u32, &str)]) -> String {
    let word = |number| edits.iter().find(|(at, _)| *at == number).map_or("old", |(_, word)| word);
    (1..=9).map(|number| format!("{number} {}\n", word(number))).collect()
}

impl Room {
    /// A new repository in which `script` has run, not mounted yet.
    fn prepared(script: &str) -> Self {
        let room = Self::unmounted(&[]);
        let script = format!("git init -q -b main; {FILES}; {script}");
        succeed(room.command("bash").args(["-ec", &script]).current_dir(&room.project));
        room
    }

    /// With `a` and `b` committed.
    fn with_lines() -> Self {
        Self::prepared(COMMIT_ALL).mounted()
    }

    /// Runs a script as an agent, who then leaves.
    #[track_caller]
    fn by(&self, agent: &str, script: &str) -> String {
        self.cli(&["exec", "--agent", agent, "--", "bash", "-ec", script])
    }

    /// All that a commit by `agent` with these options prints.
    #[track_caller]
    fn commit(&self, agent: &str, options: &str) -> String {
        self.sh(&format!("agentroom commit --agent {agent} -m {agent} {options} 2>&1"))
    }

    /// All that a command prints, which must fail.
    #[track_caller]
    fn failing(&self, command: &str) -> String {
        self.sh(&format!("if {command} 2>&1; then exit 1; fi"))
    }
}
