//! Notes that let the next mount finish what a crash interrupted.

use std::path::{Path, PathBuf};

use super::Workspace;
use super::draft::{DraftId, Plan};
use crate::agent::AgentId;
use crate::clock::Moment;
use crate::error::Result;
use crate::history::IntentId;
use crate::history::content::Content;
use crate::identity::{Caller, ProcessId, Role};
use crate::stored;

pub struct Intent {
    pub path: PathBuf,
    pub writer: Caller,
    pub time: Moment,
    pub work: Work,
}

pub enum Work {
    /// A draft that was closed. Format 1 did not store its length.
    Closed {
        draft: DraftId,
        plan: Plan,
        len: Option<u64>,
    },
    /// A save of a new file, which may yet turn out to be a temporary one.
    Created(Content),
    /// The file was removed or replaced. What is at its path afterwards is the writer's doing.
    Vacated,
    Moved(PathBuf),
}

impl Workspace {
    /// Stores an intent, in place of those that it makes needless.
    pub(super) fn note_intent(
        &self,
        path: &Path,
        writer: Caller,
        time: Moment,
        work: Work,
        replaced: &[IntentId],
    ) -> Result<IntentId> {
        let intent =
            stored::Intent { path: path.into(), writer: writer.into(), time: time.0, work: work.into() };
        self.history.add_intent(&intent, self.history.only_read(path, writer), replaced)
    }

    pub(super) fn intent(&self, id: IntentId) -> Result<Option<Intent>> {
        Ok(self.store().intent(id)?.map(|stored::Intent { path, writer, time, work }| Intent {
            path: path.into(),
            writer: writer.into(),
            time: Moment(time),
            work: work.into(),
        }))
    }
}

impl From<Work> for stored::Work {
    fn from(work: Work) -> Self {
        match work {
            Work::Closed { draft, plan, len: None } => Self::Draft(draft.0, plan.into()),
            Work::Closed { draft, plan, len: Some(len) } => {
                Self::Closed { number: draft.0, plan: plan.into(), len }
            }
            Work::Created(content) => Self::Created(content.into()),
            Work::Vacated => Self::Vacated,
            Work::Moved(to) => Self::Moved(to.into()),
        }
    }
}

impl From<stored::Work> for Work {
    fn from(work: stored::Work) -> Self {
        match work {
            stored::Work::Draft(number, plan) => {
                Self::Closed { draft: DraftId(number), plan: plan.into(), len: None }
            }
            stored::Work::Closed { number, plan, len } => {
                Self::Closed { draft: DraftId(number), plan: plan.into(), len: Some(len) }
            }
            stored::Work::Created(content) => Self::Created(content.into()),
            stored::Work::Vacated => Self::Vacated,
            stored::Work::Moved(to) => Self::Moved(to.into()),
        }
    }
}

impl From<Caller> for stored::Caller {
    fn from(Caller { agent, process, role }: Caller) -> Self {
        Self { agent: agent.0, pid: process.pid, started: process.started, role: role.into() }
    }
}

impl From<stored::Caller> for Caller {
    fn from(stored::Caller { agent, pid, started, role }: stored::Caller) -> Self {
        Self { agent: AgentId(agent), process: ProcessId { pid, started }, role: role.into() }
    }
}

stored::mirror!(Plan { Append(from), Patch(covered), Rewrite, InPlace });
stored::mirror!(Content { Absent, Text(bytes), Blob(bytes), Unkept, Link(target) });

impl From<Role> for stored::Role {
    fn from(role: Role) -> Self {
        match role {
            // A crash takes the reads in which the two differ.
            Role::Cli | Role::Unknown => Self::Cli,
            Role::Viewer => Self::Viewer,
            Role::Git => Self::Git,
            Role::Tool => Self::Tool,
            Role::Excerpter => Self::Excerpter,
            Role::Restorer => Self::Restorer,
        }
    }
}

impl From<stored::Role> for Role {
    fn from(role: stored::Role) -> Self {
        match role {
            stored::Role::Cli => Self::Cli,
            stored::Role::Viewer => Self::Viewer,
            stored::Role::Git => Self::Git,
            stored::Role::Tool => Self::Tool,
            stored::Role::Excerpter => Self::Excerpter,
            stored::Role::Restorer => Self::Restorer,
        }
    }
}
