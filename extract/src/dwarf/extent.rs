//! The addresses of an entry's code (DWARF 5, section 2.17).

use gimli::{Attribute, AttributeValue, RawRngListEntry};
use symarc_model::AddressRange;

use super::Reader;
use super::limits::{Limits, PAST_A_LIMIT};

/// Lists up to this length are not counted. They cannot add up to much, and all threads share the
/// count.
const SHORT_LIST: usize = 8;

/// The attributes that say where an entry's code lies: a low and a high address, or a list.
#[derive(Default)]
pub(super) struct Extent<'a> {
    pub(super) low: Option<AttributeValue<Reader<'a>>>,
    high: Option<AttributeValue<Reader<'a>>>,
    list: Option<AttributeValue<Reader<'a>>>,
}

impl<'a> Extent<'a> {
    /// Keeps `attribute` if it is one of those.
    #[inline]
    pub(super) fn take(&mut self, attribute: &Attribute<Reader<'a>>) {
        match attribute.name() {
            gimli::DW_AT_low_pc => self.low = Some(attribute.value()),
            gimli::DW_AT_high_pc => self.high = Some(attribute.value()),
            gimli::DW_AT_ranges => self.list = Some(attribute.value()),
            _ => {}
        }
    }

    /// The size, if it is given as one. That holds even where the linker wrote a false address.
    pub(super) fn size(&self) -> Option<u64> {
        match self.high? {
            AttributeValue::Udata(size) => Some(size),
            _ => None,
        }
    }

    /// Replaces `ranges` with the entry's, leaving out the empty ones.
    pub(super) fn read(
        &self,
        unit: gimli::UnitRef<'_, Reader<'a>>,
        limits: &Limits,
        ranges: &mut Vec<AddressRange>,
    ) -> gimli::Result<()> {
        ranges.clear();
        self.for_each(unit, limits, |range| ranges.extend(range))
    }

    /// Shows `visit` each range. It gets `None` for an empty one, which is what some linkers leave
    /// of a discarded range.
    #[inline]
    pub(super) fn for_each(
        &self,
        unit: gimli::UnitRef<'_, Reader<'a>>,
        limits: &Limits,
        mut visit: impl FnMut(Option<AddressRange>),
    ) -> gimli::Result<()> {
        if let Some(list) = self.list
            && let Some(mut list) = unit.attr_ranges(list)?
        {
            limits.ranges.check().map_err(|_| PAST_A_LIMIT)?;
            let mut length = 0;
            let mut read_list = || -> gimli::Result<()> {
                while let Some(raw) = list.next_raw()? {
                    length += 1;
                    let sets_the_base = matches!(
                        raw,
                        RawRngListEntry::BaseAddress { .. } | RawRngListEntry::BaseAddressx { .. }
                    );
                    let range = list.convert_raw(raw)?;
                    if !sets_the_base {
                        visit(range.and_then(|range| unless_empty(range.begin, range.end)));
                    }
                }
                Ok(())
            };
            // A list that ends in damage was work too.
            let outcome = read_list();
            if length > SHORT_LIST {
                limits.ranges.spend(length).map_err(|_| PAST_A_LIMIT)?;
            }
            outcome?;
        } else if let (Some(low), Some(high)) = (self.low, self.high)
            && let Some(low) = unit.attr_address(low)?
        {
            let high = match high {
                AttributeValue::Udata(size) => low.checked_add(size),
                address => unit.attr_address(address)?,
            };
            visit(high.and_then(|high| unless_empty(low, high)));
        }
        Ok(())
    }
}

#[inline]
fn unless_empty(low: u64, high: u64) -> Option<AddressRange> {
    (low < high).then_some(AddressRange { low, high })
}
