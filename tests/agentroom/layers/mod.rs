//! Imports run one way, in both crates: between modules as their tables say, and between any files.

mod imports;
mod source;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;

use self::imports::Crate;
use self::source::Names;

fn read(src: &str) -> Crate {
    Crate::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(src))
}

/// The names in the first column of the table that begins with `| Module | Job |`.
fn table(page: &str) -> Vec<&str> {
    let lines = page.lines().map(|line| line.trim_start_matches("//! "));
    let rows = lines.skip_while(|line| *line != "| Module | Job |").take_while(|line| line.starts_with('|'));
    rows.flat_map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2)).collect()
}

/// All that goes against an order in which each module may import only those before it.
fn faults_of_order(code: &Crate, order: &[&str]) -> Vec<String> {
    let layers = code.layers();
    let listed: BTreeSet<&str> = order.iter().copied().filter(|&name| name != "main").collect();
    let mut faults = Vec::new();
    faults.extend(layers.difference(&listed).map(|name| format!("the table lacks {name}")));
    faults.extend(listed.difference(&layers).map(|name| format!("there is no module {name}")));
    let place = |file: &Names| order.iter().position(|name| file.first().is_some_and(|layer| layer == name));
    for (file, source) in code.imports() {
        if place(file).is_some() && place(source) > place(file) {
            faults.push(format!("{} imports {}", file.join("/"), source.join("/")));
        }
    }
    faults
}

/// The shortest circle through each file that lies on one, unless it was named already.
fn circles(code: &Crate) -> Vec<String> {
    let mut sources = BTreeMap::<&Names, Vec<&Names>>::new();
    for (file, source) in code.imports() {
        sources.entry(file).or_default().push(source);
    }
    let mut named = BTreeSet::new();
    let mut circles = Vec::new();
    for start in sources.keys() {
        if !named.contains(start)
            && let Some(circle) = circle_from(start, &sources)
        {
            circles.push(Vec::from_iter(circle.iter().map(|file| file.join("/"))).join(" -> "));
            named.extend(circle);
        }
    }
    circles
}

fn circle_from<'a>(start: &'a Names, sources: &BTreeMap<&Names, Vec<&'a Names>>) -> Option<Vec<&'a Names>> {
    let mut ways = VecDeque::from([vec![start]]);
    let mut reached = BTreeSet::new();
    while let Some(way) = ways.pop_front() {
        for &next in sources.get(way[way.len() - 1]).into_iter().flatten() {
            let longer = [&way[..], &[next]].concat();
            if next == start {
                return Some(longer);
            }
            if reached.insert(next) {
                ways.push_back(longer);
            }
        }
    }
    None
}

#[track_caller]
fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}

#[test]
fn a_module_of_agentroom_imports_only_those_above_it_in_the_manual() {
    assert_none(&faults_of_order(&read("src"), &table(include_str!("../../../docs/architecture.md"))));
}

#[test]
fn a_module_of_mountd_imports_only_those_below_it_on_the_crates_page() {
    let mut order = table(include_str!("../../../mountd/src/lib.rs"));
    order.reverse();
    assert_none(&faults_of_order(&read("mountd/src"), &order));
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    assert_none(&[circles(&read("src")), circles(&read("mountd/src"))].concat());
}

/// A crate in which `m/a` imports `m/b`, and `m/b` holds the given code.
fn sample(code_of_b: &str) -> Crate {
    Crate::of([
        ("lib.rs", "mod m; mod top; pub use top::Top;"),
        ("top.rs", "pub struct Top(crate::m::A);"),
        ("m/mod.rs", "mod a; mod b; pub use self::a::{A, A as Alias}; pub struct Parent(b::B);"),
        ("m/a.rs", "use super::b::B; pub struct A(B);"),
        ("m/b.rs", code_of_b),
    ])
}

#[test]
fn a_circle_is_found_however_it_is_written() {
    for code in [
        "use super::a::A;",
        "use super::a::*;",
        "use crate::m::{Parent, a::{self}};",
        "use self::super::A;",
        "use super::Alias;",
        "pub use super::a::A;",
        "fn f() { let _ = ('\"', '{', \"//\"); super::a::f::<u8>(); }",
        "mod inner { use super::super::a::A; }",
    ] {
        assert_eq!(circles(&sample(code)), ["m/a -> m/b -> m/a"], "{code}");
    }
    assert_eq!(circles(&sample("use crate::Top;")), ["m/a -> m/b -> top -> m/a"]);
}

#[test]
fn a_parent_a_comment_and_a_test_make_no_circle() {
    for code in [
        "use super::Parent;",
        "// super::a::A\nconst TEXT: &str = r#\"\" super::a::A\"#;",
        "mod inner { use super::B; }",
        "mod tests { use crate::m::a::A; }",
    ] {
        assert_none(&circles(&sample(code)));
    }
}

#[test]
fn an_import_against_the_order_and_a_wrong_table_are_found() {
    assert_none(&faults_of_order(&sample(""), &["m", "top"]));
    assert_eq!(faults_of_order(&sample("use crate::Top;"), &["m", "top"]), ["m/b imports top"]);
    assert_eq!(
        faults_of_order(&sample(""), &["m", "tip"]),
        ["the table lacks top", "there is no module tip"]
    );
}
