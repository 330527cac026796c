//! Where one agent made all edits, the commit equals that of `git add -A; git commit`.

use super::{COMMIT_ALL, lines};
use crate::support::{Room, assert_has};

/// Lists the tree that `git add -A` would give, and leaves the index alone.
const AS_GIT_WOULD: &str = r#"index=$(git rev-parse --git-path index); rm -f ~/index; ! test -e "$index" || cp -p "$index" ~/index
    export GIT_INDEX_FILE=~/index; git add -A 2> /dev/null || test $? = 1; git ls-tree -r --full-tree $(git write-tree)"#;
const COMMITTED: &str = "git ls-tree -r --full-tree HEAD";

#[track_caller]
fn assert_commits_as_git(room: &Room, agent: &str) -> String {
    let expected = room.by(agent, AS_GIT_WOULD);
    let printed = room.commit(agent, "");
    assert_eq!(room.by(agent, &format!("{COMMITTED}; git diff --cached")), expected, "{printed}");
    printed
}

/// After `edits`, `a` is edited by one agent alone, and then twice beside a teammate. Each commit must be what
/// git makes of that work alone.
#[track_caller]
fn check(room: Room, edits: &str) {
    let room = room.mounted();
    room.by("alice", &format!("{edits}; sed -i 's/^2 old/2 alice/' a"));
    assert_commits_as_git(&room, "alice");

    room.by("alice", "sed -i 's/^4 old/4 alice/' a");
    let expected = room.by("alice", AS_GIT_WOULD);
    room.by("bob", "sed -i 's/^8 old/8 bob/' a");
    room.commit("alice", "");
    assert_eq!(room.by("alice", COMMITTED), expected);
    assert_commits_as_git(&room, "bob");
}

/// Each row has a name, what is done before the mount, and what the agent does.
macro_rules! matrix {
    ($($name:ident: $setup:literal, $edits:literal;)*) => {
        $(#[test]
        fn $name() {
            check(Room::prepared(&$setup.replace("COMMIT", COMMIT_ALL)), $edits);
        })*
    };
}

matrix! {
    eol_crlf_over_files_with_lf: "echo '* text eol=crlf' > .gitattributes; COMMIT", r"printf 'x\r\n' > new";
    autocrlf_over_files_with_crlf: r"git config core.autocrlf true; sed -i 's/$/\r/' a b; COMMIT", "echo lf >> b";
    text_auto_over_files_with_crlf: r"echo '* text=auto' > .gitattributes; sed -i 's/$/\r/' a; COMMIT", "mv b c";
    crlf_in_the_index: r"sed -i 's/$/\r/' a; COMMIT; echo '* text=auto' > .git/info/attributes", "rm b";
    ident_and_an_encoding:
        r"echo 'a ident working-tree-encoding=ISO-8859-1
          u working-tree-encoding=UTF-16' > .gitattributes
          printf '$Id$ caf\351\n' >> a; iconv -t UTF-16 b > u; COMMIT; rm a; git checkout -q a",
        "echo new | iconv -t UTF-16 > u";
    a_filter_that_drops_lines:
        r"echo 'grep -v output' > strip; git config filter.strip.clean 'sh strip'; echo 'a filter=strip' > .gitattributes
          sed -i '3a output\n7 output' a; COMMIT",
        "echo more output >> a";
    git_lfs:
        "git lfs install --local; git lfs track a '*.bin'; head -c 9000 /dev/zero | tee old.bin > gone.bin; COMMIT",
        "echo more >> old.bin; rm gone.bin; head -c 70000 /dev/urandom > new.bin; mv b b.bin";
    a_sparse_checkout:
        "mkdir in out; cp b in; cp b out; COMMIT; git sparse-checkout set --sparse-index in",
        "echo more >> in/b; mkdir far; echo new > far/new";
    skip_worktree_and_assume_unchanged:
        "cp b c; cp b d; COMMIT; git update-index --skip-worktree b d; git update-index --assume-unchanged c",
        "echo local | tee -a b >> c; rm d";
    modes_and_links:
        "cp b c; cp b d; cp b e; chmod +x c; ln -s b link; ln -s b unlinked; COMMIT",
        "chmod +x b; chmod -x c; ln -sf c link; rm unlinked d; echo file > unlinked; ln -s a d; rm e; mkdir e; : > e/empty";
    no_file_mode_and_no_symlinks:
        "chmod +x a; ln -s b link; COMMIT; git config core.fileMode false; git config core.symlinks false; rm link; git checkout -q link",
        "chmod -x a; printf c > link; echo ls > new; chmod +x new; git update-index --chmod=+x b";
    what_only_the_index_says:
        "echo '*.env' > .gitignore; COMMIT",
        "echo b >> .gitignore; git rm -q --cached b; echo x | tee forced.env > ignored.env; git add -f forced.env; echo n > n; git add -N n";
    renames_over_other_files:
        "for name in c d e f g; do echo $name > $name; done; mkdir folder; cp b folder; echo '*.tmp' > .gitignore; COMMIT",
        "mv c d; mv e h; agentroom status; echo again > e; mv f f.tmp; mv g i; agentroom status; rm i; git mv folder moved";
    a_detached_head_and_a_split_index: "COMMIT; git checkout -q --detach; git update-index --split-index", "git rm -q b";
}

