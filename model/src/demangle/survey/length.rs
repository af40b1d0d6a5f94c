//! An upper bound on the demangled length of a part of a name.

use std::num::Saturating;
use std::ops::{Add, AddAssign};

type Count = Saturating<u32>;

/// Some of a part's length is not known until it is known where the part is shown.
#[derive(Clone, Copy, Default)]
pub(super) struct Length {
    /// Bytes of text.
    text: Count,
    /// Parameters, each of which adds the length of a template argument.
    parameters: Count,
    /// Parameters in a conversion operator's type. Those stand for arguments that come later, and
    /// so all that is known is that each at most doubles the whole name.
    doublings: Count,
}

impl Length {
    pub(super) const NONE: Self = Self::text(0);
    /// No keyword is longer with its punctuation: `(anonymous namespace)::`.
    pub(super) const WORD: Self = Self::text(24);
    pub(super) const PARAMETER: Self = Self { parameters: Saturating(1), ..Self::WORD };
    pub(super) const UNBOUNDED: Self = Self::text(usize::MAX);

    pub(super) const fn text(bytes: usize) -> Self {
        let bytes = if bytes > u32::MAX as usize { u32::MAX } else { bytes as u32 };
        Self { text: Saturating(bytes), parameters: Saturating(0), doublings: Saturating(0) }
    }

    pub(super) fn max(self, other: Self) -> Self {
        Self {
            text: self.text.max(other.text),
            parameters: self.parameters.max(other.parameters),
            doublings: self.doublings.max(other.doublings),
        }
    }

    pub(super) fn times(self, count: u32) -> Self {
        Self {
            text: self.text * Saturating(count),
            parameters: self.parameters * Saturating(count),
            doublings: self.doublings * Saturating(count),
        }
    }

    /// With `argument` in the place of each parameter.
    pub(super) fn with_argument(self, argument: Self) -> Self {
        Self { parameters: Saturating(0), ..self } + argument.times(self.parameters.0)
    }

    /// As the pattern of an expansion of a pack with `count` arguments.
    pub(super) fn expanded(self, count: u32) -> Self {
        let mut expanded = self.times(count.max(1));
        // One of the parameters is the pack itself, and each copy shows only its share of that.
        if self.parameters.0 > 0 {
            expanded.parameters = (self.parameters - Saturating(1)) * Saturating(count.max(1));
            expanded.parameters += 1;
        }
        expanded
    }

    /// As the type of a conversion operator.
    pub(super) fn converted(self) -> Self {
        Self { doublings: self.doublings + self.parameters, parameters: Saturating(0), ..self }
    }

    /// As a whole name, in which no function has a longer template argument than `argument`.
    pub(super) fn in_bytes(self, argument: Self) -> usize {
        // libstdc++ can still resolve a parameter outside any template, if it has met it before.
        let whole = self.with_argument(argument);
        let bytes = whole.text * Saturating(2u32).pow(whole.doublings.0);
        bytes.0 as usize
    }
}

impl Add for Length {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            text: self.text + other.text,
            parameters: self.parameters + other.parameters,
            doublings: self.doublings + other.doublings,
        }
    }
}

impl AddAssign for Length {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}
