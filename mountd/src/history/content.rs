//! What a path holds, as far as the history keeps it.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// Text up to this size merges.
pub const MERGE_LIMIT: u64 = 4 << 20;
/// Earlier versions of a file up to this size stay in the history.
pub const KEEP_LIMIT: u64 = 32 << 20;
/// A NUL among this many first bytes makes a file binary, as it does for git.
const SNIFFED: usize = 8000;

/// One version of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Content {
    /// No file was there.
    Absent,
    /// Text that merges.
    Text(#[serde(with = "serde_bytes")] Vec<u8>),
    /// Binary data, or a long text.
    Blob(#[serde(with = "serde_bytes")] Vec<u8>),
    /// A file that was too large to keep, or unreadable.
    Unkept,
    /// The target of a symbolic link.
    Link(#[serde(with = "serde_bytes")] Vec<u8>),
}

/// The kind of a [`Content`], as stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Absent = 0,
    Text = 1,
    Blob = 2,
    Unkept = 3,
    Link = 4,
}

impl Form {
    pub fn from_code(code: u8) -> Result<Self> {
        let form =
            [Self::Absent, Self::Text, Self::Blob, Self::Unkept, Self::Link].get(usize::from(code)).copied();
        form.ok_or_else(|| Error::History(format!("a version has the unknown form {code}")))
    }
}

impl Content {
    /// The content of a regular file with these bytes.
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        match bytes.len() as u64 {
            len if len > KEEP_LIMIT => Self::Unkept,
            len if len > MERGE_LIMIT || is_binary(&bytes) => Self::Blob(bytes),
            _ => Self::Text(bytes),
        }
    }

    pub(crate) fn read(file: &File) -> io::Result<Self> {
        match file.metadata()?.len() {
            len if len > KEEP_LIMIT => Ok(Self::Unkept),
            len => Ok(Self::from_bytes(read_at(file, 0, len as usize)?)),
        }
    }

    pub(crate) fn form(&self) -> Form {
        match self {
            Self::Absent => Form::Absent,
            Self::Text(_) => Form::Text,
            Self::Blob(_) => Form::Blob,
            Self::Unkept => Form::Unkept,
            Self::Link(_) => Form::Link,
        }
    }

    /// Its bytes, if it exists and was kept.
    pub fn bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Text(bytes) | Self::Blob(bytes) | Self::Link(bytes) => Some(bytes),
            Self::Absent | Self::Unkept => None,
        }
    }

    /// What a yrs document holds of it.
    pub(crate) fn text(&self) -> &[u8] {
        if let Self::Text(bytes) = self { bytes } else { &[] }
    }
}

fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(SNIFFED)].contains(&0)
}

pub fn is_mergeable(file: &File) -> io::Result<bool> {
    Ok(file.metadata()?.len() <= MERGE_LIMIT && !is_binary(&read_at(file, 0, SNIFFED)?))
}

/// `len` bytes from `offset` on, or as many as there are.
pub fn read_at(file: &File, offset: u64, len: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; len];
    let mut filled = 0;
    while filled < len {
        match file.read_at(&mut bytes[filled..], offset + filled as u64)? {
            0 => break,
            read => filled += read,
        }
    }
    bytes.truncate(filled);
    Ok(bytes)
}
