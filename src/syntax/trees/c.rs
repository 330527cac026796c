//! C and C++, as they stand before the preprocessor. Each branch of an `#if` is a scope of its own.

use tree_sitter::Node;

use super::site::{Rules, Site, child_of_kind, fields, members};
use crate::syntax::outline::{List, Meaning, Rank};

pub const C: Rules = Rules { grammar: || tree_sitter_c::LANGUAGE.into(), may_misjudge: true, visit: visit_c };
pub const CPP: Rules = Rules { grammar: || tree_sitter_cpp::LANGUAGE.into(), may_misjudge: true, visit };

/// C has no overloads.
fn visit_c(site: &mut Site) -> Option<()> {
    if site.node().kind() != "function_definition" {
        return visit(site);
    }
    let (name, _) = declared(site.field("declarator")?)?;
    if !is_macro(site.text(name)) {
        site.define(name);
    }
    None
}

fn visit(site: &mut Site) -> Option<()> {
    let node = site.node();
    // The condition of an `#if` is no unit, and a label of access changes what follows it.
    if site.parent().kind().starts_with("preproc_")
        && node.start_position().row == site.parent().start_position().row
    {
        site.set_unit(false);
    }
    match node.kind() {
        "declaration_list" | "field_declaration_list" | "enumerator_list" => site.hold_units(),
        "preproc_if" | "preproc_ifdef" | "preproc_else" | "preproc_elif" | "preproc_elifdef"
            if site.is_unit() =>
        {
            site.hold_units();
        }
        "template_declaration" => site.wrap(),
        "function_definition" => define_function(site, site.field("declarator")?)?,
        "struct_specifier" | "class_specifier" | "union_specifier" | "enum_specifier" => {
            site.field("body")?;
            site.define(site.field("name")?).in_space("type").meaning(Meaning::Unknown);
        }
        "enumerator" => site.define_all(&[site.field("name")?], false),
        "field_declaration" | "declaration" => define_variables(site)?,
        "parameter_declaration" | "optional_parameter_declaration" => {
            site.define_all(&[declared(site.field("declarator")?)?.0], false);
        }
        "parameter_list" => site.require_order(node, List::Commas, |one| match one.kind() {
            "parameter_declaration" => Some(Rank::Required),
            "optional_parameter_declaration" => Some(Rank::Optional),
            _ => None,
        }),
        "preproc_def" | "preproc_function_def" => {
            let name = site.field("name")?;
            let undefined = format!("undef {}", site.text(name));
            if !site.whole_text().contains(&undefined) {
                site.define_part(name.byte_range(), without_line_end(site)).in_space("macro");
            }
        }
        // Other files are included again on purpose, and so is one that a macro has set up anew.
        "preproc_include" if site.is_unit() => {
            let path = site.field("path")?;
            let is_header = path.kind() == "system_lib_string" || site.text(path).contains(".h");
            if is_header && !site.whole_text().contains("#undef") {
                site.define_part(path.byte_range(), without_line_end(site));
            }
        }
        "case_statement" => {
            site.define_case(site.field("value")?);
        }
        // The grammar takes these outside of a function too.
        "return_statement" | "if_statement" | "for_statement" | "while_statement" if site.is_unit() => {
            site.refuse()
        }
        _ => {}
    }
    None
}

fn without_line_end(site: &Site) -> std::ops::Range<usize> {
    let start = site.node().start_byte();
    start..start + site.text(site.node()).trim_end().len()
}

/// `TEST(a, b) { }` looks like a function, and defines another each time.
fn is_macro(name: &str) -> bool {
    !name.contains(char::is_lowercase)
}

/// The name in a declarator, and the declarator of the function if it is that of one.
fn declared(mut declarator: Node<'_>) -> Option<(Node<'_>, Option<Node<'_>>)> {
    let mut function = None;
    while declarator.kind().ends_with("_declarator") {
        if declarator.kind() == "function_declarator" {
            function = Some(declarator);
        }
        let inner = declarator.child_by_field_name("declarator");
        declarator = inner.or(members(declarator).pop())?;
    }
    Some((declarator, function))
}

fn define_function(site: &mut Site, declarator: Node) -> Option<()> {
    let (name, function) = declared(declarator)?;
    let function = function?;
    let list = function.child_by_field_name("parameters")?;
    let types: Vec<_> = members(list).into_iter().map(|parameter| type_of(site, parameter)).collect();
    let qualifiers = site.slice(list.end_byte()..function.end_byte()).replace("override", "");
    // Templates may differ in anything before the name.
    let is_template = site.parent().kind() == "template_declaration";
    let header = if is_template { site.slice(site.extent().start..name.start_byte()) } else { "" };
    if !is_macro(site.text(name)) {
        site.define(name).as_variant(&format!("({}){qualifiers}{header}", types.join(",")));
    }
    Some(())
}

fn type_of(site: &Site, parameter: Node) -> String {
    let declarator = parameter.child_by_field_name("declarator");
    let end = declarator.unwrap_or(parameter).end_byte();
    match declarator.and_then(declared) {
        Some((name, _)) if name.kind() == "identifier" => {
            [site.slice(parameter.start_byte()..name.start_byte()), site.slice(name.end_byte()..end)].concat()
        }
        _ => site.slice(parameter.start_byte()..end).to_owned(),
    }
}

/// Outside of a class or a function, what has no value may be declared again.
fn define_variables(site: &mut Site) -> Option<()> {
    let node = site.node();
    let is_member = site.parent().kind() == "field_declaration_list";
    let is_step = site.parent().kind() == "compound_statement";
    let mut names = Vec::new();
    for declarator in fields(node, "declarator") {
        let (name, function) = declared(declarator)?;
        let is_extern =
            child_of_kind(node, "storage_class_specifier").is_some_and(|word| site.text(word) == "extern");
        if function.is_some() && is_member {
            define_function(site, declarator);
        } else if function.is_none()
            && (is_member || (is_step && !is_extern) || declarator.kind() == "init_declarator")
        {
            names.push(name);
        }
    }
    // A macro after the name, as in `int a GUARDED;`, is taken for the name.
    if !node.has_error() {
        site.define_all(&names, !site.is_unit());
    }
    Some(())
}
