//! Python, with Ruff's parser.

use std::collections::HashSet;
use std::ops::Range;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{
    Alias, ArgOrKeyword, Arguments, Decorator, Expr, ExprDict, Parameters, PySourceType, Stmt,
};
use ruff_python_parser::parse_unchecked_source;
use ruff_python_parser::semantic_errors::{SemanticSyntaxChecker, SemanticSyntaxContext};
use ruff_text_size::Ranged;

use super::python_context::{Block, Context};
use crate::syntax::outline::{List, Meaning, Nesting, Outline, Rank, Scope, unquoted};

/// Decorators under which a name is meant to be defined again.
const OVERLOADERS: [&str; 5] = ["overload", "register", "dispatch", "multimethod", "multidispatch"];

pub fn parse(text: &str) -> Outline {
    let parsed = parse_unchecked_source(text, PySourceType::Python);
    let mut reader = Reader {
        text,
        outline: Outline::default(),
        checker: SemanticSyntaxChecker::new(),
        context: Context::new(text),
        read: HashSet::new(),
        used: HashSet::new(),
    };
    reader.outline.units.extend(parsed.suite().iter().map(range));
    reader.order_imports(parsed.suite());
    reader.visit_body(parsed.suite());
    let mut outline = reader.outline;
    outline.errors.extend(parsed.errors().iter().map(|error| usize::from(error.location.start())));
    // What the parser makes of the rest of a broken block is no better than a guess.
    if !outline.errors.is_empty() && outline.misplaced.is_empty() {
        outline.guess_units = Some(Nesting::Classes);
    }
    outline.errors.extend(reader.context.into_errors());
    outline
}

fn range(node: &impl Ranged) -> Range<usize> {
    node.range().into()
}

struct Reader<'a> {
    text: &'a str,
    outline: Outline,
    checker: SemanticSyntaxChecker,
    context: Context<'a>,
    /// The names that statements outside of functions have read so far.
    read: HashSet<&'a str>,
    /// The names that the current function has read or assigned so far.
    used: HashSet<&'a str>,
}

impl<'a> Reader<'a> {
    fn within(&mut self, block: Block<'a>, visit: impl FnOnce(&mut Self)) {
        self.context.enter(block);
        visit(self);
        self.context.leave();
    }

    fn order_imports(&mut self, module: &[Stmt]) {
        let has_docstring = matches!(module, [Stmt::Expr(first), ..] if first.value.is_string_literal_expr());
        let is_future = |statement: &Stmt| matches!(statement, Stmt::ImportFrom(import) if import.module.as_deref() == Some("__future__"));
        let statements = module.iter().skip(usize::from(has_docstring));
        let ranked: Vec<_> = statements.map(|statement| (range(statement), !is_future(statement))).collect();
        self.outline.require_order(List::Statements, &ranked);
    }

    /// Not for a function's statements, where binding a name again is ordinary.
    fn define(&mut self, scope: Scope, statement: &'a Stmt) {
        match statement {
            Stmt::FunctionDef(function) => {
                self.define_decorated(scope, statement, range(&function.name), &function.decorator_list);
            }
            Stmt::ClassDef(class) => {
                self.define_decorated(scope, statement, range(&class.name), &class.decorator_list);
            }
            Stmt::Assign(assignment) if assignment.targets.len() == 1 => {
                self.define_variable(scope, statement, &assignment.targets[0]);
            }
            Stmt::AnnAssign(assignment) => self.define_variable(scope, statement, &assignment.target),
            Stmt::TypeAlias(alias) => self.define_variable(scope, statement, &alias.name),
            Stmt::Import(import) => self.define_imports(scope, statement, "", &import.names),
            Stmt::ImportFrom(import) => {
                let module = import.module.as_deref().unwrap_or_default();
                let module = format!("{}{module}:", ".".repeat(import.level as usize));
                self.define_imports(scope, statement, &module, &import.names);
            }
            _ => {}
        }
    }

    fn define_decorated(
        &mut self,
        scope: Scope,
        statement: &Stmt,
        name: Range<usize>,
        decorators: &[Decorator],
    ) {
        let own_name = &self.text[name.clone()];
        let mut variant = "";
        for decorator in decorators {
            let called = self.text[range(&decorator.expression)].split('(').next().unwrap_or_default();
            if called.rsplit('.').next().is_some_and(|last| OVERLOADERS.contains(&last)) {
                return;
            }
            // As in `@size.setter`.
            if let Some(rest) = called.strip_prefix(own_name).filter(|rest| rest.starts_with('.')) {
                variant = rest;
            }
        }
        if own_name != "_" {
            self.outline.define(scope, name, range(statement)).as_variant(variant);
        }
    }

