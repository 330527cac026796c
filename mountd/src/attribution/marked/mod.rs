//! A file's log as one text: all that it ever held, in order, each piece marked with the saves that
//! inserted and deleted it. Any choice of saves then gives a text.

mod layout;
mod repeated_words;
mod replace;
mod row;
mod spacing;
mod twins;

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use self::row::Row;
use self::spacing::Spacing;
use crate::agent::AgentId;
use crate::merge::{BadUpdate, CharId, Entry, Outcome, Replay, Text, set_aside_in};
use crate::numbers::Revision;

/// A save, as far as it concerns one piece of text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Save {
    pub revision: Revision,
    pub owner: AgentId,
    pub way: Way,
    /// It took back an edit, which git or `restore` has since put back. So it is nobody's work.
    pub is_reversed: bool,
}

/// How a save came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Written,
    /// By git or `restore`, which put text back and take it away without authoring it.
    Mechanical,
    /// Likewise, from a commit. It is its owner's only where it discards somebody's edit.
    Reset,
}

impl Save {
    pub fn new(revision: Revision, owner: AgentId, way: Way) -> Self {
        Self { revision, owner, way, is_reversed: false }
    }

    pub fn is_mechanical(&self) -> bool {
        self.way != Way::Written
    }

    /// Nobody knows which program has written behind the mount.
    pub fn may_be_mechanical(&self) -> bool {
        self.is_mechanical() || self.owner == AgentId::OUTSIDE
    }
}

/// What to make of the comments that hold versions which were set aside.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SetAside {
    Kept,
    /// The file is taken never to have had them.
    LeftOut,
}

/// A mark's number. Marks refer only to earlier ones, but for `successor`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MarkId(pub usize);

/// One insertion or deletion. The marks of a piece form a chain in which the two alternate.
#[derive(Clone)]
pub struct Mark {
    pub save: Save,
    pub inserts: bool,
    pub previous: Option<MarkId>,
    /// It began or ended in the middle of a line.
    pub is_inline: bool,
    /// It changed nothing but layout.
    pub is_layout: bool,
    /// It wrote lines again that their author, git or `restore` had taken back, and so needs none of those saves.
    pub is_rewritten: bool,
    /// It put one kind of line end in place of the other.
    converts_line_end: bool,
    /// Of layout: the insertions whose text it lays out. Without those it is void.
    pub hosts: Vec<MarkId>,
    /// The later saves that did the same from a stale base, or that cannot do without this layout.
    pub twins: Vec<Save>,
    /// Of a deletion: the insertion that took its place.
    pub successor: Option<MarkId>,
    /// Of an insertion: the insertions whose text it replaced.
    pub replaced: Vec<MarkId>,
    /// Of an insertion: the insertions to its left and right.
    pub between: Option<[MarkId; 2]>,
    spacing: Option<Spacing>,
}

impl Mark {
    /// All that made it, or count as having done so.
    pub fn saves(&self) -> impl Iterator<Item = &Save> {
        std::iter::once(&self.save).chain(&self.twins)
    }

    /// Whether it is an insertion of lines that began with a blank one.
    pub fn is_spaced_above(&self) -> bool {
        self.spacing == Some(Spacing::Above)
    }
}

/// Neighbouring bytes with consecutive ids and one fate.
#[derive(Clone)]
pub struct Piece {
    /// In `MarkedText::bytes`.
    range: Range<usize>,
    pub id: CharId,
    /// The last of its chain.
    pub mark: MarkId,
    /// The insertion of a teammate's version of the line in which this lies.
    pub double: Option<MarkId>,
}

impl Piece {
    fn end_id(&self) -> CharId {
        self.id.plus(self.range.len())
    }
}

#[derive(Default)]
pub struct MarkedText {
    bytes: Vec<u8>,
    marks: Vec<Mark>,
    pieces: Row,
    /// The pieces that are present.
    current: Text,
    /// For each author, the clock above those of all pieces.
    unused_clocks: HashMap<AgentId, u32>,
    has_layout: bool,
    /// The hash of the text after each save.
    versions: Vec<(Revision, u64)>,
}

impl MarkedText {
    /// Replays a log. All up to `start` counts as there from the beginning.
    pub fn new<'a>(
        log: impl Iterator<Item = (Save, &'a Entry)>,
        start: Revision,
        set_aside: SetAside,
    ) -> Result<Self, BadUpdate> {
        let mut log = log.peekable();
        let mut replay = Replay::new();
        while let Some((_, entry)) = log.next_if(|(save, _)| save.revision <= start) {
            replay.skip(entry)?;
        }
        let taken = |text: Text| if set_aside == SetAside::LeftOut { in_force(text) } else { text };
        let mut marked = Self::default();
        let beginning = Save::new(Revision::NONE, AgentId::ORIGINAL, Way::Mechanical);
        marked.add(beginning, taken(replay.text()), None);
        for (save, entry) in log {
            let Outcome { text, unmended } = replay.read(entry)?;
            marked.note_removed_again(save, &entry.removed_again);
            marked.add(save, taken(text), unmended.map(taken));
        }
        Ok(marked)
    }

