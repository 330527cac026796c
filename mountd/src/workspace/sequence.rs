//! Saves that take several steps.
//!
//! Programs save by renaming a temporary file over the target, or by renaming or deleting the
//! target and creating it again. The disk follows every step at once, but the history waits a
//! second to see what they add up to.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Workspace;
use super::disk::Placing;
use super::intent::{Intent, Work};
use crate::agent::AgentId;
use crate::clock::Moment;
use crate::error::Result;
use crate::folder::{Source, if_present};
use crate::history::content::Content;
use crate::history::{Basis, IntentId, Save};
use crate::identity::Caller;
use crate::rules::Class;

pub const SEQUENCE_TIME: Duration = Duration::from_secs(1);

/// What has happened to a path since its history was last brought up to date.
pub struct Sequence {
    pub writer: Caller,
    pub since: Moment,
    pub step: Step,
    pub intents: Vec<IntentId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// A new file, with one intent for each save of it.
    Created,
    Removed,
    Moved(PathBuf),
    /// The other end of a `Moved`.
    Arrived(PathBuf),
    /// Another file takes its place, perhaps while a teammate was removing it.
    Replacing {
        removed_by: Option<AgentId>,
    },
}

/// A save on its way into the history and the project folder.
pub struct Arrival<'a> {
    pub writer: Caller,
    pub content: &'a Content,
    pub basis: Basis,
    /// Where its bytes are, unless they are at its path already.
    pub source: Option<Source<'a>>,
    pub placing: Placing,
    pub intent: Option<IntentId>,
}

impl Workspace {
    /// Whether the project folder has something else at `path` than the history has.
    pub(super) fn is_unsettled(&self, path: &Path) -> bool {
        self.sequences.contains_key(path) || self.drafts.is_written_in_place(path)
    }

    pub(super) fn step(&self, path: &Path) -> Option<(&Step, Caller)> {
        self.sequences.get(path).map(|sequence| (&sequence.step, sequence.writer))
    }

    pub(super) fn note_intent(
        &self,
        path: &Path,
        writer: Caller,
        time: Moment,
        work: Work,
    ) -> Result<IntentId> {
        self.history.store.add_intent(&Intent { path: path.into(), writer, time, work })
    }

    /// Begins a sequence at `path`, in place of any that is there.
    pub(super) fn begin(&mut self, path: &Path, writer: Caller, step: Step) -> Result<()> {
        let since = Moment::now();
        let work = match &step {
            Step::Created | Step::Arrived(_) => None,
            Step::Removed | Step::Replacing { .. } => Some(Work::Vacated),
            Step::Moved(to) => Some(Work::Moved(to.into())),
        };
        let intent = work.map(|work| self.note_intent(path, writer, since, work)).transpose()?;
        self.abandon(path)?;
        self.sequences
            .insert(path.into(), Sequence { writer, since, step, intents: intent.into_iter().collect() });
        Ok(())
    }

    /// Ends the sequence at `path` without a trace.
    pub(super) fn abandon(&mut self, path: &Path) -> Result<()> {
        let intents = self.sequences.remove(path).map(|sequence| sequence.intents).unwrap_or_default();
        self.history.store.remove_intents(&intents)
    }

