//! One pass over a unit's entries, for its functions, their inlined calls, and its variables.

use foldhash::HashMap;
use gimli::{DwAt, Operation};
use symarc_model::{AddressRange, Convention};

use super::context::{Context, Entry, UnitRef};
use super::forms::{Value, or_unknown};
use super::limits::PAST_A_LIMIT;
use super::origin::{FileTables, Origins};
use super::ranges::{Extent, Piece};
use super::sections::Reader;
use super::unit::{Call, DiscardedFunction, NO_FILE, Subprogram, Unit, listed_file};
use crate::options::Options;
use crate::symbols::Symbols;

/// How many records are counted against the limit at a time.
const RECORDS_PER_CHECK: usize = 1024;

/// What is read of a unit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wanted {
    All,
    /// All but the rows and the inlined calls of the code that lies outside these addresses.
    Within(AddressRange),
    Variables,
}

/// What is the same for all units.
pub(super) struct Setting<'a> {
    pub(super) context: Context<'a>,
    pub(super) file_tables: FileTables,
    pub(super) options: &'a Options,
    pub(super) symbols: &'a Symbols,
    pub(super) wanted: Wanted,
}

/// A unit without its line table.
#[derive(Default)]
pub(super) struct Entries {
    pub(super) unit: Unit,
    /// The addresses of its functions that may be live, each with the function's position.
    pub(super) code: Vec<(AddressRange, u32)>,
    /// Why some inlined calls, or all functions, were left out.
    pub(super) damage: Option<gimli::Error>,
}

/// What an inlined call belongs to, if one lies directly under an entry.
#[derive(Clone, Copy)]
enum Host {
    /// Nothing: the entry lies outside any function, or in one whose calls are not wanted.
    None,
    /// The innermost open function. The call would have this depth.
    Live { depth: u32 },
    /// The function at this position in [`Unit::discarded`].
    Discarded { function: u32 },
}

/// A live function whose children are being read. One may be declared within another.
struct OpenFunction {
    position: usize,
    /// How many entries lie around it.
    level: usize,
    /// Where its calls start in [`Walk::calls`].
    first_call: usize,
}

/// The attributes that we need of an entry that has an address.
#[derive(Default)]
struct Attributes<'a> {
    extent: Extent<'a>,
    abstract_origin: Value<'a>,
    location: Value<'a>,
    call_file: Option<u64>,
    call_line: Option<u64>,
    call_column: Option<u64>,
}

/// The state of the pass over one unit.
struct Walk<'a> {
    setting: &'a Setting<'a>,
    unit: UnitRef<'a>,
    wanted: Wanted,
    origins: Origins<'a>,
    found: Entries,
    open_functions: Vec<OpenFunction>,
    /// The calls of those functions so far.
    calls: Vec<Call>,
    /// Positions in [`Unit::inlines`], by the place in memory of an entry.
    known_inlines: HashMap<usize, u32>,
    /// The ranges of the present entry. The list is kept to save allocations.
    ranges: Vec<AddressRange>,
    uncounted_records: usize,
}

/// Damage to a function leaves the unit its variables, since a search for only those would not see it.
pub(super) fn read<'a>(setting: &'a Setting<'a>, unit: UnitRef<'a>) -> gimli::Result<Entries> {
    match walk(setting, unit, setting.wanted) {
        Err(reason) if reason != PAST_A_LIMIT && setting.wanted != Wanted::Variables => {
            let variables = walk(setting, unit, Wanted::Variables).map_err(|_| reason)?;
            Ok(Entries { damage: Some(reason), ..variables })
        }
        read => read,
    }
}

fn walk<'a>(setting: &'a Setting<'a>, unit: UnitRef<'a>, wanted: Wanted) -> gimli::Result<Entries> {
    let origins = Origins::new(&setting.context, &setting.file_tables, setting.options, unit);
    let (found, open_functions, calls, known_inlines, ranges, uncounted_records) =
        Default::default();
    let mut walk = Walk {
        setting,
        unit,
        wanted,
        origins,
        found,
        open_functions,
        calls,
        known_inlines,
        ranges,
        uncounted_records,
    };
    walk.read_tree()?;
    setting.context.limits.spend_records(walk.uncounted_records)?;
    let Unit { functions, calls, inlines, discarded, .. } = &mut walk.found.unit;
    functions.shrink_to_fit();
    calls.shrink_to_fit();
    inlines.shrink_to_fit();
    discarded.sort_by_key(|function| function.size);
    Ok(walk.found)
}

