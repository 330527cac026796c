//! The patterns of one `.gitignore`, or of a file like it.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use gix_glob::Pattern;
use gix_glob::pattern::Case;
use gix_glob::wildmatch::Mode;

/// The folder to which patterns are relative.
#[derive(Clone, Copy)]
pub struct Anchor {
    /// Of its absolute path, with the slash behind it.
    len: usize,
    case: Case,
}

impl Anchor {
    pub fn new(folder: &Path, case: Case) -> Self {
        Self { len: folder.join("").as_os_str().len(), case }
    }

    /// What is left of an absolute path that lies in the folder. Nothing is left of the folder itself.
    pub fn rest(self, path: &Path) -> &[u8] {
        path.as_os_str().as_bytes().get(self.len..).unwrap_or_default()
    }

    pub fn case(self) -> Case {
        self.case
    }

    /// Tells for each pattern whether it matches `path`.
    pub fn matcher(self, path: &Path, is_folder: bool) -> impl Fn(&Pattern) -> bool {
        let rest = self.rest(path);
        let name_start = memchr::memrchr(b'/', rest).map(|slash| slash + 1);
        let mode = Mode::NO_MATCH_SLASH_LITERAL;
        move |pattern| {
            pattern.matches_repo_relative_path(rest.into(), name_start, Some(is_folder), self.case, mode)
        }
    }
}

pub struct IgnoreFile {
    anchor: Anchor,
    patterns: Vec<Pattern>,
}

impl IgnoreFile {
    pub fn parse(bytes: &[u8], anchor: Anchor) -> Self {
        Self { anchor, patterns: gix_ignore::parse(bytes, false).map(|(pattern, ..)| pattern).collect() }
    }

    /// Whether the last line that matches ignores `path`.
    pub fn verdict(&self, path: &Path, is_folder: bool) -> Option<bool> {
        let matches = self.anchor.matcher(path, is_folder);
        let last = self.patterns.iter().rfind(|pattern| matches(pattern))?;
        Some(!last.is_negative())
    }
}
