//! One pass over a unit's entries, for its functions, their inlined calls, and its variables.

use foldhash::HashMap;
use gimli::{Abbreviation, AttributeValue, EntriesRaw, Operation, UnitOffset};
use symarc_model::{AddressRange, Convention};

use super::file::UnitRef;
use super::lines::{or_max, or_zero};
use super::origin::{Origin, describe};
use super::{Context, Reader};

#[derive(Default)]
pub(crate) struct Entries {
    /// What functions, calls and variables refer to by position.
    pub(crate) origins: Vec<Origin>,
    pub(crate) functions: Vec<Function>,
    /// Each one's address and origin.
    pub(crate) variables: Vec<(u64, u32)>,
}

pub(crate) struct Function {
    pub(crate) ranges: Vec<AddressRange>,
    pub(crate) origin: u32,
    pub(crate) calls: Vec<Call>,
}

#[derive(Clone, Copy)]
pub(crate) struct Call {
    pub(crate) address: AddressRange,
    pub(crate) origin: u32,
    pub(crate) depth: u32,
    pub(crate) file: u32,
    pub(crate) line: u32,
    pub(crate) column: u32,
}

/// An entry that is still open, and what the inlined calls under it belong to.
struct Parent {
    tree_depth: isize,
    /// The function, and the depth of such a call. `None` under discarded or abstract code.
    host: Option<(usize, u32)>,
}

#[derive(Default)]
struct Attributes<'a> {
    low: Option<AttributeValue<Reader<'a>>>,
    high: Option<AttributeValue<Reader<'a>>>,
    ranges: Option<AttributeValue<Reader<'a>>>,
    origin: Option<AttributeValue<Reader<'a>>>,
    location: Option<AttributeValue<Reader<'a>>>,
    call_file: Option<u64>,
    call_line: Option<u64>,
    call_column: Option<u64>,
}

struct Walk<'f, 'a, 'c> {
    unit: UnitRef<'f, 'a>,
    context: &'f Context<'c>,
    found: Entries,
    /// By the address of an entry's unit, and its offset there.
    known_origins: HashMap<(usize, usize), u32>,
    ranges: Vec<AddressRange>,
}

pub(super) fn read(unit: UnitRef<'_, '_>, context: &Context<'_>) -> gimli::Result<Entries> {
    let (found, known_origins, ranges) = Default::default();
    let mut walk = Walk { unit, context, found, known_origins, ranges };
    let mut entries = unit.unit.entries_raw(None)?;
    let mut parents: Vec<Parent> = Vec::new();
    while !entries.is_empty() {
        let (offset, tree_depth) = (entries.next_offset(), entries.next_depth());
        let Some(abbreviation) = entries.read_abbreviation()? else { continue };
        // Zeros pad a unit's end. An entry after them means that the zeros replaced something.
        if tree_depth <= 0 && offset != unit.unit.header.root_offset() {
            return Err(gimli::Error::NoEntryAtGivenOffset(offset.0 as u64));
        }
        while parents.pop_if(|parent| parent.tree_depth >= tree_depth).is_some() {}
        let tag = abbreviation.tag();
        if !matches!(
            tag,
            gimli::DW_TAG_subprogram | gimli::DW_TAG_inlined_subroutine | gimli::DW_TAG_variable
        ) {
            entries.skip_attributes(abbreviation.attributes())?;
            continue;
        }
        let attributes = Attributes::read(&mut entries, abbreviation)?;
        let host = match (tag, parents.last().and_then(|parent| parent.host)) {
            (gimli::DW_TAG_subprogram, _) => walk.function(&attributes, offset)?,
            (gimli::DW_TAG_inlined_subroutine, Some(host)) => {
                walk.call(&attributes, offset, host)?
            }
            (gimli::DW_TAG_variable, host) => walk.variable(&attributes, offset).map(|()| host)?,
            _ => None,
        };
        if abbreviation.has_children() {
            parents.push(Parent { tree_depth, host });
        }
    }
    walk.found.functions.iter_mut().for_each(|function| function.calls.shrink_to_fit());
    Ok(walk.found)
}

