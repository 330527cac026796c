//! A program written against all that release 0.1.0 made public. If it no longer compiles, a change
//! has broken somebody's program: mend the change, and leave this file as it is.
#![allow(deprecated, clippy::type_complexity)]

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::io;
use std::panic::UnwindSafe;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use crossbeam_channel::Sender;
use mountd::{
    Action, AgentName, BadAgentName, Change, Chapter, Content, Difference, Error, Filesystem, Findings, Hunk,
    Merge, MountOptions, Notice, Overlap, Presence, Rename, Renames, Replicas, Shape, ToolStep, Undo,
    platform,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

type Result<T> = std::result::Result<T, Error>;
type Plan = (Vec<Difference>, Vec<(PathBuf, PathBuf)>);

/// Each type has the traits that follow it, and can cross threads.
macro_rules! implements {
    ($($type:ty: $($bound:path),+;)+) => {$(
        const _: () = {
            const fn check<T: Send + Sync + Unpin $(+ $bound)+>() {}
            check::<$type>();
        };
    )+};
}

/// The type has these public fields.
macro_rules! has_fields {
    ($($type:ty { $($field:ident: $field_type:ty),+ $(,)? })+) => {$($(
        const _: fn($type) -> $field_type = |value| value.$field;
    )+)+};
}

implements! {
    Action: Copy, Debug, Eq, UnwindSafe;
    AgentName: Clone, Debug, Display, Ord, Hash, Serialize, DeserializeOwned, UnwindSafe;
    AgentName: FromStr<Err = BadAgentName>, TryFrom<String, Error = BadAgentName>;
    BadAgentName: std::error::Error, UnwindSafe;
    Change: Clone, Debug, UnwindSafe;
    Chapter: Debug, UnwindSafe;
    Content: Clone, Debug, Eq, Serialize, DeserializeOwned, UnwindSafe;
    Difference: Debug, UnwindSafe;
    Error: std::error::Error, From<io::Error>, From<rustix::io::Errno>, From<rusqlite::Error>;
    Error: From<postcard::Error>, From<serde_json::Error>;
    Filesystem: Clone;
    Findings: Clone, Debug, Default, Serialize, DeserializeOwned, UnwindSafe;
    Hunk<u8>: Debug, Eq, Serialize, DeserializeOwned, UnwindSafe;
    Merge: Clone, Debug, UnwindSafe;
    MountOptions: Clone, Debug, Default, UnwindSafe;
    Notice: Clone, Debug, UnwindSafe;
    Overlap: Clone, Debug, Eq, Serialize, DeserializeOwned, UnwindSafe;
    Presence: Clone, Debug, UnwindSafe;
    Rename: Debug, UnwindSafe;
    Renames: Debug, UnwindSafe;
    Replicas: Copy, Debug, UnwindSafe;
    Shape: Copy, Debug, Serialize, DeserializeOwned, UnwindSafe;
    ToolStep<PathBuf>: Debug, Eq, Serialize, DeserializeOwned, UnwindSafe;
    Undo<'static>: Copy, Debug, UnwindSafe;
}

has_fields! {
    Change {
        number: u64, time: SystemTime, agent: AgentName, path: PathBuf, action: Action, findings: Findings,
        new_path: Option<PathBuf>,
    }
    Chapter { change: u64, shape: Shape, hunks: Vec<Hunk<Option<AgentName>>> }
    Difference {
        path: PathBuf, before: Content, after: Content, mode: u32, builds_on: Vec<AgentName>, is_on_top: bool,
        lines_left: usize,
    }
    Findings {
        merged_with: Vec<AgentName>, overlaps: Vec<Overlap>, overwritten: Vec<AgentName>,
        removed_by: Option<AgentName>,
    }
    Merge { change: Change, sides: [Vec<u8>; 2], merged: Vec<u8> }
    MountOptions { label: Vec<u8>, allow_other: bool, portable: bool }
    Overlap { line: usize, text: String, doubled: bool }
    Presence { name: AgentName, is_running: bool, last_active: SystemTime }
    Rename { number: u64, agent: AgentName }
    Replicas { count: usize, converged: bool }
}

// What a program can build. A new field would break each of these.
const _: [Action; 3] = [Action::Write, Action::Delete, Action::Rename];
const _: BadAgentName = BadAgentName;
const _: [Content; 2] = [Content::Absent, Content::Unkept];
const _: [fn(Vec<u8>) -> Content; 3] = [Content::Text, Content::Blob, Content::Link];
const _: [fn(io::Error) -> Error; 2] = [Error::Io, Error::Fuse];
const _: fn(rusqlite::Error) -> Error = Error::Store;
const _: fn(PathBuf, String) -> Error = |path, cause| Error::Damaged { path, cause };
const _: fn(PathBuf, u32, u32) -> Error = |path, found, known| Error::TooNew { path, found, known };
const _: fn(String) -> Error = Error::History;
const _: fn() -> Error = || Error::Forgotten;
const _: fn(AgentName) -> Error = Error::UnknownAgent;
const _: fn(PathBuf) -> Error = Error::InUse;
const _: fn(usize, usize, Vec<Vec<(u8, String)>>) -> Hunk<u8> =
    |at, removed, lines| Hunk { at, removed, lines };
const _: [fn(AgentName) -> Notice; 2] = [Notice::Joined, Notice::Left];
const _: fn(Change) -> Notice = Notice::Changed;
const _: fn(Merge) -> Notice = Notice::Merged;
const _: fn(u8, String) -> [ToolStep<u8>; 6] = |path, shown| {
    [
        ToolStep::Starts,
        ToolStep::Edits { path },
        ToolStep::Overwrites { path },
        ToolStep::Read { path, shown: shown.clone() },
        ToolStep::Ran { shown },
        ToolStep::Ends,
    ]
};

// What a program can match without a wildcard. A new variant would break each of these.
const _: fn(Shape) = |(Shape::Text | Shape::Absent | Shape::Other)| ();
const _: fn(Undo) = |(Undo::Change(_) | Undo::Agent(_))| ();
const _: fn(u64, &AgentName) -> [Undo<'_>; 2] = |change, agent| [Undo::Change(change), Undo::Agent(agent)];

const _: fn(&AgentName) -> &str = AgentName::as_str;
const _: [fn(&AgentName) -> bool; 3] = [AgentName::is_user, AgentName::is_outside, AgentName::is_reserved];
const _: fn(Vec<u8>) -> Content = Content::from_bytes;
const _: fn(&Content) -> Option<&[u8]> = Content::bytes;
const _: fn(&Renames, &Path, u64) -> PathBuf = Renames::name_now;
const _: for<'a> fn(&'a Renames, &'a Path, u64) -> Vec<(PathBuf, &'a Rename)> =
    |renames, path, then| renames.before(path, then).collect();

const _: fn(&Path, &[&str]) -> Result<()> = mountd::check_database;
const _: fn(&Path, &[&str]) -> Result<rusqlite::Connection> = mountd::open_database;
const _: fn(&Path) -> io::Result<Option<Vec<u8>>> = mountd::label;
const _: fn(&Path) -> io::Result<()> = mountd::detach;

const _: fn(&Path, &Path, Sender<Notice>) -> Result<Filesystem> = Filesystem::open;
const _: fn(&Path) -> Result<()> = Filesystem::check_store;
const _: fn(&Filesystem, &Path, MountOptions, Box<dyn FnOnce() + Send>) -> Result<()> = Filesystem::mount;
const _: fn(&Filesystem, &Path) -> Result<()> = Filesystem::unmount;
const _: [fn(&Filesystem) -> Result<()>; 2] = [Filesystem::close, Filesystem::settle];
const _: fn(&Filesystem, &AgentName, &[ToolStep<String>]) -> Result<()> = Filesystem::take_steps;
const _: fn(&Filesystem, &AgentName, &Path, Duration) -> Result<bool> = Filesystem::is_working_on;
const _: fn(&Filesystem, u32) -> Result<AgentName> = Filesystem::agent_of;
const _: fn(&Filesystem, u32, &AgentName) -> Result<()> = Filesystem::register;
const _: fn(&Filesystem, u32, &AgentName) -> Result<AgentName> = Filesystem::register_numbered;
const _: fn(&Filesystem, u32) -> Result<()> = Filesystem::unregister;
const _: fn(&Filesystem) -> Vec<Presence> = Filesystem::agents;
const _: fn(&Filesystem, u64) -> Result<Vec<Change>> = Filesystem::changes_from;
const _: fn(&Filesystem, &Path, u64) -> Result<Option<Content>> = Filesystem::content_after;
const _: fn(&Filesystem, &Path) -> Result<Content> = Filesystem::content;
const _: fn(&Filesystem) -> Result<u64> = Filesystem::history_size;
const _: fn(&Filesystem, Duration, u64) -> Result<usize> = Filesystem::forget;
const _: fn(&Filesystem) -> Vec<PathBuf> = Filesystem::unsaved;
const _: fn(&Filesystem, &Path) -> Result<Replicas> = Filesystem::replicas;
const _: fn(&Filesystem, &Path) -> Result<bool> = Filesystem::has_ever_had;
const _: fn(&Filesystem, &Path) -> Result<u32> = Filesystem::mode;
const _: fn(&Filesystem, &Path) -> Result<Option<Vec<(Option<AgentName>, Vec<u8>)>>> = Filesystem::blame;
const _: [fn(&Filesystem, u64, &[AgentName], &Path) -> Result<Vec<Difference>>; 2] =
    [Filesystem::differences, Filesystem::kept_differences];
const _: fn(&Filesystem, Undo, &Path) -> Result<Plan> = Filesystem::undo;
const _: fn(&Filesystem, Undo, u64, &Path) -> Result<Plan> = Filesystem::undo_since;
const _: fn(&Filesystem, &Path, Content, &[AgentName]) -> Result<Option<Difference>> = Filesystem::share;
const _: fn(&Filesystem, &Path, &[u8], &AgentName, u64) -> Result<bool> = Filesystem::has_edits;
const _: fn(&Filesystem, &AgentName, &Path) -> Result<Option<Difference>> = Filesystem::unseen;
const _: fn(&Filesystem, u64, &[AgentName]) -> Result<Vec<PathBuf>> = Filesystem::forgotten;
const _: fn(&Filesystem) -> Result<Renames> = Filesystem::renames;
const _: fn(&Filesystem, u64) -> Result<(Vec<Chapter>, usize)> = Filesystem::story;

// Hidden from the documentation, but the released `agentroom` calls these.
const _: bool = platform::ADOPTS_ORPHANS;
const _: &str = platform::INSTALL_FUSE;
const _: fn() -> io::Result<()> = platform::adopt_orphans;
const _: fn(&[PathBuf]) -> io::Result<()> = platform::cover_folders;
const _: fn(u32) -> Vec<u32> = platform::descendants;
const _: fn(&mut Command) -> &mut Command = platform::die_with_parent;
const _: fn(&io::Error) -> bool = platform::is_dead_mount_error;
const _: fn(i32) -> bool = platform::is_ignored;
const _: fn(&Path) -> io::Result<Option<String>> = platform::mount_source;
const _: fn() -> io::Result<PathBuf> = platform::own_program;
const _: fn(u32) -> Option<u64> = platform::running_since;
const _: fn(&Path) -> io::Result<()> = platform::unmount;
const _: fn(&Path, &str, fn(&Path) -> io::Result<u8>) -> io::Result<u8> = platform::with_short_path;

#[test]
fn the_json_of_the_public_types_still_reads() {
    fn survives<T: Serialize + DeserializeOwned>(json: &str) {
        let value: T = serde_json::from_str(json).unwrap();
        assert_eq!(serde_json::to_string(&value).unwrap(), json);
    }
    survives::<Findings>(
        r#"{"merged_with":["a"],"overlaps":[{"line":1,"text":"t","doubled":true}],"overwritten":["b"],"removed_by":"c"}"#,
    );
    survives::<Vec<Content>>(r#"["Absent",{"Text":[97]},{"Blob":[0]},"Unkept",{"Link":[97]}]"#);
    survives::<Vec<Shape>>(r#"["text","absent","other"]"#);
    survives::<Hunk<Option<AgentName>>>(r#"{"at":0,"removed":1,"lines":[[["a","text"],[null,"more"]]]}"#);
    survives::<Vec<ToolStep<PathBuf>>>(
        r#"["starts",{"edits":{"path":"f"}},{"overwrites":{"path":"f"}},{"read":{"path":"f","shown":"s"}},{"ran":{"shown":"s"}},"ends"]"#,
    );
}
