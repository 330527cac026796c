//! Notes that let the next mount finish what a crash interrupted.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use super::draft::Plan;
use crate::clock::Moment;
use crate::history::content::Content;
use crate::identity::Caller;

#[derive(Serialize, Deserialize)]
pub struct Intent {
    pub path: OsString,
    pub writer: Caller,
    pub time: Moment,
    pub work: Work,
}

#[derive(Serialize, Deserialize)]
pub enum Work {
    /// A `Closed` of format 1, which has no length.
    Draft(u64, Plan),
    /// A save of a new file, which may yet turn out to be a temporary one.
    Created(Content),
    /// The file was removed or replaced. What is at its path afterwards is the writer's doing.
    Vacated,
    Moved(OsString),
    /// A draft that was closed: the file of this number in the folder of drafts.
    Closed {
        number: u64,
        plan: Plan,
        len: u64,
    },
}
