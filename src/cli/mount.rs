use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use super::{Guard, block_on};
use crate::daemon::{self, Joining, Settings};
use crate::doctor::mount_elsewhere;
use crate::failure::{Failure, Result};
use crate::places;
use crate::places::Label;
use crate::places::last_mount::LastMount;
use crate::places::repository::OuterRepository;
use crate::system::budget::Budget;
use crate::system::progress::while_showing;
use crate::text::{printable, shell_word};

/// Serve a project folder, so that saves in it merge
///
/// It runs until SIGINT, SIGTERM or `agentroom unmount`. After a crash it clears the dead mount
/// and recovers every save that was closed. The room remembers --guard and --no-guard.
#[derive(clap::Args)]
pub struct Mount {
    /// The project folder
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// An empty folder at which to serve it [default: DIR itself]
    mountpoint: Option<PathBuf>,
    #[command(flatten)]
    serving: Serving,
}

#[derive(clap::Args)]
pub struct Serving {
    /// Return once it is mounted, and go on in the background
    #[arg(long)]
    detach: bool,
    /// Keep the history below this folder [default: ~/.local/state/agentroom]
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    /// How long an idle agent keeps its claims
    #[arg(long, value_name = "DURATION", default_value = "30m")]
    lease: Budget,
    /// Let other users into the mount; the kernel then checks permissions
    #[arg(long)]
    allow_other: bool,
    /// Drop the oldest versions when the history grows past this many MiB
    #[arg(long, value_name = "MIB", default_value_t = 2048, value_parser = mebibytes)]
    history_limit: u32,
    #[command(flatten)]
    guard: Guard,
    /// Run the gates that models post as you, unconfined
    #[arg(long)]
    trust_gates: bool,
    /// Do without the kernel's caches, as macOS must
    #[arg(long, hide = true, overrides_with = "portable")]
    portable: bool,
    /// Take away all that a backend of macOS lacks, to test that on Linux
    #[arg(long, hide = true, value_name = "BACKEND", overrides_with = "like")]
    like: Option<Backend>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Backend {
    Macfuse,
    Nfs,
}

impl From<Backend> for mountd::Backend {
    fn from(backend: Backend) -> Self {
        match backend {
            Backend::Macfuse => Self::MacFuse,
            Backend::Nfs => Self::Nfs,
        }
    }
}

/// Set for the process that `--detach` starts.
const IS_DETACHED: &str = "AGENTROOM_DETACHED";

fn mebibytes(text: &str) -> Result<u32, &'static str> {
    text.parse()
        .ok()
        .filter(|&count| count > 0)
        .ok_or("give a number of MiB without a unit, such as 2048 for 2 GiB")
}

impl Mount {
    pub fn run(self, room: Option<&Path>) -> Result<ExitCode> {
        if let Some(room) = room {
            self.check_room_option(room)?;
        }
        self.serving.serve(&self.dir, self.mountpoint.as_deref(), None)
    }

    /// The global `--room` is only accepted where it says the same as the arguments.
    fn check_room_option(&self, room: &Path) -> Result<()> {
        let place = |path: &Path| places::real(&places::absolute(path).ok()?);
        if place(room) == place(self.mountpoint.as_ref().unwrap_or(&self.dir)) {
            return Ok(());
        }
        let folder = shell_word(room.as_os_str().as_encoded_bytes());
        let fix = format!("Give the folder as an argument: `agentroom mount {folder}`.");
        Err(Failure::new("--room names a mount that is there already", fix).with_exit_code(2))
    }
}

impl Serving {
    pub fn serve(self, dir: &Path, mountpoint: Option<&Path>, joining: Option<Joining>) -> Result<ExitCode> {
        if self.detach && std::env::var_os(IS_DETACHED).is_none() {
            return start_in_background(if joining.is_some() { "Joining" } else { "Mounting" });
        }
        let stood_in = std::env::current_dir().ok();
        let label = places::choose(dir, mountpoint, self.state.as_deref())?;
        let project = label.project.clone();
        let git_trouble = OuterRepository::of(&label).and_then(|outer| outer.trouble_in_this_shell());
        // The daemon must keep no folder busy, least of all its own mount.
        std::env::set_current_dir("/")?;
        daemon::start_logging();
        let settings = Settings {
            lease: self.lease.duration(),
            allow_other: self.allow_other,
            portable: self.portable,
            imitated: self.like.map(Into::into),
            trusts_gates: self.trust_gates,
            vendors: crate::vendors::for_filesystem()?,
            history_limit: u64::from(self.history_limit) << 20,
            guard: self.guard.choice(),
        };
        block_on(daemon::run(label, settings, joining, |label| {
            LastMount::new(label, self.lasting_options()).store(&label.state)?;
            // The mount is of use even if nobody reads this.
            let _ = writeln!(io::stdout(), "{}", greeting(label, stood_in.as_deref(), git_trouble));
            if self.detach { leave_terminal(label) } else { Ok(()) }
        }))
        .map_err(|failure| match mount_elsewhere(&project) {
            Some(other) if other.project == project && other.pid != std::process::id() => Failure::new(
                format!("{} is mounted already, at {}", project.display(), other.mountpoint.display()),
                "Use that mount, or run `agentroom unmount` first.",
            ),
            _ => failure,
        })?;
        Ok(ExitCode::SUCCESS)
    }

    /// Those with which `exec` is to mount it again. The guard is the room's own setting, and trust in gates
    /// is given anew each time, since a model may run `exec`.
    fn lasting_options(&self) -> Vec<String> {
        let mut options =
            vec![format!("--lease={}", self.lease), format!("--history-limit={}", self.history_limit)];
        if self.allow_other {
            options.push("--allow-other".into());
        }
        options
    }
}

fn greeting(label: &Label, stood_in: Option<&Path>, git_trouble: Option<(String, String)>) -> String {
    let Label { project, mountpoint, .. } = label;
    let mut greeting = printable(&format!("Mounted {} at {}.", project.display(), mountpoint.display()));
    if project == mountpoint || stood_in.is_some_and(|here| here.starts_with(mountpoint)) {
        greeting += "\nA shell that is already in there must run `cd \"$PWD\"` to enter the mount.";
    }
    if let Some((cause, fix)) = git_trouble {
        greeting += &format!("\n{}", printable(&format!("Note: {cause}. {fix}")));
    }
    greeting
}

/// Runs this command again, and passes on what it says until it has mounted or failed.
fn start_in_background(work: &str) -> Result<ExitCode> {
    let mut daemon = Command::new(std::env::current_exe()?)
        .args(std::env::args_os().skip(1))
        .env(IS_DETACHED, "1")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    // Both pipes close when the daemon leaves the terminal, or ends.
    if let Some(mut errors) = daemon.stderr.take() {
        while_showing(work, || io::copy(&mut errors, &mut io::stderr()))?;
    }
    let mut greeting = Vec::new();
    if let Some(mut output) = daemon.stdout.take() {
        output.read_to_end(&mut greeting)?;
    }
    if greeting.is_empty() {
        daemon.wait()?;
        return Ok(ExitCode::FAILURE);
    }
    io::stdout().write_all(&greeting)?;
    Ok(ExitCode::SUCCESS)
}

fn leave_terminal(label: &Label) -> Result<()> {
    let log = File::options().append(true).create(true).mode(0o600).open(label.state.join("daemon.log"))?;
    rustix::process::setsid().map_err(io::Error::from)?;
    rustix::stdio::dup2_stdout(&log).map_err(io::Error::from)?;
    rustix::stdio::dup2_stderr(&log).map_err(io::Error::from)?;
    Ok(())
}
