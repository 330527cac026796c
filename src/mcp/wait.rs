//! `room_wait`. It polls, so that a waiting agent costs the daemon no thread.

use std::time::{Duration, Instant};

use super::arguments::{Paths, WaitArguments};
use crate::briefing::Awaited;
use crate::client::Client;
use crate::failure::{Failure, Result};
use crate::protocol::Request;
use crate::text::{listed, rounded};

/// MCP clients give up on a call after a minute, unless they are told otherwise.
const USUAL_SECONDS: f64 = 45.0;
const MOST_SECONDS: f64 = 600.0;
const POLL: Duration = Duration::from_millis(100);

pub fn wait(client: &Client, arguments: WaitArguments, is_cancelled: impl Fn() -> bool) -> Result<String> {
    let seconds = arguments.timeout_seconds.unwrap_or(USUAL_SECONDS);
    if !(0.0..=MOST_SECONDS).contains(&seconds) {
        return Err(Failure::new(
            format!("cannot wait {seconds} seconds"),
            format!("Give 0 to {MOST_SECONDS}."),
        ));
    }
    let timeout = Duration::from_secs_f64(seconds);
    let start = Instant::now();
    let targets = client.targets(&arguments.path.map(Paths::into_list).unwrap_or_default())?;
    let paths: Vec<_> = targets.iter().map(|target| target.path.clone()).collect();
    let request = Request::Wait { targets };
    while !is_cancelled() {
        let Awaited { held, news } = client.call(&request)?;
        let is_free = !paths.is_empty() && held.is_empty();
        if is_free || news.is_some() || start.elapsed() >= timeout {
            let mut lines = Vec::new();
            if is_free {
                lines.push(format!(
                    "Released: {} is free now. Claim it before you change it.",
                    listed(&paths, 10)
                ));
            } else if news.is_none() {
                lines.push(format!("Timed out after {}: no news.", rounded(timeout)));
            }
            if let Some(conflict) = held.first() {
                lines.push(format!("{} still holds {}.", conflict.holder, conflict.claim));
            }
            lines.extend(news);
            return Ok(lines.join("\n"));
        }
        std::thread::sleep(POLL);
    }
    Ok("Cancelled.".into())
}
