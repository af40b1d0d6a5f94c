//! Prints the types that C++ writes around a name: `int (*` and `)(char)` for a pointer to a function.

use super::printer::{Context, Printer};
use super::tree::{Id, NOTHING, Node, QUALIFIERS, Signature};

/// A pointer, a reference or a pointer to member.
struct Indirection<'t> {
    sign: &'static str,
    target: Id,
    context: Context<'t>,
}

impl<'t> Printer<'t> {
    pub(super) fn before_name(&mut self, id: Id, context: Context<'t>) -> Option<()> {
        let (id, context) = self.resolve(id, context)?;
        self.nested(|this| match this.nodes[id] {
            Node::Pointer(_) | Node::Reference { .. } | Node::MemberPointer { .. } => {
                let to = this.indirection(id, context)?;
                this.before_name(to.target, to.context)?;
                let opening = this.opening(to.target, to.context)?;
                this.write(opening)?;
                if let Node::MemberPointer { class, .. } = this.nodes[id] {
                    this.form(if opening.is_empty() { " %::" } else { "%::" }, &[class], context)?;
                }
                this.write(to.sign)
            }
            Node::Qualified(..) => {
                let (target, context, set) = this.unqualified(id, context)?;
                this.before_name(target, context)?;
                // C++ ignores the qualifiers of a parameter that stands for a function type.
                let set = if matches!(this.nodes[target], Node::Function(_)) { 0 } else { set };
                let mut words =
                    QUALIFIERS.iter().enumerate().filter(|(bit, _)| set >> bit & 1 == 1);
                words.try_for_each(|(_, (_, word))| this.write(word))
            }
            Node::Array { element, .. } => this.before_name(element, context),
            Node::Function(signature) => this.before_parameters(&signature, context),
            _ => this.node(id, context),
        })
    }

    pub(super) fn after_name(&mut self, id: Id, context: Context<'t>) -> Option<()> {
        let (id, context) = self.resolve(id, context)?;
        self.nested(|this| match this.nodes[id] {
            Node::Pointer(_) | Node::Reference { .. } | Node::MemberPointer { .. } => {
                let to = this.indirection(id, context)?;
                if !this.opening(to.target, to.context)?.is_empty() {
                    this.write(")")?;
                }
                this.after_name(to.target, to.context)
            }
            Node::Qualified(target, _) => this.after_name(target, context),
            Node::Array { size, element } => {
                this.form(
                    if this.text.ends_with(b"]") { "[%]" } else { " [%]" },
                    &[size],
                    context,
                )?;
                this.after_name(element, context)
            }
            Node::Function(signature) => this.parameters_onwards(&signature, context),
            _ => Some(()),
        })
    }

    pub(super) fn before_parameters(
        &mut self,
        signature: &Signature,
        context: Context<'t>,
    ) -> Option<()> {
        if signature.result == NOTHING {
            return Some(());
        }
        self.before_name(signature.result, context)?;
        if self.surrounds_name(signature.result, context)? { Some(()) } else { self.write(" ") }
    }

    pub(super) fn parameters_onwards(
        &mut self,
        signature: &Signature,
        context: Context<'t>,
    ) -> Option<()> {
        self.form("(%)%", &[signature.parameters, signature.suffix], context)?;
        self.after_name(signature.result, context)
    }

    /// A reference to a reference is one reference, and an rvalue one only if both are.
    fn indirection(&mut self, id: Id, mut context: Context<'t>) -> Option<Indirection<'t>> {
        let (mut target, mut is_rvalue) = match self.nodes[id] {
            Node::Reference { target, is_rvalue } => (target, is_rvalue),
            Node::Pointer(target) | Node::MemberPointer { target, .. } => {
                return Some(Indirection { sign: "*", target, context });
            }
            _ => return None,
        };
        loop {
            (target, context) = self.resolve(target, context)?;
            let Node::Reference { target: inner, is_rvalue: is_inner_rvalue } = self.nodes[target]
            else {
                return Some(Indirection {
                    sign: if is_rvalue { "&&" } else { "&" },
                    target,
                    context,
                });
            };
            (target, is_rvalue) = (inner, is_rvalue && is_inner_rvalue);
        }
    }

    /// The type under any qualifiers, and the set of those.
    fn unqualified(
        &mut self,
        mut id: Id,
        mut context: Context<'t>,
    ) -> Option<(Id, Context<'t>, u8)> {
        let mut set = 0;
        loop {
            (id, context) = self.resolve(id, context)?;
            let Node::Qualified(target, more) = self.nodes[id] else {
                return Some((id, context, set));
            };
            (id, set) = (target, set | more);
        }
    }

    /// The parenthesis that a pointer to `target` needs, if any.
    fn opening(&mut self, target: Id, context: Context<'t>) -> Option<&'static str> {
        let (target, ..) = self.unqualified(target, context)?;
        Some(match self.nodes[target] {
            Node::Function(_) => "(",
            Node::Array { .. } => " (",
            _ => "",
        })
    }

    fn surrounds_name(&mut self, mut id: Id, mut context: Context<'t>) -> Option<bool> {
        loop {
            (id, context, _) = self.unqualified(id, context)?;
            id = match self.nodes[id] {
                Node::Function(_) | Node::Array { .. } => return Some(true),
                Node::Pointer(target)
                | Node::Reference { target, .. }
                | Node::MemberPointer { target, .. } => target,
                _ => return Some(false),
            };
        }
    }
}
