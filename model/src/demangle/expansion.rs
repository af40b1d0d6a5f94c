//! An upper bound on a C++ name's demangled length, without demangling it.
//!
//! This walks the common part of the Itanium ABI's grammar (section 5.1) and adds up lengths. It
//! builds nothing, and so costs a small part of what demangling does.

use std::ops::Sub;

/// No word is longer with its punctuation: `(anonymous namespace)::`, `unsigned long long, `.
const WORD: usize = 24;
/// `Ss`, spelled out.
const ABBREVIATION: usize = 80;
const MAX_NESTING: usize = 64;

/// `None` if it might pass `limit`, or if the name holds an expression or anything else rare.
pub(super) fn bound(name: &[u8], limit: usize) -> Option<usize> {
    let mut walk = Walk { rest: name.strip_prefix(b"_Z")?, limit, ..Walk::default() };
    walk.candidates.reserve(64);
    walk.encoding()?;
    // What is left is suffixes such as `.cold`, each shown as ` [clone .cold]`.
    let suffixes = matches!(walk.rest, [] | [b'.', ..]).then_some(walk.rest.len() * WORD)?;

    // A parameter stands for part of a function's name, which may hold an outer function's.
    let parameter =
        (0..walk.functions).try_fold(0, |outer, _| walk.longest_function.with(outer))?;
    walk.total.with(parameter)?.checked_add(suffixes).filter(|&length| length <= limit)
}

/// At least as many as the times that libstdc++ may double what another demangler shows.
///
/// It shows the class of a pointer to member twice if that is a function type, which no compiler
/// writes, and so doubles with each `M` of `MFvMFv…`. Other modifiers with operands are alike.
pub(super) fn doublings(name: &[u8]) -> u32 {
    let may_double = |code: &&[u8]| {
        matches!(
            code,
            [b'M', b'A'..=b'Z' | b'r'] | [b'D', b'v' | b'O' | b'w'] | [b'U', b'1'..=b'9']
        )
    };
    name.windows(2).filter(may_double).count().try_into().unwrap_or(u32::MAX)
}

/// Text, and template parameters, whose lengths depend on where they are shown.
#[derive(Clone, Copy, Default)]
struct Length {
    text: usize,
    parameters: usize,
}

impl Length {
    fn with(self, parameter: usize) -> Option<usize> {
        self.parameters.checked_mul(parameter)?.checked_add(self.text)
    }

    fn max(self, other: Self) -> Self {
        Self { text: self.text.max(other.text), parameters: self.parameters.max(other.parameters) }
    }
}

impl Sub for Length {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { text: self.text - other.text, parameters: self.parameters - other.parameters }
    }
}

#[derive(Default)]
struct Walk<'a> {
    rest: &'a [u8],
    limit: usize,
    nesting: usize,
    total: Length,
    /// For each back-reference, the longest that it or an earlier one stands for. So the bound also
    /// holds for a demangler that counts some more candidates than the ABI does.
    candidates: Vec<Length>,
    functions: usize,
    longest_function: Length,
    longest_identifier: usize,
    longest_pack: usize,
    has_expanded_pack: bool,
}

