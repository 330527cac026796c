//! Tells look-alike lines apart by the lines that they stand under.
//!
//! A diff goes for the most equal lines. So it gives the body of a method that was edited or laid out anew to a
//! new neighbour with the same body, and a teammate's edit of the one would land in the other.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::diff::Differ;
use super::edit::{Edit, differing, pairs_outside};
use super::kinds::{self, heading_level, is_closer};
use super::lines::{indent, is_blank};

/// What it takes to work out the key of a line.
const STEPS_PER_LINE: usize = 16;
/// A name is looked for again in a hunk of up to this many lines.
const MOST_SEARCHED: usize = 200;

type Key = [u8; 8];

/// For each line, a hash of what it and the lines around it say, whatever their layout. A blank line has that
/// of the next one that is not.
struct Lineage {
    keys: Vec<Key>,
    /// For the same hash of a name that is given a value: its line, unless there are several.
    settings: HashMap<Key, Option<usize>>,
}

impl Lineage {
    fn of(lines: &[&[u8]]) -> Self {
        // The lines that are open, each with its depth.
        let mut heads: Vec<(usize, u64)> = Vec::new();
        let mut keys = Vec::with_capacity(lines.len());
        let mut settings = HashMap::default();
        let mut filled = lines.iter().enumerate().filter(|(_, line)| !is_blank(line)).peekable();
        while let Some((number, line)) = filled.next() {
            let depth = depth_of(line);
            let has_body = filled.peek().is_some_and(|(_, next)| depth_of(next) > depth);
            let is_closing = is_closer(line);
            heads.truncate(heads.partition_point(|&(outer, _)| outer < depth + usize::from(is_closing)));
            let head = heads.last().map_or(0, |&(_, head)| head);
            let key = key_of(head, line, has_body);
            if !has_body && let Some(name) = kinds::key(line) {
                // A passage may lack the lines under which these stand.
                let name = key_of(head ^ depth as u64, name, has_body).to_le_bytes();
                settings.entry(name).and_modify(|only| *only = None).or_insert(Some(number));
            }
            keys.resize(number, (!key).to_le_bytes());
            keys.push(key.to_le_bytes());
            heads.push((depth, key));
        }
        keys.resize(lines.len(), [0; 8]);
        Self { keys, settings }
    }
}

/// The lines of a `[section]` are not indented, and yet stand under it.
pub fn depth_of(line: &[u8]) -> usize {
    if heading_level(line) == Some(1) { 0 } else { 1 + indent(line) }
}

/// Whether the next line after `block` stands under one of its lines.
pub fn heads_what_follows(lines: &[&[u8]], block: Range<usize>) -> bool {
    let Some(next) = lines[block.end..].iter().find(|line| !is_blank(line)) else { return false };
    lines[block].iter().any(|line| !is_blank(line) && depth_of(line) < depth_of(next))
}

/// A line with a body is not the one that only quotes it, or the body would be taken for deleted.
fn key_of(head: u64, line: &[u8], has_body: bool) -> u64 {
    let line = line.trim_ascii_end();
    let line = line.strip_suffix(b",").or(line.strip_suffix(b";")).unwrap_or(line);
    let mut hasher = FixedState::with_seed(head).build_hasher();
    hasher.write_u8(u8::from(has_body));
    for &byte in line.iter().filter(|byte| !byte.is_ascii_whitespace()) {
        hasher.write_u8(if byte == b'\'' { b'"' } else { byte });
    }
    hasher.finish()
}

/// Two lists of lines that are compared by lineage.
pub struct Comparison<'a> {
    differ: &'a Differ,
    old: &'a [&'a [u8]],
    new: &'a [&'a [u8]],
    keys: [Vec<Key>; 2],
    /// The old and the new line of each name that has got another value.
    changed_settings: Vec<(usize, usize)>,
}

impl<'a> Comparison<'a> {
    pub fn new(differ: &'a Differ, old: &'a [&'a [u8]], new: &'a [&'a [u8]]) -> Self {
        differ.budget().spend(STEPS_PER_LINE * (old.len() + new.len()));
        let [mut before, mut after] = [old, new].map(Lineage::of);
        let mut changed_settings = Vec::new();
        // A name that both set once under the same lines is one line, whatever its value.
        for (name, line) in before.settings {
            let (Some(from), Some(&Some(to))) = (line, after.settings.get(&name)) else { continue };
            before.keys[from] = name;
            after.keys[to] = name;
            if old[from] != new[to] {
                changed_settings.push((from, to));
            }
        }
        Self { differ, old, new, keys: [before.keys, after.keys], changed_settings }
    }

    /// Whether these hunks leave a line under other lines than it stood under.
    pub fn is_crossed_by(&self, hunks: &[Edit]) -> bool {
        let [old, new] = &self.keys;
        let mut pairs = pairs_outside(hunks, self.old.len());
        pairs.any(|(from, to)| old[from] != new[to] && !is_blank(self.old[from]))
    }

    pub fn changed_settings(&self) -> impl Iterator<Item = (usize, usize)> {
        self.changed_settings.iter().copied()
    }

    /// Whether a hunk has the name of a changed setting several times, so that only the lines above tell which one has changed.
    pub fn is_unclear_in(&self, hunks: &[Edit]) -> bool {
        let count = |lines: &[&[u8]], name| lines.iter().filter(|line| kinds::key(line) == name).count();
        self.changed_settings().any(|(from, _)| {
            let name = kinds::key(self.old[from]);
            hunks.get(hunks.partition_point(|hunk| hunk.old.end <= from)).is_some_and(|hunk| {
                let sides = [&self.old[hunk.old.clone()], &self.new[hunk.new.clone()]];
                hunk.old.len() != hunk.new.len()
                    && sides.iter().any(|lines| lines.len() <= MOST_SEARCHED && count(lines, name) > 1)
            })
        })
    }

    /// The hunks between lines of one lineage. Those may differ in layout, or in a value.
    pub fn hunks(&self) -> Vec<Edit> {
        let [old, new] = self.keys.each_ref().map(|keys| Vec::from_iter(keys.iter().map(Key::as_slice)));
        self.differ.tokens(&old, &new)
    }

    /// The same, less the lines within them that are equal: a block may have got another name.
    pub fn narrowed_hunks(&self) -> Vec<Edit> {
        let mut narrowed = Vec::new();
        for hunk in self.hunks() {
            let within = self.differ.lines(&self.old[hunk.old.clone()], &self.new[hunk.new.clone()]);
            narrowed.extend(within.iter().map(|found| found.shifted(hunk.old.start, hunk.new.start)));
        }
        narrowed
    }

    /// `hunks`, and one for each run of the lines between them that differ all the same.
    pub fn with_restyled(&self, mut hunks: Vec<Edit>) -> Vec<Edit> {
        hunks.extend(differing(pairs_outside(&hunks, self.old.len()), self.old, self.new));
        hunks.sort_by_key(|hunk| (hunk.old.start, hunk.new.start));
        hunks
    }
}
