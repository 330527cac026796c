//! Records, statements and definitions stay whole, without a parser.

use super::examples::{check, check_both_kept};
use super::{merge, show};

/// Both sides add a record after `first`, or before it.
#[track_caller]
fn check_records(head: &str, record: &str, tail: &str) {
    let [first, one, two] = ["app", "cli", "core"].map(|name| record.replace('%', name));
    check_both_kept(&format!("{head}{first}${tail}"), [&one, &two]);
    check_both_kept(&format!("{head}${first}{tail}"), [&one, &two]);
}

#[test]
fn records_that_open_alike_stay_two() {
    check_records(
        "<all>\n",
        "  <dependency>\n    <group>acme</group>\n    <name>%</name>\n  </dependency>\n",
        "</all>\n",
    );
    check_records("<all>\n", "<url>\n<kind>page</kind>\n<loc>%</loc>\n<rank>1</rank>\n</url>\n", "</all>\n");
    check_records("<ul>\n", "  <li class=\"card\">\n    <h2>\n      %\n    </h2>\n  </li>\n", "</ul>\n");
    check_records("version = 4\n", "\n[[package]]\nname = \"%\"\nversion = \"0.1.0\"\n", "");
    check_records("version = 4\n", "[[package]]\nversion = \"0.1.0\"\nname = \"%\"\nfrozen = true\n", "");
    check_records(
        "updates:\n",
        "  - kind: npm\n    directory: /%\n    schedule:\n      interval: weekly\n",
        "",
    );
    check_records("updates:\n", "- kind: npm\n  directory: /%\n", "");
    check_records("", "%:\n- lint\n- test\n", "");
    check_records("", "INSERT INTO users (name)\nVALUES ('%');\n", "");
    check_records("", "ALTER TABLE users\n  ADD COLUMN % text;\n\n", "");
    check_records("", "Types: deb\nSuite: %\nArch: any\n\n", "");
    check_records("", "msgctxt \"menu\"\nmsgid \"%\"\nmsgstr \"\"\n\n", "");
    check_records("http {\n", "  server {\n    listen 80;\n    server_name %;\n  }\n", "}\n");
    check_records("func f() {\n", "\t%, err := load(\"%\")\n\tif err != nil {\n\t\treturn err\n\t}\n", "}\n");
    check_records("ALL = [\n", "    Route(\n        method=\"GET\",\n        path=\"/%\",\n    ),\n", "]\n");
    check_records("# Notes\n", "\n**Example**\nCall %.\n", "");
}

fn cells(names: &[&str]) -> String {
    let cell = |name: &&str| {
        format!("  {{\n   \"type\": \"code\",\n   \"source\": \"{name} :)\",\n   \"outputs\": []\n  }}")
    };
    format!("[\n{}\n]\n", Vec::from_iter(names.iter().map(cell)).join(",\n"))
}

#[test]
fn items_that_both_append_to_json_stay_two() {
    let wanted = [cells(&["a", "b", "c"]), cells(&["a", "c", "b"])];
    check(&cells(&["a"]), [&cells(&["a", "b"]), &cells(&["a", "c"])], &[&wanted[0], &wanted[1]], false);
}

#[test]
fn an_edit_of_a_record_does_not_land_in_a_look_alike_added_next_to_it() {
    let ran = |text: String| text.replacen("[]", "[1]", 1);
    check(&cells(&["a"]), [&cells(&["a", "b"]), &ran(cells(&["a"]))], &[&ran(cells(&["a", "b"]))], false);

    let function = |name: &str, more: &str, result: &str| {
        format!("fn {name}() {{\n    {name}_work();\n{more}    {result}\n}}\n")
    };
    let added = format!("\n{}", function("b", "", "Ok(())"));
    check(
        &function("a", "", "Ok(())"),
        [&(function("a", "    log();\n", "Ok(())") + &added), &function("a", "", "Ok(1)")],
        &[&(function("a", "    log();\n", "Ok(1)") + &added)],
        false,
    );
}

