//! Shows on a terminal that slow work is going on.

use std::io::{IsTerminal, Write, stderr};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

const SECOND: Duration = Duration::from_secs(1);
const CLEAR_LINE: &str = "\x1b[K";

/// Does `work`. From its first second on, a line says what it is and how long it has taken.
pub fn while_showing<T>(what: &str, work: impl FnOnce() -> T) -> T {
    if !stderr().is_terminal() {
        return work();
    }
    std::thread::scope(|scope| {
        let (_working, end) = mpsc::channel::<()>();
        scope.spawn(move || {
            let mut seconds = 0;
            while end.recv_timeout(SECOND) == Err(RecvTimeoutError::Timeout) {
                seconds += 1;
                // The cursor stays at the start, so that a message takes the line's place.
                let _ = write!(stderr(), "{CLEAR_LINE}{what}... {seconds} s\r");
            }
            if seconds > 0 {
                let _ = write!(stderr(), "{CLEAR_LINE}");
            }
        });
        work()
    })
}
