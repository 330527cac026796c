//! A folder on one of the filesystems, unmounted and removed when it is dropped.

use std::path::PathBuf;
use std::process::Command;

use crate::run;

pub const BINARY: &str = env!("CARGO_BIN_EXE_agentroom");

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Filesystem {
    Disk,
    Room,
    Bindfs,
    Overlay,
}

pub struct Site {
    filesystem: Filesystem,
    folder: tempfile::TempDir,
}

impl Site {
    /// `fill` is a script that makes the project in its working directory, before the mount.
    pub fn new(filesystem: Filesystem, fill: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        let site = Self { filesystem, folder: tempfile::tempdir().unwrap() };
        let shell = |script| run(site.shell().current_dir(site.folder.path()).args([script, BINARY]));
        shell("mkdir project mount lower work");
        run(fill(site.shell().current_dir(site.project())));
        shell(match filesystem {
            Filesystem::Disk => "true",
            Filesystem::Room => r#""$0" mount --detach --state state project mount"#,
            Filesystem::Bindfs => "bindfs --no-allow-other project mount",
            // With the project in the upper layer nothing has to be copied up.
            Filesystem::Overlay => "fuse-overlayfs -o lowerdir=lower,upperdir=project,workdir=work mount",
        });
        site
    }

    /// A room whose daemon `launcher` runs, with `words` before its mountpoint.
    pub fn launched(launcher: &[String], fill: &str, words: &[&str]) -> Self {
        let mut site = Self::new(Filesystem::Disk, |shell| shell.arg(fill));
        let mut daemon = Command::new("env");
        daemon.args(launcher).arg(BINARY).args(words).args(["mount", "--detach", "--state", "state"]);
        run(daemon.current_dir(site.folder.path()));
        site.filesystem = Filesystem::Room;
        site
    }

    pub fn empty_room() -> Self {
        Self::new(Filesystem::Room, |shell| shell.arg("true"))
    }

    pub fn project(&self) -> PathBuf {
        self.folder.path().join("project")
    }

    pub fn top(&self) -> PathBuf {
        if self.filesystem == Filesystem::Disk { self.project() } else { self.folder.path().join("mount") }
    }

    /// A shell at the top that waits for its script. `$SITE` is a folder outside the project.
    pub fn shell(&self) -> Command {
        let mut shell = Command::new("sh");
        shell.arg("-ec").current_dir(self.top()).env("SITE", self.folder.path()).env("AGENTROOM", BINARY);
        shell.env("GIT_CONFIG_GLOBAL", "/dev/null");
        // It would run in the background, in the time of some other work.
        shell.env("GIT_CONFIG_PARAMETERS", "'gc.auto=0'");
        shell.envs(
            ["AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"]
                .map(|name| (format!("GIT_{name}"), "bench")),
        );
        shell
    }

    pub fn sh(&self, script: &str) {
        run(self.shell().arg(script));
    }

    /// The daemon's resident megabytes: now, and at most.
    pub fn memory(&self) -> [f64; 2] {
        let label: serde_json::Value =
            serde_json::from_slice(&mountd::label(&self.top()).unwrap().unwrap()).unwrap();
        let status = std::fs::read_to_string(format!("/proc/{}/status", label["pid"])).unwrap();
        ["VmRSS:", "VmHWM:"].map(|field| {
            let kilobytes =
                status.lines().find_map(|line| line.strip_prefix(field)?.strip_suffix("kB")).unwrap();
            kilobytes.trim().parse::<f64>().unwrap() / 1024.0
        })
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        if self.filesystem == Filesystem::Room {
            let _ = Command::new(BINARY).arg("unmount").arg(self.top()).output();
        }
        let _ = mountd::detach(&self.folder.path().join("mount"));
    }
}
