//! A disk that is full or read-only fails the write that hits it, and costs nothing else.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::fd::IntoRawFd;
use std::path::PathBuf;

use rustix::mount::{MountFlags, UnmountFlags, mount, mount_remount, unmount};
use rustix::process::Signal;
use serde_json::json;

use crate::support::sample::*;
use crate::support::{Room, assert_has, eventually, fail, require_root, succeed};

#[derive(Clone, Copy, Debug)]
enum Holding {
    Project,
    State,
    Both,
}

/// A mounted room with one file, and a small disk of its own.
struct Cramped {
    room: Room,
    disk: PathBuf,
}

impl Cramped {
    fn new(holding: Holding) -> Self {
        require_root();
        let mut room = Room::unmounted(&[]);
        let disk = room.root.join("disk");
        fs::create_dir(&disk).unwrap();
        mount("tmpfs", &disk, "tmpfs", MountFlags::empty(), c"size=16m").unwrap();
        match holding {
            Holding::Project => room.project = disk.join("project"),
            Holding::State => room.home = disk.join("home"),
            Holding::Both => [room.project, room.home] = ["project", "home"].map(|name| disk.join(name)),
        }
        let cramped = Self { room, disk };
        let Room { project, home, .. } = &cramped.room;
        [project, home].into_iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
        fs::write(project.join(F), BASE).unwrap();
        // As with `--detach`, the daemon's log shares the fate of its state.
        cramped.room.start_with_log(File::create(home.join("daemon.log")).unwrap());
        cramped
    }

    fn fill(&self, but_for: u64) {
        let mut filler = File::create(self.disk.join("filler")).unwrap();
        assert_eq!(filler.write_all(&vec![1; 17 << 20]).unwrap_err().kind(), ErrorKind::StorageFull);
        filler.set_len(filler.metadata().unwrap().len() - but_for).unwrap();
    }

    /// A replaced file is freed a moment after its save, which would make room again.
    fn wait_for_frees(&self) {
        let is_replaced = |path: PathBuf| path.starts_with(&self.room.project) && !path.exists();
        eventually("replaced files are freed", || {
            let descriptors = fs::read_dir(format!("/proc/{}/fd", self.room.daemon_pid())).unwrap();
            !descriptors.flatten().flat_map(|entry| fs::read_link(entry.path())).any(is_replaced)
        });
    }

    fn free(&self) {
        // Removing it would free nothing while another test's child, between fork and exec, has it open.
        File::create(self.disk.join("filler")).unwrap();
    }

    #[track_caller]
    fn assert_holds(&self, text: &str) {
        assert_eq!(self.room.text(F), text);
        assert_eq!(fs::read_to_string(self.room.project.join(F)).unwrap(), text);
    }
}

impl Drop for Cramped {
    fn drop(&mut self) {
        unmount(&self.disk, UnmountFlags::DETACH).unwrap();
    }
}

fn on_each_disk(test: impl Fn(&Cramped)) {
    for holding in [Holding::Project, Holding::State, Holding::Both] {
        println!("the small disk holds: {holding:?}");
        test(&Cramped::new(holding));
    }
}

