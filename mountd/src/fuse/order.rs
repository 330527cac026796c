//! The order in which requests take effect.
//!
//! One thread takes them as the kernel queued them. The kernel reports a last close only after
//! `close()` has returned, and it is this order that puts that report, and so the save, before
//! whatever anybody does next. Only a slow save is overtaken, by requests about other files.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Arc, mpsc};

use fuser::Errno;
use parking_lot::{Mutex, MutexGuard};

use super::Adapter;
use super::call::Call;
use super::reply::Reply;
use crate::error::Result;
use crate::fs::{Awaited, Fs, Link, QueueId, Request, SlowSave, Subject};
use crate::platform;
use crate::workspace::DraftId;

type Job = Box<dyn FnOnce() + Send>;

/// Does the job on this thread if the system has no other for it.
pub(super) fn run_aside(name: &str, job: Job) {
    let (hand_over, take) = mpsc::channel::<Job>();
    let _ = std::thread::Builder::new().name(name.into()).spawn(move || take.recv().map(|job| job()));
    if let Err(mpsc::SendError(job)) = hand_over.send(job) {
        job();
    }
}

impl Adapter {
    /// Does the work of a request and answers it.
    pub(super) fn serve<T: Send + 'static>(
        &self,
        call: Call,
        subject: Subject,
        reply: impl Reply<T>,
        work: impl FnOnce(&mut Fs) -> Result<T>,
    ) {
        self.serve_with_reply(call, subject, reply, |fs, _| work(fs));
    }

    /// The same, for work that needs the reply.
    pub(super) fn serve_with_reply<T: Send + 'static, R: Reply<T>>(
        &self,
        call: Call,
        subject: Subject,
        mut reply: R,
        work: impl FnOnce(&mut Fs, &mut R) -> Result<T>,
    ) {
        let _linger = self.linger.after_request();
        let mut fs = self.fs.lock();
        let result = call.run(&mut fs, subject, |fs| work(fs, &mut reply));
        self.answer(fs, call, subject, reply, result);
    }

    fn answer<T: Send + 'static>(
        &self,
        mut fs: MutexGuard<Fs>,
        call: Call,
        subject: Subject,
        reply: impl Reply<T>,
        result: Result<T, Errno>,
    ) {
        let has_changed = call.is_change() && result.is_ok();
        let stale =
            if has_changed { fs.at(self.door, |fs| fs.announce(call.thread(), subject)) } else { None };
        drop(fs);
        let Some(stale) = stale else { return reply.send(result) };
        // The main mount may hold a folder's lock for a request that waits for this very thread.
        let tell_and_answer = move || {
            stale.send();
            reply.send(result);
        };
        run_aside("announce", Box::new(tell_and_answer));
    }

    /// Serves a request now, or after the saves that it must see.
    pub(super) fn in_turn(&self, awaited: Awaited, serve: impl FnOnce(&Self) + Send + 'static) {
        let closing = self.fs.lock().at(self.door, |fs| fs.closing_elsewhere(&awaited));
        if closing.is_empty() {
            return self.after_slow_saves(awaited, serve);
        }
        let this = Self { has_waited: true, ..self.clone() };
        let wait = move || {
            for (handle, mountpoint) in closing {
                drain(&mountpoint);
                this.fs.lock().note_drained(handle);
            }
            this.after_slow_saves(awaited, serve);
        };
        run_aside("drain", Box::new(wait));
    }

    /// For a request that later ones of its own mount must not overtake.
    pub(super) fn after_slow_saves(&self, awaited: Awaited, serve: impl FnOnce(&Self) + Send + 'static) {
        let queues = self.fs.lock().queues_before(&awaited);
        if queues.is_empty() {
            return serve(self);
        }
        let this = Self { has_waited: true, ..self.clone() };
        pass_queues(self.fs.clone(), queues, Box::new(move || serve(&this)));
    }

    /// The same, but a git that the guard watches first waits for its verdict.
    pub(super) fn once_judged(
        &self,
        call: Call,
        awaited: Awaited,
        serve: impl FnOnce(&Self) + Send + 'static,
    ) {
        let case = self.fs.lock().at(self.door, |fs| fs.case_against(call.thread()));
        let Some(case) = case else { return self.in_turn(awaited, serve) };
        let this = Self { has_waited: true, ..self.clone() };
        let judge = move || {
            let note_verdict = case.judge();
            note_verdict(&mut this.fs.lock());
            this.in_turn(awaited, serve);
        };
        run_aside("guard", Box::new(judge));
    }

    /// Serves a request that may save a draft: at once, or on a thread of its own if `begin` finds that slow.
    pub(super) fn save<T>(
        &self,
        begin: impl FnOnce(&mut Fs) -> Option<SlowSave>,
        reply: impl Reply<T>,
        run: impl FnOnce(&mut Fs) -> Result<T, Errno> + Send + 'static,
    ) {
        let mut fs = self.fs.lock();
        // Whatever goes wrong here goes wrong again in the request itself, which reports it.
        let slow = if fs.is_closed() {
            None
        } else {
            catch_unwind(AssertUnwindSafe(|| begin(&mut fs))).ok().flatten()
        };
        if let Some(slow) = slow {
            fs.show_saves();
            drop(fs);
            return merge_aside(&self.fs, slow, run, |result| reply.send(result));
        }
        let _linger = self.linger.after_request();
        let result = run(&mut fs);
        drop(fs);
        reply.send(result);
    }

    /// Answers a rename, and then makes its save if that is slow.
    pub(super) fn serve_rename(
        &self,
        call: Call,
        [from, to]: &[Link; 2],
        reply: impl Reply<()>,
        rename: impl FnOnce(&mut Fs) -> Result<()>,
    ) {
        let _linger = self.linger.after_request();
        let run = |fs: &mut Fs| call.run(fs, Subject::Rename(from, to), rename);
        let mut fs = self.fs.lock();
        // The main thread may just have found no queue for the target, and must not get it unmerged.
        let may_defer = !self.has_waited || fs.has_queue(to);
        let (result, deferred) =
            if may_defer { fs.rename_ahead_of_save(from, run) } else { (run(&mut fs), None) };
        self.answer(fs, call, Subject::Rename(from, to), reply, result);
        if let Some((path, slow)) = deferred {
            let save = move |fs: &mut Fs| {
                call.answered().run(fs, Subject::Mount, |fs| fs.finish_deferred_save(&path))
            };
            merge_aside(&self.fs, slow, save, drop);
        }
    }
}

