//! A yrs document that holds bytes.
//!
//! Each byte is one character from U+0000 to U+00FF, so any encoding passes through unchanged,
//! and offsets in UTF-16 units are offsets in bytes.
//!
//! The bytes are in the root text `text` until that is first renewed, and from then on in the entry
//! `text` of the root map `renewed`.

use yrs::branch::Branch;
use yrs::types::Delta;
use yrs::updates::decoder::Decode;
use yrs::{
    Any, BranchID, ClientID, Doc, Map, MapRef, OffsetKind, Options, Out, ReadTxn, Snapshot, StateVector,
    Text as _, TextPrelim, TextRef, Transact, TransactionMut, Update,
};

use super::origins::Copied;
use super::text::{CharId, Splice, Text};
use crate::agent::AgentId;

/// yrs copies a whole item to split it, so editing every line of one long item takes quadratic
/// time. A deleted character after every chunk keeps the items this short.
const CHUNK: usize = 2048;
const TEXT: &str = "text";

#[derive(Debug, thiserror::Error)]
#[error("a yrs update does not apply: {0}")]
pub struct BadUpdate(String);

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
    /// The text of each splice, with ids for what had none.
    pub inserted: Vec<Text>,
    pub renews: bool,
}

impl Replica {
    pub fn new(agent: AgentId) -> Self {
        let options = Options::with_client_id(client_id(agent));
        let doc = Doc::with_options(Options { offset_kind: OffsetKind::Utf16, ..options });
        Self { agent, first: doc.get_or_insert_text(TEXT), renewed: doc.get_or_insert_map("renewed"), doc }
    }

    pub fn agent(&self) -> AgentId {
        self.agent
    }

    fn text(&self, txn: &impl ReadTxn) -> TextRef {
        self.renewed.get(txn, TEXT).and_then(|text| text.cast().ok()).unwrap_or_else(|| self.first.clone())
    }

    /// Names the yrs text that holds the bytes. It changes with each renewal.
    pub fn text_id(&self) -> BranchID {
        AsRef::<Branch>::as_ref(&self.text(&self.doc.transact())).id()
    }

    pub fn len(&self) -> usize {
        let txn = self.doc.transact();
        self.text(&txn).len(&txn) as usize
    }

    /// Replaces ordered, disjoint ranges in one transaction.
    pub fn apply(&mut self, splices: &[Splice]) -> Applied {
        self.splice(self.doc.transact_mut(), splices)
    }

    /// Like [`apply`](Self::apply), by putting all that results in a new yrs text. `held` is what the
    /// replica holds. Every edit leaves an item that yrs must walk over, and only this frees them.
    ///
    /// An edit of the old text is lost, so no replica may make one before it has this update.
    pub fn renew(&mut self, held: &Text, splices: &[Splice]) -> Applied {
        let mut txn = self.doc.transact_mut();
        let len = self.first.len(&txn);
        self.first.remove_range(&mut txn, 0, len);
        self.renewed.insert(&mut txn, TEXT, TextPrelim::new(""));
        let whole = held.spliced(splices.iter().map(|(range, new)| (range.clone(), new)));
        let applied = self.splice(txn, &[(0..0, whole)]);

        let mut inserted = Vec::new();
        let mut in_held = 0;
        let mut in_whole = 0;
        for (range, new) in splices {
            let start = in_whole + range.start - in_held;
            in_held = range.end;
            in_whole = start + new.len();
            inserted.push(applied.inserted[0].slice(start..in_whole));
        }
        Applied { inserted, renews: true, ..applied }
    }

    fn splice(&self, mut txn: TransactionMut, splices: &[Splice]) -> Applied {
        let clock = txn.state_vector().get(&self.doc.client_id());
        let mut deltas = Deltas::new(CharId { author: self.agent, clock });
        let mut inserted = Vec::new();
        let mut done = 0;
        for (range, new) in splices {
            deltas.retain(range.start - done);
            deltas.delete(range.len());
            inserted.push(deltas.insert(new));
            done = range.end;
        }
        let text = self.text(&txn);
        text.apply_delta(&mut txn, deltas.edit);
        if splices.iter().any(|(_, new)| new.len() > CHUNK) {
            text.apply_delta(&mut txn, deltas.drop_separators);
        }
        Applied { update: txn.encode_update_v1(), copies: deltas.copies, inserted, renews: false }
    }

