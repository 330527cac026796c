//! Puts one save into the history: chooses its base, merges it, and notes who now knows what.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::History;
use super::content::{Content, Form};
use super::seen::{Glance, Seen, View};
use super::store::{IntentId, Revision, Tracked};
use super::tools::Announced;
use crate::agent::AgentId;
use crate::change::{Action, Change, Findings, Merge, Notice, Overlap};
use crate::clock::Moment;
use crate::error::{Error, Result};
use crate::identity::{Caller, Role};
use crate::merge::{Saved, Version, base};

/// Removing text is an overwrite if its author saved the file within this time.
const RECENT: Duration = Duration::from_secs(24 * 60 * 60);
const MOST_OVERLAPS: usize = 20;
const OVERLAP_TEXT: usize = 2000;
/// A read that left no glance is looked for among this many versions, and fewer of a large file.
const MOST_SEARCHED: usize = 32;
const SEARCHED_BYTES: usize = 2 << 20;

/// What a save started from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Basis {
    /// The file as it is: the save replaces it.
    Current,
    /// What the writing process opened, of which it changed only a part.
    Opened,
    /// The version that was last put in the project folder.
    Published,
    /// To be worked out from what the writer has read.
    Inferred,
}

pub struct Save<'a> {
    pub writer: Caller,
    pub time: Moment,
    pub content: &'a Content,
    pub basis: Basis,
    /// Whether `content` is in the project folder already.
    pub on_disk: bool,
    /// A teammate whose removal of the file this save interrupts.
    pub removed_by: Option<AgentId>,
    /// The intents that this save carries out.
    pub fulfils: &'a [IntentId],
}

impl<'a> Save<'a> {
    /// A save that replaced the file on disk with `content`.
    pub fn exact(writer: Caller, time: Moment, content: &'a Content) -> Self {
        Self { writer, time, content, basis: Basis::Current, on_disk: true, removed_by: None, fulfils: &[] }
    }
}

impl History {
    /// Adds a version to `file`. It is unpublished unless the disk has exactly the result.
    /// Returns whether the result differs from what was saved.
    pub fn record(&mut self, file: &mut Tracked, save: Save) -> Result<bool> {
        // A defect in the merge must cost this save its merge, not everybody the mount.
        let result = catch_unwind(AssertUnwindSafe(|| self.try_record(file, &save)));
        let result = result.unwrap_or_else(|_| Err(Error::History("the merge failed".into())));
        // A file that was only looked at may never be written.
        if result.is_err() || save.writer.agent == AgentId::ORIGINAL {
            self.documents.unload(file.id);
        }
        result
    }

    fn try_record(&mut self, file: &mut Tracked, save: &Save) -> Result<bool> {
        let (agent, time) = (save.writer.agent, save.time);
        let (seen, previous) = self.before_save(file, save)?;
        let (base, typed) = self.choose_base(file, save, previous, &seen)?;
        let saved = match self.take_rehearsed(file, save, &base, typed) {
            Some(saved) => saved,
            None => self.documents.get(&self.store, file)?.save(agent, base, save.content.text())?,
        };
        let differs = saved.after.bytes() != save.content.text();
        let victims = self.victims(file, save, previous, &saved)?;
        let mut change = self.describe(file, save, previous, &saved, &victims)?;

        let mut known = Vec::new();
        if agent != AgentId::ORIGINAL {
            known.push((agent, self.learn_own_edits(file, save, seen, &saved, typed)?));
        }
        for victim in victims {
            let seen = self.seen(file, victim)?;
            let resolve = |view: &View| self.documents.resolve(&self.store, file.id, view);
            let wipe = |view: &View| Ok(View::Own(saved.without_wiped(&resolve(view)?, victim)));
            known.push((victim, Seen { view: wipe(&seen.view)?, ..seen }));
            self.reads.revise((&file.path, victim), time, None, wipe)?;
        }

        let head = file.head + 1;
        let published = if save.on_disk && !differs { head } else { file.published };
        let stamp = file.stamp.filter(|_| published != head);
        let recorded = Tracked { head, published, stamp, ..file.clone() };
        let blob = save.content.bytes().filter(|_| save.content.form() != Form::Text);
        self.store.atomically(|| {
            if let Some(change) = &mut change {
                self.store.add_change(change, agent, Some(file.id))?;
            }
            let version = Revision {
                number: head,
                change: change.as_ref().map_or(0, |change| change.number),
                time,
                agent,
                form: save.content.form(),
                command: matches!(save.writer.role, Role::Git | Role::Restorer)
                    .then(|| save.writer.process.number()),
            };
            self.store.add_version(file.id, version, &saved.entry, blob)?;
            known.iter().try_for_each(|(agent, seen)| self.store.put_seen(file.id, *agent, seen))?;
            self.store.remove_intents(save.fulfils)?;
            self.store.put_file(&recorded)
        })?;
        *file = recorded;
        change.iter().for_each(|change| self.announce(change.clone()));
        if let Some(change) = change.filter(|change| differs && !change.findings.merged_with.is_empty()) {
            let [before, written, merged] =
                [saved.before, saved.written, saved.after].map(|text| text.bytes().to_vec());
            self.notify(Notice::Merged(Merge { change, sides: [before, written], merged }));
        }
        Ok(differs)
    }

