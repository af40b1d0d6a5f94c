//! Takes an index's records a part at a time, renumbers them, and packs the spans at once.

mod blocks;
mod texts;

use foldhash::HashMap;
use symarc_model::AddressRange;
use symarc_model::stream::{self, Provenance, StringId, Strings};

use super::TABLE_COUNT;
use super::hidden::HiddenWriter;
use super::pages::CodedPosition;
use super::place_code::PlaceCode;
use crate::error::Result;
use crate::index::about::{self, ENVELOPE};
use crate::index::catalog::{Catalog, Function};
use crate::index::packed::{TableWriter, halves, to_u32};
use crate::index::part::{ListedSymbol, Part, PartInstance};
use crate::index::records::{HiddenRow, Place, Position, SourceLine};
use blocks::BlockWriter;

/// A count that does not fit in 32 bits is refused in [`finish`](Self::finish).
#[derive(Default)]
pub(in crate::index) struct Writer {
    catalog: Catalog,
    /// The places that a [`PlaceCode`] does not hold itself, and their rows.
    places: Vec<Place>,
    place_rows: HashMap<Place, u32>,
    instances: Vec<StoredInstance>,
    /// The roots and their symbols, which have no rows yet: their functions are numbered last.
    roots: Vec<(usize, AddressRange)>,
    blocks: BlockWriter,
    span_count: usize,
    /// Where the last span ends.
    end: Option<u64>,
    hidden_rows: HiddenWriter,
    symbols: Vec<ListedSymbol>,
}

struct StoredInstance {
    function: u32,
    /// How many rows back its caller is, or 0 for a root.
    rows_back: u32,
    /// The code of the call site. For a root, the row of its symbol.
    site_or_symbol: u32,
}

/// From the numbers of a part to those of the index.
struct Numbers {
    files: Vec<u32>,
    functions: Vec<u32>,
    first_instance: u32,
    /// For each instance of the part that has been added, where its function starts. Each place in
    /// the instance is coded by that.
    starts: Vec<SourceLine>,
}

impl Writer {
    pub(in crate::index) fn has_room_for(&self, part: &Part) -> bool {
        part.spans.first().is_none_or(|first| self.end <= Some(first.start))
    }

    /// `common_id` turns the part's ids into those of the strings that [`finish`](Self::finish) gets.
    pub(in crate::index) fn add(
        &mut self,
        part: &Part,
        mut common_id: impl FnMut(StringId) -> StringId,
    ) {
        let mut numbers = self.numbers_for(part, &mut common_id);
        if let Some(first) = part.spans.first()
            && let Some(end) =
                std::mem::replace(&mut self.end, part.end).filter(|&end| end != first.start)
        {
            self.blocks.add_span(end, None);
            self.span_count += 1;
        }

        for span in &part.spans {
            let position = span.position.map(|position| {
                if position.instance as usize >= numbers.starts.len() {
                    self.add_next_root(part, &mut numbers);
                }
                self.code(position, &numbers)
            });
            self.blocks.add_span(span.start, position);
        }
        for row in &part.hidden_rows {
            let line = SourceLine { file: numbers.files[row.line.file as usize], ..row.line };
            let first_span = row.first_span.wrapping_add(self.span_count as u32);
            self.hidden_rows.add(HiddenRow { line, first_span, ..*row });
        }
        self.span_count += part.spans.len();

        for symbol in &part.symbols {
            let start = stream::Place { file: common_id(symbol.start.file), ..symbol.start };
            self.symbols.push(ListedSymbol { name: common_id(symbol.name), start, ..*symbol });
        }
    }

    fn numbers_for(
        &mut self,
        part: &Part,
        mut common_id: impl FnMut(StringId) -> StringId,
    ) -> Numbers {
        let files = Vec::from_iter(
            part.catalog.files.iter().map(|&path| self.catalog.file(common_id(path))),
        );
        let functions = Vec::from_iter(part.catalog.functions.iter().map(|function| {
            let start = SourceLine { file: files[function.start.file as usize], ..function.start };
            self.catalog.number(Function { name: common_id(function.name), start })
        }));
        let starts = Vec::with_capacity(part.instances.len());
        Numbers { files, functions, first_instance: self.instances.len() as u32, starts }
    }

