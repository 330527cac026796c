//! JavaScript and TypeScript, with Oxc's parser.

use std::ops::Range;

use oxc_allocator::{Allocator, Vec as List};
use oxc_ast::AstKind;
use oxc_ast::ast::{
    Argument, Class, ClassBody, ClassElement, Declaration, Decorator, ExportDefaultDeclaration,
    ExportDefaultDeclarationKind, ExportSpecifier, Expression, FormalParameters, ImportDeclaration,
    ImportDeclarationSpecifier, JSXAttributeItem, MethodDefinitionKind, ObjectExpression, ObjectPattern,
    ObjectPropertyKind, PropertyKey, PropertyKind, Statement, SwitchCase, TSEnumMember, TSModuleBlock,
    TSSignature,
};
use oxc_ast_visit::{Visit, walk};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType};

use crate::syntax::outline::List::Commas;
use crate::syntax::outline::{Definition, Meaning, Nesting, Outline, Rank, Scope, unquoted};

const DOTS: &str = "...";

pub fn parse(text: &str) -> Outline {
    parse_as(SourceType::unambiguous().with_jsx(true), text)
}

pub fn parse_typescript(text: &str) -> Outline {
    parse_as(SourceType::ts(), text)
}

pub fn parse_tsx(text: &str) -> Outline {
    parse_as(SourceType::tsx(), text)
}

pub fn parse_declarations(text: &str) -> Outline {
    parse_as(SourceType::d_ts(), text)
}

fn parse_as(dialect: SourceType, text: &str) -> Outline {
    let outline = read(dialect, text, text);
    // The parser gives up at a rest that is not last. Without its dots, it tells what follows it.
    if let Some(&rest) = outline.errors.first()
        && text.get(rest..).is_some_and(|after| after.starts_with(DOTS))
    {
        let mut without_dots = text.to_owned();
        without_dots.replace_range(rest..rest + DOTS.len(), "   ");
        let mut outline = read(dialect, &without_dots, text);
        outline.errors.push(rest);
        return outline;
    }
    outline
}

fn read(dialect: SourceType, parsed_text: &str, text: &str) -> Outline {
    let allocator = Allocator::default();
    // CommonJS allows that.
    let options =
        ParseOptions { allow_return_outside_function: dialect.is_javascript(), ..ParseOptions::default() };
    let parsed = Parser::new(&allocator, parsed_text, dialect).with_options(options).parse();
    let errors = parsed.diagnostics.errors().map(|error| {
        let label = error.labels.iter().find(|label| label.primary()).or(error.labels.first());
        label.map_or(0, |label| label.offset() as usize)
    });
    let mut reader = Reader { text, outline: Outline::default(), functions: 0 };
    reader.outline.errors.extend(errors);
    if parsed.panicked {
        return Outline::broken_at(reader.outline.errors.last().copied().unwrap_or(0), Nesting::Classes);
    }
    reader.outline.units.extend(parsed.program.directives.iter().map(range));
    reader.outline.units.extend(parsed.program.body.iter().map(extent));
    reader.visit_program(&parsed.program);
    reader.outline
}

fn range(node: &impl GetSpan) -> Range<usize> {
    node.span().start as usize..node.span().end as usize
}

/// With the decorators that stand before `export`.
fn extent(statement: &Statement) -> Range<usize> {
    let whole = range(statement);
    let first = exported_class(statement).and_then(|class| class.decorators.first());
    first.map_or(whole.start, |first| range(first).start.min(whole.start))..whole.end
}

fn exported_class<'s, 'a>(statement: &'s Statement<'a>) -> Option<&'s Class<'a>> {
    match statement {
        Statement::ExportDeclaration(export) => match &export.declaration {
            Declaration::ClassDeclaration(class) => Some(class),
            _ => None,
        },
        Statement::ExportDefaultDeclaration(export) => match &export.declaration {
            ExportDefaultDeclarationKind::ClassDeclaration(class) => Some(class),
            _ => None,
        },
        _ => None,
    }
}

struct Reader<'t> {
    text: &'t str,
    outline: Outline,
    /// How many lie around the current node.
    functions: usize,
}

