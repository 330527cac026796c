//! Carries out one run. Every mode takes this one path, and differs only by its row.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use super::conceal::Veil;
use super::folder::{Run, TREE};
use super::launch::Launch;
use super::manifest::{Condition, Status, Turn, TurnResult};
use super::mode::{Schedule, Workspace};
use super::prompt::{self, ROLES, Seat};
use super::scripted::Script;
use super::shell::Shell;
use super::task::Task;
use super::tree::Tree;
use super::{joined, record};
use crate::client::temporary_mount::mounted;
use crate::failure::{Failure, Result};
use crate::system::interrupt;
use crate::system::scratch::scratch;
use crate::vendors::Unattended;

/// The starts of agents in a run. They share the team's time evenly, so that all modes have the same.
pub fn turns(condition: &Condition, task: &Task) -> Result<Vec<Turn>> {
    let row = condition.mode.row();
    let team = condition.team.agents();
    let of = match row.schedule {
        Schedule::Together => team.len(),
        Schedule::FirstAlone => 1,
        Schedule::Phases => ROLES.len(),
    };
    let budget = condition.compute() / of as u32;
    let turn = |index: usize| {
        let name = format!("agent-{}", index + 1).parse().map_err(Failure::internal)?;
        let prompt = prompt::write(row.prompt, &Seat { name: &name, index, of, budget }, &task.specification);
        Ok(Turn {
            name,
            agent: team[index % team.len()].clone(),
            cli_version: None,
            budget,
            prompt,
            result: None,
        })
    };
    (0..of).map(turn).collect()
}

/// Fills the run's folder, and records how it ended, whatever happens.
pub fn carry_out(run: &mut Run, task: &Task, veil: &Veil) -> Result<()> {
    let worked = work(run, task, veil);
    run.manifest.status = match worked {
        _ if interrupt::has_come() => Status::Interrupted,
        Err(failure) => Status::HarnessError { message: failure.to_string() },
        Ok(()) => run
            .manifest
            .turns
            .iter()
            .find_map(|turn| turn.result.as_ref()?.fault(&turn.agent))
            .unwrap_or(Status::Finished),
    };
    run.save()
}

fn work(run: &mut Run, task: &Task, veil: &Veil) -> Result<()> {
    let workspace = run.manifest.condition.mode.row().workspace;
    let count = if workspace == Workspace::OneEach { run.manifest.turns.len() } else { 1 };
    let sandboxes = (0..count).map(|_| scratch()).collect::<Result<Vec<_>>>()?;
    let projects: Vec<PathBuf> = sandboxes.iter().map(|sandbox| sandbox.path().join("project")).collect();
    for project in &projects {
        task.starter.write(project)?;
        Shell { commands: &task.commands, project }.set_up_starter()?;
    }
    // Measured from here, a file that the setup rewrites is no agent's change in the union.
    let (prepared, _) = Tree::gather(&projects[0])?;
    let stage = Stage { task, veil, projects: &projects, called_off: AtomicBool::new(false) };
    match workspace {
        Workspace::Merged => {
            mounted(&projects[0], |client| stage.play(run).and_then(|()| record::keep(client, run)))?
        }
        Workspace::OneEach | Workspace::Plain => stage.play(run)?,
    }
    let mut copies = Vec::new();
    for project in &projects {
        // To remove the whole project is an agent's failure like any other.
        let (tree, left_out) =
            Tree::gather(project).unwrap_or_else(|failure| (Tree::default(), vec![failure.to_string()]));
        run.manifest.left_out.extend(left_out);
        copies.push(tree);
    }
    prepared.union(&copies).write(&run.folder.join(TREE))
}

struct Stage<'a> {
    task: &'a Task,
    veil: &'a Veil,
    projects: &'a [PathBuf],
    /// Once a run cannot count, nobody should go on paying for it.
    called_off: AtomicBool,
}

impl Stage<'_> {
    fn play(&self, run: &mut Run) -> Result<()> {
        let indices: Vec<usize> = (0..run.manifest.turns.len()).collect();
        let at_once =
            if run.manifest.condition.mode.row().schedule == Schedule::Together { indices.len() } else { 1 };
        for group in indices.chunks(at_once).take_while(|_| !self.called_off.load(Ordering::Relaxed)) {
            interrupt::check()?;
            let results: Vec<_> = thread::scope(|scope| {
                let run = &*run;
                let agents: Vec<_> =
                    group.iter().map(|&index| scope.spawn(move || self.take_turn(run, index))).collect();
                agents.into_iter().map(|agent| joined(agent.join())).collect()
            });
            for (&index, result) in group.iter().zip(results) {
                run.manifest.turns[index].result = Some(result?);
            }
        }
        Ok(())
    }

    fn take_turn(&self, run: &Run, index: usize) -> Result<TurnResult> {
        let Turn { name, agent, budget, .. } = &run.manifest.turns[index];
        let folder = &self.projects[index % self.projects.len()];
        let transcript = &run.folder.join(format!("transcripts/{name}.jsonl"));
        let result = self.command(run, index, folder).and_then(|command| {
            Launch { command, vendor: agent.vendor(), folder, budget: *budget, transcript }
                .attend(&self.called_off)
        });
        let can_count = result.as_ref().is_ok_and(|(result, _)| result.fault(agent).is_none());
        self.called_off.fetch_or(!can_count, Ordering::Relaxed);
        result.map(|(result, _)| result)
    }

    fn command(&self, run: &Run, index: usize, folder: &Path) -> Result<Unattended> {
        let row = run.manifest.condition.mode.row();
        let turn = &run.manifest.turns[index];
        let mut command = match turn.agent.vendor() {
            Some(vendor) => Unattended::new(vendor, turn.agent.model.as_deref(), &turn.prompt)?,
            None => Script::new(self.task, &run.manifest, index).command(row.tools)?,
        };
        if row.workspace == Workspace::Merged {
            command = command.in_room(&turn.name, row.access())?;
        }
        let of_others = self.projects.iter().filter(|project| *project != folder).cloned();
        Ok(command.under(self.veil.and(of_others).wrapper()?))
    }
}
