//! The fuzz targets, which `ci/fuzz` runs. Each panics at a defect.

use crate::daemon;
use crate::path::RoomPath;
use crate::protocol::Request;
use crate::vendors::{self, Hook};

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    match std::env::var("FUZZ_TARGET").as_deref() {
        Ok("merge") => mountd::fuzz_merge(input),
        Ok("control") => _ = daemon::fuzz::requests(input),
        Ok("hook") => _ = hook(input),
        _ => panic!("FUZZ_TARGET is merge, control or hook"),
    }
});

/// Gives a payload to every adapter. Returns how many understood it.
fn hook(payload: &[u8]) -> usize {
    let report = |vendor| {
        let hook = Hook::parse(vendor, payload).ok()?;
        let request = hook.request(true, |path| path.strip_prefix("/room").ok().map(RoomPath::new)).ok()?;
        let request = serde_json::to_vec(&request).unwrap();
        Some(serde_json::from_slice::<Request>(&request).expect("the daemon can read what a hook sends"))
    };
    vendors::ALL.into_iter().filter_map(report).count()
}

#[test]
fn every_seed_is_understood() {
    for (name, target) in [("hook", hook as fn(&[u8]) -> usize), ("control", daemon::fuzz::requests)] {
        for seed in std::fs::read_dir(format!("{}/fuzz/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap() {
            let seed = seed.unwrap().path();
            assert!(target(&std::fs::read(&seed).unwrap()) > 0, "{}", seed.display());
        }
    }
}
