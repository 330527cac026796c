//! A file with only some agents' saves.

mod layout;
mod units;

use super::blame::blame;
use super::committed::Committed;
use super::marked::{MarkedText, Save, SetAside, Way};
use super::patch;
use super::undo::{Undoing, Undone};
use crate::agent::AgentId;
use crate::merge::tests::editor::{Editor, Words, seeds};
use crate::merge::tests::{ALICE, BOB, CAROL, File, show};
use crate::merge::{Entry, Version};
use crate::numbers::Revision;

const GIT: bool = true;

struct Log {
    file: File,
    /// The revisions that git or `restore` made.
    mechanical: Vec<Revision>,
}

impl Log {
    fn new(text: &str) -> Self {
        Self { file: File::new(text), mechanical: Vec::new() }
    }

    fn saves(&self) -> impl Iterator<Item = (Save, &Entry)> {
        self.file.log.iter().map(|&(revision, owner, ref entry)| {
            let way = if self.mechanical.contains(&revision) { Way::Mechanical } else { Way::Written };
            (Save::new(revision, owner, way), entry)
        })
    }

    fn marked(&self, start: Revision) -> MarkedText {
        MarkedText::new(self.saves(), start, SetAside::Kept).unwrap()
    }

    fn undo(&self, is_undone: impl Fn(&Save) -> bool) -> Undone {
        let first = self.saves().map(|(save, _)| save).find(&is_undone);
        let marked = self.marked(first.map_or(Revision::NONE, |save| save.revision.previous()));
        Undoing::new(&marked, &is_undone).finish()
    }

    fn then(self, agent: AgentId, text: &str) -> Self {
        self.saved(agent, 0, !GIT, text)
    }

    /// The text without the last `unseen` saves.
    fn seen(&self, unseen: usize) -> &Version {
        let versions: Vec<_> = self.file.document.versions().collect();
        versions[versions.len() - 1 - unseen]
    }

    /// A save that has not seen the last `unseen` ones.
    fn saved(mut self, owner: AgentId, unseen: usize, is_mechanical: bool, text: &str) -> Self {
        self.file.save_from(owner, &self.seen(unseen).clone(), text);
        if is_mechanical {
            self.mechanical.push(self.file.head().revision);
        }
        self
    }

    fn without(&self, agent: AgentId) -> String {
        show(&self.undo(|save| save.owner == agent).text)
    }

    fn without_save(&self, revision: Revision) -> String {
        show(&self.undo(|save| save.revision == revision).text)
    }

    /// The two sides of the patch of an agent's edits.
    fn patch(&self, base: &str, agent: AgentId) -> [String; 2] {
        let patch = patch::after(&self.marked(Revision::FIRST), Revision::FIRST, &[agent]);
        [patch.on_top_of.as_deref().map_or(base.into(), show), show(&patch.new.text)]
    }

    /// The text to commit, or whom it depends on.
    fn share(&self, committed: &str, agent: AgentId) -> Result<String, Vec<AgentId>> {
        let marked = self.marked(Revision::NONE);
        let onto = Committed::new(&marked, committed.as_bytes(), &[], Revision::LATEST, &|| None);
        let share = onto.with_saves_of(&[agent]).ok_or(Vec::new())?;
        if share.builds_on.is_empty() { Ok(show(&share.text)) } else { Err(Vec::from_iter(share.builds_on)) }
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
        for log in [
            Log::new(base).then(ALICE, alice).then(BOB, both),
            Log::new(base).then(ALICE, alice).saved(BOB, 1, !GIT, bob),
        ] {
            let now = log.file.text();
            assert_eq!([log.without(BOB), log.without(ALICE)], [alice, bob]);
            assert_eq!([log.share(base, ALICE), log.share(base, BOB)], [Ok(alice.into()), Ok(bob.into())]);
            assert_eq!([log.share(bob, ALICE), log.share(alice, BOB)], [Ok(now.clone()), Ok(now)]);
        }
    }
}

