//! LLVM's offload binary, as `llvm/Object/OffloadBinary.h` lays it out.
//!
//! A header leads to entries. Each entry has a file, which LLVM calls an image, and a map from keys
//! to strings, in which `triple` and `arch` say what the file is for. Version 1 has exactly one
//! entry. Every offset counts from the start of the header.

use super::entry::{Bundle, Entry, MAX_ENTRIES, MAX_NAME_LENGTH, check_name, is_amd_gpu};
use super::fields;
use crate::elf::is_elf;
use crate::error::{Error, Result, damaged};

pub(super) const MAGIC: &[u8] = b"\x10\xff\x10\xad";
const HEADER_SIZE: usize = 32;
/// clang writes two to four strings for an entry.
const MAX_STRINGS: usize = 1024;

pub(super) fn list(bytes: &[u8]) -> Result<Bundle> {
    let header = &mut fields::tail(bytes, MAGIC.len())?;
    let version = fields::number::<4>(header)?;
    let stored_size = fields::number::<8>(header)?;
    let entries_at = fields::number::<8>(header)?;
    let entry_count = match version {
        1 => 1,
        2 => fields::count(header, MAX_ENTRIES, "files")?,
        _ => {
            return Err(damaged(format_args!(
                "version {version} of offload binaries is not known"
            )));
        }
    };
    if stored_size < HEADER_SIZE {
        return Err(fields::cut_off());
    }

    let binary = OffloadBinary { bytes: fields::slice(bytes, &(0..stored_size))?, version };
    let table = &mut fields::tail(binary.bytes, entries_at)?;
    let mut entries = Vec::new();
    for _ in 0..entry_count {
        entries.extend(binary.read_entry(table)?);
    }
    Ok(Bundle { entries, stored_size })
}

struct OffloadBinary<'a> {
    bytes: &'a [u8],
    version: usize,
}

impl OffloadBinary<'_> {
    /// Reads the next entry of `table`. `None` if its file is no code object.
    fn read_entry(&self, table: &mut &[u8]) -> Result<Option<Entry>> {
        let _kinds_and_flags = fields::number::<8>(table)?;
        let strings = &mut fields::tail(self.bytes, fields::number::<8>(table)?)?;
        let string_count = fields::count(table, MAX_STRINGS, "strings")?;
        let range = fields::range(table)?;
        let file = fields::slice(self.bytes, &range)?;

        let mut triple: &[u8] = b"";
        let mut target: &[u8] = b"";
        for _ in 0..string_count {
            let key = fields::tail(self.bytes, fields::number::<8>(strings)?)?;
            let value = self.read_value(strings)?;
            if key.starts_with(b"triple\0") {
                triple = name_in(value, "a triple")?;
            } else if key.starts_with(b"arch\0") {
                target = name_in(value, "a target id")?;
            }
        }
        Ok((is_amd_gpu(triple) && is_elf(file)).then(|| Entry::new(target, range)))
    }

    /// The bytes from a value's start on. Version 2 says where it ends; in version 1 a NUL does.
    fn read_value(&self, strings: &mut &[u8]) -> Result<&[u8]> {
        if self.version == 1 {
            fields::tail(self.bytes, fields::number::<8>(strings)?)
        } else {
            fields::slice(self.bytes, &fields::range(strings)?)
        }
    }
}

/// A value up to its first NUL.
fn name_in<'a>(value: &'a [u8], what: &str) -> Result<&'a [u8]> {
    let length = value.iter().take(MAX_NAME_LENGTH + 1).take_while(|&&byte| byte != 0).count();
    if length > MAX_NAME_LENGTH {
        let message = format!("{what} is past the limit of {MAX_NAME_LENGTH} bytes");
        return Err(Error::Limit(message));
    }
    let name = &value[..length];
    check_name(name, what)?;
    Ok(name)
}
