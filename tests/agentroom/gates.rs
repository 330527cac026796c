//! A gate that a model has posted is no way out of its sandbox.

use std::fs;

use serde_json::Value;

use crate::support::{BINARY, Room, assert_has, eventually, succeed};

/// Posts and delivers a task below a program that is named `poster`. Returns the round.
fn deliver(room: &Room, poster: &str, gate: &str) -> Value {
    let id = format!("t{}", fastrand::u32(..));
    fs::write(room.root.join("gate"), gate).unwrap();
    let work = format!(
        "agentroom task post T --id {id} --gate \"$(cat {}/gate)\"; agentroom task claim {id}
        agentroom task update {id} in_progress; echo more >> a.txt; agentroom task update {id} review; true",
        room.root.display()
    );
    fs::write(room.root.join("work"), work).unwrap();
    room.sh(&format!("cp /bin/dash ~/{poster}; ~/{poster} ~/../work"));
    room.json(&["task", "show", &id])["rounds"][0].clone()
}

fn output(round: &Value) -> &str {
    round["gate"]["output"].as_str().unwrap()
}

fn with_secrets() -> Room {
    let room = Room::unmounted(&[("a.txt", "a\n")]).committed();
    fs::create_dir(room.home.join(".ssh")).unwrap();
    fs::write(room.home.join(".ssh/key"), "dummy-secret\n").unwrap();
    fs::write(room.home.join(".npmrc"), "//host/:_authToken=dummy-secret\nregistry=http://127.0.0.1:9/\n")
        .unwrap();
    room
}

#[test]
fn a_models_gate_sees_no_secret_and_writes_only_its_own() {
    let room = with_secrets().mounted();
    let [root, mount, state] =
        [room.root.clone(), room.mount.clone(), room.state()].map(|path| path.display().to_string());
    let gate = format!(
        "exec 2>/dev/null; cat ~/.ssh/key ~/.npmrc; env; cat /proc/[0-9]*/environ | tr -d '\\0' | grep -c GIT_AUTHOR
        for file in {root}/outside {mount}/escaped /usr/escaped /proc/sys/kernel/domainname; do echo x > $file && echo wrote $file; done
        ls {state} {mount}; echo x >> ~/.bashrc; grep CapEff /proc/self/status; cat /etc/shadow
        echo built > out && echo $(cat out a.txt) > /tmp/t && cat /tmp/t; exit 3"
    );
    let round = deliver(&room, "claude", &gate);
    for part in ["built a more", "registry=", "CapEff:\t0000000000000000", "--trust-gates", "\n0\n"] {
        assert_has(output(&round), part);
    }
    for secret in
        ["dummy-secret", "GIT_AUTHOR_NAME", "control.sock", "a.txt", "root:", "wrote /usr", "wrote /proc"]
    {
        assert!(!output(&round).contains(secret), "{secret} is in {}", output(&round));
    }
    assert_eq!(round["gate"]["ending"]["exited"], 3);
    assert!(
        [room.root.join("outside"), room.mount.join("escaped"), room.home.join(".bashrc")]
            .iter()
            .all(|file| !file.exists())
    );
}

#[test]
fn the_gate_of_a_script_and_a_trusted_gate_run_as_the_user() {
    assert_eq!(output(&deliver(&with_secrets().mounted(), "script", "cat ~/.ssh/key")), "dummy-secret\n");
    let trusting = with_secrets().flags(&["--trust-gates"]).mounted();
    assert_eq!(output(&deliver(&trusting, "claude", "cat ~/.ssh/key")), "dummy-secret\n");
}

#[test]
fn a_gate_through_a_seat_or_from_a_detached_process_of_a_model_is_confined() {
    let room = with_secrets().mounted();
    let post = |id: &str| format!("agentroom task post T --id {id} --gate true");
    succeed(room.command("sh").args(["-c", &post("seated")]).current_dir(room.seat("boxed")));
    let detached = format!(
        "(setsid sh -c 'sleep 0.2; {}; touch ~/done' &); until [ -e ~/done ]; do sleep 0.1; done",
        post("detached")
    );
    fs::write(
        room.root.join("work"),
        format!("{detached}; agentroom exec --agent other -- {}", post("renamed")),
    )
    .unwrap();
    room.sh("cp /bin/dash ~/aider; agentroom exec -- ~/aider ~/../work");
    for id in ["seated", "detached", "renamed"] {
        assert_eq!(room.json(&["task", "show", id])["is_confined"], true, "{id}");
    }
}

#[test]
fn npm_ci_and_cargo_work_in_a_confined_gate() {
    let manifest =
        r#"{"name": "a", "dependencies": {"b": "file:b"}, "scripts": {"test": "node -p 'require(`b`)'"}}"#;
    let room = Room::unmounted(&[
        ("package.json", manifest),
        ("b/package.json", r#"{"name": "b", "version": "1.0.0"}"#),
        ("b/index.js", "module.exports = 'from b'"),
        ("Cargo.toml", "[package]\nname = \"a\"\nedition = \"2021\"\n"),
        ("src/main.rs", "fn main() { println!(\"from rust\") }"),
        (".gitignore", "node_modules\n"),
    ]);
    let rustup =
        std::env::var_os("RUSTUP_HOME").map_or(std::env::home_dir().unwrap().join(".rustup"), Into::into);
    std::os::unix::fs::symlink(rustup, room.home.join(".rustup")).unwrap();
    let room = room.committed().mounted();
    room.sh("npm install --offline --no-audit");
    let round = deliver(&room, "claude", "npm ci --offline --no-audit && npm test && cargo run --offline -q");
    assert_has(output(&round), "from b\n");
    assert_has(output(&round), "from rust\n");
}

#[test]
fn a_gate_that_cannot_be_confined_waits_for_the_user() {
    let room = with_secrets();
    // In this user namespace no further mount namespace can be made.
    let script = format!(
        "echo 0 > /proc/sys/user/max_mnt_namespaces; cp /bin/dash ~/claude; {BINARY} mount --detach; cd \"$PWD\"
        trap 'cd /; {BINARY} unmount $OLDPWD' EXIT; exec 2>&1
        ~/claude -c 'agentroom task post T --id t --gate \"touch ~/ran\"; agentroom task claim t; agentroom task update t in_progress
            echo more >> a.txt; agentroom task update t review; agentroom task approve t; true'
        agentroom status; test ! -e ~/ran; agentroom task approve t; for n in $(seq 200); do test -e ~/ran || sleep 0.1; done"
    );
    let said = succeed(
        room.command("timeout")
            .args(["60", "unshare", "-Urm", "bash", "-ec", &script])
            .current_dir(&room.project),
    );
    assert_has(&said, "only the user can approve");
    assert_has(&said, "waits for your approval");
    eventually("the gate has run", || room.home.join("ran").exists());
}
