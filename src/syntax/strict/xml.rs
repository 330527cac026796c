//! XML. Without a schema, little says that an element must be unique.

use std::sync::LazyLock;

use mountd::grammar::OutOfTime;
use regex::Regex;
use roxmltree::{Document, Error, Node, ParsingOptions, TextPos};

use super::as_ascii;
use crate::syntax::lines;
use crate::syntax::outline::{Meaning, Nesting, Outline};

/// The roots of .NET's and Android's resource files, whose children are known by their `name`.
const RESOURCES: [&str; 2] = ["root", "resources"];

pub fn parse(text: &str) -> Result<Outline, OutOfTime> {
    let text = &as_ascii(text);
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let document = match Document::parse_with_options(text, options) {
        Ok(document) => document,
        Err(Error::DuplicatedAttribute(_, place)) => return Ok(attributes_around(text, offset(text, place))),
        // That of a file which both sides created.
        Err(Error::NoRootNode) => return Ok(Outline::default()),
        Err(Error::UnclosedRootNode | Error::UnexpectedEndOfStream) => {
            return Ok(Outline::broken_at(text.len(), Nesting::All));
        }
        Err(error) => return Ok(Outline::broken_at(offset(text, error.pos()), Nesting::All)),
    };
    let mut outline = Outline::default();
    outline.units = document.descendants().filter(Node::is_element).map(|element| element.range()).collect();
    let root = document.root_element();
    if RESOURCES.contains(&root.tag_name().name()) {
        define_resources(&mut outline, root);
    }
    Ok(outline)
}

fn offset(text: &str, place: TextPos) -> usize {
    let above: usize = text.split_inclusive('\n').take(place.row as usize - 1).map(str::len).sum();
    (above + place.col as usize - 1).min(text.len())
}

fn define_resources(outline: &mut Outline, root: Node) {
    let scope = outline.new_scope();
    for element in root.children() {
        let Some(name) = element.attribute_node("name") else { continue };
        let is_resource = root.has_tag_name("resources") || element.has_tag_name("data");
        if !is_resource {
            continue;
        }
        let definition = outline.define(scope, name.range_value(), element.range());
        if root.has_tag_name("resources") {
            let qualifiers =
                ["type", "product"].map(|qualifier| element.attribute(qualifier).unwrap_or_default());
            definition.as_variant(&format!("<{}{}>", element.tag_name().name(), qualifiers.concat()));
        }
    }
}

/// The parser stops at an attribute that is given twice, so that one tag is read here.
fn attributes_around(text: &str, repeated: usize) -> Outline {
    static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^\s+([^\s=<>]+)\s*=\s*(?:"([^"]*)"|'([^']*)')"#).expect("the pattern is valid")
    });
    let mut outline = Outline::default();
    outline.guess_units = Some(Nesting::All);
    let scope = outline.new_scope();
    let tag = text[..repeated].rfind('<').unwrap_or(0);
    let mut done = text[tag..].find(char::is_whitespace).map_or(text.len(), |name| tag + name);
    while let Some(found) = ATTRIBUTE.captures(&text[done..]) {
        let place = |group| found.get(group).map(|group| done + group.start()..done + group.end());
        let (Some(whole), Some(name), Some(value)) = (place(0), place(1), place(2).or(place(3))) else {
            break;
        };
        done = whole.end;
        outline.define(scope, name, lines::trimmed(text.as_bytes(), whole)).meaning(Meaning::Text(value));
    }
    outline
}
