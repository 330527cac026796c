//! Parses source code with tree-sitter, and finds its first error or its repeated names.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, ParseState, Parser};

use super::definitions::is_wrapper;
use super::language::Language;
use super::{Parsed, Repeats};

/// The room is locked while it parses, so every request waits.
const TIME_LIMIT: Duration = Duration::from_secs(1);

impl Language {
    pub fn parse(self, text: &str) -> Option<Parsed> {
        let mut parser = Parser::new();
        let deadline = Instant::now() + TIME_LIMIT;
        parser.set_language(&self.grammar()).ok()?;
        let mut go_on = |_: &ParseState| {
            if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let tree = parser.parse_with_options(
            &mut |offset, _| text.as_bytes().get(offset..).unwrap_or_default(),
            None,
            Some(ParseOptions::new().progress_callback(&mut go_on)),
        )?;
        Some(
            self.first_error(tree.root_node())
                .map_or_else(|| Ok(self.repeats(tree.root_node(), text)), |node| Err(line(node))),
        )
    }

    fn first_error(self, root: Node<'_>) -> Option<Node<'_>> {
        if root.has_error() {
            return std::iter::successors(Some(root), |node| {
                node.children(&mut node.walk()).find(Node::has_error)
            })
            .last();
        }
        if self != Self::Json {
            return None;
        }
        // The grammar takes a stream of values, and a JSON file is one.
        root.named_children(&mut root.walk()).filter(|node| !node.is_extra()).nth(1)
    }

    fn repeats(self, root: Node, text: &str) -> Repeats {
        let mut defined = HashSet::new();
        let mut repeats = Repeats::new();
        let mut pending = vec![(root, root, root)];
        while let Some((node, parent, scope)) = pending.pop() {
            if let Some(definition) = self.definition(node, parent, scope, text) {
                let name = definition.name.to_owned();
                if !defined.insert((scope.id(), definition)) {
                    repeats.entry(name).or_default().push(line(node));
                }
            }
            let scope = if is_wrapper(node) { scope } else { node };
            let children: Vec<Node> = node.named_children(&mut node.walk()).collect();
            pending.extend(children.into_iter().rev().map(|child| (child, node, scope)));
        }
        repeats
    }
}

fn line(node: Node) -> usize {
    node.start_position().row + 1
}
