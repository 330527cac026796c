//! Java.

use tree_sitter::Node;

use super::site::{Rules, Site, child_of_kind, fields, members};
use crate::syntax::outline::{List, Meaning};

pub const RULES: Rules = Rules { grammar: || tree_sitter_java::LANGUAGE.into(), may_misjudge: false, visit };

fn visit(site: &mut Site) -> Option<()> {
    let node = site.node();
    // The grammar takes any statement there.
    if site.is_top_level() && (node.kind().ends_with("_statement") || node.kind() == "method_declaration") {
        site.refuse();
    }
    match node.kind() {
        "class_body" | "interface_body" | "enum_body" | "annotation_type_body" | "module_body" => {
            site.hold_units()
        }
        "enum_body_declarations" => {
            site.set_unit(false);
            site.hold_units();
        }
        "package_declaration" => site.define_by_text(),
        "import_declaration" => {
            site.require_at_top(&["package_declaration"]);
            let path = *members(node).first()?;
            let is_one_type = child_of_kind(node, "asterisk").or(child_of_kind(node, "static")).is_none();
            let name = if is_one_type { path.child_by_field_name("name")? } else { node };
            let origin = site.text(path).to_owned();
            site.define(name).in_space("type").meaning(Meaning::Import(origin));
        }
        "class_declaration"
        | "interface_declaration"
        | "enum_declaration"
        | "record_declaration"
        | "annotation_type_declaration" => {
            site.define(site.field("name")?).in_space("type");
        }
        "method_declaration" | "constructor_declaration" => {
            let types: Vec<_> =
                members(site.field("parameters")?).into_iter().map(|one| type_of(site, one)).collect();
            // The bounds tell `<T extends A> f(T)` from `<T extends B> f(T)`.
            let generics = site.field("type_parameters").map_or("", |generics| site.text(generics));
            site.define(site.field("name")?).as_variant(&format!("{generics}({})", types.join(",")));
        }
        "field_declaration" | "constant_declaration" | "local_variable_declaration" => {
            let declarators = fields(node, "declarator").into_iter();
            let names: Vec<_> = declarators.filter_map(|one| one.child_by_field_name("name")).collect();
            site.define_all(&names, !site.is_unit());
        }
        "enum_constant" | "formal_parameter" | "annotation_type_element_declaration" => {
            site.define_all(&[site.field("name")?], false);
        }
        "element_value_pair" => site.define_all(&[site.field("key")?], false),
        "formal_parameters" => {
            site.require_order(node, List::Commas, |one| Some(one.kind() == "spread_parameter"))
        }
        "annotation" | "marker_annotation" if site.parent().kind() == "modifiers" => site.define_by_text(),
        "switch_block_statement_group" | "switch_rule" => site.share_scope(),
        "switch_label" if child_of_kind(node, "guard").is_none() => {
            for value in members(node) {
                site.define_case(value);
            }
        }
        _ => {}
    }
    None
}

fn type_of(site: &Site, parameter: Node) -> String {
    let parts = members(parameter).into_iter();
    let mut parts: Vec<_> = parts.filter(|part| part.kind() != "modifiers").collect();
    parts.retain(|&part| {
        Some(part) != parameter.child_by_field_name("name") && part.kind() != "variable_declarator"
    });
    let dots = if parameter.kind() == "spread_parameter" { "[]" } else { "" };
    parts.into_iter().map(|part| site.text(part)).chain([dots]).collect()
}
