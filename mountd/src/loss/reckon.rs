//! Brings the stored losses up to date with the files.

use super::assess::{Commits, assess};
use super::lost::Sequel;
use super::past::Past;
use crate::conflict::Subject;
use crate::error::Result;
use crate::filesystem::Filesystem;
use crate::history::content::Content;
use crate::history::{ConflictRow, RemovalRow};
use crate::merge::Text;
use crate::numbers::Revision;
use crate::stored::{Lost, Missing};

impl Filesystem {
    /// Works out what the saves since the last call have lost and brought back. It costs one query
    /// if there were none that matter. `commits` may use the mount.
    pub fn reckon_losses(&self, commits: Commits) -> Result<()> {
        self.with(|workspace| workspace.history().adopt_displaced_losses())?;
        let rows = self.with(|workspace| workspace.store().unreckoned_removals())?;
        for of_file in rows.chunk_by(|a, b| a.file == b.file) {
            let mut past = Past::new(self, of_file[0].file);
            for row in of_file {
                let outcome = self.reckon(commits, &mut past, row)?;
                self.with(|workspace| workspace.history().note_reckoning(row, outcome.as_ref()))?;
            }
        }
        Ok(())
    }

    fn reckon(&self, commits: Commits, past: &mut Past, row: &RemovalRow) -> Result<Option<(Lost, Missing)>> {
        let (lost, checked) = match self.with(|workspace| workspace.store().lost_by(row.change))? {
            Some(lost) => (Some(lost), row.checked),
            None => (assess(self, commits, past, row)?, row.revision),
        };
        let Some(mut lost) = lost else { return Ok(None) };
        let decisions = self.with(|workspace| workspace.store().settling_changes(row.file))?;
        let open = self.open_comments(row)?;
        let mut head = past.content(past.version(checked)?)?;
        for revision in (checked.next().get()..=row.head.get()).map(Revision::new) {
            let Some(version) = past.version(revision)? else { continue };
            let content = past.content(Some(version))?;
            let editor = if version.command.is_none() { Some(version.agent) } else { None };
            let is_decision = decisions.contains(&version.change);
            let sequel = Sequel { previous: &head, content: &content, editor, is_decision };
            // That is the offered command, which ends the item whatever it has come to.
            if editor.is_none() && content != head && lost.put_back(&head, &open).content == content {
                return Ok(None);
            }
            let Some(left) = lost.after(&sequel) else { return Ok(None) };
            // git and `restore` bring text back in ways that counting lines can miss.
            if editor.is_none() && left.put_back(&content, &open).content == content {
                return Ok(None);
            }
            lost = left;
            head = content;
        }
        let whole: Content = lost.put_back(&head, &open).content;
        if whole == head {
            return Ok(None);
        }
        let missing = lost.missing(&head, &whole);
        Ok(Some((lost, missing)))
    }

    pub(super) fn open_comments(&self, row: &RemovalRow) -> Result<Vec<Text>> {
        let open = self.with(|workspace| workspace.store().conflicts_in(row.file, true))?;
        let comment = |row: ConflictRow| match row.conflict.subject {
            Subject::Lines(dispute) => dispute.comment,
            _ => None,
        };
        Ok(open.into_iter().filter_map(comment).collect())
    }
}
