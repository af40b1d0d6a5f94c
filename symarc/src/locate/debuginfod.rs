//! Calls elfutils' debuginfod client, as `debuginfod_find_debuginfo(3)` describes it.
//!
//! The client reads its servers, time-outs, proxies and cache from the environment.

#![expect(unsafe_code, reason = "calls C")]

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::{io, ptr};

use libloading::Library;
use once_cell::race::OnceBox;

const LIBRARY: &str = "libdebuginfod.so.1";

type Begin = unsafe extern "C" fn() -> *mut c_void;
type Find = unsafe extern "C" fn(*mut c_void, *const u8, c_int, *mut *mut c_char) -> c_int;
type End = unsafe extern "C" fn(*mut c_void);

struct Client {
    begin: Begin,
    find_debuginfo: Find,
    find_executable: Find,
    end: End,
    _loaded: Library,
}

/// The path in the client's cache of the binary, or else of its debug file.
pub(super) fn download(wants_binary: bool, build_id: &[u8]) -> io::Result<PathBuf> {
    static CLIENT: OnceBox<Client> = OnceBox::new();
    let client = CLIENT.get_or_try_init(load).map_err(|_| {
        io::Error::other(format!("no server is asked, since {LIBRARY} cannot be loaded"))
    })?;
    let find = if wants_binary { client.find_executable } else { client.find_debuginfo };
    // With a length of 0, the client would take the id for a C string.
    let Ok(length @ 1..) = c_int::try_from(build_id.len()) else {
        return Err(io::ErrorKind::NotFound.into());
    };

    let mut path = ptr::null_mut();
    // SAFETY: the library stays loaded. The connection is this thread's own, and is not used after
    // its end. `build_id` has `length` bytes.
    let result = unsafe {
        let connection = (client.begin)();
        if connection.is_null() {
            return Err(io::Error::other("the client cannot start"));
        }
        let result = find(connection, build_id.as_ptr(), length, &raw mut path);
        (client.end)(connection);
        result
    };
    if result < 0 {
        return Err(failure(result.saturating_neg()));
    }
    // SAFETY: a success is an open descriptor that is ours to close.
    drop(unsafe { OwnedFd::from_raw_fd(result) });
    if path.is_null() {
        return Err(io::ErrorKind::OutOfMemory.into());
    }
    // SAFETY: `path` is a C string from `malloc` that is ours to free.
    unsafe {
        let owned = OsStr::from_bytes(CStr::from_ptr(path).to_bytes()).into();
        libc::free(path.cast());
        Ok(owned)
    }
}

fn load() -> Result<Box<Client>, libloading::Error> {
    // SAFETY: the library's initializers may run at any time, and `<elfutils/debuginfod.h>` declares
    // these signatures.
    unsafe {
        let library = Library::new(LIBRARY)?;
        Ok(Box::new(Client {
            begin: *library.get("debuginfod_begin")?,
            find_debuginfo: *library.get("debuginfod_find_debuginfo")?,
            find_executable: *library.get("debuginfod_find_executable")?,
            end: *library.get("debuginfod_end")?,
            _loaded: library,
        }))
    }
}

fn failure(errno: c_int) -> io::Error {
    match errno {
        // Its own text, "Timer expired", would puzzle.
        libc::ETIME => io::Error::new(io::ErrorKind::TimedOut, "the request timed out"),
        _ => io::Error::from_raw_os_error(errno),
    }
}
