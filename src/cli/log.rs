use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::PossibleValuesParser;
use jiff::tz::TimeZone;
use mountd::AgentName;

use super::Output;
use crate::client::Client;
use crate::event::{Columns, Event, Kind, Seq};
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
    #[arg(long, value_name = "SEQ", default_value_t)]
    since: Seq,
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
        let zone = TimeZone::system();
        let mut columns = Columns::default();
        let mut waiting = Vec::new();
        let mut has_any = false;
        // Asking for the event `since` too shows whether there is one.
        let mut after = self.start_of_last(client, path.as_ref())?.previous();
        let mut settle = true;
        loop {
            let page: LogPage = client.call(&Request::Log { path: path.clone(), after, settle })?;
            if page.through < self.since {
                let cause = format!("there is no event {}", self.since);
                return Err(Failure::new(cause, "`agentroom log -n 1` shows the last."));
            }
            after = page.through;
            settle = false;
            waiting.extend(page.events.into_iter().filter(|event| self.wants(event)));
            has_any |= !waiting.is_empty();
            if let Some(last) = self.last {
                waiting.drain(..waiting.len().saturating_sub(last));
                // Which are the last is only known at the end. What follows then is not counted.
                if !page.is_last {
                    continue;
                }
                self.last = None;
            }
            waiting.iter().for_each(|event| columns.fit(event));
            for event in waiting.drain(..) {
                self.output.print(&event, event.line(&zone, "%F %T", columns))?;
            }
            if !page.is_last {
                continue;
            }
            if !self.follow {
                return if has_any { Ok(()) } else { self.check_names(client, path) };
            }
            std::thread::sleep(POLL);
        }
    }

    /// An event after which all that are asked for follow. It is searched from the end, in growing steps.
    fn start_of_last(&self, client: &Client, path: Option<&RoomPath>) -> Result<Seq> {
        let Some(last) = self.last else { return Ok(self.since) };
        let page_after =
            |after, settle| client.call::<LogPage>(&Request::Log { path: path.cloned(), after, settle });
        let end = page_after(Seq::END, true)?.through;
        let mut start = end.max(self.since);
        let mut span = last as u64;
        let mut found = 0;
        while found < last && start > self.since {
            let until = start;
            start = Seq::new(until.get().saturating_sub(span)).max(self.since);
            span = span.saturating_mul(2);
            let mut after = start;
            while after < until {
                let page = page_after(after, false)?;
                found += page.events.iter().filter(|event| event.seq <= until && self.wants(event)).count();
                after = page.through;
            }
        }
        Ok(start)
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
