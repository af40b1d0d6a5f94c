use std::ffi::c_char;
use std::mem::MaybeUninit;

use symarc::{AddressKind, AddressRange, Module, Stack, Symbolizer};

use crate::index::symarc_frame;
use crate::options::symarc_options;
use crate::pointers::{self, fill, hand_over, release, required};
use crate::status::{Failure, bad_argument, guarded, symarc_status};
use crate::text::symarc_text;

/// The modules of a process. Each is opened at its first lookup. The texts that it returns live
/// until it is closed, or until their module is removed or replaced.
pub struct symarc_process(Symbolizer);

/// Makes a process with no modules yet.
#[unsafe(no_mangle)]
pub extern "C" fn symarc_process_new(
    options: Option<&symarc_options>,
    out: Option<&mut MaybeUninit<*mut symarc_process>>,
) -> symarc_status {
    guarded(|| {
        hand_over(out, || Ok(symarc_process(Symbolizer::new(symarc_options::loader(options)))))
    })
}

/// Takes the modules of a live process. Call it again after a `dlopen`; it removes the modules that
/// are no longer mapped, but not those from `symarc_process_add_module`.
#[unsafe(no_mangle)]
pub extern "C" fn symarc_process_add_pid(
    process: Option<&symarc_process>,
    pid: u32,
) -> symarc_status {
    guarded(|| Ok(required(process, "process")?.0.add_process(pid)?))
}

/// The same, from a saved copy of `/proc/PID/maps`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_process_add_maps(
    process: Option<&symarc_process>,
    path: *const c_char,
) -> symarc_status {
    guarded(|| {
        // SAFETY: by the header's rules, `path` is a C string.
        let path = unsafe { pointers::path(path, "path") }?;
        Ok(required(process, "process")?.0.add_maps_file(path)?)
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
        let address = AddressRange::new(low, high).map_err(bad_argument)?;
        required(process, "process")?.0.add_module(Module::new(path, address, load_address));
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
        let not_found = || {
            Failure(symarc_status::SYMARC_ERROR_NOT_FOUND, format!("no module holds {address:#x}"))
        };
        required(process, "process")?.0.remove_module(address).then_some(()).ok_or_else(not_found)
    })
}

/// The frames at an address of the process, innermost first. A return address is moved back into its
/// call. `module`, which may be null, gets the path of the module that holds the address.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_process_lookup(
    process: Option<&symarc_process>,
    address: u64,
    is_return_address: bool,
    frames: *mut symarc_frame,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
    module: Option<&mut MaybeUninit<symarc_text>>,
) -> symarc_status {
    guarded(|| {
        let kind = if is_return_address { AddressKind::Return } else { AddressKind::Instruction };
        let stack = required(process, "process")?.0.lookup(address, kind);
        if let Some(module) = module {
            module.write(module_path(&stack).into());
        }
        // SAFETY: by the header's rules, `frames` has room for `capacity`.
        unsafe { fill(frames, capacity, count, stack.frames().map(Into::into)) }
    })
}

fn module_path(stack: &Stack) -> &[u8] {
    stack.module().map_or(&[], |module| module.path().as_os_str().as_encoded_bytes())
}

/// Closes a process, and all its modules.
#[unsafe(no_mangle)]
pub extern "C" fn symarc_process_close(process: Option<Box<symarc_process>>) {
    release(process);
}
