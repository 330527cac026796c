//! Follows brackets through lines of any language, past strings and comments.

use memchr::memmem;

use super::lines::{bracket_step, starts_with_any};

/// Quotes that may close on a later line. The longer ones come first.
const LONG_QUOTES: [&[u8]; 4] = [b"\"\"\"", b"'''", b"```", b"`"];
const LINE_COMMENTS: [&[u8]; 2] = [b"//", b"# "];
/// These count only at the start of a line, since `/*` is also found in patterns of paths.
const LONG_COMMENTS: [(&[u8], &[u8]); 2] = [(b"/*", b"*/"), (b"<!--", b"-->")];

#[derive(Default)]
pub struct Nesting {
    open_brackets: usize,
    has_closed_more: bool,
    /// What will end the string or comment that is open.
    awaited: Option<&'static [u8]>,
}

impl Nesting {
    pub fn is_open(&self) -> bool {
        self.open_brackets > 0 || self.awaited.is_some()
    }

    /// Whether a bracket was closed that these lines had not opened.
    pub fn has_closed_more(&self) -> bool {
        self.has_closed_more
    }

    pub fn take(&mut self, line: &[u8]) {
        if self.awaited.is_none() {
            let comment = LONG_COMMENTS.iter().find(|(opening, _)| starts_with_any(line, &[opening]));
            self.awaited = comment.map(|(_, closing)| *closing);
        }
        let mut rest = line;
        let mut follows_space = true;
        while let Some(&byte) = rest.first() {
            if self.awaited.is_none()
                && follows_space
                && LINE_COMMENTS.iter().any(|sign| rest.starts_with(sign))
            {
                return;
            }
            rest = &rest[self.step(rest)..];
            follows_space = byte.is_ascii_whitespace();
        }
    }

    /// Takes a bracket, a string or one other byte from the start of `text`, and returns its length.
    pub fn step(&mut self, text: &[u8]) -> usize {
        if let Some(closing) = self.awaited {
            let Some(at) = memmem::find(text, closing) else { return text.len() };
            self.awaited = None;
            return at + closing.len();
        }
        if matches!(text[0], b'"' | b'\'' | b'`') {
            self.awaited = LONG_QUOTES.into_iter().find(|quote| text.starts_with(quote));
            return self.awaited.map_or_else(|| short_string(text), <[u8]>::len);
        }
        match bracket_step(text[0]) {
            1 => self.open_brackets += 1,
            -1 if self.open_brackets == 0 => self.has_closed_more = true,
            -1 => self.open_brackets -= 1,
            _ => {}
        }
        1
    }
}

/// The length of the string that `text` begins with. A quote that its line does not close is an
/// apostrophe, and so is one that a word follows, as in `&'a str` and `it's`.
fn short_string(text: &[u8]) -> usize {
    let quote = text[0];
    let mut at = 1;
    while let Some(&byte) = text.get(at).filter(|&&byte| byte != b'\n') {
        at += if byte == b'\\' { 2 } else { 1 };
        if byte == quote {
            let is_apostrophe = quote == b'\'' && text.get(at).is_some_and(u8::is_ascii_alphabetic);
            return if is_apostrophe { 1 } else { at };
        }
    }
    1
}
