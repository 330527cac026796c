//! Fleets of the real Claude Code and Codex, against a model that the tests script.

use std::fs;
use std::process::{Child, Command, Output, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::clis::{Cli, Model, Reply, Turn, play};
use crate::support::{BINARY, Room, assert_has, succeed};

const ENGINES: &str = "[[engine]]\ncli = 'claude'\n[[engine]]\ncli = 'codex'\n";

/// What the prompt of a turn says about its agent.
struct Part<'a> {
    turn: &'a Turn,
    task: &'a str,
    is_reviewer: bool,
}

impl<'a> Part<'a> {
    fn of(turn: &'a Turn) -> Self {
        let task = Self::quoted_after(turn, " with id \"");
        Self { turn, task, is_reviewer: turn.text.contains("the independent reviewer") }
    }

    fn quoted_after(turn: &'a Turn, lead: &str) -> &'a str {
        turn.text.split_once(lead).and_then(|(_, rest)| rest.split('"').next()).unwrap_or_default()
    }

    fn delivers(&self, script: &str) -> Reply {
        let delivery = Reply::Tool("task_update", json!({"id": self.task, "status": "review"}));
        play(&[Reply::Shell(script.into()), delivery], self.turn)
    }

    fn judges(&self, verdict: &str, findings: &str) -> Reply {
        let revision = Self::quoted_after(self.turn, ", revision \"");
        let review = json!({"id": self.task, "verdict": verdict, "revision": revision, "findings": findings});
        play(&[Reply::Tool("task_review", review)], self.turn)
    }
}

fn fleet(room: &Room, model: &Model, plan: &str) -> Command {
    // Each launch of a CLI takes seconds of processor time.
    room.allow(Duration::from_mins(6));
    let path = room.root.join("plan.toml");
    fs::write(&path, plan).unwrap();
    let mut command = room.command(BINARY);
    model.equip(command.arg("fleet").arg(path));
    command
}

#[track_caller]
fn exits_with(code: i32, command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let said = String::from_utf8([stdout, stderr].concat()).unwrap();
    assert_eq!(status.code(), Some(code), "{said}");
    said
}

/// Signals the fleet once an agent has made the file `mark`.
fn signal_at(room: &Room, mut fleet: Child, mark: &str, signal: Signal) -> Option<i32> {
    while !room.project.join(mark).exists() {
        assert_eq!(fleet.try_wait().unwrap(), None, "the fleet ended before {mark} was made");
        std::thread::sleep(Duration::from_millis(50));
    }
    kill_process(Pid::from_child(&fleet), signal).unwrap();
    fleet.wait().unwrap().code()
}

#[test]
fn a_fleet_gets_through_changes_abandonment_quota_and_a_kill() {
    let tasks = "
        [[contract]]
        name = 'wire'
        body = 'JSON lines'
        reason = 'Old clients read it.'
        [[task]]
        id = 'schema'
        title = 'Schema'
        kind = 'migration'
        paths = ['db/']
        gate = 'test -s db/schema'
        engine = 'claude'
        [[task]]
        id = 'api'
        title = 'API'
        kind = 'feature'
        paths = ['src/api/']
        depends_on = ['schema']
        contracts = ['wire']
        engine = 'codex'
        [[task]]
        id = 'client'
        title = 'Client'
        kind = 'feature'
        paths = ['src/client/']
        depends_on = ['schema']
        gate = 'grep rollback db/schema && test -s src/client/main && test ! -e src/api'
        engine = 'codex'
        worktree = true
        [[task]]
        id = 'docs'
        title = 'Docs'
        kind = 'docs'
        paths = ['docs/']
        depends_on = ['api', 'client']
        engine = 'claude'
        [[task]]
        id = 'e2e'
        title = 'End to end'
        kind = 'test'
        paths = ['test/']
        depends_on = ['docs']
        gate = 'cat src/client/main src/api/main test/resumed'
        engine = 'claude'
        [[task]]
        id = 'notes'
        title = 'Release notes'
        kind = 'docs'
        paths = ['docs/']
        depends_on = ['docs']
        engine = 'codex'";
    let plan = format!("goal = 'Ship the shop'\n{ENGINES}{tasks}");
    let room = Room::with_git(&[("README.md", "shop\n")]);
    let has_quota = AtomicBool::new(false);
    let hang = "mkdir -p test; test -e test/begun || { (setsid flock test/held sleep 500 &); sleep 1; touch test/begun; sleep 500; }; touch test/resumed";
    let model = Model::start(&room.home, move |turn| {
        let (part, is_second_round) = (Part::of(turn), turn.text.contains("> It cannot be undone."));
        let giving_up =
            Reply::Tool("task_update", json!({"id": "api", "status": "abandoned", "reason": "Lost."}));
        match (part.task, turn.cli) {
            ("schema", _) if part.is_reviewer && !is_second_round => {
                part.judges("CHANGES", "It cannot be undone.")
            }
            _ if part.is_reviewer => part.judges("APPROVED", ""),
            ("schema", _) if is_second_round => part.delivers("echo rollback >>db/schema"),
            ("schema", _) => part.delivers("mkdir -p db; echo table >db/schema"),
            ("api", Cli::Codex) => play(&[giving_up], turn),
            ("docs", _) if !has_quota.swap(true, Ordering::SeqCst) => Reply::Quota(3),
            ("docs" | "notes", _) => part.delivers(&format!("mkdir -p docs; echo text >docs/{}", part.task)),
            ("e2e", _) => part.delivers(hang),
            (task, _) => part.delivers(&format!("mkdir -p src/{task}; echo code >src/{task}/main")),
        }
    });
    let progress = room.root.join("progress");
    let first = fleet(&room, &model, &plan).stdout(fs::File::create(&progress).unwrap()).spawn().unwrap();
    assert_eq!(signal_at(&room, first, "test/begun", Signal::KILL), None);
    assert!(!room.project.join("test/resumed").exists());
    assert_has(&fs::read_to_string(progress).unwrap(), "[3/6] paused until 20");
    assert_has(&exits_with(0, &mut fleet(&room, &model, &plan)), "[6/6] room");

    room.sh("flock --nonblock test/held true");
    assert_eq!(room.sh("git worktree list | wc -l; git branch; git rev-list --count HEAD"), "1\n* main\n1\n");
    let mut verdicts = room.logged("review", &["task", "owner", "agent", "verdict"]);
    verdicts.sort();
    let expected = [
        "api claude.api review.codex.api APPROVED",
        "client codex.client review.claude.client APPROVED",
        "docs claude.docs review.codex.docs APPROVED",
        "e2e claude.e2e review.codex.e2e APPROVED",
        "notes codex.notes review.claude.notes APPROVED",
        "schema claude.schema review.codex.schema APPROVED",
        "schema claude.schema review.codex.schema CHANGES",
    ];
    assert_eq!(verdicts, expected);
    assert_eq!(room.logged("capacity", &["provider", "decision"]), ["claude paused"]);

    let insights = room.json(&["insights"]);
    let rate = |count: u32, of: u32| json!({"count": count, "of": of});
    for (kind, blocking, held_up, rounds) in [
        ("migration", rate(1, 1), 2, 2),
        ("feature", rate(2, 2), 2, 2),
        ("docs", rate(1, 2), 2, 2),
        ("test", rate(0, 1), 0, 1),
    ] {
        let found = &insights["kinds"][kind];
        assert_eq!(
            [&found["blocking"], &found["held_up"], &found["review_rounds"]],
            [&blocking, &json!(held_up), &json!(rounds)]
        );
    }
    assert_eq!(insights["passed_gate_failed_review"], rate(1, 4));
    assert_eq!(insights["missed_by_gate"][0]["task"], "schema");
    let abandonments = json!({
        "claude": {"db": rate(0, 1), "src/api": rate(0, 1), "docs": rate(0, 2), "test": rate(0, 1)},
        "codex": {"src/api": rate(1, 1), "src/client": rate(0, 1), "docs": rate(0, 1)},
    });
    assert_eq!(insights["abandonments"], abandonments);
    assert_eq!(insights["contracts"], json!({"wire": {"rooms": 1, "renegotiations": 0, "drifts": 0}}));
    assert!(insights["usage"]["codex"]["output_tokens"].as_u64().unwrap() > 0);
    assert_has(&room.cli(&["insights"]), "codex in src/api: 1 of 1 (100%)");
    assert_has(&room.cli(&["rooms", "recall", "old clients"]), "Ship the shop");
}

#[test]
fn an_exhausted_provider_is_planned_around_and_remembered() {
    let room = Room::with(&[]);
    let model = Model::start(&room.home, |turn| match Part::of(turn) {
        _ if turn.cli == Cli::Codex => Reply::Quota(7200),
        part if part.is_reviewer => part.judges("APPROVED", ""),
        part => part.delivers("touch work"),
    });
    let plan = format!(
        "goal = 'One'\nlimits.time = '10m'\n{ENGINES}[[task]]\nid = 'a'\ntitle = 'A'\nengine = 'codex'\n"
    );
    let third = "[[engine]]\ncli = 'claude'\nname = 'sonnet'\nmodel = 'sonnet'";
    exits_with(0, &mut fleet(&room, &model, &format!("{plan}{third}")));
    assert_eq!(room.logged("review", &["owner", "agent"]), ["claude.a review.sonnet.a"]);

    let requests = model.turns(Cli::Codex).len();
    assert_has(&exits_with(75, &mut fleet(&room, &model, &plan)), "paused until 20");
    assert_eq!(model.turns(Cli::Codex).len(), requests);
    assert_eq!(room.logged("capacity", &["provider", "decision"]), ["codex replanned", "codex paused"]);
    exits_with(75, fleet(&room, &model, &plan).arg("--retry-quota"));
    assert!(model.turns(Cli::Codex).len() > requests);
}

#[test]
fn a_fleet_stops_at_its_limits_and_on_ctrl_c() {
    let room = Room::with(&[]);
    let model = Model::start(&room.home, |turn| match Part::of(turn) {
        part if part.is_reviewer => part.judges("CHANGES", "Never good enough."),
        part if part.task == "slow" => part.delivers("touch begun; sleep 500"),
        part if part.task == "silent" => Reply::Say("All done!".into()),
        part => part.delivers(&format!("touch {}", part.task)),
    });
    let head = format!("goal = 'Fail'\nlimits = {{ review_rounds = 1, attempts = 1 }}\n{ENGINES}");
    let task = |id: &str, rest: &str| format!("[[task]]\nid = '{id}'\ntitle = 'Work'\n{rest}\n");
    let tasks = [
        task("weak", ""),
        task("silent", ""),
        task("broken", "gate = 'false'"),
        task("later", "depends_on = ['weak']"),
    ];
    let said = exits_with(1, &mut fleet(&room, &model, &(head.clone() + &tasks.concat())));
    assert_has(&said, "task weak (it has reached the limit of review_rounds, 1)");
    assert_has(&said, "ended without delivering");
    assert_has(&said, "its gate failed with exit code 1");
    assert_eq!(room.task("later")["attempts"], json!([]));
    let changed = exits_with(1, &mut fleet(&room, &model, &(head.clone() + &task("weak", "gate = 'true'"))));
    assert_has(&changed, "plan.toml:7: task weak differs");

    let running = fleet(&room, &model, &(head + &task("slow", "engine = 'claude'")))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    assert_eq!(signal_at(&room, running, "begun", Signal::INT), Some(130));
    let agents = room.json(&["status"])["agents"].take();
    assert!(agents.as_array().unwrap().iter().all(|agent: &Value| agent["name"] == "user"), "{agents}");
    assert_eq!(room.task("slow")["status"], "in_progress");
}

#[test]
fn a_worktree_that_does_not_merge_is_kept() {
    let room = Room::unmounted(&[("shared", "start\n")]).committed().over_itself().mounted();
    let shared = Mutex::new(Some(room.mount.join("shared")));
    let model = Model::start(&room.home, move |turn| match Part::of(turn) {
        part if part.is_reviewer => {
            shared.lock().unwrap().take().inspect(|path| fs::write(path, "the user's\n").unwrap());
            part.judges("APPROVED", "")
        }
        part => part.delivers("echo mine >shared"),
    });
    let plan = format!("goal = 'Clash'\n{ENGINES}[[task]]\nid = 'a'\ntitle = 'A'\nworktree = true");
    assert_has(&exits_with(1, &mut fleet(&room, &model, &plan)), "does not merge into the shared folder");
    assert_eq!(room.text("shared"), "the user's\n");
    room.sh("echo start >shared");
    exits_with(0, &mut fleet(&room, &model, &plan));
    assert_eq!(room.text("shared"), "mine\n");
}

#[test]
fn a_worktree_of_a_subfolder_brings_back_only_what_is_in_the_project() {
    let mut room = Room::unmounted(&[("api/shared", "start\n"), ("top", "start\n")]).committed();
    room.project.push("api");
    let room = room.over_itself().mounted();
    let model = Model::start(&room.home, |turn| match Part::of(turn) {
        part if part.is_reviewer => part.judges("APPROVED", ""),
        part if part.task == "inside" => part.delivers("echo mine >>shared"),
        part => part.delivers("echo new >new; echo mine >../top"),
    });
    let task = |id| format!("[[task]]\nid = '{id}'\ntitle = 'A'\nworktree = true\n");
    // The first task goes to Claude Code. Codex's sandbox would keep it inside the project.
    let plan = format!("goal = 'Both'\n{ENGINES}{}{}", task("outside"), task("inside"));
    assert_has(&exits_with(1, &mut fleet(&room, &model, &plan)), "changes files outside the project");
    assert_eq!(room.sh("ls; cat shared ../top"), "shared\nstart\nmine\nstart\n");
}

#[test]
fn the_manuals_plan_runs() {
    run_the_manuals_plan("claude", "codex");
}

#[test]
fn the_manuals_plan_runs_with_the_other_clis() {
    run_the_manuals_plan("gemini", "opencode");
}

fn run_the_manuals_plan(first: &str, second: &str) {
    let plan =
        include_str!("../../docs/board.md").split_once("```toml\n").unwrap().1.split_once("```").unwrap().0;
    let plan = &plan.replace("claude", first).replace("codex", second);
    let room = Room::with_git(&[]);
    let model = Model::start(&room.home, |turn| match Part::of(turn) {
        part if part.is_reviewer => part.judges("APPROVED", ""),
        part if part.task == "greet" => part.delivers(r#"echo 'echo "Hello, ${1:-world}!"' >greet.sh"#),
        part => part.delivers("echo 'Run sh greet.sh NAME.' >README.md"),
    });
    assert_eq!(succeed(fleet(&room, &model, plan).arg("--check")).lines().count(), 2);
    exits_with(0, &mut fleet(&room, &model, plan));
    assert_eq!(room.sh("sh greet.sh Ada; cat README.md"), "Hello, Ada!\nRun sh greet.sh NAME.\n");
}
