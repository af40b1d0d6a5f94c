//! Cuts a recording's bytes into records, and unpacks those that hold others under zstd.

use std::io::{self, BufRead, BufReader, Read};

use zstd::stream::raw::{Decoder, Operation};

use super::fields::Fields;
use super::record::RecordHeader;
use crate::error::{Error, Result};

/// perf's own records that have more bytes than their size says, and those that hold others.
const TRACING_DATA: u32 = 66;
pub(super) const HARDWARE_TRACE: u32 = 71;
const COMPRESSED: u32 = 81;
const COMPRESSED_AND_PADDED: u32 = 83;

const BUFFER_SIZE: usize = 256 << 10;

/// Gives `take` each record's header and body. `bytes` start at the offset `start` of the file, and
/// end at `end` if that is known.
pub(super) fn for_each_record(
    bytes: impl Read,
    (start, end): (u64, Option<u64>),
    mut take: impl FnMut(RecordHeader, &[u8]) -> Result<()>,
) -> Result<()> {
    let mut stream = Stream {
        bytes: BufReader::with_capacity(BUFFER_SIZE, bytes),
        body: Vec::new(),
        unpacker: None,
    };
    let mut offset = start;
    while let Some(size) = stream.read_record(&mut take).map_err(|error| error.at_byte(offset))? {
        offset += size;
    }
    let has_rest = stream.unpacker.is_some_and(|unpacker| !unpacker.unpacked.is_empty());
    if has_rest || end.is_some_and(|end| offset < end) {
        return Err(Error::truncated("the file ends before its last record").at_byte(offset));
    }
    Ok(())
}

struct Stream<R> {
    bytes: BufReader<R>,
    body: Vec<u8>,
    unpacker: Option<Unpacker>,
}

impl<R: Read> Stream<R> {
    /// Says how many bytes it took. `None` at the end.
    fn read_record(
        &mut self,
        take: &mut impl FnMut(RecordHeader, &[u8]) -> Result<()>,
    ) -> Result<Option<u64>> {
        if self.bytes.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let mut header = [0; RecordHeader::SIZE as usize];
        self.bytes.read_exact(&mut header).map_err(of_reading)?;
        let header = RecordHeader::parse(&mut Fields(&header))?;
        let size = u64::from(RecordHeader::SIZE + header.body_size);
        // Nearly all are the kernel's and lie whole in the buffer, so they need no copy.
        if header.kind < TRACING_DATA
            && let Some(body) = self.bytes.buffer().get(..header.body_size.into())
        {
            take(header, body)?;
            self.bytes.consume(header.body_size.into());
            return Ok(Some(size));
        }
        self.body.resize(header.body_size.into(), 0);
        self.bytes.read_exact(&mut self.body).map_err(of_reading)?;

        let mut fields = Fields(&self.body);
        let extra_size = match header.kind {
            TRACING_DATA => fields.u32()?.into(),
            HARDWARE_TRACE => fields.u64()?,
            _ => 0,
        };
        if extra_size > 0
            && io::copy(&mut (&mut self.bytes).take(extra_size), &mut io::sink())? < extra_size
        {
            return Err(of_reading(io::ErrorKind::UnexpectedEof.into()));
        }
        if let COMPRESSED | COMPRESSED_AND_PADDED = header.kind {
            let size = fields.u64_if(header.kind == COMPRESSED_AND_PADDED)?;
            let packed = fields.bytes(size.unwrap_or(header.body_size.into()))?;
            let unpacker = match &mut self.unpacker {
                Some(unpacker) => unpacker,
                none => none.insert(Unpacker::new()?),
            };
            unpacker.unpack(packed, take)?;
        } else {
            take(header, &self.body)?;
        }
        Ok(Some(size + extra_size))
    }
}

fn of_reading(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => Error::truncated("the file ends inside a record"),
        _ => error.into(),
    }
}

/// All compressed records make up one zstd stream, and a record in that may span two of them.
struct Unpacker {
    decoder: Decoder<'static>,
    buffer: Vec<u8>,
    /// What is not yet a whole record.
    unpacked: Vec<u8>,
}

impl Unpacker {
    fn new() -> Result<Self> {
        Ok(Self { decoder: Decoder::new()?, buffer: vec![0; BUFFER_SIZE], unpacked: Vec::new() })
    }

    fn unpack(
        &mut self,
        mut packed: &[u8],
        take: &mut impl FnMut(RecordHeader, &[u8]) -> Result<()>,
    ) -> Result<()> {
        loop {
            let status =
                self.decoder.run_on_buffers(packed, &mut self.buffer).map_err(|error| {
                    Error::malformed(format_args!("a compressed record is corrupt: {error}"))
                })?;
            packed = &packed[status.bytes_read..];
            self.unpacked.extend_from_slice(&self.buffer[..status.bytes_written]);

            let mut rest = Fields(&self.unpacked);
            while rest.0.len() >= RecordHeader::SIZE.into() {
                let mut record = rest;
                let header = RecordHeader::parse(&mut record)?;
                let Ok(body) = record.bytes(header.body_size.into()) else { break };
                take(header, body)?;
                rest = record;
            }
            self.unpacked.drain(..self.unpacked.len() - rest.0.len());
            if packed.is_empty() && status.bytes_written < BUFFER_SIZE {
                return Ok(());
            }
        }
    }
}
