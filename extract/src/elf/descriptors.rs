//! Function descriptors, as in version 1 of the 64-bit PowerPC ABI (section 3.2.5).
//!
//! There, a function's symbol does not hold the address of its code. It holds that of a
//! *descriptor* in the section `.opd`, whose first 8 bytes are the address of the code.

use bytes::Bytes;
use gimli::Endianity;
use object::elf;

use super::Elf;

pub(crate) struct Descriptors {
    start: u64,
    bytes: Bytes,
    endian: gimli::RunTimeEndian,
}

impl Descriptors {
    /// `None` on other machines, and for a separate debug file, whose `.opd` has no contents.
    pub(crate) fn of(elf: &Elf) -> Option<Self> {
        if elf.headers.machine != elf::EM_PPC64 {
            return None;
        }
        let section = elf.headers_named(".opd").next()?;
        let bytes = elf.contents(".opd").ok().filter(|bytes| !bytes.is_empty())?;
        Some(Self { start: section.address.low, bytes, endian: elf.endian() })
    }

    /// The address of the code, if `address` is that of a descriptor.
    pub(crate) fn code_of(&self, address: u64) -> Option<u64> {
        let offset = usize::try_from(address.checked_sub(self.start)?).ok()?;
        Some(self.endian.read_u64(self.bytes.get(offset..)?.get(..8)?))
    }
}
