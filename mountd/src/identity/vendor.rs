//! What the filesystem has to know of a vendor's CLI.

use std::ffi::{OsStr, OsString};

use gix_glob::wildmatch;

use crate::agent::AgentName;

/// A coding agent's CLI. One that is started without being registered becomes an agent by itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vendor {
    command: AgentName,
    /// The package's folder as it appears within a path.
    package_folder: String,
    checked_suffix: Option<String>,
    is_ide: bool,
    /// The arguments with which it only starts sessions, each as a process.
    launchers: Vec<String>,
    /// Those with which it serves several sessions itself.
    daemons: Vec<String>,
    session_variable: Option<String>,
}

impl Vendor {
    /// The CLI that is run as `command`, or as a script of the npm package `package`. Its agents
    /// are named `command-1`, `command-2` and so on.
    pub fn new(command: AgentName, package: &str) -> Self {
        Self {
            command,
            package_folder: format!("/{package}/"),
            checked_suffix: None,
            is_ide: false,
            launchers: Vec::new(),
            daemons: Vec::new(),
            session_variable: None,
        }
    }

    /// For a CLI that saves by renaming a temporary file, and then takes any other size than the
    /// one it wrote for a failed write. Its first `stat` after a merge is told that size.
    ///
    /// The temporary file's name is that of the target, followed by a match of the glob `suffix`.
    #[must_use]
    pub fn checking_size_after_rename(mut self, suffix: &str) -> Self {
        self.checked_suffix = Some(suffix.to_owned());
        self
    }

    /// For an editor with a model inside. It becomes no agent by itself, and none of its reads is a look.
    #[doc(hidden)]
    #[must_use]
    pub fn being_an_ide(self) -> Self {
        Self { is_ide: true, ..self }
    }

    /// With one of these as its first argument it is no agent, and each CLI that it starts is one.
    #[doc(hidden)]
    #[must_use]
    pub fn launching_sessions_as(self, arguments: &[&str]) -> Self {
        Self { launchers: arguments.iter().map(|&word| word.into()).collect(), ..self }
    }

    /// With one of these as its command, each of its sessions is an agent. It may name the session to the
    /// programs that it starts in an environment variable.
    #[doc(hidden)]
    #[must_use]
    pub fn serving_sessions_as(self, commands: &[&str], variable: Option<&str>) -> Self {
        let daemons = commands.iter().map(|&word| word.into()).collect();
        Self { daemons, session_variable: variable.map(String::from), ..self }
    }

    pub(super) fn is_ide(&self) -> bool {
        self.is_ide
    }

    pub(super) fn is_launcher_with(&self, arguments: &[OsString]) -> bool {
        arguments.first().is_some_and(|first| self.launchers.iter().any(|word| first == word.as_str()))
    }

    pub(super) fn is_daemon_with(&self, arguments: &[OsString]) -> bool {
        arguments.iter().any(|argument| self.daemons.iter().any(|word| argument == word.as_str()))
    }

    pub(super) fn session_variable(&self) -> Option<&str> {
        self.session_variable.as_deref()
    }

    /// For programs that name no vendors. It stays as release 0.1.0 had it.
    pub(crate) fn defaults() -> Vec<Self> {
        let vendor = |command: &str, package| Some(Self::new(command.parse().ok()?, package));
        let claude = vendor("claude", "@anthropic-ai/claude-code");
        let all = [
            claude.map(|claude| claude.checking_size_after_rename(".tmp.[0-9]*.[0-9a-f]*")),
            vendor("codex", "@openai/codex"),
            vendor("gemini", "@google/gemini-cli"),
            vendor("opencode", "opencode-ai"),
        ];
        all.into_iter().flatten().collect()
    }

    pub(super) fn command(&self) -> &AgentName {
        &self.command
    }

    pub(super) fn has_script(&self, script: &OsStr) -> bool {
        script.to_string_lossy().contains(&self.package_folder)
    }

    /// Whether a rename between these names is a save whose size the CLI is about to check.
    pub(crate) fn checks_size_after(&self, temporary: &OsStr, target: &OsStr) -> bool {
        let Some(pattern) = &self.checked_suffix else { return false };
        let suffix = temporary.as_encoded_bytes().strip_prefix(target.as_encoded_bytes());
        suffix
            .is_some_and(|suffix| wildmatch(pattern.as_str().into(), suffix.into(), wildmatch::Mode::empty()))
    }
}

#[cfg(test)]
mod tests {
    use super::Vendor;

    #[test]
    fn only_the_named_kind_of_temporary_file_has_its_size_checked() {
        let unchecking = Vendor::new("acme".parse().unwrap(), "@acme/cli");
        let checking = unchecking.clone().checking_size_after_rename(".new[0-9]*");
        assert!(checking.checks_size_after("a.ts.new42".as_ref(), "a.ts".as_ref()));
        assert!(!checking.checks_size_after("b.ts.new42".as_ref(), "a.ts".as_ref()));
        assert!(!checking.checks_size_after("a.ts.new".as_ref(), "a.ts".as_ref()));
        assert!(!unchecking.checks_size_after("a.ts.new42".as_ref(), "a.ts".as_ref()));
    }
}
