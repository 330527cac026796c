//! Works out what a pull makes of each working file, before any of them changes.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use mountd::Content;
use tempfile::TempDir;

use super::returned::Returned;
use super::step::{Action, Stamp, Step};
use crate::edits::git::conversion::{usual_line_end, with_line_ends};
use crate::edits::git::index::Index;
use crate::edits::git::merge::{Merged, Sides};
use crate::edits::git::repository::Repository;
use crate::edits::git::tree::{Changes, Entry, Mode, Tree, listing, path_of, records};
use crate::edits::share::Project;
use crate::failure::Result;
use crate::protocol::commits::Past;
use crate::system::interrupt;
use crate::system::scratch::scratch;
use crate::text::listed;

/// What differs between HEAD and the commit to which it moves.
pub struct Incoming<'a> {
    pub head: Option<&'a str>,
    pub next: &'a str,
    /// What HEAD has at the paths that change.
    pub before: Tree,
    pub changes: Changes,
}

/// The paths in it are as messages name them.
#[derive(Default)]
pub struct Report {
    pub updated: Vec<String>,
    pub merged: Vec<String>,
    pub conflicts: Vec<String>,
    pub came_back: Vec<String>,
    pub warnings: Vec<String>,
    /// The conflicts again, each with who has worked there.
    pub disputes: Vec<String>,
    /// Where upstream has a file, and the room a folder or the other way round. No marker can show that.
    pub obstacles: Vec<String>,
}

pub struct Plan {
    /// The deletions come first, since a folder may take a file's place.
    pub steps: Vec<Step>,
    pub report: Report,
    /// Holds the files that the steps put in place.
    pub _sources: TempDir,
}

/// A file that upstream has added or changed.
struct Arrival<'a> {
    path: &'a Path,
    new: &'a Entry,
    /// What HEAD has, under this name or the one that upstream has changed.
    old: Option<&'a Entry>,
    /// Where the working file is now, and where it is to be.
    working: PathBuf,
    destination: PathBuf,
}

struct Planner<'a> {
    project: &'a Project<'a>,
    repository: &'a Repository,
    incoming: &'a Incoming<'a>,
    returned: Returned<'a>,
    stamps: BTreeMap<&'a Path, Stamp>,
    /// The paths at which the working file is not what HEAD has.
    dirty: BTreeSet<PathBuf>,
    sources: TempDir,
    deleted: BTreeSet<&'a Path>,
    steps: Vec<Step>,
    report: Report,
}

impl Plan {
    /// `index` is the one that goes with the next commit.
    pub fn of(project: &Project, incoming: &Incoming, index: &Index) -> Result<Self> {
        let repository = project.repository();
        let mut report = Report::default();
        let paths = paths_to_check_out(repository, incoming, index, &mut report)?;
        let stamps = paths.iter().map(|&path| (path, Stamp::of(&repository.on_disk(path)))).collect();
        let mut planner = Planner {
            project,
            repository,
            incoming,
            returned: Returned::new(project, incoming.head, incoming.next)?,
            stamps,
            dirty: dirty_paths(repository, incoming, &paths)?,
            sources: check_out(repository, incoming, &paths)?,
            deleted: BTreeSet::new(),
            steps: Vec::new(),
            report,
        };
        let renames = planner.renames_to_follow()?;
        for &path in &paths {
            if incoming.changes[path].is_none() && !renames.values().any(|old| old == path) {
                planner.plan_deletion(path)?;
            }
        }
        for &path in &paths {
            interrupt::check()?;
            if let Some(new) = &incoming.changes[path] {
                planner.plan_arrival(path, new, renames.get(path).map_or(path, PathBuf::as_path))?;
            }
        }
        planner.report.came_back = planner.returned.into_branches();
        Ok(Self { steps: planner.steps, report: planner.report, _sources: planner.sources })
    }
}

