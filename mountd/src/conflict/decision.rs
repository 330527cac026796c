//! Puts the chosen version of disputed lines in force, in a text that has changed since.

use std::ops::Range;

use super::dispute::Dispute;
use super::layout::Layout;
use super::place::{line_number, lines_in};
use crate::change::InForce;
use crate::merge::grammar::Fault;
use crate::merge::{
    Differ, OnCollision, Side, Text, Versions, distance, starts_line, tokens, weave, weave_texts,
    without_line_end,
};

/// What is wrong with the second text, and not with the first.
pub type Check<'a> = &'a dyn Fn(&[u8], &[u8]) -> Option<Fault>;

#[derive(Debug)]
pub struct Decision {
    pub text: Text,
    /// The texts on the way there, each with the side that has taken its edit back in it.
    pub withdrawals: Vec<(InForce, Text)>,
    /// Whether more has changed than the comment.
    pub has_new_lines: bool,
    /// The line from which later edits had to give way.
    pub overruled: Option<usize>,
    /// The name that is now defined twice.
    pub duplicate: Option<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// Neither the lines nor their neighbours are in the file.
    NoPlace,
    /// The file would not parse, from this line on.
    Syntax(usize),
}

/// The disputed lines in a text without their comment.
struct Site<'a> {
    text: &'a Text,
    place: Range<usize>,
    layout: Layout,
    present: Text,
    /// The stored version from which the present lines descend.
    ancestor: Text,
    /// git has put the base back.
    is_wiped: bool,
}

/// What might be put in the place.
struct Candidate {
    lines: Text,
    overrules: bool,
}

impl Dispute {
    pub fn decide(&self, keep: InForce, head: &Text, check: Check) -> Result<Decision, Obstacle> {
        let comment = self.comment_in(head);
        let text = head.spliced(comment.iter().map(|comment| (comment.clone(), Text::default())));
        let site = self.site_in(&text, comment.map(|comment| comment.start));
        let is_as_it_stands = keep == self.in_force || (keep == InForce::Both && self.is_one_sided());
        let is_done = keep == InForce::Later && self.has_later_version(&text);
        if is_done || (is_as_it_stands && site.as_ref().is_none_or(|site| !site.is_wiped)) {
            return Ok(Decision::plain(text.clone()));
        }
        let site = site.ok_or(Obstacle::NoPlace)?;
        if self.later_place.is_some() {
            return self.move_lines(&site, check);
        }
        let mut decision = site.first_that_passes(self.candidates(keep, &site), check)?;
        if !site.is_wiped {
            decision.withdrawals = self.withdrawals(keep, head).unwrap_or_default();
        }
        Ok(decision)
    }

    /// Whether somebody has put it in force already, where the earlier version has no lines.
    fn has_later_version(&self, text: &Text) -> bool {
        let later = &self.versions.later;
        self.comment.is_some()
            && self.standing.is_empty()
            && lines_in(text, later).is_some_and(|found| found.len() == later.len())
    }

    /// Whether the version that is not in force adds nothing to the other.
    fn is_one_sided(&self) -> bool {
        self.in_force == InForce::Later || self.later_place.is_some() || self.versions.later.is_empty()
    }

    fn site_in<'a>(&self, text: &'a Text, comment: Option<usize>) -> Option<Site<'a>> {
        let base = &self.versions.base;
        let found = self.place_in(text).or_else(|| lines_in(text, base));
        let place = found.or_else(|| comment.or_else(|| self.neighbours.gap_in(text)).map(|at| at..at))?;
        let present = &text.bytes()[place.clone()];
        let distance_from = |old: &Text| distance(tokens(old.bytes()), tokens(present));
        // A comment that is still there shows that git has not been at these lines.
        let may_be_wiped = comment.is_none() && self.later_place.is_none();
        let is_wiped = may_be_wiped && distance_from(base) < distance_from(&self.standing);
        let ancestor = if is_wiped { base } else { &self.standing };
        let layout = Layout::learn(ancestor.bytes(), present, text.bytes());
        let ancestor = layout.apply(ancestor);
        Some(Site { text, present: layout.closed(present), place, layout, ancestor, is_wiped })
    }

    /// The best first.
    fn candidates(&self, keep: InForce, site: &Site) -> Vec<Candidate> {
        let Versions { base, earlier, later } = &self.versions;
        let [base, earlier, later] = [base, earlier, later].map(|lines| site.layout.apply(lines));
        let wanted = match keep {
            InForce::Earlier => vec![earlier],
            // In a list, the two may differ in whether they are its last item.
            InForce::Later => vec![later.clone(), with_comma(&later), without_comma(&later)],
            InForce::Both => vec![
                weave_texts(&Differ::new(), &base, &earlier, &later).0,
                joined(&earlier, &later),
                joined(&with_comma(&earlier), &later),
                joined(&with_comma(&earlier), &with_comma(&later)),
            ],
        };
        let mut candidates: Vec<Candidate> =
            wanted.iter().map(|lines| site.with_later_edits(lines)).collect();
        let overrules = site.present.bytes() != site.ancestor.bytes();
        candidates.extend(wanted.into_iter().map(|lines| Candidate { lines, overrules }));
        candidates
    }

    /// Leads back to the base. The side that loses comes last, so that its saves then add up to nothing.
    fn withdrawals(&self, keep: InForce, head: &Text) -> Option<Vec<(InForce, Text)>> {
        let site = self.site_in(head, self.comment_in(head).map(|comment| comment.start))?;
        let back_to = |version: &Text| {
            let candidate = site.with_later_edits(&site.layout.apply(version));
            if candidate.overrules { None } else { Some(site.filled(&candidate.lines)) }
        };
        let Versions { base, earlier, .. } = &self.versions;
        let nothing = Text::default();
        let steps = match (self.in_force, keep) {
            (InForce::Earlier, InForce::Later) => vec![(InForce::Earlier, base)],
            (InForce::Both, InForce::Later) => vec![(InForce::Later, earlier), (InForce::Earlier, base)],
            // Both have then removed the base's lines, so the later side has those to put back.
            (InForce::Both, InForce::Earlier) if !base.is_empty() && base.find_in(earlier).is_empty() => {
                vec![(InForce::Later, earlier), (InForce::Earlier, &nothing), (InForce::Later, base)]
            }
            _ => Vec::new(),
        };
        steps.into_iter().map(|(side, version)| Some((side, back_to(version)?))).collect()
    }

    fn move_lines(&self, site: &Site, check: Check) -> Result<Decision, Obstacle> {
        let rest = site.filled(&Text::default());
        let at = self.later_place.as_ref().and_then(|place| place.gap_in(&rest)).ok_or(Obstacle::NoPlace)?;
        let text = put(&rest, at..at, &site.present, &site.layout);
        match check(site.text.bytes(), text.bytes()) {
            Some(Fault::Syntax { at }) => Err(Obstacle::Syntax(line_number(text.bytes(), at))),
            _ => Ok(Decision { has_new_lines: true, ..Decision::plain(text) }),
        }
    }
}

