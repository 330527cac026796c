//! Takes what hooks say, and keeps apart what each conversation of an agent has seen.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::History;
use super::save::Save;
use super::store::Tracked;
use crate::agent::AgentId;
use crate::error::Result;
use crate::identity::ProcessId;
use crate::knowledge::{
    Announced, Conversation, Hooked, Learnt, Reader, ReportedRead, Seen, ToolStep, ToolUse, Unheard, View,
    excerpt, learn, names_file,
};
use crate::numbers::Revision;

/// No hook says for every CLI that a subagent has ended, so one counts as working for this long after its last step.
const STILL_WORKING: Duration = Duration::from_secs(120);

/// One conversation of an agent.
#[derive(Clone, Debug)]
pub struct Mind {
    pub agent: AgentId,
    pub conversation: Conversation,
}

impl Mind {
    pub fn main(agent: AgentId) -> Self {
        Self { agent, conversation: Conversation::MAIN }
    }
}

impl History {
    /// The files of which a tool's output may show something.
    pub fn paths_shown_by(&self, agent: AgentId, step: &ToolStep<impl AsRef<Path>>) -> Vec<PathBuf> {
        match (step, self.hooked.get(&agent)) {
            (ToolStep::Read { path, .. }, _) => vec![path.as_ref().into()],
            (ToolStep::Ran { .. } | ToolStep::Heard { .. }, Some(hooked)) => {
                let by_commands = hooked.reads.all().iter().filter(|read| read.reader != Reader::Cli);
                by_commands.map(|read| read.path.clone()).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn mind_of(&self, agent: AgentId, tool_use: &ToolUse) -> Mind {
        let conversation = match self.hooked.get(&agent) {
            Some(hooked) => hooked.calls.conversation_of(tool_use),
            None => Hooked::default().calls.conversation_of(tool_use),
        };
        Mind { agent, conversation }
    }

    /// The conversation that is calling a tool of the room. If several are, one that stands for none of them.
    pub fn consulting(&self, agent: AgentId) -> Conversation {
        let consulting = self.hooked.get(&agent).map(|hooked| hooked.calls.consulting()).unwrap_or_default();
        match Vec::from_iter(consulting)[..] {
            [] => Conversation::MAIN,
            [only] => only.clone(),
            _ => Conversation::of_subagent(""),
        }
    }

    /// Whether two conversations of the agent are in a tool call at once.
    pub fn has_parallel_calls(&self, agent: AgentId) -> bool {
        self.hooked
            .get(&agent)
            .is_some_and(|hooked| hooked.calls.is_busy(|one| hooked.calls.is_busy(|other| other != one)))
    }

    pub fn working_subagents(&self, agent: AgentId) -> Vec<String> {
        let now = self.host.now();
        let subagents =
            self.hooked.get(&agent).into_iter().flat_map(|hooked| hooked.conversations.subagents());
        let working = subagents.filter(|&(_, active)| now.since(active) < STILL_WORKING);
        let mut ids: Vec<String> = working.filter_map(|(it, _)| it.subagent().map(String::from)).collect();
        ids.sort();
        ids
    }

    /// Of the sessions of a shared daemon, the one whose tool call explains a request about `path`, or one of the room.
    pub fn session_at_work(&self, daemon: ProcessId, path: Option<&Path>) -> Option<AgentId> {
        let fit = |agent: AgentId| Some((self.hooked.get(&agent)?.calls.fit(path)?, agent));
        self.roster.sessions_of(daemon).filter_map(fit).max().map(|(_, agent)| agent)
    }

    pub fn take_step(
        &mut self,
        mind: &Mind,
        tool_use: &ToolUse,
        step: &ToolStep<impl AsRef<Path>>,
    ) -> Result<()> {
        // The user's shells are no model's, whatever hook one of them runs.
        if !self.roster.is_running(mind.agent) {
            return Ok(());
        }
        let now = self.host.now();
        let conversation = &mind.conversation;
        let hooked = self.hooked.entry(mind.agent).or_default();
        hooked.conversations.note_active(conversation, now);
        let marks_messages = hooked.conversations.marks_messages(conversation);
        hooked.calls.follow(conversation, tool_use, step, marks_messages, now);
        // A call that runs beside another was composed before that one's result. One without an id has ended all others.
        let is_last_read = tool_use.id.is_none() && matches!(step, ToolStep::Read { .. });
        let is_alone = is_last_read || !hooked.calls.is_busy(|other| other == conversation);
        let mut is_heard = !marks_messages && (is_alone || matches!(step, ToolStep::Starts));
        match step {
            ToolStep::Read { path, shown } => {
                let read = hooked.reads.last_of(path.as_ref());
                let unheard = Unheard { path: path.as_ref().into(), read, shown: shown.as_str().into() };
                hooked.conversations.add_unheard(conversation, unheard);
            }
            ToolStep::Ran { shown } => self.note_output(mind, &tool_use.input, shown),
            ToolStep::Starts => hooked.conversations.note_command(conversation, &tool_use.input),
            ToolStep::Heard { shown } => {
                let commands = hooked.conversations.last_commands(conversation);
                self.note_output(mind, &commands, shown);
                is_heard = true;
            }
            ToolStep::Asks => {
                hooked.conversations.note_marks_messages(conversation);
                is_heard = true;
            }
            _ => {}
        }
        if is_heard { self.learn_unheard(mind) } else { Ok(()) }
    }

    fn note_output(&mut self, mind: &Mind, command: &str, output: &str) {
        let Some(hooked) = self.hooked.get_mut(&mind.agent) else { return };
        let whole: Arc<str> = output.into();
        for read in hooked.reads.all() {
            let is_printed = match read.reader {
                Reader::Cli => false,
                Reader::Viewer => true,
                Reader::Other => names_file(command, &read.path),
            };
            let marked =
                if read.reader == Reader::Viewer { String::new() } else { excerpt(output, &read.path) };
            let shown = match (marked.is_empty(), is_printed) {
                (false, _) => marked.into(),
                (true, true) => whole.clone(),
                (true, false) => continue,
            };
            let unheard = Unheard { path: read.path.clone(), read: Some(read.clone()), shown };
            hooked.conversations.add_unheard(&mind.conversation, unheard);
        }
    }

    fn learn_unheard(&mut self, mind: &Mind) -> Result<()> {
        let hooked = self.hooked.entry(mind.agent).or_default();
        let unheard = hooked.conversations.take_unheard(&mind.conversation);
        if unheard.is_empty() {
            return Ok(());
        }
        // The reads may be those of a sibling, whose output is still to come.
        let is_shared = hooked.calls.is_busy(|other| *other != mind.conversation);
        let mut found = Vec::new();
        for Unheard { path, read, shown } in unheard {
            if self.note_shown(mind, &path, read.as_ref(), &shown)? {
                found.push(path);
            }
        }
        if !is_shared {
            self.hooked.entry(mind.agent).or_default().reads.note_searched(&found, self.host.now());
        }
        Ok(())
    }

    /// Returns whether `shown` holds anything of the file as it was `read`, or else as it is.
    fn note_shown(
        &mut self,
        mind: &Mind,
        path: &Path,
        read: Option<&ReportedRead>,
        shown: &str,
    ) -> Result<bool> {
        let Some(file) = self.store.file_at(path)? else { return Ok(false) };
        let seen = self.seen(&file, mind)?;
        // What it has seen includes its own later edits, so it is compared with a version that has them.
        let (revision, looked) = match read {
            Some(read)
                if seen.looked <= read.time
                    && !self.store.has_written_since(file.id, mind.agent, read.time)? =>
            {
                (read.revision.min(file.head), read.time)
            }
            _ => (file.head, self.host.now()),
        };
        self.load(&file)?;
        let known = self.resolve(file.id, &seen.view)?;
        let is_search = read.is_some_and(|read| read.reader == Reader::Other);
        let learnt = match learn(&known, &self.resolve(file.id, &View::At(revision))?, shown.as_bytes()) {
            Learnt::Nothing => return Ok(false),
            // A program may have passed on more than it showed, so its read stays a glance too.
            Learnt::Part(version) if is_search => Seen { looked: seen.looked, view: View::Own(version) },
            Learnt::Part(version) => Seen { looked, view: View::Own(version) },
            Learnt::All => Seen { looked, view: View::At(revision) },
        };
        self.store_seen(&file, mind, &learnt)?;
        self.remember_seen(&file, mind, &seen, learnt);
        Ok(true)
    }

    pub(super) fn store_seen(&self, file: &Tracked, mind: &Mind, seen: &Seen) -> Result<()> {
        match mind.conversation.subagent() {
            None => self.store.put_seen(file.id, mind.agent, seen),
            Some(_) => Ok(()),
        }
    }

    /// To be called once the store has taken `after`.
    pub(super) fn remember_seen(&mut self, file: &Tracked, mind: &Mind, before: &Seen, after: Seen) {
        let Some(hooked) = self.hooked.get_mut(&mind.agent) else { return };
        match mind.conversation.subagent() {
            None => hooked.conversations.part_from_main(file.id.number(), before),
            Some(_) => hooked.conversations.put_seen(&mind.conversation, file.id.number(), after),
        }
    }

    /// Who makes a save, and what its tool call has announced. In doubt it is whoever knows least, so that most is kept.
    pub(super) fn mind_behind(
        &self,
        file: &Tracked,
        save: &Save,
        head: &[u8],
    ) -> Result<(Mind, Option<Announced>)> {
        let agent = save.writer.agent;
        let Some(hooked) = self.hooked.get(&agent) else { return Ok((Mind::main(agent), None)) };
        let mut candidates = Vec::new();
        for call in hooked.calls.behind_save(&file.path, save.writer.role, head, save.content.text()) {
            let mind = Mind { agent, conversation: call.conversation.clone() };
            candidates.push((self.seen(file, &mind)?.view.revision(), mind, call.announced(&file.path)));
        }
        let least = candidates.into_iter().min_by_key(|(revision, ..)| *revision);
        Ok(least.map_or((Mind::main(agent), None), |(_, mind, announced)| (mind, announced)))
    }

    pub(super) fn has_sibling_saved_since(&self, file: &Tracked, mind: &Mind, revision: Revision) -> bool {
        self.hooked.get(&mind.agent).is_some_and(|hooked| {
            hooked.conversations.has_sibling_saved_since(&mind.conversation, file.id.number(), revision)
        })
    }

    pub(super) fn drop_reported_reads(&mut self, chosen: impl Fn(&ReportedRead) -> bool) {
        for hooked in self.hooked.values_mut() {
            hooked.reads.drop(&chosen);
            hooked.conversations.drop_reads(&chosen);
        }
    }
}
