//! What a command line says about the program behind it.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use super::vendor::Vendor;
use crate::agent::AgentName;

const INTERPRETERS: &str = "node nodejs bun deno python python3 sh bash dash zsh";
/// After one of these, an interpreter's argument is a program's text and no path.
const INLINE_FLAGS: [&str; 3] = ["-c", "-lc", "-e"];
const VIEWERS: &str = "cat nl less more bat batcat";
const EXCERPTERS: &str = "head tail";
const UTILITIES: &str = "sh bash dash zsh fish sed perl awk gawk mawk grep rg ugrep wc sort diff patch \
    jq cp mv dd tee tar rsync find xargs make npm npx cargo prettier eslint rustfmt gofmt black ruff";
/// An editor saves what it loaded, changed, as any tool does.
const EDITORS: &str = "vi vim view vimdiff gvim ex ed nvim nano pico hx helix kak micro editor";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Program {
    Git,
    /// Prints a file for somebody to read.
    Viewer,
    /// Prints a part of a file.
    Excerpter,
    Agentroom,
    /// Known to be no agent's CLI, even if `exec` starts it.
    Utility,
    /// The CLI with this command.
    Vendor(AgentName),
    /// A vendor's process that starts CLIs for any number of terminals.
    Launcher,
    Ide,
    Unknown,
}

impl Program {
    pub fn of(command_line: &[OsString], vendors: &[Vendor]) -> Self {
        let Some((first, arguments)) = command_line.split_first() else { return Self::Unknown };
        let name = command_name(first);
        if let Some(vendor) = vendors.iter().find(|vendor| runs_vendor(&name, arguments, vendor)) {
            if vendor.is_ide() {
                Self::Ide
            } else if vendor.is_launcher_with(arguments) {
                Self::Launcher
            } else {
                Self::Vendor(vendor.command().clone())
            }
        } else if name == "git" || name.starts_with("git-") {
            Self::Git
        } else if is_among(VIEWERS, &name) || (name == "sed" && only_prints(arguments)) {
            Self::Viewer
        } else if is_among(EXCERPTERS, &name) {
            Self::Excerpter
        } else if name == "agentroom" {
            Self::Agentroom
        } else if is_among(UTILITIES, &name) || is_editor(&name) {
            Self::Utility
        } else {
            Self::Unknown
        }
    }

    pub fn is_vendor(&self) -> bool {
        matches!(self, Self::Vendor(_))
    }
}

fn is_among(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|known| known == name)
}

fn is_editor(name: &str) -> bool {
    // Emacs goes by many names: `emacs-nox`, `emacs-30`, and `Emacs` on macOS.
    is_among(EDITORS, name) || name.to_ascii_lowercase().starts_with("emacs")
}

fn runs_vendor(name: &str, arguments: &[OsString], vendor: &Vendor) -> bool {
    let command = vendor.command().as_str();
    // On macOS, an IDE's program has a capital letter.
    if name == command || (vendor.is_ide() && name.eq_ignore_ascii_case(command)) {
        return true;
    }
    script(name, arguments).is_some_and(|script| command_name(script) == command || vendor.has_script(script))
}

/// The file that an interpreter runs.
fn script<'a>(name: &str, arguments: &'a [OsString]) -> Option<&'a OsString> {
    let first = arguments.first()?;
    if !is_among(INTERPRETERS, name) || INLINE_FLAGS.iter().any(|flag| first == flag) {
        return None;
    }
    arguments.iter().find(|word| !word.as_encoded_bytes().starts_with(b"-"))
}

/// `claude` for `/usr/bin/claude.exe`, `bash` for a login shell's `-bash`, `npm` for the title `npm test`.
fn command_name(word: &OsStr) -> String {
    let name = Path::new(word).file_name().unwrap_or_default().to_string_lossy();
    name.trim_start_matches(['.', '-']).split(['.', ' ']).next().unwrap_or_default().to_owned()
}

/// Whether these arguments of `sed` print chosen lines and change no file.
fn only_prints(arguments: &[OsString]) -> bool {
    has_flag(arguments, 'n', "--quiet") && !has_flag(arguments, 'i', "--in-place")
}

fn has_flag(arguments: &[OsString], short: char, long: &str) -> bool {
    arguments.iter().filter_map(|word| word.to_str()).any(|word| {
        let cluster = word.strip_prefix('-').unwrap_or_default();
        let mut letters = cluster.chars().take_while(char::is_ascii_alphabetic);
        word.starts_with(long) || letters.any(|letter| letter == short)
    })
}

#[cfg(test)]
mod tests {
    use super::Program::{self, Excerpter, Git, Unknown, Utility, Viewer};
    use super::Vendor;

    fn cli(command: &str) -> Program {
        Program::Vendor(command.parse().unwrap())
    }

    fn program_of(line: &str, vendors: &[Vendor]) -> Program {
        let words: Vec<_> = line.split(' ').map(Into::into).collect();
        Program::of(&words, vendors)
    }

    #[test]
    fn the_vendors_are_those_that_were_given() {
        let vendors = [Vendor::new("acme".parse().unwrap(), "@acme/cli")];
        assert_eq!(program_of("acme go", &vendors), cli("acme"));
        assert_eq!(program_of("node /lib/@acme/cli/index.js", &vendors), cli("acme"));
        assert_eq!(program_of("claude -p go", &vendors), Unknown);
    }

    #[test]
    fn programs_are_told_apart() {
        for (line, program) in [
            ("/usr/bin/cat f", Viewer),
            ("sed -n 1,20p f", Viewer),
            ("sed -ne 1p f", Viewer),
            ("sed -ni 1p f", Utility),
            ("sed -i.bak -n 1p f", Utility),
            ("sed s/n/i/ f", Utility),
            ("head f", Excerpter),
            ("/usr/lib/git-core/git-stash pop", Git),
            ("claude -p go", cli("claude")),
            ("/opt/bin/.opencode", cli("opencode")),
            ("node --no-warnings /opt/node_modules/@google/gemini-cli/bundle/index.js", cli("gemini")),
            ("node /opt/bin/codex.js exec", cli("codex")),
            ("bash -c claude", Utility),
            ("vim claude.md", Utility),
            ("/usr/bin/vim.basic f", Utility),
            ("nvim --embed f", Utility),
            ("emacs-30.1 -nw f", Utility),
            ("python3 agent.py", Unknown),
        ] {
            assert_eq!(program_of(line, &Vendor::defaults()), program, "{line}");
        }
    }
}
