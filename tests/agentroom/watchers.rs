//! File watchers see a save once it can be read.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::Room;
use crate::support::sample::*;

/// Prints the file's length whenever that has changed at an event.
const WATCHER: &str = "const fs = require('fs'); let last = fs.statSync('server.ts').size
    fs.watch(process.argv[1], () => { const now = fs.readFileSync('server.ts').length; if (now !== last) console.log(last = now) })
    setTimeout(process.exit, 30000); console.log('watching')";

#[test]
fn a_watch_on_the_folder_or_the_file_hears_of_every_save() {
    for watched in [".", F] {
        let room = Room::with(&[(F, BASE)]);
        let [alice, bob] = room.join(["alice", "bob"]);
        let mut watcher =
            room.command("node").args(["-e", WATCHER, watched]).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(watcher.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert_eq!(lines.next().unwrap(), "watching");
        let mut hear = |text: &str| {
            assert!(lines.any(|line| line == text.len().to_string()), "{watched} missed {text:?}")
        };
        bob.write(F, BOB);
        hear(BOB);
        alice.write(F, ALICE);
        hear(BOTH);
        std::fs::write(room.project.join(F), "outside\n").unwrap();
        hear("outside\n");
        watcher.kill().unwrap();
        watcher.wait().unwrap();
    }
}