#[test]
fn an_unborn_head_in_a_repository_of_sha256() {
    let room = Room::prepared("rm -rf .git a b; git init -q --object-format=sha256");
    check(room, super::FILES);
}

#[test]
fn a_linked_worktree() {
    let mut room = Room::prepared(&format!("{COMMIT_ALL}; git worktree add -q ../linked"));
    room.project = room.root.join("linked");
    check(room, "rm b");
}

#[test]
fn a_subfolder_whose_attributes_lie_above_it() {
    let mut room =
        Room::prepared(&format!("mkdir sub; mv a sub; echo 'sub/* eol=crlf' > .gitattributes; {COMMIT_ALL}"));
    room.project.push("sub");
    check(room, r"printf 'x\r\n' > new");
}

#[test]
fn a_mode_goes_with_whoever_changed_it() {
    let room = Room::with_lines();
    room.by("bob", "chmod +x a");
    room.by("alice", "sed -i 's/2 old/2 alice/' a; chmod +x b; mv b c");
    room.commit("alice", "");
    assert_eq!(room.sh("git ls-tree --format='%(objectmode) %(path)' HEAD"), "100644 a\n100755 c\n");
    assert_commits_as_git(&room, "bob");
}

#[test]
fn a_submodule_is_committed_or_named() {
    let add = "git -c protocol.file.allow=always submodule -q add ~/library sub";
    let room =
        Room::prepared(&format!("{COMMIT_ALL}; git clone -q . ~/library; {add}; {COMMIT_ALL}")).mounted();
    room.by("alice", "echo more >> sub/a");
    assert_has(&room.refusal(&["commit", "--agent", "alice", "-m", "m"]), "sub is a submodule");
    room.by("alice", "git -C sub commit -qam inside");
    room.by("bob", "echo more >> b");
    assert!(!room.commit("bob", "").contains("sub"));
    assert_commits_as_git(&room, "alice");
}

#[test]
fn what_nobody_is_known_to_have_written_is_named() {
    let room = Room::with_lines();
    room.by("bob", "git update-index --chmod=+x b; chmod +x b");
    room.by("alice", "echo more >> a; echo x > sample.log");
    assert_has(&room.commit("alice", ""), "no history says who wrote it: sample.log");
    assert_eq!(room.sh("git status --short"), "M  b\n?? sample.log\n");
}

#[test]
fn a_merge_is_concluded_only_if_all_of_it_is_the_agents() {
    let diverge = "git switch -qc side; sed -i 's/2 old/2 side/' a b; git commit -qam side
        git switch -q main; sed -i 's/2 old/2 main/' a; git commit -qam main";
    let room = Room::prepared(&format!("{COMMIT_ALL}; {diverge}")).mounted();
    room.by("alice", "! git merge side; git checkout -q --ours a; sed -i 's/2 main/2 both/' a");
    room.by("bob", "echo his > his");
    assert_has(&room.refusal(&["commit", "--agent", "alice", "-m", "m"]), "a merge is under way");
    room.by("bob", "rm his");
    assert_commits_as_git(&room, "alice");
    assert_eq!(room.sh("git show HEAD:a"), lines(&[(2, "both")]));
    assert_eq!(
        room.sh("git rev-parse HEAD^2; git status --short; ls .git | grep -c MERGE || true"),
        room.sh("git rev-parse side; echo 0")
    );
}

#[test]
fn the_message_the_identity_and_the_signature_are_gits() {
    let settings = r#"ssh-keygen -qt ed25519 -N '' -f ~/key; echo "me@example.com $(cat ~/key.pub)" > ~/signers
        git config user.name Me; git config user.email me@example.com; git config user.signingKey ~/key
        git config gpg.format ssh; git config gpg.ssh.allowedSignersFile ~/signers; git config commit.gpgSign yes"#;
    let room = Room::prepared(&format!("{COMMIT_ALL}; {settings}")).mounted();
    room.by("alice", "echo more >> a");
    let printed = room
        .sh(r"unset ${!GIT_*}; agentroom commit --agent alice -m $'\nTitle  \n\n\n# Body\n\n' > /dev/null
        git log -1 --format='%G? %an %ae %cn|%B'; git reflog -1 --format=%gs");
    assert_eq!(printed, "G alice me@example.com Me|Title\n\n# Body\n\ncommit: Title\n");
}

#[test]
fn a_version_that_is_set_aside_is_not_committed() {
    let room = Room::with_lines();
    let marking =
        "# agentroom: bob's version of the above is set aside, not in force. See `agentroom status`.";
    let [alice] = room.join(["alice"]);
    alice.write("fee.py", &format!("fee = 2\n{marking}\n# | fee = 3\n"));
    room.commit("alice", "");
    assert_eq!(room.sh("git show HEAD:fee.py"), "fee = 2\n");
}
