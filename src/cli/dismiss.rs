use super::Output;
use crate::client::Client;
use crate::event::Seq;
use crate::failure::Result;
use crate::protocol::Request;
use crate::room::Dismissed;
use crate::text::listed;

/// End an item of "Needs you" for good, and change no file
#[derive(clap::Args)]
pub struct Dismiss {
    /// The item's event, as `agentroom status` gives it
    seq: Seq,
    #[command(flatten)]
    output: Output,
}

impl Dismiss {
    pub fn run(self, client: &Client) -> Result<()> {
        let dismissed: Dismissed = client.call(&Request::Dismiss { seq: self.seq })?;
        let mut text = format!("Dismissed the item of event {}.", listed(&dismissed.events, 3));
        if dismissed.leaves_comment {
            text += &format!(
                " Its comment stays in the file until an edit or `agentroom resolve {}` removes it.",
                self.seq
            );
        }
        self.output.print(&dismissed, text)
    }
}
