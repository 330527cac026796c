//! Ends sequences, and records what their steps add up to.

use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use super::Workspace;
use super::intent::{Intent, Work};
use super::publish::{OnDisk, Placing};
use super::sequence::{SEQUENCE_TIME, Sequence, Step};
use crate::clock::Moment;
use crate::error::Result;
use crate::folder::Source;
use crate::history::content::Content;
use crate::history::{IntentId, Save};
use crate::identity::Caller;
use crate::knowledge::Basis;
use crate::rules::Class;

/// While more than this many files are being made with no longer gap, as by `tar`, recording them
/// waits for the end of that, but no longer than this.
const BURST: usize = 100;
const BURST_GAP: Duration = Duration::from_millis(200);
const LONGEST_BURST: Duration = Duration::from_secs(10);
/// So that requests get their turn.
const MOST_PER_TICK: usize = 200;

impl Workspace {
    /// Whether a process may be between two steps of a save that it began in the given period.
    pub fn is_between_steps(&self, period: Range<Moment>) -> bool {
        let mut begun = self.sequences.values().filter(|sequence| period.contains(&sequence.since));
        begun.any(|sequence| self.may_be_saving(sequence.writer))
    }

    /// Ends the wait at `path`, unless a file is still being created there.
    pub(super) fn settle(&mut self, path: &Path) -> Result<()> {
        let awaits_file = matches!(self.step(path), Some(Step::Created | Step::Replacing { .. }));
        if awaits_file && self.drafts.has_placeholder_at(path) { Ok(()) } else { self.conclude(path) }
    }

    /// A wait that is over must count as that, even if no tick has got to it yet.
    pub(super) fn settle_if_over(&mut self, path: &Path) -> Result<()> {
        let is_over = |sequence: &Sequence| self.host.now().since(sequence.since) > SEQUENCE_TIME;
        if self.sequences.get(path).is_some_and(is_over) { self.settle(path) } else { Ok(()) }
    }

    /// A file that was just moved to `path` is taken for the version that left the old path. Once it is
    /// changed behind the mount, the move has to be recorded, so that the change can be.
    pub(super) fn settle_if_changed_since_move(&mut self, path: &Path) -> Result<()> {
        let Some(Step::Arrived(from)) = self.step(path) else { return Ok(()) };
        let Some(file) = self.store().file_at(from)? else { return Ok(()) };
        // A rename leaves the stamp as it was. `touch` does not, and only the bytes can tell then.
        if file.stamp.is_some() && self.stamp(path)? == file.stamp {
            return Ok(());
        }
        let moved = self.history.content(file.id, file.published)?;
        if self.read_disk(path)? == moved { Ok(()) } else { self.settle(path) }
    }

    pub(super) fn settle_due(&mut self, now: Moment) -> Result<()> {
        let is_burst = self.sequences.len() > BURST
            && self.sequences.values().any(|sequence| now.since(sequence.since) < BURST_GAP);
        let deferred = self.deferred_paths();
        self.settle_some(MOST_PER_TICK, |path, sequence| {
            let patience =
                if is_burst && sequence.step == Step::Created { LONGEST_BURST } else { SEQUENCE_TIME };
            now.since(sequence.since) > patience && !deferred.iter().any(|merging| merging == path)
        })
    }

    pub(super) fn settle_all(&mut self, is_due: impl Fn(&Path, &Sequence) -> bool) -> Result<()> {
        self.settle_some(usize::MAX, is_due)
    }

    /// Ends the waits for which `is_due` holds, in the order in which they began.
    fn settle_some(&mut self, most: usize, is_due: impl Fn(&Path, &Sequence) -> bool) -> Result<()> {
        let due = self.sequences.iter().filter(|(path, sequence)| is_due(path, sequence));
        let mut due: Vec<_> = due.map(|(path, sequence)| (sequence.since, path.clone())).collect();
        due.sort();
        let mut result = Ok(());
        for (_, path) in due.iter().take(most) {
            result = result.and(self.settle(path));
        }
        result
    }

    /// Records what the steps at `path` add up to. If that fails, they stay to be tried again.
    pub(super) fn conclude(&mut self, path: &Path) -> Result<()> {
        self.finish_deferred(path)?;
        let Some(sequence) = self.sequences.get(path) else { return Ok(()) };
        let Sequence { writer, since, .. } = *sequence;
        let intents = sequence.intents.clone();
        match sequence.step.clone() {
            Step::Arrived(from) if self.taken_by(&from, &Step::Moved(path.into())).is_some() => {
                return self.conclude(&from);
            }
            Step::Arrived(_) => {}
            Step::Created => self.record_creation(path, true)?,
            Step::Moved(to) if self.was_renamed(path, &to)? => {
                self.history.rename(path, &to, writer, since, &intents)?;
                // It is recorded. Should the rest fail, it must not be recorded again.
                self.sequences.remove(path);
                self.sequences.remove(&to);
            }
            Step::Moved(_) | Step::Removed | Step::Replacing { .. } => {
                self.record_what_is_left(path, writer, since, &intents)?;
            }
        }
        self.abandon(path)
    }

    /// A move to a plain path is a delete. And one that the disk refused is nothing.
    fn was_renamed(&mut self, from: &Path, to: &Path) -> Result<bool> {
        Ok(self.class(to) != Class::Plain && self.stamp(from)?.is_none())
    }

    /// Takes what is at a vacated path as the doing of the one who vacated it.
    fn record_what_is_left(
        &mut self,
        path: &Path,
        writer: Caller,
        since: Moment,
        intents: &[IntentId],
    ) -> Result<()> {
        let (content, stamp) = self.read_with_stamp(path)?;
        let mut file = self.history.file_or_new(path)?;
        let head = self.history.content(file.id, file.head)?;
        if content == head {
            return Ok(());
        }
        if content == Content::Text(Vec::new()) && !head.text().is_empty() {
            // Only the placeholder of a save that never came.
            return self.place(path, Source::Bytes(head.text()), Placing::default()).map(drop);
        }
        let time = if content == Content::Absent { since } else { self.host.now() };
        let save = Save {
            began: since,
            basis: Basis::Inferred,
            fulfils: intents,
            ..Save::exact(writer, time, &content)
        };
        let view = self.record_on_disk(&mut file, stamp, save)?.written;
        // It is recorded. Should the rest fail, it must not be recorded again.
        self.sequences.remove(path);
        self.publish(&mut file, Placing::default(), OnDisk { view, stamp })
    }

    /// Records a new file whose last save has not reached the project folder.
    pub(super) fn conclude_unplaced(&mut self, path: &Path) -> Result<()> {
        self.record_creation(path, false)?;
        self.unpublished.insert(path.into());
        self.abandon(path)
    }

    fn record_creation(&mut self, path: &Path, is_placed: bool) -> Result<()> {
        while let Some(&[id, ref later @ ..]) = self.sequences.get(path).map(|sequence| &sequence.intents[..])
        {
            let is_last = later.is_empty();
            if let Some(Intent { writer, time, work: Work::Created(content), .. }) = self.intent(id)? {
                // Only text is placed after its intent is stored.
                let on_disk = is_placed || !is_last || !matches!(content, Content::Text(_));
                let mut file = self.history.file_or_new(path)?;
                let save = Save { on_disk, fulfils: &[id], ..Save::exact(writer, time, &content) };
                self.history.record(&mut file, save)?;
            }
            // Each intent that is left stands for one revision to come.
            if let Some(sequence) = self.sequences.get_mut(path) {
                sequence.intents.remove(0);
            }
        }
        Ok(())
    }
}
