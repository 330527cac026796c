//! The control socket's fuzz target.

use std::time::Duration;

use mountd::Filesystem;

use super::{Arc, Daemon, Mutex, Notify, Room, Settings};
use crate::places::Label;
use crate::protocol::Request;

/// Answers each line in a fresh room that is not mounted. Returns how many were granted.
pub fn requests(input: &[u8]) -> usize {
    let mut requests: Vec<Request> =
        input.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect();
    requests.retain(is_harmless);
    if requests.is_empty() {
        return 0;
    }
    let folder = tempfile::tempdir().unwrap();
    let [project, state] = ["project", "state"].map(|name| folder.path().join(name));
    std::fs::create_dir_all(project.join("src")).unwrap();
    std::fs::write(project.join("src/a.ts"), "const one = 1\nconst two = 2\n").unwrap();
    let (sender, notices) = crossbeam_channel::unbounded();
    let files = Filesystem::open(&project, &state, sender).unwrap();
    let settings = Settings {
        lease: Duration::from_secs(60),
        allow_other: false,
        portable: false,
        history_limit: 1 << 30,
    };
    let room = Mutex::new(Room::open(&state, files.clone(), notices, settings.lease).unwrap());
    let pid = std::process::id();
    let label = Label { mountpoint: project.clone(), project, state, pid };
    let (gates, is_mounted, ended) = (Default::default(), false.into(), Notify::new());
    let daemon = Arc::new(Daemon { label, settings, files, room, gates, is_mounted, ended });

    let granted = requests.into_iter().filter_map(|request| daemon.answer(pid, request).ok()).count();
    for request in [Request::State, Request::Log { path: None, after: 0, settle: true }] {
        daemon.answer(pid, request).expect("no request spoils the room");
    }
    granted
}

/// Any other request is only parsed, since it may run a command that the fuzzer has made up.
fn is_harmless(request: &Request) -> bool {
    use Request::*;
    matches!(request, Join { .. } | Leave | Claim { .. } | Release { .. } | Broadcast { .. } | Read { .. })
        || matches!(request, State | Hook { .. } | Log { .. } | Show { .. } | Replicas { .. } | Wait { .. })
        || matches!(request, Changes { .. } | History(_) | Gc { .. } | Unmount)
}
