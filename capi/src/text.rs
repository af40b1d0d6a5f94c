use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicBool, Ordering};

use symarc::NameCache;

use crate::pointers::{fill, items, required};
use crate::status::{Result, guarded, symarc_status};

/// No handle owns the demangled names, so they stay until the program ends, and must be few.
const NAME_BUDGET: usize = 8 << 20;

// The two demanglers spell some names differently, so each has its own cache.
static BUILT_IN_NAMES: NameCache = NameCache::new(NAME_BUDGET);
static LIBSTDCXX_NAMES: NameCache = NameCache::new(NAME_BUDGET);
static USES_LIBSTDCXX: AtomicBool = AtomicBool::new(false);

/// Bytes that are NOT followed by a NUL. Print them with `printf("%.*s", (int)t.length, t.data)`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct symarc_text {
    /// Never null in what symarc returns.
    data: *const c_char,
    /// 0 for what is not known.
    length: usize,
}

impl From<&[u8]> for symarc_text {
    fn from(bytes: &[u8]) -> Self {
        // Rust's pointer to nothing is not one that C may pass to `memcpy`.
        let data = if bytes.is_empty() { c"".as_ptr() } else { bytes.as_ptr().cast() };
        Self { data, length: bytes.len() }
    }
}

impl symarc_text {
    /// Its `data` must point to `length` bytes that outlive `'a`.
    pub(crate) unsafe fn bytes<'a>(self, name: &str) -> Result<&'a [u8]> {
        // SAFETY: as the caller promises.
        unsafe { items(self.data.cast(), self.length, name) }
    }
}

/// Writes a C++ or Rust name demangled, and any other as it is, as `snprintf` would: at most
/// `capacity` bytes, the last a NUL. `*length` gets the whole text's length, without the NUL.
/// Up to 8 MiB of names are remembered, so asking for one again is cheap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_demangle(
    name: symarc_text,
    buffer: *mut c_char,
    capacity: usize,
    length: Option<&mut MaybeUninit<usize>>,
) -> symarc_status {
    guarded(|| {
        // SAFETY: by the header's rules, `name` points to its length.
        let name = unsafe { name.bytes("name") }?;
        let length = required(length, "length")?;
        let names =
            if USES_LIBSTDCXX.load(Ordering::Acquire) { &LIBSTDCXX_NAMES } else { &BUILT_IN_NAMES };
        names.with_readable_name(name, |text| {
            length.write(text.len());
            let cut = text.iter().copied().take(capacity.saturating_sub(1)).chain([0]);
            // SAFETY: by the header's rules, `buffer` has room for `capacity` bytes.
            unsafe { fill(buffer.cast(), capacity, Some(&mut MaybeUninit::uninit()), cut) }
        })
    })
}

/// Demangles with libstdc++ from now on, in the whole process, as rocprofiler-systems does. False
/// if that library cannot be loaded; the built-in demangler then stays.
#[unsafe(no_mangle)]
pub extern "C" fn symarc_use_libstdcxx_demangler() -> bool {
    let is_loaded = std::panic::catch_unwind(symarc::use_libstdcxx_demangler).unwrap_or(false);
    USES_LIBSTDCXX.fetch_or(is_loaded, Ordering::Release);
    is_loaded
}
