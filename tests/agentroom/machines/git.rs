//! A guest's repository follows the home's.

use super::{LINES, agree, home_and_guest, invitation, invited, refusal_of, share};
use crate::support::{Room, assert_has, eventually};

#[test]
fn head_follows_and_a_guest_commits_at_the_home_without_hooks() {
    let (home, guest) = home_and_guest(&[("f", LINES)]);
    home.sh("for hook in pre-commit post-commit reference-transaction post-index-change; do
        printf '#!/bin/sh\\ntouch ~/ran' > .git/hooks/$hook; chmod +x .git/hooks/$hook; done");
    guest.sh_as("bob", "sed -i s/six/bob/ f; echo new > new");
    assert_eq!(guest.sh("git status --short"), " M f\n?? new\n");
    assert_has(
        &guest.refusal(&["commit", "--agent", "bob", "-m", "x", "--hooks"]),
        "only at the room's home",
    );
    guest.cli(&["commit", "--agent", "bob", "--message=-By bob"]);
    assert!(!home.home.join("ran").exists());
    assert_eq!(guest.sh("git log -1 --format='%an %s'; git status --short"), "bob -By bob\n");

    home.sh("git switch -qc topic; git commit -q --allow-empty -m later");
    eventually("HEAD has followed", || {
        guest.sh("git log -1 --format=%s; git branch --show-current") == "later\ntopic\n"
    });
    assert_has(&guest.refusal(&["pull"]), "only at the room's home");
}

#[test]
fn a_commit_that_git_makes_on_a_guest_is_reported_and_kept() {
    let (home, guest) = home_and_guest(&[("f", LINES)]);
    guest.sh("echo more >> f; git commit -qam 'Only here'");
    eventually("status says so", || guest.cli(&["status"]).contains("its commits reach nobody"));
    home.sh("git commit -qam 'At home'");
    eventually("HEAD has followed", || guest.sh("git log -1 --format=%s") == "At home\n");
    assert_eq!(guest.sh("git for-each-ref --format='%(subject)' 'refs/heads/kept-*'"), "Only here\n");
}

#[test]
fn a_clean_clone_joins_and_keeps_its_ignored_files_and_no_other_folder_does() {
    let home = Room::with_git(&[("f", LINES), ("old", "old\n"), (".gitignore", "built\n")]);
    share(&home, &[]);
    let guest = invited(&home, "cloud");
    guest.sh(&format!("git clone -q {} .; echo built > built; echo mine >> f", home.project.display()));
    home.sh("git rm -q old; git commit -qm later; echo uncommitted >> f");
    assert_has(&refusal_of(&guest, invitation(&home)), "has uncommitted work in f");
    guest.sh("git checkout -q f");
    guest.start();
    assert_eq!(
        guest.sh("cat built; rm built; git status --short; git log -1 --format=%s"),
        "built\n M f\nlater\n"
    );
    agree(&home, &guest);
    assert_eq!(home.logged("write", &["agent"]), ["user"]);

    let stranger = Room::unmounted(&[("other", "other\n")]);
    let stranger = stranger.joining(invitation(&home), "stranger");
    assert_has(&refusal_of(&stranger, invitation(&home)), "holds other files");
    let stranger = stranger.committed();
    assert_has(&refusal_of(&stranger, invitation(&home)), "a clone of another repository");
    assert_eq!(stranger.sh("ls; git status --short"), "other\n");
}