    /// Prepares for `writer` to put a file at `path`: afterwards the sequence there is `Created`
    /// by its agent or `Replacing`, or else the history of the file is up to date.
    pub(super) fn expect_file(&mut self, path: &Path, writer: Caller) -> Result<()> {
        self.history.reads.note_saving(path, writer, Moment::now());
        self.settle_if_over(path)?;
        match self.step(path).map(|(step, by)| (step.clone(), by)) {
            Some((Step::Replacing { .. }, _)) => return Ok(()),
            Some((Step::Created, by)) if by.agent == writer.agent => return Ok(()),
            Some((Step::Moved(backup), by)) if by.agent == writer.agent => {
                if self.step(&backup).is_some_and(|(step, _)| *step == Step::Arrived(path.into())) {
                    self.begin(&backup, by, Step::Created)?;
                    self.arrived(&backup, by, Basis::Current)?;
                }
                return self.begin(path, writer, Step::Replacing { removed_by: None });
            }
            // A teammate whose process still runs may be halfway through a save of its own.
            Some((Step::Removed, by)) if by.agent == writer.agent || by.process.may_be_running() => {
                let removed_by = Some(by.agent).filter(|&remover| remover != writer.agent);
                if let Some(sequence) = self.sequences.get_mut(path).filter(|_| by == writer) {
                    // The intent of the removal says all that a crash needs.
                    (sequence.step, sequence.since) = (Step::Replacing { removed_by }, Moment::now());
                    return Ok(());
                }
                return self.begin(path, writer, Step::Replacing { removed_by });
            }
            Some((Step::Moved(backup), by))
                if by.process.may_be_running() && self.class(&backup) == Class::Plain =>
            {
                return self.begin(path, writer, Step::Replacing { removed_by: Some(by.agent) });
            }
            Some((Step::Created, _)) if self.drafts.holds(path) => {
                // Both are creating it, and what is on disk is only the teammate's empty placeholder.
                self.conclude(path)?;
                return self.begin(path, writer, Step::Replacing { removed_by: None });
            }
            _ => self.settle(path)?,
        }
        if if_present(self.folder.pin(path))?.is_some() {
            self.track(path).map(drop)
        } else {
            self.catch_up(path, true)?;
            self.begin(path, writer, Step::Created)
        }
    }

    /// Takes what is now on disk at `path` as a save, after `expect_file`.
    pub(super) fn arrived(&mut self, path: &Path, writer: Caller, basis: Basis) -> Result<()> {
        let content = &self.read_disk(path)?;
        self.note_changed(path);
        self.receive(
            path,
            Arrival { writer, content, basis, source: None, placing: Placing::default(), intent: None },
        )
    }

    /// Takes a save, after `expect_file`.
    pub(super) fn receive(&mut self, path: &Path, mut arrival: Arrival) -> Result<()> {
        // Text is recorded before it is placed, so that a crash in between loses nothing. All
        // else replaces the file whole, and the history may not even keep it.
        if let Some(source) = arrival.source.take_if(|_| !matches!(arrival.content, Content::Text(_))) {
            self.place(path, source, arrival.placing)?;
        }
        let Arrival { writer, content, mut basis, source, placing, intent } = arrival;
        let time = Moment::now();
        if self.step(path).is_some_and(|(step, _)| *step == Step::Created) {
            let created = self.history.store.atomically(|| {
                self.history.store.remove_intents(intent.as_slice())?;
                self.note_intent(path, writer, time, Work::Created(content.clone()))
            })?;
            self.sequences.entry(path.into()).and_modify(|sequence| {
                if sequence.intents.is_empty() {
                    sequence.since = time;
                }
                sequence.writer = writer;
                sequence.intents.push(created);
            });
            let Some(source) = source else { return Ok(()) };
            return self
                .place(path, source, placing)
                .or_else(|error| self.conclude_unplaced(path).and(Err(error)));
        }
        if self.class(path) == Class::Kept {
            basis = Basis::Current;
        }
        let (mut fulfils, mut removed_by) = (Vec::from_iter(intent), None);
        if let Some(Sequence { step: Step::Replacing { removed_by: remover }, intents, .. }) =
            self.sequences.get(path)
        {
            fulfils.extend(intents);
            removed_by = *remover;
        }
        let mut file = self.file_at(path)?;
        let save =
            Save { writer, time, content, basis, on_disk: source.is_none(), removed_by, fulfils: &fulfils };
        let merged = self.merge(&mut file, save)?;
        self.sequences.remove(path);
        // A merge must move the time: editors and CLIs go by it to notice one.
        self.publish(&mut file, Placing { modified: placing.modified.filter(|_| !merged), ..placing })
    }

