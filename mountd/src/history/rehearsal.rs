//! Does the slow part of a large save ahead, on a thread that holds no lock.
//!
//! The save itself then runs as any other, and takes the result if nothing has changed meanwhile.
//! So a rehearsal can only make a save quicker, never different.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::History;
use super::record::Save;
use super::store::{FileId, Tracked};
use crate::agent::AgentId;
use crate::error::Result;
use crate::merge::{Document, Saved, Version};

pub struct Rehearsal {
    file: FileId,
    document: Document,
    writer: AgentId,
    base: Version,
    typed: bool,
    text: Vec<u8>,
    /// What the writer and the file's authors know of it.
    views: Vec<(AgentId, Version)>,
}

pub struct Rehearsed {
    file: FileId,
    /// With whether the writer typed the text. A failure is left for the save to meet and report.
    outcome: Option<(Document, Saved, bool)>,
}

impl Rehearsal {
    pub fn run(self) -> Rehearsed {
        let Self { file, mut document, writer, base, typed, text, views } = self;
        let merge = move || {
            let saved = document.save(writer, base, &text).ok()?;
            let victims = saved.overwritten();
            for (agent, view) in &views {
                if *agent == writer {
                    saved.with_own_edits(view, typed);
                } else if victims.contains(agent) {
                    saved.without_wiped(view, *agent);
                }
            }
            Some((document, saved, typed))
        };
        Rehearsed { file, outcome: catch_unwind(AssertUnwindSafe(merge)).ok().flatten() }
    }
}

impl History {
    /// `None` while another save of the file is being rehearsed.
    pub fn rehearse(&mut self, file: &Tracked, save: &Save) -> Result<Option<Rehearsal>> {
        let (seen, previous) = self.before_save(file, save)?;
        let (base, typed) = self.choose_base(file, save, previous, &seen)?;
        let (writer, head) = (save.writer.agent, self.documents.head(&self.store, file)?.text);
        let authors =
            head.runs(head.whole()).map(|run| run.id.author).filter(|author| author.is_teammate_of(writer));
        let mut views = Vec::new();
        for agent in authors.chain([writer]).collect::<BTreeSet<_>>() {
            let glances = self.reads.glances(&file.path, agent).iter();
            let lasting = glances
                .filter(|glance| glance.process != save.writer.process && glance.process.may_be_running());
            for view in lasting.map(|glance| &glance.view).chain([&self.seen(file, agent)?.view]) {
                views.push((agent, self.documents.resolve(&self.store, file.id, view)?));
            }
        }
        let text = save.content.text().to_vec();
        let document = self.documents.lend(&self.store, file)?;
        Ok(document.map(|document| Rehearsal { file: file.id, document, writer, base, typed, text, views }))
    }

    /// Offers a result to the next save.
    pub fn offer(&mut self, rehearsed: Rehearsed) {
        self.rehearsed = Some(rehearsed);
    }

    pub fn withdraw_offer(&mut self) {
        self.rehearsed.take().into_iter().for_each(|unused| self.documents.take_back(unused.file, None));
    }

    pub(super) fn take_rehearsed(
        &mut self,
        file: &Tracked,
        save: &Save,
        base: &Version,
        typed: bool,
    ) -> Option<Saved> {
        let fits = |(document, saved, was_typed): &(Document, Saved, bool)| {
            (document.head().revision, saved.writer, *was_typed) == (file.head + 1, save.writer.agent, typed)
                && saved.base == *base
                && saved.written.bytes() == save.content.text()
        };
        let rehearsed =
            self.rehearsed.take_if(|it| it.file == file.id && it.outcome.as_ref().is_some_and(fits))?;
        let (document, saved, _) = rehearsed.outcome?;
        self.documents.take_back(file.id, Some(document));
        Some(saved)
    }
}
