//! A git commit of some agents' edits alone. It is built in an index of its own, so the working
//! files are never touched.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use mountd::{AgentName, Content};
use serde::Serialize;

use super::warnings::warnings;
use crate::client::Client;
use crate::failure::{Failure, Result};
use crate::path::RoomPath;
use crate::places::repository::git_for;
use crate::protocol::{Difference, Question};
use crate::system::git::Git;
use crate::system::scratch::scratch;
use crate::text::listed;

/// Files in the git folder that mean an operation is half done.
const UNFINISHED: [(&str, &str); 5] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
];
/// Another git may move HEAD or hold the index meanwhile.
const ATTEMPTS: usize = 20;
const PAUSE: Duration = Duration::from_millis(100);
const LINK: u32 = 0o120_000;
const SUBMODULE: u32 = 0o160_000;

#[derive(Serialize)]
pub struct Committed {
    pub commit: String,
    pub paths: Vec<RoomPath>,
    pub warnings: Vec<String>,
}

/// A commit that was not made.
#[derive(Serialize)]
pub struct Preview {
    pub paths: Vec<RoomPath>,
    pub warnings: Vec<String>,
    #[serde(serialize_with = "lossy")]
    pub patch: Vec<u8>,
}

/// A commit's content.
struct Staged {
    paths: Vec<RoomPath>,
    /// Those of the parent and of the commit.
    trees: [OsString; 2],
    listing: Vec<u8>,
    warnings: Vec<String>,
}

/// How a file came by its name.
struct Move {
    /// Its name in HEAD.
    from: RoomPath,
    /// One of the agents renamed it. Otherwise their edits are committed under the old name.
    is_by_them: bool,
}

/// A path in a tree.
struct Blob {
    mode: u32,
    id: OsString,
}

pub struct Committer<'a> {
    client: &'a Client,
    /// Stands at the top of the room.
    git: Git,
    /// The room's place in the repository.
    prefix: PathBuf,
    /// Makes commits take turns.
    _lock: File,
}

impl<'a> Committer<'a> {
    pub fn open(client: &'a Client) -> Result<Self> {
        let git = git_for(&client.label().mountpoint);
        let folder = git.with("LC_ALL", "C").line(&[&"rev-parse", &"--absolute-git-dir"], &[]);
        let folder = match folder {
            Ok(folder) => PathBuf::from(folder),
            Err(failure) if failure.cause().contains("not a git repository") => {
                return Err(Failure::new("the room is not in a git repository", "Run `git init` first."));
            }
            Err(failure) => return Err(failure),
        };
        let lock = File::open(&folder)?;
        lock.lock()?;
        if let Some((_, what)) = UNFINISHED.iter().find(|(name, _)| folder.join(name).exists()) {
            let fix = format!("Finish it, or run `git {what} --abort`.");
            return Err(Failure::new(format!("a {what} is under way, so nothing was committed"), fix));
        }
        let prefix = git.line(&[&"rev-parse", &"--show-prefix"], &[])?.into();
        Ok(Self { client, git, prefix, _lock: lock })
    }

    fn head(&self) -> Option<OsString> {
        self.git.line(&[&"rev-parse", &"--verify", &"-q", &"HEAD"], &[]).ok()
    }

    pub fn commit(&self, agents: &[AgentName], message: &str) -> Result<Committed> {
        for _ in 0..ATTEMPTS {
            let head = self.head();
            let Staged { paths, trees: [_, tree], listing, warnings } =
                self.stage(head.as_deref(), agents)?;
            let commit = self.write_commit(&tree, head.as_deref(), agents, message)?;
            let reason = format!("commit: {}", message.lines().next().unwrap_or_default());
            match self.git.run(&[
                &"update-ref",
                &"-m",
                &reason,
                &"HEAD",
                &commit,
                &head.clone().unwrap_or_default(),
            ]) {
                Err(_) if self.head() != head => continue,
                moved => moved?,
            };
            self.update_index(&listing)?;
            return Ok(Committed { commit: commit.display().to_string(), paths, warnings });
        }
        Err(Failure::new("HEAD keeps moving, so nothing was committed", "Try again."))
    }

    pub fn preview(&self, agents: &[AgentName]) -> Result<Preview> {
        let Staged { paths, trees: [old, new], warnings, .. } = self.stage(self.head().as_deref(), agents)?;
        let patch = self.git.run(&[&"diff-tree", &"--patch", &"--binary", &"--find-renames", &old, &new])?;
        Ok(Preview { paths, warnings, patch })
    }

