//! Fills in the addresses and offsets that a section of a relocatable file leaves to the linker.
//!
//! Each *relocation* names a field of the section, a symbol and an addend, and its type says what to do
//! with their sum. The types are those of each processor's supplement to the ELF specification. Debug data
//! needs few: most processors only set fields. The linkers of RISC-V and LoongArch shrink code, so there
//! even a length is left open, as one address added and another subtracted.

use std::ops::Range;

use gimli::{Endianity, RunTimeEndian};
use object::read::elf::{Crel, CrelIterator};
use object::{Endianness, elf, pod};

use super::Elf;
use super::symbol_table::SymbolTable;
use crate::error::{Error, Result, damaged};

/// A large module has hundreds of megabytes of relocations.
const ENTRIES_PER_READ: usize = 8192;

/// The relocations of one section.
pub(super) struct Relocator {
    elf: Elf,
    kind: elf::SectionType,
    in_file: Range<u64>,
}

#[derive(Clone, Copy)]
enum Operation {
    Set,
    Add,
    Subtract,
}

#[derive(Clone, Copy)]
enum Field {
    Bytes(usize),
    /// The low bits of one byte.
    SixBits,
    /// A LEB128 number, which keeps the length that it has.
    Leb128,
}

impl Relocator {
    /// `None` if the section with this index has no relocations.
    pub(super) fn of(elf: &Elf, index: usize) -> Option<Self> {
        let is_table = |kind| [elf::SHT_RELA, elf::SHT_REL, elf::SHT_CREL].contains(&kind);
        let mut sections = elf.headers.sections.iter();
        let table = sections.find(|section| is_table(section.kind) && section.info == index)?;
        Some(Self { elf: elf.clone(), kind: table.kind, in_file: table.in_file.clone() })
    }

    /// `contents` are those of the section `name`, once inflated.
    pub(super) fn apply(&self, name: &str, contents: &mut [u8]) -> Result<()> {
        let (symbols, machine) =
            (SymbolTable::read(&self.elf, elf::SHT_SYMTAB)?, self.elf.headers.machine);
        if !KNOWN_MACHINES.contains(&machine) {
            return Err(Error::UnknownRelocations(self.elf.architecture()));
        }
        self.for_each(&mut |relocation, has_addend| {
            // The other types are those of thread-locals and of markers, which say nothing of frames.
            let Some((operation, field)) = meaning(machine, relocation.r_type) else {
                return Ok(());
            };
            let offset = relocation.r_offset;
            let fault =
                |what| damaged(format_args!("{name}: the relocation at {offset:#x} {what}"));
            let symbol =
                symbols.get(relocation.r_sym as usize).ok_or_else(|| fault("has no symbol"))?;
            let value = symbol.value.wrapping_add_signed(relocation.r_addend);
            let change = |old: u64| match operation {
                Operation::Set if has_addend => value,
                // Without an addend of its own, it has that in the field.
                Operation::Set | Operation::Add => old.wrapping_add(value),
                Operation::Subtract => old.wrapping_sub(value),
            };
            let rest = usize::try_from(offset).ok().and_then(|offset| contents.get_mut(offset..));
            rest.and_then(|rest| field.change(rest, self.elf.endian(), change))
                .ok_or_else(|| fault("lies past its end"))
        })
    }

    /// `each` also learns whether the relocation has an addend of its own.
    fn for_each(&self, each: &mut dyn FnMut(Crel, bool) -> Result<()>) -> Result<()> {
        let endian = self.elf.headers.endian;
        let is_mips64el = (self.elf.headers.machine, endian) == (elf::EM_MIPS, Endianness::Little);
        match (self.kind, self.elf.headers.is_64) {
            (elf::SHT_RELA, true) => self.for_each_entry(|entry: &elf::Rela64<_>| {
                each(Crel::from_rela(entry, endian, is_mips64el), true)
            }),
            (elf::SHT_RELA, false) => self.for_each_entry(|entry: &elf::Rela32<_>| {
                each(Crel::from_rela(entry, endian, false), true)
            }),
            (elf::SHT_REL, true) => self
                .for_each_entry(|entry: &elf::Rel64<_>| each(Crel::from_rel(entry, endian), false)),
            (elf::SHT_REL, false) => self
                .for_each_entry(|entry: &elf::Rel32<_>| each(Crel::from_rel(entry, endian), false)),
            _ => {
                let bytes = self.elf.file.read(self.in_file.clone())?;
                let mut entries = CrelIterator::new(&bytes).map_err(damaged)?;
                let has_addends = entries.is_rela();
                entries.try_for_each(|entry| each(entry.map_err(damaged)?, has_addends))
            }
        }
    }

    fn for_each_entry<T: pod::Pod>(&self, mut each: impl FnMut(&T) -> Result<()>) -> Result<()> {
        let step = ENTRIES_PER_READ * size_of::<T>();
        for start in self.in_file.clone().step_by(step) {
            let bytes = self.elf.file.read(start..self.in_file.end.min(start + step as u64))?;
            let entries = pod::slice_from_all_bytes::<T>(&bytes);
            let entries =
                entries.map_err(|()| damaged("a table of relocations ends within one"))?;
            entries.iter().try_for_each(&mut each)?;
        }
        Ok(())
    }
}

