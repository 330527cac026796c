use std::path::PathBuf;
use std::time::Duration;

use jiff::tz::TimeZone;

use super::Output;
use crate::client::Client;
use crate::failure::Result;
use crate::protocol::{LogPage, Request};
use crate::room::Event;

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
            page.events.iter().try_for_each(|event| self.output.print(event, line(event, &zone)))?;
            (after, settle) = (page.through, false);
            match (page.is_last, self.follow) {
                (true, true) => std::thread::sleep(POLL),
                (true, false) => return Ok(()),
                (false, _) => {}
            }
        }
    }
}

fn line(event @ Event { seq, time, agent, path, kind, .. }: &Event, zone: &TimeZone) -> String {
    let time = time.to_zoned_datetime(zone.clone()).strftime("%F %T");
    let path = path.as_ref().map(|path| format!("{path} ")).unwrap_or_default();
    format!("{seq:>5}  {time}  {agent:<10} {:<9}  {path}{}", kind.name(), event.summary())
        .trim_end()
        .to_owned()
}
