//! Brings the index up to a new commit, so that all else which was staged stays staged.

use super::file::{TakenFile, Taker};
use crate::edits::git::index::Index;
use crate::edits::git::merge::Sides;
use crate::edits::git::tree::{Changes, Entry, Tree};
use crate::edits::share::Project;
use crate::failure::Result;
use crate::protocol::commits::Work;

/// `changes` lead from `head` to the new commit. Returns the warnings.
pub fn restage(
    project: &Project,
    work: &Work,
    index: &Index,
    head: &Tree,
    changes: &Changes,
    files: &[TakenFile],
) -> Result<Vec<String>> {
    let staged = index.entries()?;
    let is_staged = |path| staged.get(path) != head.get(path);
    let mut updates = changes.clone();
    let mut warnings = Vec::new();
    for file in files {
        let Some(Some(new)) = changes.get(&file.new_path) else { continue };
        // With a rename, what is staged may be under either name.
        let Some(staged_path) = [&file.path, &file.old_path]
            .into_iter()
            .find(|&path| is_staged(path) && staged.contains_key(path))
        else {
            // A teammate's staged delete stays, unless the commit takes the file as it is.
            if is_staged(&file.new_path) && file.new != file.added {
                updates.remove(&file.new_path);
            }
            continue;
        };
        let old = &staged[staged_path];
        let entry = with_commit(project, work, head, file, old, new)?.unwrap_or_else(|| {
            warnings.push(format!(
                "what was staged in {} conflicts with the commit, and is staged no longer. `git show {}` prints it.",
                project.repository().shown(staged_path),
                old.id
            ));
            new.clone()
        });
        if *staged_path == file.path && is_staged(&file.new_path) {
            updates.remove(&file.new_path);
        }
        let path = if *staged_path == file.path { &file.path } else { &file.new_path };
        updates.insert(path.clone(), Some(entry));
    }
    index.change(&updates)?;
    index.refresh()?;
    Ok(warnings)
}

/// A staged entry with all that the commit takes of its file. `None` if the two conflict.
fn with_commit(
    project: &Project,
    work: &Work,
    head: &Tree,
    file: &TakenFile,
    staged: &Entry,
    new: &Entry,
) -> Result<Option<Entry>> {
    let repository = project.repository();
    if repository.holds_change(Some(new), file.old.as_ref(), Some(staged))? {
        return Ok(Some(new.clone()));
    }
    // The history knows which of their edits are staged already, perhaps in an earlier wording.
    if let Ok(share) = project.share(&file.path, &file.past, Some(staged), work)
        && let Some(entry) = Taker::new(project, work, head).entry(file, Some(staged), share)?
    {
        return Ok(Some(entry));
    }
    let sides = Sides { base: file.old.as_ref(), ours: Some(staged), theirs: Some(new) };
    Ok(repository.merge_entries(sides)?.ok().flatten())
}
