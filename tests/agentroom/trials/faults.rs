//! Trials that cannot run, or not as usual.

use std::fs;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use super::FILES;
use crate::support::{Room, assert_has, eventually, require_root};

fn temporary_folders(room: &Room) -> usize {
    let all = fs::read_dir(room.state().join("trials")).unwrap();
    all.filter(|entry| entry.as_ref().unwrap().file_name().to_string_lossy().starts_with("run-")).count()
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let room = Room::with(&FILES);
    let refusal = |options: &[&str]| room.refusal(&[&["try"], options, &["--", "true"]].concat());
    assert_has(&refusal(&[]), "not in a git repository");
    room.sh("git init -q -b main");
    assert_has(&refusal(&[]), "no commit yet");
    room.sh("git add -A; git commit -qm start");
    assert_has(&refusal(&["--agent", "nobody"]), "nobody");
    assert_has(&room.sh("agentroom try -- no-such-program 2>&1 || echo $?"), "PATH.\n127");
    assert_has(&room.sh("agentroom try -- agentroom try -- true 2>&1 || true"), "inside `agentroom try`");
    room.sh_as("bob", "mkdir new; echo 'his own line' > new/f");
    assert_has(&room.sh("cd new; agentroom try --clean -- true 2>&1 || true"), "have the folder new");
    room.sh_as("alice", "sed -i s/own/other/ new/f");
    assert_has(&refusal(&["--agent", "alice"]), "by adding --agent alice --agent bob");
    room.sh("mkdir .git/rebase-merge");
    assert_has(&refusal(&[]), "a rebase is under way");
    assert_eq!(temporary_folders(&room), 0);
}

#[test]
fn signals_pass_through_and_a_kill_leaves_nothing_for_good() {
    let room = Room::with_git(&FILES);
    for (signal, code) in [(Signal::TERM, Some(5)), (Signal::KILL, None)] {
        let file = room.home.join(format!("pid{}", signal.as_raw()));
        let script = format!("trap 'exit 5' TERM; setsid sleep 100 & echo $! > {}; wait", file.display());
        let mut trial = room.command("agentroom").args(["try", "--", "sh", "-c", &script]).spawn().unwrap();
        let pid = || Pid::from_raw(fs::read_to_string(&file).ok()?.trim().parse().ok()?);
        eventually("the command has begun", || pid().is_some());
        kill_process(Pid::from_child(&trial), signal).unwrap();
        assert_eq!(trial.wait().unwrap().code(), code);
        eventually("what it started has ended", || test_kill_process(pid().unwrap()).is_err());
    }
    eventually("the next trial has swept", || {
        room.cli(&["try", "--", "true"]);
        temporary_folders(&room) == 0
    });
}

#[test]
fn without_namespaces_it_runs_in_a_copy_and_says_so() {
    let room = Room::with_git(&FILES);
    room.sh("mkdir node_modules; echo dep > node_modules/dep; echo mine >> shop.py; rm -r old");
    let script = "echo x >> node_modules/dep; cat node_modules/dep; git status --short; git commit -qam x";
    let said = room.sh(&format!(
        "unshare -Ur sh -ec \"echo 0 > /proc/sys/user/max_user_namespaces; echo 0 > /proc/sys/user/max_mnt_namespaces
        agentroom try -- sh -ec '{script}' 2>&1\""
    ));
    assert_has(&said, "so this runs in a temporary folder");
    assert_has(&said, "\ndep\nx\n D old/a.txt\n M shop.py\n");
    assert_eq!(room.sh("cat node_modules/dep; git log --format=%s"), "dep\nstart\n");
}

#[test]
fn a_full_disk_is_named_and_a_store_on_an_overlay_still_works() {
    require_root();
    let room = Room::with_git(&[("large", &"text\n".repeat(100_000))]);
    let store = room.state().join("trials");
    fs::create_dir(&store).unwrap();
    let try_on = |mount: &str| {
        let script =
            format!("mount {mount} {0}; chmod 700 {0}; agentroom try -- pwd 2>&1 || ls {0}", store.display());
        room.sh(&format!("unshare -m sh -ec '{script}'"))
    };
    let said = try_on("-t tmpfs -o size=200k none");
    assert!(said.ends_with("that the disk has room.\n"), "{said}");
    room.sh("cd; mkdir lower upper work");
    let said = try_on("-t overlay -o lowerdir=$HOME/lower,upperdir=$HOME/upper,workdir=$HOME/work none");
    assert_eq!(said, format!("{}\n", room.mount.display()));
}
