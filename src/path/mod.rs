//! A path inside the room, and patterns of such paths.

mod pattern;

use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use self::pattern::{Pattern, Target};
use crate::text::{printable, shell_word};

/// Relative to the top of the room, which is `.`.
///
/// In JSON it is a string. A byte that is not UTF-8 is written as U+FFFD and two hex digits, and
/// so are the bytes of a real U+FFFD, which keeps every path distinct.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RoomPath(PathBuf);

const ESCAPE: char = char::REPLACEMENT_CHARACTER;

impl RoomPath {
    /// Drops anything that could lead out of the room.
    pub fn new(path: &Path) -> Self {
        Self(path.components().filter(|part| matches!(part, std::path::Component::Normal(_))).collect())
    }

    pub fn bytes(&self) -> &[u8] {
        self.0.as_os_str().as_bytes()
    }

    pub fn is_within(&self, other: &RoomPath) -> bool {
        self.0.starts_with(&other.0)
    }

    /// Where this is after `from` was renamed to `to`, if that concerns it.
    pub fn moved(&self, from: &RoomPath, to: &RoomPath) -> Option<Self> {
        Some(Self::new(&to.0.join(self.0.strip_prefix(&from.0).ok()?)))
    }

    /// As an argument of a command that is run at the top of the room.
    pub fn as_argument(&self) -> String {
        let guard: &[u8] = if self.bytes().starts_with(b"-") { b"./" } else { b"" };
        shell_word(&[guard, self.bytes()].concat())
    }

    pub fn encode(&self) -> String {
        let escaped =
            |bytes: &[u8]| bytes.iter().map(|byte| format!("{ESCAPE}{byte:02X}")).collect::<String>();
        let chunks = self.bytes().utf8_chunks();
        let text: String = chunks
            .map(|chunk| {
                chunk.valid().replace(ESCAPE, &escaped("\u{fffd}".as_bytes())) + &escaped(chunk.invalid())
            })
            .collect();
        if text.is_empty() { ".".into() } else { text }
    }

    /// The bytes that [`encode`](Self::encode) wrote as `text`.
    pub fn unescape(text: &str) -> PathBuf {
        let mut parts = text.split(ESCAPE);
        let mut bytes = Vec::from(parts.next().unwrap_or_default());
        for part in parts {
            match part
                .split_at_checked(2)
                .and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest)))
            {
                Some((byte, rest)) => bytes.extend([byte].iter().chain(rest.as_bytes())),
                None => bytes.extend(format!("{ESCAPE}{part}").bytes()),
            }
        }
        OsStr::from_bytes(&bytes).into()
    }

    pub fn decode(text: &str) -> Self {
        Self::new(&Self::unescape(text))
    }
}

impl AsRef<Path> for RoomPath {
    fn as_ref(&self) -> &Path {
        &self.0
    }
}

impl fmt::Display for RoomPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&printable(&self.encode()))
    }
}

impl Serialize for RoomPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.encode())
    }
}

impl<'de> Deserialize<'de> for RoomPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|text| Self::decode(&text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_survive_json() {
        for (bytes, json) in [(&b"a b/\xc3\xa9"[..], "a b/é"), (b"caf\xe9", "caf\u{fffd}E9"), (b"", ".")] {
            let path = RoomPath::new(OsStr::from_bytes(bytes).as_ref());
            assert_eq!((path.encode().as_str(), RoomPath::decode(json).bytes()), (json, bytes));
        }
        let lookalike = RoomPath::new("caf\u{fffd}E9".as_ref());
        assert_eq!(RoomPath::decode(&lookalike.encode()), lookalike);
    }

    #[test]
    fn nothing_leads_out_of_the_room() {
        assert_eq!(RoomPath::decode("/../a/./b").encode(), "a/b");
    }
}
