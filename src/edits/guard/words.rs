//! The words after a git command, as git's own parser reads them.

use std::ffi::OsString;

/// git takes any start of a long option that is not ambiguous.
const SHORTEST_ABBREVIATION: usize = 4;

#[derive(Default)]
pub struct Words {
    /// Each as `-x` or `--name`, without its value.
    options: Vec<String>,
    pub operands: Vec<OsString>,
    /// What follows `--`, if that is there.
    pub after_dashes: Option<Vec<OsString>>,
}

impl Words {
    /// `with_value` lists the options that take one.
    pub fn parse(words: &[OsString], with_value: &str) -> Self {
        let takes_value = |option: &str| with_value.split(' ').any(|known| known == option);
        let mut parsed = Self::default();
        let mut rest = words.iter();
        while let Some(word) = rest.next() {
            let text = word.to_string_lossy();
            let mut lacks_value = false;
            if text == "--" {
                parsed.after_dashes = Some(rest.by_ref().cloned().collect());
            } else if text.starts_with("--") {
                lacks_value = takes_value(&text);
                parsed.options.push(text.split('=').next().unwrap_or_default().into());
            } else if let Some(letters) = text.strip_prefix('-').filter(|letters| !letters.is_empty()) {
                for (at, letter) in letters.char_indices() {
                    let option = format!("-{letter}");
                    let ends_cluster = takes_value(&option);
                    parsed.options.push(option);
                    if ends_cluster {
                        lacks_value = at + letter.len_utf8() == letters.len();
                        break;
                    }
                }
            } else {
                parsed.operands.push(word.clone());
            }
            if lacks_value {
                rest.next();
            }
        }
        parsed
    }

    /// Whether it has any of the listed options.
    pub fn has(&self, options: &str) -> bool {
        let is_spelt = |wanted: &str, given: &str| {
            wanted == given || (given.len() >= SHORTEST_ABBREVIATION && wanted.starts_with(given))
        };
        options.split(' ').any(|wanted| self.options.iter().any(|given| is_spelt(wanted, given)))
    }

    /// The operands from one on, and all that follows `--`.
    pub fn paths_from(&self, first: usize) -> Vec<OsString> {
        self.operands.iter().skip(first).chain(self.after_dashes.iter().flatten()).cloned().collect()
    }
}
