//! Keeps a parser from taking the daemon's time or its stack.

use std::cell::Cell;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use mountd::grammar::OutOfTime;

/// Enough for the parsers that loop, or limit their own depth.
pub const BASE_STACK: usize = 8 << 20;
/// More than the frames of a recursive parser take for one token, even unoptimised. Only the pages that
/// are used cost memory.
const STACK_PER_TOKEN: usize = 8 << 10;
/// About a megabyte of source, and 2 GiB of addresses.
const MOST_TOKENS: usize = 250_000;
/// Brackets within brackets. CPython stops at 200.
pub const DEEPEST: usize = 500;

/// The stack on which no text of this size can make a recursive parser overflow. Brackets alone do not
/// tell, since `!!!x` and `a + a + a` nest too, so every token may be a level.
pub fn stack_to_descend(text: &[u8]) -> Result<usize, OutOfTime> {
    let mut tokens = 0;
    let mut depth: usize = 0;
    let mut is_in_word = false;
    for byte in text {
        let is_letter = byte.is_ascii_alphanumeric() || !byte.is_ascii();
        let continues_word = is_letter && is_in_word;
        if !continues_word && !byte.is_ascii_whitespace() {
            tokens += 1;
        }
        is_in_word = is_letter;
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > DEEPEST || tokens > MOST_TOKENS {
            return Err(OutOfTime);
        }
    }
    Ok(BASE_STACK + tokens * STACK_PER_TOKEN)
}

/// The time that is left for parsing.
pub struct Budget(Cell<Duration>);

impl Budget {
    pub fn new(time: Duration) -> Self {
        Self(Cell::new(time))
    }

    /// Runs `parse` on a thread of its own, and gives it its deadline. A parser that cannot be
    /// interrupted is left behind then, and one that panics has only failed to answer.
    pub fn spend<T: Send + 'static>(
        &self,
        stack: usize,
        parse: impl FnOnce(Instant) -> Result<T, OutOfTime> + Send + 'static,
    ) -> Result<T, OutOfTime> {
        let left = self.0.get();
        if left.is_zero() {
            return Err(OutOfTime);
        }
        let deadline = Instant::now() + left;
        let (answer, answers) = mpsc::sync_channel(1);
        let thread = std::thread::Builder::new().name("parse".into()).stack_size(stack);
        thread.spawn(move || drop(answer.send(parse(deadline)))).map_err(|_| OutOfTime)?;
        let result = answers.recv_timeout(left).unwrap_or(Err(OutOfTime));
        self.0.set(deadline.saturating_duration_since(Instant::now()));
        result
    }
}
