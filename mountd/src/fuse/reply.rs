//! Sends a result as the reply of its kind.

use std::fs::File;

use fuser::{Errno, Generation, ReplyAttr, ReplyData, ReplyEmpty, ReplyEntry, ReplyXattr};

use super::convert;
use crate::fs::{Attributes, Found};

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
