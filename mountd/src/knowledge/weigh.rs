//! Weighs, change by change, whether a save was made from a version that its writer read.
//!
//! Three texts take part: what the writer had for certain, the later version that it read, and the
//! text that it saves. A *change* leads from the first to the second. An *edit* leads from the second
//! to the third: it is what the writer did, if it did start from that read.

use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::likeness::{Likeness, Vocabulary, words};
use crate::merge::{Differ, Edit, Pieces, Version, distance, has_word};

/// With this many of a change's lines in a save word for word, a line that only grew is no coincidence.
const CONVINCING_LINES: usize = 2;
/// Each line of a change is compared with each line in its place. Past this many pairs none is, and
/// the change counts as not reworded.
const MOST_PAIRS: usize = 10_000;

/// How much a read can prove.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    /// A glance by a model's CLI or a search. It keeps text from being doubled, and allows no removal.
    Nothing,
    /// The program read just before it saved, perhaps only to compare. Each change needs its own proof.
    EachChange,
    /// The program read a while ago. Proof of one change shows that it loaded the version.
    WholeVersion,
    /// Likewise, and a person has had time to see it.
    Person,
}

/// Why the writer may remove changes that it read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    /// The save holds a part or a rewording of them, in its place.
    HoldsPart,
    /// The save does nothing but take them back.
    OnlyTakesBack,
}

pub struct Finding {
    /// What the writer had, with the changes that it turns out to have had too.
    pub version: Version,
    pub proof: Option<Proof>,
    /// How many changes the save holds whole.
    pub carried: usize,
    /// Some changes are not in `version`, and so will be kept against the save.
    pub lacks_changes: bool,
    /// The save holds a part or a rewording of one of those.
    pub holds_part_of_rest: bool,
}

pub struct Comparison<'a> {
    known: &'a Version,
    read: &'a Version,
    known_lines: Pieces<'a>,
    read_lines: Pieces<'a>,
    new_lines: Pieces<'a>,
    changes: Vec<Edit>,
    edits: Vec<Edit>,
    /// The lines that any edit removes, and those that any adds.
    removed_by_edits: HashSet<&'a [u8]>,
    added_by_edits: HashSet<&'a [u8]>,
    /// The words that the changes took out of the file altogether, and that the save still has.
    revived: HashSet<&'a [u8]>,
}

/// What a save has in the place of one change.
#[derive(Default)]
struct Place<'a> {
    /// The change's lines that the save holds word for word.
    kept: Vec<&'a [u8]>,
    /// Its other lines.
    dropped: Vec<&'a [u8]>,
    /// Those of them that the save has in another place.
    moved: Vec<&'a [u8]>,
    /// The lines that the save has there instead, or beside them.
    added: Vec<&'a [u8]>,
    /// The lines that the change removed.
    replaced: &'a [&'a [u8]],
    /// The edits there change nothing but spaces and marks.
    is_only_reformatted: bool,
}

/// What a place shows about its change.
struct Signs {
    /// The save has words that only the change can have given it.
    has_telling_words: bool,
    /// It has a line that differs from one of the change's in little but numbers and marks.
    has_twin_line: bool,
    /// It has an unrelated line where the change has one: two writers who did not know of each other.
    has_rival: bool,
    /// It has much of the change word for word, and only adds to the rest.
    only_extends: bool,
}

impl<'a> Comparison<'a> {
    pub fn new(known: &'a Version, read: &'a Version, new: &'a [u8]) -> Self {
        let known_lines = Pieces::lines(known.text.bytes());
        let read_lines = Pieces::lines(read.text.bytes());
        let new_lines = Pieces::lines(new);
        let changes = Differ::new().lines(&known_lines.items, &read_lines.items);
        let edits = Differ::new().lines(&read_lines.items, &new_lines.items);
        let removed_by_edits = lines_in(&read_lines, edits.iter().map(|edit| edit.old.clone()));
        let added_by_edits = lines_in(&new_lines, edits.iter().map(|edit| edit.new.clone()));
        let mut revived: HashSet<&[u8]> = added_by_edits.iter().flat_map(|line| words(line)).collect();
        let replaced = lines_in(&known_lines, changes.iter().map(|change| change.old.clone()));
        let replaced: HashSet<&[u8]> = replaced.iter().flat_map(|line| words(line)).collect();
        revived.retain(|word| replaced.contains(word));
        if !revived.is_empty() {
            for word in words(read.text.bytes()) {
                revived.remove(word);
            }
        }
        Self {
            revived,
            known,
            read,
            known_lines,
            read_lines,
            new_lines,
            changes,
            edits,
            removed_by_edits,
            added_by_edits,
        }
    }

