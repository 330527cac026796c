//! Sends a result as the reply of its kind.

use std::fs::File;
use std::sync::Arc;

use fuser::{
    BackingId, Errno, FileHandle, Generation, ReplyAttr, ReplyCreate, ReplyData, ReplyEmpty, ReplyEntry,
    ReplyOpen, ReplyStatfs, ReplyXattr,
};
use rustix::fs::StatVfs;

use super::convert;
use crate::fs::{Attributes, Found, Opened};

pub fn send_empty(reply: ReplyEmpty, result: Result<(), Errno>) {
    match result {
        Ok(()) => reply.ok(),
        Err(errno) => reply.error(errno),
    }
}

pub fn send_entry(reply: ReplyEntry, result: Result<Found, Errno>) {
    match result {
        Ok(found) => {
            let (attr, attr_life) = convert::entry(&found);
            reply.entry_with_ttls(&attr_life, &found.name_life, &attr, Generation(0));
        }
        Err(errno) => reply.error(errno),
    }
}

pub fn send_attr(reply: ReplyAttr, result: Result<Attributes, Errno>) {
    match result {
        Ok(attributes) => reply.attr(&attributes.life, &convert::file_attr(&attributes)),
        Err(errno) => reply.error(errno),
    }
}

pub fn send_data(reply: ReplyData, result: Result<Vec<u8>, Errno>) {
    match result {
        Ok(data) => reply.data(&data),
        Err(errno) => reply.error(errno),
    }
}

pub fn send_opened(reply: ReplyOpen, result: Result<(Option<Arc<BackingId>>, Opened), Errno>) {
    match result {
        Ok((None, opened)) => reply.opened(FileHandle(opened.handle.0), convert::open_flags(&opened)),
        Ok((Some(backing), opened)) => {
            reply.opened_passthrough(FileHandle(opened.handle.0), convert::flush_flag(&opened), &backing)
        }
        Err(errno) => reply.error(errno),
    }
}

pub fn send_created(reply: ReplyCreate, result: Result<(Option<Arc<BackingId>>, Found, Opened), Errno>) {
    let (backing, found, opened) = match result {
        Ok(created) => created,
        Err(errno) => return reply.error(errno),
    };
    let ((attr, attr_life), handle) = (convert::entry(&found), FileHandle(opened.handle.0));
    if let Some(backing) = backing {
        let (life, flags) = (attr_life.min(found.name_life), convert::flush_flag(&opened));
        reply.created_passthrough(&life, &attr, Generation(0), handle, flags, &backing);
    } else {
        let flags = convert::open_flags(&opened);
        reply.created_with_ttls(&attr_life, &found.name_life, &attr, Generation(0), handle, flags);
    }
}

pub fn send_statfs(reply: ReplyStatfs, result: Result<StatVfs, Errno>) {
    match result {
        Ok(StatVfs {
            f_blocks, f_bfree, f_bavail, f_files, f_ffree, f_bsize, f_namemax, f_frsize, ..
        }) => {
            let [block, name, fragment] = [f_bsize, f_namemax, f_frsize].map(|size| size as u32);
            reply.statfs(f_blocks, f_bfree, f_bavail, f_files, f_ffree, block, name, fragment);
        }
        Err(errno) => reply.error(errno),
    }
}

pub fn send_xattr(reply: ReplyXattr, room: u32, result: Result<Vec<u8>, Errno>) {
    match result {
        Ok(value) if room == 0 => reply.size(value.len() as u32),
        Ok(value) if value.len() > room as usize => reply.error(Errno::ERANGE),
        Ok(value) => reply.data(&value),
        Err(errno) => reply.error(errno),
    }
}

/// Syncs on a thread of its own, so that other requests need not wait for the disk.
pub fn send_synced(reply: ReplyEmpty, files: Result<Vec<File>, Errno>) {
    let sync =
        move || send_empty(reply, files.and_then(|files| Ok(files.iter().try_for_each(File::sync_all)?)));
    // Without a thread the reply is dropped, which answers EIO.
    let _ = std::thread::Builder::new().name("sync".into()).spawn(sync);
}
