//! A commit that is worked out but not made yet.

use mountd::AgentName;

use super::branch::{Branch, Target};
use super::selection::Selection;
use crate::edits::git::checkout::Head;
use crate::edits::git::index::Index;
use crate::edits::git::repository::{Repository, under_way};
use crate::edits::git::tree::{Changes, Tree};
use crate::edits::share::Project;
use crate::edits::warnings::warnings;
use crate::failure::{Failure, Result};
use crate::path::RoomPath;
use crate::protocol::commits::{CommitQuestion, Work};

pub struct Draft {
    pub work: Work,
    pub head: Option<String>,
    pub head_tree: Tree,
    pub destination: Destination,
    pub selection: Selection,
    /// To the parent.
    pub changes: Changes,
    pub tree: String,
    pub warnings: Vec<String>,
}

pub enum Destination {
    Head,
    Branch(Branch),
    /// HEAD, where the commit also ends a merge or the like. It then holds all that `git add -A` stages.
    Conclusion(Changes),
}

impl Draft {
    pub fn of(project: &Project, agents: &[AgentName], target: Option<&Target>) -> Result<Self> {
        let repository = project.repository();
        let Some(command) = repository.unfinished() else { return Self::of_work(project, agents, target) };
        // Only a commit of everything can end it, and so only if everything is theirs.
        if target.is_none()
            && let Ok(draft) = Self::of_work(project, agents, None)
            && let Some(everything) = draft.selection.as_everything()
        {
            return Ok(Self { destination: Destination::Conclusion(everything), ..draft });
        }
        Err(under_way(command, "nothing was committed"))
    }

    fn of_work(project: &Project, agents: &[AgentName], target: Option<&Target>) -> Result<Self> {
        let repository = project.repository();
        let work: Work = project.ask(CommitQuestion::WorkSoFar { agents: agents.into() })?;
        let head = repository.head();
        let head_tree = repository.tree(head.as_deref())?;
        let mut draft = match target {
            Some(target) => {
                let branch = Branch::find(project, target, head.as_deref())?;
                let base = branch.committed(project, &head_tree)?;
                let mut selection = Selection::of(project, &work, &head_tree, &base)?;
                selection.notes.extend(branch.note());
                selection.notes.extend(branch.note_on_undone(repository, &selection.files, &head_tree)?);
                let changes = branch.carry_over(project, &base, &selection.changes)?;
                let tree = tree_with(repository, branch.start(), &changes)?;
                let destination = Destination::Branch(branch);
                Self { work, head, head_tree, destination, selection, changes, tree, warnings: Vec::new() }
            }
            None => {
                let selection = Selection::of(project, &work, &head_tree, &head_tree)?;
                let changes = selection.changes.clone();
                let tree = tree_with(repository, head.as_deref(), &changes)?;
                let destination = Destination::Head;
                Self { work, head, head_tree, destination, selection, changes, tree, warnings: Vec::new() }
            }
        };
        draft.warnings = draft.find_warnings(project)?;
        Ok(draft)
    }

    pub fn branch(&self) -> Option<&Branch> {
        match &self.destination {
            Destination::Branch(branch) => Some(branch),
            _ => None,
        }
    }

    /// The commit to whose files it adds.
    pub fn parent(&self) -> Option<&str> {
        self.branch().map_or(self.head.as_deref(), Branch::start)
    }

    /// Equal for two drafts of the same commit.
    pub fn state(&self) -> String {
        format!("{}..{}", self.parent().unwrap_or_default(), self.tree)
    }

    /// What the commit changes in the room.
    pub fn paths(&self, repository: &Repository) -> Vec<RoomPath> {
        self.changes.keys().filter_map(|path| repository.in_room(path)).collect()
    }

    /// The HEAD that a hook is to see while the commit's ref should be at `commit`: that ref if it is there.
    pub fn head_at(&self, repository: &Repository, commit: Option<&str>) -> Head {
        let name = self.branch().map_or_else(|| repository.current_ref(), |branch| Some(branch.full_name()));
        match name {
            Some(name) if repository.resolve(&name).as_deref() == commit => Head::Ref(name),
            _ => Head::Detached(commit.unwrap_or_default().into()),
        }
    }

    /// Takes the tree that a hook has staged.
    pub fn amend(&mut self, repository: &Repository, tree: String) -> Result<()> {
        let (_, by_hook) = repository.difference(Some(&self.tree), &tree)?;
        if by_hook.is_empty() {
            return Ok(());
        }
        let paths = Vec::from_iter(by_hook.keys().map(|path| repository.shown(path)));
        self.warnings.push(format!(
            "the pre-commit hook changed {} in the commit. The working files do not have those changes.",
            crate::text::listed(&paths, 5)
        ));
        (_, self.changes) = repository.difference(self.parent(), &tree)?;
        self.tree = tree;
        if self.changes.is_empty() {
            return Err(Failure::new("the pre-commit hook took back all changes", "Nothing was committed."));
        }
        Ok(())
    }

    /// Refuses a commit of nothing, and then too says what was left out.
    fn find_warnings(&self, project: &Project) -> Result<Vec<String>> {
        let repository = project.repository();
        let differing =
            Vec::from_iter(self.selection.differing.iter().filter_map(|path| repository.in_room(path)));
        let notes = &self.selection.notes;
        match warnings(project.client(), &self.work.agents, &differing, &self.paths(repository)) {
            Ok(warnings) => Ok([&warnings[..], notes].concat()),
            Err(failure) if notes.is_empty() => Err(failure),
            Err(failure) => {
                let fix = failure.fix().unwrap_or_default();
                Err(Failure::new(failure.cause(), format!("{fix} Note: {}", notes.join(" Note: "))))
            }
        }
    }
}

fn tree_with(repository: &Repository, commit: Option<&str>, changes: &Changes) -> Result<String> {
    let index = Index::of(repository, commit)?;
    index.change(changes)?;
    index.write_tree()
}
