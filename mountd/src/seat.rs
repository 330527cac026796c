//! One more mountpoint of a filesystem, through which everything is one agent's.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::agent::AgentName;
use crate::error::Result;
use crate::filesystem::{Filesystem, GRACE};
use crate::fs::Kernel;
use crate::fuse::{Clerk, Desk};
use crate::mount::{MountOptions, attach};
use crate::platform;

const POLL: Duration = Duration::from_millis(10);

/// A seat that is to be mounted.
pub struct Seat {
    /// Whose it is.
    pub agent: AgentName,
    /// An empty folder.
    pub mountpoint: PathBuf,
    /// Answers the requests that come through it.
    pub clerk: Clerk,
}

impl Filesystem {
    /// Mounts a seat, and calls `on_end` once the kernel has let go of it. The filesystem must be mounted.
    #[doc(hidden)]
    pub fn mount_seat(
        &self,
        seat: Seat,
        options: MountOptions,
        on_end: impl FnOnce() + Send + 'static,
    ) -> Result<()> {
        let Seat { agent, mountpoint, clerk } = seat;
        let door = self.fs().add_seat(&agent, &mountpoint)?;
        let filesystem = self.clone();
        let on_end = move || {
            // It is gone already unless somebody else has unmounted it.
            let _ = filesystem.fs().remove_seat(door);
            on_end();
        };
        let desk = Desk::new(options.label.clone(), Some(clerk));
        let connect = |session: &fuser::Session<_>| {
            if platform::HAS_RICH_KERNEL && options.imitated.is_none() {
                self.fs().connect_seat(door, Kernel::connect(session.notifier(), &mountpoint)?);
            }
            Ok(())
        };
        let attached =
            attach(self.shared(), door, &mountpoint, desk, &options, |session, _| connect(session), on_end);
        attached.inspect_err(|_| drop(self.fs().remove_seat(door)))
    }

    /// Removes a seat, even if processes still stand in it, and saves what they have open.
    #[doc(hidden)]
    pub fn unmount_seat(&self, mountpoint: &Path) -> Result<()> {
        let Some(door) = self.fs().seat_at(mountpoint) else { return Ok(()) };
        self.fs().prepare_seat_unmount(door);
        platform::unmount(mountpoint)?;
        let deadline = Instant::now() + GRACE;
        while self.fs().is_written_through(door) && Instant::now() < deadline {
            std::thread::sleep(POLL);
        }
        let mut fs = self.fs();
        if fs.seat_at(mountpoint) == Some(door) { fs.remove_seat(door) } else { Ok(()) }
    }
}
