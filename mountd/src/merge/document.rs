//! One file's shared document, and the replicas of the agents who write it.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::diff::{Differ, Edit};
use super::log::Entry;
use super::mend::Exchange;
use super::removed::{Removed, lost_lines};
use super::replica::{Applied, BadUpdate, Origins, Replica};
use super::text::{Match, Text, gaps, longest_chain, unmatched};
use super::weave::Collision;
use crate::agent::AgentId;
use crate::numbers::Revision;

/// Replicas and past versions stay in memory up to this many, and fewer of a large file.
const CACHED: usize = 64;
const CACHED_BYTES: usize = 4 << 20;
/// The yrs text is renewed at every this many saves, so that no save takes longer for those before it,
/// and by a save of this many edits, which would take yrs quadratic time. Tests get there sooner.
const RENEWAL: usize = if cfg!(any(test, fuzzing)) { 8 } else { 256 };
/// The log gets the whole text then, so a large one needs a save or an edit for every this many bytes.
const RENEWED_BYTES: usize = 128;

/// A text from which a save can start.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Version {
    /// The text has all that this many entries of the document's log did, and perhaps an agent's
    /// own later edits.
    pub revision: Revision,
    pub text: Arc<Text>,
}

/// The outcome of a save.
pub struct Saved {
    pub entry: Entry,
    pub writer: AgentId,
    pub base: Version,
    /// The text as the writer saved it, and the edits that led there from the base.
    pub written: Arc<Text>,
    pub script: Vec<Edit>,
    /// The shared text before and after.
    pub before: Arc<Text>,
    pub after: Arc<Text>,
    /// Where the bytes of `before` are in `after`.
    pub(super) kept: Vec<Match>,
    pub collisions: Vec<Collision>,
}

impl Saved {
    /// Whether the writer had not seen all that the file held.
    pub fn was_stale(&self) -> bool {
        self.base.text.bytes() != self.before.bytes()
    }

    /// The ranges of the earlier shared text that are nowhere in the new one.
    pub fn lost(&self) -> Vec<Range<usize>> {
        unmatched(&self.kept, self.before.len())
    }
}

struct Writer {
    agent: AgentId,
    replica: Replica,
    /// What the replica holds: the shared text as of their last exchange.
    holds: Version,
}

pub struct Document {
    /// The room's replica, with which all others exchange.
    shared: Replica,
    origins: Origins,
    removed: Removed,
    head: Version,
    past: VecDeque<Version>,
    /// The most recent writer is last.
    writers: Vec<Writer>,
}

impl Document {
    pub fn new() -> Self {
        Self {
            shared: Replica::new(AgentId::ROOM),
            origins: Origins::default(),
            removed: Removed::default(),
            head: Version::default(),
            past: VecDeque::new(),
            writers: Vec::new(),
        }
    }

    /// Rebuilds a document from its log, or from the start of it.
    pub fn replay<E: From<BadUpdate>>(
        log: impl Iterator<Item = Result<(Revision, Entry), E>>,
    ) -> Result<Self, E> {
        let mut document = Self::new();
        for entry in log {
            let (revision, entry) = entry?;
            entry.updates.iter().try_for_each(|update| document.shared.receive(update))?;
            document.origins.extend(&entry.copies);
            entry.removed.into_iter().for_each(|block| document.removed.add(block));
            document.head.revision = revision;
        }
        document.head.text = Arc::new(document.shared.read(&document.origins));
        Ok(document)
    }

    pub fn head(&self) -> &Version {
        &self.head
    }

    /// The versions that are in memory, the latest last.
    pub fn versions(&self) -> impl Iterator<Item = &Version> {
        self.past.iter().chain([&self.head])
    }

    /// One entry that stands for the whole log.
    pub fn summary(&self) -> Entry {
        Entry {
            updates: vec![self.shared.state()],
            copies: self.origins.alive_in(&self.shared),
            removed: Vec::new(),
        }
    }

    /// An earlier version, if it is still in memory.
    pub fn cached(&self, revision: Revision) -> Option<&Version> {
        self.versions().find(|version| version.revision == revision)
    }

    /// Roughly how many bytes of memory this takes.
    pub fn weight(&self) -> usize {
        4096 + self.removed.bytes()
            + 64 * self.origins.len()
            + self.head.text.len() * (2 + self.past.len() + 2 * self.writers.len())
    }

