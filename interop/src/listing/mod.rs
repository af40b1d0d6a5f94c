//! The **listings** of AMD's causal profiler: `experiments-binary.txt` and `-scoped.txt`.
//!
//! They have a symbol table for each binary of the process, and then the process's maps:
//!
//! ```text
//! /opt/app [0x5500 - 0x7500]                              a mapping, which starts a binary
//!     0x6600-0x6641 [0x1100-0x1141] :: a.h:3 [size()]     a symbol: loaded, and in its binary
//!         a.cpp:9 [main]                                  one of its inlines
//!         0x1100-0x1108 :: a.h:3                          one of its rows
//!     0x1141 :: a.cpp:12                                  a row of no symbol
//!
//! /proc/4242/maps
//!     5500-7500 r-xp 00000000 08:01 77 /opt/app
//! ```
//!
//! `SymbolTable::rocprof_listing` writes one binary's part, without the mappings.

mod item;
mod read;

pub use read::{Listing, read_listing, read_within};

use crate::lines::Lines;
use item::Item;

/// Whether `head`, a file's first kilobyte or more, starts a listing of AMD's causal profiler.
pub fn is_listing(head: &[u8]) -> bool {
    let mut lines = Lines::new(head);
    let Ok(Some(line)) = lines.next() else { return false };
    match Item::of(line) {
        Ok(Item::Mapping { path, .. }) => path.starts_with(b"/"),
        Ok(Item::Symbol { .. } | Item::Row { .. } | Item::Maps) => true,
        Ok(Item::Inline { .. }) | Err(_) => false,
    }
}
