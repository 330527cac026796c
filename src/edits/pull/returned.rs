//! Which of the room's uncommitted work comes back with a pull, by way of a branch.
//!
//! That work belongs to the base of a file's merge. Otherwise it would conflict with itself, wherever its author or a
//! teammate has gone on since. It counts only on proof: upstream descends from its commit, or has all its lines, or
//! all of the branch as a reviewer left it.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use mountd::{AgentName, Content, Taken};

use crate::edits::git::merge::{Sides, holds_change, lies_between};
use crate::edits::git::repository::Repository;
use crate::edits::git::tree::Entry;
use crate::edits::share::{Project, Share};
use crate::failure::Result;
use crate::protocol::commits::{CommitQuestion, Past};

/// Each costs a share of the file, and it is one of a branch's last few commits that was merged.
const MOST_TRIED: usize = 30;

pub struct Returned<'a> {
    project: &'a Project<'a>,
    /// The commits on agents' branches that HEAD does not descend from, newest first.
    pending: Vec<Taken>,
    /// The commits that the pull brings, also those that were squashed with a reviewer's.
    incoming: HashSet<String>,
    branches: BTreeSet<String>,
}

impl<'a> Returned<'a> {
    pub fn new(project: &'a Project<'a>, head: Option<&str>, next: &str) -> Result<Self> {
        let repository = project.repository();
        let mut pending: Vec<Taken> = project.ask(CommitQuestion::Recorded)?;
        pending.retain(|taken| taken.branch.is_some());
        let beyond_head = repository
            .commits_beyond(&Vec::from_iter(pending.iter().map(|taken| taken.commit.clone())), head)?;
        pending.retain(|taken| beyond_head.contains(&taken.commit));
        pending.reverse();
        let mut incoming = repository.commits_beyond(&[next.into()], head)?;
        incoming.extend(squashed(repository, &pending, head, next)?);
        let merged = pending.iter().filter(|taken| incoming.contains(&taken.commit));
        let branches = merged.filter_map(|taken| taken.branch.clone()).collect();
        Ok(Self { project, pending, incoming, branches })
    }

    pub fn is_any_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    /// The branches of which work was found to have come back.
    pub fn into_branches(self) -> Vec<String> {
        self.branches.into_iter().collect()
    }

    /// The base with the work that has come back. Our side is the working file at `path`, and theirs upstream's.
    pub fn base(&mut self, path: &Path, past: &Past, sides: Sides<Option<&[u8]>>) -> Option<Vec<u8>> {
        let mut base = sides.base.map(Vec::from);
        let mut candidates = self.by_any_of(&past.provenance.writers);
        // Work that builds on a teammate's has a share only once that is in the base.
        while let Some((index, text)) =
            self.next_returned(path, past, Sides { base: base.as_deref(), ..sides }, &candidates)
        {
            let taken = candidates.remove(index);
            candidates.retain(|older| older.agents != taken.agents);
            self.branches.extend(taken.branch);
            base = Some(text);
        }
        base
    }

    /// Whether upstream has at `path` just what a branch took from the room, where somebody has since replaced
    /// or removed it. This is for what does not merge.
    pub fn is_superseded(&mut self, path: &Path, past: &Past, upstream: &Entry) -> Result<bool> {
        let renamer = past.renamed_to.as_ref().map(|(_, agent)| agent);
        let hands = Vec::from_iter(past.provenance.writers.iter().chain(renamer).cloned());
        for taken in self.by_any_of(&hands) {
            if past.provenance.last_mechanical_change <= taken.until
                && self.project.repository().entries_below(&taken.commit, path)?.get(path) == Some(upstream)
            {
                self.branches.extend(taken.branch);
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn by_any_of(&self, agents: &[AgentName]) -> Vec<Taken> {
        let theirs =
            self.pending.iter().filter(|taken| taken.agents.iter().any(|agent| agents.contains(agent)));
        theirs.take(MOST_TRIED).cloned().collect()
    }

    /// The latest of the candidates that has come back, and the base with it.
    fn next_returned(
        &self,
        path: &Path,
        past: &Past,
        sides: Sides<Option<&[u8]>>,
        candidates: &[Taken],
    ) -> Option<(usize, Vec<u8>)> {
        let committed = sides.base.map_or(Content::Absent, |text| Content::Text(text.into()));
        let [base, working, upstream] = [sides.base, sides.ours, sides.theirs].map(Option::unwrap_or_default);
        let mut found: Option<(usize, Vec<u8>)> = None;
        for (index, taken) in candidates.iter().enumerate() {
            if found.as_ref().is_some_and(|(later, _)| candidates[*later].agents != taken.agents) {
                continue;
            }
            let Ok(Share::Text(text)) = self.project.share_beyond(path, committed.clone(), &taken.into())
            else {
                continue;
            };
            // Work that git or `restore` has taken out of the room comes back as upstream's own.
            let is_wiped =
                past.provenance.last_mechanical_change > taken.until && lies_between(&text, base, working);
            let is_brought = self.incoming.contains(&taken.commit);
            let is_back = !is_wiped && (is_brought || holds_change(upstream, base, &text));
            // Upstream has all lines of a later commit that only took some back, even if it lacks that commit.
            if found.as_ref().is_some_and(|(_, later)| !is_back || holds_change(upstream, &text, later)) {
                break;
            }
            if is_back {
                found = Some((index, text));
            }
            if is_back && is_brought {
                break;
            }
        }
        found
    }
}

/// Those of the `pending` commits beyond which a branch has gone, and all of that branch is new in `next`.
fn squashed(
    repository: &Repository,
    pending: &[Taken],
    head: Option<&str>,
    next: &str,
) -> Result<HashSet<String>> {
    let mut commits = HashSet::new();
    let mut seen = BTreeSet::new();
    for Taken { commit, branch, .. } in pending.iter().take(MOST_TRIED) {
        let Some(branch) = branch.as_ref().filter(|&branch| seen.insert(branch)) else { continue };
        let patterns = [format!("refs/heads/{branch}"), format!("refs/remotes/*/{branch}")];
        let tips = repository.word(
            &[&"for-each-ref", &"--format=%(objectname)", &"--contains", commit, &patterns[0], &patterns[1]],
            &[],
        );
        // git fails if it has dropped the commit.
        let tips = tips.unwrap_or_default();
        // The branch and its remote ones mostly have one tip.
        for tip in BTreeSet::from_iter(tips.lines().filter(|tip| tip != commit)) {
            let was_there = head.map_or(Ok(false), |head| repository.holds_branch(head, tip))?;
            if !was_there && repository.holds_branch(next, tip)? {
                commits.insert(commit.clone());
            }
        }
    }
    Ok(commits)
}