    /// Adds the part's next root with all that is inlined into it. That is due at the root's first
    /// span, so that listed places get their rows in an order that no cut between parts can change.
    fn add_next_root(&mut self, part: &Part, numbers: &mut Numbers) {
        let first = numbers.starts.len();
        for (number, &instance) in part.instances.iter().enumerate().skip(first) {
            let (function, rows_back, site_or_symbol) = match instance {
                PartInstance::Root { .. } if number > first => return,
                PartInstance::Root { function, symbol } => {
                    self.roots.push((self.instances.len(), symbol));
                    (function, 0, 0)
                }
                PartInstance::Inlined { function, called_from } => (
                    function,
                    number as u32 - called_from.instance,
                    self.code(called_from, numbers).place.0,
                ),
            };
            let function = numbers.functions[function as usize];
            self.instances.push(StoredInstance { function, rows_back, site_or_symbol });
            numbers.starts.push(self.catalog.functions[function as usize].start);
        }
    }

    #[inline]
    fn code(&mut self, position: Position, numbers: &Numbers) -> CodedPosition {
        let Position { instance, place, discriminator } = position;
        let place = Place { file: numbers.files[place.file as usize], ..place };
        let place =
            PlaceCode::near(place, numbers.starts[instance as usize]).unwrap_or_else(|| {
                PlaceCode::listed(*self.place_rows.entry(place).or_insert_with(|| {
                    self.places.push(place);
                    (self.places.len() - 1) as u32
                }))
            });
        CodedPosition {
            instance: instance.wrapping_add(numbers.first_instance),
            place,
            discriminator,
        }
    }

    /// With that of the `strings`.
    pub(in crate::index) fn memory(&self, strings: &Strings) -> usize {
        /// A string, a function or a place, with its entry in a hash table.
        const PER_NUMBERED: usize = 48;
        let numbered = strings.count() + self.catalog.functions.len() + self.places.len();
        let lists = size_of_val(&*self.instances) + size_of_val(&*self.symbols);
        strings.size()
            + numbered * PER_NUMBERED
            + lists
            + self.blocks.size()
            + self.hidden_rows.size()
    }

    /// The whole file.
    pub(in crate::index) fn finish(
        mut self,
        provenance: &Provenance,
        strings: &Strings,
    ) -> Result<Vec<u8>> {
        if let Some(end) = self.end {
            self.blocks.add_span(end, None);
        }
        to_u32(self.span_count + 1)?;
        // A code takes one of the row's 32 bits.
        to_u32(self.places.len().saturating_mul(2))?;
        let symbols = self.link_roots_to_symbols();

        let version = about::version_for(provenance);
        let mut tables =
            TableWriter::new(about::table_count(version) + TABLE_COUNT, self.memory(strings));
        about::write(&mut tables, provenance, version)?;
        tables.table(provenance.segments.iter().map(|segment| {
            let ([a, b, c, d], [e, f]) =
                (start_and_size(segment.address), halves(segment.file_offset));
            [a, b, c, d, e, f]
        }))?;
        self.blocks.finish(&mut tables)?;
        let instances = self.instances.iter();
        tables.table(instances.map(|each| [each.function, each.rows_back, each.site_or_symbol]))?;
        tables.table(self.places.iter().map(|place| [place.file, place.line, place.column]))?;
        tables.bytes([&*self.hidden_rows.finish()])?;
        tables.table(symbols.iter().map(|&(address, function, kind)| {
            let [a, b, c, d] = start_and_size(address);
            [a, b, c, d, function, kind.into()]
        }))?;
        texts::write(&mut tables, &self.catalog, strings)?;

        let mut file = tables.finish();
        ENVELOPE.seal(&mut file, version);
        Ok(file)
    }

    /// Returns the rows of the symbols: their addresses, functions and kinds.
    fn link_roots_to_symbols(&mut self) -> Vec<(AddressRange, u32, u8)> {
        let mut symbols = Vec::from_iter(self.symbols.iter().map(|symbol| {
            (
                symbol.address,
                self.catalog.function(symbol.name, symbol.start),
                u8::from(symbol.kind),
            )
        }));
        symbols.dedup();
        for &(instance, address) in &self.roots {
            let instance = &mut self.instances[instance];
            let started = &symbols[..symbols.partition_point(|each| each.0.low <= address.low)];
            let row =
                started.iter().rposition(|each| (each.0, each.1) == (address, instance.function));
            instance.site_or_symbol = row.expect("each root is a listed symbol") as u32;
        }
        symbols
    }
}

/// The four columns of a range.
fn start_and_size(range: AddressRange) -> [u32; 4] {
    let [start_low, start_high] = halves(range.low);
    let [size_low, size_high] = halves(range.high.saturating_sub(range.low));
    [start_low, start_high, size_low, size_high]
}
