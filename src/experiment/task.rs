//! What a team is asked to build, and how the result is tested.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::bundle;
use super::stored::{self, Version};
use super::tree::Tree;
use crate::failure::{Failure, Result};
use crate::system::budget::Budget;
use crate::system::scratch::scratch;

/// Where a run's folder keeps its copy of the task.
pub const COPY_IN_RUN: &str = "task/task.json";
const FIX: &str = "docs/tasks.md describes the format.";

pub struct Task {
    pub name: String,
    pub specification: String,
    pub starter: Tree,
    /// The starter with the reference laid over it.
    pub solution: Tree,
    pub hidden: Tree,
    pub hidden_tests: NonZeroU32,
    pub budget: Budget,
    pub commands: Commands,
    /// Where on this machine an agent could find the hidden tests or the reference.
    pub secrets: Vec<PathBuf>,
}

/// Shell commands that run at the top of the project.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Commands {
    pub setup: Option<String>,
    pub build: Option<String>,
    pub test: Option<String>,
    pub hidden: String,
    #[serde(default = "default_limit")]
    pub limit: Budget,
}

fn default_limit() -> Budget {
    Budget::minutes(5)
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a task, which is a JSON object")]
struct TaskFile {
    version: Version,
    specification: Paths,
    starter: PathBuf,
    reference: Paths,
    hidden: Paths,
    hidden_tests: NonZeroU32,
    budget: Budget,
    commands: Commands,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a path or a list of paths")]
enum Paths {
    One(PathBuf),
    Several(Vec<PathBuf>),
}

impl Paths {
    fn list(&self) -> &[PathBuf] {
        match self {
            Self::One(path) => std::slice::from_ref(path),
            Self::Several(paths) => paths,
        }
    }
}

/// Whether this is a run's folder, with a copy of hidden tests in it.
pub fn holds_task(folder: &Path) -> bool {
    folder.join(COPY_IN_RUN).is_file()
}

impl Task {
    /// The task in a file, or else the bundled one of that path or name.
    pub fn find(given: &Path) -> Result<Self> {
        if given.is_file() {
            return Self::read(given);
        }
        let bundled = bundle::task(given).ok_or_else(|| {
            let choices = bundle::tasks().collect::<Vec<_>>().join(", ");
            Failure::new(
                format!("there is no task file {}", given.display()),
                format!("The bundled ones are {choices}."),
            )
        })?;
        let unpacked = scratch()?;
        bundle::tree().write(unpacked.path())?;
        Ok(Self { secrets: Vec::new(), ..Self::read(&unpacked.path().join(bundled))? })
    }

    pub fn read(path: &Path) -> Result<Self> {
        let file: TaskFile = stored::read(path, FIX)?;
        let faulty = |cause: &str| Failure::new(format!("in {}, {cause}", path.display()), FIX);
        let locate = |field: &str, parts: &[PathBuf]| -> Result<Vec<PathBuf>> {
            let real = |part: &PathBuf| {
                let cause =
                    |error| format!("`{field}` names {}, from the task's folder: {error}", part.display());
                path.with_file_name(part).canonicalize().map_err(|error| faulty(&cause(error)))
            };
            parts.iter().map(real).collect()
        };
        let references = locate("reference", file.reference.list())?;
        let tests = locate("hidden", file.hidden.list())?;
        let starter = locate("starter", &[file.starter])?.remove(0);
        let mut secrets = [references.as_slice(), &tests].concat();
        if secrets.iter().any(|secret| starter.starts_with(secret)) {
            return Err(faulty("the starter lies in the reference or the hidden tests"));
        }
        let layered = |folders: &[PathBuf]| -> Result<Tree> {
            folders.iter().try_fold(Tree::default(), |tree, folder| Ok(tree.under(&Tree::read(folder)?)))
        };
        // A task and its runs may be kept in the repository that is its starter.
        let unwanted = secrets.clone();
        let keep = move |path: &Path| unwanted.iter().all(|secret| secret != path) && !holds_task(path);
        let starter = Tree::read_where(&starter, keep)?;
        let texts = locate("specification", file.specification.list())?
            .into_iter()
            .map(|path| stored::read_text(&path));
        let specification = texts.collect::<Result<Vec<_>>>()?.join("\n").replace("\r\n", "\n");
        let solution = starter.clone().under(&layered(&references)?);
        let hidden = layered(&tests)?;
        let voids = [
            (specification.trim().is_empty(), "the specification is empty"),
            (solution == starter, "the reference changes nothing in the starter"),
            (hidden == Tree::default(), "the hidden tests have no files"),
            (file.commands.hidden.trim().is_empty(), "the command `hidden` is empty"),
        ];
        if let Some((_, cause)) = voids.into_iter().find(|&(is_void, _)| is_void) {
            return Err(faulty(cause));
        }
        let history =
            |secret: &PathBuf| secret.ancestors().map(|above| above.join(".git")).find(|git| git.is_dir());
        secrets.extend(secrets.iter().filter_map(history).collect::<Vec<_>>());
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let TaskFile { hidden_tests, budget, commands, .. } = file;
        Ok(Self { name, specification, starter, solution, hidden, hidden_tests, budget, commands, secrets })
    }

    /// Writes a copy that needs nothing outside the folder of `path`.
    pub fn save(&self, path: &Path) -> Result<()> {
        let changes = self.starter.differences(&self.solution);
        let reference: Tree =
            changes.filter_map(|change| Some((change.path, change.after?.clone()))).collect();
        for (name, tree) in [("starter", &self.starter), ("reference", &reference), ("hidden", &self.hidden)]
        {
            tree.write(&path.with_file_name(name))?;
        }
        stored::write_bytes(&path.with_file_name("specification.md"), &self.specification)?;
        let file = TaskFile {
            version: Version,
            specification: Paths::One("specification.md".into()),
            starter: "starter".into(),
            reference: Paths::One("reference".into()),
            hidden: Paths::One("hidden".into()),
            hidden_tests: self.hidden_tests,
            budget: self.budget,
            commands: self.commands.clone(),
        };
        stored::write(path, &file)
    }

    /// Differs between tasks whose results must not be pooled.
    pub fn digest(&self) -> Result<Uuid> {
        let settings = serde_json::to_vec(&(&self.specification, self.hidden_tests, &self.commands))?;
        let entries = [&self.starter, &self.solution, &self.hidden].into_iter().flat_map(Tree::entries);
        let parts = entries.flat_map(|(path, entry)| [path.as_os_str().as_encoded_bytes(), entry.bytes()]);
        Ok(parts.fold(Uuid::new_v5(&Uuid::nil(), &settings), |digest, part| Uuid::new_v5(&digest, part)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bundled_task_is_the_one_in_the_source_and_survives_being_saved() {
        assert_eq!(bundle::tasks().count(), 4);
        for path in bundle::tasks().map(Path::new) {
            let bundled = Task::find(path.file_stem().unwrap().as_ref()).unwrap();
            let folder = scratch().unwrap();
            bundled.save(&folder.path().join("task.json")).unwrap();
            for copy in [Path::new(env!("CARGO_MANIFEST_DIR")).join(path), folder.path().join("task.json")] {
                assert_eq!(Task::read(&copy).unwrap().digest().unwrap(), bundled.digest().unwrap());
            }
        }
    }
}
