//! All that differs between Linux and macOS. Both sides have the same items.
//!
//! The `agentroom` command needs some of them too. They are no stable part of this crate.

mod processes;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos/mod.rs")]
mod system;

use std::ffi::OsStr;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::unix::ffi::OsStrExt;

use rustix::fs::{Dir, FileType};

pub use self::processes::{descendants, running_since};
pub(crate) use self::system::disk::{
    NAMELESS, NO_ATTRIBUTE, Pinned, TO_SEARCH, is_local_disk, link_nameless, list, make_node, open_below,
    open_folder_below, path_of, reopen,
};
pub use self::system::jail::{enter_jail, set_immutable};
pub use self::system::kernel::NAMES_CALLERS;
pub(crate) use self::system::kernel::{
    FolderWatcher, HAS_RICH_KERNEL, MOUNT_OPTIONS, WANTED, isolate_thread, negotiate,
};
pub use self::system::layers::{
    cover_folders, enter_mount_namespace, folder_beneath, mount_again, mount_memory, mount_overlay,
};
pub(crate) use self::system::lease::{has_writer, renames_open_files};
pub use self::system::process::{ADOPTS_ORPHANS, adopt_orphans, die_with_parent, error_output, own_program};
pub(crate) use self::system::process::{
    age, all_arguments, arguments, is_first_child, leader, release_large_blocks_at_once, release_memory,
    stands_in_dead_mount, task, variable, watches_files, working_directory,
};
pub use self::system::{
    INSTALL_FUSE, advice_on_refusal, is_dead_mount_error, mount_source, unmount, with_short_path,
};

/// How a confined command sees a path.
pub enum Shown {
    /// As it is.
    ReadOnly,
    /// As it is, and what the command changes there is thrown away.
    Copied,
    /// It finds this folder there, and may write to it.
    Own(std::path::PathBuf),
    /// It is empty.
    Not,
}

/// A process or one of its threads.
pub(crate) struct Task {
    pub pid: u32,
    /// In the system's own unit.
    pub started: u64,
    pub parent: u32,
    /// Changes when the process executes another program.
    pub name: Vec<u8>,
    pub is_thread: bool,
    pub has_ended: bool,
}

pub(crate) struct Listed<'a> {
    pub name: &'a OsStr,
    pub number: u64,
    pub kind: FileType,
    /// Where the listing goes on after this entry.
    pub next: u64,
}

/// Something that happened in a watched folder.
#[cfg_attr(target_os = "macos", expect(dead_code, reason = "nothing is watched there"))]
pub(crate) enum Happening<'a> {
    Changed {
        watch: i32,
        name: &'a OsStr,
        changes_list: bool,
        is_gone: bool,
    },
    /// Some events were lost.
    Overflow,
}

/// A listing that needs no offsets from the disk. It goes by a hash of each name, so that an offset
/// stays valid while entries come and go.
pub(crate) fn list_by_hash(dir: Dir, offset: u64, mut take: impl FnMut(Listed) -> bool) -> io::Result<()> {
    let mut entries = Vec::new();
    for entry in dir {
        let entry = entry?;
        let mut hasher = DefaultHasher::new();
        entry.file_name().hash(&mut hasher);
        // An offset is signed, and 0 is the start of the listing.
        let place = (hasher.finish() >> 1).max(1);
        if place > offset {
            entries.push((place, entry));
        }
    }
    entries.sort_by_key(|(place, _)| *place);
    for (next, entry) in entries {
        let name = OsStr::from_bytes(entry.file_name().to_bytes());
        if take(Listed { name, number: entry.ino(), kind: entry.file_type(), next }) {
            break;
        }
    }
    Ok(())
}

/// Whether this process inherited `signal` as ignored.
#[allow(unsafe_code)]
pub fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and without a new action the call only fills it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