#[test]
fn two_definitions_of_one_name_are_one() {
    for template in [
        "\n\ndef setup():\n    start()\n$",
        "\nfunction setup(app) {\n    start()\n$}\n",
        "\nclass Shop:\n    def setup(self):\n$",
        "\n[tool.lint]\n$",
        "\nscripts:\n$",
        "\n## Unreleased\n\n$",
    ] {
        let margin = if template.contains('[') || template.contains('#') { "" } else { "        " };
        let margin = if template.contains("start") { "    " } else { margin };
        let [b, c] = ["b", "c"].map(|name| format!("{margin}add({name})\n"));
        let with = |lines: &str| format!("top\n{}", template.replace('$', lines));
        check(
            "top\n",
            [&with(&b), &with(&c)],
            &[&with(&format!("{b}{c}")), &with(&format!("{c}{b}"))],
            false,
        );
    }
}

#[test]
fn a_list_of_one_name_gets_its_commas() {
    let list = |items: &str| format!("top\nNAMES = [\n{items}\n]\n");
    let wanted = [list("  \"b\",\n  \"c\""), list("  \"c\",\n  \"b\"")];
    check("top\n", [&list("  \"b\""), &list("  \"c\"")], &[&wanted[0], &wanted[1]], false);
}

#[test]
fn two_values_in_one_definition_are_an_overlap() {
    let with = |lines: &str| format!("top\ndef fee():\n{lines}");
    let [b, c] = ["    return 2\n", "    return 3\n"];
    check("top\n", [&with(b), &with(c)], &[&with(&format!("{b}{c}")), &with(&format!("{c}{b}"))], true);
    check("", ["A=1\nB=2\n", "A=1\nB=3\n"], &["A=1\nB=2\nB=3\n", "A=1\nB=3\nB=2\n"], true);
}

#[test]
fn two_creations_of_a_document_have_one_root() {
    let file = |names: &[&str]| {
        let item = |name: &&str| format!("    <plugin>\n      <id>{name}</id>\n    </plugin>\n");
        format!(
            "<project>\n  <plugins>\n{}  </plugins>\n</project>\n",
            String::from_iter(names.iter().map(item))
        )
    };
    check("", [&file(&["b"]), &file(&["c"])], &[&file(&["b", "c"]), &file(&["c", "b"])], false);
}

#[test]
fn each_part_of_an_insertion_goes_where_it_belongs() {
    let base = "def a():\n    one()\n";
    let side = |name: &str| format!("{base}    {name}_too()\n\n\ndef {name}():\n    pass\n");
    let both = |b: &str, c: &str| {
        format!("{base}    {b}_too()\n    {c}_too()\n\n\ndef {b}():\n    pass\n\n\ndef {c}():\n    pass\n")
    };
    check(base, [&side("b"), &side("c")], &[&both("b", "c"), &both("c", "b")], false);

    let new = "def b():\n    pass\n\n";
    check(
        base,
        [&format!("@cache\n{base}"), &format!("{new}{base}")],
        &[&format!("{new}@cache\n{base}")],
        false,
    );
    check(
        "[a]\nx = 1\n",
        ["[a]\nx = 1\n[b]\ny = 2\n", "[a]\nx = 1\nz = 3\n"],
        &["[a]\nx = 1\nz = 3\n[b]\ny = 2\n"],
        false,
    );
}

