//! Chooses the version from which a save started.
//!
//! A base that is too new lets a save remove what its writer never had. One that is too old repeats
//! what the writer did have. So the choice starts from what the writer had for certain, and moves on
//! only as far as there is evidence. `docs/semantics.md` has the same tables in words.

use foldhash::HashSet;

use super::calls::Announced;
use super::reads::{Access, Glance, REACTION_TIME};
use super::view::{Seen, View, lacks_teammates_text};
use super::weigh::{Comparison, Proof, Trust};
use super::wiped::{MechanicalSave, Wiped, without_wiped};
use crate::agent::AgentId;
use crate::clock::Moment;
use crate::error::Result;
use crate::evidence::Evidence;
use crate::identity::{Brought, Caller, Role};
use crate::merge::{Version, has_word, split_lines};
use crate::numbers::Revision;

/// A read that left no glance is looked for among this many versions, and fewer of a large file,
/// since the filesystem waits meanwhile.
const MOST_SEARCHED: usize = 32;
const SEARCHED_BYTES: usize = 2 << 20;

/// What the way of writing says about the base.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Basis {
    /// The file as it is: the save replaces it.
    Current,
    /// The file as it is: the save adds to its end.
    Appended,
    /// What the writing process opened, of which it changed only a part.
    Opened,
    /// What the project folder held, for a write behind the mount.
    OnDisk(View),
    /// To be worked out from what the writer has read.
    Inferred,
    /// What the writer's own machine has chosen.
    Given(Given),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Given {
    pub version: Version,
    pub evidence: Evidence,
    pub is_in_doubt: bool,
    pub brought: Option<Brought>,
}

/// What the choice asks of a file's history.
pub trait Past {
    fn version(&self, view: &View) -> Result<Version>;

    /// Whether anybody but the writer, such as its own subagent, has saved the file after `revision`.
    fn has_teammate_saved_since(&self, revision: Revision) -> Result<bool>;

    /// Whether git or `restore` wrote this version.
    fn is_mechanical(&self, revision: Revision) -> Result<bool>;

    /// The last few such saves after `revision`, newest first.
    fn mechanical_saves_since(&self, revision: Revision) -> Result<Vec<MechanicalSave>>;

    /// The writer's last save of the file.
    fn last_own_save(&self) -> Result<Revision>;

    /// Whether the writer's text in the file still counts as work in progress.
    fn has_writer_saved_recently(&self) -> Result<bool>;
}

/// A save, and all that is known of its writer.
pub struct Situation<'a> {
    pub writer: Caller,
    pub began: Moment,
    pub basis: &'a Basis,
    pub new: &'a [u8],
    pub head: &'a Version,
    /// The file holds text, and so does the save.
    pub is_text: bool,
    pub seen: &'a Seen,
    /// False if `seen` is only the file as it stood when the agent joined.
    pub has_looked: bool,
    /// The agent's, oldest first.
    pub glances: &'a [Glance],
    /// The agent may have read versions up to this one without leaving a glance.
    pub unnoted_until: Revision,
    /// The save was begun under an earlier mount.
    pub was_recovered: bool,
    pub has_hooks: bool,
    pub announced: Option<Announced>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Base {
    pub version: Version,
    pub evidence: Evidence,
    /// How many later changes were added to it because the save holds them.
    pub carried: usize,
    /// The writer had read changes that the save lacks, and may have meant to remove them.
    pub is_in_doubt: bool,
    /// Whether the save may carry along changes that the base lacks, from a read that proves nothing.
    pub may_carry_more: bool,
    /// If the model itself wrote the text, and from nothing else: the version that it had seen.
    pub typed_from: Option<Version>,
    /// What the writer had for certain, if the base was put together from that and other versions.
    pub pieced_from: Option<Version>,
    /// The writer's own text that was wiped out. The base lacks it only so that it returns.
    pub wiped: Vec<Vec<u8>>,
    /// Set if the save brings its text from a commit.
    pub brought: Option<Brought>,
}

impl Base {
    /// Whose the new text is, in a save by `writer`.
    pub fn author(&self, writer: AgentId) -> AgentId {
        if self.brought.is_some() { AgentId::GIT } else { writer }
    }

