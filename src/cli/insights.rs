use std::path::Path;

use super::Output;
use super::rooms::States;
use crate::failure::Result;
use crate::memory::insights;

/// Show what closed rooms teach about blocking, contracts, reviews and models
#[derive(clap::Args)]
pub struct Insights {
    #[command(flatten)]
    states: States,
    #[command(flatten)]
    output: Output,
}

impl Insights {
    pub fn run(self, room: Option<&Path>) -> Result<()> {
        self.output.show(&insights::Insights::gather(&self.states.open(room)?.0)?)
    }
}
