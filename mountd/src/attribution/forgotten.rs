//! Whose saves gc has dropped. The list of changes is kept whole, so it still tells.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::agent::AgentName;
use crate::error::Result;
use crate::filesystem::Filesystem;
use crate::numbers::ChangeNumber;

impl Filesystem {
    /// The files that have lost saves which `agents`, or anybody if there are none, made after the
    /// change `since`.
    pub fn forgotten(&self, since: u64, agents: &[AgentName]) -> Result<Vec<PathBuf>> {
        let since = ChangeNumber::new(since);
        let is_dropped = |file, change| self.with(|workspace| workspace.store().has_forgotten(file, change));
        let mut trimmed = BTreeSet::new();
        for (_, file) in self.with(|workspace| workspace.store().changed_files(since, None))? {
            if let Some(file) = file
                && is_dropped(file, since)?
            {
                trimmed.insert(file);
            }
        }
        if trimmed.is_empty() {
            return Ok(Vec::new());
        }
        let mut paths = BTreeSet::new();
        for save in self.changes_from(since.next().get())? {
            let number = ChangeNumber::new(save.number);
            if save.new_path.is_none()
                && (agents.is_empty() || agents.contains(&save.agent))
                && let Some(file) = self.with(|workspace| workspace.store().file_of_change(number))?
                // Only the first save counts: if that is kept, so are the later ones.
                && trimmed.remove(&file)
                && is_dropped(file, number.previous())?
                && let (Some(path), _) = self.path_and_mode(file)?
            {
                paths.insert(path);
            }
        }
        Ok(paths.into_iter().collect())
    }
}
