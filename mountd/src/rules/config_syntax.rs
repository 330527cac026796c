//! The syntax of git's configuration files.

use std::iter::{Copied, Peekable};
use std::slice;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Setting {
    /// In lower case, like the name.
    pub section: String,
    pub subsection: Option<Vec<u8>>,
    pub name: String,
    pub value: Vec<u8>,
}

impl Setting {
    /// From a key such as `core.ignoreCase` or `remote.origin.url`.
    pub fn with_key(key: &[u8], value: Vec<u8>) -> Option<Self> {
        let first_dot = memchr::memchr(b'.', key)?;
        let last_dot = memchr::memrchr(b'.', key)?;
        Some(Self {
            section: String::from_utf8_lossy(&key[..first_dot]).to_ascii_lowercase(),
            subsection: key.get(first_dot + 1..last_dot).map(<[u8]>::to_vec),
            name: String::from_utf8_lossy(&key[last_dot + 1..]).to_ascii_lowercase(),
            value,
        })
    }
}

pub fn is_true(value: &[u8]) -> bool {
    let value = String::from_utf8_lossy(value).to_ascii_lowercase();
    ["true", "yes", "on"].contains(&value.as_str()) || value.parse::<i64>().is_ok_and(|number| number != 0)
}

/// The settings of a file, up to its first mistake. Git refuses to work until that is mended.
pub fn parse(bytes: &[u8]) -> impl Iterator<Item = Setting> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let mut parser =
        Parser { rest: bytes.iter().copied().peekable(), section: String::new(), subsection: None };
    std::iter::from_fn(move || parser.setting()).fuse()
}

struct Parser<'a> {
    rest: Peekable<Copied<slice::Iter<'a, u8>>>,
    section: String,
    subsection: Option<Vec<u8>>,
}

impl Parser<'_> {
    fn setting(&mut self) -> Option<Setting> {
        loop {
            match *self.rest.peek()? {
                b'#' | b';' => self.skip(|byte| byte != b'\n'),
                b'[' => self.header()?,
                byte if byte.is_ascii_whitespace() => self.skip(|byte| byte.is_ascii_whitespace()),
                byte if byte.is_ascii_alphabetic() => break,
                _ => return None,
            }
        }
        let name = self.word();
        self.skip(is_blank);
        let value = match self.next_in_line() {
            b'=' => self.value()?,
            b'\n' => b"true".to_vec(),
            _ => return None,
        };
        Some(Setting { section: self.section.clone(), subsection: self.subsection.clone(), name, value })
    }

    fn header(&mut self) -> Option<()> {
        self.rest.next();
        self.section = self.word();
        self.subsection = None;
        self.skip(is_blank);
        if self.rest.next_if_eq(&b'"').is_some() {
            let mut subsection = Vec::new();
            while let Some(byte) = self.rest.next_if(|&byte| byte != b'"') {
                subsection.push(if byte == b'\\' { self.rest.next()? } else { byte });
            }
            self.rest.next();
            self.subsection = Some(subsection);
        }
        self.rest.next_if_eq(&b']').map(drop)
    }

    fn value(&mut self) -> Option<Vec<u8>> {
        let mut value = Vec::new();
        // Blanks at the end count only in quotes.
        let mut trimmed_len = 0;
        let mut is_quoted = false;
        loop {
            match self.next_in_line() {
                b'\n' if is_quoted => return None,
                b'\n' => break,
                b'#' | b';' if !is_quoted => {
                    self.skip(|byte| byte != b'\n');
                    break;
                }
                byte if is_blank(byte) && !is_quoted => {
                    if !value.is_empty() {
                        value.push(byte);
                    }
                    continue;
                }
                b'"' => is_quoted = !is_quoted,
                b'\\' => match self.next_in_line() {
                    b'\n' => {}
                    b'n' => value.push(b'\n'),
                    b't' => value.push(b'\t'),
                    b'b' => value.push(0x08),
                    byte @ (b'"' | b'\\') => value.push(byte),
                    _ => return None,
                },
                byte => value.push(byte),
            }
            trimmed_len = value.len();
        }
        value.truncate(trimmed_len);
        Some(value)
    }

    fn word(&mut self) -> String {
        let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"-.".contains(byte);
        std::iter::from_fn(|| self.rest.next_if(is_part))
            .map(|byte| byte.to_ascii_lowercase() as char)
            .collect()
    }

    /// The next byte, with a line feed for any end of a line.
    fn next_in_line(&mut self) -> u8 {
        match self.rest.next() {
            Some(b'\r') => self.rest.next_if_eq(&b'\n').unwrap_or(b'\r'),
            other => other.unwrap_or(b'\n'),
        }
    }

    fn skip(&mut self, is_skipped: impl Fn(u8) -> bool) {
        while self.rest.next_if(|&byte| is_skipped(byte)).is_some() {}
    }
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r')
}
