//! Whether a file parses, and whether it defines a name twice.

mod definitions;
mod language;
mod source;
mod yaml;

use std::collections::BTreeMap;
use std::path::Path;

use self::language::Language;

/// What is wrong with a file.
#[derive(Debug, PartialEq, Eq)]
pub struct Fault {
    /// From 1.
    pub line: usize,
    /// The name that is defined twice. Without one, the file does not parse.
    pub duplicate: Option<String>,
}

/// For each name, the lines that define it again.
type Repeats = BTreeMap<String, Vec<usize>>;
/// The repeats, or the line of the first error.
type Parsed = Result<Repeats, usize>;

/// `None` for an unknown language, or a text that takes too long.
fn parse(path: &Path, bytes: &[u8]) -> Option<Parsed> {
    let extension = path.extension()?.to_str()?.to_ascii_lowercase();
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_start_matches('\u{feff}');
    match extension.as_str() {
        "toml" => Some(match text.parse::<toml::Table>() {
            Ok(_) => Ok(Repeats::new()),
            Err(error) => {
                let above = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
                Err(above.iter().filter(|&&byte| byte == b'\n').count() + 1)
            }
        }),
        "yaml" | "yml" => Some(yaml::parse(text)),
        other => Language::of(other)?.parse(text),
    }
}

/// The fault of `merged` that neither side had, if both sides parse.
pub fn fault_of_merge(path: &Path, sides: &[Vec<u8>; 2], merged: &[u8]) -> Option<Fault> {
    let merged = parse(path, merged).filter(|parsed| !parsed.as_ref().is_ok_and(Repeats::is_empty))?;
    let sides = [parse(path, &sides[0])?.ok()?, parse(path, &sides[1])?.ok()?];
    match merged {
        Err(line) => Some(Fault { line, duplicate: None }),
        Ok(repeats) => {
            let is_new = |name: &String, lines: &[usize]| {
                sides.iter().all(|side| side.get(name).map_or(0, Vec::len) < lines.len())
            };
            let new = repeats.into_iter().filter(|(name, lines)| is_new(name, lines));
            new.filter_map(|(name, lines)| Some(Fault { line: *lines.last()?, duplicate: Some(name) }))
                .min_by_key(|fault| fault.line)
        }
    }
}

/// Where a fault is now, if the file still has it.
pub fn line_of_fault(path: &Path, bytes: &[u8], duplicate: Option<&str>) -> Option<usize> {
    match parse(path, bytes)? {
        Err(line) => Some(line),
        Ok(repeats) => repeats.get(duplicate?)?.last().copied(),
    }
}

#[cfg(test)]
mod tests;
