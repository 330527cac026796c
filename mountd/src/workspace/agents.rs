//! Agents come, report their tool calls, and go.

use std::path::Path;
use std::sync::Arc;

use super::Workspace;
use super::sequence::Step;
use crate::agent::{AgentId, AgentName};
use crate::clock::Moment;
use crate::error::Result;
use crate::history::Hold;
use crate::history::Roster;
use crate::identity::{Checkout, ProcessId};
use crate::knowledge::{Conversation, ToolStep, ToolUse};

impl Workspace {
    pub fn roster(&self) -> &Roster {
        self.history.roster()
    }

    /// Makes `process`, and all that it starts, the agent `name` from the moment `at` on.
    pub fn launch(&mut self, name: &AgentName, process: ProcessId, at: Moment) -> Result<AgentId> {
        self.history.launch(name, process, at)
    }

    /// A process no longer stands for an agent. Its last saves are recorded before it leaves.
    pub fn end_launch(&mut self, process: ProcessId) -> Result<()> {
        if let Some(agent) = self.roster().launched_by(process) {
            self.settle_all(|_, sequence| sequence.writer.agent == agent)?;
        }
        self.history.end_launch(process)
    }

    pub fn hold_agent(&mut self, name: &AgentName, hold: Hold) -> Result<AgentId> {
        self.history.hold(name, hold)
    }

    pub fn end_hold(&mut self, hold: &Hold) -> Result<()> {
        if let Some(agent) = self.roster().held_by(hold) {
            self.settle_all(|_, sequence| sequence.writer.agent == agent)?;
        }
        self.history.end_holds(|other| other == hold)
    }

    /// A paused agent's open drafts may be halfway, however quiet they are.
    pub fn set_paused(&mut self, agent: AgentId, is_paused: bool) {
        if is_paused {
            self.paused.insert(agent);
        } else if self.paused.remove(&agent) {
            let now = self.host.now();
            for id in self.drafts.matching(|draft| draft.writer().agent == agent) {
                let _ = self.drafts.get_mut(id).map(|draft| draft.wait_anew(now));
            }
        }
    }

    pub fn note_git(&mut self, process: ProcessId) {
        self.history.note_git(process);
    }

    pub fn note_activity(&mut self, agent: AgentId) -> Result<()> {
        self.history.note_activity(agent)
    }

    /// What `process` saves is brought from a commit.
    pub fn note_checkout(&mut self, process: ProcessId, checkout: Arc<Checkout>) {
        self.history.note_checkout(process, checkout);
    }

    /// Takes what a hook of `agent`'s CLI says about a tool call, and returns whose call that is.
    pub fn take_steps(
        &mut self,
        agent: AgentId,
        tool_use: &ToolUse,
        steps: &[ToolStep<impl AsRef<Path>>],
    ) -> Result<Conversation> {
        let mind = self.history.mind_of(agent, tool_use);
        for step in steps {
            // What was shown is compared with the history, which must have the file under its name by then.
            for path in self.history.paths_shown_by(agent, step) {
                if matches!(self.step(&path), Some(Step::Created | Step::Arrived(_))) {
                    self.settle(&path)?;
                }
            }
            self.history.take_step(&mind, tool_use, step)?;
        }
        Ok(mind.conversation)
    }
}
