//! Two neighbouring units are cut out of a real file, and two agents put one back each.
//!
//! The files are those of the checkout, of its packages, and of the system. `REAL_FILES` adds folders, as `PATH`
//! lists them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::process::Command;

use fastrand::Rng;

use crate::support::{Room, rounds, succeed};

const ALWAYS_FOUND: &str = "c css go h html js json py rs sh toml ts xml yml";
const OTHERS: &str = "cpp cs java kt php rb tsx yaml";
const SYSTEM: [&str; 4] = ["/usr/include/", "/usr/lib/go/src/", "/usr/lib/python3/", "/usr/share/"];
/// How the lines begin that carry on a unit at its own depth.
const CLOSERS: &str =
    "}|)|]|</|{\n|end\n|fi|done|esac|else|elif|elsif|except|catch|finally|then|do\n|rescue|ensure";
const FILES_OF_A_KIND: u32 = 8;

fn files_by_extension() -> BTreeMap<String, Vec<PathBuf>> {
    let checkout = env!("CARGO_MANIFEST_DIR");
    let mut find = Command::new("find");
    find.arg(checkout).args(SYSTEM);
    find.args(std::env::var_os("REAL_FILES").iter().flat_map(std::env::split_paths));
    find.args(["-name", "target", "-prune", "-o", "-type", "f", "-size", "-60k", "-name", "*.*", "-print"]);
    let mut files = BTreeMap::<String, Vec<PathBuf>>::new();
    for path in succeed(&mut find).lines().map(PathBuf::from) {
        files.entry(path.extension().unwrap_or_default().to_string_lossy().into()).or_default().push(path);
    }
    files
}

fn depth(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The end of the unit that begins at a line, if it has several lines and its brackets match.
fn end_of_unit(lines: &[&str], start: usize) -> Option<usize> {
    let head = *lines.get(start)?;
    let is_closer = |line: &str| CLOSERS.split('|').any(|closer| line.trim_start().starts_with(closer));
    let is_table = head.starts_with('[') && head.ends_with("]\n");
    let goes_on = |line: &str| match line.trim() {
        "" => !is_table,
        _ => is_table || depth(line) > depth(head) || (depth(line) == depth(head) && is_closer(line)),
    };
    let body = &lines[start + 1..];
    let body = &body[..body.iter().position(|line| !goes_on(line))?];
    let end = start + 2 + body.iter().rposition(|line| !line.trim().is_empty())?;
    let text = lines[start..end].concat();
    let is_even = |pair: [char; 2]| text.matches(pair[0]).count() == text.matches(pair[1]).count();
    let is_whole = [['(', ')'], ['[', ']'], ['{', '}']].into_iter().all(is_even) && !is_closer(head);
    let is_comment =
        head.trim_start().starts_with(['/', '*', '#']) || head.contains("<!--") || head.trim().is_empty();
    if is_whole && !is_comment && !text.ends_with("&&\n") { Some(end) } else { None }
}

/// Two units in a row, each with the blank lines below the first.
fn neighbours(lines: &[&str], start: usize) -> Option<[Range<usize>; 2]> {
    let first_end = end_of_unit(lines, start)?;
    let gap = lines[first_end..].iter().take_while(|line| line.trim().is_empty()).count();
    let second = first_end + gap;
    let end = end_of_unit(lines, second)?;
    let above = *lines[..start].last()?;
    let follows_unit = above.trim().is_empty() || (gap == 0 && above.ends_with(",\n"));
    let has_same_gap = lines.get(end..end + gap)?.iter().all(|line| line.trim().is_empty());
    let ends_alike = lines[first_end - 1].ends_with(",\n") == lines[end - 1].ends_with(",\n");
    let are_two =
        depth(lines[start]) == depth(lines[second]) && lines[start..first_end] != lines[second..end];
    if follows_unit && has_same_gap && ends_alike && are_two {
        Some([start..second, second..end + gap])
    } else {
        None
    }
}

#[test]
fn two_units_that_are_put_in_one_place_both_come_back_whole() {
    let room = Room::with(&[]);
    let [alice, bob, carol] = room.join(["alice", "bob", "carol"]);
    let mut rng = Rng::with_seed(13);
    let mut all = files_by_extension();
    let mut faults = Vec::new();
    for extension in ALWAYS_FOUND.split(' ').chain(OTHERS.split(' ')) {
        let mut files = all.remove(extension).unwrap_or_default();
        files.sort();
        rng.shuffle(&mut files);
        let mut tried = 0;
        for path in files {
            let Ok(text) = std::fs::read_to_string(&path) else { continue };
            let lines = Vec::from_iter(text.split_inclusive('\n'));
            let pairs = Vec::from_iter((0..lines.len()).filter_map(|start| neighbours(&lines, start)));
            let Some([first, second]) = rng.choice(pairs) else { continue };
            let with = |middle: &str| lines[..first.start].concat() + middle + &lines[second.end..].concat();
            let [hers, his] = [&first, &second].map(|unit| lines[unit.clone()].concat());
            let name = format!("{tried}.{extension}");
            // Not from this process: another test's child could inherit the open file, and so delay the save.
            carol.write(&name, &with(""));
            alice.look(&name);
            bob.look(&name);
            alice.write(&name, &with(&hers));
            bob.write(&name, &with(&his));
            let merged = room.text(&name);
            if ![text.clone(), with(&(his + &hers))].contains(&merged) {
                faults.push(format!("{}:{}-{} gave\n{merged}", path.display(), first.start + 1, second.end));
            }
            tried += 1;
            if tried == rounds().unwrap_or(FILES_OF_A_KIND) {
                break;
            }
        }
        println!("{tried} files of the kind {extension}");
        assert!(
            tried > 0 || OTHERS.split(' ').any(|other| other == extension),
            "no {extension} file has two units"
        );
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
