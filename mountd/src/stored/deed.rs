//! `outbox.deed`: what was done on a guest. It travels to the home in the same bytes.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use super::{Content, Evidence, Role};

#[derive(Serialize, Deserialize)]
pub struct Deed {
    /// As the guest calls it.
    pub agent: String,
    pub program: Program,
    pub path: OsString,
    pub act: Act,
}

#[derive(Serialize, Deserialize)]
pub struct Program {
    pub role: Role,
    /// The same for all that one process did.
    pub number: i64,
    pub git: Option<GitRun>,
}

#[derive(Serialize, Deserialize)]
pub struct GitRun {
    pub number: i64,
    pub line: String,
    pub is_edit: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Act {
    Save {
        content: Content,
        base: Base,
    },
    Rename {
        to: OsString,
        is_folder: bool,
    },
    Mode(u32),
    /// Makes a folder, or gives it this mode.
    Folder(u32),
    RemoveFolder,
}

#[derive(Serialize, Deserialize)]
pub struct Base {
    #[serde(with = "serde_bytes")]
    pub text: Vec<u8>,
    /// The home's last change that had reached this text.
    pub change: u64,
    pub evidence: Evidence,
    pub is_in_doubt: bool,
    pub brought: Option<Brought>,
}

#[derive(Serialize, Deserialize)]
pub enum Brought {
    Update,
    Reset,
}
