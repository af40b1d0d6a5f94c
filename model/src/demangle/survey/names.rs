//! Whole mangled names, and the names of functions, variables and classes in them.

use super::expressions::operand_count;
use super::length::Length;
use super::walk::Walk;

/// A name, and whether it ends in template arguments.
pub(super) struct Name {
    pub(super) length: Length,
    /// The longest of those arguments.
    longest_argument: Option<Length>,
    /// Whether it names a constructor or a destructor, which have no return type.
    is_special_member: bool,
}

impl Name {
    fn new(length: Length) -> Self {
        Self { length, longest_argument: None, is_special_member: false }
    }
}

impl Walk<'_> {
    /// Passes over all of the input. A suffix such as `.cold` is shown as ` [clone .cold]`.
    pub(super) fn whole_name(&mut self) -> Option<Length> {
        let length = self.mangled_name()?;
        let has_only_suffixes =
            matches!(self.rest, [] | [b'.', ..]) || self.rest.starts_with(b"_block_invoke");
        has_only_suffixes.then(|| length + Length::WORD.times(self.rest.len() as u32))
    }

    fn mangled_name(&mut self) -> Option<Length> {
        // Mach-O and blocks add underscores.
        if self.eat("_Z") || self.eat("__Z") || self.eat("___Z") || self.eat("____Z") {
            return self.encoding();
        }
        if self.eat("_GLOBAL_") {
            let [b'_' | b'.' | b'$', b'I' | b'D', b'_', ..] = self.rest else { return None };
            return Some(self.word(3)?.times(2) + self.nested(Self::mangled_name)?);
        }
        self.any_type()
    }

    /// `<encoding>`: a name and, for a function, its signature.
    pub(super) fn encoding(&mut self) -> Option<Length> {
        if let [b'T' | b'G', ..] = self.rest {
            return Some(self.nested(Self::special_name)? + Length::WORD.times(2));
        }
        let name = self.name()?;
        let mut type_count = 0;
        let mut signature = Length::WORD;
        while !matches!(self.rest, [] | [b'E' | b'.' | b'_', ..]) {
            signature += self.any_type()?;
            type_count += 1;
            if self.eat_rare("Q") {
                signature += self.expression()?;
                break;
            }
        }
        if let Some(argument) = name.longest_argument {
            // A template's signature starts with its return type, which cannot be all of it.
            self.may_fail_libstdcxx |= type_count == 1 && !name.is_special_member;
            // libstdc++ resolves some parameters where it first met them, in any function.
            self.longest_argument = self.longest_argument.max(argument);
            signature = signature.with_argument(self.longest_argument);
        }
        Some(name.length + signature)
    }

    /// `<special-name>`: virtual tables, thunks, guard variables and the like.
    fn special_name(&mut self) -> Option<Length> {
        match self.rest.split_off(..2)? {
            b"TV" | b"TT" | b"TI" | b"TS" | b"TF" => self.any_type(),
            b"TH" | b"TW" | b"GV" => Some(self.name()?.length),
            b"Th" => self.offsets(1).and_then(|()| self.encoding()),
            b"Tv" => self.offsets(2).and_then(|()| self.encoding()),
            b"Tc" => {
                for _ in 0..2 {
                    let count = if self.eat("h") { 1 } else { self.expect("v").map(|()| 2)? };
                    self.offsets(count)?;
                }
                self.encoding()
            }
            b"TC" => {
                let derived = self.any_type()?;
                self.number(10)?;
                self.expect("_")?;
                Some(derived + self.any_type()?)
            }
            b"GR" => {
                self.may_fail_libstdcxx = true;
                let name = self.name()?;
                self.index(36)?;
                Some(name.length)
            }
            b"GT" if self.eat("t") || self.eat("n") => self.encoding(),
            _ => None,
        }
    }

    /// The numbers of a thunk's `<call-offset>`, which are not shown.
    fn offsets(&mut self, count: usize) -> Option<()> {
        for _ in 0..count {
            let _is_negative = self.eat("n");
            self.number(10)?;
            self.expect("_")?;
        }
        Some(())
    }

    /// `<name>`
    pub(super) fn name(&mut self) -> Option<Name> {
        let template = match self.rest {
            [b'N', ..] => return self.nested_name(),
            [b'Z', ..] => return self.local_name(),
            [b'S', b't', ..] => self.word(2)? + self.unqualified_name()?,
            [b'S', ..] => {
                let template = self.back_reference()?;
                return self.instance_of(Name::new(template));
            }
            [b'U', ..] => {
                // To libstdc++, an unnamed type has neither arguments nor a discriminator.
                let unnamed = self.unqualified_name()?;
                self.may_fail_libstdcxx |= matches!(self.rest, [b'I' | b'_', ..]);
                unnamed
            }
            _ => self.unqualified_name()?,
        };
        if !self.rest.starts_with(b"I") {
            return Some(Name::new(template));
        }
        self.add_candidate(template);
        self.instance_of(Name::new(template))
    }

    fn instance_of(&mut self, template: Name) -> Option<Name> {
        let arguments = self.arguments()?;
        let length = template.length + arguments.all;
        Some(Name { length, longest_argument: Some(arguments.longest), ..template })
    }

    /// `<nested-name>`: `N`, the qualifiers of a method, the parts of the name, and `E`.
    fn nested_name(&mut self) -> Option<Name> {
        let mut qualifiers = self.word(1)?;
        // `H` marks a method with an explicit `this`.
        if !self.eat_rare("H") {
            qualifiers += self.qualifiers() + Length::WORD;
            let _is_for_references = self.eat("R") || self.eat("O");
        }

        let mut name = Name::new(Length::NONE);
        if let [b'S' | b'T', ..] | [b'D', b't' | b'T', ..] = self.rest {
            let is_new = !self.rest.starts_with(b"S");
            name.length = self.outermost_scope()?;
            if is_new {
                self.add_candidate(name.length);
            }
        } else if let [b'I' | b'F', ..] = self.rest {
            return None;
        }
        loop {
            name = self.next_part(name)?;
            if self.eat("E") {
                name.length += qualifiers;
                return Some(name);
            }
            self.add_candidate(name.length);
        }
    }

    /// The parts that can only come first in a nested name.
    pub(super) fn outermost_scope(&mut self) -> Option<Length> {
        match self.rest {
            [b'S', ..] => self.back_reference(),
            [b'T', ..] => self.parameter(),
            _ => {
                // libstdc++ counts it both as a type and as a prefix.
                self.dispute_candidate();
                self.decltype()
            }
        }
    }

    /// Adds one part of a nested name to its `prefix`.
    fn next_part(&mut self, prefix: Name) -> Option<Name> {
        if self.rest.starts_with(b"I") {
            let instance = self.instance_of(prefix)?;
            self.eat("M");
            return Some(instance);
        }
        // `F` marks a friend that is defined in its class.
        if let [b'F', b'1'..=b'9', ..] = self.rest {
            self.rare_word(1)?;
        }
        let is_special_member = matches!(self.rest, [b'C' | b'D', ..]);
        let length = prefix.length + self.unqualified_name()?;
        // `M` ends a data member whose initializer holds what follows.
        self.eat("M");
        Some(Name { is_special_member, ..Name::new(length) })
    }

    /// `<local-name>`: `Z`, a function, `E`, and something that is declared in it.
    fn local_name(&mut self) -> Option<Name> {
        let function = self.word(1)? + self.nested(Self::encoding)?;
        self.expect("E")?;
        let is_string = self.eat("s");
        let is_in_default_argument = !is_string && self.eat("d");
        if is_in_default_argument {
            self.index(10)?;
        }
        let mut name = match is_string {
            true => Name::new(Length::WORD),
            false => self.nested(Self::name)?,
        };
        name.length += function + Length::WORD;
        if !is_in_default_argument {
            name.length += self.discriminator()?;
        } else if self.rest.starts_with(b"_") {
            // Only libstdc++ looks for a discriminator here.
            name.length += Length::UNBOUNDED;
        }
        Some(name)
    }

    /// `<discriminator>`, if one comes next. It tells equal names apart, and is not shown.
    fn discriminator(&mut self) -> Option<Length> {
        match self.rest {
            // libstdc++ takes all the digits, and so reads what follows in some other way.
            [b'_', b'0'..=b'9', b'0'..=b'9', ..] => Some(self.word(2)? + Length::UNBOUNDED),
            [b'_', b'0'..=b'9', ..] => self.word(2),
            [b'_', b'_', b'1'..=b'9', b'0'..=b'9', ..] => {
                self.word(2)?;
                self.index(10)?;
                Some(Length::NONE)
            }
            // libstdc++ takes even a bare `_` for one.
            [b'_', _, ..] => Some(Length::UNBOUNDED),
            _ => Some(Length::NONE),
        }
    }

    /// `<unqualified-name>`, with its ABI tags.
    pub(super) fn unqualified_name(&mut self) -> Option<Length> {
        let mut length = match self.rest {
            [b'1'..=b'9', ..] => self.identifier()?,
            [b'L', ..] => self.word(1)? + self.identifier()? + self.discriminator()?,
            [b'C' | b'D', ..] => self.constructor_or_destructor()?,
            [b'U', b'l', ..] => self.lambda()?,
            [b'U', b't', ..] => {
                // libstdc++ counts an unnamed type once more, without its scope.
                self.dispute_candidate();
                self.word(2)?;
                self.index(10)?;
                Length::WORD.times(2)
            }
            _ => {
                let _has_prefix = self.eat("on");
                self.operator_name()?
            }
        };
        while self.eat("B") {
            length += self.identifier()?;
        }
        Some(length)
    }

    /// `<ctor-dtor-name>`
    fn constructor_or_destructor(&mut self) -> Option<Length> {
        let class = Length::text(self.longest_identifier);
        match self.rest {
            [b'C', b'1'..=b'5', ..] | [b'D', b'0'..=b'2' | b'4' | b'5', ..] => {
                Some(self.word(2)? + class)
            }
            // An inherited constructor names its base class.
            [b'C', b'I', b'1'..=b'5', ..] => Some(self.word(3)? + class + self.any_type()?),
            _ => None,
        }
    }

    /// `<closure-type-name>`
    fn lambda(&mut self) -> Option<Length> {
        self.word(2)?;
        let signature = self.any_type()? + self.list(Self::any_type, "E")?;
        self.index(10)?;
        // Its parameters are shown as `auto:1` and so on.
        Some(Length::WORD + signature.with_argument(Length::NONE))
    }

    /// `<operator-name>`
    pub(super) fn operator_name(&mut self) -> Option<Length> {
        match self.rest {
            [b'c', b'v', ..] => {
                self.word(2)?;
                let was_in_conversion = std::mem::replace(&mut self.is_in_conversion, true);
                let target = self.any_type()?;
                self.is_in_conversion = was_in_conversion;
                Some(Length::WORD + target.converted())
            }
            [b'l', b'i', ..] | [b'v', b'0'..=b'9', ..] => Some(self.word(2)? + self.identifier()?),
            _ => {
                operand_count(self.rest.get(..2)?)?;
                self.word(2)
            }
        }
    }
}
