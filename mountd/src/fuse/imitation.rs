//! Takes away on Linux what a backend of macOS lacks, so that tests can run without it.

use rustix::fs::OFlags;

/// A way to mount on macOS. Neither names the process behind a request, nor takes notifications.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    /// macFUSE with FSKit.
    MacFuse,
    /// The NFS server in `fuser`.
    Nfs,
}

impl Backend {
    pub(super) fn has_extended_attributes(self) -> bool {
        self == Self::MacFuse
    }

    /// An NFS client commits what was written when the file is closed.
    pub(super) fn syncs_at_close(self) -> bool {
        self == Self::Nfs
    }

    /// Both truncate by a request of their own and do not say that an open is to append. NFS asks to read
    /// whatever it writes, and FSKit to write whatever it reads.
    pub(super) fn flags(self, asked: OFlags) -> OFlags {
        let is_reading = asked & OFlags::ACCMODE == OFlags::RDONLY;
        if is_reading && self == Self::Nfs {
            return asked;
        }
        (asked - OFlags::ACCMODE - OFlags::APPEND) | OFlags::RDWR
    }
}
