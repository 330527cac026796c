//! Who a request is taken to come from, and what the daemon's trace says of it.

use std::fs;

use crate::support::{Room, assert_has};

/// Kills the daemon, mounts again as the message about that advises, and writes.
const CRASH_AND_MOUNT: &str = r#"
    project=$PWD; cd /
    kill -9 "$(cat "$project/../pid")"
    while stat -f "$project" > /dev/null 2>&1; do sleep 0.02; done
    agentroom mount --detach "$project" > /dev/null
    cd "$project"; echo two >> f; sh -c 'echo three >> f'"#;

/// Unmounts what a test has mounted in the background.
struct Detached(Room);

impl Detached {
    fn new() -> Self {
        let room = Room::unmounted(&[("f", "")]).over_itself();
        fs::write(room.root.join("script"), CRASH_AND_MOUNT).unwrap();
        room.sh(
            r#"mkdir ../bin; printf '#!/bin/sh\nsh -c "$1"; true\n' > ../bin/claude; chmod +x ../bin/claude"#,
        );
        room.sh("agentroom mount --detach");
        room.sh("agentroom status | grep -o 'pid [0-9]*' | cut -c 5- > ../pid");
        Self(room)
    }
}

impl Drop for Detached {
    fn drop(&mut self) {
        let _ = self.0.command("agentroom").arg("unmount").arg(&self.0.mount).current_dir("/").output();
    }
}

#[test]
fn an_agent_that_mounts_again_after_a_crash_stays_itself() {
    for (launch, writers) in [
        ("agentroom exec --agent alice -- bash -e ../script", "alice alice user"),
        ("../bin/claude 'echo one >> f; bash -e ../script'", "claude-1 claude-1 claude-1 user"),
        // This one has done nothing yet that would have made it an agent.
        ("../bin/claude 'bash -e ../script'", "claude-1 claude-1 user"),
    ] {
        let Detached(room) = &Detached::new();
        room.sh(&format!("timeout 100 {launch}"));
        room.sh("echo four >> f");
        assert_eq!(room.logged("write", &["agent"]).join(" "), writers, "{launch}");
    }
}

#[test]
fn a_cli_that_only_ran_the_mount_command_does_not_own_all_below_it() {
    let Detached(room) = &Detached::new();
    room.sh("cd ..; agentroom unmount project; bin/claude 'agentroom mount --detach project; echo x >> project/f'");
    assert_eq!(room.logged("write", &["agent"]), ["user"]);
}

#[test]
fn the_trace_names_each_request_with_its_caller_its_path_and_its_result() {
    let room = Room::unmounted(&[("f", "")]).over_itself();
    room.sh("RUST_LOG=mountd::fuse=debug agentroom mount --detach");
    let Detached(room) = &Detached(room);
    room.sh("agentroom exec --agent alice -- sh -c 'rm f; mkdir d; touch d/x; ! rmdir d'");
    let log = fs::read_to_string(room.state().join("daemon.log")).unwrap();
    let line_with = |words: &str| log.lines().find(|line| line.contains(words)).unwrap_or_default();
    assert_has(line_with("unlink \"f\": ok"), "alice");
    assert_has(line_with("rmdir \"d\""), "Directory not empty");
}
