//! With a grammar, what cannot hold is set aside.

use super::editor::{Editor, Words, seeds};
use super::examples::DRESSES;
use super::toy::{self, Toy};
use super::*;
use crate::merge::grammar::{CommentSigns, Fault, Grammar, OutOfTime, Piece, Unit};
use crate::merge::{Checker, Standing, comment, without_set_aside};

const MARKING: &str =
    "# agentroom: bob's version of the above is set aside, not in force. See `agentroom status`.\n";
const CHECKER: Checker = Checker { grammar: &Toy(Some(CommentSigns::Hash)), author: "bob" };

fn aside(version: &str) -> String {
    MARKING.to_owned() + &String::from_iter(version.lines().map(|line| format!("# | {line}\n")))
}

fn merge_with(checker: &Checker, base: &str, earlier: &str, later: &str) -> (File, Saved) {
    let mut file = File::new(base);
    let base = file.head();
    file.save(ALICE, earlier);
    let saved = file.save_with(checker, BOB, &base, later);
    assert!(file.document.replicas_converge().unwrap());
    (file, saved)
}

#[track_caller]
fn check(base: &str, earlier: &str, later: &str, wanted: &str) -> Saved {
    let [plain, ..] = DRESSES.map(|dress| {
        let (file, saved) = merge_with(&CHECKER, &dress(base), &dress(earlier), &dress(later));
        assert_eq!(file.text(), dress(wanted));
        saved
    });
    plain
}

fn fee(rate: u32, more: &str) -> String {
    format!("fn fee() {{\n  charge({rate})\n  check()\n{more}}}\n")
}

#[test]
fn the_earlier_unit_stays_whole_and_the_rest_of_the_later_save_holds() {
    let later = fee(3, "  log()\n");
    let saved = check(
        &format!("top\n\n{}", fee(1, "")),
        &format!("top\n\n{}", fee(2, "")),
        &format!("first\ntop\n\n{later}"),
        &format!("first\ntop\n\n{}{}", fee(2, ""), aside(&later)),
    );
    let [collision] = &saved.collisions[..] else { panic!("{:?}", saved.collisions) };
    let Standing::Earlier { comment: Some(comment) } = collision.standing.clone() else {
        panic!("{collision:?}")
    };
    assert_eq!(show(&saved.after.bytes()[comment]), aside(&later));
    assert_eq!(show(&saved.after.bytes()[collision.range.clone()]), fee(2, ""));
    let versions = &collision.versions;
    assert_eq!(
        [&versions.base, &versions.earlier, &versions.later].map(|text| show(text.bytes())),
        [fee(1, ""), fee(2, ""), later]
    );
}

#[test]
fn what_each_added_next_to_a_disputed_line_stays_in_force() {
    check(
        "rate(1)\n",
        "rate(2)\n\nfn a() {\n}\n",
        "rate(3)\n\nfn b() {\n}\n",
        &format!("rate(2)\n{}\nfn a() {{\n}}\n\nfn b() {{\n}}\n", aside("rate(3)")),
    );
}

#[test]
fn a_name_that_is_defined_twice_is_set_aside_after_its_first_definition() {
    let filler = String::from_iter((0..80).map(|n| format!("line{n}\n")));
    let [one, two] = ["fn empty() {\n  none()\n}\n", "fn empty() {\n  zero()\n}\n"];
    let saved = check(
        &filler,
        &format!("{filler}\n{one}"),
        &format!("{two}\n{filler}"),
        &format!("{filler}\n{one}{}", aside(two)),
    );
    assert!(matches!(&saved.collisions[0].fault, Some(Fault::Duplicate { name, .. }) if name == "empty"));
}

#[test]
fn only_the_unit_that_breaks_the_file_is_set_aside() {
    let file = |top: &str, bottom: &str, other: &str| {
        format!("fn a() {{\n{top}  x()\n{bottom}}}\nfn b() {{\n  {other}()\n}}\n")
    };
    let wanted =
        file("  may p\n", "", "new").replace("fn b", &(aside("fn a() {\n  x()\n  must q\n}") + "fn b"));
    let saved =
        check(&file("", "", "old"), &file("  may p\n", "", "old"), &file("", "  must q\n", "new"), &wanted);
    assert!(matches!(saved.collisions[..], [ref only] if matches!(only.fault, Some(Fault::Syntax { .. }))));
}

#[test]
fn without_comments_the_later_version_is_only_reported() {
    let checker = Checker { grammar: &Toy(None), ..CHECKER };
    let (file, saved) = merge_with(&checker, "a,\nport(1)\n", "a,\nport(2)\n", "a,\nport(3),\nhost\n");
    assert_eq!(file.text(), "a,\nport(2),\nhost\n");
    assert_eq!(saved.collisions[0].standing, Standing::Earlier { comment: None });
    assert_eq!(show(saved.collisions[0].versions.later.bytes()), "port(3),\n");
}

#[test]
fn a_unit_that_was_only_deleted_needs_no_comment() {
    let edited = format!("top\n{}", fee(2, ""));
    for [earlier, later] in [["top\n", &edited], [&edited, "top\n"]] {
        let saved = check(&format!("top\n{}", fee(1, "")), earlier, later, &edited);
        assert_eq!(saved.collisions[0].standing, Standing::Edited);
    }
}

