//! The two sides of a patch of some agents' saves. Each holds only lines that stood in the file.

use std::collections::BTreeSet;

use rangemap::RangeSet;

use super::marked::{MarkId, MarkedText};
use super::selection::Selection;
use super::share::{Cutoffs, Share};
use crate::agent::AgentId;
use crate::merge::split_lines;
use crate::numbers::Revision;

pub struct Patch {
    /// The old side, if the agents changed a teammate's later lines. Both sides then hold those.
    pub on_top_of: Option<Vec<u8>>,
    pub new: Share,
}

/// Whole lines of every revision that matters, as bytes with the last mark of each.
type Passage<'a> = [(&'a [u8], MarkId)];

/// The patch of the saves that `agents` made after `start`.
pub fn after(marked: &MarkedText, start: Revision, agents: &[AgentId]) -> Patch {
    on_top(marked, start, agents).unwrap_or_else(|| {
        let cutoffs = Cutoffs::new(marked.owners(), start);
        Patch { on_top_of: None, new: Share::beyond(marked, &cutoffs, agents) }
    })
}

/// Shows each passage as it stood before the agents' first edit of it and after their last. `None`
/// if their saves alone give the same.
fn on_top(marked: &MarkedText, start: Revision, agents: &[AgentId]) -> Option<Patch> {
    let alone = Selection::new(marked, |save| save.revision <= start || agents.contains(&save.owner));
    let their_revision = |mark: MarkId| {
        let save = marked.mark(mark).save;
        // What git or `restore` did to a teammate's text is nobody's edit.
        let is_edit = !save.is_mechanical() || alone.acts(mark);
        if save.revision > start && agents.contains(&save.owner) && is_edit {
            Some(save.revision)
        } else {
            None
        }
    };
    let saves: BTreeSet<Revision> = marked.marks().filter_map(|(mark, _)| their_revision(mark)).collect();
    let last_save = *saves.last()?;
    let moments = saves.iter().flat_map(|&save| [save.previous(), save]).chain([start]);
    let moments = Vec::from_iter(BTreeSet::from_iter(moments));

    let mut old = Vec::new();
    let mut new = Share::default();
    for_each_passage(marked, &moments, |passage| {
        let marks = || passage.iter().flat_map(|&(_, mark)| marked.chain(mark));
        let text_at = |revision| text_of(passage, |mark| marked.stood(mark, revision));
        let edits: BTreeSet<Revision> = marks().filter_map(their_revision).collect();
        let before = text_at(edits.first().map_or(last_save, |first| first.previous()));
        let after = text_at(edits.last().copied().unwrap_or(last_save));
        if let Some(&last_edit) = edits.last()
            && (before != text_at(start) || after != text_of(passage, |mark| alone.shows(mark)))
        {
            let saves = marks().map(|mark| marked.mark(mark).save);
            let earlier = saves.filter(|save| start < save.revision && save.revision < last_edit);
            new.builds_on.extend(earlier.map(|save| save.owner).filter(|owner| !agents.contains(owner)));
        }
        old.extend(before);
        new.text.extend(after);
    });
    if new.builds_on.is_empty() { None } else { Some(Patch { on_top_of: Some(old), new }) }
}

/// All text, cut wherever a line ended after each of the ordered revisions `moments`.
fn for_each_passage(marked: &MarkedText, moments: &[Revision], mut take: impl FnMut(&Passage)) {
    let place_of = |revision: Revision| moments.partition_point(|&moment| moment < revision);
    let mut passage = Vec::new();
    // By their places in `moments`.
    let mut in_mid_line = RangeSet::new();
    for piece in marked.pieces() {
        let lives = marked.lives(piece.mark).map(|life| place_of(life.start)..place_of(life.end));
        let stood_at = Vec::from_iter(lives.filter(|places| !places.is_empty()));
        for bytes in split_lines(marked.bytes_of(piece)) {
            passage.push((bytes, piece.mark));
            if !bytes.ends_with(b"\n") {
                in_mid_line.extend(stood_at.iter().cloned());
                continue;
            }
            stood_at.iter().for_each(|places| in_mid_line.remove(places.clone()));
            if in_mid_line.is_empty() {
                take(&passage);
                passage.clear();
            }
        }
    }
    take(&passage);
}

fn text_of(passage: &Passage, shows: impl Fn(MarkId) -> bool) -> Vec<u8> {
    passage.iter().filter(|&&(_, mark)| shows(mark)).flat_map(|&(bytes, _)| bytes).copied().collect()
}
