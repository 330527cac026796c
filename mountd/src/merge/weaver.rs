//! The [`Mender`] that knows only lines, tokens, indentation and brackets.

use super::collision::{Standing, Versions, Woven};
use super::diff::Differ;
use super::exchange::{Exchange, Mender, Repair, Stretch, stretches};
use super::lines::{BOM, indent, is_blank, share_a_line, split_lines};
use super::margins::FURTHEST;
use super::moves::{self, Passage};
use super::repeats::cuts_off;
use super::side::Whose;
use super::text::Text;
use super::three_way::{join_files, weave_texts};

/// A line that one side added is looked for on the other within this many bytes: about ten lines,
/// such as a list of imports. Further apart, two equal lines are more likely meant for two places.
const NEARBY: usize = 400;

/// Weaves anew what both sides changed: a stretch, or lines that one moved and the other edited.
pub struct Weaver;

impl Mender for Weaver {
    fn mend(&self, exchange: &Exchange) -> Vec<Repair> {
        let texts = Texts { base: exchange.base, theirs: exchange.theirs, mine: exchange.mine };
        let woven = texts.weave(&Differ::new(), &exchange.stretches).into_iter();
        woven.filter_map(|(stretch, woven)| Some(Repair::new(stretch.merged, woven?))).collect()
    }
}

/// The whole file as the writer had it, as it is, and as it was saved.
#[derive(Clone, Copy)]
pub struct Texts<'a> {
    pub base: &'a Text,
    pub theirs: &'a Text,
    pub mine: &'a Text,
}

