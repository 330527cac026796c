//! One test for each row of the table in `docs/semantics.md`.

use super::*;

/// With LF, with CRLF and a BOM, and without the last line end.
pub const DRESSES: [fn(&str) -> String; 3] = [
    str::to_owned,
    |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
    |text| text.strip_suffix('\n').unwrap_or(text).to_owned(),
];

/// Checks both orders of saving, in each dress.
#[track_caller]
pub fn check(base: &str, sides: [&str; 2], wanted: &[&str], overlaps: bool) {
    for (dress, [first, second]) in
        DRESSES.into_iter().flat_map(|dress| [(dress, sides), (dress, [sides[1], sides[0]])])
    {
        let saved = merge(dress(base).as_bytes(), dress(first).as_bytes(), dress(second).as_bytes());
        let got = show(saved.after.bytes());
        assert!(
            wanted.iter().any(|wanted| dress(wanted) == got),
            "{:?} then {:?} gave\n{got}\n{got:?}",
            dress(first),
            dress(second)
        );
        assert_eq!(!saved.collisions.is_empty(), overlaps, "overlap in {got:?}");
    }
}

/// Each side puts its text where `template` has `$`, and both are kept whole with `between` them.
#[track_caller]
pub fn check_both_kept(template: &str, [a, b]: [&str; 2]) {
    let with = |text: &str| template.replace('$', text);
    check(&with(""), [&with(a), &with(b)], &[&with(&format!("{a}{b}")), &with(&format!("{b}{a}"))], false);
}

#[test]
fn the_same_change_appears_once() {
    check("a\nz\n", ["a\nb\nz\n", "a\nb\nz\ny\n"], &["a\nb\nz\ny\n"], false);
    check("f(1)\ng\n", ["f(2)\ng\n", "f(2)\ng\nh\n"], &["f(2)\ng\nh\n"], false);
    check("f(a)\n", ["f(a, b)\n", "f(a, b, c)\n"], &["f(a, b, c)\n"], false);
    check("a\nb\nc\n", ["a\nc\n", "a\nc\nd\n"], &["a\nc\nd\n"], false);
}

#[test]
fn the_same_block_appears_once_wherever_a_diff_puts_it() {
    let [old, new] = ["/**\n * old\n */\nold()\n", "/**\n * new\n */\nnew()\n\n"];
    let longer = format!("top\n\nextra()\n\n{new}{old}");
    check(&format!("top\n\n{old}"), [&format!("top\n\n{new}{old}"), &longer], &[&longer], false);
}

#[test]
fn different_insertions_stay_whole() {
    check_both_kept("a\n$z\n", ["one\n", "two\nthree\n"]);
    check_both_kept("fn a() {\n}\n$", ["\nfn b() {\n    true\n}\n", "\nfn c() {\n    true\n}\n"]);
    check_both_kept(
        "fn a() {\n}\n\n$fn z() {\n}\n",
        ["fn b() {\n    true\n}\n\n", "fn c() {\n    true\n}\n\n"],
    );
    check_both_kept(
        "mod t {\n$    #[test]\n    fn z() {}\n}\n",
        ["    #[test]\n    fn b() {}\n\n", "    #[test]\n    fn c() {}\n\n"],
    );
    check_both_kept(
        "x = 1\n$",
        ["\n\n@app.get\ndef b():\n    return None\n", "\n\n@app.get\ndef c():\n    return None\n"],
    );
    check_both_kept("class A\n$end\n", ["  def b\n    1\n  end\n", "  def c\n    1\n  end\n"]);
    check_both_kept("a\n\n$/**\n * z\n */\nz()\n", ["/**\n * b\n */\nb()\n\n", "/**\n * c\n */\nc()\n\n"]);
    check_both_kept("[\n$  {}\n]\n", ["  {\n    \"b\": 1\n  },\n", "  {\n    \"c\": 1\n  },\n"]);
    check_both_kept("steps:\n$", ["  - name: b\n    shell: bash\n", "  - name: c\n    shell: bash\n"]);
    check_both_kept("# Title\n$", ["\n## B\n\nSoon.\n", "\n## C\n\nSoon.\n"]);
}

#[test]
fn a_shared_import_appears_once() {
    let wanted = ["import os\nimport b\nimport c\nmain()\n", "import os\nimport c\nimport b\nmain()\n"];
    check("main()\n", ["import os\nimport b\nmain()\n", "import os\nimport c\nmain()\n"], &wanted, false);
}

