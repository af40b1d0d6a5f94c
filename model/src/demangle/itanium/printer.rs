//! Writes a tree as text, within a budget.
//!
//! Parameters get their meaning here and not in the parser. Compilers treat every `T_` as the same
//! candidate, so a back-reference to one means the first argument of the function that it is in.

use super::tree::{Id, NOTHING, Node};

const MAX_DEPTH: u32 = 512;
/// For each byte that may be written. A step is a byte or a visit to a node, since empty packs
/// let a tree ask for any amount of work that writes nothing.
const STEPS_PER_BYTE: usize = 4;

/// What parameters stand for, at some place in a name.
#[derive(Clone, Copy)]
pub(super) enum Context<'t> {
    /// Outside any template function, they are an error.
    Outside,
    /// The arguments of the template function with this position in [`Printer::templates`].
    Function(usize),
    /// The same for a conversion operator's type. The rest of the function's name is outside it.
    NameOfFunction(usize),
    /// The lambda's parameters with these declarations, and after those its `auto` parameters.
    Closure(&'t [Id]),
    Constraint,
}

/// A template function that is being printed.
struct Template<'t> {
    arguments: &'t [Id],
    outer: Context<'t>,
}

/// A pack expansion that is being printed.
struct Expansion {
    position: usize,
    /// Known once a pack has been met in the pattern.
    count: Option<usize>,
}

pub(super) struct Printer<'t> {
    pub(super) nodes: &'t [Node<'t>],
    pub(super) text: Vec<u8>,
    max_length: usize,
    steps_left: usize,
    depth: u32,
    templates: Vec<Template<'t>>,
    expansion: Option<Expansion>,
    is_after_empty_pack: bool,
}

