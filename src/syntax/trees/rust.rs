//! Rust.

use std::ops::Range;

use tree_sitter::Node;

use super::site::{Rules, Site, child_of_kind, members};
use crate::syntax::lines;
use crate::syntax::outline::{List, Meaning};

pub const RULES: Rules = Rules { grammar: || tree_sitter_rust::LANGUAGE.into(), may_misjudge: false, visit };

fn visit(site: &mut Site) -> Option<()> {
    let node = site.node();
    if node.is_extra() {
        return None;
    }
    if node.kind() == "attribute_item" {
        site.decorate_next();
        if node.next_named_sibling().is_none() {
            site.refuse();
        }
        return None;
    }
    define_attributes(site);
    match node.kind() {
        "declaration_list" => {
            site.hold_units();
            site.share_scope();
        }
        "field_declaration_list" | "enum_variant_list" => site.hold_units(),
        "function_item" | "function_signature_item" => {
            site.set_unit(true);
            define(site, site.field("name")?, "");
        }
        "const_item" | "static_item" | "enum_variant" | "field_declaration" => {
            define(site, site.field("name")?, "")
        }
        "struct_item" | "enum_item" | "union_item" | "trait_item" | "type_item" | "associated_type"
        | "mod_item" => {
            define(site, site.field("name")?, "type");
        }
        "impl_item" => {
            let body = site.field("body")?.start_byte();
            if site.field("trait").is_some() {
                let header = lines::trimmed(site.whole_text().as_bytes(), node.start_byte()..body);
                let conditions = conditions(site);
                site.define_part(header, site.extent()).as_variant(&conditions);
            } else {
                site.reopen(site.slice(site.extent().start..body));
            }
        }
        "field_initializer" => define(site, site.field("field")?, ""),
        "shorthand_field_initializer" => define(site, child_of_kind(node, "identifier")?, ""),
        "field_initializer_list" => {
            site.require_order(node, List::Commas, |field| Some(field.kind() == "base_field_initializer"));
        }
        "parameter" => define(site, site.field("pattern").filter(|name| name.kind() == "identifier")?, ""),
        "use_declaration" => define_imports(site, site.field("argument")?),
        // The grammar takes statements wherever it takes items.
        "let_declaration" | "expression_statement"
            if site.is_unit() && node.named_child(0)?.kind() != "macro_invocation" =>
        {
            site.refuse();
        }
        _ => {}
    }
    None
}

/// An item may be defined once for each configuration.
fn conditions(site: &Site) -> String {
    let attributes = site.decorators().into_iter().map(|attribute| site.text(attribute));
    attributes.filter(|attribute| attribute.starts_with("#[cfg")).collect()
}

fn define(site: &mut Site, name: Node, space: &'static str) {
    // Such a field has its attributes within it.
    if site.text(name) != "_" && child_of_kind(site.node(), "attribute_item").is_none() {
        let conditions = conditions(site);
        site.define(name).in_space(space).as_variant(&conditions);
    }
}

fn define_attributes(site: &mut Site) {
    for attribute in site.decorators() {
        let text = site.text(attribute);
        let whole = attribute.byte_range();
        if let Some(traits) = text.strip_prefix("#[derive(").and_then(|rest| rest.strip_suffix(")]")) {
            define_derived(site, traits, whole);
        } else if !text.starts_with("#[doc") {
            site.define_within(whole.clone(), whole).in_space("attribute");
        }
    }
}

fn define_derived(site: &mut Site, traits: &str, attribute: Range<usize>) {
    let mut start = attribute.start + "#[derive(".len();
    for one in traits.split(',') {
        let name = lines::trimmed(site.whole_text().as_bytes(), start..start + one.len());
        start += one.len() + 1;
        let part = if traits.contains(',') { name.clone() } else { attribute.clone() };
        if !name.is_empty() {
            site.define_within(name.clone(), part).in_space("derive").meaning(Meaning::Text(name));
        }
    }
}

fn define_imports<'t>(site: &mut Site<'t>, argument: Node<'t>) {
    let conditions = conditions(site);
    let visibility = child_of_kind(site.node(), "visibility_modifier").map_or("", |word| site.text(word));
    // Each tree comes with the path to it, and with what has to go if it goes.
    let mut pending = vec![(argument, String::new(), site.extent())];
    while let Some((tree, path, part)) = pending.pop() {
        let field = |name| tree.child_by_field_name(name);
        let list = if tree.kind() == "use_list" { Some(tree) } else { field("list") };
        if let Some(list) = list {
            let path = field("path").map_or(path.clone(), |more| format!("{path}{}::", site.text(more)));
            let trees = members(list);
            for &inner in &trees {
                let part = if trees.len() == 1 { part.clone() } else { inner.byte_range() };
                pending.push((inner, path.clone(), part));
            }
            continue;
        }
        let name = field("alias").or(field("name")).unwrap_or(tree);
        let origin = format!("{path}{}", site.text(tree));
        let is_nameless = matches!(site.text(name), "_" | "self") || tree.kind() == "use_wildcard";
        // One word in lower case may be a module, a function and a macro at once.
        let space = if site.text(name).starts_with(char::is_uppercase) { "type" } else { "use" };
        let definition = site.define_part(name.byte_range(), part).in_space(space).as_variant(&conditions);
        if is_nameless {
            definition.as_variant(&origin);
        }
        definition.meaning(Meaning::Import(format!("{visibility} {origin}")));
    }
}