impl Reader<'_> {
    fn define_statement(&mut self, scope: Scope, statement: &Statement) {
        let whole = extent(statement);
        match statement {
            Statement::ImportDeclaration(import) => self.define_imports(scope, import),
            Statement::ExportDeclaration(export) => {
                self.define_declaration(scope, &export.declaration, whole)
            }
            Statement::ExportDefaultDeclaration(export) => self.define_default(scope, export, whole),
            Statement::ExportNamedDeclaration(export) => {
                self.define_exports(scope, &export.specifiers, "", whole)
            }
            Statement::ExportFromDeclaration(export) => {
                self.define_exports(scope, &export.specifiers, &export.source.value, whole);
            }
            Statement::ExportAllDeclaration(_) => {
                self.outline.define(scope, whole.clone(), whole);
            }
            Statement::ExpressionStatement(call) if is_test(&call.expression) => {
                self.outline.units.push(whole)
            }
            _ => {
                if let Some(declaration) = statement.as_declaration() {
                    self.define_declaration(scope, declaration, whole);
                }
            }
        }
    }

    /// Interfaces, enums and namespaces merge, and `var` and the signatures of overloads may repeat.
    fn define_declaration(&mut self, scope: Scope, declaration: &Declaration, whole: Range<usize>) {
        let space = match declaration {
            Declaration::VariableDeclaration(variables) if !variables.kind.is_var() => {
                let names: Vec<_> =
                    variables.declarations.iter().flat_map(|one| one.id.get_binding_identifiers()).collect();
                for name in &names {
                    let definition = self.outline.define(scope, range(*name), whole.clone());
                    if names.len() > 1 || self.functions > 0 {
                        definition.meaning(Meaning::Unknown);
                    }
                }
                return;
            }
            Declaration::FunctionDeclaration(function) if function.body.is_some() => "",
            Declaration::ClassDeclaration(_) => "",
            Declaration::TSTypeAliasDeclaration(_) => "type",
            _ => return,
        };
        self.outline.units.push(whole.clone());
        if let Some(name) = declaration.id() {
            self.outline.define(scope, range(name), whole).in_space(space);
        }
    }

    fn define_default(&mut self, scope: Scope, export: &ExportDefaultDeclaration, whole: Range<usize>) {
        let Some(word) = self.text[range(export)].find("default").map(|word| range(export).start + word)
        else {
            return;
        };
        let name = match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) if function.body.is_none() => return,
            ExportDefaultDeclarationKind::TSInterfaceDeclaration(_) => return,
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => function.id.as_ref(),
            ExportDefaultDeclarationKind::ClassDeclaration(class) => class.id.as_ref(),
            _ => None,
        };
        if let Some(name) = name {
            self.outline.define(scope, range(name), whole.clone());
        }
        self.outline.define(scope, word..word + "default".len(), whole).in_space("export");
    }

    fn define_imports(&mut self, scope: Scope, import: &ImportDeclaration) {
        let module = import.source.value;
        let Some(specifiers) = &import.specifiers else {
            let name = unquoted(self.text, range(&import.source));
            self.outline
                .define(scope, name, range(import))
                .in_space("module")
                .meaning(Meaning::Import(String::new()));
            return;
        };
        for specifier in specifiers {
            let mut is_type = import.import_kind.is_type();
            let imported = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(named) => {
                    is_type |= named.import_kind.is_type();
                    named.imported.name().as_str()
                }
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => "default",
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => "*",
            };
            let whole = if specifiers.len() == 1 { range(import) } else { range(specifier) };
            // No two imports may have one name, but a type may share its name with a value.
            for space in ["import", if is_type { "type" } else { "" }] {
                self.outline
                    .define(scope, range(specifier.local()), whole.clone())
                    .in_space(space)
                    .meaning(Meaning::Import(format!("{module} {imported} {is_type}")));
            }
        }
    }

    fn define_exports(
        &mut self,
        scope: Scope,
        specifiers: &[ExportSpecifier],
        module: &str,
        all: Range<usize>,
    ) {
        let is_type = self.text[all.clone()].starts_with("export type");
        for specifier in specifiers {
            let whole = if specifiers.len() == 1 { all.clone() } else { range(specifier) };
            let is_type = is_type || specifier.export_kind.is_type();
            self.outline
                .define(scope, range(&specifier.exported), whole)
                .in_space("export")
                .meaning(Meaning::Import(format!("{module} {} {is_type}", specifier.local)));
        }
    }

    fn define_key(&mut self, scope: Scope, key: &PropertyKey, whole: Range<usize>) -> &mut Definition {
        self.outline.define(scope, unquoted(self.text, range(key)), whole)
    }

    /// The range of a member of a list with its dots, if it is a rest.
    fn as_rest(&self, member: Range<usize>) -> Option<Range<usize>> {
        if self.text[member.clone()].starts_with(DOTS) {
            return Some(member);
        }
        Some(self.text[..member.start].strip_suffix(DOTS)?.len()..member.end)
    }

    fn ranked(&self, member: Range<usize>, rank: Rank) -> (Range<usize>, Rank) {
        self.as_rest(member.clone()).map_or((member, rank), |rest| (rest, Rank::Rest))
    }
}

/// As in `it("works", () => {})`, which defines a test in all but syntax.
fn is_test(expression: &Expression) -> bool {
    let Expression::CallExpression(call) = expression else { return false };
    matches!(
        call.arguments.as_slice(),
        [
            Argument::StringLiteral(_),
            ..,
            Argument::ArrowFunctionExpression(_) | Argument::FunctionExpression(_)
        ]
    )
}

