use std::io::Write;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use mountd::AgentName;

use crate::client::Client;
use crate::failure::{Failure, Result};
use crate::link::{Address, Invitation};
use crate::places::{absolute, real};
use crate::protocol::Request;
use crate::protocol::machines::{BrokerChoice, Sharing};
use crate::text::{counted, printable, shell_word};

/// Make this machine the home of a room that others can join
///
/// Whoever has the invitation can read the project, and change code that you and your agents will run.
/// Sharing goes on after a remount, until --stop.
#[derive(clap::Args)]
pub struct Share {
    /// Write the invitation to this file, which only you can read
    #[arg(long, value_name = "FILE", required_unless_present = "stop")]
    invitation: Option<PathBuf>,
    /// A NATS server with JetStream, as nats://USER:PASSWORD@HOST:PORT or tls://… [default: start one]
    #[arg(long, value_name = "URL")]
    broker: Option<String>,
    /// Log in to that broker with a .creds file
    #[arg(long, value_name = "FILE", requires = "broker")]
    credentials: Option<PathBuf>,
    /// Trust this authority for that broker's certificate, in PEM
    #[arg(long, value_name = "FILE", requires = "broker")]
    ca: Option<PathBuf>,
    /// Where the room's own broker listens [default: 127.0.0.1, on a free port]
    #[arg(long, value_name = "IP:PORT", conflicts_with = "broker")]
    listen: Option<SocketAddr>,
    /// Shut a guest out, and change the key; the others then join with the new invitation
    #[arg(long, value_name = "MACHINE")]
    remove: Option<AgentName>,
    /// Stop sharing; on a guest, leave the room and keep the files
    #[arg(long, conflicts_with_all = ["invitation", "broker", "listen", "remove"])]
    stop: bool,
}

impl Share {
    pub fn run(self, client: &Client) -> Result<()> {
        let report = match &self.invitation {
            Some(file) => self.start(client, &absolute(file)?)?,
            None => stop(client)?,
        };
        Ok(report.iter().try_for_each(|line| writeln!(std::io::stdout(), "{}", printable(line)))?)
    }

    fn start(&self, client: &Client, file: &Path) -> Result<Vec<String>> {
        let tops = [&client.label().project, &client.label().mountpoint];
        if real(file).is_some_and(|file| tops.iter().any(|top| file.starts_with(top))) {
            return Err(Failure::new(
                "the invitation is a secret, and would lie in the project",
                "Choose a file outside it.",
            ));
        }
        Invitation::check_place(file)?;
        let order = Sharing::Start { broker: self.broker_choice()?, remove: self.remove.clone() };
        let invitation: Invitation = client.call(&Request::Sharing(order))?;
        invitation.write(file)?;
        let name = shell_word(file.file_name().unwrap_or_default().as_encoded_bytes());
        let removed = self.remove.iter().map(|guest| {
            format!("Removed {guest}. The other guests must join again with the new invitation.")
        });
        Ok(removed
            .chain([
                format!("The room is shared through {}.", invitation.broker),
                format!(
                    "Copy {} to another machine, and run there: agentroom join {name} FOLDER --detach",
                    file.display()
                ),
                "Whoever has that file can read the project, and change code that you will run.".into(),
            ])
            .collect())
    }

    fn broker_choice(&self) -> Result<Option<BrokerChoice>> {
        let Some(url) = &self.broker else { return Ok(self.listen.map(BrokerChoice::Own)) };
        let read = |file: &PathBuf| {
            std::fs::read_to_string(file).map_err(|error| {
                Failure::new(format!("cannot read {}: {error}", file.display()), "Check its path.")
            })
        };
        let mut address = Address::default().at(url)?;
        address.credentials = self.credentials.as_ref().map(read).transpose()?;
        address.authority = self.ca.as_ref().map(read).transpose()?;
        Ok(Some(BrokerChoice::Running(address)))
    }
}

fn stop(client: &Client) -> Result<Vec<String>> {
    // Standing in a guest's mount would keep the kernel from letting go of it.
    std::env::set_current_dir("/")?;
    let undelivered: usize = client.call(&Request::Sharing(Sharing::Stop))?;
    if !client.label().is_guest {
        return Ok(vec!["The room is no longer shared. Its guests keep their files.".into()]);
    }
    let mut report = vec![
        "This folder has left the room, and is unmounted. `agentroom mount` makes it a room of its own."
            .into(),
    ];
    if undelivered > 0 {
        report.push(format!(
            "It alone has {} that the home has not confirmed.",
            counted(undelivered, "change")
        ));
    }
    Ok(report)
}
