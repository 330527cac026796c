use super::{Case, DRESSES};

/// The last is what the merge becomes.
const MENDED: &[(&str, &str, [&str; 2], &str)] = &[
    // Parameters and arguments
    ("a.py", "def f(é$): pass\n", [", a=1", ", b"], "def f(é, b, a=1): pass\n"),
    ("a.py", "def f(s$): pass\n", [", **k", ", a=1, b=2"], "def f(s, a=1, b=2, **k): pass\n"),
    ("a.py", "def f(s$): pass\n", [", a=1, c=3", ", b=2, a=1"], "def f(s, a=1, c=3, b=2): pass\n"),
    (
        "a.py",
        "def f(\n$): pass\n",
        ["    a=1,  # one\n", "    b,  # two\n"],
        "def f(\n    b,  # two\n    a=1,  # one\n): pass\n",
    ),
    ("a.py", "def f(\n$): pass\n", ["    a=1,\n", "    b\n"], "def f(\n    b,\n    a=1\n): pass\n"),
    ("a.py", "f(s$)\n", [", a=1", ", b"], "f(s, b, a=1)\n"),
    ("a.ts", "function f(s$) {}\n", [", a?: 1", ", b: 2"], "function f(s, b: 2, a?: 1) {}\n"),
    ("a.js", "function f(s$) {}\n", [", a = 1", ", b"], "function f(s, b, a = 1) {}\n"),
    ("a.ts", "function f(s$) {}\n", [", ...r: 1[]", ", b"], "function f(s, b, ...r: 1[]) {}\n"),
    ("a.jsx", "function f({ s$ }) {}\n", [", ...r", ", b"], "function f({ s, b, ...r }) {}\n"),
    (
        "a.go",
        "package a\nfunc f(s int$) {}\n",
        [", r ...int", ", b int"],
        "package a\nfunc f(s int, b int, r ...int) {}\n",
    ),
    (
        "a.cs",
        "class A { A(int s$) {} }\n",
        [", int a = 1", ", int b"],
        "class A { A(int s, int b, int a = 1) {} }\n",
    ),
    ("a.rb", "def f(s$) = 1\n", [", a: 1", ", b"], "def f(s, b, a: 1) = 1\n"),
    ("a.kt", "fun f($s: Int$) = 1\n", ["a: Int = 1, ", ", a: Int = 1"], "fun f(a: Int = 1, s: Int) = 1\n"),
    // Imports
    ("a.py", "$import b\n$", ["import a\n", "import a\n"], "import a\nimport b\n"),
    ("a.py", "$", ["from m import a, b\n", "from m import c, a\n"], "from m import a, b\nfrom m import c\n"),
    (
        "a.py",
        "from m import (\n$    z,\n$)\n",
        ["    a,\n", "    a,\n"],
        "from m import (\n    a,\n    z,\n)\n",
    ),
    ("a.py", "$", ["import a\n", "import a  # why\n"], "import a\n# why\n"),
    (
        "a.py",
        "'Doc.'\n$",
        ["import a\n", "from __future__ import annotations\n"],
        "'Doc.'\nfrom __future__ import annotations\nimport a\n",
    ),
    (
        "a.ts",
        "$",
        ["import { a } from 'm';\n", "import { a, b } from \"m\";\n"],
        "import { a } from 'm';\nimport { b } from \"m\";\n",
    ),
    ("a.rs", "$", ["use m::a;\n", "use m::{b, a};\n"], "use m::a;\nuse m::{b};\n"),
    (
        "a.go",
        "package a\nimport (\n$\t\"z\"\n$)\n",
        ["\t\"a\"\n", "\t\"a\"\n"],
        "package a\nimport (\n\t\"a\"\n\t\"z\"\n)\n",
    ),
    ("A.java", "$import z.Z;\n$", ["import a.A;\n", "import a.A;\n"], "import a.A;\nimport z.Z;\n"),
    ("a.kt", "$import z.Z\n$", ["import a.A\n", "import a.A\n"], "import a.A\nimport z.Z\n"),
    ("a.cs", "$using Z;\n$", ["using A;\n", "using A;\n"], "using A;\nusing Z;\n"),
    ("a.c", "$int z;\n$", ["#include <a.h>\n", "#include <a.h>\n"], "#include <a.h>\nint z;\n"),
    ("a.php", "<?php\n$", ["use M\\A;\n", "use M\\{A, B};\n"], "<?php\nuse M\\A;\nuse M\\{B};\n"),
    ("Gemfile", "$gem 'z'\n$", ["gem 'a'\n", "gem 'a'\n"], "gem 'a'\ngem 'z'\n"),
    // Keys
    ("a.json", "{\n$  \"é\": 0$\n}\n", ["  \"a\": 1,\n", ",\n  \"a\": 1"], "{\n  \"a\": 1,\n  \"é\": 0\n}\n"),
    (
        "a.json",
        "{\n$  \"z\": 0$\n}\n",
        [
            "  \"o\": {\n    \"a\": 1,\n    \"c\": 3\n  },\n",
            ",\n  \"o\": {\n    \"c\": 3,\n    \"b\": 2\n  }",
        ],
        "{\n  \"o\": {\n    \"a\": 1,\n    \"c\": 3,\n    \"b\": 2\n  },\n  \"z\": 0\n}\n",
    ),
    ("a.js", "x = { $}\n", ["o: { a: 1 }, ", "o: { b: 2 }, "], "x = { o: { a: 1, b: 2 }, }\n"),
    (
        "a.py",
        "x = {$'z': 0}\n",
        ["'o': {'a': 1}, ", "'o': {'b': 2}, "],
        "x = {'o': {'a': 1, 'b': 2}, 'z': 0}\n",
    ),
    ("a.yml", "$é: 0\n$", ["o:\n  a: 1\n", "o:\n    b:\n      - 2\n"], "o:\n  a: 1\n  b:\n    - 2\né: 0\n"),
    ("a.yml", "$z: 0\n$", ["a: 'x'\nb:\n", "b:\na: 'x'\n"], "a: 'x'\nb:\nz: 0\n"),
    (
        "a.yml",
        "$z: 0\n$",
        ["o:\n  a: |\n    x\n", "o:\n  b: 'y' # c\n"],
        "o:\n  a: |\n    x\n  b: 'y' # c\nz: 0\n",
    ),
    (
        "a.toml",
        "$[z]\ny = 'é'\n$",
        ["[t]\na = 1\n\n", "\n[t]\nb = 2\na = 1\n"],
        "[t]\na = 1\nb = 2\n\n[z]\ny = 'é'\n",
    ),
    ("a.toml", "$", ["o = { a = 1 }\n", "o = { b = 2 }\n"], "o = { a = 1, b = 2 }\n"),
    // Decorators and attributes
    ("a.py", "$@z\n$def f(): pass\n", ["@a\n", "@a\n"], "@a\n@z\ndef f(): pass\n"),
    ("a.rs", "$struct A;\n", ["#[derive(A, B)]\n", "#[derive(B)]\n"], "#[derive(A, B)]\nstruct A;\n"),
    ("a.rs", "#[derive($Z$)]\nstruct A;\n", ["A, ", ", A"], "#[derive(A, Z)]\nstruct A;\n"),
    ("A.java", "$@Z\n$class A {}\n", ["@A\n", "@A\n"], "@A\n@Z\nclass A {}\n"),
    ("a.xml", "<a$ z='é'$/>\n", [" b='1'", " b=\"1\""], "<a b='1' z='é'/>\n"),
    ("a.html", "<p$ z=0$></p>\n", [" hidden", " hidden"], "<p hidden z=0></p>\n"),
    // One and the same definition
    (
        "a.py",
        "$Z = 0\n$",
        ["def f():\n    pass\n\n", "\ndef f():\n    pass\n"],
        "def f():\n    pass\n\nZ = 0\n",
    ),
    // Commas
    ("a.json", "{\n$}\n", ["  \"a\": 1\n", "  \"b\": 2\n"], "{\n  \"a\": 1,\n  \"b\": 2\n}\n"),
    ("a.json", "[\n$]\n", ["  {\n  }\n", "  {\n  }\n"], "[\n  {\n  },\n  {\n  }\n]\n"),
    ("a.ts", "x = {\n$}\n", ["  a: 1\n", "  b: 2\n"], "x = {\n  a: 1,\n  b: 2\n}\n"),
    ("a.py", "f(\n$)\n", ["    a=1\n", "    b=2\n"], "f(\n    a=1,\n    b=2\n)\n"),
];

