//! Which of the edits that a save took out of a text were its teammates' uncommitted work.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::lines::Lines;
use crate::agent::AgentId;
use crate::merge::{
    CharId, Differ, Edit, Pieces, Side, Text, adds_lines, has_word, is_blank, line_end, removes_lines,
    split_lines, starts_line, weave_texts, whole_lines, without_line_end, words,
};
use crate::stored::LostEdit;

/// A save, and the texts on both sides of it.
#[derive(Clone, Copy)]
pub struct Removal<'a> {
    pub before: &'a Text,
    pub after: &'a Text,
    pub remover: AgentId,
    /// git or a delete took the text away wholesale, so none of it was reworded.
    pub is_wipe: bool,
}

/// What it takes to judge a removal, beyond its two texts.
#[derive(Default)]
pub struct Background {
    /// The file as it was committed.
    pub committed: Vec<u8>,
    pub changers: Changers,
    /// The comments of the earlier text that hold a version which was set aside, and whose that is.
    pub set_aside: Vec<(Range<usize>, AgentId)>,
    /// Trimmed lines that were meant to go: into another file, or to settle a conflict.
    pub spared: HashSet<Vec<u8>>,
}

/// Who last changed or deleted each line that has left the file. No character is left to tell.
#[derive(Default)]
pub struct Changers {
    by_first_character: HashMap<CharId, AgentId>,
    /// For a line that git has written anew.
    by_text: HashMap<Vec<u8>, AgentId>,
}

impl Changers {
    /// To be called oldest first.
    pub fn note(&mut self, agent: AgentId, removed: &Text) {
        for line in lines_of(removed.bytes(), removed.whole()) {
            self.by_first_character.extend(first_id(removed, &line).map(|id| (id, agent)));
            self.by_text.insert(removed.bytes()[line].trim_ascii().to_vec(), agent);
        }
    }

    fn of_very_line(&self, text: &Text, line: &Range<usize>) -> Option<AgentId> {
        self.by_first_character.get(&first_id(text, line)?).copied()
    }

    fn of(&self, text: &Text, line: &Range<usize>) -> Option<AgentId> {
        let by_text = || self.by_text.get(text.bytes()[line.clone()].trim_ascii()).copied();
        self.of_very_line(text, line).or_else(by_text)
    }
}

/// A part of the way back from the later text to the earlier one.
struct Step {
    edit: Edit,
    author: AgentId,
    part: Part,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Words,
    Line,
    /// A line of the block whose head is at this offset of the later text, which has it back.
    OfDeletedBlock(usize),
    /// The same for a block of the earlier text.
    OfAddedBlock(usize),
}

/// The lines in which the earlier text differed from the committed one, without their line ends, which
/// git may convert.
struct Uncommitted<'a> {
    added: HashSet<&'a [u8]>,
    deleted: HashSet<&'a [u8]>,
}

impl<'a> Uncommitted<'a> {
    fn new(committed: &'a [u8], text: &'a [u8]) -> Self {
        let [old, new] = [committed, text]
            .map(|text| Vec::from_iter(Pieces::lines(text).items.into_iter().map(without_line_end)));
        let mut uncommitted = Self { added: HashSet::default(), deleted: HashSet::default() };
        for hunk in Differ::new().lines(&old, &new) {
            uncommitted.deleted.extend(&old[hunk.old]);
            uncommitted.added.extend(&new[hunk.new]);
        }
        uncommitted
    }
}

