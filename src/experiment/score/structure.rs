//! Scores TypeScript and JavaScript without running it, by how much of each feature was added.
//!
//! Regular expressions count the features, and so does a parser. The parser is not fooled by comments
//! and strings, so the two disagree where code only looks complete.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use tree_sitter::{Language, Node, Parser};
use tree_sitter_typescript::{LANGUAGE_TSX, LANGUAGE_TYPESCRIPT};

use crate::experiment::stats::Sample;
use crate::experiment::tree::Difference;

/// A larger file is generated, and can take a parser very long.
const LARGEST_SOURCE: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Feature {
    Functions,
    Types,
    Routes,
    ErrorHandling,
    Tests,
    Assertions,
}

type Counts = BTreeMap<Feature, usize>;

static PATTERNS: LazyLock<[(Feature, Regex); 6]> = LazyLock::new(|| {
    [
        (
            Feature::Functions,
            r"(?m)\bfunction\b|=>|^[ \t]*(?:(?:public|private|protected|static|async) )*\w+\(.*\{\s*$",
        ),
        (Feature::Types, r"(?m)\b(?:interface|class|enum)\s+\w+|\btype\s+\w+(?:<.*>)?\s*="),
        (Feature::Routes, r#"\.(?:get|post|put|patch|delete)\(\s*['"`]/"#),
        (Feature::ErrorHandling, r"\bthrow\b|\}\s*catch\b"),
        (Feature::Tests, r#"(?:^|[^.\w])(?:test|it)\(\s*['"`]"#),
        (Feature::Assertions, r"\b(?:assert(?:\.\w+)?|expect)\("),
    ]
    .map(|(feature, pattern)| (feature, Regex::new(pattern).expect("the pattern is valid")))
});

#[derive(Serialize, Deserialize)]
pub struct Structure {
    /// The mean over the reference's features of the fraction that was added too, each at most 1.
    pub score: Option<f64>,
    added: Counts,
    reference: Counts,
}

impl Structure {
    pub(super) fn by_regex(done: &[Difference], expected: &[Difference]) -> Self {
        Self::of(done, expected, |source, _| matched(source))
    }

    pub(super) fn by_syntax(done: &[Difference], expected: &[Difference]) -> Self {
        Self::of(done, expected, parsed)
    }

    fn of(done: &[Difference], expected: &[Difference], find: fn(&str, &Language) -> Vec<Feature>) -> Self {
        let [added, reference] = [done, expected].map(|changes| {
            let [before, after] = [0, 1].map(|side| {
                let sources =
                    changes.iter().filter_map(|change| Some((change.texts()[side], language(change.path)?)));
                count(
                    sources
                        .filter(|(text, _)| text.len() <= LARGEST_SOURCE)
                        .flat_map(|(text, language)| find(text, &language)),
                )
            });
            let gain = |(feature, now): (Feature, usize)| {
                (feature, now.saturating_sub(*before.get(&feature).unwrap_or(&0)))
            };
            after.into_iter().map(gain).filter(|&(_, gain)| gain > 0).collect::<Counts>()
        });
        let fraction = |(feature, &full): (_, &usize)| {
            added.get(feature).map_or(0.0, |&count| count.min(full) as f64 / full as f64)
        };
        Self { score: reference.iter().map(fraction).collect::<Sample>().mean(), added, reference }
    }
}

fn count(features: impl IntoIterator<Item = Feature>) -> Counts {
    let mut counts = Counts::new();
    features.into_iter().for_each(|feature| *counts.entry(feature).or_default() += 1);
    counts
}

fn language(path: &Path) -> Option<Language> {
    match path.extension()?.to_ascii_lowercase().to_str()? {
        "ts" | "mts" | "cts" => Some(LANGUAGE_TYPESCRIPT.into()),
        "tsx" | "js" | "mjs" | "cjs" | "jsx" => Some(LANGUAGE_TSX.into()),
        _ => None,
    }
}

fn matched(source: &str) -> Vec<Feature> {
    PATTERNS.iter().flat_map(|(feature, pattern)| pattern.find_iter(source).map(|_| *feature)).collect()
}

fn parsed(source: &str, language: &Language) -> Vec<Feature> {
    let mut parser = Parser::new();
    let tree = parser.set_language(language).ok().and_then(|()| parser.parse(source, None));
    let mut features = Vec::new();
    let mut pending = Vec::from_iter(tree.as_ref().map(|tree| tree.root_node()));
    while let Some(node) = pending.pop() {
        features.extend(feature_of(node, source));
        pending.extend(node.named_children(&mut node.walk()));
    }
    features
}

fn feature_of(node: Node, source: &str) -> Option<Feature> {
    match node.kind() {
        "function_declaration" | "function_expression" | "arrow_function" | "method_definition" => {
            Some(Feature::Functions)
        }
        "interface_declaration" | "class_declaration" | "enum_declaration" | "type_alias_declaration" => {
            Some(Feature::Types)
        }
        "throw_statement" | "catch_clause" => Some(Feature::ErrorHandling),
        "call_expression" => {
            let callee = source.get(node.child_by_field_name("function")?.byte_range())?;
            let first = node.child_by_field_name("arguments")?.named_child(0);
            let text = first.and_then(|first| source.get(first.byte_range())?.strip_prefix(['\'', '"', '`']));
            match (callee.rsplit_once('.').unwrap_or(("", callee)), text) {
                (("", "assert" | "expect") | ("assert", _), _) => Some(Feature::Assertions),
                (("", "test" | "it"), Some(_)) => Some(Feature::Tests),
                ((_, "get" | "post" | "put" | "patch" | "delete"), Some(path)) if path.starts_with('/') => {
                    Some(Feature::Routes)
                }
                _ => None,
            }
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::experiment::tree::tests::tree;

    const SOURCE: &str = "import { type Router } from 'express'
interface Item { id: string }
type Id = string
class Store {
  find(id: Id): Item {
    if (/x/.test('x')) {
      throw new Error(cache.get('key'))
    }
  }
}
router.get('/items', (request, response) => {})
test('finds', function () {
  try { assert.equal(1, 1) } catch { expect(1).toBe(2) }
})
";

    fn scores(done: &str, reference: &str) -> [Option<f64>; 2] {
        let starter = tree(&[("old.ts", "function kept() {}")]);
        let [done, reference] =
            [done, reference].map(|text| starter.clone().under(&tree(&[("new.ts", text)])));
        let [done, reference] = [&done, &reference].map(|tree| starter.differences(tree).collect::<Vec<_>>());
        [Structure::by_regex, Structure::by_syntax].map(|scorer| scorer(&done, &reference).score)
    }

    #[test]
    fn both_count_the_same_in_plain_code() {
        use Feature::*;
        let expected =
            [(Functions, 3), (Types, 3), (Routes, 1), (ErrorHandling, 2), (Tests, 1), (Assertions, 2)].into();
        assert_eq!(count(parsed(SOURCE, &LANGUAGE_TYPESCRIPT.into())), expected);
        assert_eq!(count(matched(&SOURCE.replace('\n', "\r\n"))), expected);
    }

    #[test]
    fn only_the_parser_sees_through_a_comment() {
        assert_eq!(scores(&format!("/*\n{SOURCE}*/"), SOURCE), [Some(1.0), Some(0.0)]);
    }

    #[test]
    fn one_feature_cannot_make_up_for_another() {
        assert_eq!(scores("class A {}\nclass B {}\nclass C {}", "class A {}\nthrow 1"), [Some(0.5); 2]);
    }

    #[test]
    fn a_reference_without_features_gives_no_score() {
        assert_eq!(scores(SOURCE, ""), [None; 2]);
    }
}
