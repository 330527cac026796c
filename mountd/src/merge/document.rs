//! One file's shared document, and the replicas of the agents who write it.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use super::audit;
use super::collision::{Collision, MOST_COLLISIONS, Standing};
use super::diff::Differ;
use super::edit::{Edit, Match, gaps, longest_chain, shifted};
use super::epoch::Epoch;
use super::exchange::{Exchange, Mender, Repair, repaired, stretches};
use super::lines::whole_lines;
use super::log::Entry;
use super::origins::{Copied, Origins};
use super::removed::Removed;
use super::replica::{Applied, BadUpdate, Replica};
use super::reversal::{Fingerprint, Reversal};
use super::rewrite::Rewrite;
use super::saved::{Saved, Version};
use super::seconded::{seconders, withdrawn};
use super::text::{Splice, Text};
use super::writer::Writer;
use crate::agent::AgentId;
use crate::numbers::{ChangeNumber, Revision};

/// Replicas and past versions stay in memory up to this many, and fewer of a large file.
const CACHED: usize = 64;
const CACHED_BYTES: usize = 4 << 20;
/// The yrs text is renewed at every this many saves, so that no save takes longer for those before it,
/// and by a save of this many edits, which would take yrs quadratic time. Tests get there sooner.
const RENEWAL: usize = if cfg!(any(test, fuzzing)) { 8 } else { 256 };
/// The log gets the whole text then, so a large one needs a save or an edit for every this many bytes.
const RENEWED_BYTES: usize = 128;

pub struct Document {
    /// The mender's replica, with which all others exchange.
    shared: Replica,
    epoch: Epoch,
    origins: Origins,
    removed: Removed,
    head: Version,
    past: VecDeque<Version>,
    /// What stood after some changes. The one that was last of use is last.
    pinned: VecDeque<(ChangeNumber, Version)>,
    /// The most recent writer is last.
    writers: Vec<Writer>,
    head_at_last_shedding: Revision,
}

/// The texts after a writer's replica has made a [`Rewrite`] and the shared one has received it.
struct Exchanged {
    written: Text,
    merged: Text,
}

impl Document {
    pub fn new() -> Self {
        let shared = Replica::new(AgentId::MENDER);
        Self {
            epoch: Epoch::begin(Revision::NONE, &shared),
            shared,
            origins: Origins::default(),
            removed: Removed::default(),
            head: Version::default(),
            past: VecDeque::new(),
            pinned: VecDeque::new(),
            writers: Vec::new(),
            head_at_last_shedding: Revision::NONE,
        }
    }

    /// Rebuilds a document from its log, or from the start of it. Each entry comes with its writer.
    pub fn replay<E: From<BadUpdate>>(
        log: impl Iterator<Item = Result<(Revision, AgentId, Entry), E>>,
    ) -> Result<Self, E> {
        let mut document = Self::new();
        for row in log {
            let (revision, writer, entry) = row?;
            let old_text = document.shared.text_id();
            document.shared.receive(&entry.updates)?;
            document.note_copies(&entry.copies, document.shared.text_id() != old_text);
            document.head.revision = revision;
            document.remember(writer, &entry, document.shared.text_id() != old_text);
            // Only in a log of formats 1 and 2, which did not renew for this.
            if document.epoch.is_too_long_with(0, document.shared.len()) {
                document.epoch = Epoch::begin(revision, &document.shared);
            }
        }
        document.head.text = Arc::new(document.read());
        Ok(document)
    }

    pub fn head(&self) -> &Version {
        &self.head
    }

    /// The versions that are in memory, the latest last.
    pub fn versions(&self) -> impl Iterator<Item = &Version> {
        self.past.iter().chain([&self.head])
    }

    /// An earlier version, if it is still in memory.
    pub fn cached(&self, revision: Revision) -> Option<&Version> {
        self.versions().find(|version| version.revision == revision)
    }

    /// Keeps the version that stood after `change` in memory, however many saves follow.
    pub fn pin(&mut self, change: ChangeNumber, version: Version) {
        self.pinned.push_back((change, version));
        self.pinned.drain(..self.pinned.len().saturating_sub(self.most_cached()));
    }

