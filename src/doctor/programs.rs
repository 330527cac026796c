//! The checks that run a program.

use std::process::{Command, Stdio};

use super::{Finding, Verdict, is_older};
use crate::system::git::Git;
use crate::vendors::Vendor;

const OLDEST_GIT: &str = "2.38";

/// A sandbox or a security module shows only when it is tried. The selftest has its own deadline.
pub fn trial_mount() -> Finding {
    let selftest = std::env::current_exe().and_then(|binary| {
        Command::new(binary).arg("selftest").current_dir("/").stdin(Stdio::null()).output()
    });
    let cause = match selftest {
        Ok(output) if output.status.success() => {
            return Finding::ok("fuse", "a trial mount merges two saves");
        }
        Ok(output) => String::from_utf8_lossy(&output.stderr).trim().replace("agentroom: ", ""),
        Err(error) => error.to_string(),
    };
    let fix =
        "Run `agentroom selftest` outside any sandbox, with TMPDIR set to a folder that you may write to.";
    Finding::fault("fuse", format!("a trial mount fails: {cause}"), fix)
}

pub fn git() -> Option<Finding> {
    let version = Git::at("/".as_ref()).command(&[&"--version"]).output();
    let Some(output) = version.ok().filter(|output| output.status.success()) else {
        let fix = "Install it if you want to commit by agent or use the board.";
        return Some(Finding::note("git", "cannot run git", fix));
    };
    let banner = String::from_utf8_lossy(output.stdout.trim_ascii());
    if !is_older(&banner, OLDEST_GIT) {
        return None;
    }
    let fix = format!("Upgrade to git {OLDEST_GIT} or later if you want to use the board.");
    Some(Finding::note("git", format!("{banner} is too old"), fix))
}

pub fn cli(vendor: &'static dyn Vendor) -> Finding {
    let name = vendor.name();
    let tested = vendor.tested_version();
    match vendor.version() {
        Ok(version) if is_older(&version, tested) => Finding::note(
            name,
            format!("version {version} is older than {tested}, which is tested"),
            format!(
                "If it lacks the room's tools or hooks, run `npm install -g {}@latest`.",
                vendor.package()
            ),
        ),
        // Only a call of the model would tell whether it is logged in.
        Ok(version) => Finding {
            fix: Some(format!("If it is not logged in: {}", vendor.how_to_log_in())),
            ..Finding::ok(name, format!("version {version}"))
        },
        // Nobody needs all of them.
        Err(failure) if which::which(name).is_err() => {
            Finding { verdict: Verdict::Note, ..Finding::failed(name, failure) }
        }
        Err(failure) => Finding { fix: Some(vendor.how_to_reinstall()), ..Finding::failed(name, failure) },
    }
}

pub fn silent_cli(vendor: &dyn Vendor) -> Finding {
    Finding::fault(
        vendor.name(),
        format!("`{} --version` does not end", vendor.name()),
        vendor.how_to_reinstall(),
    )
}
