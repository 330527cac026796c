//! A stand-in for the user's home: links to all that is there, and settings that include the room.
//!
//! Gemini CLI saves by renaming, which replaces a link in place of its target. So what it has
//! saved, created or removed in `.gemini` is carried back when it ends.

use std::ffi::OsString;
use std::fs::{self, DirEntry};
use std::io::{self, ErrorKind};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tempfile::NamedTempFile;

use crate::failure::{Failure, Result};
use crate::vendors::jsonc::Settings;

const FOLDER: &str = ".gemini";
const SETTINGS: &str = "settings.json";
/// Conversations and checkpoints. As links from the first launch on, they outlive a crash.
const HISTORY: [&str; 2] = ["tmp", "history"];

pub struct Home {
    /// The user's `.gemini`.
    real: PathBuf,
    stand_in: PathBuf,
    linked: Vec<OsString>,
    original: String,
    addition: Value,
    /// The settings as the CLI found them.
    given: String,
}

impl Home {
    /// Fills the empty folder `stand_in`.
    pub fn mirror(home: &Path, stand_in: &Path, addition: Value) -> Result<Self> {
        let refuse = |error| {
            let cause =
                format!("cannot use Gemini CLI's settings in {}: {error}", home.join(FOLDER).display());
            Failure::new(cause, "Check that the folder is yours.")
        };
        let real = home.join(FOLDER);
        let file = home.join(FOLDER).join(SETTINGS);
        let text = match fs::read_to_string(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            read => read.map_err(refuse)?,
        };
        let extended = Settings::parse(&text, file.display())?;
        extended.add(&addition);

        HISTORY.iter().try_for_each(|name| fs::create_dir_all(real.join(name))).map_err(refuse)?;
        link_all(home, stand_in, FOLDER).map_err(refuse)?;
        let stand_in = stand_in.join(FOLDER);
        let given = extended.to_string();
        fs::create_dir(&stand_in)?;
        fs::write(stand_in.join(SETTINGS), &given)?;
        let linked = link_all(&real, &stand_in, SETTINGS).map_err(refuse)?;
        Ok(Self { real, stand_in, linked, original: text, addition, given })
    }

    /// Makes the CLI's own changes, such as a login or a new theme, in the user's `.gemini`.
    pub fn carry_back(self) -> Result<()> {
        let carry_all = || {
            self.take_room_from_settings()?;
            self.repeat_removals()?;
            Ok(carry(&self.stand_in, &self.real)?)
        };
        carry_all().map_err(|failure: Failure| {
            let [real, stand_in] = [&self.real, &self.stand_in].map(|folder| folder.display());
            Failure::new(
                format!(
                    "what Gemini CLI saved did not reach {real}: {}",
                    failure.to_string().trim_end_matches('.')
                ),
                format!("It is still in {stand_in}."),
            )
        })
    }

    fn take_room_from_settings(&self) -> Result<()> {
        let file = self.stand_in.join(SETTINGS);
        let text = fs::read_to_string(&file)?;
        if text == self.given {
            return Ok(fs::remove_file(&file)?);
        }
        let settings = Settings::parse(&text, SETTINGS)?;
        settings.remove(&self.addition, &Settings::parse(&self.original, SETTINGS)?);
        Ok(fs::write(&file, settings.to_string())?)
    }

    /// Signing out removes a file.
    fn repeat_removals(&self) -> io::Result<()> {
        let removed = self.linked.iter().filter(|name| self.stand_in.join(name).symlink_metadata().is_err());
        removed.map(|name| self.real.join(name)).filter(|file| file.is_file()).try_for_each(fs::remove_file)
    }
}

/// The entries of a folder, without locks and half-saved files, which are one process's business.
fn lasting_entries(folder: &Path) -> io::Result<Vec<DirEntry>> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.retain(|entry| entry.path().extension().is_none_or(|end| end != "lock" && end != "tmp"));
    Ok(entries)
}

/// Links the entries of `real` into `stand_in`, and returns their names.
fn link_all(real: &Path, stand_in: &Path, except: &str) -> io::Result<Vec<OsString>> {
    let names =
        lasting_entries(real)?.into_iter().map(|entry| entry.file_name()).filter(|name| name != except);
    names.map(|name| symlink(real.join(&name), stand_in.join(&name)).map(|()| name)).collect()
}

