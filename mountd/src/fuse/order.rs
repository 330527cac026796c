//! The order in which requests take effect.
//!
//! One thread takes them as the kernel queued them. The kernel reports a last close only after
//! `close()` has returned, and it is this order that puts that report, and so the save, before
//! whatever anybody does next. Only a large save is overtaken, by requests about other files.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fuser::Errno;

use super::{Adapter, convert};
use crate::error::Result;
use crate::fs::{Fs, NodeId, Subject};
use crate::history::Rehearsal;

fn guarded<T>(fs: &mut Fs, call: impl FnOnce(&mut Fs) -> Result<T>) -> Result<T, Errno> {
    if fs.is_closed {
        return Err(Errno::ENOTCONN);
    }
    // A defect must fail one request, not the mount with everybody's open files.
    let result = catch_unwind(AssertUnwindSafe(|| call(fs))).map_err(|_| Errno::EIO)?;
    fs.show_saves();
    result.map_err(convert::errno)
}

impl Adapter {
    pub(super) fn with<T>(&self, call: impl FnOnce(&mut Fs) -> Result<T>) -> Result<T, Errno> {
        guarded(&mut self.fs.lock(), call)
    }

    /// Serves a request now, or after the large saves of its subject.
    pub(super) fn in_turn(&self, subject: Subject, serve: impl FnOnce(&Self) + Send + 'static) {
        if let Some(save) = self.fs.lock().slow_save_of(&subject) {
            let this = self.clone();
            return save.waiting.push(Box::new(move || this.in_turn(subject, serve)));
        }
        serve(self);
    }

    /// Serves a request that may save: at once, or on a thread of its own after a rehearsal.
    pub(super) fn save<T>(
        &self,
        rehearsal: Result<Option<(NodeId, Rehearsal)>, Errno>,
        call: impl FnOnce(&mut Fs) -> Result<T> + Send + 'static,
        answer: impl FnOnce(Result<T, Errno>) + Send + 'static,
    ) {
        let Ok(Some((file, rehearsal))) = rehearsal else { return answer(self.with(call)) };
        self.fs.lock().begin_slow_save(file);
        let this = self.clone();
        let work: Box<dyn FnOnce() + Send> = Box::new(move || {
            let rehearsed = rehearsal.run();
            let mut fs = this.fs.lock();
            fs.workspace.offer(rehearsed);
            let result = guarded(&mut fs, call);
            fs.workspace.withdraw_offer();
            let ended = fs.end_slow_save(file);
            drop(fs);
            answer(result);
            ended.into_iter().flat_map(|save| save.waiting).for_each(|request| request());
        });
        // The work is handed over only once there is a thread for it.
        let (hand, taken) = std::sync::mpsc::channel::<Box<dyn FnOnce() + Send>>();
        let _ =
            std::thread::Builder::new().name("merge".into()).spawn(move || taken.recv().map(|work| work()));
        hand.send(work).unwrap_or_else(|unsent| unsent.0());
    }
}
