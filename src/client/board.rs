//! Asks the board, where more is to do than to pass a request on.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use mountd::platform::{descendants, running_since};
use serde::de::DeserializeOwned;

use super::Client;
use crate::board::request::{Negotiate, Post, Request, Update};
use crate::board::view::{ContractView, Progress, TaskView};
use crate::board::{Board, NewTask, Proposal};
use crate::event::{Seq, Spec, Survivor};
use crate::failure::{Failure, Result};
use crate::path::Pattern;
use crate::protocol;

const POLL: Duration = Duration::from_millis(100);

impl Client {
    pub fn ask_board<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        self.call(&protocol::Request::Board(request))
    }

    /// The open board, or else the last one.
    pub fn board(&self) -> Result<Option<Board>> {
        self.ask_board(Request::Board)
    }

    fn patterns(&self, paths: &[PathBuf]) -> Result<Vec<Pattern>> {
        self.targets(paths)?.into_iter().map(Pattern::new).collect()
    }

    pub fn new_task(&self, post: Post) -> Result<NewTask> {
        let Post { title, id, description, depends_on, paths, contracts, gate, gate_seconds, kind } = post;
        let description = description.unwrap_or_default();
        let paths = self.patterns(&paths)?;
        Ok(NewTask {
            id,
            spec: Spec {
                title,
                description,
                kind,
                depends_on,
                paths,
                contracts,
                gate,
                gate_seconds,
                is_confined: false,
            },
        })
    }

    /// After a delivery, waits for the gate's result, but no longer than `patience`.
    pub fn update_task(&self, update: Update, patience: Duration) -> Result<Progress> {
        let started = Instant::now();
        let Progress(mut task) = self.ask_board(Request::Update(update))?;
        while task.awaits_gate() && !task.awaits_approval() && started.elapsed() < patience {
            std::thread::sleep(POLL);
            let view: TaskView = self.ask_board(Request::Show { id: task.id, after: Some(Seq::END) })?;
            task = view.task;
            if !view.is_board_open {
                break;
            }
        }
        Ok(Progress(task))
    }

    pub fn proposal(&self, arguments: Negotiate) -> Result<Option<Proposal>> {
        let Negotiate { name, action, reason, body, paths } = arguments;
        let Some(step) = action else {
            let unused = Failure::new("no action was given", "Choose propose, counter, accept or freeze.");
            return if reason.or(body).is_none() && paths.is_empty() { Ok(None) } else { Err(unused) };
        };
        let body = body.unwrap_or_default();
        let reason = reason.unwrap_or_default();
        Ok(Some(Proposal { step, contract: name, body, paths: self.patterns(&paths)?, reason }))
    }

    /// Takes a step of a negotiation, or only reads the contract.
    pub fn negotiate(&self, arguments: Negotiate) -> Result<ContractView> {
        let name = arguments.name.clone();
        self.ask_board(self.proposal(arguments)?.map_or(Request::Contract(name), Request::Negotiate))
    }

    /// For a subreaper whose program has ended: tells the room what is still running below it.
    pub fn report_survivors(&self) -> Result<()> {
        let survivors = || descendants(std::process::id());
        if survivors().is_empty() {
            return Ok(());
        }
        // A sidecar takes a moment to notice that its input has closed.
        std::thread::sleep(POLL);
        let survivor = |pid| Some(Survivor { pid, started: running_since(pid)? });
        self.ask_board(Request::Survivors(survivors().into_iter().filter_map(survivor).collect()))
    }
}
