use std::fmt;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde::Serialize;

use super::Output;
use crate::client::Client;
use crate::event::{Kind, Seq};
use crate::failure::{Failure, Result};
use crate::path::RoomPath;
use crate::protocol::{ReplicasReply, Request};
use crate::room::LogPage;

/// A broken mount must not hang the command that is meant to find it.
const DEADLINE: Duration = Duration::from_secs(9);
const FILE: &str = "server.ts";
const START: &str = "export function serve() {\n  const app = express()\n  app.listen(3000)\n}\n";
const EDITS: [Edit; 2] = [
    Edit { agent: "alice", line: "import { db } from './db'\n", above: "export function" },
    Edit { agent: "bob", line: "  app.get('/health', ok)\n", above: "  app.listen" },
];

/// A line that an agent adds.
struct Edit {
    agent: &'static str,
    line: &'static str,
    above: &'static str,
}

impl Edit {
    fn made_in(&self, text: &str) -> String {
        text.replacen(self.above, &format!("{}{}", self.line, self.above), 1)
    }
}

/// Show on a temporary mount that two stale saves of one file both survive
#[derive(clap::Args)]
pub struct Selftest {
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Report {
    ordinary: String,
    merged: String,
    checks: Vec<Check>,
    passed: bool,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    passed: bool,
}

/// What the two saves came to.
struct Observed {
    ordinary: String,
    merged: String,
    in_project: String,
    replicas: ReplicasReply,
    violators: Vec<String>,
}

impl Selftest {
    pub fn run(self) -> Result<ExitCode> {
        let Some(observed) = observe()? else { return Ok(ExitCode::FAILURE) };
        let report = Report::of(observed);
        self.output.show(&report)?;
        Ok(if report.passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// Makes the saves in an ordinary folder and in a room. `None` if that could not be mounted.
fn observe() -> Result<Option<Observed>> {
    let scratch = tempfile::Builder::new().prefix("agentroom-selftest-").tempdir()?;
    let [ordinary, project, mountpoint, state] =
        ["ordinary", "project", "mount", "state"].map(|name| scratch.path().join(name));
    std::fs::create_dir(&mountpoint)?;
    for folder in [&ordinary, &project] {
        std::fs::create_dir(folder)?;
        std::fs::write(folder.join(FILE), START)?;
    }

    let ordinary = save_from_stale_copies(&ordinary, |_| Ok(Command::new("sh")))?;
    let Some(_daemon) = Daemon::start(&project, &mountpoint, &state)? else { return Ok(None) };
    let merged = save_from_stale_copies(&mountpoint, |agent| {
        let mut shell = Command::new(std::env::current_exe()?);
        shell.args(["exec", "--agent", agent, "--", "sh"]);
        Ok(shell)
    })?;

    let client = Client::find(Some(&mountpoint))?;
    let path = RoomPath::decode(FILE);
    let replicas = client.call(&Request::Replicas { path: path.clone() })?;
    let log: LogPage = client.call(&Request::Log { path: Some(path), after: Seq::START, settle: true })?;
    let violations = log.events.iter().filter(|event| matches!(event.kind, Kind::Violation { holder: None }));
    let violators = violations.map(|event| event.agent.to_string()).collect();
    let in_project = std::fs::read_to_string(project.join(FILE))?;
    Ok(Some(Observed { ordinary, merged, in_project, replicas, violators }))
}

impl Report {
    fn of(Observed { ordinary, merged, in_project, replicas, violators }: Observed) -> Self {
        let checks = vec![
            Check { name: "both edits survived", passed: merged == with_both_edits() },
            Check {
                name: "the replicas converged",
                passed: replicas.converged && replicas.count == EDITS.len(),
            },
            Check { name: "the unclaimed writes landed in the project folder", passed: in_project == merged },
            Check {
                name: "they were recorded as violations",
                passed: violators == EDITS.map(|edit| edit.agent),
            },
        ];
        Self { ordinary, merged, passed: checks.iter().all(|check| check.passed), checks }
    }
}

fn with_both_edits() -> String {
    EDITS.iter().fold(START.to_owned(), |text, edit| edit.made_in(&text))
}

/// Both agents read the file. Then each overwrites it with its own copy, changed.
fn save_from_stale_copies(folder: &Path, shell: impl Fn(&str) -> Result<Command>) -> Result<String> {
    let run = |agent: &str, script: &str, argument: &str| {
        let output = shell(agent)?.args(["-c", script, FILE, argument]).current_dir(folder).output()?;
        if !output.status.success() {
            return Err(Failure::internal(format!(
                "{agent} failed: {}",
                String::from_utf8_lossy(&output.stderr)
            )));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    };
    let copies = EDITS.iter().map(|edit| run(edit.agent, r#"cat "$0""#, "")).collect::<Result<Vec<_>>>()?;
    for (edit, copy) in EDITS.iter().zip(copies) {
        run(edit.agent, r#"printf %s "$1" > "$0""#, &edit.made_in(&copy))?;
    }
    Ok(std::fs::read_to_string(folder.join(FILE))?)
}

/// A mount that is gone when this is dropped, and is killed at the deadline so that nothing hangs.
struct Daemon {
    process: Child,
    mountpoint: PathBuf,
}

impl Daemon {
    /// `None` if it could not mount. It has then said why, and what to install.
    fn start(project: &Path, mountpoint: &Path, state: &Path) -> Result<Option<Self>> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("mount").args([project, mountpoint]).arg("--state").arg(state);
        let process = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
        let mut daemon = Self { process, mountpoint: mountpoint.into() };
        let pid = Pid::from_child(&daemon.process);
        std::thread::spawn(move || {
            std::thread::sleep(DEADLINE);
            kill_process(pid, Signal::KILL)
        });
        let mut greeting = String::new();
        if let Some(output) = &mut daemon.process.stdout {
            BufReader::new(output).read_line(&mut greeting)?;
        }
        Ok(if greeting.is_empty() { None } else { Some(daemon) })
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = kill_process(Pid::from_child(&self.process), Signal::TERM);
        if !self.process.wait().is_ok_and(|status| status.success()) {
            let _ = mountd::detach(&self.mountpoint);
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Two agents read {FILE}. Then each overwrites it from its stale copy:")?;
        writeln!(f, "alice adds an import, and bob adds a route.\n")?;
        writeln!(f, "{:<34}| in the room\n{:-<34}+{:-<34}", "in an ordinary folder", "", "")?;
        let mut left = self.ordinary.lines().peekable();
        for line in self.merged.lines() {
            writeln!(f, "{:<34}| {line}", left.next_if_eq(&line).unwrap_or_default())?;
        }
        for line in left {
            writeln!(f, "{line:<34}|")?;
        }
        for Check { name, passed } in &self.checks {
            write!(f, "\n{:<5} {name}", if *passed { "ok" } else { "FAIL" })?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_right_text_does_not_pass_for_replicas_that_differ_or_are_missing() {
        for (count, converged, passes) in [(2, true, true), (2, false, false), (1, true, false)] {
            let report = Report::of(Observed {
                ordinary: START.into(),
                merged: with_both_edits(),
                in_project: with_both_edits(),
                replicas: ReplicasReply { count, converged },
                violators: vec!["alice".into(), "bob".into()],
            });
            assert_eq!(report.passed, passes);
            assert_eq!(report.to_string().contains("FAIL  the replicas converged"), !passes);
        }
    }
}
