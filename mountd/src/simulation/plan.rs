//! The steps of a history. Each can be left out without changing what the others mean.

use fastrand::Rng;

pub const FILES: usize = 2;
const MOST_AGENTS: usize = 8;
/// More writes than any one step makes.
const MOST_WRITES: u32 = 24;

#[derive(Clone)]
pub struct Plan {
    pub agents: usize,
    /// Whether writers also move lines. The oracle then asks less.
    pub has_moves: bool,
    /// Whether the files are code, in which the later side of an overlap is set aside.
    pub has_grammar: bool,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy)]
pub struct Step {
    pub action: Action,
    pub agent: usize,
    pub file: usize,
    /// For all further choices.
    pub seed: u64,
    pub trouble: Option<Trouble>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    // An agent
    Cat,
    ReadTool,
    Search,
    WriteTool,
    /// Leaves a save half done while others go on.
    BeginWriteTool,
    EditTool,
    Append,
    Sed,
    Format,
    /// A program that reads, lets a teammate save, reads again, and saves from its first read.
    TwiceReadingTool,
    Rename,
    RenameFolder,
    // The person
    EditorLoads,
    EditorCompares,
    EditorSaves,
    Outside,
    // git and agentroom's commands
    Commit,
    CommitByAgent,
    Stash,
    Checkout,
    Pull,
    Undo,
    Gc,
    // The machine
    Wait,
    Remount,
}

/// What goes wrong during a step, at its Nth write to the disk or the store.
#[derive(Clone, Copy)]
pub enum Trouble {
    OneWriteFails(u32),
    DiskFills(u32),
    /// After the step, if that has fewer writes.
    Crash(u32),
    AppendBehindMount(u32),
}

const WEIGHTS: [(Action, u32); 25] = [
    (Action::Cat, 14),
    (Action::ReadTool, 3),
    (Action::Search, 6),
    (Action::WriteTool, 22),
    (Action::BeginWriteTool, 5),
    (Action::EditTool, 6),
    (Action::Append, 4),
    (Action::Sed, 4),
    (Action::Format, 2),
    (Action::TwiceReadingTool, 2),
    (Action::Rename, 2),
    (Action::RenameFolder, 1),
    (Action::EditorLoads, 5),
    (Action::EditorCompares, 2),
    (Action::EditorSaves, 6),
    (Action::Outside, 2),
    (Action::Commit, 2),
    (Action::CommitByAgent, 2),
    (Action::Stash, 3),
    (Action::Checkout, 1),
    (Action::Pull, 1),
    (Action::Undo, 2),
    (Action::Gc, 1),
    (Action::Wait, 3),
    (Action::Remount, 1),
];

impl Plan {
    pub fn random(seed: u64, steps: usize) -> Self {
        let mut rng = Rng::with_seed(seed);
        // Small teams meet more often.
        let agents = rng.usize(1..=MOST_AGENTS).min(rng.usize(2..=MOST_AGENTS));
        // Each history does without some kinds of step, so that the rest are rare in none.
        let mut weights = Vec::from(WEIGHTS);
        weights.retain(|&(action, _)| action == Action::WriteTool || rng.u8(..4) > 0);
        let actions: Vec<Action> =
            weights.into_iter().flat_map(|(action, weight)| (0..weight).map(move |_| action)).collect();
        let step = |_| Step {
            action: actions[rng.usize(..actions.len())],
            agent: rng.usize(..agents),
            file: rng.usize(..FILES).min(rng.usize(..FILES)),
            seed: rng.u64(..),
            trouble: Trouble::random(&mut rng),
        };
        Self {
            agents,
            has_moves: seed % 4 == 3,
            has_grammar: seed % 3 == 1,
            steps: (0..steps).map(step).collect(),
        }
    }
}

impl Trouble {
    fn random(rng: &mut Rng) -> Option<Self> {
        let writes = rng.u32(..MOST_WRITES);
        match rng.u8(..60) {
            0 => Some(Self::OneWriteFails(writes)),
            1 => Some(Self::DiskFills(writes)),
            2 => Some(Self::Crash(writes)),
            3 | 4 => Some(Self::AppendBehindMount(writes)),
            _ => None,
        }
    }
}
