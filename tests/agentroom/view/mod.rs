//! What a person sees of a room: the page in real Chromium, the terminal, and the demo.

mod access;
mod actions;
mod board;
mod demo;
mod export;
mod files;
mod live;
mod outages;
mod reading;
mod review;
mod watch;

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::support::{Agent, BINARY, Browser, Room};

/// A command that runs until this is dropped.
pub struct Running {
    process: Child,
    output: Lines<BufReader<ChildStdout>>,
}

impl Running {
    fn start(command: &mut Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        Self { output: BufReader::new(process.stdout.take().unwrap()).lines(), process }
    }

    /// The next line of its output that has `part` in it.
    #[track_caller]
    fn line_with(&mut self, part: &str) -> String {
        let line = self.output.by_ref().map(Result::unwrap).find(|line| line.contains(part));
        line.unwrap_or_else(|| panic!("the output ended without {part:?}"))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// `agentroom view`, and the address of its page.
pub fn serve(room: &Room) -> (Running, String) {
    let mut view = Running::start(room.command(BINARY).arg("view").stderr(Stdio::null()));
    let url = view.line_with("http://");
    (view, url)
}

/// The page of `room`, open at one of its views.
fn visit(room: &Room, place: &str) -> (Running, Browser) {
    let (view, url) = serve(room);
    let browser = Browser::start();
    browser.open(&format!("{url}#view={place}"));
    (view, browser)
}

fn tab(view: &str) -> String {
    format!("nav a:has-text('{view}')")
}

fn button(label: &str) -> String {
    format!("button:text-is({label:?})")
}

/// For the manual's figures. No test depends on them.
fn timed(what: &str, work: impl FnOnce()) {
    let start = std::time::Instant::now();
    work();
    println!("{what}: {:.0?}", start.elapsed());
}

const SETTINGS: (&str, &str) = ("settings.sh", "NAME=shop\nPORT=80\n");

/// Both change the port in `SETTINGS`.
fn overlap([alice, bob]: &[Agent; 2]) {
    let (path, text) = SETTINGS;
    bob.look(path);
    alice.edit(path, "80", "3000");
    bob.write(path, &text.replace("80", "8080"));
}