    /// `unmended` is what the exchange gave, if the mender has made `after` of that.
    fn add(&mut self, save: Save, after: Text, unmended: Option<Text>) {
        if let Some(unmended) = &unmended {
            self.note_added_again(save, unmended, &after);
        }
        let first_new_mark = MarkId(self.marks.len());
        self.edit_to(save, &after);
        if unmended.is_some() {
            self.note_doubles(first_new_mark);
        }
        self.adopt_layout(save, first_new_mark);
        self.has_layout |= self.marks[first_new_mark.0..].iter().any(|mark| mark.is_layout);
        self.versions.push((save.revision, hash_of(after.bytes())));
        for run in after.runs(after.whole()) {
            let unused = self.unused_clocks.entry(run.id.author).or_default();
            *unused = run.end_id().clock.max(*unused);
        }
        self.current = after;
    }

    /// The revisions after which the file held `text`, but for a collision of hashes. Oldest first.
    pub fn revisions_with(&self, text: &[u8]) -> impl DoubleEndedIterator<Item = Revision> {
        let wanted = hash_of(text);
        self.versions.iter().filter(move |(_, hash)| *hash == wanted).map(|&(revision, _)| revision)
    }

    pub fn current(&self) -> &Text {
        &self.current
    }

    pub fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.pieces.iter()
    }

    pub fn bytes_of(&self, piece: &Piece) -> &[u8] {
        &self.bytes[piece.range.clone()]
    }

    pub fn is_present(&self, piece: &Piece) -> bool {
        self.mark(piece.mark).inserts
    }

    pub fn mark(&self, id: MarkId) -> &Mark {
        &self.marks[id.0]
    }

    /// Oldest first.
    pub fn marks(&self) -> impl Iterator<Item = (MarkId, &Mark)> {
        (0..).map(MarkId).zip(&self.marks)
    }

    /// A mark and those before it, newest first.
    pub fn chain(&self, mark: MarkId) -> impl Iterator<Item = MarkId> {
        std::iter::successors(Some(mark), |&mark| self.mark(mark).previous)
    }

    /// The insertion with which a mark's chain begins.
    pub fn first_of_chain(&self, mark: MarkId) -> MarkId {
        self.chain(mark).last().unwrap_or(mark)
    }

    pub fn origin(&self, mark: MarkId) -> &Mark {
        self.mark(self.first_of_chain(mark))
    }

    /// Whether the text of a mark was in the file after `revision`.
    pub fn stood(&self, mark: MarkId, revision: Revision) -> bool {
        let mut marks = self.chain(mark).map(|mark| self.mark(mark));
        marks.find(|mark| mark.save.revision <= revision).is_some_and(|mark| mark.inserts)
    }

    /// The same for all revisions, as the spans in which it was.
    pub fn lives(&self, mark: MarkId) -> impl Iterator<Item = Range<Revision>> {
        let mut end = Revision::LATEST;
        self.chain(mark).map(|mark| self.mark(mark)).filter_map(move |mark| {
            let span = mark.save.revision..end;
            end = mark.save.revision;
            mark.inserts.then_some(span)
        })
    }

    /// Whether the pieces with these marks came and went together, as the letters of one word do.
    pub fn have_one_fate(&self, a: MarkId, b: MarkId) -> bool {
        let revisions = |mark| self.chain(mark).map(|mark| self.mark(mark).save.revision);
        revisions(a).eq(revisions(b))
    }

    pub fn saves(&self) -> impl Iterator<Item = Save> {
        self.marks.iter().flat_map(Mark::saves).copied()
    }

    pub fn owners(&self) -> BTreeSet<AgentId> {
        self.saves().map(|save| save.owner).collect()
    }
}

fn push(marks: &mut Vec<Mark>, mark: Mark) -> MarkId {
    marks.push(mark);
    MarkId(marks.len() - 1)
}

fn hash_of(text: &[u8]) -> u64 {
    FixedState::default().hash_one(text)
}

fn in_force(text: Text) -> Text {
    let comments = set_aside_in(text.bytes());
    if comments.is_empty() {
        return text;
    }
    text.spliced(comments.into_iter().map(|comment| (comment, Text::default())))
}
