//! What a save means for the board: whose task it is for, and which contracts it breaks.

use std::collections::BTreeSet;

use mountd::AgentName;

use super::{Board, Task};
use crate::event::{Entry, Event, Id, Reference};
use crate::path::RoomPath;

impl Board {
    /// Names the task in each save among the events, and adds the drift that it causes.
    pub fn annotate(&self, events: &mut Vec<Event>) {
        let mut drifts = Vec::new();
        for event in events.iter_mut().filter(|event| event.changed_paths().next().is_some()) {
            event.task = self.task_of(event).map(|task| task.id.clone());
            drifts.extend(self.drift(
                &event.agent,
                event.task.as_ref(),
                &event.changed_paths().collect::<Vec<_>>(),
            ));
        }
        events.extend(drifts);
    }

    /// Of the writer's tasks, one that covers the file comes first, and then the one last moved.
    fn task_of(&self, save: &Event) -> Option<&Task> {
        let is_writers = |task: &&Task| task.status.is_active() && task.owner.as_ref() == Some(&save.agent);
        let covers =
            |task: &Task| save.changed_paths().any(|path| task.spec.paths.iter().any(|own| own.covers(path)));
        self.tasks.iter().filter(is_writers).max_by_key(|task| (covers(task), task.since))
    }

    /// An event for each frozen contract that is tied to any of the changed paths.
    pub fn drift(&self, agent: &AgentName, task: Option<&Id>, changed: &[&RoomPath]) -> Vec<Event> {
        let drifts = self.contracts.iter().filter_map(|(name, contract)| {
            let (number, version) = contract.in_force()?;
            let path =
                changed.iter().find(|path| version.terms.paths.iter().any(|tied| tied.reaches_into(path)))?;
            let followers = || self.tasks.iter().filter(|task| task.follows(name));
            let owners: BTreeSet<AgentName> = followers().filter_map(|task| task.owner.clone()).collect();
            let entry = Entry::ContractDrift {
                contract: Reference { name: name.clone(), version: Some(number) },
                tasks: followers().map(|task| task.id.clone()).collect(),
                owners: owners.into_iter().collect(),
            };
            Some(Event { path: Some((*path).clone()), ..entry.by(agent, task) })
        });
        drifts.collect()
    }
}
