//! Adds to a committed text the saves of some agents that it lacks, and checks the result.

use std::collections::BTreeSet;

use super::check::{self, GrammarSource};
use super::marked::{MarkedText, Piece, Save};
use super::search::Search;
use super::selection::{Part, Selection, line_near, line_numbers};
use super::share::{Cutoffs, Share};
use crate::agent::AgentId;
use crate::merge::{Differ, Text, weave_texts};
use crate::numbers::Revision;

/// A committed text, and what the file's log makes of it.
pub struct Committed<'a> {
    marked: &'a MarkedText,
    text: &'a [u8],
    /// The saves that it has.
    cutoffs: Cutoffs,
    /// The text that those give. It differs if the commit has changes that the file never had.
    closest: Vec<u8>,
    grammar: GrammarSource<'a>,
}

/// What becomes of one team's share.
enum Attempt {
    Sound(Vec<u8>),
    /// The marks say whose saves it lacks.
    Dependent(Share),
    /// It fails a check near this offset, and only trying can tell for want of whose saves.
    Faulty(usize),
}

impl<'a> Committed<'a> {
    /// `recorded` is how far commits by agent have taken whose saves, oldest first. The work ends at `until`.
    pub fn new(
        marked: &'a MarkedText,
        text: &'a [u8],
        recorded: &[(AgentId, Revision)],
        until: Revision,
        grammar: GrammarSource<'a>,
    ) -> Self {
        let search = Search::new(marked, text, until);
        let cutoffs = search.as_recorded(recorded).unwrap_or_else(|| search.closest());
        let cutoffs = search.past_void_layout(cutoffs);
        Self { marked, text, closest: search.text(&cutoffs), cutoffs, grammar }
    }

    /// The text with the saves of `agents`, or else all on whom those depend. `None` if no teammate's
    /// saves would help: the commit then has changes at the same places that the file never had, or
    /// lacks some that are nobody's.
    pub fn with_saves_of(&self, agents: &[AgentId]) -> Option<Share> {
        let mut team = Vec::from(agents);
        let lines = match self.attempt(&team) {
            Attempt::Sound(text) => return Some(Share { text, ..Share::default() }),
            Attempt::Dependent(share) => share.lines,
            Attempt::Faulty(at) => self.own_line_near(agents, at),
        };
        self.complete(&mut team)?;
        let builds_on = team.into_iter().filter(|member| !agents.contains(member)).collect();
        Some(Share { text: Share::to_commit(self.marked, &self.cutoffs, agents).text, builds_on, lines })
    }

    /// The revisions in which git brought from some commit what this text lacks.
    pub fn uncommitted_by_git(&self) -> BTreeSet<Revision> {
        let committed = Selection::new(self.marked, |save| self.cutoffs.admit(save));
        let mut revisions = BTreeSet::new();
        for piece in self.marked.pieces() {
            let last = self.marked.mark(piece.mark);
            if last.save.owner == AgentId::GIT && committed.shows(piece.mark) != last.inserts {
                // A pop only repeats what came before its stash.
                let chain = self.marked.chain(piece.mark).map(|mark| self.marked.mark(mark));
                let alike =
                    chain.filter(|mark| mark.inserts == last.inserts && mark.save.owner == AgentId::GIT);
                revisions.extend(alike.last().map(|first| first.save.revision));
            }
        }
        revisions
    }

    /// Adds to a team until its share is sound.
    fn complete(&self, team: &mut Vec<AgentId>) -> Option<()> {
        loop {
            let needed = match self.attempt(team) {
                Attempt::Sound(_) => return Some(()),
                Attempt::Dependent(share) => share.builds_on,
                Attempt::Faulty(_) => BTreeSet::new(),
            };
            let newcomers = Vec::from_iter(self.others(team).filter(|other| needed.contains(other)));
            if newcomers.is_empty() {
                return self.complete_by_trial(team);
            }
            team.extend(newcomers);
        }
    }

    /// Starts from everybody, and leaves out each teammate without whom the share is still sound.
    fn complete_by_trial(&self, team: &mut Vec<AgentId>) -> Option<()> {
        let is_sound = |team: &[AgentId]| matches!(self.attempt(team), Attempt::Sound(_));
        let others = Vec::from_iter(self.others(team));
        team.extend(&others);
        if !is_sound(team) {
            return None;
        }
        // One may be needed only by another, who is left out after it.
        for other in others.iter().chain(&others) {
            let fewer = Vec::from_iter(team.iter().copied().filter(|member| member != other));
            if fewer.len() < team.len() && is_sound(&fewer) {
                *team = fewer;
            }
        }
        Some(())
    }

