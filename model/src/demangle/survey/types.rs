//! Types and template arguments.

use super::length::Length;
use super::walk::Walk;

/// A list of template arguments.
pub(super) struct Arguments {
    pub(super) all: Length,
    pub(super) longest: Length,
}

impl Walk<'_> {
    /// `<type>`
    pub(super) fn any_type(&mut self) -> Option<Length> {
        // Neither a built-in type nor a bare back-reference is a candidate.
        if let Some(size) = built_in_type_size(self.rest) {
            // The codes that are longer than two letters are the newest.
            return if size > 2 { self.rare_word(size) } else { self.word(size) };
        }
        let length = match self.rest {
            [b'S', b't', ..] => self.nested(Self::name)?.length,
            [b'S', ..] => {
                let known = self.back_reference()?;
                if !self.rest.starts_with(b"I") {
                    return Some(known);
                }
                known + self.nested(Self::arguments)?.all
            }
            _ => self.nested(Self::compound_type)?,
        };
        self.add_candidate(length);
        Some(length)
    }

    fn compound_type(&mut self) -> Option<Length> {
        match self.rest {
            [b'1'..=b'9' | b'N' | b'Z', ..] => Some(self.name()?.length),
            [b'P' | b'R' | b'O', ..] => Some(self.word(1)? + self.any_type()?),
            // Complex and imaginary numbers. With a digit, `C` would be a constructor.
            [b'C' | b'G', b'a'..=b'z' | b'D' | b'T' | b'S', ..] => {
                Some(self.word(1)? + self.any_type()?)
            }
            [b'r' | b'V' | b'K', ..] => self.qualified_type(),
            [b'T', b's' | b'u' | b'e', ..] => Some(self.rare_word(2)? + self.name()?.length),
            [b'T', ..] => self.parameter_type(),
            [b'F', ..] | [b'D', b'o' | b'O' | b'x', ..] => self.function_type(),
            [b'D', b't' | b'T', ..] => self.decltype(),
            [b'D', b'p', ..] => {
                let pattern = self.word(2)? + self.any_type()?;
                Some(self.expansion_of(pattern))
            }
            [b'A', b'_', ..] => Some(self.word(2)? + self.any_type()?),
            [b'A', ..] => Some(self.word(1)? + self.dimension()? + self.any_type()?),
            [b'D', b'v', b'1'..=b'9', ..] => {
                Some(self.word(2)? + self.dimension()? + self.any_type()?)
            }
            [b'D', b'v', ..] => Some(self.rare_word(2)? + self.dimension()? + self.any_type()?),
            [b'D', b'B' | b'U', ..] => Some(self.rare_word(2)? + self.dimension()?),
            [b'M', ..] => Some(self.word(1)? + operand(self.any_type()?) + self.any_type()?),
            [b'u', ..] => Some(self.word(1)? + self.identifier()?),
            [b'U', ..] => {
                let qualifier = self.word(1)? + self.identifier()? + self.arguments_if_any()?;
                Some(operand(qualifier) + self.any_type()?)
            }
            _ => None,
        }
    }

    /// `<CV-qualifiers>`, if any come next.
    pub(super) fn qualifiers(&mut self) -> Length {
        let mut length = Length::NONE;
        for qualifier in ["r", "V", "K"] {
            if self.eat(qualifier) {
                length += Length::WORD;
            }
        }
        length
    }

    /// All its qualifiers make one candidate, and a function's make none apart from the function.
    fn qualified_type(&mut self) -> Option<Length> {
        let qualifiers = self.qualifiers();
        match self.rest {
            [b'F', ..] | [b'D', b'o' | b'O' | b'x', ..] => Some(qualifiers + self.function_type()?),
            [b'r' | b'V' | b'K', ..] => {
                // libstdc++ also joins qualifiers that are out of order.
                self.may_fail_libstdcxx = true;
                self.dispute_candidate();
                Some(qualifiers + self.any_type()?)
            }
            _ => Some(qualifiers + self.any_type()?),
        }
    }

    /// A parameter, which may stand for a template and have arguments of its own.
    fn parameter_type(&mut self) -> Option<Length> {
        let parameter = self.parameter()?;
        if !self.rest.starts_with(b"I") {
            return Some(parameter);
        }
        if self.is_in_conversion {
            // The arguments are the operator's own, unless a second list follows them. Demanglers
            // read ahead to see, and then back up.
            self.may_back_up = true;
            self.may_fail_libstdcxx = true;
            self.dispute_candidate();
            return Some(parameter);
        }
        self.add_candidate(parameter);
        Some(parameter + self.arguments()?.all)
    }

    /// `<function-type>`, after its qualifiers.
    fn function_type(&mut self) -> Option<Length> {
        let mut length = Length::WORD.times(3);
        if self.eat("DO") {
            length += operand(self.expression()?);
            self.expect("E")?;
        } else {
            let _is_noexcept = self.eat("Do");
        }
        let _is_transaction_safe = self.eat("Dx");
        self.expect("F")?;
        let _is_extern_c = self.eat("Y");
        let mut type_count = 0;
        while type_count == 0 || !(self.eat("E") || self.eat("RE") || self.eat("OE")) {
            length += self.any_type()?;
            type_count += 1;
        }
        // The first type is the return type, which cannot be all of the signature.
        self.may_fail_libstdcxx |= type_count == 1;
        Some(length)
    }

    /// `<decltype>`
    pub(super) fn decltype(&mut self) -> Option<Length> {
        let length = self.word(2)? + self.expression()?;
        self.expect("E")?;
        Some(length)
    }

    /// The size of an array, a vector or a `_BitInt`: a number or an expression, and `_`.
    fn dimension(&mut self) -> Option<Length> {
        let digits = self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let length = match digits {
            0 => operand(self.expression()?),
            _ => {
                self.rest.split_off(..digits)?;
                self.may_fail_libstdcxx |= digits > 9;
                Length::text(digits)
            }
        };
        self.expect("_")?;
        Some(length)
    }

    pub(super) fn expansion_of(&mut self, pattern: Length) -> Length {
        self.has_expansion = true;
        pattern.expanded(self.longest_pack)
    }

    /// `<template-args>`
    pub(super) fn arguments(&mut self) -> Option<Arguments> {
        self.expect("I")?;
        let mut arguments = Arguments { all: Length::WORD, longest: Length::NONE };
        while !matches!(self.rest, [b'E' | b'Q', ..]) {
            let argument = self.argument()?;
            arguments.all += argument;
            arguments.longest = arguments.longest.max(argument);
        }
        // `Q` starts a requires-clause.
        if self.eat_rare("Q") {
            arguments.all += self.expression()?;
        }
        self.expect("E")?;
        Some(arguments)
    }

    pub(super) fn arguments_if_any(&mut self) -> Option<Length> {
        if self.rest.starts_with(b"I") { Some(self.arguments()?.all) } else { Some(Length::NONE) }
    }

    /// `<template-arg>`
    pub(super) fn argument(&mut self) -> Option<Length> {
        match self.rest {
            [b'X', ..] => {
                let length = self.word(1)? + self.expression()?;
                self.expect("E")?;
                Some(length)
            }
            [b'L', ..] => self.nested(Self::literal),
            // Old compilers start a pack with `I`.
            [b'J' | b'I', ..] => self.nested(Self::pack),
            [b'T', b'n' | b'p', ..] => self.nested(Self::declared_argument),
            _ => self.any_type(),
        }
    }

    fn pack(&mut self) -> Option<Length> {
        let mut length = self.word(1)?;
        let mut count = 0;
        while !self.eat("E") {
            length += self.argument()?;
            count += 1;
        }
        if count > self.longest_pack {
            self.longest_pack = count;
            self.has_undercounted_expansion |= self.has_expansion;
        }
        Some(length)
    }

    /// `<template-param-decl>` of a value, and the argument that it is for.
    fn declared_argument(&mut self) -> Option<Length> {
        self.may_fail_libstdcxx = true;
        let _is_pack = self.eat("Tp");
        self.expect("Tn")?;
        Some(self.any_type()? + self.argument()?)
    }
}

