//! C#.

use tree_sitter::Node;

use super::site::{Rules, Site, child_of_kind, fields, members, members_of_kind};
use crate::syntax::outline::{List, Rank};

pub const RULES: Rules =
    Rules { grammar: || tree_sitter_c_sharp::LANGUAGE.into(), may_misjudge: false, visit };

fn visit(site: &mut Site) -> Option<()> {
    let node = site.node();
    match node.kind() {
        "declaration_list" | "enum_member_declaration_list" => site.hold_units(),
        "file_scoped_namespace_declaration" => {
            site.set_unit(false);
            site.hold_units();
        }
        "local_function_statement" => site.set_unit(true),
        "switch_section" | "global_statement" => site.share_scope(),
        "preproc_if" => site.open_condition(),
        "preproc_endif" => site.close_condition(),
        _ => {}
    }
    if site.is_conditional() { None } else { define(site) }
}

fn define(site: &mut Site) -> Option<()> {
    let node = site.node();
    match node.kind() {
        "using_directive" | "attribute_list" => site.define_by_text(),
        "class_declaration"
        | "struct_declaration"
        | "interface_declaration"
        | "record_declaration"
        | "enum_declaration"
        | "delegate_declaration" => define_member(site, "")?,
        "method_declaration" | "local_function_statement" => define_member(site, &parameter_types(site)?)?,
        "constructor_declaration" if !has_modifier(site, "static") => {
            define_member(site, &parameter_types(site)?)?
        }
        "property_declaration" | "event_declaration" | "enum_member_declaration" => define_member(site, "")?,
        "field_declaration" | "event_field_declaration" | "local_declaration_statement" => {
            let declarators =
                members_of_kind(child_of_kind(node, "variable_declaration")?, "variable_declarator");
            let names: Vec<_> =
                declarators.iter().filter_map(|one| one.child_by_field_name("name")).collect();
            site.define_all(&names, !site.is_unit());
        }
        "parameter" | "argument" => site.define_all(&[site.field("name")?], false),
        "assignment_expression" if site.parent().kind() == "initializer_expression" => {
            site.define_all(&[site.field("left").filter(|left| left.kind() == "identifier")?], false);
        }
        "parameter_list" => {
            let rank =
                |one: Node| if child_of_kind(one, "=").is_some() { Rank::Optional } else { Rank::Required };
            // The grammar has no node for `params`, so one that follows it can only be refused.
            site.require_order(node, List::Commas, |one| (one.kind() == "parameter").then_some(rank(one)));
            if site.field("name").is_some_and(|rest| Some(&rest) != members(node).last()) {
                site.refuse();
            }
        }
        "constant_pattern"
            if site.parent().kind() == "switch_section"
                && child_of_kind(site.parent(), "when_clause").is_none() =>
        {
            site.define_case(node);
        }
        _ => {}
    }
    None
}

fn has_modifier(site: &Site, word: &str) -> bool {
    members_of_kind(site.node(), "modifier").into_iter().any(|modifier| site.text(modifier) == word)
}

fn define_member(site: &mut Site, parameters: &str) -> Option<()> {
    if has_modifier(site, "partial") {
        return None;
    }
    let part = |kind| child_of_kind(site.node(), kind);
    let interface = part("explicit_interface_specifier").map_or("", |interface| site.text(interface));
    let generics =
        part("type_parameter_list").map_or(String::new(), |list| format!("`{}", members(list).len()));
    site.define(site.field("name")?).as_variant(&format!("{generics}{parameters}{interface}"));
    Some(())
}

fn parameter_types(site: &Site) -> Option<String> {
    let list = site.field("parameters")?;
    let type_of = |parameter: Node| -> String {
        let parts = members_of_kind(parameter, "modifier").into_iter().chain(fields(parameter, "type"));
        parts.map(|part| site.text(part)).collect()
    };
    let mut types: Vec<_> = members_of_kind(list, "parameter").into_iter().map(type_of).collect();
    types.extend(fields(list, "type").into_iter().map(|rest| site.text(rest).to_owned()));
    Some(format!("({})", types.join(",")))
}