impl<'a> Visit<'a> for Reader<'_> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        self.functions += usize::from(node.is_function_like());
    }

    fn leave_node(&mut self, node: AstKind<'a>) {
        self.functions -= usize::from(node.is_function_like());
    }

    fn visit_statements(&mut self, statements: &List<'a, Statement<'a>>) {
        let scope = self.outline.new_scope();
        for statement in statements {
            self.define_statement(scope, statement);
        }
        walk::walk_statements(self, statements);
    }

    fn visit_ts_module_block(&mut self, block: &TSModuleBlock<'a>) {
        self.outline.units.extend(block.body.iter().map(extent));
        walk::walk_ts_module_block(self, block);
    }

    fn visit_class_body(&mut self, class: &ClassBody<'a>) {
        let scope = self.outline.new_scope();
        for member in &class.body {
            self.outline.units.push(range(member));
            let accessor = match member {
                ClassElement::MethodDefinition(method) if method.value.body.is_none() => continue,
                ClassElement::MethodDefinition(method) if method.kind == MethodDefinitionKind::Get => "(get)",
                ClassElement::MethodDefinition(method) if method.kind == MethodDefinitionKind::Set => "(set)",
                _ => "",
            };
            if let Some(key) = member.property_key()
                && !member.computed()
            {
                let space = if member.r#static() { "static" } else { "" };
                self.define_key(scope, key, range(member)).in_space(space).as_variant(accessor);
            }
        }
        walk::walk_class_body(self, class);
    }

    fn visit_object_expression(&mut self, object: &ObjectExpression<'a>) {
        let mut scope = self.outline.new_scope();
        for member in &object.properties {
            let ObjectPropertyKind::ObjectProperty(property) = member else {
                // Which of two keys is left matters if this has the key too.
                scope = self.outline.new_scope();
                continue;
            };
            if property.value.is_function() {
                self.outline.units.push(range(member));
            }
            let accessor = match property.kind {
                _ if property.computed => continue,
                PropertyKind::Init => "",
                PropertyKind::Get => "(get)",
                PropertyKind::Set => "(set)",
            };
            let meaning = match &property.value {
                Expression::ObjectExpression(_) => Meaning::Object(range(&property.value)),
                _ if property.method => Meaning::Text(range(member)),
                _ => Meaning::Text(range(&property.value)),
            };
            self.define_key(scope, &property.key, range(member)).as_variant(accessor).meaning(meaning);
        }
        walk::walk_object_expression(self, object);
    }

    fn visit_object_pattern(&mut self, pattern: &ObjectPattern<'a>) {
        let scope = self.outline.new_scope();
        let mut ranked = Vec::new();
        for property in &pattern.properties {
            if let Some(name) = property.value.get_binding_identifier() {
                self.outline.define(scope, range(name), range(property));
            }
            ranked.push(self.ranked(range(property), Rank::Required));
        }
        self.outline.require_order(Commas, &ranked);
        walk::walk_object_pattern(self, pattern);
    }

    fn visit_formal_parameters(&mut self, parameters: &FormalParameters<'a>) {
        let scope = self.outline.new_scope();
        let mut ranked = Vec::new();
        for parameter in &parameters.items {
            if let Some(name) = parameter.pattern.get_binding_identifier() {
                self.outline.define(scope, range(name), range(parameter));
            }
            let is_optional = parameter.optional || parameter.initializer.is_some();
            ranked.push(
                self.ranked(range(parameter), if is_optional { Rank::Optional } else { Rank::Required }),
            );
        }
        self.outline.require_order(Commas, &ranked);
        walk::walk_formal_parameters(self, parameters);
    }

    fn visit_decorators(&mut self, decorators: &List<'a, Decorator<'a>>) {
        let scope = self.outline.new_scope();
        for decorator in decorators {
            self.outline.define(scope, range(decorator), range(decorator));
        }
        walk::walk_decorators(self, decorators);
    }

    fn visit_switch_cases(&mut self, cases: &List<'a, SwitchCase<'a>>) {
        let scope = self.outline.new_scope();
        for case in cases {
            if let Some(test) = &case.test
                && (test.is_literal() || test.is_member_expression() || test.is_identifier_reference())
            {
                self.outline.define(scope, range(test), range(case)).meaning(Meaning::Unknown);
            }
        }
        walk::walk_switch_cases(self, cases);
    }

    fn visit_jsx_attribute_items(&mut self, items: &List<'a, JSXAttributeItem<'a>>) {
        let mut scope = self.outline.new_scope();
        for item in items {
            match item {
                JSXAttributeItem::Attribute(attribute) => {
                    self.outline.define(scope, range(&attribute.name), range(item));
                }
                JSXAttributeItem::SpreadAttribute(_) => scope = self.outline.new_scope(),
            }
        }
        walk::walk_jsx_attribute_items(self, items);
    }

    fn visit_ts_enum_members(&mut self, members: &List<'a, TSEnumMember<'a>>) {
        let scope = self.outline.new_scope();
        for member in members {
            self.outline.units.push(range(member));
            self.outline.define(scope, unquoted(self.text, range(&member.id)), range(member));
        }
        walk::walk_ts_enum_members(self, members);
    }

    fn visit_ts_signatures(&mut self, members: &List<'a, TSSignature<'a>>) {
        let scope = self.outline.new_scope();
        for member in members {
            self.outline.units.push(range(member));
            if let TSSignature::TSPropertySignature(property) = member
                && !property.computed
            {
                self.define_key(scope, &property.key, range(member));
            }
        }
        walk::walk_ts_signatures(self, members);
    }
}
