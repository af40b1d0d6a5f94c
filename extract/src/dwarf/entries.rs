//! One pass over a unit's entries, for its functions, their inlined calls, and its variables.

use foldhash::HashMap;
use gimli::{Attribute, AttributeValue, Operation, UnitOffset};
use symarc_model::stream::{Call, Place};
use symarc_model::{AddressRange, Convention};

use super::Reader;
use super::extent::Extent;
use super::file::{Entry, UnitRef};
use super::numbers::{file_at, or_unknown};
use super::origin::describe;
use super::records::{DiscardedFunction, Entries, Origin, Subprogram, Variable};
use super::texts::Texts;
use crate::Options;
use crate::elf::CodeMap;

/// Reads the entries of units. All threads share one.
pub(super) struct EntryReader<'a> {
    pub(super) options: &'a Options,
    pub(super) code: &'a CodeMap,
    pub(super) texts: Texts<'a>,
}

/// What an inlined call belongs to, if one lies directly under an entry.
#[derive(Clone, Copy)]
enum Host {
    /// Nothing: the entry lies outside any function, or in one that has no code.
    None,
    /// The function at this position in [`Entries::functions`]. The call would have this depth.
    Live { function: usize, depth: u32 },
    /// The function at this position in [`Entries::discarded`].
    Discarded { function: usize },
}

/// The attributes that we need of an entry that has an address.
#[derive(Default)]
struct Attributes<'a> {
    extent: Extent<'a>,
    abstract_origin: Option<AttributeValue<Reader<'a>>>,
    location: Option<AttributeValue<Reader<'a>>>,
    call_file: Option<u64>,
    call_line: Option<u64>,
    call_column: Option<u64>,
}

/// The state of the pass over one unit.
struct Walk<'f, 'a, 'r> {
    unit: UnitRef<'f, 'a>,
    reader: &'f EntryReader<'r>,
    found: Entries,
    /// Positions in [`Entries::inlines`], by the address of an entry's unit and its offset there.
    known_inlines: HashMap<(usize, UnitOffset), u32>,
    /// The ranges of the present entry. The list is kept to save allocations.
    ranges: Vec<AddressRange>,
}

impl EntryReader<'_> {
    pub(super) fn read(&self, unit: UnitRef<'_, '_>) -> gimli::Result<Entries> {
        let (found, known_inlines, ranges) = Default::default();
        let mut walk = Walk { unit, reader: self, found, known_inlines, ranges };
        walk.read_tree()?;
        for function in &mut walk.found.functions {
            function.calls.shrink_to_fit();
        }
        walk.found.functions.shrink_to_fit();
        walk.found.inlines.shrink_to_fit();
        Ok(walk.found)
    }
}

