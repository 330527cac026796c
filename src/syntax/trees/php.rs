//! PHP.

use tree_sitter::Node;

use super::site::{Rules, Site, child_of_kind, members, members_of_kind};
use crate::syntax::outline::{List, Meaning, Rank};

pub const RULES: Rules =
    Rules { grammar: || tree_sitter_php::LANGUAGE_PHP.into(), may_misjudge: false, visit };

fn visit(site: &mut Site) -> Option<()> {
    let node = site.node();
    match node.kind() {
        // A comment of PHP's would be printed there.
        "text" | "text_interpolation" | "php_tag" => site.set_unit(false),
        "declaration_list" | "enum_declaration_list" => site.hold_units(),
        "compound_statement" if site.parent().kind() == "namespace_definition" => site.hold_units(),
        "namespace_definition" if site.field("body").is_none() => site.begin_section(),
        "class_declaration" | "interface_declaration" | "trait_declaration" | "enum_declaration" => {
            site.define(site.field("name")?).in_space("type");
        }
        "function_definition" | "method_declaration" => {
            site.set_unit(true);
            site.define(site.field("name")?).in_space("function");
        }
        "property_declaration" | "const_declaration" => {
            let elements = members(node).into_iter().filter(|part| part.kind().ends_with("_element"));
            let names: Vec<_> = elements.filter_map(|element| element.named_child(0)).collect();
            site.define_all(&names, false);
        }
        "enum_case"
        | "simple_parameter"
        | "variadic_parameter"
        | "property_promotion_parameter"
        | "argument" => {
            site.define_all(&[site.field("name")?], false);
        }
        "formal_parameters" => site.require_order(node, List::Commas, |parameter| Some(rank(parameter))),
        "namespace_use_declaration" => define_imports(site),
        "use_declaration" | "attribute_group" => site.define_by_text(),
        "array_element_initializer" if child_of_kind(node, "=>").is_some() => {
            let key = node.named_child(0)?;
            if matches!(
                key.kind(),
                "string" | "encapsed_string" | "integer" | "class_constant_access_expression"
            ) {
                site.define(key);
            }
        }
        _ => {}
    }
    None
}

fn rank(parameter: Node) -> Rank {
    if parameter.kind() == "variadic_parameter" {
        Rank::Rest
    } else if parameter.child_by_field_name("default_value").is_some() {
        Rank::Optional
    } else {
        Rank::Required
    }
}

fn define_imports(site: &mut Site) {
    let node = site.node();
    let prefix =
        child_of_kind(node, "namespace_name").map_or(String::new(), |name| format!("{}\\", site.text(name)));
    let clauses = members_of_kind(site.field("body").unwrap_or(node), "namespace_use_clause");
    for &clause in &clauses {
        let Some(path) = clause.named_child(0) else { continue };
        let name = clause.child_by_field_name("alias").or(members(path).pop()).unwrap_or(path);
        let word = clause.child_by_field_name("type").or(site.field("type"));
        let space = match word.map(|word| site.text(word)) {
            Some("function") => "function",
            Some(_) => "",
            None => "type",
        };
        let part = if clauses.len() == 1 { site.extent() } else { clause.byte_range() };
        let origin = format!("{prefix}{}", site.text(path).trim_start_matches('\\'));
        site.define_part(name.byte_range(), part).in_space(space).meaning(Meaning::Import(origin));
    }
}
