//! The control socket's fuzz target.

use std::time::Duration;

use super::{Daemon, Settings};
use crate::event::Seq;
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

    let settings = Settings {
        guard: None,
        lease: Duration::from_secs(60),
        allow_other: false,
        portable: false,
        imitated: None,
        trusts_gates: false,
        vendors: Vec::new(),
        history_limit: 1 << 30,
    };
    let asker = super::asker::Asker::process(std::process::id());
    let (daemon, _) =
        Daemon::open(Label::of_this_process(project.clone(), project, state), settings).unwrap();

    let granted = requests.into_iter().filter_map(|request| daemon.answer(&asker, request).ok()).count();
    for request in [Request::State, Request::Log { path: None, after: Seq::START, settle: true }] {
        daemon.answer(&asker, request).expect("no request spoils the room");
    }
    granted
}

/// Any other request is only parsed, since it may run a command that the fuzzer has made up.
fn is_harmless(request: &Request) -> bool {
    use Request::*;
    matches!(request, Join { .. } | Leave | Claim { .. } | Release { .. } | Broadcast { .. } | Read { .. })
        || matches!(request, State | Hook { .. } | Log { .. } | Show { .. } | Replicas { .. } | Wait { .. })
        || matches!(request, Changes { .. } | History(_) | Why { .. } | Gc { .. } | Unmount)
        || matches!(request, Resolve { .. } | Rivals { .. } | Dismiss { .. })
}
