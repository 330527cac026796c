mod examples;
mod properties;
mod selection;

use super::{Document, Saved};
use crate::agent::AgentId;

const ALICE: AgentId = AgentId(4);
const BOB: AgentId = AgentId(5);

fn document(text: &[u8]) -> Document {
    let mut document = Document::new();
    save(&mut document, AgentId::ORIGINAL, text);
    document
}

/// Saves with full knowledge of the file.
fn save(document: &mut Document, agent: AgentId, text: &[u8]) -> Saved {
    document.save(agent, document.head().clone(), text).unwrap()
}

/// Two saves that both start from `base`. Returns the second.
fn merge(base: &[u8], first: &[u8], second: &[u8]) -> Saved {
    let mut document = document(base);
    let base = document.head().clone();
    assert_eq!(save(&mut document, ALICE, first).after.bytes(), first);
    let saved = document.save(BOB, base, second).unwrap();
    assert_eq!(saved.written.bytes(), second);
    assert!(document.replicas_converge().unwrap());
    saved
}

fn show(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
