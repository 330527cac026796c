//! Which paths merge, by `.gitignore`, `.gitattributes` and a few defaults.

use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use foldhash::HashMap;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::folder::Folder;

/// Plain unless a `.gitignore` says otherwise with `!`.
const DEFAULTS: &str = "node_modules /target .venv __pycache__ .pytest_cache .mypy_cache .ruff_cache *.log \
    *.sw[n-px] *~ .#* \\#*# .DS_Store ._* CACHEDIR.TAG *.sqlite *.sqlite3 *.db *.db-* *.sqlite-* *.sqlite3-*";
/// Deeper down, `target` is build output only beside one of these.
const BUILD_FILES: [&str; 2] = ["Cargo.toml", "pom.xml"];
const RULE_FILES: [&str; 3] = [".gitignore", ".gitattributes", ".git/info/exclude"];
const LONGEST_RULE_FILE: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Merges, as long as it is text.
    Merged,
    /// The last save wins, and earlier ones stay in the history.
    Kept,
    /// Passes straight through.
    Plain,
}

/// The rules that one folder's own files give, and what is known of the folders in it.
struct Level {
    /// The length of its path, with the slash behind it.
    prefix: usize,
    ignore: Gitignore,
    unmerged: Gitignore,
    /// `None` for a plain folder.
    below: HashMap<OsString, Option<usize>>,
}

pub struct Rules {
    /// The user's global ignore file, and the defaults.
    fallbacks: [Gitignore; 2],
    /// Read when first needed. The first is the project folder's.
    levels: Vec<Level>,
    /// The steps of one open or save all ask about the same file.
    last_file: Option<(OsString, Class)>,
}

impl Rules {
    pub fn new() -> Self {
        let global = GitignoreBuilder::new("").build_global().0;
        Self {
            fallbacks: [global, matcher(DEFAULTS.split_ascii_whitespace().map(Into::into))],
            levels: Vec::new(),
            last_file: None,
        }
    }

    pub fn is_rule_file(path: &Path) -> bool {
        RULE_FILES.iter().any(|name| path.ends_with(name))
    }

    pub fn forget(&mut self) {
        self.levels.clear();
        self.last_file = None;
    }

    pub fn file_class(&mut self, folder: &Folder, path: &Path) -> Class {
        if let Some((_, class)) = self.last_file.as_ref().filter(|(last, _)| last == path.as_os_str()) {
            return *class;
        }
        let class = self.class(folder, path, false);
        self.last_file = Some((path.into(), class));
        class
    }

    pub fn class(&mut self, folder: &Folder, path: &Path, is_dir: bool) -> Class {
        if self.levels.is_empty() {
            self.levels.push(Level::read(folder, Path::new("")));
        }
        let mut chain = Vec::with_capacity(16);
        chain.push(0);
        let bytes = path.as_os_str().as_bytes();
        for end in memchr::memchr_iter(b'/', bytes) {
            let (parent, dir) = (chain[chain.len() - 1], Path::new(OsStr::from_bytes(&bytes[..end])));
            let name = OsStr::from_bytes(&bytes[self.levels[parent].prefix..end]);
            let level = self.levels[parent].below.get(name).copied().unwrap_or_else(|| {
                let level = (!self.is_ignored(folder, &chain, dir, true)).then_some(self.levels.len());
                self.levels.extend(level.map(|_| Level::read(folder, dir)));
                self.levels[parent].below.insert(name.into(), level);
                level
            });
            let Some(level) = level else { return Class::Plain };
            chain.push(level);
        }
        if self.is_ignored(folder, &chain, path, is_dir) {
            Class::Plain
        } else if self.verdict(&chain, path, is_dir, |level| &level.unmerged) == Some(true) {
            Class::Kept
        } else {
            Class::Merged
        }
    }

    fn is_ignored(&self, folder: &Folder, chain: &[usize], path: &Path, is_dir: bool) -> bool {
        let by_default = || {
            self.fallbacks.iter().any(|rules| rules.matched(path, is_dir).is_ignore())
                || (path.ends_with("target")
                    && BUILD_FILES.iter().any(|name| folder.pin(&path.with_file_name(name)).is_ok()))
        };
        path.ends_with(".git")
            || self.verdict(chain, path, is_dir, |level| &level.ignore).unwrap_or_else(by_default)
    }

    /// What the deepest folder with an opinion says.
    fn verdict(
        &self,
        chain: &[usize],
        path: &Path,
        is_dir: bool,
        rules: impl Fn(&Level) -> &Gitignore,
    ) -> Option<bool> {
        let mut levels =
            chain.iter().rev().map(|&level| &self.levels[level]).filter(|level| !rules(level).is_empty());
        levels.find_map(|level| {
            let rest = OsStr::from_bytes(&path.as_os_str().as_bytes()[level.prefix..]);
            let verdict = rules(level).matched(rest, is_dir);
            (!verdict.is_none()).then(|| verdict.is_ignore())
        })
    }
}

impl Level {
    fn read(folder: &Folder, dir: &Path) -> Self {
        let [ignore, attributes, exclude] = RULE_FILES.map(|name| {
            let mut bytes = Vec::new();
            // As for git, a file that cannot be read gives no rules.
            let _ = folder
                .open_to_read(&dir.join(name))
                .and_then(|file| file.take(LONGEST_RULE_FILE).read_to_end(&mut bytes));
            String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned()
        });
        Self {
            prefix: dir.join("").as_os_str().len(),
            ignore: matcher(exclude.lines().chain(ignore.lines()).map(Into::into)),
            unmerged: matcher(attributes.lines().filter_map(unmerged_pattern)),
            below: HashMap::default(),
        }
    }
}

/// Restates a line of `.gitattributes` as one of `.gitignore` that matches what must not merge.
fn unmerged_pattern(line: &str) -> Option<String> {
    let line = line.trim_start();
    let quoted = line.strip_prefix('"').and_then(|rest| rest.split_once('"'));
    let (pattern, attributes) = quoted.or_else(|| line.split_once(char::is_whitespace))?;
    let prefixes = attributes.split_whitespace().filter_map(|attribute| match attribute {
        "-merge" | "binary" | "merge=binary" | "linguist-generated" | "linguist-generated=true" => Some(""),
        "merge" | "!merge" | "-linguist-generated" | "linguist-generated=false" => Some("!"),
        _ => None,
    });
    prefixes.min().filter(|_| !pattern.starts_with(['#', '!'])).map(|prefix| format!("{prefix}{pattern}"))
}

fn matcher(lines: impl Iterator<Item = String>) -> Gitignore {
    let mut builder = GitignoreBuilder::new(".");
    for line in lines {
        // git, too, passes over a pattern that it cannot read.
        let _ = builder.add_line(None, &line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
