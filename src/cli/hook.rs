use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use super::locate::is_in_no_mount;
use crate::client::Client;
use crate::delivery::workplace;
use crate::failure::{Failure, Result};
use crate::places::beneath;
use crate::vendors::{self, Vendor};

/// A stuck room holds up a tool call for no longer than this.
const PATIENCE: Duration = Duration::from_secs(2);

/// Report a CLI's tool call from standard input, and answer with the news for its model
#[derive(clap::Args)]
pub struct Hook {
    #[arg(value_parser = vendors::parser())]
    vendor: &'static dyn Vendor,
    /// Only report
    #[arg(long)]
    no_news: bool,
}

impl Hook {
    /// Cannot fail, since a CLI may take an exit code for a veto of the tool call.
    pub fn run(self, room: Option<PathBuf>) -> ExitCode {
        let (done, outcome) = mpsc::channel();
        thread::spawn(move || done.send(self.report(room)));
        let late =
            |_| Failure::new("the hook got no answer in time", "Check the room with `agentroom status`.");
        if let Err(failure) = outcome.recv_timeout(PATIENCE).map_err(late).flatten() {
            eprintln!("agentroom: {failure}");
        }
        ExitCode::SUCCESS
    }

    fn report(self, room: Option<PathBuf>) -> Result<()> {
        let mut payload = Vec::new();
        io::stdin().read_to_end(&mut payload)?;
        let hook = vendors::Hook::parse(self.vendor, &payload)?;
        // Copilot starts a plugin's hooks in the plugin's folder.
        let here = std::env::current_dir()?;
        let is_in_room = |place: &&Path| {
            (place.try_exists().unwrap_or(true) && !is_in_no_mount(place))
                || workplace::mount_of(place).is_some()
        };
        let Some(place) = room.as_deref().or([&here, hook.folder()].into_iter().find(is_in_room)) else {
            // A hook from `agentroom setup` runs in every project.
            return beneath::warning_at(&here).map_or(Ok(()), Err);
        };
        let client = Client::find(Some(place))?;
        let request = hook.request(!self.no_news, |path| client.resolve(path).ok())?;
        let news: Option<String> = client.call(&request)?;
        if let Some(news) = news {
            writeln!(io::stdout(), "{}", hook.answer(&news))?;
        }
        hook.check_ids()
    }
}