/// Returns once a mount has taken all requests so far, since the kernel hands them over in order.
fn drain(mountpoint: &Path) {
    let ask = || {
        // It only keeps a killed daemon from waiting for itself.
        let _ = platform::isolate_thread();
        let _ = rustix::fs::statvfs(mountpoint);
    };
    std::thread::scope(|scope| {
        drop(std::thread::Builder::new().name("drain".into()).spawn_scoped(scope, ask))
    });
}

fn pass_queues(fs: Arc<Mutex<Fs>>, mut queues: Vec<QueueId>, serve: Request) {
    let Some(queue) = queues.pop() else { return serve() };
    let shared = fs.clone();
    let go_on = Box::new(move || pass_queues(shared, queues, serve));
    let refused = fs.lock().queues().join(queue, go_on);
    if let Some(go_on) = refused {
        go_on();
    }
}

/// Merges on a thread of its own, which then saves, answers, and serves the requests that waited.
fn merge_aside<T>(
    fs: &Arc<Mutex<Fs>>,
    slow: SlowSave,
    save: impl FnOnce(&mut Fs) -> T + Send + 'static,
    answer: impl FnOnce(T) + Send + 'static,
) {
    let fs = fs.clone();
    let job = move || {
        let queue = slow.queue();
        let merge = slow.merge();
        let result = fs.lock().with_merge(merge, save);
        answer(result);
        loop {
            let Some(request) = fs.lock().queues().next(queue) else { return };
            request();
        }
    };
    run_aside("merge", Box::new(job));
}

/// Makes the slow save of a draft that is still open, which no request asks for.
pub fn save_due_aside(fs: &Arc<Mutex<Fs>>, draft: DraftId, slow: SlowSave) {
    let save = move |fs: &mut Fs| fs.with_workspace(|workspace| workspace.save_if_still_due(draft));
    merge_aside(fs, slow, move |fs| Call::of_the_clock().run(fs, Subject::Mount, save), drop);
}
