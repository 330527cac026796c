//! The `agentroom` command.
#![cfg_attr(fuzzing, no_main, allow(dead_code))]

mod board;
mod briefing;
mod cli;
mod client;
mod daemon;
mod delivery;
mod demo;
mod doctor;
mod edits;
mod event;
mod experiment;
mod failure;
mod fleet;
#[cfg(any(test, fuzzing))]
mod fuzz;
mod link;
mod mcp;
mod memory;
mod path;
mod places;
mod protocol;
mod room;
mod syntax;
mod system;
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
        ExitCode::from(failure.exit_code())
    })
}
