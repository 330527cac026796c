//! A file with only some agents' saves.

use super::*;
use crate::merge::{Deed, Ledger, Replay, blame};

const GIT: bool = true;

struct Story {
    document: Document,
    replay: Replay,
    ledger: Ledger,
    log: Vec<(AgentId, crate::merge::Entry)>,
}

impl Story {
    fn new(text: &str) -> Self {
        let story = Self {
            document: Document::new(),
            replay: Replay::new(),
            ledger: Ledger::default(),
            log: Vec::new(),
        };
        story.then(AgentId::ORIGINAL, text)
    }

    fn then(self, agent: AgentId, text: &str) -> Self {
        self.saved(agent, 0, !GIT, text)
    }

    /// A save that has not seen the last `unseen` ones.
    fn saved(mut self, owner: AgentId, unseen: u64, is_mechanical: bool, text: &str) -> Self {
        let head = self.document.head().revision.get();
        let base = self.document.cached(crate::numbers::Revision::new(head - unseen)).unwrap().clone();
        let entry = self.document.save(owner, base, text.as_bytes()).unwrap().entry;
        let mut texts = self.replay.read(&entry).unwrap();
        self.ledger.add(
            Deed { revision: head + 1, owner, is_mechanical },
            texts.pop().unwrap(),
            texts.first(),
        );
        self.log.push((owner, entry));
        self
    }

    fn without(&self, agent: AgentId) -> String {
        show(&self.ledger.without(|deed| deed.owner == agent).0)
    }

    /// The two sides of the patch of an agent's edits.
    fn patch(&self, base: &str, agent: AgentId) -> [String; 2] {
        match self.ledger.on_top_after(1, &[agent]) {
            Some((sides, _)) => sides.map(|side| show(&side)),
            None => [base.into(), show(&self.ledger.only_after(1, &[agent]).0)],
        }
    }

    /// The text to commit, or whom it depends on.
    fn share(&self, committed: &str, agent: AgentId) -> Result<String, Vec<AgentId>> {
        let (text, needed) = self.ledger.only_onto(committed.as_bytes(), &[agent]).unwrap();
        if needed.is_empty() { Ok(show(&text)) } else { Err(needed.into_iter().collect()) }
    }
}

#[test]
fn independent_edits_come_apart_again() {
    for [base, alice, bob, both] in [
        ["a = 1, b = 2\n", "a = 3, b = 2\n", "a = 1, b = 4\n", "a = 3, b = 4\n"],
        ["f(a)\n", "f(a, b)\n", "f(a, c)\n", "f(a, b, c)\n"],
        [
            "{\n \"a\": 1\n}\n",
            "{\n \"a\": 1,\n \"b\": 2\n}\n",
            "{\n \"a\": 1,\n \"c\": 3\n}\n",
            "{\n \"a\": 1,\n \"b\": 2,\n \"c\": 3\n}\n",
        ],
        ["a\nb\nc\n", "a\nc\n", "a\nb\nc\nd\n", "a\nc\nd\n"],
        ["let x = 1\n", "const x = 1\n", "// why\nlet x = 1\n", "// why\nconst x = 1\n"],
        [
            "fn a() {\n}\n",
            "fn a() {\n}\n\nfn b() {\n  two\n}\n",
            "fn a() {\n}\n\nfn c() {\n  three\n}\n",
            "fn a() {\n}\n\nfn b() {\n  two\n}\n\nfn c() {\n  three\n}\n",
        ],
    ] {
        for story in [
            Story::new(base).then(ALICE, alice).then(BOB, both),
            Story::new(base).then(ALICE, alice).saved(BOB, 1, !GIT, bob),
        ] {
            let now = show(story.document.head().text.bytes());
            assert_eq!([story.without(BOB), story.without(ALICE)], [alice, bob]);
            assert_eq!(
                [story.share(base, ALICE), story.share(base, BOB)],
                [Ok(alice.into()), Ok(bob.into())]
            );
            assert_eq!([story.share(bob, ALICE), story.share(alice, BOB)], [Ok(now.clone()), Ok(now)]);
        }
    }
}

