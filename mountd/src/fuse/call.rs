//! One request on its way through the filesystem. Here, and nowhere else, it is traced and its
//! error becomes an errno.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fuser::Errno;
use tracing::Level;

use crate::agent::AgentName;
use crate::error::{Error, Result};
use crate::fs::{DoorId, Fs, MAIN, Subject};
use crate::identity::Thread;

const TARGET: &str = "mountd::fuse";

/// Where a request comes from.
#[derive(Clone, Copy)]
pub struct Sender {
    pub door: DoorId,
    pub thread: Thread,
}

#[derive(Clone, Copy)]
pub struct Call {
    name: &'static str,
    door: DoorId,
    thread: Thread,
    level: Level,
    /// False if the answer reaches no program.
    is_heard: bool,
    is_change: bool,
}

impl Call {
    /// A request that opens, closes or locks something.
    pub fn new(name: &'static str, sender: Sender) -> Self {
        Self {
            name,
            door: sender.door,
            thread: sender.thread,
            level: Level::DEBUG,
            is_heard: true,
            is_change: false,
        }
    }

    /// One that changes something, or opens a file to do so.
    pub fn changing(name: &'static str, sender: Sender) -> Self {
        Self { is_change: true, ..Self::new(name, sender) }
    }

    /// One of a kind that would flood the log.
    pub fn frequent(name: &'static str, sender: Sender) -> Self {
        Self { level: Level::TRACE, ..Self::new(name, sender) }
    }

    /// One that comes after the program's call has returned.
    pub fn unheard(name: &'static str, sender: Sender) -> Self {
        Self { is_heard: false, ..Self::new(name, sender) }
    }

    /// The same, for work that follows its answer.
    pub fn answered(self) -> Self {
        Self { is_heard: false, is_change: false, ..self }
    }

    /// Work that no program has asked for.
    pub fn of_the_clock() -> Self {
        Self::unheard("tick", Sender { door: MAIN, thread: Thread(0) })
    }

    pub fn thread(self) -> Thread {
        self.thread
    }

    pub fn is_change(self) -> bool {
        self.is_change
    }

    pub fn run<T>(
        self,
        fs: &mut Fs,
        subject: Subject,
        work: impl FnOnce(&mut Fs) -> Result<T>,
    ) -> Result<T, Errno> {
        fs.at(self.door, |fs| self.traced(fs, subject, work))
    }

    fn traced<T>(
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
        if fs.is_cut_off() {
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
