//! What there is to know about a restore: whether it reaches committed work, and how to take it back.

use std::ffi::OsString;

use mountd::{AgentName, Content};
use uuid::Uuid;

use crate::client::Client;
use crate::event::{Event, Kind, Seq};
use crate::failure::Result;
use crate::path::RoomPath;
use crate::places::repository::git_for;
use crate::protocol::{Difference, Plan, Question, Request, StateReply};
use crate::room::LogPage;

impl Plan {
    /// The paths at which HEAD holds some of what this takes back of `agent`'s work after event `since`.
    pub fn committed_paths(&self, client: &Client, agent: &AgentName, since: Seq) -> Result<Vec<RoomPath>> {
        let git = git_for(&client.label().mountpoint);
        if git.run(&[&"rev-parse", &"--verify", &"-q", &"HEAD"]).is_err() {
            return Ok(Vec::new());
        }
        let in_head = |path: &RoomPath| OsString::from_iter(["HEAD:./".as_ref(), path.as_ref().as_os_str()]);
        let mut paths = Vec::new();
        for Difference { path, before, .. } in self.differences.iter().filter(|it| it.before != it.after) {
            let committed = git.run(&[&"cat-file", &"--filters", &in_head(path)]).ok();
            let has_text = matches!(before, Content::Text(text) if !text.is_empty());
            let is_committed = match (before, committed) {
                (Content::Unkept, _) => false,
                // The delete is only committed if git once had the file.
                (Content::Absent, None) => {
                    !git.run(&[&"rev-list", &"-1", &"HEAD", &"--", &path.as_ref()])?.is_empty()
                }
                // A text may also be as in HEAD because the agent has stashed its teammates' edits.
                (_, committed) if !has_text && committed.as_deref() == before.bytes() => true,
                (Content::Text(_) | Content::Absent, Some(bytes)) => match Content::from_bytes(bytes) {
                    Content::Text(committed) => client.ask_history(Question::HasEdits {
                        path: path.clone(),
                        committed,
                        agent: agent.clone(),
                        since,
                    })?,
                    _ => false,
                },
                _ => false,
            };
            if is_committed {
                paths.push(path.clone());
            }
        }
        let has = |path| git.run(&[&"cat-file", &"-e", &in_head(path)]).is_ok();
        paths.extend(
            self.renames.iter().filter(|(now, old)| has(now) && !has(old)).map(|(now, _)| now.clone()),
        );
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    /// Equal for two plans that do the same.
    pub fn digest(&self) -> Result<Uuid> {
        Ok(Uuid::new_v5(&Uuid::nil(), &postcard::to_stdvec(&(&self.differences, &self.renames))?))
    }

    /// One event of this restore once it is applied. Undoing it takes back all of them.
    pub fn undoing_event(&self, client: &Client) -> Result<Option<Seq>> {
        let StateReply { you, .. } = client.call(&Request::State)?;
        let mut after = self.seq;
        let mut last = None;
        loop {
            let page: LogPage = client.call(&Request::Log { path: None, after, settle: false })?;
            let own = page.events.iter().rfind(|event| event.agent == you && self.has_made(event));
            last = own.map(|event| event.seq).or(last);
            after = page.through;
            if page.is_last {
                return Ok(last);
            }
        }
    }

    fn has_made(&self, event: &Event) -> bool {
        match (&event.kind, &event.path) {
            (Kind::Write | Kind::Delete, Some(path)) => self.differences.iter().any(|it| it.path == *path),
            (Kind::Rename { to }, Some(from)) => self.renames.contains(&(from.clone(), to.clone())),
            _ => false,
        }
    }
}
