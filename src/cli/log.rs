use std::path::PathBuf;
use std::time::Duration;

use jiff::tz::TimeZone;

use super::Output;
use crate::client::Client;
use crate::failure::Result;
use crate::protocol::Request;
use crate::room::LogPage;

const POLL: Duration = Duration::from_millis(150);

/// List the room's events, oldest first
#[derive(clap::Args)]
pub struct Log {
    /// Only those of this file or folder, also under its earlier names
    path: Option<PathBuf>,
    /// Go on with new events as they happen
    #[arg(long, short)]
    follow: bool,
    #[command(flatten)]
    output: Output,
}

impl Log {
    pub fn run(self, client: &Client) -> Result<()> {
        let path = self.path.map(|path| client.resolve(&path)).transpose()?;
        let (zone, mut after, mut settle) = (TimeZone::system(), 0, true);
        loop {
            let page: LogPage = client.call(&Request::Log { path: path.clone(), after, settle })?;
            page.events.iter().try_for_each(|event| self.output.print(event, event.line(&zone, "%F %T")))?;
            (after, settle) = (page.through, false);
            match (page.is_last, self.follow) {
                (true, true) => std::thread::sleep(POLL),
                (true, false) => return Ok(()),
                (false, _) => {}
            }
        }
    }
}
