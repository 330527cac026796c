//! Compares two texts line by line.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

pub struct Comparison<'a> {
    pub before: Vec<&'a str>,
    pub after: Vec<&'a str>,
    /// The lines of `before` that were replaced, each with the lines of `after` that stand there.
    pub hunks: Vec<(Range<usize>, Range<usize>)>,
}

impl<'a> Comparison<'a> {
    pub fn of(before: &'a str, after: &'a str) -> Self {
        let input = InternedInput::new(before, after);
        let mut diff = Diff::compute(Algorithm::Myers, &input);
        diff.postprocess_lines(&input);
        let wide = |lines: Range<u32>| lines.start as usize..lines.end as usize;
        let [before, after] = [before, after].map(|text| text.split_inclusive('\n').collect());
        Self {
            before,
            after,
            hunks: diff.hunks().map(|hunk| (wide(hunk.before), wide(hunk.after))).collect(),
        }
    }

    /// How many new lines are not blank.
    pub fn added(&self) -> usize {
        let new = self.hunks.iter().flat_map(|(_, new)| &self.after[new.clone()]);
        new.filter(|line| !line.trim().is_empty()).count()
    }
}