    /// Ends the wait at `path`, unless a file is still being created there.
    pub(super) fn settle(&mut self, path: &Path) -> Result<()> {
        let is_open =
            |(step, _)| matches!(step, &Step::Created | &Step::Replacing { .. }) && self.drafts.holds(path);
        if self.step(path).is_some_and(is_open) { Ok(()) } else { self.conclude(path) }
    }

    /// Ends the waits for which `is_due` holds, in the order in which they began.
    pub(super) fn settle_all(&mut self, is_due: impl Fn(&Path, &Sequence) -> bool) -> Result<()> {
        self.settle_some(usize::MAX, is_due)
    }

    /// A wait that is over must count as that, even if the clock has not got to it yet.
    pub(super) fn settle_if_over(&mut self, path: &Path) -> Result<()> {
        let is_over =
            self.sequences.get(path).is_some_and(|it| Moment::now().since(it.since) > SEQUENCE_TIME);
        if is_over { self.settle(path) } else { Ok(()) }
    }

    pub(super) fn settle_some(
        &mut self,
        most: usize,
        is_due: impl Fn(&Path, &Sequence) -> bool,
    ) -> Result<()> {
        let due = self.sequences.iter().filter(|(path, sequence)| is_due(path, sequence));
        let mut due: Vec<_> = due.map(|(path, sequence)| (sequence.since, path.clone())).collect();
        due.sort();
        due.iter().take(most).map(|(_, path)| self.settle(path)).fold(Ok(()), Result::and)
    }

    /// Records what the steps at `path` add up to. If that fails, they stay to be tried again.
    pub(super) fn conclude(&mut self, path: &Path) -> Result<()> {
        let Some(Sequence { writer, since, step, intents }) = self.sequences.get(path) else { return Ok(()) };
        let (writer, since, step, intents) = (*writer, *since, step.clone(), intents.clone());
        match step {
            Step::Arrived(from)
                if self.step(&from).is_some_and(|(step, _)| *step == Step::Moved(path.into())) =>
            {
                return self.conclude(&from);
            }
            Step::Arrived(_) => {}
            Step::Created => self.record_creation(path, &intents, true)?,
            Step::Moved(to)
                if self.class(&to) != Class::Plain && self.read_disk(path)? == Content::Absent =>
            {
                self.history.rename(path, &to, writer, since, &intents)?;
                self.sequences.remove(&to);
            }
            Step::Moved(_) | Step::Removed | Step::Replacing { .. } => {
                let (content, mut file) = (self.read_disk(path)?, self.file_at(path)?);
                let head = self.history.content(file.id, file.head)?;
                if content == Content::Text(Vec::new()) && !head.text().is_empty() {
                    // Only the placeholder of a save that never came.
                    self.place(path, Source::Bytes(head.text()), Placing::default())?;
                } else if content != head {
                    let time = if content == Content::Absent { since } else { Moment::now() };
                    let save = Save {
                        basis: Basis::Inferred,
                        fulfils: &intents,
                        ..Save::exact(writer, time, &content)
                    };
                    self.merge(&mut file, save)?;
                    self.publish(&mut file, Placing::default())?;
                }
            }
        }
        self.abandon(path)
    }

    /// Records a new file whose last save may not have reached the disk.
    pub(super) fn conclude_unplaced(&mut self, path: &Path) -> Result<()> {
        let intents = self.sequences.get(path).map(|sequence| sequence.intents.clone()).unwrap_or_default();
        self.record_creation(path, &intents, false)?;
        self.unpublished.insert(path.into());
        self.abandon(path)
    }

    fn record_creation(&mut self, path: &Path, intents: &[IntentId], is_placed: bool) -> Result<()> {
        for (n, &id) in intents.iter().enumerate() {
            if let Some(Intent { writer, time, work: Work::Created(content), .. }) =
                self.history.store.intent(id)?
            {
                let on_disk = is_placed || n + 1 < intents.len() || !matches!(content, Content::Text(_));
                let mut file = self.file_at(path)?;
                self.history.record(
                    &mut file,
                    Save { on_disk, fulfils: &[id], ..Save::exact(writer, time, &content) },
                )?;
            }
        }
        Ok(())
    }
}
