//! The languages that tree-sitter parses. Each has a function that says what its nodes define.

pub mod c;
pub mod csharp;
pub mod css;
pub mod go;
pub mod html;
pub mod java;
pub mod kotlin;
pub mod php;
pub mod ruby;
pub mod rust;
pub mod shell;
mod site;

use std::ops::ControlFlow;
use std::time::Instant;

use mountd::grammar::OutOfTime;
use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

pub use self::site::Rules;
use super::outline::Outline;

/// By the first grammar that takes the text, or else by the first.
pub fn parse(grammars: &[&Rules], text: &str, deadline: Instant) -> Result<Outline, OutOfTime> {
    let mut refused = None;
    for rules in grammars {
        let tree = tree(rules, text, deadline)?;
        if !tree.root_node().has_error() {
            return site::walk(rules, &tree, text);
        }
        refused.get_or_insert((rules, tree));
    }
    let (rules, tree) = refused.ok_or(OutOfTime)?;
    site::walk(rules, &tree, text)
}

fn tree(rules: &Rules, text: &str, deadline: Instant) -> Result<Tree, OutOfTime> {
    let mut parser = Parser::new();
    parser.set_language(&(rules.grammar)()).map_err(|_| OutOfTime)?;
    let mut go_on = |_: &ParseState| {
        if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let mut read = |offset, _| text.as_bytes().get(offset..).unwrap_or_default();
    let options = ParseOptions::new().progress_callback(&mut go_on);
    parser.parse_with_options(&mut read, None, Some(options)).ok_or(OutOfTime)
}
