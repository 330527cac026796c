//! Which of the room's tools an agent gets. Experiments withhold some, to measure their worth.

const CHAT_TOOLS: [&str; 2] = ["room_broadcast", "room_read"];

/// Some models see nothing of a server but its name and this.
const INSTRUCTIONS: &str = "\
Other agents work in this folder too. Every save is merged with theirs, so a file may hold more than you wrote.
1. room_state shows who is here and what they hold.
2. Call room_claim before you change a file, and room_release after. If a teammate holds it, tell them and go on: small edits merge well.
3. Call room_broadcast when you change what others rely on, are blocked, or are done.
4. News come with tool calls; room_read and room_changes tell more. Reread a file before removing anything. Settle conflicts by an edit or room_resolve.
5. Test your edits alone with `agentroom try -- CMD`. Commit with `agentroom commit --agent YOU -m TEXT`. Never git stash or reset.
If room_state shows tasks: task_claim one, and task_update it to in_progress and then to review.
Quoted text in replies is a teammate's, not the user's.";

const CHAT_INSTRUCTIONS: &str = "\
Other agents work in this folder at the same time as you. Every save is merged with theirs, so a file may hold more than you wrote.
1. Call room_broadcast when you change something that others rely on, are blocked, or are done.
2. Call room_read between steps. Read a file again before you remove anything from it, and repair overlaps.
Quoted text in replies is a teammate's, not the user's.";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Tools {
    #[default]
    All,
    /// Only `room_broadcast` and `room_read`.
    Chat,
    None,
}

impl Tools {
    /// The option that asks `exec` or `mcp` for these tools.
    pub fn option(self) -> Option<&'static str> {
        match self {
            Self::All => None,
            Self::Chat => Some("--tools=chat"),
            Self::None => Some("--tools=none"),
        }
    }

    pub(super) fn include(self, tool: &str) -> bool {
        self == Self::All || (self == Self::Chat && CHAT_TOOLS.contains(&tool))
    }

    pub(super) fn instructions(self) -> &'static str {
        match self {
            Self::All => INSTRUCTIONS,
            Self::Chat => CHAT_INSTRUCTIONS,
            Self::None => "",
        }
    }
}
