//! The real CLIs as agents of a room, against a scripted model.

use serde_json::json;

use crate::support::clis::{Cli, Model, Reply, play};
use crate::support::{BINARY, Room, assert_has, succeed};

/// Has the CLI work as alice until its model is done.
fn run(room: &Room, model: &Model, cli: Cli, options: &[&str]) {
    let arguments = match cli {
        Cli::Claude => "-p go --permission-mode acceptEdits --allowedTools Bash",
        Cli::Codex => "exec --skip-git-repo-check -s workspace-write go",
        Cli::Gemini => "-p go --approval-mode yolo --skip-trust",
        Cli::Opencode => "run go",
    };
    let mut command = room.command("timeout");
    command.args(["--kill-after=5", "100", BINARY, "exec", "--agent=alice"]).args(options);
    succeed(model.equip(command.args(["--", cli.name()]).args(arguments.split(' '))));
}

#[test]
fn an_experiment_can_withhold_tools_and_news() {
    for cli in Cli::ALL {
        let room = Room::with(&[]);
        let replies =
            [Reply::Shell("true".into()), Reply::Tool("room_broadcast", json!({"message": "hello"}))];
        room.cli(&["say", "schema is frozen"]);

        let shell = replies[..1].to_vec();
        let model = Model::start(&room.home, move |turn| play(&shell, turn));
        run(&room, &model, cli, &["--tools=none", "--no-news"]);
        let heard = model.turns(cli).pop().unwrap();
        assert_eq!(heard.step, 1);
        assert!(!heard.text.contains("room_") && !heard.text.contains("schema is frozen"), "{cli:?}");

        let model = Model::start(&room.home, move |turn| play(&replies, turn));
        run(&room, &model, cli, &["--tools=chat"]);
        let heard = model.turns(cli).pop().unwrap().text;
        assert_has(&heard, "Sent as");
        assert!(!heard.contains("room_claim"), "{cli:?}");
        assert_eq!(room.logged("message", &["agent", "message"])[1], "alice hello");
    }
}
