//! Split DWARF: a skeleton unit's entries lie in a `.dwp` package or a `.dwo` file.

use std::path::PathBuf;

use gimli::DwoId;

use super::entries::{self, Entries};
use super::file::{DwarfFile, UnitRef};
use super::sections::Sections;
use super::{Context, Reader};
use crate::elf::Elf;
use crate::files::as_path;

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
        let candidates = self.candidates(skeleton);
        let read = |path: &PathBuf| {
            let bytes = self.job.files.read(path).ok()?;
            let sections = Sections::load_split(&Elf::parse((*bytes).as_ref()).ok()?).ok()?;
            let mut dwarf = sections.dwarf();
            dwarf.make_dwo(&skeleton.file.dwarf);
            self.read_matching(dwarf, skeleton)
        };
        candidates.iter().find_map(read).ok_or_else(|| candidates[0].clone())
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

    /// Where it was built comes first.
    fn candidates(&self, skeleton: UnitRef<'_, '_>) -> Vec<PathBuf> {
        let name = skeleton.unit.dwo_name().ok().flatten().and_then(|name| skeleton.string(name));
        let name = as_path(name.unwrap_or_default());
        let built_in = skeleton.unit.comp_dir.map_or(&[][..], |folder| folder.slice());
        let mut candidates = vec![as_path(built_in).join(&name)];
        candidates.extend(self.paths.remapped(built_in).map(|folder| as_path(&folder).join(&name)));
        for folder in &self.job.companions.folders {
            candidates.push(folder.join(&name));
            candidates.extend(name.file_name().map(|name| folder.join(name)));
        }
        candidates.dedup();
        candidates
    }
}