    fn define_variable(&mut self, scope: Scope, statement: &Stmt, target: &Expr) {
        let Expr::Name(target) = target else { return };
        let name = target.id.as_str();
        // A script uses a variable, and then gives it its next value.
        let is_constant = !name.contains(char::is_lowercase);
        let is_reused = self.read.contains(name)
            && (!is_constant || self.reads_itself(statement, target.range().end().into(), name));
        if name != "_" && !is_reused {
            self.outline.define(scope, range(target), range(statement));
        }
    }

    fn reads_itself(&self, statement: &Stmt, target_end: usize, name: &str) -> bool {
        let value = &self.text[target_end..range(statement).end];
        value.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|word| word == name)
    }

    fn define_imports(&mut self, scope: Scope, statement: &Stmt, module: &str, aliases: &[Alias]) {
        for alias in aliases {
            let name = alias.asname.as_ref().unwrap_or(&alias.name);
            let name = if name.as_str() == "*" { range(statement) } else { range(name) };
            let whole = if aliases.len() == 1 { range(statement) } else { range(alias) };
            self.outline
                .define(scope, name, whole)
                .meaning(Meaning::Import(format!("{module}{}", alias.name)));
        }
    }

    fn define_keys(&mut self, dict: &ExprDict) {
        let scope = self.outline.new_scope();
        for item in &dict.items {
            let Some(key) = &item.key else { continue };
            if !key.is_literal_expr() && !key.is_name_expr() && !key.is_attribute_expr() {
                continue;
            }
            let value = range(&item.value);
            // The range of an expression lacks the parentheses around it.
            let is_bare =
                self.text.get(range(key).end..value.start).is_some_and(|between| between.trim() == ":");
            let meaning = match &item.value {
                _ if !is_bare => Meaning::Unknown,
                Expr::Dict(_) => Meaning::Object(value.clone()),
                _ => Meaning::Text(value.clone()),
            };
            self.outline
                .define(
                    scope,
                    unquoted(self.text, range(key)),
                    range(key).start..value.end.max(range(key).end),
                )
                .in_space(if key.is_string_literal_expr() { "text" } else { "" })
                .meaning(meaning);
        }
    }

    fn define_decorators(&mut self, decorators: &[Decorator]) {
        let scope = self.outline.new_scope();
        for decorator in decorators {
            self.outline.define(scope, range(decorator), range(decorator));
        }
    }

    /// A name must be declared `global` or `nonlocal` before its first use.
    fn check_declaration(&mut self, statement: &Stmt) {
        let names = match statement {
            Stmt::Global(global) => &global.names,
            Stmt::Nonlocal(nonlocal) => &nonlocal.names,
            _ => return,
        };
        if names.iter().any(|name| self.used.contains(name.as_str())) {
            self.outline.errors.push(range(statement).start);
        }
    }

    /// For a part that has names of its own.
    fn with_own_names(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::take(&mut self.used);
        visit(self);
        self.used = outer;
    }

    fn visit_loop(&mut self, body: &'a [Stmt], otherwise: &'a [Stmt]) {
        self.within(Block::Loop, |this| this.visit_body(body));
        self.visit_body(otherwise);
    }
}

