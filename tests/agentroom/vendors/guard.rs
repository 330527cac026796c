//! Each CLI is refused `git stash`, is told why, and then uses `try`.

use super::{command, work};
use crate::support::clis::{Cli, Model, Reply, play};
use crate::support::{BINARY, Room, assert_has, succeed};

fn scene() -> (Room, Model) {
    let room =
        Room::unmounted(&[("a.txt", "start\n")]).over_itself().flags(&["--guard"]).committed().mounted();
    room.sh_as("bob", "echo unfinished >> a.txt");
    // Codex's login shell resets `PATH`.
    let trial = format!("{BINARY} try -- sh -c 'echo lines: $(wc -l < a.txt)'");
    let replies = ["git stash".into(), trial].map(Reply::Shell);
    let model = Model::start(&room.home, move |turn| play(&replies, turn));
    (room, model)
}

#[track_caller]
fn assert_told(room: &Room, told: &str) {
    assert_has(told, "it would hide uncommitted work by bob");
    assert_has(told, "lines: 1");
    assert_eq!(room.sh("cat a.txt; git stash list"), "start\nunfinished\n");
}

#[test]
fn clis_without_a_sandbox() {
    for cli in [Cli::Claude, Cli::Gemini, Cli::Opencode, Cli::Copilot, Cli::Qwen] {
        let (room, model) = scene();
        assert_told(&room, &work(&room, &model, cli, &[]));
    }
}

#[test]
fn codex_outside_its_sandbox() {
    let (room, model) = scene();
    let usual = command(&room, &model, &[BINARY, "exec", "--agent=alice", "--"], Cli::Codex);
    let mut unconfined = room.command(usual.get_program());
    let access = |word| if word == "workspace-write" { "danger-full-access".as_ref() } else { word };
    succeed(model.equip(unconfined.args(usual.get_args().map(access))));
    assert_told(&room, &model.turns(Cli::Codex).pop().unwrap().text);
}

#[test]
fn codex_in_its_sandbox_is_told_what_to_do() {
    let (room, model) = scene();
    let told = work(&room, &model, Cli::Codex, &[]);
    assert_has(&told, "it would hide uncommitted work by bob");
    assert_has(&told, "ask to run this outside the sandbox");
    assert_eq!(room.text("a.txt"), "start\nunfinished\n");
}
