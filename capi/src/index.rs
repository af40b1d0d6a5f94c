use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use symarc::{Found, Frame, Index, Source};

use crate::answers::{Asked, SYMARC_FILE_OFFSETS, symarc_answers};
use crate::options::symarc_options;
use crate::pointers::{self, bytes, fill, hand_over, items, release, required};
use crate::status::{Failure, Result, bad_argument, guarded, symarc_status};
use crate::text::symarc_text;

/// One binary's symbols, ready for lookups. The texts that it returns live as long as it does.
pub struct symarc_index(Index);

/// One function that an address is in, and the place in it.
#[repr(C)]
pub struct symarc_frame {
    /// As mangled: see `symarc_demangle`.
    function: symarc_text,
    /// The source file.
    file: symarc_text,
    /// 0 if not known.
    line: u32,
    /// 0 if not known.
    column: u32,
    /// Whether the function is inlined into the next frame's.
    is_inlined: bool,
}

impl From<Frame<'_>> for symarc_frame {
    fn from(Frame { function, file, line, column, is_inlined, .. }: Frame<'_>) -> Self {
        Self { function: function.into(), file: file.into(), line, column, is_inlined }
    }
}

/// Code of the function or the line that was asked for.
#[repr(C)]
pub struct symarc_range {
    /// The first address.
    low: u64,
    /// One past the last.
    high: u64,
    /// The function there, as mangled.
    function: symarc_text,
    /// The symbol that it is inlined into; empty if it is not.
    inlined_into: symarc_text,
    /// The file of the line, of the function's start, or of an inlined copy's call.
    file: symarc_text,
    /// The line in that file; 0 if not known.
    line: u32,
}

impl From<Found<'_>> for symarc_range {
    fn from(Found { address, function, inlined_into, file, line, .. }: Found<'_>) -> Self {
        let inlined_into = inlined_into.unwrap_or_default().into();
        Self {
            low: address.low,
            high: address.high,
            function: function.into(),
            inlined_into,
            file: file.into(),
            line,
        }
    }
}

fn open(source: Source, options: Option<&symarc_options>) -> Result<symarc_index> {
    Ok(symarc_index(symarc_options::loader(options).index(symarc_options::pick(options, source)?)?))
}

/// Opens an ELF file, an archive, an index, or a code object by its ROCm URI.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_open(
    path: *const c_char,
    options: Option<&symarc_options>,
    out: Option<&mut MaybeUninit<*mut symarc_index>>,
) -> symarc_status {
    // SAFETY: by the header's rules, `path` is a C string.
    let path = || unsafe { pointers::path(path, "path") };
    guarded(|| hand_over(out, || open(symarc_options::loader(options).open(path()?)?, options)))
}

/// Opens the same from memory, such as a GPU code object. The bytes are copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_open_memory(
    data: *const c_void,
    size: usize,
    options: Option<&symarc_options>,
    out: Option<&mut MaybeUninit<*mut symarc_index>>,
) -> symarc_status {
    // SAFETY: by the header's rules, `data` points to `size` bytes.
    let copy = || unsafe { items(data.cast::<u8>(), size, "data") }.map(<[u8]>::to_vec);
    guarded(|| hand_over(out, || open(Source::from_bytes("<memory>", copy()?), options)))
}

/// Opens the binary with this GNU build id, which is in hex: from the cache, the debug folders, or
/// with `SYMARC_DEBUGINFOD` a server.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_open_build_id(
    build_id: symarc_text,
    options: Option<&symarc_options>,
    out: Option<&mut MaybeUninit<*mut symarc_index>>,
) -> symarc_status {
    let open = || {
        // SAFETY: by the header's rules, `build_id` points to its length.
        let hex = String::from_utf8_lossy(unsafe { build_id.bytes("build_id") }?);
        let build_id = symarc::parse_build_id(&hex).map_err(bad_argument)?;
        Ok(symarc_index(symarc_options::loader(options).index_by_build_id(&build_id)?))
    };
    guarded(|| hand_over(out, open))
}

/// The whole answers for `count` of the binary's own addresses. `flags` may have
/// `SYMARC_RETURN_ADDRESSES` or `SYMARC_CALL_STACK`, and `SYMARC_FILE_OFFSETS`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_lookup_all(
    index: Option<&symarc_index>,
    addresses: *const u64,
    count: usize,
    flags: u32,
    out: Option<&mut MaybeUninit<*mut symarc_answers>>,
) -> symarc_status {
    let answer = || {
        let index = &required(index, "index")?.0;
        // SAFETY: by the header's rules, `addresses` has `count` items.
        let addresses = unsafe { items(addresses, count, "addresses") }?;
        let asked = Asked::new(addresses, flags, SYMARC_FILE_OFFSETS)?;
        if flags & SYMARC_FILE_OFFSETS != 0 && index.segments().is_empty() {
            let message = "this index does not say where the binary's file is loaded";
            return Err(Failure(symarc_status::SYMARC_ERROR_UNSUPPORTED, message.to_owned()));
        }
        Ok(symarc_answers::of_index(index.clone(), asked))
    };
    guarded(|| hand_over(out, answer))
}

/// The frames at one of the binary's own addresses, innermost first. It takes no lock and allocates
/// nothing. Where no symbol holds the address, `*count` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_lookup(
    index: Option<&symarc_index>,
    address: u64,
    frames: *mut symarc_frame,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> symarc_status {
    guarded(|| {
        let found = required(index, "index")?.0.lookup(address).map(Into::into);
        // SAFETY: by the header's rules, `frames` has room for `capacity`.
        unsafe { fill(frames, capacity, count, found) }
    })
}

/// The ranges of a function, inlined copies included. `name` is mangled or demangled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_find_function(
    index: Option<&symarc_index>,
    name: *const c_char,
    ranges: *mut symarc_range,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> symarc_status {
    // SAFETY: by the header's rules, `name` is a C string and `ranges` has room for `capacity`.
    guarded(|| unsafe {
        let found = required(index, "index")?.0.find_function(bytes(name, "name")?);
        fill(ranges, capacity, count, found.into_iter().map(Into::into))
    })
}

/// The ranges of a line, inlined copies included. `file` is a path or the end of one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_find_line(
    index: Option<&symarc_index>,
    file: *const c_char,
    line: u32,
    ranges: *mut symarc_range,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> symarc_status {
    // SAFETY: by the header's rules, `file` is a C string and `ranges` has room for `capacity`.
    guarded(|| unsafe {
        let found = required(index, "index")?.0.find_line(bytes(file, "file")?, line);
        fill(ranges, capacity, count, found.into_iter().map(Into::into))
    })
}

/// Closes an index.
#[unsafe(no_mangle)]
pub extern "C" fn symarc_close(index: Option<Box<symarc_index>>) {
    release(index);
}