impl<'t> Printer<'t> {
    pub(super) fn print(nodes: &'t [Node<'t>], root: Id, max_length: usize) -> Option<Vec<u8>> {
        let mut printer = Self {
            nodes,
            text: Vec::with_capacity(nodes.len() * 8),
            max_length,
            steps_left: max_length * STEPS_PER_BYTE,
            depth: 0,
            templates: Vec::new(),
            expansion: None,
            is_after_empty_pack: false,
        };
        printer.node(root, Context::Outside)?;
        Some(printer.text)
    }

    pub(super) fn write(&mut self, text: impl AsRef<[u8]>) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(text.as_ref().len())?;
        self.text.extend_from_slice(text.as_ref());
        self.is_after_empty_pack = false;
        (self.text.len() <= self.max_length).then_some(())
    }

    fn number(&mut self, number: usize) -> Option<()> {
        self.write(itoa::Buffer::new().format(number))
    }

    /// Prints one node inside another. Every recursion passes through here.
    pub(super) fn nested(&mut self, print: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        print(self)?;
        self.depth -= 1;
        Some(())
    }

    /// Follows a parameter to its argument, and gives any other node as it is. This takes a step.
    pub(super) fn resolve(
        &mut self,
        mut id: Id,
        mut context: Context<'t>,
    ) -> Option<(Id, Context<'t>)> {
        loop {
            self.steps_left = self.steps_left.checked_sub(1)?;
            let Node::Parameter { index, .. } = self.nodes[id] else { return Some((id, context)) };
            match context {
                Context::Outside => return None,
                Context::Closure(_) | Context::Constraint => return Some((id, context)),
                Context::NameOfFunction(template) => context = self.templates[template].outer,
                Context::Function(template) => {
                    let Template { arguments, outer } = self.templates[template];
                    (id, context) = (*arguments.get(index?)?, outer);
                    if let (Node::Pack(pack), Some(expansion)) =
                        (&self.nodes[id], &mut self.expansion)
                    {
                        let count = *expansion.count.get_or_insert(pack.len());
                        id = if count == 0 { NOTHING } else { *pack.get(expansion.position)? };
                    }
                }
            }
        }
    }

    pub(super) fn node(&mut self, id: Id, context: Context<'t>) -> Option<()> {
        let (id, context) = self.resolve(id, context)?;
        self.nested(|this| match &this.nodes[id] {
            Node::Text(text) => this.write(text),
            Node::Number(number) => this.number(*number),
            Node::Form(form, parts) => this.form(form, parts, context),
            Node::List(items) | Node::Pack(items) => this.list(items, context),
            Node::Sequence(items) => items.iter().try_for_each(|&item| this.node(item, context)),
            Node::Nested(scope, name) => this.form("%::%", &[*scope, *name], context),
            Node::Instance(template, arguments) => {
                this.node(*template, context)?;
                this.arguments(arguments, context)
            }
            Node::Tagged(name, tag) => this.form("%%", &[*name, *tag], context),
            Node::Module(name) => this.node(*name, context),
            Node::Conversion(target) => match context {
                Context::NameOfFunction(template) => {
                    this.form("operator %", &[*target], Context::Function(template))
                }
                _ => this.form("operator %", &[*target], context),
            },
            Node::Closure { declarations, signature, number } => {
                this.closure(declarations, *signature, *number)
            }
            Node::Declaration(kind, name) => this.form("% %", &[*kind, *name], context),
            Node::Encoding { name, instance, signature, constraint } => {
                let (of_name, of_signature) = this.enter_function(*instance, context);
                // The packs of a function inside a pattern are not the pattern's.
                let outer = this.expansion.take_if(|_| instance.is_some());
                this.before_parameters(signature, of_signature)?;
                this.node(*name, of_name)?;
                this.parameters_onwards(signature, of_signature)?;
                if let Some(constraint) = constraint {
                    this.form(" requires %", &[*constraint], of_signature)?;
                }
                this.expansion = outer.or(this.expansion.take());
                Some(())
            }
            Node::Constraint(condition) => this.node(*condition, Context::Constraint),
            Node::Parameter { index, code } => this.unbound_parameter(*index, code, context),
            Node::Expansion(pattern) => this.expand(*pattern, context),
            Node::PackSize(pack) => this.pack_size(*pack, context),
            Node::Pointer(_)
            | Node::Reference { .. }
            | Node::MemberPointer { .. }
            | Node::Qualified(..)
            | Node::Array { .. }
            | Node::Function(_) => {
                this.before_name(id, context)?;
                this.after_name(id, context)
            }
        })
    }

    /// The contexts of a function's name and of its signature.
    fn enter_function(
        &mut self,
        instance: Option<Id>,
        outer: Context<'t>,
    ) -> (Context<'t>, Context<'t>) {
        let Some(Node::Instance(_, arguments)) = instance.map(|id| &self.nodes[id]) else {
            return (outer, outer);
        };
        let position = self.templates.len();
        self.templates.push(Template { arguments, outer });
        (Context::NameOfFunction(position), Context::Function(position))
    }

    /// See [`Node::Form`].
    pub(super) fn form(&mut self, form: &str, parts: &[Id], context: Context<'t>) -> Option<()> {
        let mut parts = parts.iter();
        for byte in form.bytes() {
            match byte {
                b'%' => self.node(*parts.next()?, context)?,
                b'$' => self.operand(*parts.next()?, context)?,
                _ => self.write([byte])?,
            }
        }
        Some(())
    }

    fn operand(&mut self, id: Id, context: Context<'t>) -> Option<()> {
        let is_plain = match self.nodes[id] {
            Node::Text(_) | Node::Nested(..) => true,
            // A function's parameter, or a list in braces.
            Node::Form(form, _) => form.ends_with('}'),
            // libstdc++ 12 reads no constraints, so there is no spelling of its to keep.
            Node::Instance(..) => matches!(context, Context::Constraint),
            _ => false,
        };
        self.form(if is_plain { "%" } else { "(%)" }, &[id], context)
    }

    /// An empty pack gets no comma.
    fn list(&mut self, items: &[Id], context: Context<'t>) -> Option<()> {
        let start = self.text.len();
        for &item in items {
            let before_comma = self.text.len();
            if before_comma > start {
                self.write(", ")?;
            }
            let before_item = self.text.len();
            self.node(item, context)?;
            if self.text.len() == before_item && before_comma > start {
                self.text.truncate(before_comma);
                self.is_after_empty_pack = true;
            }
        }
        Some(())
    }

    /// libstdc++ keeps two like brackets apart, unless an empty pack stands between them.
    fn arguments(&mut self, arguments: &[Id], context: Context<'t>) -> Option<()> {
        self.write(if self.text.ends_with(b"<") { " <" } else { "<" })?;
        self.list(arguments, context)?;
        self.write(if self.text.ends_with(b">") && !self.is_after_empty_pack { " >" } else { ">" })
    }

    fn closure(&mut self, declarations: &'t [Id], signature: Id, number: usize) -> Option<()> {
        let context = Context::Closure(declarations);
        self.write("{lambda")?;
        if !declarations.is_empty() {
            self.arguments(declarations, context)?;
        }
        self.form("(%)#", &[signature], context)?;
        self.number(number)?;
        self.write("}")
    }

    fn unbound_parameter(
        &mut self,
        index: Option<usize>,
        code: &[u8],
        context: Context<'t>,
    ) -> Option<()> {
        let (Context::Closure(declarations), Some(index)) = (context, index) else {
            return self.write(code);
        };
        match declarations.get(index).map(|&declaration| &self.nodes[declaration]) {
            Some(&Node::Declaration(_, name)) => self.node(name, context),
            _ => self.write("auto:").and_then(|()| self.number(index + 1)),
        }
    }

    /// Printing the pattern once tells how long its pack is.
    fn expand(&mut self, pattern: Id, context: Context<'t>) -> Option<()> {
        let outer = self.expansion.replace(Expansion { position: 0, count: None });
        let start = self.text.len();
        self.node(pattern, context)?;
        match self.expansion.take()?.count {
            None => {
                self.text.truncate(start);
                self.form("$...", &[pattern], context)?;
            }
            Some(0) => self.text.truncate(start),
            count @ Some(end) => {
                for position in 1..end {
                    self.expansion = Some(Expansion { position, count });
                    self.form(", %", &[pattern], context)?;
                }
            }
        }
        self.expansion = outer;
        Some(())
    }

    fn pack_size(&mut self, pack: Id, context: Context<'t>) -> Option<()> {
        let outer = self.expansion.take();
        let (resolved, _) = self.resolve(pack, context)?;
        match &self.nodes[resolved] {
            Node::Pack(arguments) => self.number(arguments.len())?,
            _ => self.form("sizeof...(%)", &[pack], context)?,
        }
        self.expansion = outer;
        Some(())
    }
}
