//! The files that hold a binary's DWARF, whose units may refer to one another's entries.

use std::borrow::Cow;
use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;
use once_cell::race::OnceBox;

use super::headers::{self, Header, Listed, Streamed};
use super::limits::Limits;
use super::name::{Home, Name};
use super::open_unit::OpenUnit;
use super::sections::{Role, Sections};
use crate::elf::Elf;
use crate::elf::symbol_table::text_at;
use crate::error::Result;
use crate::read::section::Section;

/// A binary's debug sections, as far as they have been read. Any number of threads may share them.
///
/// They can be dropped at any time, and be opened again with
/// [`Extractor::open_dwarf`](crate::Extractor::open_dwarf).
pub struct Dwarf {
    pub(super) main: DwarfFile,
    pub(super) shared: Option<DwarfFile>,
    pub(super) package: Option<DwarfFile>,
    pub(super) package_index: Bytes,
}

pub(super) struct DwarfFile {
    pub(super) sections: Sections,
    units: OnceBox<Units>,
    /// How many bytes `units` takes.
    referred_memory: AtomicUsize,
}

struct Units {
    listed: Vec<Listed>,
    /// The sound ones by offset, each with the unit once another has referred to it. A unit that none
    /// refers to is closed as soon as it has been read.
    by_offset: Vec<(Header, OnceBox<Option<OpenUnit>>)>,
}

impl Dwarf {
    pub(crate) fn new(main: &Elf, shared: Option<&Elf>, package: Option<&Elf>) -> Result<Self> {
        let open = |elf, role| Sections::of(elf, role).map(DwarfFile::new);
        Ok(Self {
            main: open(main, Role::Main)?,
            shared: shared.map(|elf| open(elf, Role::Shared)).transpose()?,
            package: package.map(|elf| open(elf, Role::Package)).transpose()?,
            package_index: package
                .map(|elf| elf.contents(".debug_cu_index"))
                .transpose()?
                .unwrap_or_default(),
        })
    }

    /// How many bytes of memory they take now. That grows as more of them is read.
    pub fn memory(&self) -> usize {
        let units = self.files().map(|file| file.referred_memory.load(Ordering::Relaxed));
        self.sections().map(Section::memory).chain(units).sum::<usize>() + self.package_index.len()
    }

    fn files(&self) -> impl Iterator<Item = &DwarfFile> {
        [&self.main].into_iter().chain(&self.shared).chain(&self.package)
    }

    /// The first two are the main file's `.debug_info` and `.debug_str`.
    pub(crate) fn sections(&self) -> impl Iterator<Item = &Section> {
        self.files().flat_map(|file| file.sections.all())
    }

    /// The size of the main file's `.debug_info`.
    pub(crate) fn size_of_units(&self) -> u64 {
        self.main.sections.info.size()
    }

    pub(crate) fn limits(&self, symbols_size: usize) -> Limits {
        let limits = Limits::new(symbols_size);
        self.files().for_each(|file| limits.allow_for(&file.sections));
        limits
    }

    /// The main file's units. A compressed `.debug_info` is inflated for this.
    pub(crate) fn units(&self, limits: &Limits) -> &[Listed] {
        self.main.listed(limits)
    }

    pub(crate) fn stream(&self) -> Option<Streamed<'_>> {
        Streamed::new(&self.main.sections)
    }

    /// Frees all but what [`text`](Self::text) needs.
    pub(crate) fn keep_only_texts(&mut self) {
        for file in [&mut self.main].into_iter().chain(&mut self.shared).chain(&mut self.package) {
            file.units = OnceBox::new();
            let Sections { info, lines, range_lists, old_ranges, abbreviations, addresses, .. } =
                &mut file.sections;
            [info, lines, range_lists, old_ranges, abbreviations, addresses]
                .into_iter()
                .for_each(Section::forget);
        }
    }

    /// The text of a name. `own` are the bytes that its owner keeps.
    pub(crate) fn text<'a>(&'a self, name: Name, own: &'a [u8]) -> Cow<'a, [u8]> {
        let strings_of = |file: &'a Option<DwarfFile>| Some(&file.as_ref()?.sections.strings);
        let section = match name.home() {
            Home::Nowhere => None,
            Home::Own => return text_at(own, name.offset() as u32).into(),
            Home::Strings => Some(&self.main.sections.strings),
            Home::LineStrings => Some(&self.main.sections.line_strings),
            Home::SharedStrings => strings_of(&self.shared),
            Home::PackageStrings => strings_of(&self.package),
        };
        section.map(|section| section.text_at(name.offset())).unwrap_or_default()
    }
}

impl DwarfFile {
    pub(super) fn new(sections: Sections) -> Self {
        Self { sections, units: OnceBox::new(), referred_memory: AtomicUsize::new(0) }
    }

    pub(super) fn listed(&self, limits: &Limits) -> &[Listed] {
        &self.units(limits).listed
    }

    /// The unit that holds the entry at `offset`, from `open` if it is not open yet.
    pub(super) fn unit_at(
        &self,
        offset: u64,
        limits: &Limits,
        open: impl FnOnce(Header) -> Option<OpenUnit>,
    ) -> Option<&OpenUnit> {
        let units = &self.units(limits).by_offset;
        let (header, unit) =
            units[..units.partition_point(|(each, _)| each.offset <= offset)].last()?;
        let open = || {
            let unit = open(*header);
            let table = unit.as_ref().map_or(0, |unit| unit.abbreviations.memory());
            let copied = self.sections.info.offset().map_or(0, |_| header.size as usize);
            self.referred_memory.fetch_add(table + copied, Ordering::Relaxed);
            Box::new(unit)
        };
        unit.get_or_init(open).as_ref()
    }

    fn units(&self, limits: &Limits) -> &Units {
        self.units.get_or_init(|| {
            // A section that claims no bytes has no unit to read, and may be damaged all the same.
            self.sections.info.inflate();
            let listed = headers::list(&self.sections, limits);
            let sound = listed.iter().flatten().map(|&header| (header, OnceBox::new()));
            let by_offset = Vec::from_iter(sound);
            self.referred_memory.fetch_add(2 * size_of_val(&*listed), Ordering::Relaxed);
            Box::new(Units { listed, by_offset })
        })
    }
}

impl fmt::Debug for Dwarf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dwarf").field("memory", &self.memory()).finish_non_exhaustive()
    }
}
