//! A real mount of a fresh project, driven through the real binary.

mod agent;
mod browser;
#[allow(dead_code, reason = "the adapters' own tests use the rest")]
pub mod clis;
mod crowd;
pub mod network;
mod puppet;
mod seats;

use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub use agent::Agent;
pub use browser::Browser;
pub use puppet::Puppet;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_agentroom");
/// Longer than a CLI's read may precede its save and still not be a look.
pub const THINK: Duration = Duration::from_millis(1300);
const NOBODY: u32 = 65534;
const DEADLINE: Duration = Duration::from_secs(120);

/// How many rounds a long run asks of the tests that have rounds.
pub fn rounds() -> Option<u32> {
    std::env::var("ROUNDS").ok().map(|rounds| rounds.parse().expect("ROUNDS is a number"))
}

/// Fails a test that cannot run without root, so that it is never counted as passed.
#[track_caller]
pub fn require_root() {
    assert!(
        rustix::process::geteuid().is_root(),
        "this test needs root: run it with sudo, or leave it out with --skip"
    );
}

pub struct Room {
    pub root: PathBuf,
    pub project: PathBuf,
    pub mount: PathBuf,
    pub home: PathBuf,
    flags: Vec<String>,
    /// Set for a guest.
    invitation: Option<PathBuf>,
    /// What runs the daemon, if not the test itself.
    launcher: Vec<String>,
    binary: PathBuf,
    /// Who runs the commands, if not whoever runs the tests.
    user: Option<u32>,
    daemon: Arc<Mutex<Option<Child>>>,
    /// Sets the watchdog anew. Dropping it calls the watchdog off.
    watchdog: mpsc::Sender<Duration>,
    _folder: tempfile::TempDir,
}

impl Room {
    /// A project with these files, mounted at a second path.
    pub fn with(files: &[(&str, &str)]) -> Self {
        Self::unmounted(files).mounted()
    }

    /// The same, with the files committed to git.
    pub fn with_git(files: &[(&str, &str)]) -> Self {
        Self::unmounted(files).committed().mounted()
    }

    pub fn unmounted(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::Builder::new().prefix("agentroom-test-").tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let [project, mount, home] = ["project", "mount", "home"].map(|name| root.join(name));
        [&project, &mount, &home].into_iter().for_each(|folder| fs::create_dir(folder).unwrap());
        for (name, text) in files {
            fs::create_dir_all(project.join(name).parent().unwrap()).unwrap();
            fs::write(project.join(name), text).unwrap();
        }
        let daemon = Arc::new(Mutex::new(None::<Child>));
        let (watchdog, deadlines) = mpsc::channel();
        let watched = daemon.clone();
        // Without its daemon every call into the mount fails, so a test that hangs ends.
        std::thread::spawn(move || {
            let mut deadline = DEADLINE + Duration::from_secs(10) * rounds().unwrap_or(0);
            let ending = loop {
                match deadlines.recv_timeout(deadline) {
                    Ok(next) => deadline = next,
                    Err(ending) => break ending,
                }
            };
            if ending == RecvTimeoutError::Timeout {
                eprintln!("the test is past its deadline of {deadline:?}");
                if let Some(daemon) = watched.lock().unwrap().as_mut() {
                    let _ = daemon.kill();
                }
            }
        });
        let flags = std::env::var("MOUNT_FLAG").into_iter().collect();
        let binary = BINARY.into();
        Self {
            root,
            project,
            mount,
            home,
            flags,
            invitation: None,
            launcher: Vec::new(),
            binary,
            user: None,
            daemon,
            watchdog,
            _folder: folder,
        }
    }

    /// Gives the test this long from now on.
    pub fn allow(&self, time: Duration) {
        self.watchdog.send(time).unwrap();
    }

    pub fn committed(self) -> Self {
        let script = "git init -q -b main && git add -A && git commit -q --allow-empty -m start";
        succeed(self.command("sh").args(["-c", script]).current_dir(&self.project));
        self
    }

    pub fn over_itself(mut self) -> Self {
        self.mount = self.project.clone();
        self
    }

    pub fn joining(mut self, invitation: PathBuf, name: &str) -> Self {
        self.invitation = Some(invitation);
        self.over_itself().flags(&["--name", name])
    }

    pub fn launched_by(mut self, launcher: Vec<String>) -> Self {
        self.launcher = launcher;
        self
    }

    /// Gives everything to a user without privileges, who cannot start an [`Agent`].
    pub fn of_a_normal_user(mut self) -> Self {
        if rustix::process::geteuid().is_root() {
            succeed(self.command("chown").args(["-R", &format!("{NOBODY}:{NOBODY}")]).arg(&self.root));
            // The checkout may be closed to that user.
            self.binary = self.root.join("bin/agentroom");
            self.user = Some(NOBODY);
            fs::create_dir(self.root.join("bin")).unwrap();
            fs::hard_link(BINARY, &self.binary)
                .or_else(|_| fs::copy(BINARY, &self.binary).map(drop))
                .unwrap();
        }
        self
    }

    /// The folder that holds the history.
    pub fn state(&self) -> PathBuf {
        let states = fs::read_dir(self.home.join(".local/state/agentroom")).unwrap();
        states.map(|entry| entry.unwrap().path()).find(|path| path.is_dir()).unwrap()
    }

