//! The parts from which an adapter builds the start of its CLI.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{SERVER, Vendor};
use crate::failure::{Failure, Result};
use crate::mcp::Tools;
use crate::system::scratch::scratch;
use crate::text::shell_word;

/// How long a CLI waits for a hook. The hook gives up on the daemon well before that.
pub const HOOK_TIMEOUT: Duration = Duration::from_secs(5);

/// How long a CLI waits for a tool of the room: longer than `room_wait` can be told to.
pub const TOOL_TIMEOUT: Duration = Duration::from_secs(660);

/// How much of the room an agent gets. Its saves are merged in the same way whatever this says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::Args)]
pub struct Access {
    #[arg(long, hide = true, value_enum, default_value_t)]
    pub tools: Tools,
    /// Hooks tell the model nothing
    #[arg(long, hide = true)]
    pub no_news: bool,
}

impl Access {
    pub(super) fn options(self) -> impl Iterator<Item = &'static str> {
        self.tools.option().into_iter().chain(self.hook_option())
    }

    fn hook_option(self) -> Option<&'static str> {
        if self.no_news { Some("--no-news") } else { None }
    }
}

/// This program, as a CLI's configuration names it.
pub struct Agentroom {
    pub(super) path: String,
    pub(super) access: Access,
}

impl Agentroom {
    pub fn locate(access: Access) -> Result<Self> {
        Ok(Self { path: as_text(&std::env::current_exe()?)?.into(), access })
    }

    /// The arguments that start the MCP server, unless the agent gets no tools.
    pub(super) fn server_arguments(&self) -> Option<Vec<&'static str>> {
        let tools = self.access.tools;
        if tools == Tools::None {
            return None;
        }
        Some(["mcp"].into_iter().chain(tools.option()).collect())
    }

    pub(super) fn hook_arguments(&self, vendor: &dyn Vendor) -> Vec<&'static str> {
        ["hook", vendor.name()].into_iter().chain(self.access.hook_option()).collect()
    }

    /// The list of MCP servers in the form that most CLIs share, with a CLI's own `settings` for ours.
    pub(super) fn servers(&self, settings: &Value) -> Value {
        let server = |arguments: Vec<&str>| {
            let mut server = settings.clone();
            server["command"] = json!(self.path);
            server["args"] = json!(arguments);
            (SERVER, server)
        };
        json!({"mcpServers": Value::from_iter(self.server_arguments().map(server))})
    }

    pub(super) fn hook_command(&self, vendor: &dyn Vendor) -> String {
        format!("{} {}", shell_word(self.path.as_bytes()), self.hook_arguments(vendor).join(" "))
    }

    /// The hooks in the form that most CLIs share, but for the timeout's unit.
    pub(super) fn hooks(&self, vendor: &dyn Vendor, timeout: impl Into<u128>) -> Value {
        let command = self.hook_command(vendor);
        let groups = json!([{"hooks": [{"type": "command", "command": command, "timeout": timeout.into()}]}]);
        vendor.events().iter().map(|&(event, _)| (event, groups.clone())).collect()
    }
}

/// The arguments and the environment with which a program starts.
pub struct Launch {
    pub arguments: Vec<OsString>,
    pub environment: Vec<(&'static str, OsString)>,
    folder: Option<TempDir>,
    rescue: Option<Box<dyn FnOnce() -> Result<()> + Send + Sync>>,
}

impl Launch {
    pub fn new(arguments: &[OsString]) -> Self {
        Self { arguments: arguments.into(), environment: Vec::new(), folder: None, rescue: None }
    }

    /// The arguments before any `--`. One that is not UTF-8 is no option, and stands as empty.
    pub(super) fn options(&self) -> impl Iterator<Item = &str> {
        self.arguments.iter().map(|word| word.to_str().unwrap_or_default()).take_while(|&word| word != "--")
    }

    /// `words` has a space between them.
    pub(super) fn starts_with_one_of(&self, words: &str) -> bool {
        self.options().next().is_some_and(|first| words.split_whitespace().any(|word| word == first))
    }

    pub(super) fn insert(&mut self, at: usize, arguments: impl IntoIterator<Item = String>) {
        self.arguments.splice(at..at, arguments.into_iter().map(OsString::from));
    }

    /// Appends options, given with a space between them.
    pub(super) fn append(&mut self, options: &str) {
        self.arguments.extend(options.split(' ').map(OsString::from));
    }

    /// A folder that only the user can enter, and that lasts as long as the program.
    pub(super) fn folder(&mut self) -> Result<&Path> {
        let folder = self.folder.take().map_or_else(scratch, Ok)?;
        Ok(self.folder.insert(folder).path())
    }

    /// Writes a file into the [`folder`](Self::folder).
    pub(super) fn file(&mut self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.folder()?.join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(&path, text)?;
        Ok(path)
    }

    /// Has `rescue` take what is worth keeping from the folder before that is removed.
    pub(super) fn before_removal(&mut self, rescue: impl FnOnce() -> Result<()> + Send + Sync + 'static) {
        self.rescue = Some(Box::new(rescue));
    }

    /// Tidies up after the program's end. If something could not be rescued, the folder stays.
    pub fn finish(self) -> Result<()> {
        let rescued = self.rescue.map_or(Ok(()), |rescue| rescue());
        if let Some(mut folder) = self.folder {
            folder.disable_cleanup(rescued.is_err());
        }
        rescued
    }
}

/// JSON and TOML have no way to write a path that is not UTF-8.
pub fn as_text(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| {
        Failure::new(format!("{path:?} cannot stand in a CLI's configuration"), "Use a path that is UTF-8.")
    })
}
