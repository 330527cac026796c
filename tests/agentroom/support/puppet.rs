//! A Node.js process that makes the calls which a test sends it. See `puppet.mjs`.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Mutex;

use serde_json::Value;

pub struct Puppet(Mutex<(Child, Lines<BufReader<ChildStdout>>)>);

impl Puppet {
    /// `None` if it ended before it was ready.
    pub fn start(command: &mut Command) -> Option<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().ok()?;
        let mut replies = BufReader::new(child.stdout.take().unwrap()).lines();
        let is_ready = replies.next().is_some();
        Some(Self(Mutex::new((child, replies)))).filter(|_| is_ready)
    }

    pub fn call(&self, call: Value) -> Result<String, String> {
        let (child, replies) = &mut *self.0.lock().unwrap();
        writeln!(child.stdin.as_ref().unwrap(), "{call}").unwrap();
        let reply: Value = serde_json::from_str(&replies.next().unwrap().unwrap()).unwrap();
        reply["ok"].as_str().map(String::from).ok_or_else(|| reply["error"].to_string())
    }
}

impl Drop for Puppet {
    fn drop(&mut self) {
        if let Ok((child, _)) = self.0.get_mut() {
            drop(child.stdin.take());
            child.wait().unwrap();
        }
    }
}
