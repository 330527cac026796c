//! Says where to begin looking for the part of a save that cannot hold.

use std::ops::Range;

use super::chart::{Chart, Region, filled_lines, part};
use super::collision::{Collision, Standing, Versions, Woven};
use super::comment;
use super::diff::Differ;
use super::edit::{clipped, last_before, shifted};
use super::exchange::Stretch;
use super::grammar::Fault;
use super::lines::{Pieces, has_word, is_blank, next_line_start};
use super::text::Text;

/// A parser meets most errors within this many bytes of their cause. An open bracket shows only at the end.
const NEAR_ERROR: usize = 400;

/// The places of the overlaps that left two versions in force.
pub fn overlaps(chart: &Chart, woven: &Woven) -> Vec<Region> {
    let base = chart.base.index();
    let is_doubled = |collision: &&Collision| collision.standing == Standing::Both;
    let seed = |Collision { versions, .. }: &Collision| {
        let Versions { earlier, later, .. } = versions;
        let base = base.hull_of(&versions.base).and_then(|found| filled_lines(chart.base, found));
        // The versions may include what each side added next to the disputed lines, and that can stay.
        let [theirs, mine] = [(&chart.theirs, earlier), (&chart.mine, later)].map(|(side, version)| {
            base.as_ref().and_then(|base| side.words_of(base)).or_else(|| side.lines_of(version))
        });
        let is_new_on_both_sides = base.is_none() && mine.is_some();
        if is_new_on_both_sides {
            let rival = theirs.map(|lines| chart.theirs.whole_units(lines));
            return Region { mine, rival, ..Region::default() };
        }
        Region { base, theirs, mine, ..Region::default() }
    };
    woven.collisions.iter().filter(is_doubled).map(seed).collect()
}

/// The units that were set aside in an earlier save of this writer's, who has not looked since.
pub fn still_set_aside(chart: &Chart) -> Vec<Region> {
    let runs = chart.base.runs(chart.base.whole()).filter(|run| !run.id.is_written());
    let seeds = runs.map(|run| Region { base: filled_lines(chart.base, run.range), ..Region::default() });
    let mut regions: Vec<Region> = seeds.map(|seed| chart.complete(seed)).collect();
    regions.dedup();
    for region in regions.iter_mut().filter(|region| region.theirs.is_none()) {
        region.rival = namesake(chart, region);
    }
    // Somebody may have put that version in force meanwhile.
    regions.retain(|region| {
        let in_force = part(chart.theirs.text, &region.theirs.clone().or(region.rival.clone()));
        in_force.bytes() != part(chart.base, &region.base).bytes()
    });
    regions
}

/// The unit of theirs with the name of mine. Of several, one that a comment follows.
fn namesake(chart: &Chart, region: &Region) -> Option<Range<usize>> {
    let name = chart.mine.units.name_of(region.mine.as_ref()?)?;
    let text = chart.theirs.text.bytes();
    let comments = comment::find(text);
    let is_followed = |unit: &Range<usize>| {
        let next = comments.iter().find(|comment| comment.range.start >= unit.end);
        next.is_some_and(|comment| is_blank(&text[unit.end..comment.range.start]))
    };
    let place = chart.theirs.place_of(region.base.as_ref()?.start);
    chart.theirs.units.named(name).min_by_key(|unit| (!is_followed(unit), unit.start.abs_diff(place)))
}

/// A line that mine changed or added, or a run of lines that it removed.
pub struct Change {
    pub seed: Region,
    /// Theirs has changed that stretch too.
    is_contested: bool,
}

pub fn changes(chart: &Chart, stretches: &[Stretch], differ: &Differ) -> Vec<Change> {
    let mine = chart.mine.text;
    let mut changes = Vec::new();
    for stretch in stretches.iter().filter(|stretch| stretch.i_changed) {
        let old = Pieces::lines(&chart.base.bytes()[stretch.base.clone()]);
        let new = Pieces::lines(&mine.bytes()[stretch.mine.clone()]);
        for hunk in differ.lines(&old.items, &new.items) {
            let removed = shifted(&old.span(hunk.old), stretch.base.start);
            let lines = hunk.new.map(|n| shifted(&new.range(n), stretch.mine.start));
            let added = lines.filter_map(|line| filled_lines(mine, line));
            let mut seeds: Vec<Region> =
                added.map(|line| Region { mine: Some(line), ..Region::default() }).collect();
            seeds.extend(
                filled_lines(chart.base, removed)
                    .map(|lines| Region { base: Some(lines), ..Region::default() }),
            );
            changes.extend(seeds.into_iter().map(|seed| Change { seed, is_contested: stretch.they_changed }));
        }
    }
    changes
}

/// The change of mine, outside `regions`, that most likely causes a fault of `merged`.
pub fn cause(
    chart: &Chart,
    merged: &Text,
    fault: &Fault,
    changes: &[Change],
    regions: &[Region],
) -> Option<Region> {
    let to_mine = merged.find_in(chart.mine.text);
    let (at, rival) = match fault {
        Fault::Syntax { at } => (*at, None),
        Fault::Duplicate { at, .. } => later_definition(chart, merged, at)?,
    };
    let at = last_before(&to_mine, at + 1).map_or(0, |kept| kept.new_end() - 1);
    let is_free = |seed: &Region| !regions.iter().any(|region| region.overlaps(seed));
    let nearest = changes.iter().filter(|change| is_free(&change.seed)).min_by_key(
        |Change { seed, is_contested }| {
            let start = chart.start_in_mine(seed);
            let is_there = seed.mine.as_ref().is_some_and(|line| line.contains(&at));
            let distance = if is_there { 0 } else { 1 + start.abs_diff(at) };
            (distance > NEAR_ERROR && !is_contested, distance)
        },
    )?;
    Some(Region { rival, fault: Some(fault.clone()), ..nearest.seed.clone() })
}

/// Of the definitions of one name, the start of one that theirs lacks, and the unit of one that it has.
fn later_definition(chart: &Chart, merged: &Text, starts: &[usize]) -> Option<(usize, Option<Range<usize>>)> {
    let to_theirs = merged.find_in(chart.theirs.text);
    let line = |start: usize| start..next_line_start(merged.bytes(), start.min(merged.len()));
    let is_all_theirs = |start: &usize| {
        let in_theirs = clipped(&to_theirs, line(*start)).map(|kept| kept.len).sum::<usize>();
        in_theirs >= merged.bytes()[line(*start)].trim_ascii_end().len()
    };
    let later = starts.iter().rfind(|start| !is_all_theirs(start)).or(starts.last())?;
    let earlier = starts.iter().rfind(|start| *start != later && is_all_theirs(start));
    let worded = |start: &usize| {
        clipped(&to_theirs, line(*start)).find(|kept| has_word(&merged.bytes()[kept.old..kept.old_end()]))
    };
    let lines =
        earlier.and_then(worded).and_then(|kept| filled_lines(chart.theirs.text, kept.new..kept.new_end()));
    Some((*later, lines.map(|lines| chart.theirs.whole_units(lines))))
}
