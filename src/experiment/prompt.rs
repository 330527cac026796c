//! What agents are told. Changing a word here changes the experiment, so each run records its prompts.

use std::time::Duration;

use mountd::AgentName;

use super::mode::Prompt;
use super::spelled;

/// It names no tool, so that modes which differ in their tools differ in nothing else.
const COLLABORATION: &str = "\
You all work in this one folder at the same time, and your saves are merged. Divide the work, so that \
each part is built once: find out what your teammates are doing before you begin a part, and let them know \
what you take on and which interfaces you settle. Use whatever means of coordination you have. Read a \
shared file again just before you change it, and keep what others have added. If a teammate's code is \
wrong, fix it. Before you stop, check that the whole project builds and passes its tests.";

pub const ROLES: [&str; 3] = [
    "You are the designer. Write DESIGN.md with the modules, their interfaces and the cases to test. Write no \
     code: a programmer and then a reviewer follow you.",
    "You are the programmer. Build the project as DESIGN.md lays it out, with its tests. A reviewer follows you.",
    "You are the reviewer, after a designer and a programmer. Check the project against the specification, run \
     its tests, and fix whatever is wrong or missing.",
];

/// One of the agent runs that make up a run.
pub struct Seat<'a> {
    pub name: &'a AgentName,
    pub index: usize,
    pub of: usize,
    pub budget: Duration,
}

pub fn write(kind: Prompt, seat: &Seat, specification: &str) -> String {
    let addition = match kind {
        Prompt::Bare => String::new(),
        Prompt::Collaboration => {
            format!("\n\nYou are {}, in a team of {}. {COLLABORATION}", seat.name, seat.of)
        }
        Prompt::Roles => format!("\n\n{}", ROLES[seat.index]),
    };
    format!(
        "The project in this folder is to meet the specification below. Nobody will answer questions, and you \
         will be stopped after {}.{addition}\n\n{specification}",
        spelled(seat.budget)
    )
}
