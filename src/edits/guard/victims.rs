//! Whose uncommitted work some files hold.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use mountd::AgentName;

use super::threat::Reach;
use super::unrecorded;
use crate::edits::git::index::Index;
use crate::edits::git::status::Status;
use crate::edits::git::tree::{Entry, Tree};
use crate::edits::share::{Project, Share};
use crate::failure::Result;
use crate::protocol::commits::{CommitQuestion, Past, Work};

/// Each costs a few runs of git. Past this many, only teammates who are not named yet are looked for.
const MOST_FILES: usize = 5;

#[derive(Default)]
pub struct Victims {
    pub agents: BTreeSet<AgentName>,
    /// The first few.
    pub files: BTreeSet<PathBuf>,
}

struct Search<'a> {
    project: &'a Project<'a>,
    head: Tree,
    /// Only where the command takes nothing but what is staged.
    staged: Option<Tree>,
    until: u64,
}

/// Those other than `me` who have work in these files that is within `reach`.
pub fn victims(
    project: &Project,
    me: &AgentName,
    files: &BTreeMap<PathBuf, Status>,
    reach: Reach,
) -> Result<Victims> {
    let mut pasts = project.pasts(&Vec::from_iter(files.keys().map(PathBuf::as_path)))?;
    let mut victims = recorded_victims(project, me, files, &pasts, reach)?;
    // The working file tells nothing of what is staged if the two differ.
    pasts.retain(|path, _| reach != Reach::Staged || !files[path].is_unstaged);
    if victims.agents.is_empty()
        && let Some((agent, path)) = unrecorded::first_victim(project, me, &pasts)?
    {
        victims.agents.insert(agent);
        victims.files.insert(path);
    }
    Ok(victims)
}

fn recorded_victims(
    project: &Project,
    me: &AgentName,
    files: &BTreeMap<PathBuf, Status>,
    pasts: &BTreeMap<PathBuf, Past>,
    reach: Reach,
) -> Result<Victims> {
    let mut victims = Victims::default();
    let is_teammate = |agent: &&AgentName| *agent != me && (agent.is_user() || !agent.is_reserved());
    if !pasts.values().flat_map(Past::hands).any(|hand| is_teammate(&hand)) {
        return Ok(victims);
    }
    let repository = project.repository();
    let search = Search {
        project,
        head: repository.tree(repository.head().as_deref())?,
        staged: if reach == Reach::Staged { Some(Index::copy(repository)?.entries()?) } else { None },
        until: project.ask::<Work>(CommitQuestion::WorkSoFar { agents: Vec::new() })?.until,
    };
    for (path, past) in pasts {
        for agent in BTreeSet::from_iter(past.hands().filter(is_teammate)) {
            let is_of_interest = victims.files.len() < MOST_FILES || !victims.agents.contains(agent);
            if is_of_interest && search.has_work(agent, path, past, files[path])? {
                victims.agents.insert(agent.clone());
                victims.files.insert(path.clone());
            }
        }
    }
    Ok(victims)
}

impl Search<'_> {
    fn has_work(&self, agent: &AgentName, path: &Path, past: &Past, status: Status) -> Result<bool> {
        let repository = self.project.repository();
        let old = self.head.get(path);
        if self.has_renamed(agent, path, past) || has_changed_mode(agent, past, old) {
            return Ok(true);
        }
        let mut earlier = past.earlier_names.iter().map(|(name, _)| repository.in_repository(name));
        let old = old.or_else(|| earlier.find_map(|name| self.head.get(&name)));
        let work = Work { agents: vec![agent.clone()], until: self.until };
        let theirs = match self.project.share(path, past, old, &work) {
            Ok(Share::Nothing) => return Ok(false),
            Ok(Share::Text(text)) => text,
            Ok(Share::Whole) => std::fs::read(repository.on_disk(path)).unwrap_or_default(),
            // Edits that cannot be taken apart are there all the same.
            Ok(Share::Deleted) | Err(_) => return Ok(true),
        };
        let Some(staged) = self.staged.as_ref().filter(|_| status.is_unstaged) else { return Ok(true) };
        let blob = |entry: Option<&Entry>| entry.map_or(Ok(Vec::new()), |entry| repository.blob(entry));
        Ok(change_a_line_alike(&blob(old)?, &theirs, &blob(staged.get(path))?))
    }

    fn has_renamed(&self, agent: &AgentName, path: &Path, past: &Past) -> bool {
        let is_theirs = |(_, renamer): &(_, AgentName)| renamer == agent;
        if self.head.contains_key(path) {
            !self.project.repository().has_file(path) && past.renamed_to.as_ref().is_some_and(is_theirs)
        } else {
            past.earlier_names.iter().any(is_theirs)
        }
    }
}

fn has_changed_mode(agent: &AgentName, past: &Past, old: Option<&Entry>) -> bool {
    let was_executable = old.map(|old| old.mode == crate::edits::git::tree::Mode::Executable);
    let change = past.provenance.mode_change.as_ref();
    change.is_some_and(|(changer, is_executable)| changer == agent && was_executable == Some(!is_executable))
}

/// Whether two texts both add some line with words to `old`, or both remove one.
fn change_a_line_alike(old: &[u8], one: &[u8], other: &[u8]) -> bool {
    let mut counts: HashMap<&[u8], [usize; 3]> = HashMap::new();
    for (side, text) in [old, one, other].into_iter().enumerate() {
        let lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        for line in lines.filter(|line| line.iter().any(|byte| !byte.is_ascii_punctuation())) {
            counts.entry(line).or_default()[side] += 1;
        }
    }
    counts.into_values().any(|[old, one, other]| one != old && one.cmp(&old) == other.cmp(&old))
}
