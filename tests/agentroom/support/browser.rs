//! A tab of real Chromium. See `browser.mjs`.

use std::process::Command;

use serde_json::{Value, json};

use super::puppet::Puppet;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/agentroom/support/browser.mjs");

/// When it is dropped, the test fails if the page threw, opened a dialog or asked anybody else.
pub struct Browser(Puppet);

impl Browser {
    pub fn start() -> Self {
        let chromium = std::env::var_os("CHROMIUM").unwrap_or("chromium".into());
        let chromium =
            which::which(chromium).expect("these tests need chromium on PATH, or its path in CHROMIUM");
        Self(
            Puppet::start(Command::new("node").arg(SCRIPT).arg(chromium))
                .expect("no browser: run ci/setup-js"),
        )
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
