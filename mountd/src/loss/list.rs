//! The losses as they were last reckoned, and the way to bring one back.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::lost::{Whole, combined};
use crate::agent::{AgentId, AgentName};
use crate::attribution::Difference;
use crate::error::Result;
use crate::filesystem::Filesystem;
use crate::history::content::Content;
use crate::merge::grammar::Fault;
use crate::numbers::ChangeNumber;
use crate::stored;

/// What is missing of the work that one save or one command removed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loss {
    /// The first of its changes of which something is missing.
    pub change: u64,
    /// Who did it.
    pub agent: AgentName,
    /// The git command that did it.
    pub git: Option<String>,
    /// In the order of their changes.
    pub files: Vec<LostFile>,
}

/// What is missing in one file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LostFile {
    /// The change that removed it.
    pub change: u64,
    /// What the file is called now.
    pub path: PathBuf,
    /// What kind of work it is.
    pub gone: Gone,
    /// Whose it is.
    pub victims: Vec<AgentName>,
    /// How many lines that they wrote or changed are missing.
    pub lines: usize,
    /// How many lines that they deleted are back.
    pub deletions: usize,
    /// The first lines of a diff from the file as it is, each behind `+` or `-`.
    pub sample: Vec<String>,
}

/// A kind of work that can be lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gone {
    /// Edits of a text.
    Lines,
    /// The file itself, or a version that does not merge.
    File,
    /// The file is back although it was deleted.
    Deletion,
    /// The file is back under a name that it had given up.
    Rename,
}

stored::mirror!(Gone { Lines, File, Deletion, Rename });

/// What it takes to bring lost work back.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Return {
    /// Each file as it is, and with that work.
    pub differences: Vec<Difference>,
    /// The files in which lines have changed since, so that they get both versions of those.
    pub doubled: Vec<PathBuf>,
    /// The files that parse as they are, and not with that work.
    pub broken: Vec<PathBuf>,
}

impl Filesystem {
    /// The latest first, as of the last call of [`reckon_losses`](Self::reckon_losses).
    pub fn losses(&self) -> Result<Vec<Loss>> {
        let mut by_run: BTreeMap<i64, Loss> = BTreeMap::new();
        for row in self.with(|workspace| workspace.store().losses())? {
            let stored::Missing { gone, victims, lines, deletions, sample } = row.missing;
            let victims = self.names_of(victims.into_iter().map(AgentId).collect());
            let change = row.change.get();
            let first = Loss { change, agent: row.agent, git: row.git, files: Vec::new() };
            let file =
                LostFile { change, path: row.path, gone: gone.into(), victims, lines, deletions, sample };
            by_run.entry(row.run).or_insert(first).files.push(file);
        }
        let mut losses = Vec::from_iter(by_run.into_values());
        losses.sort_by_key(|loss| std::cmp::Reverse(loss.change));
        Ok(losses)
    }

    /// Ends for good the loss that a change is a part of. Returns whether there was one.
    pub fn dismiss_loss(&self, change: u64) -> Result<bool> {
        self.with(|workspace| workspace.history().dismiss_loss(ChangeNumber::new(change)))
    }

    /// The files at or below `scope` with the work that is missing since a change, or since the
    /// command that it was a part of. All later edits stay. A caller writes them through the mount.
    pub fn bring_back(&self, change: u64, scope: &Path) -> Result<Return> {
        let mut planned = Planned { files: self, by_path: BTreeMap::new(), doubled: Vec::new() };
        let mut renames = Vec::new();
        for row in self.with(|workspace| workspace.store().losses_of_run(ChangeNumber::new(change)))? {
            let Some(lost) = self.with(|workspace| workspace.store().lost_by(row.change))? else { continue };
            let (Some(path), _) = self.with(|workspace| workspace.store().whereabouts(row.file))? else {
                continue;
            };
            if !path.starts_with(scope) {
                continue;
            }
            let head = planned.content(&path)?;
            planned.put(&path, lost.put_back(&head, &self.open_comments(&row)?))?;
            if let Some((to, returned)) = lost.rename() {
                renames.push((PathBuf::from(to), returned.to_vec(), head));
            }
        }
        // What was done under the old name meanwhile goes along to the new one.
        for (to, returned, head) in renames {
            match planned.content(&to)? {
                Content::Absent => planned.put(&to, Whole { content: head, is_doubled: false })?,
                Content::Text(moved) if head.text() != returned => {
                    planned.put(&to, combined(&returned, &moved, head.text()))?;
                }
                _ => {}
            }
        }
        let mut differences = Vec::from_iter(planned.by_path.into_values());
        differences.retain(|difference| difference.before != difference.after);
        let broken =
            differences.iter().filter(|it| self.is_broken_by(it)).map(|it| it.path.clone()).collect();
        Ok(Return { differences, doubled: planned.doubled, broken })
    }

    fn is_broken_by(&self, Difference { path, before, after, .. }: &Difference) -> bool {
        let (Content::Text(old), Content::Text(new)) = (before, after) else { return false };
        let fault = self.grammar(path).and_then(|grammar| grammar.fault([old, old], new).ok()?);
        matches!(fault, Some(Fault::Syntax { .. }))
    }
}

/// The files as they will be.
struct Planned<'a> {
    files: &'a Filesystem,
    by_path: BTreeMap<PathBuf, Difference>,
    doubled: Vec<PathBuf>,
}

impl Planned<'_> {
    fn of(&mut self, path: &Path) -> Result<&mut Difference> {
        if !self.by_path.contains_key(path) {
            let now = self.files.content(path)?;
            let unchanged = Difference::new(path.into(), now.clone(), now, self.files.mode(path)?);
            self.by_path.insert(path.into(), unchanged);
        }
        Ok(self.by_path.get_mut(path).expect("it was inserted above"))
    }

    fn content(&mut self, path: &Path) -> Result<Content> {
        Ok(self.of(path)?.after.clone())
    }

    fn put(&mut self, path: &Path, whole: Whole) -> Result<()> {
        self.of(path)?.after = whole.content;
        if whole.is_doubled {
            self.doubled.push(path.into());
        }
        Ok(())
    }
}
