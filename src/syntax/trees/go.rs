//! Go.

use super::site::{Rules, Site, fields, members};
use crate::syntax::outline::{List, Meaning};

pub const RULES: Rules = Rules { grammar: || tree_sitter_go::LANGUAGE.into(), may_misjudge: false, visit };

fn visit(site: &mut Site) -> Option<()> {
    let node = site.node();
    // The grammar takes any statement there.
    let is_statement = node.kind().ends_with("_statement") || node.kind() == "short_var_declaration";
    if is_statement && site.is_top_level() {
        site.refuse();
    }
    match node.kind() {
        "package_clause" => site.define_by_text(),
        "import_declaration" => {
            site.wrap();
            site.require_at_top(&["package_clause"]);
        }
        "type_declaration" | "const_declaration" | "var_declaration" | "var_spec_list"
        | "import_spec_list" => {
            site.wrap();
            if site.is_unit() {
                site.hold_units();
            }
        }
        "field_declaration_list" | "interface_type" => site.hold_units(),
        "import_spec" => {
            let origin = site.text(node).to_owned();
            let alias = site.field("name").map_or("", |alias| site.text(alias));
            site.define(site.field("path")?).as_variant(alias).meaning(Meaning::Import(origin));
        }
        "function_declaration" if site.text(site.field("name")?) != "init" => {
            site.define_all(&[site.field("name")?], false);
        }
        "method_declaration" => {
            let receiver = members(site.field("receiver")?).first()?.child_by_field_name("type")?;
            let receiver = format!("({})", site.text(receiver).trim_start_matches('*'));
            site.define(site.field("name")?).as_variant(&receiver);
        }
        "type_spec" | "type_alias" | "field_declaration" | "method_elem" | "parameter_declaration" => {
            site.define_all(&fields(node, "name"), false);
        }
        "const_spec" | "var_spec" => site.define_all(&fields(node, "name"), !site.is_unit()),
        // `:=` needs one new name, so only a single one is sure to be wrong.
        "short_var_declaration" => {
            if let [name] = members(site.field("left")?)[..] {
                site.define_all(&[name], true);
            }
        }
        "parameter_list" => {
            site.require_order(node, List::Commas, |one| {
                Some(one.kind() == "variadic_parameter_declaration")
            });
        }
        "keyed_element" => {
            let key = site.field("key")?;
            if key.named_child(0)?.kind() != "call_expression" {
                site.define(key);
            }
        }
        "expression_case" if site.parent().child_by_field_name("value").is_some() => {
            for value in members(site.field("value")?) {
                site.define_case(value);
            }
        }
        _ => {}
    }
    None
}
