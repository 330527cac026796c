//! Keeps pnpm's store out of a mount.
//!
//! pnpm wants its store on the project's disk. It takes a mount for a disk of its own, and would put
//! `.pnpm-store` at its top.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

/// One way to tell pnpm where its store is.
struct Setting {
    variable: &'static str,
    key: &'static str,
    /// The file that may hold the key in a project or a home folder, and that in pnpm's own folder.
    local_file: &'static str,
    global_file: &'static str,
}

const UP_TO_PNPM_10: Setting =
    Setting { variable: "npm_config_store_dir", key: "store-dir", local_file: ".npmrc", global_file: "rc" };
const LATER: Setting = Setting {
    variable: "pnpm_config_store_dir",
    key: "storeDir",
    local_file: "pnpm-workspace.yaml",
    global_file: "config.yaml",
};

/// The variables that send pnpm, run in `folder`, to the store that it has without a mount. A store
/// that the user has chosen is left alone.
pub fn store_variables(folder: &Path) -> Vec<(&'static str, OsString)> {
    let Some(home) = env::home_dir() else { return Vec::new() };
    let mut settings = vec![LATER];
    // npm warns of this one at every run.
    if may_use_pnpm(folder) {
        settings.push(UP_TO_PNPM_10);
    }
    settings.retain(|setting| !setting.is_chosen(folder, &home));
    settings.iter().map(|setting| (setting.variable, usual_store(&home).into())).collect()
}

fn may_use_pnpm(folder: &Path) -> bool {
    let has = |name| folder.ancestors().any(|above| above.join(name).exists());
    if has("pnpm-lock.yaml") || has(LATER.local_file) {
        return true;
    }
    !has("package-lock.json") && (has("package.json") || which::which("pnpm").is_ok())
}

impl Setting {
    fn is_chosen(&self, folder: &Path, home: &Path) -> bool {
        let local_files = folder.ancestors().chain([home]).map(|folder| folder.join(self.local_file));
        let global_file =
            own_folder("XDG_CONFIG_HOME", home, ".config", "Library/Preferences").join(self.global_file);
        env::vars_os().any(|(name, _)| name.eq_ignore_ascii_case(self.variable))
            || local_files.chain([global_file]).any(|file| self.is_in(&file))
    }

    fn is_in(&self, file: &Path) -> bool {
        let bytes = fs::read(file).unwrap_or_default();
        let has_key =
            |line: &str| line.trim_start_matches([' ', '\t', '"', '\'', '\u{feff}']).starts_with(self.key);
        String::from_utf8_lossy(&bytes).lines().any(has_key)
    }
}

fn usual_store(home: &Path) -> PathBuf {
    let by_default = || own_folder("XDG_DATA_HOME", home, ".local/share", "Library");
    absolute_in("PNPM_HOME").unwrap_or_else(by_default).join("store")
}

fn own_folder(variable: &str, home: &Path, on_linux: &str, on_macos: &str) -> PathBuf {
    let by_default = home.join(if cfg!(target_os = "macos") { on_macos } else { on_linux });
    absolute_in(variable).unwrap_or(by_default).join("pnpm")
}

fn absolute_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute())
}
