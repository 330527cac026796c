//! Opens that were refused so that the kernel repeats them on another node.
//!
//! The kernel repeats an open once, in the same thread, and passes a second `ESTALE` on to the
//! program. So an open that has been here must never be refused again.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::Path;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use rustix::fs::OFlags;

use super::ids::NodeId;
use crate::identity::{Caller, Thread};

/// A refused open that has not come back by then never will.
const LIFE: Duration = Duration::from_secs(60);

/// What an open needs a node for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Reading,
    Drafting(Caller),
    InPlace,
}

/// How far an open has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attempt {
    First,
    /// Repeated on the node that was chosen for this purpose.
    AfterLookup(Purpose),
    /// Repeated with no lookup, since it has no name, as with `/proc/self/fd/3`.
    OnSameNode,
}

/// An open as the kernel asks for it.
#[derive(Clone, Copy)]
pub struct Asked {
    pub thread: Thread,
    pub node: NodeId,
    pub flags: OFlags,
}

enum Progress {
    Refused,
    /// The kernel is on its way to the file, or has found none.
    LookingUp,
    /// The lookup gave this node. If the file itself is wanted, it was opened then.
    Offered(NodeId, Option<File>),
}

struct Diversion {
    refused: Asked,
    /// The lookup finds the same file under any name, or else another that has replaced it.
    home: NodeId,
    /// More than one if the file has just been renamed, since the open may have meant either.
    names: Vec<OsString>,
    purpose: Purpose,
    progress: Progress,
    since: Instant,
}

impl Diversion {
    fn has_name(&self, name: &OsStr) -> bool {
        self.names.iter().any(|known| known == name)
    }
}

#[derive(Default)]
pub struct Diversions(HashMap<Thread, Diversion>);

impl Diversions {
    pub fn begin(&mut self, refused: Asked, home: NodeId, paths: &[&Path], purpose: Purpose) {
        let names = paths.iter().filter_map(|path| path.file_name()).map(OsString::from).collect();
        let since = Instant::now();
        self.0.insert(
            refused.thread,
            Diversion { refused, home, names, purpose, progress: Progress::Refused, since },
        );
    }

    /// A lookup that finds nothing ends no diversion: the kernel may ask twice, and find a new file.
    pub fn note_lookup(&mut self, thread: Thread, name: &OsStr) {
        if let Some(diversion) = self.0.get_mut(&thread)
            && diversion.has_name(name)
            && matches!(diversion.progress, Progress::Refused)
        {
            diversion.progress = Progress::LookingUp;
        }
    }

    /// What a file is looked up for and with which flags, if that is the repetition of an open.
    pub fn purpose_of_lookup(&self, thread: Thread, home: NodeId, name: &OsStr) -> Option<(Purpose, OFlags)> {
        let diversion = self.0.get(&thread)?;
        let is_repetition = diversion.home == home || diversion.has_name(name);
        is_repetition.then_some((diversion.purpose, diversion.refused.flags))
    }

    pub fn note_offered(&mut self, thread: Thread, node: NodeId, purpose: Purpose, file: Option<File>) {
        if let Some(diversion) = self.0.get_mut(&thread) {
            diversion.purpose = purpose;
            diversion.progress = Progress::Offered(node, file);
        }
    }

    /// Ends the thread's diversion with its next open. Also returns the file that the lookup opened.
    pub fn arrive(&mut self, open: Asked) -> (Attempt, Option<File>) {
        let Some(Diversion { refused, purpose, progress, .. }) = self.0.remove(&open.thread) else {
            return (Attempt::First, None);
        };
        match progress {
            // The refused open has failed on its way, and this is another.
            _ if refused.flags != open.flags => (Attempt::First, None),
            Progress::Offered(node, file) if node == open.node => (Attempt::AfterLookup(purpose), file),
            Progress::Refused if refused.node == open.node => (Attempt::OnSameNode, None),
            _ => (Attempt::First, None),
        }
    }

    /// The thread's open will not be repeated, so its next one must not be taken for that.
    pub fn cancel(&mut self, thread: Thread) {
        self.0.remove(&thread);
    }

    pub fn drop_abandoned(&mut self) {
        self.0.retain(|_, diversion| diversion.since.elapsed() < LIFE);
    }
}
