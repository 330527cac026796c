use super::Output;
use crate::board::request::{self, Request};
use crate::board::view::Progress;
use crate::client::Client;
use crate::failure::Result;

/// Give the verdict on a task that somebody else has delivered
#[derive(clap::Args)]
#[group(skip)]
pub struct Review {
    #[command(flatten)]
    review: request::Review,
    #[command(flatten)]
    output: Output,
}

impl Review {
    pub fn run(self, client: &Client) -> Result<()> {
        self.output.show(&client.ask_board::<Progress>(Request::Review(self.review))?)
    }
}