impl Removal<'_> {
    /// False for most edits of a teammate's text, which then need neither git nor the file's log.
    pub fn may_be_loss(&self) -> bool {
        let script = self.script();
        let inserted = self.inserted_words(&script);
        script.iter().any(|edit| {
            let is_dropped = if self.adds_lines(edit) {
                !is_reworded(&self.before.bytes()[edit.new.clone()], &inserted)
            } else {
                !self.has_removers_words(&edit.old)
            };
            is_dropped && self.author_of(&edit.new).is_some_and(|author| self.is_victim(author))
        })
    }

    /// The edits of the later text that bring the teammates' work back, and nothing else.
    pub fn lost_edits(&self, background: &Background) -> Vec<LostEdit> {
        // A missing line end would tie the last line to whatever was added below it.
        let [before, after] = [self.before, self.after].map(with_last_line_end);
        let mut edits = Removal { before: &before, after: &after, ..*self }.lost_in_whole_lines(background);
        if let Some(last) = edits.last_mut()
            && last.end == after.len()
        {
            if last.start > self.after.len() {
                let line = split_lines(after.bytes()).next_back().unwrap_or_default();
                last.start -= line.len();
                last.lines = [line, &last.lines].concat();
            }
            last.end = self.after.len();
            if before.len() > self.before.len() {
                last.lines.truncate(without_line_end(&last.lines).len());
            }
        }
        edits
    }

    fn lost_in_whole_lines(&self, background: &Background) -> Vec<LostEdit> {
        let uncommitted = Uncommitted::new(&background.committed, self.before.bytes());
        let script = self.script();
        let inserted = self.inserted_words(&script);
        let mut steps = Vec::new();
        for edit in &script {
            if self.adds_lines(edit) {
                let mut lines = self.lost_lines(edit, background, &uncommitted);
                if self.is_meant_to_go(&lines, background, &inserted) {
                    lines.clear();
                }
                steps.extend(lines);
            } else if removes_lines(edit, self.after.bytes(), self.before.bytes()) {
                steps.extend(self.lost_deletions(edit, background, &uncommitted));
            } else {
                steps.extend(self.lost_words(edit, background, &uncommitted));
            }
        }
        steps.retain(|step| self.is_victim(step.author));
        self.in_whole_lines(&steps)
    }

    /// From the later text to the earlier.
    fn script(&self) -> Vec<Edit> {
        Side::new(&Differ::new(), self.after, self.before).edits
    }

    fn adds_lines(&self, edit: &Edit) -> bool {
        adds_lines(edit, self.after.bytes(), self.before.bytes())
    }

    fn is_victim(&self, author: AgentId) -> bool {
        author.is_teammate_of(self.remover)
    }

    fn has_removers_words(&self, range: &Range<usize>) -> bool {
        let mut runs = self.after.runs(range.clone());
        runs.any(|run| run.id.author == self.remover && has_word(&self.after.bytes()[run.range]))
    }

    /// Who wrote a range of the earlier text: a teammate if any did, and by its words if it has any.
    fn author_of(&self, range: &Range<usize>) -> Option<AgentId> {
        let bytes = self.before.bytes();
        let goes_by_words = has_word(&bytes[range.clone()]);
        let runs = self.before.runs(range.clone()).filter(|run| run.id.is_written());
        let telling = runs.filter(|run| !goes_by_words || has_word(&bytes[run.range.clone()]));
        let authors = telling.map(|run| run.id.author).filter(|author| author.is_somebody());
        authors.max_by_key(|&author| self.is_victim(author))
    }

    fn lost_lines(&self, edit: &Edit, background: &Background, uncommitted: &Uncommitted) -> Vec<Step> {
        let bytes = self.before.bytes();
        let ranges = lines_of(bytes, edit.new.clone());
        let lines = Lines::new(&bytes[edit.new.clone()]);
        let has_words = has_word(&bytes[edit.new.clone()]);
        let author = |(number, line): (usize, &Range<usize>)| {
            let comment = background.set_aside.iter().find(|(comment, _)| comment.contains(&line.start));
            if comment.is_some() || (has_words && !has_word(&bytes[line.clone()])) {
                return comment.map(|&(_, author)| author);
            }
            // A look-alike of a line that somebody deleted was not moved.
            let was_moved = has_words && lines.has_head_among(number, &uncommitted.deleted);
            let mover = if was_moved { background.changers.of_very_line(self.before, line) } else { None };
            mover.or_else(|| self.author_of(line))
        };
        let is_uncommitted = |number: usize| lines.is_among(number, &uncommitted.added);
        let known: Vec<Option<AgentId>> =
            ranges.iter().enumerate().map(|line| author(line).filter(|_| is_uncommitted(line.0))).collect();
        let units = lines.units();
        // Work inside a committed block needs that block.
        let needed: HashSet<usize> = (units.iter().zip(&known))
            .filter_map(|(unit, author)| unit.filter(|_| author.is_some_and(|it| self.is_victim(it))))
            .collect();
        let authors = lines.authors(known, |author| self.is_victim(author));
        let mut steps = Vec::new();
        for (number, (author, unit)) in authors.into_iter().zip(units).enumerate() {
            if is_uncommitted(number) || unit.is_some_and(|head| needed.contains(&head)) {
                let part = unit.map_or(Part::Line, |head| Part::OfAddedBlock(ranges[head].start));
                steps.push(Step {
                    edit: Edit { old: edit.old.clone(), new: ranges[number].clone() },
                    author,
                    part,
                });
            }
        }
        steps
    }

    /// Lines that left together are judged together, so that no part of a block comes back alone.
    fn is_meant_to_go(&self, lines: &[Step], background: &Background, inserted: &[&[u8]]) -> bool {
        let victims = lines.iter().filter(|line| self.is_victim(line.author));
        let mut lines: Vec<&[u8]> = victims.map(|line| &self.before.bytes()[line.edit.new.clone()]).collect();
        lines.retain(|line| has_word(line));
        let spared = lines.iter().filter(|line| background.spared.contains(line.trim_ascii())).count();
        (spared > 0 && spared == lines.len()) || (!self.is_wipe && is_reworded(&lines.concat(), inserted))
    }

    /// The lines that are back although a teammate had deleted them.
    fn lost_deletions(&self, edit: &Edit, background: &Background, uncommitted: &Uncommitted) -> Vec<Step> {
        let bytes = self.after.bytes();
        let ranges = lines_of(bytes, edit.old.clone());
        let lines = Lines::new(&bytes[edit.old.clone()]);
        let has_words = has_word(&bytes[edit.old.clone()]);
        let deleter = |line: &Range<usize>| {
            // Everybody deletes blank lines and braces, so those go with the words beside them.
            if has_words && !has_word(&bytes[line.clone()]) {
                None
            } else {
                background.changers.of(self.after, line)
            }
        };
        let own = lines.authors(ranges.iter().map(deleter).collect(), |_| false);
        let mut steps = Vec::new();
        for (number, unit) in lines.units().into_iter().enumerate() {
            let line = ranges[number].clone();
            let is_put_back = self.is_wipe || (has_words && !self.has_removers_words(&line));
            if is_put_back && lines.is_among(number, &uncommitted.deleted) {
                // Whoever deleted the head of a block has taken the rest along.
                let author =
                    [own[unit.unwrap_or(number)], own[number]].into_iter().find(|&it| self.is_victim(it));
                let part = unit.map_or(Part::Line, |head| Part::OfDeletedBlock(ranges[head].start));
                let edit = Edit { old: line, new: edit.new.clone() };
                steps.extend(author.map(|author| Step { edit, author, part }));
            }
        }
        steps
    }

    fn lost_words(&self, edit: &Edit, background: &Background, uncommitted: &Uncommitted) -> Option<Step> {
        let [was, is] = [(self.before, &edit.new), (self.after, &edit.old)]
            .map(|(text, range)| lines_around(text, range));
        let was_changed = was
            .iter()
            .any(|line| uncommitted.added.contains(without_line_end(&self.before.bytes()[line.clone()])));
        let is_as_committed = is
            .iter()
            .any(|line| uncommitted.deleted.contains(without_line_end(&self.after.bytes()[line.clone()])));
        let lost_a_word = has_word(&self.before.bytes()[edit.new.clone()]);
        let is_spared =
            was.iter().any(|line| background.spared.contains(self.before.bytes()[line.clone()].trim_ascii()));
        // Any other edit of a line rewords it.
        let is_lost =
            if self.is_wipe { was_changed || is_as_committed } else { is_as_committed && lost_a_word };
        if !is_lost || is_spared {
            return None;
        }
        let author = self.author_of(&edit.new).or_else(|| background.changers.of(self.after, is.first()?))?;
        Some(Step { edit: edit.clone(), author, part: Part::Words })
    }

    fn in_whole_lines(&self, steps: &[Step]) -> Vec<LostEdit> {
        let base = self.after.bytes();
        let mut wanted = Vec::new();
        let mut edits = Vec::new();
        let mut done = 0;
        for Step { edit, .. } in steps {
            wanted.extend(&base[done..edit.old.start]);
            let start = wanted.len();
            wanted.extend(&self.before.bytes()[edit.new.clone()]);
            edits.push(Edit { old: edit.old.clone(), new: start..wanted.len() });
            done = edit.old.end;
        }
        wanted.extend(&base[done..]);

        let mut placed = steps.iter().zip(&edits).peekable();
        let mut lost = Vec::new();
        for hunk in whole_lines(&edits, base, &wanted) {
            let within = Vec::from_iter(std::iter::from_fn(|| {
                placed.next_if(|(step, _)| step.edit.old.end <= hunk.old.end)
            }));
            let is_of_lines = within.iter().all(|(step, _)| step.part != Part::Words);
            // Each block may come back by itself.
            for chunk in within.chunk_by(|(above, _), (below, _)| !is_of_lines || above.part == below.part) {
                let [(_, first), (_, last)] = [chunk[0], chunk[chunk.len() - 1]];
                let own = Edit { old: first.old.start..last.old.end, new: first.new.start..last.new.end };
                let Edit { old, new } = if is_of_lines { own } else { hunk.clone() };
                let mut authors: Vec<u32> = chunk.iter().map(|(step, _)| step.author.0).collect();
                authors.sort_unstable();
                authors.dedup();
                lost.push(LostEdit { start: old.start, end: old.end, lines: wanted[new].to_vec(), authors });
            }
        }
        lost
    }

    /// What the save wrote, in ascending order.
    fn inserted_words(&self, script: &[Edit]) -> Vec<&[u8]> {
        let all = script.iter().flat_map(|edit| words(&self.after.bytes()[edit.old.clone()]));
        let mut inserted: Vec<&[u8]> = all.map(|(_, word)| word).collect();
        inserted.sort_unstable();
        inserted
    }
}

