//! Split DWARF (DWARF 5, appendix F).
//!
//! The binary keeps only a *skeleton* of each unit, with its addresses and its line table. The
//! entries lie in a *split unit* with the same id, in a `.dwo` file or in a `.dwp` package of them.

use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};

use foldhash::HashMap;
use gimli::DwoId;

use super::Reader;
use super::entries::EntryReader;
use super::file::{DwarfFile, UnitRef};
use super::limits::{Limits, PAST_A_LIMIT};
use super::records::Entries;
use super::sections::Sections;
use crate::Files;
use crate::companions::{Companions, SplitFile};
use crate::elf::Elf;
use crate::threads::Threads;

/// One object file may be linked in twice, but each reading of a split unit takes memory of its own.
const MAX_SKELETONS_PER_UNIT: usize = 64;

/// The places where split units may lie.
pub(super) struct SplitUnits<'a> {
    pub(super) package: Option<gimli::DwarfPackage<Reader<'a>>>,
    pub(super) companions: &'a Companions,
    pub(super) files: &'a dyn Files,
    /// How many skeletons have asked for each id.
    pub(super) requests: Mutex<HashMap<DwoId, usize>>,
}

impl SplitUnits<'_> {
    /// Reads the entries that belong to `skeleton`. The outer error names the file that is missing.
    pub(super) fn read(
        &self,
        skeleton: UnitRef<'_, '_>,
        id: DwoId,
        reader: &EntryReader<'_>,
    ) -> Result<gimli::Result<Entries>, PathBuf> {
        if self.count_request(id) > MAX_SKELETONS_PER_UNIT {
            skeleton.file.limits.bytes_read.use_up();
            return Ok(Err(PAST_A_LIMIT));
        }
        if let Some(package) = &self.package
            && let Ok(Some(dwarf)) = package.find_cu(id, &skeleton.file.dwarf)
            && let Some(entries) = read_matching(dwarf, skeleton.file.limits, skeleton, reader)
        {
            return Ok(entries);
        }
        let name = skeleton.open.root.split_file.and_then(|name| skeleton.string(name));
        let wanted = SplitFile { name: name.unwrap_or_default(), built_in: skeleton.built_in() };
        self.companions.read_split_file(&wanted, reader.options, self.files, |bytes| {
            read_from_file(bytes, skeleton, reader)
        })
    }

    fn count_request(&self, id: DwoId) -> usize {
        let mut requests = self.requests.lock().unwrap_or_else(PoisonError::into_inner);
        let count = requests.entry(id).or_default();
        *count += 1;
        *count
    }
}

/// `None` if `bytes` are no `.dwo` file, or are one of another build.
fn read_from_file(
    bytes: &[u8],
    skeleton: UnitRef<'_, '_>,
    reader: &EntryReader<'_>,
) -> Option<gimli::Result<Entries>> {
    let elf = Elf::parse(bytes).ok()?;
    let sections = Sections::of_split(&elf).ok()?.load(Threads(1), None).ok()?;
    let limits = Limits::new(&[&sections]);
    // gcc puts each type unit in a section of its own, all with the name of the one that we want.
    for stored in elf.stored_sections(".debug_info.dwo").ok()? {
        let entries = stored.inflate().ok()?;
        let mut dwarf = sections.dwarf_with(&entries);
        dwarf.make_dwo(&skeleton.file.dwarf);
        if let Some(entries) = read_matching(dwarf, &limits, skeleton, reader) {
            return Some(entries);
        }
    }
    None
}

/// `None` if no unit of `dwarf` has the skeleton's id.
fn read_matching(
    dwarf: gimli::Dwarf<Reader<'_>>,
    limits: &Limits,
    skeleton: UnitRef<'_, '_>,
    reader: &EntryReader<'_>,
) -> Option<gimli::Result<Entries>> {
    let file = DwarfFile::new(dwarf, limits);
    let inherited = &skeleton.open.bases;
    let is_type_unit = |header: &&gimli::UnitHeader<_>| {
        matches!(header.type_(), gimli::UnitType::SplitType { .. })
    };
    let with_code = file.headers.iter().filter(|header| !is_type_unit(header));
    let mut units = with_code.filter_map(|header| file.open(header).ok());
    let mut split = units.find(|unit| unit.bases.dwo_id == inherited.dwo_id)?;

    // A split unit takes its base addresses and its files from its skeleton.
    split.bases.low_pc = inherited.low_pc;
    split.bases.addr_base = inherited.addr_base;
    if split.bases.header.version() < 5 {
        split.bases.rnglists_base = inherited.rnglists_base;
    }
    split.files = OnceLock::from(skeleton.files(&reader.texts).to_vec());

    let entries = reader.read(UnitRef { file: &file, open: &split });
    Some(limits.check().map_or(Err(PAST_A_LIMIT), |()| entries))
}
