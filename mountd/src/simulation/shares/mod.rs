//! After histories of look-alike units, formatters and stale saves, each agent's work comes apart again, and
//! all that was lost or disputed can be put right.

mod plan;
mod source;
mod team;

use std::path::Path;

use fastrand::Rng;

use self::plan::{AGENTS, Deed, Friction, Step};
use self::source::{Edit, FIRST_UNITS, count, first_text, told, units};
use self::team::{FILE, Team};
use super::oracle::{Breach, Verdict};
use super::search::{explore, shortest};
use crate::agent::AgentName;
use crate::attribution::{Taken, Undo};
use crate::change::InForce;
use crate::history::content::Content;
use crate::identity::Role;
use crate::merge::tests::{show, toy};
use crate::merge::without_set_aside;
use crate::resolution::ConflictsOf;

const USUAL_HISTORIES: u64 = 120;
/// More than a history has items.
const MOST_COMMANDS: usize = 16;

const COMMITS_ALONE: &str = "work that depends on none commits alone";
const ADDS_UP: &str = "all commits together give the working file";
const PARSES: &str = "every result parses";
const AS_WITHOUT: &str = "an undo gives the history without that agent";
const NOTHING_LISTED: &str = "every offered command works, and ends its item";
const NOTHING_LOST: &str = "nothing is missing once nothing is listed";

fn name(agent: usize) -> AgentName {
    AGENTS[agent].parse().unwrap()
}

fn check_parses(text: &str) -> Verdict {
    toy::fault(text.as_bytes())
        .map_or(Ok(()), |fault| Err(Breach::new(PARSES, format!("{fault:?} in {}", told(text)))))
}

/// Holds the end of every history with this much friction to `judge`.
fn hold(friction: Friction, judge: impl Fn(&mut Team, &[Step], &mut Rng) -> Verdict + Sync) {
    explore(USUAL_HISTORIES, |seed| {
        shortest(plan::random(seed, friction), |steps| {
            let mut team = Team::new();
            let played = team.play(steps).and_then(|()| check_parses(&team.text()));
            let breach = played.and_then(|()| judge(&mut team, steps, &mut Rng::with_seed(seed))).err()?;
            Some((breach, team.story))
        })
    });
}

/// Commits every agent, in a random order. A share that is refused is committed with those whom it names.
fn commit_all(team: &mut Team, rng: &mut Rng, friction: Friction) -> Verdict {
    let mut order = Vec::from_iter(0..AGENTS.len());
    rng.shuffle(&mut order);
    // Otherwise the commits are found by their text, as those of plain git are.
    let are_recorded = rng.bool();
    let mut head = first_text();
    for agent in order {
        let mut agents = vec![name(agent)];
        let share_of = |agents: &[AgentName]| {
            let share = team.files.share(Path::new(FILE), Content::Text(head.clone().into()), agents)?;
            share.ok_or_else(|| Breach::new(ADDS_UP, format!("{agents:?} have no share")))
        };
        let mut share = share_of(&agents)?;
        if friction > Friction::None {
            agents.append(&mut share.builds_on);
            share = share_of(&agents)?;
        }
        if !share.builds_on.is_empty() {
            let refusal = format!("{agents:?} need {:?} at {:?}", share.builds_on, share.lines.first());
            return Err(Breach::new(COMMITS_ALONE, refusal));
        }
        head = show(share.after.text());
        team.story.push(format!("commit of {agents:?}, recorded {are_recorded}: {}", told(&head)));
        check_parses(&head)?;
        if are_recorded {
            let until = team.files.latest_change()?;
            team.files.record_commit(&Taken { commit: agent.to_string(), branch: None, agents, until })?;
        }
    }
    if head.as_bytes() == without_set_aside(team.text().as_bytes()) {
        return Ok(());
    }
    Err(Breach::new(ADDS_UP, "see the last commit"))
}

#[test]
fn independent_work_commits_alone_in_any_order() {
    hold(Friction::None, |team, _, rng| commit_all(team, rng, Friction::None));
}

#[test]
fn all_commits_give_the_working_file_less_what_is_set_aside() {
    hold(Friction::Clashes, |team, _, rng| commit_all(team, rng, Friction::Clashes));
}

#[test]
fn commits_of_one_same_line_in_three_places_are_told_apart() {
    let steps =
        [(2, 5), (1, 3), (0, 1)].map(|(agent, unit)| Step { agent, deed: Deed::Edit(unit, Edit::Extend) });
    let mut team = Team::new();
    team.play(&steps).unwrap();
    commit_all(&mut team, &mut Rng::with_seed(575), Friction::None).unwrap();
}

