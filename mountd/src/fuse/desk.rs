//! A folder at the top of each mount that no listing shows. Through it a program finds its room without
//! extended attributes, and in a seat it talks to the daemon without a socket.
//!
//! | Name | What it is |
//! |---|---|
//! | `label.ID` | The mount's label |
//! | `request.ID` | A file to write a request to |
//! | `answer.ID` | Looking it up sends that request, and finds the answer |
//!
//! The program chooses the ID. Since each name is used once and each file is whole when it is found, no
//! cache of a kernel or an NFS client can get in the way.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use fuser::{Errno, FileAttr, FileHandle, FileType, FopenFlags, Generation, INodeNo, ReplyAttr, ReplyEntry};
use parking_lot::Mutex;

use super::Adapter;
use super::call::Call;
use super::convert::ABSENT;
use super::order::run_aside;
use crate::fs::Awaited;

pub const DESK: &str = ".agentroom-desk";

/// Above the nodes of all files. The desk's own files follow it.
const FOLDER: u64 = 1 << 52;
pub const HANDLE: FileHandle = FileHandle(u64::MAX);
pub const OPEN_FLAGS: FopenFlags = FopenFlags::FOPEN_DIRECT_IO;

/// All requests that are not sent yet hold no more together.
const MOST_BYTES: usize = 64 << 20;
const MOST_FILES: usize = 1024;
/// Its program has died if a file is still there by then.
const LIFE: Duration = Duration::from_secs(120);

/// Answers a request that has come through a seat, given the thread that has sent it.
pub type Clerk = Arc<dyn Fn(u32, &[u8]) -> Vec<u8> + Send + Sync>;

struct File {
    name: String,
    bytes: Vec<u8>,
    since: Instant,
}

pub struct Desk {
    label: Vec<u8>,
    clerk: Option<Clerk>,
    last_node: AtomicU64,
    files: Mutex<BTreeMap<u64, File>>,
}

pub fn is_desks(node: INodeNo) -> bool {
    node.0 >= FOLDER
}

pub fn is_in_desk(parent: INodeNo, name: &OsStr) -> bool {
    is_desks(parent) || (parent == INodeNo::ROOT && name == DESK)
}

impl Desk {
    pub fn new(label: Vec<u8>, clerk: Option<Clerk>) -> Self {
        Self { label, clerk, last_node: AtomicU64::new(FOLDER), files: Mutex::default() }
    }

    pub fn label(&self) -> &[u8] {
        &self.label
    }

    fn add(&self, name: &str, bytes: Vec<u8>) -> Result<INodeNo, Errno> {
        let mut files = self.files.lock();
        files.retain(|_, file| file.since.elapsed() < LIFE);
        if files.len() >= MOST_FILES {
            return Err(Errno::EAGAIN);
        }
        let node = self.last_node.fetch_add(1, Ordering::Relaxed) + 1;
        files.insert(node, File { name: name.into(), bytes, since: Instant::now() });
        Ok(INodeNo(node))
    }

    fn named(&self, name: &str) -> Option<INodeNo> {
        let files = self.files.lock();
        files.iter().find(|(_, file)| file.name == name).map(|(&node, _)| INodeNo(node))
    }

    /// The kernel looks a name up again before it opens it, and must find the same file.
    fn find_or_add(
        &self,
        name: &str,
        make: impl FnOnce() -> Result<Vec<u8>, Errno>,
    ) -> Result<INodeNo, Errno> {
        match self.named(name) {
            Some(node) => Ok(node),
            None => self.add(name, make()?),
        }
    }

    fn answer(&self, thread: u32, id: &str) -> Result<Vec<u8>, Errno> {
        let clerk = self.clerk.as_ref().ok_or(Errno::ENOENT)?;
        let node = self.named(&format!("request.{id}")).ok_or(Errno::ENOENT)?;
        let request = self.files.lock().remove(&node.0).ok_or(Errno::ENOENT)?;
        Ok(clerk(thread, &request.bytes))
    }

    pub fn send_attributes(&self, node: INodeNo, reply: ReplyAttr) {
        match self.attributes(node) {
            Ok(attributes) => reply.attr(&Duration::ZERO, &attributes),
            Err(errno) => reply.error(errno),
        }
    }

    fn attributes(&self, node: INodeNo) -> Result<FileAttr, Errno> {
        let uid = rustix::process::geteuid().as_raw();
        let gid = rustix::process::getegid().as_raw();
        let any = FileAttr { ino: node, nlink: 1, uid, gid, ..ABSENT };
        if node.0 == FOLDER {
            return Ok(FileAttr { kind: FileType::Directory, perm: 0o111, ..any });
        }
        let size = self.files.lock().get(&node.0).ok_or(Errno::ENOENT)?.bytes.len() as u64;
        Ok(FileAttr { size, perm: 0o666, ..any })
    }

    pub fn read(&self, node: INodeNo, offset: u64, len: u32) -> Result<Vec<u8>, Errno> {
        let files = self.files.lock();
        let bytes = &files.get(&node.0).ok_or(Errno::ENOENT)?.bytes;
        let rest = bytes.get(offset as usize..).unwrap_or_default();
        Ok(rest[..rest.len().min(len as usize)].to_vec())
    }

    pub fn write(&self, node: INodeNo, offset: u64, data: &[u8]) -> Result<(), Errno> {
        let mut files = self.files.lock();
        let others: usize =
            files.iter().filter(|(id, _)| **id != node.0).map(|(_, file)| file.bytes.len()).sum();
        let start = offset as usize;
        let end = start.saturating_add(data.len());
        if end.saturating_add(others) > MOST_BYTES {
            return Err(Errno::EFBIG);
        }
        let bytes = &mut files.get_mut(&node.0).ok_or(Errno::ENOENT)?.bytes;
        bytes.resize(end.max(bytes.len()), 0);
        bytes[start..end].copy_from_slice(data);
        Ok(())
    }

    /// A request stays until its answer is looked up.
    pub fn release(&self, node: INodeNo) {
        self.files.lock().retain(|&id, file| id != node.0 || file.name.starts_with("request."));
    }

    fn send(&self, found: Result<INodeNo, Errno>, reply: ReplyEntry) {
        match found.and_then(|node| self.attributes(node)) {
            Ok(attributes) => reply.entry(&Duration::ZERO, &attributes, Generation(0)),
            Err(errno) => reply.error(errno),
        }
    }
}

impl Adapter {
    pub(super) fn look_up_in_desk(&self, call: Call, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        if self.fs.lock().at(self.door, |fs| fs.is_cut_off()) {
            return reply.error(Errno::ENOTCONN);
        }
        if parent == INodeNo::ROOT {
            return self.desk.send(Ok(INodeNo(FOLDER)), reply);
        }
        let name = name.to_string_lossy().into_owned();
        // Whoever comes here is about to ask the room about the saves so far.
        self.in_turn(Awaited::Everything, move |this| {
            let desk = this.desk.clone();
            match name.split_once('.') {
                Some(("label", _)) => desk.send(desk.find_or_add(&name, || Ok(desk.label.clone())), reply),
                Some(("request", _)) if desk.clerk.is_some() => {
                    desk.send(desk.find_or_add(&name, || Ok(Vec::new())), reply)
                }
                Some(("answer", id)) => {
                    let id = id.to_owned();
                    let answer = move || {
                        desk.send(desk.find_or_add(&name, || desk.answer(call.thread().0, &id)), reply)
                    };
                    run_aside("desk", Box::new(answer));
                }
                _ => reply.error(Errno::ENOENT),
            }
        });
    }
}
