//! Gives a guest the home's `HEAD` and its objects. Nothing else of git crosses, and no hook runs.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::failure::{Failure, Result};
use crate::protocol::machines::{GitHead, Pack};
use crate::system::git::Git;
use crate::text::short;

/// On a guest: the commit that the home's `HEAD` was last at.
const FOLLOWED: &str = "refs/agentroom/home";
const MOST_HAVES: &str = "--count=200";
/// For git, and for whatever starts it.
pub const NO_HOOKS: [(&str, &str); 3] =
    [("GIT_CONFIG_COUNT", "1"), ("GIT_CONFIG_KEY_0", "core.hooksPath"), ("GIT_CONFIG_VALUE_0", "/dev/null")];

/// The repository whose top is the project. One above it is not the room's to share.
pub struct Mirror {
    git: Git,
    top: PathBuf,
}

fn is_id(word: &str) -> bool {
    [40, 64].contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl Mirror {
    pub fn at(project: &Path) -> Self {
        let git = NO_HOOKS.iter().fold(Git::at(project), |git, (name, value)| git.with(name, value));
        Self {
            git: git.with("GIT_DIR", project.join(".git")).with("GIT_WORK_TREE", project),
            top: project.into(),
        }
    }

    pub fn exists(&self) -> bool {
        self.top.join(".git").exists()
    }

    fn text(&self, arguments: &[&str], input: &str) -> Result<String> {
        let arguments = Vec::from_iter(arguments.iter().map(|word| word as &dyn AsRef<std::ffi::OsStr>));
        Ok(self.git.line(&arguments, input.as_bytes())?.display().to_string())
    }

    fn resolve(&self, name: &str) -> Option<String> {
        self.text(&["rev-parse", "-q", "--verify", "--end-of-options", &format!("{name}^{{commit}}")], "")
            .ok()
    }

    pub fn head(&self) -> Option<GitHead> {
        if !self.exists() {
            return None;
        }
        let both =
            self.text(&["rev-parse", "--show-object-format", "HEAD", "--symbolic-full-name", "HEAD"], "");
        if let [format, commit, name] = both.unwrap_or_default().lines().collect::<Vec<_>>()[..] {
            let branch = (name != "HEAD").then(|| name.into());
            return Some(GitHead { branch, commit: Some(commit.into()), object_format: format.into() });
        }
        Some(GitHead {
            branch: Some(self.text(&["symbolic-ref", "HEAD"], "").ok()?),
            commit: None,
            object_format: self.text(&["rev-parse", "--show-object-format"], "").ok()?,
        })
    }

    /// Writes to `file` all that `HEAD` needs beyond those of `haves` that are known here.
    pub fn pack(&self, haves: &[String], file: &File) -> Result<Pack> {
        let head = self.head().ok_or_else(|| Failure::internal("the home has no repository"))?;
        let haves: String = haves.iter().filter(|id| is_id(id)).map(|id| format!("{id}\n")).collect();
        let known = self.text(&["cat-file", "--batch-check=%(objectname)"], &haves)?;
        let mut revisions = tempfile::tempfile()?;
        head.commit.iter().try_for_each(|commit| writeln!(revisions, "{commit}"))?;
        known.lines().filter(|id| is_id(id)).try_for_each(|id| writeln!(revisions, "^{id}"))?;
        revisions.rewind()?;
        let mut pack =
            self.git.command(&[&"pack-objects", &"-q", &"--revs", &"--delta-base-offset", &"--stdout"]);
        finish(pack.stdin(revisions).stdout(file.try_clone()?))?;
        Ok(Pack { head, shallow: std::fs::read_to_string(self.shallow_file()?).unwrap_or_default() })
    }

    fn shallow_file(&self) -> Result<PathBuf> {
        Ok(self.top.join(self.git.line(&[&"rev-parse", &"--git-path", &"shallow"], &[])?))
    }

    pub fn make_unless_there(&self, head: &GitHead) -> Result<()> {
        if self.exists() {
            return Ok(());
        }
        let format = format!("--object-format={}", head.object_format);
        Git::at(&self.top).run(&[&"init", &"-q", &format]).map(drop)
    }

    /// The commits to name to the home, or `None` if `head` needs no objects.
    pub fn haves_for(&self, head: &GitHead) -> Result<Option<Vec<String>>> {
        if head.commit.as_ref().is_none_or(|commit| self.resolve(commit).is_some()) {
            return Ok(None);
        }
        let tips =
            self.text(&["for-each-ref", MOST_HAVES, "--sort=-committerdate", "--format=%(objectname)"], "")?;
        Ok(Some(tips.lines().map(String::from).collect()))
    }

    pub fn take_pack(&self, pack: &Pack, mut file: File) -> Result<()> {
        file.rewind()?;
        // The parents of these are nowhere, unless this repository had them already.
        let lacks_parents = |id: &&str| is_id(id) && self.resolve(id).is_none();
        let edge: String = pack.shallow.lines().filter(lacks_parents).map(|id| format!("{id}\n")).collect();
        if !edge.is_empty() {
            File::options()
                .append(true)
                .create(true)
                .open(self.shallow_file()?)?
                .write_all(edge.as_bytes())?;
        }
        finish(self.git.command(&[&"index-pack", &"--stdin"]).stdin(file).stdout(Stdio::null()))
    }

    /// The paths that differ from `HEAD` or are new, but for ignored ones.
    pub fn uncommitted(&self) -> Result<Vec<String>> {
        let status = self.text(&["status", "--porcelain", "--untracked-files=all"], "")?;
        Ok(status.lines().filter_map(|line| line.get(3..)).map(String::from).collect())
    }

    /// Whether `HEAD` here has a past in common with `head`, or has none at all.
    pub fn is_related_to(&self, head: &GitHead) -> bool {
        let Some(own) = self.resolve("HEAD") else { return true };
        head.commit
            .as_ref()
            .is_some_and(|commit| is_id(commit) && self.text(&["merge-base", &own, commit], "").is_ok())
    }

    /// Whether the home's `HEAD` was at that commit when it was last followed.
    pub fn has_followed(&self, head: &GitHead) -> bool {
        head.commit.is_some() && self.resolve(FOLLOWED) == head.commit
    }

    /// Moves `HEAD` and the index, and no working file. Commits that only this machine has stay on a branch.
    pub fn follow(&self, GitHead { branch, commit, .. }: &GitHead) -> Result<()> {
        let is_sound =
            branch.iter().all(|name| name.starts_with("refs/heads/")) && commit.iter().all(|id| is_id(id));
        if !is_sound {
            return Err(Failure::internal("the home's HEAD names no branch or commit"));
        }
        let target = branch.as_deref().unwrap_or("HEAD");
        if let Some(commit) = commit {
            self.keep_own_commits(target, commit)?;
            self.text(&["update-ref", "-m", "agentroom: follow the home", "--no-deref", target, commit], "")?;
        }
        if let Some(branch) = branch {
            self.text(&["symbolic-ref", "HEAD", branch], "")?;
        }
        let Some(commit) = commit else { return Ok(()) };
        self.text(&["read-tree", "--reset", "--no-recurse-submodules", commit], "")?;
        self.text(&["update-ref", FOLLOWED, commit], "").map(drop)
    }

    /// Until then, git's plumbing takes every file that has arrived for changed.
    pub fn refresh_index(&self) {
        let _ = self.text(&["update-index", "-q", "--refresh"], "");
    }

    fn keep_own_commits(&self, name: &str, commit: &str) -> Result<()> {
        let Some(tip) = self.resolve(name) else { return Ok(()) };
        let own = ["rev-list", "-1", "--ignore-missing", &tip, "--not", commit, FOLLOWED, "--remotes"];
        if !self.text(&own, "")?.is_empty() {
            self.text(&["update-ref", &format!("refs/heads/kept-{}", short(&tip)), &tip], "")?;
        }
        Ok(())
    }
}

fn finish(git: &mut Command) -> Result<()> {
    let output = git.stderr(Stdio::piped()).spawn()?.wait_with_output()?;
    if output.status.success() {
        return Ok(());
    }
    Err(Failure::internal(format!("git failed: {}", String::from_utf8_lossy(&output.stderr).trim())))
}
