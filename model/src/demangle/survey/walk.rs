//! The state of a survey, and the tokens that all productions share.

use super::length::Length;

const MAX_NESTING: u32 = 192;
/// `Ss`, spelled out, is the longest of the abbreviations.
const ABBREVIATION: Length = Length::text(104);
/// A back-reference looks at twice this many candidates at most.
const MAX_DISPUTES: usize = 64;

#[derive(Default)]
pub(super) struct Walk<'a> {
    /// What is still to be read.
    pub(super) rest: &'a [u8],
    nesting: u32,
    /// The deepest nesting so far.
    pub(super) deepest: u32,

    /// The candidates so far, as libstdc++ numbers them.
    candidates: Vec<Length>,
    /// At how many places some release of libstdc++ counts one candidate more or fewer.
    disputes: usize,

    /// The longest template argument of any function so far.
    pub(super) longest_argument: Length,
    /// A constructor repeats the name of its class, which is no longer than this.
    pub(super) longest_identifier: usize,
    /// The most arguments in any pack so far.
    pub(super) longest_pack: u32,
    pub(super) has_expansion: bool,
    /// A longer pack came after a pack expansion, so the walk has to be made again.
    pub(super) has_undercounted_expansion: bool,

    /// Whether this is inside the type of a conversion operator.
    pub(super) is_in_conversion: bool,
    /// Whether libstdc++ tries two readings somewhere.
    pub(super) may_back_up: bool,
    /// Whether there is grammar that libstdc++ 11 or 12 does not know, or reads in another way.
    pub(super) may_fail_libstdcxx: bool,
    /// Whether there is a scope of the form `sr 1a 1b E`, as clang writes them.
    pub(super) has_listed_scope: bool,
}

impl<'a> Walk<'a> {
    pub(super) fn new(name: &'a [u8]) -> Self {
        Self { rest: name, ..Self::default() }
    }

    /// Passes over `code` if it comes next, and says whether it did.
    #[inline]
    pub(super) fn eat(&mut self, code: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(code.as_bytes()) else { return false };
        self.rest = rest;
        true
    }

    #[inline]
    pub(super) fn expect(&mut self, code: &str) -> Option<()> {
        self.eat(code).then_some(())
    }

    /// Passes over a code of `size` bytes that stands for one word.
    pub(super) fn word(&mut self, size: usize) -> Option<Length> {
        self.rest.split_off(..size)?;
        Some(Length::WORD)
    }

    /// Like [`word`](Self::word), for a code that libstdc++ may not know.
    pub(super) fn rare_word(&mut self, size: usize) -> Option<Length> {
        self.may_fail_libstdcxx = true;
        self.word(size)
    }

    /// Like [`eat`](Self::eat), for a code that libstdc++ may not know.
    pub(super) fn eat_rare(&mut self, code: &str) -> bool {
        let is_next = self.eat(code);
        self.may_fail_libstdcxx |= is_next;
        is_next
    }

    /// Passes over one production inside another.
    pub(super) fn nested<T>(&mut self, production: fn(&mut Self) -> Option<T>) -> Option<T> {
        if self.nesting == MAX_NESTING {
            return None;
        }
        self.nesting += 1;
        self.deepest = self.deepest.max(self.nesting);
        let passed = production(self)?;
        self.nesting -= 1;
        Some(passed)
    }

    /// Passes over any number of `item`s, and the `end` after them.
    pub(super) fn list(
        &mut self,
        item: fn(&mut Self) -> Option<Length>,
        end: &str,
    ) -> Option<Length> {
        let mut length = Length::WORD;
        while !self.eat(end) {
            length += item(self)?;
        }
        Some(length)
    }

    /// Passes over a number, which has no leading zeros. Base 36 uses the capital letters.
    /// libstdc++ keeps numbers in an `int`, and so larger ones are refused.
    pub(super) fn number(&mut self, base: u32) -> Option<usize> {
        let start = self.rest;
        let mut number = 0u32;
        while let Some(&byte @ (b'0'..=b'9' | b'A'..=b'Z')) = self.rest.first()
            && let Some(digit) = char::from(byte).to_digit(base)
        {
            number = number.checked_mul(base)?.checked_add(digit).filter(|&sum| sum < 1 << 30)?;
            self.rest = &self.rest[1..];
        }
        match &start[..start.len() - self.rest.len()] {
            [] | [b'0', _, ..] => None,
            _ => Some(number as usize),
        }
    }

    /// Passes over `_`, which is 0, or over a number and `_`, which is that number plus 1.
    pub(super) fn index(&mut self, base: u32) -> Option<usize> {
        if self.eat("_") {
            return Some(0);
        }
        let number = self.number(base)?;
        self.expect("_")?;
        number.checked_add(1)
    }

    /// `<source-name>`: a length, and that many bytes.
    pub(super) fn identifier(&mut self) -> Option<Length> {
        let size = self.number(10).filter(|&size| size > 0)?;
        self.rest.split_off(..size)?;
        self.longest_identifier = self.longest_identifier.max(size);
        Some(Length::WORD + Length::text(size))
    }

    /// `<template-param>`
    pub(super) fn parameter(&mut self) -> Option<Length> {
        self.expect("T")?;
        self.index(10)?;
        Some(Length::PARAMETER)
    }

    /// `<substitution>`: a back-reference, or an abbreviation such as `Sa` for `std::allocator`.
    pub(super) fn back_reference(&mut self) -> Option<Length> {
        self.expect("S")?;
        if let [b't' | b'a' | b'b' | b's' | b'i' | b'o' | b'd', rest @ ..] = self.rest {
            self.rest = rest;
            return Some(ABBREVIATION);
        }
        let position = self.index(36)?;
        let count = self.candidates.len();
        if position >= count {
            return None;
        }
        if self.disputes > MAX_DISPUTES {
            return Some(Length::UNBOUNDED);
        }
        // Each dispute may shift the numbers by one, either way.
        let possible =
            position.saturating_sub(self.disputes)..count.min(position + self.disputes + 1);
        Some(
            Length::WORD
                + self.candidates[possible].iter().copied().fold(Length::NONE, Length::max),
        )
    }

    pub(super) fn add_candidate(&mut self, length: Length) {
        self.candidates.push(length);
    }

    /// Notes that libstdc++ may count one candidate more or fewer here than this walk does.
    pub(super) fn dispute_candidate(&mut self) {
        self.disputes += 1;
    }
}
