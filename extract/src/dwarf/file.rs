use std::sync::OnceLock;

use gimli::{AttributeValue, DebugInfoOffset, Section, UnitHeader, UnitOffset};
use rayon::prelude::*;
use symarc_model::Text;

use super::paths::Paths;
use super::{Reader, headers};
use crate::budget::Budget;

/// One file's DWARF. Entries refer across units, so any thread may need any unit.
pub(super) struct DwarfFile<'a> {
    pub(super) dwarf: gimli::Dwarf<Reader<'a>>,
    slots: Vec<Slot<'a>>,
    pub(super) damage: Vec<(usize, String)>,
    pub(super) range_copies: Budget,
    shared: Option<Box<DwarfFile<'a>>>,
}

struct Slot<'a> {
    header: UnitHeader<Reader<'a>>,

    unit: gimli::Result<gimli::Unit<Reader<'a>>>,
    files: OnceLock<Vec<Text>>,
}

#[derive(Clone, Copy)]
pub(super) struct UnitRef<'f, 'a> {
    pub(super) file: &'f DwarfFile<'a>,
    pub(super) unit: &'f gimli::Unit<Reader<'a>>,
    files: &'f OnceLock<Vec<Text>>,
}

impl<'a> DwarfFile<'a> {
    pub(super) fn new(mut dwarf: gimli::Dwarf<Reader<'a>>, shared: Option<Self>) -> Self {
        dwarf.populate_abbreviations_cache(gimli::AbbreviationsCacheStrategy::Duplicates);
        let (headers, damage) = headers::find(&dwarf);
        let slot = |header| Slot { header, unit: dwarf.unit(header), files: OnceLock::new() };
        let slots = headers.into_par_iter().map(slot).collect();
        let lists = [dwarf.ranges.debug_ranges().reader(), dwarf.ranges.debug_rnglists().reader()];
        // No entry of a list is shorter than three bytes.
        let ranges = lists.iter().map(|section| section.len() / 3).sum();
        let range_copies = Budget::new("DWARF entries share lists of ranges", ranges);
        Self { dwarf, slots, damage, range_copies, shared: shared.map(Box::new) }
    }

    /// Gives split units what they take from their skeleton: base addresses and the file table.
    pub(super) fn inherit(&mut self, skeleton: &gimli::Unit<Reader<'_>>, files: &[Text]) {
        for slot in &mut self.slots {
            if let Ok(unit) = &mut slot.unit
                && unit.dwo_id.is_some()
            {
                // Not gimli's `copy_relocated_attributes`, which needs both files to live as long.
                (unit.low_pc, unit.addr_base) = (skeleton.low_pc, skeleton.addr_base);
                if unit.header.version() < 5 {
                    unit.rnglists_base = skeleton.rnglists_base;
                }
                slot.files = OnceLock::from(files.to_vec());
            }
        }
    }

    /// Each with its offset in the section.
    pub(super) fn units(&self) -> impl Iterator<Item = (usize, gimli::Result<UnitRef<'_, 'a>>)> {
        self.slots.iter().map(|slot| (slot.header.offset().0, self.unit_in(slot)))
    }

    fn unit_in<'f>(&'f self, slot: &'f Slot<'a>) -> gimli::Result<UnitRef<'f, 'a>> {
        Ok(UnitRef {
            file: self,
            unit: slot.unit.as_ref().map_err(|&error| error)?,
            files: &slot.files,
        })
    }

    fn entry_at(&self, offset: DebugInfoOffset) -> Option<(UnitRef<'_, 'a>, UnitOffset)> {
        let after = self.slots.partition_point(|slot| slot.header.offset().0 <= offset.0);
        let slot = self.slots[..after].last()?;
        Some((self.unit_in(slot).ok()?, offset.to_unit_offset(&slot.header)?))
    }
}

impl<'f, 'a> UnitRef<'f, 'a> {
    pub(super) fn size(self) -> u64 {
        self.unit.header.length_including_self() as u64
    }

    /// Type units and dwz's partial units describe no code.
    pub(super) fn has_code(self) -> bool {
        let root = self.unit.entry(self.unit.header.root_offset());
        !root.is_ok_and(|root| {
            matches!(root.tag(), gimli::DW_TAG_type_unit | gimli::DW_TAG_partial_unit)
        })
    }

    pub(super) fn files(self, paths: &Paths<'_>) -> &'f [Text] {
        self.files.get_or_init(|| paths.files(self))
    }

    /// `None` also for a string in a shared file that is missing.
    pub(super) fn string(self, value: AttributeValue<Reader<'a>>) -> Option<&'a [u8]> {
        self.file.dwarf.attr_string(self.unit, value).ok().map(|text| text.slice())
    }

    /// The entry that a reference points to.
    pub(super) fn follow(
        self,
        reference: AttributeValue<Reader<'a>>,
    ) -> Option<(Self, UnitOffset)> {
        match reference {
            AttributeValue::UnitRef(offset) => Some((self, offset)),
            AttributeValue::DebugInfoRef(offset) => self.file.entry_at(offset),
            AttributeValue::DebugInfoRefSup(offset) => self.file.shared.as_ref()?.entry_at(offset),
            _ => None,
        }
    }
}