/// The operand of a modifier, such as the class of a pointer to member. libstdc++ shows it twice
/// if it is a function type, which no compiler writes.
fn operand(length: Length) -> Length {
    length.times(2)
}

/// The size of the code at the start of `rest`, if it is a `<builtin-type>` that is no candidate.
fn built_in_type_size(rest: &[u8]) -> Option<usize> {
    match rest {
        [b'a'..=b'j' | b'l'..=b'o' | b's' | b't' | b'v'..=b'z', ..] => Some(1),
        [b'D', b'a' | b'c'..=b'f' | b'h' | b'i' | b'n' | b's' | b'u', ..] => Some(2),
        // `_FloatN`, `_FloatNx` and `std::bfloat16_t`.
        [b'D', b'F', b'1'..=b'9', b'0'..=b'9', b'_' | b'x', ..] => Some(5),
        [b'D', b'F', b'1', b'6', b'b', ..] => Some(5),
        [b'D', b'F', b'1', b'2', b'8', b'_' | b'x', ..] => Some(6),
        // The fixed-point types, and their saturating forms.
        [b'D', b'A' | b'R', b's' | b't' | b'i' | b'j' | b'l' | b'm', ..] => Some(3),
        [b'D', b'S', b'D', b'A' | b'R', b's' | b't' | b'i' | b'j' | b'l' | b'm', ..] => Some(5),
        _ => None,
    }
}