impl<'a> Attributes<'a> {
    #[inline]
    fn read(
        entries: &mut EntriesRaw<'_, Reader<'a>>,
        abbreviation: &Abbreviation,
    ) -> gimli::Result<Self> {
        let mut found = Self::default();
        let all = abbreviation.attributes();
        // Most are declarations, which have no address.
        let has_address = all.iter().any(|each| match each.name() {
            gimli::DW_AT_low_pc | gimli::DW_AT_ranges => true,
            gimli::DW_AT_location => {
                matches!(each.form(), gimli::DW_FORM_exprloc | gimli::DW_FORM_block1)
            }
            _ => false,
        });
        if !has_address {
            return entries.skip_attributes(all).map(|()| found);
        }
        for &specification in all {
            let attribute = entries.read_attribute_inline(specification)?;
            match attribute.name() {
                gimli::DW_AT_low_pc => found.low = Some(attribute.value()),
                gimli::DW_AT_high_pc => found.high = Some(attribute.value()),
                gimli::DW_AT_ranges => found.ranges = Some(attribute.value()),
                gimli::DW_AT_abstract_origin => found.origin = Some(attribute.value()),
                gimli::DW_AT_location => found.location = Some(attribute.value()),
                gimli::DW_AT_call_file => found.call_file = attribute.udata_value(),
                gimli::DW_AT_call_line => found.call_line = attribute.udata_value(),
                gimli::DW_AT_call_column => found.call_column = attribute.udata_value(),
                _ => {}
            }
        }
        Ok(found)
    }
}

impl<'a> Walk<'_, 'a, '_> {
    fn function(
        &mut self,
        attributes: &Attributes<'a>,
        offset: UnitOffset,
    ) -> gimli::Result<Option<(usize, u32)>> {
        self.read_ranges(attributes)?;
        self.ranges.retain(|&range| self.context.job.code.is_live(range));
        if self.ranges.is_empty() {
            return Ok(None);
        }
        let origin = self.origin((self.unit, offset));
        self.found.functions.push(Function {
            ranges: self.ranges.clone(),
            origin,
            calls: Vec::new(),
        });
        Ok(Some((self.found.functions.len() - 1, 0)))
    }

    fn call(
        &mut self,
        attributes: &Attributes<'a>,
        offset: UnitOffset,
        (function, depth): (usize, u32),
    ) -> gimli::Result<Option<(usize, u32)>> {
        if !self.context.job.options.inlines {
            return Ok(None);
        }
        self.read_ranges(attributes)?;
        if !self.ranges.is_empty() {
            let callee = attributes.origin.and_then(|origin| self.unit.follow(origin));
            let origin = self.origin(callee.unwrap_or((self.unit, offset)));
            let file = attributes.call_file.map_or(u32::MAX, or_max);
            let [line, column] =
                [attributes.call_line, attributes.call_column].map(|n| n.map_or(0, or_zero));
            let calls = self.ranges.iter().map(|&address| Call {
                address,
                origin,
                depth,
                file,
                line,
                column,
            });
            self.found.functions[function].calls.extend(calls);
        }
        Ok(Some((function, depth.saturating_add(1))))
    }

    fn variable(&mut self, attributes: &Attributes<'a>, offset: UnitOffset) -> gimli::Result<()> {
        let Some(AttributeValue::Exprloc(gimli::Expression(mut location))) = attributes.location
        else {
            return Ok(());
        };
        let address = match Operation::parse(&mut location, self.unit.unit.encoding()) {
            Ok(Operation::Address { address }) => address,
            // libbfd does not know this operation, so the C++ has no place for such a variable.
            Ok(Operation::AddressIndex { index })
                if self.context.job.options.convention != Convention::Rocprof =>
            {
                self.unit.file.dwarf.address(self.unit.unit, index)?
            }
            _ => return Ok(()),
        };
        if location.is_empty() && address != 0 {
            let origin = self.origin((self.unit, offset));
            self.found.variables.push((address, origin));
        }
        Ok(())
    }

    fn origin(&mut self, entry @ (unit, offset): (UnitRef<'_, 'a>, UnitOffset)) -> u32 {
        *self.known_origins.entry((std::ptr::from_ref(unit.unit).addr(), offset.0)).or_insert_with(
            || {
                self.found.origins.push(describe(entry, self.context));
                (self.found.origins.len() - 1) as u32
            },
        )
    }

    fn read_ranges(&mut self, attributes: &Attributes<'a>) -> gimli::Result<()> {
        let (dwarf, unit) = (&self.unit.file.dwarf, self.unit.unit);
        self.ranges.clear();
        if let Some(value) = attributes.ranges
            && let Some(mut list) = dwarf.attr_ranges(unit, value)?
        {
            while let Some(range) = list.next()? {
                self.ranges.push(AddressRange { low: range.begin, high: range.end });
            }
            // The threads share the count, so it leaves out the short lists, which cannot add up to much.
            if self.ranges.len() > 8
                && self.unit.file.range_copies.spend(self.ranges.len()).is_err()
            {
                return Err(gimli::Error::TooManyIterations);
            }
        } else if let (Some(low), Some(high)) = (attributes.low, attributes.high)
            && let Some(low) = dwarf.attr_address(unit, low)?
        {
            let high = match high {
                AttributeValue::Udata(size) => low.checked_add(size),
                address => dwarf.attr_address(unit, address)?,
            };
            self.ranges.extend(high.map(|high| AddressRange { low, high }));
        }
        self.ranges.retain(|range| range.is_range());
        Ok(())
    }
}
