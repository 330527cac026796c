//! Finds the room in which a command stands, and talks to its daemon.

mod board;
pub mod temporary_mount;

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;

use crate::delivery::workplace;
use crate::failure::{Failure, Result};
use crate::path::{RoomPath, Target};
use crate::places::{Label, absolute, beneath, real};
use crate::protocol::{InSession, LONGEST_REQUEST, Question, Request, is_socket_gone, with_socket_path};

/// Linux's `PATH_MAX`.
const LONGEST_PATH: usize = 4096;
/// How long the daemon may be silent. A search of a long history is the slowest answer.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Client {
    label: Label,
    here: PathBuf,
    session: Option<String>,
}

impl Client {
    /// Asks the mount, and not the environment: Codex clears that for MCP servers.
    pub fn find(room: Option<&Path>) -> Result<Self> {
        let place = absolute(room.unwrap_or(".".as_ref()))?;
        let place = workplace::mount_of(&place).unwrap_or(place);
        let label = read_label(&place)?.seen_from(&place);
        let is_inside = |here: &PathBuf| {
            here.starts_with(&label.mountpoint)
                || workplace::mount_of(here).as_ref() == Some(&label.mountpoint)
        };
        let here = std::env::current_dir().ok().filter(is_inside);
        Ok(Self { here: here.unwrap_or_else(|| label.mountpoint.clone()), label, session: None })
    }

    /// For the user's own requests about a seat, which its agent may not make.
    pub fn past_seat(&self) -> Self {
        Self { label: self.label.clone().without_seat(), ..self.clone() }
    }

    /// For the requests of one session of a vendor's daemon.
    pub fn in_session(&self, session: Option<String>) -> Self {
        Self { session, ..self.clone() }
    }

    pub fn label(&self) -> &Label {
        &self.label
    }

    /// `what` is the start of a sentence.
    pub fn require_home(&self, what: &str) -> Result<()> {
        if self.label.is_guest {
            return Err(Failure::new(
                format!("{what} works only at the room's home, and this is a guest"),
                "Run it there.",
            ));
        }
        Ok(())
    }

    /// Where relative paths start: the working directory if that is in the room, else its top.
    pub fn here(&self) -> &Path {
        &self.here
    }

    /// Whether the working directory was entered before the mount covered it.
    pub fn stands_below(&self) -> bool {
        std::env::current_dir().is_ok_and(|here| here.starts_with(&self.label.mountpoint))
            && mountd::label(".".as_ref()).is_ok_and(|label| label.is_none())
    }

    pub fn call<T: DeserializeOwned>(&self, request: &Request) -> Result<T> {
        self.call_for_bytes(request).map(|(reply, _)| reply)
    }

    pub fn ask_history<T: DeserializeOwned>(&self, question: Question) -> Result<T> {
        let ((), bytes) = self.call_for_bytes(&Request::History(question))?;
        Ok(postcard::from_bytes(&bytes)?)
    }

    /// The reply, and the bytes that follow it.
    pub fn call_for_bytes<T: DeserializeOwned>(&self, request: &Request) -> Result<(T, Vec<u8>)> {
        let mut line = match self.session.clone() {
            Some(session) => serde_json::to_string(&InSession { session, request })?,
            None => serde_json::to_string(request)?,
        };
        line.push('\n');
        if line.len() > LONGEST_REQUEST {
            return Err(Failure::new(
                format!("the request is over {LONGEST_REQUEST} bytes long"),
                "Send less at once.",
            ));
        }
        // Asking the mount again also waits for every save that was closed before this call.
        let label = read_label(&self.label.mountpoint)?;
        let answer = match self.label.seat {
            Some(_) => mountd::ask_seat(&self.label.mountpoint, line.as_bytes()),
            None => ask_socket(&label, &line),
        };
        let (reply, bytes) = answer.and_then(split_answer).map_err(|error| no_answer(&label, &error))?;
        Ok((serde_json::from_slice::<Result<T>>(&reply)??, bytes))
    }

