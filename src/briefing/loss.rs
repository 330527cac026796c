//! Lost work in words: for whoever watches, for its authors, and for whoever removed it.

use std::fmt::{self, Display, Formatter};

use mountd::{AgentName, Gone};

use crate::room::{Loss, LostFile};
use crate::text::{code_excerpt, counted, listed, printable};

const MOST_NAMED: usize = 6;
/// Past this many bytes of lost lines, further files are only named.
const SAMPLE_BYTES: usize = 1500;

impl Display for Loss {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let doer = doer(self.agent.as_str(), &format!("{}'s", self.agent), self.git.as_deref());
        write!(f, "{doer} removed uncommitted work by {}{}.", listed(&self.victims(), 5), self.extent())
    }
}

impl Loss {
    /// How much it is, to follow a noun. A single file is not named.
    fn extent(&self) -> String {
        let sum = |count: fn(&LostFile) -> usize| self.files.iter().map(count).sum::<usize>();
        let counts = [
            (sum(|file| file.lines), "written line"),
            (sum(|file| file.deletions), "deleted line"),
            (sum(|file| usize::from(file.gone == Gone::File)), "whole file"),
            (sum(|file| usize::from(file.gone == Gone::Deletion)), "deleted file"),
            (sum(|file| usize::from(file.gone == Gone::Rename)), "rename"),
        ];
        let counts =
            counts.into_iter().filter(|&(count, _)| count > 0).map(|(count, noun)| counted(count, noun));
        let counts = Vec::from_iter(counts).join(", ");
        match &self.paths()[..] {
            [_] => format!(": {counts}"),
            paths => {
                format!(" in {} ({}): {counts}", counted(paths.len(), "file"), listed(paths, MOST_NAMED))
            }
        }
    }

    fn place(&self) -> String {
        if let [path] = self.paths()[..] { format!(" in {path}") } else { String::new() }
    }
}

/// `None` if `me` has no part in it.
pub fn loss_news(loss: &Loss, me: &AgentName) -> Option<String> {
    let remedy = format!("`{}` brings it back, and keeps later edits.", loss.command());
    if loss.agent == *me {
        let doer = doer("You", "Your", loss.git.as_deref());
        let victims = listed(&loss.victims(), 5);
        return Some(format!(
            "{doer} removed uncommitted work by {victims}{}{}. {remedy}",
            loss.place(),
            loss.extent()
        ));
    }
    let mut mine = loss.clone();
    mine.files.retain(|file| file.victims.contains(me));
    if mine.files.is_empty() {
        return None;
    }
    let doer = doer(loss.agent.as_str(), &format!("{}'s", loss.agent), loss.git.as_deref());
    let mut text =
        format!("{doer} removed uncommitted work that you did{}{}. {remedy}", mine.place(), mine.extent());
    for file in mine.files.iter().filter(|file| !file.sample.is_empty()) {
        if text.len() > SAMPLE_BYTES {
            text += &format!("\n`{} --dry-run` shows the rest.", loss.command());
            break;
        }
        text += &format!("\nIn {}, it would do this:", file.path);
        text.extend(file.sample.iter().map(|line| format!("\n{}", code_excerpt(line.as_bytes()))));
    }
    Some(text)
}

/// Somebody, or their git command.
pub fn doer(who: &str, whose: &str, git: Option<&str>) -> String {
    git.map_or(who.into(), |git| format!("{whose} `{}`", printable(git)))
}
