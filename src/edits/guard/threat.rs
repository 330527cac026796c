//! What a git command would do to uncommitted work, by its command line.

use std::ffi::{OsStr, OsString};

use mountd::CommandLine;

use super::words::Words;
use crate::edits::git::status::Status;

/// The commands that can touch uncommitted work, each with its options that take a value.
const WATCHED: [(&str, &str); 19] = [
    ("stash", "-m --message --pathspec-from-file"),
    ("reset", "--pathspec-from-file"),
    ("checkout", "-b -B --orphan --conflict --pathspec-from-file"),
    ("switch", "-c -C --create --force-create --orphan --conflict"),
    ("restore", "-s --source --conflict --pathspec-from-file"),
    ("clean", "-e --exclude"),
    (
        "commit",
        "-m -F -C -c -t --message --file --reuse-message --reedit-message --template --author --date --fixup \
         --squash --trailer --cleanup --pathspec-from-file",
    ),
    ("rm", "--pathspec-from-file"),
    ("mv", ""),
    ("merge", "-m -F -s -X"),
    ("pull", "-s -X"),
    ("rebase", "-s -X -x --onto --exec"),
    ("cherry-pick", "-m -X"),
    ("revert", "-m -X"),
    ("am", ""),
    ("bisect", ""),
    ("read-tree", ""),
    ("checkout-index", "--prefix"),
    // Harmless, but by itself the `reset --hard` with which it fills a new worktree would seem not to be.
    ("worktree", ""),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deed {
    Discard,
    Hide,
    Commit,
    /// A commit whose hook takes unstaged work out of the files while it runs.
    RollBack,
    Switch,
}

/// Which uncommitted changes a command touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Staged,
    /// Of tracked files.
    Unstaged,
    Tracked,
    Untracked,
    All,
}

