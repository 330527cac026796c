//! Runs the same work on the bare disk, the room, bindfs and fuse-overlayfs, and prints ratios.
//! See `docs/performance.md`.

mod agent;
mod merges;
mod site;
mod tools;
mod trials;

use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use clap::Parser;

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
    if std::env::args().nth(1).as_deref() == Some(agent::FLAG) {
        return agent::serve();
    }
    let options = Options::parse();
    tools::compare(&options);
    merges::measure(&options);
    trials::measure(&options);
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
