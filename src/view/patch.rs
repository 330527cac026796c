//! One changed file, as the page shows it in a review.

use std::hash::{DefaultHasher, Hash, Hasher};

use imara_diff::{Algorithm, Diff, InternedInput};
use mountd::Content;
use serde::Serialize;

use crate::edits::git::sides::{Side, Sides};

const CONTEXT: u32 = 3;

#[derive(Serialize)]
pub struct FilePatch {
    old: Option<Facts>,
    new: Option<Facts>,
    is_binary: bool,
    /// Changes when either side does.
    digest: String,
    hunks: Vec<Hunk>,
}

#[derive(Serialize)]
struct Facts {
    path: String,
    mode: String,
    bytes: usize,
}

#[derive(Serialize)]
struct Hunk {
    /// The numbers of its first line, before and after.
    starts: [u32; 2],
    /// Each behind its sign, and with its line end.
    lines: Vec<String>,
}

impl From<Sides> for FilePatch {
    fn from(Sides { old, new }: Sides) -> Self {
        let mut hasher = DefaultHasher::new();
        (&old, &new).hash(&mut hasher);
        let facts = |side: &Side| Facts {
            path: side.path.clone(),
            mode: format!("{:o}", side.mode),
            bytes: side.bytes.len(),
        };
        let [old_facts, new_facts] = [&old, &new].map(|side| side.as_ref().map(facts));
        let hunks = match [old, new]
            .map(|side| Content::from_bytes(side.map(|side| side.bytes).unwrap_or_default()))
        {
            [Content::Text(old), Content::Text(new)] => Some(hunks(&old, &new)),
            _ => None,
        };
        Self {
            old: old_facts,
            new: new_facts,
            is_binary: hunks.is_none(),
            digest: format!("{:x}", hasher.finish()),
            hunks: hunks.unwrap_or_default(),
        }
    }
}

fn hunks(old: &[u8], new: &[u8]) -> Vec<Hunk> {
    let input = InternedInput::new(old, new);
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_lines(&input);
    let signed = |sign: char, side: &[imara_diff::Token], range: std::ops::Range<u32>| {
        let tokens = side[range.start as usize..range.end as usize].iter();
        Vec::from_iter(tokens.map(|&line| format!("{sign}{}", String::from_utf8_lossy(input.interner[line]))))
    };
    let changes = Vec::from_iter(diff.hunks());
    let mut hunks = Vec::new();
    for near in changes.chunk_by(|one, next| next.before.start - one.before.end <= 2 * CONTEXT) {
        let above = near[0].before.start.min(CONTEXT);
        let mut shown = near[0].before.start - above;
        let mut lines = Vec::new();
        for change in near {
            lines.extend(signed(' ', &input.before, shown..change.before.start));
            lines.extend(signed('-', &input.before, change.before.clone()));
            lines.extend(signed('+', &input.after, change.after.clone()));
            shown = change.before.end;
        }
        lines.extend(signed(' ', &input.before, shown..(shown + CONTEXT).min(input.before.len() as u32)));
        hunks.push(Hunk {
            starts: [near[0].before.start - above + 1, near[0].after.start - above + 1],
            lines,
        });
    }
    hunks
}