    fn certain(version: Version, evidence: Evidence) -> Self {
        Self {
            version,
            evidence,
            carried: 0,
            is_in_doubt: false,
            may_carry_more: false,
            typed_from: None,
            pieced_from: None,
            wiped: Vec::new(),
            brought: None,
        }
    }
}

/// What the writer had for certain, and what it may have had beyond that.
struct Start<'a> {
    view: &'a View,
    evidence: Evidence,
    /// The program's own last save, if that is where it starts from.
    last_save: Option<&'a Glance>,
    later: Vec<&'a Glance>,
    /// The later reads are by the very program that saves, so the save can prove that it took one in.
    are_own_reads: bool,
}

impl<'a> Situation<'a> {
    pub fn choose_base(&self, past: &impl Past) -> Result<Base> {
        if let Basis::Given(given) = self.basis {
            return self.take_given(given, past);
        }
        if let Some(evidence) = self.reason_to_replace() {
            return Ok(Base::certain(self.head.clone(), evidence));
        }
        if let Basis::OnDisk(view) = self.basis {
            return Ok(Base::certain(past.version(view)?, Evidence::Outside));
        }
        let start = self.start();
        let known = past.version(start.view)?;
        let mut base = Base::certain(known.clone(), start.evidence);
        if known.revision >= self.head.revision {
            // It knows the latest version.
        } else if past.has_teammate_saved_since(known.revision)?
            || lacks_teammates_text(&known.text, &self.head.text, self.writer.agent)
        {
            self.weigh_later_reads(&mut base, &start, past)?;
            self.weigh_unnoted_reads(&mut base, past)?;
            // A crash has taken what the person's editor had, so the base is a guess.
            let is_guess = !start.are_own_reads && self.unnoted_until > known.revision;
            base.is_in_doubt |= is_guess && self.writer.agent == AgentId::USER && self.was_recovered;
            self.let_wiped_text_return(&mut base, past)?;
            if base.version != known && base.version.text != self.head.text {
                base.pieced_from = Some(known.clone());
            }
        } else {
            // One agent alone has an ordinary disk, whatever its git has done meanwhile.
            base = Base::certain(self.head.clone(), Evidence::Alone);
        }
        if !start.are_own_reads && base.carried == 0 {
            base.typed_from = Some(known);
        }
        Ok(base)
    }

    /// Even git's save is merged then, since it cannot have meant to remove what had not reached its machine.
    fn take_given(&self, given: &Given, past: &impl Past) -> Result<Base> {
        let mut base = Base { brought: given.brought, ..Base::certain(self.head.clone(), given.evidence) };
        if self.is_text && ![self.new, given.version.text.bytes()].contains(&self.head.text.bytes()) {
            base.version = given.version.clone();
            base.is_in_doubt = given.is_in_doubt;
            if self.writer.role != Role::Git {
                self.let_wiped_text_return(&mut base, past)?;
            }
        }
        Ok(base)
    }

    /// Why the save starts from the file as it is, whatever its writer has read.
    fn reason_to_replace(&self) -> Option<Evidence> {
        if self.writer.role == Role::Git {
            Some(Evidence::Git)
        } else if *self.basis == Basis::Appended {
            Some(Evidence::Appended)
        } else if !self.is_text {
            Some(Evidence::NothingToMerge)
        } else if *self.basis == Basis::Current {
            Some(Evidence::Unmerged)
        } else if self.head.text.bytes() == self.new {
            Some(Evidence::Unchanged)
        } else {
            None
        }
    }

