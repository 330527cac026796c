//! Orders of requests that a real kernel produces only by chance, played without one.

use std::fs::File;

use rustix::fs::{OFlags, RenameFlags};
use rustix::io::Errno;
use tempfile::TempDir;

use super::ids::ROOT;
use super::{Cached, Caching, Fs, HandleId, Link, NewAttributes, NodeId, Setup, Uncached, Via, Write};
use crate::agent::AgentId;
use crate::host::System;
use crate::identity::{Identity, Launches, Origin, Owner, ProcessId, Role, Thread};
use crate::workspace::Workspace;

const APPEND: OFlags = OFlags::WRONLY.union(OFlags::APPEND);
const REWRITE: OFlags = OFlags::WRONLY.union(OFlags::TRUNC);
const NAMELESS: Thread = Thread(0);
const FIRST: Thread = Thread(1);
const SECOND: Thread = Thread(2);

/// Everybody is the same agent, as they would be if the mountpoint said who is calling.
struct OneAgent;

impl Identity for OneAgent {
    fn identify(&mut self, thread: Thread, _: Launches) -> Option<Origin> {
        let process = ProcessId { pid: thread.0, started: 0 };
        Some(Origin::new(process, Role::Tool, Owner::Agent(AgentId::USER)))
    }

    fn forget(&mut self) {}

    fn descends_from(&self, process: ProcessId, ancestor: ProcessId) -> bool {
        process == ancestor
    }

    fn is_of_model(&self, _: ProcessId) -> bool {
        false
    }
}

/// A filesystem with one file, which holds `old`.
struct Rig {
    fs: Fs,
    link: Link,
    project: TempDir,
    _state: TempDir,
}

impl Rig {
    fn new(name: &str) -> Self {
        Self::with(name, &Cached)
    }

    fn with(name: &str, caching: &'static dyn Caching) -> Self {
        let project = TempDir::new().unwrap();
        let state = TempDir::new().unwrap();
        std::fs::write(project.path().join(name), "old\n").unwrap();
        let root = File::open(project.path()).unwrap();
        let notices = crossbeam_channel::unbounded().0;
        let mut fs =
            Fs::new(Workspace::open(root, state.path(), notices, System::shared()).unwrap()).unwrap();
        fs.set_up(Setup {
            caching,
            identity: Box::new(OneAgent),
            vendors: Vec::new(),
            mountpoint: Default::default(),
        });
        Self { fs, link: Link::new(ROOT, name.as_ref()), project, _state: state }
    }

    fn lookup(&mut self, thread: Thread) -> Option<NodeId> {
        self.fs.lookup(thread, &self.link).unwrap().map(|found| found.node)
    }

    #[track_caller]
    fn assert_refused(&mut self, thread: Thread, node: NodeId, flags: OFlags) {
        let errno = self.fs.open(thread, node, flags).err().map(|error| error.errno());
        assert_eq!(errno, Some(Errno::STALE));
    }

    /// Goes as far as the lookup with which the kernel repeats an open.
    fn begin_open(&mut self, thread: Thread, flags: OFlags) -> NodeId {
        let node = self.lookup(thread).unwrap();
        self.assert_refused(thread, node, flags);
        self.lookup(thread).unwrap()
    }

    #[track_caller]
    fn open(&mut self, thread: Thread, node: NodeId, flags: OFlags) -> HandleId {
        self.fs.open(thread, node, flags).unwrap().handle
    }

    fn append_and_close(&mut self, thread: Thread, handle: HandleId, text: &str) {
        let write = Write { offset: 0, data: text.as_bytes(), flags: APPEND, via: Via::Call };
        self.fs.write(thread, handle, write).unwrap();
        self.fs.release(handle).unwrap();
        self.fs.show_saves();
    }

    fn make_backup(&mut self) -> Link {
        let backup = Link::new(ROOT, "f~".as_ref());
        self.fs.rename(SECOND, &self.link, &backup, RenameFlags::empty()).unwrap();
        backup
    }

    fn put_on_disk(&self, text: &str) {
        std::fs::write(self.project.path().join(&self.link.name), text).unwrap();
    }

    fn on_disk(&self) -> String {
        std::fs::read_to_string(self.project.path().join(&self.link.name)).unwrap()
    }
}