#[test]
fn an_import_that_both_added_near_each_other_appears_once() {
    let wanted = ["import b\nimport a\nimport c\nmain()\n", "import a\nimport c\nimport b\nmain()\n"];
    check(
        "import a\nmain()\n",
        ["import b\nimport a\nmain()\n", "import a\nimport c\nimport b\nmain()\n"],
        &wanted,
        false,
    );
}

#[test]
fn two_creations_of_a_json_file_give_json() {
    let object = |members: &str| format!("{{\n  \"name\": \"app\"{members}\n}}\n");
    let [b, c] = [",\n  \"b\": 1", ",\n  \"c\": [\n    1\n  ]"];
    check("", [&object(b), &object(c)], &[&object(&format!("{b}{c}")), &object(&format!("{c}{b}"))], false);
    check("", [&object(""), &object(c)], &[&object(c)], false);
}

#[test]
fn two_creations_share_what_frames_them() {
    let file = |imports: &str, routes: &str| {
        format!(
            "import x from 'x'\n{imports}\nexport function serve() {{\n  const app = x()\n{routes}  return app\n}}\n"
        )
    };
    let [b, c] =
        ["b", "c"].map(|name| (format!("import {name} from '{name}'\n"), format!("  app.use({name})\n")));
    let both = |first: &(String, String), second: &(String, String)| {
        file(&(first.0.clone() + &second.0), &(first.1.clone() + &second.1))
    };
    check("", [&file(&b.0, &b.1), &file(&c.0, &c.1)], &[&both(&b, &c), &both(&c, &b)], false);
}

#[test]
fn insertions_at_one_offset_are_ordered_by_what_they_are() {
    let base = "def a():\n    one()\n";
    let [body, next] = ["    two()\n", "def b():\n    pass\n"];
    check(
        base,
        [&format!("{base}{body}"), &format!("{base}{next}")],
        &[&format!("{base}{body}{next}")],
        false,
    );
    check("fn a() {}\n", ["pub fn a() {}\n", "use b;\nfn a() {}\n"], &["use b;\npub fn a() {}\n"], false);
    check("x = 1\n", ["x = 1 # one\n", "x = 1 + y\n"], &["x = 1 + y # one\n"], false);
    check("x = 1\n", ["x = 1 + y\n", "x = 1\nz = 2\n"], &["x = 1 + y\nz = 2\n"], false);
}

#[test]
fn each_adds_an_argument() {
    check_both_kept("def f(a$):\n    pass\n", [", b=None", ", c=None"]);
    check_both_kept("f($z)\n", ["b, ", "c, "]);
    check_both_kept("def f(\n    a,\n$):\n", ["    b=None,\n", "    c=None,\n"]);
    check_both_kept("call(a,\n     z$)\n", [",\n     b=g(1, 2)", ",\n     c=g(1, 2)"]);
    check("f()\n", ["f(b)\n", "f(c)\n"], &["f(b, c)\n", "f(c, b)\n"], false);
}

#[test]
fn an_argument_joins_a_signature_that_the_other_wrapped() {
    let wrapped = |last: &str| format!("def f(\n    a,\n    b{last},\n):\n");
    check(
        "def f(a, b):\n",
        [&wrapped(",\n    c=1"), "def f(a, b, d=2):\n"],
        &[&wrapped(",\n    c=1, d=2"), &wrapped(", d=2,\n    c=1")],
        false,
    );
    let wanted = [wrapped(",\n    c=1,\n    d=2"), wrapped(",\n    d=2,\n    c=1")];
    check(
        "def f(a, b):\n",
        [&wrapped(",\n    c=1"), &wrapped(",\n    d=2")],
        &[&wanted[0], &wanted[1]],
        false,
    );
}

#[test]
fn each_adds_a_paragraph_to_a_docstring() {
    check_both_kept(
        "def f():\n    \"\"\"Do it.\n$    \"\"\"\n",
        ["\n    Waits.\n", "\n    Keeps a backup.\n"],
    );
    let doc = |more: &str| format!("def f():\n    \"\"\"Do it.{more}\"\"\"\n");
    let [b, c] = ["\n\n    Waits.", "\n\n    Keeps a backup."];
    let wanted = [doc(&format!("{b}{c}\n    ")), doc(&format!("{c}{b}\n    "))];
    check(
        &doc(""),
        [&doc(&format!("{b}\n    ")), &doc(&format!("{c}\n    "))],
        &[&wanted[0], &wanted[1]],
        false,
    );
}

