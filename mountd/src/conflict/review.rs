//! Whether a later save has settled a dispute.

use std::collections::BTreeMap;

use memchr::memmem;

use super::dispute::{Dispute, have_same_words};
use super::place::{has_any_of, line_number};
use crate::change::InForce;
use crate::merge::{Pieces, Saved, Standing, Text, comments_in, has_word, is_blank};

/// What the writer of a save is to a dispute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Editor {
    Earlier,
    Later,
    /// The user, or `restore` on somebody's behalf.
    Arbiter,
    Bystander,
    /// git, which moves text and decides nothing.
    Mover,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Review {
    /// With the line at which it is now, if the file has it.
    Open(Option<usize>),
    Settled,
    /// Its later writer has collided there again, and the new dispute stands for both.
    Superseded,
}

impl Dispute {
    pub fn review(&self, saved: &Saved, editor: Editor) -> Review {
        if editor == Editor::Later && self.has_collided_again(saved) {
            return Review::Superseded;
        }
        let is_settled = match (editor, &self.comment) {
            (Editor::Mover, _) => false,
            (_, Some(_)) => self.has_lost_comment(saved),
            (_, None) => self.is_decided_by(saved, editor),
        };
        if is_settled { Review::Settled } else { Review::Open(self.line_in(&saved.after)) }
    }

    pub fn line_in(&self, text: &Text) -> Option<usize> {
        let place = self.place_in(text).or_else(|| self.comment_in(text))?;
        Some(line_number(text.bytes(), place.start))
    }

    fn has_collided_again(&self, saved: &Saved) -> bool {
        let comment = self.comment_in(&saved.after);
        let place = self.place_in(&saved.after);
        saved.collisions.iter().any(|new| match &new.standing {
            // While both comments are in the file, each needs its own decision.
            Standing::Earlier { comment: Some(new) } if comment.is_some() => comment.as_ref() == Some(new),
            _ if comment.is_some() => false,
            _ => place.as_ref().is_some_and(|old| old.start < new.range.end && new.range.start < old.end),
        })
    }

    fn has_lost_comment(&self, saved: &Saved) -> bool {
        let Some(old) = self.comment_in(&saved.before) else { return false };
        let old = saved.before.slice(old);
        let Some(new) = self.comment_in(&saved.after) else { return true };
        // What is found now may be another comment that reads the same.
        let has_fewer = comments_in(saved.after.bytes()).len() < comments_in(saved.before.bytes()).len();
        has_fewer && !has_any_of(&saved.after.slice(new), &old)
    }

    /// Without a comment, it takes an edit of the very words on which the versions differ.
    fn is_decided_by(&self, saved: &Saved, editor: Editor) -> bool {
        let before = self.lines_of(&saved.before);
        let after = self.lines_of(&saved.after);
        let (loser, lost) = match self.in_force {
            InForce::Earlier => (Editor::Later, &self.versions.later),
            InForce::Later => (Editor::Earlier, &self.versions.earlier),
            InForce::Both => return self.changes_disputed(before, after),
        };
        let is_adopted = gains(&saved.before, &saved.after, lost)
            || (have_same_words(after, lost.bytes()) && !have_same_words(before, lost.bytes()));
        let has_given_in = editor == loser
            && gains(&saved.base.text, &saved.written, &self.standing)
            && has_lines(&saved.base.text, lost);
        let has_a_say = editor == loser || editor == Editor::Arbiter;
        is_adopted || has_given_in || (has_a_say && self.changes_disputed(before, after))
    }

    fn lines_of<'a>(&self, text: &'a Text) -> &'a [u8] {
        &text.bytes()[self.place_in(text).unwrap_or_default()]
    }

    fn changes_disputed(&self, before: &[u8], after: &[u8]) -> bool {
        let mut disputed = differing_tokens(self.versions.earlier.bytes(), self.versions.later.bytes());
        if disputed.is_empty() {
            disputed = differing_tokens(self.standing.bytes(), &[]);
        }
        // A formatter changes marks, so they count only where no word is in dispute.
        if disputed.iter().any(|token| has_word(token)) {
            disputed.retain(|token| has_word(token));
        }
        differing_tokens(before, after).iter().any(|token| disputed.binary_search(token).is_ok())
    }
}

fn has_lines(text: &Text, lines: &Text) -> bool {
    memmem::find(text.bytes(), lines.bytes()).is_some()
}

fn gains(old: &Text, new: &Text, lines: &Text) -> bool {
    has_lines(new, lines) && !has_lines(old, lines)
}

/// The words and marks that one text has more often than the other, in ascending order.
fn differing_tokens<'a>(a: &'a [u8], b: &'a [u8]) -> Vec<&'a [u8]> {
    let mut balance: BTreeMap<&[u8], isize> = BTreeMap::new();
    for (text, step) in [(a, 1), (b, -1)] {
        for token in Pieces::tokens(text).items {
            *balance.entry(token).or_default() += step;
        }
    }
    balance.retain(|token, balance| *balance != 0 && !is_blank(token));
    balance.into_keys().collect()
}
