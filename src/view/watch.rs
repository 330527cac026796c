//! The room at a glance in a terminal, drawn again when it changes.

use std::io::{self, Write};
use std::time::Duration;

use jiff::tz::TimeZone;

use super::feed::{Feed, Item};
use super::need::Need;
use super::source::Source;
use crate::client::Client;
use crate::event::{Columns, Event, Kind};
use crate::failure::Result;
use crate::room::State;
use crate::text::{listed, printable};

const POLL: Duration = Duration::from_millis(250);
const MOST_NEEDS: usize = 4;
const MOST_PATHS: usize = 4;
const MOST_MESSAGES: usize = 4;
const MOST_EVENTS: usize = 8;

/// Runs until the room or the reader is gone. A pipe gets each picture below the last.
pub fn watch(client: &Client) -> Result<()> {
    let mut feed = Feed::default();
    let mut shown = String::new();
    loop {
        feed.catch_up(client)?;
        let picture = Picture::of(client, &mut feed)?;
        let frame = match rustix::termios::tcgetwinsize(io::stdout()) {
            Ok(size) if size.ws_row > 1 => {
                // The cursor takes the last row.
                on_screen(&picture.lines(usize::from(size.ws_row) - 1), size.ws_col.into())
            }
            _ => picture.lines(usize::MAX).join("\n") + "\n\n",
        };
        if frame != shown {
            io::stdout().write_all(frame.as_bytes())?;
            io::stdout().flush()?;
            shown = frame;
        }
        std::thread::sleep(POLL);
    }
}

/// Draws over the last frame with long lines cut, and leaves the terminal's modes as they were.
fn on_screen(lines: &[String], columns: usize) -> String {
    const HOME: &str = "\x1b[H";
    const CLEAR_LINE: &str = "\x1b[2K";
    const CLEAR_REST: &str = "\x1b[J";
    const NO_WRAP: &str = "\x1b[?7l";
    const WRAP: &str = "\x1b[?7h";
    let fitted = |line: &String| {
        if line.chars().count() > columns {
            format!("{CLEAR_LINE}{line:.*}…\n", columns.saturating_sub(1))
        } else {
            format!("{CLEAR_LINE}{line}\n")
        }
    };
    let lines: String = lines.iter().map(fitted).collect();
    format!("{HOME}{NO_WRAP}{lines}{WRAP}{CLEAR_REST}")
}

struct Picture {
    head: Vec<String>,
    needs: Vec<String>,
    agents: Vec<String>,
    messages: Vec<String>,
    events: Vec<String>,
}

impl Picture {
    fn of(client: &Client, feed: &mut Feed) -> Result<Self> {
        let (state, needs) = feed.present(client)?;
        let mut head = vec![format!("agentroom: {}", client.title())];
        if let Some(branch) = &state.branch {
            head[0] += &format!(", on branch {branch}");
        }
        head.extend(state.check.iter().map(|check| format!("Last check: {}.", check.kind.detail())));
        if let Some(board) = &state.board {
            head.extend(board.to_string().lines().map(String::from));
        }
        let is_message = |event: &Event| matches!(event.kind, Kind::Message { .. });
        Ok(Self {
            head,
            needs: Need::rows(&needs, MOST_NEEDS),
            agents: agent_rows(state),
            messages: last_rows(feed.items(), MOST_MESSAGES, is_message),
            events: last_rows(feed.items(), MOST_EVENTS, |event| !is_message(event)),
        })
    }

    /// To fit, older events and messages go first, and then the ends of the other lists.
    fn lines(mut self, most: usize) -> Vec<String> {
        let mut excess = self.all_lines().len().saturating_sub(most);
        let mut spare = |rows: &[String], least: usize| {
            let count = excess.min(rows.len().saturating_sub(least));
            excess -= count;
            count
        };
        self.events.drain(..spare(&self.events, MOST_MESSAGES));
        for rows in [&mut self.messages, &mut self.events] {
            rows.drain(..spare(rows, 1));
        }
        for rows in [&mut self.agents, &mut self.needs] {
            if let count @ 1.. = spare(rows, 3) {
                rows.splice(rows.len() - count - 1.., ["…".into()]);
            }
        }
        self.all_lines().into_iter().take(most).collect()
    }

    fn all_lines(&self) -> Vec<String> {
        let mut lines = self.head.clone();
        for (title, rows) in [
            ("Needs you", &self.needs),
            ("Agents", &self.agents),
            ("Channel", &self.messages),
            ("Events", &self.events),
        ] {
            let heading = if rows.is_empty() { format!("{title}: none") } else { format!("{title}:") };
            lines.extend(
                [String::new(), heading].into_iter().chain(rows.iter().map(|row| format!("  {row}"))),
            );
        }
        lines.iter().map(|line| printable(line)).collect()
    }
}

fn agent_rows(state: &State) -> Vec<String> {
    let here = state.agents.iter().map(|agent| {
        (
            &agent.name,
            if state.paused.contains(&agent.name) { "paused".into() } else { agent.status.to_string() },
        )
    });
    let agents: Vec<_> =
        here.chain(state.absent_holders().into_iter().map(|name| (name, "not here".into()))).collect();
    let mut columns = Columns::default();
    agents.iter().for_each(|(name, _)| columns.fit_agent(name));
    let rows = agents.iter().map(|(name, status)| {
        let held: Vec<_> = state.claims_of(name).into_iter().map(|claim| &claim.path).collect();
        let held =
            if held.is_empty() { String::new() } else { format!("holds {}", listed(&held, MOST_PATHS)) };
        format!("{name:<0$} {status:<8} {held}", columns.agent_width()).trim_end().to_owned()
    });
    rows.collect()
}

/// Oldest first.
fn last_rows(items: &[Item], most: usize, is_wanted: impl Fn(&Event) -> bool) -> Vec<String> {
    let zone = TimeZone::system();
    let events = items.iter().rev().map(|item| &item.event).filter(|event| is_wanted(event)).take(most);
    let events = Vec::from_iter(events);
    let mut columns = Columns::default();
    events.iter().for_each(|event| columns.fit(event));
    events.iter().rev().map(|event| event.line(&zone, "%T", columns)).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_window_of_24_rows_keeps_the_newest_event_and_message() {
        for agents in [1, 3, 30] {
            let rows = |name: &str, count| (1..=count).map(|n| format!("{name} {n}")).collect();
            let picture = super::Picture {
                head: rows("head", 3),
                needs: rows("need", 4),
                agents: rows("agent", agents),
                messages: rows("message", 4),
                events: rows("event", 8),
            };
            let lines = picture.lines(23);
            assert_eq!((lines.len(), lines[22].as_str()), (23, "  event 8"));
            assert!(
                ["  message 4", "  need 4"].iter().all(|row| lines.contains(&row.to_string())),
                "{lines:?}"
            );
        }
    }
}