#[test]
fn json_stays_json() {
    check_both_kept("{\n  \"a\": 1$\n}\n", [",\n  \"b\": 2", ",\n  \"c\": 3"]);
    check_both_kept(
        "{\n  \"a\": {\n    \"x\": 1\n  }$\n}\n",
        [",\n  \"b\": {\n    \"x\": 1\n  }", ",\n  \"c\": {\n    \"x\": 1\n  }"],
    );
    let object = |fields: &[&str]| format!("{{\n  \"d\": {{\n    {}\n  }}\n}}\n", fields.join(",\n    "));
    let [a, a2, b, c] = ["\"a\": \"1\"", "\"a\": \"2\"", "\"b\": \"1\"", "\"c\": \"1\""];
    check(
        &object(&[a]),
        [&object(&[a2, b]), &object(&[a, c])],
        &[&object(&[a2, b, c]), &object(&[a2, c, b])],
        false,
    );
    check(&object(&[a, b]), [&object(&[a]), &object(&[a, b, c])], &[&object(&[a, c])], false);
    check(&object(&[b, a]), [&object(&[b]), &object(&[b, a2])], &[&object(&[b, a2])], true);
    check(&object(&[a]), [&object(&[a, b]), &object(&[a, b, c])], &[&object(&[a, b, c])], false);
    check(
        &object(&[a]),
        [&object(&[a, c]), &object(&[a, b, c])],
        &[&object(&[a, b, c]), &object(&[a, c, b])],
        false,
    );
    check(
        "{\n  \"d\": {}\n}\n",
        [&object(&[b]), &object(&[c])],
        &[&object(&[b, c]), &object(&[c, b])],
        false,
    );
}

#[test]
fn the_same_tokens_changed_differently_keep_both_lines() {
    check(
        "a\nport(1)\nz\n",
        ["a\nport(2)\nz\n", "a\nport(3)\nz\n"],
        &["a\nport(2)\nport(3)\nz\n", "a\nport(3)\nport(2)\nz\n"],
        true,
    );
    check("x = ''\n", ["x = 'b'\n", "x = 'c'\n"], &["x = 'b'\nx = 'c'\n", "x = 'c'\nx = 'b'\n"], true);
    check(
        "f(1)\ng(1)\n",
        ["f(2)\ng(2)\n", "f(3)\ng(3)\n"],
        &["f(2)\ng(2)\nf(3)\ng(3)\n", "f(3)\ng(3)\nf(2)\ng(2)\n"],
        true,
    );
    check("a\nold\nz\n", ["a\none\nz\n", "a\ntwo\nz\n"], &["a\none\ntwo\nz\n", "a\ntwo\none\nz\n"], true);
}

#[test]
fn a_name_that_both_lengthened_is_an_overlap() {
    for (template, affixes) in [
        ("name = 'shop$'\n", ["-api", "-ui"]),
        ("name = 'shop$'\n", ["-api-v2", "-v2"]),
        ("use $fs;\n", ["a::b::", "a::"]),
        ("ratio = 1$\n", [".5", ".75"]),
        ("get('/api$')\n", ["/v1", "/v2"]),
        ("use $fs;\n", ["std::", "tokio::"]),
    ] {
        let [base, a, b] = ["", affixes[0], affixes[1]].map(|affix| template.replace('$', affix));
        check(&base, [&a, &b], &[&format!("{a}{b}"), &format!("{b}{a}")], true);
    }
    check("get('/api')\n", ["get('/api/v1')\n", "get('/api/v1/x')\n"], &["get('/api/v1/x')\n"], false);
    check("use fs;\n", ["use b::fs;\n", "use a::b::fs;\n"], &["use a::b::fs;\n"], false);
    check_both_kept("list$;\n", [".sort()", ".dedup()"]);
}

#[test]
fn an_edit_outlives_the_deletion_of_its_line() {
    check("a\nb\nf(1)\nc\nz\n", ["a\nz\n", "a\nb\nf(1, 2)\nc\nz\n"], &["a\nf(1, 2)\nz\n"], true);
    check("a\nb\nc\nz\n", ["a\nz\n", "a\nb\nnew\nc\nz\n"], &["a\nnew\nz\n"], true);
}

#[test]
fn an_edit_follows_a_move() {
    let [f, edited, g] = [
        "fn f() {\n    one(1)\n}\n",
        "fn f() {\n    one(2)\n    two()\n}\n",
        "fn g() {\n    a()\n    b()\n    c()\n    d()\n}\n",
    ];
    check(
        &format!("{f}{g}end\n"),
        [&format!("{g}{f}end\n"), &format!("{edited}{g}end\n")],
        &[&format!("{g}{edited}end\n")],
        false,
    );
}

