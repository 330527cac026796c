//! The merge's fuzz target, which `ci/fuzz` runs.

use std::collections::BTreeSet;

use super::lines::{BOM, Pieces, has_word};
use super::{BadUpdate, Document, Saved, Version, Weaver};
use crate::agent::AgentId;

const AGENTS: usize = 3;

fn words<'a>(text: &'a [u8]) -> BTreeSet<&'a [u8]> {
    // A byte order mark is no part of the word that follows it.
    let bare = |mut token: &'a [u8]| {
        while let Some(rest) = token.strip_prefix(BOM) {
            token = rest;
        }
        token
    };
    Pieces::tokens(text).items.into_iter().map(bare).filter(|token| has_word(token)).collect()
}

/// Plays a file's history, and panics if the merge breaks a promise.
///
/// NULs divide `input` into the first text and the saves. A save's first byte chooses its agent,
/// and whether that looks at the file first.
pub fn saves(input: &[u8]) {
    let mut parts = input.split(|&byte| byte == 0);
    let start = parts.next().unwrap_or_default();
    let mut document = Document::new();
    let first = document.save(AgentId::ORIGINAL, Version::default(), start, &Weaver).unwrap();
    let mut log = vec![(document.head().revision, first.writer, first.entry)];
    let mut views = vec![document.head().clone(); AGENTS];
    let mut written = words(start);
    for (&choice, new) in parts.filter_map(<[u8]>::split_first) {
        let agent = usize::from(choice) % AGENTS;
        if choice.is_ascii_uppercase() {
            views[agent] = document.head().clone();
        }
        let saved = document.save(AgentId(4 + agent as u32), views[agent].clone(), new, &Weaver).unwrap();
        written.extend(words(new));
        check(&saved, new, &written);
        // As in the history, whoever knows the very text of the file has seen all of it.
        views[agent] = if saved.after.bytes() == new {
            document.head().clone()
        } else {
            Version { revision: saved.base.revision, text: saved.written }
        };
        log.push((document.head().revision, saved.writer, saved.entry));
    }
    assert!(document.replicas_converge().unwrap());
    let replayed = Document::replay(log.into_iter().map(Ok::<_, BadUpdate>)).unwrap();
    assert_eq!(replayed.head().text, document.head().text);
}

fn check(saved: &Saved, new: &[u8], written: &BTreeSet<&[u8]>) {
    let texts = [saved.base.text.bytes(), saved.before.bytes(), new, saved.after.bytes()];
    let case =
        || format!("base, theirs, mine, merged: {:#?}", texts.map(|text| text.escape_ascii().to_string()));
    let [base, theirs, mine, merged] = texts.map(words);
    assert_eq!(saved.written.bytes(), new);
    assert!(saved.was_stale() || saved.after.bytes() == new, "changed for nothing: {}", case());
    assert!(theirs.union(&mine).all(|word| base.contains(word) || merged.contains(word)), "lost: {}", case());
    assert!(merged.iter().all(|word| written.contains(word)), "made up: {}", case());
    assert!(saved.collisions.iter().all(|found| saved.after.bytes().get(found.range.clone()).is_some()));
}

#[test]
fn the_seeds_pass() {
    let seeds = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../fuzz/merge")).unwrap();
    assert!(seeds.map(|seed| saves(&std::fs::read(seed.unwrap().path()).unwrap())).count() > 0);
}
