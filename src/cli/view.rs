use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::block_on;
use super::locate::is_in_no_mount;
use crate::client::Client;
use crate::doctor::mount_elsewhere;
use crate::event::Id;
use crate::experiment;
use crate::failure::Result;
use crate::places::absolute;
use crate::system::progress::while_showing;
use crate::view::{Recording, Server, Unmounted};

/// Show the room in a browser: what needs you, agents, files by author, the timeline, board and channel
///
/// The page is served on 127.0.0.1 until Ctrl-C, and only to the address that this prints.
#[derive(clap::Args)]
pub struct View {
    /// A path in a mount, a project that is not mounted, or the folder of an experiment's run
    /// [default: the working directory]
    path: Option<PathBuf>,
    /// Write one page that replays the room and needs nothing else
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
    /// Replay only this room of `agentroom rooms`
    #[arg(long)]
    id: Option<Id>,
    /// The page's port [default: a free one]
    #[arg(long, conflicts_with = "export")]
    port: Option<u16>,
    /// For a project that is not mounted, the folder given to `mount --state`
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
}

impl View {
    pub fn run(self, room: Option<&Path>) -> Result<()> {
        let place = absolute(self.path.as_deref().or(room).unwrap_or(".".as_ref()))?;
        let elsewhere = if is_in_no_mount(&place) { mount_elsewhere(&place) } else { None };
        let recording = if let Some(run) = experiment::replay(&place)? {
            run
        } else if is_in_no_mount(&place) && elsewhere.is_none() {
            let project = Unmounted::open(&place, self.state.as_deref())
                .or_else(|failure| experiment::check_holds_no_runs(&place).and(Err(failure)))?;
            while_showing("Reading the history", || Recording::of(&project, self.id.as_ref()))?
        } else {
            let client = Client::find(Some(&elsewhere.map_or(place, |label| label.mountpoint)))?;
            if self.export.is_none() && self.id.is_none() {
                return block_on(self.listen()?.live(client, None, Default::default()));
            }
            while_showing("Reading the history", || Recording::of(&client, self.id.as_ref()))?
        };
        let Some(file) = &self.export else { return block_on(self.listen()?.replay(&recording)) };
        recording.export(file)?;
        Ok(writeln!(io::stdout(), "Wrote {}.", file.display())?)
    }

    fn listen(&self) -> Result<Server> {
        let server = Server::bind(self.port)?;
        writeln!(io::stdout(), "{}", server.url()?)?;
        eprintln!("Open this address in a browser. Ctrl-C ends the page, and leaves the room as it is.");
        Ok(server)
    }
}
