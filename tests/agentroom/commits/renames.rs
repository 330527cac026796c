//! Edits keep their authors when files are moved about.

use super::*;
use crate::support::{assert_has, eventually};

fn with_code() -> Room {
    Room::prepared(&format!("mkdir src lib; mv a src/a.py; sed s/old/other/ b > lib/a.py; {COMMIT_ALL}"))
        .mounted()
}

fn committed(room: &Room, path: &str) -> String {
    room.sh(&format!("git show HEAD:{path}"))
}

#[test]
fn a_file_that_leaves_a_shim_behind_keeps_its_authors() {
    for mover in ["git mv", "mv"] {
        let room = with_code();
        room.by("bob", "sed -i 's/3 old/3 bob/' src/a.py");
        room.by("alice", &format!("{mover} src/a.py src/core.py; echo shim > src/a.py"));
        room.commit("bob", "");
        assert_eq!(room.sh("git show --format= --name-only"), "src/a.py\n");
        assert_eq!(committed(&room, "src/a.py"), lines(&[(3, "bob")]));
        room.commit("alice", "");
        assert_eq!(room.sh("git status --porcelain"), "");
    }
}

#[test]
fn a_file_that_takes_a_deleted_ones_place_keeps_its_authors() {
    let room = with_code();
    room.by("bob", "sed -i 's/3 old/3 bob/' src/a.py");
    room.by("alice", "rm lib/a.py; mv src/a.py lib/a.py");
    room.commit("bob", "");
    assert_eq!(committed(&room, "src/a.py"), lines(&[(3, "bob")]));
    room.commit("alice", "");
    assert_eq!(room.sh("git status --porcelain"), "");
}

#[test]
fn an_undo_brings_back_a_file_whose_place_was_taken() {
    for replace in ["rm lib/a.py; mv src/a.py lib/a.py", "rm -r lib; mv src lib"] {
        let room = with_code();
        room.by("bob", "sed -i 's/3 old/3 bob/' src/a.py");
        room.by("alice", replace);
        for _ in 0..2 {
            room.cli(&["restore", "--undo", "--agent", "alice"]);
            assert_eq!(room.sh("git status --porcelain"), " M src/a.py\n", "{replace}");
        }
        room.cli(&["restore", "--undo", "--agent", "bob"]);
        assert_eq!(room.sh("git status --porcelain"), "", "{replace}");
    }
}

#[test]
fn a_new_file_is_committed_beside_its_neighbours() {
    let room = with_code();
    room.by("bob", "mkdir src/deep; echo new | tee src/new.py > src/deep/new.py");
    room.by("alice", "git mv src core");
    room.commit("bob", "");
    assert_eq!(room.sh("git show --format= --name-only"), "src/deep/new.py\nsrc/new.py\n");
    room.commit("alice", "");
    room.by("bob", "echo later > core/later.py");
    room.commit("bob", "");
    assert_eq!(room.sh("git status --porcelain"), "");
}

#[test]
fn files_without_lines_keep_their_authors_through_a_stash() {
    let room = Room::prepared(&format!("printf 'x\\0y' | tee image > gone; {COMMIT_ALL}")).mounted();
    room.by("bob", "printf 'x\\0z' > image; ln -s a link; touch empty; rm gone a; git rm -q b");
    // Within a second, a file that goes and comes back has never been away.
    room.sh("sleep 1.2; git stash -qu; sleep 1.2; git stash pop -q");
    assert_eq!(room.sh("agentroom try --agent user -- ls"), "a\nb\ngone\nimage\n");
    room.commit("bob", "");
    assert_eq!(room.sh("git status --porcelain"), "");
}

#[test]
fn a_stale_save_over_a_shim_is_an_overlap_that_can_be_settled() {
    let edited = lines(&[(3, "bob")]);
    for (keep, wanted) in [("alice", format!("shim\n{edited}")), ("bob", edited.clone())] {
        let room = with_code();
        let [bob] = room.join(["bob"]);
        bob.look("src/a.py");
        room.by("alice", "mv src/a.py src/core.py; echo shim > src/a.py");
        bob.write("src/a.py", &edited);
        assert_has(&room.cli(&["status"]), "alice had renamed it to src/core.py");
        room.cli(&["resolve", &room.events("overlap")[0]["seq"].to_string(), "--keep", keep]);
        assert_eq!(room.sh("cat src/*.py"), wanted);
    }
}

#[test]
fn a_folder_may_leave_a_link_behind() {
    let room = with_code();
    room.by("alice", "mv src core; ln -s core src");
    assert_eq!(room.cli(&["try", "--all", "--", "cat", "src/a.py"]), lines(&[]));
    room.commit("alice", "");
    assert_eq!(room.sh("git status --porcelain; git ls-files"), "b\ncore/a.py\nlib/a.py\nsrc\n");
}

#[test]
fn a_file_that_a_link_replaced_comes_back_with_its_mode() {
    for replace in ["ln -sf b a", "rm a; ln -s b a; rm a"] {
        let room = Room::prepared("chmod 600 a").mounted();
        room.by("alice", replace);
        room.cli(&["restore", "--undo", "--agent", "alice"]);
        assert_eq!(room.sh("stat -c %a a"), "600\n", "{replace}");
    }
}

#[test]
fn a_file_that_was_away_for_a_while_keeps_its_authors() {
    let room = Room::with_lines();
    room.by("alice", "sed -i '2a alice' a");
    room.by("bob", "mv a ~/away");
    eventually("the delete is logged", || !room.events("delete").is_empty());
    room.by("bob", "mv ~/away a; sed -i 's/8 old/8 bob/' a");
    room.commit("bob", "");
    assert_eq!(committed(&room, "a"), lines(&[(8, "bob")]));
    room.commit("alice", "");
    assert_eq!(room.sh("git status --porcelain"), "");
}
