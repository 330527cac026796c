//! The merge's tests, and the helpers that those of `attribution` share.

mod diff;
pub mod editor;
mod examples;
mod exchange;
mod layout;
mod properties;
mod returns;
mod set_aside;
mod settings;
pub mod toy;
mod units;

use super::exchange::Mender;
use super::{BadUpdate, Document, Entry, Saved, Version, Weaver};
use crate::agent::AgentId;
use crate::numbers::Revision;

pub const ALICE: AgentId = AgentId(4);
pub const BOB: AgentId = AgentId(5);
pub const CAROL: AgentId = AgentId(6);

/// A document with its log.
pub struct File {
    pub document: Document,
    pub log: Vec<(Revision, AgentId, Entry)>,
}

impl File {
    pub fn new(text: impl AsRef<[u8]>) -> Self {
        let mut file = Self { document: Document::new(), log: Vec::new() };
        file.save(AgentId::ORIGINAL, text);
        file
    }

    pub fn head(&self) -> Version {
        self.document.head().clone()
    }

    pub fn text(&self) -> String {
        show(self.document.head().text.bytes())
    }

    /// Saves with full knowledge of the file.
    pub fn save(&mut self, agent: AgentId, text: impl AsRef<[u8]>) -> Saved {
        self.save_from(agent, &self.head(), text)
    }

    pub fn save_from(&mut self, agent: AgentId, base: &Version, text: impl AsRef<[u8]>) -> Saved {
        self.save_with(&Weaver, agent, base, text)
    }

    pub fn save_with(
        &mut self,
        mender: &dyn Mender,
        agent: AgentId,
        base: &Version,
        text: impl AsRef<[u8]>,
    ) -> Saved {
        let saved = self.document.save(agent, base.clone(), text.as_ref(), mender).unwrap();
        assert!(saved.written.bytes() == text.as_ref());
        self.log.push((self.document.head().revision, agent, saved.entry.clone()));
        saved
    }

    /// The same file, as a new daemon would load it.
    pub fn reloaded(&self) -> Self {
        let document = Document::replay(self.log.iter().cloned().map(Ok::<_, BadUpdate>)).unwrap();
        assert!(document.head() == self.document.head());
        Self { document, log: self.log.clone() }
    }
}

/// What a writer knows who has not looked since its save.
pub fn as_written(saved: &Saved) -> Version {
    Version { revision: saved.base.revision, text: saved.written.clone() }
}

/// Two saves that both start from `base`. Returns the second.
fn merge(base: &[u8], first: &[u8], second: &[u8]) -> Saved {
    let mut file = File::new(base);
    let base = file.head();
    assert_eq!(file.save(ALICE, first).after.bytes(), first);
    let saved = file.save_from(BOB, &base, second);
    assert!(file.document.replicas_converge().unwrap());
    saved
}

pub fn show(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
