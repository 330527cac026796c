//! Whether a merge parses and defines nothing twice, and how to mend or divide it if not.
//!
//! | Step | Modules |
//! |---|---|
//! | A file's name gives its language | `language` |
//! | A parser turns a text into an outline, which is alike in all languages | `strict`, `trees`, within `limits` |
//! | Outlines are compared with those of the sides | `check` |
//! | The outline says what to mend, or what to set aside | `mend`, `units` |

mod check;
mod indentation;
mod language;
mod limits;
mod lines;
mod mend;
mod outline;
mod parsed;
mod strict;
mod trees;
mod units;

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use mountd::grammar::{self, CommentSigns, Grammar, Grammars, OutOfTime, Piece, Unit};

use self::check::Flaw;
use self::language::Language;
use self::limits::Budget;
use self::parsed::Parsed;

/// For all the parsing of one merge. Whoever opens that file meanwhile waits.
const TIME_IN_A_SAVE: Duration = Duration::from_secs(2);
/// For a merge that is checked afterwards, which has already failed to finish in the time above.
const TIME_AFTERWARDS: Duration = Duration::from_secs(5);
/// A merge asks about its two sides again and again, and about each attempt a few times in a row.
const REMEMBERED: usize = 4;

/// The grammars of all the languages in the table.
pub struct Languages;

impl Grammars for Languages {
    fn of(&self, path: &Path) -> Option<Box<dyn Grammar>> {
        Some(Box::new(Checker::of(path, TIME_IN_A_SAVE)?))
    }
}

struct Checker {
    language: &'static Language,
    budget: Budget,
    /// The one used last is last.
    remembered: RefCell<Vec<Arc<Parsed>>>,
}

impl Checker {
    fn of(path: &Path, time: Duration) -> Option<Self> {
        Some(Self {
            language: Language::of(path)?,
            budget: Budget::new(time),
            remembered: RefCell::default(),
        })
    }

    fn parse(&self, file: &[u8]) -> Result<Arc<Parsed>, OutOfTime> {
        let mut remembered = self.remembered.borrow_mut();
        let parsed = match remembered.iter().position(|parsed| parsed.file() == file) {
            Some(index) => remembered.remove(index),
            None => Arc::new(Parsed::new(file, self.language.parser(), &self.budget)?),
        };
        if remembered.len() == REMEMBERED {
            remembered.remove(0);
        }
        remembered.push(parsed.clone());
        Ok(parsed)
    }

    /// The sides are parsed only if something is wrong with the result.
    fn flaws(&self, sides: [&[u8]; 2], merged: &Parsed) -> Result<Vec<Flaw>, OutOfTime> {
        if merged.is_flawless() {
            return Ok(Vec::new());
        }
        let earlier = self.parse(sides[0])?;
        let later = self.parse(sides[1])?;
        Ok(check::new_flaws([&earlier, &later], merged))
    }
}

impl Grammar for Checker {
    fn comment_signs(&self) -> Option<CommentSigns> {
        self.language.comment_signs()
    }

    fn fault(&self, sides: [&[u8]; 2], merged: &[u8]) -> Result<Option<grammar::Fault>, OutOfTime> {
        if sides.contains(&merged) {
            return Ok(None);
        }
        let merged = self.parse(merged)?;
        Ok(self.flaws(sides, &merged)?.first().map(|flaw| flaw.to_fault(&merged)))
    }

    fn rearrange(&self, sides: [&[u8]; 2], merged: &[u8]) -> Result<Option<Vec<Piece>>, OutOfTime> {
        let merged = self.parse(merged)?;
        for flaw in self.flaws(sides, &merged)? {
            for attempt in mend::attempts(&flaw, sides, &merged) {
                let mended = self.parse(&attempt.text(&merged))?;
                if attempt.has_helped(&merged, &mended) {
                    return Ok(Some(attempt.pieces(&merged)));
                }
            }
        }
        Ok(None)
    }

    fn units(&self, text: &[u8]) -> Result<Vec<Unit>, OutOfTime> {
        Ok(units::of(&*self.parse(text)?))
    }
}

/// What is wrong with a file.
#[derive(Debug, PartialEq, Eq)]
pub struct Fault {
    /// From 1.
    pub line: usize,
    /// The name that is defined twice. Without one, the file does not parse.
    pub duplicate: Option<String>,
}

/// The fault of `merged` that neither side had, if both sides parse.
pub fn fault_of_merge(path: &Path, sides: &[Vec<u8>; 2], merged: &[u8]) -> Option<Fault> {
    let checker = Checker::of(path, TIME_AFTERWARDS)?;
    Some(match checker.fault([&sides[0], &sides[1]], merged).ok()?? {
        grammar::Fault::Syntax { at } => {
            // A parser may blame the start of a block. As far as the merge is one side's text, it is sound.
            let shared = |side: &Vec<u8>| side.iter().zip(merged).take_while(|(a, b)| a == b).count();
            let sound = shared(&sides[0]).max(shared(&sides[1])).min(merged.len().saturating_sub(1));
            Fault { line: lines::number(merged, at.max(sound)), duplicate: None }
        }
        grammar::Fault::Duplicate { name, at } => {
            Fault { line: lines::number(merged, *at.last()?), duplicate: Some(name) }
        }
    })
}

/// Where a fault is now, if the file still has it.
pub fn line_of_fault(path: &Path, bytes: &[u8], duplicate: Option<&str>) -> Option<usize> {
    let parsed = Checker::of(path, TIME_AFTERWARDS)?.parse(bytes).ok()?;
    Some(lines::number(parsed.text(), check::place_of(&parsed, duplicate)?))
}

#[cfg(test)]
mod tests;
