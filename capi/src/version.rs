use std::ffi::c_char;

/// The library's version, such as "0.3.0".
#[unsafe(no_mangle)]
pub extern "C" fn symarc_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
