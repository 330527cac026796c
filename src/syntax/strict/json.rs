//! JSON, and its dialects with comments.

use std::ops::Range;

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseErrorKind;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use mountd::grammar::OutOfTime;

use crate::syntax::outline::{Meaning, Nesting, Outline, unquoted};

/// Many a `.json` has comments, and no merge makes one up. But a merge does leave commas behind.
pub fn parse(text: &str) -> Result<Outline, OutOfTime> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_trailing_commas: false,
        ..ParseOptions::default()
    };
    parse_by(&options, text)
}

pub fn parse_with_comments(text: &str) -> Result<Outline, OutOfTime> {
    parse_by(&ParseOptions { allow_missing_commas: false, ..ParseOptions::default() }, text)
}

fn parse_by(options: &ParseOptions, text: &str) -> Result<Outline, OutOfTime> {
    let root = match parse_to_ast(text, &CollectOptions::default(), options) {
        Ok(parsed) => parsed.value,
        Err(error) if matches!(error.kind(), ParseErrorKind::NestingDepthExceeded) => return Err(OutOfTime),
        Err(error) => return Ok(Outline::broken_at(error.range().start, Nesting::All)),
    };
    let mut outline = Outline::default();
    if let Some(root) = &root {
        outline.units.push(range(root));
        add_members(&mut outline, text, root);
    }
    Ok(outline)
}

fn add_members(outline: &mut Outline, text: &str, value: &Value) {
    match value {
        Value::Object(object) => {
            let scope = outline.new_scope();
            for entry in &object.properties {
                let name = unquoted(text, range(&entry.name));
                let meaning = match entry.value {
                    Value::Object(_) => Meaning::Object(range(&entry.value)),
                    _ => Meaning::Text(range(&entry.value)),
                };
                // npm's way to write a comment.
                if &text[name.clone()] != "//" {
                    outline.define(scope, name, range(entry)).meaning(meaning);
                }
                outline.units.push(range(entry));
                add_members(outline, text, &entry.value);
            }
        }
        Value::Array(array) => {
            for item in &array.elements {
                outline.units.push(range(item));
                add_members(outline, text, item);
            }
        }
        _ => {}
    }
}

fn range(node: &impl Ranged) -> Range<usize> {
    node.start()..node.end()
}