#[test]
fn a_line_that_one_moved_and_the_other_moved_or_deleted_is_an_overlap() {
    let base = "a\nb\nc\nline\nx\ny\nz\n";
    let up = "line\na\nb\nc\nx\ny\nz\n";
    let down = "a\nb\nc\nx\ny\nline\nz\n";
    check(base, [up, down], &[up, down], true);
    check(base, [up, "a\nb\nc\nx\ny\nz\n"], &[up], true);
}

#[test]
fn a_move_that_both_made_is_no_edit() {
    let moved = "top\n\nimport os\nimport re\nimport sys\n";
    check(
        "top\nimport sys\nimport os\nimport re\nf(1)\n",
        [&format!("{moved}f(1)\n"), &format!("{moved}f(2)\n")],
        &[&format!("{moved}f(2)\n")],
        false,
    );
}

#[test]
fn an_edit_survives_a_change_of_indentation_or_line_ends() {
    check("go(1)\nend\n", ["if x:\n    go(1)\nend\n", "go(2)\nend\n"], &["if x:\n    go(2)\nend\n"], false);
    assert_eq!(merge(b"a(1)\r\nb\r\n", b"a(1)\nb\n", b"a(2)\r\nb\r\n").after.bytes(), b"a(2)\nb\n");
}

#[test]
fn megabytes_merge() {
    let line: String = (0..150_000).map(|n| format!("w{},", n % 97)).collect();
    let start = format!("start,{line}");
    let end = format!("{line}end");
    assert!(
        merge(line.as_bytes(), start.as_bytes(), end.as_bytes()).after.bytes()
            == format!("start,{line}end").as_bytes()
    );

    let lines = |word: &str| (0..40_000).map(|n| format!("{word} v{n} = compute({n})\n")).collect::<String>();
    let saved =
        merge(lines("let").as_bytes(), lines("const").as_bytes(), (lines("let") + "end\n").as_bytes());
    assert!(saved.after.bytes() == (lines("const") + "end\n").as_bytes());
}

#[test]
fn noise_on_one_line_of_a_megabyte_ends_with_both_versions() {
    let mut rng = fastrand::Rng::with_seed(1);
    let [base, first, second] =
        [(); 3].map(|()| (0..1 << 20).map(|_| b"ab ,"[rng.usize(..4)]).collect::<Vec<u8>>());
    let saved = merge(&base, &first, &second);
    assert!(saved.after.bytes() == [first, second].join(&b'\n'));
}

fn numbered(word: &str, count: usize) -> Vec<String> {
    (0..count).map(|n| format!("{word}(line{n}, limit)\n")).collect()
}

#[test]
fn a_save_from_before_a_renewal_merges_and_authors_stay() {
    let start = numbered("old", 40);
    let mut file = File::new(start.concat());
    let mut stale = start.clone();
    stale[3] = stale[3].replace("limit", "bound");
    let bobs = as_written(&file.save(BOB, stale.concat()));
    // One sweeping save, and then enough small ones for two renewals.
    let mut expected: Vec<String> = stale.iter().map(|line| line.replace("old", "new")).collect();
    file.save(ALICE, expected.concat());
    for n in 20..40 {
        expected[n] = expected[n].replace("limit", "most");
        file.save(ALICE, expected.concat());
    }
    for lines in [&mut stale, &mut expected] {
        lines[5] = lines[5].replace("limit", "edge");
    }
    let merged = file.save_from(BOB, &bobs, stale.concat()).after;
    assert_eq!(show(merged.bytes()), expected.concat());
    let words_by = |author| {
        let runs = merged.runs(merged.whole()).filter(|run| run.id.author == author);
        runs.map(|run| show(&merged.bytes()[run.range])).collect::<Vec<_>>()
    };
    assert_eq!(words_by(BOB), ["bound", "edge"]);
    assert_eq!(words_by(ALICE).concat(), "new".repeat(20) + &"newmost".repeat(20));
    assert!(file.document.replicas_converge().unwrap());
}

#[test]
fn a_summary_keeps_the_authors_and_nothing_of_texts_that_were_renewed() {
    let sizes = [2, 40].map(|saves| {
        let mut file = File::new("");
        for n in 0..saves {
            let lines: String = (0..50).map(|line| format!("key{line} = value{n}\n")).collect();
            file.save(AgentId(10 + n % 2), lines);
        }
        file.log = vec![(file.head().revision, AgentId::ORIGINAL, file.document.summary())];
        file.reloaded().log[0].2.copies.len()
    });
    assert!(sizes[1] <= 2 * sizes[0] + 4, "{sizes:?}");
}