/// Dropping a file would hide the error.
#[allow(unsafe_code)]
fn close(file: File) -> io::Result<()> {
    // SAFETY: the descriptor was the file's own, and the file is gone.
    if unsafe { libc::close(file.into_raw_fd()) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

#[test]
fn every_style_of_save_fails_and_merges_once_there_is_room() {
    on_each_disk(|cramped| {
        let [alice, bob] = cramped.room.join(["alice", "bob"]);
        alice.look(F);
        bob.write(F, BOB);
        cramped.assert_holds(BOB);
        cramped.wait_for_frees();
        cramped.fill(0);
        for style in ["truncate", "append", "overwrite", "rename", "claude"] {
            assert_has(&alice.try_call(json!(["write", F, ALICE, style])).unwrap_err(), "ENOSPC");
            cramped.assert_holds(BOB);
        }
        // A shell ignores what `close()` returns.
        assert_has(&fail(cramped.room.command("bash").args(["-c", "echo x > server.ts"])), "No space left");
        cramped.assert_holds(BOB);

        cramped.free();
        alice.sh("rm -f *.tmp.*");
        alice.write(F, ALICE);
        cramped.assert_holds(BOTH);
        let mut writes = cramped.room.logged("write", &["agent", "path"]);
        writes.retain(|write| write.ends_with(F));
        assert_eq!(writes, ["bob server.ts", "alice server.ts"]);
    });
}

#[test]
fn a_save_that_fits_only_in_part_leaves_no_half_file() {
    on_each_disk(|cramped| {
        cramped.fill(3 << 20);
        let mut file = File::create(cramped.room.mount.join(F)).unwrap();
        file.write_all(b"the start fits\n").unwrap();
        assert_eq!(file.write_all(&b"x\n".repeat(2 << 20)).unwrap_err().kind(), ErrorKind::StorageFull);
        cramped.free();
        // It would have a hole.
        assert_eq!(file.write_all(b"the end\n").unwrap_err().kind(), ErrorKind::StorageFull);
        assert_eq!(file.sync_all().unwrap_err().kind(), ErrorKind::StorageFull);
        assert_eq!(close(file).unwrap_err().kind(), ErrorKind::StorageFull);
        cramped.assert_holds(BASE);
        // The kernel reports the last close late, and later still if another test has just forked.
        let drafts = cramped.room.state().join("drafts");
        eventually("the draft is gone", || fs::read_dir(&drafts).unwrap().count() == 0);
        cramped.assert_holds(BASE);
    });
}

#[test]
fn a_disk_that_fills_after_the_last_write_fails_the_close_or_the_rename() {
    on_each_disk(|cramped| {
        let [target, temporary] = [F, "temporary"].map(|name| cramped.room.mount.join(name));
        fs::write(&temporary, BOB).unwrap();
        // In this process, any other test's fork would close a copy of the descriptor first.
        let mut python = cramped.room.command("python3");
        let script = "import os, sys
file = os.open('server.ts', os.O_WRONLY | os.O_TRUNC)
os.write(file, b'new')
os.write(os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT), bytes(17 << 20))
try: os.close(file)
except OSError as error: print(error.strerror)";
        let closed = succeed(python.args(["-c", script]).arg(cramped.disk.join("filler")));
        assert_eq!(closed, "No space left on device\n");
        assert_eq!(fs::rename(&temporary, &target).unwrap_err().kind(), ErrorKind::StorageFull);
        cramped.assert_holds(BASE);

        cramped.free();
        cramped.room.stop(Signal::KILL);
        cramped.room.start();
        cramped.assert_holds(BASE);
        assert_eq!(cramped.room.text("temporary"), BOB);
    });
}

#[test]
fn a_save_that_had_to_wait_does_not_undo_the_next() {
    for next in ["echo next > server.ts", "echo next > temporary; mv temporary server.ts"] {
        let cramped = Cramped::new(Holding::State);
        // With nothing written, there is no call that could fail.
        let emptied = File::create(cramped.room.mount.join(F)).unwrap();
        cramped.fill(0);
        drop(emptied);
        cramped.assert_holds(BASE);
        cramped.free();
        cramped.room.sh(next);
        eventually("no save waits", || cramped.room.cli(&["status", "--json"]).contains(r#""unsaved":[]"#));
        cramped.assert_holds("next\n");
    }
}

#[test]
fn a_log_goes_on_once_there_is_room() {
    on_each_disk(|cramped| {
        let mut log = File::options().append(true).open(cramped.room.mount.join(F)).unwrap();
        log.write_all(b"before\n").unwrap();
        cramped.fill(0);
        assert_eq!(log.write_all(b"refused\n").unwrap_err().kind(), ErrorKind::StorageFull);
        // Whatever it returns, the daemon must outlive a failure that it cannot log.
        let _ = log.sync_all();
        cramped.free();
        log.write_all(b"after\n").unwrap();
        close(log).unwrap();
        eventually("the log is whole", || cramped.room.text(F) == format!("{BASE}before\nafter\n"));
    });
}

#[test]
fn a_file_that_was_removed_to_be_written_anew_comes_back() {
    on_each_disk(|cramped| {
        let [alice] = cramped.room.join(["alice"]);
        alice.look(F);
        cramped.fill(0);
        assert_has(&alice.try_call(json!(["write", F, ALICE.repeat(999), "unlink"])).unwrap_err(), "ENOSPC");
        cramped.free();
        eventually("the file is back", || cramped.room.text(F) == BASE);
    });
}

#[test]
fn ignored_files_can_be_removed_to_make_room() {
    let cramped = Cramped::new(Holding::Both);
    let fill = "mkdir node_modules; cat /dev/zero > node_modules/large";
    assert_has(&fail(cramped.room.command("sh").args(["-c", fill])), "No space left");
    cramped.room.sh("rm -r node_modules; echo saved > server.ts");
    cramped.assert_holds("saved\n");
}

#[test]
fn a_store_on_a_full_disk_is_not_called_damaged() {
    let cramped = Cramped::new(Holding::State);
    cramped.room.sh("echo saved > server.ts");
    cramped.room.stop(Signal::TERM);
    cramped.room.sh("rm -f ~/.local/state/agentroom/*/*.db-*");
    cramped.fill(0);
    assert_has(&cramped.room.refusal(&["mount", "../project", "."]), "has room");
    cramped.free();
    cramped.room.start();
    assert_eq!(cramped.room.logged("write", &["path"]), [F]);
}

#[test]
fn a_read_only_project_can_be_read_and_not_changed() {
    let cramped = Cramped::new(Holding::Project);
    mount_remount(&cramped.disk, MountFlags::RDONLY, "").unwrap();
    for script in ["echo x > server.ts", "echo x >> server.ts", "touch new", "rm server.ts", "mv server.ts b"]
    {
        assert_has(&fail(cramped.room.command("bash").args(["-c", script])), "Read-only file system");
    }
    cramped.assert_holds(BASE);
    assert_eq!(["write", "delete", "rename"].map(|kind| cramped.room.events(kind).len()), [0; 3]);
}
