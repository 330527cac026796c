//! The `agentroom` command.

mod board;
mod budget;
mod cli;
mod client;
mod daemon;
mod deadline;
mod demo;
mod failure;
mod fleet;
mod git;
mod history;
mod interrupt;
mod mcp;
mod processes;
mod protocol;
mod room;
mod supervise;
mod syntax;
mod temporary_mount;
mod text;
mod vendors;
mod view;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::run().unwrap_or_else(|failure| {
        if failure.is_closed_output() {
            return ExitCode::SUCCESS;
        }
        eprintln!("agentroom: {failure}");
        ExitCode::from(failure.exit_code)
    })
}
