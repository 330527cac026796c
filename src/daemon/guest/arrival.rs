//! A folder becomes a guest, goes on as one, or stops being one.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use mountd::AgentName;
use uuid::Uuid;

use super::{Guest, TICK};
use crate::daemon::Daemon;
use crate::daemon::record::{GuestRecord, Record, host_name, machine_name};
use crate::edits::git::mirror::Mirror;
use crate::failure::{Failure, Result};
use crate::link::Invitation;
use crate::text::listed;

/// How long a later mount waits for its first pulse, and its end for the last deliveries.
const FIRST_PULSE: Duration = Duration::from_millis(500);
const FAREWELL: Duration = Duration::from_secs(3);

/// What `agentroom join` was given.
pub struct Joining {
    pub invitation: Invitation,
    pub name: Option<AgentName>,
}

impl Guest {
    /// Returns once the folder is complete, which after the first time it is even offline.
    pub fn arrive(
        daemon: &Arc<Daemon>,
        earlier: Option<GuestRecord>,
        joining: Option<Joining>,
    ) -> Result<Arc<Self>> {
        let is_complete = daemon.files.as_guest().is_complete()?;
        let folder_born = daemon.label.project.metadata()?.created().ok();
        let record = match (earlier.filter(|_| is_complete.is_some()), joining) {
            (Some(earlier), joining) => {
                check_same_folder(daemon, is_complete == Some(true) && earlier.folder_born != folder_born)?;
                resumed(daemon, earlier, joining)?
            }
            (None, Some(Joining { invitation, name })) => {
                check_fresh_folder(daemon)?;
                let name = machine_name(&name.map_or_else(host_name, |name| name.to_string()))?;
                GuestRecord { invitation, id: Uuid::new_v4(), name, folder_born }
            }
            (None, None) => {
                return Err(Failure::new(
                    "this folder's joining has not begun",
                    "Run `agentroom join` again.",
                ));
            }
        };
        let guest = Self::new(daemon, record.clone());
        Record::Guest(record).store(&daemon.label.state)?;
        if is_complete == Some(true) {
            guest.spawn("pulse", Self::keep_pulse)?;
            guest.begin_exchange()?;
            guest.wait_for_first_pulse();
        } else {
            guest.visit_first(is_complete.is_none()).inspect_err(|_| guest.give_up())?;
        }
        Ok(guest)
    }

    fn visit_first(self: &Arc<Self>, is_new: bool) -> Result<()> {
        let has_all_files = self.begin(is_new)?;
        self.begin_exchange()?;
        // Otherwise the last question is on its way while git reads the files.
        if !has_all_files {
            self.wait_until_complete()?;
        }
        Mirror::at(&self.daemon.label.project).refresh_index();
        self.wait_until_complete()
    }

    fn begin_exchange(self: &Arc<Self>) -> Result<()> {
        self.spawn("send", Self::keep_sending)?;
        self.spawn("follow", Self::keep_following)
    }

    /// To be called once it is mounted: git would otherwise change a folder that is being covered.
    pub fn settle_in(self: &Arc<Self>) -> Result<()> {
        self.spawn("git", Self::keep_following_git)
    }

    fn wait_for_first_pulse(&self) {
        let began = Instant::now();
        let has_tried = || self.line().is_ok() || self.contact.lock().trouble.is_some();
        while !has_tried() && began.elapsed() < FIRST_PULSE {
            std::thread::sleep(TICK / 10);
        }
    }

    /// For the end of a mount. What is not delivered by then waits for the next.
    pub fn depart(&self) {
        let _ = self.flush(FAREWELL);
        self.has_ended.store(true, Ordering::SeqCst);
        if self.line().is_ok() {
            let _ = self.pulse();
        }
    }

    /// The folder keeps its files and its own history. Returns how many changes never reached the home.
    pub fn leave(&self) -> Result<usize> {
        self.depart();
        let undelivered = self.files().backlog()?.undelivered.0;
        self.files().end()?;
        Record::remove(&self.daemon.label.state)?;
        Ok(undelivered)
    }

    fn give_up(&self) {
        self.has_ended.store(true, Ordering::SeqCst);
        if matches!(self.files().is_complete(), Ok(None)) {
            let _ = Record::remove(&self.daemon.label.state);
        }
    }
}

/// A new invitation to the same room brings another key or broker.
fn resumed(daemon: &Daemon, earlier: GuestRecord, joining: Option<Joining>) -> Result<GuestRecord> {
    let Some(Joining { invitation, .. }) = joining else { return Ok(earlier) };
    if invitation.room != earlier.invitation.room {
        return Err(Failure::new(
            format!("{} is a guest of another room", daemon.label.project.display()),
            "Join in an empty folder. `agentroom mount` and then `agentroom share --stop` make this one a room of its own.",
        ));
    }
    Ok(GuestRecord { invitation, ..earlier })
}

fn is_empty(folder: &Path) -> Result<bool> {
    Ok(folder.read_dir()?.next().is_none())
}

fn with_old_history(daemon: &Daemon, cause: &str) -> Failure {
    Failure::new(
        format!("{} {cause}", daemon.label.project.display()),
        format!("Join in another folder, or first move its history away: {}.", daemon.label.state.display()),
    )
}

/// All that such a folder lacks would otherwise be deleted on every machine.
fn check_same_folder(daemon: &Daemon, is_other: bool) -> Result<()> {
    let has_lost_all = is_empty(&daemon.label.project)? && daemon.files.as_guest().has_files()?;
    if is_other || has_lost_all {
        return Err(with_old_history(daemon, "has been emptied or made anew since it joined"));
    }
    Ok(())
}

/// The home's files take the place of those that are here, so git must have each of them.
fn check_fresh_folder(daemon: &Daemon) -> Result<()> {
    let project = &daemon.label.project;
    if daemon.files.latest_change()? > 0 {
        return Err(with_old_history(daemon, "has been a room of its own"));
    }
    let mirror = Mirror::at(project);
    let fix = "Join in an empty folder, or in a clean clone of the room's repository.";
    if !mirror.exists() {
        return if is_empty(project)? {
            Ok(())
        } else {
            Err(Failure::new(format!("{} holds other files", project.display()), fix))
        };
    }
    match &mirror.uncommitted()?[..] {
        [] => Ok(()),
        paths => Err(Failure::new(
            format!("{} has uncommitted work in {}", project.display(), listed(paths, 5)),
            fix,
        )),
    }
}
