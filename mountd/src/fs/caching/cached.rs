//! For a kernel that takes notifications and repeats a refused open, as Linux does.
//!
//! It keeps names, attributes and pages, so each node has one content, and a file gets a stand-in
//! for every other content that is open. A lookup does not say what it is for. So an open that needs
//! another node is refused with `ESTALE`; the kernel then repeats the lookup, unseen by the program,
//! and gets that node.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::{Dir, OFlags};
use rustix::io::Errno;

use super::{Caching, Sighting};
use crate::error::Result;
use crate::fs::Fs;
use crate::fs::answers::{Attributes, Opened};
use crate::fs::diversions::{Asked, Attempt, Purpose};
use crate::fs::handles::{Pages, Target, is_writing};
use crate::fs::ids::{HandleId, NodeId};
use crate::fs::nodes::{Inode, Key, Node, Reservation};
use crate::identity::{Caller, Thread};
use crate::numbers::Revision;
use crate::platform::{self, Listed};
use crate::workspace::DraftId;

/// Every change is announced to the kernel, so it may keep what it knows.
const WATCHED_LIFE: Duration = Duration::from_secs(60 * 60);
/// For a folder that cannot be watched, this is how long a change from outside can go unseen.
const UNWATCHED_LIFE: Duration = Duration::from_secs(1);
/// An open is taken to arrive within this time of the kernel's finding its name.
const LONGEST_OPEN: Duration = Duration::from_secs(5);

pub struct Cached;

impl Caching for Cached {
    fn keeps_anything(&self) -> bool {
        true
    }

    fn life_in(&self, folder: &Inode) -> Duration {
        if folder.ignores_case == Some(true) {
            // The kernel would keep one spelling of a name that was deleted under another.
            Duration::ZERO
        } else if folder.watch.is_some() {
            WATCHED_LIFE
        } else {
            UNWATCHED_LIFE
        }
    }

    fn pages(&self, node: &Node, target: &Target) -> Pages {
        match target {
            Target::Draft(draft) if node.draft == Some(*draft) => Pages::Bypass,
            Target::File(_, stamp) if node.cached == Some(*stamp) => Pages::Keep,
            Target::Draft(_) | Target::File(..) => Pages::Drop,
        }
    }

    fn handles_agree(&self) -> bool {
        true
    }

    fn list(&self, folder: Dir, offset: u64, take: &mut dyn FnMut(Listed) -> bool) -> io::Result<()> {
        platform::list(folder, offset, take)
    }

    fn node_for_lookup(&self, fs: &mut Fs, thread: Thread, file: Sighting) -> Result<NodeId> {
        if !file.meta.is_file() {
            return Ok(file.home);
        }
        let Some((purpose, flags)) = fs.diversions.purpose_of_lookup(thread, file.home, &file.link.name)
        else {
            return current_node(fs, thread, file.home);
        };
        // The open may have meant a backup itself.
        let purpose = if fs.is_plain(file.path) { Purpose::InPlace } else { purpose };
        let node = match purpose {
            Purpose::Drafting(writer) => reserve_for_writer(fs, file.home, writer)?,
            Purpose::Reading if fs.node_written_in_place(file.home).is_none() => {
                reserve_for_reader(fs, file.home, file.path)?
            }
            Purpose::Reading | Purpose::InPlace => current_node(fs, thread, file.home)?,
        };
        // The file may be deleted before the open arrives, which on a disk would not fail it.
        let held = match purpose {
            Purpose::InPlace => fs.open_on_disk(file.path, flags - OFlags::TRUNC).ok(),
            Purpose::Reading | Purpose::Drafting(_) => None,
        };
        fs.diversions.note_offered(thread, node, purpose, held);
        Ok(node)
    }

