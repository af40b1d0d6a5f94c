use gimli::SectionId;
use rayon::prelude::*;

use super::Reader;
use crate::elf::Elf;
use crate::error::{Result, damaged};
use crate::inflate::Contents;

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

/// One file's DWARF sections, inflated.
pub(super) struct Sections<'a> {
    contents: Vec<(SectionId, Contents<'a>)>,
    endian: gimli::RunTimeEndian,
}

impl<'a> Sections<'a> {
    pub(super) fn load(elf: &Elf<'a>) -> Result<Self> {
        Self::load_named(elf, NEEDED.iter().map(|&id| (id, id.name())).collect())
    }

    /// From a `.dwo` or a `.dwp`.
    pub(super) fn load_split(elf: &Elf<'a>) -> Result<Self> {
        let ids = NEEDED.iter().chain(&NEEDED_IN_PACKAGES);
        Self::load_named(elf, ids.filter_map(|&id| Some((id, id.dwo_name()?))).collect())
    }

    fn load_named(elf: &Elf<'a>, names: Vec<(SectionId, &str)>) -> Result<Self> {
        let load = |(id, name)| Ok((id, elf.section(name)?));
        // Collected first, so that the error reported does not depend on which thread is faster.
        let loaded: Vec<Result<_>> = names.into_par_iter().with_max_len(1).map(load).collect();
        Ok(Self { contents: loaded.into_iter().collect::<Result<_>>()?, endian: elf.endian() })
    }

    /// Frees the other sections.
    pub(super) fn keep_only(&mut self, wanted: SectionId) {
        self.contents.retain(|(id, _)| *id == wanted);
    }

    pub(super) fn dwarf(&self) -> gimli::Dwarf<Reader<'_>> {
        let Ok(dwarf) = gimli::Dwarf::load(|id| Ok::<_, std::convert::Infallible>(self.reader(id)));
        dwarf
    }

    pub(super) fn package(&self) -> Result<gimli::DwarfPackage<Reader<'_>>> {
        gimli::DwarfPackage::load(|id| Ok(self.reader(id)), Reader::new(&[], self.endian))
            .map_err(|error: gimli::Error| damaged(format_args!("the .dwp file: {error}")))
    }

    fn reader(&self, wanted: SectionId) -> Reader<'_> {
        let found = self.contents.iter().find(|(id, _)| *id == wanted);
        Reader::new(found.map_or(&[], |(_, bytes)| bytes), self.endian)
    }
}
