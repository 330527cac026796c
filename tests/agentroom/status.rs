//! What `status` and `log` tell a person.

use crate::support::sample::{BASE, F};
use crate::support::{Room, assert_has};

#[test]
fn it_lists_an_overwrite_until_its_command_has_run() {
    let room = Room::with(&[]);
    let [api, bob] = room.join(["api", "bob"]);
    api.sh("echo important > n.txt");
    bob.sh("cat n.txt; echo other > n.txt");
    let command = room.json(&["status"])["needs"][0]["command"].as_str().unwrap().to_owned();
    assert_has(
        &room.cli(&["status"]),
        &format!("! n.txt: bob removed uncommitted work by api: 1 written line.\n      {command}\n"),
    );
    room.sh(&command);
    assert_eq!(room.text("n.txt"), "other\nimportant\n");
    assert_has(&room.cli(&["status"]), "Needs you: none");
}

#[test]
fn it_lists_the_claims_of_who_is_not_here() {
    let room = Room::with(&[]);
    room.sh("agentroom task post Work --path db/; agentroom task claim t1 --for ghost");
    assert_has(&room.cli(&["status"]), "ghost: not here\n  claims: db");
}

#[test]
fn it_tells_a_shell_that_stands_below_the_mount() {
    let room = Room::unmounted(&[(F, BASE)]).over_itself();
    assert_has(&room.sh("agentroom mount --detach; agentroom status"), "This shell stands below the mount");
    assert_eq!(room.json(&["status"])["is_below_mount"], false);
    room.cli(&["unmount"]);
}

#[test]
fn the_log_is_filtered_and_keeps_its_columns() {
    let room = Room::with(&[(F, BASE), ("src/a", "")]);
    let [api, long] = room.join(["api", "an-agent-with-a-long-name"]);
    api.sh("echo a > a.txt; agentroom say one; echo b > b.txt");
    long.sh("echo c > c.txt");
    let last_words =
        |options: &str| room.sh(&format!("agentroom log {options} | awk '{{print $NF}}' | xargs"));
    assert_eq!(last_words("--agent api --kind write,message"), "a.txt one b.txt\n");
    assert_eq!(last_words("--kind write -n 2"), "b.txt c.txt\n");
    assert_eq!(last_words(&format!("--kind write --since {}", room.logged("write", &["seq"])[1])), "c.txt\n");
    let writes = room.cli(&["log", "--kind", "write"]);
    assert!(writes.lines().all(|line| line.find(" write") == writes.find(" write")), "{writes}");
    assert_eq!(room.cli(&["log", F]), "");
    for (arguments, cause) in [
        (&["log", "nope"][..], "there is no nope"),
        (&["log", "--agent", "nobody"], "no agent named nobody"),
        (&["log", "--kind", "writes"], "broken_merge"),
        (&["log", "--since", "999"], "there is no event 999"),
        (&["blame", "nope"], "the history has none"),
        (&["blame", "src"], "src is a folder"),
    ] {
        assert_has(&room.refusal(arguments), cause);
    }
}
