use super::{DRESSES, grammar, line_numbers};

/// Each unit as its first line, its last line and its name.
const UNITS: &[(&str, &str, &str)] = &[
    (
        "a.py",
        "import é\n@a\nclass A:\n    x = 1\n    def f(s):\n        if s:\n            a()\na(); b()\n",
        "1-1é 2-7A 4-4x 5-7f 8-8",
    ),
    (
        "a.py",
        "class A:\n    def f(s:\n        pass\n    @a\n    def g(s):\n        pass\nb()\n",
        "1-6A 2-3f 4-6g 7-7",
    ),
    ("a.ts", "/** é\n */\n@a\nexport class A {\n  @b\n  f() {\n    a()\n  }\n}\n", "1-9A 5-8f"),
    ("a.js", "x = {\n  a: 1,\n  f() {\n  },\n}\nit('a', () => {\n  a()\n})\n", "1-5 3-4f 6-8"),
    ("a.js", "function f() {\n  a(\n}\nb()\n", "1-3 4-4"),
    (
        "a.rs",
        "/// é\n#[a]\nstruct A {\n    #[b]\n    x: u8, // c\n}\nimpl A {\n    fn f() {\n        a();\n    }\n}\n",
        "1-6A 4-5x 7-11 8-10f",
    ),
    (
        "a.go",
        "package a\nconst (\n\tx = 1\n)\ntype A struct {\n\ty int\n}\nfunc (A) f() {\n\tvar z = 1\n}\n",
        "1-1packagea 2-4 3-3x 5-7A 6-6y 8-10f(A)",
    ),
    (
        "A.java",
        "enum A {\n  X,\n  Y;\n  @B\n  void f(int a) {\n    a();\n  }\n}\n",
        "1-8A 2-2X 3-3Y 4-7f(int)",
    ),
    ("a.kt", "@A\n@B(1)\nclass A {\n  fun f(a: Int) {\n    val b = 1\n  }\n}\n", "1-7A 4-6f(Int)"),
    ("a.cs", "namespace N;\nclass A\n{\n  [B]\n  int P { get; }\n}\n", "2-6A 4-5P"),
    (
        "a.h",
        "#ifndef A\n#define A\ntemplate <class T>\nclass B {\n  int x;\n};\n#endif\n",
        "1-7 2-2A 3-6B 5-5x",
    ),
    ("a.rb", "class A\n  X = <<~T\n    é\n  T\n  def f\n    a\n  end\nend\n", "1-8 2-4X 5-7f"),
    ("a.php", "<p>\n<?php\nfunction f() {\n  a();\n}\n?>\n<?php b(); ?>\n", "3-5f"),
    ("a.sh", "cat <<E\né\nE\nf() {\n  a\n}\n", "1-3 4-6f"),
    ("a.css", "@media print {\n  a {\n    top: 0;\n  }\n}\n", "1-5 2-4"),
    ("a.html", "<div>\n  <p>é <b>a</b>\n  </p>\n  <i>a</i> b\n</div>\n", "1-5 2-3"),
    ("a.xml", "<a>\n  <b>é</b>\n  <c\n    d='1'/>\n</a>\n", "1-5 2-2 3-4"),
    ("a.json", "{\n  \"é\": [\n    1,\n    {\"b\": 2}\n  ]\n}\n", "1-6 2-5é 3-3 4-4"),
    ("a.json", "{\n  \"a\": [\n    1\n  ]\n  \"b\": 2\n}\n", "1-6 2-4 3-3 5-5"),
    ("a.toml", "'é' = 1\n\n[t]\nb = [\n  1,\n]\n\n[[p]]\nc = 1\n", "1-1é 3-6t 4-6b 5-5 8-9 9-9c"),
    (
        "a.yml",
        "é:\n  - b: 1\n    c: |\n      x\n\n  - 'y' # z\n  -\n    d:\n# e\nf: {g: 1}\n",
        "1-8é 2-4 3-4c 6-6 7-8 8-8d 10-10f",
    ),
];

#[test]
fn units_are_the_whole_lines_of_definitions_and_top_level_statements() {
    let mut complaints = Vec::new();
    for &(name, text, wanted) in UNITS {
        for dress in DRESSES {
            let text = dress.put_on(text);
            let mut found = Vec::new();
            for unit in grammar(name).units(&text).unwrap() {
                assert!(unit.lines.start == 0 || text[unit.lines.start - 1] == b'\n', "{name}");
                assert_eq!(text[unit.lines.end - 1], b'\n', "{name}");
                let (first, last) = line_numbers(&text, &unit.lines);
                let name = unit.name.unwrap_or_default().replace(' ', "").replace('\u{fffd}', "é");
                found.push(format!("{first}-{last}{name}"));
            }
            if found.join(" ") != wanted {
                complaints.push(format!("{name} {dress:?}: {}", found.join(" ")));
            }
        }
    }
    assert!(complaints.is_empty(), "{complaints:#?}");
}