    /// A path as the user gave it, from the top of the room. It need not exist.
    pub fn resolve(&self, given: &Path) -> Result<RoomPath> {
        if given.as_os_str().is_empty() || given.as_os_str().as_encoded_bytes().contains(&0) {
            return Err(Failure::new(
                format!("{given:?} is no path"),
                "Give one such as src/app.ts, or . for everything.",
            ));
        }
        if given.as_os_str().len() > LONGEST_PATH {
            return Err(Failure::new(
                format!("a path is over {LONGEST_PATH} bytes long"),
                "Give a shorter one.",
            ));
        }
        let mut whole = PathBuf::new();
        for part in self.here.join(given).components() {
            match part {
                Component::ParentDir => drop(whole.pop()),
                other => whole.push(other),
            }
        }
        // Saves are recorded under the path that symbolic links lead to.
        let mut candidates = Vec::from_iter(real(&whole));
        // A link that leads out of the room is itself a file in it.
        if whole.is_symlink() {
            candidates.push(whole);
        }
        let tops = [&self.label.mountpoint, &self.label.project];
        let mut inside = candidates.iter().flat_map(|path| tops.map(|top| path.strip_prefix(top)));
        inside.find_map(Result::ok).map(RoomPath::new).ok_or_else(|| {
            let fix = format!("Give a path inside {}.", self.label.mountpoint.display());
            Failure::new(format!("{} is outside the room", given.display()), fix)
        })
    }

    /// Files, folders or globs to claim or release.
    pub fn targets(&self, given: &[impl AsRef<Path>]) -> Result<Vec<Target>> {
        let target = |given: &Path| {
            // A task's worktree has the same layout as the mount.
            let mirrored = workplace::relative(&self.label, &self.here.join(given))
                .map(|path| self.label.mountpoint.join(path));
            let path = self.resolve(mirrored.as_deref().unwrap_or(given))?;
            let is_folder = match self.label.mountpoint.join(&path).metadata() {
                Ok(found) => Some(found.is_dir()),
                Err(_) if given.as_os_str().as_encoded_bytes().ends_with(b"/") => Some(true),
                Err(_) => None,
            };
            Ok(Target { path, is_folder })
        };
        given.iter().map(|given| target(given.as_ref())).collect()
    }
}

fn ask_socket(label: &Label, line: &str) -> io::Result<Vec<u8>> {
    let mut stream = with_socket_path(&label.state, |path| UnixStream::connect(path))?;
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.write_all(line.as_bytes())?;
    let mut answer = Vec::new();
    stream.read_to_end(&mut answer)?;
    Ok(answer)
}

/// Its first line, and the rest.
fn split_answer(mut answer: Vec<u8>) -> io::Result<(Vec<u8>, Vec<u8>)> {
    let end = answer.iter().position(|&byte| byte == b'\n').ok_or(io::ErrorKind::UnexpectedEof)?;
    let rest = answer.split_off(end + 1);
    Ok((answer, rest))
}

fn no_answer(label: &Label, error: &io::Error) -> Failure {
    let cause = format!("the room at {} does not answer: {error}", label.mountpoint.display());
    let mut fix =
        "Only the user who mounted it can reach it, and a sandbox may forbid its socket: then ask to run this outside the sandbox.".to_owned();
    if is_socket_gone(&label.state) {
        fix +=
            &format!(" If {} was deleted, run `agentroom unmount` and mount again.", label.state.display());
    }
    Failure::new(cause, fix)
}

fn read_label(place: &Path) -> Result<Label> {
    let shown = place.display();
    match mountd::label(place) {
        Ok(Some(label)) => Ok(serde_json::from_slice(&label)?),
        Ok(None) => Err(beneath::warning_at(place).unwrap_or_else(|| {
            Failure::new(
                format!("{shown} is not in a room"),
                "Start one with `agentroom mount` and change to its mountpoint, or pass --room MOUNTPOINT.",
            )
        })),
        Err(error) if error.kind() == io::ErrorKind::NotConnected => Err(Failure::new(
            format!("the mount at {shown} has lost its daemon"),
            "Run the same `agentroom mount` again: it recovers every closed save, and brings seats back.",
        )),
        Err(error) => {
            Err(Failure::new(format!("cannot read {shown}: {error}"), "Give the path of a mounted room."))
        }
    }
}
