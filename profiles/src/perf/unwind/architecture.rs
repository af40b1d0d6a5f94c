//! The registers of each architecture, under DWARF's numbers and under perf's.

use crate::perf::sample::UserState;

/// perf's number for each of DWARF's: see the kernel's `perf_regs.h` and the psABI. The last stands
/// for the return address, and so for the program counter.
const X86_64_NUMBERS: [u8; 17] = [0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8];
/// The registers that perf asks for.
const X86_64_MASK: u64 = 0xff_0fff;
const AARCH64_MASK: u64 = 0x1_ffff_ffff;

/// As many as any architecture has that matter here.
pub(super) const REGISTERS: usize = 33;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Architecture {
    X86_64,
    AArch64,
}

impl Architecture {
    /// `machine` is empty if the recording is cut off before its features.
    pub(super) fn of(machine: &[u8], user: &UserState<'_>) -> Option<Self> {
        match (machine, user.register_mask) {
            _ if !user.is_64_bit => None,
            (b"x86_64", _) | (b"", X86_64_MASK) => Some(Self::X86_64),
            (b"aarch64" | b"arm64", _) | (b"", AARCH64_MASK) => Some(Self::AArch64),
            _ => None,
        }
    }

    pub(super) fn perf_number(self, register: u16) -> Option<u8> {
        match self {
            Self::X86_64 => X86_64_NUMBERS.get(usize::from(register)).copied(),
            Self::AArch64 => register.try_into().ok(),
        }
    }

    pub(super) fn program_counter(self) -> u16 {
        if self == Self::X86_64 { 16 } else { 32 }
    }

    pub(super) fn stack_pointer(self) -> u16 {
        if self == Self::X86_64 { 7 } else { 31 }
    }

    pub(super) fn frame_pointer(self) -> u16 {
        if self == Self::X86_64 { 6 } else { 29 }
    }

    /// The register that a call leaves its return address in, under both numbers.
    pub(super) fn link_register(self) -> Option<u8> {
        (self == Self::AArch64).then_some(30)
    }

    /// What a saved return address may stand for. AArch64 may sign it in the bits above an address,
    /// and how many bits an address has depends on the kernel.
    pub(super) fn unsigned(self, saved: u64) -> impl Iterator<Item = u64> {
        let widths: &[u32] = if self == Self::X86_64 { &[64] } else { &[52, 48, 47, 42, 39] };
        widths.iter().map(move |width| saved & (u64::MAX >> (64 - width)))
    }
}
