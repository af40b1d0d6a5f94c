use std::ffi::c_char;
use std::mem::MaybeUninit;

use symarc::{AddressKind, Module, Reason, Symbolizer};

use crate::index::symarc_frame;
use crate::options::symarc_options;
use crate::pointers::{self, fill, hand_over, range, release, required};
use crate::status::{Failure, guarded, symarc_status};
use crate::text::symarc_text;
use crate::text_set::TextSet;

/// The modules of one process, or of saved maps, in 64 MiB. It also keeps a copy of each text that it
/// has returned, until it is closed. For a running process, take a `symarc_agent`.
pub struct symarc_process(Symbolizer, TextSet);

/// Where an address of a process lies.
#[repr(C)]
pub struct symarc_location {
    /// The module's path; empty if no module holds the address.
    module: symarc_text,
    /// The address that was looked up in that binary; 0 unless `is_open`.
    address: u64,
    /// False also if the module is out of scope, or cannot be read. A warning then gives the cause.
    is_open: bool,
}

/// Makes a process with no modules yet.
#[unsafe(no_mangle)]
pub extern "C" fn symarc_process_new(
    options: Option<&symarc_options>,
    out: Option<&mut MaybeUninit<*mut symarc_process>>,
) -> symarc_status {
    guarded(|| {
        let symbolizer = Symbolizer::new(symarc_options::loader(options));
        hand_over(out, || Ok(symarc_process(symbolizer, TextSet::default())))
    })
}

/// Takes the modules of a live process. Call it again after a `dlopen`; it removes the modules that
/// are no longer mapped, but not those from `symarc_process_add_module`. A module that could not be
/// opened is tried again at its next lookup.
#[unsafe(no_mangle)]
pub extern "C" fn symarc_process_set_pid(
    process: Option<&symarc_process>,
    pid: u32,
) -> symarc_status {
    guarded(|| Ok(required(process, "process")?.0.set_process(pid)?))
}

/// The same, from a saved copy of `/proc/PID/maps`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_process_set_maps(
    process: Option<&symarc_process>,
    path: *const c_char,
) -> symarc_status {
    guarded(|| {
        // SAFETY: by the header's rules, `path` is a C string.
        let path = unsafe { pointers::path(path, "path") }?;
        Ok(required(process, "process")?.0.set_maps_file(path)?)
    })
}

/// As `symarc_agent_provide`. Call it before `symarc_process_set_maps`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_process_provide(
    process: Option<&symarc_process>,
    name: *const c_char,
    path: *const c_char,
) -> symarc_status {
    guarded(|| {
        // SAFETY: by the header's rules, both are C strings.
        let (name, file) = unsafe { (pointers::path(name, "name")?, pointers::source(path)?) };
        Ok(required(process, "process")?.0.provide(name, file)?)
    })
}

/// As `symarc_agent_add_jit_file`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_process_add_jit_file(
    process: Option<&symarc_process>,
    path: *const c_char,
) -> symarc_status {
    guarded(|| {
        // SAFETY: by the header's rules, `path` is a C string.
        let file = unsafe { pointers::source(path) }?;
        Ok(required(process, "process")?.0.add_jit_file(file)?)
    })
}

/// Saves the maps of a running process with its modules' build ids, for `symarc_process_set_maps`. A
/// binary that is rebuilt or removed meanwhile is then looked for as by `symarc_open_build_id`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_save_maps(pid: u32, path: *const c_char) -> symarc_status {
    guarded(|| {
        // SAFETY: by the header's rules, `path` is a C string.
        let path = unsafe { pointers::path(path, "path") }?;
        std::fs::write(path, symarc::maps_with_build_ids(pid)?).map_err(|error| {
            Failure(symarc_status::SYMARC_ERROR_IO, format!("{}: {error}", path.display()))
        })
    })
}

/// Adds the module that lies from `low` up to `high`, in place of any that it overlaps. `path` is
/// anything that `symarc_open` takes. `load_address` is `dlpi_addr`, or ROCm's load delta.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_process_add_module(
    process: Option<&symarc_process>,
    path: *const c_char,
    low: u64,
    high: u64,
    load_address: u64,
) -> symarc_status {
    guarded(|| {
        // SAFETY: by the header's rules, `path` is a C string.
        let path = unsafe { pointers::path(path, "path") }?;
        let module = Module::new(path, range(low, high)?, load_address);
        required(process, "process")?.0.add_module(module);
        Ok(())
    })
}

/// Removes the module that holds `address`.
#[unsafe(no_mangle)]
pub extern "C" fn symarc_process_remove_module(
    process: Option<&symarc_process>,
    address: u64,
) -> symarc_status {
    guarded(|| {
        if required(process, "process")?.0.remove_module(address) {
            return Ok(());
        }
        Err(Failure(symarc_status::SYMARC_ERROR_NOT_FOUND, format!("no module holds {address:#x}")))
    })
}

/// The frames at an address of the process, innermost first. A return address is moved back into its
/// call. `location` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_process_lookup(
    process: Option<&symarc_process>,
    address: u64,
    is_return_address: bool,
    frames: *mut symarc_frame,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
    location: Option<&mut MaybeUninit<symarc_location>>,
) -> symarc_status {
    guarded(|| {
        let kind = if is_return_address { AddressKind::Return } else { AddressKind::Instruction };
        let symarc_process(symbolizer, texts) = required(process, "process")?;
        let stack = symbolizer.lookup(address, kind);
        if let Some(location) = location {
            let path = stack.module().map(|module| module.path().as_os_str().as_encoded_bytes());
            let (module, address) =
                (texts.copy_of(path.unwrap_or_default()).into(), stack.binary_address());
            let is_open =
                address.is_some() && !matches!(stack.reason(), Some(Reason::Unreadable(_)));
            location.write(symarc_location {
                module,
                address: address.filter(|_| is_open).unwrap_or(0),
                is_open,
            });
        }
        let lasting = stack.frames().map(|mut frame| {
            (frame.function, frame.file) =
                (texts.copy_of(frame.function), texts.copy_of(frame.file));
            frame.into()
        });
        // SAFETY: by the header's rules, `frames` has room for `capacity`.
        unsafe { fill(frames, capacity, count, lasting) }
    })
}

/// Closes a process, and all its modules.
#[unsafe(no_mangle)]
pub extern "C" fn symarc_process_close(process: Option<Box<symarc_process>>) {
    release(process);
}
