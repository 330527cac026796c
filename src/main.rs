//! The `agentroom` command.

mod cli;
mod client;
mod daemon;
mod failure;
mod git;
mod history;
mod mcp;
mod protocol;
mod room;
mod supervise;
mod syntax;
mod text;
mod vendors;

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