impl Texts<'_> {
    /// What an exchange and the weaver would give, for trying out a save that nobody made.
    pub fn merge(self, differ: &Differ) -> Woven {
        let they_kept = self.base.align_loosely(self.theirs);
        let edits = differ.script(self.base.bytes(), self.mine.bytes());
        let mut whole = Woven::default();
        let mut done = 0;
        for (stretch, woven) in
            self.weave(differ, &stretches(self.base, self.theirs, &they_kept, self.mine, &edits))
        {
            if stretch.i_changed || woven.is_some() {
                whole.text.copy(self.theirs, done..stretch.theirs.start);
                whole.append(woven.unwrap_or_else(|| Woven::plain(self.mine.slice(stretch.mine))));
                done = stretch.theirs.end;
            }
        }
        whole.text.copy(self.theirs, done..self.theirs.len());
        whole
    }

    /// Each stretch, with its text if that takes both sides.
    fn weave(self, differ: &Differ, stretches: &[Stretch]) -> Vec<(Stretch, Option<Woven>)> {
        let stretches = self.with_outer_lines(self.join_related(stretches));
        if !stretches.iter().any(Stretch::is_contested) {
            return stretches.into_iter().map(|stretch| (stretch, None)).collect();
        }
        let mut passages: Vec<Passage> = stretches.iter().map(|stretch| self.passage(stretch)).collect();
        moves::follow(differ, &mut passages, Whose::Theirs);
        moves::follow(differ, &mut passages, Whose::Mine);
        moves::keep_earlier_place(differ, &mut passages);
        stretches
            .into_iter()
            .zip(passages.into_iter().map(|passage| self.weave_passage(differ, passage)))
            .collect()
    }

    fn passage(self, stretch: &Stretch) -> Passage {
        Passage {
            base: self.base.slice(stretch.base.clone()),
            theirs: self.theirs.slice(stretch.theirs.clone()),
            mine: self.mine.slice(stretch.mine.clone()),
            is_contested: stretch.is_contested(),
            moved_by_both: Vec::new(),
        }
    }

    fn weave_passage(self, differ: &Differ, passage: Passage) -> Option<Woven> {
        let Passage { base, theirs, mine, is_contested, moved_by_both } = passage;
        if !is_contested {
            return None;
        }
        let mut woven = if mine.bytes() == base.bytes() {
            Woven::plain(theirs)
        } else if theirs.bytes() == base.bytes() {
            Woven::plain(mine)
        } else if self.base.is_empty() || self.base.bytes() == BOM {
            join_files(differ, &theirs, &mine)
        } else {
            let (text, collisions) = weave_texts(differ, &base, &theirs, &mine);
            Woven { text, collisions }
        };
        woven.report(moved_by_both.into_iter().map(|lines| {
            let versions = Versions { base: Text::default(), earlier: lines.clone(), later: lines.clone() };
            (lines, Standing::EarlierPlace, versions)
        }));
        Some(woven)
    }

    /// The stretches, with those joined that cannot be judged apart.
    fn join_related(self, stretches: &[Stretch]) -> Vec<Stretch> {
        let mut joined: Vec<Stretch> = Vec::new();
        for (n, next) in stretches.iter().enumerate() {
            let adjoins = |above| self.are_indented_as_one(above, next) || self.cuts_off(above, next);
            match joined.last_mut() {
                Some(last) if self.may_repeat(last, next) || adjoins(&stretches[n - 1]) => {
                    *last = last.through(next);
                }
                _ => joined.push(next.clone()),
            }
        }
        joined
    }

    /// What a new indentation means shows only beside the line above that is indented no further.
    fn with_outer_lines(self, stretches: Vec<Stretch>) -> Vec<Stretch> {
        let mut widened: Vec<Stretch> = Vec::new();
        for mut stretch in stretches {
            if stretch.is_contested()
                && self.is_indented_anew(&stretch)
                && let Some(start) = self.outer_line_above(&stretch)
            {
                while let Some(above) = widened.pop_if(|above| above.base.end > start) {
                    stretch = above.through(&stretch);
                }
                stretch = stretch.widened_up(stretch.base.start.saturating_sub(start));
            }
            widened.push(stretch);
        }
        widened
    }

    /// Its start in the base.
    fn outer_line_above(self, stretch: &Stretch) -> Option<usize> {
        let sides = [&self.theirs.bytes()[stretch.theirs.clone()], &self.mine.bytes()[stretch.mine.clone()]];
        let lines = sides.into_iter().flat_map(split_lines);
        let level = lines.filter(|line| !is_blank(line)).map(indent).min()?;
        let mut start = stretch.base.start;
        for line in split_lines(&self.base.bytes()[..start]).rev().take(FURTHEST) {
            start -= line.len();
            if !is_blank(line) && indent(line) <= level {
                return Some(start);
            }
        }
        None
    }

    /// Whether they may hold one change, which the two sides placed differently.
    fn may_repeat(self, last: &Stretch, next: &Stretch) -> bool {
        let share = |theirs: &Stretch, mine: &Stretch| {
            share_a_line(&self.theirs.bytes()[theirs.theirs.clone()], &self.mine.bytes()[mine.mine.clone()])
        };
        next.base.start - last.base.start <= NEARBY && (share(last, next) || share(next, last))
    }

    /// Whether one side's lines in `last` would part the other's in `next` from their block.
    fn cuts_off(self, last: &Stretch, next: &Stretch) -> bool {
        let between = &self.base.bytes()[last.base.end..next.base.start];
        let theirs = |stretch: &Stretch| &self.theirs.bytes()[stretch.theirs.clone()];
        let mine = |stretch: &Stretch| &self.mine.bytes()[stretch.mine.clone()];
        (last.they_changed && next.i_changed && cuts_off(theirs(last), between, mine(next)))
            || (last.i_changed && next.they_changed && cuts_off(mine(last), between, theirs(next)))
    }

    /// Whether only blank lines lie between them, and a side has indented lines of one anew.
    fn are_indented_as_one(self, last: &Stretch, next: &Stretch) -> bool {
        is_blank(&self.base.bytes()[last.base.end..next.base.start])
            && (self.is_indented_anew(last) || self.is_indented_anew(next))
    }

    fn is_indented_anew(self, stretch: &Stretch) -> bool {
        let mut old = split_lines(&self.base.bytes()[stretch.base.clone()]).filter(|line| !is_blank(line));
        let sides = [&self.theirs.bytes()[stretch.theirs.clone()], &self.mine.bytes()[stretch.mine.clone()]];
        [old.next(), old.next_back()].into_iter().flatten().any(|old| {
            let mut new = sides.into_iter().flat_map(split_lines);
            new.any(|new| new.trim_ascii() == old.trim_ascii() && indent(new) != indent(old))
        })
    }
}
