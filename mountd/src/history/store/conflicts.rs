//! The table `conflicts`.

use std::path::PathBuf;

use rusqlite::{Params, Row};

use super::Store;
use super::columns::{FileId, path_of, record};
use crate::agent::AgentId;
use crate::change::InForce;
use crate::conflict::{Conflict, Dispute, Neighbours, Subject};
use crate::error::Result;
use crate::merge::{Text, Versions};
use crate::numbers::ChangeNumber;
use crate::stored;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConflictId(i64);

pub struct ConflictRow {
    pub id: ConflictId,
    pub filing: Filing,
    pub settled_by: Option<ChangeNumber>,
    pub conflict: Conflict,
}

/// Where a conflict belongs. `conflicts.sql` describes the fields.
#[derive(Clone, Copy)]
pub struct Filing {
    pub file: FileId,
    pub change: ChangeNumber,
    pub is_broken: bool,
    pub place: Option<usize>,
    pub line: usize,
    pub moved_file: Option<FileId>,
}

const FILING: &str = "file, change, is_broken, place, line, moved_file";

fn filing(row: &Row) -> Result<Filing> {
    Ok(Filing {
        file: row.get(0)?,
        change: row.get(1)?,
        is_broken: row.get(2)?,
        place: row.get::<_, Option<u32>>(3)?.map(|place| place as usize),
        line: row.get::<_, u32>(4)? as usize,
        moved_file: row.get(5)?,
    })
}

impl Store {
    pub(in crate::history) fn add_conflict(&self, filing: Filing, conflict: Conflict) -> Result<()> {
        let Filing { file, change, is_broken, place, line, moved_file } = filing;
        let stored = stored::Conflict::from(&conflict);
        // It may hold the whole file four times.
        drop(conflict);
        let bytes = postcard::to_stdvec(&stored)?;
        let row = (file, change, is_broken, place.map(|place| place as u32), line as u32, moved_file, bytes);
        self.run("INSERT INTO conflicts VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL, ?)", row)
    }

    fn conflicts(&self, filter: &str, params: impl Params) -> Result<Vec<ConflictRow>> {
        let sql =
            format!("SELECT {FILING}, id, settled_by, conflict FROM conflicts WHERE {filter} ORDER BY id");
        self.all(&sql, params, |row| {
            Ok(ConflictRow {
                filing: filing(row)?,
                id: ConflictId(row.get(6)?),
                settled_by: row.get(7)?,
                conflict: record::<stored::Conflict>(row, 8)?.try_into()?,
            })
        })
    }

    pub fn conflicts_in(&self, file: FileId, are_open: bool) -> Result<Vec<ConflictRow>> {
        self.conflicts(
            if are_open { "file = ? AND settled_by IS NULL" } else { "file = ? AND settled_by > 0" },
            [file],
        )
    }

    pub fn conflicts_of(&self, change: ChangeNumber) -> Result<Vec<ConflictRow>> {
        self.conflicts("change = ?", [change])
    }

    pub fn settling_changes(&self, file: FileId) -> Result<Vec<ChangeNumber>> {
        self.all("SELECT settled_by FROM conflicts WHERE file = ? AND settled_by > 0", [file], |row| {
            Ok(row.get(0)?)
        })
    }

    /// With the paths of their files, the latest change first.
    pub fn open_conflicts(&self) -> Result<Vec<(Filing, PathBuf)>> {
        let sql = format!(
            "SELECT {FILING}, path FROM conflicts INDEXED BY open_conflicts CROSS JOIN files ON files.id = file
            WHERE settled_by IS NULL AND path NOT NULL ORDER BY change DESC, conflicts.id"
        );
        self.all(&sql, [], |row| Ok((filing(row)?, path_of(row.get(6)?))))
    }

    pub(in crate::history) fn open_conflict_at(&self, id: ConflictId, line: usize) -> Result<()> {
        self.run("UPDATE conflicts SET settled_by = NULL, line = ? WHERE id = ?", (line as u32, id.0))
    }

    pub(in crate::history) fn close_conflict(&self, id: ConflictId, by: ChangeNumber) -> Result<()> {
        self.run("UPDATE conflicts SET settled_by = ? WHERE id = ?", (by, id.0))
    }

    pub(in crate::history) fn close_conflicts_about(
        &self,
        moved_file: FileId,
        by: ChangeNumber,
    ) -> Result<()> {
        self.run(
            "UPDATE conflicts SET settled_by = ? WHERE settled_by IS NULL AND moved_file = ?",
            (by, moved_file),
        )
    }

    pub(in crate::history) fn remove_conflict(&self, id: ConflictId) -> Result<()> {
        self.run("DELETE FROM conflicts WHERE id = ?", [id.0])
    }

    pub(super) fn remove_settled_conflicts(&self, file: FileId, before: ChangeNumber) -> Result<()> {
        self.run("DELETE FROM conflicts WHERE file = ? AND settled_by < ?", (file, before))
    }
}

stored::mirror!(InForce { Earlier, Later, Both });

impl From<&Conflict> for stored::Conflict {
    fn from(conflict: &Conflict) -> Self {
        let subject = match &conflict.subject {
            Subject::Lines(dispute) => stored::Subject::Lines(Box::new((&**dispute).into())),
            Subject::Deleted => stored::Subject::Deleted,
            Subject::Renamed { seen } => stored::Subject::Renamed(seen.clone()),
        };
        let earlier = conflict.earlier.iter().map(|agent| agent.0).collect();
        Self { earlier, later: conflict.later.0, subject }
    }
}

impl TryFrom<stored::Conflict> for Conflict {
    type Error = crate::error::Error;

    fn try_from(conflict: stored::Conflict) -> Result<Self> {
        let subject = match conflict.subject {
            stored::Subject::Lines(dispute) => Subject::Lines(Box::new(dispute_of(*dispute)?)),
            stored::Subject::Deleted => Subject::Deleted,
            stored::Subject::Renamed(seen) => Subject::Renamed { seen },
        };
        let earlier = conflict.earlier.into_iter().map(AgentId).collect();
        Ok(Self { earlier, later: AgentId(conflict.later), subject })
    }
}

impl From<&Dispute> for stored::Dispute {
    fn from(dispute: &Dispute) -> Self {
        let pair = |Neighbours { above, below }: &Neighbours| (above.into(), below.into());
        Self {
            in_force: dispute.in_force.into(),
            standing: (&dispute.standing).into(),
            base: (&dispute.versions.base).into(),
            earlier: (&dispute.versions.earlier).into(),
            later: (&dispute.versions.later).into(),
            comment: dispute.comment.as_ref().map(Into::into),
            neighbours: pair(&dispute.neighbours),
            later_place: dispute.later_place.as_ref().map(pair),
        }
    }
}

fn dispute_of(dispute: stored::Dispute) -> Result<Dispute> {
    Ok(Dispute {
        in_force: dispute.in_force.into(),
        standing: dispute.standing.try_into()?,
        versions: Versions {
            base: dispute.base.try_into()?,
            earlier: dispute.earlier.try_into()?,
            later: dispute.later.try_into()?,
        },
        comment: dispute.comment.map(Text::try_from).transpose()?,
        neighbours: neighbours_of(dispute.neighbours)?,
        later_place: dispute.later_place.map(neighbours_of).transpose()?,
    })
}

fn neighbours_of((above, below): (stored::Text, stored::Text)) -> Result<Neighbours> {
    Ok(Neighbours { above: above.try_into()?, below: below.try_into()? })
}
