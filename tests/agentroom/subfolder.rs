//! A project that is a subfolder of a repository, and tools that take a mount for a disk of its own.

use std::fs;

use crate::support::{BINARY, Room, assert_has, succeed};

/// `pkg/api` of a repository, mounted over itself and at a second path.
fn rooms() -> [Room; 2] {
    [true, false].map(|is_over_itself| {
        let files = [
            ("pkg/api/a.js", "a\n"),
            ("pkg/api/src/b.js", "b\n"),
            ("top", "top\n"),
            (".gitignore", ".env\n"),
        ];
        let mut room = Room::unmounted(&files).committed();
        room.project.push("pkg/api");
        if is_over_itself { room.over_itself() } else { room }
    })
}

#[test]
fn git_works_for_an_agent() {
    for room in rooms().map(Room::mounted) {
        let [alice] = room.join(["alice"]);
        assert_eq!(alice.sh("echo more >> a.js; echo KEY=dummy > .env; git status --short"), " M a.js\n");
        assert_eq!(alice.sh("cd src; git rev-parse --show-prefix"), "pkg/api/src/\n");
        alice.sh(r#"here=$PWD; cd /; git -C "$here" commit -qm more "$here/a.js""#);
        assert_eq!(alice.sh("git show HEAD:pkg/api/a.js"), "a\nmore\n");
        assert_eq!(room.logged("write", &["path"]), ["a.js"]);
        assert_eq!(alice.sh("echo junk > a.js; git checkout -q a.js; cat a.js"), "a\nmore\n");
        // Other repositories stay themselves.
        assert_eq!(alice.sh("git init -q inner; cd inner; git rev-parse --git-dir"), ".git\n");
        assert_eq!(alice.sh("git init -q ~/other; cd ~/other; git rev-parse --git-dir"), ".git\n");
    }
}

#[test]
fn commit_and_restore_know_the_repository() {
    for room in rooms().map(Room::mounted) {
        let [alice, bob] = room.join(["alice", "bob"]);
        alice.sh("echo alice >> a.js; echo new > src/new.js");
        bob.sh("sed -i '1i bob' a.js");
        room.cli(&["commit", "--agent", "alice", "-m", "alice"]);
        assert_eq!(alice.sh("git show HEAD:pkg/api/a.js HEAD:pkg/api/src/new.js"), "a\nalice\nnew\n");
        assert_eq!(alice.sh("git status --short"), " M a.js\n");
        assert_has(&room.cli(&["diff", "--agent", "bob"]), "+bob");
        assert_has(&room.sh("agentroom restore --undo --agent alice 2>&1 || true"), "committed");
    }
}

#[test]
fn mount_and_doctor_say_what_the_users_shell_needs() {
    let [over_itself, elsewhere] = rooms();
    let by_path = format!("git -C {}", elsewhere.project.display());
    let cases = [
        (
            over_itself,
            "export GIT_DISCOVERY_ACROSS_FILESYSTEM=1",
            "export GIT_DISCOVERY_ACROSS_FILESYSTEM=1; git",
        ),
        (elsewhere, by_path.as_str(), by_path.as_str()),
    ];
    for (room, advice, git) in cases {
        let mut mount = room.command(BINARY);
        mount.args(["mount", "--detach"]).args([&room.project, &room.mount]).current_dir("/");
        assert_has(&succeed(&mut mount), advice);
        assert_has(&room.sh("agentroom doctor || true"), advice);
        assert_eq!(room.sh(&format!("{git} rev-parse --show-prefix")), "pkg/api/\n");
        room.cli(&["unmount"]);
    }
}

#[test]
fn a_repository_around_the_mountpoint_is_not_the_projects() {
    let mut room = Room::unmounted(&[("a", "a\n")]);
    room.sh("git init -q ~; mkdir ~/mount");
    room.mount = room.home.join("mount");
    let room = room.mounted();
    let [alice] = room.join(["alice"]);
    assert_has(&alice.sh("echo b >> a; git status 2>&1 || true"), "not a git repository");
    assert_has(&room.refusal(&["commit", "--agent", "alice", "-m", "m"]), "not in a git repository");
}

#[test]
fn pnpm_is_sent_to_its_usual_store_unless_the_user_has_chosen_one() {
    let room = Room::with(&[("package.json", "{}")]);
    let stores =
        || room.cli(&["exec", "--", "sh", "-c", r#"echo "$npm_config_store_dir|$pnpm_config_store_dir""#]);
    let own_folder = if cfg!(target_os = "macos") { "Library/pnpm" } else { ".local/share/pnpm" };
    let usual = room.home.join(own_folder).join("store").display().to_string();
    assert_eq!(stores(), format!("{usual}|{usual}\n"));
    fs::write(room.mount.join("package-lock.json"), "{}").unwrap();
    assert_eq!(stores(), format!("|{usual}\n"));
    fs::write(room.mount.join("pnpm-workspace.yaml"), "\u{feff}storeDir: /mine\r\n").unwrap();
    assert_eq!(stores(), format!("{usual}|\n"));
    fs::write(room.home.join(".npmrc"), "store-dir = /mine\n").unwrap();
    assert_eq!(stores(), "|\n");
}
