//! `blame`, `diff`, `restore` and `commit`.

use serde_json::Value;

use crate::support::sample::{ALICE, BASE, BOB, BOTH, F};
use crate::support::{Agent, Room, assert_has};

/// Both have edited the file from stale copies.
fn merged(room: &Room) -> [Agent; 2] {
    let [alice, bob] = room.join(["alice", "bob"]);
    alice.write(F, ALICE);
    bob.write(F, BOB);
    [alice, bob]
}

fn last_seq(room: &Room, kind: &str) -> String {
    room.logged(kind, &["seq"]).pop().unwrap()
}

#[test]
fn blame_names_each_lines_author() {
    let room = Room::with(&[(F, BASE), ("b.bin", "\0"), ("x.log", "x\n"), ("e.txt", "\x1b[2J\r\n")]);
    merged(&room);
    let blamed = room.cli(&["blame", F]);
    let authors: Vec<_> = blamed.lines().map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(authors, ["alice", "-", "-", "-", "bob", "-"]);
    assert_eq!(blamed.lines().map(|line| format!("{}\n", &line[7..])).collect::<String>(), BOTH);
    let first: Value =
        serde_json::from_str(room.cli(&["blame", F, "--json"]).lines().next().unwrap()).unwrap();
    assert_eq!(first, serde_json::json!({"line": 1, "agent": "alice", "text": "import { db } from './db'"}));
    assert_eq!(room.cli(&["blame", "e.txt"]), "-  \\u{1b}[2J\n");
    for (path, cause) in [("b.bin", "binary"), ("x.log", "ignored"), ("nothing", "no file"), (".", "no file")]
    {
        assert_has(&room.refusal(&["blame", path]), cause);
    }
}

#[test]
fn a_diff_applies_to_the_start_and_gives_one_agents_work() {
    let room =
        Room::with_git(&[(F, BASE), ("gone.txt", "x\n"), ("old/a b.txt", "a\n"), ("old/é.txt", "no end")]);
    let [alice, bob] = merged(&room);
    alice.sh(r"rm gone.txt; mv old new; printf '\0\1' > b.bin; ln -s new link; : > empty; echo ls > run; chmod +x run");
    let since = last_seq(&room, "write");
    bob.sh("printf 'b\\r\\n' >> 'new/a b.txt'");
    let applied = |options: &str, then: &str| {
        room.sh(&format!("rm -rf ~/copy; git clone -q . ~/copy; agentroom diff {options} | git -C ~/copy apply; cd ~/copy; {then}"))
    };
    assert_eq!(applied("", "diff -r --no-dereference -x .git . $OLDPWD; test -x run"), "");
    assert_eq!(
        applied("--agent alice", &format!("cat {F} new/*; ls")),
        format!("{ALICE}a\nno endb.bin\nempty\nlink\nnew\nrun\n{F}\n")
    );
    assert_eq!(applied("--agent bob", &format!("cat {F} old/a*")), format!("{BOB}a\nb\r\n"));
    assert_eq!(applied(F, "git status --porcelain"), format!(" M {F}\n"));
    assert_eq!(
        room.sh(&format!("agentroom diff --since {since} | git apply --numstat")),
        "1\t0\tnew/a b.txt\n"
    );
    assert_has(&room.refusal(&["diff", "--agent", "carol"]), "no agent named carol");
    assert_has(&room.refusal(&["diff", "--since", "9999"]), "no event 9999");
    assert_has(&room.refusal(&["diff", "nothing"]), "there is no nothing");
}

