//! Turns the filesystem's changes into events, and checks them against the claims.

use jiff::Timestamp;
use mountd::{Action, AgentName, Change, Content, Findings};

use super::Room;
use super::claims::Claim;
use crate::event::{Event, Kind, undo_command};
use crate::failure::Result;
use crate::path::{Pattern, RoomPath, Target};

/// What the sandboxes of Codex and Claude Code protect, whether it exists or not.
const PLACEHOLDERS: &str = ".agents .aws .bash_profile .bashrc .claude .codex .gitconfig .gitmodules .idea .mcp.json \
    .profile .ripgreprc .vscode .zprofile .zshrc";

impl Room {
    pub(super) fn take_change(&mut self, change: Change) -> Result<()> {
        let Change { number, agent, action, findings, .. } = change;
        let time = Timestamp::try_from(change.time).unwrap_or_default();
        let (path, new_path) = (RoomPath::new(&change.path), change.new_path.as_deref().map(RoomPath::new));
        let event = |path: &RoomPath, kind| Event { time, ..Event::now(&agent, Some(path), kind) };
        let mut unclaimed = violation(&self.claims, &agent, &path).map(|kind| event(&path, kind));
        let new_path_of_rename = new_path.clone().filter(|_| action == Action::Rename);
        let mut claims = None;
        let mut kinds = vec![match (action, new_path.clone()) {
            (Action::Rename, Some(to)) => {
                claims = move_claims(&self.claims, &path, &to);
                // One violation is enough for a rename, unless the target is a teammate's.
                let at_target = violation(claims.as_ref().unwrap_or(&self.claims), &agent, &to);
                let held_by =
                    |kind: &Kind| if let Kind::Violation { holder } = kind { holder.clone() } else { None };
                let is_news = |kind: &Kind| {
                    unclaimed
                        .as_ref()
                        .is_none_or(|first| held_by(&first.kind).is_none() && held_by(kind).is_some())
                };
                unclaimed = at_target.filter(is_news).map(|kind| event(&to, kind)).or(unclaimed);
                Kind::Rename { to }
            }
            (Action::Delete, _) => Kind::Delete,
            _ => Kind::Write,
        }];
        kinds.extend(self.consequences(&path, findings, new_path));
        let unclaimed = unclaimed.filter(|_| !self.is_placeholder(&path, number));
        let events = kinds.into_iter().map(|kind| event(&path, kind)).chain(unclaimed).collect();
        self.commit(events, number, claims)?;
        self.review_broken_merges(&path, new_path_of_rename.as_ref());
        Ok(())
    }

    /// Whether a change only made or removed an empty file that a CLI's sandbox mounts over.
    fn is_placeholder(&self, path: &RoomPath, change: u64) -> bool {
        let is_empty = |change| {
            let content = self.files.content_after(path.as_ref(), change);
            content.is_ok_and(|content| {
                content.is_some_and(|content| content == Content::Absent || content.bytes() == Some(&[]))
            })
        };
        let mut names = path.as_ref().iter().filter_map(|name| name.to_str());
        names.any(|name| PLACEHOLDERS.split_ascii_whitespace().any(|known| known == name))
            && is_empty(change - 1)
            && is_empty(change)
    }

    fn consequences(&self, path: &RoomPath, findings: Findings, moved_to: Option<RoomPath>) -> Vec<Kind> {
        let Findings { merged_with, overlaps, overwritten, removed_by, .. } = findings;
        let mut kinds = Vec::new();
        if !merged_with.is_empty() {
            kinds.push(Kind::Merge { with: merged_with.clone() });
        }
        if !overlaps.is_empty() || removed_by.is_some() {
            let with = removed_by.clone().map_or(merged_with, |remover| vec![remover]);
            kinds.push(Kind::Overlap { with, places: overlaps, removed_by, moved_to });
        }
        let restore = undo_command(self.end.seq + 1, path);
        kinds.extend(
            overwritten.into_iter().map(|author| Kind::Overwrite { author, restore: restore.clone() }),
        );
        kinds
    }
}

fn violation(claims: &[Claim], agent: &AgentName, path: &RoomPath) -> Option<Kind> {
    if claims.iter().any(|claim| claim.holder == *agent && claim.pattern.covers(path)) {
        return None;
    }
    // For a folder that is renamed, a claim on anything in it counts.
    let held = claims.iter().find(|claim| claim.holder != *agent && claim.pattern.reaches_into(path));
    Some(Kind::Violation { holder: held.map(|claim| claim.holder.clone()) })
}

/// The claims after a rename, if it concerns any. One that would land on a teammate's stays put.
fn move_claims(claims: &[Claim], from: &RoomPath, to: &RoomPath) -> Option<Vec<Claim>> {
    let moved = |claim: &Claim| {
        let pattern =
            Pattern::new(Target { path: claim.path().moved(from, to)?, ..claim.pattern.target }).ok()?;
        let is_taken = |other: &Claim| other.holder != claim.holder && other.pattern.overlaps(&pattern);
        (!claims.iter().any(is_taken)).then(|| Claim { pattern, ..claim.clone() })
    };
    let concerns_any = claims.iter().any(|claim| claim.path().is_within(from));
    concerns_any.then(|| claims.iter().map(|claim| moved(claim).unwrap_or_else(|| claim.clone())).collect())
}
