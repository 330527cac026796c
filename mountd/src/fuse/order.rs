//! The order in which requests take effect.
//!
//! One thread takes them as the kernel queued them. The kernel reports a last close only after
//! `close()` has returned, and it is this order that puts that report, and so the save, before
//! whatever anybody does next. Only a large save is overtaken, by requests about other files.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;

use super::Adapter;
use super::call::Call;
use super::reply::Reply;
use crate::error::Result;
use crate::fs::{Awaited, Fs, LargeSave, Subject};

type Job = Box<dyn FnOnce() + Send>;

/// Does the job on this thread if the system has no other for it.
fn run_aside(name: &str, job: Job) {
    let (hand_over, take) = mpsc::channel::<Job>();
    let _ = std::thread::Builder::new().name(name.into()).spawn(move || take.recv().map(|job| job()));
    if let Err(mpsc::SendError(job)) = hand_over.send(job) {
        job();
    }
}

impl Adapter {
    /// Does the work of a request and answers it.
    pub(super) fn serve<T>(
        &self,
        call: Call,
        subject: Subject,
        reply: impl Reply<T>,
        work: impl FnOnce(&mut Fs) -> Result<T>,
    ) {
        let _linger = self.linger.after_request();
        let result = call.run(&mut self.fs.lock(), subject, work);
        reply.send(result);
    }

    /// The same, for work that needs the reply.
    pub(super) fn serve_with_reply<T, R: Reply<T>>(
        &self,
        call: Call,
        subject: Subject,
        mut reply: R,
        work: impl FnOnce(&mut Fs, &mut R) -> Result<T>,
    ) {
        let _linger = self.linger.after_request();
        let result = call.run(&mut self.fs.lock(), subject, |fs| work(fs, &mut reply));
        reply.send(result);
    }

    /// Serves a request now, or after the large saves that it must see.
    pub(super) fn in_turn(&self, awaited: Awaited, serve: impl FnOnce(&Self) + Send + 'static) {
        if let Some(save) = self.fs.lock().slow_save_of(&awaited) {
            let this = self.clone();
            return save.hold_back(Box::new(move || this.in_turn(awaited, serve)));
        }
        serve(self);
    }

    /// Asks whether the save that a request is about to make is large.
    pub(super) fn begin_save(&self, begin: impl FnOnce(&mut Fs) -> Option<LargeSave>) -> Option<LargeSave> {
        let mut fs = self.fs.lock();
        if fs.is_closed() {
            return None;
        }
        // Whatever goes wrong here goes wrong again in the request itself, which reports it.
        let large = catch_unwind(AssertUnwindSafe(|| begin(&mut fs))).ok()?;
        fs.show_saves();
        large
    }

    /// Serves a request that may save: at once, or on a thread of its own if the save is large.
    pub(super) fn save<T>(
        &self,
        large: Option<LargeSave>,
        reply: impl Reply<T> + Send + 'static,
        run: impl FnOnce(&mut Fs) -> Result<T, fuser::Errno> + Send + 'static,
    ) {
        let _linger = self.linger.after_request();
        let Some(large) = large else {
            let result = run(&mut self.fs.lock());
            return reply.send(result);
        };
        let fs = self.fs.clone();
        let job = move || {
            let merged = large.merge();
            let (result, waiting) = fs.lock().finish_large_save(merged, run);
            reply.send(result);
            for request in waiting {
                request();
            }
        };
        run_aside("merge", Box::new(job));
    }
}
