//! All drafts that are open.

use std::collections::BTreeMap;
use std::path::Path;

use rustix::io::Errno;

use super::draft::{Draft, DraftId, Plan};
use crate::folder::moved;

/// Ordered by number, which is the order in which they were opened.
#[derive(Default)]
pub struct Drafts(BTreeMap<DraftId, Draft>);

impl Drafts {
    pub fn get(&self, id: DraftId) -> Result<&Draft, Errno> {
        self.0.get(&id).ok_or(Errno::BADF)
    }

    pub fn get_mut(&mut self, id: DraftId) -> Result<&mut Draft, Errno> {
        self.0.get_mut(&id).ok_or(Errno::BADF)
    }

    pub fn add(&mut self, id: DraftId, draft: Draft) -> &mut Draft {
        self.0.entry(id).or_insert(draft)
    }

    pub fn remove(&mut self, id: DraftId) -> Result<Draft, Errno> {
        self.0.remove(&id).ok_or(Errno::BADF)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Draft> {
        self.0.values()
    }

    pub fn matching(&self, test: impl Fn(&Draft) -> bool) -> Vec<DraftId> {
        self.0.iter().filter(|(_, draft)| test(draft)).map(|(&id, _)| id).collect()
    }

    pub fn is_written_in_place(&self, path: &Path) -> bool {
        self.iter().any(|draft| draft.plan() == Plan::InPlace && draft.is_at(path))
    }

    /// Whether the file at `path` is only a placeholder yet.
    pub fn has_placeholder_at(&self, path: &Path) -> bool {
        self.iter().any(|draft| draft.has_placeholder() && draft.is_at(path))
    }

    pub fn give_up_placeholders(&mut self) {
        self.0.values_mut().for_each(Draft::give_up_placeholder);
    }

    /// The file was deleted or replaced, and the drafts that `follow` go with it.
    pub fn detach(&mut self, path: &Path, follows: impl Fn(&Draft) -> bool) {
        for draft in self.0.values_mut().filter(|draft| draft.is_at(path)) {
            if follows(draft) {
                draft.set_path(None);
            }
            draft.give_up_placeholder();
        }
    }

    /// Renames of each first path to the second, all at once, for the drafts that `follow`.
    pub fn rename(&mut self, renames: &[(&Path, &Path)], follows: impl Fn(&Draft) -> bool) {
        for draft in self.0.values_mut().filter(|draft| follows(draft)) {
            if let Some(path) = renames.iter().find_map(|(from, to)| moved(draft.path()?, from, to)) {
                draft.set_path(Some(path));
            }
        }
    }
}
