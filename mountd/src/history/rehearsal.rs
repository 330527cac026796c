//! Does the merge of a save ahead, on a thread that holds no lock.
//!
//! The save itself then runs as any other, and takes the result if nothing has changed meanwhile.
//! So a rehearsal can only make a save quicker, never different.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::History;
use super::hooks::Mind;
use super::record::{Check, Merged};
use super::save::Save;
use super::store::{FileId, Tracked};
use crate::agent::AgentId;
use crate::error::Result;
use crate::identity::Caller;
use crate::knowledge::{Base, Glance, View};
use crate::merge::{Document, Version};

pub struct Rehearsal {
    file: FileId,
    document: Document,
    writer: AgentId,
    base: Base,
    text: Vec<u8>,
    /// What the writer's agent knows of the file.
    views: Vec<Version>,
    check: Option<Check>,
}

pub struct Rehearsed {
    file: FileId,
    base: Base,
    /// A failure is left for the save to meet and report.
    outcome: Option<(Document, Merged)>,
}

impl Rehearsal {
    pub fn run(self) -> Rehearsed {
        let Self { file, mut document, writer, base, text, views, check } = self;
        let merge = || {
            let mut merged = Merged::compute(&mut document, writer, &base, &text, check).ok()?;
            for view in &views {
                merged.own_edits.add_to(view);
            }
            Some(merged)
        };
        let merged = catch_unwind(AssertUnwindSafe(merge)).ok().flatten();
        Rehearsed { file, base, outcome: merged.map(|merged| (document, merged)) }
    }
}

impl Rehearsed {
    fn fits(&self, file: &Tracked, save: &Save, base: &Base) -> bool {
        let Some((document, Merged { saved, .. })) = &self.outcome else { return false };
        self.file == file.id
            && document.head().revision == file.head.next()
            && saved.writer == save.writer.agent
            && self.base == *base
            && saved.written.bytes() == save.content.text()
    }
}

impl History {
    /// Whether `writer` may know the file only as it was earlier. It is much cheaper than choosing a base,
    /// and a wrong answer only costs time.
    pub fn may_be_behind(&mut self, file: &Tracked, writer: Caller) -> Result<bool> {
        let now = self.host.now();
        self.reads.note_saving(&file.path, writer.agent, now);
        self.store_looks(now, |path| path == file.path)?;
        let is_old = |view: &View| *view != View::At(file.head);
        let glances = self.reads.glances(&file.path, writer.agent);
        let own = || glances.iter().filter(|glance| glance.process == writer.process);
        if own().any(|glance| is_old(&glance.view)) {
            return Ok(true);
        }
        let starts_from_own_read = writer.role.saves_what_it_read() && own().any(Glance::was_read);
        if starts_from_own_read {
            return Ok(false);
        }
        let has_subagents = !self.working_subagents(writer.agent).is_empty();
        Ok(has_subagents || is_old(&self.seen(file, &Mind::main(writer.agent))?.view))
    }

    /// `None` for a small save that needs no merge, and while another save of the file is being rehearsed.
    pub fn rehearse(&mut self, file: &Tracked, save: &Save, is_large: bool) -> Result<Option<Rehearsal>> {
        let footing = self.find_footing(file, save)?;
        let head = self.documents.head(&self.store, file)?;
        if !is_large && footing.base.version.text.bytes() == head.text.bytes() {
            return Ok(None);
        }
        let lasting =
            self.reads.glances_after_save(&file.path, save.writer, save.time, |view| Ok(view.clone()))?;
        let views = lasting.iter().map(|glance| &glance.view).chain([&footing.seen.view]);
        let views = views.map(|view| self.resolve(file.id, view)).collect::<Result<_>>()?;
        let Some(document) = self.documents.lend(&self.store, file)? else { return Ok(None) };
        let text = save.content.text().to_vec();
        Ok(Some(Rehearsal {
            file: file.id,
            document,
            writer: save.writer.agent,
            base: footing.base,
            text,
            views,
            check: self.check_for(file, save),
        }))
    }

    pub fn is_rehearsing(&self, file: &Tracked) -> bool {
        self.documents.is_lent(file.id)
    }

    /// Offers a result to the next save.
    pub fn offer(&mut self, rehearsed: Rehearsed) {
        self.rehearsed = Some(rehearsed);
    }

    pub fn withdraw_offer(&mut self) {
        if let Some(unused) = self.rehearsed.take() {
            self.documents.take_back(unused.file, None);
        }
    }

    pub(super) fn take_rehearsed(&mut self, file: &Tracked, save: &Save, base: &Base) -> Option<Merged> {
        if !self.rehearsed.as_ref()?.fits(file, save, base) {
            return None;
        }
        let (document, merged) = self.rehearsed.take()?.outcome?;
        self.documents.take_back(file.id, Some(document));
        Some(merged)
    }
}
