//! What every request that changes something has to pass: the guard on git, and the watch on some folders.
//!
//! A git is judged at its first open. That comes before its first change, and the kernel locks no folder for it,
//! so the guard can look at the repository through the mount.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use rustix::io::Errno;

use super::Fs;
use super::subject::Subject;
use crate::error::Result;
use crate::identity::{CommandLine, GitCall, GitGuard, ProcessId, Role, Thread};
use crate::platform;

/// Far more ignored folders than a project has.
const MOST_WATCHED: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Unwatched,
    Allowed,
    Refused,
    /// It began as a copy of a git and is a hook now. If it becomes a git again, that is no step of the first.
    Hook,
}

#[derive(Default)]
pub struct Admission {
    guard: Option<Arc<dyn GitGuard>>,
    /// Of the gits that are running.
    verdicts: HashMap<ProcessId, Verdict>,
    /// How many changes each watched folder has had.
    stirrings: HashMap<PathBuf, u64>,
}

impl Admission {
    pub fn forget_ended(&mut self) {
        self.verdicts.retain(|process, _| process.may_be_running());
    }
}

/// A git that waits for its verdict.
pub struct Case {
    guard: Arc<dyn GitGuard>,
    process: ProcessId,
    call: GitCall,
}

impl Case {
    /// Slow, and must not hold the filesystem's lock. Returns what is then to be done with that.
    pub fn judge(self) -> impl FnOnce(&mut Fs) {
        let verdict = if self.guard.allows(self.call) { Verdict::Allowed } else { Verdict::Refused };
        move |fs| _ = fs.admission.verdicts.insert(self.process, verdict)
    }
}

impl Fs {
    pub fn set_git_guard(&mut self, guard: Arc<dyn GitGuard>) {
        self.admission.guard = Some(guard);
    }

    /// `None` unless the thread is a git that has to be judged before its request is served.
    pub fn case_against(&mut self, thread: Thread) -> Option<Case> {
        let guard = self.admission.guard.clone().filter(|guard| guard.is_on() && !self.is_cut_off())?;
        let caller = self.caller(thread);
        let process = caller.process;
        let inherited = match (caller.role, self.admission.verdicts.get_mut(&process)) {
            (Role::Git, None) => self.verdict_of_parent(process),
            (Role::Git, Some(Verdict::Hook)) => Verdict::Unwatched,
            (Role::Git, Some(_)) | (_, None) => return None,
            (_, Some(verdict)) => {
                *verdict = Verdict::Hook;
                return None;
            }
        };
        let agent = self.workspace.roster().name(caller.agent)?;
        let line = CommandLine::parse(&platform::all_arguments(process.pid));
        if inherited != Verdict::Unwatched || !guard.watches(&agent, &line) {
            self.admission.verdicts.insert(process, inherited);
            return None;
        }
        Some(Case { guard, process, call: GitCall::of(agent, process, line)? })
    }

    /// A git's own steps are judged with it, and those of `commit` and `pull` spare teammates by themselves.
    fn verdict_of_parent(&mut self, process: ProcessId) -> Verdict {
        let Some(task) = platform::task(process.pid) else { return Verdict::Unwatched };
        let parent = self.caller(Thread(task.parent));
        match (parent.role, self.admission.verdicts.get(&parent.process)) {
            (Role::Restorer, _) => Verdict::Allowed,
            (Role::Git, Some(&verdict @ (Verdict::Allowed | Verdict::Refused))) => verdict,
            _ => Verdict::Unwatched,
        }
    }

    pub fn admit_change(&mut self, thread: Thread, subject: Subject) -> Result<()> {
        if self.admission.verdicts.values().any(|&verdict| verdict == Verdict::Refused) {
            let process = self.caller(thread).process;
            if self.admission.verdicts.get(&process) == Some(&Verdict::Refused) {
                return Err(Errno::PERM.into());
            }
        }
        if !self.admission.stirrings.is_empty() {
            self.note_stirring(subject);
        }
        Ok(())
    }

    fn note_stirring(&mut self, subject: Subject) {
        let paths = match subject {
            Subject::Name(link) => [self.nodes.path_of(link).ok(), None],
            Subject::Rename(from, to) => [from, to].map(|link| self.nodes.path_of(link).ok()),
            Subject::Node(node) => [self.nodes.path(node).ok(), None],
            Subject::Handle(_) | Subject::Mount => return,
        };
        for folder in paths.iter().flatten().flat_map(|path| path.ancestors()) {
            if let Some(count) = self.admission.stirrings.get_mut(folder) {
                *count += 1;
            }
        }
    }

    /// Each folder is watched from the first time that it is asked about.
    pub fn stirrings(&mut self, folders: Vec<PathBuf>) -> Vec<u64> {
        let stirrings = &mut self.admission.stirrings;
        if stirrings.len() > MOST_WATCHED {
            stirrings.clear();
        }
        folders.into_iter().map(|folder| *stirrings.entry(folder).or_default()).collect()
    }
}
