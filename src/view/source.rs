//! Where a room's past and present are read. Reading changes nothing, not even a save under way.

use std::path::Path;
use std::time::Duration;

use mountd::Filesystem;

use crate::client::Client;
use crate::event::Seq;
use crate::failure::{Failure, Result};
use crate::places;
use crate::places::Label;
use crate::protocol::{Question, Request};
use crate::room::{LogPage, Room, State, Story};
use crate::syntax::Languages;

pub trait Source {
    fn label(&self) -> &Label;
    fn events(&self, after: Seq) -> Result<LogPage>;
    fn state(&self) -> Result<State>;
    fn story(&self, save: Seq) -> Result<Story>;

    /// The name of the project's folder.
    fn title(&self) -> String {
        let project = &self.label().project;
        project.file_name().unwrap_or(project.as_os_str()).to_string_lossy().into()
    }
}

impl Source for Client {
    fn label(&self) -> &Label {
        Client::label(self)
    }

    fn events(&self, after: Seq) -> Result<LogPage> {
        self.call(&Request::Log { path: None, after, settle: false })
    }

    fn state(&self) -> Result<State> {
        self.call(&Request::Glance)
    }

    fn story(&self, save: Seq) -> Result<Story> {
        self.ask_history(Question::Story { save })
    }
}

/// The history of a project that is not mounted. It cannot be mounted until this is dropped.
pub struct Unmounted {
    label: Label,
    files: Filesystem,
    room: Room,
}

impl Unmounted {
    pub fn open(project: &Path, states: Option<&Path>) -> Result<Self> {
        let label = places::choose(project, None, states)?;
        if !label.state.is_dir() {
            return Err(Failure::new(
                format!(
                    "{} is no mount, no project with a history and no run of an experiment",
                    project.display()
                ),
                "Give one of those, and the --state that it was mounted with. `agentroom demo` shows an example.",
            ));
        }
        let (sender, notices) = crossbeam_channel::unbounded();
        let files = Filesystem::open_checked(&label.project, &label.state, sender, Languages)?;
        let room = Room::open(&label.state, files.clone(), notices, Duration::MAX)?;
        Ok(Self { label, files, room })
    }
}

impl Source for Unmounted {
    fn label(&self) -> &Label {
        &self.label
    }

    fn events(&self, after: Seq) -> Result<LogPage> {
        self.room.page_after(after, None)
    }

    fn state(&self) -> Result<State> {
        places::heads::reckon_losses(&self.files, &self.label.project)?;
        self.room.state()
    }

    fn story(&self, save: Seq) -> Result<Story> {
        Story::read(&self.files, || Ok(&self.room), save)
    }
}
