//! The home tells its guests what stands at the paths that have changed, or that they have asked for.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::hindrance::safe_path;
use super::messages::{Listed, Position, State, Update, shared_mode};
use crate::error::Result;
use crate::folder::if_present;
use crate::history::content::Content;
use crate::rules::{Class, Rules};
use crate::workspace::Workspace;

/// An update ends once this much has been read for it, since both ends hold their filesystems meanwhile.
const ENOUGH_BYTES: usize = 384 << 10;
/// What a file counts beside its bytes.
const BYTES_PER_FILE: usize = 1 << 10;
const MOST_ASKED: usize = 1_000_000;

#[derive(Default)]
pub struct Hosting {
    position: Position,
    asked: BTreeSet<PathBuf>,
    pub has_new_receipts: bool,
}

impl Workspace {
    /// `None` ends the sharing.
    pub fn host(&mut self, epoch: Option<u64>) {
        let position = Position { epoch: epoch.unwrap_or_default(), number: 0 };
        self.sharing.hosting = Hosting { position, ..Hosting::default() };
        self.history.set_home(epoch.is_some());
    }

    pub fn position(&self) -> Position {
        self.sharing.hosting.position
    }

    pub fn note_asked(&mut self, paths: &[OsString]) {
        let asked = &mut self.sharing.hosting.asked;
        let room = MOST_ASKED.saturating_sub(asked.len());
        asked.extend(paths.iter().take(room).filter_map(|path| safe_path(path).ok()));
        self.history.ring();
    }

    pub fn next_update(&mut self) -> Result<Option<Update>> {
        let mut entries = Vec::new();
        let mut bytes = 0;
        // News go first, so that no guest's joining holds up a save.
        for is_news in [true, false] {
            let mut due = self.due_paths(is_news).map(std::mem::take).unwrap_or_default();
            let mut later = Vec::new();
            while bytes < ENOUGH_BYTES
                && let Some(path) = due.pop_first()
            {
                let state = if self.is_under_way(&path) {
                    None
                } else {
                    self.state_or_log(&path, is_news, &mut bytes)
                };
                match state {
                    Some(state) => entries.push((path.into_os_string(), state)),
                    None => later.push(path),
                }
            }
            if let Some(paths) = self.due_paths(is_news) {
                due.extend(later.into_iter().chain(std::mem::take(paths)));
                *paths = due;
            }
        }
        let has_renames = self.history.stirs().is_some_and(|stirs| !stirs.renames.is_empty());
        if entries.is_empty() && !has_renames && !self.sharing.hosting.has_new_receipts {
            return Ok(None);
        }
        // A guest writes nothing that its own rules ignore.
        entries.sort_by_key(|(path, _)| !Rules::is_rule_file(path.as_ref()));
        self.seal(entries).map(Some)
    }

    fn due_paths(&mut self, is_news: bool) -> Option<&mut BTreeSet<PathBuf>> {
        if is_news {
            self.history.stirs().map(|stirs| &mut stirs.paths)
        } else {
            Some(&mut self.sharing.hosting.asked)
        }
    }

    fn seal(&mut self, entries: Vec<(OsString, State)>) -> Result<Update> {
        // Should the rest fail, the guests find a gap and compare everything.
        self.sharing.hosting.position.number += 1;
        self.sharing.hosting.has_new_receipts = false;
        let renames =
            self.history.stirs().map(|stirs| std::mem::take(&mut stirs.renames)).unwrap_or_default();
        Ok(Update {
            position: self.position(),
            change: self.store().latest_change()?.get(),
            receipts: self.store().receipts()?,
            renames: renames.into_iter().map(|(from, to)| (from.into(), to.into())).collect(),
            entries,
        })
    }

    /// One path that cannot be read holds up no other.
    fn state_or_log(&mut self, path: &Path, is_news: bool, bytes: &mut usize) -> Option<State> {
        match self.state(path, is_news, bytes) {
            Ok(state) => Some(state),
            Err(crate::Error::Io(error)) if error.kind() == std::io::ErrorKind::PermissionDenied => {
                Some(State::Untold)
            }
            Err(error) => {
                tracing::debug!(?path, %error, "cannot tell the guests yet");
                None
            }
        }
    }

    fn state(&mut self, path: &Path, is_news: bool, bytes: &mut usize) -> Result<State> {
        *bytes += BYTES_PER_FILE;
        let meta = if_present(self.folder.metadata(path))?;
        if meta.is_some() && self.class_on_disk(path) == Class::Plain {
            return Ok(State::Untold);
        }
        let mode = meta.as_ref().and_then(shared_mode);
        if meta.is_some_and(|meta| meta.is_dir()) {
            return Ok(State::Folder {
                mode: mode.unwrap_or_default(),
                names: self.list(path, bytes)?,
                is_news,
            });
        }
        let content = self.current_content(path)?;
        *bytes += content.bytes().map_or(0, <[u8]>::len);
        Ok(State::File { content, mode })
    }

    pub(super) fn current_content(&mut self, path: &Path) -> Result<Content> {
        match self.store().file_at(path)? {
            Some(file) if file.published != file.head => self.history.content(file.id, file.head),
            Some(_) if self.class(path) != Class::Plain => {
                self.catch_up_by_stamp(path)?;
                self.read_disk(path)
            }
            _ => self.read_disk(path),
        }
    }

    fn list(&mut self, folder: &Path, bytes: &mut usize) -> Result<Vec<(OsString, Listed)>> {
        let mut names = BTreeMap::from_iter(self.names_in_saves(folder).map(|name| (name, Listed::Untold)));
        for name in self.folder.names_in(folder)? {
            let path = folder.join(&name);
            let Some(meta) = if_present(self.folder.metadata(&path))? else { continue };
            *bytes += BYTES_PER_FILE;
            let listed = if self.is_unsettled(&path) || self.class_on_disk(&path) == Class::Plain {
                Listed::Untold
            } else if meta.is_dir() {
                Listed::Folder
            } else {
                let content = self.current_content(&path)?;
                *bytes += content.bytes().map_or(0, <[u8]>::len);
                if content == Content::Absent {
                    Listed::Untold
                } else {
                    Listed::file(&content, shared_mode(&meta))
                }
            };
            names.insert(name, listed);
        }
        // A step that comes to nothing leaves no change of which the guests would hear.
        let unsettled = names.keys().map(|name| folder.join(name)).filter(|path| self.is_under_way(path));
        for path in Vec::from_iter(unsettled) {
            self.history.stir(&path);
        }
        Ok(names.into_iter().collect())
    }

    /// What a save has taken out of `folder` for a moment is among these, and is not gone.
    pub(super) fn names_in_saves(&self, folder: &Path) -> impl Iterator<Item = OsString> {
        let paths = self.sequences.keys().chain(&self.unpublished);
        paths.filter_map(move |path| Some(path.strip_prefix(folder).ok()?.iter().next()?.to_owned()))
    }

    /// The files at or below `path` that are not plain.
    pub(super) fn shared_files(&mut self, path: &Path) -> Result<Vec<PathBuf>> {
        let mut files = match if_present(self.folder.metadata(path))? {
            Some(meta) if meta.is_dir() => self.files_below(path)?,
            Some(_) => vec![path.into()],
            None => Vec::new(),
        };
        files.retain(|file| self.class(file) != Class::Plain);
        Ok(files)
    }
}
