//! A CLI that cannot start, and a hook that cannot do its job.

use super::command;
use crate::support::clis::{Cli, Model, Reply, play};
use crate::support::{BINARY, Room, assert_has, fail};

#[test]
fn a_missing_cli_is_named_with_its_package_and_never_joins() {
    let room = Room::with(&[]);
    let message = fail(room.command(BINARY).args(["exec", "--", "codex"]).env("PATH", &room.home));
    assert_has(&message, "cannot find codex. Install it with `npm install -g @openai/codex`");
    assert!(room.events("join").is_empty());
    assert_has(&room.refusal(&["setup", "acme"]), "claude, codex, gemini, opencode");
}

#[test]
fn a_cli_that_is_logged_out_says_so_and_changes_nothing() {
    for (cli, words) in
        [(Cli::Claude, "Not logged in"), (Cli::Codex, "Not logged in"), (Cli::Gemini, "auth method")]
    {
        let room = Room::with_git(&[]);
        let model = Model::start(&room.root.join("unused"), |_| Reply::Unauthorized);
        let mut command = command(&room, &model, &[BINARY, "exec", "--"], cli);
        let output =
            command.env_remove("CLAUDE_CODE_OAUTH_TOKEN").env_remove("GEMINI_API_KEY").output().unwrap();
        assert!(!output.status.success());
        assert_has(&String::from_utf8_lossy(&[output.stdout, output.stderr].concat()), words);
        assert_eq!(room.sh("git status --porcelain"), "");
        assert_eq!(room.events("leave").len(), 1);
    }
}

#[test]
fn a_hook_explains_an_unknown_payload_and_vetoes_nothing() {
    let room = Room::with(&[]);
    let hook = |payload: &str| {
        room.sh(&format!("echo '{payload}' | agentroom hook claude 2>&1 > ../answer; cat ../answer"))
    };
    for (payload, detail) in [
        ("no json", "expected ident"),
        ("{}", "missing field `cwd`"),
        (
            r#"{"cwd":"/","hook_event_name":"Stop","tool_name":"","tool_input":{}}"#,
            "\"Stop\" is no tool event of claude",
        ),
    ] {
        let message = hook(payload);
        assert_has(&message, &format!("the hook's payload has an unknown shape, and is ignored: {detail}"));
        assert_eq!(message.lines().count(), 1);
    }
    assert_eq!(room.cli(&["log"]), "");
}

#[test]
fn a_cli_goes_on_when_its_hooks_cannot_reach_the_room() {
    for cli in Cli::ALL {
        let room = Room::with(&[]);
        let status: serde_json::Value = room.cli(&["status", "--json"]).parse().unwrap();
        let socket = format!("{}/control.sock", status["state"].as_str().unwrap());
        let replies = [Reply::Shell("echo on > went".into())];
        let model = Model::start(&room.home, move |turn| {
            if turn.step == 0 {
                std::fs::remove_file(&socket).unwrap();
            }
            play(&replies, turn)
        });
        super::work(&room, &model, cli, &[]);
        assert_eq!(room.text("went"), "on\n", "{cli:?}");
    }
}
