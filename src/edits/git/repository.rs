//! The repository in which a room lies: its places, commits and refs.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::tree::{Changes, Entry, Mode, Tree, path_of, records, words_and_path};
use crate::failure::{Failure, Result};
use crate::path::RoomPath;
use crate::places::repository::git_for;
use crate::system::git::Git;

/// Files in the git folder that mean an operation is half done.
const UNFINISHED: [(&str, &str); 5] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
];

pub struct Repository {
    /// Stands at the top.
    git: Git,
    top: PathBuf,
    /// Of this worktree.
    git_folder: PathBuf,
    /// Of all its worktrees.
    common_folder: PathBuf,
    /// The room's place in the repository.
    prefix: PathBuf,
    mountpoint: PathBuf,
}

impl Repository {
    pub fn of_room(mountpoint: &Path) -> Result<Self> {
        let in_room = git_for(mountpoint).with("LC_ALL", "C");
        let place = |option: &str| in_room.line(&[&"rev-parse", &option], &[]).map(PathBuf::from);
        let top = match place("--show-toplevel") {
            Err(failure) if failure.cause().contains("not a git repository") => {
                return Err(Failure::new("the room is not in a git repository", "Run `git init` first."));
            }
            top => top?,
        };
        let git_folder = place("--absolute-git-dir")?;
        let common_folder = match std::fs::read(git_folder.join("commondir")) {
            Ok(line) => git_folder.join(path_of(line.trim_ascii_end())).canonicalize()?,
            Err(_) => git_folder.clone(),
        };
        Ok(Self {
            git: Git::at(&top),
            top,
            git_folder,
            common_folder,
            prefix: place("--show-prefix")?,
            mountpoint: mountpoint.into(),
        })
    }

    /// The same, but new objects go to a folder that no other git reads.
    pub fn storing_in(self, objects: &Path) -> Result<Self> {
        borrow_objects(objects, &self.common_folder.join("objects"))?;
        Ok(Self { git: self.git.with("GIT_OBJECT_DIRECTORY", objects), ..self })
    }

    pub fn common_folder(&self) -> &Path {
        &self.common_folder
    }

    pub fn git(&self) -> &Git {
        &self.git
    }

    pub fn top(&self) -> &Path {
        &self.top
    }

    pub fn git_folder(&self) -> &Path {
        &self.git_folder
    }

    /// Where git keeps `index`, `hooks` and the like.
    pub fn git_path(&self, name: &str) -> Result<PathBuf> {
        Ok(self.top.join(self.git.line(&[&"rev-parse", &"--git-path", &name], &[])?))
    }

    /// The room as a pathspec.
    pub fn scope(&self) -> PathBuf {
        Path::new(".").join(&self.prefix)
    }

    pub fn in_room(&self, path: &Path) -> Option<RoomPath> {
        path.strip_prefix(&self.prefix).ok().map(RoomPath::new)
    }

    pub fn in_repository(&self, path: &RoomPath) -> PathBuf {
        self.prefix.join(path)
    }

    /// A path as messages name it: from the top of the room, or else in git's spelling `:/PATH`.
    pub fn shown(&self, path: &Path) -> String {
        self.in_room(path).map_or_else(|| format!(":/{}", RoomPath::new(path)), |path| path.to_string())
    }

    /// The working file, by way of the mount if it lies in the room.
    pub fn on_disk(&self, path: &Path) -> PathBuf {
        self.in_room(path).map_or_else(|| self.top.join(path), |path| self.mountpoint.join(path))
    }

    /// Whether there is a working file or link, and not a folder.
    pub fn has_file(&self, path: &Path) -> bool {
        self.on_disk(path).symlink_metadata().is_ok_and(|meta| !meta.is_dir()) && !self.is_beyond_link(path)
    }

    /// Whether a link has taken the place of a folder above `path`. For git, nothing is there then.
    pub fn is_beyond_link(&self, path: &Path) -> bool {
        let mut folders = path.ancestors().skip(1).filter(|folder| folder.file_name().is_some());
        folders.any(|folder| self.on_disk(folder).is_symlink())
    }

