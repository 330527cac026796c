//! The daemon's log, and how much `RUST_LOG` adds to it.

use std::io;

use tracing::Level;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::failure::Failure;
use crate::text::quoted;

/// Logs to standard error, which is `daemon.log` for a daemon that has detached.
pub fn start_logging() {
    let setting = std::env::var_os("RUST_LOG").unwrap_or_default();
    let filter = filter(&setting.to_string_lossy()).unwrap_or_else(|failure| {
        // The value may be meant for another program, so it is no reason to refuse the mount.
        eprintln!("agentroom: {failure}");
        usual_filter()
    });
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_target(!setting.is_empty())
        // Reporting that the log cannot be written, as on a full disk, would panic.
        .log_internal_errors(false);
    tracing_subscriber::registry().with(lines).with(filter).init();
}

/// The broker's client logs every attempt, and the room says itself when it is cut off.
fn usual_filter() -> Targets {
    Targets::new().with_default(Level::INFO).with_target("async_nats", LevelFilter::OFF)
}

fn filter(setting: &str) -> Result<Targets, Failure> {
    let refusal = |cause: &dyn std::fmt::Display| {
        Failure::new(
            format!("RUST_LOG={} is ignored: {cause}", quoted(setting)),
            "Give a level (off, error, warn, info, debug or trace), or a list such as mountd=debug,agentroom=trace.",
        )
    };
    // The parser takes an empty item for the level `error`, and a space for part of a name.
    let items: Vec<&str> = setting.split(',').map(str::trim).filter(|item| !item.is_empty()).collect();
    // Warnings and errors are logged unless the setting itself names a level for everything.
    let base = usual_filter();
    if items.is_empty() {
        return Ok(base);
    }
    let asked: Targets = items.join(",").parse().map_err(|error| refusal(&error))?;
    let is_ours = |target: &str| target.starts_with("agentroom") || target.starts_with("mountd");
    match asked.default_level() {
        Some(_) => Ok(asked),
        // A misspelt level is read as a target.
        None if !asked.iter().any(|(target, _)| is_ours(target)) => {
            Err(refusal(&"it names no level, and neither agentroom nor mountd"))
        }
        None => Ok(base.with_targets(asked)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_adds_to_the_warnings_and_a_bad_one_is_named() {
        let enables = |setting, target, level| filter(setting).unwrap().would_enable(target, &level);
        assert!(enables("", "mountd", Level::WARN) && !enables("", "mountd", Level::DEBUG));
        assert!(enables("DEBUG", "mountd::fuse", Level::DEBUG));
        assert!(enables(" mountd=debug, ", "mountd::fuse", Level::DEBUG));
        assert!(enables("mountd=debug,", "agentroom", Level::WARN));
        assert!(!enables("mountd=debug", "agentroom", Level::DEBUG));
        for bad in ["verbose", "mountd=loud", "a=b=c"] {
            assert!(filter(bad).unwrap_err().cause().contains(bad));
        }
    }
}
