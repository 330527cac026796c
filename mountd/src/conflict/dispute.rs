//! Two versions of some lines, and which of them the file has.

use std::collections::BTreeSet;
use std::ops::Range;

use super::place::{Neighbours, has_any_of, lines_in};
use crate::agent::AgentId;
use crate::change::InForce;
use crate::merge::{Collision, Pieces, Saved, Standing, Text, Versions, comments_in, words};

#[derive(Clone, Debug)]
pub struct Dispute {
    pub in_force: InForce,
    /// The lines that the save left in force.
    pub standing: Text,
    pub versions: Versions,
    /// The comment that holds the later version.
    pub comment: Option<Text>,
    /// Where the lines belong, for when nothing is left of them.
    pub neighbours: Neighbours,
    /// Where the later writer had put them, if their place is what is disputed.
    pub later_place: Option<Neighbours>,
}

impl Dispute {
    /// Takes the versions out of `collision`, as they may be whole files.
    pub fn new(collision: &mut Collision, saved: &Saved) -> Self {
        let standing = saved.after.slice(collision.range.clone());
        let mut versions = std::mem::take(&mut collision.versions);
        if versions == Versions::default() {
            versions.earlier = lines_from(&saved.before, &saved.after, &collision.range);
            versions.later = lines_from(&saved.written, &saved.after, &collision.range);
        }
        let mut dispute = Self {
            in_force: InForce::Earlier,
            comment: None,
            neighbours: Neighbours::of(&saved.after, collision.range.clone()),
            later_place: None,
            standing,
            versions,
        };
        match &collision.standing {
            Standing::Both => dispute.in_force = InForce::Both,
            Standing::Edited => dispute.in_force = editor_of(&dispute.standing, &dispute.versions),
            Standing::Earlier { comment } => {
                dispute.comment = comment.clone().map(|comment| saved.after.slice(comment));
            }
            Standing::EarlierPlace => {
                let place = lines_in(&saved.written, &dispute.standing);
                dispute.later_place = place.map(|place| Neighbours::of(&saved.written, place));
            }
        }
        dispute
    }

    /// Who wrote what only the earlier version has.
    pub fn earlier_authors(&self) -> BTreeSet<AgentId> {
        let Versions { base, earlier, .. } = &self.versions;
        let added = earlier.missing_from(base).into_iter();
        added.flat_map(|range| earlier.runs(range)).map(|run| run.id.author).collect()
    }

    /// Where its comment is in a later text. It is known by its words, which outlast a rewrite of the file, and
    /// by its characters, which outlast an edit inside it.
    pub fn comment_in(&self, text: &Text) -> Option<Range<usize>> {
        let own = self.comment.as_ref()?;
        let likeness = |range: &Range<usize>| {
            let comment = text.slice(range.clone());
            [have_same_words(comment.bytes(), own.bytes()), has_any_of(&comment, own)]
        };
        let all = comments_in(text.bytes()).into_iter().map(|comment| comment.range);
        all.rev().max_by_key(likeness).filter(|best| likeness(best).contains(&true))
    }

    /// Where the lines in force are in a later text.
    pub fn place_in(&self, text: &Text) -> Option<Range<usize>> {
        lines_in(text, &self.standing)
    }
}

pub fn have_same_words(a: &[u8], b: &[u8]) -> bool {
    words(a).map(|(_, word)| word).eq(words(b).map(|(_, word)| word))
}

/// The side whose lines stayed although the other had deleted them.
fn editor_of(standing: &Text, Versions { earlier, later, .. }: &Versions) -> InForce {
    let is_earlier = if standing.bytes() == later.bytes() {
        false
    } else {
        standing.bytes() == earlier.bytes() || earlier.len() > later.len()
    };
    if is_earlier { InForce::Earlier } else { InForce::Later }
}

/// Those of some lines of a merged text that one side had in that place. A check that only counts
/// words reports lines without their versions.
fn lines_from(side: &Text, merged: &Text, range: &Range<usize>) -> Text {
    let kept = side.align(merged);
    let lines = Pieces::lines(merged.bytes());
    let mut version = Text::default();
    for line in lines.covering(range.clone()).map(|index| lines.range(index)) {
        let shared =
            kept.iter().map(|run| run.new_end().min(line.end).saturating_sub(run.new.max(line.start)));
        if shared.sum::<usize>() == line.len() {
            version.copy(merged, line);
        }
    }
    version
}
