//! Says how a save met the work of others.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use super::History;
use super::base::{Footing, RECENT};
use super::conflicts::{Found, comment_of, found_in};
use super::content::{Content, Form};
use super::hooks::Mind;
use super::save::Save;
use super::store::{Reason, Sample, Tracked, VersionRow};
use crate::agent::{AgentId, AgentName};
use crate::change::{Action, Change, Findings, InForce, Overlap};
use crate::clock::Moment;
use crate::conflict::line_number;
use crate::error::Result;
use crate::folder::moved;
use crate::identity::Role;
use crate::knowledge::{Base, Basis, keeps_removed_words};
use crate::merge::grammar::Fault;
use crate::merge::{Differ, Pieces, Run, Saved, Text, has_word, split_lines};
use crate::numbers::{ChangeNumber, Revision};

// Every finding goes into the log and into some model's context, so each is cut short.
const MOST_OVERLAPS: usize = 20;
const OVERLAP_CHARACTERS: usize = 2000;
const SAMPLE_LINES: usize = 8;
const SAMPLE_CHARACTERS: usize = 160;

impl History {
    /// `None` for the version with which a history begins.
    pub(super) fn describe(
        &self,
        file: &Tracked,
        save: &Save,
        footing: &Footing,
        saved: &Saved,
    ) -> Result<Option<Change>> {
        let Some(agent) = self.roster.name(save.writer.agent) else { return Ok(None) };
        let mut findings = Findings {
            removed_by: save.removed_by.and_then(|remover| self.roster.name(remover)),
            git: self.git_behind(save.writer).map(|run| run.line.clone()),
            is_resolution: save.resolves.is_some(),
            ..Findings::default()
        };
        if !findings.is_resolution {
            findings.overwritten = self.names(self.victims(file, save, footing.previous, saved)?);
        }
        let teammates =
            if saved.was_stale() { self.merged_with(file, &footing.mind, saved)? } else { Vec::new() };
        for found in found_in(&footing.base, saved, &teammates) {
            let places =
                if found.collision.fault.is_some() { &mut findings.broken } else { &mut findings.overlaps };
            if places.len() < MOST_OVERLAPS {
                places.push(self.overlap(found, saved.after.bytes()));
            }
        }
        findings.merged_with = self.names(teammates);
        if may_have_meant_removal(&footing.base, saved) {
            findings.kept_against = findings.merged_with.clone();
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
        if action == Action::Write
            && save.writer.role != Role::Git
            && save.writer.role != Role::Restorer
            && save.resolves.is_none()
            && let Some(removal) = self.removal_unknown_to(file, footing, saved)?
            && removal.agent != change.agent
            && Moment::from(removal.time) > self.roster.joined(save.writer.agent)
        {
            change.findings.removed_by = Some(removal.agent);
            change.new_path = removal.new_path;
        }
        Ok(Some(change))
    }

    fn overlap(&self, Found { collision, dispute, earlier }: Found, text: &[u8]) -> Overlap {
        let comment = comment_of(&collision);
        let duplicate = match collision.fault {
            Some(Fault::Duplicate { name, .. }) => Some(name),
            _ => None,
        };
        let [earlier_lines, later_lines] =
            excerpts(dispute.versions.earlier.bytes(), dispute.versions.later.bytes());
        Overlap {
            line: line_number(text, collision.range.start),
            text: excerpt(dispute.standing.bytes(), OVERLAP_CHARACTERS),
            doubled: dispute.in_force == InForce::Both || comment.is_some(),
            in_force: Some(dispute.in_force),
            earlier_by: self.names(earlier),
            earlier: earlier_lines,
            later: later_lines,
            comment_line: comment.map(|comment| line_number(text, comment.start)),
            duplicate,
        }
    }

    fn names(&self, agents: Vec<AgentId>) -> Vec<AgentName> {
        agents.into_iter().filter_map(|agent| self.roster.name(agent)).collect()
    }

    /// Whose changes the writer had not seen. Those of its own subagents go by its own name.
    fn merged_with(&self, file: &Tracked, mind: &Mind, saved: &Saved) -> Result<Vec<AgentId>> {
        let mut agents = self.teammates_merged_with(file, saved)?;
        if self.has_sibling_saved_since(file, mind, saved.base.revision) {
            agents.push(mind.agent);
        }
        Ok(agents)
    }

    fn teammates_merged_with(&self, file: &Tracked, saved: &Saved) -> Result<Vec<AgentId>> {
        let writers = self.store.writers_since(file.id, saved.base.revision, saved.writer)?;
        if writers.iter().any(|writer| writer.is_teammate_of(saved.writer)) {
            return Ok(writers);
        }
        // The writer's own git has brought their text back, or `gc` has dropped their saves.
        let unseen = saved.before.missing_from(&saved.base.text).into_iter();
        let authors = unseen.flat_map(|range| saved.before.runs(range)).map(|run| run.id.author);
        Ok(Vec::from_iter(
            authors.filter(|author| author.is_teammate_of(saved.writer)).collect::<BTreeSet<_>>(),
        ))
    }

    /// The teammates of whose recent work the save removes something.
    fn victims(
        &self,
        file: &Tracked,
        save: &Save,
        previous: Option<VersionRow>,
        saved: &Saved,
    ) -> Result<Vec<AgentId>> {
        let mut authors: BTreeSet<AgentId> = overwritten(saved).iter().map(|run| run.id.author).collect();
        authors.extend(saved.seconders.iter().filter(|agent| agent.is_teammate_of(saved.writer)));
        // A file that does not merge is the work of whoever saved it last.
        if let Some(last) = previous
            && save.basis != Basis::Appended
            && matches!(last.form, Form::Blob | Form::Link | Form::Unkept)
            && last.agent.is_teammate_of(save.writer.agent)
            && (last.form == Form::Unkept || self.content(file.id, last.revision)? != *save.content)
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

    /// What has taken away the file that the writer may have meant. A rename counts even if another file has
    /// come in its place, unless the writer has seen that one.
    fn removal_unknown_to(&self, file: &Tracked, footing: &Footing, saved: &Saved) -> Result<Option<Change>> {
        if footing.previous.is_none_or(|last| last.form == Form::Absent) {
            return self.removal_of(&file.path, ChangeNumber::LATEST);
        }
        if !saved.base.text.is_empty() || saved.before.is_empty() {
            return Ok(None);
        }
        let Some(first) = self.store.version(file.id, Revision::FIRST)? else { return Ok(None) };
        let removal = self.removal_of(&file.path, first.change.previous())?;
        Ok(removal.filter(|removal| removal.action == Action::Rename))
    }

    /// The delete or rename, perhaps of a folder above it, that had left nothing at `path` by the change `then`.
    fn removal_of(&self, path: &Path, then: ChangeNumber) -> Result<Option<Change>> {
        let mut candidates = Vec::from_iter(self.last_change(path, then)?);
        for folder in path.ancestors().skip(1) {
            candidates.extend(self.rename_that_took_along(folder, path, then)?);
        }
        let latest = candidates.into_iter().max_by_key(|change| change.number);
        Ok(latest.filter(|change| change.action != Action::Write))
    }

    /// The last rename of `folder`, if the file at `path` went along. It names where that file went.
    fn rename_that_took_along(
        &self,
        folder: &Path,
        path: &Path,
        then: ChangeNumber,
    ) -> Result<Option<Change>> {
        let Some(change) = self.last_change(folder, then)? else { return Ok(None) };
        let Some(new_path) = change.new_path.as_ref().and_then(|to| moved(path, folder, to)) else {
            return Ok(None);
        };
        if change.action != Action::Rename || self.store.file_at(&new_path)?.is_none() {
            return Ok(None);
        }
        Ok(Some(Change { new_path: Some(new_path), ..change }))
    }

    fn last_change(&self, path: &Path, then: ChangeNumber) -> Result<Option<Change>> {
        Ok(self.store.last_change(path, then)?.map(|(change, _)| change))
    }
}

/// The teammates' words that were in the file before the save, and are not now.
fn overwritten(saved: &Saved) -> Vec<Run> {
    let is_teammates_word = |run: &Run| {
        run.id.author.is_teammate_of(saved.writer) && has_word(&saved.before.bytes()[run.range.clone()])
    };
    saved.lost().into_iter().flat_map(|range| saved.before.runs(range)).filter(is_teammates_word).collect()
}

fn may_have_meant_removal(base: &Base, saved: &Saved) -> bool {
    if saved.after.bytes() == saved.written.bytes() {
        return false;
    }
    base.is_in_doubt || base.pieced_from.as_ref().is_some_and(|known| keeps_removed_words(&known.text, saved))
}

/// Two versions of some lines. If they are long, from the line before the first that differs.
fn excerpts(a: &[u8], b: &[u8]) -> [String; 2] {
    let mut same: Vec<&[u8]> = Vec::new();
    if a.len().max(b.len()) > OVERLAP_CHARACTERS {
        same.extend(split_lines(a).zip(split_lines(b)).take_while(|(a, b)| a == b).map(|(line, _)| line));
        same.pop();
    }
    let skipped = same.iter().map(|line| line.len()).sum();
    [a, b].map(|version| excerpt(&version[skipped..], OVERLAP_CHARACTERS))
}

fn excerpt(bytes: &[u8], characters: usize) -> String {
    String::from_utf8_lossy(bytes).chars().take(characters).collect()
}

/// What `agentroom why` will tell.
pub fn reason_for(base: &Base, saved: &Saved) -> Reason {
    let mut reason = Reason {
        base: base.version.revision,
        was_current: !saved.was_stale(),
        evidence: base.evidence,
        carried: base.carried,
        kept: Sample::default(),
        left_out: Sample::default(),
        removed: removed_lines(saved),
    };
    if saved.after.bytes() == saved.written.bytes() {
        return reason;
    }
    let written = Pieces::lines(saved.written.bytes());
    let after = Pieces::lines(saved.after.bytes());
    for edit in Differ::new().lines(&written.items, &after.items) {
        for index in edit.new {
            add_line(&mut reason.kept, &saved.after, after.span(index..index + 1), saved.writer);
        }
        for index in edit.old {
            add_line(&mut reason.left_out, &saved.written, written.span(index..index + 1), saved.writer);
        }
    }
    reason
}

fn removed_lines(saved: &Saved) -> Sample {
    let mut sample = Sample::default();
    let runs = overwritten(saved);
    if runs.is_empty() {
        return sample;
    }
    let lines = Pieces::lines(saved.before.bytes());
    let touched: BTreeSet<usize> = runs.into_iter().flat_map(|run| lines.covering(run.range)).collect();
    for index in touched {
        add_line(&mut sample, &saved.before, lines.span(index..index + 1), saved.writer);
    }
    sample
}

/// A line is shown as a teammate's if any wrote a part of it.
fn add_line(sample: &mut Sample, text: &Text, line: Range<usize>, writer: AgentId) {
    sample.count += 1;
    if sample.first.len() < SAMPLE_LINES {
        let authors = text.runs(line.clone()).map(|run| run.id.author);
        let author = authors.max_by_key(|author| (author.is_teammate_of(writer), *author == writer));
        let shown = excerpt(text.bytes()[line].trim_ascii_end(), SAMPLE_CHARACTERS);
        sample.first.push((author.unwrap_or(AgentId::ORIGINAL), shown));
    }
}
