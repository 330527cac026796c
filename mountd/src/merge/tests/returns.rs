//! Text that leaves the file and comes back.

use super::editor::{Editor, seeds};
use super::examples::check;
use super::units::settings;
use super::*;
use crate::merge::{Match, Standing};

const GIT: AgentId = AgentId::USER;

/// A file with a few saves by two agents, and all its versions.
fn worked_on(editor: &mut Editor) -> (File, Vec<Version>) {
    let mut file = File::new(editor.first_text());
    let mut versions = vec![file.head()];
    for _ in 0..editor.rng.usize(1..6) {
        let agent = editor.rng.choice([ALICE, BOB]).unwrap();
        file.save(agent, editor.edit(file.head().text.bytes()));
        versions.push(file.head());
    }
    (file, versions)
}

#[test]
fn checkouts_back_and_forth_give_each_version_its_very_ids() {
    for seed in seeds(300) {
        let mut editor = Editor::new(seed);
        let (mut file, versions) = worked_on(&mut editor);
        for _ in 0..6 {
            if editor.rng.bool() {
                file = file.reloaded();
            }
            let wanted = editor.rng.choice(&versions).unwrap();
            let after = file.save(GIT, wanted.text.bytes()).after;
            // Two versions may read the same.
            assert!(versions.iter().any(|version| version.text == after), "seed {seed}");
        }
    }
}

#[test]
fn a_stale_save_merges_as_if_stashed_text_had_never_left() {
    for seed in seeds(300) {
        let mut editor = Editor::new(seed);
        let (mut stashed, versions) = worked_on(&mut editor);
        let mut undisturbed = stashed.reloaded();
        stashed.save(GIT, versions[0].text.bytes());
        stashed.save(GIT, undisturbed.text());

        let base = editor.rng.choice(&versions).unwrap();
        let new = editor.edit(base.text.bytes());
        let [got, wanted] = [&mut stashed, &mut undisturbed].map(|file| file.save_from(ALICE, base, &new));
        assert_eq!(show(got.after.bytes()), show(wanted.after.bytes()), "seed {seed}");
        assert_eq!(got.collisions, wanted.collisions, "seed {seed}");
    }
}

#[test]
fn stashed_lines_get_their_ids_back_although_others_worked_meanwhile() {
    const RULE: &str = "---\n---\n";
    for seed in seeds(300) {
        let mut editor = Editor::new(seed);
        let committed = editor.first_text();
        let mine = editor.edit(committed.as_bytes());
        let mut above = editor.first_text();
        let mut file = File::new(format!("{above}{RULE}{committed}"));
        let before = file.save(ALICE, format!("{above}{RULE}{mine}")).after;
        file.save(GIT, format!("{above}{RULE}{committed}"));
        for _ in 0..editor.rng.usize(1..4) {
            above = editor.edit(above.as_bytes());
            file.save(BOB, format!("{above}{RULE}{committed}"));
        }
        let stayed_put = file.head().text.slice(above.len()..above.len() + RULE.len());
        let after = file.reloaded().save(GIT, format!("{above}{RULE}{mine}")).after;

        // A diff may take the rule for moved, and the two parts are then no longer apart.
        if before.missing_from(&stayed_put).iter().map(|range| range.len()).sum::<usize>() + RULE.len()
            == before.len()
        {
            let [got, wanted] = [after, before].map(|text| text.slice(text.len() - mine.len()..text.len()));
            assert!(got == wanted, "seed {seed}:\n{committed}=====\n{mine}");
        }
    }
}

#[test]
fn a_brace_returns_beside_a_line_that_was_added_in_its_place() {
    for popped in ["a\n}\nnew\nz\n", "a\nnew\n}\nz\n"] {
        let mut file = File::new("a\nz\n");
        let before = file.save(ALICE, "a\n}\nz\n").after;
        file.save(GIT, "a\nz\n");
        file.save(BOB, "a\nnew\nz\n");
        assert!(before.missing_from(&file.save(GIT, popped).after).is_empty(), "{popped:?}");
    }
}

