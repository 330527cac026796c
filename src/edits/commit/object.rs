//! Writes a commit as `git commit -m` would: its message, its author and its signature.

use std::ffi::OsStr;

use mountd::AgentName;

use crate::edits::git::repository::Repository;
use crate::failure::{Failure, Result};
use crate::system::git::Git;
use crate::text::listed;

/// The agents are the author, and the user is the committer. `None` leaves the author to git.
pub fn author(agents: &[AgentName]) -> Option<String> {
    match agents {
        [only] if only.is_user() => None,
        _ => Some(listed(agents, 5)),
    }
}

pub fn as_author(git: &Git, agents: &[AgentName]) -> Git {
    author(agents).map_or_else(|| git.clone(), |name| git.with("GIT_AUTHOR_NAME", name))
}

/// A message as `commit.cleanup` leaves it.
pub fn cleaned(repository: &Repository, message: &[u8]) -> Result<Vec<u8>> {
    let git = repository.git();
    let cleaned = match repository.setting("commit.cleanup").as_deref() {
        Some("verbatim") if message.ends_with(b"\n") => message.into(),
        Some("verbatim") => [message, b"\n"].concat(),
        Some("strip") => git.exchange(&[&"stripspace", &"--strip-comments"], message, &[0])?,
        _ => git.exchange(&[&"stripspace"], message, &[0])?,
    };
    if cleaned.trim_ascii().is_empty() {
        return Err(Failure::new("the commit message is empty", "Say what the commit does."));
    }
    Ok(cleaned)
}

/// Returns the commit's hash. No ref moves.
pub fn write(
    repository: &Repository,
    agents: &[AgentName],
    tree: &str,
    parents: &[&str],
    message: &[u8],
) -> Result<String> {
    let mut arguments: Vec<&dyn AsRef<OsStr>> = vec![&"commit-tree", &tree];
    for parent in parents {
        arguments.push(&"-p");
        arguments.push(parent);
    }
    // Unlike `git commit`, this command does not read the setting.
    if repository.setting("commit.gpgSign").is_some_and(|signs| signs == "true") {
        arguments.push(&"-S");
    }
    Ok(as_author(repository.git(), agents).line(&arguments, message)?.display().to_string())
}