impl<'a> Planner<'a> {
    /// For each file that upstream has renamed and the room has changed, its old name.
    fn renames_to_follow(&self) -> Result<BTreeMap<PathBuf, PathBuf>> {
        let mut renames = BTreeMap::new();
        let Some(head) = self.incoming.head else { return Ok(renames) };
        let git = self.repository.git();
        let listing = git.run(&[
            &"diff-tree",
            &"-r",
            &"-z",
            &"-M",
            &"--name-status",
            &"--diff-filter=R",
            &head,
            &self.incoming.next,
        ])?;
        for rename in Vec::from_iter(records(&listing).map(path_of)).chunks_exact(3) {
            if let [_, old, new] = rename
                && self.dirty.contains(old)
                && self.stamps.contains_key(new.as_path())
                && self.repository.has_file(old) != self.repository.has_file(new)
            {
                renames.insert(new.clone(), old.clone());
            }
        }
        Ok(renames)
    }

    fn plan_deletion(&mut self, path: &'a Path) -> Result<()> {
        if !self.repository.has_file(path) {
            return Ok(());
        }
        if self.dirty.contains(path) {
            return self.note_conflict(path);
        }
        self.steps.push(Step {
            path: self.repository.on_disk(path),
            stamp: self.stamps[path],
            action: Action::Delete,
        });
        self.deleted.insert(path);
        self.report.updated.push(self.repository.shown(path));
        Ok(())
    }

    fn plan_arrival(&mut self, path: &Path, new: &Entry, old_path: &Path) -> Result<()> {
        let old = self.incoming.before.get(old_path);
        let mut arrival = Arrival { path, new, old, working: path.into(), destination: path.into() };
        if self.is_blocked(path) {
            self.report.obstacles.push(self.repository.shown(path));
            return Ok(());
        }
        if self.repository.has_file(old_path) {
            arrival.working = old_path.into();
            if !self.dirty.contains(old_path) && !self.is_taken_back(&arrival)? {
                self.update(&arrival);
                return Ok(());
            }
        }
        if self.repository.has_file(&arrival.working) && !self.is_below_deleted(path) {
            return self.plan_merge(&arrival);
        }

        let past = self.past(path)?;
        if let Some((name, _)) = &past.renamed_to
            && let name = self.repository.in_repository(name)
            && past.provenance.writers.is_empty()
            && self.repository.has_file(&name)
            && !self.incoming.changes.contains_key(&name)
        {
            // Upstream's changes follow the file to the name that it has in the room.
            return self.plan_merge(&Arrival { working: name.clone(), destination: name, ..arrival });
        }
        if self.returned.is_superseded(path, &past, new)? {
            return Ok(());
        }
        if old.is_some() {
            return self.note_conflict(path);
        }
        self.update(&arrival);
        Ok(())
    }

    /// Whether a file is as in HEAD only because the room has taken back the work that now returns from a branch.
    fn is_taken_back(&mut self, arrival: &Arrival) -> Result<bool> {
        if !self.returned.is_any_pending() {
            return Ok(false);
        }
        let past = self.past(&arrival.working)?;
        if past.provenance.writers.is_empty() {
            return Ok(false);
        }
        let working = read(&self.repository.on_disk(&arrival.working))?;
        let (Content::Text(ours), Content::Text(theirs)) =
            (working, read(&self.sources.path().join(arrival.path))?)
        else {
            return self.returned.is_superseded(arrival.path, &past, arrival.new);
        };
        let sides = Sides { base: Some(&ours[..]), ours: Some(&ours), theirs: Some(&theirs) };
        Ok(self.returned.base(&arrival.working, &past, sides).is_some_and(|base| base != ours))
    }

