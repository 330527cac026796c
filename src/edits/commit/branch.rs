//! A branch of some agents' own.
//!
//! What is new for a branch is their work beyond HEAD and beyond what its commits took. That is worked out as
//! for a commit on HEAD, and then carried over to the branch as by a cherry-pick. So whatever else the branch
//! holds or lacks, such as a reviewer's commit, stays as it is.

use std::path::{Path, PathBuf};

use mountd::Taken;

use super::file::TakenFile;
use crate::edits::git::merge::{Conflict, Sides};
use crate::edits::git::repository::Repository;
use crate::edits::git::tree::{Changes, Entry, Tree, records};
use crate::edits::share::{Project, Share};
use crate::failure::{Failure, Result};
use crate::protocol::commits::CommitQuestion;
use crate::text::{listed, quoted};

/// So many of a branch's commits are looked for under another hash. Each costs several runs of git.
const MOST_REWRITTEN: usize = 10;

/// Which branch a commit is to go on.
pub struct Target {
    pub name: String,
    /// Where a new branch starts, if not at HEAD.
    pub onto: Option<String>,
}

pub struct Branch {
    name: String,
    /// `None` for a new branch.
    tip: Option<String>,
    /// The commit to whose files the next one adds. It is past the tip if all of the branch has come back.
    start: Option<String>,
    /// The commits by agent that the branch holds and HEAD does not descend from, oldest first.
    taken: Vec<Taken>,
    note: Option<String>,
}