    fn stage(&self, head: Option<&OsStr>, agents: &[AgentName]) -> Result<Staged> {
        let scratch = scratch()?;
        let staging = self.git.with("GIT_INDEX_FILE", scratch.path().join("index"));
        staging.run(&[&"read-tree", &head.unwrap_or("--empty".as_ref())])?;
        let parent = staging.line(&[&"write-tree"], &[])?;
        staging.exchange(&[&"update-index", &"-q", &"--refresh"], &[], &[0, 1])?;
        let changed =
            paths(&staging.run(&[&"ls-files", &"-z", &"--modified", &"--others", &"--exclude-standard"])?);
        let entries = self.entries(&staging, changed.clone(), agents)?;
        let listing = self.listing(&entries)?;
        let paths: Vec<RoomPath> = entries.into_iter().map(|(path, _)| path).collect();
        let warnings = warnings(self.client, agents, &changed, &paths)?;
        staging.exchange(&[&"update-index", &"-z", &"--index-info"], &listing, &[0])?;
        Ok(Staged { paths, trees: [parent, staging.line(&[&"write-tree"], &[])?], listing, warnings })
    }

    /// What the commit changes: a new blob for a path, or none.
    fn entries(
        &self,
        staging: &Git,
        mut changed: Vec<RoomPath>,
        agents: &[AgentName],
    ) -> Result<Vec<(RoomPath, Option<Blob>)>> {
        let in_head = self.blobs(staging)?;
        changed.retain(|path| in_head.get(path).is_none_or(|blob| blob.mode != SUBMODULE));
        let moves = self.moves(&changed, &in_head, agents)?;
        let mut entries = Vec::new();
        // The old name of a moved file is dealt with under the new one.
        for path in changed.iter().filter(|&path| moves.values().all(|moved| moved.from != *path)) {
            let moved = moves.get(path);
            let old_path = moved.map_or(path, |moved| &moved.from);
            let is_moved = moved.is_some_and(|moved| moved.is_by_them);
            let old = in_head.get(old_path);
            let share = self.share(path, self.content(old_path, old)?, agents)?;
            let new_path = if is_moved { path } else { old_path };
            if is_moved {
                entries.push((old_path.clone(), None));
            }
            if share.after != share.before {
                entries.push((new_path.clone(), self.store(&share)?));
            } else if is_moved {
                entries.push((new_path.clone(), old.map(|old| Blob { mode: old.mode, id: old.id.clone() })));
            }
        }
        let is_as_in_head = |path: &RoomPath, new: &Option<Blob>| {
            in_head.get(path).map(|old| (old.mode, &old.id)) == new.as_ref().map(|new| (new.mode, &new.id))
        };
        Ok(entries.into_iter().filter(|(path, new)| !is_as_in_head(path, new)).collect())
    }

    /// Those of the changed paths that HEAD holds under an earlier name.
    fn moves(
        &self,
        changed: &[RoomPath],
        in_head: &HashMap<RoomPath, Blob>,
        agents: &[AgentName],
    ) -> Result<HashMap<RoomPath, Move>> {
        let earlier: Vec<Vec<(RoomPath, AgentName)>> = self
            .client
            .ask_history(Question::EarlierNames { paths: changed.into(), agents: agents.into() })?;
        let is_gone = |path: &RoomPath| self.client.label().mountpoint.join(path).symlink_metadata().is_err();
        let mut moves = HashMap::new();
        for (path, names) in changed.iter().zip(earlier).filter(|(path, _)| !in_head.contains_key(path)) {
            if let Some(step) = names.iter().position(|(name, _)| in_head.contains_key(name) && is_gone(name))
            {
                let is_by_them = names[..=step].iter().any(|(_, agent)| agents.contains(agent));
                moves.insert(path.clone(), Move { from: names[step].0.clone(), is_by_them });
            }
        }
        Ok(moves)
    }

    fn share(&self, path: &RoomPath, committed: Content, agents: &[AgentName]) -> Result<Difference> {
        let who = listed(agents, 5);
        let share: Option<Difference> = self.client.ask_history(Question::Share {
            path: path.clone(),
            committed,
            agents: agents.into(),
        })?;
        let share = share.ok_or_else(|| {
            let cause = format!(
                "HEAD differs from all that {path} has held where {who} edited it, so nothing was committed"
            );
            Failure::new(cause, "Commit that file with git.")
        })?;
        let Some(teammate) = share.builds_on.first() else { return Ok(share) };
        Err(Failure::new(
            format!(
                "the edits of {who} in {path} depend on uncommitted text by {}, so nothing was committed",
                listed(&share.builds_on, 5)
            ),
            format!("Commit that first, or both together by adding --agent {teammate}."),
        ))
    }

