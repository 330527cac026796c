//! Uncommitted work that no save in the history stands for: what the folder held before the mount, what was
//! written behind it, and what `gc` has made a part of the first version.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use mountd::{AgentName, without_set_aside};

use crate::edits::share::Project;
use crate::failure::{Failure, Result};
use crate::protocol::Question;
use crate::protocol::commits::Past;

/// Each costs a few runs of git.
const MOST_FILES: usize = 200;
/// Where HEAD is, and was before a few resets.
const FORMER_HEADS: [&str; 5] = ["HEAD", "ORIG_HEAD", "HEAD@{1}", "HEAD@{2}", "HEAD@{3}"];

/// The first file with such work by anybody but `me`, and whose that is.
pub fn first_victim(
    project: &Project,
    me: &AgentName,
    pasts: &BTreeMap<PathBuf, Past>,
) -> Result<Option<(AgentName, PathBuf)>> {
    let user: AgentName = "user".parse().map_err(Failure::internal)?;
    let is_file =
        |path: &Path| project.repository().on_disk(path).symlink_metadata().is_ok_and(|it| it.is_file());
    let suspects = pasts.iter().filter(|(path, past)| !past.provenance.is_plain && is_file(path));
    for (path, past) in suspects.take(MOST_FILES) {
        let victim = if past.hands().all(AgentName::is_outside) {
            is_only_copy(project, path)?.then(|| user.clone())
        } else {
            author_of_new_words(project, path, past, me, &user)?
        };
        if let Some(victim) = victim {
            return Ok(Some((victim, path.clone())));
        }
    }
    Ok(None)
}

/// After `git reset COMMIT` a file differs from HEAD too, but a commit has it.
fn is_only_copy(project: &Project, path: &Path) -> Result<bool> {
    let repository = project.repository();
    let id = repository.word(&[&"hash-object", &"--path", &path, &"--", &repository.on_disk(path)], &[])?;
    for commit in FORMER_HEADS {
        if repository
            .word(&[&"rev-parse", &"--verify", &"-q", &in_commit(commit, path)], &[])
            .is_ok_and(|it| it == id)
        {
            return Ok(false);
        }
    }
    Ok(true)
}

fn in_commit(commit: &str, path: &Path) -> OsString {
    OsString::from_iter([commit.as_ref(), ":".as_ref(), path.as_os_str()])
}

/// Goes by words, which no formatter changes.
fn author_of_new_words(
    project: &Project,
    path: &Path,
    past: &Past,
    me: &AgentName,
    user: &AgentName,
) -> Result<Option<AgentName>> {
    // What git has written into the file is nobody's too.
    if past.provenance.is_indivisible || past.provenance.last_mechanical_change > 0 {
        return Ok(None);
    }
    let mut lines: Vec<(Option<AgentName>, Vec<u8>)> =
        project.client().ask_history(Question::Blame { path: project.in_room(path)? })?;
    let in_force = without_set_aside(&Vec::from_iter(lines.iter().flat_map(|(_, line)| line).copied()));
    let mut new_words: HashSet<&[u8]> = words(&in_force).collect();
    lines.retain(|(author, _)| author.as_ref() != Some(me));

    let repository = project.repository();
    let earlier = past.earlier_names.iter().map(|(name, _)| repository.in_repository(name));
    let names = Vec::from_iter(earlier.chain([path.into()]));
    for (commit, name) in FORMER_HEADS.iter().flat_map(|it| names.iter().map(move |name| (it, name))) {
        lines.retain(|(_, line)| words(line).any(|word| new_words.contains(word)));
        if lines.is_empty() {
            return Ok(None);
        }
        let object = in_commit(commit, name);
        // That commit may lack the file, or not exist.
        let committed = repository.git().run(&[&"cat-file", &"--filters", &object]).unwrap_or_default();
        for word in words(&committed) {
            new_words.remove(word);
        }
    }
    let line = lines.into_iter().find(|(_, line)| words(line).any(|word| new_words.contains(word)));
    Ok(line.map(|(author, _)| author.filter(|author| !author.is_outside()).unwrap_or_else(|| user.clone())))
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}