    /// The teammates who have uncommitted saves.
    fn others(&self, team: &[AgentId]) -> impl Iterator<Item = AgentId> {
        self.uncommitted(team).into_iter().filter(|owner| owner.is_somebody())
    }

    /// The owners of uncommitted saves outside `team`.
    fn uncommitted(&self, team: &[AgentId]) -> BTreeSet<AgentId> {
        let saves = self.marked.saves().filter(|save| !self.cutoffs.admit(save));
        saves.map(|save| save.owner).filter(|owner| !team.contains(owner)).collect()
    }

    fn attempt(&self, team: &[AgentId]) -> Attempt {
        let share = Share::to_commit(self.marked, &self.cutoffs, team);
        if !share.builds_on.is_empty() {
            return Attempt::Dependent(share);
        }
        if share.text == self.closest {
            return Attempt::Sound(self.text.into());
        }
        // What the file has held is no product of a selection.
        let has_stood = self.marked.revisions_with(&share.text).next().is_some();
        if !has_stood && (!self.has_sound_words(&share.text, team) || !self.adds_up(&share.text, team)) {
            return Attempt::Faulty(0);
        }
        let Some(text) = self.carried_over(share.text) else { return Attempt::Faulty(0) };
        match check::fault_in(&text, [self.text, self.working()], self.grammar) {
            Some(at) => Attempt::Faulty(at),
            None => Attempt::Sound(text),
        }
    }

    fn working(&self) -> &[u8] {
        self.marked.current().bytes()
    }

    fn has_sound_words(&self, share: &[u8], team: &[AgentId]) -> bool {
        let pieces = self.marked.pieces().map(|piece| self.marked.bytes_of(piece));
        let is_wiped = |piece: &Piece| {
            let last = self.marked.mark(piece.mark);
            !last.inserts && team.contains(&piece.id.author) && !team.contains(&last.save.owner)
        };
        // Other lines that are there twice are those of look-alike units.
        let may_have_returned = self.marked.pieces().any(is_wiped);
        let is_doubled = may_have_returned && check::has_line_twice(share, self.text, self.working());
        !is_doubled && !check::has_made_up_word(share, pieces.chain([self.working()]))
    }

    /// Whether the share and the rest give the working file.
    fn adds_up(&self, share: &[u8], team: &[AgentId]) -> bool {
        let others = Vec::from_iter(self.uncommitted(team));
        let rest = Share::to_commit(self.marked, &self.cutoffs, &others);
        // A rest that builds on the share, or lays it out, is no text by itself. It can only follow it.
        let follows =
            !rest.builds_on.is_empty() || self.has_void_layout(&others) || self.has_void_layout(team);
        follows || check::add_up(&self.closest, share, &rest.text, self.working())
    }

    /// Whether `team` has laid out text that its share lacks.
    fn has_void_layout(&self, team: &[AgentId]) -> bool {
        let counts = |save: &Save| self.cutoffs.admit(save) || team.contains(&save.owner);
        let selection = Selection::new(self.marked, counts);
        self.marked.marks().any(|(id, mark)| mark.is_layout && counts(&mark.save) && !selection.acts(id))
    }

    /// A share of the closest text, as one of the committed text. `None` if their changes collide.
    fn carried_over(&self, share: Vec<u8>) -> Option<Vec<u8>> {
        if self.closest == self.text {
            return Some(share);
        }
        let [base, theirs, mine] = [&self.closest[..], self.text, &share].map(Text::unwritten);
        let (woven, collisions) = weave_texts(&Differ::new(), &base, &theirs, &mine);
        if !collisions.is_empty() || check::has_surplus_word(woven.bytes(), self.text, self.working()) {
            return None;
        }
        Some(woven.bytes().to_vec())
    }

    /// The line of the file that `agents` have edited closest to an offset in their share.
    fn own_line_near(&self, agents: &[AgentId], at: usize) -> BTreeSet<usize> {
        let counts = |save: &Save| self.cutoffs.admit(save) || agents.contains(&save.owner);
        let before = Selection::new(self.marked, |save| self.cutoffs.admit(save));
        let lines = Selection::new(self.marked, counts).lines();
        let is_edited = |part: &Part| part.shows != before.shows(part.mark);
        line_near(&lines, at, is_edited).map(|place| line_numbers(&lines)[place]).into_iter().collect()
    }
}
