//! How files have changed since some moment, through some agents or all.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::swap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::file_log::{FileLog, Work};
use super::lookup::USUAL_MODE;
use super::numbered::NumberedLine;
use super::renames::{Rename, Renames};
use crate::agent::{AgentId, AgentName};
use crate::error::Result;
use crate::filesystem::Filesystem;
use crate::history::FileId;
use crate::history::content::Content;
use crate::numbers::ChangeNumber;

/// Two states of one path.
#[derive(Debug)]
#[non_exhaustive]
pub struct Difference {
    /// Relative to the project folder.
    pub path: PathBuf,
    /// The earlier state.
    pub before: Content,
    /// The later state.
    pub after: Content,
    /// The permission bits that the file has, or last had.
    pub mode: u32,
    /// The teammates on whose text `after` builds, although it leaves their work out. For an undo,
    /// those who have built on the lines that it leaves.
    pub builds_on: Vec<AgentName>,
    /// Their work is in both states instead, since the edits changed their lines.
    pub is_on_top: bool,
    /// How many lines an undo leaves, because a teammate has built on them.
    pub lines_left: usize,
    /// The lines of the file in which a share builds on others, or those of `after` that an undo leaves.
    pub lines: Vec<NumberedLine>,
}

impl Difference {
    pub(crate) fn new(path: PathBuf, before: Content, after: Content, mode: u32) -> Self {
        Self {
            path,
            before,
            after,
            mode,
            builds_on: Vec::new(),
            is_on_top: false,
            lines_left: 0,
            lines: Vec::new(),
        }
    }
}

/// Whose changes are asked for, and since when.
struct Query<'a> {
    since: ChangeNumber,
    /// None stands for all.
    agents: &'a [AgentName],
    ids: Vec<AgentId>,
    renames: Renames,
}

/// What a file was called after some change.
struct Name {
    path: PathBuf,
    then: ChangeNumber,
}

struct Concerned {
    tracked: BTreeMap<FileId, Name>,
    /// These only went along with their folder, which begins no history.
    untouched: BTreeSet<PathBuf>,
}

/// What to do about a file whose version of then was dropped.
#[derive(Clone, Copy)]
enum IfDropped {
    Fail,
    StartAtOldest,
}

impl Query<'_> {
    fn includes(&self, rename: &Rename) -> bool {
        rename.change() > self.since && (self.agents.is_empty() || self.agents.contains(&rename.agent))
    }

    /// A file's path at the start, and after those of its renames that are asked for.
    fn old_and_new_path(&self, name: Name) -> (PathBuf, PathBuf) {
        let all = self.renames.before(&name.path, name.then.get());
        let earlier: Vec<_> = all.take_while(|(_, rename)| rename.change() > self.since).collect();
        let old = earlier.last().map_or(&name.path, |(path, _)| path).clone();
        let is_renamed = earlier.iter().any(|(_, rename)| self.includes(rename));
        let new = if is_renamed { name.path } else { old.clone() };
        (old, new)
    }
}

impl Filesystem {
    /// How the files at or below `scope` have changed since the change `since`: through `agents`,
    /// or through anybody if there are none. A rename shows at both of its paths.
    pub fn differences(&self, since: u64, agents: &[AgentName], scope: &Path) -> Result<Vec<Difference>> {
        self.answer(&self.query(since, agents)?, scope, IfDropped::Fail)
    }

    /// Likewise, but a file whose version of then was dropped starts at its oldest one.
    pub fn kept_differences(
        &self,
        since: u64,
        agents: &[AgentName],
        scope: &Path,
    ) -> Result<Vec<Difference>> {
        self.answer(&self.query(since, agents)?, scope, IfDropped::StartAtOldest)
    }

