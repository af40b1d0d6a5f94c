#![expect(unsafe_code, reason = "calls C")]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr;
use std::sync::OnceLock;

use libloading::Library;

type CxaDemangle =
    unsafe extern "C" fn(*const c_char, *mut c_char, *mut usize, *mut c_int) -> *mut c_char;

unsafe extern "C" {
    fn free(pointer: *mut c_void);
}

/// Demangles with libstdc++ from now on, as the C++ does, and says whether that worked. It does
/// not where the library is not installed, or another demangler was set first.
///
/// The built-in demangler spells some names otherwise, which shows in a newly written `dfunc` and
/// in what filters see.
///
/// ```no_run
/// if !symarc::use_libstdcxx_demangler() {
///     eprintln!("some names will be spelt otherwise than by the C++");
/// }
/// ```
pub fn use_libstdcxx_demangler() -> bool {
    static IS_IN_USE: OnceLock<bool> = OnceLock::new();
    *IS_IN_USE.get_or_init(|| {
        load().is_some_and(|(library, function)| {
            symarc_model::set_cpp_demangler(move |name| demangle(&library, function, name))
        })
    })
}

fn load() -> Option<(Library, CxaDemangle)> {
    // SAFETY: libstdc++'s initializers may run at any time, and the Itanium C++ ABI (section 3.4)
    // gives `__cxa_demangle` this signature.
    unsafe {
        let library = Library::new("libstdc++.so.6").ok()?;
        let function = *library.get::<CxaDemangle>("__cxa_demangle").ok()?;
        Some((library, function))
    }
}

fn demangle(_loaded: &Library, function: CxaDemangle, name: &[u8]) -> Option<Vec<u8>> {
    let name = CString::new(name).ok()?;
    // SAFETY: the library is still loaded and `name` ends in NUL. Given no buffer, the function
    // returns null or a C string from `malloc` that is ours to free.
    unsafe {
        let text = function(name.as_ptr(), ptr::null_mut(), ptr::null_mut(), ptr::null_mut());
        let demangled = (!text.is_null()).then(|| CStr::from_ptr(text).to_bytes().to_vec());
        free(text.cast());
        demangled
    }
}
