//! Takes regions out of a save, and puts them into the merged text as comments.

use std::ops::Range;

use super::chart::{Chart, Region, part};
use super::collision::{Collision, Standing, Versions, Woven};
use super::comment::{self, Comment};
use super::edit::{Match, clipped, hull, last_before};
use super::grammar::CommentSigns;
use super::kinds::last_mark;
use super::layout::is_same_but_for_layout;
use super::lines::{
    BOM, end_of_lines, ends_line, is_blank, line_end, line_start, next_line_start, split_lines,
    without_line_end, words,
};
use super::text::{Splice, Text};

/// What would have been saved, had the writer left these regions as its base has them.
pub fn withdraw(chart: &Chart, regions: &[Region]) -> Text {
    let mut splices: Vec<Splice> = regions.iter().flat_map(|region| undo(chart, region)).collect();
    splices.sort_by_key(|(range, _)| (range.start, range.end));
    let mut done = 0;
    for (range, _) in &mut splices {
        *range = range.start.max(done)..range.end.max(done);
        done = range.end;
    }
    chart.mine.text.spliced(splices)
}

fn undo(chart: &Chart, region: &Region) -> Vec<Splice> {
    let mine = chart.mine.text;
    let old = part(chart.base, &region.base);
    let place = region.base.as_ref().map(|base| chart.mine.place_of(base.start));
    match (region.mine.clone(), place) {
        (Some(lines), Some(place))
            if (lines.start..=lines.end).contains(&place) || keeps_a_word(chart, region) =>
        {
            let restored = with_ending_of(&mine.bytes()[lines.clone()], old);
            vec![(lines, restored)]
        }
        (lines, place) => {
            let removals = lines.into_iter().flat_map(|lines| removal(chart, lines));
            let insertion = place.map(|place| (place..place, old));
            removals.map(|range| (range, Text::default())).chain(insertion).collect()
        }
    }
}

fn keeps_a_word(chart: &Chart, region: &Region) -> bool {
    region.base.as_ref().and_then(|base| chart.mine.words_of(base)).is_some()
}

/// Whether a comma and a line end follow depends on the lines below, which stay as they were saved.
fn with_ending_of(saved: &[u8], old: Text) -> Text {
    let mut end = old.bytes().trim_ascii_end().len();
    end -= usize::from(last_mark(old.bytes()) == Some(b','));
    let mut saved_end = saved.trim_ascii_end().len();
    saved_end -= usize::from(last_mark(saved) == Some(b','));
    let differs = |test: fn(&[u8]) -> bool| test(saved) != test(old.bytes());
    if !differs(ends_line) && !differs(|text| last_mark(text) == Some(b',')) {
        return old;
    }
    old.spliced([(end..old.len(), Text::unwritten(&saved[saved_end..]))])
}

/// New lines of mine, with the blank lines or the comma that came with them.
fn removal(chart: &Chart, lines: Range<usize>) -> Vec<Range<usize>> {
    let text = chart.mine.text.bytes();
    let is_new = |range: Range<usize>| chart.mine.origin_of(range.start) == chart.mine.origin_of(range.end);
    let mut start = lines.start;
    for line in split_lines(&text[..lines.start]).rev() {
        if !is_blank(line) || !is_new(start - line.len()..start) {
            break;
        }
        start -= line.len();
    }
    let mut end = lines.end;
    for line in split_lines(&text[lines.end..]) {
        if start < lines.start || !is_blank(line) || !is_new(end..end + line.len()) {
            break;
        }
        end += line.len();
    }
    let above = text[..start].trim_ascii_end();
    let was_last_item = above.ends_with(b",") && last_mark(&text[lines]) != Some(b',');
    let comma = above.len().saturating_sub(1)..above.len();
    if was_last_item && is_new(comma.clone()) { vec![comma, start..end] } else { vec![start..end; 1] }
}

/// Adds to a merge the collisions and comments for the regions that were withdrawn from it.
pub struct Annotator<'a> {
    chart: &'a Chart<'a>,
    author: &'a str,
    /// Without signs there are no comments.
    signs: Option<CommentSigns>,
    merged: &'a Text,
    from_theirs: Vec<Match>,
    comments: Vec<Comment<'a>>,
}

impl<'a> Annotator<'a> {
    pub fn new(chart: &'a Chart, author: &'a str, signs: Option<CommentSigns>, merged: &'a Text) -> Self {
        let from_theirs = chart.theirs.text.align_loosely(merged);
        Self { chart, author, signs, merged, from_theirs, comments: comment::find(merged.bytes()) }
    }

    /// `collisions` are those that the merge has already.
    pub fn annotate(&self, regions: &[Region], collisions: &[Collision]) -> Woven {
        let mut placed: Vec<(Range<usize>, &Region)> =
            regions.iter().map(|region| (self.in_force(region), region)).collect();
        placed.sort_by_key(|(in_force, _)| in_force.end);
        let mut collisions = collisions.to_vec();
        collisions.retain(|old| {
            !placed.iter().any(|(new, _)| new.start <= old.range.start && old.range.end <= new.end)
        });
        let mut outdated = Vec::new();
        let mut insertions = Vec::new();
        for (in_force, region) in placed {
            let (comments, end) = self.comments_on(&in_force);
            let replaced = comments.iter().filter(|old| self.is_outdated(old, region));
            outdated.extend(replaced.map(|old| old.range.clone()));
            let Some(mut collision) = self.collision(in_force, region) else { continue };
            if let (Standing::Earlier { comment }, Some(signs)) = (&mut collision.standing, self.signs) {
                *comment = Some(end..end);
                insertions.push((end..end, self.comment_at(end, signs, &collision.versions.later)));
            }
            collisions.push(collision);
        }
        outdated.sort_by_key(|range| range.start);
        outdated.dedup();
        let mut splices: Vec<Splice> = outdated.into_iter().map(|range| (range, Text::default())).collect();
        splices.extend(insertions);
        splices.sort_by_key(|(range, _)| (range.start, range.end));
        collisions.sort_by_key(|collision| (collision.range.start, collision.range.end));
        let mut woven = Woven { text: self.merged.clone(), collisions }.spliced(splices);
        find_new_comments(&mut woven);
        woven
    }

