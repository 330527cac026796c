//! The `agentroom` command.
#![cfg_attr(fuzzing, no_main, allow(dead_code))]

mod board;
mod budget;
mod cli;
mod client;
mod daemon;
mod deadline;
mod demo;
mod doctor;
mod event;
mod experiment;
mod failure;
mod fleet;
#[cfg(any(test, fuzzing))]
mod fuzz;
mod git;
mod history;
mod interrupt;
mod limit;
mod mcp;
mod path;
mod places;
mod protocol;
mod room;
mod scratch;
mod spelling;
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
