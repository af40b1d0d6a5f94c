//! One handle for many processes.

use std::ffi::c_char;
use std::mem::{MaybeUninit, offset_of};
use std::time::{Duration, SystemTime};

use symarc::{Agent, MappingRecord, Module};

use crate::answers::{Asked, SYMARC_LOCATE_ONLY, SYMARC_NEVER_WAIT, symarc_answers};
use crate::counters::symarc_counters;
use crate::options::symarc_options;
use crate::pointers::{self, bytes, hand_over, items, range, release, required};
use crate::status::{Failure, Result, bad_argument, guarded, symarc_status};

/// Any number of this machine's processes, in bounded memory. It takes hold of each binary as soon
/// as it learns of it, so a process's samples still get their names after the process has ended.
pub struct symarc_agent(Agent);

/// The process id under which an agent takes the kernel's mappings and names, as -1 in perf's records.
pub const SYMARC_KERNEL: u32 = 0xffff_ffff;
const _: () = assert!(SYMARC_KERNEL == Agent::KERNEL);

/// One executable mapping, as perf's PERF_RECORD_MMAP or PERF_RECORD_MMAP2 gives it.
#[repr(C)]
pub struct symarc_mapping {
    /// Set it to `sizeof(symarc_mapping)`, and the fields that you do not know to 0.
    size: usize,
    /// The record's `filename`.
    path: *const c_char,
    /// The record's `addr`.
    start: u64,
    /// The record's `len`.
    length: u64,
    /// The record's `pgoff`, which is in bytes.
    file_offset: u64,
    /// The record's `ino`. Unless there is a build id, no file with another is taken.
    inode: u64,
    /// The record's `build_id`. The names then come from that build, wherever it is found.
    build_id: *const u8,
    /// How many bytes that has.
    build_id_size: usize,
    /// The record's `ino_generation`. In a recording, this or `mapped_before` must vouch for an inode.
    generation: u64,
    /// In nanoseconds since 1970. Unless there is a build id, no file is taken that has changed since.
    mapped_before: u64,
}

impl symarc_mapping {
    /// `mapping` must be null, or point to as many bytes as its `size` says, with valid pointers.
    unsafe fn read(mapping: *const Self) -> Result<MappingRecord> {
        // SAFETY: every version of the struct starts with its size.
        let size = *required(unsafe { mapping.cast::<usize>().as_ref() }, "mapping")?;
        if size < offset_of!(Self, generation) {
            return Err(bad_argument("set the mapping's `size` to sizeof(symarc_mapping)"));
        }
        let mut own = MaybeUninit::<Self>::zeroed();
        // SAFETY: it has `size` bytes, and zeros are valid for the fields that an older header lacks.
        // The caller vouches for its pointers.
        let (mapping, path, build_id) = unsafe {
            own.as_mut_ptr().cast::<u8>().copy_from(mapping.cast(), size.min(size_of::<Self>()));
            let mapping = own.assume_init_ref();
            let build_id = items(mapping.build_id, mapping.build_id_size, "build_id")?;
            (mapping, pointers::path(mapping.path, "path")?, build_id)
        };
        if mapping.length == 0 {
            return Err(bad_argument("the mapping's `length` is 0"));
        }
        let record = MappingRecord::new(path, mapping.start, mapping.length, mapping.file_offset);
        let record = record.inode(mapping.inode).generation(mapping.generation).build_id(build_id);
        Ok(match mapping.mapped_before {
            0 => record,
            time => record.mapped_before(SystemTime::UNIX_EPOCH + Duration::from_nanos(time)),
        })
    }
}

/// Makes an agent that keeps up to `budget` bytes of what it reads. What was used longest ago goes
/// first, and is read again when it is next needed; `SYMARC_USE_CACHE` makes that quick.
#[unsafe(no_mangle)]
pub extern "C" fn symarc_agent_new(
    options: Option<&symarc_options>,
    budget: usize,
    out: Option<&mut MaybeUninit<*mut symarc_agent>>,
) -> symarc_status {
    guarded(|| {
        hand_over(out, || Ok(symarc_agent(Agent::new(symarc_options::loader(options), budget))))
    })
}