    /// The clock of the next byte that `agent` writes, as far as this replica knows.
    pub fn clock_of(&self, agent: AgentId) -> u32 {
        self.doc.transact().state_vector().get(&client_id(agent))
    }

    /// Takes in updates. Those that it has already change nothing.
    pub fn receive(&mut self, updates: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<(), BadUpdate> {
        let mut txn = self.doc.transact_mut();
        for update in updates {
            let update = Update::decode_v1(update.as_ref()).map_err(|error| BadUpdate(error.to_string()))?;
            txn.apply_update(update).map_err(|error| BadUpdate(error.to_string()))?;
        }
        Ok(())
    }

    /// Whether it has received an insertion beside text that it has not.
    pub fn is_waiting(&self) -> bool {
        self.doc.transact().store().pending_update().is_some()
    }

    /// An update that holds all of it.
    pub fn state(&self) -> Vec<u8> {
        self.doc.transact().encode_diff_v1(&StateVector::default())
    }

    /// A second replica like this one, also in the deletions that wait for their text.
    pub fn copy(&self) -> Result<Self, BadUpdate> {
        let mut copy = Self::new(self.agent);
        copy.receive([self.doc.transact().encode_state_as_update_v1(&StateVector::default())])?;
        Ok(copy)
    }

    /// Takes over all that `other` has and this replica lacks.
    pub fn pull(&mut self, other: &Replica) -> Result<(), BadUpdate> {
        let known = self.doc.transact().state_vector();
        let missing = other.doc.transact().encode_diff_v1(&known);
        self.receive([missing])
    }

    /// The text with yrs's own ids, by which a copy differs from its origin.
    pub fn items(&self) -> Text {
        let mut txn = self.doc.transact_mut();
        let now = txn.snapshot();
        let held = self.text(&txn);
        let mut text = Text::default();
        // Compared with the empty snapshot, every item is an addition and so reports its id.
        for item in held.diff_range(&mut txn, Some(&now), Some(&Snapshot::default()), |change| change.id) {
            let Out::Any(Any::String(chars)) = item.insert else { continue };
            let Some(id) = item.ychange else { continue };
            let id = CharId { author: AgentId(id.client.get() as u32), clock: id.clock };
            if chars.is_ascii() {
                text.push(chars.as_bytes(), id);
            } else {
                text.push(&chars.chars().map(|c| c as u8).collect::<Vec<_>>(), id);
            }
        }
        text
    }
}

fn client_id(agent: AgentId) -> ClientID {
    ClientID::new(agent.0.into())
}

/// The yrs deltas of one transaction, and the ids that yrs is going to give their bytes.
struct Deltas {
    edit: Vec<Delta<Any>>,
    /// Applied after `edit`, it deletes the characters between chunks.
    drop_separators: Vec<Delta<Any>>,
    copies: Vec<Copied>,
    next_id: CharId,
}

impl Deltas {
    fn new(next_id: CharId) -> Self {
        Self { edit: Vec::new(), drop_separators: Vec::new(), copies: Vec::new(), next_id }
    }

    fn retain(&mut self, len: usize) {
        self.edit.push(Delta::Retain(len as u32, None));
        self.drop_separators.push(Delta::Retain(len as u32, None));
    }

    fn delete(&mut self, len: usize) {
        self.edit.push(Delta::Deleted(len as u32));
    }

    /// Returns `new` with ids for what had none.
    fn insert(&mut self, new: &Text) -> Text {
        let mut placed = Text::default();
        for (number, chunk) in new.bytes().chunks(CHUNK).enumerate() {
            if number > 0 {
                self.edit.push(Delta::Inserted(Any::from("\0"), None));
                self.drop_separators.push(Delta::Deleted(1));
                self.next_id = self.next_id.plus(1);
            }
            let chars: String = chunk.iter().copied().map(char::from).collect();
            self.edit.push(Delta::Inserted(Any::from(chars), None));
            self.drop_separators.push(Delta::Retain(chunk.len() as u32, None));
            for run in new.runs(number * CHUNK..number * CHUNK + chunk.len()) {
                let bytes = &new.bytes()[run.range];
                if run.id.is_written() {
                    self.copies.push(Copied { id: self.next_id, len: bytes.len(), origin: run.id });
                    placed.push(bytes, run.id);
                } else {
                    placed.push(bytes, self.next_id);
                }
                self.next_id = self.next_id.plus(bytes.len());
            }
        }
        placed
    }
}
