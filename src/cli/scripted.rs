use crate::experiment::scripted::Script;
use crate::failure::Result;
use crate::mcp::Tools;

/// Be a scripted agent of an experiment, with the script on standard input
#[derive(clap::Args)]
pub struct Scripted {
    #[arg(long, value_enum, default_value_t)]
    tools: Tools,
}

impl Scripted {
    pub fn run(self) -> Result<()> {
        serde_json::from_reader::<_, Script>(std::io::stdin().lock())?.play(self.tools)
    }
}
