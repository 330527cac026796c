//! What development tools expect of a filesystem.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::scope;

use rustix::fs::{CWD, RenameFlags, XattrFlags, renameat_with};
use serde_json::json;

use crate::support::sample::*;
use crate::support::{Room, assert_has, eventually};

#[test]
fn readers_see_whole_versions_only() {
    let versions = [0, 1, 2].map(|n| format!("// version {n}\n").repeat(400 + 900 * n));
    let room = Room::with(&[(F, &versions[0])]);
    let [alice] = room.join(["alice"]);
    let (path, is_done) = (room.mount.join(F), AtomicBool::new(false));
    let by_size = || {
        let file = File::open(&path).unwrap();
        let mut bytes = vec![0; file.metadata().unwrap().len() as usize];
        file.read_exact_at(&mut bytes, 0).unwrap();
        bytes
    };
    let by_sendfile = || {
        let (file, copy) = (File::open(&path).unwrap(), tempfile::NamedTempFile::new().unwrap());
        while rustix::fs::sendfile(&copy, &file, None, 1 << 20).unwrap() > 0 {}
        fs::read(copy).unwrap()
    };
    let readers: [&(dyn Fn() -> Vec<u8> + Sync); 3] = [&|| fs::read(&path).unwrap(), &by_size, &by_sendfile];
    scope(|threads| {
        for read in readers {
            threads.spawn(|| {
                while !is_done.load(Ordering::Relaxed) {
                    let bytes = read();
                    assert!(
                        versions.iter().any(|version| version.as_bytes() == bytes),
                        "a torn read of {} bytes",
                        bytes.len()
                    );
                }
            });
        }
        let saves = (0..150).map(|n| {
            alice.try_call(json!([
                "write",
                F,
                versions[n % 3],
                if n % 4 == 0 { "rename" } else { "truncate" }
            ]))
        });
        let saves: Result<Vec<_>, _> = saves.collect();
        is_done.store(true, Ordering::Relaxed);
        saves.unwrap();
    });
}

#[test]
fn an_open_reader_keeps_its_version_and_follows_appends() {
    let room = Room::with(&[(F, BASE), ("out.txt", "one\n")]);
    let [mut reader, mut follower] = [F, "out.txt"].map(|path| File::open(room.mount.join(path)).unwrap());
    let rest = |file: &mut File| std::io::read_to_string(file).unwrap();
    assert_eq!(rest(&mut follower), "one\n");
    room.sh(&format!("echo new > {F}; echo two >> out.txt; ls"));
    assert_eq!([room.text(F), rest(&mut reader), rest(&mut follower)], ["new\n", BASE, "two\n"]);
}

#[test]
fn a_merge_keeps_number_mode_and_attributes_and_moves_the_time() {
    let room = Room::with(&[(F, BASE)]);
    let [alice, bob] = room.join(["alice", "bob"]);
    let path = room.mount.join(F);
    room.sh(&format!("chmod 750 {F}; touch -d 2001-01-01 {F}"));
    rustix::fs::setxattr(&path, "user.colour", b"red", XattrFlags::CREATE).unwrap();
    let before = path.metadata().unwrap();
    bob.write(F, BOB);
    alice.call(json!([
        "sh",
        format!("cat > ../old; touch -r {F} -d 2001-01-01 ../old; cp --preserve=timestamps ../old {F}"),
        ALICE
    ]));
    let (after, mut colour) = (path.metadata().unwrap(), [0; 3]);
    rustix::fs::getxattr(&path, "user.colour", &mut colour).unwrap();
    assert_eq!(
        (room.text(F).as_str(), after.ino(), after.mode(), &colour),
        (BOTH, before.ino(), before.mode(), b"red")
    );
    assert!(after.mtime() > before.mtime());
    assert_eq!(room.sh("cp -p ../old copy; date -r copy +%F"), "2001-01-01\n");
}

#[test]
fn rename_honours_its_flags() {
    let room = Room::with(&[("a", "one\n"), ("b", "two\n"), ("dir/c", "three\n")]);
    let rename = |from: &str, to: &str, flags| {
        renameat_with(CWD, room.mount.join(from), CWD, room.mount.join(to), flags)
    };
    assert_eq!(rename("a", "b", RenameFlags::NOREPLACE), Err(rustix::io::Errno::EXIST));
    rename("a", "b", RenameFlags::EXCHANGE).unwrap();
    rename("a", "dir", RenameFlags::EXCHANGE).unwrap();
    assert_eq!(room.sh("cat b dir a/c; echo new > dir; cat dir"), "one\ntwo\nthree\nnew\n");
}

#[test]
fn hard_links_are_one_file() {
    let room = Room::with(&[("a", "one\n")]);
    let [alice, bob] = room.join(["alice", "bob"]);
    alice.sh("cat a; ln a b; cat b");
    bob.sh("echo two > a; echo three >> b");
    assert_eq!(alice.sh("grep -h . a b; stat -c %h a; test a -ef b"), "two\nthree\ntwo\nthree\n2\n");
    assert_eq!(bob.sh("rm a; echo four > b; cat b; stat -c %h b"), "four\n1\n");
    assert!(room.logged("write", &["agent"]).iter().all(|agent| agent != "outside"));
}

#[test]
fn locks_exclude_across_agents_and_saves() {
    let room = Room::with(&[("counter", "0\n")]);
    let agents = room.join(["a", "b", "c"]);
    let add_one = r#"perl -e 'for (1..30) { open F, "+<", "counter"; flock F, 2; $n = <F>; seek F, 0, 0; print F $n + 1, "\n"; close F }'"#;
    scope(|threads| agents.iter().for_each(|agent| drop(threads.spawn(|| agent.sh(add_one)))));
    assert_eq!(room.text("counter"), "90\n");

    let held = File::open(room.mount.join("counter")).unwrap();
    agents[0].write("counter", "saved meanwhile\n");
    held.lock().unwrap();
    assert_eq!(
        agents[1]
            .sh("flock -n counter true || echo refused; timeout 0.2 flock counter true || echo interrupted"),
        "refused\ninterrupted\n"
    );
    drop(held);
    assert_eq!(agents[1].sh("flock -w 5 counter echo granted"), "granted\n");
}

