//! Split DWARF (DWARF 5, appendix F).
//!
//! The binary keeps only a *skeleton* of each unit, with its addresses and its line table. The
//! entries lie in a *split unit* with the same id, in a `.dwo` file or in a `.dwp` package of them.

use std::cmp::Reverse;
use std::path::PathBuf;

use gimli::{IndexSectionId, Reader as _};

use super::context::UnitRef;
use super::entries::{self, Entries, Setting};
use super::file::DwarfFile;
use super::headers::Header;
use super::open_unit::Bases;
use super::sections::{Role, Sections};
use crate::companions::{Companions, SplitFile};
use crate::elf::Elf;

/// Where a split unit's parts start in the sections of its file. In a `.dwo`, each is at 0.
#[derive(Clone, Copy, Default)]
struct Parts {
    entries: u64,
    abbreviations: u64,
    string_offsets: u64,
    range_lists: u64,
}

/// Reads the entries that belong to `skeleton`. The outer error names the file that is missing.
pub(super) fn read(
    setting: &Setting<'_>,
    companions: &Companions,
    skeleton: UnitRef<'_>,
    id: u64,
) -> Result<gimli::Result<Entries>, PathBuf> {
    if let Err(past_the_limit) = setting.context.limits.ask_for_split_unit(id) {
        return Ok(Err(past_the_limit));
    }
    if let Some(entries) = read_from_package(setting, skeleton) {
        return Ok(entries);
    }
    let (context, mut own) = (&setting.context, Vec::new());
    let name =
        context.root_name(skeleton, &[gimli::DW_AT_dwo_name, gimli::DW_AT_GNU_dwo_name], &mut own);
    let built_in = context.root_name(skeleton, &[gimli::DW_AT_comp_dir], &mut own);
    let [name, built_in] = [name, built_in].map(|name| context.dwarf.text(name, &own));
    let wanted = SplitFile { name: &name, built_in: &built_in };
    companions
        .read_split_file(&wanted, setting.options, |elf| read_from_file(setting, skeleton, elf))
}

fn read_from_package(
    setting: &Setting<'_>,
    skeleton: UnitRef<'_>,
) -> Option<gimli::Result<Entries>> {
    let dwarf = setting.context.dwarf;
    let package = dwarf.package.as_ref()?;
    let index =
        gimli::DebugCuIndex::new(&dwarf.package_index, package.sections.endian).index().ok()?;
    let mut parts = Parts::default();
    for part in index.sections(index.find(skeleton.open.header.split_id?)?).ok()? {
        match part.section {
            IndexSectionId::DebugInfo => parts.entries = part.offset.into(),
            IndexSectionId::DebugAbbrev => parts.abbreviations = part.offset.into(),
            IndexSectionId::DebugStrOffsets => parts.string_offsets = part.offset.into(),
            IndexSectionId::DebugRngLists => parts.range_lists = part.offset.into(),
            _ => {}
        }
    }
    let header = Header::read(&package.sections, parts.entries).ok()?;
    read_if_matching(setting, skeleton, package, header, parts)
}

/// `None` if `elf` is no `.dwo` file, or is one of another build.
fn read_from_file(
    setting: &Setting<'_>,
    skeleton: UnitRef<'_>,
    elf: &Elf,
) -> Option<gimli::Result<Entries>> {
    const NAME: &str = ".debug_info.dwo";
    let limits = setting.context.limits;
    let mut file = DwarfFile::new(Sections::of(elf, Role::Split).ok()?);
    // gcc puts each type unit in a section of its own, all with the name of the one that we want.
    let mut sections = Vec::from_iter(elf.headers_named(NAME));
    sections.sort_by_key(|section| Reverse(section.in_file.end - section.in_file.start));
    let mut bytes_left = elf.file.size();
    for (position, section) in sections.into_iter().enumerate() {
        // Sections that overlap would have the file read many times over.
        bytes_left = bytes_left.checked_sub(section.in_file.end - section.in_file.start)?;
        file = DwarfFile::new(Sections {
            info: elf.open_section(NAME, section).ok()?,
            ..file.sections
        });
        if position == 0 {
            limits.allow_for(&file.sections);
        }
        let mut units =
            file.listed(limits).iter().flatten().filter(|header| header.may_have_code());
        let entries = units.find_map(|&header| {
            read_if_matching(setting, skeleton, &file, header, Parts::default())
        });
        if entries.is_some() {
            return entries;
        }
    }
    None
}

/// `None` if the unit does not have the skeleton's id.
fn read_if_matching(
    setting: &Setting<'_>,
    skeleton: UnitRef<'_>,
    file: &DwarfFile,
    mut header: Header,
    parts: Parts,
) -> Option<gimli::Result<Entries>> {
    // Since DWARF 5, a unit need not be read to learn its id.
    if header.split_id.is_some_and(|id| Some(id) != skeleton.open.header.split_id) {
        return None;
    }
    header.abbreviations = header.abbreviations.checked_add(parts.abbreviations)?;
    let mut split = setting.context.open(file, header, None).ok()?;
    if split.header.split_id != skeleton.open.header.split_id {
        return None;
    }

    // A split unit takes its addresses from its skeleton. Its own parts have no base attributes.
    let (string_offsets, entries) = (parts.string_offsets, parts.entries);
    let string_offset_size = header.encoding.format.word_size();
    split.bases = Bases { string_offsets, string_offset_size, entries, ..skeleton.open.bases };
    if header.encoding.version >= 5 {
        // Since DWARF 5 each part starts with its length, and so with its own width of offsets.
        // Past 4 GB of strings, llvm-dwp gives a 32-bit unit 64-bit offsets.
        let sections = &file.sections;
        let format_at = |section, offset| {
            sections
                .reader(section, offset)
                .read_initial_length()
                .map_or(header.encoding.format, |(_, format)| format)
        };
        let strings = format_at(&sections.string_offsets, string_offsets);
        split.bases.string_offset_size = strings.word_size();
        split.bases.string_offsets += u64::from(strings.initial_length_size()) + 4;
        let lists = format_at(&sections.range_lists, parts.range_lists);
        split.bases.range_lists = parts.range_lists + u64::from(lists.initial_length_size()) + 8;
    }
    Some(entries::read(setting, UnitRef { file, open: &split }))
}
