//! Questions about one file.

use std::path::Path;

use super::difference::Difference;
use super::file_log::FileLog;
use super::lookup::USUAL_MODE;
use crate::agent::AgentName;
use crate::error::Result;
use crate::filesystem::Filesystem;
use crate::history::Mind;
use crate::history::content::Content;
use crate::knowledge::Conversation;
use crate::numbers::ChangeNumber;

impl Filesystem {
    /// Each line of a text file with its author, if that is an agent. `None` if it has no history.
    #[allow(clippy::type_complexity)]
    pub fn blame(&self, path: &Path) -> Result<Option<Vec<(Option<AgentName>, Vec<u8>)>>> {
        let Some(file) = self.file_id(path)? else { return Ok(None) };
        let lines = FileLog::read(self, file)?.blame()?.into_iter();
        Ok(Some(
            self.with(|workspace| {
                lines.map(|(agent, line)| (workspace.roster().name(agent), line)).collect()
            }),
        ))
    }

    /// `committed` with the edits that `agents` have made to the file at `path` beyond it. `None` if
    /// `committed` has changes at the same places that the file never had.
    pub fn share(&self, path: &Path, committed: Content, agents: &[AgentName]) -> Result<Option<Difference>> {
        self.share_until(path, committed, agents, ChangeNumber::LATEST.get())
    }

    /// Likewise, with only their edits up to the change `until`.
    pub fn share_until(
        &self,
        path: &Path,
        committed: Content,
        agents: &[AgentName],
        until: u64,
    ) -> Result<Option<Difference>> {
        let unchanged = Difference::new(path.into(), committed.clone(), committed.clone(), self.mode(path)?);
        let agents = self.ids_of(agents)?;
        let Some(file) = self.file_id(path)? else { return Ok(Some(unchanged)) };
        let log = FileLog::read(self, file)?.until(&agents, ChangeNumber::new(until));
        let Some(work) = log.work_onto(committed, &agents, &|| self.grammar(path))? else { return Ok(None) };
        Ok(Some(Difference {
            after: work.after,
            builds_on: self.names_of(work.builds_on),
            lines: work.lines,
            ..unchanged
        }))
    }

    /// Whether `committed`, a text of the file at `path`, has edits that `agent` made after the change `since`.
    pub fn has_edits(&self, path: &Path, committed: &[u8], agent: &AgentName, since: u64) -> Result<bool> {
        let agent = self.id_of(agent)?;
        let Some(file) = self.file_id(path)? else { return Ok(false) };
        FileLog::read(self, file)?.shows_in(committed, agent, ChangeNumber::new(since))
    }

    /// A text file as `agent` has seen it and as it is, if the two differ.
    pub fn unseen(&self, agent: &AgentName, path: &Path) -> Result<Option<Difference>> {
        self.unseen_in(agent, &Conversation::MAIN, path)
    }

    /// The same for any of its conversations.
    #[doc(hidden)]
    pub fn unseen_in(
        &self,
        agent: &AgentName,
        conversation: &Conversation,
        path: &Path,
    ) -> Result<Option<Difference>> {
        let mind = Mind { agent: self.id_of(agent)?, conversation: conversation.clone() };
        self.with(|workspace| {
            let history = workspace.history();
            let Some(file) = history.store().file_at(path)? else { return Ok(None) };
            let seen = history.seen_text(&file, &mind)?;
            let now = history.content(file.id, file.head)?;
            if matches!(now, Content::Text(_) | Content::Absent) && seen == now.text() {
                return Ok(None);
            }
            Ok(Some(Difference::new(path.into(), Content::Text(seen), now, USUAL_MODE)))
        })
    }
}
