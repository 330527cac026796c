//! Kotlin.

use tree_sitter::Node;

use super::site::{Rules, Site, child_of_kind, members, members_of_kind};
use crate::syntax::outline::Meaning;

pub const RULES: Rules =
    Rules { grammar: || tree_sitter_kotlin_ng::LANGUAGE.into(), may_misjudge: true, visit };

fn visit(site: &mut Site) -> Option<()> {
    let node = site.node();
    match node.kind() {
        "class_body" | "enum_class_body" => site.hold_units(),
        // The grammar takes some annotations of a declaration for a statement of their own.
        "annotated_expression" if site.is_top_level() => site.decorate_next(),
        "import" => {
            // Functions of one name may come from several packages.
            let origin = site.text(node).trim_end_matches(';');
            let start = node.start_byte();
            site.define_part(start..start + origin.len(), site.extent())
                .meaning(Meaning::Import(String::new()));
        }
        "class_declaration" | "object_declaration" => {
            site.define(site.field("name")?).in_space("type");
        }
        "type_alias" => {
            site.define(site.field("type")?).in_space("type");
        }
        "function_declaration" => {
            site.set_unit(true);
            let name = site.field("name")?;
            let variant = format!("{}{}", receiver(site, name), parameter_types(site)?);
            site.define(name).as_variant(&variant);
        }
        "secondary_constructor" => {
            let variant = parameter_types(site)?;
            site.define(child_of_kind(node, "constructor")?).as_variant(&variant);
        }
        "property_declaration" => {
            let variable = child_of_kind(node, "variable_declaration")?;
            let name = child_of_kind(variable, "identifier").filter(|&name| site.text(name) != "_")?;
            let receiver = receiver(site, variable);
            let is_step = !site.is_unit();
            let definition = site.define(name).as_variant(&receiver);
            if is_step {
                definition.meaning(Meaning::Unknown);
            }
        }
        "enum_entry" | "class_parameter" => site.define_all(&[child_of_kind(node, "identifier")?], false),
        "parameter" if site.parent().kind() == "function_value_parameters" => define_parameter(site)?,
        "value_argument" if child_of_kind(node, "=").is_some() => {
            site.define_all(&[node.named_child(0)?], false)
        }
        "annotation" if site.parent().kind() == "modifiers" => site.define_by_text(),
        _ => {}
    }
    None
}

/// Its modifiers and its default are its siblings in the tree.
fn define_parameter(site: &mut Site) -> Option<()> {
    let node = site.node();
    let modifiers = node.prev_sibling().filter(|before| before.kind() == "parameter_modifiers");
    let default =
        node.next_sibling().filter(|after| after.kind() == "=").and_then(|sign| sign.next_sibling());
    let whole = modifiers.unwrap_or(node).start_byte()..default.unwrap_or(node).end_byte();
    site.define_part(child_of_kind(node, "identifier")?.byte_range(), whole);
    Some(())
}

/// The type parameters and the receiver, which stand before the name. And `@JvmName` allows what looks alike.
fn receiver(site: &Site, name: Node) -> String {
    let before = members(site.node()).into_iter().take_while(|&part| part != name);
    let parts = before.filter(|&part| part.kind() != "modifiers" || site.text(part).contains("@JvmName"));
    parts.map(|part| format!("<{}>", site.text(part))).collect()
}

fn parameter_types(site: &Site) -> Option<String> {
    let list = child_of_kind(site.node(), "function_value_parameters")?;
    let type_of = |parameter: Node| {
        let is_variadic =
            parameter.prev_sibling().is_some_and(|before| site.text(before).ends_with("vararg"));
        let written = site.text(parameter).split_once(':').map_or("", |(_, written)| written);
        format!("{written}{}", if is_variadic { "..." } else { "" })
    };
    let types: Vec<_> = members_of_kind(list, "parameter").into_iter().map(type_of).collect();
    Some(format!("({})", types.join(",")))
}
