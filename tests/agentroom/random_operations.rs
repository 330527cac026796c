//! Alone, an agent has an ordinary disk: the same seeded operations give the same results in the
//! mount and in a real folder.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use rustix::fs::{CWD, RenameFlags};

use crate::support::Room;

const NAMES: [&str; 10] =
    ["a", "b", "c.txt", "d", "d/a", "d/e", "d/e/b", "x.log", "node_modules", "node_modules/a"];

fn text(rng: &mut Rng) -> Vec<u8> {
    let lines: [&[u8]; 7] = [b"one\n", b"two(1)\n", b"two(2)\r\n", b"\n", b"}", b"caf\xe9\n", b"\0"];
    let most = if rng.u8(..8) == 0 { lines.len() } else { lines.len() - 1 };
    (0..rng.usize(..6)).flat_map(|_| lines[rng.usize(..most)]).copied().collect()
}

/// Does one operation, and describes it and its outcome.
fn operate(rng: &mut Rng, root: &Path) -> String {
    let [name, other] = [(); 2].map(|()| NAMES[rng.usize(..NAMES.len())]);
    let (path, second, data, offset) = (root.join(name), root.join(other), text(rng), rng.u64(..12));
    let open =
        |append: bool| File::options().read(!append).write(true).append(append).create(append).open(&path);
    let rename = |flags| Ok(rustix::fs::renameat_with(CWD, &path, CWD, &second, flags)?);
    let mut read = Vec::new();
    let (what, result): (&str, io::Result<()>) = match rng.u8(..20) {
        0..4 => ("write", fs::write(&path, &data)),
        4 | 5 => ("append", open(true).and_then(|mut file| file.write_all(&data))),
        6 => ("patch", open(false).and_then(|file| file.write_all_at(&data, offset))),
        7 => ("resize", open(false).and_then(|file| file.set_len(offset))),
        8 | 9 => ("rename", rename(RenameFlags::empty())),
        10 => ("exchange", rename(RenameFlags::EXCHANGE)),
        11 => ("unlink", fs::remove_file(&path)),
        12 | 13 => ("mkdir", fs::create_dir(&path)),
        14 => ("rmdir", fs::remove_dir(&path)),
        15 if offset < 4 => ("link", fs::hard_link(&path, &second)),
        15 if offset < 7 => ("symlink", std::os::unix::fs::symlink("a", &path)),
        15 => ("chmod", fs::set_permissions(&path, PermissionsExt::from_mode(0o700 + offset as u32))),
        16 => (
            "rename while writing",
            File::create(&path).and_then(|mut file| {
                file.write_all(&data)?;
                let renamed = rename(RenameFlags::empty());
                file.write_all(b"end\n").and(renamed)
            }),
        ),
        17 => (
            "write, sync, read",
            open(false).and_then(|mut file| {
                file.write_all(&data).and_then(|()| file.sync_data()).and_then(|()| file.write_all(&data))?;
                fs::read(&path).map(|bytes| read = bytes)
            }),
        ),
        _ => ("read", fs::read(&path).map(|bytes| read = bytes)),
    };
    format!("{what} {name} {other}: {:?} {}", result.map_err(|error| error.kind()), read.escape_ascii())
}

fn tree(root: &Path) -> BTreeMap<PathBuf, String> {
    let (mut found, mut folders) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let meta = path.symlink_metadata().unwrap();
            let content = if meta.is_file() {
                format!("{} {}", meta.len(), fs::read(&path).unwrap().escape_ascii())
            } else {
                String::new()
            };
            let facts =
                format!("{:o} {} {:?} {content}", meta.mode(), meta.nlink(), fs::read_link(&path).ok());
            found.insert(path.strip_prefix(root).unwrap().into(), facts);
            folders.extend(meta.is_dir().then_some(path));
        }
    }
    found
}

#[test]
fn one_agent_gets_the_same_tree_as_in_a_real_folder() {
    let setting = |name, usual: u64| std::env::var(name).map_or(usual, |value| value.parse().unwrap());
    let first = setting("FIRST_SEED", 0);
    for seed in first..first + setting("SEEDS", 20) {
        let room = Room::with(&[]);
        let real = room.root.join("real");
        fs::create_dir(&real).unwrap();
        let (mut rng, mut story) = (Rng::with_seed(seed), format!("seed {seed}\n"));
        for _ in 0..250 {
            let wanted = operate(&mut rng.clone(), &real);
            story += &format!("{wanted}\n");
            assert_eq!(operate(&mut rng, &room.mount), wanted, "{story}");
            match rng.u8(..30) {
                // Ends the wait for further steps of a save.
                0 => drop(room.cli(&["status"])),
                1 | 2 => assert_eq!(tree(&room.mount), tree(&real), "{story}"),
                _ => {}
            }
        }
        assert_eq!(tree(&room.mount), tree(&real), "{story}");
        assert_eq!(["merge", "overlap"].map(|kind| room.events(kind).len()), [0, 0], "{story}");
        assert_eq!(tree(&room.project), tree(&real), "{story}");
    }
}

#[test]
fn a_file_that_is_rotated_into_an_ignored_name_is_a_file_of_its_own() {
    let room = Room::with(&[("written", "one\n"), ("linked", "one\n"), ("moved", "one\n")]);
    let at = |name: &str| room.mount.join(name);
    let append = |name| File::options().append(true).open(at(name)).unwrap().write_all(b"late\n").unwrap();
    for name in ["written", "linked", "moved"] {
        fs::rename(at(name), at("x.log")).unwrap();
        fs::write(at(name), "new\n").unwrap();
        match name {
            "linked" => fs::hard_link(at("x.log"), at("y.log")).unwrap(),
            "moved" => fs::rename(at("x.log"), at("y.log")).unwrap(),
            _ => append("x.log"),
        }
        if at("y.log").exists() {
            append("y.log");
        }
        for log in ["x.log", "y.log"].map(at).iter().filter(|log| log.exists()) {
            fs::remove_file(log).unwrap();
        }
        room.cli(&["status"]);
        assert_eq!(fs::read_to_string(at(name)).unwrap(), "new\n", "{name}");
    }
}

#[test]
fn what_was_edited_in_an_ignored_folder_is_no_change_behind_the_mount() {
    let room = Room::with(&[("lib/a", "one\n"), ("lib/b", "one\n")]);
    room.sh("echo two | tee -a lib/a lib/b; mv lib node_modules");
    room.sh("echo three >> node_modules/a; rm node_modules/b; mv node_modules lib");
    room.sh("echo new | tee lib/a lib/b");
    assert_eq!([room.text("lib/a"), room.text("lib/b")], ["new\n"; 2]);
    assert_eq!(["merge", "overlap"].map(|kind| room.events(kind).len()), [0, 0]);
}
