//! Tasks, reviews, contracts, faults and memory, as agents and the user meet them.

use std::sync::Barrier;
use std::thread::scope;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::sample::{ALICE, BASE, BOB, BOTH, F};
use crate::support::{Agent, BINARY, Room, assert_has, eventually, succeed};

impl Agent {
    #[track_caller]
    fn does(&self, tool: &str, arguments: Value) -> String {
        let reply = self.tool(tool, arguments);
        assert!(!reply.is_error, "{}", reply.text);
        reply.text
    }

    #[track_caller]
    fn is_refused(&self, tool: &str, arguments: Value, cause: &str) {
        let reply = self.tool(tool, arguments);
        assert!(reply.is_error, "{}", reply.text);
        assert_has(&reply.text, cause);
    }

    #[track_caller]
    fn moves(&self, id: &str, status: &str) -> String {
        self.does("task_update", json!({"id": id, "status": status}))
    }

    #[track_caller]
    fn starts(&self, id: &str) {
        self.does("task_claim", json!({"id": id}));
        self.moves(id, "in_progress");
    }

    fn news(&self) -> String {
        self.does("room_read", json!({}))
    }
}

impl Room {
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.cli(&[args, &["--json"]].concat())).unwrap()
    }

    pub fn task(&self, id: &str) -> Value {
        self.json(&["task", "show", id])
    }

    fn last_round(&self, id: &str) -> Value {
        self.task(id)["rounds"].as_array().unwrap().last().unwrap().clone()
    }

    /// The arguments of a verdict on what was last delivered.
    fn verdict(&self, id: &str, verdict: &str, findings: &str) -> Value {
        json!({"id": id, "verdict": verdict, "revision": self.last_round(id)["revision"], "findings": findings})
    }

    fn faults(&self) -> Vec<String> {
        let faults = self.json(&["status"])["faults"]["first"].take();
        let name =
            |fault: &Value| format!("{} {}", fault["fault"], fault.get("task").unwrap_or(&fault["agent"]));
        faults.as_array().unwrap().iter().map(|fault| name(fault).replace('"', "")).collect()
    }
}

#[test]
fn a_task_is_done_only_by_a_teammates_approval_of_what_was_delivered() {
    let room = Room::with(&[("src/db.ts", "empty\n")]);
    let [alice, bob] = room.join(["alice", "bob"]);
    let gate = "cat src/db.ts; grep -q table src/db.ts && touch made-by-gate";
    alice.does("task_post", json!({"id": "db", "title": "Schema", "paths": ["src"], "gate": gate}));
    assert_eq!(bob.does("task_post", json!({"title": "API", "depends_on": ["db"]})), "Posted t2.");
    bob.is_refused("task_claim", json!({"id": "t2"}), "waits for db (open)");
    assert_has(&alice.does("task_claim", json!({})), "Task db is claimed (owner: alice)");
    bob.is_refused("task_claim", json!({}), "no task is ready");
    bob.is_refused("room_claim", json!({"path": "src/db.ts"}), "task db");
    bob.is_refused("task_update", json!({"id": "db", "status": "abandoned"}), "only its owner or the user");
    alice.is_refused("task_update", json!({"id": "db", "status": "review"}), "in_progress or abandoned");
    alice.moves("db", "in_progress");
    alice.write("src/db.ts", "nothing yet\n");
    alice.is_refused("task_update", json!({"id": "db", "status": "done"}), "only an approving review");
    assert_has(&alice.moves("db", "review"), "failed with exit code 1.\n  > nothing yet");
    bob.is_refused("task_review", room.verdict("db", "APPROVED", ""), "only the user can overrule");
    bob.is_refused("task_review", room.verdict("db", "CHANGES", " "), "findings is missing");
    let first = room.verdict("db", "CHANGES", "It has no table.");
    alice.does("room_release", json!({}));
    bob.does("task_review", first.clone());
    assert_has(&alice.news(), "bob reviewed task db: CHANGES \"It has no table.\"");

    alice.write("src/db.ts", "table\n");
    assert_has(&alice.moves("db", "review"), "The gate passed.");
    assert_has(&bob.news(), "Task db waits for a review");
    assert_has(&bob.does("task_list", json!({"id": "db"})), "> It has no table.");
    bob.is_refused("task_review", first, "not at the one you name");
    alice.is_refused("task_review", room.verdict("db", "APPROVED", ""), "you are an author");
    assert_has(&bob.does("task_review", room.verdict("db", "APPROVED", "")), "Task db is done");
    assert_eq!(room.logged("write", &["task", "path"]), ["db src/db.ts"; 2]);
    assert!(room.events("violation").is_empty() && !room.mount.join("made-by-gate").exists());
    assert_eq!(room.json(&["status"])["claims"], json!([]));
    assert_has(&bob.does("task_claim", json!({})), "Task t2 is claimed");
}

