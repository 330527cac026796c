//! Opens that race with each other. No program may see the `ESTALE` that sends an open to another node.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::thread::scope;

use crate::support::Room;

/// Each of four processes appends a hundred lines, which start with `prefix`.
fn appends(prefix: &str, path: &str) -> String {
    format!(
        "exec 2>&1; for p in 1 2 3 4; do (for n in $(seq 100); do echo {prefix}$p-$n >> {path}; done) & done; wait"
    )
}

#[track_caller]
fn assert_distinct_lines(text: &str, count: usize) {
    assert_eq!(text.lines().count(), count);
    assert_eq!(text.lines().collect::<BTreeSet<_>>().len(), count);
}

#[test]
fn one_agents_parallel_appends_all_land() {
    let room = Room::with(&[("old.txt", ""), ("linked.txt", "")]);
    let [alice] = room.join(["alice"]);
    alice.sh("ln linked.txt other-name.txt; ln -s old.txt link");
    for path in ["link", "new.txt", "plain.log", "other-name.txt"] {
        assert_eq!(alice.sh(&appends("", path)), "", "{path}");
        assert_distinct_lines(&room.text(path), 400);
    }
}

#[test]
fn two_agents_parallel_appends_all_land() {
    let room = Room::with(&[("f.txt", "")]);
    let [alice, bob] = room.join(["alice", "bob"]);
    scope(|threads| {
        threads.spawn(|| assert_eq!(alice.sh(&appends("a", "f.txt")), ""));
        threads.spawn(|| assert_eq!(bob.sh(&appends("b", "f.txt")), ""));
    });
    assert_distinct_lines(&room.text("f.txt"), 800);
}

type Use = fn(&Path) -> io::Result<()>;

const USES: [(&str, Use); 8] = [
    ("read", |path| fs::read(path).map(drop)),
    ("stat", |path| fs::metadata(path).map(drop)),
    ("rewrite", |path| fs::write(path, "new\n")),
    ("append", |path| File::options().append(true).create(true).open(path)?.write_all(b"more\n")),
    ("update", |path| File::options().read(true).write(true).open(path)?.write_all(b"n")),
    ("lock", |path| File::options().read(true).write(true).open(path)?.lock()),
    ("lock to read", |path| File::open(path)?.lock_shared()),
    ("rename over", |path| {
        let temporary = path.with_file_name(format!("{}.tmp", fastrand::u64(..)));
        fs::write(&temporary, "renamed\n")?;
        fs::rename(temporary, path)
    }),
];

/// Has two threads use the file in each way at once, and returns the errors.
fn errors_of_all_uses(path: &Path, uses: &[(&'static str, Use)]) -> Vec<(&'static str, ErrorKind)> {
    let repeat = |&(name, use_it): &(&'static str, Use)| {
        let failures = (0..60).filter_map(|_| use_it(path).err());
        failures.map(|error| (name, error.kind())).collect::<Vec<_>>()
    };
    scope(|threads| {
        let running: Vec<_> =
            uses.iter().chain(uses).map(|kind| threads.spawn(move || repeat(kind))).collect();
        running.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn threads_open_one_file_in_every_way_at_once() {
    let room = Room::with(&[("f.txt", "old\n"), ("plain.log", "old\n")]);
    for name in ["f.txt", "plain.log"] {
        assert_eq!(errors_of_all_uses(&room.mount.join(name), &USES), [], "{name}");
    }
}

#[test]
fn a_file_that_is_deleted_meanwhile_is_at_worst_not_found() {
    let room = Room::with(&[("f.txt", "old\n"), ("plain.log", "old\n")]);
    let mut uses = USES.to_vec();
    uses.push(("delete", |path| fs::remove_file(path)));
    for name in ["f.txt", "plain.log"] {
        let mut errors = errors_of_all_uses(&room.mount.join(name), &uses);
        // One that creates the file if need be has no excuse.
        errors.retain(|&(name, kind)| kind != ErrorKind::NotFound || ["rewrite", "append"].contains(&name));
        assert_eq!(errors, [], "{name}");
    }
}
