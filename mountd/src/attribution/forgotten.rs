//! Whose saves gc has dropped. The list of changes is kept whole, so it still tells.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::agent::AgentName;
use crate::error::Result;
use crate::filesystem::Filesystem;

impl Filesystem {
    /// The files that have lost saves which `agents`, or anybody if there are none, made after the
    /// change `since`.
    pub fn forgotten(&self, since: u64, agents: &[AgentName]) -> Result<Vec<PathBuf>> {
        let is_dropped = |file, change| {
            self.with(|workspace| {
                workspace.store().has_forgotten(file, crate::numbers::ChangeNumber::new(change))
            })
        };
        let mut trimmed = BTreeSet::new();
        for (_, file) in self.with(|workspace| {
            workspace.store().changed_files(crate::numbers::ChangeNumber::new(since), None)
        })? {
            if let Some(file) = file
                && is_dropped(file, since)?
            {
                trimmed.insert(file);
            }
        }
        let changes = if trimmed.is_empty() { Vec::new() } else { self.changes_from(since + 1)? };
        let mut paths = BTreeSet::new();
        for save in changes {
            if save.new_path.is_none()
                && (agents.is_empty() || agents.contains(&save.agent))
                && let Some(file) = self.with(|workspace| workspace.store().file_of_change(crate::numbers::ChangeNumber::new(save.number)))?
                // Only the first save counts: if that is kept, so are the later ones.
                && trimmed.remove(&file)
                && is_dropped(file, save.number - 1)?
            {
                paths.extend(self.path_and_mode(file)?.0);
            }
        }
        Ok(paths.into_iter().collect())
    }
}
