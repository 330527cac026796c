//! Runs a command on everybody's work and, if that fails, on parts of it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;

use mountd::AgentName;

use super::Bench;
use super::culprits::{self, Team};
use super::snapshot::{Chosen, Snapshot, Whose};
use crate::client::Client;
use crate::event::{Check, Finding};
use crate::failure::{Failure, Result};
use crate::system::budget::Budget;
use crate::system::deadline::{Ending, Outcome, Timed};
use crate::system::interrupt;
use crate::text::shell_word;

/// It starts again if an ignored folder is written to, or HEAD moves. A server may write all the time.
const ATTEMPTS: usize = 3;
/// Of each stream. It goes into a model's context.
const LAST_LINES: usize = 15;
const LAST_BYTES: usize = 1500;
/// What a shell, and `try`, give for a command that is not there.
const NOT_FOUND: i32 = 127;

struct Checker<'a> {
    bench: &'a Bench<'a>,
    snapshot: Snapshot,
    command: &'a [OsString],
    limit: Budget,
    runs: usize,
    stirred: BTreeSet<String>,
}

pub fn check(client: &Client, command: &[OsString], limit: Budget) -> Result<Check> {
    let bench = Bench::open(client)?;
    let mut runs = 0;
    for attempt in 1..=ATTEMPTS {
        let (snapshot, everything) = bench.choose(&Whose::Everybody)?;
        let mut checker = Checker { bench: &bench, snapshot, command, limit, runs, stirred: BTreeSet::new() };
        let found = checker.judge(&everything);
        // A teammate's commit changes what counts as their edits.
        let is_of_one_instant =
            found.as_ref().is_ok_and(|found| found.passed) || bench.is_at(&checker.snapshot);
        if is_of_one_instant && (found.is_err() || checker.stirred.is_empty() || attempt == ATTEMPTS) {
            return found;
        }
        runs = checker.runs;
    }
    Err(Failure::new("commits keep coming between the runs of a failing command", "Check again."))
}

impl Checker<'_> {
    fn judge(&mut self, everything: &Chosen) -> Result<Check> {
        let agents = self.agents_with_edits();
        let mut output = self.failure_on(everything)?;
        let passed = output.is_none();
        // Only the search for culprits needs edits that can be taken apart.
        let agents = if passed { agents.or_else(|_| self.bench.hands())? } else { agents? };
        let (finding, culprits) = match &mut output {
            None => (Finding::Passes, Vec::new()),
            Some(output) => self.find_culprits(&agents, everything, output)?,
        };
        let words = self.command.iter().map(|word| shell_word(word.as_encoded_bytes()));
        Ok(Check {
            command: Vec::from_iter(words).join(" "),
            passed,
            culprits,
            finding,
            head: self.snapshot.head.clone(),
            agents,
            output: output.unwrap_or_default(),
            runs: self.runs,
            stirred: self.stirred.iter().cloned().collect(),
            is_repeat: false,
        })
    }

    /// `output` becomes that of the culprits' run.
    fn find_culprits(
        &mut self,
        agents: &[AgentName],
        everything: &Chosen,
        output: &mut String,
    ) -> Result<(Finding, Vec<AgentName>)> {
        let names = |team: &Team| Vec::from_iter(team.iter().map(|&number| agents[number].clone()));
        let (_, of_all) = self.with_those_needed(agents)?;
        let mut outputs = HashMap::new();
        let (finding, team) = culprits::find(agents.len(), of_all.changes == everything.changes, |team| {
            let (_, chosen) = self.with_those_needed(&names(team))?;
            let failure = self.failure_on(&chosen)?;
            Ok(failure.map(|failure| outputs.insert(team.clone(), failure)).is_some())
        })?;
        if let Some(theirs) = outputs.remove(&team) {
            *output = theirs;
        }
        Ok((finding, names(&team)))
    }

    /// Each comes after those on whose text it depends.
    fn agents_with_edits(&self) -> Result<Vec<AgentName>> {
        let mut by_need = BTreeMap::<usize, Vec<AgentName>>::new();
        for agent in self.bench.hands()? {
            let (team, chosen) = self.with_those_needed(std::slice::from_ref(&agent))?;
            if !chosen.changes.is_empty() {
                by_need.entry(team.len()).or_default().push(agent);
            }
        }
        Ok(by_need.into_values().flatten().collect())
    }

    /// Some agents with all on whose text theirs depends, and the edits of them all.
    fn with_those_needed(&self, agents: &[AgentName]) -> Result<(Vec<AgentName>, Chosen)> {
        let mut team = agents.to_vec();
        loop {
            match self.bench.edits_of(&self.snapshot, &team) {
                Err(failure) if failure.needed().iter().any(|needed| !team.contains(needed)) => {
                    team.extend_from_slice(failure.needed());
                }
                chosen => return Ok((team, chosen?)),
            }
        }
    }

    /// The end of the output, if the command fails.
    fn failure_on(&mut self, chosen: &Chosen) -> Result<Option<String>> {
        let trial = self.bench.stage(&self.snapshot, chosen, None)?;
        let mut timed = Timed::new(std::env::current_exe()?, self.limit.duration())?;
        timed.command().args(trial.arguments(self.command));
        let Outcome { ending, stdout, stderr, .. } = timed.watch(|_| interrupt::flow())?;
        interrupt::check()?;
        self.runs += 1;
        self.stirred.extend(trial.stirred_folders()?.iter().map(ToString::to_string));
        let output = [end_of(&stdout), end_of(&stderr)].join("\n").trim().to_owned();
        match (ending, output.strip_prefix("agentroom: ")) {
            (Ending::Exited(0), _) => Ok(None),
            (Ending::Exited(NOT_FOUND), Some(cause)) if self.runs == 1 => {
                Err(Failure::internal(cause.trim_end_matches('.')).with_exit_code(NOT_FOUND as u8))
            }
            (Ending::Exited(_), _) => Ok(Some(output)),
            _ => Ok(Some(format!("{output}\n[ended after {}]", self.limit))),
        }
    }
}

fn end_of(stream: &str) -> &str {
    let stream = stream.trim_end();
    let by_lines = stream.rmatch_indices('\n').nth(LAST_LINES - 1).map_or(0, |(at, _)| at + 1);
    &stream[by_lines.max(stream.ceil_char_boundary(stream.len().saturating_sub(LAST_BYTES)))..]
}
