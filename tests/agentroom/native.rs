//! `exec --native`: ignored folders straight from the disk.

use crate::support::{Room, assert_has, eventually, require_root};

#[test]
fn a_native_folder_is_the_one_that_teammates_have_and_all_else_merges() {
    require_root();
    let unmounted = || {
        Room::unmounted(&[
            ("a.txt", "a\n"),
            ("node_modules/old.js", "old\n"),
            (".gitignore", "node_modules\n"),
        ])
    };
    for room in [unmounted(), unmounted().over_itself(), unmounted().over_itself().of_a_normal_user()] {
        let room = room.committed().mounted();
        assert_eq!(room.sh("cat node_modules/old.js"), "old\n");
        let script =
            "for place in . node_modules target; do stat -f -c %T $place | grep -c fuse || true; done
            echo new > node_modules/old.js; echo b >> a.txt; agentroom try -- cat a.txt node_modules/old.js";
        let exec = [
            "exec",
            "--agent",
            "alice",
            "--native",
            "node_modules",
            "--native",
            "target",
            "--",
            "sh",
            "-ec",
            script,
        ];
        assert_eq!(room.cli(&exec), "1\n0\n0\na\nb\nnew\n");
        eventually("a teammate sees it", || room.sh("cat node_modules/old.js") == "new\n");
        assert_eq!(room.logged("write", &["agent", "path"]), ["alice a.txt"]);
        assert_eq!(room.sh("rm -r node_modules target; ls"), "a.txt\n");
    }
}

#[test]
fn a_folder_in_which_anything_merges_is_refused() {
    let room = Room::with_git(&[("src/a.txt", "a\n"), ("out/kept.txt", "k\n")]);
    room.sh("echo out > .gitignore");
    for folder in ["src", "out", ".", "missing"] {
        assert_has(&room.refusal(&["exec", "--native", folder, "--", "true"]), "git does not ignore all of");
    }
    assert_eq!(room.sh("ls"), "out\nsrc\n");
}
