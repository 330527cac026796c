//! What is plain where git neither tracks it nor has a pattern for it.

use std::path::Path;
use std::sync::LazyLock;

use gix_glob::pattern::Case;

use super::ignore::{Anchor, IgnoreFile};

/// Each may also be a link to such a folder.
const FOLDERS: [&str; 7] =
    ["node_modules", ".pnpm-store", ".venv", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"];
/// These never match a folder, such as the Java package `com.acme.db`.
const FILES: [&str; 8] = ["*.log", "*.sw[n-px]", "*~", ".#*", "\\#*#", ".DS_Store", "._*", "CACHEDIR.TAG"];
const DATABASES: [&str; 3] = ["*.db", "*.sqlite", "*.sqlite3"];
/// What SQLite adds to the name of a database. The last is for a transaction across several.
const JOURNALS: [&str; 5] = ["", "-journal", "-wal", "-shm", "-mj??????9??"];
/// Below the top, `target` is build output only beside one of these.
pub const BUILD_FILES: [&str; 2] = ["Cargo.toml", "pom.xml"];

static FILE_PATTERNS: LazyLock<IgnoreFile> = LazyLock::new(|| {
    let databases = DATABASES.iter().flat_map(|name| JOURNALS.map(|ending| format!("{name}{ending}")));
    let lines: Vec<String> = databases.chain(FILES.map(String::from)).collect();
    IgnoreFile::parse(lines.join("\n").as_bytes(), Anchor::new(Path::new("/"), Case::Sensitive))
});

/// The project folder and those above it never match, whatever their names.
pub fn matches(project: &Path, path: &Path, is_folder: bool, mut exists: impl FnMut(&Path) -> bool) -> bool {
    if path.as_os_str().len() <= project.as_os_str().len() {
        return false;
    }
    let name = path.file_name().unwrap_or_default();
    if name == "target" {
        return path.parent() == Some(project)
            || BUILD_FILES.iter().any(|file| exists(&path.with_file_name(file)));
    }
    FOLDERS.iter().any(|folder| name == *folder)
        || (!is_folder && FILE_PATTERNS.verdict(path, false).is_some())
}
