//! Counts the results in a test command's output, which is in the Test Anything Protocol.

use std::sync::LazyLock;

use regex::Regex;

/// An indented result is a subtest's, which its parent sums up.
static RESULT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?<failed>not )?ok(?:\s|$)(?<unproven>(?:[^\\]|\\.)*?#\s*(?i:skip|todo))?")
        .expect("the pattern is valid")
});

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub passed: u32,
    /// With those that were skipped.
    pub others: u32,
}

impl Tally {
    pub fn read(&mut self, line: &str) {
        if let Some(result) = RESULT.captures(line) {
            let has_passed = result.name("failed").is_none() && result.name("unproven").is_none();
            let count = if has_passed { &mut self.passed } else { &mut self.others };
            *count = count.saturating_add(1);
        }
    }

    /// Also takes the closing lines of Node's runner, which count the tests inside suites too.
    pub fn read_with_summary(&mut self, line: &str) {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["#" | "ℹ", "pass", count] => self.passed = count.parse().unwrap_or(self.passed),
            ["#" | "ℹ", "fail", count] => self.others = count.parse().unwrap_or(self.others),
            _ => self.read(line),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OUTPUT: &str = "ok 1 - a\r\nok\nnot ok 3\n    ok 1 - inner\nok 4 # SKIP\nok 5 - b # todo\nok 6 - \\# skip\nokay\n# pass 9";

    #[test]
    fn only_a_plain_ok_at_the_top_has_passed() {
        let mut plain = Tally::default();
        let mut summed = Tally::default();
        for line in OUTPUT.split_inclusive('\n') {
            plain.read(line);
            summed.read_with_summary(line);
        }
        assert_eq!([plain, summed], [Tally { passed: 3, others: 3 }, Tally { passed: 9, others: 3 }]);
    }
}
