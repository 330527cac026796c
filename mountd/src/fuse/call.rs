//! One request on its way through the filesystem. Here, and nowhere else, it is traced and its
//! error becomes an errno.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fuser::{Errno, Request};
use tracing::Level;

use crate::agent::AgentName;
use crate::error::{Error, Result};
use crate::fs::{Fs, Subject};
use crate::identity::Thread;

const TARGET: &str = "mountd::fuse";

#[derive(Clone, Copy)]
pub struct Call {
    name: &'static str,
    thread: Thread,
    level: Level,
    /// False if the answer reaches no program.
    is_heard: bool,
    is_change: bool,
}

impl Call {
    /// A request that opens, closes or locks something.
    pub fn new(name: &'static str, request: &Request) -> Self {
        Self { name, thread: Thread(request.pid()), level: Level::DEBUG, is_heard: true, is_change: false }
    }

    /// One that changes something, or opens a file to do so.
    pub fn changing(name: &'static str, request: &Request) -> Self {
        Self { is_change: true, ..Self::new(name, request) }
    }

    /// One of a kind that would flood the log.
    pub fn frequent(name: &'static str, request: &Request) -> Self {
        Self { level: Level::TRACE, ..Self::new(name, request) }
    }

    /// One that comes after the program's call has returned.
    pub fn unheard(name: &'static str, request: &Request) -> Self {
        Self { is_heard: false, ..Self::new(name, request) }
    }

    /// The same, for work that follows its answer.
    pub fn answered(self) -> Self {
        Self { is_heard: false, is_change: false, ..self }
    }

    /// Work that no program has asked for.
    pub fn of_the_clock() -> Self {
        Self { name: "tick", thread: Thread(0), level: Level::DEBUG, is_heard: false, is_change: false }
    }

    pub fn thread(self) -> Thread {
        self.thread
    }

    pub fn run<T>(
        self,
        fs: &mut Fs,
        subject: Subject,
        work: impl FnOnce(&mut Fs) -> Result<T>,
    ) -> Result<T, Errno> {
        let work = |fs: &mut Fs| {
            if self.is_change {
                fs.admit_change(self.thread, subject)?;
            }
            work(fs)
        };
        if !self.is_traced() {
            return self.guarded(fs, work);
        }
        // The work may end the subject's name or handle, and may be what identifies the caller.
        let about = fs.describe(subject);
        let agent_before = fs.known_agent(self.thread, subject);
        let result = self.guarded(fs, work);
        let agent = fs.known_agent(self.thread, subject).or(agent_before);
        self.trace(&about, agent.as_ref(), result.as_ref().err());
        result
    }

    fn guarded<T>(self, fs: &mut Fs, work: impl FnOnce(&mut Fs) -> Result<T>) -> Result<T, Errno> {
        if fs.is_closed() {
            return Err(Errno::ENOTCONN);
        }
        // A defect must fail one request, not the mount with everybody's open files. The panic has
        // logged itself.
        let result = catch_unwind(AssertUnwindSafe(|| work(fs))).map_err(|_| Errno::EIO)?;
        fs.show_saves();
        result.map_err(|error| self.errno(&error))
    }

    /// A cause that the errno does not tell the program is logged.
    pub fn errno(self, error: &Error) -> Errno {
        let is_plain_errno = matches!(error, Error::Io(cause) if cause.raw_os_error().is_some());
        if !self.is_heard {
            tracing::error!(target: TARGET, "a save failed, and is kept to be tried again: {error}");
        } else if !is_plain_errno {
            tracing::error!(target: TARGET, "{} failed: {error}", self.name);
        }
        Errno::from_i32(error.errno().raw_os_error())
    }

    fn is_traced(self) -> bool {
        if self.level == Level::DEBUG {
            tracing::enabled!(target: TARGET, Level::DEBUG)
        } else {
            tracing::enabled!(target: TARGET, Level::TRACE)
        }
    }

    fn trace(self, about: &str, agent: Option<&AgentName>, failure: Option<&Errno>) {
        let pid = self.thread.0;
        let agent = agent.map(tracing::field::display);
        let result = match failure {
            None => "ok".to_owned(),
            Some(&Errno::ESTALE) => "to be looked up again".to_owned(),
            Some(errno) => std::io::Error::from_raw_os_error(errno.code()).to_string(),
        };
        if self.level == Level::DEBUG {
            tracing::debug!(target: TARGET, pid, agent, "{} {about}: {result}", self.name);
        } else {
            tracing::trace!(target: TARGET, pid, agent, "{} {about}: {result}", self.name);
        }
    }
}
