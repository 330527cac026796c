//! Codex's model calls its tools from a script, which chooses what to print, and the total is cut. A hook gets
//! each command's whole output. Only the transcript says what the model got.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use serde_json::Value;

/// Holds the outputs of several messages, at 10,000 tokens each.
const TAIL: u64 = 512 << 10;
/// What a script has printed as JSON, with what that stands for. A command's output becomes lines of its own.
const ESCAPES: [(&str, &str); 6] =
    [(r#""output":""#, "\n"), (r"\\", "\0"), (r"\n", "\n"), (r"\r", ""), (r"\t", "\t"), (r#"\""#, "\"")];

/// What the model was given after its last message that has been answered. `None` if there is no such transcript.
pub fn last_outputs(transcript: &Path) -> Option<String> {
    let mut file = File::open(transcript).ok()?;
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TAIL))).ok()?;
    let mut tail = Vec::new();
    file.take(TAIL).read_to_end(&mut tail).ok()?;
    let records =
        tail.rsplit(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Value>(line).ok());
    let mut items = records.filter(|record| record["type"] == "response_item").peekable();
    items.peek()?;
    let output = |item: &Value| item["payload"].get("output").cloned();
    let outputs = items.map(|item| output(&item)).skip_while(Option::is_none).map_while(|output| output);
    Some(outputs.map(|output| printed(&output)).collect())
}

fn printed(output: &Value) -> String {
    let parts = output.as_array().into_iter().flatten().map(|part| &part["text"]).chain([output]);
    parts.filter_map(Value::as_str).map(|text| unescaped(text) + "\n").collect()
}

/// It is not parsed, since its middle may have been cut out.
fn unescaped(text: &str) -> String {
    if !text.contains(ESCAPES[0].0) {
        return text.into();
    }
    ESCAPES
        .iter()
        .fold(text.to_owned(), |text, (escape, meant)| text.replace(escape, meant))
        .replace('\0', "\\")
}
