//! What a file has lost, how later versions change that, and what the file would be with it.

use foldhash::HashMap;
use memchr::memmem;

use crate::agent::AgentId;
use crate::conflict::have_same_words;
use crate::history::content::Content;
use crate::merge::{Differ, Pieces, Text, blocks, comments_in, has_word, split_lines, weave_texts};
use crate::stored::{Gone, Lost, LostEdit, Missing};

// The victim is shown these, so they go into a model's context.
const SAMPLE_LINES: usize = 12;
const SAMPLE_CHARACTERS: usize = 200;

/// One version after a loss.
pub struct Sequel<'a> {
    pub previous: &'a Content,
    pub content: &'a Content,
    /// Who made it, unless git or `restore` did.
    pub editor: Option<AgentId>,
    /// It settled a conflict.
    pub is_decision: bool,
}

/// A file with its lost work.
pub struct Whole {
    pub content: Content,
    /// Some lines have changed since, and it has both versions of them.
    pub is_doubled: bool,
}

impl Sequel<'_> {
    /// Whether its writer may give up work of these authors.
    fn speaks_for(&self, authors: &[u32]) -> bool {
        self.is_decision
            || self.editor.is_some_and(|editor| editor == AgentId::USER || authors.contains(&editor.0))
    }
}

impl Lost {
    /// What is still lost after a version. What has been back once never counts again: if it goes
    /// once more, that is another loss.
    pub(super) fn after(self, sequel: &Sequel) -> Option<Self> {
        match self {
            Self::Edits { base, mut edits, mut creator } => {
                if *sequel.content == Content::Absent {
                    edits.retain(|edit| !sequel.speaks_for(&edit.authors));
                } else {
                    creator = None;
                    edits = still_lost(&base, edits, sequel);
                }
                let is_over = edits.is_empty() && creator.is_none();
                if is_over { None } else { Some(Self::Edits { base, edits, creator }) }
            }
            Self::Content { author, content } => {
                let is_over =
                    Content::from(content.clone()) == *sequel.content || sequel.speaks_for(&[author]);
                if is_over { None } else { Some(Self::Content { author, content }) }
            }
            Self::Deletion { ref moved_to, .. } => {
                // To delete a file in which somebody has worked since would be the greater loss.
                let can_follow = moved_to.is_some() && matches!(sequel.content, Content::Text(_));
                let is_over = *sequel.content == Content::Absent || (sequel.editor.is_some() && !can_follow);
                if is_over { None } else { Some(self) }
            }
        }
    }

    /// A version that was set aside only comes back if its comment is among those of the `open` conflicts.
    pub(super) fn put_back(&self, head: &Content, open: &[Text]) -> Whole {
        let plain = |content| Whole { content, is_doubled: false };
        let (base, edits) = match self {
            Self::Edits { base, edits, .. } => (base, edits),
            Self::Content { content, .. } => return plain(content.clone().into()),
            Self::Deletion { .. } => return plain(Content::Absent),
        };
        let wanted = Text::unwritten(&with_edits(base, edits));
        let settled = comments_in(wanted.bytes()).into_iter().map(|comment| comment.range).filter(|range| {
            let comment = &wanted.bytes()[range.clone()];
            memmem::find(base, comment).is_none()
                && !open.iter().any(|open| have_same_words(open.bytes(), comment))
        });
        let wanted = wanted.spliced(settled.map(|range| (range, Text::default()))).bytes().to_vec();
        match head {
            Content::Text(head) if head != base => combined(base, &wanted, head),
            _ => plain(Content::Text(wanted)),
        }
    }

    /// How `head` falls short of `whole`.
    pub(super) fn missing(&self, head: &Content, whole: &Content) -> Missing {
        let (gone, mut victims) = match self {
            Self::Edits { edits, creator, .. } => {
                let authors = edits.iter().flat_map(|edit| &edit.authors).chain(creator).copied().collect();
                (if *head == Content::Absent { Gone::File } else { Gone::Lines }, authors)
            }
            Self::Content { author, .. } => (Gone::File, vec![*author]),
            Self::Deletion { author, moved_to: None, .. } => (Gone::Deletion, vec![*author]),
            Self::Deletion { author, .. } => (Gone::Rename, vec![*author]),
        };
        victims.sort_unstable();
        victims.dedup();
        let mut missing = Missing { gone, victims, lines: 0, deletions: 0, sample: Vec::new() };
        match self {
            // The rest of a file that has to come back is nobody's lost work.
            Self::Edits { base, .. } if *head == Content::Absent => missing.count(base, whole.text()),
            Self::Edits { .. } => missing.count(head.text(), whole.text()),
            _ => {}
        }
        missing
    }
}

