//! Linux: a root of its own for a command that is not trusted. It needs no privileges.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use rustix::mount::{MountFlags, UnmountFlags, mount, mount_bind_recursive, unmount};
use rustix::process::{Pid, Signal, WaitOptions, pivot_root, set_parent_process_death_signal, waitpid};
use rustix::thread::{
    self, CapabilitiesSecureBits, CapabilitySet, CapabilitySets, UnshareFlags, unshare_unsafe,
};

use super::layers::{enter_mount_namespace, mount_overlay};
use crate::platform::Shown;

const DEVICES: [&str; 5] = ["null", "zero", "full", "random", "urandom"];
const DEVICE_LINKS: [(&str, &str); 4] = [
    ("fd", "/proc/self/fd"),
    ("stdin", "/proc/self/fd/0"),
    ("stdout", "/proc/self/fd/1"),
    ("stderr", "/proc/self/fd/2"),
];

/// Leaves the calling process, which must have one thread, with no capabilities and a root that has only what is
/// `shown`, in that order. `work` is an empty folder.
///
/// It returns `None` in a child that is the first of its pid namespace, and in the parent that child's exit code.
#[allow(unsafe_code)]
pub fn enter_jail(work: &Path, shown: &[(PathBuf, Shown)]) -> io::Result<Option<u8>> {
    enter_mount_namespace()?;
    // SAFETY: only `UnshareFlags::FILES` can invalidate what other threads hold.
    unsafe { unshare_unsafe(UnshareFlags::NEWPID | UnshareFlags::NEWIPC) }?;
    // SAFETY: the process has one thread, so the child may go on as it did.
    let forked = checked(unsafe { libc::fork() }.into())?;
    if let Some(child) = Pid::from_raw(forked as i32) {
        let status = waitpid(Some(child), WaitOptions::empty())?.map(|(_, status)| status);
        return Ok(Some(status.and_then(|status| status.exit_status()).map_or(u8::MAX, |code| code as u8)));
    }
    set_parent_process_death_signal(Some(Signal::KILL))?;
    // Without a terminal it can type into none.
    rustix::process::setsid()?;
    let root = work.join("root");
    fs::create_dir(&root)?;
    mount("none", &root, "tmpfs", MountFlags::NOSUID, c"mode=755")?;
    add_system(&root)?;
    for (number, (path, how)) in shown.iter().enumerate() {
        let target = root.join(path.strip_prefix("/").unwrap_or(path));
        show(path, how, &target, &work.join(number.to_string()))
            .map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?;
    }
    std::env::set_current_dir(&root)?;
    pivot_root(".", ".")?;
    unmount(".", UnmountFlags::DETACH)?;
    thread::set_no_new_privs(true)?;
    close_abstract_sockets()?;
    leave_keyring();
    drop_capabilities()?;
    Ok(None)
}

fn checked(result: libc::c_long) -> io::Result<libc::c_long> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

fn add_system(root: &Path) -> io::Result<()> {
    let [processes, devices] = ["proc", "dev"].map(|name| root.join(name));
    fs::create_dir(&processes)?;
    // Root could change the kernel's settings there without any capability.
    let flags = MountFlags::RDONLY | MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC;
    mount("proc", &processes, "proc", flags, None)?;
    fs::create_dir_all(devices.join("shm"))?;
    for name in DEVICES {
        let device = Path::new("/dev").join(name);
        bind(&device, &devices.join(name))?;
        // Its mode and owner are those of the real one.
        make_read_only(&devices.join(name))?;
    }
    DEVICE_LINKS.iter().try_for_each(|(name, target)| symlink(target, devices.join(name)))
}

fn show(path: &Path, how: &Shown, target: &Path, layers: &Path) -> io::Result<()> {
    match how {
        Shown::ReadOnly => bind(path, target).and_then(|()| make_read_only(target)),
        Shown::Own(folder) => bind(folder, target),
        Shown::Copied => {
            let [upper, work] = ["upper", "work"].map(|name| layers.join(name));
            [&upper, &work, target].into_iter().try_for_each(fs::create_dir_all)?;
            // A cache only saves time, so the command can do without.
            let _ = mount_overlay(path, &upper, &work, target);
            Ok(())
        }
        Shown::Not => match target.symlink_metadata() {
            Ok(meta) if meta.is_dir() => Ok(mount("none", target, "tmpfs", MountFlags::RDONLY, None)?),
            Ok(meta) if meta.is_file() => {
                bind("/dev/null".as_ref(), target).and_then(|()| make_read_only(target))
            }
            _ => Ok(()),
        },
    }
}

