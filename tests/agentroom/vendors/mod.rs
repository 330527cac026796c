//! The real CLIs as agents of a room, against a scripted model.

mod attach;
mod bad_input;
mod guard;
mod page;
mod saves;
mod sdk;
mod sessions;
mod subagents;

use std::fs::OpenOptions;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::clis::{Cli, Model};
use crate::support::{BINARY, Room, succeed};

/// Nine lines, of which some have been signed.
fn text(signed: &[(usize, &str)]) -> String {
    let word = |number| signed.iter().find(|(at, _)| *at == number).map_or("original", |(_, word)| word);
    (1..10).map(|number| format!("line{number} {}\n", word(number))).collect()
}

/// The CLI with a prompt, started by `wrapper`.
fn command(room: &Room, model: &Model, wrapper: &[&str], cli: Cli) -> Command {
    let arguments = match cli {
        Cli::Claude => "-p go --permission-mode acceptEdits --allowedTools Bash,Grep",
        Cli::Codex => "exec --skip-git-repo-check -s workspace-write go",
        Cli::Gemini => "-p go --approval-mode yolo --skip-trust",
        Cli::Opencode => "run go",
        Cli::Copilot => "-p go --allow-all-tools --allow-all-paths",
        Cli::Qwen => "go --approval-mode yolo",
    };
    let mut command = room.command("timeout");
    command.args(["--kill-after=5", "100"]).args(wrapper).arg(cli.name()).args(arguments.split(' '));
    model.equip(&mut command);
    command
}

/// Has the CLI work as alice until its model is done. Returns all that the model was told.
fn work(room: &Room, model: &Model, cli: Cli, options: &[&str]) -> String {
    let exec = [&[BINARY, "exec", "--agent=alice"], options, &["--"]].concat();
    if cli == Cli::Codex {
        trust_codexs_hooks(room, model, &exec);
    }
    succeed(&mut command(room, model, &exec, cli));
    model.turns(cli).pop().unwrap().text
}

/// Stores what a user's answer to Codex's "Hooks need review" does.
fn trust_codexs_hooks(room: &Room, model: &Model, wrapper: &[&str]) {
    let mut command = room.command("timeout");
    command
        .arg("60")
        .args(wrapper)
        .args(["codex", "app-server"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut server = model.equip(&mut command).stderr(Stdio::null()).spawn().unwrap();
    let hello =
        json!({"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}});
    let list = json!({"id": 2, "method": "hooks/list", "params": {}});
    writeln!(server.stdin.as_ref().unwrap(), "{hello}\n{list}").unwrap();
    let lines = BufReader::new(server.stdout.as_mut().unwrap()).lines();
    let listed =
        lines.map(|line| line.unwrap().parse::<Value>().unwrap()).find(|reply| reply["id"] == 2).unwrap();
    server.wait().unwrap();

    let mut config = OpenOptions::new().append(true).open(room.home.join(".codex/config.toml")).unwrap();
    for hook in listed["result"]["data"][0]["hooks"].as_array().unwrap() {
        writeln!(config, "[hooks.state.{}]\ntrusted_hash = {}", hook["key"], hook["currentHash"]).unwrap();
    }
}
