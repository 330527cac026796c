//! Claude Code takes everything on its command line.

use serde_json::{Value, json};

use super::hook::whole_lines_within;
use super::launch::{HOOK_TIMEOUT, as_text};
use super::{Agentroom, Launch, Moment, SERVER, Shown, Snippet, ToolCall, Vendor, Write};
use crate::failure::Result;

/// These start no conversation here, and some are recognised only as the first argument.
const SUBCOMMANDS: &str = "accept-program agents attach auth auto-mode doctor gateway import install kill logs \
    mcp plugin plugins purge respawn rm setup-token stop ultrareview update upgrade";

/// How much the model gets of an output that is so long that it goes to a file.
const PREVIEW: usize = 2000;

pub struct Claude;

impl Vendor for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn package(&self) -> &'static str {
        "@anthropic-ai/claude-code"
    }

    fn attach(&self, agentroom: &Agentroom, launch: &mut Launch) -> Result<()> {
        if launch.options().next().is_some_and(|first| SUBCOMMANDS.split(' ').any(|known| known == first)) {
            return Ok(());
        }
        let hooks = agentroom.hooks(self, HOOK_TIMEOUT.as_secs());
        // Only the last `--settings` counts, and a copy of the user's would move its relative paths.
        let hooks = if launch.options().any(|word| word.split('=').next() == Some("--settings")) {
            let plugin = json!({"name": "agentroom", "hooks": hooks});
            launch.file(".claude-plugin/plugin.json", &plugin.to_string())?;
            format!("--plugin-dir={}", as_text(launch.folder()?)?)
        } else {
            format!("--settings={}", json!({"hooks": hooks}))
        };
        // These two add to the user's. Without the `=` they would take the prompt for a further value.
        let servers = format!("--mcp-config={}", servers(agentroom));
        launch.insert(0, [servers, format!("--allowedTools=mcp__{SERVER}"), hooks]);
        Ok(())
    }

    fn setup(&self, agentroom: &Agentroom) -> Result<Vec<Snippet>> {
        let settings = json!({
            "hooks": agentroom.hooks(self, HOOK_TIMEOUT.as_secs()),
            "permissions": {"allow": [format!("mcp__{SERVER}")]},
        });
        Ok(vec![
            Snippet::json("~/.claude.json", &servers(agentroom)),
            Snippet::json("~/.claude/settings.json", &settings),
        ])
    }

    fn events(&self) -> &'static [(&'static str, Moment)] {
        &[
            ("PreToolUse", Moment::Before),
            ("PostToolUse", Moment::After),
            ("PostToolUseFailure", Moment::Failed { is_heard: true }),
        ]
    }

    fn writes(&self, call: &ToolCall) -> Result<Vec<Write>> {
        Ok(match call.tool.as_str() {
            "Write" => vec![Write::Whole(call.argument("file_path")?.into())],
            "Edit" | "MultiEdit" => vec![Write::Edit(call.argument("file_path")?.into())],
            "NotebookEdit" => vec![Write::Edit(call.argument("notebook_path")?.into())],
            _ => Vec::new(),
        })
    }

    fn shown(&self, call: &ToolCall) -> Result<Shown> {
        Ok(match call.tool.as_str() {
            // The other types are images, PDFs, notebooks, and word that the file has not changed.
            "Read" if call.result("/type")? == "text" => Shown::File {
                path: call.argument("file_path")?.into(),
                text: call.result("/file/content")?.into(),
            },
            "Bash" if call.response["persistedOutputPath"].is_string() => {
                Shown::Output(whole_lines_within(call.result("/stdout")?, PREVIEW).into())
            }
            "Bash" => Shown::Output(call.result("/stdout")?.into()),
            _ => Shown::Nothing,
        })
    }
}

/// Without `alwaysLoad` the model has to search for the tools before it can call them.
fn servers(agentroom: &Agentroom) -> Value {
    json!({"mcpServers": {SERVER: {"command": agentroom.path, "args": ["mcp"], "alwaysLoad": true}}})
}