    pub fn unpin(&mut self, change: ChangeNumber) -> Option<Version> {
        let index = self.pinned.iter().position(|(after, _)| *after == change)?;
        self.pinned.remove(index).map(|(_, version)| version)
    }

    /// Frees the versions and replicas that were behind the head at the last call already. The log can give them again.
    pub fn shed(&mut self) {
        let oldest = std::mem::replace(&mut self.head_at_last_shedding, self.head.revision);
        self.past.retain(|version| version.revision >= oldest);
        self.writers.retain(|writer| writer.revision().next() >= oldest);
    }

    /// One entry that stands for the whole log.
    pub fn summary(&self) -> Entry {
        let copies = self.origins.alive_in(&self.shared.items());
        Entry { updates: vec![self.shared.state()], copies, ..Entry::default() }
    }

    /// Roughly how many bytes of memory this takes.
    pub fn weight(&self) -> usize {
        const EMPTY: usize = 4096;
        const PER_ORIGIN: usize = 48;
        const PER_YRS_ITEM: usize = 256;
        let head = &self.head.text;
        // An update leaves a deleted item too, and a replica takes about twice its text.
        let items = head.count_runs() + 2 * self.epoch.after(self.epoch.start()).len();
        let replicas = (1 + self.writers.len()) * (2 * head.len() + PER_YRS_ITEM * items);
        let pinned = self.pinned.iter().map(|(_, version)| version);
        let texts: usize = self.versions().chain(pinned).map(|version| version.text.weight()).sum();
        let kept = 2 * self.removed.bytes() + self.epoch.bytes() + PER_ORIGIN * self.origins.len();
        EMPTY + kept + replicas + texts
    }

    /// Merges `new`, which `agent` wrote starting from `base`.
    ///
    /// The result depends on the log and the arguments alone. After an error, the document may be
    /// ahead of its log and must be dropped.
    pub fn save(
        &mut self,
        agent: AgentId,
        base: Version,
        new: &[u8],
        mender: &dyn Mender,
    ) -> Result<Saved, BadUpdate> {
        let before = self.head.text.clone();
        let old_text = self.shared.text_id();
        let mut entry = Entry::default();

        let script = Differ::new().script(base.text.bytes(), new);
        let rewrite = Rewrite::new(&base.text, new, &script, &before, &self.removed);
        let Exchanged { written, merged } = self.exchange(agent, &base, &rewrite, &mut entry)?;
        let is_stale = base.revision < self.head.revision;
        let (after, collisions) = if base.text.bytes() == before.bytes() {
            (merged, Vec::new())
        } else {
            let stretches = stretches(&base.text, &before, rewrite.they_kept(), &written, rewrite.edits());
            let exchange =
                Exchange { base: &base.text, theirs: &before, mine: &written, merged: &merged, stretches };
            self.mend(&exchange, mender, &mut entry)
        };

        let seconders = if is_stale {
            seconders(&withdrawn(agent, &before, &after), base.revision, &self.epoch, &self.origins)?
        } else {
            BTreeSet::new()
        };
        entry.removed_again = rewrite.removed_again(!collisions.is_empty());
        let after = Arc::new(after);
        let kept = before.find_in(&after);
        note_removed(&mut entry, &before, &after, &longest_chain(&kept));
        self.advance(after.clone(), &mut entry, self.shared.text_id() != old_text);
        self.remember(agent, &entry, self.shared.text_id() != old_text);
        debug_assert!(self.read() == *after, "yrs holds another text");
        Ok(Saved {
            entry,
            writer: agent,
            base,
            written: Arc::new(without_ids_of_set_aside(written, &collisions, &after)),
            script,
            before,
            after,
            kept,
            collisions,
            seconders,
        })
    }

