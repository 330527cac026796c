//! Real tools in the mount. npm and git are in `express_app`, and SQLite is in `posix`.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::support::sample::*;
use crate::support::{Room, assert_has, succeed};

#[test]
fn cargo_rebuilds_what_two_agents_have_merged() {
    let main = "fn main() {\n    println!(\"start\");\n}\n";
    let manifest = "[package]\nname = \"demo\"\nedition = \"2024\"\n";
    let room = Room::with(&[("Cargo.toml", manifest), ("src/main.rs", main)]);
    let [alice, bob] = room.join(["alice", "bob"]);
    // rustup's proxies would look for a toolchain in the test's empty home.
    let cargo = format!("PATH='{}':$PATH cargo", Path::new(env!("CARGO")).parent().unwrap().display());
    let run = format!("{cargo} run --offline --quiet");
    assert_eq!(alice.sh(&run), "start\n");
    bob.write("src/main.rs", &main.replace("{\n", "{\n    println!(\"bob\");\n"));
    assert_eq!(alice.sh(&run), "bob\nstart\n");
    // Her build has read bob's line, and she has not.
    alice.write("src/main.rs", &main.replace("}\n", "    println!(\"alice\");\n}\n"));
    assert_eq!(bob.sh(&run), "bob\nstart\nalice\n");
    assert_has(&bob.sh(&format!("{cargo} build --offline --verbose 2>&1")), "Fresh demo");
    let mut written = room.logged("write", &["path"]);
    written.sort();
    assert_eq!(written, ["Cargo.lock", "src/main.rs", "src/main.rs"]);
}

#[test]
fn pip_installs_into_a_venv_and_into_the_project() {
    let room = Room::with(&[
        ("wheel/greet.py", "def main():\n    print('hello')\n"),
        ("wheel/greet-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: greet\nVersion: 1\n"),
        ("wheel/greet-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
        ("wheel/greet-1.dist-info/entry_points.txt", "[console_scripts]\ngreet = greet:main\n"),
        ("wheel/greet-1.dist-info/RECORD", ""),
    ]);
    let script =
        "python3 -m zipfile -c greet-1-py3-none-any.whl wheel/*; python3 -m venv .venv; . .venv/bin/activate
        export PIP_NO_INDEX=1 PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1
        pip install greet-*.whl; greet; pip uninstall -y greet; test ! -e .venv/bin/greet
        pip install --target vendored greet-*.whl; PYTHONPATH=vendored vendored/bin/greet";
    assert_eq!(room.sh(script), "hello\nhello\n");
    let written = room.logged("write", &["path"]);
    assert!(written.contains(&"vendored/greet.py".into()), "{written:?}");
    assert!(!written.iter().any(|path| path.starts_with(".venv")), "{written:?}");
}

#[test]
fn vim_merges_in_each_of_its_ways_to_save() {
    for setting in ["backupcopy=no", "backupcopy=yes", "backupcopy=auto", "nowritebackup"] {
        let room = Room::with(&[(F, BASE)]);
        let [alice] = room.join(["alice"]);
        // Bob saves while the file is in her buffer. `y` answers vim's warning of that.
        let script = format!(
            "set backupskip= {setting}\nedit {F}\ncall append(0, \"import {{ db }} from './db'\")
            call system('agentroom exec --agent bob -- cp ../bob {F}')\ncall test_feedinput('y')\nw\nq\n"
        );
        std::fs::write(room.root.join("bob"), BOB).unwrap();
        alice.call(json!(["sh", "vim -N -u NONE -i NONE -es", script]));
        assert_eq!(room.text(F), BOTH, "{setting}");
        assert_eq!(room.sh("ls -A"), "server.ts\n", "{setting}");
        assert_eq!(
            room.logged("write", &["agent", "path"]),
            ["bob server.ts", "alice server.ts"],
            "{setting}"
        );
    }
}

#[test]
fn rsync_copies_in_and_out_and_then_finds_nothing_to_do() {
    let room = Room::with(&[]);
    let script = "mkdir -p ../source/deep/er ../source/node_modules; cd ../source
        seq 9999 > deep/er/text; head -c 300000 /dev/urandom > binary; echo x > node_modules/x; : > empty; echo gone > gone
        echo 'exit 0' > tool; chmod 755 tool; echo r > sealed; chmod 444 sealed; ln -s deep/er link; ln binary twin
        find . -exec touch -hd 2020-02-02 {} +
        copy() { rsync -aH --delete \"$@\" ./ ../mount/; rsync -aHci --delete ./ ../mount/; rsync -aHci --delete ./ ../project/; }
        copy; agentroom status ../mount > /dev/null
        sed -i s/500/five/ deep/er/text; rm gone; copy
        sed -i s/600/sixty/ deep/er/text; echo more >> binary; copy --inplace --no-whole-file
        rsync -aH ../mount/ ../back/; diff -r . ../back";
    // Putting a save in place moves the time of its folder.
    let differences = room.sh(script);
    assert!(differences.lines().all(|line| line.starts_with(".d..t")), "{differences}");
    assert_eq!(room.logged("delete", &["path"]), ["gone"]);
}

/// Starts Vite, and prints the module as it is served at first and after each reload.
const BROWSER: &str = "import { createServer } from 'vite'
    const server = await createServer({ logLevel: 'error', server: { host: '127.0.0.1', port: 0 } })
    await server.listen()
    const url = server.resolvedUrls.local[0]
    const show = async () => console.log(JSON.stringify(await (await fetch(url + 'main.js')).text()))
    const socket = new WebSocket(url.replace('http', 'ws') + '?token=' + server.config.webSocketToken, 'vite-hmr')
    const isWatched = () => Object.values(server.watcher.getWatched()).flat().includes('main.js')
    while (!isWatched() || socket.readyState !== WebSocket.OPEN) await new Promise((go) => setTimeout(go, 20))
    socket.onmessage = ({ data }) => JSON.parse(data).type === 'full-reload' && show()
    await show()
    setTimeout(process.exit, 60000)";

#[test]
fn a_vite_dev_server_reloads_on_a_teammates_save() {
    let start = "console.log('start')\n";
    let room = Room::with(&[
        ("package.json", include_str!("../vite/package.json")),
        ("package-lock.json", include_str!("../vite/package-lock.json")),
        ("index.html", "<script type=module src=/main.js></script>\n"),
        ("main.js", start),
    ]);
    // npm's own environment says how it reaches its registry.
    succeed(
        Command::new("npm")
            .args(["ci", "--no-audit", "--no-fund", "--prefer-offline"])
            .current_dir(&room.mount),
    );
    let [alice, bob] = room.join(["alice", "bob"]);
    let mut node = room.command("node");
    node.args(["--experimental-websocket", "--no-warnings", "--input-type=module", "-e", BROWSER]);
    let mut browser = node.stdout(Stdio::piped()).spawn().unwrap();
    let mut pages = BufReader::new(browser.stdout.take().unwrap()).lines().map_while(Result::ok);
    let mut shows =
        |words: &[&str]| pages.any(|page| words.iter().all(|word| page.contains(&format!("'{word}'"))));

    assert!(shows(&["start"]));
    bob.write("main.js", &format!("console.log('bob')\n{start}"));
    assert!(shows(&["bob", "start"]));
    // Vite's watcher drops a change that follows another within 50 ms, also on a disk.
    std::thread::sleep(std::time::Duration::from_millis(200));
    alice.write_as("rename", "main.js", &format!("{start}console.log('alice')\n"));
    assert!(shows(&["bob", "start", "alice"]));
    browser.kill().unwrap();
    browser.wait().unwrap();
}