    fn blobs(&self, staging: &Git) -> Result<HashMap<RoomPath, Blob>> {
        let entry = |line: &[u8]| {
            let (facts, path) = line.split_at(line.iter().position(|&byte| byte == b'\t')?);
            let mut facts = str::from_utf8(facts).ok()?.split(' ');
            let blob = Blob { mode: u32::from_str_radix(facts.next()?, 8).ok()?, id: facts.next()?.into() };
            Some((RoomPath::new(OsStr::from_bytes(&path[1..]).as_ref()), blob))
        };
        Ok(staging
            .run(&[&"ls-files", &"-z", &"--stage"])?
            .split(|&byte| byte == 0)
            .filter_map(entry)
            .collect())
    }

    /// As it would be checked out. Of what does not merge, the bytes are not needed.
    fn content(&self, path: &RoomPath, blob: Option<&Blob>) -> Result<Content> {
        let Some(blob) = blob else { return Ok(Content::Absent) };
        let bytes =
            self.git.run(&[&"cat-file", &"--filters", &path_option(&self.prefix.join(path)), &blob.id])?;
        Ok(match Content::from_bytes(bytes) {
            text @ Content::Text(_) if blob.mode != LINK => text,
            _ => Content::Blob(Vec::new()),
        })
    }

    fn store(&self, Difference { path, after, mode, .. }: &Difference) -> Result<Option<Blob>> {
        let mode = if mode & 0o100 == 0 { 0o100_644 } else { 0o100_755 };
        let (mode, id) = match (after, after.bytes()) {
            (Content::Absent, _) => return Ok(None),
            (Content::Link(target), _) => {
                (LINK, self.git.line(&[&"hash-object", &"-w", &"--stdin"], target)?)
            }
            (_, Some(bytes)) => (
                mode,
                self.git.line(&[&"hash-object", &"-w", &"--stdin", &path_option(path.as_ref())], bytes)?,
            ),
            (_, None) => (mode, self.git.line(&[&"hash-object", &"-w", &"--", &path.as_ref()], &[])?),
        };
        Ok(Some(Blob { mode, id }))
    }

    /// The input of `git update-index --index-info`, in which mode 0 removes a path.
    fn listing(&self, entries: &[(RoomPath, Option<Blob>)]) -> Result<Vec<u8>> {
        let nothing = Blob { mode: 0, id: self.git.line(&[&"hash-object", &"--stdin"], &[])? };
        let line = |(path, blob): &(RoomPath, Option<Blob>)| {
            let Blob { mode, id } = blob.as_ref().unwrap_or(&nothing);
            let path = self.prefix.join(path);
            [format!("{mode:o} {}\t", id.display()).as_bytes(), path.as_os_str().as_bytes(), b"\0"].concat()
        };
        Ok(entries.iter().flat_map(line).collect())
    }

    fn write_commit(
        &self,
        tree: &OsStr,
        parent: Option<&OsStr>,
        agents: &[AgentName],
        message: &str,
    ) -> Result<OsString> {
        let mut arguments: Vec<&dyn AsRef<OsStr>> = vec![&"commit-tree", &tree];
        if let Some(parent) = &parent {
            arguments.extend([&"-p" as &dyn AsRef<OsStr>, parent]);
        }
        if self
            .git
            .line(&[&"config", &"--type=bool", &"commit.gpgSign"], &[])
            .is_ok_and(|signs| signs == "true")
        {
            arguments.push(&"-S");
        }
        let git = match agents {
            [only] if only.is_user() => self.git.clone(),
            _ => self.git.with("GIT_AUTHOR_NAME", listed(agents, 5)),
        };
        git.line(&arguments, format!("{}\n", message.trim_end()).as_bytes())
    }

    /// Without this, git would show the commit as staged in reverse.
    fn update_index(&self, listing: &[u8]) -> Result<()> {
        let update = || self.git.exchange(&[&"update-index", &"-z", &"--index-info"], listing, &[0]);
        let mut updated = update();
        for _ in 1..ATTEMPTS {
            if updated.is_ok() {
                break;
            }
            std::thread::sleep(PAUSE);
            updated = update();
        }
        updated.map(drop).map_err(|cause| {
            Failure::new(
                format!("the commit was made, but the index is behind ({cause})"),
                "Run `git reset` when that is over.",
            )
        })
    }
}

fn lossy<S: serde::Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&String::from_utf8_lossy(bytes))
}

fn paths(listing: &[u8]) -> Vec<RoomPath> {
    let names = listing.split(|&byte| byte == 0).filter(|name| !name.is_empty() && !name.ends_with(b"/"));
    names.map(|name| RoomPath::new(OsStr::from_bytes(name).as_ref())).collect()
}

fn path_option(path: &Path) -> OsString {
    ["--path=".as_ref(), path.as_os_str()].into_iter().collect()
}