impl Missing {
    fn count(&mut self, head: &[u8], whole: &[u8]) {
        let [old, new] = [head, whole].map(|text| Pieces::lines(text).items);
        for hunk in Differ::new().lines(&old, &new) {
            self.lines += hunk.new.len();
            self.deletions += hunk.old.len().saturating_sub(hunk.new.len());
            let deleted = old[hunk.old].iter().map(|line| ('-', line));
            for (sign, line) in deleted.chain(new[hunk.new].iter().map(|line| ('+', line))) {
                if self.sample.len() < SAMPLE_LINES {
                    let line = String::from_utf8_lossy(line.trim_ascii_end());
                    self.sample
                        .push([sign].into_iter().chain(line.chars().take(SAMPLE_CHARACTERS)).collect());
                }
            }
        }
    }
}

/// Two texts that descend from one, with the edits of both.
pub fn combined(base: &[u8], older: &[u8], newer: &[u8]) -> Whole {
    let [base, older, newer] = [base, older, newer].map(Text::unwritten);
    let (woven, collisions) = weave_texts(&Differ::new(), &base, &older, &newer);
    Whole { content: Content::Text(woven.bytes().to_vec()), is_doubled: !collisions.is_empty() }
}

fn with_edits<'a>(base: &[u8], edits: impl IntoIterator<Item = &'a LostEdit>) -> Vec<u8> {
    let splices = edits.into_iter().map(|edit| (edit.start..edit.end, Text::unwritten(&edit.lines)));
    Text::unwritten(base).spliced(splices).bytes().to_vec()
}

fn still_lost(base: &[u8], mut edits: Vec<LostEdit>, sequel: &Sequel) -> Vec<LostEdit> {
    let text = sequel.content.text();
    let [in_base, in_wanted, in_text] = [base, &with_edits(base, &edits), text].map(LineCounts::of);
    edits.retain(|edit| {
        let old = &base[edit.start..edit.end];
        let mut added: Vec<&[u8]> = split_lines(&edit.lines).collect();
        added.retain(|line| in_wanted.get(line) > in_base.get(line));
        let mut deleted: Vec<&[u8]> = split_lines(old).collect();
        deleted.retain(|line| in_wanted.get(line) < in_base.get(line));
        // Counting cannot tell for a move, or for a change of layout alone. Weaving it in can.
        let is_back = if added.is_empty() {
            !deleted.is_empty() && deleted.iter().all(|line| in_text.get(line) <= in_wanted.get(line))
        } else {
            added.iter().all(|line| in_text.get(line) >= in_wanted.get(line))
        };
        let is_redone = || {
            let head = head_of_block(&edit.lines).filter(|head| added.contains(head));
            head.is_some_and(|head| in_text.get(head) >= in_wanted.get(head))
        };
        let is_rewritten = || {
            memmem::find(sequel.previous.text(), old).is_some()
                && memmem::find(text, old).is_none()
                && combined(base, &with_edits(base, [edit]), text).is_doubled
        };
        let is_given_up = sequel.speaks_for(&edit.authors) && (is_redone() || is_rewritten());
        !is_back && !is_given_up
    });
    edits
}

/// `None` unless the lines are one block.
fn head_of_block(lines: &[u8]) -> Option<&[u8]> {
    let lines = Pieces::lines(lines).items;
    let [block] = &blocks(&lines)[..] else { return None };
    Some(lines[block.head])
}

/// How often a text has each line with words, whatever a formatter has done within it.
struct LineCounts(HashMap<Vec<u8>, usize>);

impl LineCounts {
    fn of(text: &[u8]) -> Self {
        let mut counts = HashMap::default();
        for line in Pieces::lines(text).items.into_iter().filter(|line| has_word(line)) {
            *counts.entry(without_layout(line)).or_default() += 1;
        }
        Self(counts)
    }

    fn get(&self, line: &[u8]) -> usize {
        self.0.get(&without_layout(line)).copied().unwrap_or(0)
    }
}

fn without_layout(line: &[u8]) -> Vec<u8> {
    line.iter().copied().filter(|byte| !byte.is_ascii_whitespace() && !b"'\",;".contains(byte)).collect()
}

impl Lost {
    /// Where the file had been renamed to, and what git put in its old place.
    pub(super) fn rename(&self) -> Option<(&std::ffi::OsStr, &[u8])> {
        match self {
            Self::Deletion { moved_to: Some(to), returned, .. } => Some((to, returned)),
            _ => None,
        }
    }
}
