//! A change of layout takes over nothing.

use super::*;

const BASE: &str = "def close(db):\n    db.log('bye')\n";
const ALICES: &str = "def close(db):\n    db.log('bye')\n\ndef wipe(db):\n    db.drop('users', 'orders')\n";

/// The file after a formatter, and the same without alice's function.
const FORMATTED: [[&str; 2]; 4] = [
    [
        "def close(db):\n    db.log(\"bye\")\n\ndef wipe(db):\n    db.drop(\"users\", \"orders\")\n",
        "def close(db):\n    db.log(\"bye\")\n",
    ],
    [
        "def close(db):\n  db.log('bye')\n\ndef wipe(db):\n  db.drop('users', 'orders')\n",
        "def close(db):\n  db.log('bye')\n",
    ],
    [
        "def close(db):\n    db.log(\"bye\")\n\n\ndef wipe(db):\n    db.drop(\n        \"users\",\n        \"orders\",\n    )\n",
        "def close(db):\n    db.log(\"bye\")\n",
    ],
    [
        "def close(db):\r\n    db.log('bye');\r\n\r\ndef wipe(db):\r\n    db.drop('users', 'orders');\r\n",
        "def close(db):\r\n    db.log('bye');\r\n",
    ],
];

#[test]
fn formatted_work_is_undone_and_committed_as_its_authors() {
    for [both, without_alice] in FORMATTED {
        let log = Log::new(BASE).then(ALICE, ALICES).then(BOB, both);
        assert_eq!([log.without(ALICE), log.without(BOB)], [without_alice, ALICES]);
        assert!(log.undo(|save| save.owner == ALICE).lines_left.is_empty());
        assert_eq!(
            [log.share(BASE, ALICE), log.share(BASE, BOB)],
            [Ok(ALICES.into()), Ok(without_alice.into())]
        );
        assert_eq!(
            [log.share(without_alice, ALICE), log.share(ALICES, BOB)],
            [Ok(both.into()), Ok(both.into())]
        );
        let blamed = blame(log.file.log.iter().map(|(_, agent, entry)| (*agent, entry))).unwrap();
        assert!(blamed.iter().all(|(agent, line)| *agent != BOB || !crate::merge::has_word(line)), "{both}");
    }
}

#[test]
fn work_is_committed_as_it_stands_if_only_that_was_formatted() {
    let both = ALICES.replace("'users'", "\"users\"");
    let log = Log::new(BASE).then(ALICE, ALICES).then(BOB, &both);
    assert_eq!([log.share(BASE, ALICE), log.share(BASE, BOB)], [Ok(both), Ok(BASE.into())]);
}

#[test]
fn an_edit_takes_along_only_the_layout_that_it_cannot_do_without() {
    let base = "f('a', 'b')\ng('c')\n";
    let quoted = "f(\"a\", \"b\")\ng(\"c\")\n";
    let wrapped = "f(\n  'a',\n  'b',\n)\ng(\"c\")\n";
    for [formatted, edited, share] in [
        [quoted, "f(\"x\", \"b\")\ng(\"c\")\n", "f('x', 'b')\ng('c')\n"],
        [quoted, "f(1, \"a\", \"b\")\ng(\"c\")\n", "f(1, 'a', 'b')\ng('c')\n"],
        [quoted, "f(\"a\", 2)\ng(\"c\")\n", "f(\"a\", 2)\ng('c')\n"],
        [quoted, "g(\"c\")\n", "g('c')\n"],
        [wrapped, "f(\n  'a',\n  'b',\n  x,\n)\ng(\"c\")\n", "f(\n  'a',\n  'b',\n  x,\n)\ng('c')\n"],
    ] {
        let log = Log::new(base).then(BOB, formatted).then(ALICE, edited);
        assert_eq!(log.share(base, ALICE), Ok(share.into()));
        assert_eq!(log.share(share, BOB), Ok(edited.into()));
    }
}

#[test]
fn indentation_under_a_new_line_is_no_layout() {
    let log = Log::new("a\n").then(ALICE, "a\nrun()\n").then(BOB, "a\nif ready:\n    run()\n");
    assert_eq!(log.share("a\n", BOB), Err(vec![ALICE]));
}

#[test]
fn indentation_that_changes_a_lines_block_is_no_layout() {
    let file = |body: &str| format!("def f():\n    for x in xs:\n        work(x)\n{body}    end()\n");
    let base = file("        a()\n\n        b()\n");
    let dedented = file("    a()\n\n    b()\n");
    let longer = |text: &str| format!("{text}    last()\n");
    let log = Log::new(&base).then(ALICE, &dedented).then(BOB, &longer(&dedented));
    assert_eq!([log.share(&base, ALICE), log.share(&base, BOB)], [Ok(dedented), Ok(longer(&base))]);
}

#[test]
fn only_a_new_line_takes_a_conversion_of_line_ends_along() {
    let base = "one\r\ntwo\r\nthree\r\n";
    for [edited, share] in [["one\n2\nthree\n", "one\r\n2\r\nthree\r\n"], ["one\ntwo\nnew\nthree\n"; 2]] {
        let log =
            Log::new(base).then(ALICE, &base.replace('\r', "")).then(BOB, &edited.replace('2', "two 2"));
        assert_eq!(log.share(base, BOB), Ok(share.replace('2', "two 2")));
    }
}
