//! Damages ELF files one section at a time.

use std::ops::Range;

use object::{Object, ObjectSection};

/// Where a section lies in an ELF file, for tests that damage it.
pub fn section_range(elf: &[u8], name: &str) -> Range<usize> {
    let file = object::File::parse(elf).unwrap();
    let (start, size) = file.section_by_name(name).unwrap().file_range().unwrap();
    start as usize..(start + size) as usize
}

/// A 64-bit little-endian ELF file, with other contents for one section.
pub fn with_section(elf: &[u8], name: &str, contents: &[u8]) -> Vec<u8> {
    const E_SHOFF: usize = 0x28;
    const HEADER_SIZE: usize = 64;
    const SH_OFFSET: usize = 0x18;
    let number = object::File::parse(elf).unwrap().section_by_name(name).unwrap().index().0;
    let headers = usize::from_le_bytes(*elf[E_SHOFF..].first_chunk().unwrap());
    let offset_and_size = [elf.len().to_le_bytes(), contents.len().to_le_bytes()].concat();
    let mut changed = [elf, contents].concat();
    changed[headers + number * HEADER_SIZE + SH_OFFSET..][..16].copy_from_slice(&offset_and_size);
    changed
}

/// Lets `mutate_bytes` change a stretch of one section, or of the headers. Nothing else moves, since a
/// byte more or less would put every later offset in the file wrong.
///
/// `mutate_bytes` is libfuzzer-sys's `fuzzer_mutate`.
pub fn mutate_elf(
    elf: &mut [u8],
    seed: u32,
    mutate_bytes: impl FnOnce(&mut [u8], usize, usize) -> usize,
) {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let part = pick_part(elf, &mut random);
    if part.is_empty() {
        return;
    }
    let start = random.usize(part.clone()).saturating_sub(16).max(part.start);
    let length = (32 << random.u8(..6)).min(part.end - start);
    mutate_bytes(&mut elf[start..][..length], length, length);
}

/// The debug data is picked most often, as it has the most code behind it.
fn pick_part(elf: &[u8], random: &mut fastrand::Rng) -> Range<usize> {
    let Ok(file) = object::File::parse(elf) else { return 0..elf.len() };
    // The program headers come first, and the section headers last.
    let headers_size = (64 * file.sections().count()).min(elf.len());
    let mut parts = vec![(2, 0..elf.len().min(512)), (6, elf.len() - headers_size..elf.len())];
    parts.push((1, 0..elf.len()));
    for section in file.sections() {
        let (Ok(name), Ok(bytes @ [_, ..]), Some((start, _))) =
            (section.name(), section.data(), section.file_range())
        else {
            continue;
        };
        let weight = match name {
            ".companion" | ".gopclntab" => 48,
            ".debug_info" | ".debug_info.dwo" | ".eh_frame" | ".debug_frame" => 12,
            _ if name.contains(".debug_") || name == ".symtab" => 4,
            _ => 1,
        };
        parts.push((weight, start as usize..start as usize + bytes.len()));
    }
    let lots = parts.iter().flat_map(|(weight, part)| std::iter::repeat_n(part, *weight));
    let part = random.choice(Vec::from_iter(lots.filter(|part| !part.is_empty()))).unwrap().clone();
    if part.start == 0 || !elf[part.clone()].starts_with(b"\x7fELF") {
        return part;
    }
    let inner = pick_part(&elf[part.clone()], random);
    part.start + inner.start..part.start + inner.end
}
