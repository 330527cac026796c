use std::time::Duration;

use super::Output;
use crate::client::Client;
use crate::failure::Result;
use crate::protocol::{Collected, Request};
use crate::text::counted;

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
        let done: Collected =
            client.call(&Request::Gc { keep: Duration::from_hours(u64::from(self.keep_days) * 24) })?;
        let [before, now, limit] =
            [done.bytes_before, done.bytes, done.limit].map(|bytes| bytes as f64 / f64::from(1 << 20));
        let text = format!(
            "Dropped {}. The history took {before:.1} MiB and takes {now:.1} MiB; its limit is {limit} MiB.",
            counted(done.versions, "version")
        );
        self.output.print(&done, text)
    }
}
