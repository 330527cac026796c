//! The tools of each CLI, as its model calls them.

use serde_json::{Value, json};

use super::Cli::{self, Claude, Codex, Copilot, Gemini, Opencode, Qwen};
use super::Reply::{
    self, Await, Delegate, Edit, Many, Peek, Read, Report, Search, Shell, Tool, Unseen, Write,
};
use super::SUBTASK;

/// A tool's name and its arguments.
pub type Call = (String, Value);

/// Codex's model calls these itself, and all others from a script.
pub const CODEX_TOOLS: [&str; 2] = ["spawn_agent", "wait_agent"];

pub fn of(cli: Cli, reply: &Reply) -> Vec<Call> {
    let Many(replies) = reply else {
        return Vec::from_iter(call(cli, reply).map(|call| scripted(cli, call, reply)));
    };
    let calls: Vec<Call> = replies.iter().flat_map(|reply| of(cli, reply)).collect();
    if cli == Codex && calls.iter().all(|(name, _)| name == "exec") {
        return vec![(
            "exec".into(),
            calls.iter().filter_map(|(_, script)| script.as_str()).collect::<String>().into(),
        )];
    }
    calls
}

fn scripted(cli: Cli, (name, arguments): Call, reply: &Reply) -> Call {
    if cli != Codex || CODEX_TOOLS.contains(&name.as_str()) {
        return (name, arguments);
    }
    let print = if matches!(reply, Unseen(_)) { "void " } else { "text" };
    ("exec".into(), format!("{print}(await tools.{name}({arguments}));").into())
}

fn call(cli: Cli, reply: &Reply) -> Option<Call> {
    let prompt = |name| format!("{SUBTASK}{name}");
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

        (Copilot, Read(path)) => ("view", json!({"path": path})),
        (Copilot, Peek(path)) => ("view", json!({"path": path, "view_range": [1, 3]})),
        // Its `create` refuses a file that exists.
        (Copilot, Write(path, text)) => {
            return call(cli, &Shell(format!("cat > {} <<'EOF'\n{text}EOF", path.display())));
        }
        (Copilot, Edit(path, old, new)) => ("edit", json!({"path": path, "old_str": old, "new_str": new})),
        (Copilot, Shell(command)) => ("bash", json!({"command": command, "description": "run"})),

        (Qwen, Read(path)) => ("read_file", json!({"file_path": path})),
        (Qwen, Peek(path)) => ("read_file", json!({"file_path": path, "offset": 0, "limit": 3})),
        (Qwen, Write(path, text)) => ("write_file", json!({"file_path": path, "content": text})),
        (Qwen, Edit(path, old, new)) => {
            ("edit", json!({"file_path": path, "old_string": old, "new_string": new}))
        }
        (Qwen, Shell(command)) => ("run_shell_command", json!({"command": command})),

        (Claude, Unseen(command)) => ("Bash", json!({"command": command, "run_in_background": true})),
        (Codex, Unseen(command)) => ("exec_command", json!({"cmd": command})),

        (Claude, Search(pattern)) => ("Grep", json!({"pattern": pattern, "output_mode": "content"})),
        (Codex, Search(pattern)) => ("exec_command", json!({"cmd": format!("grep -n '{pattern}' *")})),
        (Gemini | Qwen, Search(pattern)) => ("grep_search", json!({"pattern": pattern})),
        (Opencode | Copilot, Search(pattern)) => {
            ("grep", json!({"pattern": pattern, "output_mode": "content"}))
        }

        (Claude | Qwen, Delegate(name)) => (
            if cli == Claude { "Agent" } else { "agent" },
            json!({"description": name, "prompt": prompt(name), "subagent_type": "general-purpose", "run_in_background": false}),
        ),
        (Codex, Delegate(name)) => {
            ("spawn_agent", json!({"task_name": name, "message": prompt(name), "fork_turns": "none"}))
        }
        (Codex, Await(_)) => ("wait_agent", json!({})),
        (Gemini, Delegate(name)) => {
            ("invoke_agent", json!({"agent_name": "generalist", "prompt": prompt(name)}))
        }
        (Gemini, Report) => ("complete_task", json!({"result": {"response": "ok"}})),
        (Opencode, Delegate(name)) => {
            ("task", json!({"description": name, "prompt": prompt(name), "subagent_type": "general"}))
        }
        (Copilot, Delegate(name)) => (
            "task",
            json!({"name": name, "description": name, "prompt": prompt(name), "agent_type": "general-purpose", "mode": "sync"}),
        ),

        (_, Tool(name, arguments)) => {
            let prefix = match cli {
                Copilot => "room-",
                Claude | Codex | Qwen => "mcp__room__",
                Gemini => "mcp_room_",
                Opencode => "room_",
            };
            return Some((format!("{prefix}{name}"), arguments.clone()));
        }
        _ => return None,
    };
    Some((name.into(), arguments))
}