impl<'a> Visitor<'a> for Reader<'a> {
    fn visit_body(&mut self, body: &'a [Stmt]) {
        let scope = self.outline.new_scope();
        for statement in body {
            self.visit_stmt(statement);
            if !self.context.in_function_scope() {
                self.define(scope, statement);
            }
        }
    }

    fn visit_stmt(&mut self, statement: &'a Stmt) {
        self.checker.visit_stmt(statement, &self.context);
        self.check_declaration(statement);
        match statement {
            Stmt::FunctionDef(function) => {
                self.outline.units.push(range(statement));
                self.define_decorators(&function.decorator_list);
                let block =
                    Block::Function { is_async: function.is_async, parameters: Some(&function.parameters) };
                self.with_own_names(|this| {
                    for decorator in &function.decorator_list {
                        this.visit_decorator(decorator);
                    }
                    this.visit_parameters(&function.parameters);
                    this.used.clear();
                    this.within(block, |this| this.visit_body(&function.body));
                });
            }
            Stmt::ClassDef(class) => {
                self.outline.units.push(range(statement));
                self.outline.units.extend(class.body.iter().map(range));
                self.define_decorators(&class.decorator_list);
                let outer = std::mem::take(&mut self.read);
                self.with_own_names(|this| {
                    this.within(Block::Class, |this| visitor::walk_stmt(this, statement))
                });
                self.read = outer;
            }
            Stmt::For(each) => {
                self.visit_expr(&each.iter);
                self.visit_expr(&each.target);
                self.visit_loop(&each.body, &each.orelse);
            }
            Stmt::While(until) => {
                self.visit_expr(&until.test);
                self.visit_loop(&until.body, &until.orelse);
            }
            Stmt::Try(attempt) => {
                // A bare `except` must be the last.
                let ranked = attempt.handlers.iter().map(|handler| {
                    (
                        range(handler),
                        handler.as_except_handler().is_some_and(|handler| handler.type_.is_none()),
                    )
                });
                let ranked: Vec<_> = ranked.collect();
                let early = ranked.iter().rev().skip(1).filter(|(_, is_bare)| *is_bare);
                self.outline.errors.extend(early.map(|(handler, _)| handler.start));
                self.outline.require_order(List::Statements, &ranked);
                visitor::walk_stmt(self, statement);
            }
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        self.checker.visit_expr(expression, &self.context);
        let walk = |this: &mut Self| visitor::walk_expr(this, expression);
        match expression {
            Expr::Name(name) => {
                self.used.insert(name.id.as_str());
                if name.ctx.is_load() && !self.context.in_function_scope() {
                    self.read.insert(name.id.as_str());
                }
            }
            Expr::Lambda(lambda) => {
                let block = Block::Function { is_async: false, parameters: lambda.parameters.as_deref() };
                self.with_own_names(|this| this.within(block, walk));
            }
            Expr::Generator(_) => self.with_own_names(|this| this.within(Block::Generator, walk)),
            Expr::ListComp(_) | Expr::SetComp(_) | Expr::DictComp(_) => self.with_own_names(walk),
            Expr::Dict(dict) => {
                self.define_keys(dict);
                walk(self);
            }
            _ => walk(self),
        }
    }

    fn visit_parameters(&mut self, parameters: &'a Parameters) {
        let scope = self.outline.new_scope();
        for parameter in parameters {
            self.outline.define(scope, range(parameter.name()), range(&parameter));
        }
        let mut ranked = Vec::new();
        for parameter in parameters.posonlyargs.iter().chain(&parameters.args) {
            ranked.push((
                range(parameter),
                if parameter.default.is_some() { Rank::Optional } else { Rank::Required },
            ));
        }
        ranked.extend(parameters.vararg.as_deref().map(|rest| (range(rest), Rank::Rest)));
        ranked.extend(parameters.kwonlyargs.iter().map(|parameter| (range(parameter), Rank::Keyword)));
        ranked.extend(parameters.kwarg.as_deref().map(|rest| (range(rest), Rank::KeywordRest)));
        ranked.sort_by_key(|(parameter, _)| parameter.start);
        self.outline.require_order(List::Commas, &ranked);
        visitor::walk_parameters(self, parameters);
    }

    fn visit_arguments(&mut self, arguments: &'a Arguments) {
        let scope = self.outline.new_scope();
        for keyword in &arguments.keywords {
            if let Some(name) = &keyword.arg {
                self.outline.define(scope, range(name), range(keyword));
            }
        }
        if !arguments.keywords.is_empty() {
            // `*rest` may stand anywhere.
            let rank = |argument: ArgOrKeyword| match argument {
                ArgOrKeyword::Arg(Expr::Starred(_)) => None,
                ArgOrKeyword::Arg(positional) => Some((range(positional), Rank::Required)),
                ArgOrKeyword::Keyword(keyword) => Some((range(keyword), Rank::Keyword)),
            };
            let ranked: Vec<_> = arguments.iter_source_order().filter_map(rank).collect();
            self.outline.require_order(List::Commas, &ranked);
        }
        visitor::walk_arguments(self, arguments);
    }
}
