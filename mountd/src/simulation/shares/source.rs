//! A file of look-alike units, and the edits that are made of it.

/// It has this many units at first. Those with even numbers are never deleted, and new ones go after them.
pub const FIRST_UNITS: usize = 6;
const TOP: &str = "top\n";
const ALIKE: &str = "(self) {\n    if self.db is 'closed' {\n        return 0\n    }\n";

/// What a formatter decides.
#[derive(Clone, Copy, Debug)]
pub struct Look {
    pub width: usize,
    pub quote: char,
}

pub const FIRST_LOOK: Look = Look { width: 4, quote: '\'' };

/// It begins with the blank line that sets it off.
fn unit(number: usize) -> String {
    format!("\nfn n{number}{ALIKE}    return size('n{number}', 0)\n}}\n")
}

/// A text for a story, with each unit that is as it was written cut down to its name.
pub fn told(text: &str) -> String {
    let mut text = text.to_owned();
    for number in 0..40 {
        for (width, quote) in [(4, '\''), (4, '"'), (2, '\''), (2, '"')] {
            let laid_out = formatted(&unit(number), Look { width, quote });
            text = text.replace(&laid_out, &format!("<{number}{quote}{width}>").replace("'4", ""));
        }
    }
    text.replace(ALIKE, "…").replace('\n', "\\n")
}

pub fn first_text() -> String {
    String::from_iter([TOP.to_owned()].into_iter().chain((0..FIRST_UNITS).map(unit)))
}

/// Lays a text out anew, by its braces.
pub fn formatted(text: &str, look: Look) -> String {
    let mut depth = 0;
    let mut laid = String::new();
    for line in text.lines().map(str::trim_start) {
        if line.starts_with('#') {
            laid += &format!("{line}\n");
            continue;
        }
        depth -= usize::from(line == "}" && depth > 0);
        let margin = if line.is_empty() { 0 } else { depth * look.width };
        laid += &format!("{:margin$}{}\n", "", line.replace(['\'', '"'], &look.quote.to_string()));
        depth += usize::from(line.ends_with('{'));
    }
    laid
}

/// The bytes of a unit, and the look that it has.
fn find(text: &str, number: usize) -> Option<(std::ops::Range<usize>, Look)> {
    let start = text.find(&format!("\nfn n{number}("))?;
    let end = start + text[start..].find("\n}\n")? + "\n}\n".len();
    let second_line = text[start + 1..].lines().nth(1)?;
    let width = second_line.len() - second_line.trim_start().len();
    let quote = if text[start..end].contains('"') { '"' } else { '\'' };
    Some((start..end, Look { width, quote }))
}

#[derive(Clone, Copy, Debug)]
pub enum Edit {
    /// A unit with this number, after the one that is edited.
    AddAfter(usize),
    /// A line that many units get.
    Extend,
    SetResult(usize),
    Delete,
}

impl Edit {
    /// `None` if the text lacks that unit.
    pub fn made_in(self, text: &str, number: usize) -> Option<String> {
        let (range, look) = find(text, number)?;
        let old = &text[range.clone()];
        let last_line = old.rfind("return size")?;
        let mut end = range.end;
        let new = match self {
            Self::AddAfter(new) => {
                // A comment stays with the unit above it.
                end += text[end..]
                    .split_inclusive('\n')
                    .take_while(|it| it.starts_with('#'))
                    .map(str::len)
                    .sum::<usize>();
                text[range.start..end].to_owned() + &formatted(&unit(new), look)
            }
            Self::Extend => {
                format!("{}self.log()\n{:3$}{}", &old[..last_line], "", &old[last_line..], look.width)
            }
            Self::SetResult(value) => format!("{}, {value})\n}}\n", old.rsplit_once(", ")?.0),
            Self::Delete => String::new(),
        };
        Some([&text[..range.start], &new, &text[end..]].concat())
    }
}

/// The units of a text, whatever their order and their look.
pub fn units(text: &str) -> Vec<String> {
    let mut units =
        Vec::from_iter(formatted(&format!("{text}\n"), FIRST_LOOK).split("\n\n").map(String::from));
    units.sort();
    units
}

/// How often a unit is in force.
pub fn count(text: &str, number: usize) -> usize {
    text.matches(&format!("\nfn n{number}(")).count()
}
