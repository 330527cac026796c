//! A text as a writer has it in mind, and the edits that writers make.

use fastrand::Rng;

/// Long enough for no word of a history to be like another.
const WORD_LETTERS: usize = 6;
const WORDS_PER_LINE: usize = 3;
/// A text is not made shorter than this many lines.
const FEWEST_LINES: usize = 3;

#[derive(Clone, PartialEq, Eq)]
pub struct Buffer(Vec<String>);

/// What an edit did, in words.
#[derive(Clone, Default)]
pub struct Edits {
    pub added: Vec<String>,
    pub removed: Vec<String>,
    pub moved: Vec<String>,
}

/// Without the marking lines and the signs of the comments that hold what was set aside.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    let written = text.lines().filter(|line| !is_marking(line)).flat_map(str::split_whitespace);
    written.filter(|word| !["#", "|"].contains(word)).map(String::from)
}

pub fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}

fn is_marking(line: &str) -> bool {
    line.trim_start().starts_with("# agentroom:")
}

fn new_word(rng: &mut Rng) -> String {
    (0..WORD_LETTERS).map(|_| rng.lowercase()).collect()
}

pub fn new_line(rng: &mut Rng) -> String {
    (0..WORDS_PER_LINE).map(|_| new_word(rng)).collect::<Vec<_>>().join(" ")
}

impl Edits {
    pub fn adding(line: &str) -> Self {
        Self { added: words(line).collect(), ..Self::default() }
    }

    fn remove(&mut self, word: String) {
        match self.added.iter().position(|added| *added == word) {
            Some(index) => drop(self.added.remove(index)),
            None => self.removed.push(word),
        }
    }
}

impl Buffer {
    pub fn of(text: &str) -> Self {
        Self(text.lines().map(String::from).collect())
    }

    pub fn text(&self) -> String {
        self.0.iter().map(|line| format!("{line}\n")).collect()
    }

    pub fn lines(&self) -> &[String] {
        &self.0
    }

    /// Nobody writes into the middle of a comment.
    pub fn insert(&mut self, index: usize, line: &str) {
        self.0.insert(self.end_of_comment(index.min(self.0.len())), line.into());
    }

    fn end_of_comment(&self, index: usize) -> usize {
        index + self.0[index..].iter().take_while(|line| is_comment(line) && !is_marking(line)).count()
    }

    fn remove_comment(&mut self, index: usize, edits: &mut Edits) {
        let start = self.0[..=index].iter().rposition(|line| is_marking(line)).unwrap_or(index);
        let end = self.end_of_comment(index + 1);
        let comment: Vec<String> = self.0.drain(start..end).collect();
        words(&comment.join("\n")).for_each(|word| edits.remove(word));
    }

    pub fn remove(&mut self, index: usize) -> String {
        self.0.remove(index)
    }

    /// As a formatter does, to all lines.
    pub fn indent(&mut self, width: usize) {
        for line in &mut self.0 {
            *line = format!("{:width$}{}", "", line.trim_start());
        }
    }

    pub fn add_line(&mut self, rng: &mut Rng, edits: &mut Edits) {
        let line = new_line(rng);
        self.insert(rng.usize(..=self.0.len()), &line);
        edits.added.extend(words(&line));
    }

    /// Adds, deletes, moves or rewords one or two lines.
    pub fn edit(&mut self, rng: &mut Rng, may_move: bool) -> Edits {
        let mut edits = Edits::default();
        for _ in 0..rng.u8(1..=2) {
            if self.0.len() <= FEWEST_LINES {
                self.add_line(rng, &mut edits);
                continue;
            }
            let index = rng.usize(..self.0.len());
            match rng.u8(..12) {
                _ if is_comment(&self.0[index]) => self.remove_comment(index, &mut edits),
                0..3 => words(&self.0.remove(index)).for_each(|word| edits.remove(word)),
                3..6 => self.reword(index, rng, &mut edits),
                6 | 7 if may_move => {
                    let line = self.0.remove(index);
                    self.insert(rng.usize(..=self.0.len()), &line);
                    edits.moved.extend(words(&line));
                }
                _ => self.add_line(rng, &mut edits),
            }
        }
        edits
    }

    /// Adds, removes or replaces one word.
    fn reword(&mut self, index: usize, rng: &mut Rng, edits: &mut Edits) {
        let line = &mut self.0[index];
        let indent = line.len() - line.trim_start().len();
        let mut parts: Vec<String> = words(line).collect();
        let place = rng.usize(..parts.len().max(1));
        let removes = parts.len() >= WORDS_PER_LINE && rng.bool();
        if removes {
            edits.remove(parts.remove(place));
        }
        if !removes || rng.bool() {
            let word = new_word(rng);
            parts.insert(place, word.clone());
            edits.added.push(word);
        }
        line.replace_range(indent.., &parts.join(" "));
    }
}