impl Field {
    /// `None` if the field at the start of `bytes` is longer than they are.
    fn change(
        self,
        bytes: &mut [u8],
        mut endian: RunTimeEndian,
        change: impl Fn(u64) -> u64,
    ) -> Option<()> {
        match self {
            Self::Bytes(size) => {
                let field = bytes.get_mut(..size)?;
                let new = change(endian.read_uint(field));
                match endian {
                    RunTimeEndian::Little => field.copy_from_slice(&new.to_le_bytes()[..size]),
                    RunTimeEndian::Big => field.copy_from_slice(&new.to_be_bytes()[8 - size..]),
                }
            }
            Self::SixBits => {
                let byte = bytes.first_mut()?;
                *byte = *byte & 0xc0 | change((*byte & 0x3f).into()) as u8 & 0x3f;
            }
            Self::Leb128 => {
                const MAX_LENGTH: usize = 10;
                let last = bytes.iter().take(MAX_LENGTH).position(|byte| byte & 0x80 == 0)?;
                let field = &mut bytes[..=last];
                let old = field.iter().rfold(0, |old, byte| old << 7 | u64::from(byte & 0x7f));
                let mut new = change(old);
                for byte in field {
                    *byte = *byte & 0x80 | new as u8 & 0x7f;
                    new >>= 7;
                }
            }
        }
        Some(())
    }
}

const KNOWN_MACHINES: [elf::Machine; 12] = [
    elf::EM_X86_64,
    elf::EM_386,
    elf::EM_AARCH64,
    elf::EM_ARM,
    elf::EM_PPC64,
    elf::EM_PPC,
    elf::EM_S390,
    elf::EM_MIPS,
    elf::EM_AMDGPU,
    elf::EM_BPF,
    elf::EM_RISCV,
    elf::EM_LOONGARCH,
];

/// The `object` crate has no names for these.
const R_AMDGPU_ABS64: elf::RelocationType = elf::RelocationType(3);
const R_AMDGPU_ABS32: elf::RelocationType = elf::RelocationType(6);
const R_BPF_64_ABS64: elf::RelocationType = elf::RelocationType(2);
const R_BPF_64_ABS32: elf::RelocationType = elf::RelocationType(3);

fn meaning(machine: elf::Machine, kind: elf::RelocationType) -> Option<(Operation, Field)> {
    use Field::{Bytes, Leb128, SixBits};
    use Operation::{Add, Set, Subtract};
    use elf::*;

    Some(match (machine, kind) {
        (EM_X86_64, R_X86_64_64)
        | (EM_AARCH64, R_AARCH64_ABS64)
        | (EM_PPC64, R_PPC64_ADDR64)
        | (EM_S390, R_390_64)
        | (EM_MIPS, R_MIPS_64)
        | (EM_AMDGPU, R_AMDGPU_ABS64)
        | (EM_BPF, R_BPF_64_ABS64)
        | (EM_RISCV, R_RISCV_64)
        | (EM_LOONGARCH, R_LARCH_64) => (Set, Bytes(8)),
        (EM_X86_64, R_X86_64_32)
        | (EM_386, R_386_32)
        | (EM_AARCH64, R_AARCH64_ABS32)
        | (EM_ARM, R_ARM_ABS32)
        | (EM_PPC64, R_PPC64_ADDR32)
        | (EM_PPC, R_PPC_ADDR32)
        | (EM_S390, R_390_32)
        | (EM_MIPS, R_MIPS_32)
        | (EM_AMDGPU, R_AMDGPU_ABS32)
        | (EM_BPF, R_BPF_64_ABS32)
        | (EM_RISCV, R_RISCV_32 | R_RISCV_SET32)
        | (EM_LOONGARCH, R_LARCH_32) => (Set, Bytes(4)),
        (EM_RISCV, R_RISCV_SET16) => (Set, Bytes(2)),
        (EM_RISCV, R_RISCV_SET8) => (Set, Bytes(1)),
        (EM_RISCV, R_RISCV_SET6) => (Set, SixBits),
        (EM_RISCV, R_RISCV_SET_ULEB128) => (Set, Leb128),
        (EM_RISCV, R_RISCV_ADD64) | (EM_LOONGARCH, R_LARCH_ADD64) => (Add, Bytes(8)),
        (EM_RISCV, R_RISCV_ADD32) | (EM_LOONGARCH, R_LARCH_ADD32) => (Add, Bytes(4)),
        (EM_RISCV, R_RISCV_ADD16) | (EM_LOONGARCH, R_LARCH_ADD16) => (Add, Bytes(2)),
        (EM_RISCV, R_RISCV_ADD8) | (EM_LOONGARCH, R_LARCH_ADD8) => (Add, Bytes(1)),
        (EM_LOONGARCH, R_LARCH_ADD6) => (Add, SixBits),
        (EM_LOONGARCH, R_LARCH_ADD_ULEB128) => (Add, Leb128),
        (EM_RISCV, R_RISCV_SUB64) | (EM_LOONGARCH, R_LARCH_SUB64) => (Subtract, Bytes(8)),
        (EM_RISCV, R_RISCV_SUB32) | (EM_LOONGARCH, R_LARCH_SUB32) => (Subtract, Bytes(4)),
        (EM_RISCV, R_RISCV_SUB16) | (EM_LOONGARCH, R_LARCH_SUB16) => (Subtract, Bytes(2)),
        (EM_RISCV, R_RISCV_SUB8) | (EM_LOONGARCH, R_LARCH_SUB8) => (Subtract, Bytes(1)),
        (EM_RISCV, R_RISCV_SUB6) | (EM_LOONGARCH, R_LARCH_SUB6) => (Subtract, SixBits),
        (EM_RISCV, R_RISCV_SUB_ULEB128) | (EM_LOONGARCH, R_LARCH_SUB_ULEB128) => (Subtract, Leb128),
        _ => return None,
    })
}
