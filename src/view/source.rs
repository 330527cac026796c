//! Where a room's past and present are read. Following it changes nothing, not even a save under way.

use std::path::Path;
use std::time::Duration;

use mountd::{Content, Filesystem};

use crate::client::Client;
use crate::event::Seq;
use crate::failure::{Failure, Result};
use crate::path::RoomPath;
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
    /// Of a file that has only been moved.
    fn unsaved_story(&self, path: &RoomPath, at: Seq) -> Result<Story>;
    /// Where the files can be listed.
    fn top(&self) -> &Path;
    /// Gives the saves under way their events.
    fn settle(&self) -> Result<()>;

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

    fn unsaved_story(&self, path: &RoomPath, at: Seq) -> Result<Story> {
        let ((), bytes) = self.call_for_bytes(&Request::Show { path: path.clone(), at })?;
        Ok(Story::of_unsaved(&Content::from_bytes(bytes)))
    }

    fn top(&self) -> &Path {
        &Client::label(self).mountpoint
    }

    fn settle(&self) -> Result<()> {
        // Any request but a poll does that.
        self.call::<mountd::AgentName>(&Request::Name).map(drop)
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

    fn unsaved_story(&self, path: &RoomPath, at: Seq) -> Result<Story> {
        Ok(Story::of_unsaved(&self.room.file_at(path, at)?))
    }

    fn top(&self) -> &Path {
        &self.label.project
    }

    fn settle(&self) -> Result<()> {
        Ok(())
    }
}