#[test]
fn a_line_that_both_added_belongs_to_both() {
    let (alice, bob) = ("import db\n\nmain()\nalice()\n", "import db\n\nbob()\nmain()\n");
    let story = Story::new("\nmain()\n").then(ALICE, alice).saved(BOB, 1, !GIT, bob);
    assert_eq!([story.without(BOB), story.without(ALICE)], [alice, bob]);
    assert_eq!(story.share("\nmain()\n", BOB), Ok(bob.into()));
}

#[test]
fn what_a_teammate_built_on_stays_whole_and_is_committed_first() {
    for [base, alice, both, without_alice] in [
        ["a\nz\n", "a\nlet x = 1\nlet y = 2\nz\n", "a\nlet x = 5\nlet y = 2\nz\n", "a\nlet x = 5\nz\n"],
        ["a\nz\n", "a\nlet x = 1\nz\n", "a\n// let x = 1\nz\n", "a\n// let x = 1\nz\n"],
        ["a\nz\n", "a\nlet x = 1\nz\n", "a\nlet x = 1 + 2\nz\n", "a\nlet x = 1 + 2\nz\n"],
        ["x = old\n", "x = new\n", "x = newer\n", "x = newer\n"],
        ["a\nx = old\nz\n", "a\nx = new\nz\n", "a\nz\n", "a\nz\n"],
        ["a\nfoo\nz\n", "a\nlet y = 1\nz\n", "a\nlet y = 2\nz\n", "a\nlet y = 2\nz\n"],
        ["a\n", "a\nif x {\n  one\n}\n", "a\nif x {\n  one\n  two\n}\n", "a\n  two\n"],
    ] {
        let story = Story::new(base).then(ALICE, alice).then(BOB, both);
        assert_eq!([story.without(BOB), story.without(ALICE)], [alice, without_alice]);
        assert_eq!(story.share(alice, BOB), Ok(both.into()));
        assert_eq!([story.share(base, ALICE), story.share(base, BOB)], [Ok(alice.into()), Err(vec![ALICE])]);
    }
}

#[test]
fn a_teammates_line_that_was_edited_is_on_the_old_side_of_a_patch() {
    for [base, alice, both] in [
        ["", "const timeout = 30\n", "const timeout = 60\n"],
        ["a\n", "a\nRun with make.\nz\n", "a\nTest with pytest.\nz\n"],
        ["a = 1, b = 2\n", "a = 3, b = 2\n", "a = 3, b = 4\n"],
        ["a\nz\n", "a\nwrong\nz\n", "a\nz\n"],
        ["no end", "no end\nhers\n", "no end\nhers\nhis\n"],
    ] {
        let story = Story::new(base).then(ALICE, alice).then(BOB, both);
        assert_eq!([story.patch(base, ALICE), story.patch(base, BOB)], [[base, alice], [alice, both]]);
    }
    let stashed = Story::new("a\n").then(ALICE, "b\n").saved(BOB, 0, GIT, "a\n").saved(BOB, 0, GIT, "b\n");
    assert_eq!(stashed.patch("a\n", BOB), ["a\n"; 2]);
}

#[test]
fn a_patch_holds_only_lines_that_stood_in_the_file() {
    let (base, agents) = ("one two three\nfour five\nsix seven eight\n", [ALICE, BOB, AgentId(6)]);
    for seed in 0..500 {
        let (mut random, mut story) = (fastrand::Rng::with_seed(seed), Story::new(base));
        let mut stood: std::collections::BTreeSet<String> = base.lines().map(String::from).collect();
        for step in 0..8 {
            let unseen = u64::from(step > 0 && random.u8(..4) == 0);
            let seen = story
                .document
                .cached(crate::numbers::Revision::new(story.document.head().revision.get() - unseen))
                .unwrap();
            let text = show(seen.text.bytes());
            let mut words: Vec<String> = text.split_inclusive([' ', '\n']).map(String::from).collect();
            let at = random.usize(..=words.len());
            let new = (random.u8(..4) > 0).then(|| format!("w{step}{}", random.choice([' ', '\n']).unwrap()));
            words.splice(at..words.len().min(at + random.usize(..3)), new);
            story = story.saved(random.choice(agents).unwrap(), unseen, !GIT, &words.concat());
            stood.extend(show(story.document.head().text.bytes()).lines().map(String::from));
        }
        for side in agents.into_iter().flat_map(|agent| story.patch(base, agent)) {
            assert!(side.lines().all(|line| stood.contains(line)), "seed {seed}: {side:?} of {stood:?}");
        }
    }
}

