use crate::{Addressing, Text};

/// Which binary a table describes. What is not known is empty.
///
/// `name`, `system`, `debug_id` and `code_id` hold only what does not follow from the path and the build
/// id. [`module_id`](Self::module_id) gives them in full.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
#[non_exhaustive]
pub struct Binary {
    /// The path that it was read from.
    pub path: Text,
    /// Its GNU build id, in lower-case hex. Apple's UUID stands in for it, and so does Windows' debug id.
    pub build_id: Text,
    /// Its architecture, such as `x86_64`, `aarch64` or `amdgcn`.
    pub architecture: Text,
    /// Its name, such as its soname, if that is not the last part of its path.
    pub name: Text,
    /// Its system as Breakpad spells it, such as `windows` or `mac`, if that is not `Linux`.
    pub system: Text,
    /// Its debug id in hex, unless both this and the code id follow from the build id.
    pub debug_id: Text,
    /// Its code id, which on Windows ends in a file's name. It counts only beside a `debug_id`.
    pub code_id: Text,
    /// The address of its first segment.
    pub base_address: Option<u64>,
    /// Whether the symbols' addresses are its own, or count from a base address that is not known.
    pub addressing: Addressing,
}

impl Binary {
    /// Whether it has no more than a path, a build id and an architecture, which is all that the first
    /// version of each format holds.
    pub fn is_basic(&self) -> bool {
        let texts = [&self.name, &self.system, &self.debug_id, &self.code_id];
        texts.iter().all(|text| text.is_empty())
            && self.base_address.is_none()
            && self.addressing == Addressing::Absolute
    }

    /// An address inside the call instruction that `return_address` returns from.
    ///
    /// A return address belongs to the instruction after the call, which may be on another line
    /// or in another function. If the architecture is not known, an odd address of 32 bits may be
    /// Thumb's, and goes back two bytes: no other architecture has a shorter call.
    pub fn call_address(&self, return_address: u64) -> u64 {
        let (address, distance) = match self.architecture.as_bytes() {
            b"aarch64" | b"arm64e" | b"amdgcn" | b"powerpc" | b"powerpc64" | b"loongarch64" => {
                (return_address, 4)
            }
            // Bit 0 marks Thumb code, whose shortest call takes two bytes.
            // Breakpad's files from Apple's systems name the version, as in `armv7s`.
            b"arm" | [b'a', b'r', b'm', b'v', ..] => (return_address & !1, 2),
            b"" if return_address & 1 == 1 && return_address <= u32::MAX.into() => {
                (return_address, 2)
            }
            b"riscv32" | b"riscv64" | b"s390x" => (return_address, 2),
            // The delay slot lies between the call and the return address.
            b"mips" | b"mips64" => (return_address, 8),
            _ => (return_address, 1),
        };
        address.saturating_sub(distance)
    }

    /// `address` without what AArch64 keeps in a pointer's unused bits: a memory tag in the top byte,
    /// and the authentication code of a signed return address. Other architectures have neither.
    ///
    /// How many bits are unused depends on the kernel. Linux loads binaries near the top of the
    /// address space, so the binary's `load_address` shows its width. Otherwise it is taken for 48 bits.
    ///
    /// ```
    /// let mut binary = symarc_model::Binary::default();
    /// binary.architecture = "aarch64".into();
    /// assert_eq!(binary.untagged(0x002b_ffff_8000_1018, 0xffff_8000_0000), 0xffff_8000_1018);
    /// ```
    #[inline]
    pub fn untagged(&self, address: u64, load_address: u64) -> u64 {
        if !matches!(self.architecture.as_bytes(), b"aarch64" | b"arm64e") {
            return address;
        }
        // Bit 55 is never part of either. It is set in the kernel's addresses, as all unused bits are.
        if address & 1 << 55 != 0 {
            return address | u64::MAX << 48;
        }
        let low_bits = |width: u32| address & ((1 << width) - 1);
        match u64::BITS - load_address.leading_zeros() {
            width @ (39 | 42 | 47) if low_bits(width) >= load_address => low_bits(width),
            49..=52 => low_bits(52),
            _ => low_bits(48),
        }
    }
}
