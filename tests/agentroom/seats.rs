//! More mountpoints of one room, each of which is one agent's.

use std::fs;
use std::path::Path;

use rustix::process::Signal;

use crate::support::sample::{ALICE, BASE, BOB, BOTH, F};
use crate::support::{BINARY, Room, assert_has, eventually, fail, require_root, succeed};

fn sh(room: &Room, folder: &Path, script: &str) -> String {
    succeed(room.command("bash").args(["-ec", script]).current_dir(folder))
}

fn in_container(room: &Room, seat: &Path, script: &str) -> std::process::Command {
    let container = room.container(seat);
    let mut command = room.command(&container[0]);
    command.args(&container[1..]).args(["--unshare-net", "bash", "-ec", script]);
    command
}

fn rooms() -> impl Iterator<Item = Room> {
    let flags: [&[&str]; 4] = [&[], &["--portable"], &["--like=macfuse"], &["--like=nfs"]];
    flags.into_iter().map(|flags| Room::unmounted(&[(F, BASE)]).flags(flags).mounted())
}

#[test]
fn stale_saves_through_seats_merge_and_show_everywhere_at_once() {
    for room in rooms() {
        let [alice, bob] = ["alice", "bob"].map(|name| room.seat(name));
        room.text(F);
        fs::write(bob.join(F), BOB).unwrap();
        fs::write(alice.join(F), ALICE).unwrap();
        for folder in [&room.mount, &bob, &alice] {
            assert_eq!(fs::read_to_string(folder.join(F)).unwrap(), BOTH);
        }
        assert_eq!(room.logged("write", &["agent"]), ["bob", "alice"]);
        let saves = "for p in 1 2 3 4; do (for n in $(seq 25); do echo $n > p$p; echo $p $n >> all; done) & done; wait";
        assert_eq!(sh(&room, &alice, &format!("exec 2>&1; {saves}; cat p?")), "25\n".repeat(4));
    }
}

#[test]
fn every_change_is_seen_at_once_in_every_other_mount() {
    let room = Room::with(&[(".gitignore", "*.log\n")]);
    let seat = room.seat("alice");
    // In a process of its own, since a child of another test would keep these files open for a moment.
    let script = "const [from, to] = process.argv.slice(1);
        for (let round = 1; round <= 100; round++) {
            const name = round % 2 ? '/a.txt' : '/b.log';
            const text = 'x'.repeat(round);
            assert(!fs.existsSync(to + name));
            fs.writeFileSync(from + name, 'first');
            assert.equal(fs.readFileSync(to + name, 'utf8'), 'first');
            fs.writeFileSync(from + name, text);
            assert.equal(fs.statSync(to + name).size, text.length);
            assert.equal(fs.readdirSync(to).length, 2);
            fs.mkdirSync(from + '/folder');
            fs.renameSync(from + name, from + '/folder' + name);
            assert.equal(fs.readFileSync(to + '/folder' + name, 'utf8'), text);
            fs.rmSync(from + '/folder', { recursive: true });
            assert.equal(fs.readdirSync(to).length, 1);
        }";
    for ends in [[&seat, &room.mount], [&room.mount, &seat]] {
        succeed(room.command("node").args(["-e", script]).args(ends));
    }
}

#[test]
fn a_lock_excludes_across_seats() {
    let room = Room::with(&[("count", "0\n")]);
    let seats = [room.seat("alice"), room.seat("bob"), room.mount.clone()];
    let count = "for n in $(seq 20); do flock count sh -c 'echo $(($(cat count) + 1)) > count'; done";
    std::thread::scope(|scope| seats.iter().for_each(|seat| drop(scope.spawn(|| sh(&room, seat, count)))));
    assert_eq!(room.text("count"), "60\n");
}

#[test]
fn a_watcher_in_one_seat_hears_of_a_save_in_another() {
    let room = Room::with(&[(F, BASE)]);
    let [alice, bob] = ["alice", "bob"].map(|name| room.seat(name));
    let save = format!("fs.writeFileSync('{}', 'new')", bob.join(F).display());
    let watch =
        format!("fs.watch('.', () => fs.readFileSync('{F}', 'utf8') == 'new' && process.exit()); {save}");
    succeed(room.command("timeout").args(["20", "node", "-e", &watch]).current_dir(alice));
}

#[test]
fn without_a_pid_a_removal_is_kept_and_comes_with_the_command_that_makes_it() {
    let room = Room::unmounted(&[(F, BASE)]).flags(&["--like=nfs"]).mounted();
    let [alice, bob] = room.join(["alice", "bob"]);
    bob.write(F, BOB);
    alice.look(F);
    alice.write(F, ALICE);
    assert_eq!(room.text(F), BOTH);
    let news = alice.tool("room_read", serde_json::json!({})).text;
    alice.sh(news.split('`').nth(1).unwrap_or_else(|| panic!("{news}")));
    assert_eq!(room.text(F), ALICE);
}