#[test]
fn of_32_sidecars_that_claim_one_task_one_wins() {
    let room = Room::with_git(&[]);
    room.cli(&["task", "post", "The only one", "--path", "src/"]);
    let names: [String; 32] = std::array::from_fn(|number| format!("racer-{number}"));
    let racers = room.join(names.each_ref().map(String::as_str));
    racers.iter().for_each(|racer| drop(racer.does("task_list", json!({}))));
    let start = Barrier::new(racers.len());
    let wins = |racer: &Agent| {
        start.wait();
        !racer.tool("task_claim", json!({"id": "t1"})).is_error
    };
    let results = scope(|threads| {
        racers.each_ref().map(|racer| threads.spawn(|| wins(racer))).map(|race| race.join().unwrap())
    });
    let winners: Vec<String> =
        names.into_iter().zip(results).filter_map(|(name, won)| won.then_some(name)).collect();
    assert_eq!(winners.len(), 1);
    assert_eq!(room.logged("task_claim", &["owner"]), winners);
    assert_eq!(room.logged("claim", &["agent"]), winners);
}

#[test]
fn abandoning_frees_the_task_and_its_paths() {
    let room = Room::with(&[]);
    let [alice, bob] = room.join(["alice", "bob"]);
    for title in ["One", "Two"] {
        room.cli(&["task", "post", title, "--path", "src/*.ts"]);
    }
    alice.starts("t1");
    bob.is_refused("task_claim", json!({"id": "t2"}), "alice holds src/*.ts");
    alice.does("task_update", json!({"id": "t1", "status": "abandoned", "reason": "Too hard."}));
    assert_has(&bob.does("task_claim", json!({})), "Abandoned by alice. \"Too hard.\"");
    room.cli(&["task", "update", "t1", "open"]);
    assert_has(&alice.does("task_claim", json!({})), "Task t2");
}

#[test]
fn the_reason_for_a_delivery_goes_to_the_thread() {
    let room = Room::with(&[]);
    let [alice] = room.join(["alice"]);
    room.cli(&["task", "post", "One"]);
    alice.starts("t1");
    let delivery = |reason: &str| json!({"id": "t1", "status": "review", "reason": reason});
    alice.is_refused("task_update", delivery(&"x".repeat(2001)), "reason");
    alice.does("task_update", delivery("Look at the retry first."));
    assert_has(&alice.does("task_list", json!({"id": "t1"})), "alice: \"Look at the retry first.\"");
}

