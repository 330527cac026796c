//! Payloads in the shapes that the pinned CLIs send, and what the adapters make of command lines.

use std::ffi::OsString;

use mountd::ToolStep::{Edits, Ends, Overwrites, Ran, Read, Starts};
use serde_json::{Value, json};

use crate::failure::Result;
use crate::path::RoomPath;
use crate::protocol::ToolStep;
use crate::vendors::{Access, Agentroom, Hook, Launch, of_program};

fn hook(vendor: &str, event: &str, tool: &str, input: Value, response: Value) -> Result<Hook> {
    let payload = json!({
        "cwd": "/room/src", "hook_event_name": event, "session_id": "1",
        "tool_name": tool, "tool_input": input, "tool_response": response,
    });
    Hook::parse(of_program(vendor.as_ref()).unwrap(), payload.to_string().as_bytes())
}

fn steps(vendor: &str, event: &str, tool: &str, input: Value, response: Value) -> Result<Vec<ToolStep>> {
    hook(vendor, event, tool, input, response)?
        .steps(|path| path.strip_prefix("/room").ok().map(RoomPath::new))
}

fn path() -> RoomPath {
    RoomPath::new("src/a".as_ref())
}

#[test]
fn writing_tools_name_their_files() {
    let edit = || Some(Edits { path: path() });
    let whole = || Some(Overwrites { path: path() });
    for (vendor, event, tool, input, expected) in [
        ("claude", "PreToolUse", "Edit", json!({"file_path": "/room/src/a"}), edit()),
        ("claude", "PreToolUse", "NotebookEdit", json!({"notebook_path": "/room/src/a"}), edit()),
        ("claude", "PreToolUse", "Write", json!({"file_path": "/room/src/a"}), whole()),
        ("claude", "PreToolUse", "Write", json!({"file_path": "/elsewhere/a"}), None),
        ("claude", "PreToolUse", "Read", json!({"file_path": "/room/src/a"}), None),
        ("codex", "PreToolUse", "apply_patch", json!({"command": "*** Update File: a\n"}), edit()),
        ("codex", "PreToolUse", "Bash", json!({"command": "*** Update File: a\n"}), None),
        ("gemini", "BeforeTool", "replace", json!({"file_path": "a"}), edit()),
        ("gemini", "BeforeTool", "write_file", json!({"file_path": "a"}), whole()),
        ("opencode", "before", "edit", json!({"filePath": "a"}), edit()),
        ("opencode", "before", "write", json!({"filePath": "a"}), whole()),
        ("opencode", "before", "apply_patch", json!({"patchText": "*** Add File: a\n"}), whole()),
    ] {
        let expected: Vec<_> = [Starts].into_iter().chain(expected).collect();
        assert_eq!(steps(vendor, event, tool, input, Value::Null).unwrap(), expected, "{vendor} {tool}");
    }
}

#[test]
fn results_say_what_the_model_was_shown() {
    let read = |text: &str| Read { path: path(), shown: text.into() };
    let ran = |text: &str| Ran { shown: text.into() };
    let numbered = "<type>file</type>\n<content>\n2: two\n</content>";
    for (vendor, event, tool, response, expected) in [
        ("claude", "PostToolUse", "Read", json!({"type": "text", "file": {"content": "two"}}), read("two")),
        ("claude", "PostToolUse", "Read", json!({"type": "image", "file": {}}), Ends),
        ("claude", "PostToolUse", "Bash", json!({"stdout": "hi", "stderr": ""}), ran("hi")),
        ("claude", "PostToolUseFailure", "Read", Value::Null, Ends),
        ("codex", "PostToolUse", "Bash", json!("hi\n"), ran("hi\n")),
        ("codex", "PostToolUse", "mcp__room__room_state", json!({"content": []}), Ends),
        ("gemini", "AfterTool", "read_file", json!({"llmContent": "two\n"}), read("two\n")),
        ("gemini", "AfterTool", "read_file", json!({"llmContent": {"inlineData": {}}}), Ends),
        ("gemini", "AfterTool", "read_file", json!({"llmContent": "No file.", "error": {}}), Ends),
        ("gemini", "AfterTool", "run_shell_command", json!({"llmContent": "Output: hi\n"}), ran("hi\n")),
        ("opencode", "after", "read", json!(numbered), read(numbered)),
        ("opencode", "after", "read", json!("<type>directory</type>"), Ends),
        ("opencode", "after", "bash", json!("hi\n"), ran("hi\n")),
        ("opencode", "failed", "read", Value::Null, Ends),
    ] {
        let input = json!({"file_path": "a", "filePath": "a"});
        assert_eq!(steps(vendor, event, tool, input, response).unwrap(), [expected], "{vendor} {tool}");
    }
}

