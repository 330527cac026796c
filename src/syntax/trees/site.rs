//! Walks a tree, and lets a language's rules say what each node is.

use std::collections::HashMap;
use std::ops::Range;

use mountd::grammar::OutOfTime;
use tree_sitter::{Language, Node, Tree};

use crate::syntax::outline::{Definition, List, Meaning, Outline, Scope};

/// Levels of a tree. A chain of `else if` or of `+` takes one or two for each link.
const DEEPEST: usize = 5000;

pub struct Rules {
    pub grammar: fn() -> Language,
    /// The grammar refuses much that is legal.
    pub may_misjudge: bool,
    /// Called for each named node, before those within it. `None` only ends the call.
    pub visit: fn(&mut Site) -> Option<()>,
}

/// A node whose children are being visited.
struct Frame<'t> {
    node: Node<'t>,
    /// That of the names which its children define.
    scope: Scope,
    has_units: bool,
    /// Its last child stands for all of this range.
    wrapped: Option<Range<usize>>,
    /// The children so far that belong to the next one.
    decorators: Vec<Node<'t>>,
}

/// The node that is being visited, and its surroundings.
pub struct Site<'t> {
    text: &'t str,
    outline: Outline,
    /// The node's own frame. By default it is a scope of its own, without units.
    own: Frame<'t>,
    parent: Frame<'t>,
    /// Above the parent, the outermost first.
    ancestors: Vec<Frame<'t>>,
    /// The node with its decorators and wrappers.
    extent: Range<usize>,
    is_unit: bool,
    is_decorator: bool,
    file_scope: Scope,
    reopened: HashMap<(Scope, &'t str), Scope>,
    /// How many `#if` are open, in a grammar that does not nest them.
    conditions: usize,
}

pub fn walk(rules: &Rules, tree: &Tree, text: &str) -> Result<Outline, OutOfTime> {
    let mut site = Site::new(tree.root_node(), text);
    site.outline.may_misjudge = rules.may_misjudge;
    let mut cursor = tree.walk();
    if tree.root_node().is_error() {
        site.outline.errors.push(first_error(tree.root_node()));
    }
    let mut has_next = cursor.goto_first_child();
    while has_next {
        let node = cursor.node();
        if node.is_error() || node.is_missing() {
            site.outline.errors.push(first_error(node));
        }
        if node.is_named() && !node.is_missing() {
            site.visit(node, rules);
            if cursor.goto_first_child() {
                site.descend()?;
                continue;
            }
        }
        while has_next && !cursor.goto_next_sibling() {
            has_next = cursor.goto_parent() && site.ascend();
        }
    }
    // A token that is missing may be one that the tree does not show.
    if site.outline.errors.is_empty() && tree.root_node().has_error() {
        site.outline.errors.push(first_error(tree.root_node()));
    }
    Ok(site.outline)
}

fn first_error(mut node: Node) -> usize {
    while let Some(inner) = node.children(&mut node.walk()).find(Node::has_error) {
        node = inner;
    }
    node.start_byte()
}

/// The named children, without comments.
pub fn members(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

pub fn members_of_kind<'t>(node: Node<'t>, kind: &str) -> Vec<Node<'t>> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() == kind).collect()
}

pub fn child_of_kind<'t>(node: Node<'t>, kind: &str) -> Option<Node<'t>> {
    node.children(&mut node.walk()).find(|child| child.kind() == kind)
}

pub fn fields<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).filter(Node::is_named).collect()
}

impl<'t> Frame<'t> {
    fn new(node: Node<'t>, scope: Scope) -> Self {
        Self { node, scope, has_units: false, wrapped: None, decorators: Vec::new() }
    }
}

impl<'t> Site<'t> {
    fn new(root: Node<'t>, text: &'t str) -> Self {
        let mut outline = Outline::default();
        let scope = outline.new_scope();
        Self {
            text,
            file_scope: outline.new_scope(),
            outline,
            own: Frame::new(root, scope),
            parent: Frame { has_units: true, ..Frame::new(root, scope) },
            ancestors: Vec::new(),
            extent: root.byte_range(),
            is_unit: false,
            is_decorator: false,
            reopened: HashMap::new(),
            conditions: 0,
        }
    }

    fn visit(&mut self, node: Node<'t>, rules: &Rules) {
        self.own = Frame::new(node, self.outline.new_scope());
        self.extent = match &self.parent.wrapped {
            Some(wrapped) if matches!(self.slice(node.end_byte()..wrapped.end), "" | ";") => wrapped.clone(),
            _ => self.parent.decorators.first().unwrap_or(&node).start_byte()..node.end_byte(),
        };
        self.is_unit = self.parent.has_units && !node.is_extra();
        self.is_decorator = false;
        if node.is_error() {
            // The parser has found its feet again within it, and what it read there still counts.
            self.share_scope();
        } else {
            (rules.visit)(self);
        }
        if self.is_decorator {
            self.parent.decorators.push(node);
        } else if !node.is_extra() {
            self.parent.decorators.clear();
        }
        if self.is_unit && !self.is_decorator {
            self.outline.units.push(self.extent.clone());
        }
    }

    fn descend(&mut self) -> Result<(), OutOfTime> {
        let placeholder = Frame::new(self.own.node, self.own.scope);
        let own = std::mem::replace(&mut self.own, placeholder);
        self.ancestors.push(std::mem::replace(&mut self.parent, own));
        if self.ancestors.len() > DEEPEST { Err(OutOfTime) } else { Ok(()) }
    }

