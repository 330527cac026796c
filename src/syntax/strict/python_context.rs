//! Where in a Python module a statement stands, for the errors that `compile()` finds after parsing.

use std::cell::RefCell;

use ruff_python_ast::{Parameters, PythonVersion};
use ruff_python_parser::semantic_errors::{
    LazyImportContext, SemanticSyntaxContext, SemanticSyntaxError, SemanticSyntaxErrorKind,
};
use ruff_text_size::TextRange;

#[derive(Clone, Copy)]
pub enum Block<'a> {
    Class,
    Function {
        is_async: bool,
        parameters: Option<&'a Parameters>,
    },
    /// A generator expression, which may await anywhere.
    Generator,
    Loop,
}

pub struct Context<'a> {
    text: &'a str,
    /// The innermost is last.
    blocks: Vec<Block<'a>>,
    errors: RefCell<Vec<usize>>,
}

impl<'a> Context<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, blocks: Vec::new(), errors: RefCell::default() }
    }

    pub fn enter(&mut self, block: Block<'a>) {
        self.blocks.push(block);
    }

    pub fn leave(&mut self) {
        self.blocks.pop();
    }

    pub fn into_errors(self) -> Vec<usize> {
        self.errors.into_inner()
    }

    /// The innermost class or function.
    fn owner(&self) -> Option<Block<'a>> {
        self.blocks.iter().copied().rfind(|block| matches!(block, Block::Class | Block::Function { .. }))
    }
}

/// Questions that take a table of all names get the answer that finds no error.
impl SemanticSyntaxContext for Context<'_> {
    fn future_annotations_or_stub(&self) -> bool {
        false
    }

    fn lazy_import_context(&self) -> Option<LazyImportContext> {
        None
    }

    fn python_version(&self) -> PythonVersion {
        PythonVersion::latest()
    }

    fn source(&self) -> &str {
        self.text
    }

    fn global(&self, _: &str) -> Option<TextRange> {
        None
    }

    fn has_nonlocal_binding(&self, _: &str) -> bool {
        self.blocks.iter().filter(|block| matches!(block, Block::Class | Block::Function { .. })).count() > 1
    }

    fn in_async_context(&self) -> bool {
        matches!(self.owner(), Some(Block::Function { is_async: true, .. }))
    }

    fn in_await_allowed_context(&self) -> bool {
        self.in_function_scope() || self.in_generator_context()
    }

    fn in_yield_allowed_context(&self) -> bool {
        self.in_function_scope()
    }

    fn in_sync_comprehension(&self) -> bool {
        false
    }

    fn in_class_body_comprehension(&self) -> bool {
        false
    }

    fn in_module_scope(&self) -> bool {
        self.owner().is_none()
    }

    fn in_function_scope(&self) -> bool {
        matches!(self.owner(), Some(Block::Function { .. }))
    }

    fn in_generator_context(&self) -> bool {
        matches!(self.blocks.last(), Some(Block::Generator))
    }

    fn in_notebook(&self) -> bool {
        false
    }

    fn report_semantic_error(&self, error: SemanticSyntaxError) {
        // The outline has these as definitions, which says more.
        let is_repeat = matches!(
            error.kind,
            SemanticSyntaxErrorKind::DuplicateParameter(_)
                | SemanticSyntaxErrorKind::DuplicateKeywordArgument(_)
        );
        if !is_repeat {
            self.errors.borrow_mut().push(error.range.start().into());
        }
    }

    fn in_loop_context(&self) -> bool {
        matches!(self.blocks.last(), Some(Block::Loop))
    }

    fn is_bound_parameter(&self, name: &str) -> bool {
        matches!(self.owner(), Some(Block::Function { parameters: Some(own), .. }) if own.includes(name))
    }
}