#[test]
fn sqlite_in_wal_mode_works_from_two_agents_wherever_it_lies() {
    let room = Room::with(&[]);
    let agents = room.join(["alice", "bob"]);
    let sqlite = |script: &str| {
        format!(
            "python3 -c \"import sqlite3; db = sqlite3.connect('data.store', 30, isolation_level=None)\n{script}\""
        )
    };
    room.sh(&sqlite("db.execute('pragma journal_mode=wal'); db.execute('create table t(x)')"));
    let insert = sqlite("for n in range(150): db.execute('insert into t values (?)', [n])");
    scope(|threads| agents.iter().for_each(|agent| drop(threads.spawn(|| agent.sh(&insert)))));
    let check = "print(*db.execute('select count(*) from t').fetchone(), *db.execute('pragma integrity_check').fetchone())";
    assert_eq!(room.sh(&sqlite(check)), "300 ok\n");
}

#[test]
fn two_who_open_a_new_file_before_either_maps_it_share_their_maps() {
    let room = Room::with(&[]);
    let script = r#"
import mmap, os, subprocess, sys
file = os.open("new.shm", os.O_RDWR | os.O_CREAT)
if sys.argv[1] == "first":
    second = subprocess.Popen(["agentroom", "exec", "--agent", "bob", "--", *sys.orig_argv[:-1], "second"], stdin=-1, stdout=-1)
    second.stdout.readline()
    os.ftruncate(file, 4096)
    shared = mmap.mmap(file, 4096)
    shared[0] = 7
    print(second.communicate(b"go\n")[0].decode(), end="")
else:
    print("open", flush=True)
    input()
    print(mmap.mmap(file, 4096)[0])
"#;
    assert_eq!(crate::support::succeed(room.command("python3").args(["-c", script, "first"])), "7\n");
}

#[test]
fn a_shared_map_is_shared() {
    let room = Room::with(&[("text", "aaaa\n")]);
    let [alice, bob] = room.join(["alice", "bob"]);
    let map = |script: &str| {
        format!(
            "python3 -c \"import mmap, time; f = open('text', 'r+b'); m = mmap.mmap(f.fileno(), 0)\n{script}\""
        )
    };
    scope(|threads| {
        threads.spawn(|| {
            alice
                .sh(&map("m[0] = ord('A'); open('../mapped', 'w')\nwhile m[1] != ord('B'): time.sleep(0.01)"))
        });
        eventually("alice has mapped the file", || room.root.join("mapped").exists());
        bob.sh(&map("assert m[0] == ord('A'); m[1] = ord('B')"));
    });
    assert_eq!(room.text("text"), "ABaa\n");
}

#[test]
fn an_unlinked_file_lives_on_for_its_writer() {
    let room = Room::with(&[]);
    let path = room.mount.join("scratch");
    let mut file = File::options().read(true).write(true).create_new(true).open(&path).unwrap();
    fs::remove_file(&path).unwrap();
    file.write_all(b"data").unwrap();
    let mut again = String::new();
    File::open(format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&file)))
        .unwrap()
        .read_to_string(&mut again)
        .unwrap();
    drop(file);
    assert_eq!((again.as_str(), room.sh("ls").as_str(), room.events("write").len()), ("data", "", 0));
}

#[test]
fn large_folders_list_and_empty() {
    let room = Room::with(&[]);
    room.sh(
        "mkdir node_modules src; seq 3000 | (cd node_modules; xargs touch); seq 500 | (cd src; xargs touch)",
    );
    assert_eq!(room.sh("ls node_modules | sort -u | wc -l; find src -type f | wc -l"), "3000\n500\n");
    assert_eq!(room.sh("rm -r node_modules src; ls -A"), "");
}

#[test]
fn programs_pipes_links_and_disk_space_work() {
    let room = Room::with(&[]);
    let script = r"printf '#!/bin/sh\necho ran\n' > run; chmod +x run; ./run; cp /bin/echo say; ./say said
        mkfifo pipe; echo piped > pipe & cat pipe; ln -s run link; readlink link; truncate -s 2 link; cat run";
    assert_eq!(room.sh(script), "ran\nsaid\npiped\nrun\n#!");
    assert_eq!(room.sh("stat -f -c %b ."), room.sh("stat -f -c %b ../project"));
}

#[test]
fn it_mounts_over_the_project_in_the_background() {
    let room = Room::unmounted(&[(F, BASE)]).over_itself();
    // The shell stays below the mount, and `exec` still leads into it.
    let greeting =
        room.sh(&format!("agentroom mount --detach; agentroom exec --agent a -- sh -c 'echo x >> {F}'"));
    assert_has(&greeting, "cd \"$PWD\"");
    assert_eq!(room.logged("write", &["agent"]), ["a"]);
    assert_has(&room.cli(&["unmount"]), "Unmounted");
    assert_has(&room.refusal(&["status"]), "is not in a room");
    assert_eq!((room.sh("ls -A"), room.text(F)), (format!("{F}\n"), format!("{BASE}x\n")));
}

#[test]
fn the_selftest_passes() {
    let report = Room::unmounted(&[]).cli(&["selftest"]);
    assert_eq!(report.lines().filter(|line| line.starts_with("ok ")).count(), 4, "{report}");
}
