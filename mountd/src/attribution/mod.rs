//! Tells the agents' work apart again: blame, differences, undo, and one agent's share of a commit.
//!
//! Nothing here writes. A caller carries a result out through the mount, which records it.

mod chronicle;
mod forgotten;
mod renames;
mod story;

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use self::chronicle::Chronicle;
pub use self::renames::{Rename, Renames};
pub use self::story::{Chapter, Shape};
use crate::agent::{AgentId, AgentName};
use crate::error::{Error, Result};
use crate::filesystem::Filesystem;
use crate::history::FileId;
use crate::history::content::Content;
use crate::workspace::Class;

const USUAL_MODE: u32 = 0o644;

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
    /// The teammates on whose text `after` builds, although it leaves their work out.
    pub builds_on: Vec<AgentName>,
    /// Their work is in both states instead, since the edits changed their lines.
    pub is_on_top: bool,
    /// How many lines an undo leaves, because a teammate has built on them.
    pub lines_left: usize,
}

/// What to take back.
#[derive(Clone, Copy, Debug)]
pub enum Undo<'a> {
    /// One change, with all else that the same run of git or `restore` did.
    Change(u64),
    /// All that an agent did.
    Agent(&'a AgentName),
}

impl Difference {
    fn new(path: PathBuf, before: Content, after: Content, mode: u32) -> Self {
        Self { path, before, after, mode, builds_on: Vec::new(), is_on_top: false, lines_left: 0 }
    }
}

impl Filesystem {
    pub(crate) fn id_of(&self, name: &AgentName) -> Result<AgentId> {
        self.with(|workspace| workspace.roster().find(name)).ok_or_else(|| Error::UnknownAgent(name.clone()))
    }

    fn ids_of(&self, names: &[AgentName]) -> Result<Vec<AgentId>> {
        names.iter().map(|name| self.id_of(name)).collect()
    }

    fn names_of(&self, agents: BTreeSet<AgentId>) -> Vec<AgentName> {
        self.with(|workspace| agents.into_iter().filter_map(|agent| workspace.roster().name(agent)).collect())
    }

    /// `None` for a path that is plain, or never held a file.
    fn file_id(&self, path: &Path) -> Result<Option<FileId>> {
        self.with(|workspace| {
            let is_file =
                workspace.folder().metadata(path).is_ok_and(|meta| meta.is_file() || meta.is_symlink());
            let is_known = is_file || workspace.store().file_at(path)?.is_some();
            let has_history = is_known && workspace.class(path) != Class::Plain;
            has_history.then(|| workspace.track(path).map(|file| file.id)).transpose()
        })
    }

    fn path_and_mode(&self, file: FileId) -> Result<(Option<PathBuf>, u32)> {
        self.with(|workspace| {
            let (path, last_mode) = workspace.store().whereabouts(file)?;
            let meta = path.as_ref().and_then(|path| workspace.folder().metadata(path).ok());
            Ok((path, meta.map(|meta| meta.mode()).or(last_mode).map_or(USUAL_MODE, |mode| mode & 0o777)))
        })
    }

    /// Whether there is, or ever was, anything at or below `path`.
    pub fn has_ever_had(&self, path: &Path) -> Result<bool> {
        self.with(|workspace| {
            Ok(workspace.folder().pin(path).is_ok() || workspace.store().has_changes_below(path)?)
        })
    }

    /// The permission bits that the file at `path` has, or last had.
    pub fn mode(&self, path: &Path) -> Result<u32> {
        self.file_id(path)?.map_or(Ok(USUAL_MODE), |file| Ok(self.path_and_mode(file)?.1))
    }

    /// Each line of a text file with its author, if that is an agent. `None` if it has no history.
    #[allow(clippy::type_complexity)]
    pub fn blame(&self, path: &Path) -> Result<Option<Vec<(Option<AgentName>, Vec<u8>)>>> {
        let Some(file) = self.file_id(path)? else { return Ok(None) };
        let lines = Chronicle::read(self, file)?.blame()?.into_iter();
        Ok(Some(
            self.with(|workspace| {
                lines.map(|(agent, line)| (workspace.roster().name(agent), line)).collect()
            }),
        ))
    }

