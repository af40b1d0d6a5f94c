//! The state of a parse, and the tokens that all productions share.

use super::tree::{Id, NOTHING, Node};

const MAX_NESTING: u32 = 512;

/// The compilers write a scope that depends on parameters differently, and number the candidates in
/// it differently. A name does not say which compiler made it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    /// As the ABI has it: `sr 1a 1b E 1c` is `a::b::c`, and neither `a` nor `b` is a candidate.
    Clang,
    /// The scope is a type like any other: `sr 1a 1c` is `a::c`.
    Gcc,
}

pub(super) struct Parser<'a> {
    /// What is still to be read.
    pub(super) rest: &'a [u8],
    pub(super) nodes: Vec<Node<'a>>,
    pub(super) candidates: Vec<Id>,
    nesting: u32,

    pub(super) dialect: Dialect,
    /// Whether the other dialect would have read something so far in another way.
    pub(super) depends_on_dialect: bool,
    pub(super) has_mark_of_clang: bool,

    /// Whether this is the type of a conversion operator, outside any template arguments.
    pub(super) is_in_conversion: bool,
    /// The latest identifier outside template arguments.
    pub(super) last_identifier: Id,
}

impl<'a> Parser<'a> {
    pub(super) fn new(name: &'a [u8], dialect: Dialect) -> Self {
        let mut nodes = Vec::with_capacity(name.len().min(1024) / 2);
        nodes.push(Node::Text(b""));
        Self {
            rest: name,
            nodes,
            candidates: Vec::with_capacity(32),
            nesting: 0,
            dialect,
            depends_on_dialect: false,
            has_mark_of_clang: false,
            is_in_conversion: false,
            last_identifier: NOTHING,
        }
    }

    pub(super) fn add(&mut self, node: Node<'a>) -> Id {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub(super) fn text(&mut self, text: &'static str) -> Id {
        self.add(Node::Text(text.as_bytes()))
    }

    /// Adds a [`Node::Form`].
    pub(super) fn form<const N: usize>(&mut self, form: &'static str, parts: [Id; N]) -> Id {
        let mut padded = [NOTHING; 4];
        padded[..N].copy_from_slice(&parts);
        self.add(Node::Form(form, padded))
    }

    /// Reads one production for each place in `form`.
    pub(super) fn read_form<const N: usize>(
        &mut self,
        form: &'static str,
        productions: [fn(&mut Self) -> Option<Id>; N],
    ) -> Option<Id> {
        let mut parts = [NOTHING; N];
        for (part, production) in parts.iter_mut().zip(productions) {
            *part = production(self)?;
        }
        Some(self.form(form, parts))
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

    pub(super) fn take(&mut self, size: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..size)
    }

    pub(super) fn take_while(&mut self, is_wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
        let size = self.rest.iter().take_while(|byte| is_wanted(byte)).count();
        self.take(size).unwrap_or_default()
    }

    /// Reads one production inside another. Every cycle of the grammar passes through here.
    pub(super) fn nested<T>(
        &mut self,
        production: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        if self.nesting == MAX_NESTING {
            return None;
        }
        self.nesting += 1;
        let read = production(self)?;
        self.nesting -= 1;
        Some(read)
    }

    /// Reads any number of `item`s, and the `end` after them.
    pub(super) fn items(
        &mut self,
        item: fn(&mut Self) -> Option<Id>,
        end: &str,
    ) -> Option<Vec<Id>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            items.push(item(self)?);
        }
        Some(items)
    }

    /// The same, as a [`Node::List`].
    pub(super) fn list(&mut self, item: fn(&mut Self) -> Option<Id>, end: &str) -> Option<Id> {
        let items = self.items(item, end)?;
        Some(self.add(Node::List(items)))
    }

    /// Base 36 uses the capital letters.
    pub(super) fn number(&mut self, base: u32) -> Option<usize> {
        let digits = self
            .take_while(|byte| byte.is_ascii_digit() || (base > 10 && byte.is_ascii_uppercase()));
        let number = digits.iter().try_fold(0u32, |number, &digit| {
            number.checked_mul(base)?.checked_add(char::from(digit).to_digit(base)?)
        })?;
        (!digits.is_empty() && number < 1 << 30).then_some(number as usize)
    }

    /// Reads `_`, which is 0, or a number and `_`, which is that number plus 1.
    pub(super) fn index(&mut self, base: u32) -> Option<usize> {
        if self.eat("_") {
            return Some(0);
        }
        let number = self.number(base)?;
        self.expect("_")?;
        Some(number + 1)
    }

    /// An [`index`](Self::index) that is shown, counting from 1.
    pub(super) fn ordinal(&mut self) -> Option<Id> {
        let index = self.index(10)?;
        Some(self.add(Node::Number(index + 1)))
    }

    /// `<source-name>`: a length, and that many bytes.
    pub(super) fn identifier(&mut self) -> Option<Id> {
        let size = self.number(10).filter(|&size| size > 0)?;
        let identifier = self.take(size)?;
        self.last_identifier = match identifier.strip_prefix(b"_GLOBAL_") {
            Some([b'_' | b'.' | b'$', b'N', ..]) => self.text("(anonymous namespace)"),
            _ => self.add(Node::Text(identifier)),
        };
        Some(self.last_identifier)
    }

    /// `<template-param>`
    pub(super) fn parameter(&mut self) -> Option<Id> {
        let start = self.rest;
        self.expect("T")?;
        let is_of_inner_template = self.eat("L");
        if is_of_inner_template {
            self.index(10)?;
        }
        let index = Some(self.index(10)?).filter(|_| !is_of_inner_template);
        let code = &start[..start.len() - self.rest.len() - 1];
        Some(self.add(Node::Parameter { index, code }))
    }

    /// `<substitution>`: a back-reference, or an abbreviation such as `Sa` for `std::allocator`.
    pub(super) fn back_reference(&mut self) -> Option<Id> {
        self.expect("S")?;
        if !self.rest.first()?.is_ascii_lowercase() {
            let position = self.index(36)?;
            return self.candidates.get(position).copied();
        }
        const OF_STRING: &str = "char, std::char_traits<char>, std::allocator<char>";
        const OF_STREAM: &str = "char, std::char_traits<char>";
        let (short, template, arguments) = match self.take(1)? {
            b"t" => return Some(self.text("std")),
            b"a" => ("allocator", "", ""),
            b"b" => ("basic_string", "", ""),
            b"s" => ("string", "basic_string", OF_STRING),
            b"i" => ("istream", "basic_istream", OF_STREAM),
            b"o" => ("ostream", "basic_ostream", OF_STREAM),
            b"d" => ("iostream", "basic_iostream", OF_STREAM),
            _ => return None,
        };
        // A constructor bears the name of the template, so that is spelled out before one.
        let is_spelled_out =
            !template.is_empty() && matches!(self.rest, [b'C' | b'D', b'0'..=b'5', ..]);
        let name = if is_spelled_out {
            let (template, arguments) = (self.text(template), self.text(arguments));
            self.add(Node::Instance(template, vec![arguments]))
        } else {
            self.text(short)
        };
        let std = self.text("std");
        Some(self.add(Node::Nested(std, name)))
    }
}
