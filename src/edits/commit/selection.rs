//! Finds all that a commit of some agents' work changes.
//!
//! git says which files differ and what `git add -A` makes of them. A file that is all theirs is taken just so,
//! and only one that teammates changed too is taken apart.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use super::file::{TakenFile, Taker};
use super::unowned::Unowned;
use crate::edits::git::index::Index;
use crate::edits::git::status::{Status, status};
use crate::edits::git::tree::{Changes, Tree, differing};
use crate::edits::share::Project;
use crate::failure::Result;
use crate::protocol::commits::{CommitQuestion, Past, Work};
use crate::system::interrupt;
use crate::text::listed;

pub struct Selection {
    pub files: Vec<TakenFile>,
    /// To the base.
    pub changes: Changes,
    /// All paths that differ from the base, whoever changed them.
    pub differing: Vec<PathBuf>,
    /// What was left out or guessed.
    pub notes: Vec<String>,
}

impl Selection {
    /// `base` is what counts as committed: `head`, and for a branch the work that is on it already.
    pub fn of(project: &Project, work: &Work, head: &Tree, base: &Tree) -> Result<Self> {
        let repository = project.repository();
        let mut statuses = status(repository)?;
        for path in differing(head, base) {
            statuses.entry(path.into()).or_default();
        }
        let pasts = project.pasts(&Vec::from_iter(statuses.keys().map(PathBuf::as_path)))?;
        let is_repository = |path: &Path| statuses[path].is_repository && !repository.has_file(path);
        let is_theirs = |path: &Path, past: &Past| {
            !is_repository(path) && past.hands().any(|hand| work.agents.contains(hand))
        };

        let index = Index::copy(repository)?;
        let to_add = pasts.iter().filter(|(path, past)| is_theirs(path, past) && statuses[*path].is_unstaged);
        index.add(repository, &Vec::from_iter(to_add.map(|(path, _)| path.as_path())))?;
        let added = index.entries()?;

        let merging =
            pasts.iter().filter(|(path, past)| is_theirs(path, past) && !past.provenance.is_indivisible);
        project.fetch(merging.filter_map(|(path, _)| Some((path.as_path(), base.get(path)?))))?;
        let taker = Taker::new(project, work, base);
        let are_alone = alone_since(project, work, &pasts)?.is_some();
        let mut unowned = Unowned::new(project, &work.agents, base, &added, are_alone)?;
        let mut files = Vec::new();
        let mut notes = Vec::new();
        for (path, past) in pasts {
            interrupt::check()?;
            let status = statuses[&path];
            if is_repository(&path) {
                unowned.add_repository(&path, status)?;
            } else if !is_theirs(&path, &past) {
                if past.hands().next().is_none() {
                    unowned.add_file(&path, status, &past);
                }
            } else if is_outside_sparse_checkout(project, &path, status, &added) {
                notes.push(format!(
                    "{} is left out, as git adds nothing outside the sparse checkout.",
                    repository.shown(&path)
                ));
            } else {
                files.push(taker.take(&path, past, added.get(&path).cloned())?);
            }
        }

        let (mut changes, unowned_notes) = unowned.finish();
        notes.extend(unowned_notes);
        notes.extend(note_on_drafts(project, &files));
        changes.extend(changes_of(project, &files));
        changes.retain(|path, entry| base.get(path) != entry.as_ref());
        Ok(Self { files, changes, differing: statuses.into_keys().collect(), notes })
    }

    /// What `git add -A` would stage, if the commit takes all of that.
    pub fn as_everything(&self) -> Option<Changes> {
        let whole = self.files.iter().filter(|file| file.new_path == file.path && file.new == file.added);
        let mut everything = self.changes.clone();
        everything.extend(whole.map(|file| (file.path.clone(), file.added.clone())));
        let is_any_taken_apart = self.files.iter().any(|file| file.new != file.added);
        if is_any_taken_apart || self.differing.iter().any(|path| !everything.contains_key(path)) {
            return None;
        }
        Some(everything)
    }
}

fn changes_of(project: &Project, files: &[TakenFile]) -> Changes {
    let mut changes = Changes::new();
    for file in files {
        // A path is listed under its own name too after a teammate has renamed its file, with nothing to take.
        if file.new != file.old || file.new_path != file.old_path {
            changes.insert(file.new_path.clone(), file.new.clone());
        }
        if file.new_path != file.old_path && !project.repository().has_file(&file.old_path) {
            changes.insert(file.old_path.clone(), None);
        }
    }
    changes
}

/// An edit cannot be committed without the file that it was made in.
fn note_on_drafts(project: &Project, files: &[TakenFile]) -> Option<String> {
    let repository = project.repository();
    let is_draft = |file: &&TakenFile| {
        file.old.is_none()
            && file.new.is_some()
            && file.past.provenance.is_older_than_history
            && repository.last_committed(&file.path) == UNIX_EPOCH
    };
    let drafts = Vec::from_iter(files.iter().filter(is_draft).map(|file| repository.shown(&file.path)));
    if drafts.is_empty() {
        return None;
    }
    Some(format!(
        "taken whole, with uncommitted text of which no history says who wrote it: {}.",
        listed(&drafts, 5)
    ))
}

/// That is the one reason for which `git add` passes over a file that `git status` lists.
fn is_outside_sparse_checkout(project: &Project, path: &Path, status: Status, added: &Tree) -> bool {
    status.is_unstaged && !added.contains_key(path) && project.repository().has_file(path)
}

/// When the agents joined, if nobody else has uncommitted changes or has been in the room since the last commit.
fn alone_since(
    project: &Project,
    work: &Work,
    pasts: &BTreeMap<PathBuf, Past>,
) -> Result<Option<SystemTime>> {
    if pasts.values().flat_map(Past::hands).any(|hand| !work.agents.contains(hand)) {
        return Ok(None);
    }
    let since = project.repository().last_committed(".".as_ref());
    project.ask(CommitQuestion::AloneSince { agents: work.agents.clone(), since })
}
