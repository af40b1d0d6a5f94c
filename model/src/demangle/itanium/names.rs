//! The names of functions, variables and classes.

use super::operators::operator;
use super::parser::Parser;
use super::tree::{Id, NOTHING, Node};

/// A name, and what it says about a signature that follows it.
#[derive(Clone, Copy, Default)]
pub(super) struct Name {
    pub(super) id: Id,
    /// The [`Node::Instance`] that it ends in, if it ends in template arguments.
    pub(super) instance: Option<Id>,
    /// Constructors, destructors and conversion operators have no return type.
    pub(super) has_implied_result: bool,
    pub(super) has_explicit_this: bool,
    /// A method's, such as ` const`.
    pub(super) qualifiers: Id,
}

impl Name {
    fn new(id: Id) -> Self {
        Self { id, ..Self::default() }
    }
}

impl Parser<'_> {
    /// `<name>`
    pub(super) fn name(&mut self) -> Option<Name> {
        self.nested(|this| match this.rest {
            [b'N', ..] => this.nested_name(),
            [b'Z', ..] => this.local_name(),
            _ => this.unscoped_name(),
        })
    }

    /// A name that no signature follows.
    pub(super) fn plain_name(&mut self) -> Option<Id> {
        Some(self.name()?.id)
    }

    fn unscoped_name(&mut self) -> Option<Name> {
        let scope = if self.eat("St") { self.text("std") } else { NOTHING };
        let mut module = None;
        if self.rest.starts_with(b"S") {
            let known = self.back_reference()?;
            if !self.is_module(known) {
                return self.instance_of(Name::new(known)).filter(|_| scope == NOTHING);
            }
            module = Some(known);
        }
        let name = self.name_in(scope, module)?;
        if !self.rest.starts_with(b"I") {
            return Some(name);
        }
        self.candidates.push(name.id);
        self.instance_of(name)
    }

    fn instance_of(&mut self, template: Name) -> Option<Name> {
        let id = self.with_arguments(template.id)?;
        Some(Name { id, instance: Some(id), ..template })
    }

    /// `<nested-name>`: `N`, the qualifiers of a method, the parts of the name, and `E`.
    fn nested_name(&mut self) -> Option<Name> {
        self.expect("N")?;
        let has_explicit_this = self.eat("H");
        let qualifiers = self.qualifier_words();
        let qualifiers = self.with_reference_qualifier(qualifiers);

        let (mut name, mut module) = (Name::new(NOTHING), None);
        loop {
            let is_first = name.id == NOTHING;
            name = match self.rest {
                [b'S', ..] => {
                    match self.back_reference()? {
                        known if self.is_module(known) => module = Some(known),
                        known if is_first => name = Name::new(known),
                        _ => return None,
                    }
                    continue;
                }
                [b'T', ..] if is_first => Name::new(self.parameter()?),
                [b'D', b't' | b'T', ..] if is_first => Name::new(self.decltype()?),
                [b'I', ..] if !is_first && name.instance.is_none() => self.instance_of(name)?,
                _ => self.name_in(name.id, module.take())?,
            };
            if self.eat("E") {
                return Some(Name { has_explicit_this, qualifiers, ..name });
            }
            self.candidates.push(name.id);
            let _is_initialized_by_what_follows = self.eat("M");
        }
    }

    /// `<local-name>`: `Z`, a function, `E`, and something that is declared in it.
    fn local_name(&mut self) -> Option<Name> {
        self.expect("Z")?;
        let mut scope = self.enclosing_function()?;
        self.expect("E")?;
        let name = if self.eat("s") {
            Name::new(self.text("string literal"))
        } else {
            if let [b'd', b'0'..=b'9' | b'_', ..] = self.rest {
                self.take(1)?;
                let number = self.ordinal()?;
                scope = self.form("%::{default arg#%}", [scope, number]);
            }
            self.name()?
        };
        self.discriminator()?;
        Some(Name { id: self.add(Node::Nested(scope, name.id)), ..name })
    }

    /// `<discriminator>`, if one comes next. It tells equal names apart, and is not shown.
    fn discriminator(&mut self) -> Option<()> {
        match self.rest {
            [b'_', b'0'..=b'9', ..] => self.take(2).map(drop),
            [b'_', b'_', b'0'..=b'9', ..] => self.take(2).and_then(|_| self.index(10)).map(drop),
            _ => Some(()),
        }
    }

    pub(super) fn is_module(&self, id: Id) -> bool {
        matches!(self.nodes[id], Node::Module(_))
    }

    /// The parts of a `<module-name>` after those that are `known`, if any come next.
    pub(super) fn module(&mut self, mut known: Option<Id>) -> Option<Option<Id>> {
        while self.eat("W") {
            let form = if self.eat("P") { "%:%" } else { "%.%" };
            let part = self.identifier()?;
            let name = known.map_or(part, |known| self.form(form, [known, part]));
            known = Some(self.add(Node::Module(name)));
            self.candidates.extend(known);
        }
        Some(known)
    }

    /// `<unqualified-name>`, with its module and its ABI tags. `scope` may be [`NOTHING`].
    fn name_in(&mut self, scope: Id, module: Option<Id>) -> Option<Name> {
        let module = self.module(module)?;
        let is_friend = scope != NOTHING && self.eat("F");
        let is_static = self.eat("L");
        let has_implied_result = matches!(self.rest, [b'C' | b'D', ..] | [b'c', b'v', ..]);
        let mut id = match self.rest {
            [b'1'..=b'9', ..] => self.identifier()?,
            [b'U', ..] => self.unnamed_type()?,
            [b'D', b'C', ..] => {
                self.take(2)?;
                self.read_form("[%]", [|this| this.list(Self::identifier, "E")])?
            }
            [b'C' | b'D', ..] if scope != NOTHING => self.constructor_or_destructor(scope)?,
            _ => self.operator_name()?,
        };
        if is_static {
            self.discriminator()?;
        }
        if let Some(module) = module {
            let tag = self.form("@%", [module]);
            id = self.add(Node::Tagged(id, tag));
        }
        id = self.with_abi_tags(id)?;
        if is_friend {
            id = self.form("friend %", [id]);
        }
        if scope != NOTHING {
            id = self.add(Node::Nested(scope, id));
        }
        Some(Name { has_implied_result, ..Name::new(id) })
    }

    pub(super) fn with_abi_tags(&mut self, mut name: Id) -> Option<Id> {
        let last_identifier = self.last_identifier;
        while self.eat("B") {
            let tag = self.read_form("[abi:%]", [Self::identifier])?;
            name = self.add(Node::Tagged(name, tag));
        }
        self.last_identifier = last_identifier;
        Some(name)
    }

    /// `<ctor-dtor-name>`
    fn constructor_or_destructor(&mut self, class: Id) -> Option<Id> {
        let (form, class) = match self.take(2)? {
            [b'C', b'1'..=b'5'] => ("%", class),
            [b'D', b'0'..=b'2' | b'4' | b'5'] => ("~%", class),
            // An inherited constructor names its base class.
            b"CI" if matches!(self.take(1)?, [b'1'..=b'5']) => ("%", self.any_type()?),
            _ => return None,
        };
        let name = self.own_name(class);
        Some(self.form(form, [name]))
    }

    /// A class's name without scopes, arguments and tags. For a class that has none, libstdc++
    /// shows the latest identifier.
    fn own_name(&self, mut class: Id) -> Id {
        // Real names need four steps, and a crafted one must not make the parse quadratic.
        for _ in 0..16 {
            match self.nodes[class] {
                Node::Nested(_, name) | Node::Instance(name, _) | Node::Tagged(name, _) => {
                    class = name;
                }
                Node::Text(_) => return class,
                _ => break,
            }
        }
        self.last_identifier
    }

    /// `<unnamed-type-name>`
    pub(super) fn unnamed_type(&mut self) -> Option<Id> {
        if self.eat("Ut") {
            return self.read_form("{unnamed type#%}", [Self::ordinal]);
        }
        self.expect("Ul")?;
        let mut declarations = Vec::new();
        while self.is_at_declaration() {
            declarations.push(self.declaration(declarations.len())?);
        }
        self.requires_clause()?;
        let signature = self.parameter_types(|this| matches!(this.rest, [b'E' | b'Q', ..]))?;
        self.requires_clause()?;
        self.expect("E")?;
        let number = self.index(10)? + 1;
        Some(self.add(Node::Closure { declarations, signature, number }))
    }

    /// `<operator-name>`
    pub(super) fn operator_name(&mut self) -> Option<Id> {
        let _has_prefix = self.eat("on");
        match self.take(2)? {
            b"cv" => {
                let was_in_conversion = std::mem::replace(&mut self.is_in_conversion, true);
                let target = self.any_type()?;
                self.is_in_conversion = was_in_conversion;
                Some(self.add(Node::Conversion(target)))
            }
            b"li" => self.read_form("operator\"\" %", [Self::identifier]),
            [b'v', b'0'..=b'9'] => self.read_form("operator %", [Self::identifier]),
            code => {
                let (sign, _) = operator(code)?;
                let is_word = sign.starts_with(char::is_alphabetic);
                let sign = self.text(sign);
                Some(self.form(if is_word { "operator %" } else { "operator%" }, [sign]))
            }
        }
    }
}
