//! Reads a fleet's plan. Whatever the board would refuse later is refused here, with its line.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::io::Read;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use mountd::AgentName;
use serde::Deserialize;
use toml::Spanned;

use super::plan::{Engine, Limits, Plan, Planned, Settled};
use crate::board::Board;
use crate::event::{Id, Reference, Spec, Terms};
use crate::failure::{Failure, Result};
use crate::path::{Pattern, RoomPath, Target};
use crate::vendors;

/// A plan is read whole, and a wrong path may name a file of any size.
const LARGEST_BYTES: u64 = 16 << 20;
/// With a task's id, it must fit into an agent's name.
const LONGEST_ENGINE_NAME: usize = 16;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PlanFile {
    goal: Spanned<String>,
    #[serde(default)]
    limits: Limits,
    #[serde(default, alias = "engines")]
    engine: Vec<Spanned<EngineTable>>,
    #[serde(default, alias = "contracts")]
    contract: Vec<Spanned<ContractTable>>,
    #[serde(default, alias = "tasks")]
    task: Vec<Spanned<TaskTable>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EngineTable {
    cli: Spanned<Id>,
    name: Option<Id>,
    model: Option<String>,
    provider: Option<Id>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ContractTable {
    name: Id,
    body: String,
    reason: String,
    #[serde(default)]
    paths: Vec<Spanned<PathBuf>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TaskTable {
    id: Id,
    title: String,
    #[serde(default)]
    description: String,
    kind: Option<Id>,
    #[serde(default)]
    depends_on: Vec<Spanned<Id>>,
    #[serde(default)]
    paths: Vec<Spanned<PathBuf>>,
    #[serde(default)]
    contracts: Vec<Reference>,
    gate: Option<String>,
    gate_seconds: Option<u32>,
    engine: Option<Spanned<Id>>,
    #[serde(default)]
    worktree: bool,
}

impl Plan {
    pub fn read(path: &Path) -> Result<Self> {
        let mut text = String::new();
        let read =
            std::fs::File::open(path).and_then(|file| file.take(LARGEST_BYTES + 1).read_to_string(&mut text));
        let fix = format!("Give a TOML file in UTF-8, of at most {} MiB.", LARGEST_BYTES >> 20);
        match read {
            Err(error) => Err(Failure::new(format!("cannot read {}: {error}", path.display()), fix)),
            Ok(length) if length as u64 > LARGEST_BYTES => {
                Err(Failure::new(format!("{} is too large", path.display()), fix))
            }
            // A gate of several lines must not hand carriage returns to the shell.
            Ok(_) => Source::new(path, &text.replace("\r\n", "\n")).plan(),
        }
    }
}

struct Source<'a> {
    path: &'a Path,
    text: &'a str,
    line_ends: Vec<usize>,
}

impl<'a> Source<'a> {
    fn new(path: &'a Path, text: &'a str) -> Self {
        Self { path, text, line_ends: text.match_indices('\n').map(|(at, _)| at).collect() }
    }

    fn line(&self, span: Range<usize>) -> usize {
        self.line_ends.partition_point(|&end| end < span.start) + 1
    }

    fn at(&self, span: Range<usize>) -> impl Fn(Failure) -> Failure {
        let place = format!("{}:{}", self.path.display(), self.line(span));
        move |failure| failure.within(&place)
    }

    fn refuse<T>(&self, span: Range<usize>, cause: impl Display, fix: &str) -> Result<T> {
        Err(self.at(span)(Failure::new(cause, fix)))
    }

    fn plan(&self) -> Result<Plan> {
        let file: PlanFile = toml::from_str(self.text).or_else(|error| {
            let span = error.span().unwrap_or_default();
            // Escaped, so that an invisible character shows.
            let line = self.text.lines().nth(self.line(span.clone()) - 1).unwrap_or_default();
            let start: String = line.trim_start_matches(' ').chars().take(60).collect();
            self.refuse(span, error.message().trim_end(), &format!("The line begins {start:?}."))
        })?;
        let engines = self.engines(file.engine)?;
        // A board of its own tries every step that the real one will be asked to take.
        let user: AgentName = "user".parse().map_err(Failure::internal)?;
        let (_, mut board) =
            Board::open(&user, file.goal.get_ref().clone()).map_err(self.at(file.goal.span()))?;
        let mut contracts = Vec::new();
        for table in file.contract {
            let span = table.span();
            let ContractTable { name, body, reason, paths } = table.into_inner();
            if board.contracts.contains_key(&name) {
                return self.refuse(
                    span,
                    format!("there is a contract {name} already"),
                    "Choose another name.",
                );
            }
            let contract = Settled { name, terms: Terms { body, paths: self.patterns(paths)? }, reason };
            for step in contract.steps() {
                board.take(&board.negotiate(&user, step).map_err(self.at(span.clone()))?);
            }
            contracts.push(contract);
        }
        let tasks = self.tasks(file.task, &engines, &mut board)?;
        Ok(Plan { goal: file.goal.into_inner(), limits: file.limits, engines, contracts, tasks })
    }

    fn engines(&self, tables: Vec<Spanned<EngineTable>>) -> Result<Vec<Engine>> {
        let mut engines: Vec<Engine> = Vec::new();
        let first = tables.first().map(Spanned::span).unwrap_or_default();
        for table in tables {
            let span = table.span();
            let EngineTable { cli, name, model, provider } = table.into_inner();
            let vendor =
                vendors::named(&cli.get_ref().as_str().to_lowercase()).map_err(self.at(cli.span()))?;
            let cli: Id = vendor.name().parse().map_err(Failure::internal)?;
            let engine = Engine {
                name: name.unwrap_or(cli.clone()),
                vendor,
                model,
                provider: provider.unwrap_or(cli),
            };
            let name = engine.name.as_str();
            if name.contains('.') || name == "review" || name.chars().count() > LONGEST_ENGINE_NAME {
                let fix =
                    format!("Use up to {LONGEST_ENGINE_NAME} characters, no dot, and not the word review.");
                return self.refuse(span, format!("{name} cannot name an engine"), &fix);
            }
            if engine.model.as_ref().is_some_and(|model| {
                !(1..=100).contains(&model.trim().len()) || model.contains(char::is_control)
            }) {
                return self.refuse(
                    span,
                    "the model's name is empty or no name",
                    "Leave it out for the CLI's default.",
                );
            }
            if engines.iter().any(|other| other.name == engine.name || other.label() == engine.label()) {
                return self.refuse(
                    span,
                    format!("engine {name} repeats an earlier one"),
                    "Give it a name and a model of its own.",
                );
            }
            engines.push(engine);
        }
        if engines.len() < 2 {
            return self.refuse(
                first,
                "a fleet needs two engines, so that one reviews the other",
                "Add an [[engine]].",
            );
        }
        Ok(engines)
    }

    /// In the order in which the board takes them.
    fn tasks(
        &self,
        tables: Vec<Spanned<TaskTable>>,
        engines: &[Engine],
        board: &mut Board,
    ) -> Result<Vec<Planned>> {
        if tables.is_empty() {
            return self.refuse(0..0, "the plan has no task", "Add a [[task]] with an id and a title.");
        }
        let ids: HashSet<Id> = tables.iter().map(|table| table.get_ref().id.clone()).collect();
        let mut tasks = Vec::new();
        let mut spans = Vec::new();
        for table in tables {
            let span = table.span();
            let task = table.into_inner();
            if let Some(unknown) = task.depends_on.iter().find(|id| !ids.contains(id.get_ref())) {
                return self.refuse(
                    unknown.span(),
                    format!("the plan has no task {unknown}"),
                    "Check its spelling and letter case.",
                );
            }
            if let Some(unknown) = task
                .engine
                .as_ref()
                .filter(|name| engines.iter().all(|engine| engine.name != *name.get_ref()))
            {
                return self.refuse(
                    unknown.span(),
                    format!("the plan has no engine {unknown}"),
                    "Name one of its [[engine]] tables.",
                );
            }
            let TaskTable { id, title, description, kind, contracts, gate, gate_seconds, .. } = task;
            let depends_on = task.depends_on.into_iter().map(Spanned::into_inner).collect();
            let paths = self.patterns(task.paths)?;
            let spec = Spec {
                title,
                description,
                kind,
                depends_on,
                paths,
                contracts,
                gate,
                gate_seconds,
                is_confined: false,
            };
            let engine = task.engine.map(Spanned::into_inner);
            tasks.push(Planned {
                id,
                spec,
                engine,
                has_worktree: task.worktree,
                wave: 0,
                line: self.line(span.clone()),
            });
            spans.push(span);
        }
        let posted = board.post(&board.opened.by, tasks.iter().map(Planned::new_task).collect());
        for event in posted.map_err(|(at, refusal)| self.at(spans[at].clone())(refusal))? {
            board.take(&event);
        }
        let mut waves = HashMap::new();
        for task in board.tasks.iter() {
            let last = task.spec.depends_on.iter().filter_map(|id| waves.get(id)).max();
            waves.insert(&task.id, last.unwrap_or(&0) + 1);
        }
        tasks.iter_mut().for_each(|task| task.wave = waves[&task.id]);
        tasks.sort_by_key(|task| task.wave);
        Ok(tasks)
    }

    fn patterns(&self, paths: Vec<Spanned<PathBuf>>) -> Result<Vec<Pattern>> {
        let pattern = |given: Spanned<PathBuf>| {
            let span = given.span();
            let path = given.into_inner();
            let bytes = path.as_os_str().as_encoded_bytes();
            let leaves =
                path.components().any(|part| !matches!(part, Component::Normal(_) | Component::CurDir));
            if leaves || bytes.is_empty() || bytes.contains(&b'\\') || bytes.contains(&0) {
                return self.refuse(
                    span,
                    format!("{path:?} is no path within the project"),
                    "Start at its top, as in src/db/.",
                );
            }
            let is_folder = if bytes.ends_with(b"/") { Some(true) } else { None };
            let target = Target { path: RoomPath::new(&path), is_folder };
            Pattern::new(target).map_err(self.at(span))
        };
        paths.into_iter().map(pattern).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEAD: &str = "goal = 'g'\n[[engine]]\ncli = 'claude'\n[[engine]]\ncli = 'Codex'\n[[task]]\nid = 'a'\ntitle = 'A'\n";

    fn read(text: &str) -> Result<Plan> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        Plan::read(file.path())
    }

    #[test]
    fn a_fault_is_refused_with_its_line() {
        for (rest, refusal) in [
            ("titel = 'x'", ":9: unknown field `titel`"),
            ("gate = 'x", ":9: "),
            ("depends_on = [\n'ghost']", ":10: the plan has no task ghost"),
            (
                "depends_on = ['b']\n[[task]]\nid = 'b'\ntitle = 'B'\ndepends_on = ['a']",
                ":6: the dependencies form a cycle: a needs b needs a",
            ),
            ("[[task]]\nid = 'A'\ntitle = 'B'", ":9: there is a task a already"),
            ("paths = ['../x']", ":9: \"../x\" is no path within"),
            ("engine = 'gemini'", ":9: the plan has no engine gemini"),
            ("contracts = ['api']", ":6: there is no contract api"),
            ("[limits]\nagents = 0", ":10: "),
            ("[limits]\ntime = 'soon'", ":10: \"soon\" is no time"),
            ("[[engine]]\ncli = 'clippy'", ":10: \"clippy\" is no known CLI"),
            ("[[engine]]\ncli = 'claude'\nname = 'twin'", ":9: engine twin repeats"),
        ] {
            let message = read(&format!("{HEAD}{rest}")).err().unwrap().to_string();
            assert!(message.contains(refusal), "{message}");
        }
    }

    #[test]
    fn a_plan_saved_on_windows_reads_the_same() {
        let text =
            format!("{HEAD}depends_on = ['b']\ngate = '''\none\ntwo'''\n\n[[task]]\nid = 'b'\ntitle = 'B'\n");
        let plan = read(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
        let tasks = plan.tasks.iter().map(|task| (task.id.as_str(), task.wave, task.spec.gate.as_deref()));
        assert_eq!(Vec::from_iter(tasks), [("b", 1, None), ("a", 2, Some("one\ntwo"))]);
    }
}