#[test]
fn either_side_of_an_overlap_can_be_taken_back() {
    let story = Story::new("a\nport = 1\nz\n").then(ALICE, "a\nport = 2\nz\n").saved(
        BOB,
        1,
        !GIT,
        "a\nport = 3\nz\n",
    );
    assert_eq!([story.without(BOB), story.without(ALICE)], ["a\nport = 2\nz\n", "a\nport = 3\nz\n"]);
    assert_eq!(story.share("a\nport = 1\nz\n", BOB), Err(vec![ALICE]));
}

#[test]
fn a_stash_changes_no_owner_and_a_reset_discards() {
    let (base, alice) = ("one\ntwo\nthree\n", "one\nthree\nfour\n");
    let stashed = || Story::new(base).then(ALICE, alice).saved(BOB, 0, GIT, base);
    assert_eq!(
        [stashed().share(base, ALICE), Ok(stashed().without(BOB))],
        [Ok(base.into()), Ok(alice.into())]
    );
    let popped = stashed().saved(BOB, 0, GIT, alice);
    assert_eq!([popped.share(base, ALICE), popped.share(base, BOB)], [Ok(alice.into()), Ok(base.into())]);
    assert_eq!([popped.without(BOB), popped.without(ALICE)], [alice, base]);
}

#[test]
fn a_line_goes_to_who_last_wrote_a_word_of_it() {
    let story = Story::new("a = 1\nb = 2\n")
        .then(ALICE, "a = 1\nb = 2\nc = 3\nd = 4\n")
        .then(BOB, "a = 5\n  b = 2\nc = 3,\nd = 6\n");
    let lines = blame(story.log.iter().map(|(agent, entry)| (*agent, entry))).unwrap();
    assert_eq!(
        lines.iter().map(|(agent, _)| *agent).collect::<Vec<_>>(),
        [BOB, AgentId::ORIGINAL, ALICE, BOB]
    );
}

/// Each agent keeps to lines of its own, so the file with any prefix of each one's saves is known.
#[test]
fn random_shares_are_exact() {
    for seed in 0..150 {
        let mut random = fastrand::Rng::with_seed(seed);
        let agents = [ALICE, BOB, AgentId(6)];
        let mut states: Vec<Vec<Vec<String>>> = (0..3)
            .map(|n| vec![(0..3).map(|line| format!("agent{n} line{line} first\n")).collect()])
            .collect();
        let text = |states: &[Vec<Vec<String>>], at: [usize; 3]| -> String {
            (0..3).map(|n| format!("[{n}]\n{}", states[n][at[n].min(states[n].len() - 1)].concat())).collect()
        };
        let mut story = Story::new(&text(&states, [0; 3]));
        for step in 0..12 {
            let n = random.usize(..3);
            let mut lines = states[n].last().unwrap().clone();
            let at = random.usize(..=lines.len());
            match random.u8(..3) {
                0 if at < lines.len() => drop(lines.remove(at)),
                1 if at < lines.len() => {
                    lines[at] = format!("{} word{step}\n", lines[at].rsplit_once(' ').unwrap().0)
                }
                _ => lines.insert(at, format!("agent{n} step{step} new\n")),
            }
            states[n].push(lines);
            story = story.then(agents[n], &text(&states, [usize::MAX; 3]));
        }
        let committed = [0, 1, 2].map(|n| random.usize(..states[n].len()));
        for n in 0..3 {
            let with = |mut at: [usize; 3], own| {
                at[n] = own;
                text(&states, at)
            };
            assert_eq!(story.without(agents[n]), with([usize::MAX; 3], 0), "seed {seed}");
            assert_eq!(
                story.share(&text(&states, committed), agents[n]),
                Ok(with(committed, usize::MAX)),
                "seed {seed}"
            );
        }
    }
}
