//! Function descriptors, as in version 1 of the 64-bit PowerPC ABI (section 3.2.5).
//!
//! There, a function's symbol does not hold the address of its code. It holds that of a
//! *descriptor* in the section `.opd`, whose first 8 bytes are the address of the code.

use gimli::Endianity;
use object::{Object, ObjectSection, elf};

use super::Elf;

#[derive(Clone, Copy)]
pub(super) struct Descriptors<'a> {
    start: u64,
    bytes: &'a [u8],
    endian: gimli::RunTimeEndian,
}

impl<'a> Descriptors<'a> {
    /// `None` on other machines, and for a separate debug file, whose `.opd` has no contents.
    pub(super) fn of(file: &Elf<'a>) -> Option<Self> {
        if file.machine() != elf::EM_PPC64 {
            return None;
        }
        let section = file.file.section_by_name(".opd")?;
        let bytes = section.data().ok().filter(|bytes| !bytes.is_empty())?;
        Some(Self { start: section.address(), bytes, endian: file.endian() })
    }

    /// The address of the code, if `address` is that of a descriptor.
    pub(super) fn code_of(self, address: u64) -> Option<u64> {
        let offset = usize::try_from(address.checked_sub(self.start)?).ok()?;
        Some(self.endian.read_u64(self.bytes.get(offset..)?.get(..8)?))
    }
}
