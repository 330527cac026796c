//! The few settings of git that decide what it ignores, from all levels and their includes.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gix_glob::pattern::Case;
use gix_glob::wildmatch::Mode;

use super::config_syntax::{self, Setting, is_true};
use super::environment::Environment;
use super::sources::Reader;

/// Ends includes that go in a circle, with which git itself refuses to work.
const MOST_FILES: usize = 100;

/// Where a repository keeps its files.
pub struct GitFolders {
    /// This worktree's: `HEAD` and the index.
    pub own: PathBuf,
    /// What all its worktrees share: the configuration and `info`.
    pub common: PathBuf,
}

#[derive(Default)]
pub struct Config {
    /// These two may be relative to the top of the worktree.
    pub excludes_file: Option<PathBuf>,
    pub attributes_file: Option<PathBuf>,
    pub case: Case,
    pub hash: Option<gix_hash::Kind>,
}

impl Config {
    pub fn read(reader: &mut Reader, environment: &Environment, git: Option<&GitFolders>) -> Self {
        let mut files = Files { reader, environment, git, settings: Vec::new(), count: 0 };
        files.add_all();
        let mut config = Self {
            excludes_file: environment.user_file("ignore"),
            attributes_file: environment.user_file("attributes"),
            ..Self::default()
        };
        for Setting { section, subsection, name, value } in
            files.settings.iter().chain(environment.settings())
        {
            match (section.as_str(), subsection, name.as_str()) {
                ("core", None, "excludesfile") => config.excludes_file = environment.expand(value),
                ("core", None, "attributesfile") => config.attributes_file = environment.expand(value),
                ("core", None, "ignorecase") if is_true(value) => config.case = Case::Fold,
                ("core", None, "ignorecase") => config.case = Case::Sensitive,
                ("extensions", None, "objectformat") => {
                    config.hash = String::from_utf8_lossy(value).parse().ok()
                }
                _ => {}
            }
        }
        config
    }
}

/// Gathers the settings of all files in git's order.
struct Files<'a, 'disk> {
    reader: &'a mut Reader<'disk>,
    environment: &'a Environment,
    git: Option<&'a GitFolders>,
    settings: Vec<Setting>,
    count: usize,
}

impl Files<'_, '_> {
    fn add_all(&mut self) {
        for file in self.environment.config_files() {
            self.add(file);
        }
        let Some(git) = self.git else { return };
        self.add(&git.common.join("config"));
        let is_switch =
            |setting: &&Setting| setting.section == "extensions" && setting.name == "worktreeconfig";
        if self.settings.iter().rfind(is_switch).is_some_and(|switch| is_true(&switch.value)) {
            self.add(&git.own.join("config.worktree"));
        }
    }

    fn add(&mut self, file: &Path) {
        if self.count == MOST_FILES {
            return;
        }
        self.count += 1;
        let bytes = self.reader.read_through_links(file).unwrap_or_default();
        for setting in config_syntax::parse(&bytes) {
            if !self.is_include(&setting, file) {
                self.settings.push(setting);
            } else if let Some(included) = self.environment.expand(&setting.value) {
                self.add(&file.with_file_name(included));
            }
        }
    }

    fn is_include(&mut self, setting: &Setting, file: &Path) -> bool {
        match (setting.section.as_str(), &setting.subsection, setting.name.as_str()) {
            ("include", None, "path") => true,
            ("includeif", Some(condition), "path") => self.holds(condition, file).unwrap_or(false),
            _ => false,
        }
    }

    fn holds(&mut self, condition: &[u8], file: &Path) -> Option<bool> {
        let git = self.git?;
        if let Some(pattern) = condition.strip_prefix(b"gitdir:") {
            let pattern = self.folder_pattern(pattern, file)?;
            Some(matches(&pattern, git.own.as_os_str().as_bytes(), Mode::empty()))
        } else if let Some(pattern) = condition.strip_prefix(b"gitdir/i:") {
            let pattern = self.folder_pattern(pattern, file)?;
            Some(matches(&pattern, git.own.as_os_str().as_bytes(), Mode::IGNORE_CASE))
        } else if let Some(pattern) = condition.strip_prefix(b"onbranch:") {
            let head = self.reader.read(&git.own.join("HEAD"))?;
            let branch = head.trim_ascii_end().strip_prefix(b"ref: refs/heads/")?;
            Some(matches(&with_all_below(pattern), branch, Mode::empty()))
        } else {
            let pattern = condition.strip_prefix(b"hasconfig:remote.*.url:")?;
            let local = self.reader.read_through_links(&git.common.join("config"))?;
            let mut urls =
                config_syntax::parse(&local).filter(|it| it.section == "remote" && it.name == "url");
            Some(urls.any(|url| matches(pattern, &url.value, Mode::empty())))
        }
    }

    fn folder_pattern(&mut self, pattern: &[u8], file: &Path) -> Option<Vec<u8>> {
        let pattern = self.environment.expand(&with_all_below(pattern))?;
        let pattern = match pattern.strip_prefix(".") {
            Ok(beside) => self.reader.resolve(file)?.with_file_name(beside),
            // The folder is known by its real path, and the home folder may be a link.
            Err(_) if pattern.is_absolute() => self.reader.resolve(&pattern)?,
            Err(_) => Path::new("**").join(pattern),
        };
        Some(pattern.into_os_string().into_encoded_bytes())
    }
}

fn with_all_below(pattern: &[u8]) -> Vec<u8> {
    if pattern.ends_with(b"/") { [pattern, b"**"].concat() } else { pattern.to_vec() }
}

fn matches(pattern: &[u8], text: &[u8], mode: Mode) -> bool {
    gix_glob::wildmatch(pattern.into(), text.into(), mode | Mode::NO_MATCH_SLASH_LITERAL)
}