    /// The command that has stopped half-way, such as `rebase`.
    pub fn unfinished(&self) -> Option<&'static str> {
        UNFINISHED.iter().find(|(name, _)| self.git_folder.join(name).exists()).map(|&(_, command)| command)
    }

    /// The one line that git prints, which must be text such as a hash.
    pub fn word(&self, arguments: &[&dyn AsRef<OsStr>], input: &[u8]) -> Result<String> {
        Ok(self.git.line(arguments, input)?.display().to_string())
    }

    pub fn setting(&self, name: &str) -> Option<String> {
        self.word(&[&"config", &"--type=bool-or-str", &name], &[]).ok()
    }

    /// The commit that a name stands for, if any does.
    pub fn resolve(&self, name: &str) -> Option<String> {
        let commit = format!("{name}^{{commit}}");
        self.word(&[&"rev-parse", &"--verify", &"-q", &"--end-of-options", &commit], &[]).ok()
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Option<String> {
        self.resolve("HEAD")
    }

    /// The ref that HEAD names, unless it is detached.
    pub fn current_ref(&self) -> Option<String> {
        self.word(&[&"symbolic-ref", &"-q", &"HEAD"], &[]).ok()
    }

    /// The id of a commit's tree, or of the empty one.
    pub fn tree_id(&self, commit: Option<&str>) -> Result<String> {
        match commit {
            Some(commit) => self.word(&[&"rev-parse", &"--verify", &format!("{commit}^{{tree}}")], &[]),
            None => self.word(&[&"mktree"], &[]),
        }
    }

    pub fn tree(&self, commit: Option<&str>) -> Result<Tree> {
        commit.map_or(Ok(Tree::new()), |commit| self.entries_below(commit, ".".as_ref()))
    }

    pub fn entries_below(&self, commit: &str, path: &Path) -> Result<Tree> {
        let listing = self.git.run(&[&"ls-tree", &"-r", &"-z", &commit, &"--", &path])?;
        let entries = records(&listing).filter_map(words_and_path);
        Ok(entries
            .map(|([mode, _, id], path)| (path, Entry { mode: Mode::parse(mode), id: id.into() }))
            .collect())
    }

    /// What the paths that differ between two commits or trees hold in the one, and in the other.
    pub fn difference(&self, old: Option<&str>, new: &str) -> Result<(Tree, Changes)> {
        let listing = self.git.run(&[
            &"diff-tree",
            &"-r",
            &"-z",
            &"--ignore-submodules=none",
            &self.tree_id(old)?,
            &new,
        ])?;
        let entry = |mode: &str, id: &str| match mode {
            "000000" => None,
            mode => Some(Entry { mode: Mode::parse(mode), id: id.into() }),
        };
        let mut before = Tree::new();
        let mut changes = Changes::new();
        let mut records = records(&listing);
        while let Some(facts) = records.next()
            && let Some(path) = records.next()
            && let [old_mode, new_mode, old_id, new_id, _] =
                String::from_utf8_lossy(&facts[1..]).split(' ').collect::<Vec<_>>()[..]
        {
            before.extend(entry(old_mode, old_id).map(|entry| (path_of(path), entry)));
            changes.insert(path_of(path), entry(new_mode, new_id));
        }
        Ok((before, changes))
    }

    pub fn blob(&self, entry: &Entry) -> Result<Vec<u8>> {
        self.git.run(&[&"cat-file", &"blob", &entry.id])
    }

    /// Stores bytes as they are, and returns their id.
    pub fn store_blob(&self, bytes: &[u8]) -> Result<String> {
        self.word(&[&"hash-object", &"-w", &"--stdin"], bytes)
    }

    /// A commit is its own ancestor, and one that git has pruned is nobody's.
    pub fn is_ancestor(&self, ancestor: &str, of: &str) -> bool {
        self.git.run(&[&"merge-base", &"--is-ancestor", &ancestor, &of]).is_ok()
    }

    /// The commits that lead to any of `tips`, and not to `known`.
    pub fn commits_beyond(&self, tips: &[String], known: Option<&str>) -> Result<HashSet<String>> {
        let mut range = tips.to_vec();
        range.extend(known.map(|known| format!("^{known}")));
        let input: String = range.iter().map(|line| format!("{line}\n")).collect();
        let commits = self.word(&[&"rev-list", &"--ignore-missing", &"--stdin"], input.as_bytes())?;
        Ok(commits.lines().map(String::from).collect())
    }

    /// When a change at or below `path` was last committed.
    pub fn last_committed(&self, path: &Path) -> SystemTime {
        let seconds = self.word(&[&"log", &"-1", &"--no-show-signature", &"--format=%ct", &"--", &path], &[]);
        UNIX_EPOCH + Duration::from_secs(seconds.ok().and_then(|seconds| seconds.parse().ok()).unwrap_or(0))
    }

    /// Returns false, with nothing changed, if the ref is no longer at `old`.
    pub fn move_ref(&self, name: &str, old: Option<&str>, new: &str, reason: &str) -> Result<bool> {
        let moved = self.git.run(&[&"update-ref", &"-m", &reason, &name, &new, &old.unwrap_or_default()]);
        let Err(failure) = moved else { return Ok(true) };
        match self.resolve(name).as_deref() {
            // A signal has ended git just after its work was done.
            Some(now) if now == new => Ok(true),
            now if now == old => Err(failure),
            _ => Ok(false),
        }
    }
}

/// Lets git read the objects of `lender` as if they were in the folder `objects`.
pub fn borrow_objects(objects: &Path, lender: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(objects.join("info"))?;
    std::fs::write(objects.join("info/alternates"), [lender.as_os_str().as_encoded_bytes(), b"\n"].concat())
}

/// The refusal to go on while `command` has stopped half-way.
pub fn under_way(command: &str, consequence: &str) -> Failure {
    Failure::new(
        format!("a {command} is under way, so {consequence}"),
        format!("Finish it, or run `git {command} --abort`."),
    )
}
