//! The checks of one project: its room if it is mounted, its folders and its store.

use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use mountd::Filesystem;
use rustix::fs::{Access, access, statvfs};

use super::{Finding, mount_elsewhere, word};
use crate::board::view::Faults;
use crate::client::Client;
use crate::failure::Result;
use crate::places;
use crate::places::Label;
use crate::places::repository::OuterRepository;
use crate::protocol::{Request, StateReply};
use crate::room::{Machine, Room, State};
use crate::text::listed;

/// In MiB. Below the first, even small saves are about to fail.
const FULL: u64 = 2;
const NEARLY_FULL: u64 = 256;

pub fn examine(place: &Path, states: Option<&Path>) -> Vec<Finding> {
    let findings = match mountd::label(place) {
        Ok(None) => unmounted(place, states),
        _ => Client::find(Some(place)).map(|client| mounted(&client)),
    };
    findings.unwrap_or_else(|failure| vec![Finding::failed("room", failure)])
}

fn mounted(client: &Client) -> Vec<Finding> {
    let Label { project, mountpoint, state, pid, .. } = client.label();
    let mut findings = match client.call(&Request::State) {
        Ok(StateReply { state, .. }) => {
            let heading = format!("{} is mounted at {} (pid {pid})", project.display(), mountpoint.display());
            [Finding::ok("room", heading)].into_iter().chain(room(&state)).collect()
        }
        Err(failure) => vec![Finding::failed("room", failure)],
    };
    if client.stands_below() {
        let cause = "this shell stands below the mount, so its saves do not merge";
        findings.push(Finding::fault("room", cause, "Run `cd \"$PWD\"`."));
    }
    if let Some((cause, fix)) =
        OuterRepository::of(client.label()).and_then(|outer| outer.trouble_in_this_shell())
    {
        findings.push(Finding::note("git", cause, fix));
    }
    findings.extend([folder("project", mountpoint), folder("state", state)]);
    findings.extend(store(state));
    findings
}

fn room(state: &State) -> Vec<Finding> {
    let mut findings = Vec::new();
    if !state.unsaved.is_empty() {
        let cause = format!("the last save of {} waits in the state folder", listed(&state.unsaved, 8));
        let fix = "Make room on the disk, or make the file writable. The save is then finished by itself.";
        findings.push(Finding::fault("room", cause, fix));
    }
    for (events, what) in [(&state.overlaps, "an overlap"), (&state.broken_merges, "a merge that broke it")] {
        findings.extend(events.iter().filter_map(|event| event.path.as_ref()).map(|path| {
            let fix = format!("Repair the file. `agentroom log {}` shows what happened.", path.as_argument());
            Finding::note("room", format!("{path} has had {what}"), fix)
        }));
    }
    findings.extend(state.machines.iter().flat_map(machine));
    let Faults { first, count } = &state.faults;
    findings.extend(first.iter().map(|fault| {
        let (advice, command) = fault.remedy();
        Finding::fault("board", fault, format!("{advice} `{command}`"))
    }));
    if let more @ 1.. = count - first.len() {
        findings.push(Finding::fault(
            "board",
            format!("it has {more} more faults"),
            "Begin with those above.",
        ));
    }
    findings
}

fn machine(machine: &Machine) -> Vec<Finding> {
    let mut findings = vec![match &machine.standing.trouble {
        Some(trouble) => Finding::fault("machines", machine, format!("There, {trouble}")),
        None if machine.is_connected => Finding::ok("machines", machine),
        None => Finding::note("machines", machine, "Its files go on working, and merge when it is back."),
    }];
    findings.extend(machine.standing.unshared.iter().map(|file| {
        let (cause, fix) = file.told(&machine.name);
        Finding::fault("machines", format!("{}: {cause}", file.path), fix)
    }));
    findings
}

fn unmounted(place: &Path, states: Option<&Path>) -> Result<Vec<Finding>> {
    let place = place.canonicalize()?;
    let states = places::states(states)?;
    let project = places::project_of(&place, &states).unwrap_or(&place);
    let fix = match mount_elsewhere(&place) {
        Some(Label { mountpoint, .. }) => {
            format!("Its project is mounted at {}: work there.", mountpoint.display())
        }
        None => format!("To start a room, run `agentroom mount --detach {}`.", word(project)),
    };
    let mut findings = vec![Finding::note("room", format!("{} is in no mount", place.display()), fix)];
    let state = states.join(places::state_name(project));
    findings.push(folder("project", project));
    // The first mount makes the folders that are missing.
    let is_there = |path: &&Path| !path.metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound);
    findings.extend(state.ancestors().find(is_there).map(|nearest| folder("state", nearest)));
    if state.exists() {
        findings.extend(store(&state));
    }
    Ok(findings)
}

fn folder(topic: &'static str, path: &Path) -> Finding {
    let shown = path.display();
    let all = Access::READ_OK | Access::WRITE_OK | Access::EXEC_OK;
    let disk = match access(path.join("."), all).and_then(|()| statvfs(path)) {
        Ok(disk) => disk,
        Err(errno) => {
            let fix = match errno.kind() {
                ErrorKind::ReadOnlyFilesystem => "Mount its disk for writing.".into(),
                ErrorKind::PermissionDenied => {
                    format!("Run `chmod u+rwx {}`, or choose a folder of your own.", word(path))
                }
                _ => "Choose a folder of your own.".into(),
            };
            return Finding::fault(topic, format!("cannot write to {shown}: {errno}"), fix);
        }
    };
    let free = disk.f_bavail.saturating_mul(disk.f_frsize) >> 20;
    let space = format!("{shown} has {free} MiB free");
    let fix = "Make room on that disk: saves fail when it is full.";
    match free {
        _ if disk.f_files > 0 && disk.f_ffree == 0 => {
            Finding::fault(topic, format!("{shown} has no inode free"), fix)
        }
        _ if disk.f_blocks == 0 => Finding::ok(topic, format!("{shown} is writable")),
        ..FULL => Finding::fault(topic, space, fix),
        FULL..NEARLY_FULL => Finding::note(topic, space, fix),
        _ => Finding::ok(topic, space),
    }
}

fn store(state: &Path) -> Vec<Finding> {
    let mut findings = Vec::new();
    if state.metadata().is_ok_and(|meta| meta.mode() & 0o077 != 0) {
        let cause = format!("other users may enter {}", state.display());
        findings.push(Finding::fault("state", cause, format!("Run `chmod 700 {}`.", word(state))));
    }
    let is_locked =
        |path: &Path| access(path, Access::READ_OK | Access::WRITE_OK) == Err(rustix::io::Errno::ACCESS);
    let entries = state.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    findings.extend(entries.filter(|path| is_locked(path)).map(|path| {
        let fix = format!("Run `sudo chown -R \"$USER\" {0} && chmod -R u+rwX {0}`.", word(state));
        Finding::fault("state", format!("you may not write to {}", path.display()), fix)
    }));
    findings.push(match Filesystem::check_store(state).and_then(|()| Room::check_store(state)) {
        Ok(()) => Finding::ok("store", "the history and the room's log are intact"),
        Err(error) => Finding::failed("store", error.into()),
    });
    findings
}
