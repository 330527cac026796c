//! What an undo makes of the project's files and their names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::difference::Difference;
use super::file_log::{FileLog, Saves, Work};
use super::renames::Rename;
use crate::agent::AgentName;
use crate::change::{Action, Change};
use crate::error::Result;
use crate::filesystem::Filesystem;
use crate::folder::moved;
use crate::history::FileId;
use crate::history::content::Content;
use crate::numbers::ChangeNumber;
use crate::workspace::Class;

type Changes = Vec<(Change, Option<FileId>)>;

/// What to take back.
#[derive(Clone, Copy, Debug)]
pub enum Undo<'a> {
    /// One change, with all else that the same run of git, `restore` or `resolve` did.
    Change(u64),
    /// All that an agent did.
    Agent(&'a AgentName),
}

impl Filesystem {
    /// What an undo makes of the files at or below `scope`, and then the renames that take back
    /// renames, in the order in which to make them.
    #[allow(clippy::type_complexity)]
    pub fn undo(&self, undo: Undo, scope: &Path) -> Result<(Vec<Difference>, Vec<(PathBuf, PathBuf)>)> {
        self.undo_since(undo, ChangeNumber::NONE.get(), scope)
    }

    /// Likewise, but what an agent did up to the change `since` stays.
    #[allow(clippy::type_complexity)]
    pub fn undo_since(
        &self,
        undo: Undo,
        since: u64,
        scope: &Path,
    ) -> Result<(Vec<Difference>, Vec<(PathBuf, PathBuf)>)> {
        let since = ChangeNumber::new(since);
        let (saves, changes) = self.chosen_by(undo, since)?;
        let is_undone = |rename: &Rename| match &saves {
            Saves::Numbered(numbers) => numbers.contains(&rename.change()),
            Saves::By { .. } => {
                matches!(undo, Undo::Agent(name) if *name == rename.agent) && rename.change() > since
            }
        };
        let files = changes.iter().filter_map(|(_, file)| *file).collect();
        let mut differences = self.files_without(files, &saves, scope)?;
        let mut moves = self.renames()?.taking_back(is_undone);
        moves.retain(|(from, to)| from.starts_with(scope) || to.starts_with(scope));
        for (change, file) in changes.iter().filter(|(change, _)| change.action == Action::Delete) {
            let Some(file) = file.filter(|_| change.path.starts_with(scope)) else { continue };
            let Some(beside) = self.displaced_without(file, change, &saves)? else { continue };
            if moves.iter().any(|(from, _)| change.path.starts_with(from)) {
                let follow =
                    |name: PathBuf, (from, to): &(PathBuf, PathBuf)| moved(&name, from, to).unwrap_or(name);
                moves.push((moves.iter().fold(beside.path.clone(), follow), change.path.clone()));
            }
            differences.push(beside);
        }
        differences.sort_by(|a, b| a.path.cmp(&b.path));
        Ok((differences, moves))
    }

    /// The files that an undo would concern, were they not ignored by now. Their history may be out of date.
    #[doc(hidden)]
    pub fn ignored_by_undo(&self, undo: Undo, since: u64, scope: &Path) -> Result<BTreeSet<PathBuf>> {
        let (_, changes) = self.chosen_by(undo, ChangeNumber::new(since))?;
        let is_there_and_plain = |path: &Path| {
            self.with(|workspace| {
                workspace.class(path) == Class::Plain && workspace.folder().metadata(path).is_ok()
            })
        };
        let mut paths = BTreeSet::new();
        for file in changes.iter().filter_map(|(_, file)| *file) {
            let (Some(path), _) = self.path_and_mode(file)? else { continue };
            if path.starts_with(scope) && is_there_and_plain(&path) {
                paths.insert(path);
            }
        }
        Ok(paths)
    }

    fn chosen_by(&self, undo: Undo, since: ChangeNumber) -> Result<(Saves, Changes)> {
        match undo {
            Undo::Change(number) => {
                let number = ChangeNumber::new(number);
                let changes = self.with(|workspace| workspace.store().changes_of_command(number))?;
                let numbers = changes.iter().map(|(change, _)| ChangeNumber::new(change.number));
                Ok((Saves::Numbered(numbers.collect()), changes))
            }
            Undo::Agent(name) => {
                let agent = self.id_of(name)?;
                let changes = self.with(|workspace| workspace.store().changed_files(since, Some(agent)))?;
                Ok((Saves::By { agent, since }, changes))
            }
        }
    }

    /// A deleted file whose path a renamed one has taken. It comes back beside that, until the path is free.
    fn displaced_without(&self, file: FileId, delete: &Change, saves: &Saves) -> Result<Option<Difference>> {
        let (None, mode) = self.path_and_mode(file)? else { return Ok(None) };
        let after = FileLog::read(self, file)?.without(saves, &|| self.grammar(&delete.path))?.after;
        let path = delete.path.with_added_extension(format!("restored-{}", delete.number));
        let is_needed = after != self.content(&delete.path)? && self.content(&path)? == Content::Absent;
        Ok((is_needed && after != Content::Absent)
            .then(|| Difference::new(path, Content::Absent, after, mode)))
    }

    fn files_without(&self, files: BTreeSet<FileId>, saves: &Saves, scope: &Path) -> Result<Vec<Difference>> {
        let mut differences = Vec::new();
        for file in files {
            let (Some(path), mode) = self.path_and_mode(file)? else { continue };
            if !path.starts_with(scope) || self.file_id(&path)?.is_none() {
                continue;
            }
            let log = FileLog::read(self, file)?;
            let Work { before, after, builds_on, lines, .. } = log.without(saves, &|| self.grammar(&path))?;
            // A file that is no text counts as one line.
            let lines_left = lines.len().max(usize::from(!builds_on.is_empty()));
            if before != after || lines_left > 0 {
                let builds_on = self.names_of(builds_on);
                differences.push(Difference {
                    builds_on,
                    lines_left,
                    lines,
                    ..Difference::new(path, before, after, mode)
                });
            }
        }
        Ok(differences)
    }
}
