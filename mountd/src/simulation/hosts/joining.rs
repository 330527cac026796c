//! A guest fills its folder in batches, while the home's files change and the guest crashes.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rustix::fs::RenameFlags;

use super::Room;
use super::network::Fate;
use super::site::Site;
use crate::agent::AgentId;
use crate::error::Result;
use crate::identity::Caller;
use crate::simulation::machine::Incident;

impl Room {
    /// `meanwhile` gets the home after each batch.
    pub(super) fn fill(&self, guest: usize, mut meanwhile: impl FnMut(&Site) -> Result<()>) -> Result<()> {
        let files = self.sites[guest].files().as_guest();
        self.network.pulse(&self.sites, guest);
        files.begin_filling();
        let mut paths = vec![OsString::new()];
        while !paths.is_empty() {
            paths = files.fill(self.sites[0].files().as_home().gather(&paths)?)?.1;
            meanwhile(&self.sites[0])?;
        }
        files.end_filling(true)
    }

    fn with_more(files: &[(&str, &str)]) -> Self {
        let room = Self::with_empty_guests().unwrap();
        for (path, text) in files {
            let path = room.sites[0].project().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        room
    }
}

#[test]
fn batches_leave_one_question_and_keep_modes() {
    let mut room = Room::with_more(&[("tools/run", "#!/bin/sh\n"), ("empty", ""), ("binary", "\0\0")]);
    let script = room.sites[0].project().join("tools/run");
    fs::set_permissions(script, fs::Permissions::from_mode(0o777)).unwrap();
    room.fill(1, |_| Ok(())).unwrap();
    assert_eq!(room.sites[1].tree(), room.sites[0].tree());
    let backlog = room.sites[1].files().as_guest().backlog().unwrap();
    assert_eq!((backlog.awaited, backlog.undelivered.0), (1, 0));

    room.network.deliver(&mut room.sites, 1, Fate::Arrives).unwrap();
    room.network.tell(&room.sites, 0, Fate::Arrives).unwrap();
    assert_eq!(room.sites[1].files().as_guest().is_complete().unwrap(), Some(true));
}

#[test]
fn a_batch_makes_nothing_that_is_ignored_there_and_replaces_nothing() {
    let room = Room::with_more(&[("secret", "x\n"), ("out/deep/file", "x\n")]);
    fs::write(room.sites[1].project().join(".gitignore"), "secret\nout/\n").unwrap();
    fs::write(room.sites[1].project().join("a"), "own\n").unwrap();
    room.sites[1].with(|workspace| workspace.note_changed(Path::new(".gitignore")));
    room.fill(1, |_| Ok(())).unwrap();
    let paths = Vec::from_iter(room.sites[1].tree().into_keys());
    assert_eq!(paths, [".gitignore", "a", "b", "lib", "lib/c"].map(Path::new));
    assert_eq!(room.sites[1].text(Path::new("a")).unwrap(), "own\n");
}

#[test]
fn a_folder_that_moves_between_two_batches_arrives_whole() {
    let large = "a line of some length\n".repeat(11_000);
    let paths = ["m/1", "m/2", "m/3", "m/4", "m/5", "z/last"];
    let mut room = Room::with_more(&paths.map(|path| (path, large.as_str())));
    let mut moves = vec![("z", "b2"), ("m", "a2")];
    let rename = |home: &Site| {
        let Some((from, to)) = moves.pop() else { return Ok(()) };
        let by = Caller::nameless(AgentId::USER);
        home.with(|workspace| workspace.rename_at_once(from.as_ref(), to.as_ref(), RenameFlags::empty(), by))
    };
    room.fill(1, rename).unwrap();
    assert!(moves.is_empty());
    let home = room.sites[0].tree();
    room.agree().unwrap();
    assert_eq!(room.sites[0].tree(), home);
}

#[test]
fn a_crash_at_any_write_of_a_batch_changes_nothing_at_the_home() {
    for writes in 0.. {
        let mut room = Room::with_empty_guests().unwrap();
        let home = room.sites[0].tree();
        room.sites[1].machine.schedule(writes, Incident::Outage);
        let outcome = room.fill(1, |_| Ok(()));
        if !room.sites[1].machine.has_failed() {
            assert!(outcome.is_ok() && writes > 10);
            return;
        }
        let guest = room.sites[1].files().as_guest();
        let unrecorded = room.sites[1].project().join("b");
        if unrecorded.exists() && !guest.has_files().unwrap() {
            fs::write(unrecorded, "half a li").unwrap();
        }
        room.sites[1].mount().unwrap();
        room.agree().unwrap();
        assert_eq!(room.sites[0].tree(), home);
        assert_eq!(room.sites[0].files().latest_change().unwrap(), 0);
    }
}