/// Copies the files below `from`, unless another Gemini CLI has saved a newer one in the meantime.
fn carry(from: &Path, to: &Path) -> io::Result<()> {
    for entry in lasting_entries(from)? {
        let source = entry.path();
        let metadata = entry.metadata()?;
        // A file of the user's may itself be a link, into a repository of dotfiles for one.
        let target = to.join(entry.file_name());
        let target = target.canonicalize().unwrap_or(target);
        let last_saved = target.metadata().and_then(|metadata| metadata.modified()).ok();
        if metadata.is_dir() {
            fs::create_dir_all(&target)?;
            carry(&source, &target)?;
        } else if metadata.is_file() && last_saved <= Some(metadata.modified()?) {
            let copy = NamedTempFile::new_in(target.parent().unwrap_or(to))?;
            fs::copy(&source, &copy)?;
            copy.as_file().set_modified(metadata.modified()?)?;
            copy.persist(&target)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File};
    use std::os::unix::fs::PermissionsExt;
    use std::path::PathBuf;
    use std::time::{Duration, SystemTime};

    use serde_json::json;
    use tempfile::TempDir;

    use super::{FOLDER, Home, SETTINGS};

    const USERS: &str = "{\n  // mine\n  \"theme\": \"dark\"\n}\n";

    /// A mirrored home with these files, the user's `.gemini`, and the one that the CLI sees.
    fn mirror(files: &[(&str, &str)]) -> (Home, PathBuf, PathBuf, [TempDir; 2]) {
        let folders = [(); 2].map(|()| TempDir::new().unwrap());
        let [real, seen] = folders.each_ref().map(|folder| folder.path().join(FOLDER));
        fs::create_dir(&real).unwrap();
        files.iter().for_each(|(name, text)| fs::write(real.join(name), text).unwrap());
        let home = Home::mirror(folders[0].path(), folders[1].path(), json!({"hooks": {"x": [1]}})).unwrap();
        (home, real, seen, folders)
    }

    fn read(path: PathBuf) -> String {
        fs::read_to_string(path).unwrap()
    }

    fn save_by_rename(path: PathBuf, text: &str) {
        let temporary = path.with_extension("tmp");
        fs::write(&temporary, text).unwrap();
        fs::set_permissions(&temporary, PermissionsExt::from_mode(0o600)).unwrap();
        fs::rename(temporary, path).unwrap();
    }

    #[test]
    fn settings_that_the_cli_left_alone_are_not_written() {
        let (home, real, seen, _folders) = mirror(&[]);
        assert!(read(seen.join(SETTINGS)).contains("hooks"));
        home.carry_back().unwrap();
        assert!(!real.join(SETTINGS).exists());
    }

    #[test]
    fn a_changed_setting_comes_back_without_the_room() {
        let (home, real, seen, _folders) = mirror(&[(SETTINGS, USERS)]);
        save_by_rename(seen.join(SETTINGS), &read(seen.join(SETTINGS)).replace("dark", "light"));
        home.carry_back().unwrap();
        assert_eq!(read(real.join(SETTINGS)), USERS.replace("dark", "light"));
    }

    #[test]
    fn a_refresh_a_new_file_and_a_sign_out_come_back() {
        let (home, real, seen, _folders) = mirror(&[("token", "old"), ("account", "me"), ("other", "same")]);
        assert_eq!(read(seen.join("token")), "old");
        save_by_rename(seen.join("token"), "new");
        fs::create_dir(seen.join("policies")).unwrap();
        fs::write(seen.join("policies/mine.toml"), "rule").unwrap();
        fs::remove_file(seen.join("account")).unwrap();
        home.carry_back().unwrap();
        assert_eq!(
            ["token", "policies/mine.toml", "other"].map(|name| read(real.join(name))),
            ["new", "rule", "same"]
        );
        assert_eq!(real.join("token").metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert!(!real.join("account").exists());
    }

    #[test]
    fn a_newer_file_of_another_launch_stays() {
        let (home, real, seen, _folders) = mirror(&[("token", "theirs")]);
        save_by_rename(seen.join("token"), "ours");
        let earlier = SystemTime::now() - Duration::from_secs(60);
        File::open(seen.join("token")).unwrap().set_modified(earlier).unwrap();
        home.carry_back().unwrap();
        assert_eq!(read(real.join("token")), "theirs");
    }
}
