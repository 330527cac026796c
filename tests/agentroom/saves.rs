//! Which version a save starts from, and which steps are one save.

use std::fs;
use std::io::Write;
use std::thread::{scope, sleep};

use serde_json::json;

use crate::support::sample::*;
use crate::support::{Agent, Room, THINK, assert_has, eventually};

/// Alice has seen the file, and Bob has changed it since.
fn stale() -> (Room, Agent, Agent) {
    let room = Room::with_git(&[(F, BASE)]);
    let [alice, bob] = room.join(["alice", "bob"]);
    alice.look(F);
    bob.write(F, BOB);
    (room, alice, bob)
}

#[test]
fn every_way_to_save_is_one_merged_save_of_the_target() {
    let scripts = [
        "cat > $f",
        "cat > t; mv t $f",
        "cat > t.swp; mv t.swp $f",
        "mv $f $f~; cat > $f; rm $f~",
        "rm $f; cat > $f",
        "cat > ../outside; cp ../outside $f",
        "cat > ../outside; mv ../outside $f",
        "{ cat > /dev/stdout; } > $f",
        "t=$(mktemp -p .); dd bs=9 count=1 status=none >> $t; cat >> $t; mv $t $f",
    ];
    for way in ["truncate", "rename", "overwrite", "backup", "unlink"].into_iter().chain(scripts) {
        let (room, alice, _bob) = stale();
        match way.contains(' ') {
            true => drop(alice.call(json!(["sh", format!("f={F}; {way}"), ALICE]))),
            false => alice.write_as(way, F, ALICE),
        }
        assert_eq!(room.text(F), BOTH, "{way}");
        assert_eq!(room.logged("write", &["agent", "path"]), ["bob server.ts", "alice server.ts"], "{way}");
        assert_eq!(room.logged("merge", &["agent", "with"]), [r#"alice ["bob"]"#], "{way}");
        assert_eq!(
            ["delete", "rename", "overwrite", "overlap"].map(|kind| room.events(kind).len()),
            [0; 4],
            "{way}"
        );
    }
}

#[test]
fn glances_do_not_let_a_save_undo_a_teammate() {
    let (room, alice, _bob) = stale();
    alice.sh(&format!("grep -r app .; git diff; head -n 99 {F}; cp {F} ../copy"));
    sleep(THINK);
    alice.read(F);
    alice.write(F, ALICE);
    assert_eq!(room.text(F), BOTH);
}

#[test]
fn a_look_lets_a_save_remove_a_teammates_line_and_that_is_logged() {
    let (room, alice, _bob) = stale();
    alice.read(F);
    sleep(THINK);
    alice.write(F, ALICE);
    assert_eq!(room.text(F), ALICE);
    assert_eq!(room.logged("overwrite", &["agent", "author"]), ["alice bob"]);
    room.sh(&room.logged("overwrite", &["restore"])[0]);
    assert_eq!(room.text(F), BOB);
}

#[test]
fn what_a_tool_only_carried_along_stays_unseen() {
    let edit = |alice: &Agent| alice.edit(F, "3000", "4000");
    let append = |alice: &Agent| drop(alice.sh(&format!("echo '// end' >> {F}")));
    let format = |alice: &Agent| drop(alice.sh(&format!("sed -i \"s/'/\\\"/g\" {F}")));
    let stash = |alice: &Agent| drop(alice.sh("git stash -q; git stash pop -q"));
    type Case<'a> = (&'a dyn Fn(&Agent), fn(&str) -> String);
    let cases: [Case; 4] = [
        (&edit, |text| text.replace("3000", "4000")),
        (&append, |text| format!("{text}// end\n")),
        (&format, |text| text.replace('\'', "\"")),
        (&stash, str::to_owned),
    ];
    for (tool, effect) in cases {
        let (room, alice, _bob) = stale();
        tool(&alice);
        assert_eq!(room.text(F), effect(BOB));
        alice.write(F, &effect(ALICE));
        assert_eq!(room.text(F), effect(BOTH));
    }
}

#[test]
fn a_tool_that_reads_and_writes_changes_what_it_read() {
    for script in ["sed -i /health/d $f", "sed -i.bak /health/d $f", "grep -v health $f > t && mv t $f"] {
        let (room, alice, _bob) = stale();
        alice.sh(&format!("f={F}; {script}"));
        assert_eq!(room.text(F), BASE, "{script}");
    }
}

#[test]
fn an_editors_old_buffer_merges_although_it_read_again() {
    let room = Room::with(&[(F, BASE)]);
    let [bob] = room.join(["bob"]);
    room.text(F);
    bob.write(F, BOB);
    room.text(F);
    fs::write(room.mount.join(F), ALICE).unwrap();
    assert_eq!(room.text(F), BOTH);
}

#[test]
fn a_stale_save_keeps_a_teammates_deletion_and_rewording() {
    let room = Room::with(&[(F, BASE)]);
    let [alice, bob] = room.join(["alice", "bob"]);
    bob.write(F, BOB);
    alice.look(F);
    let changed = |text: &str| text.replace("'/health'", "'/ready'").replace("\n\n", "\n");
    alice.write(F, &changed(BOB));
    bob.write(F, &format!("{BOB}done()\n"));
    assert_eq!(room.text(F), changed(BOB) + "done()\n");
}

#[test]
fn work_that_git_wiped_can_be_saved_again() {
    let room = Room::with_git(&[(F, BASE)]);
    let [alice, bob] = room.join(["alice", "bob"]);
    let work = BOB.replace("3000", "4000").replace("const app = express()", "let server");
    bob.write(F, &work);
    alice.sh("git reset -q --hard");
    assert_eq!(room.text(F), BASE);
    bob.write(F, &work);
    assert_eq!(room.text(F), work);
}

#[test]
fn a_draft_is_its_writers_alone_until_it_is_closed() {
    let room = Room::with(&[(F, BASE)]);
    let [bob] = room.join(["bob"]);
    let mut draft = fs::File::create(room.mount.join(F)).unwrap();
    assert_eq!((room.text(F).as_str(), bob.look(F).as_str()), ("", BASE));
    bob.write_as("rename", F, BOB);
    draft.write_all(ALICE.as_bytes()).unwrap();
    drop(draft);
    assert_eq!(bob.look(F), BOTH);
}

#[test]
fn a_file_that_stays_open_is_saved_on_sync_and_when_quiet() {
    let room = Room::with(&[]);
    let [bob] = room.join(["bob"]);
    let mut output = fs::File::create(room.mount.join("out.txt")).unwrap();
    output.write_all(b"one\n").unwrap();
    output.sync_all().unwrap();
    assert_eq!(bob.look("out.txt"), "one\n");
    output.write_all(b"two\n").unwrap();
    eventually("the second line shows", || bob.look("out.txt") == "one\ntwo\n");
}

#[test]
fn a_save_after_a_teammates_delete_or_rename_is_the_file_as_written() {
    for (script, moved_to) in
        [("rm -r src", "null"), ("mv src/a.ts b.ts", "b.ts"), ("mv src lib", "lib/a.ts")]
    {
        let room = Room::with(&[("src/a.ts", BASE)]);
        let [alice, bob] = room.join(["alice", "bob"]);
        alice.look("src/a.ts");
        bob.write("src/a.ts", BOB);
        bob.sh(script);
        alice.sh("mkdir -p src");
        alice.write("src/a.ts", ALICE);
        assert_eq!(room.text("src/a.ts"), ALICE);
        assert_eq!(
            room.logged("overlap", &["path", "removed_by", "moved_to"]),
            [format!("src/a.ts bob {moved_to}")]
        );
    }
}

#[test]
fn a_rename_takes_the_history_and_what_agents_saw_along() {
    let (room, alice, bob) = stale();
    bob.sh(&format!("mkdir src; git mv {F} src/main.ts"));
    room.cli(&["status"]);
    bob.sh("mv src lib");
    alice.write("lib/main.ts", ALICE);
    assert_eq!(room.text("lib/main.ts"), BOTH);
    assert_has(&room.cli(&["log", "lib/main.ts"]), "bob        write      server.ts");
    let first = room.logged("write", &["seq"]).remove(0);
    assert_eq!(["lib/main.ts", F].map(|path| room.cli(&["show", path, "--at", &first])), [BOB, BOB]);
    assert_eq!(room.cli(&["show", "lib/main.ts", "--at", "0"]), BASE);
}

#[test]
fn every_save_of_a_new_file_is_in_the_history() {
    let room = Room::with(&[]);
    room.sh("echo one > new.txt; echo two > new.txt; rm -f nothing");
    let shown: Vec<_> = room
        .logged("write", &["seq"])
        .iter()
        .map(|seq| room.cli(&["show", "new.txt", "--at", seq]))
        .collect();
    assert_eq!(shown, ["one\n", "two\n"]);
}

#[test]
fn changes_in_the_project_folder_are_saves_by_outside() {
    let room = Room::with(&[(F, BASE), ("gone.txt", "x\n")]);
    let [alice] = room.join(["alice"]);
    alice.sh(&format!("cat {F} gone.txt; test ! -e new.ts; sleep 0.05"));
    fs::write(room.project.join(F), BOB).unwrap();
    fs::write(room.project.join("new.ts"), BOB).unwrap();
    fs::remove_file(room.project.join("gone.txt")).unwrap();
    alice.write(F, ALICE);
    alice.write("new.ts", ALICE);
    assert_eq!([room.text(F), room.text("new.ts")], [BOTH, BOTH]);
    eventually("the mount lists what the folder has", || room.sh("ls") == "new.ts\nserver.ts\n");
    assert_eq!(room.logged("delete", &["agent", "path"]), ["outside gone.txt"]);
    assert_has(&room.logged("write", &["agent", "path"]).join("\n"), "outside server.ts");
}

#[test]
fn a_change_in_the_project_folder_right_after_a_rename_survives_a_stale_save() {
    let room = Room::with(&[("old.txt", "a\nb\nc\n")]);
    let [bob] = room.join(["bob"]);
    bob.sh("mv old.txt new.txt");
    fs::write(room.project.join("new.txt"), "a\nb\nc\noutside\n").unwrap();
    eventually("the mount shows the change", || room.text("new.txt").contains("outside"));
    bob.sh("sed -i '1i first' new.txt");
    bob.write("new.txt", "first\nsecond\na\nb\n");
    assert_eq!(room.text("new.txt"), "first\nsecond\na\nb\noutside\n");
}

#[test]
fn eight_agents_who_never_look_lose_nothing() {
    let styles = ["truncate", "rename", "overwrite", "unlink", "truncate", "rename", "unlink", "rename"];
    let section = |n: usize, lines: usize| {
        format!("// section {n}\n")
            + &(0..lines).map(|i| format!("const v{n}_{i} = {i}\n")).collect::<String>()
    };
    let file = |lines: &dyn Fn(usize) -> usize| (0..8).map(|n| section(n, lines(n))).collect::<String>();
    let room = Room::with(&[(F, &file(&|_| 0))]);
    let agents = room.join(["a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7"]);
    scope(|threads| {
        for (me, agent) in agents.iter().enumerate() {
            threads.spawn(move || {
                for lines in 1..=20 {
                    // As on a disk, a teammate's unlink can make one's own unlink or open miss the file.
                    let save = json!(["write", F, file(&|n| if n == me { lines } else { 0 }), styles[me]]);
                    while let Err(error) = agent.try_call(save.clone()) {
                        assert_has(&error, "ENOENT");
                    }
                }
            });
        }
    });
    assert_eq!(room.text(F), file(&|_| 20));
}

#[test]
fn appends_from_all_arrive() {
    let room = Room::with(&[]);
    let agents = room.join(["a", "b", "c"]);
    scope(|threads| {
        for agent in &agents {
            threads.spawn(|| agent.sh("for i in $(seq 40); do echo same >> NOTES.md; done"));
        }
    });
    assert_eq!(room.text("NOTES.md"), "same\n".repeat(120));
}

#[test]
fn an_append_that_reached_an_open_reader_is_not_repeated_by_its_save() {
    let room = Room::with(&[("list", "top\n")]);
    let [alice] = room.join(["alice"]);
    alice.sh(r#"python3 -c 'import os
def append(line): os.system(f"agentroom exec --agent bob -- sh -c \"echo {line} >> list; cat list\"")
with open("list") as file:
    append("read")
    text = file.read()
append("unread")
with open("list", "w") as file: file.write(text.replace("top", "top\nadded"))'"#);
    assert_eq!(room.text("list"), "top\nadded\nread\nunread\n");
}

#[test]
fn appends_that_an_open_reader_did_not_read_outlive_its_save() {
    let function = |name: &str| format!("\n\ndef {name}():\n    pass\n");
    for count in [1, 20] {
        let room = Room::with(&[("f.py", "import os\n")]);
        let [bob] = room.join(["bob"]);
        let file = fs::File::open(room.mount.join("f.py")).unwrap();
        let read = std::io::read_to_string(&file).unwrap();
        let names: Vec<String> = (0..count).map(|n| format!("bob{n}")).collect();
        names.iter().for_each(|name| bob.write_as("append", "f.py", &function(name)));
        fs::write(room.mount.join("f.py"), read.clone() + &function("user")).unwrap();
        let functions: String = names.iter().map(|name| function(name)).collect();
        assert_eq!(room.text("f.py"), read + &functions + &function("user"));
    }
}
