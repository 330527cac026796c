//! Stores the conflicts of a save, and keeps a file's earlier ones up to date.

use std::ops::Range;

use super::History;
use super::content::Content;
use super::hooks::Mind;
use super::save::Save;
use super::store::{ConflictRow, FileId, Filing, Tracked};
use crate::agent::AgentId;
use crate::change::Change;
use crate::conflict::{Conflict, Dispute, Editor, Review, Subject, line_number};
use crate::error::Result;
use crate::identity::Role;
use crate::knowledge::{Base, Basis, repeating_lines};
use crate::merge::{Collision, Saved, Standing, Text, Versions, comments_in};
use crate::numbers::ChangeNumber;

/// A collision of a save, and all that is kept of it.
pub struct Found {
    pub collision: Collision,
    pub dispute: Dispute,
    pub earlier: Vec<AgentId>,
}

/// The collisions of a save that was merged with the changes of `teammates`.
pub fn found_in(base: &Base, saved: &Saved, teammates: &[AgentId]) -> Vec<Found> {
    let mut collisions = saved.collisions.clone();
    if let Some(known) = &base.pieced_from
        && collisions.is_empty()
    {
        let doubled = |line| Collision::overlap(line, Standing::Both, Versions::default());
        collisions.extend(repeating_lines(&known.text, saved).into_iter().map(doubled));
    }
    let found = |mut collision: Collision| {
        let dispute = Dispute::new(&mut collision, saved);
        let mut earlier = Vec::from_iter(dispute.earlier_authors());
        earlier.retain(|author| author.is_teammate_of(saved.writer));
        // A deletion leaves no character that names its author.
        if earlier.is_empty() {
            earlier = teammates.to_vec();
        }
        Found { collision, dispute, earlier }
    };
    collisions.into_iter().map(found).collect()
}

impl History {
    /// To be called in the transaction that stores the save.
    pub(super) fn note_conflicts(
        &self,
        file: &Tracked,
        save: &Save,
        base: &Base,
        saved: &Saved,
        change: &Change,
    ) -> Result<()> {
        let number = ChangeNumber::new(change.number);
        self.review_conflicts(file.id, number, save, saved)?;
        let filing = Filing {
            file: file.id,
            change: number,
            is_broken: false,
            place: None,
            line: 0,
            moved_file: None,
        };
        let findings = &change.findings;
        if !findings.overlaps.is_empty() || !findings.broken.is_empty() {
            let teammates: Vec<_> =
                findings.merged_with.iter().filter_map(|name| self.roster.find(name)).collect();
            self.add_disputes(filing, saved, found_in(base, saved, &teammates))?;
        }
        if let Some(remover) = findings.removed_by.as_ref().and_then(|name| self.roster.find(name)) {
            self.add_file_conflict(filing, change, remover, save)?;
        }
        Ok(())
    }

    fn add_disputes(&self, filing: Filing, saved: &Saved, all: Vec<Found>) -> Result<()> {
        let (broken, overlaps): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|found| found.collision.fault.is_some());
        for (place, found) in overlaps.into_iter().enumerate().chain(broken.into_iter().enumerate()) {
            let filing = Filing {
                is_broken: found.collision.fault.is_some(),
                place: Some(place),
                line: line_number(saved.after.bytes(), found.collision.range.start),
                ..filing
            };
            let subject = Subject::Lines(Box::new(found.dispute));
            self.store
                .add_conflict(filing, Conflict { earlier: found.earlier, later: saved.writer, subject })?;
        }
        Ok(())
    }

    fn add_file_conflict(
        &self,
        filing: Filing,
        change: &Change,
        remover: AgentId,
        save: &Save,
    ) -> Result<()> {
        let later = save.writer.agent;
        let moved = change.new_path.as_ref().map(|path| self.store.file_at(path)).transpose()?.flatten();
        let subject = match (&moved, &save.basis) {
            (Some(_), Basis::Given(given)) => Subject::Renamed { seen: given.version.text.bytes().into() },
            (Some(moved), _) => Subject::Renamed { seen: self.seen_text(moved, &Mind::main(later))? },
            (None, _) => Subject::Deleted,
        };
        let filing = Filing { moved_file: moved.map(|moved| moved.id), ..filing };
        self.store.add_conflict(filing, Conflict { earlier: vec![remover], later, subject })
    }

    fn review_conflicts(&self, file: FileId, change: ChangeNumber, save: &Save, saved: &Saved) -> Result<()> {
        let is_deliberate_delete = *save.content == Content::Absent && save.writer.role != Role::Git;
        if is_deliberate_delete {
            self.store.close_conflicts_about(file, change)?;
        }
        let mut claimed = Vec::from_iter(saved.collisions.iter().filter_map(comment_of));
        for ConflictRow { id, filing, conflict, .. } in self.store.conflicts_in(file, true)? {
            let review = match &conflict.subject {
                _ if save.resolves.is_some_and(|resolved| resolved.contains(&id)) => Review::Settled,
                Subject::Lines(dispute) => dispute.review(saved, editor(save, &conflict)),
                _ if is_deliberate_delete => Review::Settled,
                // Whoever had deleted the file, or the user, has now worked on it.
                Subject::Deleted if matches!(editor(save, &conflict), Editor::Earlier | Editor::Arbiter) => {
                    Review::Settled
                }
                _ => Review::Open(None),
            };
            match review {
                Review::Settled => self.store.close_conflict(id, change)?,
                Review::Superseded => self.store.remove_conflict(id)?,
                Review::Open(Some(line)) if line != filing.line => self.store.open_conflict_at(id, line)?,
                Review::Open(_) => {}
            }
            claimed.extend(comment_in(&conflict, &saved.after));
        }
        let comments = comments_in(saved.after.bytes()).len();
        let has_new_comment = comments > claimed.len() && comments > comments_in(saved.before.bytes()).len();
        if has_new_comment { self.reopen_conflicts(file, &saved.after, claimed) } else { Ok(()) }
    }

    /// A comment that returns, as by an undo, needs a decision again.
    fn reopen_conflicts(&self, file: FileId, text: &Text, mut claimed: Vec<Range<usize>>) -> Result<()> {
        for ConflictRow { id, conflict, .. } in self.store.conflicts_in(file, false)?.into_iter().rev() {
            if let Some(comment) = comment_in(&conflict, text)
                && !claimed.contains(&comment)
            {
                self.store.open_conflict_at(id, line_number(text.bytes(), comment.start))?;
                claimed.push(comment);
            }
        }
        Ok(())
    }
}

pub fn comment_of(collision: &Collision) -> Option<Range<usize>> {
    if let Standing::Earlier { comment } = &collision.standing { comment.clone() } else { None }
}

fn comment_in(conflict: &Conflict, text: &Text) -> Option<Range<usize>> {
    if let Subject::Lines(dispute) = &conflict.subject { dispute.comment_in(text) } else { None }
}

fn editor(save: &Save, conflict: &Conflict) -> Editor {
    let writer = save.writer;
    if writer.role == Role::Git {
        Editor::Mover
    } else if writer.role == Role::Restorer || save.resolves.is_some() {
        Editor::Arbiter
    } else if writer.agent == conflict.later {
        Editor::Later
    } else if writer.agent == AgentId::USER {
        Editor::Arbiter
    } else if conflict.earlier.contains(&writer.agent) {
        Editor::Earlier
    } else {
        Editor::Bystander
    }
}
