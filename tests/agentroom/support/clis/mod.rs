//! The real vendor CLIs, at the versions of `tests/clis`, against a model that a test scripts.
//!
//! They get an empty home, a dummy key, and a network that has nothing but loopback.

mod calls;
mod home;
mod server;
mod wire;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use rustix::thread::{UnshareFlags, unshare_unsafe};
use serde_json::Value;

use self::server::Server;

pub const PACKAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/clis");
/// What each reply of the model claims to have used.
pub const TOKENS_IN: u64 = 100;
pub const TOKENS_OUT: u64 = 10;
/// A subagent's name follows this in its prompt.
const SUBTASK: &str = "subtask:";
const SUBAGENT_DONE: &str = "the subtask is done";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cli {
    Claude,
    Codex,
    Gemini,
    Opencode,
    Copilot,
    Qwen,
}

impl Cli {
    pub const ALL: [Self; 6] =
        [Self::Claude, Self::Codex, Self::Gemini, Self::Opencode, Self::Copilot, Self::Qwen];

    pub fn name(self) -> &'static str {
        ["claude", "codex", "gemini", "opencode", "copilot", "qwen"][self as usize]
    }

    /// The messages that have these subagents work at once, and wait for them.
    pub fn delegating(self, names: &[&'static str]) -> Vec<Reply> {
        let delegations = Reply::Many(names.iter().map(|&name| Reply::Delegate(name)).collect());
        let waits = if self == Self::Codex { vec![Reply::Await(names.len())] } else { Vec::new() };
        [vec![delegations], waits].concat()
    }
}

/// One request of a CLI to its model.
#[derive(Clone)]
pub struct Turn {
    pub cli: Cli,
    /// How many tool calls the conversation has had.
    pub step: usize,
    /// The name under which the conversation was delegated.
    pub subagent: Option<String>,
    /// Every string of the request, a line each: instructions, tools, the prompt and all results.
    pub text: String,
}

/// What the model does next, in the terms of no particular CLI. A file's path must be absolute.
#[derive(Clone)]
pub enum Reply {
    Read(PathBuf),
    /// Reads the first three lines.
    Peek(PathBuf),
    Write(PathBuf, String),
    /// Replaces one whole line.
    Edit(PathBuf, &'static str, &'static str),
    Shell(String),
    /// A command whose output does not reach the model.
    Unseen(String),
    /// The CLI's own search of the project, with the lines that match.
    Search(&'static str),
    /// Starts a subagent.
    Delegate(&'static str),
    /// Waits until so many subagents have ended.
    Await(usize),
    /// Ends a subagent of Gemini CLI.
    Report,
    /// Several calls in one message.
    Many(Vec<Reply>),
    /// A tool of the room, with its arguments.
    Tool(&'static str, Value),
    /// Ends the turn.
    Say(String),
    /// The provider's answer to a used-up quota, which resets in so many seconds.
    Quota(u64),
    /// The provider's answer to a bad key.
    Unauthorized,
}

pub struct Model {
    server: Server,
    turns: Arc<Mutex<Vec<Turn>>>,
}

impl Model {
    /// Serves any number of CLIs at once, and sets them up in `home`. `script` may block.
    ///
    /// It moves the calling thread, and all that it starts from now on, off the network.
    pub fn start(home: &Path, script: impl Fn(&Turn) -> Reply + Send + Sync + 'static) -> Self {
        go_offline();
        let turns = Arc::new(Mutex::new(Vec::new()));
        let record = turns.clone();
        let server = Server::start(move |turn| {
            record.lock().unwrap().push(turn.clone());
            script(turn)
        });
        home::configure(home, &server.url);
        Self { server, turns }
    }

    /// Lets a command with a cleared environment, and its children, find the CLIs and this model.
    pub fn equip<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        let programs = installed(".bin");
        let path = command.get_envs().find(|(name, _)| *name == "PATH").and_then(|(_, path)| path);
        let path = format!("{}:{}", programs.display(), path.expect("the command has no PATH").display());
        command.env("PATH", path).envs(home::environment(&self.server.url))
    }

    /// The requests of a CLI so far.
    pub fn turns(&self, cli: Cli) -> Vec<Turn> {
        self.turns.lock().unwrap().iter().filter(|turn| turn.cli == cli).cloned().collect()
    }
}

/// The reply at this step of a fixed list, and "done" after its end.
pub fn play(replies: &[Reply], turn: &Turn) -> Reply {
    let mut calls = 0;
    for reply in replies {
        match reply {
            Reply::Await(count) if turn.text.matches(SUBAGENT_DONE).count() < *count => return reply.clone(),
            Reply::Await(_) => {}
            _ if calls == turn.step => return reply.clone(),
            _ => calls += calls::of(turn.cli, reply).len(),
        }
    }
    match (&turn.subagent, turn.cli) {
        (Some(_), Cli::Gemini) => Reply::Report,
        (Some(_), _) => Reply::Say(SUBAGENT_DONE.into()),
        (None, _) => Reply::Say("done".into()),
    }
}

/// A path in the tests' `node_modules`.
pub fn installed(path: &str) -> PathBuf {
    let path = Path::new(PACKAGE).join("node_modules").join(path);
    assert!(path.exists(), "{} is missing: run ci/setup-js", path.display());
    path
}

#[allow(unsafe_code)]
fn go_offline() {
    // SAFETY: only `UnshareFlags::FILES` can invalidate what other threads hold.
    unsafe { unshare_unsafe(UnshareFlags::NEWNET) }
        .expect("these tests need a network namespace: run them as root, or under `unshare -Urm`");
    let raised = Command::new("ip").args(["link", "set", "lo", "up"]).status();
    assert!(raised.expect("these tests need iproute2").success());
}
