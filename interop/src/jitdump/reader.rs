//! Reads the records of a jitdump, also of one that is still being written.

use std::io::Read;
use std::sync::Arc;

use bstr::ByteSlice;
use symarc_formats::ErrorKind;
use symarc_model::AddressRange;

use super::code::{JitCode, Line};
use crate::cursor::Cursor;
use crate::error::{Error, Result};
use crate::magic::{JITDUMP_BIG_ENDIAN, is_jitdump};

const FILE_HEADER_SIZE: u32 = 40;
const RECORD_HEADER_SIZE: u32 = 16;
/// A record holds its function's code. V8 refuses to compile one of a quarter of this size.
const MAX_RECORD_SIZE: u32 = 256 << 20;
/// The specification calls itself version 2, and some compilers write that.
const LATEST_VERSION: u32 = 2;

const LOAD: u32 = 0;
const MOVE: u32 = 1;
const DEBUG_INFO: u32 = 2;

/// What V8 writes into the header's padding.
const V8_MARK: u32 = 0xdead_beef;
/// In place of a file's name: that of the line before.
const SAME_FILE: &[u8] = b"\xff";
/// `perf inject` once put each function straight after an ELF header, and did not move its lines.
/// V8 and LLVM make up for that to this day, by adding the header's size to the lines' addresses.
const ELF_HEADER_SIZE: u64 = 0x40;

/// What one record says.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum JitEvent {
    /// A function was made. It replaces whatever lay at its addresses.
    Load(JitCode),
    /// A function was moved: see [`JitCode::moved`].
    Move {
        /// Where it started.
        from: u64,
        /// Where it starts now.
        to: u64,
        /// As [`JitCode::timestamp`].
        timestamp: u64,
    },
}

/// Reads a jitdump a record at a time, and can go on when the file has grown. The default is at its start.
#[derive(Debug, Default)]
pub struct JitdumpReader {
    offset: u64,
    header: Option<Header>,
    /// The lines that wait for their function, and its address. Their offsets are still addresses.
    lines: Option<(u64, Vec<Line>)>,
    /// Whether some function has shown that this compiler's lines have their true addresses.
    has_true_addresses: bool,
}

#[derive(Clone, Copy, Debug)]
struct Header {
    is_big_endian: bool,
    is_from_v8: bool,
}

impl JitdumpReader {
    /// Where the first record starts that has not been read.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The next event of `input`, which has the file's bytes from [`offset`](Self::offset) on. After `None`,
    /// part of a record may have been taken from `input`, so go back to that offset to read on.
    pub fn next_event(&mut self, input: &mut impl Read) -> Result<Option<JitEvent>, Error> {
        loop {
            let Some(header) = self.header else {
                self.header = self.read_header(input)?;
                if self.header.is_none() {
                    return Ok(None);
                }
                continue;
            };
            let Some(record) = self.read_record(input, header)? else { return Ok(None) };
            let event = self.event_of(&record, header).map_err(|error| error.after(self.offset))?;
            self.offset += record.len() as u64;
            if event.is_some() {
                return Ok(event);
            }
        }
    }

    fn read_header(&mut self, input: &mut impl Read) -> Result<Option<Header>> {
        let mut bytes = Vec::new();
        let is_whole = fill_to(FILE_HEADER_SIZE, &mut bytes, input)?;
        if bytes.len() >= JITDUMP_BIG_ENDIAN.len() && !is_jitdump(&bytes) {
            return Err(Error::new(ErrorKind::Unrecognized, "not a jitdump file"));
        }
        if !is_whole {
            return Ok(None);
        }
        let is_big_endian = bytes.starts_with(JITDUMP_BIG_ENDIAN);
        let mut fields = Cursor::new(&bytes, is_big_endian).ahead(4, "the header")?;
        let (version, size, _machine, padding) =
            (fields.u32()?, fields.u32()?, fields.u32()?, fields.u32()?);
        if version > LATEST_VERSION {
            return Err(Error::unknown_version("jitdump", version, "1 and 2", LATEST_VERSION));
        }
        check_size("the header", size, FILE_HEADER_SIZE).map_err(|error| error.at_byte(8))?;
        if !fill_to(size, &mut bytes, input)? {
            return Ok(None);
        }
        self.offset = size.into();
        Ok(Some(Header { is_big_endian, is_from_v8: padding == V8_MARK }))
    }