const NOT_PLAIN: &[(&str, &str, [&str; 2])] = &[
    ("a.py", "def f(s$): pass\n", [", a=1", ", a=2"]),
    ("a.py", "$", ["from m import a\n", "from n import a\n"]),
    ("a.ts", "$", ["import { a } from 'm'\n", "import a from 'm'\n"]),
    ("a.js", "function f() {\n$}\n", ["const a = next()\n", "const a = next()\n"]),
    ("a.json", "{$\"z\": 0}\n", ["\"a\": \"x y\", ", "\"a\": \"xy\", "]),
    ("a.json", "{$\"z\": 0}\n", ["\"a\": \"é\", ", "\"a\": \"è\", "]),
    ("a.json", "{$\"z\": 0}\n", ["\"a\": [1], ", "\"a\": [2], "]),
    ("a.yml", "$", ["o:\n  a: 1\n", "o: &b\n  b: 2\n"]),
    ("a.yml", "$", ["a: 'x'\n", "a: 'y'\n"]),
    ("a.yml", "$", ["a: |\n  x\n", "a: |\n  y\n"]),
    ("a.yml", "$", ["a: [x]\n", "a: [y]\n"]),
    ("a.yml", "$", ["a:\n- x\n", "a:\n- y\n"]),
    ("a.xml", "<a$/>\n", [" b='1'", " b='2'"]),
    ("a.rs", "fn f() -> u8 {\n$}\n", ["1\n", "2\n"]),
];

#[test]
fn what_the_syntax_makes_plain_is_mended() {
    let mut complaints = Vec::new();
    for &(name, template, sides, wanted) in MENDED {
        for dress in DRESSES {
            let case = Case::new(name, template, sides, dress).mended();
            if case.merged != dress.put_on(wanted) || case.fault().is_some() {
                complaints.push(format!("{name} {dress:?} {sides:?}: {:?}", dress.take_off(&case.merged)));
            }
        }
    }
    assert!(complaints.is_empty(), "{complaints:#?}");
}

#[test]
fn what_would_take_a_guess_keeps_its_fault() {
    for &(name, template, sides) in NOT_PLAIN {
        for dress in DRESSES {
            let case = Case::new(name, template, sides, dress);
            let merged = case.merged.clone();
            let case = case.mended();
            assert!(case.merged == merged && case.fault().is_some(), "{name} {dress:?} {sides:?}");
        }
    }
}

#[test]
fn the_comma_before_a_last_member_that_went_goes_too() {
    let sides = [b"[\n  1,\n  2\n]\n".to_vec(), b"[\n  1,\n  3\n]\n".to_vec()];
    let case = Case { name: "a.json", sides, merged: b"[\n  1,\n]\n".to_vec() };
    assert_eq!(case.mended().merged, b"[\n  1\n]\n");
}
