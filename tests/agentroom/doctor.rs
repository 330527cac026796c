//! `agentroom doctor` finds each fault, and its fix works.

use std::fs;

use rustix::process::Signal;
use serde_json::Value;

use crate::support::sample::*;
use crate::support::{Room, assert_has, eventually};

/// It finds no programs but these and those that a test adds, so no vendor's real CLI is run.
const DOCTOR: &str = "doctor() { PATH=~/bin ~/bin/agentroom doctor \"$@\"; }
    test -d ~/bin || { mkdir ~/bin; ln -s $(type -P agentroom cat fusermount3 git sh) ~/bin; }";

/// The rows that a script's last `doctor --json` prints, whose exit code must agree with them.
fn rows(room: &Room, script: &str) -> Vec<String> {
    let mut shell = room.command("bash");
    let output =
        shell.args(["-ec", &format!("{DOCTOR}\n{script} --json")]).current_dir(&room.root).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    assert_eq!(output.status.code(), Some((report["faults"] != 0).into()));
    let row = |check: &Value| {
        ["verdict", "topic", "finding", "fix"].map(|key| check[key].as_str().unwrap_or("-")).join(" | ")
    };
    report["checks"].as_array().unwrap().iter().map(row).collect()
}

fn faults(room: &Room, script: &str) -> String {
    rows(room, script).into_iter().filter(|row| row.starts_with("fault")).collect::<Vec<_>>().join("\n")
}

#[test]
fn a_sound_project_has_no_fault_before_in_and_after_a_mount() {
    let room = Room::unmounted(&[("src/a", BASE)]).of_a_normal_user();
    let before = rows(&room, "doctor project").join("\n");
    assert_has(&before, "ok | fuse | a trial mount merges");
    assert_has(&before, "is in no mount | To start a room");
    assert!(!before.contains("fault |") && !room.home.join(".local").exists(), "{before}");

    room.start();
    let text = room.sh(&format!("{DOCTOR}; cd src; doctor"));
    ["is mounted at", "ok    store", "No faults."].iter().for_each(|part| assert_has(&text, part));
    room.stop(Signal::TERM);
    assert_has(&rows(&room, "doctor project/src").join("\n"), "ok | store");
}

#[test]
fn a_dead_mount_is_a_fault_inside_and_a_note_elsewhere() {
    let room = Room::with(&[(F, BASE)]);
    room.stop(Signal::KILL);
    assert_has(&faults(&room, "doctor mount"), "has lost its daemon | Run the same `agentroom mount` again");
    let fix = format!("agentroom unmount {}", room.mount.display());
    let elsewhere = rows(&room, "doctor project");
    assert!(
        elsewhere.iter().any(|row| row.starts_with("note | mounts") && row.contains(&fix)),
        "{elsewhere:?}"
    );
    assert!(!rows(&room, &format!("{fix} >&2; doctor project")).concat().contains(&fix));
}

#[test]
fn a_shell_below_the_mount_is_told_to_enter_it() {
    let room = Room::unmounted(&[]).over_itself();
    let script = "cd project; agentroom mount --detach >&2; trap 'agentroom unmount >&2' EXIT; doctor";
    assert_has(&faults(&room, script), "stands below the mount, so its saves do not merge | Run `cd");
}

#[test]
fn faults_of_the_folders_and_the_store() {
    let room = Room::unmounted(&[(F, BASE)]).of_a_normal_user().mounted();
    room.stop(Signal::TERM);
    let state = room.state();
    let script = format!(
        "chmod 500 project; cd {}; chmod 755 .; chmod 400 room.db; cd - >&2; doctor project",
        state.display()
    );
    let found = faults(&room, &script);
    ["cannot write to", "other users may enter", "may not write to"]
        .iter()
        .for_each(|part| assert_has(&found, part));
    let fixes = found.lines().map(|row| row.split('`').nth(1).unwrap().rsplit("&& ").next().unwrap());
    assert_eq!(faults(&room, &format!("{}; doctor project", fixes.collect::<Vec<_>>().join("; "))), "");

    for name in ["files.db", "room.db"] {
        let sound = fs::read(state.join(name)).unwrap();
        let mut holed = sound.clone();
        holed[4096..12288].fill(0xAA);
        fs::write(state.join(name), &holed).unwrap();
        assert_has(&faults(&room, "doctor project"), &format!("{name} is damaged"));
        assert!(fs::read(state.join(name)).unwrap() == holed);
        fs::write(state.join(name), sound).unwrap();
    }
}

#[test]
fn a_save_that_waits_is_a_fault_until_it_lands() {
    let room = Room::unmounted(&[("src/a", BASE)]).of_a_normal_user().mounted();
    room.sh("cat src/a; exec 3> src/a; echo saved >&3; chmod a-w src src/a; exec 3>&-");
    assert_has(&faults(&room, "doctor mount"), "the last save of src/a waits");
    room.sh("chmod u+w src src/a");
    eventually("it is saved", || room.sh("cat src/a") == "saved\n");
    assert_eq!(faults(&room, "doctor mount"), "");
}

#[test]
fn a_machine_without_fuse_or_room_on_its_disk() {
    let room = Room::unmounted(&[]);
    let cramp = "mount -t tmpfs none /dev; touch /dev/null; mount -t tmpfs -o size=1m none project; PATH=~/bin exec \"$@\"";
    let found = faults(&room, &format!("unshare -rm sh -c '{cramp}' sh agentroom doctor project"));
    assert_has(&found, "cannot open /dev/fuse");
    assert_has(&found, "project has 1 MiB free | Make room");

    let room = Room::unmounted(&[]).of_a_normal_user();
    assert_has(&faults(&room, "rm ~/bin/fusermount3; doctor"), "cannot find fusermount3 | Install FUSE 3");
    assert_has(&faults(&room, "cp \"$(type -P true)\" ~/bin/fusermount3; doctor"), "does not run as root");
}

#[test]
fn clis_that_work_are_broken_or_are_missing() {
    let room = Room::unmounted(&[]);
    let stubs =
        "printf '#!/bin/sh\\necho 10.1.0 Claude' > ~/bin/claude; printf '#!/bin/sh\\nexit 1' > ~/bin/codex
        chmod +x ~/bin/claude ~/bin/codex; doctor";
    let found = rows(&room, stubs).join("\n");
    assert_has(&found, "ok | claude | version 10.1.0 | If it is not logged in: Run `claude auth login`");
    assert_has(&found, "fault | codex | `codex --version` gives no version | Install it again");
    assert_has(&found, "note | gemini | cannot find gemini | Install it with");
}

#[test]
fn programs_that_are_too_old_or_say_why_they_cannot_start() {
    let room = Room::unmounted(&[]);
    let stubs = r#"stub() { rm -f ~/bin/$1; printf '#!/bin/sh\n%s' "$2" > ~/bin/$1; chmod +x ~/bin/$1; }
        stub git 'echo git version 2.9.5'; stub codex 'echo codex-cli 0.9.0'
        stub gemini 'echo env: node: not found >&2; exit 127'; doctor"#;
    let found = rows(&room, stubs).join("\n");
    assert_has(&found, "note | git | git version 2.9.5 is too old | Upgrade to git 2.38");
    assert_has(&found, "note | codex | version 0.9.0 is older than");
    assert_has(
        &found,
        r#"fault | gemini | `gemini --version` gives no version, and says "env: node: not found""#,
    );
}
