//! What closed boards teach. Every rate comes with its counts, since most rest on few cases.

use std::collections::{BTreeMap, HashSet};
use std::fmt::{self, Display, Formatter};
use std::path::Component;

use serde::Serialize;

use super::{Episode, Memory, Spent};
use crate::board::{Board, Task};
use crate::event::{GateRun, Id, TaskStatus, Verdict};
use crate::failure::Result;
use crate::path::RoomPath;
use crate::text::{brief, printable};

/// The text has this many rows in each answer. JSON has all.
const MOST_ROWS: usize = 15;

#[derive(Default, Serialize)]
pub struct Insights {
    rooms: usize,
    kinds: BTreeMap<String, OfKind>,
    contracts: BTreeMap<Id, OfContract>,
    /// Of the reviewed deliveries that had passed a gate, those that got `CHANGES`.
    passed_gate_failed_review: Rate,
    missed_by_gate: Vec<Miss>,
    /// By model and area, the claims that ended in abandonment.
    abandonments: BTreeMap<String, BTreeMap<String, Rate>>,
    usage: BTreeMap<String, Spent>,
}

#[derive(Clone, Copy, Default, Serialize)]
struct Rate {
    count: usize,
    of: usize,
}

#[derive(Default, Serialize)]
struct OfKind {
    /// The tasks that were not yet done when one that depends on them was posted.
    blocking: Rate,
    /// How many tasks waited for one of them, and for how long together.
    held_up: usize,
    held_up_seconds: i64,
    done: usize,
    /// The verdicts that the done ones needed.
    review_rounds: usize,
}

#[derive(Default, Serialize)]
struct OfContract {
    rooms: usize,
    /// Versions after the first.
    renegotiations: usize,
    drifts: u64,
}

#[derive(Serialize)]
struct Miss {
    room: Id,
    task: Id,
    findings: String,
}

impl Rate {
    fn add(&mut self, counts: bool) {
        self.count += usize::from(counts);
        self.of += 1;
    }
}

fn kind(task: &Task) -> String {
    task.spec.kind.as_ref().map_or("(no kind)".into(), |kind| kind.as_str().to_lowercase())
}

/// The folder of a task's first path or file, to a depth of two.
fn area(task: &Task) -> String {
    let (path, is_folder) = match (task.spec.paths.first(), task.files.first()) {
        (Some(pattern), _) => (pattern.path(), pattern.target().is_folder),
        (None, Some(file)) => (file, Some(false)),
        (None, None) => return "(no paths)".into(),
    };
    let path = path.as_ref();
    let folder = if is_folder.unwrap_or(path.extension().is_none()) { Some(path) } else { path.parent() };
    let is_literal = |part: &Component<'_>| !part.as_os_str().to_string_lossy().contains(['*', '?', '{']);
    let top: std::path::PathBuf =
        folder.iter().flat_map(|folder| folder.components()).take_while(is_literal).take(2).collect();
    RoomPath::new(&top).encode()
}

impl Insights {
    pub fn gather(memory: &Memory) -> Result<Self> {
        let mut insights = Self { usage: memory.usage_by_model()?, ..Self::default() };
        memory.each_episode(|Episode { board, .. }| insights.add(board))?;
        Ok(insights)
    }

    fn add(&mut self, board: &Board) {
        self.rooms += 1;
        let blockers = self.add_waits(board);
        for task in board.tasks.iter() {
            let of_kind = self.kinds.entry(kind(task)).or_default();
            of_kind.blocking.add(blockers.contains(&task.id));
            if task.status == TaskStatus::Done {
                of_kind.done += 1;
                of_kind.review_rounds += task.reviewed_rounds().count();
            }
            for (_, review) in task
                .reviewed_rounds()
                .filter(|(round, _)| round.gate.as_ref().is_some_and(GateRun::has_passed))
            {
                self.passed_gate_failed_review.add(review.verdict == Verdict::Changes);
                if review.verdict == Verdict::Changes {
                    self.missed_by_gate.push(Miss {
                        room: board.id.clone(),
                        task: task.id.clone(),
                        findings: review.findings.clone(),
                    });
                }
            }
            for attempt in &task.attempts {
                let areas = self.abandonments.entry(attempt.model.clone()).or_default();
                areas.entry(area(task)).or_default().add(attempt.abandoned.is_some());
            }
        }
        for (name, contract) in &board.contracts {
            let of_contract = self.contracts.entry(name.clone()).or_default();
            of_contract.rooms += 1;
            of_contract.renegotiations += contract.versions.len().saturating_sub(1);
            of_contract.drifts += contract.drifts;
        }
    }

    /// Returns the tasks that others had to wait for.
    fn add_waits<'a>(&mut self, board: &'a Board) -> HashSet<&'a Id> {
        let mut blockers = HashSet::new();
        for task in board.tasks.iter() {
            for dependency in task.spec.depends_on.iter().filter_map(|id| board.tasks.get(id)) {
                let approval =
                    dependency.reviewed_rounds().find(|(_, review)| review.verdict == Verdict::Approved);
                let end = approval
                    .map(|(_, review)| &review.stamp)
                    .or(board.closed.as_ref().map(|closing| &closing.stamp));
                if let Some(end) = end.filter(|end| end.seq > task.posted.seq) {
                    blockers.insert(&dependency.id);
                    let of_kind = self.kinds.entry(kind(dependency)).or_default();
                    of_kind.held_up += 1;
                    of_kind.held_up_seconds += end.time.duration_since(task.posted.time).as_secs().max(0);
                }
            }
        }
        blockers
    }
}