impl<'a> Walk<'a> {
    fn read_tree(&mut self) -> gimli::Result<()> {
        let open = self.unit.open;
        let (table, root, end) = (&*open.abbreviations, open.header.root, open.bytes.len());
        let wants_code = self.wanted != Wanted::Variables;
        let mut input = open.entries_from(root);
        // One for each entry whose children are being read.
        let mut hosts: Vec<Host> = Vec::new();
        while !input.is_empty() {
            let offset = end - input.len();
            let Some(entry) = table.read_code(&mut input)? else {
                hosts.pop();
                self.close_functions(hosts.len());
                continue;
            };
            let outer_host = match hosts.last() {
                Some(&host) => host,
                None if offset == root => Host::None,
                // Zeros pad a unit's end. An entry after them means that they replaced something.
                None => return Err(gimli::Error::NoEntryAtGivenOffset(offset as u64)),
            };

            let is_wanted = entry.has_address
                && match entry.tag {
                    gimli::DW_TAG_subprogram => wants_code,
                    gimli::DW_TAG_inlined_subroutine => !matches!(outer_host, Host::None),
                    tag => tag == gimli::DW_TAG_variable,
                };
            let mut inner_host = match entry.tag {
                gimli::DW_TAG_subprogram => Host::None,
                gimli::DW_TAG_inlined_subroutine => outer_host.one_deeper(),
                _ => outer_host,
            };
            if is_wanted {
                let mut attributes = Attributes::default();
                table.read_attributes(entry, &mut input, |name, value| {
                    attributes.take(name, value)
                })?;
                let here = Entry { unit: self.unit, offset };
                match entry.tag {
                    gimli::DW_TAG_subprogram => {
                        inner_host = self.add_function(here, &attributes)?
                    }
                    gimli::DW_TAG_inlined_subroutine => {
                        match self.add_call(here, &attributes, outer_host) {
                            Ok(()) => {}
                            Err(PAST_A_LIMIT) => return Err(PAST_A_LIMIT),
                            // It costs only this call and those in it, so the unit's other functions answer
                            // alike whether it is read or not.
                            Err(reason) => {
                                (self.found.damage, inner_host) =
                                    (self.found.damage.or(Some(reason)), Host::None)
                            }
                        }
                    }
                    _ => self.add_variable(here, &attributes)?,
                }
            } else {
                table.skip_attributes(entry, &mut input)?;
            }

            if entry.has_children {
                if let (gimli::DW_TAG_subprogram, Host::Live { .. }) = (entry.tag, inner_host) {
                    let position = self.found.unit.functions.len() - 1;
                    let (level, first_call) = (hosts.len(), self.calls.len());
                    self.open_functions.push(OpenFunction { position, level, first_call });
                }
                hosts.push(inner_host);
            }
        }
        self.close_functions(0);
        Ok(())
    }

    /// Gives their calls to the open functions that have `level` entries around them, or more.
    #[inline]
    fn close_functions(&mut self, level: usize) {
        while let Some(function) = self.open_functions.pop_if(|function| function.level >= level) {
            let Unit { functions, calls, .. } = &mut self.found.unit;
            let first = calls.len() as u32;
            calls.extend(self.calls.drain(function.first_call..));
            functions[function.position].calls = first..calls.len() as u32;
        }
    }

    /// Returns the host of the calls that lie directly in the function.
    fn add_function(
        &mut self,
        entry: Entry<'a>,
        attributes: &Attributes<'a>,
    ) -> gimli::Result<Host> {
        let symbols = self.setting.symbols;
        self.read_ranges(attributes)?;
        self.ranges.retain(|&range| symbols.may_be_live(range));
        let Entries { unit, code, .. } = &mut self.found;
        if !self.ranges.is_empty() {
            code.extend(self.ranges.iter().map(|&range| (range, unit.functions.len() as u32)));
            let origin = self.origins.describe(entry, unit);
            unit.functions.push(Subprogram { origin, calls: 0..0 });
            let wants_calls = match self.wanted {
                Wanted::Within(wanted) => self.ranges.iter().any(|range| range.overlaps(wanted)),
                _ => true,
            };
            return Ok(if wants_calls { Host::Live { depth: 0 } } else { Host::None });
        }
        let Some(size) = attributes.extent.size().filter(|&size| symbols.may_be_folded(size))
        else {
            return Ok(Host::None);
        };
        let origin = self.origins.describe(entry, unit);
        unit.discarded.push(DiscardedFunction { origin, size, has_inlined_calls: false });
        Ok(Host::Discarded { function: (unit.discarded.len() - 1) as u32 })
    }

