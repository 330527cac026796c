//! Random edits in which every word is written once, so that a test can follow each by counting.

use std::collections::BTreeMap;

use fastrand::Rng;

/// `AGENTROOM_SEEDS=100 cargo test` tries a hundred times as many histories.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    let factor = std::env::var("AGENTROOM_SEEDS").map_or(1, |factor| factor.parse().expect("a number"));
    0..usual * factor
}

/// How often each word occurs.
#[derive(Default)]
pub struct Words(BTreeMap<String, usize>);

impl Words {
    pub fn of(text: impl AsRef<[u8]>) -> Self {
        let mut counts = BTreeMap::new();
        let text = String::from_utf8_lossy(text.as_ref());
        for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
            *counts.entry(word.to_owned()).or_default() += 1;
        }
        Self(counts)
    }

    pub fn count(&self, word: &str) -> usize {
        self.0.get(word).copied().unwrap_or(0)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

pub struct Editor {
    pub rng: Rng,
    written: usize,
}

impl Editor {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), written: 0 }
    }

    fn word(&mut self) -> String {
        self.written += 1;
        format!("w{}", self.written)
    }

    /// A line or a block. Many lines are short, and some are blank or only a brace.
    fn lines(&mut self) -> String {
        match self.rng.u8(..8) {
            0 => format!("\n{}() {{\n  {} {}\n}}\n", self.word(), self.word(), self.word()),
            1 => format!("{} {{\n}}\n\n", self.word()),
            2 => format!("{}\n", self.word()),
            3 => format!("{} {} {}\n", self.word(), self.word(), self.word()),
            _ => format!("{}({})\n", self.word(), self.word()),
        }
    }

    pub fn first_text(&mut self) -> String {
        (0..self.rng.usize(..12)).map(|_| self.lines()).collect()
    }

    /// Inserts, rewords, deletes and moves, up to three times.
    pub fn edit(&mut self, text: &[u8]) -> String {
        let mut text = super::show(text);
        for _ in 0..self.rng.usize(1..4) {
            text = self.edit_once(&text);
        }
        text
    }

    fn edit_once(&mut self, text: &str) -> String {
        let mut lines: Vec<String> = text.split_inclusive('\n').map(String::from).collect();
        let at = self.rng.usize(..=lines.len());
        let until = (at + self.rng.usize(1..4)).min(lines.len());
        match (self.rng.u8(..8), lines.get(at).cloned()) {
            (0, _) => drop(lines.drain(at..until)),
            (1, _) => {
                let moved: Vec<String> = lines.drain(at..until).collect();
                let to = self.rng.usize(..=lines.len());
                lines.splice(to..to, moved);
            }
            (2, Some(line)) => lines[at] = line.replacen(')', &format!(", {})", self.word()), 1),
            (3 | 4, Some(line)) => lines[at] = self.reword(&line),
            _ => lines.insert(at, self.lines()),
        }
        lines.concat()
    }

    fn reword(&mut self, line: &str) -> String {
        let starts: Vec<usize> = line.match_indices('w').map(|(at, _)| at).collect();
        let Some(start) = self.rng.choice(starts) else { return line.into() };
        let rest = line[start..].trim_start_matches(char::is_alphanumeric);
        format!("{}{}{rest}", &line[..start], self.word())
    }
}
