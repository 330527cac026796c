//! Seeded random histories. A failure prints its seed.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::*;
use crate::merge::lines::{Pieces, has_word};
use crate::merge::{BadUpdate, Version};

fn words(text: &[u8]) -> BTreeSet<String> {
    Pieces::tokens(text).items.into_iter().filter(|token| has_word(token)).map(show).collect()
}

/// Inserts, rewords, deletes and moves. Every new word is unique.
fn edit(rng: &mut Rng, text: &[u8], fresh: &mut impl FnMut() -> String) -> Vec<u8> {
    let mut lines: Vec<String> = show(text).split_inclusive('\n').map(String::from).collect();
    for _ in 0..rng.usize(1..4) {
        let at = rng.usize(..=lines.len());
        let until = (at + rng.usize(1..4)).min(lines.len());
        match (rng.u8(..8), lines.get(at).cloned()) {
            (0, _) => drop(lines.drain(at..until)),
            (1, _) => {
                let moved: Vec<String> = lines.drain(at..until).collect();
                let to = rng.usize(..=lines.len());
                lines.splice(to..to, moved);
            }
            (2, Some(line)) => lines[at] = line.replacen(')', &format!(", {})", fresh()), 1),
            (3, Some(line)) => {
                lines[at] =
                    line.split_once('(').map_or(line.clone(), |(_, rest)| format!("{}({rest}", fresh()))
            }
            (4, _) => lines.insert(at, format!("\nfn {}() {{\n  return {}\n}}\n", fresh(), fresh())),
            _ => lines.insert(at, format!("{}({})\n", fresh(), fresh())),
        }
    }
    lines.concat().into_bytes()
}

#[test]
fn no_unseen_insertion_is_lost_and_replicas_converge() {
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let mut count = 0;
        let mut fresh = || {
            count += 1;
            format!("w{count}")
        };
        let start: String = (0..rng.usize(..8)).map(|_| format!("{}({})\n", fresh(), fresh())).collect();
        let mut document = Document::new();
        let mut log = vec![save(&mut document, AgentId::ORIGINAL, start.as_bytes()).entry];
        let mut views: Vec<Version> = vec![document.head().clone(); rng.usize(2..=8)];
        let mut written = words(start.as_bytes());
        for step in 0..40 {
            let agent = rng.usize(..views.len());
            if rng.u8(..4) == 0 {
                views[agent] = document.head().clone();
            }
            let new = edit(&mut rng, views[agent].text.bytes(), &mut fresh);
            let saved = document.save(AgentId(4 + agent as u32), views[agent].clone(), &new).unwrap();
            let texts = [saved.base.text.bytes(), saved.before.bytes(), &new, saved.after.bytes()];
            let story = || format!("seed {seed}, step {step}\n{}", texts.map(show).join("-----\n"));
            let [base, before, mine, after] = texts.map(words);
            written.extend(mine.clone());
            let lost: Vec<_> =
                before.union(&mine).filter(|word| !base.contains(*word) && !after.contains(*word)).collect();
            assert!(lost.is_empty(), "lost {lost:?} at {}", story());
            assert!(after.is_subset(&written), "a word that nobody wrote at {}", story());
            assert!(
                saved.was_stale() || saved.after.bytes() == new,
                "a save that had seen all was changed at {}",
                story()
            );
            views[agent] =
                crate::knowledge::OwnEdits::of(&saved, Some(saved.base.clone())).add_to(&views[agent]);
            log.push(saved.entry);
        }
        assert!(document.replicas_converge().unwrap(), "seed {seed}");
        let replayed =
            Document::replay((1..).map(crate::numbers::Revision::new).zip(log).map(Ok::<_, BadUpdate>))
                .unwrap();
        assert_eq!(replayed.head().text, document.head().text, "seed {seed}");
    }
}

#[test]
fn any_bytes_merge_without_making_up_words() {
    const PIECES: [&[u8]; 16] = [
        b"a",
        b"bb",
        b"c",
        b" ",
        b"  ",
        b"\n",
        b"\n",
        b"\r\n",
        b",",
        b"(",
        b")",
        b"{\n",
        b"}",
        b"@",
        b"\xe9",
        b"\xef\xbb\xbf",
    ];
    for seed in 0..20_000 {
        let mut rng = Rng::with_seed(seed);
        let base: Vec<&[u8]> = (0..rng.usize(..24)).map(|_| PIECES[rng.usize(..PIECES.len() - 1)]).collect();
        let [first, second] = [(); 2].map(|()| {
            let mut text = base.clone();
            for _ in 0..rng.usize(..4) {
                let at = rng.usize(..=text.len());
                let until = (at + rng.usize(..3)).min(text.len());
                text.splice(
                    at..until,
                    (0..rng.usize(..4)).map(|_| PIECES[rng.usize(..PIECES.len() - 1)]).collect::<Vec<_>>(),
                );
            }
            text.concat()
        });
        let start = if seed % 8 == 0 { PIECES[PIECES.len() - 1] } else { b"" };
        let [base, first, second] = [base.concat(), first, second].map(|text| [start, &text].concat());
        let merged = merge(&base, &first, &second).after;
        let story = || format!("seed {seed}: {:?}", [&base, &first, &second, merged.bytes()].map(show));
        let body = |text: &[u8]| words(text.strip_prefix(start).expect("the mark stays first"));
        let known: BTreeSet<String> =
            [&base, &first, &second].into_iter().flat_map(|text| body(text)).collect();
        assert!(body(merged.bytes()).is_subset(&known), "{}", story());
        assert!(first != base || merged.bytes() == second, "{}", story());
        assert!((second != base && second != first) || merged.bytes() == first, "{}", story());
    }
}

#[test]
fn the_distance_counts_the_lines_that_only_one_side_has() {
    for seed in 0..2000 {
        let mut rng = Rng::with_seed(seed);
        let texts =
            [(); 2].map(|()| (0..rng.usize(..12)).map(|_| format!("{}\n", rng.u8(..4))).collect::<String>());
        let surplus = |line| texts[0].matches(line).count().abs_diff(texts[1].matches(line).count());
        let [a, b] = [&texts[0], &texts[1]].map(|text| Pieces::lines(text.as_bytes()));
        assert_eq!(
            crate::merge::distance::distance(&a, &b),
            ['0', '1', '2', '3'].map(surplus).iter().sum::<usize>(),
            "seed {seed}"
        );
    }
}
