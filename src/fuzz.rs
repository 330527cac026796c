//! The fuzz targets, which `ci/fuzz` runs. Each panics at a defect.

use mountd::grammar::{Fault, Grammars, Piece};

use crate::daemon;
use crate::path::RoomPath;
use crate::protocol::Request;
use crate::syntax::Languages;
use crate::vendors::{self, Hook};

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    match std::env::var("FUZZ_TARGET").as_deref() {
        Ok("merge") => mountd::fuzz_merge(input),
        Ok("control") => _ = daemon::fuzz::requests(input),
        Ok("hook") => _ = hook(input),
        Ok("syntax") => _ = syntax(input),
        Ok("rules") => _ = mountd::fuzz_rules(input),
        _ => panic!("FUZZ_TARGET is merge, control, hook, syntax or rules"),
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

/// Takes a file's name, a text and an addition to it, with form feeds between them. Returns 1 if there is such a language.
fn syntax(input: &[u8]) -> usize {
    let parts = Vec::from_iter(input.splitn(3, |&byte| byte == b'\x0c'));
    let [name, side, added] = parts[..] else { return 0 };
    let Some(grammar) = Languages.of(String::from_utf8_lossy(name).as_ref().as_ref()) else { return 0 };
    let merged = [side, added].concat();
    let places = match grammar.fault([side, side], &merged) {
        Ok(Some(Fault::Syntax { at })) => vec![at],
        Ok(Some(Fault::Duplicate { at, .. })) => at,
        _ => Vec::new(),
    };
    assert!(places.iter().all(|&at| at <= merged.len()));
    for piece in grammar.rearrange([side, side], &merged).ok().flatten().unwrap_or_default() {
        assert!(!matches!(piece, Piece::Copy(range) if merged.get(range.clone()).is_none()));
    }
    let units = grammar.units(&merged).unwrap_or_default();
    assert!(units.iter().all(|unit| merged.get(unit.lines.clone()).is_some()));
    assert!(units.is_sorted_by_key(|unit| unit.lines.start));
    1
}

#[test]
fn every_seed_is_understood() {
    for (name, target) in
        [("hook", hook as fn(&[u8]) -> usize), ("control", daemon::fuzz::requests), ("syntax", syntax)]
    {
        for seed in std::fs::read_dir(format!("{}/fuzz/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap() {
            let seed = seed.unwrap().path();
            assert!(target(&std::fs::read(&seed).unwrap()) > 0, "{}", seed.display());
        }
    }
}
