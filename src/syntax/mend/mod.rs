//! Mends a flaw of a merge where the syntax says plainly what was meant.

mod attempt;
mod commas;
mod members;

use self::attempt::Attempt;
use super::check::Flaw;
use super::outline::{Definition, Meaning};
use super::parsed::Parsed;

/// What may rid `merged` of this flaw. Only a parser can tell whether it does.
pub fn attempts(flaw: &Flaw, sides: [&[u8]; 2], merged: &Parsed) -> Vec<Attempt> {
    match flaw {
        Flaw::Error(at) => commas::attempts(merged.text(), *at, sides),
        Flaw::Misplaced(index) => {
            Vec::from_iter(members::move_up(merged.text(), &merged.outline().misplaced[*index]))
        }
        // The first stays, since what follows it may use it.
        Flaw::Repeat(repeat) => {
            Vec::from_iter(unite(merged, merged.definition(repeat[0]), merged.definition(repeat[1])))
        }
    }
}

fn unite(merged: &Parsed, first: &Definition, second: &Definition) -> Option<Attempt> {
    let text = merged.text();
    let added = match (&first.meaning, &second.meaning) {
        (Meaning::Import(one), Meaning::Import(other)) if one == other => None,
        (Meaning::Text(one), Meaning::Text(other))
        | (Meaning::Object(one), Meaning::Object(other))
        | (Meaning::Table(one), Meaning::Table(other))
            if is_same_text(merged.slice(one), merged.slice(other)) =>
        {
            None
        }
        (Meaning::Object(into), Meaning::Object(from)) => Some(members::gather_object(text, into, from)?),
        (Meaning::Table(into), Meaning::Table(from)) => {
            // The second header goes, so it must not say anything more, as in a comment or an anchor.
            if !is_same_text(&text[first.range.start..into.start], &text[second.range.start..from.start]) {
                return None;
            }
            Some(members::gather_table(text, into, from)?)
        }
        _ => return None,
    };
    let mut splices = added.unwrap_or_default();
    splices.extend(members::remove_twin(text, &first.range, &second.range));
    Attempt::new(splices)
}

/// But for the ends of the lines.
fn is_same_text(one: &[u8], other: &[u8]) -> bool {
    fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
        text.trim_ascii().split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end)
    }
    lines(one).eq(lines(other))
}