#[test]
fn a_revision_stays_what_it_was() {
    let room = Room::with_git(&[
        ("a.txt", "one\r\n"),
        (".gitattributes", "a.txt -text\n*.md text\n"),
        (".gitignore", "*.gen\n"),
    ]);
    let [alice] = room.join(["alice"]);
    room.cli(&["task", "post", "Commit", "--gate", "test ! -e loose.md && grep two a.txt"]);
    alice.starts("t1");
    alice.sh("echo two >a.txt; git commit -qam two; printf 'x\\r\\n' >loose.md");
    let deliver = |revision| json!({"id": "t1", "status": "review", "revision": revision});
    alice.is_refused("task_update", deliver("--all"), "git knows no commit");
    assert_has(&alice.does("task_update", deliver("HEAD")), "a commit that changes a.txt\nThe gate passed.");
    assert_eq!(room.last_round("t1")["revision"], alice.sh("git rev-parse HEAD").trim());
    alice.sh("git reset -q --hard HEAD^; git reflog expire --expire=now --all; git gc -q --prune=now");
    assert_eq!(room.sh("agentroom task checkout t1 ../first >/dev/null; cat ../first/a.txt"), "two\n");

    alice.moves("t1", "in_progress");
    alice.sh("touch kept.gen dropped.gen; git add -f kept.gen; ln -s a.txt link; chmod +x loose.md");
    alice.sh(
        "git init -q nested; touch nested/new.gen nested/source; mkdir node_modules; touch node_modules/x",
    );
    alice.moves("t1", "review");
    alice.sh("rm loose.md");
    let script = "agentroom task checkout t1 ../second >/dev/null; cd ../second; test -x loose.md; cat link loose.md; ls *.gen; ls -A nested; test ! -e node_modules";
    assert_eq!(room.sh(script), "one\r\nx\r\nkept.gen\nsource\n");
}

#[test]
fn a_gate_is_ended_at_its_time_limit_and_runs_again_after_a_crash() {
    let room = Room::with(&[]);
    room.cli(&["task", "post", "Hangs", "--gate", "echo begun; sleep 100", "--gate-seconds", "1"]);
    room.sh("agentroom task claim t1; agentroom task update t1 in_progress");
    assert_has(&room.cli(&["task", "update", "t1", "review"]), "The gate timed out.\n  > begun");

    let mark = room.root.join("ran");
    room.cli(&[
        "task",
        "post",
        "Survives",
        "--gate",
        &format!("test -e {mark:?} || {{ touch {mark:?}; sleep 100; }}"),
    ]);
    room.sh("agentroom task claim t2; agentroom task update t2 in_progress; agentroom task update t2 review >/dev/null 2>&1 &");
    eventually("the gate has begun", || mark.exists());
    let before = room.task("t1");
    room.stop(Signal::KILL);
    room.start();
    eventually("the gate has passed", || room.last_round("t2")["gate"]["ending"] == json!({"exited": 0}));
    assert_eq!(room.task("t1"), before);
}

