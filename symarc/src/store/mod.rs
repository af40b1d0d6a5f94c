mod cache;

pub(crate) use cache::Slot;
pub use cache::{Cache, CacheEntry};
