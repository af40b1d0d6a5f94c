//! Split DWARF: a skeleton unit's entries lie in a `.dwp` package or a `.dwo` file.

use std::path::PathBuf;

use gimli::DwoId;

use super::entries::{self, Entries};
use super::file::{DwarfFile, UnitRef};
use super::sections::Sections;
use super::{Context, Reader};
use crate::companions::SplitFile;
use crate::elf::Elf;

impl<'a> Context<'a> {
    /// The outer error names the file that is missing.
    pub(super) fn read_split(
        &self,
        skeleton: UnitRef<'_, 'a>,
        id: DwoId,
    ) -> Result<gimli::Result<Entries>, PathBuf> {
        let packaged = self
            .package
            .as_ref()
            .and_then(|package| package.find_cu(id, &skeleton.file.dwarf).ok()?);
        if let Some(entries) = packaged.and_then(|dwarf| self.read_matching(dwarf, skeleton)) {
            return Ok(entries);
        }
        let name = skeleton.unit.dwo_name().ok().flatten().and_then(|name| skeleton.string(name));
        let wanted = SplitFile {
            name: name.unwrap_or_default(),
            built_in: skeleton.unit.comp_dir.map_or(&[], |folder| folder.slice()),
        };
        self.job.companions.read_split_file(&wanted, self.job.options, self.job.files, |bytes| {
            let sections = Sections::load_split(&Elf::parse(bytes).ok()?).ok()?;
            let mut dwarf = sections.dwarf();
            dwarf.make_dwo(&skeleton.file.dwarf);
            self.read_matching(dwarf, skeleton)
        })
    }

    /// `None` if no unit there has the skeleton's id: the file is of another build.
    fn read_matching(
        &self,
        dwarf: gimli::Dwarf<Reader<'_>>,
        skeleton: UnitRef<'_, '_>,
    ) -> Option<gimli::Result<Entries>> {
        let mut file = DwarfFile::new(dwarf, None);
        file.inherit(skeleton.unit, skeleton.files(&self.paths));
        let unit = file
            .units()
            .flat_map(|(_, unit)| unit)
            .find(|unit| unit.unit.dwo_id == skeleton.unit.dwo_id)?;
        Some(entries::read(unit, self))
    }
}
