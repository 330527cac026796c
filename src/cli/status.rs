use std::path::PathBuf;

use serde::Serialize;

use super::Output;
use crate::client::Client;
use crate::failure::Result;
use crate::places::Label;
use crate::protocol::{Request, StateReply};
use crate::room::State;
use crate::text::printable;

/// Show the mount, who is in the room, their claims and the open overlaps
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
    #[serde(flatten)]
    room: State,
}

impl Status {
    pub fn run(self, room: Option<PathBuf>) -> Result<()> {
        let client = Client::find(self.path.or(room).as_deref())?;
        if self.watch {
            return crate::view::watch(&client);
        }
        let StateReply { state: room, .. } = client.call(&Request::State)?;
        let Label { project, mountpoint, state, pid } = client.label;
        let [project, mountpoint, state] =
            [project, mountpoint, state].map(|path| path.display().to_string());
        let heading = printable(&format!("{project} is mounted at {mountpoint} (pid {pid})."));
        let text = format!("{heading}\nIts history is in {}.\n\n{room}", printable(&state));
        self.output.print(&Report { project, mountpoint, state, pid, room }, text)
    }
}
