//! What macOS needs, on Linux. `ci/linux` also runs the tests of saves with `MOUNT_FLAG=--portable`.

use crate::support::sample::{ALICE, BASE, BOB, BOTH, F};
use crate::support::{Room, succeed};

#[test]
fn stale_saves_merge_without_notifications_or_a_repeated_open() {
    for style in ["truncate", "rename", "overwrite", "backup", "unlink"] {
        let room = Room::unmounted(&[(F, BASE)]).flags(&["--portable"]).mounted();
        let [alice, bob] = room.join(["alice", "bob"]);
        alice.write_as(style, F, ALICE);
        bob.write_as(style, F, BOB);
        assert_eq!(
            (alice.read(F).as_str(), room.logged("write", &["agent"])),
            (BOTH, vec!["alice".into(), "bob".into()])
        );
        std::fs::write(room.project.join(F), BASE).unwrap();
        assert_eq!(
            bob.sh(&format!("wc -c < {F}; seq 9 | split -l 1; rm x*; ls")),
            format!("{}\n{F}\n", BASE.len())
        );
    }
}

#[test]
fn a_write_through_anothers_handle_is_the_writers_own() {
    let room = Room::unmounted(&[(F, BASE)]).flags(&["--portable"]).mounted();
    // The user's shell opens it. In this process, another test's fork would delay the last close.
    room.sh(&format!("exec >> {F}; agentroom exec --agent alice -- echo hers; :"));
    assert_eq!(
        (room.text(F), room.logged("write", &["agent"])),
        (format!("{BASE}hers\n"), vec!["alice".into()])
    );
}

#[test]
fn a_listing_goes_on_while_its_entries_are_removed() {
    let names: Vec<String> = (0..600).map(|n| format!("node_modules/{n:0100}")).collect();
    let room = Room::unmounted(&names.iter().map(|name| (name.as_str(), "")).collect::<Vec<_>>());
    let room = room.flags(&["--portable"]).mounted();
    let entries = std::fs::read_dir(room.mount.join("node_modules")).unwrap();
    assert_eq!(
        entries.map(|entry| std::fs::remove_file(entry.unwrap().path()).unwrap()).count(),
        names.len()
    );
}

#[test]
fn finders_files_are_no_violations() {
    let room = Room::with(&[]);
    room.sh("mkdir src; echo x | tee .DS_Store src/.DS_Store src/._a.ts src/a.ts");
    assert_eq!(room.logged("violation", &["path"]), ["src/a.ts"]);
}

/// A project on NTFS, mounted so that it ignores case.
#[cfg(target_os = "linux")]
#[test]
fn a_disk_that_ignores_case_has_one_document_for_each_file() {
    struct Disk(std::path::PathBuf);
    impl Drop for Disk {
        fn drop(&mut self) {
            let _ = mountd::detach(&self.0);
        }
    }
    for flags in [&[][..], &["--portable"]] {
        let room = Room::unmounted(&[]).flags(flags);
        let _disk = Disk(room.project.clone());
        let script = "truncate -s 8M disk; PATH=$PATH:/usr/sbin; mkntfs -FQq disk; lowntfs-3g -o ignore_case disk project";
        succeed(room.command("sh").args(["-ec", script]).current_dir(&room.root));
        std::fs::write(room.project.join(F), BASE).unwrap();
        room.start();
        let [alice, bob] = room.join(["alice", "bob"]);
        alice.write("SERVER.ts", ALICE);
        bob.write_as("rename", "Server.TS", BOB);
        assert_eq!([room.text(F), room.text("SERVER.ts")], [BOTH, BOTH]);
        assert_eq!(room.logged("write", &["path"]), [F, F]);
        room.sh("rm SERVER.TS; test ! -e server.ts");
        assert_eq!(room.logged("delete", &["path"]), [F]);
    }
}