    /// Both upstream and the room have changed the file.
    fn plan_merge(&mut self, arrival: &Arrival) -> Result<()> {
        let source = self.sources.path().join(arrival.path);
        let stamp = self.stamp(&arrival.working);
        let working = read(&self.repository.on_disk(&arrival.working))?;
        let upstream = read(&source)?;
        let past = self.past(&arrival.working)?;
        let base = self.project.working_form(&arrival.working, arrival.old)?;

        let text = match (&base, &working, &upstream) {
            (Content::Text(_) | Content::Absent, Content::Text(ours), Content::Text(theirs)) => self.merge(
                arrival,
                &past,
                Sides { base: base.bytes(), ours: Some(ours), theirs: Some(theirs) },
            )?,
            _ if self.has_same_content(arrival, &working, &upstream)? => return Ok(()),
            _ if self.returned.is_superseded(arrival.path, &past, arrival.new)? => return Ok(()),
            _ => return self.note_conflict(&arrival.working),
        };
        let changes_mode = arrival.old.is_some_and(|old| old.mode != arrival.new.mode);
        if working.bytes() != Some(&text) || changes_mode || arrival.working != arrival.destination {
            fs::write(&source, text)?;
            self.put(arrival, stamp);
            self.report.merged.push(self.repository.shown(&arrival.destination));
        }
        Ok(())
    }

    /// A conflict is noted, and marked in the text.
    fn merge(&mut self, arrival: &Arrival, past: &Past, sides: Sides<Option<&[u8]>>) -> Result<Vec<u8>> {
        let ours = sides.ours.unwrap_or_default();
        let end = usual_line_end(ours);
        let converts = self.repository.conversion(arrival.path)?.changes_line_ends;
        // Where git converts line ends, the working file may have other ones than a checkout.
        let like_ours = |text: &[u8]| {
            if converts && usual_line_end(text) != end { with_line_ends(text, end) } else { text.into() }
        };
        let theirs = like_ours(sides.theirs.unwrap_or_default());
        let base = self.returned.base(&arrival.working, past, Sides { theirs: Some(&theirs), ..sides });
        let is_new_on_both_sides = base.is_none();
        let base = like_ours(&base.unwrap_or_default());

        let merged = self.repository.merge_texts(Sides { base: &base, ours, theirs: &theirs })?;
        let shown = self.repository.shown(&arrival.destination);
        match merged {
            Merged::Clean(text) => Ok(text),
            Merged::Woven(text) => {
                let what = if is_new_on_both_sides {
                    "upstream has created it too"
                } else {
                    "upstream's changes adjoin uncommitted ones"
                };
                self.report.warnings.push(format!("look over {shown}: {what}, and both were kept."));
                Ok(text)
            }
            Merged::Conflict(text) => {
                self.note_conflict(&arrival.working)?;
                Ok(text)
            }
        }
    }

    /// For what does not merge. Of a very large file, only git has seen the bytes.
    fn has_same_content(&self, arrival: &Arrival, working: &Content, upstream: &Content) -> Result<bool> {
        if arrival.working != arrival.destination {
            return Ok(false);
        }
        if *working == Content::Unkept {
            return Ok(
                self.repository.word(&[&"hash-object", &"--", &arrival.working], &[])? == arrival.new.id
            );
        }
        Ok(working == upstream)
    }

    /// The working file becomes upstream's.
    fn update(&mut self, arrival: &Arrival) {
        self.put(arrival, self.stamp(&arrival.working));
        self.report.updated.push(self.repository.shown(arrival.path));
    }

    fn put(&mut self, arrival: &Arrival, stamp: Stamp) {
        let action = Action::Put {
            source: self.sources.path().join(arrival.path),
            at: self.repository.on_disk(&arrival.destination),
            changes_mode: arrival.old.is_some_and(|old| old.mode != arrival.new.mode),
        };
        let stamp = if self.is_below_deleted(&arrival.working) { Stamp::ABSENT } else { stamp };
        self.steps.push(Step { path: self.repository.on_disk(&arrival.working), stamp, action });
    }

    /// From before the file was compared with HEAD, if it was.
    fn stamp(&self, path: &Path) -> Stamp {
        self.stamps.get(path).copied().unwrap_or_else(|| Stamp::of(&self.repository.on_disk(path)))
    }

