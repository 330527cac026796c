//! A run's folder. It holds all that scoring and reporting need, so it can be moved.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::manifest::{Manifest, Status};
use super::stored;
use super::task::{COPY_IN_RUN, Task, holds_task};
use crate::event::{Event, Seq};
use crate::failure::{Failure, Result};
use crate::text::listed;

const MANIFEST: &str = "manifest.json";
pub const TREE: &str = "tree";
pub const EVENTS: &str = "events.jsonl";
const WRONG_PLACE: &str = "Give the folder that `agentroom run` wrote to.";
pub const DAMAGED: &str = "Restore the run's folder, or remove it.";

pub struct Run {
    pub folder: PathBuf,
    pub manifest: Manifest,
}

/// A folder that counts for nothing.
pub struct Skipped {
    pub folder: PathBuf,
    pub reason: String,
}

impl Run {
    pub fn open(folder: &Path) -> Result<Self> {
        Ok(Self { manifest: stored::read(&folder.join(MANIFEST), DAMAGED)?, folder: folder.into() })
    }

    /// The runs that the given folders are or hold, and the folders among them that are no use.
    pub fn find(places: &[PathBuf]) -> Result<(Vec<Self>, Vec<Skipped>)> {
        let mut runs = Vec::new();
        let mut skipped = Vec::new();
        let mut seen = BTreeSet::new();
        for place in places {
            let is_run = holds_task(place) || place.join(MANIFEST).is_file();
            for folder in if is_run { vec![place.clone()] } else { subfolders(place)? } {
                match Self::open(&folder) {
                    Ok(run) if seen.insert((run.manifest.started, run.manifest.seed)) => runs.push(run),
                    Ok(_) => skipped.push(Skipped { folder, reason: "a copy of another run".into() }),
                    Err(failure) => skipped.push(Skipped::damaged(folder, &failure)),
                }
            }
        }
        Ok((runs, skipped))
    }

    /// As `find`, with only those that count. It is an error if there is no folder at all.
    pub fn finished(places: &[PathBuf]) -> Result<(Vec<Self>, Vec<Skipped>)> {
        let (mut runs, mut skipped) = Self::find(places)?;
        let unfinished = runs.extract_if(.., |run| run.manifest.status != Status::Finished);
        skipped.extend(
            unfinished.map(|run| Skipped { folder: run.folder, reason: run.manifest.status.to_string() }),
        );
        if runs.is_empty() && skipped.is_empty() {
            let places: Vec<_> = places.iter().map(|place| place.display()).collect();
            return Err(Failure::new(format!("there are no runs in {}", listed(&places, 5)), WRONG_PLACE));
        }
        Ok((runs, skipped))
    }

    pub fn save(&self) -> Result<()> {
        stored::write(&self.folder.join(MANIFEST), &self.manifest)
    }

    /// The task as it was when the run began.
    pub fn task(&self) -> Result<Task> {
        let task = Task::read(&self.folder.join(COPY_IN_RUN))?;
        if task.digest()? != self.manifest.condition.task_digest {
            let cause = format!("the task in {} is not the one that was run", self.folder.display());
            return Err(Failure::new(cause, DAMAGED));
        }
        Ok(task)
    }

    pub fn events(&self) -> Result<Vec<Event>> {
        let path = self.folder.join(EVENTS);
        let events = stored::read_text(&path)?;
        let events = serde_json::Deserializer::from_str(&events).into_iter().collect::<Result<_, _>>();
        events.map_err(|error| Failure::new(format!("{} is faulty: {error}", path.display()), DAMAGED))
    }

    /// Where the file is kept as it stood after a `write` event.
    pub fn save_at(&self, seq: Seq) -> PathBuf {
        self.folder.join(format!("saves/{seq}"))
    }
}

/// The folders of all runs in `place`, damaged or not.
pub fn all_in(place: &Path) -> Result<impl Iterator<Item = PathBuf>> {
    Ok(subfolders(place)?.into_iter().filter(|folder| holds_task(folder)))
}

impl Skipped {
    pub fn damaged(folder: PathBuf, failure: &Failure) -> Self {
        Self { folder, reason: format!("damaged: {}", failure.to_string().trim_end_matches('.')) }
    }
}

fn subfolders(place: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(place)
        .map_err(|error| Failure::new(format!("cannot open {}: {error}", place.display()), WRONG_PLACE))?;
    let visible = entries.flatten().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut folders: Vec<PathBuf> = visible.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    folders.sort();
    Ok(folders)
}