/// The same, for the records of a saved profile. No process, perf map or kernel of this machine is
/// taken for the recording's, unless a build id proves it.
#[unsafe(no_mangle)]
pub extern "C" fn symarc_agent_new_for_recording(
    options: Option<&symarc_options>,
    budget: usize,
    out: Option<&mut MaybeUninit<*mut symarc_agent>>,
) -> symarc_status {
    let agent = || Agent::for_recording(symarc_options::loader(options), budget);
    guarded(|| hand_over(out, || Ok(symarc_agent(agent()))))
}

/// Says that the file which a recording calls `name` lies at `path`. Call it before the first lookup.
/// "[vdso]" takes a copy of the vdso, and "[kernel.kallsyms]" a saved kallsyms, the vmlinux, or both.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_agent_provide(
    agent: Option<&symarc_agent>,
    name: *const c_char,
    path: *const c_char,
) -> symarc_status {
    guarded(|| {
        // SAFETY: by the header's rules, both are C strings.
        let (name, file) = unsafe { (pointers::path(name, "name")?, pointers::source(path)?) };
        Ok(required(agent, "agent")?.0.provide(name, file)?)
    })
}

/// Takes a saved perf map or jitdump of a process, for the addresses that no binary names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_agent_add_jit_file(
    agent: Option<&symarc_agent>,
    pid: u32,
    path: *const c_char,
) -> symarc_status {
    guarded(|| {
        // SAFETY: by the header's rules, `path` is a C string.
        let file = unsafe { pointers::source(path) }?;
        Ok(required(agent, "agent")?.0.add_jit_file(pid, file)?)
    })
}

/// Takes hold of the modules that a running process has now. Call it again after a `dlopen`, a
/// `dlclose` or an `exec`, unless you pass on perf's records. If it fails, nothing changes.
#[unsafe(no_mangle)]
pub extern "C" fn symarc_agent_set_process(
    agent: Option<&symarc_agent>,
    pid: u32,
) -> symarc_status {
    guarded(|| Ok(required(agent, "agent")?.0.set_process(pid)?))
}

/// Reads all of a process's modules, and returns when that is done. As far as they fit in the budget,
/// no later lookup in them reads anything. A module that cannot be read gets a warning.
#[unsafe(no_mangle)]
pub extern "C" fn symarc_agent_prefetch(agent: Option<&symarc_agent>, pid: u32) -> symarc_status {
    guarded(|| {
        required(agent, "agent")?.0.prefetch(pid);
        Ok(())
    })
}

/// Adds an executable mapping of a process, in place of whatever lay there. Pass on those of anonymous
/// memory too. If the file cannot be read, its answers say so.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_agent_add_mapping(
    agent: Option<&symarc_agent>,
    pid: u32,
    mapping: *const symarc_mapping,
) -> symarc_status {
    guarded(|| {
        // SAFETY: by the header's rules, `mapping` and its pointers are valid.
        let record = unsafe { symarc_mapping::read(mapping) }?;
        required(agent, "agent")?.0.add_mapping(pid, record);
        Ok(())
    })
}

/// Adds a module that no maps show, such as a GPU code object, from `low` up to `high`. `path` is
/// anything that `symarc_open` takes. `load_address` is `dlpi_addr`, or ROCm's load delta.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_agent_add_module(
    agent: Option<&symarc_agent>,
    pid: u32,
    path: *const c_char,
    low: u64,
    high: u64,
    load_address: u64,
) -> symarc_status {
    guarded(|| {
        // SAFETY: by the header's rules, `path` is a C string.
        let path = unsafe { pointers::path(path, "path") }?;
        let module = Module::new(path, range(low, high)?, load_address);
        required(agent, "agent")?.0.add_module(pid, module);
        Ok(())
    })
}