    pub fn holds_all(&self) -> bool {
        self.changes.iter().all(|change| self.holds(change, &self.place_of(change)))
    }

    pub fn weigh(&self, trust: Trust) -> Finding {
        if self.holds_all() || self.only_edits_known_lines() {
            return Finding { carried: self.changes.len(), ..self.loaded(None) };
        }
        if trust == Trust::Person && self.only_takes_back() {
            return self.loaded(Some(Proof::OnlyTakesBack));
        }
        let vocabulary = Vocabulary::of(self.known.text.bytes());
        let mut had = Vec::new();
        let mut proof = None;
        let mut holds_part_of_rest = false;
        for change in &self.changes {
            let place = self.place_of(change);
            let signs = place.signs(&vocabulary, trust);
            if signs.prove_whole_version(trust) {
                return self.loaded(Some(Proof::HoldsPart));
            }
            let is_reformatted = trust > Trust::Nothing && place.is_only_reformatted;
            let is_carried = self.holds(change, &place) || is_reformatted || signs.only_extends;
            let is_proven = !is_carried && signs.prove_change(trust);
            had.push(is_carried || is_proven);
            proof = proof.or(is_proven.then_some(Proof::HoldsPart));
            holds_part_of_rest |= !is_carried && !is_proven && signs.has_telling_words;
        }
        if !had.contains(&false) {
            return Finding { carried: had.len(), ..self.loaded(proof) };
        }
        if had.contains(&true) {
            self.keep_moves_whole(&mut had);
        }
        let had: Vec<&Edit> =
            self.changes.iter().zip(had).filter(|(_, had)| *had).map(|(change, _)| change).collect();
        Finding {
            version: self.known_with(&had),
            proof,
            carried: had.len(),
            lacks_changes: true,
            holds_part_of_rest,
        }
    }

    fn loaded(&self, proof: Option<Proof>) -> Finding {
        Finding {
            version: self.read.clone(),
            proof,
            carried: 0,
            lacks_changes: false,
            holds_part_of_rest: false,
        }
    }

    fn known_with(&self, changes: &[&Edit]) -> Version {
        let splices = changes.iter().map(|change| {
            let Edit { old, new } = change.in_bytes(&self.known_lines, &self.read_lines);
            (old, self.read.text.slice(new))
        });
        Version { revision: self.known.revision, text: Arc::new(self.known.text.spliced(splices)) }
    }

    /// Whether the save has all of a change, in its place. In the base it then costs nobody anything.
    fn holds(&self, change: &Edit, place: &Place) -> bool {
        // Among equal lines, a change and the edit that undoes it may have been put far apart.
        let is_undone = |lines: &[&[u8]], by_edits: &HashSet<&[u8]>| {
            !lines.is_empty() && lines.iter().all(|line| by_edits.contains(line))
        };
        place.dropped.is_empty()
            && !place.brings_back()
            && !is_undone(&self.read_lines.items[change.new.clone()], &self.removed_by_edits)
            && !is_undone(place.replaced, &self.added_by_edits)
            && !place.replaced.iter().any(|line| self.is_still_in_save(line))
    }

    /// Whether the save has a line that a change removed, wherever it may have put it.
    fn is_still_in_save(&self, line: &[u8]) -> bool {
        words(line).any(|word| self.revived.contains(word))
    }