    /// Where the earlier version of a region is in the merged text.
    fn in_force(&self, region: &Region) -> Range<usize> {
        let text = self.merged.bytes();
        let chart = self.chart;
        let lines = region.theirs.clone().or(region.rival.clone()).unwrap_or_else(|| {
            let in_base = region
                .base
                .as_ref()
                .map_or_else(|| chart.mine.origin_of(chart.start_in_mine(region)), |base| base.start);
            let place = chart.theirs.place_of(in_base);
            place..place
        });
        // A line end may have gone to a line that mine added after these.
        let marks =
            lines.start..lines.start + chart.theirs.text.bytes()[lines.clone()].trim_ascii_end().len();
        if let Some(found) = hull(clipped(&self.from_theirs, marks).map(|kept| kept.new..kept.new_end())) {
            return self.without_last_comments(line_start(text, found.start)..end_of_lines(text, found.end));
        }
        let first_line = if text.starts_with(BOM) { BOM.len() } else { 0 };
        let place = end_of_lines(
            text,
            last_before(&self.from_theirs, lines.start).map_or(first_line, |kept| kept.new_end()),
        );
        place..place
    }

    fn without_last_comments(&self, mut lines: Range<usize>) -> Range<usize> {
        for Comment { range, .. } in self.comments.iter().rev() {
            if range.start < lines.end && lines.end <= range.end {
                lines = lines.start.min(range.start)..range.start;
            }
        }
        lines
    }

    /// The comments in some lines and right after them, and where the last of either ends.
    fn comments_on(&self, lines: &Range<usize>) -> (&[Comment<'a>], usize) {
        let first = self.comments.partition_point(|comment| comment.range.start < lines.start);
        let mut end = lines.end;
        let mut count = 0;
        for comment in &self.comments[first..] {
            if comment.range.start > end && !is_blank(&self.merged.bytes()[end..comment.range.start]) {
                break;
            }
            end = end.max(comment.range.end);
            count += 1;
        }
        (&self.comments[first..first + count], end)
    }

    /// Whether it holds this writer's older version of the region, who has saved a newer one without seeing it.
    fn is_outdated(&self, comment: &Comment, region: &Region) -> bool {
        let text = self.merged.slice(comment.range.clone());
        let held = &text.bytes()[next_line_start(text.bytes(), 0)..];
        let old = part(self.chart.base, &region.base);
        let mut replaced = words(old.bytes());
        comment.author == self.author.as_bytes()
            && self.chart.mine.index.hull_of(&text).is_none()
            && words(held).all(|(_, word)| replaced.any(|(_, old)| old == word))
    }

    /// `None` if the two versions turn out to be one.
    fn collision(&self, in_force: Range<usize>, region: &Region) -> Option<Collision> {
        let versions = Versions {
            base: part(self.chart.base, &region.base),
            earlier: self.merged.slice(in_force.clone()),
            later: part(self.chart.mine.text, &region.mine),
        };
        let [earlier, later] =
            [&versions.earlier, &versions.later].map(|version| comment::without_set_aside(version.bytes()));
        if earlier == later
            || (region.fault.is_none() && region.base.is_none() && is_same_but_for_layout(&earlier, &later))
        {
            return None;
        }
        let standing = if later.is_empty() { Standing::Edited } else { Standing::Earlier { comment: None } };
        Some(Collision { range: in_force, standing, versions, fault: region.fault.clone() })
    }

    fn comment_at(&self, at: usize, signs: CommentSigns, version: &Text) -> Text {
        let usual_end = line_end(self.merged.bytes()).unwrap_or(b"\n");
        // An earlier comment among these lines is no part of the writer's version.
        let version = comment::without_set_aside(version.bytes());
        let comment = comment::write(signs, self.author, &version, usual_end);
        if ends_line(&self.merged.bytes()[..at]) {
            return comment;
        }
        // The file goes on lacking its last line end.
        Text::unwritten(&[usual_end, without_line_end(comment.bytes())].concat())
    }
}

/// Gives each collision that is to have a comment its range. Those have no ids yet, unlike older ones.
fn find_new_comments(Woven { text, collisions }: &mut Woven) {
    let is_new = |range: &Range<usize>| text.runs(range.clone()).all(|run| !run.id.is_written());
    let mut new = comment::find(text.bytes()).into_iter().map(|comment| comment.range).filter(is_new);
    let mut by_end: Vec<&mut Collision> = collisions.iter_mut().collect();
    by_end.sort_by_key(|collision| collision.range.end);
    for collision in by_end {
        if let Standing::Earlier { comment: comment @ Some(_) } = &mut collision.standing {
            *comment = new.next();
        }
    }
}
