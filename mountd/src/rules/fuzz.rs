//! Reads any bytes as each of git's files of rules. It panics at a defect.

use std::path::Path;

use gix_glob::pattern::Case;

use super::attributes::{AttributesFile, is_unmerged};
use super::config_syntax;
use super::ignore::{Anchor, IgnoreFile};

/// Returns how many settings and verdicts came of it.
pub fn files(bytes: &[u8]) -> usize {
    let anchor = Anchor::new(Path::new("/project"), Case::Fold);
    let path = Path::new("/project/src/a/keep1.txt");
    let is_matched = IgnoreFile::parse(bytes, anchor).verdict(path, false).is_some();
    let is_unmerged = is_unmerged([&AttributesFile::parse(bytes, anchor)].into_iter(), path);
    config_syntax::parse(bytes).count() + usize::from(is_matched) + usize::from(is_unmerged)
}

#[test]
fn every_seed_is_understood() {
    for seed in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../fuzz/rules")).unwrap() {
        let seed = seed.unwrap().path();
        assert!(files(&std::fs::read(&seed).unwrap()) > 0, "{}", seed.display());
    }
}