    /// False at the root.
    fn ascend(&mut self) -> bool {
        let Some(outer) = self.ancestors.pop() else { return false };
        self.parent = outer;
        true
    }

    pub fn node(&self) -> Node<'t> {
        self.own.node
    }

    pub fn parent(&self) -> Node<'t> {
        self.parent.node
    }

    pub fn is_top_level(&self) -> bool {
        self.ancestors.is_empty()
    }

    pub fn field(&self, name: &str) -> Option<Node<'t>> {
        self.node().child_by_field_name(name)
    }

    pub fn text(&self, node: Node) -> &'t str {
        self.slice(node.byte_range())
    }

    pub fn slice(&self, range: Range<usize>) -> &'t str {
        self.text.get(range).unwrap_or_default()
    }

    pub fn whole_text(&self) -> &'t str {
        self.text
    }

    pub fn extent(&self) -> Range<usize> {
        self.extent.clone()
    }

    pub fn decorators(&self) -> Vec<Node<'t>> {
        self.parent.decorators.clone()
    }

    pub fn is_unit(&self) -> bool {
        self.is_unit
    }

    pub fn set_unit(&mut self, is_unit: bool) {
        self.is_unit = is_unit;
    }

    /// Makes the node a part of the units that end in the line above it.
    pub fn continue_units(&mut self) {
        let body = self.node().byte_range();
        let line = self.text[..body.start].rfind('\n').map_or(0, |end| end + 1);
        for unit in self.outline.units.iter_mut().rev().take_while(|unit| unit.end > line) {
            unit.end = unit.end.max(body.end);
        }
    }

    /// The node's children are units.
    pub fn hold_units(&mut self) {
        self.own.has_units = true;
    }

    /// The node's children define their names beside it.
    pub fn share_scope(&mut self) {
        self.own.scope = self.parent.scope;
    }

    /// The same, and its last child stands for all of it.
    pub fn wrap(&mut self) {
        self.share_scope();
        self.own.wrapped = Some(self.extent());
    }

    /// The node shares its scope with the siblings that have the same header.
    pub fn reopen(&mut self, header: &'t str) {
        self.own.scope = *self.reopened.entry((self.parent.scope, header)).or_insert(self.own.scope);
    }

    /// The node's later siblings are in a scope of their own.
    pub fn begin_section(&mut self) {
        self.parent.scope = self.own.scope;
    }

    /// The node belongs to its next sibling.
    pub fn decorate_next(&mut self) {
        self.is_decorator = true;
    }

    pub fn open_condition(&mut self) {
        self.conditions += 1;
    }

    pub fn close_condition(&mut self) {
        self.conditions = self.conditions.saturating_sub(1);
    }

    pub fn is_conditional(&self) -> bool {
        self.conditions > 0
    }

    /// The grammar takes the node, and the language does not.
    pub fn refuse(&mut self) {
        self.outline.errors.push(self.node().start_byte());
    }

    /// The node defines `name` among its siblings.
    pub fn define(&mut self, name: Node) -> &mut Definition {
        self.define_part(name.byte_range(), self.extent())
    }

    /// A part of the node does.
    pub fn define_part(&mut self, name: Range<usize>, part: Range<usize>) -> &mut Definition {
        self.outline.define(self.parent.scope, name, part)
    }

    /// A part of the node defines `name` within it.
    pub fn define_within(&mut self, name: Range<usize>, part: Range<usize>) -> &mut Definition {
        self.outline.define(self.own.scope, name, part)
    }

    /// The node defines `name` for the whole file.
    pub fn define_in_file(&mut self, name: Node) -> &mut Definition {
        self.outline.define(self.file_scope, name.byte_range(), self.extent.clone())
    }

    /// The node defines all these. It cannot go for the sake of one of several, nor if it is a step of a function.
    pub fn define_all(&mut self, names: &[Node], is_step: bool) {
        for &name in names {
            if self.text(name) == "_" {
                continue;
            }
            let definition = self.define(name);
            if is_step || names.len() > 1 {
                definition.meaning(Meaning::Unknown);
            }
        }
    }

    /// The node is a branch of a `switch` for this value.
    pub fn define_case(&mut self, value: Node) {
        self.define(value).in_space("case").meaning(Meaning::Unknown);
    }

    /// The node says nothing more if it is given twice.
    pub fn define_by_text(&mut self) {
        self.define(self.node()).in_space("text");
    }

    /// The members of `list` must be in the order of their ranks. One without a rank may stand anywhere.
    pub fn require_order<R: Ord>(
        &mut self,
        list: Node<'t>,
        kind: List,
        rank: impl Fn(Node<'t>) -> Option<R>,
    ) {
        let ranked = |member: Node<'t>| Some((member.byte_range(), rank(member)?));
        let ranked: Vec<_> = members(list).into_iter().filter_map(ranked).collect();
        self.outline.require_order(kind, &ranked);
    }

    /// The node must follow only siblings of its own kind and of the kinds `earlier`, as imports must.
    pub fn require_at_top(&mut self, earlier: &[&str]) {
        let kind = self.node().kind();
        let is_early = |other: Node| other.kind() == kind || earlier.contains(&other.kind());
        let is_first =
            self.parent.node.children(&mut self.parent.node.walk()).find(|other| other.kind() == kind);
        if is_first == Some(self.node()) {
            self.require_order(self.parent(), List::Statements, |other| Some(!is_early(other)));
        }
    }
}
