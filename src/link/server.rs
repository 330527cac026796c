//! A `nats-server` of the room's own. It runs below a keeper, and so ends with the daemon.

use std::fs::{self, File};
use std::io::Write;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use mountd::platform::own_program;

use crate::failure::{Failure, Result};

const PROGRAM: &str = "nats-server";
/// Debian puts it where a normal user's `PATH` does not lead.
const SYSTEM_FOLDER: &str = "/usr/sbin";
const FOLDER: &str = "broker";
const START_TIME: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(20);

pub struct Server(Child);

impl Server {
    /// `address` with a port that is free now, if it has none.
    pub fn place(address: SocketAddr) -> Result<SocketAddr> {
        TcpListener::bind(address).and_then(|listener| listener.local_addr()).map_err(|error| {
            Failure::new(
                format!("the room's broker cannot listen on {address}: {error}"),
                "Choose another with --listen.",
            )
        })
    }

    /// Returns once it takes connections. Only clients that have `token` get in.
    pub fn start(state: &Path, address: SocketAddr, token: &str) -> Result<Self> {
        let program = find_program()?;
        Self::place(address)?;
        let folder = state.join(FOLDER);
        fs::create_dir_all(&folder)?;
        let private = |name| {
            File::options().write(true).create(true).truncate(true).mode(0o600).open(folder.join(name))
        };
        // Other users can read a command line.
        writeln!(private("settings")?, "authorization {{ token: {} }}", serde_json::to_string(token)?)?;
        let mut keeper = Command::new(own_program()?);
        keeper.args(["keep", "--"]).arg(program).args(["-js", "-sd", ".", "-c", "settings"]);
        keeper
            .args(["-a", &address.ip().to_string(), "-p", &address.port().to_string()])
            .current_dir(&folder);
        let mut server =
            Self(keeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(private("log")?).spawn()?);
        let began = Instant::now();
        while TcpStream::connect(address).is_err() {
            if !server.is_running() || began.elapsed() > START_TIME {
                let fix = format!("{} says why.", folder.join("log").display());
                return Err(Failure::new("the room's broker does not start", fix));
            }
            std::thread::sleep(POLL);
        }
        Ok(server)
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.0.try_wait(), Ok(None))
    }

    /// To be called while none runs.
    pub fn remove_store(state: &Path) {
        let _ = fs::remove_dir_all(state.join(FOLDER));
    }
}

impl Drop for Server {
    /// Waiting closes the keeper's input, which is its sign.
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}

fn find_program() -> Result<PathBuf> {
    which::which(PROGRAM).or_else(|_| which::which_in(PROGRAM, Some(SYSTEM_FOLDER), "/")).map_err(|_| {
        Failure::new(
            format!("{PROGRAM} is not installed"),
            "Install it, or name a running one with --broker.",
        )
    })
}
