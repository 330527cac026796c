//! Finds the paths that a file of Rust names. It knows just enough of the language for that.

use std::sync::LazyLock;

use regex::Regex;

/// The names of a path, or of a module from the crate's root.
pub type Names = Vec<String>;

/// A path in a `use`, or anywhere else in the code.
pub struct Mention {
    /// The modules of the same file in which it stands.
    pub within: Names,
    pub path: Names,
    /// The name that a `use` gives it.
    pub binds: Option<String>,
    pub is_reexport: bool,
}

/// Comments, strings and characters are matched only to be left out.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let left_out = r####"//[^\n]*|/\*.*?\*/|b?r##".*?"##|b?r#".*?"#|b?r"[^"]*"|b?"(?:\\.|[^"\\])*"|b?'(?:\\.[^']*|[^'\\])'"####;
    Regex::new(&format!(r"(?s){left_out}|[A-Za-z0-9_]+|::|\S")).unwrap()
});

pub fn mentions(code: &str) -> Vec<Mention> {
    let tokens: Vec<&str> =
        TOKEN.find_iter(code).map(|found| found.as_str()).filter(|token| is_code(token)).collect();
    let mut mentions = Vec::new();
    // For each open brace, the module that it begins.
    let mut braces: Vec<Option<String>> = Vec::new();
    let mut at = 0;
    while at < tokens.len() {
        let (before, rest) = tokens.split_at(at);
        let mut paths = Vec::new();
        at += match rest {
            ["mod", name, "{", ..] => {
                braces.push(Some(name.to_string()));
                3
            }
            ["{", ..] => {
                braces.push(None);
                1
            }
            ["}", ..] => {
                braces.pop();
                1
            }
            ["use", tree @ ..] => 1 + read_tree(tree, Names::new(), &mut paths),
            [name, "::", ..] if is_name(name) => read_tree(rest, Names::new(), &mut paths),
            _ => 1,
        };
        let is_use = rest[0] == "use";
        for (path, name) in paths {
            mentions.push(Mention {
                within: braces.iter().flatten().cloned().collect(),
                path,
                binds: if is_use { Some(name) } else { None },
                is_reexport: is_use && matches!(before, [.., "pub"] | [.., "pub", "(", _, ")"]),
            });
        }
    }
    mentions
}

fn is_code(token: &str) -> bool {
    !token.starts_with("//") && !token.starts_with("/*") && !token.contains(['"', '\''])
}

fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

/// Adds each path of `a::{b, c as d}` with the name that it gets. Returns how many tokens that took.
fn read_tree(tokens: &[&str], mut path: Names, found: &mut Vec<(Names, String)>) -> usize {
    match tokens {
        ["{", ..] => {
            let mut at = 1;
            while tokens[at] != "}" {
                at += read_tree(&tokens[at..], path.clone(), found).max(1);
                at += usize::from(tokens[at] == ",");
            }
            at + 1
        }
        [name, rest @ ..] if is_name(name) => {
            if *name != "self" || path.is_empty() {
                path.push(name.to_string());
            }
            let (binds, taken) = match rest {
                ["::", tree @ ..] => return 2 + read_tree(tree, path, found),
                ["as", alias, ..] => (alias.to_string(), 3),
                _ => (path[path.len() - 1].clone(), 1),
            };
            found.push((path, binds));
            taken
        }
        // A glob, or the `<` of generic arguments.
        _ => {
            found.push((path, "*".into()));
            0
        }
    }
}
