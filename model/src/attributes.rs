use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{AddressRange, Text};

/// An enum that archives store as its number and people read as its name.
macro_rules! numbered {
    ($(#[$meta:meta])* $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $number:literal $label:literal,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        #[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
        #[serde(into = "u8", try_from = "u8")]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_meta])* $variant = $number,)*
        }

        impl From<$name> for u8 {
            fn from(value: $name) -> u8 {
                value as u8
            }
        }

        impl TryFrom<u8> for $name {
            type Error = crate::Error;

            fn try_from(number: u8) -> Result<Self, crate::Error> {
                match number {
                    $($number => Ok(Self::$variant),)*
                    _ => Err(crate::Error::UnknownNumber(stringify!($name), number)),
                }
            }
        }

        /// Takes the name that it prints as, in upper or lower case.
        impl std::str::FromStr for $name {
            type Err = crate::Error;

            fn from_str(name: &str) -> Result<Self, crate::Error> {
                $(if name.eq_ignore_ascii_case($label) {
                    return Ok(Self::$variant);
                })*
                Err(crate::Error::UnknownName { name: name.to_owned(), known: &[$($label),*] })
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self {
                    $(Self::$variant => $label,)*
                })
            }
        }
    };
}
pub(crate) use numbered;

numbered! {
    /// An ELF symbol's binding, numbered as in the C++.
    Binding {
        /// Seen only in its object file.
        Local = 0 "local",
        /// Seen by every object file.
        Global = 1 "global",
        /// Global, unless another definition exists.
        Weak = 2 "weak",
        /// Any other, or not saved.
        #[default]
        Unknown = 3 "unknown",
    }
}

numbered! {
    /// An ELF symbol's visibility, numbered as in the C++.
    Visibility {
        /// As its binding says.
        Default = 0 "default",
        /// Hidden, and never called from another module.
        Internal = 1 "internal",
        /// Not seen by other modules.
        Hidden = 2 "hidden",
        /// Seen by other modules, which cannot replace it.
        Protected = 3 "protected",
        /// Not saved.
        #[default]
        Unknown = 4 "unknown",
    }
}

numbered! {
    /// What a symbol names.
    SymbolKind {
        /// Code.
        Function = 0 "function",
        /// A variable or a constant.
        Data = 1 "data",
        /// Not saved.
        #[default]
        Unknown = 2 "unknown",
    }
}

numbered! {
    /// What a table's addresses count from.
    Addressing {
        /// From 0: they are those of the binary's own symbol table.
        #[default]
        Absolute = 0 "absolute",
        /// From the binary's base address, which is not known.
        Relative = 1 "relative",
    }
}

/// The ELF section that holds a symbol. The default stands for "not known".
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
#[non_exhaustive]
pub struct Section {
    /// Its name, such as `.text`.
    pub name: Text,
    /// Its addresses.
    pub address: AddressRange,
}

impl Section {
    /// A section with this name and these addresses.
    pub fn new(name: impl Into<Text>, address: AddressRange) -> Self {
        Self { name: name.into(), address }
    }
}