#[test]
fn an_edit_that_both_made_within_a_line_belongs_to_both() {
    for [old, hers, his] in [
        ["from os import path", "from os import path, cwd", "from os import path, cwd"],
        ["from os import path", "from os import path, cwd, sep", "from os import path, cwd"],
        ["from os import path", "from os import path, cwd", "from os import path, sep, cwd"],
        ["LIMIT = 1", "LIMIT = 5", "LIMIT = 5"],
        ["if a < b:", "if a <= b:", "if a <= b:"],
        ["f(a, old)", "f(a)", "f(a)"],
    ] {
        let base = format!("{old}\n\nmain()\n");
        let alice = format!("{hers}\n\nmain()\nalice()\n");
        let bob = format!("{his}\n\nbob()\nmain()\n");
        let log = Log::new(&base).then(ALICE, &alice).saved(BOB, 1, !GIT, &bob);
        let sorted = |text: &str| text.replace("sep, cwd", "cwd, sep");
        assert_eq!([log.without(BOB), log.without(ALICE)], [alice.clone(), sorted(&bob)]);
        assert_eq!([log.share(&base, ALICE), log.share(&base, BOB)], [Ok(alice.clone()), Ok(sorted(&bob))]);
        assert_eq!(log.share(&alice, BOB), Ok(log.file.text()));
    }
}

#[test]
fn a_line_that_both_added_belongs_to_both() {
    let alice = "import db\n\nmain()\nalice()\n";
    let bob = "import db\n\nbob()\nmain()\n";
    let log = Log::new("\nmain()\n").then(ALICE, alice).saved(BOB, 1, !GIT, bob);
    assert_eq!([log.without(BOB), log.without(ALICE)], [alice, bob]);
    assert_eq!(log.share("\nmain()\n", BOB), Ok(bob.into()));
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
        ["a\n", "a\nif x {\n  one\n}\n", "a\nif x {\n  one\n  two\n}\n", "a\nif x {\n  one\n  two\n}\n"],
    ] {
        let log = Log::new(base).then(ALICE, alice).then(BOB, both);
        assert_eq!([log.without(BOB), log.without(ALICE)], [alice, without_alice]);
        assert_eq!(log.share(alice, BOB), Ok(both.into()));
        assert_eq!([log.share(base, ALICE), log.share(base, BOB)], [Ok(alice.into()), Err(vec![ALICE])]);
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
        let log = Log::new(base).then(ALICE, alice).then(BOB, both);
        assert_eq!([log.patch(base, ALICE), log.patch(base, BOB)], [[base, alice], [alice, both]]);
    }
    let stashed = Log::new("a\n").then(ALICE, "b\n").saved(BOB, 0, GIT, "a\n").saved(BOB, 0, GIT, "b\n");
    assert_eq!(stashed.patch("a\n", BOB), ["a\n"; 2]);
}

#[test]
fn a_patch_holds_only_lines_that_stood_in_the_file() {
    let base = "one two three\nfour five\nsix seven eight\n";
    let agents = [ALICE, BOB, CAROL];
    for seed in 0..500 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut log = Log::new(base);
        let mut stood: std::collections::BTreeSet<String> = base.lines().map(String::from).collect();
        for step in 0..8 {
            let unseen = usize::from(step > 0 && random.u8(..4) == 0);
            let text = show(log.seen(unseen).text.bytes());
            let mut words: Vec<String> = text.split_inclusive([' ', '\n']).map(String::from).collect();
            let at = random.usize(..=words.len());
            let word = format!("w{step}{}", random.choice([' ', '\n']).unwrap());
            let new = if random.u8(..4) > 0 { Some(word) } else { None };
            words.splice(at..words.len().min(at + random.usize(..3)), new);
            log = log.saved(random.choice(agents).unwrap(), unseen, !GIT, &words.concat());
            stood.extend(log.file.text().lines().map(String::from));
        }
        for side in agents.into_iter().flat_map(|agent| log.patch(base, agent)) {
            assert!(side.lines().all(|line| stood.contains(line)), "seed {seed}: {side:?} of {stood:?}");
        }
    }
}

#[test]
fn either_side_of_an_overlap_can_be_taken_back() {
    let log =
        Log::new("a\nport = 1\nz\n").then(ALICE, "a\nport = 2\nz\n").saved(BOB, 1, !GIT, "a\nport = 3\nz\n");
    assert_eq!([log.without(BOB), log.without(ALICE)], ["a\nport = 2\nz\n", "a\nport = 3\nz\n"]);
    assert_eq!(log.share("a\nport = 1\nz\n", BOB), Err(vec![ALICE]));
}

