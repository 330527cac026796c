//! Seeded random histories. A failure prints its seed.

use std::cell::Cell;
use std::collections::BTreeSet;

use fastrand::Rng;

use super::editor::{Editor, Words, seeds};
use super::*;
use crate::merge::exchange::{Exchange, Repair};
use crate::merge::{audit, lines};

/// The usual mender, which first checks what yrs made of the stretches that one side changed.
#[derive(Default)]
struct Watchful {
    one_sided: Cell<usize>,
}

impl Mender for Watchful {
    fn mend(&self, exchange: &Exchange) -> Vec<Repair> {
        for stretch in exchange.stretches.iter().filter(|stretch| !stretch.is_contested()) {
            let wanted = if stretch.i_changed {
                &exchange.mine.bytes()[stretch.mine.clone()]
            } else {
                &exchange.theirs.bytes()[stretch.theirs.clone()]
            };
            assert_eq!(show(&exchange.merged.bytes()[stretch.merged.clone()]), show(wanted));
            self.one_sided.update(|count| count + 1);
        }
        let mut repairs = Weaver.mend(exchange);
        // The audit is a net for other menders: this one must not need it.
        let lengths = |repairs: &[Repair]| Vec::from_iter(repairs.iter().map(|repair| repair.text.len()));
        let woven = lengths(&repairs);
        audit::put_back_lost(&mut repairs, exchange);
        let texts = [exchange.base, exchange.theirs, exchange.mine].map(|text| show(text.bytes()));
        assert_eq!(lengths(&repairs), woven, "a word is lost:\n{}", texts.join("-----\n"));
        repairs
    }
}

/// What is wrong with a merge, judged by counting words alone.
fn broken_promise(saved: &Saved) -> Option<String> {
    let texts = [&saved.base.text, &saved.before, &saved.written, &saved.after];
    let [base, theirs, mine, merged] = texts.map(|text| Words::of(text.bytes()));
    let reported: Vec<Words> =
        saved.collisions.iter().map(|found| Words::of(&saved.after.bytes()[found.range.clone()])).collect();
    for word in theirs.iter().chain(mine.iter()).chain(merged.iter()) {
        let [base, theirs, mine, merged] = [&base, &theirs, &mine, &merged].map(|words| words.count(word));
        let is_reported = reported.iter().any(|words| words.count(word) > 0);
        // After an overlap a word may stand twice, and each side may have deleted the other one.
        let is_plain = base <= 1 && theirs <= 1 && mine <= 1;
        let was_deleted = theirs < base || mine < base;
        let fault = if merged == 0 && !was_deleted {
            "lost"
        } else if merged > 0 && theirs + mine == 0 {
            "made up, or back although both deleted it"
        } else if is_plain && merged > 1 && !is_reported {
            "doubled"
        } else if is_plain && merged > 0 && was_deleted && !is_reported {
            "back"
        } else {
            continue;
        };
        return Some(format!("{word} is {fault}"));
    }
    None
}

#[test]
fn stale_writers_lose_invent_double_and_revive_no_word() {
    let mender = Watchful::default();
    for seed in seeds(150) {
        let mut editor = Editor::new(seed);
        let mut file = File::new(editor.first_text());
        let mut views = vec![file.head(); editor.rng.usize(2..=8)];
        for step in 0..40 {
            let agent = editor.rng.usize(..views.len());
            match editor.rng.u8(..12) {
                0..4 => views[agent] = file.head(),
                4 => {
                    views[agent] =
                        editor.rng.choice(Vec::from_iter(file.document.versions())).unwrap().clone()
                }
                5 => file = file.reloaded(),
                _ => {}
            }
            let new = editor.edit(views[agent].text.bytes());
            let saved = file.save_with(&mender, AgentId(ALICE.0 + agent as u32), &views[agent], &new);
            let texts = [saved.base.text.bytes(), saved.before.bytes(), new.as_bytes(), saved.after.bytes()];
            let case = || format!("seed {seed}, step {step}\n{}", texts.map(show).join("-----\n"));
            if let Some(fault) = broken_promise(&saved) {
                panic!("{fault} at {}", case());
            }
            assert!(
                saved.was_stale() || file.text() == new,
                "a save that had seen all was changed at {}",
                case()
            );
            views[agent] = as_written(&saved);
        }
        assert!(file.document.replicas_converge().unwrap(), "seed {seed}");
    }
    assert!(mender.one_sided.get() > 1000);
}

#[test]
fn a_reloaded_document_merges_like_one_that_stayed_in_memory() {
    for seed in seeds(100) {
        let mut editor = Editor::new(seed);
        let mut file = File::new(editor.first_text());
        for step in 0..20 {
            let base = editor.rng.choice(Vec::from_iter(file.document.versions())).unwrap().clone();
            let agent = editor.rng.choice([ALICE, BOB, CAROL]).unwrap();
            let new = editor.edit(base.text.bytes());
            let [got, wanted] =
                [&mut file.reloaded(), &mut file].map(|file| file.save_from(agent, &base, &new));
            assert!(
                got.after == wanted.after && got.collisions == wanted.collisions,
                "seed {seed}, step {step}"
            );
        }
    }
}

fn words(text: &[u8]) -> BTreeSet<Vec<u8>> {
    lines::words(text).map(|(_, word)| word.to_vec()).collect()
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
    for seed in seeds(10_000) {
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
        let case = || format!("seed {seed}: {:?}", [&base, &first, &second, merged.bytes()].map(show));
        let body = |text: &[u8]| words(text.strip_prefix(start).expect("the mark stays first"));
        let known: BTreeSet<Vec<u8>> =
            [&base, &first, &second].into_iter().flat_map(|text| body(text)).collect();
        assert!(body(merged.bytes()).is_subset(&known), "{}", case());
        assert!(first != base || merged.bytes() == second, "{}", case());
        assert!((second != base && second != first) || merged.bytes() == first, "{}", case());
    }
}
