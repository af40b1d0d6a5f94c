//! Loads the DWARF sections of an ELF file.

use std::cmp::Reverse;
use std::convert::Infallible;
use std::sync::Arc;

use foldhash::HashMap;
use gimli::SectionId;
use memmap2::MmapMut;

use super::Reader;
use crate::elf::Elf;
use crate::error::{Result, damaged};
use crate::inflate::{Contents, Stored};
use crate::threads::Threads;

/// Location lists, macros and type units are large, and say nothing of frames.
const NEEDED: [SectionId; 11] = [
    SectionId::DebugInfo,
    SectionId::DebugStr,
    SectionId::DebugLine,
    SectionId::DebugRngLists,
    SectionId::DebugRanges,
    SectionId::DebugAbbrev,
    SectionId::DebugAddr,
    SectionId::DebugLineStr,
    SectionId::DebugStrOffsets,
    SectionId::DebugCuIndex,
    SectionId::DebugTuIndex,
];

/// A package's index also points into these, so they must be there.
const NEEDED_IN_PACKAGES: [SectionId; 4] =
    [SectionId::DebugLoc, SectionId::DebugLocLists, SectionId::DebugMacinfo, SectionId::DebugMacro];

/// Those of one file's sections that have been inflated.
pub(super) type InflatedSections = HashMap<SectionId, Arc<MmapMut>>;

/// One file's DWARF sections.
pub(super) struct Sections<'a> {
    sections: Vec<Section<'a>>,
    pub(super) endian: gimli::RunTimeEndian,
}

struct Section<'a> {
    id: SectionId,
    stored: Stored<'a>,
    /// `None` while it is not inflated.
    contents: Option<Contents<'a>>,
}

impl<'a> Sections<'a> {
    /// None of them is inflated yet.
    pub(super) fn of(elf: &Elf<'a>) -> Result<Self> {
        Self::find(elf, NEEDED.map(|id| (id, id.name())))
    }

    /// Those of a `.dwo` or a `.dwp`. None of them is inflated yet.
    pub(super) fn of_split(elf: &Elf<'a>) -> Result<Self> {
        let ids = NEEDED.into_iter().chain(NEEDED_IN_PACKAGES);
        Self::find(elf, ids.filter_map(|id| Some((id, id.dwo_name()?))))
    }

    /// Leaves `.debug_info` as it is stored, since it may never have to be in memory whole.
    pub(super) fn load_without_entries(mut self, threads: Threads) -> Result<Self> {
        self.inflate(threads, |id| id != SectionId::DebugInfo)?;
        Ok(self)
    }

    /// Inflates all of them, but for those that are `kept` from before. It adds the others to that.
    pub(super) fn load(
        mut self,
        threads: Threads,
        kept: Option<&mut InflatedSections>,
    ) -> Result<Self> {
        let mut none = InflatedSections::default();
        let kept = kept.unwrap_or(&mut none);
        self.inflate(threads, |id| !kept.contains_key(&id))?;
        for section in &mut self.sections {
            if let Some(Contents::Inflated(bytes)) = &section.contents {
                kept.insert(section.id, bytes.clone());
            } else if let Some(bytes) = kept.get(&section.id) {
                section.contents = Some(Contents::Inflated(bytes.clone()));
            }
        }
        Ok(self)
    }

    fn find(
        elf: &Elf<'a>,
        names: impl IntoIterator<Item = (SectionId, &'static str)>,
    ) -> Result<Self> {
        let mut sections = Vec::new();
        for (id, name) in names {
            sections.push(Section { id, stored: elf.stored_section(name)?, contents: None });
        }
        // The largest take longest to inflate, so they must start first.
        sections.sort_by_key(|section| Reverse(section.stored.inflated_size));
        Ok(Self { sections, endian: elf.endian() })
    }

    fn inflate(&mut self, threads: Threads, is_wanted: impl Fn(SectionId) -> bool) -> Result<()> {
        let mut wanted = Vec::from_iter(self.sections.iter_mut().filter(|each| is_wanted(each.id)));
        let is_any_compressed = wanted.iter().any(|section| section.stored.is_compressed());
        let threads = if is_any_compressed { threads } else { Threads(1) };
        let inflated = threads.map(&wanted, |section| section.stored.inflate());
        for (section, contents) in wanted.iter_mut().zip(inflated) {
            section.contents = Some(contents?);
        }
        Ok(())
    }

    /// `.debug_info` as it lies in the file.
    pub(super) fn stored_entries(&self) -> Option<&Stored<'a>> {
        self.get(SectionId::DebugInfo).map(|section| &section.stored)
    }

    /// `.debug_info`, if it is in memory whole.
    pub(super) fn loaded_entries(&self) -> Option<&[u8]> {
        self.get(SectionId::DebugInfo)?.contents.as_deref()
    }

    /// Frees the other sections.
    pub(super) fn keep_only(&mut self, wanted: SectionId) {
        self.sections.retain(|section| section.id == wanted);
    }

    /// The compressed sections, as they lie in the file.
    pub(super) fn compressed_bytes(&self) -> impl Iterator<Item = &'a [u8]> {
        let stored = self.sections.iter().map(|section| &section.stored);
        stored.filter(|stored| stored.is_compressed()).map(|stored| stored.bytes)
    }

    pub(super) fn stored_size(&self) -> usize {
        self.sections.iter().map(|section| section.stored.bytes.len()).sum()
    }

    pub(super) fn inflated_size(&self) -> usize {
        let sizes = self.sections.iter().map(|section| section.stored.inflated_size);
        sizes.fold(0, u64::saturating_add).try_into().unwrap_or(usize::MAX)
    }

    pub(super) fn dwarf(&self) -> gimli::Dwarf<Reader<'_>> {
        let Ok(dwarf) = gimli::Dwarf::load(|id| Ok::<_, Infallible>(self.reader(id)));
        dwarf
    }

    /// With `entries` as its `.debug_info`.
    pub(super) fn dwarf_with<'s>(&'s self, entries: &'s [u8]) -> gimli::Dwarf<Reader<'s>> {
        let mut dwarf = self.dwarf();
        dwarf.debug_info = gimli::DebugInfo::new(entries, self.endian);
        dwarf
    }

    pub(super) fn package(&self) -> Result<gimli::DwarfPackage<Reader<'_>>> {
        gimli::DwarfPackage::load(|id| Ok(self.reader(id)), Reader::new(&[], self.endian))
            .map_err(|error: gimli::Error| damaged(format_args!("the .dwp file: {error}")))
    }

    /// Empty for a section that is missing or not inflated.
    pub(super) fn bytes(&self, id: SectionId) -> &[u8] {
        self.get(id).and_then(|section| section.contents.as_deref()).unwrap_or_default()
    }

    fn reader(&self, id: SectionId) -> Reader<'_> {
        Reader::new(self.bytes(id), self.endian)
    }

    fn get(&self, id: SectionId) -> Option<&Section<'a>> {
        self.sections.iter().find(|section| section.id == id)
    }
}
