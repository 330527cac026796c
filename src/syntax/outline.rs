//! What a parser finds in a text, in terms that fit every language. All ranges are of bytes.

use std::ops::Range;

#[derive(Default)]
pub struct Outline {
    /// Where the text does not parse.
    pub errors: Vec<usize>,
    /// The grammar lacks much that is legal, such as macros, so an error may be none.
    pub may_misjudge: bool,
    /// Definitions and top-level statements, with their decorators, in any order.
    pub units: Vec<Range<usize>>,
    /// Set if the parser gave up, so that indentation has to tell the units.
    pub guess_units: Option<Nesting>,
    pub definitions: Vec<Definition>,
    pub misplaced: Vec<Misplaced>,
    scopes: usize,
}

/// Which blocks have units within them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nesting {
    Classes,
    All,
}

/// Where a name must be unique.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scope(usize);

pub struct Definition {
    pub scope: Scope,
    /// Equal names in different spaces do not clash, such as a type and a value.
    pub space: &'static str,
    pub name: Range<usize>,
    /// Nor do different variants: overloads, receivers, configurations.
    pub variant: String,
    /// What has to go if it is one too many, less its separator.
    pub range: Range<usize>,
    pub meaning: Meaning,
}

/// What tells whether two definitions of one name can become one.
pub enum Meaning {
    /// They cannot, as when it matters where each stands.
    Unknown,
    /// They can if this text is equal.
    Text(Range<usize>),
    /// They can if they import the same thing.
    Import(String),
    /// One can take the other's members, which stand between these brackets.
    Object(Range<usize>),
    /// One can take the other's entries, which have these whole lines below a header.
    Table(Range<usize>),
}

/// A member of a list that belongs before an earlier one.
pub struct Misplaced {
    pub member: Range<usize>,
    pub before: Range<usize>,
    pub list: List,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum List {
    Commas,
    Statements,
}

/// The order of parameters and arguments.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Required,
    Optional,
    Rest,
    Keyword,
    KeywordRest,
    Block,
}

impl Outline {
    /// Of a text at which the parser gave up.
    pub fn broken_at(error: usize, nesting: Nesting) -> Self {
        Self { errors: vec![error], guess_units: Some(nesting), ..Self::default() }
    }

    pub fn new_scope(&mut self) -> Scope {
        self.scopes += 1;
        Scope(self.scopes)
    }

    /// Adds a definition that means its whole text.
    pub fn define(&mut self, scope: Scope, name: Range<usize>, range: Range<usize>) -> &mut Definition {
        let meaning = Meaning::Text(range.clone());
        self.definitions.push_mut(Definition {
            scope,
            space: "",
            name,
            variant: String::new(),
            range,
            meaning,
        })
    }

    /// Notes each member that follows one of a higher rank.
    pub fn require_order<R: Ord>(&mut self, list: List, members: &[(Range<usize>, R)]) {
        let mut highest = None;
        for (member, rank) in members {
            if highest.is_none_or(|highest| highest <= rank) {
                highest = Some(rank);
            } else if let Some((before, _)) = members.iter().find(|(_, other)| other > rank) {
                self.misplaced.push(Misplaced { member: member.clone(), before: before.clone(), list });
            }
        }
    }
}

impl Definition {
    pub fn in_space(&mut self, space: &'static str) -> &mut Self {
        self.space = space;
        self
    }

    pub fn as_variant(&mut self, variant: &str) -> &mut Self {
        self.variant.extend(variant.split_ascii_whitespace());
        self
    }

    pub fn meaning(&mut self, meaning: Meaning) -> &mut Self {
        self.meaning = meaning;
        self
    }
}

/// A key without its quotes.
pub fn unquoted(text: &str, key: Range<usize>) -> Range<usize> {
    match text.as_bytes()[key.clone()] {
        [first @ (b'"' | b'\''), .., last] if first == last => key.start + 1..key.end - 1,
        _ => key,
    }
}
