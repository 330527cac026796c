//! `try` and `check`.

mod builds;
mod check;
mod faults;

use std::fs;

use crate::support::{Room, assert_has, eventually};

const SHOP: &str = "def price(n):\n    return n * 3\n\n\ndef tax(n):\n    return n // 10\n";
const FILES: [(&str, &str); 4] = [
    ("shop.py", SHOP),
    ("test.py", "import shop\nassert shop.price(1) == 3\n"),
    ("old/a.txt", "a\n"),
    (".gitignore", "node_modules\n.env\n__pycache__\n"),
];

fn shows_head_and_own_edits(room: Room) {
    room.sh("mkdir node_modules; echo dep > node_modules/dep; echo secret > .env");
    room.sh_as("alice", "sed -i s/10/50/ shop.py; rm -r old; echo new > 'n, e:w'; chmod +x test.py");
    room.sh_as("bob", "echo 'def half(' >> shop.py; echo x > bobs.txt");
    let script =
        "python3 test.py; pwd; cat .env node_modules/dep; ls; git status --short; git branch --show-current";
    assert_eq!(
        room.sh_as("alice", &format!("agentroom try -- sh -ec '{script}' 2>&1")),
        format!(
            "{}\nsecret\ndep\n__pycache__\nn, e:w\nnode_modules\nshop.py\ntest.py\n \
             D old/a.txt\n M shop.py\n M test.py\n?? \"n, e:w\"\nmain\n",
            room.mount.display()
        )
    );
    assert_eq!(room.cli(&["try", "--clean", "--", "cat", "shop.py", "old/a.txt"]), format!("{SHOP}a\n"));
    assert_eq!(room.cli(&["try", "--all", "--", "cat", "shop.py"]), room.sh("cat shop.py"));
    assert_eq!(room.cli(&["try", "--agent", "bob", "--", "cat", "bobs.txt"]), "x\n");

    let state = "grep -r '' .env *; git log --oneline; git status --short; git count-objects; git branch";
    let before = room.sh(state);
    let havoc = format!(
        "git commit -qam x; git switch -qc side; echo y > node_modules/dep; rm .env; rm {}/shop.py; exit 7",
        room.project.display()
    );
    assert_eq!(room.sh_as("alice", &format!("agentroom try -- sh -ec '{havoc}' || echo $?")), "7\n");
    assert_eq!(room.sh(state), before);
}

#[test]
fn a_trial_has_head_and_own_edits_and_changes_nothing() {
    shows_head_and_own_edits(Room::with_git(&FILES));
}

#[test]
fn a_normal_user_tries_in_a_project_that_is_mounted_over_itself() {
    shows_head_and_own_edits(Room::unmounted(&FILES).over_itself().of_a_normal_user().committed().mounted());
}

#[test]
fn a_trial_stays_at_its_instant_and_says_when_an_ignored_folder_has_not() {
    let room = Room::unmounted(&FILES).over_itself().committed().mounted();
    room.sh("mkdir node_modules; echo 1 > node_modules/dep");
    let script = "cat node_modules/dep; touch ~/begun; until test -e ~/done; do sleep .05; done
        cat shop.py old/a.txt; git log --format=%s; git status --short; ls node_modules";
    let said = std::thread::scope(|scope| {
        let trial = scope.spawn(|| room.sh(&format!("agentroom try --all -- sh -ec '{script}' 2>&1")));
        eventually("the trial has begun", || room.home.join("begun").exists());
        room.sh_as(
            "bob",
            "echo later >> shop.py; git rm -qr old; git commit -qam later; touch node_modules/more",
        );
        fs::write(room.home.join("done"), "").unwrap();
        trial.join().unwrap()
    });
    assert!(said.starts_with(&format!("1\n{SHOP}a\nstart\ndep\n")), "{said}");
    assert_has(&said, "somebody wrote to node_modules meanwhile");
}

#[test]
fn what_a_trial_writes_and_commits_can_be_kept() {
    let room = Room::with_git(&FILES);
    room.sh("mkdir node_modules; echo 1 > node_modules/dep");
    let script = "echo 2 > node_modules/built; echo out > out; git add out; git commit -qm tried";
    room.sh(&format!("agentroom try --keep ../kept -- sh -ec '{script}'"));
    let kept =
        room.sh("cd ../kept; git log --format=%s; git show HEAD:out; git status --short; ls node_modules");
    assert_eq!(kept, "tried\nstart\nout\nbuilt\n");
    assert_has(&room.refusal(&["try", "--keep", "../kept", "--", "true"]), "is not empty");
    assert_has(&room.refusal(&["try", "--keep", "here", "--", "true"]), "lies in the project");
}

#[test]
fn a_subfolder_of_a_repository_is_tried_at_its_own_path() {
    for is_over_itself in [true, false] {
        let mut room = Room::unmounted(&[("app/a.txt", "a\n"), ("top.txt", "top\n")]).committed();
        room.project = room.project.join("app");
        let room = if is_over_itself { room.over_itself() } else { room }.mounted();
        room.sh_as("alice", "echo hers >> a.txt");
        room.sh_as("bob", "echo his > b.txt");
        let said =
            room.sh_as("alice", "agentroom try -- sh -ec 'ls; cat a.txt ../top.txt; git status --short'");
        assert_eq!(said, "a.txt\na\nhers\ntop\n M a.txt\n");
    }
}

#[test]
fn exec_mounts_a_project_again_as_it_was() {
    let room = Room::with_git(&FILES);
    for signal in [rustix::process::Signal::TERM, rustix::process::Signal::KILL] {
        room.stop(signal);
        let mut exec = room.command("agentroom");
        exec.current_dir(&room.project).args([
            "exec",
            "--agent",
            "alice",
            "--",
            "sh",
            "-c",
            "echo x >> f; pwd",
        ]);
        let said = exec.output().unwrap().stdout;
        room.cli(&["unmount"]);
        assert_eq!(String::from_utf8(said).unwrap(), format!("{}\n", room.mount.display()));
        room.start();
    }
    assert_eq!(room.logged("write", &["agent"]), ["alice", "alice"]);
}

#[test]
fn gits_plumbing_finds_a_clean_trial_clean_in_each_kind_of_index() {
    for init in [
        "git init -q",
        "git init -q --object-format=sha256",
        "git init -q; git config core.splitIndex true; git config index.version 4",
    ] {
        let room = Room::with(&[("a.txt", "a\n"), ("sub/b.txt", "b\n")]);
        room.sh(&format!(
            "{init}; ln -s a.txt link; touch -d 2020-01-01 a.txt; git add -A; git commit -qm start"
        ));
        let listed = room.sh("agentroom try --clean -- sh -c 'git diff-files --name-only; git ls-files'");
        assert_eq!(listed, "a.txt\nlink\nsub/b.txt\n", "{init}");
    }
}