    /// What the writer has seen, and the version that it follows.
    pub(super) fn before_save(&mut self, file: &Tracked, save: &Save) -> Result<(Seen, Option<Revision>)> {
        self.reads.note_saving(&file.path, save.writer, save.time);
        self.store_looks(save.time, |path| path == file.path)?;
        Ok((self.seen(file, save.writer.agent)?, self.store.revision(file.id, file.head)?))
    }

    /// The base, and whether the model itself wrote the text.
    pub(super) fn choose_base(
        &mut self,
        file: &Tracked,
        save: &Save,
        previous: Option<Revision>,
        seen: &Seen,
    ) -> Result<(Version, bool)> {
        let head = self.documents.head(&self.store, file)?;
        let new = save.content.text();
        let both_text =
            save.content.form() == Form::Text && previous.is_some_and(|last| last.form == Form::Text);
        if save.basis == Basis::Current
            || save.writer.role == Role::Git
            || !both_text
            || head.text.bytes() == new
        {
            return Ok((head, false));
        }
        if save.basis == Basis::Published {
            return Ok((self.documents.version(&self.store, file.id, file.published)?, false));
        }
        let glances = self.reads.glances(&file.path, save.writer.agent);
        let own = glances.iter().filter(|glance| glance.process == save.writer.process);
        let announced = self.tools.get(&save.writer.agent).and_then(|tools| tools.announced(&file.path));
        let mut views: Vec<&View> = match (save.basis, announced) {
            (Basis::Opened, _) => own.map(|glance| &glance.view).next_back().into_iter().collect(),
            (_, Some(Announced::Whole)) => Vec::new(),
            _ if save.writer.role == Role::Cli => Vec::new(),
            _ => own.filter(|glance| glance.was_read).map(|glance| &glance.view).collect(),
        };
        let typed = views.is_empty();
        let since = |time| glances.iter().filter(move |glance| glance.time > time);
        match announced {
            _ if !typed => {}
            Some(Announced::Whole) => views.push(&seen.view),
            Some(Announced::Edit { since: start }) if since(start).any(|glance| glance.was_read) => {
                views.extend(since(start).filter(|glance| glance.was_read).map(|glance| &glance.view));
            }
            _ => views.extend([&seen.view].into_iter().chain(since(seen.looked).map(|glance| &glance.view))),
        }
        let candidates = views.into_iter().map(|view| self.documents.resolve(&self.store, file.id, view));
        let known = base::closest(candidates.collect::<Result<_>>()?, new).unwrap_or(head);
        match self.reads.may_lack_glances(&file.path, save.writer.agent) {
            true => Ok((self.latest_held(file, known, new)?, typed)),
            false => Ok((known, typed)),
        }
    }

    /// The latest version after `known` whose changes `new` holds. They would count as the writer's own.
    fn latest_held(&self, file: &Tracked, known: Version, new: &[u8]) -> Result<Version> {
        let most = (SEARCHED_BYTES / new.len().max(known.text.len()).max(1)).clamp(1, MOST_SEARCHED);
        for revision in (known.revision + 1..=file.head).rev().take(most) {
            let version = self.documents.version(&self.store, file.id, revision)?;
            // `gc` may have dropped it.
            if version.revision == revision && base::is_on_the_way(&known, &version, new) {
                return Ok(version);
            }
        }
        Ok(known)
    }

