//! Which nodes of each language define a name that must be unique in its scope.

use tree_sitter::Node;

use super::language::Language::{self, Go, JavaScript, Json, Python, Rust, Tsx, TypeScript};

/// Nodes that only group definitions, and are no scope of their own.
const WRAPPERS: &str = "export_statement export_clause lexical_declaration import_statement import_clause named_imports \
    decorated_definition expression_statement use_declaration scoped_use_list use_list \
    type_declaration const_declaration var_declaration var_spec_list import_declaration import_spec_list";
/// Python decorators under which a name is meant to be defined again.
const REDEFINERS: [&str; 5] = ["overload", ".setter", ".getter", ".deleter", ".register"];

#[derive(PartialEq, Eq, Hash)]
pub struct Definition<'a> {
    pub name: &'a str,
    /// Equal names in different spaces do not clash, such as a type and a value.
    space: String,
}

pub fn is_wrapper(node: Node) -> bool {
    WRAPPERS.split_ascii_whitespace().any(|kind| kind == node.kind())
}

impl Language {
    pub fn definition<'a>(
        self,
        node: Node,
        parent: Node,
        scope: Node,
        text: &'a str,
    ) -> Option<Definition<'a>> {
        let source = |node: Node| text.get(node.byte_range()).unwrap_or_default();
        let field = |name| node.child_by_field_name(name);
        let has = |kind: &str| node.children(&mut node.walk()).any(|child| child.kind() == kind);
        let (name, space) = match (self, node.kind()) {
            (Json | JavaScript | TypeScript | Tsx | Python, "pair") => (field("key")?, ""),
            (JavaScript | TypeScript | Tsx, kind) => match kind {
                "function_declaration"
                | "generator_function_declaration"
                | "class_declaration"
                | "abstract_class_declaration"
                | "enum_declaration"
                | "property_signature"
                | "enum_assignment" => (field("name")?, ""),
                "variable_declarator" if parent.kind() == "lexical_declaration" => (field("name")?, ""),
                "type_alias_declaration" | "interface_declaration" => (field("name")?, "type"),
                "method_definition" | "field_definition" | "public_field_definition" => {
                    let space = ["static", "get", "set"].into_iter().filter(|kind| has(kind)).collect();
                    return Some(Definition { name: source(field("name").or(field("property"))?), space });
                }
                "import_specifier" => (field("alias").or(field("name"))?, ""),
                "export_specifier" => (field("alias").or(field("name"))?, "export"),
                "export_statement" => (
                    node.child(1).filter(|word| word.kind() == "default" && !has("function_signature"))?,
                    "",
                ),
                "namespace_import" => (node.named_child(0)?, ""),
                "required_parameter" | "optional_parameter" => (field("pattern")?, ""),
                "shorthand_property_identifier" | "shorthand_property_identifier_pattern" => (node, ""),
                "identifier" if matches!(parent.kind(), "import_clause" | "formal_parameters") => (node, ""),
                "property_identifier" if parent.kind() == "enum_body" => (node, ""),
                _ => return None,
            },
            (Python, "function_definition" | "class_definition") => {
                let is_decorated = parent.kind() == "decorated_definition";
                let decorators = text.get(parent.start_byte()..node.start_byte()).unwrap_or_default();
                if is_decorated && REDEFINERS.iter().any(|mark| decorators.contains(mark)) {
                    return None;
                }
                (field("name")?, "")
            }
            // In a function, assigning twice is ordinary.
            (Python, "assignment")
                if scope.kind() == "module" || scope.parent()?.kind() == "class_definition" =>
            {
                (field("left").filter(|left| left.kind() == "identifier")?, "")
            }
            (Python, "keyword_argument" | "default_parameter" | "typed_default_parameter") => {
                (field("name")?, "")
            }
            (Python, "typed_parameter") => (node.named_child(0)?, ""),
            (Python, "identifier") if parent.kind() == "parameters" => (node, ""),
            (Rust, kind) => {
                let found = match kind {
                    "function_item"
                    | "function_signature_item"
                    | "const_item"
                    | "static_item"
                    | "enum_variant"
                    | "field_declaration" => (field("name")?, ""),
                    "struct_item" | "enum_item" | "union_item" | "trait_item" | "type_item" | "mod_item" => {
                        (field("name")?, "type")
                    }
                    "field_initializer" => (field("field")?, ""),
                    "parameter" => (field("pattern")?, ""),
                    "scoped_identifier" if matches!(parent.kind(), "use_declaration" | "use_list") => {
                        (field("name")?, "use")
                    }
                    "identifier" if parent.kind() == "use_list" => (node, "use"),
                    _ => return None,
                };
                let item = if found.1 == "use" { parent } else { node };
                let above = std::iter::successors(item.prev_named_sibling(), Node::prev_named_sibling);
                let mut attributes =
                    above.take_while(|node| node.kind() == "attribute_item" || node.is_extra());
                // It may be defined once for each configuration.
                if attributes.any(|attribute| source(attribute).starts_with("#[cfg(")) {
                    return None;
                }
                found
            }
            (Go, "function_declaration") => (field("name").filter(|&name| source(name) != "init")?, ""),
            (
                Go,
                "type_spec"
                | "type_alias"
                | "const_spec"
                | "var_spec"
                | "field_declaration"
                | "method_elem"
                | "parameter_declaration",
            ) => (field("name")?, ""),
            (Go, "method_declaration") => {
                let receiver = field("receiver")?.named_child(0)?.child_by_field_name("type")?;
                (field("name")?, source(receiver).trim_start_matches('*'))
            }
            (Go, "import_spec") => (node, "import"),
            (Go, "keyed_element") => (node.named_child(0)?, ""),
            _ => return None,
        };
        let name = source(name).trim_matches(['"', '\'']);
        if name == "_" { None } else { Some(Definition { name, space: space.into() }) }
    }
}
