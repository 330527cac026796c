//! What git's `HEAD` held at some time, which tells committed work from uncommitted.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use mountd::{Content, Filesystem};

use super::repository::git_for;
use crate::failure::Result;
use crate::system::git::Git;

/// Some weeks of work. An older removal is compared with the oldest of them.
const MOST_MOVES: &str = "--max-count=2000";
/// A file's time comes from a clock that lags by up to a tick of the kernel's.
const TICK: Duration = Duration::from_millis(15);

/// Brings the filesystem's list of lost work up to date. It runs git only if there is a removal to judge.
pub fn reckon_losses(files: &Filesystem, project: &Path) -> Result<()> {
    let repositories = RefCell::new(HashMap::new());
    let commits = |path: &Path, time, held: &Content| {
        // A submodule has commits of its own.
        let folder = path.ancestors().skip(1).find(|folder| project.join(folder).join(".git").exists());
        let folder = folder.unwrap_or(Path::new(""));
        let mut repositories = repositories.borrow_mut();
        let repository =
            repositories.entry(folder.to_owned()).or_insert_with(|| Heads::of(&project.join(folder)));
        let inside = path.strip_prefix(folder).unwrap_or(path);
        repository.as_mut().map_or_else(Vec::new, |heads| heads.contents(inside, time, held))
    };
    Ok(files.reckon_losses(&commits)?)
}

/// One repository.
struct Heads {
    git: Git,
    /// The latest first.
    moves: Vec<Move>,
    /// When the last of them was made, more exactly than git notes it.
    last_moved: Option<SystemTime>,
    /// `git cat-file --batch`, since one reset may concern thousands of files.
    reader: Child,
    blobs: BufReader<ChildStdout>,
}

struct Move {
    commit: String,
    /// In whole seconds.
    time: SystemTime,
}

impl Heads {
    /// `None` without git, a repository or a commit.
    fn of(folder: &Path) -> Option<Self> {
        // Git LFS would fetch what it lacks, and so would a partial clone.
        let git = git_for(folder).with("GIT_LFS_SKIP_SMUDGE", "1").with("GIT_NO_LAZY_FETCH", "1");
        let facts = git.run(&[&"rev-parse", &"--git-path", &"logs/HEAD", &"--verify", &"HEAD"]).ok()?;
        let facts = String::from_utf8_lossy(&facts);
        let (reflog, head) = facts.trim_end().rsplit_once('\n')?;
        let listed =
            git.run(&[&"reflog", &"--date=unix", &"--format=%H %gd", &"--no-show-signature", &MOST_MOVES]);
        let mut moves: Vec<Move> =
            String::from_utf8_lossy(&listed.unwrap_or_default()).lines().filter_map(Move::parse).collect();
        if moves.is_empty() {
            moves.push(Move { commit: head.into(), time: UNIX_EPOCH });
        }
        let last_moved = folder.join(reflog).metadata().and_then(|meta| meta.modified()).ok();
        let mut reader = git.command(&[&"cat-file", &"--batch"]);
        let mut reader =
            reader.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        let blobs = BufReader::new(reader.stdout.take()?);
        Some(Self { git, moves, last_moved, reader, blobs })
    }

    /// The commits at which `HEAD` may have stood. A move in the same second may have come before or after.
    fn commits_at(&self, time: SystemTime) -> Vec<String> {
        let time = time - TICK;
        if self.last_moved.is_some_and(|moved| moved < time) {
            return vec![self.moves[0].commit.clone()];
        }
        let second = Duration::from_secs(1);
        let last = self.moves.len() - 1;
        let newest = self.moves.iter().position(|moved| moved.time <= time + TICK).unwrap_or(last);
        let oldest = self.moves.iter().position(|moved| moved.time + second <= time).unwrap_or(last);
        self.moves[newest..=oldest].iter().map(|moved| moved.commit.clone()).collect()
    }

    fn contents(&mut self, path: &Path, time: SystemTime, held: &Content) -> Vec<Content> {
        let mut blobs = Vec::new();
        let mut contents = Vec::new();
        for commit in self.commits_at(time) {
            let name = OsString::from_iter([commit.as_ref(), ":./".as_ref(), path.as_os_str()]);
            let blob = self.read(&name);
            if blobs.contains(&blob) {
                continue;
            }
            contents.push(match &blob {
                Some(blob) if held.bytes() == Some(blob) => held.clone(),
                // The working file may differ by no more than line ends or a filter.
                Some(blob) => Content::from_bytes(self.checked_out(&name).unwrap_or_else(|| blob.clone())),
                None => Content::Absent,
            });
            blobs.push(blob);
        }
        contents
    }

    fn checked_out(&self, name: &OsString) -> Option<Vec<u8>> {
        self.git.run(&[&"cat-file", &"--filters", name]).ok()
    }

    /// The answer is `ID TYPE SIZE`, the bytes and a line end, or else the name and `missing`.
    fn read(&mut self, name: &OsString) -> Option<Vec<u8>> {
        if name.as_bytes().iter().any(|byte| b"\r\n".contains(byte)) {
            return self.checked_out(name);
        }
        self.reader.stdin.as_mut()?.write_all(&[name.as_bytes(), b"\n"].concat()).ok()?;
        let mut header = Vec::new();
        self.blobs.read_until(b'\n', &mut header).ok()?;
        let size: usize = String::from_utf8_lossy(&header).trim_end().rsplit(' ').next()?.parse().ok()?;
        let mut blob = vec![0; size + 1];
        self.blobs.read_exact(&mut blob).ok()?;
        blob.pop();
        Some(blob)
    }
}

impl Drop for Heads {
    fn drop(&mut self) {
        // This closes its input, at which it ends.
        let _ = self.reader.wait();
    }
}

impl Move {
    /// From `ID HEAD@{SECONDS}`.
    fn parse(line: &str) -> Option<Self> {
        let (commit, selector) = line.split_once(' ')?;
        let seconds: u32 = selector.rsplit_once('{')?.1.strip_suffix('}')?.parse().ok()?;
        Some(Self { commit: commit.into(), time: UNIX_EPOCH + Duration::from_secs(seconds.into()) })
    }
}
