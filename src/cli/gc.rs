use std::time::Duration;

use super::Output;
use crate::client::Client;
use crate::failure::Result;
use crate::protocol::{Collected, Request};
use crate::system::progress::while_showing;
use crate::text::{counted, listed};

/// `--json` has them all.
const MOST_PATHS: usize = 20;

/// Drop old versions from the history
///
/// Current versions, their authors, and what each agent's next merge starts from always stay.
#[derive(clap::Args)]
pub struct Gc {
    /// Keep the versions that were replaced within this many days
    #[arg(long, value_name = "DAYS", default_value_t = 30)]
    keep_days: u16,
    #[command(flatten)]
    output: Output,
}

impl Gc {
    pub fn run(self, client: &Client) -> Result<()> {
        let keep = Duration::from_hours(u64::from(self.keep_days) * 24);
        let done: Collected = while_showing("Dropping old versions", || client.call(&Request::Gc { keep }))?;
        let mut text = format!(
            "Dropped {}. The history took {:.1} MiB and takes {:.1} MiB; its limit is {} MiB.",
            counted(done.versions, "version"),
            mebibytes(done.bytes_before),
            mebibytes(done.bytes),
            mebibytes(done.limit),
        );
        if !done.evicted.is_empty() {
            text += &format!(
                "\nTo keep that limit, uncommitted edits of {} were dropped. The files are whole, but those edits \
                can no longer be undone or committed by agent. Commit them with git, or mount with a higher \
                --history-limit.",
                listed(&done.evicted, MOST_PATHS)
            );
        }
        self.output.print(&done, text)
    }
}

fn mebibytes(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 20)
}