#[test]
fn commands_work_where_only_the_seat_is_visible_and_with_its_agents_rights() {
    let room = Room::with_git(&[("src/a.txt", "a\n")]);
    let seat = room.seat("boxed");
    let [_bob] = room.join(["bob"]);
    let work = "cd src; agentroom claim a.txt; echo b >> a.txt; agentroom say hello; agentroom status; agentroom blame /mnt/src/a.txt
        agentroom try -- cat a.txt; agentroom exec -- agentroom commit --agent boxed -m mine";
    assert_has(&succeed(&mut in_container(&room, &seat, work)), "boxed  b\na\nb\n");
    assert_eq!(room.logged("claim", &["agent", "path"]), ["boxed src/a.txt"]);
    assert_eq!(room.sh("git status --short; git log -1 --format=%s"), "mine\n");
    for command in [
        "unmount",
        "gc",
        "pause bob",
        "seat other /tmp",
        "exec --agent bob -- true",
        "exec --no-guard -- true",
    ] {
        assert_has(
            &fail(&mut in_container(&room, &seat, &format!("agentroom {command}"))),
            "this is the seat of boxed",
        );
    }
}

#[test]
fn a_container_that_sees_the_folder_beneath_finds_out() {
    require_root();
    let room = Room::with(&[(F, BASE)]);
    let seat = room.seat("boxed");
    // A bind that leaves out the mounts below is what an older mount namespace sees.
    let beneath = format!("mount --bind {} /mnt; cd /mnt/seat-boxed", room.root.display());
    let script = format!("{beneath}; ls; agentroom status || true; echo x > new || echo refused");
    let said = succeed(room.command("unshare").args(["-m", "bash", "-c", &format!("exec 2>&1; {script}")]));
    for part in ["THIS-IS-NOT-THE-ROOM.txt", "is the folder beneath a seat", "refused"] {
        assert_has(&said, part);
    }
    room.cli(&["unmount", seat.to_str().unwrap()]);
    assert_eq!(seat.read_dir().unwrap().count(), 0);
    fs::write(seat.join("ordinary"), "").unwrap();
    assert_eq!(room.logged("leave", &["agent"]), ["boxed"]);
}

#[test]
fn a_seat_returns_after_a_crash_unless_it_was_ended() {
    let room = Room::with(&[(F, BASE)]);
    let [alice, bob] = ["alice", "bob"].map(|name| room.seat(name));
    fs::write(alice.join(F), ALICE).unwrap();
    room.stop(Signal::KILL);
    let outside = |arguments: &[&str]| {
        let mut command = room.command(BINARY);
        command.current_dir("/").args(arguments).arg(&bob);
        command
    };
    assert_has(&fail(&mut outside(&["status"])), "has lost its daemon");
    assert_has(&succeed(&mut outside(&["unmount"])), "had outlived its room");
    room.start();
    assert_eq!(fs::read_to_string(alice.join(F)).unwrap(), ALICE);
    assert_eq!(bob.read_dir().unwrap().count(), 0);
    room.cli(&["unmount"]);
    assert_eq!(alice.read_dir().unwrap().count(), 0);
}

#[test]
fn the_seat_of_exec_ends_with_its_program() {
    let room = Room::with(&[("src/a", "")]);
    let place =
        sh(&room, &room.mount.join("src"), "agentroom exec --seat --agent alice -- sh -c 'echo x > a; pwd'");
    assert!(place.ends_with("/seats/alice/src\n"), "{place}");
    assert_eq!(room.logged("write", &["agent", "path"]), ["alice src/a"]);
    assert!(!Path::new(place.trim()).exists());
    room.sh("agentroom exec --seat --agent bob -- sh -c 'kill -9 $PPID' || true");
    eventually("the seat has ended", || room.json(&["status"])["seats"] == serde_json::json!([]));
}

#[test]
fn a_bad_seat_is_refused_with_its_cause() {
    let room = Room::with(&[("src/a", "")]);
    let [_bob] = room.join(["bob"]);
    let taken = room.seat("alice");
    let free = room.root.join("free");
    fs::create_dir(&free).unwrap();
    for (name, folder, cause) in [
        ("carol", room.home.clone(), "is not empty"),
        ("carol", room.mount.join("src"), "is inside the project"),
        ("carol", room.project.join("new"), "is inside the project"),
        ("carol", room.root.join("missing"), "does not exist"),
        ("carol", taken, "is a seat already"),
        ("alice", free.clone(), "alice has a seat already"),
        ("bob", free.clone(), "is in use"),
        ("user", free.clone(), "is reserved"),
    ] {
        assert_has(&room.refusal(&["seat", name, folder.to_str().unwrap()]), cause);
    }
    assert_eq!(free.read_dir().unwrap().count(), 0);
}

#[test]
fn a_mountpoint_that_apparmor_forbids_is_named_as_such() {
    let refusal = std::io::Error::other("fusermount3: mount failed: Permission denied");
    assert_has(mountd::platform::advice_on_refusal(&refusal), "AppArmor");
}

#[test]
fn without_pids_tools_and_git_lose_no_text_of_a_teammate() {
    for backend in ["--like=macfuse", "--like=nfs"] {
        for work in [
            "sed -i s/3000/4000/ $f",
            "cat $f; git show :$f > $f",
            "git reset -q --hard",
            "git stash -q; git stash pop -q || true",
        ] {
            let room = Room::unmounted(&[(F, BASE)]).committed().flags(&[backend]).mounted();
            let [alice, bob] = room.join(["alice", "bob"]);
            bob.write(F, BOB);
            alice.sh(&format!("f={F}; {work}"));
            let is_listed = || room.cli(&["status"]).contains("agentroom restore");
            assert!(
                room.text(F).matches("/health").count() == 1 || is_listed(),
                "{backend} {work}: {}",
                room.text(F)
            );
        }
    }
}
