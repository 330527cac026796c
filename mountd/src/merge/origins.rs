//! The first ids of all text that was inserted a second time: moved, mended, renewed or brought back.
//!
//! yrs gives every insertion new ids. Mapping them back is what lets a byte keep its author.

use std::collections::BTreeMap;

use super::text::{CharId, Text};
use crate::agent::AgentId;

/// Says that `len` bytes from `id` on are a copy of those from `origin` on.
#[derive(Clone, Copy, Debug)]
pub struct Copied {
    pub id: CharId,
    pub len: usize,
    pub origin: CharId,
}

impl Copied {
    fn end_id(&self) -> CharId {
        self.id.plus(self.len)
    }
}

/// Each author's copies, in the order of their ids.
#[derive(Default)]
pub struct Origins(BTreeMap<AgentId, Vec<Copied>>);

impl Origins {
    pub fn extend(&mut self, copies: &[Copied]) {
        for of_author in copies.chunk_by(|a, b| a.id.author == b.id.author) {
            let known = self.0.entry(of_author[0].id.author).or_default();
            known.reserve(of_author.len());
            for copy in of_author {
                // At the end, since an author's clock only grows.
                known.insert(known.partition_point(|other| other.id < copy.id), *copy);
            }
        }
    }

    pub fn len(&self) -> usize {
        self.0.values().map(Vec::len).sum()
    }

    /// The copies of an id's author that end after it.
    fn ending_after(&self, id: CharId) -> &[Copied] {
        let copies = self.0.get(&id.author).map_or(&[][..], Vec::as_slice);
        &copies[copies.partition_point(|copy| copy.end_id() <= id)..]
    }

    /// The copies of which a text with yrs's own ids still holds a byte.
    pub fn alive_in(&self, items: &Text) -> Vec<Copied> {
        let mut alive = BTreeMap::new();
        for run in items.runs(items.whole()) {
            let within = self.ending_after(run.id).iter().take_while(|copy| copy.id < run.end_id());
            alive.extend(within.map(|copy| (copy.id, *copy)));
        }
        alive.into_values().collect()
    }

    /// Gives a text with yrs's own ids the ids under which its bytes were first written.
    pub fn resolve(&self, items: Text) -> Text {
        if self.0.is_empty() {
            return items;
        }
        let mut text = Text::default();
        for run in items.runs(items.whole()) {
            let mut bytes = &items.bytes()[run.range];
            let mut id = run.id;
            while !bytes.is_empty() {
                let (origin, len) = self.origin_of(id, bytes.len());
                text.push(&bytes[..len], origin);
                bytes = &bytes[len..];
                id = id.plus(len);
            }
        }
        text
    }

    /// The origin of `id`, and for how many of the `most` ids from there the origins run on.
    fn origin_of(&self, id: CharId, most: usize) -> (CharId, usize) {
        match self.ending_after(id).first() {
            Some(copy) if copy.id <= id => {
                let skipped = (id.clock - copy.id.clock) as usize;
                (copy.origin.plus(skipped), most.min(copy.len - skipped))
            }
            Some(next) => (id, most.min((next.id.clock - id.clock) as usize)),
            None => (id, most),
        }
    }
}