    /// Merges `new`, which `agent` wrote starting from `base`.
    pub fn save(&mut self, agent: AgentId, base: Version, new: &[u8]) -> Result<Saved, BadUpdate> {
        let script = Differ::new().script(base.text.bytes(), new);
        let is_sweeping = script.len() >= self.renewal_count();
        let mut writer =
            self.take_writer(agent, if is_sweeping { self.head.revision } else { base.revision })?;
        let known = self.removed.recognise(&base.text, new, &script);
        let insertions = script.iter().map(|edit| known.slice(edit.new.clone()));
        let splices = carry_forward(&script, insertions, &base.text.align(&writer.holds.text));
        let (applied, inserted) = if is_sweeping {
            self.writers.clear();
            writer.replica.renew(&writer.holds.text, &splices)
        } else {
            writer.replica.apply(&splices)
        };
        let mut insertions = inserted.iter().filter(|text| !text.is_empty());
        let nothing = Text::default();
        let written = base.text.spliced(script.iter().map(|edit| {
            let text = if edit.new.is_empty() { None } else { insertions.next() };
            (edit.old.clone(), text.unwrap_or(&nothing))
        }));

        self.shared.receive(&applied.update)?;
        let mut entry = Entry::default();
        self.log(applied, &mut entry);
        let before = self.head.text.clone();
        let mut lags = writer.holds.revision < self.head.revision;
        // Reading takes longer than all the rest, and only yrs knows how concurrent edits interleave.
        let mut after = match lags {
            true => self.shared.read(&self.origins),
            false => before.spliced(splices.into_iter().map(|(range, _)| range).zip(inserted)),
        };
        let mut collisions = Vec::new();
        if base.text != before || after.bytes() != new {
            let exchange = Exchange { base: &base.text, theirs: &before, mine: &written, merged: &after };
            let mended;
            (mended, collisions) = exchange.mend(&Differ::new());
            if mended.bytes() != after.bytes() {
                (after, lags) = (self.repair(&after, &mended, &mut entry), true);
            }
        }

        let kept = before.find_in(&after);
        entry.removed = lost_lines(&before, &longest_chain(&kept), after.len());
        entry.removed.iter().for_each(|block| self.removed.add(block.clone()));
        let after = Arc::new(after);
        let head = Version { revision: self.head.revision.next(), text: after.clone() };
        self.past.push_back(std::mem::replace(&mut self.head, head));
        if lags {
            writer.replica.pull(&self.shared)?;
        }
        self.writers.push(Writer { holds: self.head.clone(), ..writer });
        self.renew_if_due(&mut entry);
        debug_assert!(self.shared.read(&self.origins) == *after, "yrs holds another text");
        self.shrink();
        Ok(Saved {
            entry,
            writer: agent,
            base,
            written: Arc::new(written),
            script,
            before,
            after,
            collisions,
            kept,
        })
    }

    /// Whether every replica, brought up to date, holds the shared text.
    pub fn replicas_converge(&mut self) -> Result<bool, BadUpdate> {
        for writer in &mut self.writers {
            writer.replica.pull(&self.shared)?;
            writer.holds = self.head.clone();
        }
        let replicas = self.writers.iter().map(|writer| &writer.replica);
        Ok(replicas.chain([&self.shared]).all(|replica| replica.read(&self.origins) == *self.head.text))
    }

    pub fn replicas(&self) -> usize {
        self.writers.len()
    }

    /// The agent's replica. It lags behind the shared document, as the agent does, unless the
    /// save starts from something newer. It is never rewound: that would reuse its clock.
    fn take_writer(&mut self, agent: AgentId, needs: Revision) -> Result<Writer, BadUpdate> {
        let known = self.writers.iter().position(|writer| writer.agent == agent);
        let mut writer = match known {
            Some(index) => self.writers.remove(index),
            None => Writer { agent, replica: Replica::new(agent), holds: Version::default() },
        };
        if known.is_none() || writer.holds.revision < needs {
            writer.replica.pull(&self.shared)?;
            writer.holds = self.head.clone();
        }
        Ok(writer)
    }

    /// Turns the shared text into `mended`, in a transaction of the room's own.
    fn repair(&mut self, merged: &Text, mended: &Text, entry: &mut Entry) -> Text {
        let edits = gaps(&merged.align(mended), merged.len(), mended.len());
        let splices: Vec<_> = edits.into_iter().map(|edit| (edit.old, mended.slice(edit.new))).collect();
        let (applied, inserted) = if splices.len() >= self.renewal_count() {
            self.writers.clear();
            self.shared.renew(merged, &splices)
        } else {
            self.shared.apply(&splices)
        };
        self.log(applied, entry);
        merged.spliced(splices.into_iter().map(|(range, _)| range).zip(inserted))
    }

    /// How many saves, or edits in one, call for a renewal.
    fn renewal_count(&self) -> usize {
        (self.head.text.len() / RENEWED_BYTES).next_power_of_two().max(RENEWAL)
    }

    fn renew_if_due(&mut self, entry: &mut Entry) {
        if self.head.revision.get().is_multiple_of(self.renewal_count() as u64) {
            self.writers.clear();
            let (applied, _) = self.shared.renew(&self.head.text, &[]);
            self.log(applied, entry);
        }
    }

    fn log(&mut self, Applied { update, copies }: Applied, entry: &mut Entry) {
        self.origins.extend(&copies);
        entry.updates.push(update);
        entry.copies.extend(copies);
    }

    fn shrink(&mut self) {
        let most = (CACHED_BYTES / self.head.text.len().max(1)).clamp(2, CACHED);
        self.past.drain(..self.past.len().saturating_sub(most));
        self.writers.drain(..self.writers.len().saturating_sub(most));
    }
}

/// Restates edits of the base for a later text, given the bytes that both have. Only those are
/// removed, and an insertion goes behind the last of them that preceded it.
fn carry_forward(
    script: &[Edit],
    insertions: impl Iterator<Item = Text>,
    kept: &[Match],
) -> Vec<(Range<usize>, Text)> {
    let mut splices = Vec::new();
    for (Edit { old, .. }, insertion) in script.iter().zip(insertions) {
        let first = kept.partition_point(|found| found.old + found.len <= old.start);
        let last = kept.partition_point(|found| found.old < old.end);
        let moved = |found: &Match, at: usize| found.new + at.saturating_sub(found.old).min(found.len);
        for found in kept.get(first..last).unwrap_or_default() {
            splices.push((moved(found, old.start)..moved(found, old.end), Text::default()));
        }
        let at = kept[..last].last().map_or(0, |found| moved(found, old.end));
        splices.push((at..at, insertion));
    }
    splices.retain(|(range, insertion)| !range.is_empty() || !insertion.is_empty());
    splices
}
