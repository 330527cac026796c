//! The variables that tell git where its files are.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use super::config_syntax::{Setting, is_true};

pub struct Environment {
    home: Option<PathBuf>,
    /// Where the user's own `ignore` and `attributes` lie, unless the configuration names others.
    user_folder: Option<PathBuf>,
    /// The system's and the user's. The last has the last word.
    config_files: Vec<PathBuf>,
    /// These go over all files.
    settings: Vec<Setting>,
    /// The folders that the search for a repository does not go up into.
    ceilings: Vec<PathBuf>,
}

impl Environment {
    pub fn from(variable: impl Fn(&str) -> Option<OsString>) -> Self {
        let folder = |name| variable(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let home = folder("HOME");
        let config_home = folder("XDG_CONFIG_HOME").or_else(|| Some(home.as_ref()?.join(".config")));
        let user_folder = config_home.map(|folder| folder.join("git"));

        let mut config_files = Vec::new();
        if !variable("GIT_CONFIG_NOSYSTEM").is_some_and(|value| is_true(value.as_bytes())) {
            config_files.push(variable("GIT_CONFIG_SYSTEM").unwrap_or("/etc/gitconfig".into()).into());
        }
        if let Some(file) = variable("GIT_CONFIG_GLOBAL") {
            config_files.push(file.into());
        } else {
            config_files.extend(user_folder.as_ref().map(|folder| folder.join("config")));
            config_files.extend(home.as_ref().map(|home| home.join(".gitconfig")));
        }
        config_files.retain(|file| file.is_absolute());

        let ceilings =
            std::env::split_paths(&variable("GIT_CEILING_DIRECTORIES").unwrap_or_default()).collect();
        Self { home, user_folder, config_files, settings: settings(variable), ceilings }
    }

    pub fn user_file(&self, name: &str) -> Option<PathBuf> {
        Some(self.user_folder.as_ref()?.join(name))
    }

    pub fn config_files(&self) -> &[PathBuf] {
        &self.config_files
    }

    pub fn settings(&self) -> &[Setting] {
        &self.settings
    }

    pub fn is_ceiling(&self, folder: &Path) -> bool {
        self.ceilings.iter().any(|ceiling| ceiling == folder)
    }

    /// The path that a setting names, with the home folder in place of `~/`.
    pub fn expand(&self, value: &[u8]) -> Option<PathBuf> {
        match value.strip_prefix(b"~/") {
            Some(rest) => Some(self.home.as_ref()?.join(OsStr::from_bytes(rest))),
            None if value.is_empty() => None,
            None => Some(OsStr::from_bytes(value).into()),
        }
    }
}

fn settings(variable: impl Fn(&str) -> Option<OsString>) -> Vec<Setting> {
    let count: Option<u32> = variable("GIT_CONFIG_COUNT").and_then(|count| count.to_str()?.parse().ok());
    let setting = |n| {
        let key = variable(&format!("GIT_CONFIG_KEY_{n}"))?;
        let value = variable(&format!("GIT_CONFIG_VALUE_{n}"))?;
        Setting::with_key(key.as_bytes(), value.into_vec())
    };
    (0..count.unwrap_or(0)).map_while(setting).collect()
}