/// Two units that were put in one place may come in either order, and a teammate's keep the look that they got.
#[test]
fn an_undo_gives_the_history_without_that_agent() {
    hold(Friction::None, |team, steps, rng| {
        let agent = rng.usize(..AGENTS.len());
        let (differences, _) = team.files.undo(Undo::Agent(&name(agent)), Path::new(FILE))?;
        let undone = differences.first().map_or_else(|| team.text(), |it| show(it.after.text()));
        let mut others = Team::new();
        others.play(steps.iter().filter(|step| step.agent != agent))?;
        if units(&undone) == units(&others.text()) {
            return Ok(());
        }
        Err(Breach::new(
            AS_WITHOUT,
            format!("without {}: {}\nand not {}", AGENTS[agent], told(&undone), told(&others.text())),
        ))
    });
}

/// What the user was shown while running the offered commands.
#[derive(Default)]
struct Shown {
    /// The versions that decisions did not choose.
    rejected: String,
    is_told_of_broken_file: bool,
}

/// Runs the command of the first item. Returns false if there is none.
fn run_offered_command(team: &mut Team, rng: &mut Rng, shown: &mut Shown) -> Verdict<bool> {
    team.files.reckon_losses(&|_, _, _| vec![Content::Text(first_text().into())])?;
    if let Some(loss) = team.files.losses()?.first() {
        let planned = team.files.bring_back(loss.change, Path::new(""))?;
        let whole =
            planned.differences.first().ok_or_else(|| Breach::new(NOTHING_LISTED, format!("{loss:?}")))?;
        shown.is_told_of_broken_file |= !planned.broken.is_empty();
        team.rewrite(0, Role::Restorer, |_| show(whole.after.text()))?;
        team.story.push(format!("restore --lost {}: {}", loss.change, told(&team.text())));
        return Ok(true);
    }
    let Some(conflict) = team.files.conflicts()?.into_iter().next() else { return Ok(false) };
    let keep = if rng.bool() { InForce::Earlier } else { InForce::Later };
    let which = ConflictsOf { change: conflict.change, is_broken: None };
    for rivals in team.files.rivals(which)? {
        shown.rejected += "\n";
        shown.rejected += &show(if keep == InForce::Earlier { &rivals.later } else { &rivals.earlier });
    }
    let outcome = team.files.resolve(which, keep)?;
    team.story.push(format!("resolve {} for {keep:?}: {}", conflict.change, told(&team.text())));
    outcome.map(|_| true).map_err(|refusal| Breach::new(NOTHING_LISTED, format!("{refusal:?}")))
}

/// The units that were added, and that their authors have done nothing to be rid of.
fn wanted_units(steps: &[Step]) -> Vec<usize> {
    let mut wanted = Vec::new();
    for &Step { agent, deed } in steps {
        match deed {
            Deed::Edit(_, Edit::AddAfter(unit)) => wanted.push((agent, unit)),
            Deed::Edit(unit, Edit::Delete) | Deed::Remove(unit) => wanted.retain(|&own| own != (agent, unit)),
            Deed::Reset => wanted.retain(|&(author, _)| author != agent),
            _ => {}
        }
    }
    wanted.into_iter().map(|(_, unit)| unit).chain((0..FIRST_UNITS).step_by(2)).collect()
}

#[test]
fn the_offered_commands_leave_nothing_lost_and_nothing_listed() {
    hold(Friction::Wipes, |team, steps, rng| {
        let mut commands = 0;
        let mut shown = Shown::default();
        while run_offered_command(team, rng, &mut shown)? {
            if shown.is_told_of_broken_file {
                assert!(check_parses(&team.text()).is_err(), "a needless warning");
                return Ok(());
            }
            commands += 1;
            if commands > MOST_COMMANDS {
                return Err(Breach::new(NOTHING_LISTED, "the items do not end"));
            }
        }
        let text = team.text();
        check_parses(&text)?;
        if without_set_aside(text.as_bytes()) != text.as_bytes() {
            return Err(Breach::new(NOTHING_LISTED, "a comment is left"));
        }
        let is_given_up = |unit| count(&text, unit) == 0 && count(&shown.rejected, unit) > 0;
        match wanted_units(steps).into_iter().find(|&unit| count(&text, unit) != 1 && !is_given_up(unit)) {
            Some(unit) => Err(Breach::new(NOTHING_LOST, format!("n{unit}"))),
            None => Ok(()),
        }
    });
}
