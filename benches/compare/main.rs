//! Runs the same work on the bare disk, the room, bindfs and fuse-overlayfs, and prints ratios.
//! See `docs/performance.md`.

mod agent;
mod growth;
mod machines;
mod merges;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/agentroom/support/network.rs"]
mod network;
mod relay;
mod site;
mod syncthing;
mod tools;
mod trials;

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use clap::Parser;
use rustix::process::{Pid, Signal, kill_process};

#[derive(Parser)]
struct Options {
    /// A Node project with its `node_modules`. It is copied, and never changed.
    project: PathBuf,
    /// Only the rows whose name holds one of these
    rows: Vec<String>,
    #[arg(long, default_value_t = 7)]
    rounds: usize,
    /// What follows `tsc --noEmit`
    #[arg(long, default_value = "", allow_hyphen_values = true)]
    tsc: String,
    /// What follows `npm test --`
    #[arg(long, default_value = "", allow_hyphen_values = true)]
    test: String,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

impl Options {
    fn wants(&self, row: &str) -> bool {
        self.rows.is_empty() || self.rows.iter().any(|wanted| row.contains(wanted))
    }
}

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some(agent::FLAG) => return agent::serve(),
        Some(relay::FLAG) => return relay::serve(),
        _ => {}
    }
    let options = Options::parse();
    tools::compare(&options);
    merges::measure(&options);
    growth::measure(&options);
    trials::measure(&options);
    machines::measure(&options);
}

/// A program that is ended when this is dropped.
struct Running(Child);

impl Running {
    fn start(launcher: &[String], words: &[&str]) -> Self {
        let mut command = Command::new("env");
        Self(command.args(launcher).args(words).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = kill_process(Pid::from_child(&self.0), Signal::TERM);
        let _ = self.0.wait();
    }
}

fn wait_for(what: &str, mut has_happened: impl FnMut() -> bool) {
    let began = Instant::now();
    while !has_happened() {
        assert!(began.elapsed() < Duration::from_secs(120), "still waiting until {what}");
        std::thread::sleep(Duration::from_micros(500));
    }
}

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn run(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{command:?} failed:\n{stdout}{stderr}");
}
