//! A file's units as a tree, to ask which of them lie around some lines.

use std::ops::Range;

use super::grammar::Unit;

pub struct Units {
    all: Vec<Unit>,
    parents: Vec<Option<usize>>,
}

impl Units {
    pub fn new(all: Vec<Unit>) -> Self {
        let mut open: Vec<usize> = Vec::new();
        let mut parents = Vec::new();
        for (index, unit) in all.iter().enumerate() {
            while open.pop_if(|outer| all[*outer].lines.end <= unit.lines.start).is_some() {}
            parents.push(open.last().copied());
            open.push(index);
        }
        Self { all, parents }
    }

    /// The units that hold the byte at an offset, the outermost first.
    fn around(&self, at: usize) -> Vec<&Unit> {
        let last_begun = self.all.partition_point(|unit| unit.lines.start <= at).checked_sub(1);
        let outwards =
            std::iter::successors(last_begun, |&index| self.parents[index]).map(|index| &self.all[index]);
        let mut around: Vec<&Unit> = outwards.filter(|unit| unit.lines.contains(&at)).collect();
        around.reverse();
        around
    }

    /// The smallest unit around some lines, or the neighbouring units that they reach into.
    pub fn covering(&self, lines: Range<usize>) -> Range<usize> {
        if lines.is_empty() {
            return lines;
        }
        let at_start = self.around(lines.start);
        let at_end = self.around(lines.end - 1);
        let shared =
            at_start.iter().zip(&at_end).take_while(|(first, last)| first.lines == last.lines).count();
        let first = at_start.get(shared).map(|unit| unit.lines.start);
        let last = at_end.get(shared).map(|unit| unit.lines.end);
        match at_start[..shared].last() {
            Some(outer) if first.is_none() || last.is_none() => outer.lines.clone(),
            _ => first.unwrap_or(lines.start)..last.unwrap_or(lines.end),
        }
    }

    pub fn name_of(&self, lines: &Range<usize>) -> Option<&str> {
        self.around(lines.start).into_iter().find(|unit| unit.lines == *lines)?.name.as_deref()
    }

    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = Range<usize>> {
        self.all.iter().filter(move |unit| unit.name.as_deref() == Some(name)).map(|unit| unit.lines.clone())
    }
}
