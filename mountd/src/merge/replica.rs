//! A yrs document that holds bytes.
//!
//! Each byte is one character from U+0000 to U+00FF, so any encoding passes through unchanged,
//! and offsets in UTF-16 units are offsets in bytes.
//!
//! The bytes are in the root text `text` until that is first renewed, and from then on in the entry
//! `text` of the root map `renewed`.

use std::collections::BTreeMap;
use std::ops::Range;

use yrs::types::Delta;
use yrs::updates::decoder::Decode;
use yrs::{
    Any, ClientID, Doc, Map, MapRef, OffsetKind, Options, Out, ReadTxn, Snapshot, StateVector, Text as _,
    TextPrelim, TextRef, Transact, TransactionMut, Update,
};

use super::text::{CharId, Text};
use crate::agent::AgentId;

/// yrs copies a whole item to split it, so editing every line of one long item takes quadratic
/// time. A deleted character after every chunk keeps the items this short.
const CHUNK: usize = 2048;
const TEXT: &str = "text";

#[derive(Debug, thiserror::Error)]
#[error("a yrs update does not apply: {0}")]
pub struct BadUpdate(String);

/// Says that `len` bytes from `id` on are a copy of those from `origin` on.
#[derive(Clone, Copy, Debug)]
pub struct Copied {
    pub id: CharId,
    pub len: usize,
    pub origin: CharId,
}

/// The first ids of all text that was inserted a second time: moved, mended or brought back.
#[derive(Default)]
pub struct Origins(BTreeMap<CharId, Copied>);

impl Origins {
    pub fn extend(&mut self, copies: &[Copied]) {
        self.0.extend(copies.iter().map(|copy| (copy.id, *copy)));
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The copies of which `replica` still holds a byte.
    pub fn alive_in(&self, replica: &Replica) -> Vec<Copied> {
        let text = replica.read(&Self::default());
        let mut alive = BTreeMap::new();
        for run in text.runs(text.whole()) {
            let before_end = self.0.range(..run.id.plus(run.range.len())).rev();
            alive.extend(before_end.take_while(|(id, copy)| run.id < id.plus(copy.len)));
        }
        alive.into_values().copied().collect()
    }

    fn push_to(&self, text: &mut Text, mut bytes: &[u8], mut id: CharId) {
        while !bytes.is_empty() {
            let copy = self.0.range(..=id).next_back().map(|(_, copy)| copy);
            let (origin, len) = match copy.filter(|copy| id < copy.id.plus(copy.len)) {
                Some(copy) => {
                    let skipped = (id.clock - copy.id.clock) as usize;
                    (copy.origin.plus(skipped), bytes.len().min(copy.len - skipped))
                }
                None => {
                    let next = self.0.range(id..id.plus(bytes.len())).next();
                    (id, next.map_or(bytes.len(), |(next, _)| (next.clock - id.clock) as usize))
                }
            };
            text.push(&bytes[..len], origin);
            (bytes, id) = (&bytes[len..], id.plus(len));
        }
    }
}

pub struct Replica {
    agent: AgentId,
    doc: Doc,
    first: TextRef,
    renewed: MapRef,
}

/// What one transaction did.
pub struct Applied {
    pub update: Vec<u8>,
    pub copies: Vec<Copied>,
}

impl Replica {
    pub fn new(agent: AgentId) -> Self {
        let options = Options::with_client_id(ClientID::new(agent.0.into()));
        let doc = Doc::with_options(Options { offset_kind: OffsetKind::Utf16, ..options });
        Self { agent, first: doc.get_or_insert_text(TEXT), renewed: doc.get_or_insert_map("renewed"), doc }
    }

    fn text(&self, txn: &impl ReadTxn) -> TextRef {
        self.renewed.get(txn, TEXT).and_then(|text| text.cast().ok()).unwrap_or_else(|| self.first.clone())
    }

    /// Replaces ordered, disjoint ranges in one transaction. Also returns each insertion with the ids
    /// that it now has.
    pub fn apply(&mut self, splices: &[(Range<usize>, Text)]) -> (Applied, Vec<Text>) {
        self.splice(self.doc.transact_mut(), splices)
    }