    /// A move is two changes, and one without the other would lose the lines or double them. So of the
    /// changes that the writer `had`, those go that share a unique word with one that it had not.
    fn keep_moves_whole(&self, had: &mut [bool]) {
        let sources = owners_of_words(&self.known_lines, self.changes.iter().map(|change| &change.old));
        let targets = owners_of_words(&self.read_lines, self.changes.iter().map(|change| &change.new));
        let moves = sources.iter().filter_map(|(word, &source)| Some((source?, (*targets.get(word)?)?)));
        let moves: Vec<(usize, usize)> = moves.filter(|(source, target)| source != target).collect();
        let mut is_settled = false;
        while !is_settled {
            is_settled = true;
            for &(source, target) in &moves {
                if had[source] != had[target] {
                    had[source] = false;
                    had[target] = false;
                    is_settled = false;
                }
            }
        }
    }

    /// Whether the save is the read with whole lines added, and without some that the writer knew and a
    /// teammate has at most moved or indented. No teammate then loses a word by it.
    fn only_edits_known_lines(&self) -> bool {
        if !self.revived.is_empty()
            || self.edits.iter().any(|edit| !edit.old.is_empty() && !edit.new.is_empty())
        {
            return false;
        }
        // How many more of each line the read has than the writer knew.
        let mut surplus: HashMap<&[u8], isize> = HashMap::default();
        for (lines, step) in [(&self.read_lines, 1), (&self.known_lines, -1)] {
            for line in &lines.items {
                *surplus.entry(line.trim_ascii()).or_default() += step;
            }
        }
        let known: HashSet<&[u8]> = self.known_lines.items.iter().copied().collect();
        self.removed_by_edits.iter().all(|line| surplus[line.trim_ascii()] <= 0)
            && self.added_by_edits.is_disjoint(&known)
            && distance(self.read_lines.iter(), self.new_lines.iter())
                < distance(self.known_lines.iter(), self.new_lines.iter())
    }

    fn only_takes_back(&self) -> bool {
        let added = lines_in(&self.read_lines, self.changes.iter().map(|change| change.new.clone()));
        let removed = lines_in(&self.known_lines, self.changes.iter().map(|change| change.old.clone()));
        self.removed_by_edits.is_subset(&added) && self.added_by_edits.is_subset(&removed)
    }

    fn place_of(&self, change: &Edit) -> Place<'_> {
        let first = self.edits.partition_point(|edit| edit.old.end < change.new.start);
        let end = self.edits.partition_point(|edit| edit.old.start <= change.new.end);
        let touching = &self.edits[first..end];
        let mut place = Place { replaced: &self.known_lines.items[change.old.clone()], ..Place::default() };
        for index in change.new.clone() {
            let next = touching.partition_point(|edit| edit.old.end <= index);
            let is_dropped = touching.get(next).is_some_and(|edit| edit.old.contains(&index));
            let lines = if is_dropped { &mut place.dropped } else { &mut place.kept };
            lines.push(self.read_lines.items[index]);
        }
        // One sweeping edit touches every change, and must not be read once for each.
        let size: usize = touching.iter().map(|edit| edit.old.len() + edit.new.len()).sum();
        if size * self.changes.len() > MOST_PAIRS * MOST_PAIRS.isqrt() {
            place.added = place.replaced.to_vec();
            return place;
        }
        for edit in touching {
            place.added.extend(&self.new_lines.items[edit.new.clone()]);
        }
        place.moved =
            place.dropped.iter().copied().filter(|line| self.added_by_edits.contains(line)).collect();
        place.is_only_reformatted = place.dropped.iter().any(|line| has_word(line))
            && touching.iter().all(|edit| self.keeps_words(edit))
            && !place.replaced.iter().any(|line| place.added.contains(line));
        place
    }

    fn keeps_words(&self, edit: &Edit) -> bool {
        let Edit { old, new } = edit;
        let before = self.read_lines.items[old.clone()].iter().flat_map(|line| words(line));
        let after = self.new_lines.items[new.clone()].iter().flat_map(|line| words(line));
        before.eq(after)
    }
}