#[test]
fn a_writer_who_has_not_looked_since_has_one_comment_at_most() {
    let (mut file, saved) = merge_with(&CHECKER, &fee(1, ""), &fee(2, ""), &fee(3, "  log()\n"));
    let mut view = as_written(&saved);
    for (unit, collisions, comment) in [
        (fee(3, "  log()\n"), 0, aside(&fee(3, "  log()\n"))),
        (fee(3, "  log()\n  more()\n"), 1, aside(&fee(3, "  log()\n  more()\n"))),
        (fee(4, ""), 1, aside(&fee(4, ""))),
        (fee(2, ""), 0, String::new()),
    ] {
        let saved = file.save_with(&CHECKER, BOB, &view, format!("top\n{unit}"));
        assert_eq!(file.text(), format!("top\n{}{comment}", fee(2, "")));
        assert_eq!(saved.collisions.len(), collisions);
        view = as_written(&saved);
    }
}

#[test]
fn past_the_time_limit_the_woven_text_stands() {
    struct Slow;
    impl Grammar for Slow {
        fn comment_signs(&self) -> Option<CommentSigns> {
            Some(CommentSigns::Hash)
        }
        fn fault(&self, _: [&[u8]; 2], _: &[u8]) -> Result<Option<Fault>, OutOfTime> {
            Err(OutOfTime)
        }
        fn rearrange(&self, _: [&[u8]; 2], _: &[u8]) -> Result<Option<Vec<Piece>>, OutOfTime> {
            Err(OutOfTime)
        }
        fn units(&self, _: &[u8]) -> Result<Vec<Unit>, OutOfTime> {
            Err(OutOfTime)
        }
    }
    let (file, saved) = merge_with(&Checker { grammar: &Slow, ..CHECKER }, "f(1)\n", "f(2)\n", "f(3)\n");
    assert_eq!(file.text(), "f(2)\nf(3)\n");
    assert_eq!(saved.collisions[0].standing, Standing::Both);
}

#[test]
fn no_text_ends_its_comment_early() {
    for (signs, version, line) in [
        (CommentSigns::Stars, "a /* b */ c\n", "/* | a /* b *\\/ c */\n"),
        (CommentSigns::Markup, "<!-- a --->\n", "<!-- | <!-\\- a -\\-\\-> -->\n"),
        (CommentSigns::Slashes, "?> \\\n", "// | ?\\> \\ |\n"),
    ] {
        let written = comment::write(signs, "bob", version.as_bytes(), b"\n");
        assert!(show(written.bytes()).ends_with(line), "{}", show(written.bytes()));
        assert_eq!(without_set_aside(&[b"top\n", written.bytes(), b"end\n"].concat()), b"top\nend\n");
    }
}

#[test]
fn no_history_breaks_a_file_or_loses_a_word() {
    let mut set_aside = 0;
    for seed in seeds(300) {
        let mut editor = Editor::new(seed);
        let mut file = File::new(editor.first_text());
        let mut views = vec![file.head(); 3];
        for step in 0..20 {
            let agent = editor.rng.usize(..views.len());
            if editor.rng.bool() {
                views[agent] = file.head();
            }
            let new = editor.edit(&without_set_aside(views[agent].text.bytes()));
            if toy::fault(new.as_bytes()).is_some() {
                continue;
            }
            let checker = Checker { author: ["ann", "bob", "cy"][agent], ..CHECKER };
            let saved = file.save_with(&checker, AgentId(ALICE.0 + agent as u32), &views[agent], &new);
            let texts = [saved.base.text.bytes(), saved.before.bytes(), new.as_bytes(), saved.after.bytes()];
            let case = || format!("seed {seed}, step {step}\n{}", texts.map(show).join("-----\n"));
            assert_eq!(toy::fault(saved.after.bytes()), None, "{}", case());
            let [base, theirs, mine] =
                [texts[0], texts[1], texts[2]].map(|text| Words::of(without_set_aside(text)));
            let merged = Words::of(saved.after.bytes());
            for word in theirs.iter().chain(mine.iter()) {
                let was_deleted = theirs.count(word).min(mine.count(word)) < base.count(word);
                assert!(merged.count(word) > 0 || was_deleted, "{word} is lost at {}", case());
            }
            set_aside += saved.collisions.iter().filter(|collision| collision.is_set_aside()).count();
            views[agent] = as_written(&saved);
        }
    }
    assert!(set_aside > 50, "{set_aside}");
}

#[test]
fn very_many_overlaps_set_the_whole_save_aside() {
    let fees = |rate| String::from_iter((0..300).map(|n| fee(rate, "").replace("fee", &format!("fee{n}"))));
    let (file, saved) = merge_with(&CHECKER, &fees(1), &fees(2), &fees(3));
    assert_eq!(file.text(), fees(2));
    let [all] = &saved.collisions[..] else { panic!("{} collisions", saved.collisions.len()) };
    assert_eq!(all.standing, Standing::Earlier { comment: None });
    assert_eq!(show(all.versions.later.bytes()), fees(3));
}
