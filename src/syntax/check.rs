//! What is wrong with a merge and with neither of its sides.

use std::collections::HashMap;

use mountd::grammar::Fault;

use super::parsed::Parsed;

pub enum Flaw {
    /// At this offset.
    Error(usize),
    /// This one of the outline's misplaced members.
    Misplaced(usize),
    /// These of the outline's definitions, of which there are at least two.
    Repeat(Vec<usize>),
}

impl Flaw {
    pub fn to_fault(&self, parsed: &Parsed) -> Fault {
        match self {
            Self::Error(at) => Fault::Syntax { at: parsed.in_file(on_a_line(parsed, *at)) },
            Self::Misplaced(index) => {
                Fault::Syntax { at: parsed.in_file(parsed.outline().misplaced[*index].member.start) }
            }
            Self::Repeat(repeat) => Fault::Duplicate {
                name: parsed.name(parsed.definition(repeat[0])),
                at: repeat
                    .iter()
                    .map(|&index| parsed.in_file(parsed.definition(index).range.start))
                    .collect(),
            },
        }
    }
}

/// An error at the very end belongs to the last line that says anything.
fn on_a_line(parsed: &Parsed, at: usize) -> usize {
    at.min(parsed.text().trim_ascii_end().len().saturating_sub(1))
}

/// The one to be reported comes first.
pub fn new_flaws(sides: [&Parsed; 2], merged: &Parsed) -> Vec<Flaw> {
    let mut flaws = Vec::new();
    if sides.iter().all(|side| side.outline().errors.is_empty()) {
        flaws.extend(merged.outline().errors.first().copied().map(Flaw::Error));
    } else if !merged.outline().may_misjudge {
        return flaws;
    }
    // A side that such a grammar refuses is most likely sound. Its errors prove nothing, but its names do.
    flaws.extend(new_misplaced(sides, merged).into_iter().map(Flaw::Misplaced));
    flaws.extend(new_repeats(sides, merged).into_iter().map(Flaw::Repeat));
    flaws
}

/// Something that a language may allow, and that an author may therefore have meant.
struct Oddity<'a> {
    /// What stays the same if a teammate edits it.
    kind: &'a [u8],
    texts: Vec<&'a [u8]>,
}

/// The indexes of those that the merge made: it has more of their kind than either side, and neither
/// has just that one.
fn made_by_merge(sides: [Vec<Oddity>; 2], merged: &[Oddity]) -> Vec<usize> {
    let [earlier, later] = sides.each_ref().map(|side| by_kind(side));
    let now = by_kind(merged);
    let is_new = |oddity: &Oddity| {
        [&earlier, &later].into_iter().filter_map(|side| side.get(oddity.kind)).all(|alike| {
            alike.len() < now[oddity.kind].len() && alike.iter().all(|other| other.texts != oddity.texts)
        })
    };
    (0..merged.len()).filter(|&index| is_new(&merged[index])).collect()
}

fn by_kind<'a>(oddities: &'a [Oddity<'a>]) -> HashMap<&'a [u8], Vec<&'a Oddity<'a>>> {
    let mut kinds: HashMap<_, Vec<_>> = HashMap::new();
    for oddity in oddities {
        kinds.entry(oddity.kind).or_default().push(oddity);
    }
    kinds
}

fn new_misplaced(sides: [&Parsed; 2], merged: &Parsed) -> Vec<usize> {
    fn oddities(parsed: &Parsed) -> Vec<Oddity<'_>> {
        let misplaced = parsed.outline().misplaced.iter();
        misplaced.map(|one| Oddity { kind: b"", texts: vec![parsed.slice(&one.member)] }).collect()
    }
    made_by_merge(sides.map(oddities), &oddities(merged))
}

fn new_repeats(sides: [&Parsed; 2], merged: &Parsed) -> Vec<Vec<usize>> {
    fn oddities(parsed: &Parsed) -> Vec<Oddity<'_>> {
        let oddity = |repeat: &Vec<usize>| Oddity {
            kind: parsed.slice(&parsed.definition(repeat[0]).name),
            texts: repeat.iter().map(|&index| parsed.slice(&parsed.definition(index).range)).collect(),
        };
        parsed.repeats().iter().map(oddity).collect()
    }
    let new = made_by_merge(sides.map(oddities), &oddities(merged));
    new.into_iter().map(|index| merged.repeats()[index].clone()).collect()
}

/// The first error, or else the last definition of `duplicate` if it still has several.
pub fn place_of(parsed: &Parsed, duplicate: Option<&str>) -> Option<usize> {
    let error = parsed.outline().errors.first().map(|&at| on_a_line(parsed, at));
    let Some(name) = duplicate else { return error };
    if error.is_some() && !parsed.outline().may_misjudge {
        return error;
    }
    let lasts = parsed.repeats().iter().filter_map(|repeat| Some(parsed.definition(*repeat.last()?)));
    lasts.filter(|last| parsed.name(last) == name).map(|last| last.range.start).max()
}
