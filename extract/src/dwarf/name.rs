//! A name or a path that has not been read yet.
//!
//! C++ has long names, and each unit repeats those of its headers. So a unit keeps only where its
//! names lie, and an answer reads the few that it needs.

/// A text that ends in NUL, by its place. The default is the empty text.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Name(u64);

/// What a name is an offset in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Home {
    Nowhere,
    /// The bytes that the name's owner keeps, for a text that lies in no section below.
    Own,
    Strings,
    LineStrings,
    SharedStrings,
    PackageStrings,
}

const HOME_BITS: u32 = 3;

impl Name {
    pub(super) fn new(home: Home, offset: u64) -> Self {
        offset.checked_mul(1 << HOME_BITS).map_or(Self(0), |shifted| Self(shifted | home as u64))
    }

    /// Adds `text` to the bytes of its owner.
    pub(crate) fn own(text: &[u8], own: &mut Vec<u8>) -> Self {
        let name = Self::new(Home::Own, own.len() as u64);
        own.extend_from_slice(text);
        own.push(0);
        name
    }

    /// Whether it means the same text in every unit.
    pub(crate) fn is_shared(self) -> bool {
        self.home() != Home::Own
    }

    pub(super) fn home(self) -> Home {
        use Home::*;
        let homes = [Nowhere, Own, Strings, LineStrings, SharedStrings, PackageStrings];
        homes.get(self.0 as usize % (1 << HOME_BITS)).copied().unwrap_or(Nowhere)
    }

    pub(super) fn offset(self) -> u64 {
        self.0 >> HOME_BITS
    }
}
