//! The guard on git, pauses and checks, as the log has them.

use mountd::AgentName;

use super::Room;
use super::guards::Guards;
use crate::event::{Check, Event, Kind};
use crate::failure::{Result, check_length};

/// Longer than `check` makes it.
const LONGEST_OUTPUT: usize = 4000;
/// No room has as many agents.
const MOST_PAUSES: usize = 1000;

impl Room {
    pub fn guards(&self) -> Result<Guards> {
        self.log.guards()
    }

    /// Without an agent it is the room's setting, and without a choice the agent follows that.
    pub fn set_guard(&self, agent: Option<&AgentName>, is_on: Option<bool>) -> Result<()> {
        self.log.set_guard(agent, is_on)
    }

    pub fn note_refusal(&mut self, agent: &AgentName, git: String, reason: String) -> Result<()> {
        self.record(vec![Event::now(agent, None, Kind::Refusal { git, reason })])
    }

    pub fn note_check(&mut self, agent: &AgentName, check: Check) -> Result<()> {
        check_length("output", &check.output, LONGEST_OUTPUT)?;
        self.record(vec![Event::now(agent, None, Kind::Check(check))])
    }

    pub fn note_pause(&mut self, by: &AgentName, paused: AgentName) -> Result<()> {
        self.record(vec![Event::now(by, None, Kind::Pause { paused })])
    }

    pub fn note_resume(&mut self, by: &AgentName, resumed: AgentName) -> Result<()> {
        self.record(vec![Event::now(by, None, Kind::Resume { resumed })])
    }

    /// Those who have neither been resumed nor left since their last pause.
    pub fn paused(&self) -> Result<Vec<AgentName>> {
        let resumes = self.log.latest("resume", MOST_PAUSES)?;
        let mut agents = Vec::new();
        for Event { seq, kind, .. } in self.log.latest("pause", MOST_PAUSES)? {
            let Kind::Pause { paused } = kind else { continue };
            let mut later = resumes.iter().take_while(|resume| resume.seq > seq);
            let is_resumed =
                later.any(|it| matches!(&it.kind, Kind::Resume { resumed } if *resumed == paused));
            if !is_resumed && !agents.contains(&paused) && self.log.last_seq_by(&paused, "leave")? < seq {
                agents.push(paused);
            }
        }
        Ok(agents)
    }
}
