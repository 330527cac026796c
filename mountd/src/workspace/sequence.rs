//! Saves that take several steps.
//!
//! Programs save by renaming a temporary file over the target, or by renaming or deleting the
//! target and creating it again. The disk follows every step at once, but the history waits a
//! second to see what they add up to. Meanwhile the path has a *sequence*, at one of these steps:
//!
//! | Step | A file arrives from the same agent | From a teammate | The second passes |
//! |---|---|---|---|
//! | None | A save, or `Created` if no file is there | The same | |
//! | `Created` | One more save of the new file | As for "the second passes", then a save | Each save is recorded |
//! | `Removed` | `Replacing` | `Replacing` if the remover still runs | A delete is recorded |
//! | `Moved` | `Replacing`; the other end was a backup, and is `Created` | `Replacing` if the mover still runs and the other end is plain | A rename is recorded |
//! | `Arrived` | As for "the second passes", then a save | The same | As for `Moved` |
//! | `Replacing` | A save of the old file | The same | What is on disk is a save |
//!
//! A file that is `Created` and then renamed or deleted by its agent was a temporary one, and leaves no
//! trace. `Created` and `Replacing` last for as long as a draft has its placeholder there. The other end of `Moved` is
//! no backup if git or `restore` made it, or if it has the same extension and another process brings the new file.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Workspace;
use super::intent::Work;
use crate::agent::AgentId;
use crate::change::{Action, StepUnderWay};
use crate::clock::Moment;
use crate::error::Result;
use crate::folder::if_present;
use crate::history::IntentId;
use crate::identity::{Caller, Role};
use crate::knowledge::Basis;
use crate::rules::Class;

/// A program takes its next step within milliseconds, and a model or a person takes longer.
pub const SEQUENCE_TIME: Duration = Duration::from_secs(1);
/// A checkout can have thousands under way.
const MOST_TOLD: usize = 200;

/// What has happened to a path since its history was last brought up to date.
pub struct Sequence {
    pub writer: Caller,
    pub since: Moment,
    pub step: Step,
    pub intents: Vec<IntentId>,
    /// Of a `Created` file: how long its last save left it.
    pub len: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// A new file, with one intent for each save of it.
    Created,
    Removed,
    Moved(PathBuf),
    /// The other end of a `Moved`.
    Arrived(PathBuf),
    /// Another file takes its place.
    Replacing {
        /// A teammate who was removing it.
        removed_by: Option<AgentId>,
        /// The placeholder has been filled with the file's last version, for a reader.
        shows_previous: bool,
    },
}

impl Step {
    pub const REPLACING: Self = Self::Replacing { removed_by: None, shows_previous: false };
}

impl Sequence {
    pub fn new(writer: Caller, since: Moment, step: Step) -> Self {
        Self { writer, since, step, intents: Vec::new(), len: None }
    }
}

impl Workspace {
    /// Whether the project folder has something else at `path` than the history has.
    pub(super) fn is_unsettled(&self, path: &Path) -> bool {
        self.sequences.contains_key(path) || self.drafts.is_written_in_place(path)
    }

    pub(super) fn step(&self, path: &Path) -> Option<&Step> {
        self.sequences.get(path).map(|sequence| &sequence.step)
    }

    /// The new files, deletes and renames from before `until` that the history still waits with.
    pub fn steps_under_way(&self, until: Moment) -> Vec<StepUnderWay> {
        let told = |(path, sequence): (&PathBuf, &Sequence)| {
            let (action, new_path) = match &sequence.step {
                Step::Created => (Action::Write, None),
                Step::Removed => (Action::Delete, None),
                Step::Moved(to) => (Action::Rename, Some(to.clone())),
                Step::Arrived(_) | Step::Replacing { .. } => return None,
            };
            let agent = self.roster().name(sequence.writer.agent)?;
            Some(StepUnderWay { agent, action, path: path.clone(), new_path })
        };
        self.sequences
            .iter()
            .filter(|(_, sequence)| sequence.since < until)
            .filter_map(told)
            .take(MOST_TOLD)
            .collect()
    }

    /// Whether one who has taken a step may be halfway through a save. Without a process id, nothing says otherwise.
    pub(super) fn may_be_saving(&self, writer: Caller) -> bool {
        writer.is_nameless() || self.host.may_be_running(writer.process)
    }

    /// Who took the step at `path`, if it is this one.
    pub(super) fn taken_by(&self, path: &Path, step: &Step) -> Option<Caller> {
        self.sequences.get(path).filter(|sequence| sequence.step == *step).map(|sequence| sequence.writer)
    }

