//! Types and template arguments.

use super::parser::Parser;
use super::tree::{Id, NOTHING, Node, QUALIFIERS, Signature};

impl Parser<'_> {
    /// `<type>`
    pub(super) fn any_type(&mut self) -> Option<Id> {
        // Neither a built-in type nor a bare back-reference is a candidate.
        if let Some((size, word)) = built_in_type(self.rest) {
            self.take(size)?;
            return Some(self.text(word));
        }
        let id = match self.rest {
            [b'D', b'F' | b'A' | b'R' | b'S', ..] => return self.sized_number_type(),
            [b'S', b't', ..] => self.plain_name()?,
            start @ [b'S', ..] => {
                let known = self.back_reference()?;
                if self.is_module(known) {
                    self.rest = start;
                    self.plain_name()?
                } else if self.has_own_arguments(known) {
                    self.with_arguments(known)?
                } else {
                    return Some(known);
                }
            }
            _ => self.nested(Self::compound_type)?,
        };
        self.candidates.push(id);
        Some(id)
    }

    /// The arguments after a conversion operator's parameter are the operator's.
    fn has_own_arguments(&self, template: Id) -> bool {
        let is_parameter = matches!(self.nodes[template], Node::Parameter { .. });
        self.rest.starts_with(b"I") && !(self.is_in_conversion && is_parameter)
    }

    fn compound_type(&mut self) -> Option<Id> {
        match self.rest {
            [b'1'..=b'9' | b'N' | b'Z' | b'W' | b'L', ..] | [b'U', b'l' | b't', ..] => {
                self.plain_name()
            }
            [b'r' | b'V' | b'K' | b'U' | b'F', ..] | [b'D', b'o' | b'O' | b'w' | b'x', ..] => {
                self.qualified_type()
            }
            [b'D', b't' | b'T', ..] => self.decltype(),
            [b'D', ..] | [b'T', b's' | b'u' | b'e', ..] => self.type_with_long_code(),
            [b'T', ..] => {
                let parameter = self.parameter()?;
                if !self.has_own_arguments(parameter) {
                    return Some(parameter);
                }
                self.candidates.push(parameter);
                self.with_arguments(parameter)
            }
            _ => self.type_with_short_code(),
        }
    }

    fn type_with_short_code(&mut self) -> Option<Id> {
        let node = match self.take(1)? {
            b"P" => Node::Pointer(self.any_type()?),
            b"R" => Node::Reference { target: self.any_type()?, is_rvalue: false },
            b"O" => Node::Reference { target: self.any_type()?, is_rvalue: true },
            b"M" => Node::MemberPointer { class: self.any_type()?, target: self.any_type()? },
            b"A" => Node::Array { size: self.dimension()?, element: self.any_type()? },
            b"C" => return self.read_form("% _Complex", [Self::any_type]),
            b"G" => return self.read_form("% _Imaginary", [Self::any_type]),
            // A compiler's own type, or with arguments its own trait, such as `__decay(T)`.
            b"u" => {
                let name = self.identifier()?;
                if !self.eat("I") {
                    return Some(name);
                }
                let arguments = self.list(Self::argument, "E")?;
                return Some(self.form("%(%)", [name, arguments]));
            }
            _ => return None,
        };
        Some(self.add(node))
    }

    fn type_with_long_code(&mut self) -> Option<Id> {
        match self.take(2)? {
            b"Dp" => self.any_type().map(|pattern| self.add(Node::Expansion(pattern))),
            b"Dv" => {
                let _is_expression = self.eat("_");
                let (size, element) = (self.dimension()?, self.any_type()?);
                Some(self.form("% __vector(%)", [element, size]))
            }
            b"DB" => self.read_form("_BitInt(%)", [Self::dimension]),
            b"DU" => self.read_form("unsigned _BitInt(%)", [Self::dimension]),
            b"Dk" => self.read_form("% auto", [Self::plain_name]),
            b"DK" => self.read_form("% decltype(auto)", [Self::plain_name]),
            b"Dy" => self.read_form("(%)[%]", [Self::any_type, Self::expression]),
            b"Ts" => self.read_form("struct %", [Self::plain_name]),
            b"Tu" => self.read_form("union %", [Self::plain_name]),
            b"Te" => self.read_form("enum %", [Self::plain_name]),
            _ => None,
        }
    }

    /// `_FloatN` and the fixed-point types.
    fn sized_number_type(&mut self) -> Option<Id> {
        if self.eat("DF") {
            let bits = self.number(10)?;
            let form = match self.take(1)? {
                b"_" => "_Float%",
                b"x" => "_Float%x",
                b"b" => "std::bfloat%_t",
                _ => return None,
            };
            let bits = self.add(Node::Number(bits));
            return Some(self.form(form, [bits]));
        }
        let saturation = if self.eat("DS") { self.text("_Sat ") } else { NOTHING };
        let form =
            if self.eat("DA") { "%%_Accum" } else { self.expect("DR").map(|()| "%%_Fract")? };
        let size = match self.take(1)? {
            b"s" => "short ",
            b"t" => "unsigned short ",
            b"i" => "",
            b"j" => "unsigned ",
            b"l" => "long ",
            b"m" => "unsigned long ",
            _ => return None,
        };
        let size = self.text(size);
        Some(self.form(form, [saturation, size]))
    }

    /// `<CV-qualifiers>`, as a set of [`QUALIFIERS`].
    pub(super) fn qualifiers(&mut self) -> u8 {
        let codes = QUALIFIERS.iter().enumerate().rev();
        codes.fold(0, |set, (bit, (code, _))| set | u8::from(self.eat(code)) << bit)
    }

    /// The same, as they follow a function's parameters.
    pub(super) fn qualifier_words(&mut self) -> Id {
        match self.qualifiers() {
            0 => NOTHING,
            set => self.add(Node::Qualified(NOTHING, set)),
        }
    }

    /// Adds a `<ref-qualifier>` to `suffix`, if one comes next.
    pub(super) fn with_reference_qualifier(&mut self, suffix: Id) -> Id {
        if self.eat("R") {
            self.form("% &", [suffix])
        } else if self.eat("O") {
            self.form("% &&", [suffix])
        } else {
            suffix
        }
    }

    /// All its qualifiers make one candidate, and a function's make none apart from the function.
    fn qualified_type(&mut self) -> Option<Id> {
        if self.eat("U") {
            let qualifier = self.simple_id()?;
            let target = match self.rest {
                [b'r' | b'V' | b'K', ..] | [b'U', b'1'..=b'9', ..] => {
                    self.nested(Self::qualified_type)?
                }
                _ => self.any_type()?,
            };
            return Some(self.form("% %", [target, qualifier]));
        }
        let qualifiers = self.qualifiers();
        let node = match self.rest {
            [b'F', ..] | [b'D', b'o' | b'O' | b'w' | b'x', ..] => {
                let suffix = self.add(Node::Qualified(NOTHING, qualifiers));
                Node::Function(self.function_type(suffix)?)
            }
            _ => Node::Qualified(self.any_type()?, qualifiers),
        };
        Some(self.add(node))
    }

    /// `<function-type>`, after its qualifiers.
    fn function_type(&mut self, qualifiers: Id) -> Option<Signature> {
        let mut exceptions = NOTHING;
        if self.eat("Do") {
            exceptions = self.text(" noexcept");
        } else if self.eat("DO") {
            exceptions = self.read_form(" noexcept(%)", [Self::expression])?;
            self.expect("E")?;
        } else if self.eat("Dw") {
            exceptions = self.read_form(" throw(%)", [|this| this.list(Self::any_type, "E")])?;
        }
        if self.eat("Dx") {
            exceptions = self.form(" transaction_safe%", [exceptions]);
        }
        self.expect("F")?;
        let _is_extern_c = self.eat("Y");
        let result = self.any_type()?;
        let parameters =
            self.parameter_types(|this| matches!(this.rest, [b'E', ..] | [b'R' | b'O', b'E', ..]))?;
        let suffix = self.form("%%", [exceptions, qualifiers]);
        let suffix = self.with_reference_qualifier(suffix);
        self.expect("E")?;
        Some(Signature { result, parameters, suffix })
    }

    /// At least one type. A lone `v` stands for none.
    pub(super) fn parameter_types(&mut self, is_at_end: fn(&Self) -> bool) -> Option<Id> {
        if self.eat("v") {
            return is_at_end(self).then_some(NOTHING);
        }
        let mut types = vec![self.any_type()?];
        while !is_at_end(self) {
            types.push(self.any_type()?);
        }
        Some(self.add(Node::List(types)))
    }

    /// `<decltype>`
    pub(super) fn decltype(&mut self) -> Option<Id> {
        self.take(2)?;
        let id = self.read_form("decltype (%)", [Self::expression])?;
        self.expect("E").map(|()| id)
    }

    /// The size of an array, a vector or a `_BitInt`: nothing, a number or an expression, and `_`.
    fn dimension(&mut self) -> Option<Id> {
        let size = match self.take_while(u8::is_ascii_digit) {
            [] if !self.rest.starts_with(b"_") => self.expression()?,
            digits => self.add(Node::Text(digits)),
        };
        self.expect("_").map(|()| size)
    }

    /// Reads `<template-args>`, as those of `template`.
    pub(super) fn with_arguments(&mut self, template: Id) -> Option<Id> {
        self.expect("I")?;
        let outer = (self.last_identifier, std::mem::take(&mut self.is_in_conversion));
        let mut arguments = Vec::new();
        while !matches!(self.rest, [b'E' | b'Q', ..]) {
            arguments.push(self.argument()?);
        }
        self.requires_clause()?;
        self.expect("E")?;
        (self.last_identifier, self.is_in_conversion) = outer;
        Some(self.add(Node::Instance(template, arguments)))
    }

    /// `<template-arg>`
    pub(super) fn argument(&mut self) -> Option<Id> {
        self.nested(|this| match this.rest {
            [b'X', ..] => {
                this.take(1)?;
                let value = this.expression()?;
                this.expect("E").map(|()| value)
            }
            [b'L', ..] => this.literal(),
            // Old compilers start a pack with `I`.
            [b'J' | b'I', ..] => {
                this.take(1)?;
                let arguments = this.items(Self::argument, "E")?;
                Some(this.add(Node::Pack(arguments)))
            }
            // The declaration only tells overloads apart, and is not shown.
            _ if this.is_at_declaration() => {
                this.has_mark_of_clang = true;
                this.declaration(0).and_then(|_| this.argument())
            }
            _ => this.any_type(),
        })
    }

    pub(super) fn is_at_declaration(&self) -> bool {
        matches!(self.rest, [b'T', b'y' | b'k' | b'n' | b't' | b'p', ..])
    }

    /// `<template-param-decl>`. Its name is not mangled, so one is made from its `position`.
    pub(super) fn declaration(&mut self, position: usize) -> Option<Id> {
        let is_pack = self.eat("Tp");
        let (mut kind, prefix) = match self.take(2)? {
            b"Ty" => (self.text("typename"), "$T"),
            b"Tk" => (self.plain_name()?, "$T"),
            b"Tn" => (self.any_type()?, "$N"),
            b"Tt" => (self.nested(Self::template_declaration)?, "$TT"),
            _ => return None,
        };
        if is_pack {
            kind = self.form("%...", [kind]);
        }
        let parts = [self.text(prefix), self.add(Node::Number(position))];
        let name = self.form("%%", parts);
        Some(self.add(Node::Declaration(kind, name)))
    }

    fn template_declaration(&mut self) -> Option<Id> {
        let mut kinds = Vec::new();
        while self.is_at_declaration() {
            let declaration = self.declaration(0)?;
            let Node::Declaration(kind, _) = self.nodes[declaration] else { return None };
            kinds.push(kind);
        }
        self.requires_clause()?;
        self.expect("E")?;
        let kinds = self.add(Node::List(kinds));
        Some(self.form("template<%> class", [kinds]))
    }
}

