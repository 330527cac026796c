//! What a merge asks of a parser. The parsers themselves are the caller's, so this crate has none.

use std::ops::Range;
use std::path::Path;

/// Knows the languages.
pub trait Grammars: Send + Sync {
    /// The grammar for one merge of the file at `path`. `None` for prose and unknown formats.
    ///
    /// It is asked at every save, so it must leave all work to the grammar's first use.
    fn of(&self, path: &Path) -> Option<Box<dyn Grammar>>;
}

/// One language, for the length of one merge. All its calls share one time limit.
///
/// The texts are whole files in any ASCII-compatible encoding, and offsets count their bytes.
pub trait Grammar: Send {
    /// `None` for a format without comments.
    fn comment_signs(&self) -> Option<CommentSigns>;

    /// What is wrong with `merged` and with neither side. Nothing is, if a side does not parse.
    fn fault(&self, sides: [&[u8]; 2], merged: &[u8]) -> Result<Option<Fault>, OutOfTime>;

    /// `merged` rid of its first fault, if the syntax says plainly what was meant. The earlier side is first.
    fn rearrange(&self, sides: [&[u8]; 2], merged: &[u8]) -> Result<Option<Vec<Piece>>, OutOfTime>;

    /// The definitions and top-level statements. In data, those are entries, items and elements.
    ///
    /// Each is a range of whole lines, with its decorators, after which a comment can stand. They are
    /// ordered by their start, and two are either apart or one within the other, which then comes first.
    fn units(&self, text: &[u8]) -> Result<Vec<Unit>, OutOfTime>;
}

/// The merge has used up its time for parsing, or the text is past a parser's limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfTime;

/// What makes one line a comment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommentSigns {
    /// `# text`
    Hash,
    /// `// text`
    Slashes,
    /// `/* text */`
    Stars,
    /// `<!-- text -->`
    Markup,
}

/// Why a text does not pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// It does not parse.
    Syntax {
        /// Near the first error.
        at: usize,
    },
    /// It defines a name twice.
    Duplicate {
        /// The name.
        name: String,
        /// Where each of its definitions in that scope starts.
        at: Vec<usize>,
    },
}

/// A part of a rearranged text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    /// Bytes of the merged text, which keep their author.
    Copy(Range<usize>),
    /// Punctuation or white space, and never a word.
    Marks(String),
}

/// Lines that can be set aside as a whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unit {
    /// Their bytes.
    pub lines: Range<usize>,
    /// What it defines, if that has a name.
    pub name: Option<String>,
}
