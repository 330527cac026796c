//! A file with its outline. Parsers see UTF-8 without a byte order mark, and offsets count in that text.

use std::collections::HashMap;
use std::ops::Range;
use std::time::Instant;

use mountd::grammar::OutOfTime;

use super::limits::{BASE_STACK, Budget, stack_to_descend};
use super::outline::{Definition, Outline};
use super::trees::{self, Rules};

const BOM: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Copy)]
pub enum Parser {
    /// It descends as deep as the text nests.
    Recursive(fn(&str) -> Outline),
    /// It loops, or has a limit of its own.
    Flat(fn(&str) -> Result<Outline, OutOfTime>),
    /// The first of these tree-sitter grammars that takes the text.
    Trees(&'static [&'static Rules]),
}

impl Parser {
    fn run(self, text: &str, deadline: Instant) -> Result<Outline, OutOfTime> {
        match self {
            Self::Recursive(parse) => Ok(parse(text)),
            Self::Flat(parse) => parse(text),
            Self::Trees(rules) => trees::parse(rules, text, deadline),
        }
    }
}

pub struct Parsed {
    file: Vec<u8>,
    outline: Outline,
    /// The definitions of each name that has several, as indexes in the order of the text.
    repeats: Vec<Vec<usize>>,
}

impl Parsed {
    pub fn new(file: &[u8], parser: Parser, budget: &Budget) -> Result<Self, OutOfTime> {
        let stack = if matches!(parser, Parser::Recursive(_)) { stack_to_descend(file)? } else { BASE_STACK };
        let file = file.to_vec();
        budget.spend(stack, move |deadline| {
            let text = without_bom(&file);
            let mut outline = parser.run(&as_utf8(text), deadline)?;
            outline.errors.sort_unstable();
            let repeats = find_repeats(text, &outline.definitions);
            Ok(Self { file, outline, repeats })
        })
    }

    pub fn file(&self) -> &[u8] {
        &self.file
    }

    /// What the outline is of.
    pub fn text(&self) -> &[u8] {
        without_bom(&self.file)
    }

    pub fn slice(&self, range: &Range<usize>) -> &[u8] {
        &self.text()[range.clone()]
    }

    /// Where an offset of the text is in the file.
    pub fn in_file(&self, at: usize) -> usize {
        at + self.file.len() - self.text().len()
    }

    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    pub fn repeats(&self) -> &[Vec<usize>] {
        &self.repeats
    }

    pub fn definition(&self, index: usize) -> &Definition {
        &self.outline.definitions[index]
    }

    pub fn name(&self, definition: &Definition) -> String {
        String::from_utf8_lossy(self.slice(&definition.name)).into_owned()
    }

    pub fn is_flawless(&self) -> bool {
        self.outline.errors.is_empty() && self.outline.misplaced.is_empty() && self.repeats.is_empty()
    }
}

fn without_bom(file: &[u8]) -> &[u8] {
    file.strip_prefix(BOM).unwrap_or(file)
}

/// With a letter for each byte of another encoding, so that offsets hold.
fn as_utf8(text: &[u8]) -> String {
    let mut utf8 = String::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        utf8.push_str(chunk.valid());
        utf8.extend(chunk.invalid().iter().map(|_| 'x'));
    }
    utf8
}

/// Names are compared in the file's own bytes, in which `é` and `è` still differ.
fn find_repeats(text: &[u8], definitions: &[Definition]) -> Vec<Vec<usize>> {
    let mut firsts = HashMap::with_capacity(definitions.len());
    let mut repeats: HashMap<usize, Vec<usize>> = HashMap::new();
    for (index, Definition { scope, space, name, variant, .. }) in definitions.iter().enumerate() {
        let first = *firsts.entry((scope, space, &text[name.clone()], variant)).or_insert(index);
        if first != index {
            repeats.entry(first).or_insert_with(|| vec![first]).push(index);
        }
    }
    let start = |index: &usize| definitions[*index].range.start;
    let mut repeats: Vec<Vec<usize>> = repeats.into_values().collect();
    for repeat in &mut repeats {
        repeat.sort_by_key(start);
    }
    repeats.sort_by_key(|repeat| (start(&repeat[1]), repeat[1]));
    repeats
}
