//! The first ids of all text that was inserted a second time: moved, mended, renewed or brought back.
//!
//! yrs gives every insertion new ids. Mapping them back is what lets a byte keep its author.

use std::collections::BTreeMap;

use super::text::{CharId, Text};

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

#[derive(Default)]
pub struct Origins(BTreeMap<CharId, Copied>);

impl Origins {
    pub fn extend(&mut self, copies: &[Copied]) {
        self.0.extend(copies.iter().map(|copy| (copy.id, *copy)));
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The copies of which a text with yrs's own ids still holds a byte.
    pub fn alive_in(&self, items: &Text) -> Vec<Copied> {
        let mut alive = BTreeMap::new();
        for run in items.runs(items.whole()) {
            let before_end = self.0.range(..run.end_id()).rev();
            alive.extend(before_end.take_while(|(_, copy)| run.id < copy.end_id()));
        }
        alive.into_values().copied().collect()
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
        if let Some((_, copy)) = self.0.range(..=id).next_back()
            && id < copy.end_id()
        {
            let skipped = (id.clock - copy.id.clock) as usize;
            return (copy.origin.plus(skipped), most.min(copy.len - skipped));
        }
        let next_copy = self.0.range(id..id.plus(most)).next();
        (id, next_copy.map_or(most, |(next, _)| (next.clock - id.clock) as usize))
    }
}
