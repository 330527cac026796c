//! The [`Mender`] that has a grammar, and so never leaves a file broken that both sides left whole.
//!
//! It weaves as the [`Weaver`] does. Where that leaves two versions of a line, or a text which fails
//! the check and cannot be rearranged, it takes units out of the later save until the rest holds.
//! With all of them out, the file is as it was, so the search always ends well.

use foldhash::HashSet;

use super::aside::{Annotator, withdraw};
use super::chart::{Chart, Region};
use super::collision::{MOST_COLLISIONS, Standing, Woven};
use super::diff::Differ;
use super::exchange::{Exchange, Mender, Repair, repaired};
use super::grammar::{Fault, Grammar, OutOfTime, Piece};
use super::lines::{has_word, words};
use super::suspects;
use super::text::Text;
use super::weaver::{Texts, Weaver};

/// After this many merges that fail, all changes of the save are set aside.
const MOST_ATTEMPTS: usize = 24;
/// Each rids the text of one fault, such as one import that both added.
const MOST_REARRANGEMENTS: usize = 64;

pub struct Checker<'a> {
    pub grammar: &'a dyn Grammar,
    /// Who is saving.
    pub author: &'a str,
}

impl Mender for Checker<'_> {
    fn mend(&self, exchange: &Exchange) -> Vec<Repair> {
        let repairs = Weaver.mend(exchange);
        let check = Check { checker: self, exchange, differ: Differ::new() };
        match check.run(repaired(exchange.merged, &repairs)) {
            Ok(Some(woven)) => vec![Repair::new(exchange.merged.whole(), woven)],
            Ok(None) | Err(OutOfTime) => repairs,
        }
    }
}

/// A merge, and what is still wrong with it.
struct Attempt {
    woven: Woven,
    fault: Option<Fault>,
}

impl Attempt {
    fn holds(&self) -> bool {
        self.fault.is_none() && !has_two_versions(&self.woven)
    }
}

fn has_two_versions(woven: &Woven) -> bool {
    woven.collisions.iter().any(|collision| collision.standing == Standing::Both)
}

struct Check<'a> {
    checker: &'a Checker<'a>,
    exchange: &'a Exchange<'a>,
    differ: Differ,
}

