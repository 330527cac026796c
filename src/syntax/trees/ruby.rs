//! Ruby. Classes and modules may be opened again, so only what lies in one body must be unique.

use super::site::{Rules, Site, members};
use crate::syntax::outline::{List, Rank};

pub const RULES: Rules = Rules { grammar: || tree_sitter_ruby::LANGUAGE.into(), may_misjudge: false, visit };

/// Calls that say nothing more the second time.
const DECLARATIONS: [&str; 5] = ["require", "require_relative", "include", "extend", "attr_reader"];

fn visit(site: &mut Site) -> Option<()> {
    let node = site.node();
    match node.kind() {
        "body_statement" if matches!(site.parent().kind(), "class" | "module" | "singleton_class") => {
            site.hold_units();
        }
        "heredoc_body" => site.continue_units(),
        "method" => {
            site.set_unit(true);
            site.define(site.field("name")?).in_space("method");
        }
        "singleton_method" => {
            site.set_unit(true);
            let object = format!("({})", site.text(site.field("object")?));
            site.define(site.field("name")?).in_space("method").as_variant(&object);
        }
        // What follows may wrap the method that has got a second name.
        "alias" | "undef" => site.begin_section(),
        "assignment" => {
            site.define_all(&[site.field("left").filter(|left| left.kind() == "constant")?], false)
        }
        "call" => visit_call(site)?,
        "pair" => {
            let key = site.field("key")?;
            if matches!(key.kind(), "hash_key_symbol" | "simple_symbol" | "string" | "integer") {
                site.define(key);
            }
        }
        "method_parameters" => {
            for parameter in members(node) {
                let name = parameter.child_by_field_name("name").unwrap_or(parameter);
                if !site.text(name).starts_with('_') {
                    site.define_within(name.byte_range(), parameter.byte_range());
                }
            }
            site.require_order(node, List::Commas, |parameter| match parameter.kind() {
                "identifier" => Some(Rank::Required),
                "optional_parameter" => Some(Rank::Optional),
                "splat_parameter" => Some(Rank::Rest),
                "keyword_parameter" => Some(Rank::Keyword),
                "hash_splat_parameter" => Some(Rank::KeywordRest),
                "block_parameter" => Some(Rank::Block),
                _ => None,
            });
        }
        // The grammar takes a keyword that closes nothing for a name.
        "identifier" if site.text(node) == "end" && site.is_unit() => site.refuse(),
        _ => {}
    }
    None
}

fn visit_call(site: &mut Site) -> Option<()> {
    let first = *members(site.field("arguments")?).first()?;
    let method = site.text(site.field("method")?);
    if site.field("block").is_some() {
        // As in `it "works" do`, which defines a test in all but syntax.
        if first.kind() == "string" && matches!(method, "it" | "test" | "describe" | "context") {
            site.set_unit(true);
        }
    } else if matches!(method, "alias_method" | "remove_method" | "undef_method") {
        site.begin_section();
    } else if site.is_unit() && method == "gem" {
        site.define(first).in_space("gem");
    } else if site.is_unit() && DECLARATIONS.contains(&method) {
        site.define_by_text();
    }
    Some(())
}
