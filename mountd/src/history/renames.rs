//! Moves the histories of files along with them.

use std::path::Path;

use super::History;
use super::record::command_of;
use super::store::IntentId;
use crate::change::{Action, Change, Findings, Notice};
use crate::clock::Moment;
use crate::error::Result;
use crate::identity::Caller;

/// From one path to another.
type Move<'a> = (&'a Path, &'a Path);

impl History {
    /// Moves the history of a file, or of all files in a folder.
    pub fn rename(
        &mut self,
        from: &Path,
        to: &Path,
        by: Caller,
        time: Moment,
        fulfils: &[IntentId],
    ) -> Result<()> {
        self.record_moves(&[(from, to)], &[(from, to)], by, time, fulfils)
    }

    pub fn exchange(&mut self, a: &Path, b: &Path, by: Caller) -> Result<()> {
        // No path in the project is absolute.
        let aside = Path::new("/").join(a);
        let steps = [(a, aside.as_path()), (b, a), (aside.as_path(), b)];
        self.record_moves(&steps, &[(a, b), (b, a)], by, self.host.now(), &[])
    }

    /// Makes the `steps` one after another, and announces them as `logged`.
    fn record_moves(
        &mut self,
        steps: &[Move],
        logged: &[Move],
        by: Caller,
        time: Moment,
        fulfils: &[IntentId],
    ) -> Result<()> {
        let Some(agent) = self.roster.name(by.agent) else { return Ok(()) };
        let describe = |&(from, to): &Move| Change {
            number: 0,
            time: time.into(),
            agent: agent.clone(),
            path: from.into(),
            action: Action::Rename,
            findings: Findings::default(),
            new_path: Some(to.into()),
        };
        let mut changes: Vec<Change> = logged.iter().map(describe).collect();
        self.store.atomically(|| {
            for change in &mut changes {
                let file = self.store.file_at(&change.path)?.map(|file| file.id);
                let number = self.store.add_change(change, by.agent, file)?;
                if let Some(command) = command_of(by) {
                    self.store.add_command_rename(number, command)?;
                }
            }
            for (from, to) in steps {
                self.pass_on_rename(from, to, by)?;
                self.store.move_files(from, to)?;
            }
            self.store.remove_intents(fulfils)
        })?;
        for (from, to) in steps {
            self.reads.rename(from, to);
            for hooked in self.hooked.values_mut() {
                hooked.reads.rename(from, to);
            }
        }
        for (from, to) in logged {
            self.stir_rename(from, to);
        }
        for change in changes {
            self.notify(Notice::Changed(change));
        }
        Ok(())
    }
}