impl Reach {
    pub fn covers(self, status: Status) -> bool {
        match self {
            Self::Staged => status.is_staged,
            Self::Unstaged => status.is_unstaged && !status.is_untracked,
            Self::Tracked => status.is_staged || !status.is_untracked,
            Self::Untracked => status.is_untracked,
            Self::All => true,
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Threat {
    pub deed: Deed,
    pub reach: Reach,
    /// None stand for the whole repository.
    pub pathspecs: Vec<OsString>,
}

/// What only the repository can say about a command line.
pub trait Facts {
    /// Whether `git checkout` takes this word for a commit or a branch.
    fn is_revision(&self, word: &OsStr) -> bool;
    /// Whether checking it out leaves everybody on their branch.
    fn is_current(&self, word: &OsStr) -> bool;
    /// Whether this command is set to stash what is in its way.
    fn stashes_by_itself(&self, line: &CommandLine) -> bool;
    fn has_hook_that_rolls_back(&self) -> bool;
}

pub fn is_watched(line: &CommandLine) -> bool {
    WATCHED.iter().any(|(command, _)| line.command == *command)
}

pub fn threats(line: &CommandLine, facts: &impl Facts) -> Vec<Threat> {
    let Some((command, with_value)) = WATCHED.into_iter().find(|(command, _)| line.command == *command)
    else {
        return Vec::new();
    };
    let words = Words::parse(&line.words, with_value);
    let first = words.operands.first().and_then(|word| word.to_str());
    let threat = match command {
        _ if words.has("-h --help --dry-run") => None,
        "commit" => return of_commit(&words, facts),
        "stash" => of_stash(&words, first),
        "checkout" => of_checkout(&words, facts),
        "switch" => of_switch(&words, words.has("-c -C --create --force-create --orphan -d --detach"), facts),
        "reset" if words.has("--hard") => Some(everywhere(Deed::Discard, Reach::Tracked)),
        "reset" if words.has("--merge") => Some(everywhere(Deed::Discard, Reach::Staged)),
        "restore" if words.has("-W --worktree") || !words.has("-S --staged") => {
            let reach = if words.has("-s --source -S --staged") { Reach::Tracked } else { Reach::Unstaged };
            Some(Threat { deed: Deed::Discard, reach, pathspecs: words.paths_from(0) })
        }
        "clean" if !words.has("-n -X") => {
            let given = words.paths_from(0);
            let pathspecs = if given.is_empty() { vec![".".into()] } else { given };
            Some(Threat { deed: Deed::Discard, reach: Reach::Untracked, pathspecs })
        }
        // Without force, git itself spares a file that has changes.
        "rm" if words.has("-f --force") && !words.has("-n --cached") => Some(discard(words.paths_from(0))),
        "mv" if words.has("-f --force") && !words.has("-n") => {
            words.paths_from(0).pop().map(|target| Threat { reach: Reach::All, ..discard(vec![target]) })
        }
        "rebase" if words.has("--abort --skip") => Some(discard(Vec::new())),
        "merge" | "cherry-pick" | "revert" | "am" if words.has("--abort --skip") => {
            Some(everywhere(Deed::Discard, Reach::Staged))
        }
        "merge" | "rebase" | "cherry-pick" | "revert" | "am" if words.has("--continue") => {
            Some(everywhere(Deed::Commit, Reach::Staged))
        }
        "merge" | "pull" | "rebase" if !words.has("--no-autostash --quit --edit-todo") => {
            let stashes = words.has("--autostash") || facts.stashes_by_itself(line);
            if stashes { Some(everywhere(Deed::Hide, Reach::Tracked)) } else { None }
        }
        "bisect"
            if !matches!(first, None | Some("log" | "view" | "visualize" | "terms" | "help" | "reset")) =>
        {
            Some(everywhere(Deed::Switch, Reach::All))
        }
        "read-tree" if words.has("-u") && words.has("--reset") => Some(discard(Vec::new())),
        "checkout-index" if words.has("-f --force") && !words.has("--prefix --temp") => {
            Some(Threat { reach: Reach::Unstaged, ..discard(words.paths_from(0)) })
        }
        _ => None,
    };
    Vec::from_iter(threat)
}

fn everywhere(deed: Deed, reach: Reach) -> Threat {
    Threat { deed, reach, pathspecs: Vec::new() }
}

fn discard(pathspecs: Vec<OsString>) -> Threat {
    Threat { deed: Deed::Discard, reach: Reach::Tracked, pathspecs }
}

fn of_stash(words: &Words, first: Option<&str>) -> Option<Threat> {
    let pathspecs = match first {
        Some(
            "pop" | "apply" | "list" | "show" | "drop" | "clear" | "create" | "store" | "export" | "import",
        ) => {
            return None;
        }
        Some("branch") => return Some(everywhere(Deed::Switch, Reach::All)),
        Some("save") => Vec::new(),
        first => words.paths_from(usize::from(first == Some("push"))),
    };
    let reach = match () {
        () if words.has("-u --include-untracked -a --all") => Reach::All,
        () if words.has("-S --staged") => Reach::Staged,
        () => Reach::Tracked,
    };
    Some(Threat { deed: Deed::Hide, reach, pathspecs })
}

fn of_checkout(words: &Words, facts: &impl Facts) -> Option<Threat> {
    let is_revision = |word: &OsString| words.after_dashes.is_some() || facts.is_revision(word);
    let has_revision = words.operands.first().is_some_and(is_revision);
    let pathspecs = words.paths_from(usize::from(has_revision));
    if pathspecs.is_empty() && !words.has("-p --patch --pathspec-from-file") {
        return of_switch(words, words.has("-b -B --orphan -d --detach"), facts);
    }
    let reach = if has_revision { Reach::Tracked } else { Reach::Unstaged };
    Some(Threat { deed: Deed::Discard, reach, pathspecs })
}

fn of_switch(words: &Words, leaves_branch: bool, facts: &impl Facts) -> Option<Threat> {
    if leaves_branch || words.operands.first().is_some_and(|target| !facts.is_current(target)) {
        return Some(everywhere(Deed::Switch, Reach::All));
    }
    if words.has("-f --force --discard-changes") { Some(discard(Vec::new())) } else { None }
}

fn of_commit(words: &Words, facts: &impl Facts) -> Vec<Threat> {
    let pathspecs = words.paths_from(0);
    let mut threats = Vec::new();
    if !words.has("-o --only") && (pathspecs.is_empty() || words.has("-i --include")) {
        threats.push(everywhere(Deed::Commit, Reach::Staged));
    }
    if !pathspecs.is_empty() || words.has("-a --all --pathspec-from-file") {
        threats.push(Threat { deed: Deed::Commit, reach: Reach::Tracked, pathspecs });
    }
    if !words.has("-n --no-verify") && facts.has_hook_that_rolls_back() {
        threats.push(everywhere(Deed::RollBack, Reach::Unstaged));
    }
    threats
}

#[cfg(test)]
mod tests {
    use super::*;

    struct OnMain;

    impl Facts for OnMain {
        fn is_revision(&self, word: &OsStr) -> bool {
            ["main", "side", "HEAD", "-"].iter().any(|known| word == *known)
        }

        fn is_current(&self, word: &OsStr) -> bool {
            word == "main" || word == "HEAD"
        }

        fn stashes_by_itself(&self, line: &CommandLine) -> bool {
            line.command == "rebase"
        }

        fn has_hook_that_rolls_back(&self) -> bool {
            false
        }
    }

    #[test]
    fn a_command_line_says_what_it_would_touch() {
        for (typed, wanted) in [
            ("stash", "Hide Tracked"),
            ("stash -qum pop", "Hide All"),
            ("stash push -m note src", "Hide Tracked src"),
            ("stash -- a b", "Hide Tracked a b"),
            ("stash save some words", "Hide Tracked"),
            ("stash pop", ""),
            ("-C src -c a=b reset -q --har HEAD~", "Discard Tracked"),
            ("reset HEAD a", ""),
            ("checkout .", "Discard Unstaged ."),
            ("checkout side a", "Discard Tracked a"),
            ("checkout -- side", "Discard Unstaged side"),
            ("checkout v1 --", "Switch All"),
            ("checkout -qb new main", "Switch All"),
            ("checkout -", "Switch All"),
            ("checkout main", ""),
            ("checkout -f", "Discard Tracked"),
            ("switch -c main", "Switch All"),
            ("switch --discard-changes main", "Discard Tracked"),
            ("restore --staged .", ""),
            ("restore -SW -s HEAD a", "Discard Tracked a"),
            ("clean -fd -e keep", "Discard Untracked ."),
            ("clean -nd", ""),
            ("clean -fdX", ""),
            ("commit -m -a", "Commit Staged"),
            ("commit -qam text", "Commit Staged, Commit Tracked"),
            ("commit -mall a", "Commit Tracked a"),
            ("commit --amend --allow-empty", "Commit Staged"),
            ("commit -a --dry-run", ""),
            ("rm a", ""),
            ("rm -rf src", "Discard Tracked src"),
            ("pull", ""),
            ("pull --autostash", "Hide Tracked"),
            ("rebase main", "Hide Tracked"),
            ("rebase --no-autostash main", ""),
            ("rebase --abort", "Discard Tracked"),
            ("add -A", ""),
        ] {
            let words = Vec::from_iter(format!("git {typed}").split(' ').map(OsString::from));
            let found = threats(&CommandLine::parse(&words), &OnMain).into_iter().map(|threat| {
                let paths = threat.pathspecs.join(" ".as_ref());
                format!("{:?} {:?} {}", threat.deed, threat.reach, paths.display()).trim_end().to_owned()
            });
            assert_eq!(Vec::from_iter(found).join(", "), wanted, "{typed}");
        }
    }
}