    fn node_for_new_draft(
        &self,
        fs: &mut Fs,
        home: NodeId,
        draft: DraftId,
        writer: Caller,
    ) -> Result<NodeId> {
        let id = fs.nodes.add_stand_in(home)?;
        let node = fs.nodes.node_mut(id)?;
        node.drafter = Some(writer.agent);
        node.draft = Some(draft);
        Ok(id)
    }

    fn open(&self, fs: &mut Fs, thread: Thread, id: NodeId, flags: OFlags) -> Result<Opened> {
        let (attempt, held) = fs.diversions.arrive(Asked { thread, node: id, flags });
        if is_writing(flags) {
            fs.check_not_running(id)?;
            fs.join_updaters(id, flags)?;
        }
        let node = fs.nodes.node_mut(id)?;
        let reservation = node.reservation.take();
        if let Some(draft) = node.draft {
            return fs.join_draft(id, draft, flags);
        }
        let is_gone = fs.nodes.path(id).is_err();
        if is_gone && let Some(file) = held {
            return fs.open_nameless(id, file, flags);
        }
        if is_gone && (attempt == Attempt::OnSameNode || fs.nodes.last_path(id).is_err()) {
            return fs.reopen_nameless(id, flags);
        }
        let (path, is_plain) = fs.path_to_open(id)?;
        let mut open = Open { thread, node: id, path: &path, flags, is_plain, is_gone, attempt };
        let original = path_before_backup(fs, id, attempt);
        if is_plain && let Some(original) = &original {
            open = Open { path: original, is_plain: false, is_gone: true, ..open };
        }
        if is_writing(flags) && !open.is_plain {
            open.for_writing(fs)
        } else if let Some(Reservation::Reader(version, revision)) = reservation
            && !is_writing(flags)
        {
            open.finish(fs, version, revision)
        } else {
            open.current_version(fs)
        }
    }

    fn expect_open(
        &self,
        fs: &mut Fs,
        thread: Thread,
        home: NodeId,
        path: &Path,
        flags: OFlags,
    ) -> Result<()> {
        let purpose = if fs.is_plain(path) {
            Purpose::InPlace
        } else if is_writing(flags) {
            fs.join_updaters(home, flags)?;
            let writer = fs.caller_at(thread, path);
            purpose_of_writer(fs, home, path, flags, writer)
        } else {
            Purpose::Reading
        };
        fs.diversions.begin(Asked { thread, node: home, flags }, home, &[path], purpose);
        Ok(())
    }

    fn draft_shown(&self, fs: &mut Fs, _: Thread, id: NodeId) -> Option<DraftId> {
        fs.nodes.node(id).ok()?.draft
    }

    fn personalise(&self, _: &mut Fs, _: Thread, _: NodeId, _: &mut Attributes) -> Result<()> {
        Ok(())
    }

    fn handle_for_write(&self, _: &mut Fs, _: Thread, id: HandleId) -> Result<HandleId> {
        Ok(id)
    }
}

/// The path that an open may have meant, if a teammate's save has just made a backup of the file. What went to
/// the backup would be deleted with it. A first attempt is repeated, and its lookup tells which name was meant.
fn path_before_backup(fs: &Fs, id: NodeId, attempt: Attempt) -> Option<PathBuf> {
    if matches!(attempt, Attempt::OnSameNode | Attempt::AfterLookup(Purpose::InPlace)) {
        return None;
    }
    let (link, since) = fs.nodes.inode(id).ok()?.backup_of.as_ref()?;
    if since.elapsed() < LONGEST_OPEN { fs.nodes.path_of(link).ok() } else { None }
}

/// The draft that a node shows, if another writer can join it.
fn live_draft(fs: &Fs, node: &Node) -> Option<DraftId> {
    let id = node.draft?;
    let is_live = fs.workspace.draft(id).ok()?.check().is_ok() && fs.handles.has_writer(node);
    is_live.then_some(id)
}

