//! An error as a user or a model reads it: what went wrong, and what to do.

mod limit;

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

use mountd::AgentName;
use serde::{Deserialize, Serialize};

pub use self::limit::check_length;
use crate::text::{printable, printable_code};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug, Serialize, Deserialize)]
pub struct Failure {
    cause: String,
    fix: Option<String>,
    /// What it is about, to be shown line by line below it.
    #[serde(default)]
    details: Vec<String>,
    exit_code: u8,
    /// The teammates without whose work it cannot be done.
    #[serde(skip)]
    needed: Box<[AgentName]>,
    #[serde(skip)]
    kind: Option<io::ErrorKind>,
}

impl Failure {
    pub fn new(cause: impl Display, fix: impl Display) -> Self {
        Self { fix: Some(fix.to_string()), ..Self::internal(cause) }
    }

    /// Nothing that the user did, so there is no fix to name.
    pub fn internal(cause: impl Display) -> Self {
        Self {
            cause: cause.to_string(),
            fix: None,
            details: Vec::new(),
            exit_code: 1,
            needed: Box::default(),
            kind: None,
        }
    }

    /// What another run of this program has said on failing.
    pub fn from_output(said: &[u8]) -> Self {
        Self::internal(
            String::from_utf8_lossy(said).trim_start_matches("agentroom: ").trim_end_matches(['.', '\n']),
        )
    }

    pub fn cannot_write(path: &Path, error: impl Display) -> Self {
        Self::new(
            format!("cannot write {}: {error}", path.display()),
            "Check that you may write there, and that the disk has room.",
        )
    }

    /// Says where it happened, such as at which line of a file.
    pub fn within(self, place: impl Display) -> Self {
        Self { cause: format!("{place}: {}", self.cause), ..self }
    }

    pub fn with_details(self, details: Vec<String>) -> Self {
        Self { details, ..self }
    }

    pub fn with_exit_code(self, exit_code: u8) -> Self {
        Self { exit_code, ..self }
    }

    pub fn for_lack_of(self, teammates: Vec<AgentName>) -> Self {
        Self { needed: teammates.into(), ..self }
    }

    pub fn needed(&self) -> &[AgentName] {
        &self.needed
    }

    pub fn cause(&self) -> &str {
        &self.cause
    }

    pub fn fix(&self) -> Option<&str> {
        self.fix.as_deref()
    }

    pub fn exit_code(&self) -> u8 {
        self.exit_code
    }

    /// Whether the reader of the output has gone, as in `agentroom log | head`.
    pub fn is_closed_output(&self) -> bool {
        self.kind == Some(io::ErrorKind::BrokenPipe)
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.", printable(&self.cause))?;
        if let Some(fix) = &self.fix {
            write!(f, " {}", printable(fix))?;
        }
        self.details.iter().try_for_each(|line| write!(f, "\n  {}", printable_code(line.as_bytes())))
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self { kind: Some(error.kind()), ..Self::internal(error) }
    }
}

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        mountd::Error::from(error).into()
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self { kind: error.io_error_kind(), ..Self::internal(error) }
    }
}

impl From<postcard::Error> for Failure {
    fn from(error: postcard::Error) -> Self {
        Self::internal(error)
    }
}

impl From<mountd::Error> for Failure {
    fn from(error: mountd::Error) -> Self {
        use mountd::Error::{Damaged, Forgotten, Fuse, InUse, Store, TooNew, UnknownAgent};
        let fix = match &error {
            Damaged { .. } => {
                "Your files in the project folder are not affected. Restore the store's folder from a backup, \
                 or move it away to begin a new history."
            }
            TooNew { .. } => "Upgrade agentroom, or pass another --state folder.",
            InUse(_) => "It is mounted already: use that mount, or run `agentroom unmount` in it first.",
            Fuse(cause) => mountd::platform::advice_on_refusal(cause),
            Forgotten => "Give a later event.",
            UnknownAgent(_) => "`agentroom log` shows the names.",
            Store(_) => "Check that the disk of the state folder has room, and that you may write to it.",
            _ => return Self::internal(error),
        };
        Self::new(error, fix)
    }
}
