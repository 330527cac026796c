//! How a mount names its room.

use std::path::{Path, PathBuf};

use mountd::AgentName;
use mountd::platform::{NAMES_CALLERS, running_since};
use serde::{Deserialize, Serialize};

/// What a mount answers when it is asked which room it is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Label {
    #[serde(with = "any_path")]
    pub project: PathBuf,
    #[serde(with = "any_path")]
    pub mountpoint: PathBuf,
    #[serde(with = "any_path")]
    pub state: PathBuf,
    /// The daemon's.
    pub pid: u32,
    /// When the daemon started, in seconds since 1970. The first release does not say.
    started: Option<u64>,
    /// Set if the mount is this agent's seat.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seat: Option<AgentName>,
    /// The kernel does not say which process makes a request, so each agent needs a seat.
    #[serde(default)]
    pub needs_seats: bool,
    /// The room's home is another machine.
    #[serde(default)]
    pub is_guest: bool,
}

/// A path on its way through JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Place(#[serde(with = "any_path")] pub PathBuf);

impl Label {
    pub fn of_this_process(project: PathBuf, mountpoint: PathBuf, state: PathBuf) -> Self {
        let pid = std::process::id();
        Self {
            project,
            mountpoint,
            state,
            pid,
            started: running_since(pid),
            seat: None,
            needs_seats: !NAMES_CALLERS,
            is_guest: false,
        }
    }

    pub fn of_seat(&self, agent: &AgentName, folder: &Path) -> Self {
        Self { mountpoint: folder.into(), seat: Some(agent.clone()), ..self.clone() }
    }

    pub fn without_seat(self) -> Self {
        Self { seat: None, ..self }
    }

    /// As a program that stands at `place` needs it. A container has a seat at another path, and no project beside it.
    pub fn seen_from(self, place: &Path) -> Self {
        match self.seat.as_ref().and_then(|_| mountd::top_of_mount(place).ok()) {
            Some(top) if top != self.mountpoint || !self.project.is_dir() => {
                Self { project: top.clone(), mountpoint: top, ..self }
            }
            _ => self,
        }
    }

    /// Whether `pid` is known to name the daemon. In another namespace it names another process, or none.
    pub fn is_daemon_in_sight(&self) -> bool {
        // A sandbox can have pids of its own and still show the host's /proc.
        let own_pid = std::process::id().to_string();
        let is_proc_foreign =
            std::fs::read_link("/proc/self").is_ok_and(|shown| shown.as_os_str() != &*own_pid);
        !is_proc_foreign && self.started.is_some() && running_since(self.pid) == self.started
    }

    /// A path to the project's own folder that does not lead through the mount.
    pub fn folder_beneath(&self) -> Option<PathBuf> {
        if self.project != self.mountpoint {
            Some(self.project.clone()).filter(|project| project.is_dir())
        } else if self.is_daemon_in_sight() {
            mountd::platform::folder_beneath(self.pid, &self.mountpoint)
        } else {
            None
        }
    }

    /// Of the mount in which `path` lies, if that is a live one.
    pub fn of_mount_at(path: &Path) -> Option<Self> {
        serde_json::from_slice(&mountd::label(path).ok()??).ok().map(|label: Self| label.seen_from(path))
    }
}

/// JSON has no way to write a path that is not UTF-8 as a string.
pub(super) mod any_path {
    use std::ffi::OsString;
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        path.as_os_str().serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        OsString::deserialize(deserializer).map(PathBuf::from)
    }
}