#[test]
fn a_restore_is_a_save_that_can_be_undone() {
    let room = Room::with(&[(F, BASE)]);
    merged(&room);
    let first = room.logged("write", &["seq"]).remove(0);
    assert_has(&room.cli(&["restore", F, "--at", &first, "--dry-run"]), "-app.get('/health', ok)");
    assert_eq!((room.text(F).as_str(), room.events("write").len()), (BOTH, 2));
    room.cli(&["restore", F, "--at", &first]);
    assert_eq!(room.text(F), ALICE);
    assert_eq!(room.logged("write", &["agent"]), ["alice", "bob", "user"]);
    room.sh(&room.logged("overwrite", &["restore"])[0]);
    assert_eq!(room.text(F), BOTH);
    assert_has(&room.cli(&["blame", F]), "bob    app.get");
    room.cli(&["restore", "--undo", &first]);
    assert_eq!(room.text(F), BOB);
    assert_has(&room.cli(&["restore", "--undo", &first]), "Nothing to restore");
    assert_has(&room.refusal(&["restore", "--undo", "1"]), "changed no file");
    assert_has(&room.refusal(&["restore", "--undo", "999"]), "no event 999");
    assert_has(&room.refusal(&["restore", "--undo"]), "--agent");
    assert_has(&room.refusal(&["restore", "nothing", "--at", "2"]), "no file nothing");
}

#[test]
fn a_delete_and_a_hard_reset_are_undone() {
    let room = Room::with_git(&[(F, BASE), ("b.txt", "b\n")]);
    let [alice, bob] = merged(&room);
    alice.sh("echo more >> b.txt; mkdir bin; echo ls > bin/run; chmod +x bin/run; agentroom status");
    bob.sh("rm -r bin");
    room.cli(&["restore", "--undo", &last_seq(&room, "delete")]);
    assert_eq!(room.sh("test -x bin/run; cat bin/run"), "ls\n");
    bob.sh("git reset -q --hard");
    let reset = last_seq(&room, "overwrite");
    bob.sh("sed -i '1i first' b.txt");
    room.cli(&["restore", "--undo", &reset]);
    assert_eq!([room.text(F), room.text("b.txt")], [BOTH, "first\nb\nmore\n"]);
    room.cli(&["commit", "--agent", "alice", "-m", "hers"]);
    assert_eq!(room.sh(&format!("git show HEAD:{F} HEAD:b.txt")), format!("{ALICE}b\nmore\n"));
}

#[test]
fn undoing_an_agent_keeps_the_others_also_after_a_restart() {
    let room = Room::with(&[(F, BASE), ("gone.txt", "x\n"), ("a.txt", "a\n"), ("b.bin", "\0old")]);
    let [alice, bob] = merged(&room);
    alice.sh(r"rm gone.txt; echo hers > hers.txt; echo start > both.txt; mv a.txt z.txt; printf '\0new' > b.bin; agentroom status");
    bob.sh("echo his >> both.txt; echo b >> z.txt");
    drop((alice, bob));
    room.stop(rustix::process::Signal::KILL);
    room.start();
    assert_has(&room.cli(&["restore", "--undo", "--agent", "alice", "--dry-run"]), "would delete hers.txt");
    assert_eq!(room.text(F), BOTH);
    room.cli(&["restore", "--undo", "--agent", "alice"]);
    assert_eq!(
        room.sh("ls; cat a.txt b.bin both.txt gone.txt"),
        format!("a.txt\nb.bin\nboth.txt\ngone.txt\n{F}\na\nb\n\0oldhis\nx\n")
    );
    assert_eq!(room.text(F), BOB);
}

#[test]
fn a_commit_takes_one_agents_edits_and_leaves_the_files() {
    let room = Room::with_git(&[(F, BASE), ("gone.txt", "x\n"), ("a.txt", "a\n"), ("staged.txt", "s\n")]);
    let [alice, bob] = merged(&room);
    alice.sh("rm gone.txt; echo ls > 'né w'; chmod +x 'né w'; mv a.txt z.txt; agentroom status");
    bob.sh("echo b >> z.txt; echo his > his.txt; echo t >> staged.txt; git add staged.txt");
    let writes = room.events("write").len();
    room.cli(&["commit", "--agent", "alice", "--message=-hers $(x)"]);
    assert_eq!(room.sh("git log -1 --format='%an %s'"), "alice -hers $(x)\n");
    assert_eq!(
        room.sh(&format!("git show HEAD:{F} HEAD:z.txt; git ls-tree HEAD | cut -c1-6 | xargs")),
        format!("{ALICE}a\n100755 100644 100644 100644\n")
    );
    assert_eq!(room.sh("git status --porcelain"), format!(" M {F}\nM  staged.txt\n M z.txt\n?? his.txt\n"));
    assert_eq!((room.text(F).as_str(), room.events("write").len()), (BOTH, writes));
    assert_has(&room.refusal(&["commit", "--agent", "alice", "-m", "again"]), "no uncommitted edits");
    alice.edit(F, "import { db } from './db'\n", "");
    room.cli(&["commit", "--agent", "alice", "-m", "second thoughts"]);
    assert_eq!(room.sh(&format!("git show HEAD:{F}")), BASE);
    room.cli(&["commit", "--agent", "bob", "-m", "his"]);
    assert_eq!(room.sh("git status --porcelain"), "");
}

