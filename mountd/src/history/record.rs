//! Puts one save into the history, in three steps: choose its base, merge it, and apply the result.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::History;
use super::base::Footing;
use super::content::Form;
use super::findings::reason_for;
use super::save::Save;
use super::store::{Tracked, VersionRow};
use crate::agent::{AgentId, AgentName};
use crate::change::{Change, Merge, Notice};
use crate::error::{Error, Result};
use crate::identity::{Caller, Role};
use crate::knowledge::{Access, Base, Conversation, Glance, OwnEdits, Seen, View};
use crate::merge::grammar::Grammar;
use crate::merge::{Checker, Document, Saved, Version, Weaver};
use crate::numbers::ChangeNumber;

/// What became of a save.
pub struct Recorded {
    /// The result differs from what was saved.
    pub was_merged: bool,
    /// The text as it was saved.
    pub written: View,
}

/// The result of the second step.
pub struct Merged {
    pub saved: Saved,
    pub own_edits: OwnEdits,
    has_passed_check: bool,
}

/// What it takes to check a save, and to set a part of it aside under its writer's name.
pub struct Check {
    grammar: Box<dyn Grammar>,
    author: AgentName,
}

impl Merged {
    /// Needs nothing but its arguments, and so can run on any thread.
    pub fn compute(
        document: &mut Document,
        writer: AgentId,
        base: &Base,
        text: &[u8],
        check: Option<Check>,
    ) -> Result<Self> {
        let version = base.version.clone();
        let saved = match &check {
            Some(Check { grammar, author }) => {
                let checker = Checker { grammar: &**grammar, author: author.as_str() };
                document.save(base.author(writer), version, text, &checker)?
            }
            None => document.save(base.author(writer), version, text, &Weaver)?,
        };
        let saved = Saved { writer, ..saved };
        let has_passed_check = check.is_some_and(|check| passes_check(&*check.grammar, &saved));
        Ok(Self { own_edits: OwnEdits::of(&saved, base), saved, has_passed_check })
    }
}

/// This parses nothing if the result is one of the sides, or is what the mender has just checked.
fn passes_check(grammar: &dyn Grammar, saved: &Saved) -> bool {
    let sides = [saved.before.bytes(), saved.written.bytes()];
    sides.contains(&saved.after.bytes()) || grammar.fault(sides, saved.after.bytes()) == Ok(None)
}

/// What the writer's agent knows after a save.
struct Knowledge {
    seen: Seen,
    glances: Vec<Glance>,
}

/// git and `restore` move text. They are not its authors, and teach their agents nothing.
fn is_mechanical(writer: Caller) -> bool {
    matches!(writer.role, Role::Git | Role::Restorer)
}

/// What all changes by one run of git or `restore` have in common, so that they are undone together.
pub(super) fn command_of(writer: Caller) -> Option<i64> {
    is_mechanical(writer).then(|| writer.process.number())
}

impl History {
    /// Adds a version to `file`. It is unpublished unless the disk has exactly the result.
    pub fn record(&mut self, file: &mut Tracked, save: Save) -> Result<Recorded> {
        // A defect in the merge must cost this save its merge, not everybody the mount.
        let result = catch_unwind(AssertUnwindSafe(|| self.try_record(file, &save)));
        let result = result.unwrap_or_else(|_| Err(Error::History("the merge failed".into())));
        // After a failure the document is ahead of the store. And a file that was only looked at may
        // never be written.
        if result.is_err() || save.writer.agent == AgentId::ORIGINAL {
            self.documents.unload(file.id);
        }
        result
    }

    fn try_record(&mut self, file: &mut Tracked, save: &Save) -> Result<Recorded> {
        let footing = self.find_footing(file, save)?;
        let merged = match self.take_rehearsed(file, save, &footing.base) {
            Some(merged) => merged,
            None => {
                let check = self.check_for(file, save);
                Merged::compute(
                    self.document(file)?,
                    save.writer.agent,
                    &footing.base,
                    save.content.text(),
                    check,
                )?
            }
        };
        self.apply(file, save, &footing, merged)
    }

    /// `None` for prose and unknown formats.
    pub(super) fn check_for(&self, file: &Tracked, save: &Save) -> Option<Check> {
        Some(Check { grammar: self.host.grammar(&file.path)?, author: self.roster.name(save.writer.agent)? })
    }