    /// Adds the save's edits to all that its agent knows, and returns what that has now seen.
    fn learn_own_edits(
        &mut self,
        file: &Tracked,
        save: &Save,
        seen: Seen,
        saved: &Saved,
        typed: bool,
    ) -> Result<Seen> {
        let Caller { agent, process, .. } = save.writer;
        let as_view = |version: Version| match version.text.bytes() == saved.after.bytes() {
            true => View::At(save.time),
            false => View::Own(version),
        };
        let edit = |view: &View| {
            Ok(as_view(saved.with_own_edits(&self.documents.resolve(&self.store, file.id, view)?, typed)))
        };
        let view = if seen.looked > save.time { seen.view } else { edit(&seen.view)? };
        let was_read =
            self.reads.glances(&file.path, agent).iter().any(|g| g.process == process && g.was_read);
        self.reads.revise((&file.path, agent), save.time, Some(process), edit)?;
        let written =
            Glance { process, time: save.time, view: as_view(saved.as_written()), was_read, stamp: None };
        self.reads.add_glance(&file.path, agent, written);
        Ok(Seen { view, ..seen })
    }

    /// The teammates of whose recent work the save removes something.
    fn victims(
        &self,
        file: &Tracked,
        save: &Save,
        previous: Option<Revision>,
        saved: &Saved,
    ) -> Result<Vec<AgentId>> {
        let mut authors = saved.overwritten();
        if let Some(last) =
            previous.filter(|last| matches!(last.form, Form::Blob | Form::Link | Form::Unkept))
            && last.agent.is_teammate_of(save.writer.agent)
            && (last.form == Form::Unkept || self.content(file.id, last.number)? != *save.content)
        {
            authors.insert(last.agent);
        }
        let mut victims = Vec::new();
        for author in authors {
            if self.store.has_written_since(file.id, author, save.time.minus(RECENT))? {
                victims.push(author);
            }
        }
        Ok(victims)
    }

    /// `None` for the version with which a history begins.
    fn describe(
        &self,
        file: &Tracked,
        save: &Save,
        previous: Option<Revision>,
        saved: &Saved,
        victims: &[AgentId],
    ) -> Result<Option<Change>> {
        let Some(agent) = self.roster.name(save.writer.agent) else { return Ok(None) };
        let names = |agents: &[AgentId]| agents.iter().filter_map(|&agent| self.roster.name(agent)).collect();
        let mut findings = Findings {
            overwritten: names(victims),
            removed_by: save.removed_by.and_then(|remover| self.roster.name(remover)),
            ..Findings::default()
        };
        if saved.was_stale() {
            findings.merged_with =
                names(&self.store.writers_since(file.id, saved.base.revision, saved.writer)?);
        }
        for collision in saved.collisions.iter().take(MOST_OVERLAPS) {
            let (above, rest) = saved.after.bytes().split_at(collision.range.start);
            let text =
                String::from_utf8_lossy(&rest[..collision.range.len()]).chars().take(OVERLAP_TEXT).collect();
            let line = memchr::memchr_iter(b'\n', above).count() + 1;
            findings.overlaps.push(Overlap { line, text, doubled: collision.doubled });
        }
        let action = if *save.content == Content::Absent { Action::Delete } else { Action::Write };
        let mut change = Change {
            number: 0,
            time: save.time.into(),
            agent,
            path: file.path.clone(),
            action,
            findings,
            new_path: None,
        };
        let creates = action == Action::Write && previous.is_none_or(|last| last.form == Form::Absent);
        if creates
            && save.writer.role != Role::Git
            && let Some(removal) = self.removal_of(&file.path)?
            && removal.agent != change.agent
            && Moment::from(removal.time) > self.roster.joined(save.writer.agent)
        {
            change.findings.removed_by = Some(removal.agent);
            change.new_path = removal.new_path;
        }
        Ok(Some(change))
    }

    /// The delete or rename, perhaps of a folder above it, that left nothing at `path`.
    fn removal_of(&self, path: &Path) -> Result<Option<Change>> {
        let mut latest: Option<Change> = None;
        for above in path.ancestors() {
            let Some((mut change, _)) = self.store.last_change(above, u64::MAX)? else { continue };
            if above != path {
                change.new_path = change.new_path.and_then(|to| crate::folder::moved(path, above, &to));
                let went_along = change.new_path.as_deref().map(|to| self.store.file_at(to)).transpose()?;
                if change.action != Action::Rename || went_along.flatten().is_none() {
                    continue;
                }
            }
            latest = latest.into_iter().chain([change]).max_by_key(|change| change.number);
        }
        Ok(latest.filter(|change| change.action != Action::Write))
    }
}
