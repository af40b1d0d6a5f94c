//! Tells whether a recording was made on this machine, for what it names by a path alone.

use std::fs;

use object::elf::{FileHeader64, NT_GNU_BUILD_ID};
use object::read::elf::NoteIterator;
use object::{NativeEndian, elf};

use super::header::Header;

pub(super) fn is_this_machine(header: &Header) -> bool {
    has_setting("hostname", &header.host_name)
}

/// The build id of the running kernel, if the recording has this machine's name and that kernel's
/// release. perf saves no build ids in a pipe, or with compression.
pub(super) fn kernel_build_id(header: &Header) -> Option<Vec<u8>> {
    if !is_this_machine(header) || !has_setting("osrelease", &header.os_release) {
        return None;
    }
    let notes = fs::read("/sys/kernel/notes").ok()?;
    let notes = NoteIterator::<FileHeader64<NativeEndian>>::new(NativeEndian, 4, &notes).ok()?;
    let mut notes = notes.map_while(Result::ok);
    let note = notes.find(|note| {
        note.name() == elf::ELF_NOTE_GNU && note.n_type(NativeEndian) == NT_GNU_BUILD_ID
    })?;
    Some(note.desc().to_vec())
}

fn has_setting(name: &str, value: &[u8]) -> bool {
    fs::read(format!("/proc/sys/kernel/{name}")).is_ok_and(|own| own.trim_ascii_end() == value)
}
