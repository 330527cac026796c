//! What a command line says about the program behind it.

use std::ffi::{OsStr, OsString};
use std::path::Path;

/// Each vendor CLI's command, and the npm package whose scripts run it.
const VENDORS: [(&str, &str); 4] = [
    ("claude", "/@anthropic-ai/claude-code/"),
    ("codex", "/@openai/codex/"),
    ("gemini", "/@google/gemini-cli/"),
    ("opencode", "/opencode-ai/"),
];
const INTERPRETERS: &str = "node nodejs bun deno python python3 sh bash dash zsh";
const VIEWERS: &str = "cat nl less more bat batcat";
const UTILITIES: &str = "sh bash dash zsh fish sed perl awk gawk mawk grep rg ugrep wc sort diff patch \
    jq cp mv dd tee tar rsync find xargs make npm npx cargo prettier eslint rustfmt gofmt black ruff vi vim nvim nano";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    Git,
    /// Prints a file for somebody to read.
    Viewer,
    /// Prints a part of a file.
    Excerpter,
    Agentroom,
    /// Known to be no agent's CLI, even if `exec` starts it.
    Utility,
    Vendor(&'static str),
    Unknown,
}

impl Program {
    pub fn of(arguments: &[OsString]) -> Self {
        let Some((first, rest)) = arguments.split_first() else { return Self::Unknown };
        let name = command_name(first);
        let is_in = |list: &str| list.split_ascii_whitespace().any(|known| known == name);
        let script = rest
            .iter()
            .find(|word| !word.as_encoded_bytes().starts_with(b"-"))
            .filter(|_| is_in(INTERPRETERS));
        let runs = |&(command, package): &(&str, &str)| {
            name == command
                || script.is_some_and(|script| {
                    let is_inline = rest[0] == "-c" || rest[0] == "-lc" || rest[0] == "-e";
                    !is_inline
                        && (command_name(script) == command || script.to_string_lossy().contains(package))
                })
        };
        if let Some((command, _)) = VENDORS.into_iter().find(runs) {
            Self::Vendor(command)
        } else if name == "git" || name.starts_with("git-") {
            Self::Git
        } else if is_in(VIEWERS)
            || (name == "sed" && has_flag(rest, 'n', "--quiet") && !has_flag(rest, 'i', "--in-place"))
        {
            Self::Viewer
        } else if is_in("head tail") {
            Self::Excerpter
        } else if name == "agentroom" {
            Self::Agentroom
        } else if is_in(UTILITIES) {
            Self::Utility
        } else {
            Self::Unknown
        }
    }
}

/// `claude` for `/usr/bin/claude.exe`, `bash` for a login shell's `-bash`, `npm` for the title `npm test`.
fn command_name(word: &OsStr) -> String {
    let name = Path::new(word).file_name().unwrap_or_default().to_string_lossy();
    name.trim_start_matches(['.', '-']).split(['.', ' ']).next().unwrap_or_default().to_owned()
}

fn has_flag(arguments: &[OsString], short: char, long: &str) -> bool {
    arguments.iter().filter_map(|word| word.to_str()).any(|word| {
        let letters =
            word.strip_prefix('-').unwrap_or_default().chars().take_while(char::is_ascii_alphabetic);
        word.starts_with(long) || { letters }.any(|letter| letter == short)
    })
}

#[cfg(test)]
mod tests {
    use super::Program::{self, *};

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
            ("claude -p go", Vendor("claude")),
            ("/opt/bin/.opencode", Vendor("opencode")),
            ("node --no-warnings /opt/node_modules/@google/gemini-cli/bundle/index.js", Vendor("gemini")),
            ("node /opt/bin/codex.js exec", Vendor("codex")),
            ("bash -c claude", Utility),
            ("vim claude.md", Utility),
            ("python3 agent.py", Unknown),
        ] {
            let arguments: Vec<_> = line.split(' ').map(Into::into).collect();
            assert_eq!(Program::of(&arguments), program, "{line}");
        }
    }
}
