use std::io::{self, Write};
use std::path::PathBuf;

use super::Output;
use super::score::warn_of;
use crate::experiment::report::{self, Metric, Topic};
use crate::failure::{Failure, Result};

/// Derive every figure of an experiment from its runs
#[derive(clap::Args)]
pub struct Report {
    /// Folders of runs, or single runs
    #[arg(default_value = "runs")]
    runs: Vec<PathBuf>,
    /// What to compare the modes by [default: hidden, and judge if there are judges' scores]
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    metric: Vec<Metric>,
    /// Print one table as CSV [default: runs]
    #[arg(long, value_name = "TABLE", num_args = 0..=1, require_equals = true, default_missing_value = "runs")]
    #[arg(ignore_case = true, conflicts_with = "json")]
    csv: Option<Topic>,
    /// Write one page with all tables and with plots
    #[arg(long, value_name = "FILE", conflicts_with_all = ["json", "csv"])]
    html: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

impl Report {
    pub fn run(self) -> Result<()> {
        let (results, skipped) = report::gather(&self.runs)?;
        skipped.iter().for_each(warn_of);
        let report = report::Report::new(&results, &skipped, &self.metric)?;
        match (self.csv, self.html) {
            (Some(topic), _) => Ok(io::stdout().write_all(&report.csv(topic)?)?),
            (_, Some(path)) => {
                std::fs::write(&path, report.html()).map_err(|error| Failure::cannot_write(&path, error))
            }
            _ => self.output.show(&report),
        }
    }
}
