//! What the filesystem has to know of a vendor's CLI.

use std::ffi::OsStr;

use gix_glob::wildmatch;

use crate::agent::AgentName;

/// A coding agent's CLI. One that is started without being registered becomes an agent by itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vendor {
    command: AgentName,
    /// The package's folder as it appears within a path.
    package_folder: String,
    checked_suffix: Option<String>,
}

impl Vendor {
    /// The CLI that is run as `command`, or as a script of the npm package `package`. Its agents
    /// are named `command-1`, `command-2` and so on.
    pub fn new(command: AgentName, package: &str) -> Self {
        Self { command, package_folder: format!("/{package}/"), checked_suffix: None }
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
