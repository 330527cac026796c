//! The languages that have a parser of their own, which is stricter than tree-sitter and many times faster.

pub mod javascript;
pub mod json;
pub mod python;
mod python_context;
pub mod toml;
pub mod xml;
pub mod yaml;

/// With a letter for each byte of other characters, for a parser that counts characters and not bytes.
fn as_ascii(text: &str) -> String {
    text.bytes().map(|byte| if byte.is_ascii() { char::from(byte) } else { 'x' }).collect()
}
