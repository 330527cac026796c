//! What the agents on a guest have seen, as that tells it and as the home takes it.

use std::path::PathBuf;
use std::sync::Arc;

use super::History;
use super::hooks::Mind;
use super::store::Tracked;
use crate::agent::AgentId;
use crate::error::Result;
use crate::knowledge::{Seen, View, identify};
use crate::merge::Version;
use crate::numbers::ChangeNumber;

/// They only serve the news, so the rest can be left out.
const MOST_LOOKS: u32 = 32;
const LONGEST_LOOK: usize = 256 << 10;

impl History {
    /// The version that a guest's text stands for. `change` is the last that had reached it.
    pub fn version_from_guest(&mut self, file: &Tracked, text: &[u8], change: u64) -> Result<Version> {
        let Version { revision, text: known } =
            self.version_given_to_guest(file, ChangeNumber::new(change))?;
        let document = self.document(file)?;
        let is_equal = |version: &&Version| version.revision >= revision && version.text.bytes() == text;
        Ok(match document.versions().filter(is_equal).last() {
            Some(equal) => equal.clone(),
            None => Version { revision, text: Arc::new(identify(text, &known, &document.head().text)) },
        })
    }

    /// A guest that is busy or was offline bases many saves on one old version, and each would cost a replay.
    fn version_given_to_guest(&mut self, file: &Tracked, change: ChangeNumber) -> Result<Version> {
        let version = match self.document(file)?.unpin(change) {
            Some(version) => version,
            None => self.resolve(file.id, &View::At(self.store.revision_after_change(file.id, change)?))?,
        };
        self.document(file)?.pin(change, version.clone());
        Ok(version)
    }

    pub fn note_look_on_guest(
        &mut self,
        file: &Tracked,
        agent: AgentId,
        text: &[u8],
        change: u64,
    ) -> Result<()> {
        let version = self.version_from_guest(file, text, change)?;
        let view = if version.revision == file.head { View::At(file.head) } else { View::Own(version) };
        self.store.put_seen(file.id, agent, &Seen { looked: self.host.now(), view })
    }

    /// What the agent has seen since `mark`, which is moved on: paths, texts and the home's changes.
    pub fn looks_after(&self, agent: AgentId, mark: &mut i64) -> Result<Vec<(PathBuf, Vec<u8>, u64)>> {
        let mut looks = Vec::new();
        for (later, id) in self.store.seen_after(agent, *mark, MOST_LOOKS)? {
            *mark = later.max(*mark);
            let Some(path) = self.store.whereabouts(id)?.0 else { continue };
            let Some(file) = self.store.file_at(&path)? else { continue };
            let version = self.resolve(id, &self.seen(&file, &Mind::main(agent))?.view)?;
            if version.text.len() <= LONGEST_LOOK {
                looks.push((
                    path,
                    version.text.bytes().into(),
                    self.store.change_at_home(id, version.revision)?,
                ));
            }
        }
        Ok(looks)
    }
}
