use mountd::grammar::Fault;

use super::{Case, DRESSES, Dress, grammar};
use crate::syntax::lines;

type Row = (&'static str, &'static str, [&'static str; 2]);

const DEFINE_F_TWICE: &[Row] = &[
    ("a.js", "// é\n$", ["function f() {}\n", "const f = 1\n"]),
    ("a.JS", "x = {\n$}\n", ["f: 1,\n", "'f': 2,\n"]),
    ("a.mjs", "$", ["import { f } from 'a'\n", "import f from 'b'\n"]),
    ("a.js", "function g() {\n$}\n", ["const f = 1\n", "let { f } = a\n"]),
    ("a.jsx", "x = <a\n$/>\n", ["f='1'\n", "f='2'\n"]),
    ("a.ts", "$", ["export function f(): void {}\n", "export async function f() {}\n"]),
    ("a.ts", "class A {\n$}\n", ["f() {}\n", "f(x: number) {}\n"]),
    ("a.ts", "enum A {\n$}\n", ["f = 1,\n", "f = 2,\n"]),
    ("a.tsx", "interface A {\n$}\n", ["f: 1\n", "f: 2\n"]),
    ("a.ts", "function g(\n$) {}\n", ["f: 1,\n", "f?: 2,\n"]),
    ("a.py", "# é\n$", ["def f(): pass\n", "@cache\ndef f(x): pass\n"]),
    ("a.py", "class A:\n    a = 0\n$", ["    f = 1\n", "    f = 2\n"]),
    ("a.py", "g(\n$)\n", ["f=1,\n", "f=2,\n"]),
    ("a.py", "def g(\n$): pass\n", ["f=1,\n", "f=2,\n"]),
    ("a.py", "a = {\n$}\n", ["'f': 1,\n", "\"f\": 2,\n"]),
    ("a.py", "$", ["from a import f\n", "from b import f\n"]),
    ("a.rs", "// é\nimpl A {\n$}\n", ["fn f() {}\n", "pub fn f(x: u8) {}\n"]),
    ("a.rs", "$", ["impl A { fn f() {} }\n", "impl A { fn f(x: u8) {} }\n"]),
    ("a.rs", "$", ["#[cfg(unix)] fn f() {}\n", "#[cfg(unix)] fn f(x: u8) {}\n"]),
    ("a.rs", "$", ["use a::f;\n", "use b::{f, g};\n"]),
    ("a.go", "package a\n$", ["func f() {}\n", "var f = 1\n"]),
    ("a.go", "package a\n$", ["func (a A) f() {}\n", "func (b *A) f() {}\n"]),
    ("a.go", "package a\nfunc g() {\n$}\n", ["f := 1\n", "f := 1\n"]),
    ("A.java", "class A {\n$}\n", ["void f(int a) {}\n", "int f(final int b) { return b; }\n"]),
    ("A.java", "class A {\n$}\n", ["int f, g;\n", "long f;\n"]),
    ("A.java", "$class A {}\n", ["import a.f;\n", "import b.f;\n"]),
    ("a.kt", "class A {\n$}\n", ["fun f(a: Int) = 1\n", "fun f(b: Int = 2) = 2\n"]),
    ("a.kt", "$", ["val f = 1\n", "var f = 2\n"]),
    ("a.cs", "class A {\n$}\n", ["void f(int a) {}\n", "int f(int b) => b;\n"]),
    ("a.cs", "class A {\n$}\n", ["int f { get; }\n", "long f;\n"]),
    ("a.c", "$", ["int f(void) { return 1; }\n", "char *f(int a) { return 0; }\n"]),
    ("a.h", "#ifndef A\n#define A\n$#endif\n", ["#define f 1\n", "#define f 2\n"]),
    ("a.h", "struct a {\n$};\n", ["int f;\n", "char *f;\n"]),
    ("a.cpp", "class A {\n$};\n", ["void f(int a);\n", "int f(int b = 1) { return b; }\n"]),
    ("a.rb", "class A\n$end\n", ["def f = 1\n", "def f(a) = 2\n"]),
    ("Rakefile", "a = {\n$}\n", ["f: 1,\n", "f: 2,\n"]),
    ("a.php", "<?php\nclass A {\n$}\n", ["function f() {}\n", "function f(§a) {}\n"]),
    ("a.php", "<?php\n$", ["use A\\f;\n", "use B\\{f, g};\n"]),
    ("a.sh", "$", ["f() { a; }\n", "function f { b; }\n"]),
    ("a.css", "a {\n$}\n", ["f: 1;\n", "f: 2;\n"]),
    ("a.html", "<div>é\n$</div>\n", ["<a id=\"f\">1</a>\n", "<b id=\"f\">2</b>\n"]),
    ("a.html", "<div\n$></div>\n", ["f=1\n", "f=2\n"]),
    ("a.svg", "<!-- é -->\n<svg g='é'\n$/>\n", ["f='1'\n", "f='2'\n"]),
    ("a.resx", "<root>\n$</root>\n", ["<data name='f'>1</data>\n", "<data name='f'>2</data>\n"]),
    ("a.json", "{\n$\"é\": {\"f\": 0}}\n", ["\"f\": 1,\n", "\"f\": 2,\n"]),
    ("tsconfig.json", "{ // é\n$}\n", ["\"f\": 1,\n", "\"f\": 2,\n"]),
    ("a.toml", "[a] # é\n$", ["f = 1\n", "f = 2\n"]),
    ("a.toml", "$", ["[f]\n", "[f]\n"]),
    ("a.yml", "é:\n  - x: {f: 0}\n$", ["    f: 1\n", "    f: [2]\n"]),
];

const DO_NOT_PARSE: &[Row] = &[
    ("a.ts", "const a = [\n$]\n", ["1\n", "2\n"]),
    ("a.ts", "function f(\n$) {}\n", ["a?: 1,\n", "b: 2,\n"]),
    ("a.js", "function f(\n$) {}\n", ["...a\n", "...b\n"]),
    ("a.py", "a = [\n$]\n", ["1\n", "2\n"]),
    ("a.py", "def f(\n$): pass\n", ["a=1,\n", "b,\n"]),
    ("a.py", "def f(\n$): pass\n", ["*a,\n", "*b,\n"]),
    ("a.py", "f(\n$)\n", ["a=1,\n", "b,\n"]),
    ("a.py", "$", ["import a\n", "from __future__ import annotations\n"]),
    ("a.py", "def f():\n    pass\n$", ["class A:\n    pass\n", "    return 1\n"]),
    ("a.py", "for a in b:\n    pass\n$", ["if a:\n    pass\n", "    break\n"]),
    ("a.py", "async def f():\n    pass\n$", ["def g():\n    pass\n", "    await a\n"]),
    ("a.py", "def f():\n    pass\n$", ["a = 1\n", "    b = 2\n"]),
    ("a.py", "def f():\n$", ["    print(a)\n", "    global a\n"]),
    ("a.py", "try:\n    pass\n$", ["except:\n    pass\n", "except A:\n    pass\n"]),
    ("a.py", "if a:\n    pass\n$", ["else:\n    pass\n", "else:\n    b()\n"]),
    ("a.rs", "fn f() -> u8 {\n$}\n", ["1\n", "2\n"]),
    ("a.go", "package a; var a = f(\n$)\n", ["1 ", "\n2"]),
    ("a.go", "package a\n$", ["func f() {}\n", "import \"b\"\n"]),
    ("A.java", "class A { int[] a = {\n$}; }\n", ["1\n", "2\n"]),
    ("a.kt", "val a = f(\n$)\n", ["1\n", "2\n"]),
    ("a.cs", "class A { int[] a = {\n$}; }\n", ["1\n", "2\n"]),
    ("a.c", "int a[] = {\n$};\n", ["1\n", "2\n"]),
    ("a.cpp", "void f(int z\n$);\n", [", int a = 1\n", ", int b\n"]),
    ("a.rb", "if a\n$end\n", ["else\n", "else\n"]),
    ("a.php", "<?php §a = [\n$];\n", ["1\n", "2\n"]),
    ("a.css", "$", ["a { b: c }\n", "@import 'd';\n"]),
    ("a.xml", "<!-- a -->\n$", ["<a/>\n", "<b/>\n"]),
    ("a.json", "\n$", ["{}\n", "[]\n"]),
    ("a.ipynb", "[\n$]\n", ["{}\n", "{}\n"]),
    ("a.toml", "$", ["a = 1\n", "a.b = 2\n"]),
    ("a.yaml", "a:\n$", ["  b: 1\n", "  - c\n"]),
];

const ARE_LEGAL: &[Row] = &[
    ("a.ts", "$", ["type F = 1\n", "const F = 1\n"]),
    ("a.ts", "$", ["interface F { a: 1 }\nnamespace N {}\n", "interface F { b: 1 }\nnamespace N {}\n"]),
    ("a.ts", "$function f(a) {}\n", ["function f(a: 1): 1\n", "function f(a: 2): 2\n"]),
    ("a.js", "class A {\n$}\n", ["get f() {}\nstatic g() {}\n", "set f(x) {}\ng() {}\n"]),
    ("a.js", "$", ["function a() { const f = 1 }\n", "function b() { const f = 2 }\n"]),
    ("a.js", "var f\nfunction g() {}\nfunction g() {}\n$", ["a()\n", "b()\n"]),
    ("a.js", "$", ["function f(a = 1, b) {}\n", "function g(c = 1, d) {}\n"]),
    ("a.py", "def g():\n    pass\n$", ["    f = 1\n", "    f = 2\n"]),
    ("a.py", "$", ["rows = a()\nprint(rows)\n", "rows = b()\nprint(rows)\n"]),
    ("a.py", "$", ["import a.b\n", "import a.c\n"]),
    ("a.py", "$", ["@overload\ndef f(a: int): ...\n", "@typing.overload\ndef f(a: str): ...\n"]),
    (
        "a.py",
        "class A:\n$",
        ["    @property\n    def f(s): pass\n", "    @f.setter\n    def f(s, x): pass\n"],
    ),
    ("a.py", "$def f(): pass\n", ["@route('/a')\n", "@route('/b')\n"]),
    ("a.py", "a = {\n$}\n", ["'é': 1, 1: 0,\n", "'è': 2, '1': 0,\n"]),
    ("a.py", "$", ["class A:\n    X = 1\n    X = 2\n", "class B:\n    X = 3\n    X = 4\n"]),
    ("a.rs", "$", ["#[cfg(unix)]\nfn f() {}\n", "#[cfg(windows)]\nfn f() {}\n"]),
    (
        "a.rs",
        "$",
        ["impl A for C { fn f() {} }\nuse a::X as _;\n", "impl B for C { fn f() {} }\nuse b::Y as _;\n"],
    ),
    ("a.rs", "fn g() {\n$}\n", ["let f = 1;\n", "let f = 2;\n"]),
    ("a.go", "package a\n$", ["func init() {}\nfunc (A) f() {}\n", "func init() {}\nfunc (B) f() {}\n"]),
    ("a.go", "package a\nfunc g() {\n$}\n", ["a, err := f()\n", "b, err := f()\n"]),
    ("A.java", "class A {\n$}\n", ["void f(int a) {}\nint g;\n", "void f(int[] a) {}\nvoid g() {}\n"]),
    ("a.kt", "$", ["fun A.f() = 1\nfun g(a: Int) = 1\n", "fun B.f() = 2\nfun g(a: Long) = 1\n"]),
    ("a.cs", "$", ["partial class A {}\nclass B {}\n", "partial class A { int a; }\nclass B<T> {}\n"]),
    (
        "a.cs",
        "class A {\n$}\n",
        ["#if X\nint f;\n#endif\nvoid g(int a) {}\n", "#if !X\nlong f;\n#endif\nvoid g(ref int a) {}\n"],
    ),
    (
        "a.c",
        "$",
        ["#ifdef A\nint f() {}\n#endif\nint g(void);\n", "#ifdef B\nint f() {}\n#endif\nint g(void) {}\n"],
    ),
    ("a.h", "class A {\n$};\n", ["int f(int a);\nint g();\n", "int f(long a);\nint g() const;\n"]),
    ("a.cpp", "$", ["namespace a {}\nTEST(a, b) {}\n", "namespace a {}\nTEST(a, c) {}\n"]),
    ("a.rb", "$", ["module A\ndef f = 1\ndef self.f = 1\nend\n", "module A\ndef g = 2\nend\n"]),
    ("a.php", "<?php\n$", ["namespace A;\nclass F {}\n", "namespace B;\nclass F {}\n"]),
    ("a.sh", "$", ["f=1\n", "f=2\n"]),
    ("a.css", "$", ["a { color: red }\n", "a { color: blue; top: 1px; top: 1em }\n"]),
    ("a.html", "<ul>\n$</ul>\n", ["<li>a<br>\n", "<li>b\n"]),
    ("pom.xml", "<a>\n$</a>\n", ["<b name='f'/>\n", "<b name='f'/>\n"]),
    ("Cargo.lock", "$", ["[[a]]\nf = 1\n[a.b]\nf = 1\n", "[[a]]\nf = 1\n[a.b]\nf = 1\n"]),
    ("a.yaml", "$", ["---\nf: 1\n", "---\nf: 2\n"]),
];

/// What `judge` finds wrong with any row in any dress.
fn complaints(rows: &[Row], judge: impl Fn(&Case, Option<&Fault>) -> bool) -> Vec<String> {
    let mut complaints = Vec::new();
    for &(name, template, sides) in rows {
        for dress in DRESSES {
            let case = Case::new(name, template, sides, dress);
            let fault = case.fault();
            if !judge(&case, fault.as_ref()) {
                complaints.push(format!("{name} {dress:?} {sides:?}: {fault:?}"));
            }
        }
    }
    complaints
}

#[test]
fn a_name_that_both_sides_define_is_found_where_each_defines_it() {
    let complaints = complaints(DEFINE_F_TWICE, |case, fault| {
        let Some(Fault::Duplicate { name, at }) = fault else { return false };
        let lines: Vec<_> = at.iter().map(|&at| lines::number(&case.merged, at)).collect();
        let is_in_its_side = |side: usize| {
            let line = case.merged[lines::at(&case.merged, at[side])].trim_ascii();
            case.sides[side].windows(line.len() - 1).any(|part| line.ends_with(part))
        };
        name == "f" && lines.len() == 2 && lines[0] + 1 == lines[1] && is_in_its_side(0) && is_in_its_side(1)
    });
    assert!(complaints.is_empty(), "{complaints:#?}");
}

#[test]
fn a_merge_that_does_not_parse_is_found() {
    let complaints = complaints(
        DO_NOT_PARSE,
        |case, fault| matches!(fault, Some(Fault::Syntax { at }) if *at < case.merged.len()),
    );
    assert!(complaints.is_empty(), "{complaints:#?}");
}

#[test]
fn what_a_language_allows_is_no_fault() {
    let complaints = complaints(ARE_LEGAL, |_, fault| fault.is_none());
    assert!(complaints.is_empty(), "{complaints:#?}");
}

#[test]
fn what_tree_sitter_would_let_pass_is_found() {
    for (name, side, merged) in [
        ("a.go", "package a\n", "package a\nreturn 1\n"),
        ("A.java", "class A {}\n", "class A {}\nreturn 1;\n"),
        ("a.rs", "fn f() {}\n", "fn f() {}\nlet a = 1;\n"),
        ("a.rs", "impl A {\n}\n", "impl A {\n#[inline]\n}\n"),
        ("a.c", "int a;\n", "int a;\nreturn 1;\n"),
        ("a.sh", "a\n", "a\nfi\n"),
        ("a.rb", "a\n", "a\nend\n"),
        ("a.css", "a {}\n", "a {}\ncolor: red;\n"),
        ("a.html", "<div></div>\n", "<div><span></div>\n"),
        ("a.html", "<div></div>\n", "<div></div></div>\n"),
    ] {
        let fault = grammar(name).fault([side.as_bytes(); 2], merged.as_bytes());
        assert!(matches!(fault, Ok(Some(Fault::Syntax { .. }))), "{name} {merged:?}: {fault:?}");
    }
}

#[test]
fn nothing_is_wrong_if_a_side_does_not_parse() {
    let sides: [&[u8]; 2] = [b"half(\n", b"def f(): pass\n"];
    assert_eq!(grammar("a.py").fault(sides, b"half(\ndef f(): pass\n"), Ok(None));
}

#[test]
fn a_macro_that_the_grammar_refuses_does_not_end_the_check() {
    let with = |text: &str| Dress::Plain.put_on(&format!("API EXPORT int CALL g(void);\n{text}"));
    let sides = [with("int f() { return 1; }\n"), with("int f() { return 2; }\n")];
    let merged = with("int f() { return 1; }\nint f() { return 2; }\n");
    assert!(crate::syntax::line_of_fault("a.c".as_ref(), &sides[0], None).is_some());
    let fault = grammar("a.c").fault([&sides[0], &sides[1]], &merged);
    assert!(matches!(fault, Ok(Some(Fault::Duplicate { .. }))), "{fault:?}");
}