    /// Begins a sequence at `path`, in place of any that is there.
    pub(super) fn begin(&mut self, path: &Path, writer: Caller, step: Step) -> Result<()> {
        let mut sequence = Sequence::new(writer, self.host.now(), step);
        let work = match &sequence.step {
            Step::Created | Step::Arrived(_) => None,
            Step::Removed | Step::Replacing { .. } => Some(Work::Vacated),
            Step::Moved(to) => Some(Work::Moved(to.clone())),
        };
        if let Some(work) = work {
            let replaced = self.sequences.get(path).map_or(&[][..], |earlier| &earlier.intents);
            sequence.intents.push(self.note_intent(path, writer, sequence.since, work, replaced)?);
        } else {
            self.abandon(path)?;
        }
        self.sequences.insert(path.into(), sequence);
        Ok(())
    }

    /// Ends the sequence at `path` without a trace.
    pub(super) fn abandon(&mut self, path: &Path) -> Result<()> {
        if let Some(sequence) = self.sequences.get(path) {
            self.history.remove_intents(&sequence.intents)?;
            self.sequences.remove(path);
        }
        self.history.drop_unrecorded_reads(path)
    }

    pub(super) fn note_previous_shown(&mut self, path: &Path) {
        if let Some(Sequence { step: Step::Replacing { shows_previous, .. }, .. }) =
            self.sequences.get_mut(path)
        {
            *shows_previous = true;
        }
    }

    /// Prepares for `writer` to put a file at `path`: afterwards the sequence there is `Created`
    /// by its agent or `Replacing`, or else the history of the file is up to date.
    pub(super) fn expect_file(&mut self, path: &Path, writer: Caller) -> Result<()> {
        self.finish_deferred(path)?;
        self.history.note_saving(path, writer.agent);
        self.settle_if_over(path)?;
        if self.continue_sequence(path, writer)? {
            return Ok(());
        }
        self.settle(path)?;
        if if_present(self.folder.pin(path))?.is_some() {
            return self.track(path).map(drop);
        }
        self.catch_up(path)?;
        // That may have put an unpublished version there.
        if self.store().file_at(path)?.is_some() && if_present(self.folder.pin(path))?.is_some() {
            return Ok(());
        }
        self.begin(path, writer, Step::Created)
    }

    /// The first two columns of the table. Returns false if the file is no further step of a sequence.
    fn continue_sequence(&mut self, path: &Path, writer: Caller) -> Result<bool> {
        let Some(sequence) = self.sequences.get(path) else { return Ok(false) };
        let earlier = sequence.writer;
        let is_own = earlier.agent == writer.agent;
        let interrupted = Step::Replacing { removed_by: Some(earlier.agent), shows_previous: false };
        match sequence.step.clone() {
            Step::Replacing { .. } => {}
            Step::Created if is_own => return self.is_as_created(path),
            Step::Created if self.drafts.has_placeholder_at(path) => {
                // Both are creating it, and what is on disk is only the teammate's empty placeholder.
                self.conclude(path)?;
                self.begin(path, writer, Step::REPLACING)?;
            }
            Step::Removed if earlier == writer => self.go_on_to_replace(path),
            Step::Removed if is_own => self.begin(path, writer, Step::REPLACING)?,
            Step::Removed if self.may_be_saving(earlier) => self.begin(path, writer, interrupted)?,
            Step::Moved(to) if self.is_meant_to_stay(path, &to, earlier, writer) => return Ok(false),
            Step::Moved(backup) if is_own => {
                if self.taken_by(&backup, &Step::Arrived(path.into())).is_some() {
                    self.begin(&backup, earlier, Step::Created)?;
                    self.arrived(&backup, earlier, Basis::Current)?;
                }
                self.begin(path, writer, Step::REPLACING)?;
            }
            Step::Moved(backup) if self.may_be_saving(earlier) => {
                if self.class(&backup) != Class::Plain {
                    return Ok(false);
                }
                self.begin(path, writer, interrupted)?;
            }
            Step::Created | Step::Removed | Step::Moved(_) | Step::Arrived(_) => return Ok(false),
        }
        Ok(true)
    }

    /// Whether `to` is the file's new name, and no backup that `mover` made for `writer`'s save.
    fn is_meant_to_stay(&mut self, from: &Path, to: &Path, mover: Caller, writer: Caller) -> bool {
        let keeps_kind = from.extension().is_some() && from.extension() == to.extension();
        let is_own_command = mover.process != writer.process;
        self.class(to) != Class::Plain
            && (matches!(mover.role, Role::Git | Role::Restorer) || (keeps_kind && is_own_command))
    }

    /// False if somebody has added to a new file behind the mount, which only a merge can keep.
    fn is_as_created(&self, path: &Path) -> Result<bool> {
        let Some(len) = self.sequences.get(path).and_then(|sequence| sequence.len) else { return Ok(true) };
        Ok(self.drafts.is_written_in_place(path) || self.stamp(path)?.is_none_or(|stamp| stamp.size() == len))
    }

    /// The intent of the removal says all that a crash needs.
    fn go_on_to_replace(&mut self, path: &Path) {
        if let Some(sequence) = self.sequences.get_mut(path) {
            sequence.step = Step::REPLACING;
            sequence.since = self.host.now();
        }
    }
}