    /// Makes the edits in the agent's replica, and hands its update to the shared one.
    fn exchange(
        &mut self,
        agent: AgentId,
        base: &Version,
        rewrite: &Rewrite,
        entry: &mut Entry,
    ) -> Result<Exchanged, BadUpdate> {
        let mut writer = self.take_writer(agent);
        let is_sweeping = rewrite.edits().len() >= self.renewal_count();
        // A renewal writes the whole text anew, so it has to start from the head.
        let footing = if is_sweeping { None } else { self.stand_at_base(&mut writer, base, rewrite)? };
        if footing.is_none() {
            writer.stand_at_head(&self.shared, self.head.revision)?;
        }
        let splices = rewrite.carry_forward(footing.as_deref().unwrap_or(rewrite.they_kept()));
        let applied = if is_sweeping {
            writer.replica().renew(&self.head.text, &splices)
        } else {
            writer.replica().apply(&splices)
        };
        self.writers.push(writer);

        self.shared.receive([&applied.update])?;
        let inserted = self.log(applied, entry);
        let written = rewrite.written(&inserted);
        // Only yrs knows how concurrent edits interleave. Without any, reading it can be spared.
        let merged =
            if footing.is_some() { self.read() } else { spliced(&self.head.text, splices, inserted) };
        Ok(Exchanged { written, merged })
    }

    fn take_writer(&mut self, agent: AgentId) -> Writer {
        match self.writers.iter().position(|writer| writer.agent() == agent) {
            Some(index) => self.writers.remove(index),
            None => Writer::new(agent),
        }
    }

    /// Brings a replica to the base of a stale save, and returns the chain from that to its text.
    /// `None` if the edits have to be made at the head.
    fn stand_at_base(
        &self,
        writer: &mut Writer,
        base: &Version,
        rewrite: &Rewrite,
    ) -> Result<Option<Vec<Match>>, BadUpdate> {
        let is_stale = base.text != self.head.text && base.revision < self.head.revision;
        if !is_stale || !writer.stand_at(base.revision, &self.epoch, &self.shared)? {
            return Ok(None);
        }
        Ok(writer.footing(rewrite, &self.shared, &self.origins))
    }

    /// Makes the mender's repairs in a transaction of its own. Returns the text, and where in it the
    /// two sides collided.
    fn mend(
        &mut self,
        exchange: &Exchange,
        mender: &dyn Mender,
        entry: &mut Entry,
    ) -> (Text, Vec<Collision>) {
        let mut repairs = mender.mend(exchange);
        audit::put_back_lost(&mut repairs, exchange);
        let splices = repairs.iter().flat_map(|repair| splices_for(repair, exchange.merged)).collect();
        let mut collisions = repaired(exchange.merged, &repairs).collisions;
        let mended = self.edit_shared(exchange.merged, splices, entry);
        audit::report_surplus(&mut collisions, exchange, &mended);
        // What is set aside is known only by its own collision.
        if collisions.len() > MOST_COLLISIONS && !collisions.iter().any(Collision::is_set_aside) {
            collisions = vec![exchange.collision_of_all(&mended, Standing::Both)];
        }
        (mended, collisions)
    }

    fn edit_shared(&mut self, held: &Text, splices: Vec<Splice>, entry: &mut Entry) -> Text {
        if splices.is_empty() {
            return held.clone();
        }
        let applied = if splices.len() >= self.renewal_count() {
            self.shared.renew(held, &splices)
        } else {
            self.shared.apply(&splices)
        };
        spliced(held, splices, self.log(applied, entry))
    }

    /// Makes `text` the head, and renews it if that is due.
    fn advance(&mut self, text: Arc<Text>, entry: &mut Entry, was_renewed: bool) {
        let head = Version { revision: self.head.revision.next(), text };
        self.past.push_back(std::mem::replace(&mut self.head, head));
        let entry_bytes = entry.updates.iter().map(Vec::len).sum();
        let is_due = self.head.revision.get().is_multiple_of(self.renewal_count() as u64)
            || self.epoch.is_too_long_with(entry_bytes, self.head.text.len());
        if is_due && !was_renewed {
            let applied = self.shared.renew(&self.head.text, &[]);
            self.log(applied, entry);
        }
        let most = self.most_cached();
        self.past.drain(..self.past.len().saturating_sub(most));
        self.writers.drain(..self.writers.len().saturating_sub(most));
    }

    fn most_cached(&self) -> usize {
        (CACHED_BYTES / self.head.text.len().max(1)).clamp(2, CACHED)
    }

