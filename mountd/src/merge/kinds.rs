//! What a line is, guessed from its look alone, in any language or format.

use super::lines::{has_word, is_word, starts_with_any, words};

/// Words that carry on the block above them, in languages without braces.
const CLOSERS: &str = "end fi done esac else elif elsif except finally catch rescue ensure then do";
const IMPORTS: [&[u8]; 8] =
    [b"import ", b"from ", b"use ", b"pub use ", b"using ", b"#include", b"require", b"package "];
const COMMENTS: [&[u8]; 5] = [b"//", b"/*", b"# ", b"-- ", b"<!--"];
/// Words that are followed by the name of what they define.
const DEFINERS: &str = "def class function fn func fun struct enum trait impl interface module mod namespace \
    object type record union message service resource";
/// Words that begin a statement which looks like a signature or a key, and names nothing.
const CONTROL: &str = "if else elif for foreach while until switch match case default when do try catch except \
    finally with using lock synchronized return new";
/// Words that begin a statement of SQL, whose list of columns looks like parameters.
const QUERIES: &str = "insert replace merge select update delete create alter grant call exec values";
/// After one of these, nothing more of its block runs.
const EXITS: &str = "return raise throw";

fn is_among(word: &[u8], list: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known.as_bytes() == word)
}

/// The word with which a line begins, which may be none, and the rest of the line.
fn split_off_word(line: &[u8]) -> (&[u8], &[u8]) {
    let line = line.trim_ascii();
    line.split_at(line.iter().take_while(|&&byte| is_word(byte)).count())
}

pub fn last_mark(line: &[u8]) -> Option<u8> {
    line.trim_ascii_end().last().copied()
}

/// Whether it ends or carries on a block that began above it.
pub fn is_closer(line: &[u8]) -> bool {
    let (word, rest) = split_off_word(line);
    // `done()` and `end = 5` use a name.
    let is_name = rest.starts_with(b"(") || rest.trim_ascii_start().starts_with(b"=");
    starts_with_any(line, &[b")", b"]", b"}", b"</", b"/>"])
        || line.trim_ascii() == b">"
        || (is_among(word, CLOSERS) && !is_name)
}

pub fn is_decorator(line: &[u8]) -> bool {
    starts_with_any(line, &[b"@", b"#["]) && !matches!(last_mark(line), Some(b';' | b'{' | b'}'))
}

pub fn is_comment(line: &[u8]) -> bool {
    starts_with_any(line, &COMMENTS) || line.trim_ascii() == b"#"
}

/// Whether it belongs to the line below it.
pub fn is_lead(line: &[u8]) -> bool {
    is_decorator(line) || is_comment(line)
}

pub fn is_import(line: &[u8]) -> bool {
    starts_with_any(line, &IMPORTS) || memchr::memmem::find(line, b"= require(").is_some()
}

pub fn is_list_item(line: &[u8]) -> bool {
    starts_with_any(line, &[b"- "]) || line.trim_ascii() == b"-"
}

pub fn is_json_member(line: &[u8]) -> bool {
    let Some(key) = line.trim_ascii_start().strip_prefix(b"\"") else { return false };
    memchr::memchr(b'"', key).is_some_and(|end| key[end..].starts_with(b"\":"))
}

/// Whether it does something, as opposed to a line of prose or of a list.
pub fn is_statement(line: &[u8]) -> bool {
    matches!(last_mark(line), Some(b';' | b')' | b',')) || line.contains(&b'=')
}

/// The depth of a heading of Markdown, or of a table of TOML or INI. One `#` is more often a comment.
pub fn heading_level(line: &[u8]) -> Option<usize> {
    let hashes = line.iter().take_while(|&&byte| byte == b'#').count();
    if hashes > 1 && line[hashes..].starts_with(b" ") {
        return Some(hashes);
    }
    let is_table = line.starts_with(b"[") && last_mark(line) == Some(b']') && !line.contains(&b',');
    if is_table && has_word(line) { Some(1) } else { None }
}

/// The name of the element that it opens and does not close.
pub fn opening_tag(line: &[u8]) -> Option<&[u8]> {
    let (name, rest) = split_off_word(line.trim_ascii().strip_prefix(b"<")?);
    let is_closed = rest.ends_with(b"/>") || memchr::memmem::find(rest, &[b"</", name].concat()).is_some();
    if name.is_empty() || is_closed { None } else { Some(name) }
}

pub fn closing_tag(line: &[u8]) -> Option<&[u8]> {
    Some(split_off_word(line.trim_ascii().strip_prefix(b"</")?).0)
}

/// What it gives a value to: a variable, a key, or the result of its function.
pub fn key(line: &[u8]) -> Option<&[u8]> {
    let line = line.trim_ascii();
    let (word, rest) = split_off_word(line);
    if is_among(word, EXITS) {
        return Some(b"return");
    }
    if is_among(word, CONTROL)
        || is_import(line)
        || is_list_item(line)
        || is_lead(line)
        || line.starts_with(b"<")
    {
        return None;
    }
    // As in `msgid "text"`.
    if !word.is_empty() && rest.starts_with(b" \"") {
        return Some(word);
    }
    let sign = line.iter().position(|byte| b"=:(".contains(byte))?;
    let (name, value) = line.split_at(sign);
    let is_plain = match value {
        [b'=', next, ..] => !b"=>~".contains(next),
        [b':', b'=', ..] => true,
        [b':', next, ..] => next.is_ascii_whitespace() || words(name).count() == 1 && is_word(*next),
        [b'=' | b':'] => true,
        _ => false,
    };
    let ends_like_a_name = last_mark(name).is_some_and(|mark| is_word(mark) || b"\"']".contains(&mark));
    if is_plain && ends_like_a_name { Some(name.trim_ascii_end()) } else { None }
}

/// Whether it begins a function, a type or the like, and says its name.
pub fn is_definition(line: &[u8]) -> bool {
    let (word, _) = split_off_word(line);
    if word.is_empty() || is_among(word, CONTROL) {
        return false;
    }
    let before_brackets = line.split(|byte| b"(={".contains(byte)).next().unwrap_or_default();
    let mut from_definer = words(before_brackets).skip_while(|(_, word)| !is_among(word, DEFINERS));
    let is_go_method = starts_with_any(line, &[b"func ("]);
    from_definer.nth(1).is_some() || is_go_method || is_signature(line, before_brackets)
}

/// As in `int size() {`. A call that is given a function leaves its bracket open.
fn is_signature(line: &[u8], name: &[u8]) -> bool {
    let count = |mark| memchr::memchr_iter(mark, line).count();
    let has_parameters = line[name.len()..].starts_with(b"(") && count(b'(') == count(b')');
    let is_query = is_among(&split_off_word(name).0.to_ascii_lowercase(), QUERIES);
    let is_typed = words(name).count() > 1 && name.iter().any(u8::is_ascii_lowercase) && !is_query;
    has_parameters && !name.contains(&b'.') && (last_mark(line) == Some(b'{') || is_typed)
}
