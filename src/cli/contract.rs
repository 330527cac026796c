use serde_json::json;

use super::Output;
use crate::board::Board;
use crate::board::request::Negotiate;
use crate::board::view::ContractView;
use crate::client::Client;
use crate::event::Reference;
use crate::failure::Result;

/// Read a contract, or propose, counter, accept or freeze it
///
/// `contract list` lists the contracts, unless one has that name.
#[derive(clap::Args)]
pub struct Contract {
    #[command(flatten)]
    arguments: Negotiate,
    #[command(flatten)]
    output: Output,
}

impl Contract {
    pub fn run(self, client: &Client) -> Result<()> {
        let Negotiate { name, action, .. } = &self.arguments;
        if name.to_string() == "list" && action.is_none() {
            let board = client.board()?;
            if board.as_ref().is_none_or(|board| !board.contracts.contains_key(&name.name)) {
                return self.list(board.as_ref());
            }
        }
        self.output.show(&client.negotiate(self.arguments)?)
    }

    fn list(&self, board: Option<&Board>) -> Result<()> {
        let latest = board.into_iter().flat_map(|board| {
            board
                .contracts
                .keys()
                .map(|name| board.view_contract(&Reference { name: name.clone(), version: None }))
        });
        let contracts: Vec<ContractView> = latest.collect::<Result<_>>()?;
        let line = |view: &ContractView| format!("{}@{} is {}", view.name, view.version, view.text.state());
        let text = if contracts.is_empty() {
            "There are no contracts.".into()
        } else {
            contracts.iter().map(line).collect::<Vec<_>>().join("\n")
        };
        self.output.print(&json!({"contracts": contracts}), text)
    }
}