impl Walk<'_> {
    fn eat(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, byte: u8) -> Option<()> {
        self.eat(byte).then_some(())
    }

    fn add(&mut self, text: usize, parameters: usize) -> Option<()> {
        self.total.text = self.total.text.checked_add(text)?;
        self.total.parameters = self.total.parameters.checked_add(parameters)?;
        (self.total.text.max(self.total.parameters) <= self.limit).then_some(())
    }

    /// What was passed since `start` is shown this many more times.
    fn repeat(&mut self, start: Length, times: usize) -> Option<()> {
        let Length { text, parameters } = self.total - start;
        self.add(text.checked_mul(times)?, parameters.checked_mul(times)?)
    }

    /// Passes over a code that stands for one word.
    fn word(&mut self, code_length: usize) -> Option<()> {
        self.rest.split_off(..code_length)?;
        self.add(WORD, 0)
    }

    /// Passes over digits or the like, which are shown as they are.
    fn verbatim(&mut self, is_part: fn(&u8) -> bool) -> Option<()> {
        let length = self.rest.iter().take_while(|byte| is_part(byte)).count();
        self.rest.split_off(..length)?;
        self.add(length, 0)
    }

    fn number(&mut self, radix: u32) -> Option<usize> {
        let mut number = 0usize;
        while let Some(&byte @ (b'0'..=b'9' | b'A'..=b'Z')) = self.rest.first()
            && let Some(digit) = char::from(byte).to_digit(radix)
        {
            number = number.checked_mul(radix as usize)?.checked_add(digit as usize)?;
            self.rest = &self.rest[1..];
        }
        Some(number)
    }

    /// What was passed since `start` can be referred back to.
    fn add_candidate(&mut self, start: Length) {
        let earlier = self.candidates.last().copied().unwrap_or_default();
        self.candidates.push(earlier.max(self.total - start));
    }

    fn nested(&mut self, part: fn(&mut Self) -> Option<()>) -> Option<()> {
        self.nesting += 1;
        (self.nesting <= MAX_NESTING).then(|| part(self))??;
        self.nesting -= 1;
        Some(())
    }

    fn encoding(&mut self) -> Option<()> {
        let start = self.total;
        self.nested(Self::name)?;
        self.longest_function = self.longest_function.max(self.total - start);
        self.functions += 1;
        self.types()
    }

    fn types(&mut self) -> Option<()> {
        while !matches!(self.rest, [] | [b'E' | b'.', ..] | [b'R' | b'O', b'E', ..]) {
            self.nested(Self::any_type)?;
        }
        Some(())
    }

    fn name(&mut self) -> Option<()> {
        let start = self.total;
        match self.rest {
            [b'N', ..] => return self.nested_name(),
            [b'Z', ..] => return self.local_name(),
            [b'S', b't', ..] => self.word(2).and_then(|()| self.unqualified_name())?,
            [b'S', ..] => return self.back_reference().and_then(|()| self.arguments_if_any()),
            _ => self.unqualified_name()?,
        }
        if self.rest.starts_with(b"I") {
            self.add_candidate(start);
        }
        self.arguments_if_any()
    }

    fn nested_name(&mut self) -> Option<()> {
        self.word(1)?;
        while let [b'r' | b'V' | b'K' | b'R' | b'O', ..] = self.rest {
            self.word(1)?;
        }
        let start = self.total;
        while !self.eat(b'E') {
            let first = *self.rest.first()?;
            match first {
                b'S' => self.back_reference(),
                b'I' => self.arguments_if_any(),
                b'T' => self.parameter(),
                _ => self.unqualified_name(),
            }?;
            if first != b'S' && !self.rest.starts_with(b"E") {
                self.add_candidate(start);
            }
        }
        Some(())
    }

    fn local_name(&mut self) -> Option<()> {
        self.word(1)?;
        self.encoding()?;
        self.expect(b'E')?;
        self.nested(Self::name)?;
        // Demanglers disagree on where a discriminator of several digits ends.
        match self.rest {
            [b'_', b'0'..=b'9', b'0'..=b'9', ..] => None,
            [b'_', b'0'..=b'9', ..] => self.word(2),
            _ => Some(()),
        }
    }

    fn unqualified_name(&mut self) -> Option<()> {
        match self.rest {
            [b'1'..=b'9', ..] => self.identifier(),
            [b'L', b'1'..=b'9', ..] => self.word(1).and_then(|()| self.identifier()),
            // A constructor repeats the name of its class.
            [b'C' | b'D', b'0'..=b'5', ..] => {
                self.word(2).and_then(|()| self.add(self.longest_identifier, 0))
            }
            [b'U', b'l', ..] => self.lambda(),
            // These operators take operands.
            [b'c', b'v', ..] | [b'l', b'i', ..] | [b'o', b'n', ..] => None,
            [b'a'..=b'u', b'a'..=b'z' | b'A'..=b'Z', ..] => self.word(2),
            _ => None,
        }?;
        while self.eat(b'B') {
            self.identifier()?;
        }
        Some(())
    }

    fn identifier(&mut self) -> Option<()> {
        let length = self.number(10)?;
        self.longest_identifier = self.longest_identifier.max(length);
        self.word(length)?;
        self.add(length, 0)
    }

    fn lambda(&mut self) -> Option<()> {
        self.word(2)?;
        self.types()?;
        self.expect(b'E')?;
        self.verbatim(u8::is_ascii_digit)?;
        self.expect(b'_')
    }

    fn back_reference(&mut self) -> Option<()> {
        if let [_, b'a'..=b'z', ..] = self.rest {
            return self.word(2).and_then(|()| self.add(ABBREVIATION, 0));
        }
        self.word(1)?;
        let position =
            if self.rest.starts_with(b"_") { 0 } else { self.number(36)?.checked_add(1)? };
        self.expect(b'_')?;
        let Length { text, parameters } = *self.candidates.get(position)?;
        self.add(text, parameters)
    }

    fn parameter(&mut self) -> Option<()> {
        self.word(1)?;
        self.verbatim(u8::is_ascii_digit)?;
        self.expect(b'_')?;
        self.add(0, 1)
    }

    fn arguments_if_any(&mut self) -> Option<()> {
        if self.rest.starts_with(b"I") { self.arguments().map(drop) } else { Some(()) }
    }

    /// Gives their number.
    fn arguments(&mut self) -> Option<usize> {
        self.word(1)?;
        let mut count = 0;
        while !self.eat(b'E') {
            self.nested(Self::argument)?;
            count += 1;
        }
        Some(count)
    }

    fn argument(&mut self) -> Option<()> {
        match self.rest {
            [b'J', ..] => {
                let count = self.arguments()?;
                let is_counted = count <= self.longest_pack || !self.has_expanded_pack;
                self.longest_pack = self.longest_pack.max(count);
                is_counted.then_some(())
            }
            [b'L', b'Z', ..] => None,
            [b'L', ..] => {
                self.word(1)?;
                self.any_type()?;
                self.verbatim(|&byte| byte != b'E')?;
                self.expect(b'E')
            }
            _ => self.any_type(),
        }
    }

    fn any_type(&mut self) -> Option<()> {
        let start = self.total;
        match self.rest {
            [b'r' | b'V' | b'K', ..] => self.qualified_type(),
            [b'a'..=b't' | b'v'..=b'z', ..] => return self.word(1),
            [b'D', b'a' | b'c' | b'i' | b'n' | b's' | b'u', ..] => return self.word(2),
            [b'P' | b'R' | b'O', ..] => self.word(1).and_then(|()| self.nested(Self::any_type)),
            [b'1'..=b'9' | b'N' | b'Z', ..] | [b'S', b't', ..] => self.name(),
            [b'F', ..] => self.function_type(),
            [b'D', b'p', ..] => self.pack_expansion(),
            [b'A', ..] => {
                self.word(1)?;
                self.verbatim(u8::is_ascii_digit)?;
                self.expect(b'_')?;
                self.nested(Self::any_type)
            }
            [b'M', ..] => {
                self.word(1)?;
                self.nested(Self::any_type)?;
                // See `doublings`.
                self.repeat(start, 1)?;
                self.nested(Self::any_type)
            }
            [b'S', ..] => {
                self.back_reference()?;
                if !self.rest.starts_with(b"I") {
                    return Some(());
                }
                self.arguments_if_any()
            }
            [b'T', ..] => {
                self.parameter()?;
                if self.rest.starts_with(b"I") {
                    self.add_candidate(start);
                }
                self.arguments_if_any()
            }
            _ => None,
        }?;
        self.add_candidate(start);
        Some(())
    }

    /// All its qualifiers make one candidate, and a function's make none apart from the function.
    fn qualified_type(&mut self) -> Option<()> {
        while let [b'r' | b'V' | b'K', ..] = self.rest {
            self.word(1)?;
        }
        self.nested(if self.rest.starts_with(b"F") { Self::function_type } else { Self::any_type })
    }

    fn function_type(&mut self) -> Option<()> {
        self.word(1)?;
        self.types()?;
        let _reference_qualifier = self.eat(b'R') || self.eat(b'O');
        self.expect(b'E')
    }

    fn pack_expansion(&mut self) -> Option<()> {
        let start = self.total;
        self.word(2)?;
        self.nested(Self::any_type)?;
        self.has_expanded_pack = true;
        self.repeat(start, self.longest_pack)
    }
}

#[cfg(test)]
mod tests {
    use super::bound;
    use crate::demangle::built_in;

    #[test]
    fn seeded_names_are_no_longer_than_their_bounds() {
        let long = format!("200{}", "x".repeat(200));
        let types = "S_ S0_ S1_ S2_ S3_ S_IS1_S1_E S_IS2_S3_E T_ T0_ DpT_ DpS1_ RK P Ss y A9_ \
                     FvS1_E MS_ NS0_1bE NS0_C1E Z1gIS0_EvT_T_E1c NS0_UlS1_E_E";
        let types = Vec::from_iter(types.split(' ').chain([long.as_str()]));
        let mut compared = 0;
        for seed in 0..5000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let signature = (0..random.usize(1..12)).map(|_| types[random.usize(..types.len())]);
            let name = format!("_Z1fIJ{long}iiE{long}Ev{}", String::from_iter(signature));
            if let Some((most, text)) =
                bound(name.as_bytes(), 1 << 18).zip(built_in(name.as_bytes()))
            {
                assert!(text.len() <= most, "{name}");
                compared += 1;
            }
        }
        assert!(compared > 1000, "{compared}");
    }
}
