//! A tab of a real browser. See `browser.mjs`.

use std::process::Command;

use serde_json::{Value, json};

use super::puppet::Puppet;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/agentroom/support/browser.mjs");

/// When it is dropped, the test fails if the page threw, opened a dialog or asked anybody else.
pub struct Browser(Puppet);

impl Browser {
    pub fn start() -> Self {
        Self::launch("chromium", "CHROMIUM", "chromium")
    }

    pub fn firefox() -> Self {
        Self::launch("firefox", "FIREFOX", "firefox-esr")
    }

    fn launch(kind: &str, variable: &str, command: &str) -> Self {
        let program = which::which(std::env::var_os(variable).unwrap_or(command.into()));
        let program = program
            .unwrap_or_else(|_| panic!("this test needs {command} on PATH, or its path in {variable}"));
        let puppet = Puppet::start(Command::new("node").args([SCRIPT, kind]).arg(program));
        Self(puppet.expect("no browser: run ci/setup-js"))
    }

    #[track_caller]
    pub fn fill(&self, selector: &str, text: &str) {
        self.call(json!(["fill", selector, text]));
    }

    #[track_caller]
    pub fn call(&self, call: Value) -> String {
        self.0.call(call).unwrap()
    }

    /// Returns the HTTP status.
    #[track_caller]
    pub fn open(&self, url: &str) -> String {
        self.call(json!(["open", url]))
    }

    /// Waits until there is such an element, and returns its text.
    #[track_caller]
    pub fn see(&self, selector: &str) -> String {
        self.call(json!(["text", selector]))
    }

    /// Waits until there is no such element.
    #[track_caller]
    pub fn miss(&self, selector: &str) {
        self.call(json!(["gone", selector]));
    }

    #[track_caller]
    pub fn count(&self, selector: &str) -> usize {
        self.call(json!(["count", selector])).parse().unwrap()
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.call(json!(["click", selector]));
    }

    /// Gives an element the focus, and presses a key.
    #[track_caller]
    pub fn press(&self, selector: &str, key: &str) {
        self.call(json!(["focus", selector]));
        self.call(json!(["press", key]));
    }

    #[track_caller]
    pub fn evaluate(&self, expression: &str) -> String {
        self.call(json!(["evaluate", expression]))
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!(self.call(json!(["mishaps"])), "");
        }
    }
}
