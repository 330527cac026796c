use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::PossibleValuesParser;
use jiff::tz::TimeZone;
use mountd::AgentName;

use super::Output;
use crate::client::Client;
use crate::event::{Columns, Event, Kind};
use crate::failure::{Failure, Result};
use crate::path::RoomPath;
use crate::protocol::{Question, Request};
use crate::room::LogPage;

const POLL: Duration = Duration::from_millis(150);

/// List the room's events, oldest first
#[derive(clap::Args)]
pub struct Log {
    /// Only those of this file or folder, also under its earlier names
    path: Option<PathBuf>,
    /// Only this agent's; may be repeated
    #[arg(long = "agent", value_name = "NAME")]
    agents: Vec<AgentName>,
    /// Only those of this kind, such as write or message; may be repeated
    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',', hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(Kind::NAMES.split(' ')))]
    kinds: Vec<String>,
    /// Start after this event
    #[arg(long, value_name = "SEQ", default_value_t = 0)]
    since: u64,
    /// Only the last N of those so far
    #[arg(long, short = 'n', value_name = "N")]
    last: Option<usize>,
    /// Go on with new events as they happen
    #[arg(long, short)]
    follow: bool,
    #[command(flatten)]
    output: Output,
}

impl Log {
    pub fn run(mut self, room: Option<&Path>) -> Result<()> {
        let client = &super::locate::client_for(room, self.path.as_mut())?;
        let path = self.path.as_ref().map(|path| client.resolve(path)).transpose()?;
        let (zone, mut columns, mut waiting) = (TimeZone::system(), Columns::default(), Vec::new());
        // Asking for the event `since` too shows whether there is one.
        let (mut after, mut settle, mut has_any) = (self.since.saturating_sub(1), true, false);
        loop {
            let page: LogPage = client.call(&Request::Log { path: path.clone(), after, settle })?;
            if page.through < self.since {
                let cause = format!("there is no event {}", self.since);
                return Err(Failure::new(cause, "`agentroom log -n 1` shows the last."));
            }
            (after, settle) = (page.through, false);
            waiting.extend(page.events.into_iter().filter(|event| self.wants(event)));
            has_any |= !waiting.is_empty();
            waiting.drain(..self.last.map_or(0, |last| waiting.len().saturating_sub(last)));
            self.last.take_if(|_| page.is_last);
            if self.last.is_none() {
                waiting.iter().for_each(|event| columns.fit(event));
                waiting
                    .drain(..)
                    .try_for_each(|event| self.output.print(&event, event.line(&zone, "%F %T", columns)))?;
            }
            match (page.is_last, self.follow) {
                (true, true) => std::thread::sleep(POLL),
                (true, false) if has_any => return Ok(()),
                (true, false) => return self.check_names(client, path),
                (false, _) => {}
            }
        }
    }

    fn wants(&self, Event { seq, agent, kind, .. }: &Event) -> bool {
        *seq > self.since
            && (self.agents.is_empty() || self.agents.contains(agent))
            && (self.kinds.is_empty() || self.kinds.iter().any(|wanted| wanted == kind.name()))
    }

    /// Tells a misspelled name from one to which nothing has happened.
    fn check_names(self, client: &Client, path: Option<RoomPath>) -> Result<()> {
        let strangers: Vec<AgentName> = client.ask_history(Question::Strangers { agents: self.agents })?;
        if let Some(stranger) = strangers.into_iter().next() {
            return Err(mountd::Error::UnknownAgent(stranger).into());
        }
        path.map_or(Ok(()), |path| client.ask_history(Question::Known { path }))
    }
}
