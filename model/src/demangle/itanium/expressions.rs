//! Expressions, which template arguments, array sizes, `decltype` and constraints may hold.

use super::operators::operator;
use super::parser::{Dialect, Parser};
use super::tree::{Id, NOTHING, Node};

impl Parser<'_> {
    /// `<expression>`
    pub(super) fn expression(&mut self) -> Option<Id> {
        self.nested(|this| match this.rest {
            [b'T', ..] => {
                let parameter = this.parameter()?;
                this.with_any_arguments(parameter)
            }
            [b'f', b'p', ..] | [b'f', b'L', b'0'..=b'9', ..] => this.function_parameter(),
            [b'L', ..] => this.literal(),
            [b'1'..=b'9', ..] | [b'o' | b'd', b'n', ..] => this.unresolved_base(NOTHING),
            // A compiler's own operator, such as `__is_same(A, B)`.
            [b'u', ..] => {
                this.take(1)?;
                this.read_form("%(%)", [Self::identifier, |this| this.list(Self::argument, "E")])
            }
            _ => this.operation(),
        })
    }

    fn expressions(&mut self) -> Option<Id> {
        self.list(Self::expression, "E")
    }

    /// An expression that is a code of two letters and then operands.
    fn operation(&mut self) -> Option<Id> {
        type Production<'a> = fn(&mut Parser<'a>) -> Option<Id>;
        let (value, of_type): (Production<'_>, Production<'_>) = (Self::expression, Self::any_type);
        let (form, operands): (_, &[Production<'_>]) = match self.take(2)? {
            b"tr" => ("throw", &[]),
            b"tw" => ("throw $", &[value]),
            b"sz" => ("sizeof $", &[value]),
            b"st" => ("sizeof (%)", &[of_type]),
            b"az" => ("alignof $", &[value]),
            b"at" => ("alignof (%)", &[of_type]),
            b"te" => ("typeid (%)", &[value]),
            b"ti" => ("typeid (%)", &[of_type]),
            b"nx" => ("noexcept(%)", &[value]),
            b"aw" => ("co_await $", &[value]),
            b"dl" => ("delete $", &[value]),
            b"da" => ("delete[] $", &[value]),
            b"gs" => ("::%", &[value]),
            b"pp" if !self.eat("_") => ("$++", &[value]),
            b"mm" if !self.eat("_") => ("$--", &[value]),
            b"dt" => ("$.$", &[value, value]),
            b"ds" => ("$.*$", &[value, value]),
            b"ix" => ("$[%]", &[value, value]),
            b"sy" => ("(%)[%]", &[value, value]),
            // Without the parentheses, this would end a list of template arguments.
            b"gt" => ("($>$)", &[value, value]),
            b"qu" => ("$?$ : $", &[value, value, value]),
            b"dc" => ("dynamic_cast<%>(%)", &[of_type, value]),
            b"sc" => ("static_cast<%>(%)", &[of_type, value]),
            b"cc" => ("const_cast<%>(%)", &[of_type, value]),
            b"rc" => ("reinterpret_cast<%>(%)", &[of_type, value]),
            b"cv" => ("(%)$", &[of_type, Self::cast_values]),
            b"cl" | b"cp" => ("$(%)", &[Self::callee, Self::expressions]),
            b"tl" => ("%{%}", &[of_type, Self::expressions]),
            b"il" => ("{%}", &[Self::expressions]),
            b"di" => (".%%", &[Self::identifier, Self::designated]),
            b"dx" => ("[%]%", &[value, Self::designated]),
            b"dX" => ("[% ... %]%", &[value, value, Self::designated]),
            b"nw" | b"na" => ("new %%%", &[Self::placement, of_type, Self::initializer]),
            b"sP" => ("sizeof...(%)", &[|this| this.list(Self::argument, "E")]),
            b"rq" => ("requires {% }", &[Self::requirements]),
            b"rQ" => {
                ("requires (%) {% }", &[|this| this.list(Self::any_type, "_"), Self::requirements])
            }
            code => return self.irregular_operation(code),
        };
        let mut parts = [NOTHING; 3];
        for (part, operand) in parts.iter_mut().zip(operands) {
            *part = operand(self)?;
        }
        Some(self.form(form, parts))
    }

    fn irregular_operation(&mut self, code: &[u8]) -> Option<Id> {
        match code {
            b"sr" => self.unresolved_name(),
            b"sp" => self.expression().map(|pattern| self.add(Node::Expansion(pattern))),
            b"sZ" => self.expression().map(|pack| self.add(Node::PackSize(pack))),
            b"so" | b"mc" => self.subobject(code),
            [b'f', side @ (b'l' | b'r' | b'L' | b'R')] => self.fold(*side),
            _ => {
                let (sign, operand_count) = operator(code)?;
                let (sign, mut first) = (self.text(sign), self.expression()?);
                if operand_count == 2 {
                    let second = self.expression()?;
                    return Some(self.form("$%$", [first, sign, second]));
                }
                // The address of a plain method is shown as it is written: `&A::f`.
                if let Node::Encoding { name, instance: None, signature, .. } = self.nodes[first]
                    && matches!(self.nodes[name], Node::Nested(..))
                    && (code, signature.suffix) == (b"ad", NOTHING)
                {
                    first = name;
                }
                Some(self.form("%$", [sign, first]))
            }
        }
    }

    fn fold(&mut self, side: u8) -> Option<Id> {
        let sign = match self.take(2)? {
            b"ds" => ".*",
            code => operator(code)?.0,
        };
        let (sign, first) = (self.text(sign), self.expression()?);
        Some(match side {
            b'l' => self.form("(...%$)", [sign, first]),
            b'r' => self.form("($%...)", [first, sign]),
            _ => {
                let second = self.expression()?;
                self.form("($%...%$)", [first, sign, sign, second])
            }
        })
    }

    /// A function that is called is shown without the types of its parameters.
    fn callee(&mut self) -> Option<Id> {
        let callee = self.expression()?;
        match self.nodes[callee] {
            Node::Encoding { name, .. } => Some(name),
            _ => Some(callee),
        }
    }

    fn cast_values(&mut self) -> Option<Id> {
        if self.eat("_") { self.expressions() } else { self.expression() }
    }

    /// What follows a designator such as `.x`: another one, or the value.
    fn designated(&mut self) -> Option<Id> {
        match self.rest {
            [b'd', b'i' | b'x' | b'X', ..] => self.expression(),
            _ => self.read_form("=$", [Self::expression]),
        }
    }

    fn placement(&mut self) -> Option<Id> {
        if self.eat("_") {
            return Some(NOTHING);
        }
        self.read_form("(%) ", [|this| this.list(Self::expression, "_")])
    }

    fn initializer(&mut self) -> Option<Id> {
        match self.rest {
            [b'i', b'l', ..] => self.expression(),
            [b'p', b'i', ..] => {
                self.take(2).and_then(|_| self.read_form("(%)", [Self::expressions]))
            }
            _ => self.expect("E").map(|()| NOTHING),
        }
    }

    /// A part of a constant (`so`), or a converted pointer to member (`mc`).
    fn subobject(&mut self, code: &[u8]) -> Option<Id> {
        let (target, whole) = (self.any_type()?, self.expression()?);
        let sign = if self.eat("n") { self.text("-") } else { NOTHING };
        let offset = self.number(10).unwrap_or(0);
        let offset = self.add(Node::Number(offset));
        // The members of unions that lead there, and whether it is one past the end.
        self.take_while(|byte| matches!(byte, b'_' | b'0'..=b'9' | b'p'));
        self.expect("E")?;
        Some(match code {
            b"so" => self.form("$.<% at offset %%>", [whole, target, sign, offset]),
            _ => self.form("(%)(%)", [target, whole]),
        })
    }

    /// `Q` and a constraint, if they come next.
    pub(super) fn requires_clause(&mut self) -> Option<Option<Id>> {
        if !self.eat("Q") {
            return Some(None);
        }
        self.has_mark_of_clang = true;
        let condition = self.expression()?;
        Some(Some(self.add(Node::Constraint(condition))))
    }

    fn requirements(&mut self) -> Option<Id> {
        let requirements = self.items(Self::requirement, "E")?;
        Some(self.add(Node::Sequence(requirements)))
    }

    fn requirement(&mut self) -> Option<Id> {
        match self.take(1)? {
            b"T" => self.read_form(" typename %;", [Self::any_type]),
            b"Q" => self.read_form(" requires %;", [Self::expression]),
            b"X" => {
                let mut value = self.expression()?;
                if let [b'N' | b'R', ..] = self.rest {
                    value = self.form("{%}", [value]);
                }
                if self.eat("N") {
                    value = self.form("% noexcept", [value]);
                }
                if self.eat("R") {
                    let concept = self.plain_name()?;
                    value = self.form("% -> %", [value, concept]);
                }
                Some(self.form(" %;", [value]))
            }
            _ => None,
        }
    }

    /// `<expr-primary>`: a value of a type, or the mangled name of something outside.
    pub(super) fn literal(&mut self) -> Option<Id> {
        self.expect("L")?;
        let literal = match self.rest {
            [b'U', b'l', ..] => self.read_form("%{}", [Self::unnamed_type])?,
            [b'_', b'Z', ..] => self.take(2).and_then(|_| self.encoding())?,
            _ => self.value()?,
        };
        self.expect("E").map(|()| literal)
    }

    fn value(&mut self) -> Option<Id> {
        let code = self.rest;
        let of_type = self.any_type()?;
        let sign = if self.eat("n") { self.text("-") } else { NOTHING };
        let digits = self.take_while(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f' | b'_'));
        let value = self.add(Node::Text(digits));
        Some(match (code, digits) {
            ([b'D', b'n', ..], []) => of_type,
            // The characters of a string are not mangled.
            ([b'A', ..], []) => self.form("\"<%>\"", [of_type]),
            (_, []) => return None,
            ([b'b', b'0', b'E', ..], _) => self.form("false", []),
            ([b'b', b'1', b'E', ..], _) => self.form("true", []),
            ([b'i', ..], _) => self.form("%%", [sign, value]),
            ([b'j', ..], _) => self.form("%%u", [sign, value]),
            ([b'l', ..], _) => self.form("%%l", [sign, value]),
            ([b'm', ..], _) => self.form("%%ul", [sign, value]),
            ([b'x', ..], _) => self.form("%%ll", [sign, value]),
            ([b'y', ..], _) => self.form("%%ull", [sign, value]),
            // A floating-point number is mangled as its bits.
            ([b'd'..=b'g', ..], _) => self.form("(%)%[%]", [of_type, sign, value]),
            _ => self.form("(%)%%", [of_type, sign, value]),
        })
    }

    /// `<function-param>`
    fn function_parameter(&mut self) -> Option<Id> {
        if self.eat("fpT") {
            return Some(self.text("this"));
        }
        if self.take(2)? == b"fL" {
            self.number(10)?;
            self.expect("p")?;
        }
        self.qualifiers();
        self.read_form("{parm#%}", [Self::ordinal])
    }

    /// `<unresolved-name>` after its `sr`: a scope that depends on parameters, and a name in it.
    fn unresolved_name(&mut self) -> Option<Id> {
        let is_listed = matches!(self.rest, [b'1'..=b'9', ..]);
        let scope = if self.dialect == Dialect::Clang && (is_listed || self.is_at_dependent_scope())
        {
            self.depends_on_dialect = true;
            self.has_mark_of_clang |= is_listed;
            let mut scope = if self.eat("N") { self.any_type()? } else { self.simple_id()? };
            while !self.eat("E") {
                let inner = self.simple_id()?;
                scope = self.add(Node::Nested(scope, inner));
            }
            scope
        } else {
            self.any_type()?
        };
        self.unresolved_base(scope)
    }

    /// Whether `N` and an `<unresolved-type>` come next: a parameter or a `decltype`.
    fn is_at_dependent_scope(&mut self) -> bool {
        let start = self.rest;
        let is_dependent = self.eat("N")
            && match self.rest {
                [b'T', ..] | [b'D', b't' | b'T', ..] => true,
                _ => self.back_reference().is_some_and(|known| {
                    matches!(self.nodes[known], Node::Parameter { .. } | Node::Form(..))
                }),
            };
        self.rest = start;
        is_dependent
    }

    /// `<base-unresolved-name>`. `scope` may be [`NOTHING`].
    fn unresolved_base(&mut self, scope: Id) -> Option<Id> {
        let mut name = match self.rest {
            [b'1'..=b'9', ..] => self.identifier()?,
            [b'd', b'n', next, ..] => {
                self.take(2)?;
                let class = if next.is_ascii_digit() { Self::simple_id } else { Self::any_type };
                self.read_form("~%", [class])?
            }
            _ => self.operator_name()?,
        };
        name = self.with_abi_tags(name)?;
        name = self.with_any_arguments(name)?;
        Some(if scope == NOTHING { name } else { self.add(Node::Nested(scope, name)) })
    }

    /// `<simple-id>`
    pub(super) fn simple_id(&mut self) -> Option<Id> {
        let name = self.identifier()?;
        let name = self.with_abi_tags(name)?;
        self.with_any_arguments(name)
    }

    fn with_any_arguments(&mut self, name: Id) -> Option<Id> {
        if self.rest.starts_with(b"I") { self.with_arguments(name) } else { Some(name) }
    }
}
