use std::fmt;
use std::path::PathBuf;
use std::process::ExitCode;

use serde::Serialize;

use super::Output;
use crate::doctor::{self, Finding, Verdict};
use crate::failure::Result;
use crate::places::absolute;
use crate::text::printable;

/// Check FUSE, the mounts, a project's folders and store, and the vendors' CLIs
///
/// It repairs nothing, and prints the fix for each fault. It exits with 1 if there is a fault.
#[derive(clap::Args)]
pub struct Doctor {
    /// A project folder, or any path in a mount [default: the working directory]
    path: Option<PathBuf>,
    /// As for `mount`, if the project is not mounted now
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Report {
    checks: Vec<Finding>,
    faults: usize,
}

impl Doctor {
    pub fn run(self, room: Option<PathBuf>) -> Result<ExitCode> {
        let checks = doctor::examine(absolute(&self.path.or(room).unwrap_or(".".into()))?, self.state);
        let faults = checks.iter().filter(|finding| finding.verdict == Verdict::Fault).count();
        let report = Report { checks, faults };
        self.output.show(&report)?;
        Ok(if faults == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Finding { topic, verdict, finding, fix } in &self.checks {
            let verdict = match verdict {
                Verdict::Ok => "ok",
                Verdict::Note => "note",
                Verdict::Fault => "FAULT",
            };
            writeln!(f, "{verdict:<6}{topic:<9}{}", printable(finding))?;
            if let Some(fix) = fix {
                writeln!(f, "{:15}{}", "", printable(fix))?;
            }
        }
        match self.faults {
            0 => write!(f, "\nNo faults."),
            1 => write!(f, "\n1 fault."),
            faults => write!(f, "\n{faults} faults."),
        }
    }
}