    /// How the files at or below `scope` have changed since the change `since`: through `agents`,
    /// or through anybody if there are none. A rename shows at both of its paths.
    pub fn differences(&self, since: u64, agents: &[AgentName], scope: &Path) -> Result<Vec<Difference>> {
        self.differences_from(since, agents, scope, |_| since)
    }

    /// Likewise, but a file whose version of then was dropped starts at its oldest one.
    pub fn kept_differences(
        &self,
        since: u64,
        agents: &[AgentName],
        scope: &Path,
    ) -> Result<Vec<Difference>> {
        self.differences_from(since, agents, scope, |file| since.max(file.kept_from()))
    }

    fn differences_from(
        &self,
        since: u64,
        agents: &[AgentName],
        scope: &Path,
        start: impl Fn(&Chronicle) -> u64,
    ) -> Result<Vec<Difference>> {
        let (ids, renames) = (self.ids_of(agents)?, self.renames()?);
        let counts =
            |rename: &Rename| rename.number > since && (agents.is_empty() || agents.contains(&rename.agent));
        let mut files = BTreeMap::new();
        for agent in ids.iter().copied().map(Some).chain(ids.is_empty().then_some(None)) {
            for (change, file) in self.with(|workspace| {
                workspace.store().changed_files(crate::numbers::ChangeNumber::new(since), agent)
            })? {
                files.extend(file.map(|file| (file, (change.path, change.number - 1))));
            }
        }
        for folder in renames.0.iter().filter(|rename| rename.is_folder && counts(rename)) {
            for path in
                self.with(|workspace| workspace.files_below(&renames.name_now(&folder.to, folder.number)))?
            {
                files.extend(self.file_id(&path)?.map(|file| (file, (path, u64::MAX))));
            }
        }
        let mut found: BTreeMap<PathBuf, Difference> = BTreeMap::new();
        for (file, last_known) in files {
            let (path, mode) = self.path_and_mode(file)?;
            let (name, then) = path.map_or(last_known, |path| (path, u64::MAX));
            let earlier: Vec<_> =
                renames.before(&name, then).take_while(|(_, rename)| rename.number > since).collect();
            let old_name = earlier.last().map_or(&name, |(name, _)| name).clone();
            let new_name =
                if earlier.iter().any(|(_, rename)| counts(rename)) { name } else { old_name.clone() };
            if !old_name.starts_with(scope) && !new_name.starts_with(scope) {
                continue;
            }
            let chronicle = Chronicle::read(self, file)?;
            let since = start(&chronicle);
            let (later_start, (after, needed)) = match agents {
                [] => (None, (chronicle.after(u64::MAX)?, BTreeSet::new())),
                _ => chronicle.only_after(since, &ids)?,
            };
            let empty =
                |path: &PathBuf| Difference::new(path.clone(), Content::Absent, Content::Absent, mode);
            let is_on_top = later_start.is_some();
            let before = later_start.map_or_else(|| chronicle.after(since), Ok)?;
            if before != Content::Absent {
                found.entry(old_name).or_insert_with_key(empty).before = before;
            }
            if after != Content::Absent {
                let difference = found.entry(new_name).or_insert_with_key(empty);
                (difference.after, difference.builds_on) = (after, self.names_of(needed));
                difference.is_on_top = is_on_top;
            }
        }
        Ok(found
            .into_values()
            .filter(|found| found.before != found.after || found.after == Content::Unkept)
            .collect())
    }

    /// What an undo makes of the files at or below `scope`, and then the renames that take back
    /// renames, in the order in which to make them.
    #[allow(clippy::type_complexity)]
    pub fn undo(&self, undo: Undo, scope: &Path) -> Result<(Vec<Difference>, Vec<(PathBuf, PathBuf)>)> {
        self.undo_since(undo, 0, scope)
    }

