//! Has models grade a run's code, without knowing how it came about.

mod rubric;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use self::rubric::Marks;
use super::{Submission, work};
use crate::experiment::conceal::Veil;
use crate::experiment::folder::{DAMAGED, Run};
use crate::experiment::launch::Launch;
use crate::experiment::manifest::TurnResult;
use crate::experiment::stored::{self, Version};
use crate::experiment::team::Agent;
use crate::failure::{Failure, Result};
use crate::system::interrupt;
use crate::system::scratch::scratch;
use crate::vendors::{Unattended, Vendor};

/// Apart from the other scores, so that those can be measured again without losing what was paid for.
const JUDGEMENTS: &str = "judgements.json";
const BUDGET: Duration = Duration::from_mins(10);

#[derive(Default, Serialize, Deserialize)]
pub struct Judgements {
    version: Version,
    scripted: bool,
    #[serde(rename = "model-labelled")]
    by_judge: BTreeMap<Agent, Judgement>,
}

#[derive(Serialize, Deserialize)]
struct Judgement {
    /// `None` if the reply had none that parse.
    marks: Option<Marks>,
    reply: String,
    cli_version: String,
    #[serde(flatten)]
    result: TurnResult,
}

pub struct Panel {
    judges: BTreeMap<Agent, (&'static dyn Vendor, String)>,
    veil: Veil,
}

impl Judgements {
    pub fn read(run: &Run) -> Result<Self> {
        let path = run.folder.join(JUDGEMENTS);
        if path.exists() { stored::read(&path, DAMAGED) } else { Ok(Self::default()) }
    }

    /// Of each judge that was asked.
    pub fn scores(&self) -> BTreeMap<String, Option<f64>> {
        self.by_judge
            .iter()
            .map(|(judge, judgement)| (judge.to_string(), judgement.marks.map(Marks::score)))
            .collect()
    }

    fn lacks(&self, judge: &Agent) -> bool {
        self.by_judge.get(judge).is_none_or(|judgement| judgement.marks.is_none())
    }
}

impl fmt::Display for Judgements {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.scores().into_iter().try_for_each(|(judge, score)| match score {
            Some(score) => write!(f, "; {judge} gives {score:.2} (model-labelled)"),
            None => write!(f, "; {judge} gave no marks that parse"),
        })
    }
}

impl Panel {
    /// The judges will not be able to look into the folders of `runs`.
    pub fn new(judges: &[Agent], runs: &[Run]) -> Result<Self> {
        let seat = |judge: &Agent| {
            let vendor = judge
                .vendor()
                .ok_or_else(|| Failure::new("the scripted engine cannot judge", "Name a vendor's CLI."))?;
            Ok((judge.clone(), (vendor, vendor.version()?)))
        };
        let judges = judges.iter().map(seat).collect::<Result<_>>()?;
        Ok(Self { judges, veil: Veil::new()?.and(runs.iter().map(|run| run.folder.clone())) })
    }

    /// How many judges have yet to give a score.
    pub fn pending(&self, given: &Judgements) -> usize {
        self.judges.keys().filter(|judge| given.lacks(judge)).count()
    }

    /// Asks those judges, and keeps each answer in the run's folder as it comes.
    pub fn complete(
        &self,
        given: &mut Judgements,
        Submission { run, task, tree, .. }: &Submission,
    ) -> Result<()> {
        let files = rubric::blinded(&work(task, tree));
        let prompt = rubric::prompt(&task.specification, &files);
        for (judge, (vendor, version)) in &self.judges {
            if !given.lacks(judge) {
                continue;
            }
            let folder = scratch()?;
            files.write(folder.path())?;
            let name = judge.to_string().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
            let launch = Launch {
                command: Unattended::new(*vendor, judge.model.as_deref(), &prompt)?
                    .under(self.veil.wrapper()?),
                vendor: Some(*vendor),
                folder: folder.path(),
                budget: BUDGET,
                transcript: &run.folder.join(format!("transcripts/judge-{name}.jsonl")),
            };
            let (result, reply) = launch.attend(&AtomicBool::new(false))?;
            interrupt::check()?;
            if let Some(fault) = result.fault(judge) {
                return Err(Failure::new(
                    format!("the judge {judge} stopped: {fault}"),
                    "The same command goes on from here.",
                ));
            }
            let judgement =
                Judgement { marks: Marks::find(&reply), reply, cli_version: version.clone(), result };
            given.by_judge.insert(judge.clone(), judgement);
            given.scripted = run.manifest.scripted;
            stored::write(&run.folder.join(JUDGEMENTS), given)?;
        }
        Ok(())
    }
}