/// All writers of one agent get the same node and so the same draft, as on a disk.
fn reserve_for_writer(fs: &mut Fs, home: NodeId, writer: Caller) -> Result<NodeId> {
    let agent = writer.agent;
    let own = || fs.nodes.family(home).filter(|(_, node)| node.drafter == Some(agent));
    let is_shared =
        |draft| fs.workspace.draft(draft).is_ok_and(|draft| fs.shares_drafts(draft.writer(), writer));
    let joined = own().find(|(_, node)| live_draft(fs, node).is_some_and(is_shared));
    // The open that a node waits for may be a sibling's.
    let may_be_siblings =
        |node: &Node| node.reservation.is_some() && fs.workspace.history().has_parallel_calls(agent);
    let idle = || own().find(|(_, node)| node.handles.is_empty() && !may_be_siblings(node));
    let usable = joined.or_else(idle).map(|(id, _)| id);
    let id = match usable {
        Some(id) => id,
        None => fs.nodes.add_stand_in(home)?,
    };
    let node = fs.nodes.node_mut(id)?;
    node.drafter = Some(agent);
    node.reservation = Some(Reservation::Writer);
    Ok(id)
}

/// The version is opened here, so that no save can come between its size and its bytes.
fn reserve_for_reader(fs: &mut Fs, home: NodeId, path: &Path) -> Result<NodeId> {
    let version = fs.workspace.folder().open_to_read(path)?;
    // A save may replace it before the open arrives, and then nothing else says which revision it was.
    let revision = fs.workspace.revision_of(path, (&version.metadata()?).into());
    let id = fs.nodes.add_stand_in(home)?;
    fs.nodes.node_mut(id)?.reservation = Some(Reservation::Reader(version, revision));
    Ok(id)
}

/// The node that shows a file's current state to this thread.
fn current_node(fs: &mut Fs, thread: Thread, home: NodeId) -> Result<NodeId> {
    if let Some(id) = node_with_own_writes(fs, thread, home).or_else(|| fs.node_written_in_place(home)) {
        return Ok(id);
    }
    let is_free = |node: &Node| node.is_public() && node.drafter.is_none() && !node.is_of_seats;
    let is_current = |node: &Node| is_free(node) && !fs.nodes.is_outdated(node);
    let current = fs.nodes.family(home).find(|(_, node)| is_current(node)).map(|(id, _)| id);
    match current {
        Some(id) => Ok(id),
        None => Ok(fs.nodes.add_stand_in(home)?),
    }
}

/// An agent sees what it has written and not saved yet.
fn node_with_own_writes(fs: &mut Fs, thread: Thread, home: NodeId) -> Option<NodeId> {
    let mut unsaved = Vec::new();
    for (id, node) in fs.nodes.family(home) {
        if let Some(draft) = live_draft(fs, node).and_then(|draft| fs.workspace.draft(draft).ok())
            && draft.is_dirty()
        {
            unsaved.push((id, draft.writer()));
        }
    }
    fs.own_among(unsaved, thread)
}

fn purpose_of_writer(fs: &Fs, id: NodeId, path: &Path, flags: OFlags, writer: Caller) -> Purpose {
    if fs.needs_in_place(id, path, flags, writer) { Purpose::InPlace } else { Purpose::Drafting(writer) }
}

/// An open of a node that shows no draft.
struct Open<'a> {
    thread: Thread,
    node: NodeId,
    path: &'a Path,
    flags: OFlags,
    is_plain: bool,
    /// The file has lost its name since it was looked up.
    is_gone: bool,
    attempt: Attempt,
}

