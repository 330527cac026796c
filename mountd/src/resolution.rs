//! Lists the open conflicts, and settles them.
//!
//! A decision is worked out and parsed without the filesystem's lock. It is carried out only if its
//! files have not been saved meanwhile.

use std::path::PathBuf;
use std::time::Duration;

use crate::agent::{AgentId, AgentName};
use crate::change::InForce;
use crate::conflict::{Check, Conflict, Decision, Dispute, Obstacle, Subject};
use crate::error::{Error, Result};
use crate::filesystem::Filesystem;
use crate::history::content::Content;
use crate::history::{ConflictId, ConflictRow, FileId, Tracked};
use crate::knowledge::View;
use crate::merge::{Differ, Outcome, Replay, Text, weave_texts};
use crate::numbers::ChangeNumber;

/// Together longer than the steps of a save are waited for.
const ATTEMPTS: usize = 50;
const PAUSE: Duration = Duration::from_millis(30);

/// The conflicts that one save left.
#[derive(Clone, Copy, Debug)]
pub struct ConflictsOf {
    /// The number of the save.
    pub change: u64,
    /// Only those that the check of its merge found, or only the others.
    pub is_broken: Option<bool>,
}

/// A conflict that nobody has settled.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OpenConflict {
    /// The save that left it.
    pub change: u64,
    /// What its file is called now.
    pub path: PathBuf,
    /// It is among the save's [`broken`](crate::Findings::broken) places, not its overlaps.
    pub is_broken: bool,
    /// Its index there. `None` if it is about the file as a whole.
    pub place: Option<usize>,
    /// The line at which it was last found.
    pub line: usize,
}

/// Both versions of disputed lines, exactly.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rivals {
    /// Who wrote the version that the file had.
    pub earlier_by: Vec<AgentName>,
    /// That version.
    pub earlier: Vec<u8>,
    /// The version that was saved.
    pub later: Vec<u8>,
}

/// What settling did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Resolution {
    /// The file in which the decision holds.
    pub path: PathBuf,
    /// The files that it deleted.
    pub deleted: Vec<PathBuf>,
    /// The lines from which later edits had to give way.
    pub overruled: Vec<usize>,
    /// The names that the file now defines twice.
    pub duplicates: Vec<String>,
}

/// Why nothing was settled.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// None of these conflicts is open.
    NotOpen,
    /// Nothing in the file shows where the lines belong.
    NoPlace,
    /// The file would not parse from this line on.
    Syntax(usize),
    /// A renamed file was edited under both names, in ways that do not combine.
    Diverged,
    /// The file is saved again and again.
    Busy,
}

/// A file as a decision finds it.
struct Current {
    file: Tracked,
    content: Content,
    text: Text,
    /// What is left of it if the decision goes against it.
    remainder: Content,
}

/// The saves that carry a decision out, for each file in turn.
#[derive(Default)]
struct Plan {
    saves: Vec<(Tracked, Vec<(AgentId, Content)>)>,
    resolution: Resolution,
}

impl Filesystem {
    /// The latest first.
    pub fn conflicts(&self) -> Result<Vec<OpenConflict>> {
        let open = self.with(|workspace| workspace.store().open_conflicts())?.into_iter();
        let listed = open.map(|(filing, path)| OpenConflict {
            change: filing.change.get(),
            path,
            is_broken: filing.is_broken,
            place: filing.place,
            line: filing.line,
        });
        Ok(listed.collect())
    }

    /// The versions of those conflicts that are open and about lines.
    pub fn rivals(&self, which: ConflictsOf) -> Result<Vec<Rivals>> {
        let mut all = Vec::new();
        for ConflictRow { conflict, .. } in self.open_rows(which)? {
            if let Subject::Lines(dispute) = conflict.subject {
                all.push(Rivals {
                    earlier_by: self.names_of(conflict.earlier.into_iter().collect()),
                    earlier: dispute.versions.earlier.bytes().to_vec(),
                    later: dispute.versions.later.bytes().to_vec(),
                });
            }
        }
        Ok(all)
    }

    /// Puts one version in force, or both, as saves by their authors.
    pub fn resolve(&self, which: ConflictsOf, keep: InForce) -> Result<Result<Resolution, Refusal>> {
        for _ in 0..ATTEMPTS {
            match self.try_to_resolve(which, keep)? {
                Err(Refusal::Busy) => std::thread::sleep(PAUSE),
                outcome => return Ok(outcome),
            }
        }
        Ok(Err(Refusal::Busy))
    }

