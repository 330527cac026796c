//! Lays two sets of edits over one text, and says where they collide.

use std::ops::Range;

use super::collision::{Collision, Standing, Versions, Woven};
use super::deletions::blocks_still_needed;
use super::diff::Differ;
use super::group::{Group, group};
use super::join;
use super::lineage::Comparison;
use super::lines::{Pieces, is_blank};
use super::members::separate_members;
use super::partners::Place;
use super::repeats::slide_towards;
use super::side::{Side, Whose};
use super::text::Text;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnCollision {
    KeepBoth,
    KeepTheirs,
}

/// A group of edits, and its lines with all of them made if they do not collide.
struct Blended {
    group: Group,
    blend: Option<Woven>,
}

impl Blended {
    /// A line that both removed counts, as each may have put another in its place.
    fn is_disputed(&self) -> bool {
        self.blend.is_none() || self.group.is_removed_by_both()
    }

    /// Neighbouring disputes are settled as one, with the lines that were added at them, so that
    /// each side's lines stay together.
    fn is_settled_with(&self, next: &Self) -> bool {
        let takes_part = |one: &Self| one.is_disputed() || one.group.lines().is_empty();
        takes_part(self) && takes_part(next) && self.group.lines().end == next.group.lines().start
    }
}

pub fn weave(
    differ: &Differ,
    base: &Text,
    mut theirs: Side,
    mut mine: Side,
    on_collision: OnCollision,
) -> (Text, Vec<Collision>) {
    slide_towards(base.bytes(), &mut mine, &theirs);
    slide_towards(base.bytes(), &mut theirs, &mine);
    let blend = |group: Group| Blended { blend: group.blend(differ.budget(), base), group };
    let mut groups: Vec<Blended> = group(base, &theirs, &mine).into_iter().map(blend).collect();
    if on_collision == OnCollision::KeepBoth {
        dispute_whole_blocks(&mut groups, base, &theirs, Whose::Mine);
        dispute_whole_blocks(&mut groups, base, &mine, Whose::Theirs);
    }

    let mut loom = Loom { differ, base, done: 0, woven: Woven::default() };
    let mut first = 0;
    for neighbours in groups.chunk_by(Blended::is_settled_with) {
        if on_collision == OnCollision::KeepBoth && neighbours.iter().any(Blended::is_disputed) {
            loom.keep_both(neighbours);
        } else {
            for index in first..first + neighbours.len() {
                loom.keep_blend(&groups[index], is_orphaned(base, &groups, index));
            }
        }
        first += neighbours.len();
    }
    loom.pass_to(base.len()..base.len());
    (loom.woven.text, loom.woven.collisions)
}

/// Where `deleter` removed a block in which the `editor` worked, puts all its lines into dispute.
fn dispute_whole_blocks(groups: &mut [Blended], base: &Text, deleter: &Side, editor: Whose) {
    let work = groups.iter().filter_map(|Blended { group, blend }| match group.added_by(editor) {
        Some(added) if !is_blank(added.bytes()) => Some((group.lines(), added.bytes())),
        _ if blend.is_none() => Some((group.lines(), &b""[..])),
        _ => None,
    });
    for block in blocks_still_needed(base.bytes(), deleter, &Vec::from_iter(work)) {
        let first = groups.partition_point(|one| one.group.lines().end <= block.start);
        for one in groups[first..].iter_mut().take_while(|one| one.group.lines().start < block.end) {
            one.blend = None;
        }
    }
}

fn is_orphaned(base: &Text, groups: &[Blended], index: usize) -> bool {
    match (groups[..index].last(), groups.get(index + 1)) {
        (Some(above), Some(below)) => groups[index].group.is_orphaned(base, &above.group, &below.group),
        _ => false,
    }
}

/// The woven text so far.
struct Loom<'a> {
    differ: &'a Differ,
    base: &'a Text,
    /// How much of the base it covers.
    done: usize,
    woven: Woven,
}

impl Loom<'_> {
    /// Takes the base as it is up to `lines`, and leaves those out.
    fn pass_to(&mut self, lines: Range<usize>) {
        self.woven.text.copy(self.base, self.done..lines.start);
        self.done = lines.end;
    }

    fn append_overlap(&mut self, text: Text, standing: Standing, versions: Versions) {
        let collisions = vec![Collision::overlap(text.whole(), standing, versions)];
        self.woven.append(Woven { text, collisions });
    }

    fn versions(&self, groups: &[Blended]) -> Versions {
        let lines = groups[0].group.lines().start..groups[groups.len() - 1].group.lines().end;
        let [earlier, later] = [Whose::Theirs, Whose::Mine].map(|whose| {
            let mut version = Text::default();
            for Blended { group, .. } in groups {
                version.append(&group.version(self.base, whose));
            }
            version
        });
        Versions { base: self.base.slice(lines), earlier, later }
    }

    fn keep_blend(&mut self, blended: &Blended, is_orphaned: bool) {
        self.pass_to(blended.group.lines());
        match &blended.blend {
            Some(blend) if is_orphaned && !is_blank(blend.text.bytes()) => {
                let versions = self.versions(std::slice::from_ref(blended));
                self.append_overlap(blend.text.clone(), Standing::Edited, versions);
            }
            Some(blend) => self.woven.append(blend.clone()),
            None => self.woven.text.append(&blended.group.version(self.base, Whose::Theirs)),
        }
    }

    fn keep_both(&mut self, dispute: &[Blended]) {
        let versions = self.versions(dispute);
        let start = dispute[0].group.lines().start;
        self.pass_to(start..start + versions.base.len());
        let Versions { base, earlier, later } = &versions;
        // Each has put its lines in the place of a blank one.
        if is_blank(base.bytes()) {
            return self.woven.append(join::lines(self.differ.budget(), earlier, later, Place::Gap));
        }
        let only_cut = |whose| dispute.iter().all(|one| one.group.is_only_cut_by(whose));
        let both = match [Whose::Theirs, Whose::Mine].map(only_cut) {
            [true, false] => later.clone(),
            [false, true] => earlier.clone(),
            _ => join::lines(self.differ.budget(), earlier, later, Place::Gap).text,
        };

        let count = |text: &Text| Pieces::lines(text.bytes()).len();
        let one_removed_lines = count(earlier).min(count(later)) < count(base);
        let one_only_cut = only_cut(Whose::Theirs) != only_cut(Whose::Mine);
        if both.len() > earlier.len().max(later.len()) {
            self.append_overlap(both, Standing::Both, versions);
        } else if (one_removed_lines || one_only_cut) && earlier.bytes() != later.bytes() {
            self.append_overlap(separate_members(&both), Standing::Edited, versions);
        } else if let Some(both) = self.with_other_value(earlier, later) {
            self.append_overlap(both, Standing::Both, versions);
        } else {
            self.woven.text.append(&separate_members(&both));
        }
    }

    /// Both versions, if the longer holds a line of the shorter only in another section.
    fn with_other_value(&self, earlier: &Text, later: &Text) -> Option<Text> {
        let [short, long] = if earlier.len() < later.len() { [earlier, later] } else { [later, earlier] };
        let [old, new] = [short, long].map(|text| Pieces::lines(text.bytes()).items);
        let comparison = Comparison::new(self.differ, &old, &new);
        let is_elsewhere = comparison.changed_settings().any(|(line, _)| new.contains(&old[line]));
        is_elsewhere.then(|| short.spliced([(short.len()..short.len(), long)]))
    }
}