    /// The third step. Nothing in memory changes until the store has taken it all.
    fn apply(
        &mut self,
        file: &mut Tracked,
        save: &Save,
        footing: &Footing,
        merged: Merged,
    ) -> Result<Recorded> {
        let Merged { saved, mut own_edits, has_passed_check } = merged;
        let agent = save.writer.agent;
        let was_merged = saved.after.bytes() != save.content.text();
        let mut next = Tracked { head: file.head.next(), ..file.clone() };
        if save.on_disk && !was_merged {
            next.published = next.head;
            // The workspace stamps it once it has checked that the disk still has this text.
            next.stamp = None;
        }
        let written = view_of(own_edits.written().clone(), &next, &saved);
        let learns = agent != AgentId::ORIGINAL && !is_mechanical(save.writer) && save.resolves.is_none();
        let knowledge =
            if learns { Some(self.learn(&next, save, footing, &saved, &mut own_edits)?) } else { None };
        let mut change = self.describe(file, save, footing, &saved)?;

        self.store.atomically(|| {
            let number = match &mut change {
                Some(change) => self.store.add_change(change, agent, Some(file.id))?,
                None => ChangeNumber::NONE,
            };
            self.store_version(&next, number, save, &footing.base, &saved)?;
            if let Some(change) = &change {
                self.note_conflicts(file, save, &footing.base, &saved, change)?;
                self.note_removal(&next, save, &saved, change)?;
            }
            if let Some(knowledge) = &knowledge {
                self.store_seen(file, &footing.mind, &knowledge.seen)?;
            }
            self.pass_on_save(&next, save, &footing.base)?;
            self.store.remove_intents(save.fulfils)?;
            self.store.put_file(&next)
        })?;

        *file = next;
        self.stir(&file.path);
        if let Some(knowledge) = knowledge {
            self.reads.set_glances(&file.path, agent, knowledge.glances);
            self.remember_seen(file, &footing.mind, &footing.seen, knowledge.seen);
            if let Some(hooked) = self.hooked.get_mut(&agent) {
                hooked.conversations.note_save(&footing.mind.conversation, file.id.number(), file.head);
            }
        }
        if let Some(change) = change {
            self.announce(change, &saved, was_merged, has_passed_check);
        }
        Ok(Recorded { was_merged, written })
    }

    fn store_version(
        &self,
        file: &Tracked,
        change: ChangeNumber,
        save: &Save,
        base: &Base,
        saved: &Saved,
    ) -> Result<()> {
        let form = save.content.form();
        let version = VersionRow {
            revision: file.head,
            change,
            time: save.time,
            agent: save.writer.agent,
            form,
            command: command_of(save.writer),
            brought: base.brought,
        };
        let blob = if form == Form::Text { None } else { save.content.bytes() };
        self.store.add_version(file.id, version, &saved.entry, blob, &reason_for(base, saved))
    }

    /// Adds the save's edits to all that its agent knows. `file` has the new version as its head.
    fn learn(
        &self,
        file: &Tracked,
        save: &Save,
        footing: &Footing,
        saved: &Saved,
        own_edits: &mut OwnEdits,
    ) -> Result<Knowledge> {
        let Caller { agent, process, .. } = save.writer;
        let written = view_of(own_edits.written().clone(), file, saved);
        let mut edit =
            |view: &View| Ok(view_of(own_edits.add_to(&self.resolve(file.id, view)?), file, saved));
        let mut seen = footing.seen.clone();
        // The saves of a new file are recorded late, when it may have been looked at already.
        if seen.looked <= save.time {
            seen.view = edit(&seen.view)?;
        }
        let mut earlier = self.reads.glances(&file.path, agent).iter();
        let had_read = earlier.any(|glance| glance.process == process && glance.was_read());
        // The agent's other programs may be a sibling's, which knows nothing of these edits.
        let is_sibling = |other: &Conversation| *other != footing.mind.conversation;
        let is_sibling_busy = self.hooked.get(&agent).is_some_and(|hooked| hooked.calls.is_busy(is_sibling));
        let edit_own = |view: &View| if is_sibling_busy { Ok(view.clone()) } else { edit(view) };
        let mut glances = self.reads.glances_after_save(&file.path, save.writer, save.time, edit_own)?;
        let access = Access::Wrote { had_read, result: View::At(file.head) };
        let place = glances.partition_point(|glance| glance.last <= save.time);
        glances.insert(place, Glance::new(process, written, access, save.time));
        Ok(Knowledge { seen, glances })
    }

    fn announce(&self, change: Change, saved: &Saved, was_merged: bool, has_passed_check: bool) {
        tracing::debug!(number = change.number, path = ?change.path, findings = ?change.findings, "recorded");
        self.notify(Notice::Changed(change.clone()));
        if was_merged && !change.findings.merged_with.is_empty() {
            let sides = [saved.before.bytes().to_vec(), saved.written.bytes().to_vec()];
            let merged = saved.after.bytes().to_vec();
            self.notify(Notice::Merged(Merge { change, sides, merged, has_passed_check }));
        }
    }
}

/// Whoever knows the very text of the file has seen all of it.
fn view_of(version: Version, file: &Tracked, saved: &Saved) -> View {
    if version.text.bytes() == saved.after.bytes() { View::At(file.head) } else { View::Own(version) }
}
