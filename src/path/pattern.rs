//! What a claim covers: a file, a folder or a glob.
//!
//! Glob libraries match a pattern against a path. Claims also need to know whether two patterns
//! could match the same path, for files that do not exist yet; matching is the case of that in
//! which one side has no wildcards.

use serde::{Deserialize, Serialize};

use super::RoomPath;
use crate::failure::{Failure, Result};

// Comparing two patterns takes time in proportion to both lengths and to both counts of alternatives.
const LONGEST: usize = 1024;
const MOST_ALTERNATIVES: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    pub path: RoomPath,
    /// `None` if it does not exist, and was not written with a final slash.
    pub is_folder: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Atom {
    Char(char),
    Any,
    Class { negated: bool, ranges: Vec<(char, char)> },
}

/// `None` stands for any number of items: `*` among characters, `**` among names.
type Sequence<T> = Vec<Option<T>>;

/// The ways to read one name. `[id]` is a class, and also the name of a folder in many projects.
type Name = Vec<Sequence<Atom>>;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Target", into = "Target")]
pub struct Pattern {
    target: Target,
    alternatives: Vec<Sequence<Name>>,
}

impl TryFrom<Target> for Pattern {
    type Error = Failure;

    fn try_from(target: Target) -> Result<Self> {
        Self::new(target)
    }
}

impl From<Pattern> for Target {
    fn from(pattern: Pattern) -> Self {
        pattern.target
    }
}

