//! Takes a save into the history and the project folder.

use std::path::Path;

use super::Workspace;
use super::intent::Work;
use super::publish::{OnDisk, Placing};
use super::sequence::{Sequence, Step};
use crate::clock::Moment;
use crate::error::Result;
use crate::folder::{Source, Stamp};
use crate::history::content::Content;
use crate::history::{IntentId, Save, Tracked};
use crate::identity::Caller;
use crate::knowledge::{Basis, View};
use crate::numbers::Revision;
use crate::rules::Class;

/// Each intent of a new file holds all its bytes, while its versions share them. So a file that is saved
/// more often than by a sync and a close stops counting as temporary once its intents take this much.
const SAVES_OF_TEMPORARY: usize = 2;
const MOST_INTENT_BYTES: usize = 4 << 20;

/// A save on its way.
pub struct Arrival<'a> {
    pub writer: Caller,
    pub began: Moment,
    pub content: &'a Content,
    pub basis: Basis,
    pub bytes: Bytes<'a>,
    pub placing: Placing,
    /// That of its draft.
    pub intent: Option<IntentId>,
}

/// Where the bytes of a save are.
#[derive(Clone, Copy)]
pub enum Bytes<'a> {
    /// At its path already, with this stamp if that is known.
    OnDisk(Option<Stamp>),
    Elsewhere(Source<'a>),
}

impl Workspace {
    /// Takes what is now on disk at `path` as a save, after `expect_file`.
    pub(super) fn arrived(&mut self, path: &Path, writer: Caller, basis: Basis) -> Result<()> {
        self.arrived_since(path, writer, basis, self.host.now())
    }

    pub(super) fn arrived_since(
        &mut self,
        path: &Path,
        writer: Caller,
        basis: Basis,
        began: Moment,
    ) -> Result<()> {
        let (content, stamp) = &self.read_with_stamp(path)?;
        self.note_changed(path);
        let bytes = Bytes::OnDisk(*stamp);
        self.receive(
            path,
            Arrival { writer, began, content, basis, bytes, placing: Placing::default(), intent: None },
        )
    }

    /// Takes a save, after `expect_file`.
    pub(super) fn receive(&mut self, path: &Path, mut arrival: Arrival) -> Result<()> {
        // Text is recorded before it is placed, so that a crash in between loses nothing. All
        // else replaces the file whole, and the history may not even keep it.
        if let Bytes::Elsewhere(source) = arrival.bytes
            && !matches!(arrival.content, Content::Text(_))
        {
            arrival.bytes = Bytes::OnDisk(Some(self.place(path, source, arrival.placing)?));
        }
        if self.step(path) == Some(&Step::Created) {
            self.receive_new(path, arrival)
        } else {
            self.receive_version(path, arrival)
        }
    }

    /// A new file may yet be renamed or deleted, so its save only becomes an intent.
    fn receive_new(&mut self, path: &Path, arrival: Arrival) -> Result<()> {
        let Arrival { writer, content, bytes, placing, intent, .. } = arrival;
        let time = self.host.now();
        let created =
            self.note_intent(path, writer, time, Work::Created(content.clone()), intent.as_slice())?;
        if let Some(sequence) = self.sequences.get_mut(path) {
            if sequence.intents.is_empty() {
                sequence.since = time;
            }
            sequence.writer = writer;
            sequence.intents.push(created);
            sequence.len = if let Content::Text(text) = content { Some(text.len() as u64) } else { None };
        }
        let Bytes::Elsewhere(source) = bytes else { return Ok(()) };
        if let Err(error) = self.place(path, source, placing) {
            self.conclude_unplaced(path)?;
            return Err(error);
        }
        if self.has_costly_intents(path, content) { self.settle(path) } else { Ok(()) }
    }

    fn has_costly_intents(&self, path: &Path, content: &Content) -> bool {
        let saves = self.sequences.get(path).map_or(0, |sequence| sequence.intents.len());
        saves > SAVES_OF_TEMPORARY && saves * content.bytes().map_or(0, <[u8]>::len) > MOST_INTENT_BYTES
    }

    fn receive_version(&mut self, path: &Path, arrival: Arrival) -> Result<()> {
        let Arrival { writer, began, content, basis, bytes, mut placing, intent } = arrival;
        let basis =
            if self.class(path) == Class::Kept && basis != Basis::Appended { Basis::Current } else { basis };
        let mut fulfils = Vec::from_iter(intent);
        let mut removed_by = None;
        if let Some(Sequence { step: Step::Replacing { removed_by: remover, .. }, intents, .. }) =
            self.sequences.get(path)
        {
            fulfils.extend(intents);
            removed_by = *remover;
        }
        let mut file = self.history.file_or_new(path)?;
        let save = Save {
            began,
            basis,
            removed_by,
            fulfils: &fulfils,
            ..Save::exact(writer, self.host.now(), content)
        };
        let (was_merged, on_disk) = match bytes {
            Bytes::OnDisk(stamp) => {
                let recorded = self.record_on_disk(&mut file, stamp, save)?;
                (recorded.was_merged, OnDisk { view: recorded.written, stamp })
            }
            Bytes::Elsewhere(_) => {
                let on_disk = self.expected_on_disk(&file);
                (self.history.record(&mut file, Save { on_disk: false, ..save })?.was_merged, on_disk)
            }
        };
        self.sequences.remove(path);
        if was_merged {
            // Editors and CLIs go by the time to notice a merge.
            placing.modified = None;
            placing.is_durable = self.synced.contains_key(path);
        }
        self.publish(&mut file, placing, on_disk)
    }

    /// What is in the project folder while a draft of `file` is being saved.
    fn expected_on_disk(&self, file: &Tracked) -> OnDisk {
        // A step that was announced may have failed before it touched the file.
        let is_untouched =
            || file.stamp.is_some() && self.stamp(&file.path).is_ok_and(|stamp| stamp == file.stamp);
        match self.step(&file.path) {
            Some(Step::Replacing { shows_previous, .. }) if !is_untouched() => {
                let revision = if *shows_previous { file.head } else { Revision::NONE };
                OnDisk { view: View::At(revision), stamp: None }
            }
            _ => OnDisk::published(file),
        }
    }
}
