//! The home gathers its files in batches, for a guest that has none yet.
//!
//! No two batches are of one moment. What changes between them is in the log, which the guest takes afterwards.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::hindrance::safe_path;
use super::messages::{Batch, Item, shared_mode};
use crate::error::Result;
use crate::folder::if_present;
use crate::rules::{Class, Rules};
use crate::workspace::Workspace;

/// Together they fit into one message of a broker with the usual limit.
const ENOUGH_BYTES: usize = 640 << 10;
const LARGEST_FILE: u64 = 256 << 10;
/// What a path counts beside its own bytes and its file's, since the filesystem is held meanwhile.
const BYTES_PER_PATH: usize = 256;

impl Workspace {
    /// What is at and below `paths`, as far as it fits.
    pub fn gather(&mut self, paths: &[OsString]) -> Result<Batch> {
        let mut stack = Vec::from_iter(paths.iter().rev().filter_map(|path| safe_path(path).ok()));
        let mut items = Vec::new();
        let mut bytes = 0;
        // Rules come with their folder, since the guest takes the rest in any order.
        while let Some(path) = stack.pop_if(|path| bytes < ENOUGH_BYTES || Rules::is_rule_file(path)) {
            bytes += BYTES_PER_PATH + path.as_os_str().len();
            // The guest hears of a failure when it asks for the path.
            let Some(item) = self.item(&path, &mut stack).unwrap_or(Some(Item::Withheld)) else { continue };
            if let Item::File { content, .. } = &item {
                bytes += content.bytes().map_or(0, <[u8]>::len);
            }
            items.push((path.into_os_string(), item));
        }
        let rest = stack.into_iter().rev().map(OsString::from).collect();
        Ok(Batch { change: self.store().latest_change()?.get(), items, rest })
    }

    /// `None` for what does not travel. A folder's paths are put on `stack`.
    fn item(&mut self, path: &Path, stack: &mut Vec<PathBuf>) -> Result<Option<Item>> {
        if self.is_unsettled(path) {
            return Ok(Some(Item::Withheld));
        }
        let Some(meta) = if_present(self.folder.metadata(path))? else { return Ok(Some(Item::Withheld)) };
        let class = if meta.is_dir() { self.folder_class(path) } else { self.class(path) };
        Ok(match shared_mode(&meta) {
            _ if class == Class::Plain => None,
            Some(mode) if meta.is_dir() => {
                stack.extend(self.paths_with_rules_first(path)?.into_iter().rev());
                Some(Item::Folder { mode })
            }
            Some(mode) if meta.len() <= LARGEST_FILE => {
                Some(Item::File { content: self.current_content(path)?, mode })
            }
            _ => Some(Item::Withheld),
        })
    }

    fn paths_with_rules_first(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let names = self.folder.names_in(folder)?.into_iter().chain(self.names_in_saves(folder));
        let mut paths = Vec::from_iter(BTreeSet::from_iter(names).iter().map(|name| folder.join(name)));
        paths.sort_by_cached_key(|path| !Rules::is_rule_file(path));
        Ok(paths)
    }
}
