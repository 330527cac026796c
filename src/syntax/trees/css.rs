//! CSS. A selector may have many rules, and a property may have a fallback above it.

use super::site::{Rules, Site, child_of_kind};
use crate::syntax::outline::List;

pub const RULES: Rules = Rules { grammar: || tree_sitter_css::LANGUAGE.into(), may_misjudge: true, visit };

fn visit(site: &mut Site) -> Option<()> {
    let node = site.node();
    match node.kind() {
        "rule_set" => site.set_unit(true),
        "import_statement" => {
            site.define_by_text();
            // A browser ignores one that follows a rule.
            if node.prev_named_sibling().is_some_and(|before| before.kind() == "rule_set") {
                site.require_order(site.parent(), List::Statements, |other| match other.kind() {
                    "import_statement" => Some(false),
                    "rule_set" => Some(true),
                    _ => None,
                });
            }
        }
        "keyframes_statement" => {
            let keyword = site.text(node.child(0)?);
            site.define(child_of_kind(node, "keyframes_name")?).as_variant(keyword);
        }
        // The grammar takes one outside of any rule.
        "declaration" if site.is_top_level() => site.refuse(),
        // Whoever writes a fallback writes both lines, so two that a merge brought together are rivals.
        "declaration" => site.define_all(&[child_of_kind(node, "property_name")?], false),
        _ => {}
    }
    None
}
