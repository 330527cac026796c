//! Translates FUSE requests into calls of [`Fs`], and their results into replies.

mod call;
mod convert;
mod desk;
mod imitation;
mod linger;
mod order;
mod reply;
mod requests;

use std::sync::Arc;

use fuser::{INodeNo, ReplyEmpty, Request};
use parking_lot::Mutex;
use rustix::fs::OFlags;

use self::call::{Call, Sender};
pub use self::desk::{Clerk, DESK, Desk};
pub use self::imitation::Backend;
pub use self::linger::Linger;
pub use self::order::save_due_aside;
use self::reply::{NoReply, Reply};
use crate::error::Result;
use crate::fs::{DoorId, Fs, Lock, NodeId, RequestId, Subject, Via};
use crate::identity::Thread;
use crate::platform;

#[derive(Clone)]
pub struct Adapter {
    fs: Arc<Mutex<Fs>>,
    door: DoorId,
    desk: Arc<Desk>,
    allow_other: bool,
    imitated: Option<Backend>,
    linger: Arc<Linger>,
    /// It serves a request that was in a queue, and so not on the main thread.
    has_waited: bool,
}

impl Adapter {
    pub fn new(
        fs: Arc<Mutex<Fs>>,
        door: DoorId,
        desk: Desk,
        allow_other: bool,
        imitated: Option<Backend>,
        linger: Arc<Linger>,
    ) -> Self {
        Self { fs, door, desk: Arc::new(desk), allow_other, imitated, linger, has_waited: false }
    }

    fn sender(&self, request: &Request) -> Sender {
        let pid = if self.imitated.is_some() { 0 } else { request.pid() };
        Sender { door: self.door, thread: Thread(pid) }
    }

    fn flags(&self, flags: i32) -> OFlags {
        let asked = convert::oflags(flags);
        self.imitated.map_or(asked, |backend| backend.flags(asked))
    }

    /// On macOS all reads and writes pass the cache, so that says nothing of a memory map.
    fn via(&self, is_from_cache: bool) -> Via {
        let tells_maps = platform::HAS_RICH_KERNEL && self.imitated.is_none();
        if is_from_cache && tells_maps { Via::Cache } else { Via::Call }
    }

    fn lacks_extended_attributes(&self) -> bool {
        self.imitated.is_some_and(|backend| !backend.has_extended_attributes())
    }

    /// The trace shows that the lock was asked for. The answer may come much later.
    fn set_lock(
        &self,
        call: Call,
        request: &Request,
        node: INodeNo,
        lock: Lock,
        waits: bool,
        reply: ReplyEmpty,
    ) {
        let request = RequestId(request.request_id().0);
        let answer =
            Box::new(move |result: Result<()>| reply.send(result.map_err(|error| call.errno(&error))));
        self.serve(call, Subject::Handle(lock.handle), NoReply, |fs| {
            fs.set_lock(request, NodeId(node.0), lock, waits, answer);
            Ok(())
        });
    }
}
