//! What only Linux has: its FUSE device and helper, and its table of mounts.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use rustix::process::geteuid;

use super::{Finding, is_older, word};

const OLDEST_KERNEL: &str = "5.9";
/// The first that lets a file which bypasses the page cache be mapped as shared.
const KERNEL_FOR_MAPS: &str = "6.6";

/// The faults of the kernel, the device and the helper.
pub fn fuse() -> Vec<Finding> {
    [kernel(), device(), helper()].into_iter().flatten().collect()
}

fn kernel() -> Option<Finding> {
    judge_kernel(fs::read_to_string("/proc/sys/kernel/osrelease").ok()?.trim())
}

fn judge_kernel(release: &str) -> Option<Finding> {
    if is_older(release, OLDEST_KERNEL) {
        let fix = format!("Upgrade to Linux {OLDEST_KERNEL} or later.");
        return Some(Finding::fault("fuse", format!("Linux {release} is too old"), fix));
    }
    if is_older(release, KERNEL_FOR_MAPS) {
        let finding = format!(
            "before Linux {KERNEL_FOR_MAPS}, a shared memory map of a file that merges fails with ENODEV if the \
             program has it open for writing"
        );
        let fix = format!("Upgrade to Linux {KERNEL_FOR_MAPS}, or have git ignore that file.");
        return Some(Finding::note("fuse", finding, fix));
    }
    None
}

fn device() -> Option<Finding> {
    let error = File::options().read(true).write(true).open("/dev/fuse").err()?;
    let fix = match error.kind() {
        ErrorKind::PermissionDenied => "Run `sudo chmod 666 /dev/fuse`.",
        _ => "Run `sudo modprobe fuse`.",
    };
    let fix = format!("{fix} A container needs `--device /dev/fuse --cap-add SYS_ADMIN`.");
    Some(Finding::fault("fuse", format!("cannot open /dev/fuse: {error}"), fix))
}

/// Root mounts without it.
fn helper() -> Option<Finding> {
    if geteuid().is_root() {
        return None;
    }
    let Ok(helper) = which::which("fusermount3") else {
        let fix = "Install FUSE 3: `apt install fuse3` or `dnf install fuse3`.";
        return Some(Finding::fault("fuse", "cannot find fusermount3", fix));
    };
    let meta = helper.metadata().ok()?;
    if meta.uid() == 0 && meta.mode() & libc::S_ISUID != 0 {
        return None;
    }
    let fix =
        format!("Install fuse3 again, or run `sudo chown root {0} && sudo chmod u+s {0}`.", word(&helper));
    Some(Finding::fault("fuse", format!("{} does not run as root", helper.display()), fix))
}

/// The mountpoints of this user's rooms, alive or dead.
pub fn own_mounts() -> Vec<PathBuf> {
    mounts_of(geteuid().as_raw(), &fs::read("/proc/self/mounts").unwrap_or_default())
}

fn mounts_of(user: u32, table: &[u8]) -> Vec<PathBuf> {
    let owner = format!("user_id={user}");
    let own = |line: &[u8]| {
        let fields: Vec<&[u8]> = line.split(|&byte| byte == b' ').collect();
        let [b"agentroom", mountpoint, _, options, ..] = fields[..] else { return None };
        let is_own = options.split(|&byte| byte == b',').any(|option| option == owner.as_bytes());
        if is_own { Some(unescape(mountpoint)) } else { None }
    };
    table.split(|&byte| byte == b'\n').filter_map(own).collect()
}

/// The table has white space and backslashes as a backslash and three octal digits.
fn unescape(field: &[u8]) -> PathBuf {
    let mut parts = field.split(|&byte| byte == b'\\');
    let mut bytes = parts.next().unwrap_or_default().to_vec();
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(3)) {
        bytes.extend(u8::from_str_radix(&String::from_utf8_lossy(digits), 8).iter().chain(rest));
    }
    OsString::from_vec(bytes).into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_old_kernel_is_a_fault_or_a_note() {
        let verdict = |release| serde_json::json!(super::judge_kernel(release))["verdict"].clone();
        assert_eq!(verdict("5.4.0-150-generic"), "fault");
        assert_eq!(verdict("6.5.13"), "note");
        assert!(verdict("6.6.0").is_null());
    }

    #[test]
    fn only_this_users_rooms_are_listed() {
        let table = b"agentroom /my\\040app\\134 fuse.agentroom rw,user_id=10,group_id=10 0 0\n\
            agentroom /theirs fuse.agentroom rw,user_id=100,group_id=10 0 0\n\
            sshfs /remote fuse.sshfs rw,user_id=10,group_id=10 0 0\n";
        assert_eq!(super::mounts_of(10, table), [std::path::Path::new("/my app\\")]);
    }
}