impl Check<'_> {
    fn texts(&self) -> Texts<'_> {
        Texts { base: self.exchange.base, theirs: self.exchange.theirs, mine: self.exchange.mine }
    }

    fn sides(&self) -> [&[u8]; 2] {
        [self.exchange.theirs.bytes(), self.exchange.mine.bytes()]
    }

    /// `None` if the woven text can stand.
    fn run(&self, woven: Woven) -> Result<Option<Woven>, OutOfTime> {
        let Exchange { base, theirs, .. } = *self.exchange;
        if woven.collisions.len() > MOST_COLLISIONS {
            let all = self.exchange.collision_of_all(theirs, Standing::Earlier { comment: None });
            return Ok(Some(Woven { text: theirs.clone(), collisions: vec![all] }));
        }
        let knows_only_what_is_in_force = base.runs(base.whole()).all(|run| run.id.is_written());
        let first = self.judge(woven.clone())?;
        if first.holds() && knows_only_what_is_in_force {
            return Ok(if first.woven.text == woven.text { None } else { Some(first.woven) });
        }
        let chart = Chart::new(self.checker.grammar, self.texts())?;
        let (regions, woven) = self.search(&chart, first)?;
        self.annotate(&chart, &regions, &woven).map(Some)
    }

    fn fault(&self, text: &Text) -> Result<Option<Fault>, OutOfTime> {
        if self.sides().contains(&text.bytes()) {
            return Ok(None);
        }
        self.checker.grammar.fault(self.sides(), text.bytes())
    }

    /// Checks a merge, and mends what the syntax makes plain. One with two versions is not worth that.
    fn judge(&self, mut woven: Woven) -> Result<Attempt, OutOfTime> {
        if has_two_versions(&woven) {
            return Ok(Attempt { woven, fault: None });
        }
        let mut fault = self.fault(&woven.text)?;
        for _ in 0..MOST_REARRANGEMENTS {
            if fault.is_none() {
                break;
            }
            let pieces = self.checker.grammar.rearrange(self.sides(), woven.text.bytes())?;
            let Some(text) = pieces.and_then(|pieces| rearranged(&woven.text, pieces)) else { break };
            fault = self.fault(&text)?;
            woven = woven.rearranged(text);
        }
        Ok(Attempt { woven, fault })
    }

    fn attempt_without(&self, chart: &Chart, regions: &[Region]) -> Result<Attempt, OutOfTime> {
        let mine = withdraw(chart, regions);
        self.judge(Texts { mine: &mine, ..self.texts() }.merge(&self.differ))
    }

    /// The regions that have to be set aside, and the merge of the rest.
    fn search(&self, chart: &Chart, first: Attempt) -> Result<(Vec<Region>, Woven), OutOfTime> {
        let changes = suspects::changes(chart, &self.exchange.stretches, &self.differ);
        let mut regions = chart.extended(&[], suspects::still_set_aside(chart));
        let mut attempt = if regions.is_empty() { first } else { self.attempt_without(chart, &regions)? };
        for _ in 0..MOST_ATTEMPTS {
            if attempt.holds() {
                return Ok(self.give_back(chart, regions, attempt.woven));
            }
            let seeds = match &attempt.fault {
                Some(fault) => {
                    Vec::from_iter(suspects::cause(chart, &attempt.woven.text, fault, &changes, &regions))
                }
                None => suspects::overlaps(chart, &attempt.woven),
            };
            let more = chart.extended(&regions, seeds);
            if more == regions {
                break;
            }
            regions = more;
            attempt = self.attempt_without(chart, &regions)?;
        }
        let seeds = changes.into_iter().map(|change| Region { fault: attempt.fault.clone(), ..change.seed });
        Ok((chart.extended(&regions, seeds.collect()), Woven::plain(self.exchange.theirs.clone())))
    }

    /// A parser does not say which change is to blame, so the search may have taken innocent ones.
    fn give_back(&self, chart: &Chart, mut regions: Vec<Region>, mut woven: Woven) -> (Vec<Region>, Woven) {
        for index in (0..regions.len()).rev() {
            if regions.len() == 1 || !matches!(regions[index].fault, Some(Fault::Syntax { .. })) {
                continue;
            }
            let mut fewer = regions.clone();
            fewer.remove(index);
            // What holds already is better than a text that was never checked.
            let Ok(attempt) = self.attempt_without(chart, &fewer) else { break };
            if attempt.holds() {
                regions = fewer;
                woven = attempt.woven;
            }
        }
        (regions, woven)
    }

    /// Where even a comment would break the file, only the history holds the later version.
    fn annotate(&self, chart: &Chart, regions: &[Region], woven: &Woven) -> Result<Woven, OutOfTime> {
        let Checker { grammar, author } = self.checker;
        let with =
            |signs| Annotator::new(chart, author, signs, &woven.text).annotate(regions, &woven.collisions);
        let commented = with(grammar.comment_signs());
        let has_new_comments = commented.text != woven.text;
        if has_new_comments && self.fault(&commented.text)?.is_some() {
            Ok(with(None))
        } else {
            Ok(commented)
        }
    }
}

/// `None` unless the pieces give another text with the very same words.
fn rearranged(merged: &Text, pieces: Vec<Piece>) -> Option<Text> {
    let mut text = Text::default();
    for piece in pieces {
        match piece {
            Piece::Copy(range) if merged.bytes().get(range.clone()).is_some() => text.copy(merged, range),
            Piece::Marks(marks) if !has_word(marks.as_bytes()) => text.push_unwritten(marks.as_bytes()),
            _ => return None,
        }
    }
    let [before, after] =
        [merged, &text].map(|text| HashSet::from_iter(words(text.bytes()).map(|(_, word)| word)));
    if before == after && text.bytes() != merged.bytes() { Some(text) } else { None }
}
