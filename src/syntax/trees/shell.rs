//! Shell scripts. Only functions are definitions: a variable gets one value after another.

use super::site::{Rules, Site};

pub const RULES: Rules = Rules { grammar: || tree_sitter_bash::LANGUAGE.into(), may_misjudge: false, visit };

/// The grammar takes such a word for a command if it closes nothing.
const CLOSERS: [&str; 8] = ["fi", "done", "esac", "then", "else", "elif", "do", "}"];

fn visit(site: &mut Site) -> Option<()> {
    match site.node().kind() {
        "function_definition" => {
            site.set_unit(true);
            site.define(site.field("name")?);
        }
        "command_name" if CLOSERS.contains(&site.text(site.node())) => site.refuse(),
        _ => {}
    }
    None
}
