//! The merge's fuzz target, which `ci/fuzz` runs.

use std::collections::BTreeSet;

use super::lines::{BOM, Pieces, has_word};
use super::{BadUpdate, Document};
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
    let (mut document, start) = (Document::new(), parts.next().unwrap_or_default());
    let mut log = vec![document.save(AgentId::ORIGINAL, document.head().clone(), start).unwrap().entry];
    let (mut views, mut written) = (vec![document.head().clone(); AGENTS], words(start));
    for (&choice, new) in parts.filter_map(<[u8]>::split_first) {
        let agent = usize::from(choice) % AGENTS;
        if choice.is_ascii_uppercase() {
            views[agent] = document.head().clone();
        }
        let saved = document.save(AgentId(4 + agent as u32), views[agent].clone(), new).unwrap();
        let texts = [saved.base.text.bytes(), saved.before.bytes(), new, saved.after.bytes()];
        let story = || {
            format!("base, theirs, mine, merged: {:#?}", texts.map(|text| text.escape_ascii().to_string()))
        };
        let [base, theirs, mine, merged] = texts.map(words);
        written.extend(words(new));
        assert_eq!(saved.written.bytes(), new);
        assert!(saved.was_stale() || saved.after.bytes() == new, "changed for nothing: {}", story());
        assert!(
            theirs.union(&mine).all(|word| base.contains(word) || merged.contains(word)),
            "lost: {}",
            story()
        );
        assert!(merged.iter().all(|word| written.contains(word)), "made up: {}", story());
        assert!(saved.collisions.iter().all(|collision| texts[3].get(collision.range.clone()).is_some()));
        // As in the history, whoever knows the very text of the file has seen all of it.
        let known = crate::knowledge::OwnEdits::of(&saved, Some(saved.base.clone())).add_to(&views[agent]);
        views[agent] = if known.text.bytes() == texts[3] { document.head().clone() } else { known };
        log.push(saved.entry);
    }
    assert!(document.replicas_converge().unwrap());
    let replayed =
        Document::replay((1..).map(crate::numbers::Revision::new).zip(log).map(Ok::<_, BadUpdate>)).unwrap();
    assert_eq!(replayed.head().text, document.head().text);
}

#[test]
fn the_seeds_pass() {
    let seeds = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../fuzz/merge")).unwrap();
    assert!(seeds.map(|seed| saves(&std::fs::read(seed.unwrap().path()).unwrap())).count() > 0);
}
