//! Expressions, which template arguments, array sizes and `decltype` may hold.

use super::length::Length;
use super::walk::Walk;

/// How many operands the operator with this `<operator-name>` has; `None` if it is no operator.
pub(super) fn operand_count(code: &[u8]) -> Option<usize> {
    const UNARY: &[u8] = b"dl da ps ng ad de co nt pp mm aw";
    const BINARY: &[u8] = b"pl mi ml dv rm an or eo aS pL mI mL dV rM aN oR eO ls rs lS rS \
                            eq ne lt gt le ge aa oo cm pm pt cl ix ss";
    const TERNARY: &[u8] = b"nw na qu";
    let lists_it = |codes: &&[u8]| codes.chunks(3).any(|listed| listed[..2] == *code);
    Some([UNARY, BINARY, TERNARY].iter().position(lists_it)? + 1)
}

impl Walk<'_> {
    /// `<expression>`
    pub(super) fn expression(&mut self) -> Option<Length> {
        let length = match self.rest {
            [b'T', ..] => self.parameter(),
            [b'f', b'p', ..] | [b'f', b'L', b'0'..=b'9', ..] => self.function_parameter(),
            [b'L', ..] => self.nested(Self::literal),
            [b'1'..=b'9', ..] | [b'o' | b'd', b'n', ..] => self.nested(Self::unresolved_base),
            _ => self.nested(Self::operation),
        };
        Some(Length::WORD + length?)
    }

    /// An expression that is a code of two letters and then operands.
    fn operation(&mut self) -> Option<Length> {
        let code = self.rest.split_off(..2)?;
        self.may_fail_libstdcxx |= matches!(code, b"te" | b"ti" | b"at" | b"nx" | b"so");
        match code {
            b"tr" => Some(Length::NONE),
            b"te" | b"sz" | b"az" | b"nx" | b"tw" => self.expression(),
            b"pp" | b"mm" if self.eat("_") => self.expression(),
            b"ds" => Some(self.expression()? + self.expression()?),
            b"st" => self.any_type(),
            b"ti" | b"at" => {
                // libstdc++ reads this type as an expression, if at all.
                self.dispute_candidate();
                self.any_type()
            }
            b"dc" | b"sc" | b"cc" | b"rc" => Some(self.any_type()? + self.expression()?),
            b"cv" => self.cast(),
            b"cl" => Some(self.expression()? + self.list(Self::expression, "E")?),
            b"tl" => Some(self.any_type()? + self.list(Self::expression, "E")?),
            b"il" => self.list(Self::expression, "E"),
            b"nw" | b"na" => self.allocation(),
            b"dt" | b"pt" => {
                Some(self.expression()? + self.unqualified_name()? + self.arguments_if_any()?)
            }
            b"so" => self.subobject(),
            b"sp" => {
                let pattern = self.expression()?;
                Some(self.expansion_of(pattern))
            }
            b"sZ" if self.rest.starts_with(b"T") => self.parameter(),
            b"sZ" => self.function_parameter(),
            b"sP" => self.list(Self::argument, "E"),
            b"fl" | b"fr" => Some(self.fold_operator()? + self.expression()?),
            b"fL" | b"fR" => Some(self.fold_operator()? + self.expression()? + self.expression()?),
            b"gs" => self.global(),
            b"sr" => self.unresolved_name(),
            _ => {
                let mut length = Length::NONE;
                for _ in 0..operand_count(code)? {
                    length += self.expression()?;
                }
                Some(length)
            }
        }
    }

    /// `<expr-primary>`: a value of a type, or the mangled name of something outside.
    pub(super) fn literal(&mut self) -> Option<Length> {
        let mut length = self.word(1)?;
        if self.eat("_Z") {
            length += self.encoding()?;
            return self.expect("E").map(|()| length);
        }
        // To libstdc++ this is `_Z` as gcc once wrote it, and not a local type.
        if self.rest.starts_with(b"Z") {
            length += Length::UNBOUNDED;
        }
        let is_null_pointer = self.rest.starts_with(b"DnE");
        length += self.any_type()?;
        let _is_negative = self.eat("n");
        let is_digit = |byte: &&u8| matches!(byte, b'0'..=b'9' | b'a'..=b'f' | b'_');
        let value_size = self.rest.iter().take_while(is_digit).count();
        self.rest.split_off(..value_size)?;
        self.may_fail_libstdcxx |= value_size == 0 && !is_null_pointer;
        self.expect("E")?;
        Some(length + Length::text(value_size))
    }

    /// `<function-param>`
    fn function_parameter(&mut self) -> Option<Length> {
        if self.eat_rare("fL") {
            self.number(10)?;
            self.expect("p")?;
        } else {
            self.expect("fp")?;
        }
        self.may_fail_libstdcxx |= matches!(self.rest, [b'r' | b'V' | b'K', ..]);
        let qualifiers = self.qualifiers();
        // `T` stands for `this`.
        if !self.eat("T") {
            self.index(10)?;
        }
        Some(qualifiers + Length::WORD)
    }

    fn fold_operator(&mut self) -> Option<Length> {
        operand_count(self.rest.get(..2)?).filter(|&count| count == 2)?;
        self.word(2)
    }

    /// A type, and one value or a list of them.
    fn cast(&mut self) -> Option<Length> {
        let target = self.any_type()?;
        let values = match self.eat("_") {
            true => self.list(Self::expression, "E")?,
            false => self.expression()?,
        };
        Some(target + values)
    }

    /// The operands of `new`: its placement, its type and any initializer.
    fn allocation(&mut self) -> Option<Length> {
        let length = self.list(Self::expression, "_")? + self.any_type()?;
        if self.eat("E") {
            return Some(length);
        }
        self.expect("pi")?;
        Some(length + self.list(Self::expression, "E")?)
    }

    fn subobject(&mut self) -> Option<Length> {
        let length = self.any_type()? + self.expression()?;
        if !self.eat("E") {
            let _is_negative = self.eat("n");
            self.number(10)?;
            self.expect("E")?;
        }
        Some(length + Length::WORD)
    }

    /// What may follow a leading `::`.
    fn global(&mut self) -> Option<Length> {
        match self.rest {
            [b'n', b'w' | b'a', ..] | [b'd', b'l' | b'a', ..] => self.expression(),
            [b's', b'r', b'1'..=b'9', ..] => self.expression(),
            _ => self.unresolved_base(),
        }
    }

    /// `<unresolved-name>` after its `sr`: a scope that depends on parameters, and a name in it.
    fn unresolved_name(&mut self) -> Option<Length> {
        let scope = match self.rest {
            [b'1'..=b'9', ..] => {
                self.has_listed_scope = true;
                self.list(Self::simple_id, "E")?
            }
            [b'N', ..] => self.unresolved_nested_scope()?,
            // gcc writes any class here.
            [b'S', b't', ..] => self.any_type()?,
            [b'S' | b'T', ..] | [b'D', b't' | b'T', ..] => self.unresolved_type()?,
            _ => return None,
        };
        Some(scope + self.unresolved_base()?)
    }

    /// `<unresolved-type>`, with any template arguments.
    fn unresolved_type(&mut self) -> Option<Length> {
        let first = *self.rest.first()?;
        let mut length = self.outermost_scope()?;
        if !self.rest.starts_with(b"I") {
            if first != b'S' {
                self.add_candidate(length);
            }
            return Some(length);
        }
        // To libstdc++ this is a type like any other, whose arguments may be the operator's own.
        if first == b'T' && self.is_in_conversion {
            self.may_back_up = true;
            self.may_fail_libstdcxx = true;
        }
        if first != b'S' {
            self.add_candidate(length);
        }
        length += self.arguments()?.all;
        self.add_candidate(length);
        Some(length)
    }

    /// libstdc++ reads this as a nested name, each part of which is a candidate.
    fn unresolved_nested_scope(&mut self) -> Option<Length> {
        let mut length = self.word(1)?;
        if let [b'S' | b'T', ..] | [b'D', b't' | b'T', ..] = self.rest {
            length += self.unresolved_type()?;
        }
        while !self.eat("E") {
            length += self.identifier()?;
            while self.eat("B") {
                length += self.identifier()?;
            }
            self.add_candidate(length);
            if self.rest.starts_with(b"I") {
                length += self.arguments()?.all;
                self.add_candidate(length);
            }
        }
        Some(length)
    }

    /// `<base-unresolved-name>`
    fn unresolved_base(&mut self) -> Option<Length> {
        if self.eat("on") {
            return Some(self.operator_name()? + self.arguments_if_any()?);
        }
        let is_destructor = self.eat_rare("dn");
        match self.rest {
            [b'S' | b'T', ..] | [b'D', b't' | b'T', ..] if is_destructor => self.unresolved_type(),
            _ => self.simple_id(),
        }
    }

    /// `<simple-id>`
    fn simple_id(&mut self) -> Option<Length> {
        Some(self.identifier()? + self.arguments_if_any()?)
    }
}
