use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crate::client::Client;
use crate::delivery::workplace;
use crate::failure::{Failure, Result};
use crate::protocol::Request;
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
        // A hook from `agentroom setup` runs in every project.
        let here = std::env::current_dir()?;
        let is_roomless = mountd::label(&here).is_ok_and(|label| label.is_none());
        if room.is_none() && is_roomless && workplace::mount_of(&here).is_none() {
            return Ok(());
        }
        let client = Client::find(room.as_deref())?;
        let steps = hook.steps(|path| client.resolve(path).ok())?;
        let takes_news = hook.takes_news() && !self.no_news;
        let news: Option<String> = client.call(&Request::Hook { steps, takes_news })?;
        if let Some(news) = news {
            writeln!(io::stdout(), "{}", hook.answer(&news))?;
        }
        Ok(())
    }
}