    fn query<'a>(&self, since: u64, agents: &'a [AgentName]) -> Result<Query<'a>> {
        Ok(Query {
            since: ChangeNumber::new(since),
            agents,
            ids: self.ids_of(agents)?,
            renames: self.renames()?,
        })
    }

    fn answer(&self, query: &Query, scope: &Path, if_dropped: IfDropped) -> Result<Vec<Difference>> {
        let Concerned { tracked, untouched } = self.files_concerned(query)?;
        let mut sides = Vec::with_capacity(2 * (tracked.len() + untouched.len()));
        let paths_in_scope = |name: Name| {
            Some(query.old_and_new_path(name))
                .filter(|(old, new)| old.starts_with(scope) || new.starts_with(scope))
        };
        for path in untouched {
            let Some(paths) = paths_in_scope(Name { path: path.clone(), then: ChangeNumber::LATEST }) else {
                continue;
            };
            let content = self.content(&path)?;
            let meta = self.with(|workspace| workspace.folder().metadata(&path));
            let mode = meta.map_or(USUAL_MODE, |meta| meta.mode() & 0o777);
            sides.extend(self.sides_of(Work::standing_alone(content.clone(), content), paths, mode));
        }
        for (file, last_name) in tracked {
            let (path, mode) = self.path_and_mode(file)?;
            let name = path.map_or(last_name, |path| Name { path, then: ChangeNumber::LATEST });
            let Some(paths) = paths_in_scope(name) else { continue };
            let log = FileLog::read(self, file)?;
            let since = match if_dropped {
                IfDropped::Fail => query.since,
                IfDropped::StartAtOldest => query.since.max(log.kept_from()),
            };
            sides.extend(self.sides_of(log.work_after(since, &query.ids)?, paths, mode));
        }
        Ok(joined_by_path(sides))
    }

    /// The file leaves its old path, and arrives at its new one.
    fn sides_of(
        &self,
        work: Work,
        (old, new): (PathBuf, PathBuf),
        mode: u32,
    ) -> impl Iterator<Item = Difference> {
        let leaving = Difference::new(old, work.before, Content::Absent, mode);
        let arriving = Difference {
            builds_on: self.names_of(work.builds_on),
            is_on_top: work.is_on_top,
            ..Difference::new(new, Content::Absent, work.after, mode)
        };
        [leaving, arriving].into_iter().filter(|side| side.before != side.after)
    }

    /// The files that were saved, deleted or renamed, by themselves or with their folder.
    fn files_concerned(&self, query: &Query) -> Result<Concerned> {
        let mut writers: Vec<Option<AgentId>> = query.ids.iter().copied().map(Some).collect();
        if writers.is_empty() {
            writers.push(None);
        }
        let mut files = BTreeMap::new();
        for writer in writers {
            for (change, file) in
                self.with(|workspace| workspace.store().changed_files(query.since, writer))?
            {
                let Some(file) = file else { continue };
                files.insert(
                    file,
                    Name { path: change.path, then: ChangeNumber::new(change.number).previous() },
                );
            }
        }
        let mut untouched = BTreeSet::new();
        for rename in query.renames.iter().filter(|rename| rename.is_folder && query.includes(rename)) {
            let folder = query.renames.name_now(&rename.to, rename.number);
            for path in self.with(|workspace| workspace.files_below(&folder))? {
                if self.with(|workspace| workspace.is_untouched(&path))? {
                    untouched.insert(path);
                } else if let Some(file) = self.file_id(&path)? {
                    files.insert(file, Name { path, then: ChangeNumber::LATEST });
                }
            }
        }
        Ok(Concerned { tracked: files, untouched })
    }
}

fn joined_by_path(mut sides: Vec<Difference>) -> Vec<Difference> {
    sides.sort_by(|a, b| a.path.cmp(&b.path));
    sides.dedup_by(|side, joined| {
        if side.path != joined.path {
            return false;
        }
        if side.after == Content::Absent {
            swap(&mut joined.before, &mut side.before);
        } else {
            swap(&mut joined.after, &mut side.after);
            swap(&mut joined.builds_on, &mut side.builds_on);
            joined.is_on_top = side.is_on_top;
        }
        true
    });
    // Two versions that were too large to keep may well differ.
    sides.retain(|found| found.before != found.after || found.after == Content::Unkept);
    sides
}