    fn past(&self, path: &Path) -> Result<Past> {
        Ok(self.project.pasts(&[path])?.remove(path).unwrap_or_default())
    }

    fn note_conflict(&mut self, path: &Path) -> Result<()> {
        let shown = self.repository.shown(path);
        let past = self.past(path)?;
        let hands = Vec::from_iter(BTreeSet::from_iter(past.hands()));
        let who = if hands.is_empty() { String::new() } else { format!(" ({})", listed(&hands, 5)) };
        self.report.disputes.push(format!("{shown}{who}"));
        self.report.conflicts.push(shown);
        Ok(())
    }

    /// Whether the path now leads through a link that is about to go.
    fn is_below_deleted(&self, path: &Path) -> bool {
        path.ancestors().skip(1).any(|folder| self.deleted.contains(folder))
    }

    /// Whether a file or link stays where the path needs a folder, or a folder with files stays at it.
    fn is_blocked(&self, path: &Path) -> bool {
        if self.is_below_deleted(path) {
            return false;
        }
        path.ancestors().skip(1).any(|folder| self.repository.has_file(folder))
            || (!self.repository.has_file(path) && self.keeps_files(path))
    }

    fn keeps_files(&self, path: &Path) -> bool {
        if self.repository.has_file(path) {
            return !self.deleted.contains(path);
        }
        let inside = fs::read_dir(self.repository.on_disk(path)).into_iter().flatten().flatten();
        inside.into_iter().any(|entry| self.keeps_files(&path.join(entry.file_name())))
    }
}

/// Those of the changed paths that have working files: no submodules, and nothing outside a sparse checkout.
fn paths_to_check_out<'a>(
    repository: &Repository,
    incoming: &'a Incoming,
    index: &Index,
    report: &mut Report,
) -> Result<Vec<&'a Path>> {
    let skipped = BTreeSet::from_iter(index.skipped()?);
    let mut paths = Vec::new();
    for (path, new) in &incoming.changes {
        if new.iter().chain(incoming.before.get(path)).any(|entry| entry.mode == Mode::Submodule) {
            let shown = repository.shown(path);
            report.warnings.push(format!(
                "the submodule {shown} has changed. `git submodule update --init` checks it out."
            ));
        } else if !skipped.contains(path) || repository.has_file(path) {
            paths.push(path.as_path());
        }
    }
    Ok(paths)
}

fn dirty_paths(repository: &Repository, incoming: &Incoming, paths: &[&Path]) -> Result<BTreeSet<PathBuf>> {
    let (known, added): (Vec<&Path>, Vec<&Path>) =
        paths.iter().partition(|&&path| incoming.before.contains_key(path));
    let index = Index::of(repository, None)?;
    index
        .change(&known.into_iter().map(|path| (path.into(), incoming.before.get(path).cloned())).collect())?;
    let mut dirty = BTreeSet::from_iter(index.modified()?);
    dirty.extend(added.into_iter().filter(|path| repository.has_file(path)).map(PathBuf::from));
    Ok(dirty)
}

/// A folder with upstream's files as git checks them out, by upstream's attributes.
fn check_out(repository: &Repository, incoming: &Incoming, paths: &[&Path]) -> Result<TempDir> {
    let folder = scratch()?;
    let prefix = OsString::from_iter(["--prefix=".as_ref(), folder.path().as_os_str(), "/".as_ref()]);
    let present = listing(paths.iter().copied().filter(|&path| incoming.changes[path].is_some()));
    let index = Index::of(repository, Some(incoming.next))?;
    let git = index.git().with("GIT_ATTR_SOURCE", incoming.next);
    git.exchange(&[&"checkout-index", &prefix, &"-z", &"--stdin"], &present, &[0])?;
    Ok(folder)
}

fn read(path: &Path) -> Result<Content> {
    if path.is_symlink() {
        return Ok(Content::Link(fs::read_link(path)?.into_os_string().into_encoded_bytes()));
    }
    Ok(Content::from_bytes(fs::read(path)?))
}
