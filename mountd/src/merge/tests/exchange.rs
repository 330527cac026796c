//! What yrs decides, and what is left to the mender.

use super::*;
use crate::merge::Standing;
use crate::merge::exchange::{Exchange, Repair};
use crate::merge::replica::Replica;
use crate::merge::{Replay, Text};

const START: &str = "one\ntwo\nthree\nfour\nfive\nsix\n";

/// With this, a text can come only from the exchange.
struct NoMending;

impl Mender for NoMending {
    fn mend(&self, _: &Exchange) -> Vec<Repair> {
        Vec::new()
    }
}

fn edited(version: &Version, old: &str, new: &str) -> String {
    show(version.text.bytes()).replacen(old, new, 1)
}

/// The text of a fresh yrs document that gets the writers' updates of these entries, in this order.
fn yrs_text(file: &File, entries: &[usize]) -> String {
    let mut replica = Replica::new(AgentId(99));
    replica.receive(entries.iter().map(|&entry| &file.log[entry].2.updates[0])).unwrap();
    assert!(!replica.is_waiting(), "an update builds on one that is left out");
    show(replica.items().bytes())
}

fn knows_of(file: &mut File, agent: AgentId, teammate: AgentId) -> bool {
    file.document.replica_of(agent).clock_of(teammate) > 0
}

#[test]
fn first_saves_are_concurrent_updates_also_after_a_reload() {
    for reloads in [false, true] {
        let mut file = File::new("let a = 1\nb\nc\n");
        let base = file.head();
        let [alices, bobs] = ["const a = 1\nb\nc\nd\n", "let a = 2\nc\n"];
        file.save(ALICE, alices);
        if reloads {
            file = file.reloaded();
        }
        file.save_with(&NoMending, BOB, &base, bobs);

        assert!(!knows_of(&mut file, BOB, ALICE));
        assert_eq!([yrs_text(&file, &[0, 1]), yrs_text(&file, &[0, 2])], [alices, bobs]);
        let in_either_order = [yrs_text(&file, &[0, 1, 2]), yrs_text(&file, &[0, 2, 1]), file.text()];
        assert_eq!(in_either_order, ["const a = 2\nc\nd\n"; 3]);
    }
}

#[test]
fn an_insertion_is_anchored_in_the_base_and_not_in_what_a_teammate_put_there() {
    let mut file = File::new("a\nz\n");
    let base = file.head();
    file.save(ALICE, "a\nhers\nz\n");
    file.save_from(BOB, &base, "a\nhis\nz\n");
    assert_eq!(yrs_text(&file, &[0, 2]), "a\nhis\nz\n");
}

#[test]
fn a_replica_stays_at_an_old_version_with_its_own_edits() {
    for reloads in [false, true] {
        let mut file = File::new(START);
        let base = file.head();
        file.save(ALICE, edited(&base, "one", "first"));
        let bobs = as_written(&file.save_with(&NoMending, BOB, &base, edited(&base, "six\n", "")));
        let bobs = as_written(&file.save_with(&NoMending, BOB, &bobs, edited(&bobs, "four", "4 and")));
        if reloads {
            file = file.reloaded();
        }
        file.save_with(&NoMending, BOB, &bobs, edited(&bobs, "and", "or"));

        assert!(!knows_of(&mut file, BOB, ALICE));
        assert_eq!(show(file.document.replica_of(BOB).items().bytes()), "one\ntwo\nthree\n4 or\nfive\n");
        assert_eq!(file.text(), "first\ntwo\nthree\n4 or\nfive\n");
    }
}

#[test]
fn a_replica_goes_back_for_an_older_base_and_reuses_no_clock() {
    let mut file = File::new(START);
    let base = file.head();
    file.save(ALICE, edited(&base, "one", "first"));
    // As by `sed -i`, which reads the file, and then by a model that has not.
    file.save(BOB, edited(&file.head(), "six", "last"));
    let clock = file.document.replica_of(BOB).clock_of(BOB);
    file.save_with(&NoMending, BOB, &base, edited(&base, "three", "3"));

    assert!(!knows_of(&mut file, BOB, ALICE));
    assert!(file.document.replica_of(BOB).clock_of(BOB) > clock);
    assert_eq!(file.reloaded().text(), "first\ntwo\n3\nfour\nfive\nlast\n");
}

#[test]
fn taking_back_what_a_teammate_wrote_too_names_the_teammate() {
    for (old, new) in [("one\n", "import öl\none\n"), ("two", "zwei")] {
        for is_shared in [true, false] {
            let mut file = File::new(START);
            let base = file.head();
            let hers = edited(&base, old, new);
            file.save(ALICE, &hers);
            let seen = file.head();
            let his = if is_shared {
                hers.replace("six", "last")
            } else {
                format!("import öl as x\nzwei mal\n{START}")
            };
            file.save_from(BOB, &base, his);
            let saved = file.reloaded().save_from(ALICE, &seen, START);
            assert_eq!(saved.seconders.contains(&BOB), is_shared, "{new}");
        }
    }
}

