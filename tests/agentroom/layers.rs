//! Imports between the modules of `src/` run one way.

use std::fs;
use std::path::Path;

/// The modules in the order of the manual's table.
fn order() -> Vec<&'static str> {
    let section = include_str!("../../docs/architecture.md").split("## Modules").nth(1).unwrap();
    let rows =
        section.lines().take_while(|line| !line.starts_with('#')).filter(|line| line.starts_with("| `"));
    rows.flat_map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2)).collect()
}

fn check(path: &Path, allowed: &[&str]) {
    if path.is_dir() {
        path.read_dir().unwrap().for_each(|entry| check(&entry.unwrap().path(), allowed));
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        for rest in fs::read_to_string(path).unwrap().split("crate::").skip(1) {
            let used = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
            assert!(allowed.contains(&used), "{} uses `{used}`, which is not above it", path.display());
        }
    }
}

#[test]
fn a_module_imports_only_those_above_it_in_the_manual() {
    let order = order();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("src").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let place = order.iter().position(|name| path.file_stem().unwrap() == *name);
        let place = place.unwrap_or_else(|| panic!("docs/architecture.md lacks {}", path.display()));
        check(&path, &order[..=place]);
    }
}