    fn add_call(
        &mut self,
        entry: Entry<'a>,
        attributes: &Attributes<'a>,
        host: Host,
    ) -> gimli::Result<()> {
        let depth = match host {
            Host::Live { depth } if self.setting.options.inlines => depth,
            Host::Discarded { function } => {
                self.found.unit.discarded[function as usize].has_inlined_calls = true;
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.read_ranges(attributes)?;
        if self.ranges.is_empty() {
            return Ok(());
        }
        let callee = self.setting.context.follow(self.unit, attributes.abstract_origin);
        let inline = self.inline_position(callee.unwrap_or(entry));
        let file = attributes.call_file.map_or(NO_FILE, listed_file);
        let line = attributes.call_line.map_or(0, or_unknown);
        let column = attributes.call_column.map_or(0, or_unknown);
        for &AddressRange { low, high } in &self.ranges {
            let size = (high - low).try_into().unwrap_or(u32::MAX);
            self.calls.push(Call { low, size, inline, depth, file, line, column });
        }
        Ok(())
    }

    /// Many calls have one abstract origin, which is then described only once.
    fn inline_position(&mut self, callee: Entry<'a>) -> u32 {
        let bytes = &callee.unit.open.bytes;
        let key = bytes.as_ptr().addr() + callee.offset.min(bytes.len());
        *self.known_inlines.entry(key).or_insert_with(|| {
            let origin = self.origins.describe(callee, &mut self.found.unit);
            self.found.unit.inlines.push(origin);
            (self.found.unit.inlines.len() - 1) as u32
        })
    }

    /// Keeps a variable whose location is an address and nothing more.
    fn add_variable(&mut self, entry: Entry<'a>, attributes: &Attributes<'a>) -> gimli::Result<()> {
        let Value::Block(location @ [first, ..]) = attributes.location else { return Ok(()) };
        if ![gimli::DW_OP_addr, gimli::DW_OP_addrx, gimli::DW_OP_GNU_addr_index]
            .contains(&gimli::DwOp(*first))
        {
            return Ok(());
        }
        let (open, main) = (self.unit.open, &self.setting.context.dwarf.main.sections);
        let mut location = Reader::new(location, main.endian);
        // libbfd does not know addresses by index, so the C++ has no place for such a variable.
        let knows_indexes = self.setting.options.convention != Convention::Rocprof;
        let value = match Operation::parse(&mut location, open.header.encoding) {
            Ok(Operation::Address { address }) => Value::Address(address),
            Ok(Operation::AddressIndex { index }) if knows_indexes => {
                Value::AddressIndex(index.0 as u64)
            }
            _ => return Ok(()),
        };
        if let Some(address @ 1..) = open.bases.address(main, &open.header, value)?
            && location.is_empty()
        {
            let origin = self.origins.describe(entry, &mut self.found.unit);
            self.found.unit.variables.push((address, origin));
            self.count_records(1)?;
        }
        Ok(())
    }

    #[inline]
    fn read_ranges(&mut self, attributes: &Attributes<'a>) -> gimli::Result<()> {
        self.ranges.clear();
        let add = |piece: Piece| self.ranges.extend(piece.address());
        attributes.extent.for_each(&self.setting.context, self.unit, add)?;
        self.count_records(self.ranges.len().max(1))
    }

    #[inline]
    fn count_records(&mut self, count: usize) -> gimli::Result<()> {
        self.uncounted_records += count;
        if self.uncounted_records < RECORDS_PER_CHECK {
            return Ok(());
        }
        self.setting.context.limits.spend_records(std::mem::take(&mut self.uncounted_records))
    }
}

impl Host {
    fn one_deeper(self) -> Self {
        match self {
            Self::Live { depth } => Self::Live { depth: depth.saturating_add(1) },
            other => other,
        }
    }
}

impl<'a> Attributes<'a> {
    #[inline(always)]
    fn take(&mut self, name: DwAt, value: Value<'a>) {
        match name {
            gimli::DW_AT_abstract_origin => self.abstract_origin = value,
            gimli::DW_AT_location => self.location = value,
            gimli::DW_AT_call_file => self.call_file = value.number(),
            gimli::DW_AT_call_line => self.call_line = value.number(),
            gimli::DW_AT_call_column => self.call_column = value.number(),
            _ => self.extent.take(name, value),
        }
    }
}
