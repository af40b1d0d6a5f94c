//! Keeps what has been read of binaries: in memory within one `budget`, and in the `cache` on disk.
//!
//! All that is known of one content is its [`Parts`]. Those are filed under a [`Key`], which stands
//! for the content of the binary and of its debug files, and not for their paths or their build id.
//! What the key cannot cover is in their [`Notes`]. `shared` finds the parts for a binary, and
//! `by_build` finds an index without its binary.

mod budget;
mod by_build;
mod cache;
mod content_id;
mod heap;
mod key;
mod notes;
mod parts;
mod shared;
mod turn;
mod weak_map;

pub use budget::Counters;
pub(crate) use budget::{Kept, Kind, Slot};
pub(crate) use by_build::{Rank, Stored};
pub use cache::{Cache, CacheEntry};
pub(crate) use content_id::{content_id, has_content_id};
pub(crate) use key::{Build, Key};
pub(crate) use notes::{DwoSearch, Entry};
pub(crate) use parts::{Parts, Windows, in_use};
pub(crate) use shared::{Request, Store};
pub(crate) use turn::Turns;
pub(crate) use weak_map::WeakMap;