fn bind(source: &Path, target: &Path) -> io::Result<()> {
    if source.is_dir() {
        fs::create_dir_all(target)?;
    } else if !target.exists() {
        target.parent().map_or(Ok(()), fs::create_dir_all)?;
        File::create(target)?;
    }
    Ok(mount_bind_recursive(source, target)?)
}

/// With all that is mounted below it. This needs Linux 5.12.
#[allow(unsafe_code)]
fn make_read_only(target: &Path) -> io::Result<()> {
    let pinned = rustix::fs::open(target, rustix::fs::OFlags::PATH, rustix::fs::Mode::empty())?;
    let set = libc::MOUNT_ATTR_RDONLY | libc::MOUNT_ATTR_NOSUID;
    let change = libc::mount_attr { attr_set: set, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let flags = libc::AT_RECURSIVE | libc::AT_EMPTY_PATH;
    // SAFETY: the path and the structure outlive the call, which is given the structure's size.
    let result = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            pinned.as_raw_fd(),
            c"".as_ptr(),
            flags,
            &change,
            size_of_val(&change),
        )
    };
    checked(result).map(drop)
}

/// A desktop's services listen on sockets that have no path. Landlock can deny those since Linux 6.12.
/// Before that, only a network of its own does.
#[allow(unsafe_code)]
fn close_abstract_sockets() -> io::Result<()> {
    // The fields of `landlock_ruleset_attr`: no rule on files or ports, and the scope of abstract sockets.
    let rules: [u64; 3] = [0, 0, 1];
    // SAFETY: the rules outlive the call, which is given their size.
    let made = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, &rules, size_of_val(&rules), 0) };
    let Ok(ruleset) = checked(made) else { return enter_own_network() };
    // SAFETY: the call has returned a descriptor that nothing else owns.
    let ruleset = unsafe { OwnedFd::from_raw_fd(ruleset as i32) };
    // SAFETY: it takes no pointer.
    checked(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) }).map(drop)
}

/// It has loopback, on which tests listen.
#[allow(unsafe_code)]
fn enter_own_network() -> io::Result<()> {
    // SAFETY: only `UnshareFlags::FILES` can invalidate what other threads hold.
    unsafe { unshare_unsafe(UnshareFlags::NEWNET) }?;
    let socket = std::os::unix::net::UnixDatagram::unbound()?;
    // SAFETY: all zeros are a valid `ifreq`, and it outlives the call.
    let result = unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request)
    };
    checked(result.into()).map(drop)
}

/// It fails only on a kernel without keyrings.
#[allow(unsafe_code)]
fn leave_keyring() {
    // SAFETY: a null name asks for a new keyring.
    unsafe { libc::syscall(libc::SYS_keyctl, libc::KEYCTL_JOIN_SESSION_KEYRING, std::ptr::null::<u8>()) };
}

fn drop_capabilities() -> io::Result<()> {
    // Or root would get them back with its next program.
    thread::set_capabilities_secure_bits(
        CapabilitiesSecureBits::NO_ROOT | CapabilitiesSecureBits::NO_ROOT_LOCKED,
    )?;
    for capability in CapabilitySet::all().iter() {
        // It fails for one that this kernel does not know.
        let _ = thread::remove_capability_from_bounding_set(capability);
    }
    let none = CapabilitySet::empty();
    Ok(thread::set_capabilities(
        None,
        CapabilitySets { effective: none, permitted: none, inheritable: none },
    )?)
}

/// Keeps even root from writing to a folder. Only root may, and not on every disk.
pub fn set_immutable(folder: &File, is_immutable: bool) -> io::Result<()> {
    let mut flags = rustix::fs::ioctl_getflags(folder)?;
    flags.set(rustix::fs::IFlags::IMMUTABLE, is_immutable);
    Ok(rustix::fs::ioctl_setflags(folder, flags)?)
}