    fn open_rows(&self, which: ConflictsOf) -> Result<Vec<ConflictRow>> {
        let mut rows =
            self.with(|workspace| workspace.store().conflicts_of(ChangeNumber::new(which.change)))?;
        rows.retain(|row| {
            row.settled_by.is_none() && which.is_broken.is_none_or(|wanted| wanted == row.filing.is_broken)
        });
        Ok(rows)
    }

    fn try_to_resolve(&self, which: ConflictsOf, keep: InForce) -> Result<Result<Resolution, Refusal>> {
        let Some(first) = self.open_rows(which)?.pop() else { return Ok(Err(Refusal::NotOpen)) };
        let current = match self.current(first.filing.file)? {
            Ok(current) => current,
            Err(refusal) => return Ok(Err(refusal)),
        };
        // Read after the file, so that a save which settles them in between is noticed.
        let rows = self.open_rows(which)?;
        let path = current.file.path.clone();
        let check = |old: &[u8], new: &[u8]| self.grammar(&path)?.fault([old, old], new).ok()?;
        let plan = match rows.iter().find(|row| row.filing.place.is_none()) {
            _ if rows.is_empty() => Err(Refusal::NotOpen),
            Some(row) => {
                let moved = match row.filing.moved_file.map(|file| self.current(file)).transpose()? {
                    Some(Err(Refusal::Busy)) => return Ok(Err(Refusal::Busy)),
                    other => other.and_then(Result::ok),
                };
                let is_taken_apart =
                    matches!(row.conflict.subject, Subject::Renamed { .. }) && keep != InForce::Both;
                let saved =
                    if is_taken_apart { self.as_saved(current, row.filing.change)? } else { Ok(current) };
                saved.and_then(|saved| plan_for_file(&row.conflict, keep, saved, moved, &check))
            }
            None => plan_for_lines(&rows, keep, current, &check),
        };
        match plan {
            Ok(plan) => self.carry_out(plan, &Vec::from_iter(rows.iter().map(|row| row.id))),
            Err(refusal) => Ok(Err(refusal)),
        }
    }

    fn current(&self, file: FileId) -> Result<Result<Current, Refusal>> {
        self.with(|workspace| {
            let (Some(path), _) = workspace.store().whereabouts(file)? else {
                return Ok(Err(Refusal::NotOpen));
            };
            let Some(file) = workspace.file_at_rest(&path)? else { return Ok(Err(Refusal::Busy)) };
            let content = workspace.history().content(file.id, file.head)?;
            let text = Text::clone(&workspace.history().resolve(file.id, &View::At(file.head))?.text);
            Ok(Ok(Current { file, content, text, remainder: Content::Absent }))
        })
    }

    /// A save under a file's old name may have been joined with a new file there. This parts the two again.
    fn as_saved(&self, current: Current, change: ChangeNumber) -> Result<Result<Current, Refusal>> {
        let log = self.with(|workspace| workspace.store().log(current.file.id))?;
        let (earlier, rest) = log.split_at(log.partition_point(|(version, _)| version.change < change));
        let mut replay = Replay::new();
        earlier.iter().try_for_each(|(_, entry)| replay.skip(entry))?;
        let new_file = replay.text();
        let entry = match rest {
            _ if new_file.is_empty() => return Ok(Ok(current)),
            [(_, entry)] => entry,
            _ => return Ok(Err(Refusal::Diverged)),
        };
        let Outcome { text, unmended } = replay.read(entry)?;
        let both = unmended.unwrap_or(text);
        let saved = both.missing_from(&new_file).into_iter().flat_map(|range| &both.bytes()[range]);
        let content = Content::Text(saved.copied().collect());
        Ok(Ok(Current { content, remainder: Content::Text(new_file.bytes().into()), ..current }))
    }

    fn carry_out(&self, plan: Plan, conflicts: &[ConflictId]) -> Result<Result<Resolution, Refusal>> {
        self.with(|workspace| {
            let mut files = Vec::new();
            for (planned, _) in &plan.saves {
                match workspace.file_at_rest(&planned.path)? {
                    Some(file) if file.id == planned.id && file.head == planned.head => files.push(file),
                    _ => return Ok(Err(Refusal::Busy)),
                }
            }
            for (file, (_, versions)) in files.iter_mut().zip(&plan.saves) {
                workspace.put_resolution(file, versions, conflicts)?;
            }
            Ok::<_, Error>(Ok(plan.resolution))
        })
    }
}

