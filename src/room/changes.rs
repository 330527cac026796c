//! Turns the filesystem's changes into events, and checks them against the claims.

use jiff::Timestamp;
use mountd::{Action, AgentName, Change, Content, Findings};

use super::Room;
use super::claims::Violation;
use crate::event::{Event, Kind, Seq, undo_command};
use crate::failure::Result;
use crate::path::RoomPath;

/// What the sandboxes of Codex and Claude Code protect, whether it exists or not.
const PLACEHOLDERS: &str = ".agents .aws .bash_profile .bashrc .claude .codex .gitconfig .gitmodules .idea .mcp.json \
    .profile .ripgreprc .vscode .zprofile .zshrc";

impl Room {
    /// Logs what was done, then what it meant for teammates' work, and last any violation.
    pub(super) fn take_change(&mut self, change: Change) -> Result<()> {
        let Change { number, agent, action, findings, .. } = change;
        let time = Timestamp::try_from(change.time).unwrap_or_default();
        let path = RoomPath::new(&change.path);
        let new_path = change.new_path.as_deref().map(RoomPath::new);
        let event = |path: &RoomPath, kind| Event { time, ..Event::now(&agent, Some(path), kind) };

        let renamed_to = if action == Action::Rename { new_path.clone() } else { None };
        let deed = match &renamed_to {
            Some(to) => Kind::Rename { to: to.clone() },
            None if action == Action::Delete => Kind::Delete,
            None => Kind::Write,
        };
        let mut events = vec![event(&path, deed)];
        // Its author did not make this save, and has broken no claim.
        let is_exempt = findings.is_resolution;
        for kind in self.consequences(number, &path, findings, new_path) {
            events.push(event(&path, kind));
        }
        let violation = match &renamed_to {
            Some(to) => self.violation_by_rename(&agent, &path, to),
            None => self.claims.violation(&agent, &path),
        };
        if let Some(violation) = violation
            && !is_exempt
            && !self.is_placeholder(&path, number)
        {
            events.push(event(&violation.path, Kind::Violation { holder: violation.holder }));
        }
        self.commit(events, number)?;
        self.review_broken_merges(&path, renamed_to.as_ref())
    }

    /// One is enough for a rename: that of its source, unless only the target is a teammate's.
    fn violation_by_rename(&self, agent: &AgentName, from: &RoomPath, to: &RoomPath) -> Option<Violation> {
        let mut claims_after = self.claims.clone();
        claims_after.rename(from, to);
        let at_source = self.claims.violation(agent, from);
        let at_target = claims_after.violation(agent, to);
        match (at_source, at_target) {
            (Some(source), Some(target)) if source.holder.is_none() && target.holder.is_some() => {
                Some(target)
            }
            (source, target) => source.or(target),
        }
    }

    /// Whether a change only made or removed an empty file that a CLI's sandbox mounts over.
    fn is_placeholder(&self, path: &RoomPath, change: u64) -> bool {
        let is_empty_after = |change| match self.files.content_after(path, change) {
            Ok(Some(content)) => content == Content::Absent || content.bytes() == Some(&[]),
            _ => false,
        };
        let mut names = path.as_ref().iter().filter_map(|name| name.to_str());
        names.any(|name| PLACEHOLDERS.split_ascii_whitespace().any(|known| known == name))
            && is_empty_after(change - 1)
            && is_empty_after(change)
    }

    /// It only serves to suggest a command, so the log does not wait for it if it cannot be had.
    fn base_of(&self, change: u64) -> Option<Seq> {
        let explanation = self.files.explain(change).ok()??;
        self.event_of(explanation.base).ok()
    }

    fn consequences(
        &self,
        change: u64,
        path: &RoomPath,
        findings: Findings,
        moved_to: Option<RoomPath>,
    ) -> Vec<Kind> {
        let Findings { merged_with, kept_against, overlaps, broken, overwritten, removed_by, git, .. } =
            findings;
        let mut kinds = Vec::new();
        if !merged_with.is_empty() {
            let base = if kept_against.is_empty() { None } else { self.base_of(change) };
            let regenerate = self.regenerating_command(path);
            kinds.push(Kind::Merge { with: merged_with.clone(), kept_against, base, regenerate });
        }
        if !overlaps.is_empty() || removed_by.is_some() {
            let with = removed_by.clone().map_or(merged_with.clone(), |remover| vec![remover]);
            kinds.push(Kind::Overlap { with, places: overlaps, removed_by, moved_to });
        }
        if let Some(first) = broken.first() {
            let duplicate = first.duplicate.clone();
            kinds.push(Kind::BrokenMerge { with: merged_with, line: first.line, duplicate, places: broken });
        }
        // The save's own event is the next to be logged.
        let save = self.end.seq.next();
        for author in overwritten {
            kinds.push(Kind::Overwrite { author, restore: undo_command(save, path), git: git.clone() });
        }
        kinds
    }
}
