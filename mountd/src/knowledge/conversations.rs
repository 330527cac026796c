//! What each conversation of one agent knows. A subagent's work is its parent's, and its knowledge is its own.
//!
//! Only the main conversation's knowledge is stored: a subagent does not outlive a mount.

use std::collections::VecDeque;
use std::path::PathBuf;

use foldhash::HashMap;

use super::reported::ReportedRead;
use super::view::Seen;
use crate::clock::Moment;
use crate::numbers::Revision;

/// Past this many, the one that has been silent for longest is forgotten.
const MOST_CONVERSATIONS: usize = 128;
/// Far more than one message of a model asks for.
const MOST_UNHEARD: usize = 256;
/// About the calls of one message. A longer input is a text to be written, and prints no file.
const MOST_COMMANDS: usize = 8;
const LONGEST_COMMAND: usize = 4096;

/// The main conversation, or a subagent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Conversation(Option<String>);

impl Conversation {
    /// The one with the user.
    pub const MAIN: Self = Self(None);

    pub(crate) fn of_subagent(id: &str) -> Self {
        Self(Some(id.into()))
    }

    /// The id of a subagent.
    pub fn subagent(&self) -> Option<&str> {
        self.0.as_deref()
    }
}

/// What a tool has returned, and the model has yet to be given.
pub struct Unheard {
    pub path: PathBuf,
    pub read: Option<ReportedRead>,
    pub shown: std::sync::Arc<str>,
}

struct Knowledge {
    /// Of a subagent, by the file's number in the store. Of any other file it knows what its parent does.
    seen: HashMap<i64, Seen>,
    unheard: Vec<Unheard>,
    /// The inputs of its last calls, for an output that is reported apart from its call.
    commands: VecDeque<String>,
    /// Whether its hooks say when the model is asked.
    marks_messages: bool,
    active: Moment,
}

#[derive(Default)]
pub struct Conversations {
    all: HashMap<Conversation, Knowledge>,
    /// The last saves of each file by two different conversations, the latest first.
    saves: HashMap<i64, Vec<(Conversation, Revision)>>,
}

impl Conversations {
    pub fn note_active(&mut self, conversation: &Conversation, now: Moment) {
        let fresh = || Knowledge {
            seen: HashMap::default(),
            unheard: Vec::new(),
            commands: VecDeque::new(),
            marks_messages: false,
            active: now,
        };
        self.all.entry(conversation.clone()).or_insert_with(fresh).active = now;
        if self.all.len() > MOST_CONVERSATIONS
            && let Some((idlest, _)) = self.subagents().min_by_key(|&(_, active)| active)
        {
            self.all.remove(&idlest.clone());
        }
    }

    /// Each with the time of its last step.
    pub fn subagents(&self) -> impl Iterator<Item = (&Conversation, Moment)> {
        let subagents = self.all.iter().filter(|(conversation, _)| conversation.subagent().is_some());
        subagents.map(|(conversation, knowledge)| (conversation, knowledge.active))
    }

    pub fn marks_messages(&self, conversation: &Conversation) -> bool {
        self.all.get(conversation).is_some_and(|knowledge| knowledge.marks_messages)
    }

    pub fn note_marks_messages(&mut self, conversation: &Conversation) {
        if let Some(knowledge) = self.all.get_mut(conversation) {
            knowledge.marks_messages = true;
        }
    }

    pub fn note_command(&mut self, conversation: &Conversation, input: &str) {
        if let Some(Knowledge { commands, .. }) = self.all.get_mut(conversation)
            && input.len() <= LONGEST_COMMAND
        {
            commands.push_front(input.into());
            commands.truncate(MOST_COMMANDS);
        }
    }

    /// One on each line.
    pub fn last_commands(&self, conversation: &Conversation) -> String {
        let commands = self.all.get(conversation).into_iter().flat_map(|knowledge| &knowledge.commands);
        commands.flat_map(|command| [command.as_str(), "\n"]).collect()
    }

    pub fn add_unheard(&mut self, conversation: &Conversation, unheard: Unheard) {
        if let Some(knowledge) = self.all.get_mut(conversation)
            && knowledge.unheard.len() < MOST_UNHEARD
        {
            knowledge.unheard.push(unheard);
        }
    }

    pub fn take_unheard(&mut self, conversation: &Conversation) -> Vec<Unheard> {
        self.all
            .get_mut(conversation)
            .map(|knowledge| std::mem::take(&mut knowledge.unheard))
            .unwrap_or_default()
    }

    /// The reads behind what is unheard may name versions that are gone.
    pub fn drop_reads(&mut self, chosen: impl Fn(&ReportedRead) -> bool) {
        for unheard in self.all.values_mut().flat_map(|knowledge| &mut knowledge.unheard) {
            unheard.read.take_if(|read| chosen(read));
        }
    }

    pub fn seen(&self, conversation: &Conversation, file: i64) -> Option<&Seen> {
        self.all.get(conversation)?.seen.get(&file)
    }

    pub fn put_seen(&mut self, subagent: &Conversation, file: i64, seen: Seen) {
        if let Some(knowledge) = self.all.get_mut(subagent) {
            knowledge.seen.insert(file, seen);
        }
    }

    /// The main conversation is about to learn more than `seen`, which its subagents do not.
    pub fn part_from_main(&mut self, file: i64, seen: &Seen) {
        for (_, knowledge) in
            self.all.iter_mut().filter(|(conversation, _)| conversation.subagent().is_some())
        {
            knowledge.seen.entry(file).or_insert_with(|| seen.clone());
        }
    }

    pub fn note_save(&mut self, conversation: &Conversation, file: i64, revision: Revision) {
        let saves = self.saves.entry(file).or_default();
        saves.retain(|(saver, _)| saver != conversation);
        saves.insert(0, (conversation.clone(), revision));
        saves.truncate(2);
    }

    /// Whether another conversation has saved the file after `revision`.
    pub fn has_sibling_saved_since(
        &self,
        conversation: &Conversation,
        file: i64,
        revision: Revision,
    ) -> bool {
        let mut saves = self.saves.get(&file).into_iter().flatten();
        saves.any(|(saver, saved)| saver != conversation && *saved > revision)
    }
}