    fn read_record(&self, input: &mut impl Read, header: Header) -> Result<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        if !fill_to(RECORD_HEADER_SIZE, &mut bytes, input)? {
            return Ok(None);
        }
        let size = Cursor::new(&bytes[4..], header.is_big_endian).u32()?;
        check_size("a record", size, RECORD_HEADER_SIZE)
            .map_err(|error| error.at_byte(4).after(self.offset))?;
        Ok(fill_to(size, &mut bytes, input)?.then_some(bytes))
    }

    fn event_of(&mut self, record: &[u8], header: Header) -> Result<Option<JitEvent>> {
        let mut whole = Cursor::new(record, header.is_big_endian);
        let mut fields = whole.split_off(record.len() as u64, "a record")?;
        let (kind, _size, timestamp) = (fields.u32()?, fields.u32()?, fields.unsigned(8)?);
        match kind {
            LOAD => {
                let _process_thread_and_vma = fields.bytes(16)?;
                let (low, size, _number) =
                    (fields.unsigned(8)?, fields.unsigned(8)?, fields.unsigned(8)?);
                let high = low.checked_add(size);
                let high = high.ok_or_else(|| fields.malformed("the code ends past 2^64"))?;
                let (address, name) = (AddressRange { low, high }, text(&mut fields)?.into());
                let lines = self.lines_of(address, header).into();
                Ok(Some(JitEvent::Load(JitCode { timestamp, address, name, lines })))
            }
            MOVE => {
                let _process_thread_and_vma = fields.bytes(16)?;
                let (from, to) = (fields.unsigned(8)?, fields.unsigned(8)?);
                Ok(Some(JitEvent::Move { from, to, timestamp }))
            }
            DEBUG_INFO => {
                let function = fields.unsigned(8)?;
                // Some releases of V8 write garbage for a file's name. That must not cost the names.
                self.lines = read_lines(fields, header).ok().map(|lines| (function, lines));
                Ok(None)
            }
            // The others say how to unwind, or that the compiler has ended.
            _ => Ok(None),
        }
    }

    fn lines_of(&mut self, code: AddressRange, header: Header) -> Vec<Line> {
        let Some((_, mut lines)) = self.lines.take_if(|(function, _)| *function == code.low) else {
            return Vec::new();
        };
        lines.retain(|line| line.offset >= code.low);
        lines.sort_by_key(|line| line.offset);
        let Some(first) = lines.first().map(|line| line.offset - code.low) else { return lines };
        self.has_true_addresses |= first < ELF_HEADER_SIZE;
        // LLVM has no mark, but its first line is always that of the function's first byte.
        let is_shifted =
            !self.has_true_addresses && (header.is_from_v8 || first == ELF_HEADER_SIZE);
        let shift = if is_shifted { ELF_HEADER_SIZE } else { 0 };
        lines.iter_mut().for_each(|line| line.offset -= code.low + shift);
        lines.retain(|line| line.offset < code.high - code.low);
        lines
    }
}

fn read_lines(mut fields: Cursor<'_>, header: Header) -> Result<Vec<Line>> {
    let (mut lines, mut file) = (Vec::new(), Arc::<[u8]>::default());
    for _ in 0..fields.unsigned(8)? {
        let (address, line, detail) = (fields.unsigned(8)?, fields.u32()?, fields.u32()?);
        let name = text(&mut fields)?;
        if name.iter().any(u8::is_ascii_control) {
            return Err(fields.malformed("a file's name is no text"));
        }
        if name != SAME_FILE && *name != *file {
            file = name.into();
        }
        // The specification calls it a "column discriminator", which compilers read either way.
        let (column, discriminator) = if header.is_from_v8 { (detail, 0) } else { (0, detail) };
        lines.push(Line { offset: address, file: Arc::clone(&file), line, column, discriminator });
    }
    // Only padding may be left, or else the entries were not where they were read.
    if fields.rest().iter().any(|&byte| byte != 0) {
        return Err(fields.malformed("there is more than its lines"));
    }
    Ok(lines)
}

/// The bytes up to the next NUL.
fn text<'a>(fields: &mut Cursor<'a>) -> Result<&'a [u8]> {
    let length = fields.rest().find_byte(0).ok_or_else(|| fields.malformed("a name has no end"))?;
    Ok(&fields.bytes(length as u64 + 1)?[..length])
}

fn check_size(what: &str, size: u32, least: u32) -> Result<()> {
    if size < least {
        return Err(Error::malformed(format_args!("{what} claims only {size} bytes")));
    }
    if size > MAX_RECORD_SIZE {
        return Err(Error::limit(format_args!("{what} claims {size} bytes, over 256 MiB")));
    }
    Ok(())
}

/// Reads until `bytes` has `size` of them, and says whether there were so many.
fn fill_to(size: u32, bytes: &mut Vec<u8>, input: &mut impl Read) -> Result<bool> {
    input.take(u64::from(size) - bytes.len() as u64).read_to_end(bytes)?;
    Ok(bytes.len() == size as usize)
}