/// Names the addresses from `low` up to `high`, such as a function that a JIT compiler has made. The
/// name overrides earlier ones, the modules and the process's perf map.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_agent_add_name(
    agent: Option<&symarc_agent>,
    pid: u32,
    name: *const c_char,
    low: u64,
    high: u64,
) -> symarc_status {
    guarded(|| {
        // SAFETY: by the header's rules, `name` is a C string.
        let name = unsafe { bytes(name, "name") }?;
        required(agent, "agent")?.0.add_name(pid, range(low, high)?, name);
        Ok(())
    })
}

/// Forgets the modules and the added names from `low` up to `high`, as after a `munmap`.
#[unsafe(no_mangle)]
pub extern "C" fn symarc_agent_remove_range(
    agent: Option<&symarc_agent>,
    pid: u32,
    low: u64,
    high: u64,
) -> symarc_status {
    guarded(|| {
        required(agent, "agent")?.0.remove_range(pid, range(low, high)?);
        Ok(())
    })
}

/// Gives `child` the modules of `parent`, for perf's PERF_RECORD_FORK. If the two are the same, as
/// for a new thread, nothing changes.
#[unsafe(no_mangle)]
pub extern "C" fn symarc_agent_fork(
    agent: Option<&symarc_agent>,
    parent: u32,
    child: u32,
) -> symarc_status {
    guarded(|| {
        required(agent, "agent")?.0.fork(parent, child);
        Ok(())
    })
}

/// Forgets a process, and frees what only it needed. Call it after the last samples of a process
/// that has ended, and when perf reports an `exec`. Its answers stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn symarc_agent_remove_process(
    agent: Option<&symarc_agent>,
    pid: u32,
) -> symarc_status {
    guarded(|| {
        if required(agent, "agent")?.0.remove_process(pid) {
            return Ok(());
        }
        Err(Failure(symarc_status::SYMARC_ERROR_NOT_FOUND, format!("process {pid} is not known")))
    })
}

/// Answers `count` addresses of a process, or of the kernel. `flags` may have
/// `SYMARC_RETURN_ADDRESSES` or `SYMARC_CALL_STACK`, and `SYMARC_LOCATE_ONLY` or `SYMARC_NEVER_WAIT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_agent_lookup(
    agent: Option<&symarc_agent>,
    pid: u32,
    addresses: *const u64,
    count: usize,
    flags: u32,
    out: Option<&mut MaybeUninit<*mut symarc_answers>>,
) -> symarc_status {
    let answer = || {
        let agent = &required(agent, "agent")?.0;
        // SAFETY: by the header's rules, `addresses` has `count` items.
        let addresses = unsafe { items(addresses, count, "addresses") }?;
        let mode =
            if flags & SYMARC_NEVER_WAIT != 0 { SYMARC_NEVER_WAIT } else { SYMARC_LOCATE_ONLY };
        let asked = Asked::new(addresses, flags, mode)?.with_kinds();
        Ok(match flags & mode {
            SYMARC_LOCATE_ONLY => symarc_answers::of_locations(
                asked.map(|(address, kind)| agent.locate(pid, address, kind)).collect(),
            ),
            SYMARC_NEVER_WAIT => symarc_answers::of_stacks(
                asked.map(|(address, kind)| agent.try_lookup(pid, address, kind)).collect(),
            ),
            _ => symarc_answers::of_stacks(agent.lookup_all(pid, asked)),
        })
    };
    guarded(|| hand_over(out, answer))
}

/// Fills `counters`, whose `size` you have set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn symarc_agent_counters(
    agent: Option<&symarc_agent>,
    counters: *mut symarc_counters,
) -> symarc_status {
    // SAFETY: by the header's rules, `counters` is valid.
    guarded(|| unsafe { symarc_counters::write(counters, required(agent, "agent")?.0.counters()) })
}

/// Closes an agent. Its answers stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn symarc_agent_close(agent: Option<Box<symarc_agent>>) {
    release(agent);
}
