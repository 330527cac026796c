//! What a commit takes of one file: under which name, with which content and which mode.

use std::fs;
use std::path::{Path, PathBuf};

use mountd::AgentName;

use crate::edits::git::tree::{Entry, Mode, Tree};
use crate::edits::share::{Project, Share};
use crate::failure::Result;
use crate::protocol::commits::{Past, Work};

/// A file in which the agents have had a hand.
pub struct TakenFile {
    /// Its name in the working tree.
    pub path: PathBuf,
    pub past: Past,
    /// What `git add` makes of it.
    pub added: Option<Entry>,
    /// Its name before the commit.
    pub old_path: PathBuf,
    pub old: Option<Entry>,
    /// Its name in the commit. A teammate's rename is left out, like the teammate's edits.
    pub new_path: PathBuf,
    pub new: Option<Entry>,
}

/// The name under which a renamed file is committed.
struct Origin {
    path: PathBuf,
    is_renamed_by_them: bool,
}

pub struct Taker<'a> {
    project: &'a Project<'a>,
    work: &'a Work,
    /// What counts as committed.
    base: &'a Tree,
}

impl<'a> Taker<'a> {
    pub fn new(project: &'a Project<'a>, work: &'a Work, base: &'a Tree) -> Self {
        Self { project, work, base }
    }

    pub fn take(&self, path: &Path, past: Past, added: Option<Entry>) -> Result<TakenFile> {
        let origin = self.origin(path, &past, added.as_ref())?;
        let old_path = origin.as_ref().map_or(path, |origin| &origin.path).to_owned();
        let is_renamed = origin.is_some_and(|origin| origin.is_renamed_by_them);
        let mut file = TakenFile {
            path: path.into(),
            past,
            added,
            old: self.base.get(&old_path).cloned(),
            new_path: if is_renamed { path.into() } else { old_path.clone() },
            old_path,
            new: None,
        };
        let share = if self.is_taken_by_a_rename(&file)? {
            Share::Whole
        } else {
            self.project.share(path, &file.past, file.old.as_ref(), self.work)?
        };
        file.new = self.entry(&file, file.old.as_ref(), share)?;
        Ok(file)
    }

    /// `old` with a share of the file.
    pub fn entry(&self, file: &TakenFile, old: Option<&Entry>, share: Share) -> Result<Option<Entry>> {
        let is_edited = !matches!(share, Share::Nothing);
        let id = match share {
            Share::Nothing => old.map(|old| old.id.clone()),
            Share::Whole => file.added.as_ref().map(|added| added.id.clone()),
            Share::Text(text) => Some(self.project.repository().store_text(&file.new_path, old, &text)?),
            Share::Deleted => None,
        };
        Ok(id.map(|id| Entry { mode: self.mode(file, old, is_edited), id }))
    }

    fn is_theirs(&self, agent: &AgentName) -> bool {
        self.work.agents.contains(agent)
    }

    /// A mode goes with whoever set it. One that came with the file's content goes with that.
    fn mode(&self, file: &TakenFile, old: Option<&Entry>, is_edited: bool) -> Mode {
        let old = old.map(|old| old.mode);
        let Some(Entry { mode: now, .. }) = file.added else { return old.unwrap_or(Mode::Ordinary) };
        let is_of_one_kind = now.is_file() && old.is_none_or(Mode::is_file);
        let is_taken = match &file.past.provenance.mode_change {
            Some((agent, is_executable)) if is_of_one_kind && *is_executable == (now == Mode::Executable) => {
                self.is_theirs(agent)
            }
            _ => is_edited,
        };
        if is_taken { now } else { old.unwrap_or(Mode::Ordinary) }
    }

    /// Whether all that happened at this path is that they renamed a file away from it, or an unchanged one to it.
    fn is_taken_by_a_rename(&self, file: &TakenFile) -> Result<bool> {
        let repository = self.project.repository();
        if !file.past.provenance.writers.is_empty() {
            return Ok(false);
        }
        if !repository.has_file(&file.path) {
            return Ok(file.past.renamed_to.as_ref().is_some_and(|(_, agent)| self.is_theirs(agent)));
        }
        let Some((old, added)) = file.old.as_ref().zip(file.added.as_ref()) else { return Ok(false) };
        if file.old_path == file.new_path || old.id == added.id || !added.mode.is_file() {
            return Ok(false);
        }
        // The new name may have other attributes, and so give another blob.
        Ok(repository.id_of(&file.old_path, &fs::read(repository.on_disk(&file.path))?)? == old.id)
    }

    /// `None` unless the file is committed under an earlier name.
    fn origin(&self, path: &Path, past: &Past, added: Option<&Entry>) -> Result<Option<Origin>> {
        let repository = self.project.repository();
        let mut is_renamed_by_them = false;
        for (name, agent) in &past.earlier_names {
            is_renamed_by_them |= self.is_theirs(agent);
            let name = repository.in_repository(name);
            let Some(earlier) = self.base.get(&name) else { continue };
            let has_held = |entry| self.project.has_held(path, entry);
            let is_origin = match self.base.get(path) {
                None => is_renamed_by_them || !repository.has_file(&name) || has_held(earlier)?,
                // Either the rename is committed, or it has replaced another file.
                Some(here) if name != path => {
                    (is_renamed_by_them && added.is_some_and(|added| added.id == earlier.id))
                        || (has_held(earlier)? && !has_held(here)?)
                }
                Some(_) => false,
            };
            return Ok(if is_origin { Some(Origin { path: name, is_renamed_by_them }) } else { None });
        }
        Ok(self.origin_of_new_file(path, past))
    }

    /// A new file goes where its neighbours are committed, while a teammate's rename of their folder is not.
    fn origin_of_new_file(&self, path: &Path, past: &Past) -> Option<Origin> {
        let by_teammates = past.earlier_names.iter().take_while(|(_, agent)| !self.is_theirs(agent));
        let mut names = by_teammates.map(|(name, _)| self.project.repository().in_repository(name));
        let name = names.find(|name| {
            let mut folders = name.ancestors().zip(path.ancestors());
            let renamed = folders.find(|(old, new)| old.file_name() != new.file_name());
            renamed.is_some_and(|(old, new)| self.is_committed(old) && !self.is_committed(new))
        })?;
        Some(Origin { path: name, is_renamed_by_them: false })
    }

    /// Whether the base has anything at or below `path`.
    fn is_committed(&self, path: &Path) -> bool {
        self.base.range(path.to_owned()..).next().is_some_and(|(first, _)| first.starts_with(path))
    }
}
