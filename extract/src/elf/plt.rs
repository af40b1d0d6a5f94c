//! Names the stubs of the procedure linkage table (PLT), as objdump does.
//!
//! A call into another library goes to a *stub*, which jumps to the address in a *slot* of the global
//! offset table. A stub has no symbol, but its slot has a relocation that names the function. Each
//! linker lays its stubs out in its own way, so their instructions are decoded rather than counted.

use foldhash::HashSet;
use object::elf;
use symarc_model::AddressRange;

use super::Elf;
use super::relocations::{self, Relocation};
use super::symbol_table::{SymbolTable, text_at};
use crate::error::Result;
use crate::limit::Limit;

const SECTIONS: [&str; 4] = [".plt", ".plt.sec", ".plt.got", ".iplt"];

/// What the instructions at some address do, if they are a stub.
struct Stub {
    slot: u64,
    /// Its size with any padding, unless the next stub or the end of the section comes first.
    max_size: u64,
}

/// Takes the code from an address to the end of its section, and that address.
type Decoder = fn(&[u8], u64) -> Option<Stub>;

/// The addresses of each stub, and its name: `NAME@plt`. Machines other than x86-64 and AArch64 get
/// none.
pub(crate) fn read(elf: &Elf) -> Result<Vec<(AddressRange, Vec<u8>)>> {
    let mut stubs = Vec::new();
    for name in SECTIONS {
        add_stubs(elf, name, &mut stubs)?;
    }
    if stubs.is_empty() {
        return Ok(Vec::new());
    }
    let symbols = SymbolTable::read(elf, elf::SHT_DYNSYM)?;
    let names = elf.file.read(symbols.names.clone())?;
    let slots = HashSet::from_iter(stubs.iter().map(|(slot, _)| *slot));
    let relocations = relocations::read(elf, &symbols, |address| slots.contains(&address))?;

    let name_bytes =
        Limit::new("PLT stubs share the bytes of their names", elf.file.size() as usize);
    let mut named = Vec::new();
    for (slot, address) in stubs {
        // The jump to the loader's own resolver looks like a stub, but its slot has no relocation.
        if let Some(name) = relocations.get(&slot).and_then(|each| name_of(each, &names)) {
            name_bytes.spend(name.len())?;
            named.push((address, name));
        }
    }
    Ok(named)
}

/// Adds the slot and the addresses of each stub in a section.
fn add_stubs(elf: &Elf, name: &str, stubs: &mut Vec<(u64, AddressRange)>) -> Result<()> {
    let (decode, alignment, min_size): (Decoder, usize, usize) = match elf.headers.machine {
        elf::EM_X86_64 => (decode_x86_64, 8, 8),
        elf::EM_AARCH64 if elf.headers.is_64 => (decode_aarch64, 4, 16),
        _ => return Ok(()),
    };
    let Some(section) = elf.headers_named(name).next() else { return Ok(()) };
    let code = elf.file.read(section.in_file.clone())?;
    let Some(end) = section.address.low.checked_add(code.len() as u64) else { return Ok(()) };

    let mut offset = 0;
    while offset < code.len() {
        let low = section.address.low + offset as u64;
        let Some(stub) = decode(&code[offset..], low) else {
            offset += alignment;
            continue;
        };
        offset += min_size;
        if let Some((_, previous)) = stubs.last_mut().filter(|(_, last)| last.contains(low)) {
            previous.high = low;
        }
        let high = end.min(low.saturating_add(stub.max_size));
        stubs.push((stub.slot, AddressRange { low, high }));
    }
    Ok(())
}

fn name_of(relocation: &Relocation, names: &[u8]) -> Option<Vec<u8>> {
    if let Some(offset) = relocation.name {
        let name = text_at(names, offset);
        return (!name.is_empty()).then(|| [name, b"@plt"].concat());
    }
    // An indirect function of this very file is known only by the address of its resolver.
    let is_indirect =
        [elf::R_X86_64_IRELATIVE, elf::R_AARCH64_IRELATIVE].contains(&relocation.kind);
    is_indirect.then(|| format!("*ABS*+{:#x}@plt", relocation.value).into_bytes())
}

/// `[endbr64] [mov $N, %r11d] [bnd] jmp *SLOT(%rip)`. The `mov` is mold's.
fn decode_x86_64(code: &[u8], address: u64) -> Option<Stub> {
    let mut rest = code.strip_prefix(b"\xf3\x0f\x1e\xfa").unwrap_or(code);
    if let [0x41, 0xbb, _, _, _, _, after @ ..] = rest {
        rest = after;
    }
    rest = rest.strip_prefix(b"\xf2").unwrap_or(rest);
    let (distance, rest) = rest.strip_prefix(b"\xff\x25")?.split_first_chunk()?;
    let next_instruction = address + (code.len() - rest.len()) as u64;
    let slot = next_instruction.wrapping_add_signed(i32::from_le_bytes(*distance).into());
    Some(Stub { slot, max_size: 16 })
}

/// `[bti c] adrp x16, PAGE; ldr x17, [x16, OFFSET]; add x16, x16, OFFSET; [autia1716] br x17 [nop]`
fn decode_aarch64(code: &[u8], address: u64) -> Option<Stub> {
    const MAX_INSTRUCTIONS: usize = 6;
    const BTI_C: u32 = 0xd503_245f;
    const BR_X17: u32 = 0xd61f_0220;
    const NOP: u32 = 0xd503_201f;

    // Instructions are little-endian even where data is not.
    let words = code.as_chunks().0.iter().take(MAX_INSTRUCTIONS);
    let words = Vec::from_iter(words.map(|bytes| u32::from_le_bytes(*bytes)));
    let first = usize::from(words.first() == Some(&BTI_C));
    let &[adrp, ldr, ..] = &words[first..] else { return None };
    if adrp & 0x9f00_001f != 0x9000_0010 || ldr & 0xffc0_03ff != 0xf940_0211 {
        return None;
    }
    // The signed count of pages has its high 19 bits from bit 5 on, and its low two from bit 29.
    let pages = i64::from((adrp << 8).cast_signed() >> 13) << 2 | i64::from(adrp >> 29 & 3);
    let page = ((address + 4 * first as u64) & !0xfff).wrapping_add_signed(pages << 12);
    let slot = page.wrapping_add(8 * u64::from(ldr >> 10 & 0xfff));

    let length = 1 + words.iter().position(|&word| word == BR_X17)?;
    let padding = words[length..].iter().take_while(|&&word| word == NOP).count();
    Some(Stub { slot, max_size: 4 * (length + padding) as u64 })
}
