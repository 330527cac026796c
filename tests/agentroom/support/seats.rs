//! Seats, and containers that see nothing else of a room.

use std::path::{Path, PathBuf};

use super::Room;

impl Room {
    pub fn seat(&self, name: &str) -> PathBuf {
        let folder = self.root.join(format!("seat-{name}"));
        std::fs::create_dir_all(&folder).unwrap();
        self.cli(&["seat", name, folder.to_str().unwrap()]);
        folder
    }

    /// Where `exec` starts an agent: in a seat, if the mount imitates macOS.
    pub fn place_of(&self, agent: &str) -> PathBuf {
        let needs_seats = self.flags.iter().any(|flag| flag.starts_with("--like"));
        if needs_seats { self.state().join("seats").join(agent) } else { self.mount.clone() }
    }

    /// The start of a command that sees `seat` at /mnt, and neither the mount, the project, the state nor any process.
    pub fn container(&self, seat: &Path) -> Vec<String> {
        let [root, home, seat] = [&self.root, &self.home, seat].map(|path| path.display());
        let line = format!(
            "bwrap --unshare-pid --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --tmpfs {root} --bind {home} {home} \
             --tmpfs {home}/.local/state --bind {seat} /mnt --chdir /mnt"
        );
        line.split(' ').map(String::from).collect()
    }

    pub(super) fn remove_seats(&self) {
        let in_state = self.home.join(".local/state/agentroom").read_dir().into_iter().flatten().flatten();
        let own = in_state.filter_map(|state| state.path().join("seats").read_dir().ok()).flatten().flatten();
        let given = self.root.read_dir().into_iter().flatten().flatten();
        for seat in
            given.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"seat-")).chain(own)
        {
            while mountd::detach(&seat.path()).is_ok() {}
            if let Ok(folder) = std::fs::File::open(seat.path()) {
                let _ = mountd::platform::set_immutable(&folder, false);
            }
        }
    }
}
