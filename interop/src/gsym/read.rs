//! Reads a GSYM file.

use symarc_formats::ErrorKind;
use symarc_formats::MemoryLimit;
use symarc_model::stream::Function;
use symarc_model::{AddressRange, Binary, SymbolKind};

use super::names::{FILE_SIZE, NameReader};
use super::{ID_SIZE, VERSION, chunk, inline_tree, line_table, note};
use crate::budget::Budget;
use crate::caveat::Losses;
use crate::cursor::Cursor;
use crate::error::{Error, Result};
use crate::magic::{GSYM_BIG_ENDIAN, is_gsym};
use crate::symbols::{Symbols, guessed_range, set_start};

/// Reads LLVM's GSYM, in either byte order.
///
/// ```no_run
/// let symbols = symarc_interop::read_gsym(&std::fs::read("app.gsym")?)?;
/// let index = symarc_formats::Index::from_source(symbols)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_gsym(bytes: &[u8]) -> Result<Symbols, Error> {
    read_within(bytes, &MemoryLimit::for_size(bytes.len()))
}

/// [`read_gsym`], within this limit.
pub fn read_within(bytes: &[u8], limit: &MemoryLimit) -> Result<Symbols, Error> {
    let file = open(bytes)?;
    let mut cursor = file;
    let header = Header::read(&mut cursor)?;
    let starts = read_starts(&mut cursor, &header, limit)?;
    cursor.align(4);
    let mut offsets = cursor.split_off(header.function_count * 4, "the offset table")?;
    let mut cursor = cursor.ahead(0, "the file table")?;
    let file_count = u64::from(cursor.u32()?);
    let file_table = cursor.split_off(file_count * FILE_SIZE, "the file table")?;
    let mut cursor = file.ahead(header.strings_offset, "the string table")?;
    let string_table = cursor.bytes(header.strings_size)?;

    let mut reader = Reader {
        names: NameReader::new(string_table, file_table, Budget::for_texts(bytes), limit),
        budget: Budget::for_records(bytes),
        functions: Vec::with_capacity(starts.len()),
        losses: Losses::default(),
    };
    for &low in &starts {
        let record = file.ahead(offsets.u32()?.into(), "a function's record")?;
        let next_start = || starts.get(starts.partition_point(|&start| start <= low)).copied();
        reader.read_function(record, low, next_start)?;
    }

    let mut symbols = Symbols {
        functions: reader.functions,
        strings: reader.names.strings,
        caveats: reader.losses.into_caveats(),
        ..Symbols::default()
    };
    symbols.provenance.binary = identify_gsym(bytes)?;
    Ok(symbols)
}

/// The binary that a GSYM file is for. Its functions are not read.
pub fn identify_gsym(bytes: &[u8]) -> Result<Binary, Error> {
    let file = open(bytes)?;
    let mut cursor = file;
    let header = Header::read(&mut cursor)?;
    let after_strings =
        file.ahead(header.strings_offset + header.strings_size, "the string table")?;
    let noted = note::read(after_strings.rest());
    if let Some(binary) = noted.map_err(|error| after_strings.malformed(error))? {
        return Ok(binary);
    }
    let mut binary = Binary::default();
    binary.build_id = header.build_id.into();
    // A writer that does not know the binary's base takes the first function's address.
    if header.function_count > 0 && cursor.unsigned(header.address_width)? > 0 {
        binary.base_address = Some(header.base_address);
    }
    Ok(binary)
}

fn open(bytes: &[u8]) -> Result<Cursor<'_>> {
    if !is_gsym(bytes) {
        return Err(Error::new(ErrorKind::Unrecognized, "not a GSYM file"));
    }
    Ok(Cursor::new(bytes, bytes.starts_with(GSYM_BIG_ENDIAN)))
}

struct Header {
    /// The bytes of an entry of the address table.
    address_width: u8,
    base_address: u64,
    function_count: u64,
    strings_offset: u64,
    strings_size: u64,
    build_id: String,
}

