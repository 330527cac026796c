//! From names and paths to agents and files, and back.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::agent::{AgentId, AgentName};
use crate::error::{Error, Result};
use crate::filesystem::Filesystem;
use crate::history::FileId;
use crate::merge::grammar::Grammar;
use crate::workspace::Class;

/// For a file whose mode is not known.
pub const USUAL_MODE: u32 = 0o644;

impl Filesystem {
    pub(crate) fn id_of(&self, name: &AgentName) -> Result<AgentId> {
        self.with(|workspace| workspace.roster().find(name)).ok_or_else(|| Error::UnknownAgent(name.clone()))
    }

    pub(super) fn ids_of(&self, names: &[AgentName]) -> Result<Vec<AgentId>> {
        names.iter().map(|name| self.id_of(name)).collect()
    }

    pub(crate) fn names_of(&self, agents: BTreeSet<AgentId>) -> Vec<AgentName> {
        self.with(|workspace| agents.into_iter().filter_map(|agent| workspace.roster().name(agent)).collect())
    }

    pub(crate) fn grammar(&self, path: &Path) -> Option<Box<dyn Grammar>> {
        self.with(|workspace| workspace.grammar(path))
    }

    /// `None` for a path that is plain, or never held a file.
    pub(super) fn file_id(&self, path: &Path) -> Result<Option<FileId>> {
        self.with(|workspace| {
            let is_file =
                workspace.folder().metadata(path).is_ok_and(|meta| meta.is_file() || meta.is_symlink());
            let is_known = is_file || workspace.store().file_at(path)?.is_some();
            if !is_known || workspace.class(path) == Class::Plain {
                return Ok(None);
            }
            Ok(Some(workspace.track(path)?.id))
        })
    }

    /// A file has no path once another was renamed over it.
    pub(super) fn path_and_mode(&self, file: FileId) -> Result<(Option<PathBuf>, u32)> {
        self.with(|workspace| {
            let (path, last_mode) = workspace.store().whereabouts(file)?;
            let meta = path.as_ref().and_then(|path| workspace.folder().metadata(path).ok());
            let mode = meta.filter(|meta| !meta.is_symlink()).map(|meta| meta.mode()).or(last_mode);
            Ok((path, mode.map_or(USUAL_MODE, |mode| mode & 0o777)))
        })
    }

    /// Whether there is, or ever was, anything at or below `path`.
    pub fn has_ever_had(&self, path: &Path) -> Result<bool> {
        self.with(|workspace| {
            Ok(workspace.folder().pin(path).is_ok() || workspace.store().has_changes_below(path)?)
        })
    }

    /// Whether all that is or will be in the folder passes straight through.
    #[doc(hidden)]
    pub fn is_plain_folder(&self, folder: &Path) -> bool {
        self.with(|workspace| workspace.folder_class(folder) == Class::Plain)
    }

    /// The permission bits that the file at `path` has, or last had.
    pub fn mode(&self, path: &Path) -> Result<u32> {
        let Some(file) = self.file_id(path)? else { return Ok(USUAL_MODE) };
        let (_, mode) = self.path_and_mode(file)?;
        Ok(mode)
    }
}
