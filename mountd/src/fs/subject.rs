//! Puts a request into words, for a trace.
//!
//! Nothing here looks a process up: that can wait for the very request that is being traced, and
//! could make a CLI an agent. So a trace changes nothing, and names a caller only where one is known.

use std::path::PathBuf;

use rustix::io::Errno;

use super::Fs;
use super::ids::{HandleId, NodeId};
use super::nodes::Link;
use crate::agent::AgentName;
use crate::identity::Thread;

/// What a request is about.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Name(&'a Link),
    Rename(&'a Link, &'a Link),
    Node(NodeId),
    Handle(HandleId),
    Mount,
}

fn quoted(path: Result<PathBuf, Errno>) -> String {
    path.map_or_else(|_| "(no name)".to_owned(), |path| format!("{path:?}"))
}

impl Fs {
    pub fn describe(&self, subject: Subject) -> String {
        match subject {
            Subject::Name(link) => quoted(self.nodes.path_of(link)),
            Subject::Rename(from, to) => {
                format!("{} to {}", quoted(self.nodes.path_of(from)), quoted(self.nodes.path_of(to)))
            }
            Subject::Node(node) => format!("{} node {}", quoted(self.nodes.last_path(node)), node.0),
            Subject::Handle(id) => match self.handles.get(id) {
                Ok(handle) => format!("{} handle {}", self.describe(Subject::Node(handle.node)), id.0),
                Err(_) => format!("handle {}", id.0),
            },
            Subject::Mount => "the mount".to_owned(),
        }
    }

    /// The agent who opened the subject, or else the one for whom the thread was last found to work.
    pub fn known_agent(&self, thread: Thread, subject: Subject) -> Option<AgentName> {
        let caller = match (subject, self.last_caller) {
            (Subject::Handle(id), _) => self.opener(id)?,
            (_, Some((last, caller))) if last == thread => caller,
            _ => return None,
        };
        self.workspace.roster().name(caller.agent)
    }
}
