//! Pauses agents, and resumes them.

use mountd::AgentName;

use super::Daemon;
use super::asker::Asker;
use crate::failure::{Failure, Result};
use crate::path::RoomPath;
use crate::places::repository::git_for;
use crate::protocol::Paused;

/// The locks of git that stop every teammate's commit.
const GIT_LOCKS: [&str; 2] = ["index.lock", "HEAD.lock"];

impl Daemon {
    pub(super) fn pause(&self, asker: &Asker, agent: AgentName) -> Result<Paused> {
        self.check_not_elsewhere(&agent)?;
        let (me, mut room) = self.enter(asker)?;
        self.check_running(&agent)?;
        if me == agent {
            return Err(Failure::new("an agent cannot pause itself", "Run this in a shell of your own."));
        }
        if !self.files.has_processes(&agent)? {
            let cause = format!("{agent} was not started by `exec`, so its processes are not known");
            return Err(Failure::new(cause, "Pause its container or its program yourself."));
        }
        // Beforehand, as its `exec` asks why its program has stopped.
        room.note_pause(&me, agent.clone())?;
        drop(room);
        let paused = self.files.pause(&agent)?;
        let mut locks = Vec::from_iter(paused.locked.iter().map(|path| RoomPath::new(path).to_string()));
        if paused.has_git {
            locks.extend(self.lock_files_of_git());
        }
        Ok(Paused { agent, processes: paused.processes, locks })
    }

    pub(super) fn resume(&self, asker: &Asker, agent: AgentName) -> Result<()> {
        self.check_not_elsewhere(&agent)?;
        self.check_running(&agent)?;
        self.files.resume(&agent)?;
        let (me, mut room) = self.enter(asker)?;
        if room.paused()?.contains(&agent) { room.note_resume(&me, agent) } else { Ok(()) }
    }

    /// Without a mount, nobody could ask for that.
    pub(super) fn resume_all(&self) -> Result<()> {
        let user = self.files.agent_of(self.label.pid)?;
        let mut room = self.room.lock();
        for agent in room.paused()? {
            self.files.resume(&agent)?;
            room.note_resume(&user, agent)?;
        }
        Ok(())
    }

    fn check_running(&self, name: &AgentName) -> Result<()> {
        match self.files.agents().into_iter().find(|agent| agent.name == *name) {
            None => Err(mountd::Error::UnknownAgent(name.clone()).into()),
            Some(agent) if agent.is_running => Ok(()),
            Some(_) => {
                Err(Failure::new(format!("{name} is no running agent"), "`agentroom status` shows who is."))
            }
        }
    }

    fn lock_files_of_git(&self) -> Vec<String> {
        let git = git_for(&self.label.mountpoint);
        let Ok(folder) = git.line(&[&"rev-parse", &"--absolute-git-dir"], &[]) else { return Vec::new() };
        let files = GIT_LOCKS.map(|name| std::path::Path::new(&folder).join(name));
        files.iter().filter(|file| file.exists()).map(|file| file.display().to_string()).collect()
    }
}