    /// Like [`apply`](Self::apply), by putting all that results in a new yrs text. `held` is what the
    /// replica holds. Every edit leaves an item that yrs must walk over, and only this frees them.
    ///
    /// An edit of the old text is lost, so no replica may make one before it has this update.
    pub fn renew(&mut self, held: &Text, splices: &[(Range<usize>, Text)]) -> (Applied, Vec<Text>) {
        let mut txn = self.doc.transact_mut();
        let len = self.first.len(&txn);
        self.first.remove_range(&mut txn, 0, len);
        self.renewed.insert(&mut txn, TEXT, TextPrelim::new(""));
        let whole = held.spliced(splices.iter().map(|(range, new)| (range.clone(), new)));
        let (applied, placed) = self.splice(txn, &[(0..0, whole)]);
        let (mut added, mut removed) = (0, 0);
        let inserted = splices.iter().map(|(range, new)| {
            let start = range.start + added - removed;
            (added, removed) = (added + new.len(), removed + range.len());
            placed[0].slice(start..start + new.len())
        });
        (applied, inserted.collect())
    }

    fn splice(&self, mut txn: TransactionMut, splices: &[(Range<usize>, Text)]) -> (Applied, Vec<Text>) {
        let text = self.text(&txn);
        let mut id = CharId { author: self.agent, clock: txn.state_vector().get(&self.doc.client_id()) };
        let (mut delta, mut unstitch) = (Vec::new(), Vec::<Delta<Any>>::new());
        let (mut copies, mut inserted, mut done) = (Vec::new(), Vec::new(), 0);
        let retain = |len: usize| Delta::Retain(len as u32, None);
        let insert = |text: String| Delta::Inserted(Any::from(text), None);
        for (range, new) in splices {
            delta.extend([retain(range.start - done), Delta::Deleted(range.len() as u32)]);
            unstitch.push(retain(range.start - done));
            done = range.end;
            let mut placed = Text::default();
            for (number, chunk) in new.bytes().chunks(CHUNK).enumerate() {
                if number > 0 {
                    delta.push(insert("\0".into()));
                    unstitch.push(Delta::Deleted(1));
                    id = id.plus(1);
                }
                delta.push(insert(chunk.iter().copied().map(char::from).collect()));
                unstitch.push(retain(chunk.len()));
                for run in new.runs(number * CHUNK..number * CHUNK + chunk.len()) {
                    let len = run.range.len();
                    if run.id.is_written() {
                        copies.push(Copied { id, len, origin: run.id });
                    }
                    placed.push(&new.bytes()[run.range], if run.id.is_written() { run.id } else { id });
                    id = id.plus(len);
                }
            }
            inserted.push(placed);
        }
        text.apply_delta(&mut txn, delta);
        if splices.iter().any(|(_, new)| new.len() > CHUNK) {
            text.apply_delta(&mut txn, unstitch);
        }
        (Applied { update: txn.encode_update_v1(), copies }, inserted)
    }

    /// The clock of the next byte that `agent` writes.
    pub fn clock_of(&self, agent: AgentId) -> u32 {
        self.doc.transact().state_vector().get(&ClientID::new(agent.0.into()))
    }

    pub fn receive(&mut self, update: &[u8]) -> Result<(), BadUpdate> {
        let update = Update::decode_v1(update).map_err(|error| BadUpdate(error.to_string()))?;
        self.doc.transact_mut().apply_update(update).map_err(|error| BadUpdate(error.to_string()))
    }

    /// An update that holds all of it.
    pub fn state(&self) -> Vec<u8> {
        self.doc.transact().encode_diff_v1(&StateVector::default())
    }

    /// Takes over all that `other` has and this replica lacks.
    pub fn pull(&mut self, other: &Replica) -> Result<(), BadUpdate> {
        let known = self.doc.transact().state_vector();
        let missing = other.doc.transact().encode_diff_v1(&known);
        self.receive(&missing)
    }

    pub fn read(&self, origins: &Origins) -> Text {
        let mut txn = self.doc.transact_mut();
        let (now, held) = (txn.snapshot(), self.text(&txn));
        let (mut text, mut bytes) = (Text::default(), Vec::new());
        // Compared with the empty snapshot, every item is an addition and so reports its id.
        for item in held.diff_range(&mut txn, Some(&now), Some(&Snapshot::default()), |change| change.id) {
            if let (Out::Any(Any::String(chars)), Some(id)) = (item.insert, item.ychange) {
                bytes.clear();
                match chars.is_ascii() {
                    true => bytes.extend_from_slice(chars.as_bytes()),
                    false => bytes.extend(chars.chars().map(|c| c as u8)),
                }
                let id = CharId { author: AgentId(id.client.get() as u32), clock: id.clock };
                origins.push_to(&mut text, &bytes, id);
            }
        }
        text
    }
}
