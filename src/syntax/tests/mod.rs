//! In each case both sides put their text where a template has `$`, and the merge has both.

use std::ops::Range;

use mountd::grammar::{Fault, Grammar, Grammars, OutOfTime, Piece};

use super::{Languages, fault_of_merge, line_of_fault, lines};

mod faults;
mod mending;
mod units;

fn grammar(name: &str) -> Box<dyn Grammar> {
    Languages.of(name.as_ref()).unwrap_or_else(|| panic!("{name} has no grammar"))
}

/// A way to write a text that must change no answer.
#[derive(Clone, Copy, Debug)]
enum Dress {
    Plain,
    BomAndCrlf,
    Latin1,
}

const DRESSES: [Dress; 3] = [Dress::Plain, Dress::BomAndCrlf, Dress::Latin1];

impl Dress {
    fn put_on(self, text: &str) -> Vec<u8> {
        match self {
            Self::Plain => text.into(),
            Self::BomAndCrlf => format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
            Self::Latin1 => text.chars().map(|letter| u8::try_from(letter).unwrap()).collect(),
        }
    }

    fn take_off(self, bytes: &[u8]) -> String {
        match self {
            Self::Latin1 => bytes.iter().copied().map(char::from).collect(),
            _ => str::from_utf8(bytes).unwrap().trim_start_matches('\u{feff}').replace("\r\n", "\n"),
        }
    }
}

struct Case {
    name: &'static str,
    sides: [Vec<u8>; 2],
    merged: Vec<u8>,
}

impl Case {
    /// `§` stands for a dollar sign. A second `$` is the later side's place.
    fn new(name: &'static str, template: &str, [earlier, later]: [&str; 2], dress: Dress) -> Self {
        let places =
            if template.matches('$').count() == 1 { template.replace('$', "$$") } else { template.into() };
        let with = |earlier, later| {
            dress.put_on(&places.replacen('$', earlier, 1).replacen('$', later, 1).replace('§', "$"))
        };
        let case = Self { name, sides: [with(earlier, ""), with("", later)], merged: with(earlier, later) };
        for side in &case.sides {
            assert_eq!(line_of_fault(name.as_ref(), side, None), None, "{name}: {}", dress.take_off(side));
        }
        case
    }

    fn sides(&self) -> [&[u8]; 2] {
        [&self.sides[0], &self.sides[1]]
    }

    fn fault(&self) -> Option<Fault> {
        grammar(self.name).fault(self.sides(), &self.merged).unwrap()
    }

    /// The merge after all the rearranging that there is for it.
    fn mended(mut self) -> Self {
        while let Some(pieces) = grammar(self.name).rearrange(self.sides(), &self.merged).unwrap() {
            let bytes = |piece| match piece {
                Piece::Copy(range) => self.merged[range].to_vec(),
                Piece::Marks(marks) => marks.into_bytes(),
            };
            self.merged = pieces.into_iter().flat_map(bytes).collect();
        }
        self
    }
}

/// The first and the last line, from 1.
fn line_numbers(text: &[u8], range: &Range<usize>) -> (usize, usize) {
    (lines::number(text, range.start), lines::number(text, range.end - 1))
}

#[test]
fn a_language_is_known_by_any_spelling_of_its_names() {
    for name in
        ["a/B.PY", "Cargo.lock", "x/UV.LOCK", "Pipfile", "Gemfile", ".bashrc", "a.csproj", "a.H", "a.d.ts"]
    {
        assert!(grammar(name).comment_signs().is_some(), "{name}");
    }
    for name in ["tsconfig.json", "tsconfig.build.json", ".eslintrc", "a.jsonc"] {
        assert!(grammar(name).comment_signs().is_some(), "{name}");
    }
    for name in ["package.json", "composer.lock", "a.ipynb", "Pipfile.lock"] {
        assert_eq!(grammar(name).comment_signs(), None, "{name}");
    }
    for name in ["a.txt", "README.md", "py", "a.py.orig", "Gemfile.lock", "yarn.lock", ""] {
        assert!(Languages.of(name.as_ref()).is_none(), "{name}");
    }
}

#[test]
fn the_check_afterwards_gives_lines() {
    let case = Case::new("a.py", "import os\n$", ["def f(): pass\n", "def f(x): pass\n"], Dress::BomAndCrlf);
    let fault = fault_of_merge("a.py".as_ref(), &case.sides, &case.merged).unwrap();
    assert_eq!(fault, super::Fault { line: 3, duplicate: Some("f".into()) });
    assert_eq!(line_of_fault("a.py".as_ref(), &case.merged, Some("f")), Some(3));
    assert_eq!(line_of_fault("a.py".as_ref(), &case.sides[0], Some("f")), None);
}

#[test]
fn brackets_past_the_limit_get_no_answer() {
    let deep = format!("{}{}\n", "[".repeat(6000), "]".repeat(6000));
    for (name, start) in [("a.js", ""), ("a.py", ""), ("a.json", ""), ("a.toml", "a = "), ("a.rb", "")] {
        assert_eq!(grammar(name).units(format!("{start}{deep}").as_bytes()), Err(OutOfTime), "{name}");
    }
    assert_eq!(grammar("a.yaml").units("- ".repeat(6000).as_bytes()), Err(OutOfTime));
    assert_eq!(grammar("a.js").units("a;".repeat(200_000).as_bytes()), Err(OutOfTime));
}

#[test]
fn depth_without_brackets_overflows_no_stack() {
    for (name, link, end) in [
        ("a.js", "!", "a"),
        ("a.ts", "a=>", "a"),
        ("a.js", "a=", "a"),
        ("a.js", "new ", "a"),
        ("a.js", "[']',", "a"),
        ("a.tsx", "<a>", ""),
        ("a.py", "-", "a"),
        ("a.py", "a+", "a"),
        ("a.xml", "<a>", ""),
    ] {
        let text = link.repeat(8000) + end;
        let units = grammar(name).units(text.as_bytes());
        assert!(units == Err(OutOfTime) || units.is_ok_and(|units| units.len() == 1), "{name} {link}");
    }
}
