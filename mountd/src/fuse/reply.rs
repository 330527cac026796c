//! Sends a result as the reply of its kind.

use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

use fuser::{
    BackingId, Errno, FileHandle, Generation, ReplyAttr, ReplyCreate, ReplyData, ReplyDirectory, ReplyEmpty,
    ReplyEntry, ReplyLock, ReplyOpen, ReplyStatfs, ReplyWrite, ReplyXattr,
};
use rustix::fs::StatVfs;

use super::call::Call;
use super::convert;
use crate::fs::{Attributes, Found, Lock, Opened};

/// Node ids are not reused while the kernel knows them, so they need no generations.
const GENERATION: Generation = Generation(0);

pub trait Reply<T>: Send + 'static {
    fn send(self, result: Result<T, Errno>);
}

impl Reply<()> for ReplyEmpty {
    fn send(self, result: Result<(), Errno>) {
        match result {
            Ok(()) => self.ok(),
            Err(errno) => self.error(errno),
        }
    }
}

impl Reply<()> for ReplyDirectory {
    fn send(self, result: Result<(), Errno>) {
        match result {
            Ok(()) => self.ok(),
            Err(errno) => self.error(errno),
        }
    }
}

/// For a request that the kernel takes no answer to.
pub struct NoReply;

impl Reply<()> for NoReply {
    fn send(self, _: Result<(), Errno>) {}
}

impl Reply<Found> for ReplyEntry {
    fn send(self, result: Result<Found, Errno>) {
        match result {
            Ok(found) => {
                let (attr, attr_life) = convert::entry(&found);
                self.entry_with_ttls(&attr_life, &found.name_life, &attr, GENERATION);
            }
            Err(errno) => self.error(errno),
        }
    }
}

/// A file, or how long the kernel may remember that there is none.
impl Reply<Result<Found, Duration>> for ReplyEntry {
    fn send(self, result: Result<Result<Found, Duration>, Errno>) {
        match result {
            Ok(Ok(found)) => self.send(Ok::<Found, _>(found)),
            Ok(Err(life)) => self.entry(&life, &convert::ABSENT, GENERATION),
            Err(errno) => self.error(errno),
        }
    }
}

impl Reply<Attributes> for ReplyAttr {
    fn send(self, result: Result<Attributes, Errno>) {
        match result {
            Ok(attributes) => self.attr(&attributes.life, &convert::file_attr(&attributes)),
            Err(errno) => self.error(errno),
        }
    }
}

impl Reply<Vec<u8>> for ReplyData {
    fn send(self, result: Result<Vec<u8>, Errno>) {
        match result {
            Ok(data) => self.data(&data),
            Err(errno) => self.error(errno),
        }
    }
}

/// Set for a handle that passes through.
type Backing = Option<Arc<BackingId>>;

impl Reply<(Opened, Backing)> for ReplyOpen {
    fn send(self, result: Result<(Opened, Backing), Errno>) {
        match result {
            Ok((opened, None)) => self.opened(FileHandle(opened.handle.0), convert::open_flags(&opened)),
            Ok((opened, Some(backing))) => {
                self.opened_passthrough(FileHandle(opened.handle.0), convert::flush_flag(&opened), &backing);
            }
            Err(errno) => self.error(errno),
        }
    }
}

impl Reply<(Found, Opened, Backing)> for ReplyCreate {
    fn send(self, result: Result<(Found, Opened, Backing), Errno>) {
        let (found, opened, backing) = match result {
            Ok(created) => created,
            Err(errno) => return self.error(errno),
        };
        let (attr, attr_life) = convert::entry(&found);
        let handle = FileHandle(opened.handle.0);
        if let Some(backing) = backing {
            let life = attr_life.min(found.name_life);
            self.created_passthrough(
                &life,
                &attr,
                GENERATION,
                handle,
                convert::flush_flag(&opened),
                &backing,
            );
        } else {
            let flags = convert::open_flags(&opened);
            self.created_with_ttls(&attr_life, &found.name_life, &attr, GENERATION, handle, flags);
        }
    }
}

impl Reply<StatVfs> for ReplyStatfs {
    fn send(self, result: Result<StatVfs, Errno>) {
        match result {
            Ok(disk) => self.statfs(
                disk.f_blocks,
                disk.f_bfree,
                disk.f_bavail,
                disk.f_files,
                disk.f_ffree,
                disk.f_bsize as u32,
                disk.f_namemax as u32,
                disk.f_frsize as u32,
            ),
            Err(errno) => self.error(errno),
        }
    }
}

impl Reply<Lock> for ReplyLock {
    fn send(self, result: Result<Lock, Errno>) {
        match result {
            Ok(lock) => {
                self.locked(*lock.range.start(), *lock.range.end(), convert::lock_type(lock.mode), lock.pid)
            }
            Err(errno) => self.error(errno),
        }
    }
}

/// The reply to a program that has a buffer of `capacity` bytes. With 0 it asks how many it needs.
pub struct Buffered {
    pub reply: ReplyXattr,
    pub capacity: u32,
}

impl Reply<Vec<u8>> for Buffered {
    fn send(self, result: Result<Vec<u8>, Errno>) {
        match result {
            Ok(value) if self.capacity == 0 => self.reply.size(value.len() as u32),
            Ok(value) if value.len() > self.capacity as usize => self.reply.error(Errno::ERANGE),
            Ok(value) => self.reply.data(&value),
            Err(errno) => self.reply.error(errno),
        }
    }
}

/// The reply to a write of `len` bytes.
pub struct Written {
    pub reply: ReplyWrite,
    pub len: u32,
}

impl Reply<()> for Written {
    fn send(self, result: Result<(), Errno>) {
        match result {
            Ok(()) => self.reply.written(self.len),
            Err(errno) => self.reply.error(errno),
        }
    }
}

/// A reply that is sent once some files are synced.
pub struct AfterSync<R> {
    pub reply: R,
    pub call: Call,
}

impl<R: Reply<()>> Reply<Vec<File>> for AfterSync<R> {
    /// Syncs on a thread of its own, so that other requests need not wait for the disk.
    fn send(self, result: Result<Vec<File>, Errno>) {
        let files = match result {
            Ok(files) if files.is_empty() => return self.reply.send(Ok(())),
            Ok(files) => files,
            Err(errno) => return self.reply.send(Err(errno)),
        };
        let sync = move || {
            let synced = files.iter().try_for_each(File::sync_all);
            self.reply.send(synced.map_err(|error| self.call.errno(&error.into())));
        };
        // Without a thread the reply is dropped, which answers EIO.
        let _ = std::thread::Builder::new().name("sync".into()).spawn(sync);
    }
}