#[test]
fn a_deleted_block_in_which_the_other_worked_stays_whole() {
    for (block, edited) in [
        ("from math import (\n    ceil,\n)\n", "from math import (\n    ceil,\n    sqrt,\n)\n"),
        ("fn f() {\n    a(1);\n    b(1);\n}\n", "fn f() {\n    a(1);\n    b(2);\n}\n"),
        ("def f():\n    a()\n", "def f():\n    a()\n    b()\n"),
        ("def f():\n    a()\n", "@cache\ndef f():\n    a()\n"),
        ("[server]\nport = 1\n", "[server]\nport = 1\nhost = 2\n"),
    ] {
        let file = |block: &str| format!("top\n{block}[end]\n");
        check(&file(block), [&file(""), &file(edited)], &[&file(edited)], true);
    }
    let [gone, kept] = ["def gone():\n    pass\n\n", "def kept():\n    a(1)\n    b()\n\n"];
    let edited = kept.replace('1', "2");
    check(
        &format!("top\n\n{gone}{kept}end\n"),
        ["top\n\nend\n", &format!("top\n\n{gone}{edited}end\n")],
        &[&format!("top\n\n{edited}end\n")],
        true,
    );
    let edited = cells(&["a", "b2"]);
    check(&cells(&["a", "b"]), [&cells(&["a"]), &edited], &[&edited], true);
}

#[test]
fn a_line_among_wrapped_lines_is_wrapped_too_and_one_beside_them_is_an_overlap() {
    let plain = |top: &str, middle: &str, bottom: &str| {
        format!("def f():\n{top}    a()\n\n{middle}    b()\n{bottom}    end()\n")
    };
    let wrapped = |top: &str, middle: &str, bottom: &str| {
        format!("def f():\n{top}    if wet:\n        a()\n\n{middle}        b()\n{bottom}    end()\n")
    };
    let base = plain("", "", "");
    let new = "    new()\n";
    check(&base, [&wrapped("", "", ""), &plain("", new, "")], &[&wrapped("", "        new()\n", "")], false);
    check(&base, [&wrapped("", "", ""), &plain("", "", new)], &[&wrapped("", "", new)], true);
    check(&base, [&wrapped("", "", ""), &plain(new, "", "")], &[&wrapped(new, "", "")], true);
}

#[test]
fn an_item_stays_with_its_list_above_a_new_section() {
    let with = |text: &str| format!("- one\n{text}\n\nOld\n---\n");
    let section = "\n\nNew\n---\n\n- other\n";
    check(&with(""), [&with(section), &with("- two\n")], &[&with(&format!("- two\n{section}"))], false);
}

#[test]
fn lines_that_both_wrap_in_one_block_get_it_once() {
    let with = |names: &str| format!("module app\n\nrequire (\n{names}\tx.example/c v1\n)\n");
    let [a, b] = ["\tx.example/a v1\n", "\tx.example/b v1\n"];
    let wanted = [with(&format!("{a}{b}")), with(&format!("{b}{a}"))];
    check("module app\n\nrequire x.example/c v1\n", [&with(a), &with(b)], &[&wanted[0], &wanted[1]], false);
}

#[test]
fn a_copy_of_a_line_that_both_edited_is_no_move() {
    let copied = "run fast now\nx\ny\nrun now fast\nz\n";
    check("run now fast\nx\ny\nz\n", ["run fast now\nx\ny\nz\n", copied], &[copied], false);

    let [old, new] = ["run now fast", "run fast now"].map(|line| format!("shell:\n  {line}\n    x\n    y\n"));
    let quoted = format!("{new}\nshell:\n  run now fast\n  run fast now\n");
    check(&old, [&new, &quoted], &[&quoted], false);
}

#[test]
fn a_new_definition_does_not_part_a_new_member_from_its_block() {
    let file =
        |member: &str, more: &str| format!("class A:\n    a = 1\n\n{member}\n{more}class B:\n    b = 1\n");
    let member = "    c = 1\n";
    let function = "def f():\n    return 1\n\n\n";
    check(&file("", ""), [&file(member, ""), &file("", function)], &[&file(member, function)], false);
}

#[test]
fn lines_in_the_place_of_a_blank_one_do_not_overlap() {
    let with = |text: &str| format!("f(\n  a,\n{text})\n");
    let wanted = [with("  b,\n  c,\n"), with("  c,\n  b,\n")];
    check(&with("\n"), [&with("  b,\n"), &with("  c,\n")], &[&wanted[0], &wanted[1]], false);
}