#[test]
fn shedding_frees_what_is_old_and_changes_no_merge() {
    let mut file = File::new(START);
    let base = file.head();
    let bobs = as_written(&file.save(BOB, edited(&base, "six", "last")));
    file.save(ALICE, edited(&file.head(), "one", "first"));
    file.document.shed();
    assert!(file.document.cached(base.revision).is_some());

    file.save(ALICE, edited(&file.head(), "two", "second"));
    file.document.shed();
    assert_eq!((file.document.versions().count(), file.document.replicas()), (2, 1));

    file.save_from(BOB, &bobs, edited(&bobs, "four", "4"));
    assert_eq!(file.reloaded().text(), "first\nsecond\nthree\n4\nfive\nlast\n");
}

#[test]
fn an_own_edit_inside_a_teammates_text_keeps_the_replica_from_going_back() {
    let mut file = File::new(START);
    let base = file.head();
    file.save(ALICE, edited(&base, "one", "call(a)"));
    file.save(BOB, edited(&file.head(), "(a)", "(a, b)"));
    file.save_with(&NoMending, BOB, &base, edited(&base, "three", "3"));
    assert!(knows_of(&mut file, BOB, ALICE));
    assert_eq!(file.reloaded().text(), "call(a, b)\ntwo\n3\nfour\nfive\nsix\n");
}

#[test]
fn an_edit_of_text_that_left_and_returned_needs_no_mending() {
    let mut file = File::new(START);
    let base = file.head();
    file.save(ALICE, "one\nsix\n");
    file.save(ALICE, START);
    file.save(ALICE, edited(&base, "one", "first"));
    file.save_with(&NoMending, BOB, &base, edited(&base, "three\nfour\n", "three\nnew\n"));
    assert_eq!(file.text(), "first\ntwo\nthree\nnew\nfive\nsix\n");
}

#[test]
fn the_mender_is_asked_only_for_what_both_changed() {
    struct Marker;
    impl Mender for Marker {
        fn mend(&self, exchange: &Exchange) -> Vec<Repair> {
            let contested = exchange.stretches.iter().filter(|stretch| stretch.is_contested());
            let mark =
                |merged| Repair { merged, text: Text::unwritten(b"hers and his\n"), collisions: Vec::new() };
            contested.map(|stretch| mark(stretch.merged.clone())).collect()
        }
    }
    let mut file = File::new(START);
    let base = file.head();
    file.save(ALICE, "1\ntwo\nhers\nfour\nfive\nsix\n");
    file.save_with(&Marker, BOB, &base, "one\ntwo\nhis\nfour\n5\nsix\n");
    assert_eq!(file.reloaded().text(), "1\ntwo\nhers and his\nfour\n5\nsix\n");
}

#[test]
fn a_line_that_a_mender_loses_is_put_back_and_reported() {
    struct TheirsOnly;
    impl Mender for TheirsOnly {
        fn mend(&self, exchange: &Exchange) -> Vec<Repair> {
            let stretch = &exchange.stretches[0];
            let text = exchange.theirs.slice(stretch.theirs.clone());
            vec![Repair { merged: stretch.merged.clone(), text, collisions: Vec::new() }]
        }
    }
    let mut file = File::new("a\nz\n");
    let base = file.head();
    file.save(ALICE, "a\nhers\nz\n");
    let saved = file.save_with(&TheirsOnly, BOB, &base, "a\nhis own\nz\n");
    assert_eq!(file.text(), "a\nhers\nhis own\nz\n");
    let [collision] = &saved.collisions[..] else { panic!("{:?}", saved.collisions) };
    assert_eq!((&collision.range, &collision.standing), (&(7..15), &Standing::Edited));
}

#[test]
fn replicas_do_not_converge_if_an_update_was_not_exchanged() {
    let mut file = File::new(START);
    let base = file.head();
    file.save(ALICE, edited(&base, "one", "first"));
    file.save_from(BOB, &base, edited(&base, "six", "last"));
    assert!(file.document.replicas_converge().unwrap());

    file.document.replica_of(BOB).apply(&[(0..0, Text::unwritten(b"never sent\n"))]);
    assert!(!file.document.replicas_converge().unwrap());
}

#[test]
fn replicas_do_not_converge_by_copying_the_shared_one() {
    let mut file = File::new(START);
    let base = file.head();
    file.save(ALICE, edited(&base, "one", "first"));
    file.save_from(BOB, &base, edited(&base, "six", "last"));
    // The shared document has Bob's update, but the replica has lost it.
    *file.document.replica_of(BOB) = Replica::new(BOB);
    file.document.replica_of(BOB).receive(&file.log[0].2.updates).unwrap();
    assert!(!file.document.replicas_converge().unwrap());
}

#[test]
fn updates_that_outgrow_the_text_end_in_a_renewal() {
    let mut file = File::new("");
    file.save(ALICE, "line\n".repeat(1 << 18));
    file.save(ALICE, "short\n");
    let mut replay = Replay::new();
    for (.., entry) in &file.log {
        replay.skip(entry).unwrap();
    }
    assert_eq!(replay.text().bytes(), b"short\n");
    assert_eq!(file.log.last().unwrap().2.updates.len(), 2);
}