impl Decision {
    fn plain(text: Text) -> Self {
        Self { text, withdrawals: Vec::new(), has_new_lines: false, overruled: None, duplicate: None }
    }
}

impl Site<'_> {
    /// `wanted` with what was done to these lines since, as far as that combines with it.
    fn with_later_edits(&self, wanted: &Text) -> Candidate {
        let Self { ancestor, present, .. } = self;
        if present.bytes() == ancestor.bytes() {
            return Candidate { lines: wanted.clone(), overrules: false };
        }
        if present.is_empty() || wanted.is_empty() {
            return Candidate { lines: wanted.clone(), overrules: present.len() != wanted.len() };
        }
        let differ = Differ::new();
        let (lines, collisions) = weave_texts(&differ, ancestor, present, wanted);
        if collisions.is_empty() {
            return Candidate { lines, overrules: false };
        }
        let [winner, loser] = [wanted, present].map(|lines| Side::new(&differ, ancestor, lines));
        Candidate {
            lines: weave(&differ, ancestor, winner, loser, OnCollision::KeepTheirs).0,
            overrules: true,
        }
    }

    fn filled(&self, lines: &Text) -> Text {
        put(self.text, self.place.clone(), lines, &self.layout)
    }

    /// A name that is defined twice is worth a warning, and a file that does not parse a refusal.
    fn first_that_passes(&self, candidates: Vec<Candidate>, check: Check) -> Result<Decision, Obstacle> {
        let mut first_error = None;
        let mut with_duplicate = None;
        for Candidate { lines, overrules } in candidates {
            let mut decision = Decision { has_new_lines: true, ..Decision::plain(self.filled(&lines)) };
            if overrules {
                decision.overruled = Some(line_number(self.text.bytes(), self.place.start));
            }
            // No later edit is given up only to spare a warning.
            if overrules && let Some(decision) = with_duplicate.take() {
                return Ok(decision);
            }
            match check(self.text.bytes(), decision.text.bytes()) {
                None => return Ok(decision),
                Some(Fault::Syntax { at }) => {
                    first_error.get_or_insert(line_number(decision.text.bytes(), at));
                }
                Some(Fault::Duplicate { name, .. }) => {
                    with_duplicate.get_or_insert(Decision { duplicate: Some(name), ..decision });
                }
            }
        }
        with_duplicate.ok_or(Obstacle::Syntax(first_error.unwrap_or(1)))
    }
}

/// `text` with whole lines in a place. If it ends without a line end, so does the result.
fn put(text: &Text, place: Range<usize>, lines: &Text, layout: &Layout) -> Text {
    let is_at_open_end = place.end == text.len() && !starts_line(text.bytes(), text.len());
    if !is_at_open_end {
        return text.spliced([(place, lines)]);
    }
    let mut result = text.slice(0..place.start);
    if !starts_line(text.bytes(), place.start) {
        result.push_unwritten(&layout.closed(text.bytes()).bytes()[text.len()..]);
    }
    result.append(lines);
    result.slice(0..without_line_end(result.bytes()).len())
}

fn joined(above: &Text, below: &Text) -> Text {
    Text::unwritten(&[above.bytes(), below.bytes()].concat())
}

fn without_comma(lines: &Text) -> Text {
    let content = lines.bytes().trim_ascii_end();
    let end = content.strip_suffix(b",").unwrap_or(content).len();
    lines.spliced([(end..content.len(), Text::default())])
}

fn with_comma(lines: &Text) -> Text {
    let lines = without_comma(lines);
    match lines.bytes().trim_ascii_end().len() {
        0 => lines,
        end => lines.spliced([(end..end, Text::unwritten(b","))]),
    }
}
