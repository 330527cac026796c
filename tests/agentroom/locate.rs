//! Commands that are run beside a mount, or after it.

use crate::support::sample::{BASE, F};
use crate::support::{BINARY, Room, assert_has, fail};

fn refusal_in_project(room: &Room, arguments: &[&str]) -> String {
    fail(room.command("timeout").args(["20", BINARY]).args(arguments).current_dir(&room.project))
}

#[test]
fn the_project_folder_leads_to_its_mount_and_then_to_its_history() {
    let room = Room::with(&[("sub/a", BASE)]);
    let mount = room.mount.display();
    for command in ["status", "log", "gc", "mount"] {
        assert_has(&refusal_in_project(&room, &[command]), &format!(" at {mount}. "));
    }
    assert_has(&room.refusal(&["mount", "sub"]), &format!("lies inside the mount {mount}. "));
    room.sh("cd ../project; agentroom view --export ../room.html");
    assert_eq!(room.sh("cd ../project/sub; agentroom unmount"), format!("Unmounted {mount}.\n"));
    assert_has(&refusal_in_project(&room, &["unmount"]), "nothing to unmount");
    for arguments in [&["log"][..], &["blame", "sub/a"], &["gc"]] {
        assert_has(&refusal_in_project(&room, arguments), "The history is kept");
    }
}

#[test]
fn a_path_inside_a_mount_finds_its_room() {
    let room = Room::with(&[(F, BASE), ("gone/a", "a\n")]);
    room.sh("echo more >> server.ts; rm -r gone");
    for (command, part) in [
        ("blame mount/server.ts", "user  more"),
        ("log mount/server.ts", "write"),
        ("log mount/gone/a", "delete"),
        ("diff mount", "+more"),
        ("show mount/gone/a --at 0", "a\n"),
        ("restore mount/gone/a --at 0", "restored gone/a"),
    ] {
        assert_has(&room.sh(&format!("cd ..; agentroom {command}")), part);
    }
}

#[test]
fn an_unmount_names_the_agents_that_it_cuts_off() {
    let room = Room::with(&[]);
    let _agents = room.join(["api", "bob"]);
    let printed = room.sh("agentroom unmount 2>&1");
    assert_has(&printed, "cut off from the files: api, bob. ");
    assert_has(&printed, "Unmounted");
}

#[test]
fn a_moved_project_gets_its_history_back_as_the_manual_says() {
    let mut room = Room::with(&[(F, BASE)]);
    room.sh("echo more >> server.ts; agentroom unmount");
    let old = room.state();
    std::fs::rename(&room.project, room.root.join("moved")).unwrap();
    room.project = room.root.join("moved");
    room.start();
    let new = room.json(&["status"])["state"].as_str().unwrap().to_owned();
    room.cli(&["unmount"]);
    room.sh(&format!("rm -r {new} && mv {} {new}", old.display()));
    room.start();
    assert_has(&room.cli(&["blame", F]), "user  more");
}