fn plan_for_lines(
    rows: &[ConflictRow],
    keep: InForce,
    current: Current,
    check: Check,
) -> Result<Plan, Refusal> {
    let Current { file, content, mut text, .. } = current;
    let mut resolution = Resolution { path: file.path.clone(), ..Resolution::default() };
    let mut versions = Vec::new();
    for ConflictRow { conflict, .. } in rows {
        let Subject::Lines(dispute) = &conflict.subject else { continue };
        let mut decision = dispute.decide(keep, &text, check).map_err(|obstacle| match obstacle {
            Obstacle::NoPlace => Refusal::NoPlace,
            Obstacle::Syntax(line) => Refusal::Syntax(line),
        })?;
        if decision.has_new_lines && !matches!(content, Content::Text(_)) {
            return Err(Refusal::NoPlace);
        }
        // No one author could write the text of several anew.
        if keep == InForce::Earlier && conflict.earlier.len() != 1 {
            decision.withdrawals.clear();
        }
        let author = author_of(conflict, dispute, keep, &decision);
        // Each takes back its own text, so that the version that stays builds on nobody else's.
        if let Some(&earlier) = conflict.earlier.first() {
            for (side, withdrawn) in decision.withdrawals {
                let author = if side == InForce::Earlier { earlier } else { conflict.later };
                versions.push((author, Content::Text(withdrawn.bytes().to_vec())));
            }
        }
        resolution.overruled.extend(decision.overruled);
        resolution.duplicates.extend(decision.duplicate);
        text = decision.text;
        let is_text = matches!(content, Content::Text(_));
        versions.push((author, if is_text { Content::Text(text.bytes().to_vec()) } else { content.clone() }));
    }
    Ok(Plan { saves: vec![(file, versions)], resolution })
}

/// The later writer adds its version or takes it out. The earlier one is written anew after a wipe or a withdrawal.
fn author_of(conflict: &Conflict, dispute: &Dispute, keep: InForce, decision: &Decision) -> AgentId {
    let is_gone = dispute.in_force == InForce::Earlier || !decision.withdrawals.is_empty();
    match conflict.earlier.first() {
        Some(&earlier) if keep == InForce::Earlier && decision.has_new_lines && is_gone => earlier,
        _ => conflict.later,
    }
}

/// `saved` is the file that the later writer saved, and `moved` the one that a rename had taken from there.
fn plan_for_file(
    conflict: &Conflict,
    keep: InForce,
    saved: Current,
    moved: Option<Current>,
    check: Check,
) -> Result<Plan, Refusal> {
    let mut plan = Plan::default();
    plan.resolution.path = saved.file.path.clone();
    let moved = moved.filter(|moved| moved.content != Content::Absent);
    let earlier = conflict.earlier.first().copied().unwrap_or(conflict.later);
    match (&conflict.subject, moved, keep) {
        (Subject::Renamed { seen }, Some(moved), InForce::Earlier) => {
            plan.join(conflict.later, seen, moved, saved, check)?;
        }
        (Subject::Renamed { seen }, Some(moved), InForce::Later) if saved.content != Content::Absent => {
            plan.join(earlier, seen, saved, moved, check)?;
        }
        (Subject::Renamed { .. }, None, InForce::Earlier) => return Err(Refusal::NoPlace),
        (_, _, InForce::Earlier) => plan.give_up(conflict.later, saved),
        _ => plan.saves.push((saved.file, vec![(conflict.later, saved.content)])),
    }
    Ok(plan)
}

impl Plan {
    fn give_up(&mut self, author: AgentId, Current { file, remainder, .. }: Current) {
        if remainder == Content::Absent {
            self.resolution.deleted.push(file.path.clone());
        }
        self.saves.push((file, vec![(author, remainder)]));
    }

    /// Leaves one of a file's two names, with the edits that `author` has made under the other.
    fn join(
        &mut self,
        author: AgentId,
        seen: &[u8],
        kept: Current,
        other: Current,
        check: Check,
    ) -> Result<(), Refusal> {
        self.resolution.path = kept.file.path.clone();
        if let (Content::Text(ours), Content::Text(theirs)) = (&kept.content, &other.content) {
            let [base, ours, theirs] = [seen, ours, theirs].map(Text::unwritten);
            let (both, collisions) = weave_texts(&Differ::new(), &base, &ours, &theirs);
            if !collisions.is_empty() || check(ours.bytes(), both.bytes()).is_some() {
                return Err(Refusal::Diverged);
            }
            self.saves.push((kept.file, vec![(author, Content::Text(both.bytes().to_vec()))]));
        } else if other.content != Content::Absent && other.content != kept.content {
            return Err(Refusal::Diverged);
        }
        self.give_up(author, other);
        Ok(())
    }
}
