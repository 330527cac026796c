//! A guest hands out its deeds, and takes back those that the home refuses.

use std::path::{Path, PathBuf};

use super::messages::{Look, Parcel, shared_mode};
use crate::agent::AgentId;
use crate::error::Result;
use crate::folder::{if_present, moved};
use crate::history::DeedRow;
use crate::history::content::Form;
use crate::identity::{Caller, Role};
use crate::rules::Class;
use crate::stored::{self, Act, Deed};
use crate::workspace::Workspace;

/// A delivery ends with the deed that takes it past one of these.
const ENOUGH_BYTES: usize = 384 << 10;
const MOST_PARCELS: usize = 200;

impl Workspace {
    pub(super) fn send_name(&mut self, path: &Path, by: Caller) -> Result<()> {
        match if_present(self.folder.metadata(path))? {
            None => {
                self.sharing.visit.emptied.insert(path.into(), by);
                self.send_emptied()
            }
            Some(meta) if !meta.is_dir() => self.send_mode(path, by),
            Some(_) if path.file_name().is_none() => Ok(()),
            Some(meta) => {
                // The delete of a file in its place goes first.
                self.settle(path)?;
                self.history.add_deed(path, by, Act::Folder(shared_mode(&meta).unwrap_or_default()), None)
            }
        }
    }

    /// The home can only remove a folder once it has heard of the deletes in it.
    fn send_emptied(&mut self) -> Result<()> {
        for (path, by) in self.sharing.visit.emptied.clone().into_iter().rev() {
            if self.has_sequence_below(&path) {
                continue;
            }
            if self.stamp(&path)?.is_none() {
                self.history.add_deed(&path, by, Act::RemoveFolder, None)?;
            }
            self.sharing.visit.emptied.remove(&path);
        }
        Ok(())
    }

    /// Unless the home knows it. That of a file in the middle of a save goes along with the save.
    pub(super) fn send_mode(&mut self, path: &Path, by: Caller) -> Result<()> {
        let Some(file) = self.store().file_at(path)?.filter(|_| self.step(path).is_none()) else {
            return Ok(());
        };
        match self.mode_of_file(path)? {
            Some(mode)
                if self.store().shared_mode(file.id)? != Some(mode)
                    && !self.store().is_refused(file.id)? =>
            {
                self.history.pass_on_mode(&file, by, mode)
            }
            _ => Ok(()),
        }
    }

    pub(super) fn mode_of_file(&self, path: &Path) -> Result<Option<u32>> {
        Ok(if_present(self.folder.metadata(path))?
            .filter(|meta| meta.is_file())
            .as_ref()
            .and_then(shared_mode))
    }

    /// The next deeds after the one with this number.
    pub fn parcels_after(&mut self, mut last: u64) -> Result<Vec<Parcel>> {
        self.send_emptied()?;
        let mut parcels = Vec::new();
        let mut size = 0;
        while size < ENOUGH_BYTES
            && parcels.len() < MOST_PARCELS
            && let Some(DeedRow { id, bytes, .. }) = self.store().deed_after(last)?
        {
            let deed: Deed = postcard::from_bytes(&bytes)?;
            // The file may have come with another mode than the one that it replaced.
            let path = match &deed.act {
                Act::Rename { to, .. } => to,
                _ => &deed.path,
            };
            self.send_mode(path.as_ref(), self.author_of(&deed))?;
            size += bytes.len();
            last = id;
            parcels.push(Parcel { id, deed: bytes, mode: self.mode_of_file(path.as_ref())? });
        }
        Ok(parcels)
    }

    fn author_of(&self, deed: &Deed) -> Caller {
        let agent = deed.agent.parse().ok().and_then(|name| self.roster().find(&name));
        let role = if matches!(deed.program.role, stored::Role::Git) { Role::Git } else { Role::Tool };
        Caller { role, ..Caller::nameless(agent.unwrap_or(AgentId::OUTSIDE)) }
    }

    pub fn take_refusal(&mut self, id: u64, reason: &str) -> Result<()> {
        let Some(row) = self.store().deed_after(id.saturating_sub(1))?.filter(|row| row.id == id) else {
            return Ok(());
        };
        let deed: Deed = postcard::from_bytes(&row.bytes)?;
        let mut kept = None;
        match &deed.act {
            Act::Save { content: stored::Content::Absent, .. } => {}
            Act::Save { .. } => kept = row.file,
            Act::Rename { to, .. } => {
                let mut to = PathBuf::from(to);
                for (from, later) in self.store().renames_after_deed(id)? {
                    to = moved(&to, &from, &later).unwrap_or(to);
                }
                self.send_again(&to, self.author_of(&deed))?;
            }
            Act::Mode(_) | Act::Folder(_) | Act::RemoveFolder => {}
        }
        self.sharing.visit.want(deed.path.as_ref());
        self.history.drop_refused_deed(id, kept, reason)
    }

    fn send_again(&mut self, path: &Path, by: Caller) -> Result<()> {
        if self.stamp(path)?.is_some() && self.class_on_disk(path) != Class::Plain {
            self.send_name(path, by)?;
        }
        for path in self.shared_files(path)? {
            let file = self.track(&path)?;
            if self.history.form(file.id, file.head)? != Form::Absent {
                self.history.pass_on_again(&file, by)?;
            }
        }
        Ok(())
    }

    /// What the agent has seen since this was last asked.
    pub fn new_looks(&mut self, agent: AgentId) -> Result<Vec<Look>> {
        self.store_looks()?;
        let looks = self.history.looks_after(agent, self.sharing.visit.marks.entry(agent).or_default())?;
        Ok(looks.into_iter().map(|(path, text, change)| Look { path: path.into(), text, change }).collect())
    }
}
