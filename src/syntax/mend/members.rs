//! Takes a member out of a list or puts one in, with its separator and its lines.

use std::ops::Range;

use mountd::grammar::Piece;

use super::attempt::{Attempt, Splice};
use crate::syntax::lines;
use crate::syntax::outline::{List, Misplaced};

/// The comma or semicolon that follows `at`, with nothing but spaces between.
fn separator_after(text: &[u8], at: usize) -> Option<usize> {
    let place = past_spaces(text, at);
    if matches!(text.get(place), Some(b',' | b';')) { Some(place) } else { None }
}

fn past_spaces(text: &[u8], at: usize) -> usize {
    at + text[at..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

/// The comma before the last member of a list that has no trailing one.
fn comma_left_over(text: &[u8], member: &Range<usize>) -> Option<usize> {
    let before = text[..member.start].trim_ascii_end();
    let is_last = matches!(text[member.end..].trim_ascii_start(), [b')' | b']' | b'}' | b';', ..])
        || !lines::is_first(text, member.start);
    if separator_after(text, member.end).is_some_and(|place| text[place] == b',') || !is_last {
        return None;
    }
    if before.ends_with(b",") { Some(before.len() - 1) } else { None }
}

/// What follows a member in its line, which is a comment if it has the line to itself.
fn remark<'a>(text: &'a [u8], member: &Range<usize>) -> &'a [u8] {
    let start = separator_after(text, member.end).map_or(member.end, |separator| separator + 1);
    text[start..lines::end(text, start)].trim_ascii()
}

fn remove_lines(text: &[u8], member: &Range<usize>, whole: Range<usize>) -> Vec<Splice> {
    let comma = comma_left_over(text, member).map(|comma| Splice::remove(comma..comma + 1));
    comma.into_iter().chain([Splice::remove(whole)]).collect()
}

fn remove_from_line(text: &[u8], member: &Range<usize>) -> Splice {
    if let Some(comma) = comma_left_over(text, member) {
        return Splice::remove(comma..member.end);
    }
    match separator_after(text, member.end) {
        Some(separator) => Splice::remove(member.start..past_spaces(text, separator + 1)),
        None if lines::is_first(text, member.start) => {
            Splice::remove(member.start..past_spaces(text, member.end))
        }
        None => Splice::remove(text[..member.start].trim_ascii_end().len()..member.end),
    }
}

/// Removes `twin`, which says nothing that `kept` does not. A comment beside it stays.
pub fn remove_twin(text: &[u8], kept: &Range<usize>, twin: &Range<usize>) -> Vec<Splice> {
    let is_alone = || remark(text, twin).is_empty() || remark(text, twin) == remark(text, kept);
    if !lines::has_own_lines(text, twin) || !is_alone() {
        return vec![remove_from_line(text, twin)];
    }
    let mut whole = lines::around(text, twin);
    // The blank lines that set it apart go with it, unless they are needed for what follows.
    let is_followed_by_gap = text[lines::at(text, whole.end)].trim_ascii().is_empty();
    let said_above = text[..whole.start].trim_ascii_end().len();
    if is_followed_by_gap && said_above > 0 {
        whole.start = lines::end(text, said_above);
    }
    remove_lines(text, twin, whole)
}

pub fn move_up(text: &[u8], Misplaced { member, before, list }: &Misplaced) -> Option<Attempt> {
    let has_own_lines = lines::has_own_lines(text, member) && lines::is_first(text, before.start);
    if !has_own_lines {
        if *list == List::Statements {
            return None;
        }
        let moved = vec![Piece::Copy(member.clone()), Piece::Marks(", ".into())];
        return Attempt::new(vec![Splice::insert(before.start, moved), remove_from_line(text, member)]);
    }
    let whole = lines::around(text, member);
    let mut moved = vec![Piece::Copy(whole.start..member.end)];
    if *list == List::Commas && separator_after(text, member.end).is_none() {
        moved.push(Piece::Marks(",".into()));
    }
    moved.push(Piece::Copy(member.end..whole.end));
    moved.extend(missing_line_end(text, whole.end));
    let mut splices = remove_lines(text, member, whole);
    splices.push(Splice::insert(lines::start(text, before.start), moved));
    Attempt::new(splices)
}

/// For lines that end the file without one, and are moved.
fn missing_line_end(text: &[u8], end: usize) -> Option<Piece> {
    if text[..end].ends_with(b"\n") {
        return None;
    }
    let usual = if text[..lines::end(text, 0)].ends_with(b"\r\n") { "\r\n" } else { "\n" };
    Some(Piece::Marks(usual.into()))
}

/// Adds the members between the brackets `from` to those between the brackets `into`.
pub fn gather_object(text: &[u8], into: &Range<usize>, from: &Range<usize>) -> Option<Vec<Splice>> {
    let inside = |object: &Range<usize>| object.start + 1..object.end - 1;
    let present = lines::trimmed(text, inside(into));
    let added = lines::trimmed(text, inside(from));
    if added.is_empty() {
        return Some(Vec::new());
    }
    // What is put after a comment would become a part of it.
    if [&present, &added].into_iter().any(|members| may_end_in_comment(text, members)) {
        return None;
    }
    let mut pieces = Vec::new();
    if !present.is_empty() && !text[present.clone()].ends_with(b",") {
        pieces.push(Piece::Marks(",".into()));
    }
    if !present.is_empty() && added.start == inside(from).start {
        pieces.push(Piece::Marks(" ".into()));
    }
    pieces.push(Piece::Copy(inside(from).start..added.end));
    Some(vec![Splice::insert(present.end, pieces)])
}

fn may_end_in_comment(text: &[u8], members: &Range<usize>) -> bool {
    let last_line = &text[lines::start(text, members.end).max(members.start)..members.end];
    let mut quote = None;
    for (index, &byte) in last_line.iter().enumerate() {
        match quote {
            Some(open) if byte == open && last_line[index - 1] != b'\\' => quote = None,
            Some(_) => {}
            None if byte == b'"' || byte == b'\'' => quote = Some(byte),
            None if byte == b'#' || last_line[index..].starts_with(b"//") => return true,
            None => {}
        }
    }
    false
}

/// Adds the lines `from` to the lines `into`, at the depth of those.
pub fn gather_table(text: &[u8], into: &Range<usize>, from: &Range<usize>) -> Option<Vec<Splice>> {
    let margin = |entries: &Range<usize>| {
        let first = lines::trimmed(text, entries.clone()).start;
        lines::start(text, first)..first
    };
    let old_margin = &text[margin(from)];
    let new_margin = if into.is_empty() { margin(from) } else { margin(into) };
    let mut pieces = Vec::new();
    let mut start = from.start;
    for line in text[from.clone()].split_inclusive(|&byte| byte == b'\n') {
        let end = start + line.len();
        if text[new_margin.clone()] == *old_margin || line.trim_ascii().is_empty() {
            pieces.push(Piece::Copy(start..end));
        } else if line.starts_with(old_margin) {
            pieces.push(Piece::Marks(String::from_utf8_lossy(&text[new_margin.clone()]).into_owned()));
            pieces.push(Piece::Copy(start + old_margin.len()..end));
        } else {
            return None;
        }
        start = end;
    }
    if !from.is_empty() {
        pieces.extend(missing_line_end(text, from.end));
    }
    Some(vec![Splice::insert(into.end, pieces)])
}