impl Display for Rate {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.count, self.of)?;
        // Rounded to the nearest, and left out where there are no cases.
        if let Some(percent) = (100 * self.count + self.of / 2).checked_div(self.of) {
            write!(f, " ({percent}%)")?;
        }
        Ok(())
    }
}

/// The heaviest rows first. One without weight has nothing to tell.
fn answer(f: &mut Formatter<'_>, question: &str, rows: impl Iterator<Item = (usize, String)>) -> fmt::Result {
    let mut rows: Vec<_> = rows.filter(|&(weight, _)| weight > 0).collect();
    rows.sort_by_key(|&(weight, _)| std::cmp::Reverse(weight));
    write!(f, "\n\n{question}")?;
    rows.iter().take(MOST_ROWS).try_for_each(|(_, row)| write!(f, "\n  {row}"))?;
    match rows.len() {
        0 => write!(f, "\n  none"),
        1..=MOST_ROWS => Ok(()),
        all => write!(f, "\n  and {} more", all - MOST_ROWS),
    }
}

impl Display for Insights {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Closed rooms: {}", self.rooms)?;
        let blocking = self.kinds.iter().map(|(kind, OfKind { blocking, held_up, held_up_seconds, .. })| {
            let time = crate::text::rounded(std::time::Duration::from_secs(held_up_seconds.unsigned_abs()));
            (*held_up, format!("{kind}: {blocking} blocked others; waits: {held_up}, {time} in all"))
        });
        answer(f, "Kinds of task that block later work", blocking)?;
        let contracts = self.contracts.iter().map(|(name, OfContract { rooms, renegotiations, drifts })| {
            (
                *renegotiations,
                format!("{name}: new versions: {renegotiations}, rooms: {rooms}, drifts: {drifts}"),
            )
        });
        answer(f, "Contracts that are renegotiated most", contracts)?;
        let rounds = self.kinds.iter().map(|(kind, &OfKind { done, review_rounds, .. })| {
            let mean = review_rounds as f64 / done.max(1) as f64;
            (
                (100.0 * mean) as usize,
                format!("{kind}: {mean:.1} (rounds: {review_rounds}, done tasks: {done})"),
            )
        });
        answer(f, "Review rounds that a task needs", rounds)?;
        let misses = self.missed_by_gate.iter().rev();
        let misses = misses
            .map(|Miss { room, task, findings }| (1, format!("{task} in room {room}: {}", brief(findings))));
        answer(f, &format!("Passed the gate and failed review: {}", self.passed_gate_failed_review), misses)?;
        let abandonments = self.abandonments.iter().flat_map(|(model, areas)| {
            areas
                .iter()
                .map(move |(area, rate)| (rate.count, printable(&format!("{model} in {area}: {rate}"))))
        });
        answer(f, "Claims that a model abandoned", abandonments)?;
        let usage = self.usage.iter().map(|(model, Spent { launches, input_tokens, output_tokens, .. })| {
            let row =
                format!("{model}: launches: {launches}, tokens in: {input_tokens}, out: {output_tokens}");
            (launches.unsigned_abs() as usize, printable(&row))
        });
        answer(f, "Usage by fleets", usage)
    }
}