#[test]
fn two_commits_at_once_both_land() {
    let crlf = |text: &str| text.replace('\n', "\r\n");
    let room = Room::with_git(&[(&format!("app/{F}"), &crlf(BASE)), (".gitattributes", "*.ts eol=crlf\n")]);
    let [alice, bob] = room.join(["alice", "bob"]);
    alice.write(&format!("app/{F}"), &crlf(ALICE));
    bob.write(&format!("app/{F}"), &crlf(BOB));
    room.sh("cd app; agentroom commit --agent alice -m a & agentroom commit --agent bob -m b; wait $!");
    assert_eq!(
        room.sh(&format!("git rev-list --count HEAD; git diff --stat; git show HEAD:app/{F}")),
        format!("3\n{BOTH}")
    );
}

#[test]
fn a_commit_that_cannot_be_made_says_why() {
    let room = Room::with(&[(F, BASE)]);
    let [alice, bob] = merged(&room);
    let refusal = |agent| room.refusal(&["commit", "--agent", agent, "-m", "m"]);
    assert_has(&refusal("bob"), "not in a git repository. Run `git init`");
    room.sh("git init -q; git add -A; git commit -qm start");
    assert_has(&refusal("carol"), "no agent named carol");
    alice.edit(F, "app.listen", "app.use(first)\napp.listen");
    bob.look(F);
    bob.edit(F, "first", "second");
    assert_has(&refusal("bob"), "depend on uncommitted text by alice");
    room.sh("GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -q --autostash -i --root");
    assert_has(&refusal("alice"), "a rebase is under way");
    assert_eq!(room.sh("git rebase --abort; git rev-list --count HEAD").lines().last(), Some("1"));
    room.cli(&["commit", "--agent", "alice", "--agent", "bob", "-m", "both"]);
    assert_eq!(room.sh("git status --porcelain"), "");
}

#[test]
fn no_other_user_can_read_the_copies_behind_a_diff() {
    let room = Room::with(&[(F, BASE)]);
    room.sh(r"mkdir ~/bin; printf '#!/bin/sh\nstat -c %%a $2' > ~/bin/git; chmod +x ~/bin/git");
    assert_eq!(room.sh("umask 022; echo secret >> server.ts; PATH=~/bin:$PATH agentroom diff"), "700\n");
}

#[test]
fn an_edit_inside_a_teammates_line_is_shown_on_that_line() {
    let room = Room::with_git(&[]);
    let [api, bob] = room.join(["api", "bob"]);
    api.sh("printf 'first\\nconst timeout = 30\\n' > f; agentroom commit --agent api -m t");
    bob.sh("sed -i s/30/60/ f");
    let printed = room.sh("agentroom diff --agent bob 2>&1");
    assert_has(&printed, " first\n-const timeout = 30\n+const timeout = 60\n");
    assert_has(&printed, "f is shown on top of the lines by api");
    room.sh("agentroom diff --agent bob | git apply --cached; git diff --exit-code");
}

