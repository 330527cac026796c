//! Shows an agent what teammates changed since it last looked. Being shown this is no look.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};
use mountd::{AgentName, Content, Difference};

use super::Room;
use crate::event::Kind;
use crate::failure::Result;
use crate::path::RoomPath;
use crate::text::{listed, printable_code};

const NEWS_BYTES: usize = 1000;
const REPLY_BYTES: usize = 8000;
/// So that one file leaves space for the next.
const FILE_BYTES: usize = 3000;
const LONGEST_LINE: usize = 200;
const CONTEXT: u32 = 2;
const MOST_NAMED: usize = 20;

impl Room {
    /// The lines that the agent has not seen, to follow a sentence.
    pub(super) fn unseen_lines(&self, me: &AgentName, path: &RoomPath) -> Result<String> {
        let unseen = self.files.unseen(me, path.as_ref())?;
        Ok(unseen
            .map_or(String::new(), |unseen| format!(" You had not seen:{}", hunks(&unseen, 0, NEWS_BYTES))))
    }

    /// Without a scope, a file that was shown before is only named.
    pub fn unseen_changes(&mut self, me: &AgentName, scope: Option<RoomPath>) -> Result<String> {
        let (mut changed, shown_through) =
            (BTreeMap::new(), self.changes_shown.get(me).copied().unwrap_or(0));
        // An agent that starts again under its name may have looked before this launch.
        self.each_after(self.log.first_seq_by(me, "join")?, |event| {
            let path = match event.kind {
                Kind::Write | Kind::Delete if event.agent != *me => event.path,
                _ => None,
            };
            if let Some(path) = path {
                let (last, authors): &mut (u64, Vec<AgentName>) = changed.entry(path).or_default();
                *last = event.seq;
                authors.retain(|author| *author != event.agent);
                authors.insert(0, event.agent);
            }
            true
        })?;
        let (mut reply, mut named, renames) = (String::new(), Vec::new(), self.files.renames()?);
        for (path, (last, authors)) in changed {
            let path = self.name_now(&renames, &path, last)?;
            let is_wanted = scope.as_ref().is_none_or(|scope| path.is_within(scope));
            let Some(unseen) = is_wanted.then(|| self.files.unseen(me, path.as_ref())).transpose()?.flatten()
            else {
                continue;
            };
            if reply.len() > REPLY_BYTES - FILE_BYTES || (scope.is_none() && last <= shown_through) {
                named.push(path);
                continue;
            }
            let most = if scope.as_ref() == Some(&path) { REPLY_BYTES } else { FILE_BYTES };
            let _ = writeln!(
                reply,
                "--- {path}, as you saw it\n+++ {path}, last saved by {}{}",
                listed(&authors, 5),
                hunks(&unseen, CONTEXT, most)
            );
        }
        if scope.is_none() {
            self.changes_shown.insert(me.clone(), self.end.seq);
        }
        reply += match (reply.is_empty(), named.is_empty()) {
            (true, true) => "Nothing has changed since you last looked.",
            (true, false) => "Nothing has changed since your last call.",
            (false, _) => "These lines are teammates'. Read a file before you remove anything from it.",
        };
        if !named.is_empty() {
            let _ = write!(
                reply,
                "\nChanged and still unread (give a path to see how): {}.",
                listed(&named, MOST_NAMED)
            );
        }
        Ok(reply)
    }
}

/// A unified diff without its header, each line after a line break.
fn hunks(Difference { before, after, .. }: &Difference, context: u32, most_bytes: usize) -> String {
    let (Content::Text(old), Content::Text(new)) = (before, after) else {
        return if *after == Content::Absent { "\n(deleted)" } else { "\n(no text, or too long to compare)" }
            .into();
    };
    let input = InternedInput::new(&old[..], &new[..]);
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let all: Vec<_> = diff.hunks().collect();
    let mut text = String::new();
    for group in all.chunk_by(|a, b| b.before.start - a.before.end <= 2 * context) {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let (above, below) =
            (context.min(first.before.start), context.min(input.before.len() as u32 - last.before.end));
        let span = |start: u32, end: u32| {
            let len = end + below - (start - above);
            format!("{},{len}", start - above + u32::from(len > 0))
        };
        let _ = write!(
            text,
            "\n@@ -{} +{} @@",
            span(first.before.start, last.before.end),
            span(first.after.start, last.after.end)
        );
        let mut parts: Vec<(char, Range<u32>)> = Vec::new();
        let mut done = first.before.start - above;
        for hunk in group {
            parts.extend([
                (' ', done..hunk.before.start),
                ('-', hunk.before.clone()),
                ('+', hunk.after.clone()),
            ]);
            done = hunk.before.end;
        }
        parts.push((' ', done..done + below));
        for (sign, number) in
            parts.into_iter().flat_map(|(sign, lines)| lines.map(move |number| (sign, number)))
        {
            if text.len() > most_bytes {
                return text + "\n(and more: read the file)";
            }
            let line =
                input.interner[if sign == '+' { &input.after } else { &input.before }[number as usize]];
            let line = printable_code(line.trim_ascii_end());
            let (start, rest) = line.split_at(line.floor_char_boundary(LONGEST_LINE));
            let _ = write!(text, "\n{sign}{start}{}", if rest.is_empty() { "" } else { "…" });
        }
    }
    text
}