#[test]
fn a_line_that_both_moved_is_not_what_one_put_in_its_place() {
    let wanted = "self.reuse = 1\na\nb\nself.last = 2\nc\n";
    check("a\nb\nself.reuse = 1\nc\n", [wanted, "self.reuse = 1\na\nb\nc\n"], &[wanted], false);
}

#[test]
fn two_shuffles_lose_no_line_and_are_one_overlap() {
    let lines = Vec::from_iter((0..2000).map(|n| format!("entry {n:06}\n")));
    let [first, second] = [1, 2].map(|seed| {
        let mut shuffled = lines.clone();
        fastrand::Rng::with_seed(seed).shuffle(&mut shuffled);
        shuffled.concat()
    });
    let saved = merge(lines.concat().as_bytes(), first.as_bytes(), second.as_bytes());
    let merged = show(saved.after.bytes());
    let distinct = std::collections::BTreeSet::from_iter(merged.split_inclusive('\n'));
    assert!(distinct.into_iter().eq(&lines));
    let [all] = &saved.collisions[..] else { panic!("{} collisions", saved.collisions.len()) };
    assert_eq!(show(all.versions.later.bytes()), second);
}

pub fn settings(web: &str, db: &str) -> String {
    format!("[web]\ntimeout = {web}\nport = 80\n\n[db]\ntimeout = {db}\nport = 5432\n")
}

#[test]
fn an_edit_does_not_follow_a_value_that_another_line_has_got() {
    let base = settings("30", "10");
    for (web, db) in [("60", "30"), ("10", "30")] {
        let both = |first: &str, second: &str| settings(&format!("{first}\ntimeout = {second}"), db);
        check(
            &base,
            [&settings("45", "10"), &settings(web, db)],
            &[&both("45", web), &both(web, "45")],
            true,
        );
    }
    let noted = base.replacen("timeout", "timeout.read", 1);
    check(
        &base,
        [&noted, &settings("60", "30")],
        &[&settings("60", "30").replacen("timeout", "timeout.read", 1)],
        false,
    );
}

#[test]
fn a_disputed_number_that_is_typed_into_another_line_is_no_second_overlap() {
    let shop = |price: &str, tax: &str| format!("price = n * {price}\n\nname = 1\n\ntax = n * 0.{tax}\n");
    let saved = merge(shop("3", "2").as_bytes(), shop("4", "2").as_bytes(), shop("5", "3").as_bytes());
    assert_eq!(saved.collisions.len(), 1);
}

#[test]
fn two_new_columns_lose_no_cell() {
    for [base, linux, macos] in [
        [
            "| Name |\n|---|\n| a |\n",
            "| Name | Linux |\n|---|---|\n| a | no |\n",
            "| Name | Mac |\n|---|---|\n| a | yes |\n",
        ],
        ["name\na\nb\n", "name,linux\na,yes\nb,no\n", "name,mac\na,yes\nb,yes\n"],
    ] {
        let both = [format!("{linux}{macos}"), format!("{macos}{linux}")];
        check(base, [linux, macos], &[&both[0], &both[1]], true);
        check(base, [linux, linux], &[linux], false);
    }
    check("n\na\n", ["n,x\na,1\n", "n,y\na,2\n"], &["n,x,y\na,1,2\n", "n,y,x\na,2,1\n"], false);
}

#[test]
fn a_line_below_replaced_lines_stays_below_what_replaces_them() {
    check(
        "top\none(a)\ntwo(b)\nend\n",
        ["top\nx = 1\nend\n", "top\none(a)\ntwo(b)\nlog\nend\n"],
        &["top\nx = 1\nlog\nend\n"],
        false,
    );
}

#[test]
fn one_argument_in_two_places_is_an_overlap() {
    let [first, last] = ["f(ctx, a, b)\n", "f(a, b, ctx)\n"];
    check("f(a, b)\n", [first, last], &[&format!("{first}{last}"), &format!("{last}{first}")], true);
    check("f(a) + g(b)\n", ["f(a, ctx) + g(b)\n", "f(a) + g(b, ctx)\n"], &["f(a, ctx) + g(b, ctx)\n"], false);
}
