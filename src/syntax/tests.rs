use super::*;

/// The fault when each side puts its text where `template` has `$`, and the merge has both.
fn fault(name: &str, template: &str, [a, b]: [&str; 2]) -> Option<(usize, Option<String>)> {
    let dresses: [fn(String) -> String; 2] =
        [|text| text, |text| format!("\u{feff}{}", text.replace('\n', "\r\n"))];
    let [plain, dressed] = dresses.map(|dress| {
        let with = |text: &str| dress(template.replace('$', text)).into_bytes();
        fault_of_merge(name.as_ref(), &[with(a), with(b)], &with(&format!("{a}{b}")))
    });
    assert_eq!(plain, dressed, "{name} with a BOM and CRLF");
    plain.map(|fault| (fault.line, fault.duplicate))
}

#[test]
fn a_name_that_both_sides_define_is_found() {
    for (name, template, sides, line) in [
        ("a.js", "$", ["function f() {}\n", "const f = 1\n"], 2),
        ("a.JS", "x = {\n$}\n", ["f: 1,\n", "'f': 2,\n"], 3),
        ("a.mjs", "$", ["import { f } from 'a'\n", "import f from 'b'\n"], 2),
        ("a.ts", "$", ["export function f(): void {}\n", "export async function f() {}\n"], 2),
        ("a.ts", "class A {\n$}\n", ["f() {}\n", "f(x: number) {}\n"], 3),
        ("a.tsx", "interface A {\n$}\n", ["f: 1\n", "f: 2\n"], 3),
        ("a.ts", "function g(\n$) {}\n", ["f: 1,\n", "f?: 2,\n"], 3),
        ("a.py", "$", ["def f(): pass\n", "@cache\ndef f(x): pass\n"], 3),
        ("a.py", "class A:\n    a = 0\n$", ["    f = 1\n", "    f = 2\n"], 4),
        ("a.py", "g(\n$)\n", ["f=1,\n", "f=2,\n"], 3),
        ("a.rs", "impl A {\n$}\n", ["fn f() {}\n", "pub fn f(x: u8) {}\n"], 3),
        ("a.rs", "$", ["use a::f;\n", "use b::{f, g};\n"], 2),
        ("a.go", "package a\n$", ["func f() {}\n", "var f = 1\n"], 3),
        ("a.go", "package a\n$", ["func (a A) f() {}\n", "func (b *A) f() {}\n"], 3),
        ("a.json", "{\n$\"z\": {\"f\": 0}}\n", ["\"f\": 1,\n", "\"f\": 2,\n"], 3),
        ("a.yml", "a:\n  - x: {f: 0}\n$", ["    f: 1\n", "    f: [2]\n"], 4),
    ] {
        assert_eq!(fault(name, template, sides), Some((line, Some("f".into()))), "{name} {sides:?}");
    }
}

#[test]
fn a_merge_that_does_not_parse_is_found() {
    for (name, template, sides) in [
        ("a.ts", "const a = [\n$]\n", ["1\n", "2\n"]),
        ("a.py", "a = [\n$]\n", ["1\n", "2\n"]),
        ("a.rs", "fn f() -> u8 {\n$}\n", ["1\n", "2\n"]),
        ("a.go", "package a; var a = f(\n$)\n", ["1 ", "\n2"]),
        ("a.json", "\n$", ["{}\n", "[]\n"]),
        ("a.toml", "[a]\n$", ["f = 1\n", "f = 2\n"]),
        ("a.yaml", "a:\n$", ["  b: 1\n", "  - c\n"]),
    ] {
        assert!(
            matches!(fault(name, template, sides), Some((2..=3, None))),
            "{name}: {:?}",
            fault(name, template, sides)
        );
    }
}

#[test]
fn what_a_language_allows_is_no_fault() {
    for (name, template, sides) in [
        ("a.ts", "$", ["type F = 1\n", "const F = 1\n"]),
        ("a.js", "class A {\n$}\n", ["get f() {}\n", "set f(x) {}\n"]),
        ("a.js", "$", ["function a() { const f = 1 }\n", "function b() { const f = 2 }\n"]),
        ("a.py", "def g():\n    pass\n$", ["    f = 1\n", "    f = 2\n"]),
        (
            "a.py",
            "class A:\n    pass\n$",
            ["    @property\n    def f(s): pass\n", "    @f.setter\n    def f(s, x): pass\n"],
        ),
        ("a.rs", "$", ["#[cfg(unix)]\nfn f() {}\n", "#[cfg(windows)]\nfn f() {}\n"]),
        ("a.go", "package a\n$", ["func init() {}\nfunc (A) f() {}\n", "func init() {}\nfunc (B) f() {}\n"]),
        ("a.yaml", "$", ["---\nf: 1\n", "---\nf: 2\n"]),
        ("a.js", "var f\nfunction g() {}\nfunction g() {}\n$", ["a()\n", "b()\n"]),
        ("a.js", "$", ["half(\n", "b()\n"]),
        ("a.txt", "$", ["f = 1\n", "f = 2\n"]),
    ] {
        assert_eq!(fault(name, template, sides), None, "{name} {sides:?}");
    }
}

#[test]
fn depth_is_no_danger() {
    let deep = format!("a = {}{}", "[".repeat(50_000), "]".repeat(50_000));
    for name in ["a.js", "a.py", "a.toml", "a.yaml"] {
        assert_eq!(fault(name, &format!("{deep}\n$"), ["", ""]), None);
    }
}
