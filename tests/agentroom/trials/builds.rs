//! Real build tools in a trial, while a teammate has a syntax error in the same file.

use std::path::Path;

use crate::support::Room;

/// `build` prints the word that the source has for `VALUE`. bob's build has left its output in the ignored folders.
fn check(files: &[(&str, &str)], source: &str, setup: &str, build: &str) {
    let room = Room::unmounted(files).over_itself().committed().mounted();
    let checkout = env!("CARGO_MANIFEST_DIR");
    let path =
        format!("{}:{checkout}/target/python/bin", Path::new(env!("CARGO")).parent().unwrap().display());
    let run = |agent, script: &str| room.sh_as(agent, &format!("PATH='{path}':$PATH; {script}"));
    run("bob", &format!("{setup}; sed -i s/VALUE/bobbb/ {source}"));
    assert!(run("bob", build).contains("bobbb"));
    run("bob", &format!("echo '(((' >> {source}"));
    run("alice", &format!("sed -i '1a\\\\' {source}"));
    let tried =
        |whose| run("alice", &format!("agentroom try {whose} -- sh -ec '{build}' 2>&1 || echo failed"));
    for whose in ["", "--clean"] {
        let said = tried(whose);
        assert!(said.contains("VALUE") && !said.contains("failed") && !said.contains("agentroom:"), "{said}");
    }
    assert!(tried("--all").contains("failed"));
    // The file is as HEAD has it again, and the output is still of bob's text.
    run("bob", &format!("git checkout -q {source}"));
    assert!(tried("--clean").contains("VALUE"));
}

#[test]
fn npm() {
    let files = [
        ("package.json", r#"{"scripts": {"test": "greet"}, "dependencies": {"tool": "file:tool"}}"#),
        ("tool/package.json", r#"{"name": "tool", "version": "1.0.0", "bin": {"greet": "greet.js"}}"#),
        ("tool/greet.js", "#!/usr/bin/env node\nrequire('../app.js')\n"),
        ("app.js", "// app\n\n// says\nconsole.log('VALUE')\n"),
        (".gitignore", "node_modules\npackage-lock.json\n"),
    ];
    let setup = "npm install --offline --no-audit; git commit -qm mode tool";
    check(&files, "app.js", setup, "npm test --silent --no-update-notifier");
}

#[test]
fn cargo() {
    let files = [
        ("Cargo.toml", "[package]\nname = \"demo\"\nedition = \"2024\"\n"),
        ("src/main.rs", "// app\nfn main() {\n    println!(\"VALUE\");\n}\n"),
        (".gitignore", "target\nCargo.lock\n"),
    ];
    check(&files, "src/main.rs", "true", "cargo run --offline --quiet");
}

const C_FILES: [(&str, &str); 3] = [
    ("Makefile", "out/app: $(wildcard *.c)\n\tmkdir -p out; cc -o $@ $^\n"),
    ("app.c", "#include <stdio.h>\nint main(void) {\n    return puts(\"VALUE\") < 0;\n}\n"),
    (".gitignore", "out\n"),
];

#[test]
fn make() {
    check(&C_FILES, "app.c", "true", "make -s; out/app");
}

#[test]
fn make_does_not_keep_a_teammates_extra_source_and_rebuilds_nothing_else() {
    let room = Room::with_git(&C_FILES);
    assert_eq!(room.sh("make -s; agentroom try -- make -q; echo current"), "current\n");
    let extra = "int puts(const char *); __attribute__((constructor)) void f(void) { puts(\"extra\"); }";
    assert_eq!(room.sh_as("bob", &format!("echo '{extra}' > extra.c; make -s; out/app")), "extra\nVALUE\n");
    assert_eq!(room.sh("agentroom try -- sh -ec 'make -s; out/app'"), "VALUE\n");
}

#[test]
fn pytest_on_an_editable_install() {
    // A `.pth` file with the absolute path is all that an editable install is.
    let setup = "python3 -m venv --without-pip .venv; site=$(echo .venv/lib/*/site-packages)
        echo $PWD/src > $site/app.pth; echo $(dirname $(which pytest))/../lib/*/site-packages > $site/pytest.pth";
    let files = [
        ("src/app.py", "# app\n\n# says\nWORD = 'VALUE'\n"),
        ("tests/test_app.py", "import app\n\ndef test_word():\n    print(app.WORD)\n"),
        (".gitignore", ".venv\n__pycache__\n.pytest_cache\n"),
    ];
    check(&files, "src/app.py", setup, ".venv/bin/python -m pytest -qs");
}