/// For each word and each line of a text, the number of the range in which it stands. `None` for one that stands
/// in none, or occurs twice.
fn owners_of_words<'a, 'b>(
    lines: &Pieces<'a>,
    ranges: impl Iterator<Item = &'b Range<usize>>,
) -> HashMap<&'a [u8], Option<usize>> {
    let mut owner_of_line = vec![None; lines.len()];
    for (number, range) in ranges.enumerate() {
        owner_of_line[range.clone()].fill(Some(number));
    }
    let mut owners = HashMap::default();
    for (line, owner) in lines.items.iter().zip(owner_of_line) {
        for word in words(line).chain(has_word(line).then_some(*line)) {
            owners.entry(word).and_modify(|owner| *owner = None).or_insert(owner);
        }
    }
    owners
}

fn lines_in<'a>(lines: &Pieces<'a>, ranges: impl Iterator<Item = Range<usize>>) -> HashSet<&'a [u8]> {
    ranges.flat_map(|range| &lines.items[range]).copied().collect()
}

impl Place<'_> {
    /// The words that the change took away.
    fn removed_words(&self) -> HashSet<&[u8]> {
        let mut removed: HashSet<&[u8]> = self.replaced.iter().flat_map(|line| words(line)).collect();
        for word in self.kept.iter().chain(&self.dropped).flat_map(|line| words(line)) {
            removed.remove(word);
        }
        removed
    }

    /// Whether the save still has something here that the change removed.
    fn brings_back(&self) -> bool {
        if self.replaced.is_empty() || self.added.is_empty() {
            return false;
        }
        let replaced: HashSet<&[u8]> = self.replaced.iter().copied().collect();
        let removed = self.removed_words();
        self.added
            .iter()
            .any(|line| replaced.contains(line) || words(line).any(|word| removed.contains(word)))
    }

    fn signs(&self, vocabulary: &Vocabulary, trust: Trust) -> Signs {
        let least = if trust >= Trust::WholeVersion { Likeness::Reworded } else { Likeness::Corrected };
        let telling_lines = self.kept.iter().filter(|line| vocabulary.is_telling_line(line)).count();
        let mut signs = Signs {
            has_telling_words: telling_lines > 0
                || self.moved.iter().any(|line| vocabulary.is_telling_line(line)),
            has_twin_line: false,
            has_rival: false,
            only_extends: telling_lines >= CONVINCING_LINES && !self.brings_back(),
        };
        let mut own: Vec<&[u8]> = self.added.iter().copied().filter(|line| has_word(line)).collect();
        if own.len() * (self.dropped.len() + self.replaced.len()) > MOST_PAIRS {
            return Signs { has_rival: true, only_extends: false, ..signs };
        }
        own.retain(|line| !self.replaced.contains(line));
        let removed = self.removed_words();
        let mut has_lost_line = false;
        for line in &self.dropped {
            let likeness = |other: &[u8]| vocabulary.likeness(line, other, &removed);
            let best = own.iter().enumerate().map(|(index, other)| (likeness(other), index)).max();
            signs.only_extends &= best.is_some_and(|(likeness, _)| likeness == Likeness::Extended);
            match best {
                Some((likeness, index)) if likeness >= least => {
                    signs.has_telling_words = true;
                    own.remove(index);
                }
                Some((Likeness::Twin, _)) => signs.has_twin_line = true,
                _ => has_lost_line |= has_word(line),
            }
        }
        signs.has_rival = has_lost_line && !own.is_empty();
        signs
    }
}

impl Signs {
    fn prove_whole_version(&self, trust: Trust) -> bool {
        match trust {
            Trust::Nothing | Trust::EachChange => false,
            Trust::WholeVersion => self.has_telling_words && !self.has_rival,
            Trust::Person => self.has_telling_words,
        }
    }

    fn prove_change(&self, trust: Trust) -> bool {
        let is_persons_twin = trust == Trust::Person && self.has_twin_line;
        trust > Trust::Nothing && !self.has_rival && (self.has_telling_words || is_persons_twin)
    }
}
