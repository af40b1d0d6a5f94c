//! C's pointers as Rust's types. A null pointer is an error; the header's rules vouch for the rest.

use std::ffi::{CStr, OsStr, c_char};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use symarc::{AddressRange, Source};

use crate::status::{Result, bad_argument, guarded};

pub(crate) fn required<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| bad_argument(format_args!("`{name}` is null")))
}

pub(crate) fn range(low: u64, high: u64) -> Result<AddressRange> {
    if low >= high {
        return Err(bad_argument("`low` is not below `high`"));
    }
    Ok(AddressRange { low, high })
}

/// `text` must be null, or a C string that outlives `'a`.
pub(crate) unsafe fn bytes<'a>(text: *const c_char, name: &str) -> Result<&'a [u8]> {
    // SAFETY: as the caller promises.
    required((!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes()), name)
}

/// As for [`bytes`].
pub(crate) unsafe fn path<'a>(text: *const c_char, name: &str) -> Result<&'a Path> {
    // SAFETY: as the caller promises.
    Ok(Path::new(OsStr::from_bytes(unsafe { bytes(text, name) }?)))
}

/// The file that a function's `path` names. As for [`bytes`].
pub(crate) unsafe fn source(text: *const c_char) -> Result<Source> {
    // SAFETY: as the caller promises.
    Ok(Source::open(unsafe { path(text, "path") }?)?)
}

/// `start` must be null, or point to `length` items that outlive `'a`.
pub(crate) unsafe fn items<'a, T>(start: *const T, length: usize, name: &str) -> Result<&'a [T]> {
    if length == 0 {
        return Ok(&[]);
    }
    // SAFETY: as the caller promises.
    required((!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start, length) }), name)
}

/// Writes as many of `items` as fit, and the count of them all. `array` must be null, or have room
/// for `capacity` items.
pub(crate) unsafe fn fill<T>(
    array: *mut T,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
    items: impl IntoIterator<Item = T>,
) -> Result {
    let count = required(count, "count")?.write(0);
    if array.is_null() && capacity > 0 {
        return Err(bad_argument("the array is null, but its capacity is not 0"));
    }
    for item in items {
        if *count < capacity {
            // SAFETY: the place is within the room that the caller promises.
            unsafe { array.add(*count).write(item) };
        }
        *count += 1;
    }
    Ok(())
}

/// Hands a new object to C, or null if making it fails.
pub(crate) fn hand_over<T>(
    out: Option<&mut MaybeUninit<*mut T>>,
    make: impl FnOnce() -> Result<T>,
) -> Result {
    let out = required(out, "out")?.write(std::ptr::null_mut());
    *out = Box::into_raw(Box::new(make()?));
    Ok(())
}

pub(crate) fn release<T>(object: Option<Box<T>>) {
    guarded(|| {
        drop(object);
        Ok(())
    });
}