#[test]
fn a_frozen_contract_is_negotiated_and_its_drift_is_told() {
    let room = Room::with(&[("api.ts", "v1\n")]);
    let [alice, bob, carol] = room.join(["alice", "bob", "carol"]);
    let step = |action, name| json!({"name": name, "action": action, "reason": format!("to {action}")});
    let offer = |action, body| json!({"name": "api", "action": action, "body": body, "reason": "fits", "paths": ["api.ts"]});
    alice.does("task_contract", offer("propose", "GET /a"));
    alice.is_refused("task_contract", step("accept", "api"), "your own");
    alice.is_refused("task_contract", step("freeze", "api"), "nobody has accepted it");
    alice.is_refused("task_contract", json!({"name": "api", "action": "freeze"}), "reason is missing");
    bob.does("task_contract", offer("counter", "GET /b"));
    alice.is_refused("task_contract", step("accept", "api@1"), "api@2 is proposed");
    alice.does("task_contract", step("accept", "api@2"));
    carol.write("api.ts", "v2\n");
    bob.does("task_contract", step("freeze", "api"));
    alice.is_refused("task_contract", offer("counter", "GET /c"), "api@2 is frozen");
    alice.does("task_contract", offer("propose", "GET /c"));
    assert_has(&room.cli(&["contract", "api@1"]), "> GET /a");

    bob.is_refused("task_post", json!({"title": "Client", "contracts": ["api@9"]}), "no version 9");
    for title in ["Client", "Later"] {
        bob.does("task_post", json!({"title": title, "contracts": ["api"]}));
    }
    assert_has(&bob.does("task_claim", json!({})), "Contract api@2 is frozen:\n  > GET /b");
    carol.write("api.ts", "v3\n");
    assert_eq!(room.text("api.ts"), "v3\n");
    assert_eq!(
        room.logged("contract_drift", &["agent", "contract", "tasks"]),
        [r#"carol api@2 ["t1","t2"]"#]
    );
    assert_has(&bob.news(), "Contract drift: carol changed api.ts");
    assert_has(&alice.does("task_claim", json!({"id": "t2"})), "Contract drift in: api");
    bob.does("task_update", json!({"id": "t1", "contracts": ["api@3"]}));
    assert_eq!(room.task("t1")["contracts"], json!(["api@3"]));
    alice.does("task_board", json!({"action": "close", "status": "cancelled"}));
    assert_has(
        &bob.does("task_board", json!({"action": "insights"})),
        "api: new versions: 2, rooms: 1, drifts: 1",
    );
}

#[test]
fn a_thread_is_read_alone() {
    let room = Room::with(&[]);
    let [alice] = room.join(["alice"]);
    room.cli(&["task", "post", "One"]);
    let seq = room.json(&["say", "Yours now", "--task", "t1", "--kind", "handoff"])["seq"].take();
    room.cli(&["say", "Lunch?"]);
    alice.does("room_broadcast", json!({"message": "Thanks", "reply_to": seq}));
    alice.is_refused("room_broadcast", json!({"message": "x", "reply_to": 999}), "no post 999");
    alice.is_refused("room_broadcast", json!({"message": "x", "task": "T1"}), "Letter case counts");
    let thread = alice.does("task_list", json!({"id": "t1"}));
    assert_has(&thread, &format!("[{seq}] user: (handoff) \"Yours now\""));
    assert_has(&thread, &format!("alice: (answers {seq}) \"Thanks\""));
    assert!(!thread.contains("Lunch"));
    assert!(!alice.does("task_list", json!({"id": "t1", "after": seq})).contains("Yours now"));
}

#[test]
fn a_posts_topic_is_also_taken_as_its_kind() {
    let room = Room::with(&[]);
    let [alice] = room.join(["alice"]);
    for name in ["topic", "kind"] {
        room.cli(&["say", "Look", &format!("--{name}=review")]);
        alice.does("room_broadcast", json!({"message": "Look", name: "review"}));
    }
    assert_eq!(room.logged("message", &["topic"]), ["review"; 4]);
}

#[test]
fn failures_show_without_asking_the_worker() {
    let room = Room::unmounted(&[]).committed().flags(&["--lease", "1s"]).mounted();
    let [alice, bob] = room.join(["alice", "bob"]);
    for id in ["idle", "gone", "empty", "uncommitted", "unread"] {
        room.cli(&["task", "post", "Work", "--id", id]);
    }
    room.sh("agentroom task post Work --id next --depends-on gone; agentroom task post Work --id last --depends-on next");
    assert!(room.faults().is_empty());
    alice.does("task_claim", json!({"id": "idle"}));
    for id in ["empty", "uncommitted", "unread"] {
        bob.starts(id);
        if id != "empty" {
            bob.write(id, "work\n");
        }
        bob.does(
            "task_update",
            json!({"id": id, "status": "review", "revision": (id == "uncommitted").then_some("HEAD")}),
        );
    }
    let script = "agentroom task claim gone >/dev/null; cd /; sleep 60 >/dev/null 2>&1 & echo $!";
    let survivor = room.cli(&["exec", "--agent", "carol", "--", "sh", "-c", script]);
    let expected = [
        "survivors carol",
        "never_started idle",
        "owner_gone gone",
        "empty_delivery empty",
        "empty_delivery uncommitted",
        "unreviewed unread",
        "blocked next",
        "blocked last",
    ];
    eventually("the patience has run out", || room.faults().len() == expected.len());
    assert_eq!(room.faults(), expected);
    assert_has(&alice.does("room_state", json!({})), "task last waits on gone, which has stalled");
    let report = room.command(BINARY).arg("doctor").output().unwrap().stdout;
    assert_has(&String::from_utf8(report).unwrap(), "FAULT board    task gone is held by carol, who is gone");
    kill_process(Pid::from_raw(survivor.trim().parse().unwrap()).unwrap(), Signal::KILL).unwrap();
    eventually("the survivor has ended", || room.faults() == expected[1..]);
}

#[test]
fn a_closed_room_is_recalled_without_a_mount_and_this_projects_first() {
    let room = Room::with(&[]);
    let states = room.home.join(".local/state/agentroom");
    let other = Room::unmounted(&[]).flags(&["--state", states.to_str().unwrap()]).mounted();
    let [alice] = room.join(["alice"]);
    let id = room.json(&["rooms", "open", "Move to Postgres"])["room"].as_str().unwrap().to_owned();
    assert_has(&room.refusal(&["rooms", "open", "Another"]), "is still open");
    room.cli(&["task", "post", "Migrate", "--path", "db/"]);
    alice.starts("t1");
    alice.moves("t1", "review");
    let revision = room.last_round("t1")["revision"].as_str().unwrap().to_owned();
    room.cli(&["review", "t1", "changes", "--revision", &revision[..8], "--findings", "No rollback."]);
    alice.is_refused("task_board", json!({"action": "close"}), "opened by user");
    assert_has(&room.refusal(&["rooms", "close"]), "t1 is not done");
    room.cli(&["rooms", "close", "--status", "failed"]);
    alice.is_refused("task_update", json!({"id": "t1", "status": "review"}), "is closed");
    assert_has(&alice.does("task_list", json!({})), "t1 [in_progress]");
    assert_eq!(room.json(&["status"])["claims"], json!([]));

    other.sh("agentroom rooms open 'Rollback of rollbacks'; agentroom rooms close");
    let found = alice.does("room_recall", json!({"query": "\"rollbacks* NEAR( -"}));
    assert!(found.find("Move to Postgres").unwrap() < found.find("Rollback of").unwrap(), "{found}");
    assert_has(&found, "CHANGES for t1: No rollback.");
    assert_eq!(alice.does("task_post", json!({"title": "Again"})), "Posted t1.");
    drop(alice);
    room.stop(Signal::TERM);
    let unmounted = |args: &[&str]| succeed(room.command(BINARY).args(args).current_dir(&room.project));
    assert_eq!(unmounted(&["rooms"]).matches("Room ").count(), 3);
    assert_has(&unmounted(&["rooms", "show", &id]), "> No rollback.");
}

#[test]
fn bad_tasks_are_refused_and_words_stay_words() {
    let room = Room::with(&[]);
    let [alice] = room.join(["alice"]);
    for (arguments, cause) in [
        (json!({"title": " "}), "title is missing"),
        (json!({"title": "x".repeat(201)}), "limit is 200"),
        (json!({"title": "x", "id": "../x"}), "is no name"),
        (json!({"title": "x", "id": "a", "depends_on": ["a"]}), "cycle: a needs a"),
        (json!({"title": "x", "depends_on": ["ghost"]}), "no such task"),
        (json!({"title": "x", "paths": ["/etc"]}), "outside the room"),
        (json!({"title": "x", "gate": "a\0b"}), "NUL"),
        (json!({"title": "x", "gate_seconds": 0}), "out of range"),
        (json!({"title": "x", "owner": "me"}), "unknown field"),
    ] {
        alice.is_refused("task_post", arguments, cause);
    }
    assert!(room.events("room_open").is_empty());
    let hostile = "\x1b[2J\n  t9 [done]";
    alice.does("task_post", json!({"title": hostile, "description": hostile, "id": "A"}));
    alice.is_refused("task_post", json!({"title": "x", "id": "a"}), "there is a task A already");
    let shown = room
        .sh("agentroom task list; agentroom task show A; agentroom log; agentroom status; agentroom rooms");
    assert!(!shown.contains('\x1b') && !shown.contains("\n  t9"), "{shown}");
}

#[test]
fn replies_stay_small_at_1000_tasks_and_100_000_posts() {
    let room = Room::with_board(1000, 100_000);
    room.sh("for n in $(seq 0 9); do agentroom task claim t${n#0}1 --for gone; agentroom task update t${n#0}1 abandoned; done");
    let [alice] = room.join(["alice"]);
    while alice.news().contains("There is more") {}
    for (tool, arguments, part, most_bytes) in [
        ("task_list", json!({}), "990 open, 10 abandoned, 100 ready", 5000),
        ("task_list", json!({"offset": 990}), "t1000 [open]", 5000),
        ("task_list", json!({"id": "t7"}), "The thread goes on", 10_000),
        ("room_state", json!({}), "Faults: 90", 1500),
    ] {
        let reply = alice.does(tool, arguments);
        assert_has(&reply, part);
        assert!(reply.len() < most_bytes, "{tool} gave {} bytes", reply.len());
    }
}

#[test]
fn a_snapshot_through_the_mount_is_no_look_of_the_users() {
    let room = Room::unmounted(&[(F, BASE)]).over_itself().mounted();
    let [alice] = room.join(["alice"]);
    room.sh(&format!("cat {F}; agentroom task post Work"));
    alice.starts("t1");
    alice.write(F, ALICE);
    assert_has(&alice.moves("t1", "review"), "a snapshot that changes server.ts");
    std::fs::write(room.mount.join(F), BOB).unwrap();
    assert_eq!(room.text(F), BOTH);
}

#[test]
fn a_task_posted_by_mistake_is_withdrawn_and_holds_up_nothing() {
    let room = Room::with(&[]);
    let [alice] = room.join(["alice"]);
    room.sh("agentroom task post Oops; agentroom task post After --depends-on t1");
    assert_has(&room.refusal(&["task", "update", "t1", "abandoned"]), "agentroom task withdraw");
    assert_has(&room.refusal(&["task", "withdraw", "t1"]), "is needed by t2");
    assert_has(&alice.sh("agentroom task withdraw t2 2>&1 || true"), "was posted by user");
    assert_has(&room.sh("agentroom task withdraw t2; agentroom task withdraw t1"), "(withdrawn)");
    room.stop(Signal::TERM);
    room.start();
    assert_has(&room.refusal(&["task", "claim"]), "no task is ready");
    assert_has(&room.cli(&["rooms", "close"]), "(completed)");
}

#[test]
fn the_boards_commands_name_the_next_step() {
    let room = Room::with(&[]);
    assert_has(&room.cli(&["rooms", "list"]), "No board has been opened");
    assert_has(&room.cli(&["contract", "list"]), "no contracts");
    room.sh("agentroom task post Work --gate false; agentroom contract api propose --body b --reason r");
    assert_has(&room.cli(&["contract", "list"]), "api@1 is ");
    let claimed = room.sh("agentroom task claim t1 --for ghost 2>&1");
    assert_has(&claimed, "ghost has never been in this room");
    assert_has(&claimed, "`agentroom task update t1 in_progress`");
    assert_eq!(room.json(&["status"])["needs"][0]["command"], "agentroom task update t1 open");
    room.cli(&["task", "update", "t1", "in_progress", "--check"]);
    assert_has(&room.refusal(&["task", "update", "t1", "review", "--check"]), "the gate of task t1 failed");
}