    /// Likewise, but what an agent did up to the change `since` stays.
    #[allow(clippy::type_complexity)]
    pub fn undo_since(
        &self,
        undo: Undo,
        since: u64,
        scope: &Path,
    ) -> Result<(Vec<Difference>, Vec<(PathBuf, PathBuf)>)> {
        let (agent, changes) = match undo {
            Undo::Change(number) => (
                None,
                self.with(|workspace| {
                    workspace.store().changes_of_command(crate::numbers::ChangeNumber::new(number))
                })?,
            ),
            Undo::Agent(name) => {
                let agent = Some(self.id_of(name)?);
                (
                    agent,
                    self.with(|workspace| {
                        workspace.store().changed_files(crate::numbers::ChangeNumber::new(since), agent)
                    })?,
                )
            }
        };
        let numbers: Vec<u64> =
            changes.iter().map(|(change, _)| change.number).filter(|_| agent.is_none()).collect();
        let mut differences = Vec::new();
        for file in changes.iter().filter_map(|(_, file)| *file).collect::<BTreeSet<_>>() {
            let (Some(path), mode) = self.path_and_mode(file)? else { continue };
            if path.starts_with(scope) && self.file_id(&path)?.is_some() {
                let chronicle = Chronicle::read(self, file)?;
                let (after, lines_left) = match agent {
                    Some(agent) if since > 0 => chronicle.without(None, &chronicle.saves_of(agent, since))?,
                    _ => chronicle.without(agent, &numbers)?,
                };
                let before = chronicle.after(u64::MAX)?;
                differences.push(Difference { lines_left, ..Difference::new(path, before, after, mode) });
            }
        }
        differences.retain(|found| found.before != found.after || found.lines_left > 0);
        differences.sort_by(|a, b| a.path.cmp(&b.path));
        let renames = self.renames()?;
        let is_undone = |rename: &Rename| {
            numbers.contains(&rename.number)
                || matches!(undo, Undo::Agent(name) if *name == rename.agent && rename.number > since)
        };
        let back = |rename: &Rename| {
            (renames.follow(&rename.to, rename.number, |later| !is_undone(later)), rename.from.clone())
        };
        let moves = renames.0.iter().rev().filter(|rename| is_undone(rename)).map(back);
        Ok((
            differences,
            moves
                .filter(|(from, to)| from != to && (from.starts_with(scope) || to.starts_with(scope)))
                .collect(),
        ))
    }

    /// `committed` with the edits that `agents` have made to the file at `path` beyond it. `None` if
    /// `committed` has changes at the same places that the file never had.
    pub fn share(&self, path: &Path, committed: Content, agents: &[AgentName]) -> Result<Option<Difference>> {
        let unchanged = Difference::new(path.into(), committed.clone(), committed.clone(), self.mode(path)?);
        let (ids, Some(file)) = (self.ids_of(agents)?, self.file_id(path)?) else {
            return Ok(Some(unchanged));
        };
        let picked = Chronicle::read(self, file)?.only_onto(committed, &ids)?;
        Ok(picked.map(|(after, needed)| Difference { after, builds_on: self.names_of(needed), ..unchanged }))
    }

    /// Whether `committed`, a text of the file at `path`, has edits that `agent` made after the change `since`.
    pub fn has_edits(&self, path: &Path, committed: &[u8], agent: &AgentName, since: u64) -> Result<bool> {
        let (agent, Some(file)) = (self.id_of(agent)?, self.file_id(path)?) else { return Ok(false) };
        Chronicle::read(self, file)?.shows_in(committed, agent, since)
    }

    /// A text file as `agent` has seen it and as it is, if the two differ.
    pub fn unseen(&self, agent: &AgentName, path: &Path) -> Result<Option<Difference>> {
        let agent = self.id_of(agent)?;
        self.with(|workspace| {
            let history = workspace.history();
            let Some(file) = history.store().file_at(path)? else { return Ok(None) };
            let (seen, now) = (history.seen_text(&file, agent)?, history.content(file.id, file.head)?);
            let is_seen = matches!(now, Content::Text(_) | Content::Absent) && seen == now.text();
            Ok((!is_seen).then(|| Difference::new(path.into(), Content::Text(seen), now, USUAL_MODE)))
        })
    }
}
