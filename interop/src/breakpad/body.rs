//! The records that have addresses, on their way to a file.
//!
//! The base address may be known only when the stream ends, so they wait as numbers until then.

use foldhash::{HashMap, HashSet};
use symarc_model::AddressRange;
use symarc_model::stream::{Place, StringId, Strings};

use super::carried::Carried;
use crate::error::{Error, Result};
use crate::fields::{write_field, write_range, write_text};
use crate::pieces::{Frame, Piece};

/// Breakpad's own reader takes 512 fields in an `INLINE` record.
const MAX_RANGES_PER_RECORD: usize = 250;
/// Each `FUNC` spells its name out, which other formats store once however many functions have it.
const MAX_REPEATED_NAMES: usize = 256 << 20;
/// The number of a file that is not known. No `FILE` record has it.
const NO_FILE: u32 = i32::MAX as u32;

/// The records so far, with the files and origins that they use.
#[derive(Debug, Default)]
pub(super) struct Body {
    records: Vec<Record>,
    pub(super) lowest_address: Option<u64>,
    pub(super) function_count: usize,
    files: Numbering,
    origins: Numbering,
}

#[derive(Debug)]
enum Record {
    Function {
        low: u64,
        size: u32,
        name: StringId,
    },
    /// Its ranges follow it.
    Inline {
        depth: u32,
        line: u32,
        file: u32,
        origin: u32,
    },
    InlineRange {
        low: u64,
        size: u32,
        is_last: bool,
    },
    Line {
        low: u64,
        size: u32,
        line: u32,
        file: u32,
    },
}

/// Numbers strings in the order of their first use.
#[derive(Debug, Default)]
struct Numbering {
    in_order: Vec<StringId>,
    numbers: HashMap<StringId, u32>,
}

impl Body {
    pub(super) fn add(&mut self, piece: &Piece) {
        let (low, size) = start_and_size(piece.address);
        self.lowest_address.get_or_insert(low);
        self.function_count += 1;
        self.records.push(Record::Function { low, size, name: piece.name });
        self.add_callees(piece, piece.frames.root(), 0);
        for stretch in piece.stretches.iter().filter(|each| each.place != Place::default()) {
            let (low, size) = start_and_size(stretch.address);
            let (line, file) = (stretch.place.line, self.file(stretch.place));
            self.records.push(Record::Line { low, size, line, file });
        }
    }

    fn add_callees(&mut self, piece: &Piece, caller: &Frame, depth: u32) {
        for frame in piece.frames.callees(caller) {
            let (file, origin) = (self.file(frame.site), self.origins.number(frame.name));
            for ranges in frame.ranges.chunks(MAX_RANGES_PER_RECORD) {
                self.records.push(Record::Inline { depth, line: frame.site.line, file, origin });
                for (count, &range) in (1..).zip(ranges) {
                    let ((low, size), is_last) = (start_and_size(range), count == ranges.len());
                    self.records.push(Record::InlineRange { low, size, is_last });
                }
            }
            self.add_callees(piece, frame, depth + 1);
        }
    }

    fn file(&mut self, place: Place) -> u32 {
        if place.file == StringId::EMPTY { NO_FILE } else { self.files.number(place.file) }
    }

    pub(super) fn check_repeated_names(&self, strings: &Strings) -> Result<()> {
        let (mut seen, mut repeated) = (HashSet::default(), 0);
        for record in &self.records {
            if let Record::Function { name, .. } = *record
                && !seen.insert(name)
            {
                repeated += strings.get(name).len();
            }
        }
        if repeated > MAX_REPEATED_NAMES {
            let limit = MAX_REPEATED_NAMES >> 20;
            return Err(Error::limit(format_args!("repeated names pass the limit of {limit} MiB")));
        }
        Ok(())
    }

    /// Returns whether all names and paths could be written as they are.
    pub(super) fn write(
        &self,
        out: &mut Vec<u8>,
        base: u64,
        carried: &Carried,
        strings: &Strings,
    ) -> bool {
        let mut is_exact = true;
        for (keyword, table) in [("FILE ", &self.files), ("INLINE_ORIGIN ", &self.origins)] {
            for (number, &text) in (0..).zip(&table.in_order) {
                out.extend(keyword.as_bytes());
                write_field::<10>(out, number, b' ');
                is_exact &= write_text(out, strings.get(text));
            }
        }
        for record in &self.records {
            match *record {
                Record::Function { low, size, name } => {
                    let marks = carried.marks_of_function(low - base);
                    marks.write(out, b"FUNC", |out| write_range(out, low - base, size, b' '));
                    is_exact &= write_text(out, strings.get(name));
                }
                Record::Inline { depth, line, file, origin } => {
                    out.extend(b"INLINE ");
                    for number in [depth, line, file, origin] {
                        write_field::<10>(out, number.into(), b' ');
                    }
                }
                Record::InlineRange { low, size, is_last } => {
                    write_range(out, low - base, size, if is_last { b'\n' } else { b' ' });
                }
                Record::Line { low, size, line, file } => {
                    write_range(out, low - base, size, b' ');
                    write_field::<10>(out, line.into(), b' ');
                    write_field::<10>(out, file.into(), b'\n');
                }
            }
        }
        is_exact
    }
}

impl Numbering {
    fn number(&mut self, text: StringId) -> u32 {
        *self.numbers.entry(text).or_insert_with(|| {
            self.in_order.push(text);
            self.in_order.len() as u32 - 1
        })
    }
}

/// For a range within a piece, whose size fits.
fn start_and_size(range: AddressRange) -> (u64, u32) {
    (range.low, (range.high - range.low) as u32)
}