impl Branch {
    pub fn find(project: &Project, target: &Target, head: Option<&str>) -> Result<Self> {
        let repository = project.repository();
        let name = target.name.clone();
        check_usable(repository, &name)?;
        let onto = match &target.onto {
            Some(onto) => Some(repository.resolve(onto).ok_or_else(|| {
                Failure::new(
                    format!("{} names no commit", quoted(onto)),
                    "Give --onto a branch, a tag or a hash.",
                )
            })?),
            None => head.map(String::from),
        };
        let recorded: Vec<Taken> = project.ask(CommitQuestion::Recorded)?;
        let tip = repository.resolve(&full_name(&name));
        let mut branch =
            Self { name, start: tip.clone().or(onto.clone()), tip, taken: Vec::new(), note: None };

        if let Some((tip, onto)) = branch.tip.clone().zip(onto)
            && !repository.is_ancestor(&onto, &tip)
        {
            let given = target.onto.as_deref().unwrap_or("HEAD");
            if recorded.iter().any(|taken| branch.has_had(taken)) && repository.holds_branch(&onto, &tip)? {
                branch.note =
                    Some(format!("{given} has all of {}, so the branch goes on from there.", branch.name));
                branch.start = Some(onto);
            } else if target.onto.is_some() {
                branch.note = Some(format!(
                    "{} exists already, so it goes on from its tip and not from {given}.",
                    branch.name
                ));
            }
        }
        // Once it goes on from HEAD, all that HEAD lacks is new for it, also what its last commit took back.
        if branch.start.as_deref() != head {
            branch.taken = branch.held(repository, recorded, head)?;
        }
        Ok(branch)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn full_name(&self) -> String {
        full_name(&self.name)
    }

    pub fn tip(&self) -> Option<&str> {
        self.tip.as_deref()
    }

    pub fn start(&self) -> Option<&str> {
        self.start.as_deref()
    }

    pub fn note(&self) -> Option<String> {
        self.note.clone()
    }

    /// Says in which of `files` the branch keeps work that git or `restore` has taken out of the room.
    pub fn note_on_undone(
        &self,
        repository: &Repository,
        files: &[TakenFile],
        head: &Tree,
    ) -> Result<Option<String>> {
        let Some(first) = self.taken.first() else { return Ok(None) };
        let mut paths = Vec::new();
        for file in files.iter().filter(|file| file.past.provenance.last_mechanical_change > first.until) {
            let in_head = head.get(&file.old_path);
            if file.old.as_ref() != in_head
                && !repository.holds_change(file.added.as_ref(), in_head, file.new.as_ref())?
            {
                paths.push(repository.shown(&file.path));
            }
        }
        if paths.is_empty() {
            return Ok(None);
        }
        Ok(Some(format!(
            "{} keeps work in {} that git or `restore` has taken out of the room. To drop it, add --agent for whoever ran that.",
            self.name,
            listed(&paths, 5)
        )))
    }

    /// HEAD's tree with the work that the branch holds.
    pub fn committed(&self, project: &Project, head: &Tree) -> Result<Tree> {
        let repository = project.repository();
        let mut tree = head.clone();
        for taken in &self.taken {
            let (before, changes) =
                repository.difference(parent(repository, taken).as_deref(), &taken.commit)?;
            for (path, new) in changes {
                let sides = Sides { base: before.get(&path), ours: tree.get(&path), theirs: new.as_ref() };
                match with_commit(project, &path, sides, taken)? {
                    Some(entry) => tree.insert(path, entry),
                    None => tree.remove(&path),
                };
            }
        }
        Ok(tree)
    }

    /// What the `changes` to `base` come to on this branch.
    pub fn carry_over(&self, project: &Project, base: &Tree, changes: &Changes) -> Result<Changes> {
        let repository = project.repository();
        let start = repository.tree(self.start())?;
        let mut carried = Changes::new();
        let mut conflicts = Vec::new();
        for (path, new) in changes {
            let name = name_in(&start, project, path, base)?;
            let sides = Sides { base: base.get(path), ours: start.get(&name), theirs: new.as_ref() };
            match repository.merge_entries(sides)? {
                Ok(entry) if entry.as_ref() == sides.ours => {}
                Ok(entry) => {
                    carried.insert(name, entry);
                }
                Err(Conflict) => conflicts.push(repository.shown(path)),
            }
        }
        if conflicts.is_empty() {
            return Ok(carried);
        }
        Err(Failure::new(
            format!(
                "{} would differ from HEAD just where the edits are, in {}, so nothing was committed",
                self.name,
                listed(&conflicts, 5)
            ),
            "Bring what differs into the room with `agentroom pull`, or start a new branch at HEAD.",
        ))
    }

    fn has_had(&self, taken: &Taken) -> bool {
        taken.branch.as_ref() == Some(&self.name)
    }

    /// Those of the recorded commits that the branch holds beyond `head`.
    fn held(
        &self,
        repository: &Repository,
        mut recorded: Vec<Taken>,
        head: Option<&str>,
    ) -> Result<Vec<Taken>> {
        let mut tips = Vec::from_iter(self.tip.iter().chain(&self.start).cloned());
        // An amend or a rebase gives a commit another hash. It is then known by its changes, which the
        // branch must have had before the next commit by agent.
        let mut successor = self.tip.clone();
        for taken in recorded.iter().rev().filter(|taken| self.has_had(taken)).take(MOST_REWRITTEN) {
            let Some(later) = &successor else { break };
            let earlier = parent(repository, taken);
            if repository.is_ancestor(&taken.commit, later)
                || (repository.resolve(&taken.commit).is_some()
                    && repository.holds_changes(later, earlier.as_deref(), &taken.commit)?)
            {
                tips.push(taken.commit.clone());
                successor = earlier;
            }
        }
        let commits = repository.commits_beyond(&tips, head)?;
        recorded.retain(|taken| commits.contains(&taken.commit));
        Ok(recorded)
    }
}

/// What a branch calls the file that `base` has at `path`. It may lack a rename that was committed since it began.
fn name_in(branch: &Tree, project: &Project, path: &Path, base: &Tree) -> Result<PathBuf> {
    if branch.contains_key(path) || !base.contains_key(path) {
        return Ok(path.into());
    }
    let earlier = project.pasts(&[path])?.into_values().flat_map(|past| past.earlier_names);
    let mut names = earlier.map(|(name, _)| project.repository().in_repository(&name));
    Ok(names
        .find(|name| branch.contains_key(name) && !base.contains_key(name))
        .unwrap_or_else(|| path.into()))
}

fn full_name(name: &str) -> String {
    format!("refs/heads/{name}")
}

fn parent(repository: &Repository, taken: &Taken) -> Option<String> {
    repository.resolve(&format!("{}^", taken.commit))
}

/// Our entry with the change that a commit by agent made. Where the two do not combine, our entry alone.
fn with_commit(
    project: &Project,
    path: &Path,
    sides: Sides<Option<&Entry>>,
    taken: &Taken,
) -> Result<Option<Entry>> {
    let repository = project.repository();
    // Only the history knows in which order two insertions at one place stand.
    if let Sides { base: Some(base), ours: Some(ours), theirs: Some(theirs) } = sides
        && ours.id != base.id
        && let Ok(Share::Text(text)) =
            project.share_beyond(path, project.working_form(path, Some(ours))?, &taken.into())
    {
        let id = repository.store_text(path, Some(ours), &text)?;
        return Ok(Some(Entry { mode: ours.mode.with_change(base.mode, theirs.mode), id }));
    }
    Ok(repository.merge_entries(sides)?.unwrap_or_else(|Conflict| sides.ours.cloned()))
}

fn check_usable(repository: &Repository, name: &str) -> Result<()> {
    // With `--branch`, git also expands names such as @{-1}.
    if repository.word(&[&"check-ref-format", &"--branch", &name], &[]).ok().as_deref() != Some(name) {
        return Err(Failure::new(
            format!("{} is no name for a branch", quoted(name)),
            "Give one such as work/api.",
        ));
    }
    if repository.current_ref() == Some(full_name(name)) {
        return Err(Failure::new(
            format!("{name} is the room's own branch"),
            "Leave out --branch, or give another name.",
        ));
    }
    let worktrees = repository.git().run(&[&"worktree", &"list", &"--porcelain", &"-z"])?;
    if records(&worktrees).any(|record| record == format!("branch {}", full_name(name)).as_bytes()) {
        return Err(Failure::new(
            format!("{name} is checked out in another worktree, whose files would fall behind"),
            "Switch that worktree to another branch, or give another name.",
        ));
    }
    Ok(())
}