    /// Keeps what later saves need of the head's entry.
    fn remember(&mut self, writer: AgentId, entry: &Entry, was_renewed: bool) {
        self.removed.add(entry.removed.clone(), entry.reversal.clone());
        if was_renewed {
            self.epoch = Epoch::begin(self.head.revision, &self.shared);
            // The others hold only the old text, which is of no more use.
            self.writers.retain(|known| known.agent() == writer);
        } else {
            self.epoch.add(self.head.revision, writer, entry.updates.clone());
        }
    }

    /// How many saves, or edits in one, call for a renewal. A power of two, so that a file which
    /// grows or shrinks still meets a multiple of it.
    fn renewal_count(&self) -> usize {
        (self.head.text.len() / RENEWED_BYTES).next_power_of_two().max(RENEWAL)
    }

    /// Adds a transaction to the entry, and returns what it inserted.
    fn log(&mut self, Applied { update, copies, inserted, renews }: Applied, entry: &mut Entry) -> Vec<Text> {
        self.note_copies(&copies, renews);
        entry.updates.push(update);
        entry.copies.extend(copies);
        inserted
    }

    /// A renewal copies all that is left, so no earlier copy is asked for again.
    fn note_copies(&mut self, copies: &[Copied], renews: bool) {
        if renews {
            self.origins = Origins::default();
        }
        self.origins.extend(copies);
    }

    fn read(&self) -> Text {
        self.origins.resolve(self.shared.items())
    }

    /// How many agents' replicas are in memory.
    pub fn replicas(&self) -> usize {
        self.writers.len()
    }

    /// Whether each agent's replica, given the others' updates from the log, holds the head's text,
    /// as the shared one must. None of them takes anything from the shared one for this.
    pub fn replicas_converge(&self) -> Result<bool, BadUpdate> {
        for writer in &self.writers {
            if self.origins.resolve(writer.items_after(&self.epoch)?) != *self.head.text {
                return Ok(false);
            }
        }
        Ok(self.read() == *self.head.text)
    }

    #[cfg(test)]
    pub(super) fn replica_of(&mut self, agent: AgentId) -> &mut Replica {
        self.writers.iter_mut().find(|writer| writer.agent() == agent).expect("it has not saved").replica()
    }
}

/// What was set aside has never been in the file, and the writer's view must say so. Its next save
/// would otherwise bring it back, as text of its own that a teammate has wiped out.
fn without_ids_of_set_aside(written: Text, collisions: &[Collision], after: &Text) -> Text {
    let mut set_aside = Text::default();
    for collision in collisions.iter().filter(|collision| collision.is_set_aside()) {
        set_aside.append(&collision.versions.later);
    }
    if set_aside.is_empty() {
        return written;
    }
    let mut never_in_force = Text::default();
    for range in set_aside.missing_from(after) {
        never_in_force.copy(&set_aside, range);
    }
    written.without_ids_of(&never_in_force)
}

/// `held` after a transaction of `splices`, which `inserted` the given texts.
fn spliced(held: &Text, splices: Vec<Splice>, inserted: Vec<Text>) -> Text {
    held.spliced(splices.into_iter().map(|(range, _)| range).zip(inserted))
}

/// The least that has to be done to the merged text for a repair.
fn splices_for(repair: &Repair, merged: &Text) -> Vec<Splice> {
    let old = merged.slice(repair.merged.clone());
    if old.bytes() == repair.text.bytes() {
        return Vec::new();
    }
    let edits = gaps(&old.align(&repair.text), old.len(), repair.text.len());
    let splice = |edit: Edit| (shifted(&edit.old, repair.merged.start), repair.text.slice(edit.new));
    edits.into_iter().map(splice).collect()
}

/// Notes what it takes to get from `after` back to `before`, given the chain of what they share.
fn note_removed(entry: &mut Entry, before: &Text, after: &Text, kept: &[Match]) {
    let hunks = whole_lines(&gaps(kept, before.len(), after.len()), before.bytes(), after.bytes());
    entry.removed = hunks.iter().map(|hunk| before.slice(hunk.old.clone())).collect();
    entry.reversal = Some(Reversal {
        fingerprint: Fingerprint::of(&hunks, before.bytes(), after.bytes()),
        places: hunks.into_iter().map(|hunk| hunk.new).collect(),
    });
}
