//! Changes that are in no file's history: submodules, what is only staged, and files that pass straight through.
//! Each is either taken or named.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use mountd::AgentName;

use crate::edits::git::status::Status;
use crate::edits::git::tree::{Changes, Entry, Mode, Tree};
use crate::edits::share::Project;
use crate::failure::Result;
use crate::protocol::commits::{CommitQuestion, Past};
use crate::system::git::Git;
use crate::text::listed;

/// The kernel stamps files by a clock that may lag the true one by a tick.
const TICK: Duration = Duration::from_millis(10);

pub struct Unowned<'a> {
    project: &'a Project<'a>,
    agents: &'a [AgentName],
    base: &'a Tree,
    index: &'a Tree,
    /// All that happened since the last commit is known to be theirs.
    are_alone: bool,
    /// When the first of the agents joined.
    joined: Option<SystemTime>,
    taken: Changes,
    notes: Vec<String>,
    /// The paths that were taken only because the agents were alone.
    guessed: Vec<String>,
    left_staged: Vec<String>,
    left_plain: Vec<String>,
    left_modes: Vec<String>,
}

impl<'a> Unowned<'a> {
    pub fn new(
        project: &'a Project<'a>,
        agents: &'a [AgentName],
        base: &'a Tree,
        index: &'a Tree,
        are_alone: bool,
    ) -> Result<Self> {
        Ok(Self {
            project,
            agents,
            base,
            index,
            are_alone,
            joined: project.ask(CommitQuestion::FirstJoined { agents: agents.into() })?,
            taken: Changes::new(),
            notes: Vec::new(),
            guessed: Vec::new(),
            left_staged: Vec::new(),
            left_plain: Vec::new(),
            left_modes: Vec::new(),
        })
    }

    /// Considers a file in which nobody is known to have had a hand.
    pub fn add_file(&mut self, path: &Path, status: Status, past: &Past) {
        let shown = self.project.repository().shown(path);
        let staged = self.index.get(path);
        if staged == self.base.get(path) {
            // As one that was made while it was still ignored.
            let is_new = status.is_untracked && self.is_changed_since_joining(path);
            if status.is_unstaged && (past.provenance.is_plain || is_new) {
                self.left_plain.push(shown);
            } else if status.is_unstaged && self.has_other_mode(path) {
                self.left_modes.push(shown);
            }
            return;
        }
        let is_in_index_only = match (self.base.get(path), staged) {
            (Some(old), Some(new)) => old.id == new.id,
            (Some(_), None) => self.project.repository().has_file(path),
            // As by `git add -f`. One that is older was staged before they came.
            (None, _) => !self.are_alone || self.is_changed_since_joining(path),
        };
        if !status.is_staged || !is_in_index_only {
            return;
        }
        if self.are_alone && !status.is_unstaged {
            self.taken.insert(path.into(), staged.cloned());
            self.guessed.push(shown);
        } else {
            self.left_staged.push(shown);
        }
    }

    /// Considers a submodule. Its new commit is the work of those who changed its files.
    pub fn add_repository(&mut self, path: &Path, status: Status) -> Result<()> {
        let repository = self.project.repository();
        let shown = repository.shown(path);
        let since = repository.last_committed(path);
        let writers: Vec<AgentName> =
            self.project.ask(CommitQuestion::WritersBelow { path: self.project.in_room(path)?, since })?;
        let (theirs, others): (Vec<_>, Vec<_>) = writers.into_iter().partition(|it| self.agents.contains(it));
        if theirs.is_empty() && !others.is_empty() {
            return Ok(());
        }
        let now = self.checked_out_commit(path);
        if !theirs.is_empty()
            && (status.has_changes_inside || (now.is_none() && repository.on_disk(path).exists()))
        {
            self.notes.push(format!(
                "{shown} is a submodule or another repository, so the edits in it are left out. Commit them there with git first."
            ));
        }
        if now.as_ref() == self.base.get(path) {
            return Ok(());
        }
        if !others.is_empty() {
            self.notes.push(format!(
                "the new commit of the submodule {shown} is left out, since {} changed files in it too. Commit it with git.",
                listed(&others, 5)
            ));
        } else if !theirs.is_empty() {
            self.taken.insert(path.into(), now);
        } else if self.are_alone && status.is_staged {
            self.taken.insert(path.into(), now);
            self.guessed.push(shown);
        } else {
            self.notes.push(format!("the submodule {shown} is left out, since nobody is known to have changed it. Commit it with git."));
        }
        Ok(())
    }

    /// What is taken, and what there is to say.
    pub fn finish(mut self) -> (Changes, Vec<String>) {
        let who = listed(self.agents, 5);
        let lists = [
            (&self.guessed, format!("Taken, since only {who} has worked here since the last commit")),
            (&self.left_staged, "That stays staged".into()),
        ];
        for (paths, outcome) in lists {
            if !paths.is_empty() {
                self.notes.push(format!("it is not known who staged {}. {outcome}.", listed(paths, 5)));
            }
        }
        if !self.left_plain.is_empty() {
            let paths = listed(&self.left_plain, 5);
            self.notes.push(format!(
                "left out, as no history says who wrote it: {paths}. Have git ignore it, or `git add` it."
            ));
        }
        if !self.left_modes.is_empty() {
            let paths = listed(&self.left_modes, 5);
            self.notes.push(format!(
                "left out, as no history says who changed it: the mode of {paths}. Commit it with git."
            ));
        }
        (self.taken, self.notes)
    }

    /// What `git add` would make of a submodule.
    fn checked_out_commit(&self, path: &Path) -> Option<Entry> {
        let folder = self.project.repository().top().join(path);
        if !folder.is_dir() {
            return None;
        }
        if !folder.join(".git").exists() {
            return self.index.get(path).cloned();
        }
        let commit = Git::at(&folder).line(&[&"rev-parse", &"--verify", &"-q", &"HEAD"], &[]).ok()?;
        Some(Entry { mode: Mode::Submodule, id: commit.display().to_string() })
    }

    fn has_other_mode(&self, path: &Path) -> bool {
        let repository = self.project.repository();
        let Some(Entry { mode, .. }) = self.base.get(path) else { return false };
        let Ok(meta) = repository.on_disk(path).symlink_metadata() else { return false };
        meta.is_file()
            && (meta.mode() & 0o100 != 0) != (*mode == Mode::Executable)
            && repository.setting("core.fileMode").is_none_or(|value| value != "false")
    }

    fn is_changed_since_joining(&self, path: &Path) -> bool {
        let Ok(meta) = self.project.repository().on_disk(path).symlink_metadata() else { return false };
        // Unlike the time of modification, this is not kept by `cp -p` or `tar`.
        let changed =
            Duration::new(meta.ctime().try_into().unwrap_or(0), meta.ctime_nsec().try_into().unwrap_or(0));
        self.joined.is_some_and(|joined| UNIX_EPOCH + changed + TICK >= joined)
    }
}
