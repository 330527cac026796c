//! Sessions that share a vendor's daemon, and a CLI in a container.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::Barrier;

use serde_json::{Value, json};

use super::{attach, command, text, trust_codexs_hooks};
use crate::support::clis::{Cli, Model, Reply, play};
use crate::support::{BINARY, Room, assert_has, succeed};

#[test]
fn two_sessions_of_one_codex_daemon_are_two_agents() {
    let room = Room::with(&[("a", &text(&[]))]);
    let file = room.mount.join("a");
    let both = Barrier::new(2);
    let model = Model::start(&room.home, move |turn| {
        let (line, name) = if turn.text.contains("terminal one") { (2, "one") } else { (8, "two") };
        // Both have read before either saves, and they claim at one moment through the sidecar that they share.
        if [1, 3].contains(&turn.step) {
            both.wait();
        }
        let save = Reply::Shell(format!("cat > a <<'EOF'\n{}EOF", text(&[(line, name)])));
        let patch = Reply::Write(file.with_file_name(name), "new\n".into());
        play(
            &[Reply::Read(file.clone()), save, patch, Reply::Tool("room_claim", json!({"path": name}))],
            turn,
        )
    });
    attach::set_up(&room, Cli::Codex);
    trust_codexs_hooks(&room, &model, &[]);

    let mut daemon = room.command("timeout");
    daemon
        .args(["90", "codex", "app-server"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut daemon = model.equip(&mut daemon).spawn().unwrap();
    let input = daemon.stdin.take().unwrap();
    let send = |id: &str, method: &str, params: Value| {
        writeln!(&input, "{}", json!({"id": id, "method": method, "params": params})).unwrap();
    };
    send("hello", "initialize", json!({"clientInfo": {"name": "test", "version": "1"}}));
    for name in ["one", "two"] {
        send(
            name,
            "thread/start",
            json!({"cwd": room.mount, "sandbox": "workspace-write", "approvalPolicy": "never"}),
        );
    }
    let mut finished = 0;
    for line in BufReader::new(daemon.stdout.take().unwrap()).lines() {
        let message: Value = line.unwrap().parse().unwrap();
        if let (Some(name), Some(thread)) = (message["id"].as_str(), message["result"]["thread"].get("id")) {
            let prompt = json!([{"type": "text", "text": format!("terminal {name}")}]);
            send(&format!("turn {name}"), "turn/start", json!({"threadId": thread, "input": prompt}));
        }
        finished += usize::from(message["method"] == "turn/completed");
        if finished == 2 {
            break;
        }
    }
    drop(input);
    daemon.wait().unwrap();

    assert_eq!(room.text("a"), text(&[(2, "one"), (8, "two")]));
    let claims = room.logged("claim", &["agent", "path"]);
    let writes = room.logged("write", &["agent", "path"]);
    assert!(claims.len() == 2 && claims.iter().all(|claim| writes.contains(claim)), "{claims:?} {writes:?}");
    assert_ne!(claims[0].split(' ').next(), claims[1].split(' ').next());
}

#[test]
fn a_cli_in_a_container_that_has_only_its_seat_is_in_the_room() {
    let room = Room::with(&[("a", &text(&[]))]);
    let seat = room.seat("boxed");
    let [bob] = room.join(["bob"]);
    let replies = [
        Reply::Read("/mnt/a".into()),
        Reply::Shell(format!("cat > a <<'EOF'\n{}EOF", text(&[(2, "boxed")]))),
        Reply::Tool("room_claim", json!({"path": "/mnt/a"})),
    ];
    let model = Model::start(&room.home, move |turn| {
        if turn.step == 1 {
            bob.edit("a", "line8 original", "line8 bob");
            bob.tool("room_broadcast", json!({"message": "the schema is frozen"}));
        }
        play(&replies, turn)
    });
    let container = room.container(&seat);
    let wrapper = Vec::from_iter(container.iter().map(String::as_str).chain([BINARY, "exec", "--"]));
    succeed(&mut command(&room, &model, &wrapper, Cli::Claude));
    assert_eq!(room.text("a"), text(&[(2, "boxed"), (8, "bob")]));
    assert_eq!(room.logged("claim", &["agent", "path"]), ["boxed a"]);
    assert_has(&model.turns(Cli::Claude).pop().unwrap().text, "the schema is frozen");
}