impl<'f, 'a> Walk<'f, 'a, '_> {
    fn read_tree(&mut self) -> gimli::Result<()> {
        let (header, table) = (&self.unit.open.bases.header, &*self.unit.open.abbreviations);
        let (root, end) = (header.root_offset(), header.length_including_self());
        let mut input = header.range_from(root..)?;
        // One for each entry whose children are being read.
        let mut hosts: Vec<Host> = Vec::new();
        while !input.is_empty() {
            let offset = UnitOffset(end - input.len());
            let Some(entry) = table.read_code(&mut input)? else {
                hosts.pop();
                continue;
            };
            let outer_host = match hosts.last() {
                Some(&host) => host,
                None if offset == root => Host::None,
                // Zeros pad a unit's end. An entry after them means that they replaced something.
                None => return Err(gimli::Error::NoEntryAtGivenOffset(offset.0 as u64)),
            };

            let is_wanted = matches!(
                entry.tag,
                gimli::DW_TAG_subprogram
                    | gimli::DW_TAG_inlined_subroutine
                    | gimli::DW_TAG_variable
            );
            let mut own_function = Host::None;
            if is_wanted && entry.has_address {
                let mut attributes = Attributes::default();
                table
                    .read_attributes(entry, &mut input, |attribute| attributes.take(&attribute))?;
                let here = Entry { unit: self.unit, offset };
                match entry.tag {
                    gimli::DW_TAG_subprogram => {
                        own_function = self.add_function(here, &attributes)?
                    }
                    gimli::DW_TAG_inlined_subroutine => {
                        self.add_call(here, &attributes, outer_host)?
                    }
                    _ => self.add_variable(here, &attributes)?,
                }
            } else {
                table.skip_attributes(entry, &mut input)?;
            }

            if entry.has_children {
                hosts.push(match entry.tag {
                    gimli::DW_TAG_subprogram => own_function,
                    gimli::DW_TAG_inlined_subroutine => outer_host.one_deeper(),
                    _ => outer_host,
                });
            }
        }
        Ok(())
    }

    /// Returns the host of the calls that lie directly in the function.
    fn add_function(
        &mut self,
        entry: Entry<'f, 'a>,
        attributes: &Attributes<'a>,
    ) -> gimli::Result<Host> {
        let code = self.reader.code;
        self.read_ranges(attributes)?;
        self.ranges.retain(|&range| code.may_be_live(range));
        if !self.ranges.is_empty() {
            let (origin, ranges) = (self.describe(entry), self.ranges.clone());
            self.found.functions.push(Subprogram { origin, ranges, calls: Vec::new() });
            return Ok(Host::Live { function: self.found.functions.len() - 1, depth: 0 });
        }
        let Some(size) = attributes.extent.size().filter(|&size| code.may_be_folded(size)) else {
            return Ok(Host::None);
        };
        let origin = self.describe(entry);
        self.found.discarded.push(DiscardedFunction { origin, size, has_inlined_calls: false });
        Ok(Host::Discarded { function: self.found.discarded.len() - 1 })
    }

    fn add_call(
        &mut self,
        entry: Entry<'f, 'a>,
        attributes: &Attributes<'a>,
        host: Host,
    ) -> gimli::Result<()> {
        let (function, depth) = match host {
            Host::Live { function, depth } if self.reader.options.inlines => (function, depth),
            Host::Discarded { function } => {
                self.found.discarded[function].has_inlined_calls = true;
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.read_ranges(attributes)?;
        if self.ranges.is_empty() {
            return Ok(());
        }
        // Many calls have one abstract origin, which is then described only once.
        let callee = attributes.abstract_origin.and_then(|origin| self.unit.follow(origin));
        let inline = self.inline_position(callee.unwrap_or(entry));
        let files = self.unit.files(&self.reader.texts);
        let site = Place {
            file: attributes.call_file.map(|number| file_at(files, number)).unwrap_or_default(),
            line: attributes.call_line.map_or(0, or_unknown),
            column: attributes.call_column.map_or(0, or_unknown),
        };
        let calls = self.ranges.iter().map(|&address| Call::new(address, inline, depth, site));
        self.found.functions[function].calls.extend(calls);
        Ok(())
    }

    fn inline_position(&mut self, callee: Entry<'f, 'a>) -> u32 {
        let key = (std::ptr::from_ref(callee.unit.open).addr(), callee.offset);
        if let Some(&position) = self.known_inlines.get(&key) {
            return position;
        }
        let (origin, position) = (self.describe(callee), self.found.inlines.len() as u32);
        self.found.inlines.push(origin);
        self.known_inlines.insert(key, position);
        position
    }

    fn describe(&self, entry: Entry<'f, 'a>) -> Origin {
        describe(entry, self.unit.open.root.mangles_names(), &self.reader.texts)
    }

    /// Keeps a variable whose location is an address and nothing more.
    fn add_variable(
        &mut self,
        entry: Entry<'f, 'a>,
        attributes: &Attributes<'a>,
    ) -> gimli::Result<()> {
        let Some(AttributeValue::Exprloc(gimli::Expression(mut location))) = attributes.location
        else {
            return Ok(());
        };
        let unit = self.unit.for_gimli();
        // libbfd does not know addresses by index, so the C++ has no place for such a variable.
        let knows_indexes = self.reader.options.convention != Convention::Rocprof;
        let address = match Operation::parse(&mut location, unit.encoding()) {
            Ok(Operation::Address { address }) => address,
            Ok(Operation::AddressIndex { index }) if knows_indexes => unit.address(index)?,
            _ => return Ok(()),
        };
        if location.is_empty() && address != 0 {
            self.found.variables.push(Variable { origin: self.describe(entry), address });
        }
        Ok(())
    }

    fn read_ranges(&mut self, attributes: &Attributes<'a>) -> gimli::Result<()> {
        attributes.extent.read(self.unit.for_gimli(), self.unit.file.limits, &mut self.ranges)
    }
}

impl Host {
    fn one_deeper(self) -> Self {
        match self {
            Self::Live { function, depth } => {
                Self::Live { function, depth: depth.saturating_add(1) }
            }
            other => other,
        }
    }
}

impl<'a> Attributes<'a> {
    #[inline]
    fn take(&mut self, attribute: &Attribute<Reader<'a>>) {
        match attribute.name() {
            gimli::DW_AT_abstract_origin => self.abstract_origin = Some(attribute.value()),
            gimli::DW_AT_location => self.location = Some(attribute.value()),
            gimli::DW_AT_call_file => self.call_file = attribute.udata_value(),
            gimli::DW_AT_call_line => self.call_line = attribute.udata_value(),
            gimli::DW_AT_call_column => self.call_column = attribute.udata_value(),
            _ => self.extent.take(attribute),
        }
    }
}