impl Pattern {
    pub fn new(target: Target) -> Result<Self> {
        let text = target.path.encode();
        if text.len() > LONGEST {
            return Err(Failure::new(
                format!("a claimed path is over {LONGEST} bytes long"),
                "Claim a folder above it.",
            ));
        }
        let is_glob = text.contains(['*', '?']);
        // What does not exist and has no extension may become a folder.
        let is_folder = target.is_folder.unwrap_or(!is_glob && target.path.as_ref().extension().is_none());
        let mut alternatives = vec![literal_path(&target.path)];
        if is_glob || text.contains(['{', '[']) {
            let expanded = expand_braces(&text).ok_or_else(|| {
                Failure::new(
                    format!("{} has over {MOST_ALTERNATIVES} alternatives", target.path),
                    "Claim a folder instead.",
                )
            })?;
            let name = |name: &str| if name == "**" { None } else { Some(vec![literal(name), glob(name)]) };
            alternatives.extend(expanded.iter().map(|text| text.split('/').map(name).collect()));
        }
        if is_folder {
            // As if each ended in `/**`.
            for names in &mut alternatives {
                names.push(None);
            }
        }
        Ok(Self { target, alternatives })
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    pub fn path(&self) -> &RoomPath {
        &self.target.path
    }

    pub fn covers(&self, path: &RoomPath) -> bool {
        path.is_within(&self.target.path) || self.meets(&literal_path(path))
    }

    /// Whether it covers the path, or anything that may lie below it.
    pub fn reaches_into(&self, folder: &RoomPath) -> bool {
        self.target.path.is_within(folder) || self.covers(folder)
    }

    pub fn overlaps(&self, other: &Pattern) -> bool {
        self.target.path.is_within(&other.target.path)
            || other.target.path.is_within(&self.target.path)
            || other.alternatives.iter().any(|names| self.meets(names))
    }

    fn meets(&self, other: &Sequence<Name>) -> bool {
        let names_meet =
            |a: &Name, b: &Name| a.iter().any(|a| b.iter().any(|b| sequences_meet(a, b, atoms_meet)));
        self.alternatives.iter().any(|names| sequences_meet(names, other, names_meet))
    }
}

fn literal(name: &str) -> Sequence<Atom> {
    name.chars().map(|c| Some(Atom::Char(c))).collect()
}

fn literal_path(path: &RoomPath) -> Sequence<Name> {
    path.encode().split('/').filter(|&name| name != ".").map(|name| Some(vec![literal(name)])).collect()
}

fn glob(name: &str) -> Sequence<Atom> {
    let mut atoms = Vec::new();
    let mut rest = name;
    while let Some(first) = rest.chars().next() {
        rest = &rest[first.len_utf8()..];
        atoms.push(match (first, rest.split_once(']')) {
            ('*', _) => None,
            ('?', _) => Some(Atom::Any),
            ('[', Some((members, after))) => {
                rest = after;
                Some(class(members))
            }
            _ => Some(Atom::Char(first)),
        });
    }
    atoms
}

fn class(members: &str) -> Atom {
    let positive = members.strip_prefix(['!', '^']);
    let chars: Vec<char> = positive.unwrap_or(members).chars().collect();
    let mut ranges = Vec::new();
    let mut rest = &chars[..];
    while let [low, '-', high, after @ ..] | [low @ high, after @ ..] = rest {
        ranges.push((*low, *high));
        rest = after;
    }
    Atom::Class { negated: positive.is_some(), ranges }
}

fn expand_braces(text: &str) -> Option<Vec<String>> {
    let mut done = Vec::new();
    let mut open = vec![text.to_owned()];
    while let Some(text) = open.pop() {
        let innermost = text.split_once('}').and_then(|(start, end)| Some((start.rsplit_once('{')?, end)));
        match innermost {
            Some(((start, choices), end)) => {
                open.extend(choices.split(',').map(|choice| [start, choice, end].concat()))
            }
            None => done.push(text),
        }
        if done.len() + open.len() > MOST_ALTERNATIVES {
            return None;
        }
    }
    Some(done)
}

fn atoms_meet(a: &Atom, b: &Atom) -> bool {
    match (a, b) {
        (Atom::Any, _) | (_, Atom::Any) => true,
        (Atom::Char(a), Atom::Char(b)) => a == b,
        (Atom::Char(c), Atom::Class { negated, ranges })
        | (Atom::Class { negated, ranges }, Atom::Char(c)) => {
            ranges.iter().any(|&(low, high)| (low..=high).contains(c)) != *negated
        }
        // Lists of single letters are more likely two names, such as `[id]` and `[userId]`.
        (Atom::Class { negated: false, ranges: a }, Atom::Class { negated: false, ranges: b }) => {
            a == b || a.iter().any(|a| b.iter().any(|b| (a.0 < a.1 || b.0 < b.1) && a.0 <= b.1 && b.0 <= a.1))
        }
        (Atom::Class { .. }, Atom::Class { .. }) => true,
    }
}

/// Whether some sequence of items matches both.
fn sequences_meet<T>(a: &Sequence<T>, b: &Sequence<T>, meet: impl Fn(&T, &T) -> bool) -> bool {
    // reached[j]: both can have matched the same items up to position i of `a` and j of `b`.
    let mut reached = vec![false; b.len() + 1];
    reached[0] = true;
    for i in 0..=a.len() {
        let mut next = vec![false; b.len() + 1];
        for j in 0..=b.len() {
            match (a.get(i), b.get(j)) {
                _ if !reached[j] => {}
                (Some(Some(x)), Some(Some(y))) => next[j + 1] |= meet(x, y),
                (Some(_), Some(_)) => (next[j], reached[j + 1]) = (true, true),
                (Some(None), None) => next[j] = true,
                (None, Some(None)) => reached[j + 1] = true,
                (None, None) => return true,
                _ => {}
            }
        }
        if !next.contains(&true) {
            break;
        }
        reached = next;
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(text: &str) -> Pattern {
        let is_folder = if text.ends_with('/') { Some(true) } else { None };
        Pattern::new(Target { path: RoomPath::decode(text), is_folder }).unwrap()
    }

    #[test]
    fn what_a_claim_covers() {
        for (claim, path, covered) in [
            ("src", "src/a/b.ts", true),
            ("src", "src2/a.ts", false),
            (".", "a.ts", true),
            ("src/*.ts", "src/a.ts", true),
            ("src/*.ts", "src/a/b.ts", false),
            ("src/**/*.ts", "src/a.ts", true),
            ("**/*.{ts,tsx}", "a/b/c.tsx", true),
            ("v[0-9].?s", "v7.js", true),
            ("v[!0-9].js", "v7.js", false),
            ("app/[id]/*.tsx", "app/[id]/page.tsx", true),
            ("packages/*/", "packages/a/src/x.ts", true),
        ] {
            assert_eq!(pattern(claim).covers(&RoomPath::decode(path)), covered, "{claim} and {path}");
        }
    }

    #[test]
    fn which_claims_overlap() {
        for (a, b, overlap) in [
            ("src", "src/a.ts", true),
            ("src/*.ts", "src/a*", true),
            ("src/*.ts", "src/*.css", false),
            ("**/*.ts", "**/*.css", false),
            ("**/*.ts", "README.md", false),
            ("**/*.ts", "src", true),
            ("src/{a,b}/**", "src/b/x.rs", true),
            ("app/[id]/page.tsx", "app/[userId]/page.tsx", false),
        ] {
            assert_eq!(
                (pattern(a).overlaps(&pattern(b)), pattern(b).overlaps(&pattern(a))),
                (overlap, overlap),
                "{a} and {b}"
            );
        }
    }

    #[test]
    fn a_glob_that_explodes_is_refused() {
        assert!(
            Pattern::new(Target { path: RoomPath::decode(&"{a,b}".repeat(40)), is_folder: None }).is_err()
        );
    }
}
