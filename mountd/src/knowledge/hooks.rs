//! What the hooks of an agent's CLI say about its tool calls. This replaces the guess of which
//! reads reached the model.

use serde::{Deserialize, Serialize};

/// What a hook knows about a tool call of the model. `P` is a path in the project.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum ToolStep<P> {
    /// A tool is about to run. From the first step on, reads are looks only if a step says so.
    Starts,
    /// An edit tool is about to change part of the file, as it then finds it.
    Edits { path: P },
    /// A tool is about to replace the whole file with text from the model.
    Overwrites { path: P },
    /// A read tool has shown the model this text, with or without line numbers.
    Read { path: P, shown: String },
    /// A shell command or a search has ended, and the model was shown this output.
    Ran { shown: String },
    /// Any other tool has ended, or a tool has failed.
    Ends,
    /// The tool that starts is one of the room's.
    Consults,
    /// The tool that starts runs a subagent, whose own calls do not say whose they are.
    Delegates,
    /// The model is asked for its next message, and so has all that was shown so far.
    Asks,
    /// The model has had this output of earlier calls.
    Heard { shown: String },
}

/// Who makes a tool call, as far as its hook knows.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Speaker {
    /// The conversation with the user.
    #[default]
    Main,
    /// A subagent, by the CLI's id for it.
    Subagent(String),
    /// A subagent while one is at work, and otherwise the main conversation.
    Untold,
}

/// The tool call that some steps belong to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolUse {
    /// Who makes it.
    pub speaker: Speaker,
    /// The same in all its steps. Without one, each call ends those before it.
    pub id: Option<String>,
    /// The text that the model gave the tool, by which its saves are recognised.
    pub input: String,
}