impl Header {
    fn read(cursor: &mut Cursor<'_>) -> Result<Self> {
        let _magic = cursor.u32()?;
        let version = cursor.unsigned(2)? as u32;
        if version != VERSION {
            return Err(Error::unknown_version("GSYM", version, "version 1", VERSION));
        }
        let sizes = *cursor;
        let (address_width, id_size) = (cursor.u8()?, usize::from(cursor.u8()?));
        if !matches!(address_width, 1 | 2 | 4 | 8) {
            return Err(sizes.malformed(format_args!("an address has {address_width} bytes")));
        }
        if id_size > ID_SIZE {
            return Err(sizes.malformed(format_args!("the build id has {id_size} bytes")));
        }
        Ok(Self {
            address_width,
            base_address: cursor.unsigned(8)?,
            function_count: cursor.unsigned(4)?,
            strings_offset: cursor.unsigned(4)?,
            strings_size: cursor.unsigned(4)?,
            build_id: hex::encode(&cursor.bytes(ID_SIZE as u64)?[..id_size]),
        })
    }
}

fn read_starts(cursor: &mut Cursor<'_>, header: &Header, limit: &MemoryLimit) -> Result<Vec<u64>> {
    let size = header.function_count * u64::from(header.address_width);
    let mut table = cursor.split_off(size, "the address table")?;
    limit.spend((header.function_count as usize).saturating_mul(MemoryLimit::FUNCTION))?;
    let mut starts: Vec<u64> = Vec::with_capacity(header.function_count as usize);
    for _ in 0..header.function_count {
        let place = table;
        match header.base_address.checked_add(table.unsigned(header.address_width)?) {
            Some(start) if starts.last().is_none_or(|&last| last <= start) => starts.push(start),
            _ => return Err(place.malformed("an address is out of order")),
        }
    }
    Ok(starts)
}

struct Reader<'a> {
    names: NameReader<'a>,
    /// Any number of functions may point to one record.
    budget: Budget,
    functions: Vec<Function>,
    losses: Losses,
}

impl Reader<'_> {
    fn read_function(
        &mut self,
        mut record: Cursor<'_>,
        low: u64,
        next_start: impl Fn() -> Option<u64>,
    ) -> Result<()> {
        let start = record;
        let address = match low.checked_add(record.u32()?.into()) {
            Some(high) if high > low => AddressRange { low, high },
            Some(_) => guessed_range(low, next_start()),
            None => return Err(start.malformed("its code ends past 64 bits")),
        };
        let mut function = self.read_name(&mut record, address)?;
        loop {
            let (chunk_type, length) = (record.u32()?, record.u32()?);
            let mut contents = |part| record.split_off(length.into(), part);
            match chunk_type {
                chunk::END => break,
                chunk::LINE_TABLE => {
                    function.rows.clear();
                    line_table::read(contents("a line table")?, &mut function, &mut self.names)?;
                }
                chunk::INLINE_TREE => {
                    inline_tree::read(contents("an inline tree")?, &mut function, &mut self.names)?;
                }
                chunk::MERGED_FUNCTIONS => {
                    self.read_merged(contents("merged functions")?, address)?
                }
                _ => {
                    contents("a chunk")?;
                    let is_known = chunk_type == chunk::CALL_SITES;
                    self.losses.add(if is_known {
                        "call sites"
                    } else {
                        "chunks of unknown types"
                    });
                }
            }
        }
        let size = record.offset() - start.offset();
        self.budget.spend(size).map_err(|error| error.at_byte(start.offset()))?;
        set_start(&mut function);
        self.functions.push(function);
        Ok(())
    }

    /// Only one function can answer for an address, so the merged ones become its aliases.
    fn read_merged(&mut self, mut list: Cursor<'_>, address: AddressRange) -> Result<()> {
        self.losses.add("the lines of merged functions");
        for _ in 0..list.u32()? {
            self.names.limit.spend(MemoryLimit::FUNCTION)?;
            let length = list.u32()?;
            let mut record = list.split_off(length.into(), "a merged function")?;
            let _size = record.u32()?;
            let alias = self.read_name(&mut record, address)?;
            self.functions.push(alias);
        }
        Ok(())
    }

    fn read_name(&mut self, record: &mut Cursor<'_>, address: AddressRange) -> Result<Function> {
        let mut function = Function::new(self.names.name(record)?, address);
        function.kind = SymbolKind::Function;
        Ok(function)
    }
}
