use std::io::{self, Write};
use std::path::PathBuf;

use clap::ValueEnum;

use super::Output;
use super::score::warn_of;
use crate::experiment::report::{self, Metric, Topic};
use crate::failure::Result;
use crate::view::write_page;

const RUNS: &str = "runs";

/// Derive every figure of an experiment from its runs
#[derive(clap::Args)]
pub struct Report {
    /// Folders of runs, or single runs
    #[arg(default_value = RUNS)]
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
    /// In `--csv TABLE`, the parser takes the table for a folder, as it must in `--csv RUNS`.
    fn settle_table(&mut self) {
        let table =
            |path: &PathBuf| if path.exists() { None } else { Topic::from_str(path.to_str()?, true).ok() };
        if self.csv == Some(Topic::Runs)
            && let Some(at) = self.runs.iter().position(|path| table(path).is_some())
        {
            self.csv = table(&self.runs.remove(at));
            if self.runs.is_empty() {
                self.runs.push(RUNS.into());
            }
        }
    }

    pub fn run(mut self) -> Result<()> {
        self.settle_table();
        let (results, skipped) = report::gather(&self.runs)?;
        skipped.iter().for_each(warn_of);
        let report = report::Report::new(&results, &skipped, &self.metric)?;
        match (self.csv, self.html) {
            (Some(topic), _) => Ok(io::stdout().write_all(&report.csv(topic)?)?),
            (_, Some(path)) => write_page(&path, &report.html(), "<title>agentroom report</title>"),
            _ => self.output.show(&report),
        }
    }
}
