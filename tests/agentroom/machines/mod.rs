//! One room on several machines, played by mounts with homes of their own.

mod access;
mod bad_input;
mod files;
mod git;
mod outages;
mod partitions;
mod room;

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::support::{Room, eventually};

const LINES: &str = "one\ntwo\nthree\nfour\nfive\nsix\n";

/// A `nats-server` that is the test's, and not the room's.
struct Broker {
    command: Vec<String>,
    host: &'static str,
    port: String,
    store: tempfile::TempDir,
    process: Option<Child>,
}

impl Broker {
    fn with(flags: &[&str]) -> Self {
        Self::launched_by(Vec::new(), "127.0.0.1", flags)
    }

    fn launched_by(mut command: Vec<String>, host: &'static str, flags: &[&str]) -> Self {
        let program = which::which("nats-server").unwrap_or("/usr/sbin/nats-server".into());
        command
            .extend([program.to_str().unwrap(), "-a", host].iter().chain(flags).map(|word| word.to_string()));
        let mut broker =
            Self { command, host, port: "-1".into(), store: tempfile::tempdir().unwrap(), process: None };
        broker.start();
        broker
    }

    fn start(&mut self) {
        let mut command = Command::new("env");
        command.args(&self.command).args(["-p", &self.port, "-sd"]).arg(self.store.path());
        let process = self.process.insert(command.stderr(Stdio::piped()).spawn().unwrap());
        let mut log = BufReader::new(process.stderr.take().unwrap()).lines().map_while(Result::ok);
        let listening = log
            .find(|line| line.contains("Listening for client connections"))
            .expect("this needs nats-server");
        self.port = listening.rsplit(':').next().unwrap().into();
        std::thread::spawn(move || log.count());
    }

    fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().and_then(|()| process.wait()).unwrap();
        }
    }

    fn url(&self) -> String {
        format!("nats://{}:{}", self.host, self.port)
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        self.kill();
    }
}

fn invitation(home: &Room) -> PathBuf {
    home.root.join("invitation")
}

fn share(home: &Room, flags: &[&str]) -> String {
    home.cli(&[&["share", "--invitation", invitation(home).to_str().unwrap()], flags].concat())
}

fn invited(home: &Room, name: &str) -> Room {
    Room::unmounted(&[]).joining(invitation(home), name)
}

/// With a broker of the room's own.
fn home_and_guest(files: &[(&str, &str)]) -> (Room, Room) {
    let home = Room::with_git(files);
    share(&home, &[]);
    let guest = invited(&home, "cloud").mounted();
    (home, guest)
}

/// The message of a `join` that must fail.
fn refusal_of(guest: &Room, invitation: PathBuf) -> String {
    crate::support::fail(
        guest.command("timeout").args(["20", "agentroom", "join"]).args([&invitation, &guest.project]),
    )
}

fn tree(room: &Room) -> String {
    room.sh("find . -mindepth 1 -name .git -prune -o -printf '%p %y %m %l\\n' -type f -exec sha1sum {} + 2>&1 | sort")
}

fn machine(room: &Room, name: &str) -> Value {
    let machines = room.json(&["status"])["machines"].clone();
    machines.as_array().unwrap().iter().find(|machine| machine["name"] == name).cloned().unwrap_or_default()
}

fn has_delivered(guest: &Room) -> bool {
    let machines = guest.json(&["status"])["machines"].clone();
    let own = machines.as_array().unwrap().iter().find(|machine| machine["is_here"] == true).unwrap();
    own["is_connected"] == true
        && own["standing"]["undelivered"] == 0
        && own["standing"]["awaited_paths"] == 0
}

#[track_caller]
fn agree(home: &Room, guest: &Room) {
    eventually("both have the same files", || has_delivered(guest) && tree(home) == tree(guest));
}