/// The size of the code of a `<builtin-type>` at the start of `rest`, and the type.
fn built_in_type(rest: &[u8]) -> Option<(usize, &'static str)> {
    let word = match rest {
        [b'a', ..] => "signed char",
        [b'b', ..] => "bool",
        [b'c', ..] => "char",
        [b'd', ..] => "double",
        [b'e', ..] => "long double",
        [b'f', ..] => "float",
        [b'g', ..] => "__float128",
        [b'h', ..] => "unsigned char",
        [b'i', ..] => "int",
        [b'j', ..] => "unsigned int",
        [b'l', ..] => "long",
        [b'm', ..] => "unsigned long",
        [b'n', ..] => "__int128",
        [b'o', ..] => "unsigned __int128",
        [b's', ..] => "short",
        [b't', ..] => "unsigned short",
        [b'v', ..] => "void",
        [b'w', ..] => "wchar_t",
        [b'x', ..] => "long long",
        [b'y', ..] => "unsigned long long",
        [b'z', ..] => "...",
        [b'D', b'a', ..] => "auto",
        [b'D', b'c', ..] => "decltype(auto)",
        [b'D', b'd', ..] => "decimal64",
        [b'D', b'e', ..] => "decimal128",
        [b'D', b'f', ..] => "decimal32",
        [b'D', b'h', ..] => "half",
        [b'D', b'i', ..] => "char32_t",
        [b'D', b'n', ..] => "decltype(nullptr)",
        [b'D', b's', ..] => "char16_t",
        [b'D', b'u', ..] => "char8_t",
        _ => return None,
    };
    Some((if rest[0] == b'D' { 2 } else { 1 }, word))
}
