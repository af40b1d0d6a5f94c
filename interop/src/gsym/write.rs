//! Writes a GSYM file.

use symarc_model::Addressing;
use symarc_model::stream::{Function, FunctionSink, Provenance, Strings};

use super::encoder::Encoder;
use super::names::{FILE_SIZE, NameWriter};
use super::{ID_SIZE, VERSION, chunk, inline_tree, line_table, note};
use crate::debug_id::Guid;
use crate::error::{Error, Result};
use crate::magic::{GSYM_BIG_ENDIAN, GSYM_LITTLE_ENDIAN};
use crate::pieces::{Cutter, Piece};
use crate::{Caveat, Written, module_records};

const HEADER_SIZE: usize = 48;

/// The sink that writes LLVM's GSYM. The default is little-endian.
///
/// ```
/// use symarc_interop::{GsymWriter, read_gsym, read_perf_map};
/// use symarc_model::stream::FunctionSource;
///
/// let written = read_perf_map(b"1000 40 main\n")?.stream_into(GsymWriter::big_endian())?;
/// let index = symarc_formats::Index::from_source(read_gsym(&written.bytes)?)?;
/// assert_eq!(index.symbol_at(0x103f).unwrap().function, b"main");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default)]
pub struct GsymWriter {
    is_big_endian: bool,
    always_names_module: bool,
    cutter: Cutter,
    body: Body,
}

/// The records of the functions so far, with the names that they use.
#[derive(Debug, Default)]
struct Body {
    entries: Vec<Entry>,
    records: Encoder,
    names: NameWriter,
}

#[derive(Debug)]
struct Entry {
    address: u64,
    /// Where its record starts among the records.
    offset: usize,
}

impl GsymWriter {
    /// A writer of big-endian files. LLVM reads both orders, and is faster with the host's.
    pub fn big_endian() -> Self {
        let body = Body { records: Encoder::new(true), ..Body::default() };
        Self { is_big_endian: true, body, ..Self::default() }
    }

    /// Whether the file keeps the name and architecture even of a Linux binary that has
    /// [nothing else](symarc_model::Binary::is_basic) to tell. The default is to keep only its build id.
    #[must_use]
    pub fn always_name_module(self, always_names_module: bool) -> Self {
        Self { always_names_module, ..self }
    }

    fn assemble(&self, build_id: &[u8], base_address: Option<u64>, note: &[u8]) -> Result<Vec<u8>> {
        let Body { entries, records, names } = &self.body;
        let first_function = entries.first().map_or(0, |first| first.address);
        let base_address = first_function.min(base_address.unwrap_or(u64::MAX));
        let span = entries.last().map_or(0, |last| last.address - base_address);
        let width = [1, 2, 4].into_iter().find(|width| span >> (8 * width) == 0).unwrap_or(8);

        let offset_table = (HEADER_SIZE + entries.len() * width).next_multiple_of(4);
        let file_table = offset_table + entries.len() * 4;
        let string_table = file_table + 4 + names.file_table.len() * FILE_SIZE as usize;
        let first_record =
            (string_table + names.string_table.len() + note.len()).next_multiple_of(4);
        let size = first_record + records.bytes.len();
        if u32::try_from(size).is_err() {
            return Err(Error::limit("the file would pass GSYM's limit of 4 GiB"));
        }

        let mut out = Encoder::new(self.is_big_endian);
        out.bytes.reserve_exact(size);
        out.bytes.extend(if self.is_big_endian { GSYM_BIG_ENDIAN } else { GSYM_LITTLE_ENDIAN });
        out.unsigned(VERSION.into(), 2);
        out.u8(width as u8);
        out.u8(build_id.len() as u8);
        out.unsigned(base_address, 8);
        for number in [entries.len(), string_table, names.string_table.len()] {
            out.u32(number as u32);
        }
        out.bytes.extend(build_id);
        out.bytes.resize(HEADER_SIZE, 0);

        for entry in entries {
            out.unsigned(entry.address - base_address, width);
        }
        out.align(4);
        for entry in entries {
            out.u32((first_record + entry.offset) as u32);
        }
        out.u32(names.file_table.len() as u32);
        for &offset in names.file_table.as_flattened() {
            out.u32(offset);
        }
        out.bytes.extend(&names.string_table);
        out.bytes.extend(note);
        out.align(4);
        out.bytes.extend(&records.bytes);
        Ok(out.bytes)
    }
}

impl FunctionSink for GsymWriter {
    type Output = Written;
    type Error = Error;

    fn add(&mut self, function: Function, strings: &Strings) -> Result<(), Error> {
        self.cutter.add(function, strings, |piece| self.body.add(piece, strings))
    }

    fn finish(mut self, provenance: Provenance, strings: &Strings) -> Result<Written, Error> {
        self.cutter.finish(|piece| self.body.add(piece, strings))?;
        let binary = provenance.binary;
        // A Windows id is a GUID and an age, whose digits need not make whole bytes.
        let guid = || hex::decode(binary.build_id.get(..2 * size_of::<Guid>())?).ok();
        let mut build_id = hex::decode(&*binary.build_id).ok().or_else(guid).unwrap_or_default();
        build_id.truncate(ID_SIZE);
        let has_note = self.always_names_module || note::is_needed(&binary);
        let note = if has_note { note::write(&binary)? } else { Vec::new() };
        let bytes = self.assemble(&build_id, binary.base_address, &note)?;

        let mut losses = self.cutter.losses;
        if note.is_empty() {
            let has_name = !binary.path.is_empty() || !binary.architecture.is_empty();
            losses.add_if(has_name, "the binary's path and architecture");
            losses.add_if(build_id.len() * 2 < binary.build_id.len(), "the build id's end");
        } else {
            losses.add_if(
                module_records::drop_folder_of(&binary),
                "the binary's path, but for its name",
            );
        }
        losses.add_if(self.body.names.has_replaced, "NUL bytes in names");
        let mut caveats = losses.into_caveats();
        // Only we read the note.
        if binary.addressing == Addressing::Relative {
            caveats.push(Caveat::RelativeAddresses);
        }
        Ok(Written { bytes, function_count: self.body.entries.len(), caveats })
    }
}

impl Body {
    fn add(&mut self, piece: &Piece, strings: &Strings) {
        let Self { entries, records: out, names } = self;
        names.grow(strings);
        out.align(4);
        entries.push(Entry { address: piece.address.low, offset: out.bytes.len() });
        out.u32((piece.address.high - piece.address.low) as u32);
        out.u32(names.name(piece.name, strings));

        // LLVM looks at the tree only where there is a line table.
        let has_tree = piece.frames.root().has_callees();
        if has_tree || piece.has_places() {
            out.chunk(chunk::LINE_TABLE, |out| line_table::write(out, piece, names, strings));
        }
        if has_tree {
            out.chunk(chunk::INLINE_TREE, |out| inline_tree::write(out, piece, names, strings));
        }
        out.chunk(chunk::END, |_| {});
    }
}
