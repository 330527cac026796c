use std::fmt;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde::Serialize;

use super::Output;
use crate::client::Client;
use crate::event::Kind;
use crate::failure::{Failure, Result};
use crate::path::RoomPath;
use crate::protocol::{ReplicasReply, Request};
use crate::room::LogPage;

const DEADLINE: Duration = Duration::from_secs(9);
const FILE: &str = "server.ts";
const START: &str = "export function serve() {\n  const app = express()\n  app.listen(3000)\n}\n";
/// Each agent, the line that it adds, and the line above which it adds it.
const EDITS: [(&str, &str, &str); 2] = [
    ("alice", "import { db } from './db'\n", "export function"),
    ("bob", "  app.get('/health', ok)\n", "  app.listen"),
];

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

impl Selftest {
    pub fn run(self) -> Result<ExitCode> {
        let scratch = tempfile::Builder::new().prefix("agentroom-selftest-").tempdir()?;
        let [ordinary, project, mountpoint, state] =
            ["ordinary", "project", "mount", "state"].map(|name| scratch.path().join(name));
        [&ordinary, &project, &mountpoint].into_iter().try_for_each(std::fs::create_dir)?;
        [&ordinary, &project].into_iter().try_for_each(|folder| std::fs::write(folder.join(FILE), START))?;

        let ordinary = save_from_stale_copies(&ordinary, |_| Ok(Command::new("sh")))?;
        let Some(_daemon) = Daemon::start(&project, &mountpoint, &state)? else {
            return Ok(ExitCode::FAILURE);
        };
        let merged = save_from_stale_copies(&mountpoint, |agent| {
            let mut shell = Command::new(std::env::current_exe()?);
            shell.args(["exec", "--agent", agent, "--", "sh"]);
            Ok(shell)
        })?;

        let (client, path) = (Client::find(Some(&mountpoint))?, RoomPath::decode(FILE));
        let replicas: ReplicasReply = client.call(&Request::Replicas { path: path.clone() })?;
        let log: LogPage =
            client.call(&Request::Log { path: Some(path), after: crate::event::Seq::START, settle: true })?;
        let violators =
            log.events.iter().filter(|event| matches!(event.kind, Kind::Violation { holder: None }));
        let has_landed = std::fs::read_to_string(project.join(FILE))? == merged;
        let checks = Vec::from(
            [
                (
                    "both edits survived",
                    merged == EDITS.iter().fold(START.to_owned(), |text, edit| edited(&text, edit)),
                ),
                ("the replicas converged", replicas.converged && replicas.count == EDITS.len()),
                ("the unclaimed writes landed in the project folder", has_landed),
                (
                    "they were recorded as violations",
                    violators.map(|event| event.agent.as_str()).eq(EDITS.map(|edit| edit.0)),
                ),
            ]
            .map(|(name, passed)| Check { name, passed }),
        );
        let report = Report { ordinary, merged, passed: checks.iter().all(|check| check.passed), checks };
        self.output.show(&report)?;
        Ok(if report.passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn edited(text: &str, (_, line, above): &(&str, &str, &str)) -> String {
    text.replacen(above, &format!("{line}{above}"), 1)
}

/// Both agents read the file. Then each overwrites it with its own copy, changed.
fn save_from_stale_copies(folder: &Path, shell: impl Fn(&str) -> Result<Command>) -> Result<String> {
    let run = |agent: &str, script: &str, argument: &str| {
        let output = shell(agent)?.args(["-c", script, FILE, argument]).current_dir(folder).output()?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            false => {
                Err(Failure::internal(format!("{agent} failed: {}", String::from_utf8_lossy(&output.stderr))))
            }
        }
    };
    let copies = EDITS.iter().map(|edit| run(edit.0, r#"cat "$0""#, "")).collect::<Result<Vec<_>>>()?;
    for (edit, copy) in EDITS.iter().zip(copies) {
        run(edit.0, r#"printf %s "$1" > "$0""#, &edited(&copy, edit))?;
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
        let greeting = daemon
            .process
            .stdout
            .as_mut()
            .map(|output| BufReader::new(output.by_ref()).read_line(&mut String::new()));
        Ok((greeting.transpose()?.unwrap_or(0) > 0).then_some(daemon))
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
        let (mut left, mut right) = (self.ordinary.lines().peekable(), self.merged.lines());
        for line in &mut right {
            writeln!(f, "{:<34}| {line}", left.next_if_eq(&line).unwrap_or_default())?;
        }
        left.try_for_each(|line| writeln!(f, "{line:<34}|"))?;
        self.checks.iter().try_for_each(|Check { name, passed }| {
            write!(f, "\n{:<5} {name}", if *passed { "ok" } else { "FAIL" })
        })
    }
}
