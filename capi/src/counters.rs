use symarc::Counters;

use crate::pointers::required;
use crate::status::{Result, bad_argument};

/// What an agent has read and kept, since it was made.
#[repr(C)]
pub struct symarc_counters {
    /// Set it to `sizeof(symarc_counters)`.
    size: usize,
    /// How many bytes of the budget are in use now.
    bytes_held: u64,
    /// How many units of DWARF were parsed. One that was evicted and parsed again counts again.
    units_parsed: u64,
    /// How many things were evicted to keep the budget.
    evictions: u64,
    /// How many indexes were taken from the cache on disk.
    cache_hits: u64,
    /// How many whole indexes were built from binaries.
    indexes_built: u64,
}

impl symarc_counters {
    /// `out` must be null, or point to as many bytes as its `size` says.
    pub(crate) unsafe fn write(out: *mut Self, counters: Counters) -> Result {
        // SAFETY: every version of the struct starts with its size.
        if *required(unsafe { out.cast::<usize>().as_ref() }, "counters")? < size_of::<Self>() {
            return Err(bad_argument("set the counters' `size` to sizeof(symarc_counters)"));
        }
        let Counters { bytes_held, units_parsed, evictions, cache_hits, indexes_built, .. } =
            counters;
        let (size, bytes_held) = (size_of::<Self>(), bytes_held as u64);
        // SAFETY: it has room for all of our fields.
        unsafe {
            out.write(Self { size, bytes_held, units_parsed, evictions, cache_hits, indexes_built })
        };
        Ok(())
    }
}
