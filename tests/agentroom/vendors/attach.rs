//! What reaches a CLI's model, and what stays as the user had it.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{command, trust_codexs_hooks, work};
use crate::support::clis::{Cli, Model, Reply, play};
use crate::support::{BINARY, Room, assert_has, succeed};

const NEWS: &str = "the schema is frozen";

/// A model that claims a file and runs a command, before which bob broadcasts.
fn claimer(room: &Room) -> Model {
    let [bob] = room.join(["bob"]);
    let replies = [Reply::Tool("room_claim", json!({"path": "a.txt"})), Reply::Shell("true".into())];
    Model::start(&room.home, move |turn| {
        if turn.step == 1 {
            bob.tool("room_broadcast", json!({"message": NEWS}));
        }
        play(&replies, turn)
    })
}

/// Adds to a file of settings as a user would.
fn add(file: &Path, text: &str) {
    let old = fs::read_to_string(file).unwrap_or_default();
    let new = match (old.parse(), text.parse()) {
        (Ok(Value::Object(old)), Ok(Value::Object(new))) => {
            Value::from_iter(old.into_iter().chain(new)).to_string()
        }
        _ => old + text,
    };
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, new).unwrap();
}

/// Does what `agentroom setup` says.
pub fn set_up(room: &Room, cli: Cli) {
    for snippet in room.json(&["setup", cli.name()])["snippets"].as_array().unwrap() {
        let file = snippet["file"].as_str().unwrap().strip_prefix("~/").unwrap();
        add(&room.home.join(file), snippet["text"].as_str().unwrap());
    }
}

/// A user's own hook and MCP server, each of which leaves a mark in their home.
fn own_settings(cli: Cli, home: &Path) -> Vec<(&'static str, String)> {
    let hook = format!("touch {}/hooked", home.display());
    let server = [
        "sh".into(),
        "-c".into(),
        format!("touch {}/served; exec {BINARY} mcp --tools=none", home.display()),
    ];
    let groups = json!([{"hooks": [{"type": "command", "command": hook}]}]);
    let servers = json!({"mine": {"command": server[0], "args": server[1..]}});
    match cli {
        Cli::Claude => vec![
            (".claude/settings.json", json!({"hooks": {"PostToolUse": groups}}).to_string()),
            (".claude.json", json!({"mcpServers": servers}).to_string()),
        ],
        Cli::Codex => {
            let config = json!({"hooks": {"PostToolUse": groups}, "mcp_servers": servers});
            vec![(".codex/config.toml", toml::to_string(&config).unwrap())]
        }
        Cli::Gemini => {
            vec![(
                ".gemini/settings.json",
                json!({"hooks": {"AfterTool": groups}, "mcpServers": servers}).to_string(),
            )]
        }
        Cli::Copilot => vec![
            (
                ".copilot/hooks/mine.json",
                json!({"version": 1, "hooks": {"postToolUse": [{"type": "command", "bash": hook}]}})
                    .to_string(),
            ),
            (".copilot/mcp-config.json", json!({"mcpServers": servers}).to_string()),
        ],
        Cli::Qwen => vec![(
            ".qwen/settings.json",
            json!({"hooks": {"PostToolUse": groups}, "mcpServers": servers}).to_string(),
        )],
        Cli::Opencode => vec![
            (
                ".config/opencode/opencode.json",
                json!({"mcp": {"mine": {"type": "local", "command": server}}}).to_string(),
            ),
            (
                ".config/opencode/plugins/mine.js",
                format!(
                    "export const Mine = async ({{ $ }}) => ({{ 'tool.execute.after': () => $`{hook}` }})"
                ),
            ),
        ],
    }
}

#[test]
fn exec_adds_the_room_to_what_the_user_has_and_leaves_no_file() {
    for cli in Cli::ALL {
        let room = Room::with_git(&[("a.txt", "a\n")]);
        let model = claimer(&room);
        let own = own_settings(cli, &room.home);
        own.iter().for_each(|(file, text)| add(&room.home.join(file), text));

        let heard = work(&room, &model, cli, &[]);
        assert_has(&model.turns(cli)[0].text, "Call room_claim before you change a file");
        assert_eq!(room.logged("claim", &["agent", "path"]), ["alice a.txt"]);
        assert_eq!(heard.matches(NEWS).count(), 1, "{cli:?}");
        assert!(room.home.join("hooked").exists() && room.home.join("served").exists(), "{cli:?}");
        assert_eq!(room.sh("git status --porcelain --ignored"), "");
        assert!(room.events("violation").is_empty(), "{cli:?}");
        for (file, _) in own {
            let text = fs::read_to_string(room.home.join(file)).unwrap();
            assert!(!text.contains(&format!("hook {}", cli.name())) && !text.contains("\"room\""), "{text}");
        }
    }
}

#[test]
fn the_printed_setup_does_the_same_without_exec() {
    for cli in Cli::ALL {
        let room = Room::with(&[]);
        let model = claimer(&room);
        set_up(&room, cli);
        if cli == Cli::Codex {
            trust_codexs_hooks(&room, &model, &[]);
        }
        succeed(&mut command(&room, &model, &[], cli));
        assert_eq!(room.logged("claim", &["agent"]), [format!("{}-1", cli.name())]);
        assert_has(&model.turns(cli).pop().unwrap().text, NEWS);
    }
}

#[test]
fn an_experiment_can_withhold_tools_and_news() {
    for cli in Cli::ALL {
        let room = Room::with(&[]);
        room.cli(&["say", NEWS]);
        let model = Model::start(&room.home, |turn| play(&[Reply::Shell("echo worked > out".into())], turn));
        let heard = work(&room, &model, cli, &["--tools=none", "--no-news"]);
        assert_eq!(room.text("out"), "worked\n");
        assert!(!heard.contains("room_") && !heard.contains(NEWS), "{cli:?}");
    }
}

#[test]
fn an_experiment_can_offer_only_the_channel() {
    let room = Room::with(&[]);
    let model = claimer(&room);
    work(&room, &model, Cli::Claude, &["--tools=chat"]);
    let offered = &model.turns(Cli::Claude)[0].text;
    assert!(offered.contains("mcp__room__room_broadcast") && offered.contains("mcp__room__room_read"));
    assert!(!offered.contains("room_claim") && !offered.contains("room_state"));
    assert!(room.events("claim").is_empty());
}
