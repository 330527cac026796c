//! The tools of each CLI, as its model calls them.

use serde_json::{Value, json};

use super::Cli::{self, Claude, Codex, Gemini, Opencode};
use super::Reply::{self, Edit, Peek, Read, Shell, Tool, Write};

/// The tool's name and its arguments, if the reply is a call.
pub fn call(cli: Cli, reply: &Reply) -> Option<(String, Value)> {
    let patch = |body: String| ("apply_patch", json!(format!("*** Begin Patch\n{body}*** End Patch\n")));
    let (name, arguments) = match (cli, reply) {
        (Claude, Read(path)) => ("Read", json!({"file_path": path})),
        (Claude, Peek(path)) => ("Read", json!({"file_path": path, "limit": 3})),
        (Claude, Write(path, text)) => ("Write", json!({"file_path": path, "content": text})),
        (Claude, Edit(path, old, new)) => {
            ("Edit", json!({"file_path": path, "old_string": old, "new_string": new}))
        }
        (Claude, Shell(command)) => ("Bash", json!({"command": command})),

        (Codex, Read(path)) => ("exec_command", json!({"cmd": format!("cat {}", path.display())})),
        (Codex, Peek(path)) => ("exec_command", json!({"cmd": format!("sed -n 1,3p {}", path.display())})),
        (Codex, Write(path, text)) => {
            let lines: String = text.lines().map(|line| format!("+{line}\n")).collect();
            patch(format!("*** Add File: {}\n{lines}", path.display()))
        }
        (Codex, Edit(path, old, new)) => {
            patch(format!("*** Update File: {}\n@@\n-{old}\n+{new}\n", path.display()))
        }
        (Codex, Shell(command)) => ("exec_command", json!({"cmd": command})),

        (Gemini, Read(path)) => ("read_file", json!({"file_path": path})),
        (Gemini, Peek(path)) => ("read_file", json!({"file_path": path, "start_line": 1, "end_line": 3})),
        (Gemini, Write(path, text)) => ("write_file", json!({"file_path": path, "content": text})),
        (Gemini, Edit(path, old, new)) => (
            "replace",
            json!({"file_path": path, "old_string": old, "new_string": new, "instruction": "edit"}),
        ),
        (Gemini, Shell(command)) => ("run_shell_command", json!({"command": command})),

        (Opencode, Read(path)) => ("read", json!({"filePath": path})),
        (Opencode, Peek(path)) => ("read", json!({"filePath": path, "limit": 3})),
        (Opencode, Write(path, text)) => ("write", json!({"filePath": path, "content": text})),
        (Opencode, Edit(path, old, new)) => {
            ("edit", json!({"filePath": path, "oldString": old, "newString": new}))
        }
        (Opencode, Shell(command)) => ("bash", json!({"command": command, "description": "run"})),

        (_, Tool(name, arguments)) => {
            let prefix = match cli {
                Claude | Codex => "mcp__room__",
                Gemini => "mcp_room_",
                Opencode => "room_",
            };
            return Some((format!("{prefix}{name}"), arguments.clone()));
        }
        _ => return None,
    };
    Some((name.into(), arguments))
}
