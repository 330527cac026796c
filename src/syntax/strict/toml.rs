//! TOML. Its parser gives the verdict, and the events below that give the places.

use std::ops::Range;

use mountd::grammar::OutOfTime;
use toml::de::DeTable;
use toml_parser::Source;
use toml_parser::parser::{Event, EventKind, RecursionGuard, parse_document};

use crate::syntax::lines;
use crate::syntax::outline::{Meaning, Outline, Scope, unquoted};

/// The parser's own limit for arrays and inline tables.
const DEEPEST: u32 = 80;

pub fn parse(text: &str) -> Result<Outline, OutOfTime> {
    let mut events: Vec<Event> = Vec::new();
    let tokens = Source::new(text).lex().into_vec();
    parse_document(&tokens, &mut RecursionGuard::new(&mut events, DEEPEST), &mut ());
    let mut reader = Reader::new(text);
    for event in events {
        reader.take(event.kind(), event.span().start()..event.span().end());
        if reader.open.len() > DEEPEST as usize {
            return Err(OutOfTime);
        }
    }
    reader.end_table();
    let mut outline = reader.outline;
    for error in DeTable::parse_recoverable(text).1 {
        let at = error.span().map_or(0, |span| span.start);
        if !error.message().starts_with("duplicate key") || !repeats_a_name(&outline, text, at) {
            outline.errors.push(at);
            break;
        }
    }
    Ok(outline)
}

/// Whether the outline shows that the key at this offset is there twice, which says more than an error.
fn repeats_a_name(outline: &Outline, text: &str, at: usize) -> bool {
    let Some(own) = outline.definitions.iter().find(|own| own.name.start <= at + 1 && at < own.name.end)
    else {
        return false;
    };
    outline.definitions.iter().any(|other| {
        other.name != own.name
            && other.scope == own.scope
            && text[other.name.clone()] == text[own.name.clone()]
    })
}

struct Table {
    name: Range<usize>,
    header: Range<usize>,
    /// Where its last entry ends.
    end: usize,
    /// One of an array, which may come again.
    is_item: bool,
}

/// An array or an inline table.
struct Bracket {
    start: usize,
    key: Option<Range<usize>>,
    scope: Scope,
}

struct Reader<'a> {
    text: &'a str,
    outline: Outline,
    root: Scope,
    /// The latest item of each array of tables that further headers may lie within, the outermost first.
    items: Vec<(&'a str, Scope)>,
    table: Option<Table>,
    /// Of the table's entries.
    scope: Scope,
    header_start: usize,
    open: Vec<Bracket>,
    /// The dotted key that was read last, and still lacks its value.
    key: Option<Range<usize>>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str) -> Self {
        let mut outline = Outline::default();
        let root = outline.new_scope();
        Self {
            text,
            outline,
            root,
            items: Vec::new(),
            table: None,
            scope: root,
            header_start: 0,
            open: Vec::new(),
            key: None,
        }
    }

    fn take(&mut self, kind: EventKind, span: Range<usize>) {
        match kind {
            EventKind::StdTableOpen | EventKind::ArrayTableOpen => {
                self.end_table();
                self.header_start = span.start;
            }
            EventKind::StdTableClose => self.begin_table(span.end, false),
            EventKind::ArrayTableClose => self.begin_table(span.end, true),
            EventKind::SimpleKey => self.key.get_or_insert(span.clone()).end = span.end,
            EventKind::InlineTableOpen | EventKind::ArrayOpen => {
                let scope = self.outline.new_scope();
                self.open.push(Bracket { start: span.start, key: self.key.take(), scope });
            }
            EventKind::InlineTableClose | EventKind::ArrayClose => {
                let Some(Bracket { start, key, .. }) = self.open.pop() else { return };
                self.add_value(key, start..span.end);
            }
            EventKind::Scalar => {
                let key = self.key.take();
                self.add_value(key, span);
            }
            EventKind::Newline => self.key = None,
            _ => {}
        }
    }

    fn add_value(&mut self, key: Option<Range<usize>>, value: Range<usize>) {
        if let Some(table) = &mut self.table {
            table.end = value.end;
        }
        let Some(key) = key else { return self.outline.units.push(value) };
        let entry = key.start..value.end;
        let scope = self.open.last().map_or(self.scope, |bracket| bracket.scope);
        let is_table = matches!(self.text.as_bytes()[value.clone()], [b'{', .., b'}']);
        let meaning = if is_table { Meaning::Object(value) } else { Meaning::Text(value) };
        self.outline.define(scope, unquoted(self.text, key), entry.clone()).meaning(meaning);
        self.outline.units.push(entry);
    }

    fn begin_table(&mut self, end: usize, is_item: bool) {
        let Some(name) = self.key.take() else { return };
        self.scope = self.outline.new_scope();
        self.table = Some(Table { name, header: self.header_start..end, end, is_item });
    }

    fn end_table(&mut self) {
        let Some(Table { name, header, end, is_item }) = self.table.take() else { return };
        let path = &self.text[name.clone()];
        let range = header.start..end;
        self.outline.units.push(range.clone());
        let lies_within =
            |outer: &str, inner: &str| inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('.'));
        if is_item {
            self.items.retain(|&(array, _)| array != path && !lies_within(path, array));
            self.items.push((path, self.scope));
            return;
        }
        let item = self.items.iter().rfind(|(array, _)| lies_within(array, path));
        let scope = item.map_or(self.root, |&(_, scope)| scope);
        let bytes = self.text.as_bytes();
        let entries = lines::end(bytes, header.end)..lines::end(bytes, end);
        self.outline.define(scope, unquoted(self.text, name), range).meaning(Meaning::Table(entries));
    }
}