    /// A path of the control socket that is short enough for a socket address.
    pub fn socket(&self) -> PathBuf {
        let link = self.root.join("socket");
        std::os::unix::fs::symlink(self.state().join("control.sock"), &link).unwrap();
        link
    }

    pub fn flags(mut self, flags: &[&str]) -> Self {
        self.flags.extend(flags.iter().map(|flag| flag.to_string()));
        self
    }

    pub fn mounted(self) -> Self {
        self.start();
        self
    }

    pub fn start(&self) {
        self.start_with_log(Stdio::inherit());
    }

    pub fn start_with_log(&self, log: impl Into<Stdio>) {
        let mut command = self.command("env");
        command.args(&self.launcher).arg(&self.binary);
        match &self.invitation {
            Some(invitation) => command.arg("join").args([invitation, &self.project]),
            None => command.arg("mount").args([&self.project, &self.mount]),
        };
        command.args(&self.flags).current_dir(&self.root);
        let mut daemon = command.stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let output = daemon.stdout.take().unwrap();
        *self.daemon.lock().unwrap() = Some(daemon);
        let greeting = BufReader::new(output).lines().next();
        assert!(greeting.is_some(), "no mount: these tests need FUSE, and the daemon has said why above");
    }

    pub fn daemon_pid(&self) -> u32 {
        self.daemon.lock().unwrap().as_ref().unwrap().id()
    }

    /// Signals the daemon and waits for its end.
    pub fn stop(&self, signal: Signal) {
        let Some(pid) = self.daemon.lock().unwrap().as_ref().map(Pid::from_child) else { return };
        kill_process(pid, signal).unwrap();
        while self.daemon.lock().unwrap().as_mut().unwrap().try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(5));
        }
        *self.daemon.lock().unwrap() = None;
    }

    /// A command in the mount, as the user, with an environment and a home of its own.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        let path = format!("{}:{}", self.binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
        command.env_clear().env("PATH", path).env("HOME", &self.home).env("LANG", "C.UTF-8");
        for name in ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"] {
            command.env(name, "test");
        }
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command.current_dir(&self.mount).stdin(Stdio::null());
        command
    }

    /// The output of `agentroom ARGS`, which must succeed.
    pub fn cli(&self, args: &[&str]) -> String {
        succeed(self.command(&self.binary).args(args))
    }

    /// The message of `agentroom ARGS`, which must fail.
    pub fn refusal(&self, args: &[&str]) -> String {
        // A mount that should have been refused would never end.
        fail(self.command("timeout").arg("20").arg(&self.binary).args(args))
    }

    /// The output of a script that the user runs in the mount.
    pub fn sh(&self, script: &str) -> String {
        succeed(self.command("bash").args(["-ec", script]))
    }

    /// The output of a script that an agent runs in the mount, which must succeed.
    #[track_caller]
    pub fn sh_as(&self, agent: &str, script: &str) -> String {
        self.cli(&["exec", "--agent", agent, "--", "bash", "-ec", script])
    }

    pub fn join<const N: usize>(&self, names: [&str; N]) -> [Agent; N] {
        names.map(|name| Agent::start(self, name))
    }

    pub fn text(&self, path: &str) -> String {
        fs::read_to_string(self.mount.join(path)).unwrap()
    }

    pub fn events(&self, kind: &str) -> Vec<Value> {
        let all = self.cli(&["log", "--json"]);
        all.lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
            .filter(|event| event["kind"] == kind)
            .collect()
    }

    /// The given fields of each event of a kind, joined by spaces.
    pub fn logged(&self, kind: &str, fields: &[&str]) -> Vec<String> {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let row =
            |event: Value| fields.iter().map(|&field| text(&event[field])).collect::<Vec<_>>().join(" ");
        self.events(kind).into_iter().map(row).collect()
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        self.stop(Signal::KILL);
        self.remove_seats();
        while mountd::detach(&self.mount).is_ok() {}
    }
}

fn describe(command: &Command, output: &Output) -> String {
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    format!("{:?} {:?}: {}\n{stdout}{stderr}", command.get_program(), command.get_args(), output.status)
}

#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", describe(command, &output));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

#[track_caller]
pub fn fail(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(matches!(output.status.code(), Some(1 | 2 | 126 | 127)), "{}", describe(command, &output));
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// Waits for what happens in the background.
#[track_caller]
pub fn eventually(what: &str, mut has_happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(20);
    while !has_happened() {
        assert!(Instant::now() < deadline, "still waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// The file that most tests share, and two changes of it.
pub mod sample {
    pub const F: &str = "server.ts";
    pub const BASE: &str = "import express from 'express'\n\nconst app = express()\napp.listen(3000)\n";
    pub const ALICE: &str = "import { db } from './db'\nimport express from 'express'\n\nconst app = express()\napp.listen(3000)\n";
    pub const BOB: &str =
        "import express from 'express'\n\nconst app = express()\napp.get('/health', ok)\napp.listen(3000)\n";
    pub const BOTH: &str = "import { db } from './db'\nimport express from 'express'\n\nconst app = express()\napp.get('/health', ok)\napp.listen(3000)\n";
}