#[test]
fn an_open_arrives_although_the_draft_that_it_was_sent_to_has_closed() {
    let mut rig = Rig::new("f");
    let node = rig.begin_open(FIRST, APPEND);
    let first = rig.open(FIRST, node, APPEND);
    assert_eq!(rig.begin_open(SECOND, APPEND), node);
    rig.append_and_close(FIRST, first, "one\n");
    let second = rig.open(SECOND, node, APPEND);
    rig.append_and_close(SECOND, second, "two\n");
    assert_eq!(rig.on_disk(), "old\none\ntwo\n");
}

#[test]
fn an_open_arrives_although_its_first_lookup_found_nothing() {
    let mut rig = Rig::new("f");
    let old = rig.lookup(FIRST).unwrap();
    rig.assert_refused(FIRST, old, APPEND);
    rig.fs.unlink(SECOND, &rig.link).unwrap();
    assert_eq!(rig.lookup(FIRST), None);
    rig.put_on_disk("");
    let node = rig.lookup(FIRST).unwrap();
    rig.open(FIRST, node, APPEND);
}

#[test]
fn an_open_of_a_plain_file_arrives_although_it_is_deleted_twice() {
    let mut rig = Rig::new("plain.log");
    let old = rig.lookup(FIRST).unwrap();
    rig.fs.unlink(SECOND, &rig.link).unwrap();
    rig.assert_refused(FIRST, old, APPEND);
    rig.put_on_disk("new\n");
    let node = rig.lookup(FIRST).unwrap();
    rig.fs.unlink(SECOND, &rig.link).unwrap();
    rig.open(FIRST, node, APPEND);
}

#[test]
fn an_open_does_not_follow_its_file_into_a_backup() {
    let mut rig = Rig::new("f");
    let node = rig.begin_open(FIRST, APPEND);
    let backup = rig.make_backup();
    rig.put_on_disk("old\n");
    let handle = rig.open(FIRST, node, APPEND);
    rig.append_and_close(FIRST, handle, "new\n");
    rig.fs.unlink(SECOND, &backup).unwrap();
    assert_eq!(rig.on_disk(), "old\nnew\n");
}

#[test]
fn an_open_that_may_have_meant_a_backup_goes_by_the_name_that_it_looks_up() {
    for name in ["f", "f~"] {
        let mut rig = Rig::new("f");
        let old = rig.lookup(FIRST).unwrap();
        rig.make_backup();
        rig.put_on_disk("old\n");
        rig.assert_refused(FIRST, old, APPEND);
        rig.link.name = name.into();
        let node = rig.lookup(FIRST).unwrap();
        let handle = rig.open(FIRST, node, APPEND);
        rig.append_and_close(FIRST, handle, "new\n");
        assert_eq!(rig.on_disk(), "old\nnew\n");
    }
}

/// A rewrite that was taken for the repetition would be made in place, and not merged.
#[test]
fn an_open_that_never_came_back_is_not_taken_for_the_next() {
    let mut rig = Rig::new("f");
    let old = rig.lookup(FIRST).unwrap();
    rig.fs.unlink(SECOND, &rig.link).unwrap();
    rig.assert_refused(FIRST, old, OFlags::RDONLY);
    assert_eq!(rig.lookup(FIRST), None);
    rig.put_on_disk("new\n");
    let node = rig.lookup(FIRST).unwrap();
    rig.assert_refused(FIRST, node, REWRITE);
}

/// The kernels of macOS open a file to read and write it, and then truncate it without naming the handle.
#[test]
fn a_truncation_without_a_handle_reaches_the_open_that_writes() {
    for truncations in [1, 2] {
        for writer in [0, 1] {
            let mut rig = Rig::with("f", &Uncached);
            let node = rig.lookup(NAMELESS).unwrap();
            let handles = [(); 2].map(|()| rig.open(NAMELESS, node, OFlags::RDWR));
            for _ in 0..truncations {
                let empty = NewAttributes { size: Some(0), ..NewAttributes::default() };
                rig.fs.set_attributes(NAMELESS, node, None, empty).unwrap();
            }
            let write = Write { offset: 0, data: b"n\n", flags: OFlags::RDWR, via: Via::Call };
            rig.fs.write(NAMELESS, handles[writer], write).unwrap();
            let others = rig.fs.read(handles[1 - writer], 0, 10, Via::Call).unwrap();
            assert_eq!(others, if truncations == 1 { &b"old\n"[..] } else { b"" });
            rig.fs.release(handles[writer]).unwrap();
            assert_eq!(rig.on_disk(), "n\n");
        }
    }
}
