//! Looks for what keeps a room from working.

mod programs;
mod project;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod system;

use std::fmt::Display;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::failure::Failure;
use crate::places::{Label, real};
use crate::text::shell_word;
use crate::vendors;

/// A mount whose daemon is stopped never answers, and a program may never end.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Ok,
    /// Worth knowing, and nothing here depends on it.
    Note,
    Fault,
}

#[derive(Serialize)]
pub struct Finding {
    pub topic: &'static str,
    pub verdict: Verdict,
    pub finding: String,
    pub fix: Option<String>,
}

impl Finding {
    fn ok(topic: &'static str, finding: impl Display) -> Self {
        Self { topic, verdict: Verdict::Ok, finding: finding.to_string(), fix: None }
    }

    fn note(topic: &'static str, finding: impl Display, fix: impl Display) -> Self {
        Self { verdict: Verdict::Note, ..Self::fault(topic, finding, fix) }
    }

    fn fault(topic: &'static str, finding: impl Display, fix: impl Display) -> Self {
        Self { verdict: Verdict::Fault, fix: Some(fix.to_string()), ..Self::ok(topic, finding) }
    }

    fn failed(topic: &'static str, failure: Failure) -> Self {
        Self {
            topic,
            verdict: Verdict::Fault,
            finding: failure.cause().into(),
            fix: failure.fix().map(String::from),
        }
    }
}

/// A check on a thread of its own, which is left behind if it hangs.
struct Running {
    findings: mpsc::Receiver<Vec<Finding>>,
    if_late: Finding,
    deadline: Instant,
}

impl Running {
    fn start(check: impl FnOnce() -> Vec<Finding> + Send + 'static, if_late: Finding) -> Self {
        let (done, findings) = mpsc::channel();
        std::thread::spawn(move || drop(done.send(check())));
        Self { findings, if_late, deadline: Instant::now() + PATIENCE }
    }

    fn finish(self) -> Vec<Finding> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        self.findings.recv_timeout(left).unwrap_or_else(|_| vec![self.if_late])
    }
}

/// Examines the machine, and the room or project in which `place` lies.
pub fn examine(place: PathBuf, states: Option<PathBuf>) -> Vec<Finding> {
    let others = system::own_mounts().into_iter().filter(|mountpoint| !place.starts_with(mountpoint));
    let mut running: Vec<Running> = others
        .map(|mountpoint| {
            let if_late = Finding { verdict: Verdict::Note, ..silent("mounts", &mountpoint) };
            Running::start(move || other_mount(&mountpoint).into_iter().collect(), if_late)
        })
        .collect();
    running.extend(
        vendors::ALL
            .map(|vendor| Running::start(move || vec![programs::cli(vendor)], programs::silent_cli(vendor))),
    );
    let if_late = silent("room", &place);
    let here = Running::start(move || project::examine(&place, states.as_deref()), if_late);
    let mut findings = system::fuse();
    if findings.is_empty() {
        findings.push(programs::trial_mount());
    }
    findings.extend(here.finish());
    findings.extend(programs::git());
    findings.extend(running.into_iter().flat_map(Running::finish));
    findings
}

/// The mount at a second path of the project in which `place` lies.
pub fn mount_elsewhere(place: &Path) -> Option<Label> {
    let place = real(place)?;
    let (done, labels) = mpsc::channel();
    for mountpoint in system::own_mounts() {
        let done = done.clone();
        // A daemon that is stopped never answers.
        std::thread::spawn(move || drop(done.send(mountd::label(&mountpoint))));
    }
    drop(done);
    let labels = std::iter::from_fn(|| labels.recv_timeout(Duration::from_secs(1)).ok());
    let mut labels = labels.filter_map(|label| serde_json::from_slice::<Label>(&label.ok()??).ok());
    labels.find(|label| {
        label.seat.is_none() && label.project != label.mountpoint && place.starts_with(&label.project)
    })
}

fn silent(topic: &'static str, place: &Path) -> Finding {
    Finding::fault(
        topic,
        format!("the mount at {} does not answer", place.display()),
        "If you have suspended `agentroom mount`, resume it. Otherwise end it with `kill -9` and mount again.",
    )
}

fn other_mount(mountpoint: &Path) -> Option<Finding> {
    match mountd::label(mountpoint) {
        Ok(Some(_)) => Some(Finding::ok("mounts", format!("{} is a room", mountpoint.display()))),
        Err(error) if error.kind() == ErrorKind::NotConnected => {
            let fix = format!("Mount it again, or run `agentroom unmount {}`.", word(mountpoint));
            Some(Finding::note(
                "mounts",
                format!("the mount at {} has lost its daemon", mountpoint.display()),
                fix,
            ))
        }
        Ok(None) | Err(_) => None,
    }
}

/// Compares the first version in `text`, such as `git version 2.39.5`, number by number.
fn is_older(text: &str, version: &str) -> bool {
    let numbers = |text: &str| -> Vec<u32> {
        let is_other = |c: char| !c.is_ascii_digit();
        text.trim_start_matches(is_other).split(is_other).map_while(|number| number.parse().ok()).collect()
    };
    numbers(text) < numbers(version)
}

fn word(path: &Path) -> String {
    shell_word(path.as_os_str().as_bytes())
}