/// `text` without what a save from `old` to `new` changed within lines, where that still applies.
/// Lines that have been committed as they came out stay as they are.
pub fn without_rewording(text: &Text, old: &Text, new: &Text, committed: &[u8]) -> Text {
    let committed: HashSet<&[u8]> = split_lines(committed).map(without_line_end).collect();
    let differ = Differ::new();
    let mut rewordings = differ.script(new.bytes(), old.bytes());
    rewordings.retain(|edit| {
        let is_committed =
            |line: &Range<usize>| committed.contains(without_line_end(&new.bytes()[line.clone()]));
        !adds_lines(edit, new.bytes(), old.bytes())
            && !removes_lines(edit, new.bytes(), old.bytes())
            && !lines_around(new, &edit.old).iter().any(is_committed)
    });
    if rewordings.is_empty() {
        return text.clone();
    }
    let unworded = new.spliced(rewordings.into_iter().map(|edit| (edit.old, old.slice(edit.new))));
    let (woven, collisions) = weave_texts(&differ, new, text, &unworded);
    if collisions.is_empty() { woven } else { text.clone() }
}

/// Whether at least half of the words of some lines are among those that the same save wrote.
fn is_reworded(lines: &[u8], inserted: &[&[u8]]) -> bool {
    /// Past this many new words, a misspelt one is not looked for. One would match by chance.
    const MOST_COMPARED: usize = 64;
    let mut used: HashMap<&[u8], usize> = HashMap::default();
    let mut all = 0;
    let mut kept = 0;
    for (_, word) in words(lines) {
        let uses = used.entry(word).or_default();
        let is_there = inserted.get(inserted.partition_point(|new| *new < word) + *uses) == Some(&word);
        let is_corrected = inserted.len() <= MOST_COMPARED && inserted.iter().any(|new| corrects(new, word));
        *uses += 1;
        all += 1;
        kept += usize::from(is_there || is_corrected);
    }
    2 * kept >= all
}

