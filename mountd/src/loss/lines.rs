//! Lines that left a file or came back together, judged so that no block is torn.

use foldhash::HashSet;

use crate::agent::AgentId;
use crate::merge::{Pieces, blocks, heads, is_blank, parents, without_line_end};

pub struct Lines<'a> {
    items: Vec<&'a [u8]>,
    heads: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let items = Pieces::lines(bytes).items;
        Self { heads: heads(&items), items }
    }

    /// Whether the head of a line's block is among `others`.
    pub fn has_head_among(&self, line: usize, others: &HashSet<&[u8]>) -> bool {
        others.contains(without_line_end(self.items[self.heads[line]]))
    }

    /// The head counts too, as a diff leaves out what a block has in common with a look-alike in its place.
    pub fn is_among(&self, line: usize, differing: &HashSet<&[u8]>) -> bool {
        differing.contains(without_line_end(self.items[line])) || self.has_head_among(line, differing)
    }

    /// For each line, the head of its block if that has several lines.
    pub fn units(&self) -> Vec<Option<usize>> {
        let long: HashSet<usize> = blocks(&self.items)
            .iter()
            .filter(|block| block.lines.len() > 1)
            .map(|block| block.head)
            .collect();
        self.heads.iter().map(|head| long.get(head).copied()).collect()
    }

    /// An author for every line, given those that are known. A victim's line brings the lines that it stands
    /// under, and those bring their brackets.
    pub fn authors(
        &self,
        mut known: Vec<Option<AgentId>>,
        is_victim: impl Fn(AgentId) -> bool,
    ) -> Vec<AgentId> {
        let parents = parents(&self.items);
        for (line, parent) in parents.iter().enumerate().rev() {
            if let Some(parent) = *parent
                && known[line].is_some_and(&is_victim)
                && !known[parent].is_some_and(&is_victim)
            {
                known[parent] = known[line];
            }
        }
        for line in 0..known.len() {
            let owner = if is_blank(self.items[line]) { None } else { parents[line] };
            known[line] = known[line].or(known[owner.unwrap_or(self.heads[line])]);
        }
        shared_with_neighbours(known)
    }
}

/// Where an author is unknown, that of the line above, or else of the first line that has one.
fn shared_with_neighbours(authors: Vec<Option<AgentId>>) -> Vec<AgentId> {
    let mut last = authors.iter().flatten().next().copied().unwrap_or(AgentId::ORIGINAL);
    let mut shared = Vec::new();
    for author in authors {
        last = author.unwrap_or(last);
        shared.push(last);
    }
    shared
}