#[test]
fn long_output_counts_only_as_far_as_it_reaches_the_model() {
    let long: String = (0..200_000).map(|number| format!("é{number}\n")).collect();
    for (vendor, event, tool, response, most, has_end) in [
        ("claude", "PostToolUse", "Bash", json!({"stdout": long, "persistedOutputPath": "/f"}), 2000, false),
        ("gemini", "AfterTool", "run_shell_command", json!({"llmContent": long}), 40_000, true),
        ("codex", "PostToolUse", "Bash", json!(long), 16_000, false),
    ] {
        let steps = steps(vendor, event, tool, json!({}), response).unwrap();
        let [Ran { shown }] = steps.as_slice() else { panic!("{vendor}: {steps:?}") };
        assert!((most - 20..=most).contains(&shown.len()), "{vendor}: {}", shown.len());
        assert!(shown.ends_with('\n') && shown.lines().all(|line| line.starts_with('é')), "{vendor}");
        assert_eq!(shown.ends_with("é199999\n"), has_end, "{vendor}");
    }
}

#[test]
fn news_goes_only_where_the_model_hears_it() {
    for (vendor, event, expected) in [
        ("claude", "PreToolUse", false),
        ("claude", "PostToolUseFailure", true),
        ("gemini", "BeforeTool", false),
        ("gemini", "AfterTool", true),
        ("opencode", "failed", false),
    ] {
        assert_eq!(
            hook(vendor, event, "any", json!({}), Value::Null).unwrap().takes_news(),
            expected,
            "{event}"
        );
    }
}

#[test]
fn an_unknown_shape_names_what_is_wrong() {
    for (event, tool, expected) in [
        ("Stop", "Read", "\"Stop\" is no tool event of claude"),
        ("PreToolUse", "Write", "Write has no text at tool_input.file_path"),
        ("PostToolUse", "Bash", "Bash has no text at tool_response.stdout"),
    ] {
        let message = steps("claude", event, tool, json!({}), json!({})).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

fn attached(vendor: &str, arguments: &[&str]) -> Vec<String> {
    let mut launch = Launch::new(&arguments.iter().map(OsString::from).collect::<Vec<_>>());
    let agentroom = Agentroom { path: "/bin/agentroom".into(), access: Access::default() };
    of_program(vendor.as_ref()).unwrap().attach(&agentroom, &mut launch).unwrap();
    launch.arguments.iter().map(|word| word.to_string_lossy().into()).collect()
}

#[test]
fn claudes_subcommands_get_nothing_but_a_prompt_does() {
    assert_eq!(attached("claude", &["mcp", "list"]), ["mcp", "list"]);
    assert_eq!(attached("claude", &["update the docs"]).len(), 4);
}

#[test]
fn codex_keeps_the_users_hooks_in_every_spelling() {
    let theirs = r#"hooks.PreToolUse=[{matcher="mine"}]"#;
    for spelling in [&["-c", theirs][..], &[&format!("-c{theirs}")], &[&format!("--config={theirs}")]] {
        let arguments = attached("codex", &[&["exec"], spelling, &["go"]].concat());
        let last = arguments.iter().rfind(|word| word.contains("hooks.PreToolUse=")).unwrap();
        assert!(last.contains("mine") && last.find("mine") < last.find("hook codex"), "{last}");
        assert_eq!([&arguments[0], &arguments[1], arguments.last().unwrap()], ["--no-daemon", "exec", "go"]);
    }
}

#[test]
fn codex_leaves_the_options_of_another_program_alone() {
    let arguments = ["sandbox", "sh", "-c", "x=1"];
    assert!(attached("codex", &arguments).ends_with(&arguments.map(String::from)));
}
