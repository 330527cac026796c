use std::path::PathBuf;

use serde::Serialize;

use super::{Output, locate};
use crate::failure::Result;
use crate::places::Label;
use crate::protocol::{Request, StateReply};
use crate::room::{SeatState, State};
use crate::text::printable;
use crate::view::Need;

/// About a screen. `--json` has the rest.
const MOST_NEEDS: usize = 20;

/// Show the mount, who is in the room, their claims and what needs you
#[derive(clap::Args)]
pub struct Status {
    /// Any path in the mount [default: the working directory]
    path: Option<PathBuf>,
    /// Keep showing what needs you, the agents, the channel and the last events
    #[arg(long, short, conflicts_with = "json")]
    watch: bool,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Report {
    project: String,
    mountpoint: String,
    state: String,
    pid: u32,
    /// The working directory was entered before the mount covered it.
    is_below_mount: bool,
    needs: Vec<Need>,
    #[serde(flatten)]
    room: State,
}

impl Status {
    pub fn run(self, room: Option<PathBuf>) -> Result<()> {
        let client = locate::client(self.path.or(room).as_deref())?;
        if self.watch {
            return crate::view::watch(&client);
        }
        let StateReply { state: room, .. } = client.call(&Request::State)?;
        let needs = Need::all(&room);
        let is_below_mount = client.stands_below();
        let Label { project, mountpoint, state, pid, .. } = client.label().clone();
        let [project, mountpoint, state] =
            [project, mountpoint, state].map(|path| path.display().to_string());
        let heading = printable(&format!("{project} is mounted at {mountpoint} (pid {pid})."));
        let seat = |seat: &SeatState| {
            format!("\n{}", printable(&format!("{} has a seat at {}.", seat.agent, seat.folder)))
        };
        let seats: String = room.seats.iter().map(seat).collect();
        let mut text =
            format!("{heading}\nIts history is in {}.{seats}\n\n{room:#}\n\nNeeds you:", printable(&state));
        if is_below_mount {
            text += "\n  ! This shell stands below the mount, so its saves do not merge.\n      cd \"$PWD\"";
        } else if needs.is_empty() {
            text += " none";
        }
        text.extend(Need::rows(&needs, MOST_NEEDS).iter().map(|row| format!("\n  {row}")));
        if !room.is_guarded && room.losses.iter().any(|loss| loss.git.is_some() && !loss.agent.is_reserved())
        {
            text += "\n\n`agentroom mount --guard` and `agentroom exec --guard` stop such git commands of agents.";
        }
        self.output.print(&Report { project, mountpoint, state, pid, is_below_mount, needs, room }, text)
    }
}