impl Open<'_> {
    /// Opens a file that is not plain for writing.
    fn for_writing(&self, fs: &mut Fs) -> Result<Opened> {
        let writer = match self.attempt {
            Attempt::AfterLookup(Purpose::Drafting(writer)) => writer,
            _ => fs.caller_at(self.thread, self.path),
        };
        let purpose = purpose_of_writer(fs, self.node, self.path, self.flags, writer);
        let wants_draft = purpose != Purpose::InPlace;
        let node = fs.nodes.node(self.node)?;
        let has_own_node = node.drafter == Some(writer.agent) && node.handles.is_empty();
        // Only a lookup leads to an agent's other writers, and to a file that has replaced this one.
        if self.attempt == Attempt::First && (wants_draft || self.is_misplaced(fs)?) {
            return self.divert(fs, purpose);
        }
        let draft = if wants_draft && has_own_node {
            let draft = fs.workspace.open_draft(self.path, self.flags, writer)?;
            fs.nodes.node_mut(self.node)?.draft = Some(draft);
            draft
        } else {
            // Also for an open that has no way to a node of its own: one without a name, or one that
            // was sent here while the file was written in place.
            let draft = fs.workspace.open_in_place(self.path, self.flags, writer)?;
            fs.nodes.node_mut(self.node)?.drafter = None;
            fs.note_opened_in_place(self.node, draft, self.flags)?;
            draft
        };
        fs.add_draft_handle(self.node, draft, self.flags)
    }

    /// Opens the current version to read it, or a plain file for anything.
    fn current_version(&self, fs: &mut Fs) -> Result<Opened> {
        let may_divert = self.attempt == Attempt::First;
        let purpose = if is_writing(self.flags) { Purpose::InPlace } else { Purpose::Reading };
        if may_divert && self.is_misplaced(fs)? {
            return self.divert(fs, purpose);
        }
        // A plain file has no versions that a stand-in would have to keep apart.
        let purpose = if self.is_plain { Purpose::InPlace } else { purpose };
        let file = match fs.open_on_disk(self.path, self.flags) {
            Ok(file) => file,
            Err(_) if may_divert => return self.divert(fs, purpose),
            Err(error) => return Err(error),
        };
        let meta = file.metadata()?;
        let node = fs.nodes.node(self.node)?;
        let is_replaced = Key::from(&meta) != fs.nodes.inode(self.node)?.key;
        // The kernel goes by the size that it was told, and that may be another version's.
        let is_resized = node.told_size != Some(meta.len()) && !self.flags.contains(OFlags::TRUNC);
        let changes_in_place = self.is_plain || fs.node_written_in_place(node.home).is_some();
        if is_resized {
            fs.kernel.forget_attributes(self.node);
        }
        if may_divert && (is_replaced || (is_resized && !changes_in_place)) {
            return self.divert(fs, purpose);
        }
        let opened = fs.add_file_handle(self.node, file, &meta, self.flags)?;
        Ok(self.noted(fs, opened, None))
    }

    fn finish(&self, fs: &mut Fs, version: File, revision: Option<Revision>) -> Result<Opened> {
        let meta = version.metadata()?;
        let opened = fs.add_file_handle(self.node, version, &meta, self.flags)?;
        Ok(self.noted(fs, opened, revision))
    }

    fn noted(&self, fs: &mut Fs, opened: Opened, revision: Option<Revision>) -> Opened {
        if !self.is_plain {
            let reader = fs.caller_at(self.thread, self.path);
            fs.note_reader_of(opened.handle, self.path, reader, revision);
        }
        opened
    }

    /// Whether another node than this one shows the file itself.
    fn is_misplaced(&self, fs: &Fs) -> Result<bool> {
        let node = fs.nodes.node(self.node)?;
        let is_written_elsewhere = fs.node_written_in_place(node.home).is_some_and(|id| id != self.node);
        Ok(self.is_gone || node.drafter.is_some() || fs.nodes.is_outdated(node) || is_written_elsewhere)
    }

    /// Makes the kernel look the name up again and repeat the open.
    fn divert(&self, fs: &mut Fs, purpose: Purpose) -> Result<Opened> {
        let home = fs.nodes.home(self.node)?;
        let refused = Asked { thread: self.thread, node: self.node, flags: self.flags };
        let latest = fs.nodes.last_path(self.node)?;
        fs.diversions.begin(refused, home, &[self.path, &latest], purpose);
        Err(Errno::STALE.into())
    }
}
