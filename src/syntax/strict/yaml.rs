//! YAML, as a stream of events, so that aliases cost nothing.

use std::ops::Range;

use mountd::grammar::OutOfTime;
use saphyr_parser::{Event, Parser, ScalarStyle};

use super::as_ascii;
use crate::syntax::limits::DEEPEST;
use crate::syntax::lines;
use crate::syntax::outline::{Meaning, Nesting, Outline, Scope, unquoted};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Scalar,
    Sequence,
    Mapping,
}

struct Node {
    form: Form,
    range: Range<usize>,
}

struct Collection {
    /// It ends with its last member so far.
    node: Node,
    is_bracketed: bool,
    scope: Scope,
    /// One that still lacks its value.
    key: Option<Node>,
}

pub fn parse(text: &str) -> Result<Outline, OutOfTime> {
    let text = &as_ascii(text);
    let mut outline = Outline::default();
    let mut open: Vec<Collection> = Vec::new();
    let mut last_end = 0;
    for event in Parser::new_from_str(text) {
        let (event, span) = match event {
            Ok(event) => event,
            Err(error) => return Ok(Outline::broken_at(error.marker().index(), Nesting::All)),
        };
        let end = span.end.index().min(text.len());
        let span = span.start.index().min(end)..end;
        let node = match event {
            // A value that is left out stands right after what came last, wherever the parser was by then.
            Event::Scalar(value, ScalarStyle::Plain, ..)
                if value.is_empty() || !text[span.clone()].starts_with(&value[..1]) =>
            {
                Node { form: Form::Scalar, range: last_end..end_of_empty(text, last_end) }
            }
            Event::Scalar(_, style, ..) => {
                Node { form: Form::Scalar, range: scalar(text, span, style, last_end) }
            }
            Event::Alias(_) => Node { form: Form::Scalar, range: span },
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                let form =
                    if matches!(event, Event::MappingStart(..)) { Form::Mapping } else { Form::Sequence };
                let is_bracketed = !span.is_empty() && text[span.start..].starts_with(['[', '{']);
                let node = Node { form, range: span.start..span.start };
                open.push(Collection { node, is_bracketed, scope: outline.new_scope(), key: None });
                if open.len() > DEEPEST {
                    return Err(OutOfTime);
                }
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some(Collection { mut node, is_bracketed, .. }) = open.pop() else { continue };
                if is_bracketed {
                    node.range.end = (span.start + 1).min(text.len());
                }
                node
            }
            _ => continue,
        };
        last_end = node.range.end;
        if let Some(collection) = open.last_mut() {
            collection.add(node, text, &mut outline);
        }
    }
    Ok(outline)
}

/// After the colon of a key without a value, and whatever else its line has.
fn end_of_empty(text: &str, key_end: usize) -> usize {
    key_end + usize::from(text[key_end..].starts_with(':'))
}

/// The parser's span has the comment after a closing quote, and lacks the header of a block.
fn scalar(text: &str, span: Range<usize>, style: ScalarStyle, last_end: usize) -> Range<usize> {
    let bytes = text.as_bytes();
    match style {
        ScalarStyle::Literal | ScalarStyle::Folded => {
            let header = text[last_end.min(span.start)..]
                .find(['|', '>'])
                .map_or(span.start, |at| last_end.min(span.start) + at);
            lines::trimmed(bytes, header.min(span.start)..span.end)
        }
        _ => lines::trimmed(bytes, span),
    }
}

impl Collection {
    fn add(&mut self, node: Node, text: &str, outline: &mut Outline) {
        self.node.range.end = self.node.range.end.max(node.range.end);
        if self.node.form == Form::Sequence {
            let start =
                if self.is_bracketed { Some(node.range.start) } else { dash_before(text, node.range.start) };
            outline.units.extend(start.map(|start| start..node.range.end));
            return;
        }
        let Some(key) = self.key.take() else {
            self.key = Some(node);
            return;
        };
        let entry = key.range.start..node.range.end.max(key.range.end);
        outline.units.push(entry.clone());
        let name = unquoted(text, key.range.clone());
        if key.form == Form::Scalar && &text[name.clone()] != "<<" {
            outline.define(self.scope, name, entry).meaning(meaning(text, &key, node));
        }
    }
}

fn meaning(text: &str, key: &Node, value: Node) -> Meaning {
    let bytes = text.as_bytes();
    let end = value.range.end.max(key.range.end);
    // With its anchor and its tag.
    let all = key.range.end..end;
    if value.form != Form::Mapping {
        return Meaning::Text(all);
    }
    if bytes[value.range.clone()].starts_with(b"{") {
        let is_bare = text.get(all.start..value.range.start).is_some_and(|between| between.trim() == ":");
        return if is_bare { Meaning::Object(value.range) } else { Meaning::Text(all) };
    }
    Meaning::Table(lines::end(bytes, key.range.end)..lines::end(bytes, end))
}

/// The dash of the item whose content starts here. An anchor or a line's end may stand between.
fn dash_before(text: &str, content: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    let said = bytes[..content].trim_ascii_end().len().checked_sub(1)?;
    let line = lines::trimmed(bytes, lines::start(bytes, said)..said + 1);
    match bytes[line.clone()] {
        [.., b'-'] => Some(said),
        [b'-', b' ', ..] => Some(line.start),
        _ => None,
    }
}