#[test]
fn a_dry_run_prints_what_is_uncommitted_and_an_overlap_is_warned_of() {
    let room = Room::with_git(&[(F, BASE)]);
    let [alice, bob] = merged(&room);
    room.cli(&["commit", "--agent", "alice", "-m", "hers"]);
    assert_eq!(room.cli(&["commit", "--agent", "bob", "--dry-run"]), room.sh("git diff"));
    assert_eq!(room.json(&["commit", "--agent", "bob", "--dry-run"])["patch"], room.sh("git diff"));
    assert_eq!(room.sh("git rev-list --count HEAD; git diff --cached"), "2\n");
    [&alice, &bob].into_iter().for_each(|agent| _ = agent.look(F));
    alice.write(F, &BOTH.replace("3000", "80"));
    bob.write(F, &BOTH.replace("3000", "90"));
    let printed = room.sh("agentroom commit --agent alice --agent bob -m both 2>&1");
    assert_has(&printed, "server.ts has an open overlap (with alice at line");
    assert_has(&printed, "Committed");
}

#[test]
fn one_undo_takes_back_the_saves_and_renames_of_a_restore() {
    let room = Room::with_git(&[("src/a.txt", "a\n"), ("b.txt", "b\n")]);
    let [api] = room.join(["api"]);
    api.sh("mv src/a.txt src/c.txt; echo one >> src/c.txt; mv src lib; mv lib/c.txt lib/d.txt");
    api.sh("echo two >> b.txt; mv b.txt z.txt; echo new > lib/new.txt");
    let files = || room.sh("grep -r . --exclude-dir=.git | sort");
    let before = files();
    let printed = room.cli(&["restore", "--undo", "--agent", "api"]);
    assert_eq!(files(), "b.txt:b\nsrc/a.txt:a\n");
    let command = printed.split("To take this restore back: agentroom ").nth(1).unwrap();
    room.cli(&Vec::from_iter(command.split_whitespace()));
    assert_eq!(files(), before);
}

#[test]
fn an_undo_names_committed_work_and_the_command_that_takes_it_back() {
    let room = Room::with_git(&[(F, BASE), ("a.txt", "a\n"), ("b.txt", "b\n")]);
    let [api] = room.join(["api"]);
    api.sh("echo new > new.txt; echo one >> a.txt; agentroom commit --agent api -m t");
    let since = last_seq(&room, "write");
    api.sh("echo two >> a.txt; echo more >> server.ts; mv b.txt z.txt");
    let files = || room.sh("tail *");
    let (before, printed) = (files(), room.cli(&["restore", "--undo", "--agent", "api"]));
    assert_has(&printed, "restored a.txt\ndeleted new.txt\nrestored server.ts\nrenamed z.txt to b.txt\n");
    assert_has(&printed, "took back committed work in a.txt, new.txt. HEAD");
    room.sh(printed.split("To take this restore back: ").nth(1).unwrap());
    assert_eq!(files(), before);

    let one = room.cli(&["restore", "--agent", "api", "--since", &since, "--undo", "a.txt"]);
    assert!(one.starts_with("restored a.txt\nTo take this restore back"), "{one}");
    room.cli(&["restore", "--undo", "--agent", "api", "--since", &since]);
    assert_eq!(room.sh("git diff -- a.txt new.txt server.ts"), "");
    assert_has(&room.refusal(&["restore", "--undo", "a.txt"]), "an event's number, and a.txt is none");
}

#[test]
fn the_undo_of_whoever_popped_a_stash_leaves_the_stashed_work() {
    for after_edit in ["true", "agentroom gc --keep-days 0"] {
        let room = Room::with_git(&[("a.txt", "one\ntwo\n")]);
        room.sh_as("alice", "sed -i 's/two/TWO/; 1i first' a.txt");
        room.sh(after_edit);
        room.sh_as("carol", "git stash -q");
        room.sh_as("bob", "git stash pop -q; echo last >> a.txt");
        room.cli(&["restore", "--undo", "--agent", "bob"]);
        let text = room.text("a.txt");
        assert!(
            text.starts_with("first\none\n") && text.contains("TWO\n") && !text.contains("last"),
            "{text}"
        );
    }
}
