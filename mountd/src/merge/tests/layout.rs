//! A formatter conflicts with nothing.

use super::examples::check;
use super::*;

#[test]
fn padding_gives_way() {
    let table = |rows: [&str; 2]| {
        let width = rows[0].len().max(rows[1].len());
        format!("| {} |\n| {:width$} |\n| {:width$} |\n", "-".repeat(width), rows[0], rows[1])
    };
    for sides in [[["ants eat", "cats"], ["ants", "cats have tails"]], [["an", "cats"], ["ants", "cats nap"]]]
    {
        for [first, second] in [sides, [sides[1], sides[0]]] {
            let saved =
                merge(table(["ants", "cats"]).as_bytes(), table(first).as_bytes(), table(second).as_bytes());
            let got = show(saved.after.bytes());
            let cells = Vec::from_iter(got.lines().map(|line| line.trim_matches(['|', '-', ' '])));
            assert_eq!(cells, ["", sides[0][0], sides[1][1]]);
            assert_eq!(saved.collisions, []);
        }
    }
}

#[test]
fn quotes_and_semicolons_give_way() {
    check("f('a')\n", ["f(\"a\");\n", "f('b')\n"], &["f(\"b\");\n"], false);
    check("f('a')\n", ["f(\"a\")\n", "f('b', 'a')\n"], &["f('b', 'a')\n"], false);
    check("f('a')\n", ["f(\"a\")\n", "f(name)\n"], &["f(name)\n"], false);
    check("x = f()\n", ["x = f();\n", "x = f().g()\n"], &["x = f().g();\n"], false);
    check("a\nf('a')\nz\n", ["a\nf(\"a\");\nz\n", "a\nz\n"], &["a\nz\n"], false);
    check("a\nf('a')\nz\n", ["a\nf(\"a\");\nz\n", "a\nwholly other\nz\n"], &["a\nwholly other\nz\n"], false);
}

#[test]
fn wrapping_gives_way() {
    let long = "x = ['a', 'b']\n";
    check(
        long,
        ["x = [\n    \"a\",\n    \"b\",\n]\n", "x = ['a', 'c']\n"],
        &["x = [\n    \"a\",\n    \"c\",\n]\n"],
        false,
    );
    let added = "x = [\n    'a',\n    'new',\n    'b',\n]\n";
    check("x = [\n    'a',\n    'b',\n]\n", [long, added], &[added], false);
    check(
        "y = a and b\n",
        ["y = (\n    a\n    and b\n)\n", "y = a and c\n"],
        &["y = (\n    a\n    and c\n)\n"],
        false,
    );
}

#[test]
fn new_lines_take_the_indentation_of_a_formatter() {
    let base = "def f():\n  if a:\n    b()\n  c()\n";
    let formatted = |text: &str| text.replace("  ", "    ");
    for edited in [
        "def f():\n  if a:\n    b()\n    new()\n  c()\n",
        "def f():\n  new()\n  if a:\n    b()\n  c()\n  last()\n",
    ] {
        check(base, [&formatted(base), edited], &[&formatted(edited)], false);
    }
    let wrapped = "def f():\n  if a:\n    b()\n  if d:\n    c()\n";
    check(base, [&base.replace("  ", "\t"), wrapped], &[wrapped], false);
}

#[test]
fn a_formatter_keeps_the_ids_of_all_words() {
    let mut file = File::new("");
    file.save(ALICE, "drop('users', 'a')\nx = [\n  1,\n  2\n]\n'b'\n");
    let text = file.save(BOB, "drop(\n    \"users\",\n    \"a\",\n);\nx = [1, 2];\n\"b\";\n").after;
    let bobs = text.runs(text.whole()).filter(|run| run.id.author == BOB);
    assert!(!bobs.into_iter().any(|run| crate::merge::has_word(&text.bytes()[run.range])));
}

#[test]
fn a_line_beside_lines_that_have_left_their_block_is_an_overlap() {
    let file = |body: &str| format!("def f(xs):\n    for x in xs:\n        work(x)\n{body}    return 1\n");
    let base = file("        a()\n        b()\n");
    let dedented = file("    a()\n    b()\n");
    for (added, wanted, overlaps) in [
        ("        new()\n        a()\n        b()\n", "        new()\n    a()\n    b()\n", true),
        ("        a()\n        new()\n        b()\n", "    a()\n    new()\n    b()\n", false),
        ("        a()\n        b()\n        new()\n", "    a()\n    b()\n        new()\n", true),
    ] {
        check(&base, [&dedented, &file(added)], &[&file(wanted)], overlaps);
    }
}

#[test]
fn new_lines_follow_a_formatter_that_mends_indentation() {
    for [base, formatted, added, wanted] in [
        [
            "if (a) {\nb()\n}\n",
            "if (a) {\n  b()\n}\n",
            "if (a) {\nb()\nc()\n}\n",
            "if (a) {\n  b()\n  c()\n}\n",
        ],
        ["k:\n- a\nz: 1\n", "k:\n  - a\nz: 1\n", "k:\n- a\n- b\nz: 1\n", "k:\n  - a\n  - b\nz: 1\n"],
    ] {
        check(base, [formatted, added], &[wanted], false);
    }
}

#[test]
fn new_lines_get_the_line_ends_that_a_teammate_has_converted_to() {
    for [old, new] in [["\r\n", "\n"], ["\n", "\r\n"]] {
        let text = |lines: &str, end: &str| lines.replace(' ', end).into_bytes();
        let sides = [text("a b ", new), text("a new b ", old)];
        for [first, second] in [[0, 1], [1, 0]] {
            let saved = merge(&text("a b ", old), &sides[first], &sides[second]);
            assert_eq!((saved.after.bytes(), saved.collisions.len()), (&text("a new b ", new)[..], 0));
        }
    }
}

#[test]
fn a_move_between_blocks_does_not_give_way_to_a_wrap() {
    let base = "def f():\n    for x in xs:\n        if x:\n            a()\n        b()\n";
    let wrapped = "def f():\n    with lock:\n        for x in xs:\n            if x:\n                a()\n            b()\n";
    for margin in ["    ", "            "] {
        let moved = base.replace("        b()", &format!("{margin}b()"));
        for [first, second] in [[&moved, wrapped], [wrapped, &moved]] {
            assert_eq!(merge(base.as_bytes(), first.as_bytes(), second.as_bytes()).collisions.len(), 1);
        }
        check(base, [&moved, &base.replace("    ", "\t")], &[&moved], false);
    }
    check(base, [wrapped, &format!("{wrapped}    c()\n")], &[&format!("{wrapped}    c()\n")], false);
}