/// Whether two different words agree but for their case, or for two neighbouring letters.
fn corrects(new: &[u8], old: &[u8]) -> bool {
    /// Shorter words are all that close to each other.
    const SHORTEST: usize = 4;
    let agree = |pair: &(&u8, &u8)| pair.0.eq_ignore_ascii_case(pair.1);
    let start = old.iter().zip(new).take_while(agree).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(agree).count();
    let longest = old.len().max(new.len());
    let differs_in_digits = old[start..old.len() - end].iter().any(u8::is_ascii_digit);
    new != old && longest >= SHORTEST && longest - start - end <= 2 && !differs_in_digits
}

fn with_last_line_end(text: &Text) -> Text {
    let mut closed = text.clone();
    if !starts_line(text.bytes(), text.len()) {
        closed.push_unwritten(line_end(text.bytes()).unwrap_or(b"\n"));
    }
    closed
}

fn lines_of(bytes: &[u8], range: Range<usize>) -> Vec<Range<usize>> {
    let lines = Pieces::lines(&bytes[range.clone()]);
    let in_text = |line: Range<usize>| range.start + line.start..range.start + line.end;
    (0..lines.len()).map(|index| in_text(lines.range(index))).collect()
}

/// The whole lines that a range touches, or in which it lies if it is empty.
fn lines_around(text: &Text, range: &Range<usize>) -> Vec<Range<usize>> {
    let bytes = text.bytes();
    let start = memchr::memrchr(b'\n', &bytes[..range.start]).map_or(0, |end| end + 1);
    let last = range.end.saturating_sub(1).max(range.start);
    let end = memchr::memchr(b'\n', &bytes[last..]).map_or(bytes.len(), |end| last + end + 1);
    lines_of(bytes, start..end)
}

fn first_id(text: &Text, line: &Range<usize>) -> Option<CharId> {
    let bytes = &text.bytes()[line.clone()];
    let start = if is_blank(bytes) { line.start } else { line.end - bytes.trim_ascii_start().len() };
    text.runs(start..line.end).next().map(|run| run.id).filter(|id| id.is_written())
}