#[test]
fn a_line_that_was_taken_back_belongs_to_whoever_writes_it_again() {
    let base = "one\ntwo\n";
    let with_line = "one\nthe very same line, word for word\ntwo\n";
    for (remover, is_mechanical) in [(ALICE, !GIT), (CAROL, GIT)] {
        let log =
            Log::new(base).then(ALICE, with_line).saved(remover, 0, is_mechanical, base).then(BOB, with_line);
        assert_eq!([log.without(ALICE), log.without(BOB)], [with_line, base]);
        assert_eq!([log.share(base, ALICE), log.share(base, BOB)], [Ok(base.into()), Ok(with_line.into())]);
    }
}

#[test]
fn a_patch_that_removes_an_edited_line_leaves_no_share_with_half_of_it() {
    let base = "one\nlet a = old + 1\nthree\n";
    let edited = "one\nlet a = new + 1\nthree\n";
    for patched in ["one\nthree\n", "one\nlet a\nthree\n", "zero\n"] {
        let log = Log::new(base).then(ALICE, edited).saved(BOB, 0, GIT, patched);
        assert_eq!(
            [log.share(base, ALICE), log.share(base, BOB)],
            [Ok(edited.into()), Err(vec![ALICE])],
            "{patched}"
        );
    }
}

#[test]
fn a_stash_changes_no_owner_and_a_reset_discards() {
    let base = "one\ntwo\nthree\n";
    let alice = "one\nthree\nfour\n";
    let stashed = || Log::new(base).then(ALICE, alice).saved(BOB, 0, GIT, base);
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
    let log = Log::new("a = 1\nb = 2\n")
        .then(ALICE, "a = 1\nb = 2\nc = 3\nd = 4\n")
        .then(BOB, "a = 5\n  b = 2\nc = 3,\nd = 6\n");
    let lines = blame(log.file.log.iter().map(|(_, agent, entry)| (*agent, entry))).unwrap();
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
        let agents = [ALICE, BOB, CAROL];
        let mut states: Vec<Vec<Vec<String>>> = (0..3)
            .map(|n| vec![(0..3).map(|line| format!("agent{n} line{line} first\n")).collect()])
            .collect();
        let text = |states: &[Vec<Vec<String>>], at: [usize; 3]| -> String {
            (0..3).map(|n| format!("[{n}]\n{}", states[n][at[n].min(states[n].len() - 1)].concat())).collect()
        };
        let mut log = Log::new(&text(&states, [0; 3]));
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
            log = log.then(agents[n], &text(&states, [usize::MAX; 3]));
        }
        let committed = [0, 1, 2].map(|n| random.usize(..states[n].len()));
        for n in 0..3 {
            let with = |mut at: [usize; 3], own| {
                at[n] = own;
                text(&states, at)
            };
            assert_eq!(log.without(agents[n]), with([usize::MAX; 3], 0), "seed {seed}");
            assert_eq!(
                log.share(&text(&states, committed), agents[n]),
                Ok(with(committed, usize::MAX)),
                "seed {seed}"
            );
        }
    }
}

const AGENTS: [AgentId; 3] = [ALICE, BOB, CAROL];

/// Three agents' saves, some of them stale, and every text that the file held.
fn random_log(editor: &mut Editor) -> (Log, Vec<String>) {
    let mut texts = vec![editor.first_text()];
    let mut log = Log::new(&texts[0]);
    for step in 0..editor.rng.usize(1..8) {
        let unseen = usize::from(step > 0 && editor.rng.u8(..3) == 0);
        let new = editor.edit(log.seen(unseen).text.bytes());
        log = log.saved(editor.rng.choice(AGENTS).unwrap(), unseen, !GIT, &new);
        texts.push(log.file.text());
    }
    (log, texts)
}

/// Fails if `text` has a word more often than any text of the file had it.
#[track_caller]
fn check_words(text: &str, held: &[String], seed: u64) {
    let words = Words::of(text);
    let counts: Vec<Words> = held.iter().map(Words::of).collect();
    let surplus = words.iter().find(|word| counts.iter().all(|held| held.count(word) < words.count(word)));
    assert!(surplus.is_none(), "seed {seed}: {surplus:?} in\n{text}=====\n{}", held.join("-----\n"));
}

#[test]
fn commits_by_agent_hold_no_word_twice_and_none_that_nobody_wrote() {
    let mut commits = 0;
    for seed in seeds(400) {
        let mut editor = Editor::new(seed);
        let (log, held) = random_log(&mut editor);
        let mut committed = held[0].clone();
        for _ in 0..4 {
            if let Ok(text) = log.share(&committed, editor.rng.choice(AGENTS).unwrap()) {
                check_words(&text, &held, seed);
                commits += usize::from(text != committed);
                committed = text;
            }
        }
    }
    assert!(commits > 200, "{commits}");
}