    /// The first row that fits decides.
    fn start(&self) -> Start<'a> {
        let own = || self.glances.iter().filter(|glance| glance.process == self.writer.process);
        let opened = own().next_back();
        let own_reads: Vec<_> = own().filter(|glance| glance.was_read()).collect();
        let is_program = self.writer.role.saves_what_it_read() && !own_reads.is_empty();
        match (self.basis, self.announced) {
            (Basis::Opened, _) if opened.is_some() => {
                Start::of_program(Vec::from_iter(opened), Evidence::Opened)
            }
            (_, Some(Announced::Whole)) => None,
            _ if is_program => self.start_of_program(own_reads),
            (_, Some(Announced::Edit { since })) => {
                let fresh = self.glances_since(since).filter(|glance| glance.was_read());
                Start::of_program(fresh.collect(), Evidence::AnnouncedEdit)
            }
            _ => None,
        }
        .unwrap_or_else(|| self.start_of_model())
    }

    fn start_of_program(&self, mut reads: Vec<&'a Glance>) -> Option<Start<'a>> {
        // A model's long-lived tool, such as a file server, saves what the model has looked at. A
        // person's editor does not know what its user saw elsewhere.
        if self.has_looked && self.writer.agent != AgentId::USER {
            let looked_at = |read: &&Glance| {
                read.view.revision() <= self.seen.view.revision() && self.had_time_to_react(read)
            };
            reads.drain(..reads.iter().rposition(looked_at).unwrap_or(0));
        }
        let evidence = if reads.len() == 1 { Evidence::OnlyRead } else { Evidence::EarlierRead };
        Start::of_program(reads, evidence)
    }

    fn start_of_model(&self) -> Start<'a> {
        // The read that comes with a whole-file write is the CLI's alone.
        let is_whole = matches!(self.announced, Some(Announced::Whole));
        let may_have_shown = |glance: &&Glance| !is_whole || glance.is_save();
        Start {
            view: &self.seen.view,
            evidence: if self.has_looked { Evidence::Look } else { Evidence::Joined },
            last_save: None,
            later: self.glances_since(self.seen.looked).filter(may_have_shown).collect(),
            are_own_reads: false,
        }
    }

    fn glances_since(&self, time: Moment) -> impl Iterator<Item = &'a Glance> + use<'a> {
        self.glances.iter().filter(move |glance| glance.last > time)
    }

    fn had_time_to_react(&self, read: &Glance) -> bool {
        self.began.since(read.first) > REACTION_TIME
    }

    fn weigh_later_reads(&self, base: &mut Base, start: &Start, past: &impl Past) -> Result<()> {
        let mut later = Vec::new();
        for &read in &start.later {
            let is_by_search = read.process != self.writer.process && !read.is_save();
            if !(is_by_search && self.has_passed(read.view.revision(), past)?) {
                later.push(read);
            }
        }
        let Some((last, earlier)) = later.split_last() else { return Ok(()) };
        if let Some(result) = self.insisted_against(base, start, past)? {
            *base = Base::certain(result, Evidence::Insisted);
        }
        // The usual case needs one comparison: the save holds all of the last read.
        let last_version = past.version(&last.view)?;
        if !earlier.is_empty() && !self.holds_passing_line(base, start, earlier, &last_version, past)? {
            let mut quick = base.clone();
            self.weigh(&mut quick, &last_version, Trust::Nothing);
            if quick.version.text.bytes() == last_version.text.bytes() {
                *base = quick;
                return Ok(());
            }
        }
        for read in earlier {
            self.weigh(base, &past.version(&read.view)?, self.trust(read, start));
        }
        self.weigh(base, &last_version, self.trust(last, start));
        Ok(())
    }

    /// Whether the save has a line that the program read, and that came and went between the base and its
    /// `last` read. Comparing only those two would take that line for the writer's own.
    fn holds_passing_line(
        &self,
        base: &Base,
        start: &Start,
        earlier: &[&Glance],
        last: &Version,
        past: &impl Past,
    ) -> Result<bool> {
        if !start.are_own_reads {
            return Ok(false);
        }
        let mut own: HashSet<&[u8]> = split_lines(self.new).filter(|line| has_word(line)).collect();
        for line in split_lines(base.version.text.bytes()).chain(split_lines(last.text.bytes())) {
            own.remove(line);
        }
        for read in earlier {
            if split_lines(past.version(&read.view)?.text.bytes()).any(|line| own.contains(line)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The file after this program's last save, if the user now saves again without what was kept
    /// against that one.
    fn insisted_against(&self, base: &Base, start: &Start, past: &impl Past) -> Result<Option<Version>> {
        let Some(Glance { access: Access::Wrote { result, .. }, .. }) = start.last_save else {
            return Ok(None);
        };
        if self.writer.agent != AgentId::USER {
            return Ok(None);
        }
        let result = past.version(result)?;
        if Comparison::new(&base.version, &result, self.new).holds_all() {
            return Ok(None);
        }
        if base.version.text.bytes() == self.new {
            return Ok(Some(result));
        }
        // With new edits, the buffer may still be the old one. A read just before the save may be for
        // a backup, and one whose news the save lacks was only to compare.
        for read in start.later.iter().filter(|read| self.had_time_to_react(read)) {
            if Comparison::new(&result, &past.version(&read.view)?, self.new).holds_all() {
                return Ok(Some(result));
            }
        }
        Ok(None)
    }

    fn trust(&self, read: &Glance, start: &Start) -> Trust {
        if !start.are_own_reads {
            Trust::Nothing
        } else if !self.had_time_to_react(read) || read.follows_gap {
            // After a gap, what the save holds may come from the read that was dropped.
            Trust::EachChange
        } else if self.writer.agent == AgentId::USER {
            Trust::Person
        } else {
            Trust::WholeVersion
        }
    }

    /// Moves the base as far towards `read` as the save gives reason to.
    fn weigh(&self, base: &mut Base, read: &Version, trust: Trust) {
        if base.version.text.bytes() == read.text.bytes() {
            return;
        }
        let finding = Comparison::new(&base.version, read, self.new).weigh(trust);
        let is_by_users_program = self.writer.agent == AgentId::USER && trust != Trust::Nothing;
        // Without a hook, nothing says whether a read by an unknown program was a look.
        let may_have_looked = self.writer.role == Role::Unknown && !self.has_hooks;
        base.is_in_doubt =
            finding.holds_part_of_rest || (finding.lacks_changes && (is_by_users_program || may_have_looked));
        base.may_carry_more |= finding.lacks_changes;
        base.version = finding.version;
        match finding.proof {
            Some(Proof::HoldsPart) => base.evidence = Evidence::Reloaded,
            Some(Proof::OnlyTakesBack) => base.evidence = Evidence::TookBack,
            None => base.carried += finding.carried,
        }
    }

    /// An append reaches a file that is open already, and a crash forgets the glances.
    fn weigh_unnoted_reads(&self, base: &mut Base, past: &impl Past) -> Result<()> {
        if self.unnoted_until <= base.version.revision {
            return Ok(());
        }
        let size = self.new.len().max(self.head.text.len()).max(1);
        let most = (SEARCHED_BYTES / size).clamp(1, MOST_SEARCHED) as u64;
        let last = self.unnoted_until.get();
        let first = base.version.revision.get().max(last.saturating_sub(most)) + 1;
        // A version from before the writer's last save lacks edits that the base has.
        let first = first.max(past.last_own_save()?.get());
        let was_in_doubt = base.is_in_doubt;
        for revision in (first..=last).map(Revision::new) {
            let version = past.version(&View::At(revision))?;
            // `gc` may have dropped it.
            if version.revision == revision && !self.has_passed(revision, past)? {
                self.weigh(base, &version, Trust::Nothing);
            }
        }
        base.is_in_doubt |= was_in_doubt;
        Ok(())
    }

    /// Whether git or `restore` wrote a version that is no longer the file, such as the one between a
    /// stash and its pop. A save that lacks what that lacks has removed it by itself.
    fn has_passed(&self, revision: Revision, past: &impl Past) -> Result<bool> {
        Ok(revision < self.head.revision && past.is_mechanical(revision)?)
    }

    fn let_wiped_text_return(&self, base: &mut Base, past: &impl Past) -> Result<()> {
        let mechanical = || past.mechanical_saves_since(base.version.revision);
        let wiped = without_wiped(&base.version, &self.head.text, self.new, self.writer.agent, mechanical)?;
        if let Some(Wiped { without, parts }) = wiped
            && past.has_writer_saved_recently()?
        {
            base.version = without;
            base.wiped = parts;
        }
        Ok(())
    }
}

impl<'a> Start<'a> {
    /// For a program that saves one of the texts that it read, changed. `None` if it read none.
    fn of_program(reads: Vec<&'a Glance>, evidence: Evidence) -> Option<Self> {
        let (&first, later) = reads.split_first()?;
        Some(Self {
            view: &first.view,
            evidence,
            last_save: first.is_save().then_some(first),
            later: later.to_vec(),
            are_own_reads: true,
        })
    }
}