#[test]
fn lines_return_by_their_words_from_a_log_without_reversals() {
    let mut file = File::new("a\nport(1)\n");
    let before = file.save(BOB, "a\nbob's line\nport(2)\n").after;
    file.save(GIT, "a\nport(1)\n");
    for (.., entry) in &mut file.log {
        entry.reversal = None;
    }
    assert_eq!(file.reloaded().save(GIT, before.bytes()).after, before);
}

#[test]
fn an_old_wording_that_is_typed_elsewhere_takes_no_ids_from_its_line() {
    let mut file = File::new("port(1)\nend\n");
    file.save(ALICE, "port(1, 2)\nend\n");
    let after = file.save(BOB, "port(1, 2)\nend\nport(1)\n").after;
    assert!(after.runs(15..after.len()).all(|run| run.id.author == BOB));
}

#[test]
fn the_stored_fingerprint_of_a_save_stays_what_it_is() {
    let saved = File::new("").save(ALICE, "a\n");
    assert_eq!(saved.entry.reversal.unwrap().fingerprint.0, 0x089b_dc07_f19a_078f);
}

#[test]
fn both_versions_of_a_doubled_line_stay_in_place_through_other_saves() {
    let mut file = File::new("port(1)\nend\n");
    let base = file.head();
    file.save(ALICE, "port(2)\nend\n");
    file.save_from(BOB, &base, "port(3)\nend\n");
    let saved = file.save(CAROL, file.text() + "more\n");
    assert_eq!(saved.before.align(&saved.after), [Match { old: 0, new: 0, len: saved.before.len() }]);
}

fn method(name: &str, quote: char) -> String {
    format!(
        "\nfn {name}() {{\n    if state is {quote}closed{quote} {{\n        return 0\n    }}\n    {name}_work()\n}}\n"
    )
}

#[test]
fn a_line_that_is_laid_out_anew_takes_no_ids_from_a_deleted_look_alike() {
    let mut file = File::new(method("one", '\''));
    let first = file.head();
    file.save(ALICE, method("one", '"'));
    file.save(ALICE, method("one", '"') + &method("two", '"'));
    file.save(ALICE, method("two", '"'));
    let after = file.save(BOB, method("two", '\'')).after;
    assert_eq!(first.text.find_in(&after), []);
}

#[test]
fn a_unit_returns_without_the_brace_of_the_one_that_stood_above_it() {
    let [one, two, new] = ["one", "two", "new"].map(|name| method(name, '"'));
    let mut file = File::new(&one);
    let first = file.head();
    file.save(ALICE, one + &two);
    file.save(GIT, "");
    let after = file.save(ALICE, new + &two).after;
    assert_eq!(first.text.find_in(&after), []);
}

#[test]
fn an_edit_of_a_deleted_unit_does_not_follow_a_look_alike_that_was_typed_later() {
    let [one, new] = ["one", "new"].map(|name| method(name, '"'));
    let rest = "\nfn last() {\n    first()\n    second()\n}\n";
    let mut file = File::new(one.clone() + rest);
    let base = file.head();
    file.save(ALICE, rest);
    file.save(ALICE, rest.to_owned() + &new);
    let saved = file.save_from(BOB, &base, one.replace("closed", "gone") + rest);
    assert_eq!(file.text(), one.replace("closed", "gone") + rest + &new);
    assert_eq!(saved.collisions[0].standing, Standing::Edited);
}

#[test]
fn a_value_that_another_line_once_had_is_its_typists() {
    let mut file = File::new(settings("30", "10"));
    let first = file.head();
    file.save(ALICE, settings("45", "10"));
    let after = file.save(BOB, settings("45", "30")).after;
    let typed = after.missing_from(&first.text).into_iter().flat_map(|range| after.runs(range));
    assert_eq!(Vec::from_iter(typed.map(|run| run.id.author)), [ALICE, BOB]);
}

#[test]
fn a_reworded_condition_keeps_its_body_although_a_new_unit_has_the_old_wording() {
    let [one, new] = ["one", "new"].map(|name| method(name, '"'));
    let rest = "\nfn last() {\n    first()\n}\n";
    let reworded = one.replace("closed", "gone");
    let edited = |text: &str| text.replace("return 0", "return 1");
    let sides = [reworded.clone() + rest + &new, edited(&one) + rest];
    check(&(one + rest), [&sides[0], &sides[1]], &[&(edited(&reworded) + rest + &new)], false);
}