#[test]
fn a_patch_that_stands_alone_holds_no_word_twice_and_none_that_nobody_wrote() {
    for seed in seeds(400) {
        let (log, held) = random_log(&mut Editor::new(seed));
        for agent in AGENTS {
            let share = patch::after(&log.marked(Revision::FIRST), Revision::FIRST, &[agent]).new;
            if share.builds_on.is_empty() {
                check_words(&show(&share.text), &held, seed);
            }
        }
    }
}

#[test]
fn an_undo_makes_up_no_word_and_doubles_none_unless_it_reports_lines_that_stay() {
    for seed in seeds(400) {
        let (log, held) = random_log(&mut Editor::new(seed));
        let of_agents = AGENTS.map(|agent| log.undo(|save| save.owner == agent));
        let of_saves =
            log.saves().skip(1).map(|(undone, _)| log.undo(|save| save.revision == undone.revision));
        let written = Words::of(held.concat());
        for undone in of_agents.into_iter().chain(of_saves) {
            let text = show(&undone.text);
            let is_written = Words::of(&text).iter().all(|word| written.count(word) > 0);
            assert!(is_written, "seed {seed}:\n{text}=====\n{}", held.join("-----\n"));
            if undone.lines_left.is_empty() {
                check_words(&text, &held, seed);
            }
        }
    }
}

#[test]
fn a_line_that_both_deleted_belongs_to_both() {
    let base = "a\nline\nz\n";
    let log = Log::new(base).then(ALICE, "hers\na\nz\n").saved(BOB, 1, !GIT, "a\nz\nhis\n");
    assert_eq!([log.without(BOB), log.without(ALICE)], ["hers\na\nz\n", "a\nz\nhis\n"]);
    assert_eq!(log.share(base, BOB), Ok("a\nz\nhis\n".into()));
}

#[test]
fn a_deleted_line_does_not_return_beside_a_stale_edit_of_it() {
    let base = "a\nd e f\ng\n";
    let log =
        Log::new(base).then(ALICE, "a\ng\n").then(ALICE, "a\nhers\ng\n").saved(BOB, 2, !GIT, "a\nd f\ng\n");
    assert_eq!([log.without(BOB), log.without(ALICE)], ["a\nhers\ng\n", "a\nd f\ng\n"]);
}

#[test]
fn a_deleted_line_returns_although_a_teammate_has_used_one_of_its_words() {
    let log = Log::new("import os\nmain()\n").then(ALICE, "main()\n").then(BOB, "main()\nos.exit()\n");
    assert_eq!(log.without(ALICE), "import os\nmain()\nos.exit()\n");
}

#[test]
fn a_share_onto_a_commit_that_is_older_than_the_log_fuses_no_words() {
    let log = Log::new("a b c\nx g h\nm n y\nlast\n").then(ALICE, "a j c\nx g h\nk l\nm n y\nlast\n");
    assert_eq!(log.share("a b c\nd e f\ng h\nm n o\n", ALICE), Ok("a j c\nd e f\ng h\nk l\nm n o\n".into()));
    assert_eq!(log.share("", ALICE), Err(Vec::new()));
}

#[test]
fn a_move_is_not_taken_back_once_a_teammate_has_worked_on_the_line() {
    let moved = "first\nsecond\nthird\nf(1)\n";
    for later in ["first\nsecond\nthird\nf(2)\n", "first\nsecond\nthird\n", "first\nf(1)\nsecond\nthird\n"] {
        let log = Log::new("f(1)\nfirst\nsecond\nthird\n").then(ALICE, moved).then(BOB, later);
        assert_eq!(log.without(ALICE), later);
    }
}

#[test]
fn undoing_an_undo_gives_the_very_text_and_ids_from_before() {
    for seed in seeds(400) {
        let mut editor = Editor::new(seed);
        let (log, _) = random_log(&mut editor);
        let before = log.file.head().text;
        let undone = log.without(editor.rng.choice(AGENTS).unwrap());
        let log = log.saved(AgentId::USER, 0, GIT, &undone);
        let redone = log.without_save(log.file.head().revision);
        assert_eq!(redone, show(before.bytes()), "seed {seed}");
        assert!(log.saved(AgentId::USER, 0, GIT, &redone).file.head().text == before, "seed {seed}");
    }
}
