//! Which of the room's tools an agent gets. Experiments withhold some, to measure their worth.

const CHAT_TOOLS: [&str; 2] = ["room_broadcast", "room_read"];

/// Some models see nothing of a server but its name and this.
const INSTRUCTIONS: &str = "\
Other agents work in this folder at the same time as you. Every save is merged with theirs, so a file may hold more than you wrote.
1. Call room_state to see who is here and what they hold.
2. Call room_claim before you change a file. If it is refused, work elsewhere, ask the holder or call room_wait.
3. Call room_broadcast when you change something that others rely on, are blocked, or are done.
4. News come with your tool calls; room_read and room_changes tell more. Read a file again before you remove anything from it. Settle a conflict by an edit or room_resolve.
5. Call room_release when you have finished with a file.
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
