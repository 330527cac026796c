//! The records in the columns of `files.db`, in postcard's wire format. **This module is frozen.**
//!
//! postcard stores no names: a field is known by its place and a variant by its number. So nothing
//! here is ever reordered, retyped or removed. A new variant goes last, and comes with a new format
//! in `MIGRATIONS`. The types in memory convert from and to these, and are free to change.

mod deed;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use self::deed::{Act, Base, Brought, Deed, GitRun, Program};

/// Converts both ways between an enum in memory and the one of the same name here, variant by name.
macro_rules! mirror {
    ($name:ident { $($variant:ident $(($field:ident))?),* }) => {
        impl From<$name> for stored::$name {
            fn from(value: $name) -> Self {
                match value {
                    $($name::$variant $(($field))? => Self::$variant $(($field))?),*
                }
            }
        }

        impl From<stored::$name> for $name {
            fn from(value: stored::$name) -> Self {
                match value {
                    $(stored::$name::$variant $(($field))? => Self::$variant $(($field))?),*
                }
            }
        }
    };
}
pub(crate) use mirror;

/// `files.stamp`.
#[derive(Serialize, Deserialize)]
pub struct Stamp {
    pub inode: u64,
    pub size: u64,
    /// Seconds and nanoseconds.
    pub modified: (i64, i64),
}

/// `versions.entry`. From format 3 on, an [`EntryTail`] may follow it in the same column.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    /// In yrs' v1 encoding.
    pub updates: Vec<serde_bytes::ByteBuf>,
    pub copies: Vec<Copied>,
    pub removed: Vec<Text>,
}

#[derive(Serialize, Deserialize)]
pub struct EntryTail {
    /// For each removed text, the start and end of what stands in its place.
    pub places: Vec<(usize, usize)>,
    pub fingerprint: u64,
    /// The first id of each run, and the one after its last.
    pub removed_again: Vec<(CharId, CharId)>,
}

#[derive(Serialize, Deserialize)]
pub struct Copied {
    pub id: CharId,
    pub len: usize,
    pub origin: CharId,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct CharId {
    pub author: u32,
    pub clock: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Text {
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// The offset and id at which each run of consecutive ids starts.
    pub starts: Vec<(usize, CharId)>,
}

/// `versions.reason`.
#[derive(Serialize, Deserialize)]
pub struct Reason {
    /// A revision.
    pub base: u64,
    pub was_current: bool,
    pub evidence: Evidence,
    pub carried: usize,
    pub kept: Sample,
    pub left_out: Sample,
    pub removed: Sample,
}

#[derive(Serialize, Deserialize)]
pub struct Sample {
    pub count: usize,
    /// Authors and their lines.
    pub first: Vec<(u32, String)>,
}

#[derive(Serialize, Deserialize)]
pub enum Evidence {
    NothingToMerge,
    Unmerged,
    Git,
    Appended,
    Unchanged,
    Outside,
    Alone,
    Opened,
    AnnouncedEdit,
    OnlyRead,
    EarlierRead,
    Reloaded,
    TookBack,
    Insisted,
    Look,
    Joined,
}

/// `seen.seen`.
#[derive(Serialize, Deserialize)]
pub struct Seen {
    pub looked: i64,
    pub view: View,
}

#[derive(Serialize, Deserialize)]
pub enum View {
    /// Formats 1 and 2: the version that stood in the file at this time.
    AtTime(i64),
    Own {
        revision: u64,
        text: Text,
    },
    /// From format 3 on.
    AtRevision(u64),
}

/// `intents.intent`.
#[derive(Serialize, Deserialize)]
pub struct Intent {
    pub path: std::ffi::OsString,
    pub writer: Caller,
    pub time: i64,
    pub work: Work,
}

#[derive(Serialize, Deserialize)]
pub enum Work {
    /// Format 1: a `Closed` without its length.
    Draft(u64, Plan),
    Created(Content),
    Vacated,
    Moved(std::ffi::OsString),
    Closed {
        number: u64,
        plan: Plan,
        len: u64,
    },
}

#[derive(Serialize, Deserialize)]
pub enum Plan {
    Append(u64),
    Patch(u64),
    Rewrite,
    InPlace,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Content {
    Absent,
    Text(#[serde(with = "serde_bytes")] Vec<u8>),
    Blob(#[serde(with = "serde_bytes")] Vec<u8>),
    Unkept,
    Link(#[serde(with = "serde_bytes")] Vec<u8>),
}

#[derive(Serialize, Deserialize)]
pub struct Caller {
    pub agent: u32,
    pub pid: u32,
    pub started: u64,
    pub role: Role,
}

#[derive(Serialize, Deserialize)]
pub enum Role {
    Cli,
    Viewer,
    Git,
    Tool,
    Excerpter,
    Restorer,
}

/// `conflicts.conflict`.
#[derive(Serialize, Deserialize)]
pub struct Conflict {
    pub earlier: Vec<u32>,
    pub later: u32,
    pub subject: Subject,
}

#[derive(Serialize, Deserialize)]
pub enum Subject {
    Lines(Box<Dispute>),
    Deleted,
    Renamed(#[serde(with = "serde_bytes")] Vec<u8>),
}

#[derive(Serialize, Deserialize)]
pub struct Dispute {
    pub in_force: InForce,
    pub standing: Text,
    pub base: Text,
    pub earlier: Text,
    pub later: Text,
    pub comment: Option<Text>,
    /// The lines above and below.
    pub neighbours: (Text, Text),
    pub later_place: Option<(Text, Text)>,
}

#[derive(Serialize, Deserialize)]
pub enum InForce {
    Earlier,
    Later,
    Both,
}

/// `removals.lost`. Agents are given by their numbers.
#[derive(Serialize, Deserialize)]
pub enum Lost {
    /// Edits of a text.
    Edits {
        /// The text as the removal left it or, if that deleted the file, as it was committed.
        #[serde(with = "serde_bytes")]
        base: Vec<u8>,
        edits: Vec<LostEdit>,
        /// Whose work it is that there is a file of this name at all.
        creator: Option<u32>,
    },
    /// A version that does not merge.
    Content { author: u32, content: Content },
    /// That the file was deleted or renamed.
    Deletion {
        author: u32,
        moved_to: Option<std::ffi::OsString>,
        /// The text with which it came back.
        #[serde(with = "serde_bytes")]
        returned: Vec<u8>,
    },
}

/// Whole lines in place of a range of the base.
#[derive(Serialize, Deserialize)]
pub struct LostEdit {
    pub start: usize,
    pub end: usize,
    #[serde(with = "serde_bytes")]
    pub lines: Vec<u8>,
    pub authors: Vec<u32>,
}

/// `removals.missing`. `LostFile` describes the fields.
#[derive(Serialize, Deserialize)]
pub struct Missing {
    pub gone: Gone,
    pub victims: Vec<u32>,
    pub lines: usize,
    pub deletions: usize,
    pub sample: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub enum Gone {
    Lines,
    File,
    Deletion,
    Rename,
}
