//! What the project's latest commits hold, so that the history can drop that first.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use mountd::Committed;

use crate::places::repository::git_for;
use crate::system::git::Git;

/// What only an older commit holds counts as uncommitted, and so stays longer.
const MOST_COMMITS: &str = "--max-count=1000";
/// Each costs a run of git.
const MOST_BLOBS_OF_PATH: usize = 4;

struct Blob {
    id: String,
    time: SystemTime,
}

pub struct Commits {
    git: Git,
    /// The latest first. Git is asked only if the limit is passed.
    blobs: OnceCell<HashMap<PathBuf, Vec<Blob>>>,
    prefix: OnceCell<OsString>,
}

impl Commits {
    pub fn of_project(project: &Path) -> Self {
        // Git LFS would fetch what it lacks.
        Self {
            git: git_for(project).with("GIT_LFS_SKIP_SMUDGE", "1"),
            blobs: OnceCell::new(),
            prefix: OnceCell::new(),
        }
    }

    /// None if git fails, or if there is no repository.
    pub fn of_path(&self, path: &Path) -> Vec<Committed> {
        let blobs = self.blobs.get_or_init(|| blobs_in(&self.log()));
        blobs.get(path).into_iter().flatten().filter_map(|blob| self.read(path, blob)).collect()
    }

    fn log(&self) -> Vec<u8> {
        let options = "log -z --raw --root --no-abbrev --no-renames --no-show-signature --relative \
            --diff-merges=first-parent --format=%ct --branches HEAD";
        let mut log = self.git.command(&[]);
        log.args(options.split(' ')).args([MOST_COMMITS, "--", "."]);
        log.output().map(|output| output.stdout).unwrap_or_default()
    }

    fn read(&self, path: &Path, &Blob { ref id, time }: &Blob) -> Option<Committed> {
        if is_nothing(id) {
            return Some(Committed { time, bytes: None });
        }
        // Unlike the paths in the log, this one starts at the top of the repository.
        let prefix = self
            .prefix
            .get_or_init(|| self.git.line(&[&"rev-parse", &"--show-prefix"], &[]).unwrap_or_default());
        let option = OsString::from_iter(["--path=".as_ref(), prefix.as_os_str(), path.as_os_str()]);
        let bytes = self.git.run(&[&"cat-file", &"--filters", &option, id]).ok()?;
        Some(Committed { time, bytes: Some(bytes) })
    }
}

fn is_nothing(id: &str) -> bool {
    id.bytes().all(|digit| digit == b'0')
}

/// The log has each commit's time, and then for each path `:MODE MODE OLD NEW STATUS` and the path.
fn blobs_in(log: &[u8]) -> HashMap<PathBuf, Vec<Blob>> {
    let mut blobs: HashMap<PathBuf, Vec<Blob>> = HashMap::new();
    let mut time = UNIX_EPOCH;
    let mut fields = log.split(|&byte| byte == 0);
    while let Some(field) = fields.next() {
        let field = String::from_utf8_lossy(field);
        if let Ok(seconds) = field.trim().parse::<u32>() {
            time = UNIX_EPOCH + Duration::from_secs(seconds.into());
        } else if let [_, _, old, new, _] = field.split_whitespace().collect::<Vec<_>>()[..]
            && let Some(path) = fields.next()
        {
            let known = blobs.entry(OsStr::from_bytes(path).into()).or_default();
            add(known, new, time);
            // Some earlier commit made this one.
            if !is_nothing(old) {
                add(known, old, UNIX_EPOCH);
            }
        }
    }
    blobs
}

fn add(known: &mut Vec<Blob>, id: &str, time: SystemTime) {
    if let Some(blob) = known.iter_mut().find(|blob| blob.id == id) {
        blob.time = blob.time.max(time);
    } else if known.len() < MOST_BLOBS_OF_PATH {
        known.push(Blob { id: id.into(), time });
    }
}
