//! MessagePack: a map of `format`, `version`, `document` and `checksum`, in that order.

use std::io::{self, BufWriter, Cursor, IntoInnerError, Write};

use crc32fast::Hasher;
use rmp::encode;
use rmp_serde::decode::Error as Cause;

use crate::cereal::{
    self, BUFFER_SIZE, DocumentIn, DocumentOut, MAX_NESTING, Reading, Scalar, Sink, too_deep,
    write_without_versions,
};
use crate::document_ref::DocumentRef;
use crate::envelope::{check_checksum, check_version, field};
use crate::error::{Error, ErrorKind, Position, Result};
use crate::format::MSGPACK_FORMAT_PAIR;
use crate::{Archive, Format, MemoryLimit};

const VERSION: u32 = 1;
/// rmp-serde recurses even through the values that it skips, with large frames.
const STACK_TO_READ: usize = 512 << 10;
const MAP_OF_4: u8 = 0x84;
const VERSION_KEY: &[u8] = b"\xa7version";
const DOCUMENT_KEY: &[u8] = b"\xa8document";
/// The key, and the marker of a 32-bit integer.
const CHECKSUM_KEY: &[u8] = b"\xa8checksum\xce";

pub(crate) fn write(out: &mut dyn Write, document: DocumentRef<'_>) -> Result<()> {
    let mut file = BufWriter::with_capacity(BUFFER_SIZE, Summing { out, checksum: Hasher::new() });
    file.write_all(
        &[&[MAP_OF_4], MSGPACK_FORMAT_PAIR, VERSION_KEY, &[VERSION as u8], DOCUMENT_KEY].concat(),
    )?;
    write_without_versions(MessagePackSink(&mut file), &DocumentOut::new(document))?;
    file.write_all(CHECKSUM_KEY)?;
    let Summing { out, checksum } = file.into_inner().map_err(IntoInnerError::into_error)?;
    Ok(out.write_all(&checksum.finalize().to_be_bytes())?)
}

pub(crate) fn read(file: &[u8], limit: &MemoryLimit) -> Result<Archive> {
    let version_at = expect(file, 1 + MSGPACK_FORMAT_PAIR.len(), VERSION_KEY)?;
    let version = rmp::decode::read_int(&mut &file[version_at..]);
    version
        .map_err(|_| Error::malformed("expected the number of a version"))
        .and_then(|version| check_version("MessagePack archive", version, VERSION))
        .map_err(|error| error.at_byte(version_at))?;

    let start = expect(file, version_at + 1, DOCUMENT_KEY)?;
    let end = file.len().saturating_sub(CHECKSUM_KEY.len() + 4).max(start);
    let Ok(checksum_at) = expect(file, end, CHECKSUM_KEY) else {
        let message = "the file does not end in its checksum: it was cut off or added to";
        return Err(Error::new(ErrorKind::Truncated, message).at_byte(file.len()));
    };
    check_checksum(&file[..checksum_at], u32::from_be_bytes(field(file, checksum_at)?))?;
    expect(file, 0, &[MAP_OF_4])?;

    let mut reading = Reading::within(limit);
    reading.is_messagepack = true;
    let mut decoder = rmp_serde::Deserializer::new(Cursor::new(&file[start..end]));
    decoder.set_max_depth(MAX_NESTING + 1);
    let result = stacker::maybe_grow(STACK_TO_READ, 4 * STACK_TO_READ, || {
        cereal::deserialize(&mut decoder, &mut reading)
    });
    let reached = start as u64 + decoder.position();
    let error = match result {
        Ok(DocumentIn(document)) if reached == end as u64 => {
            let skipped = reading.into_skipped();
            return Ok(Archive {
                document,
                format: Format::MessagePack,
                version: VERSION,
                skipped,
            });
        }
        Ok(_) => Error::malformed("something follows the document"),
        Err(cause) => explain(cause),
    };
    Err(error.at(Position::Byte(reached)).in_field(reading.field()))
}

/// Puts an error in MessagePack's terms, where the crate or serde would use Rust's.
fn explain(cause: Cause) -> Error {
    match cause {
        Cause::DepthLimitExceeded => too_deep(),
        Cause::InvalidMarkerRead(_) | Cause::InvalidDataRead(_) => {
            Error::malformed("the document ends too soon")
        }
        Cause::TypeMismatch(marker) => Error::malformed(format_args!(
            "no value here can start with the byte {:#04x}",
            marker.to_u8()
        )),
        Cause::Utf8Error(_) => Error::malformed("a string is not UTF-8"),
        Cause::LengthMismatch(_) => Error::malformed("a list or a map has too many items"),
        Cause::OutOfRange => Error::malformed("a number is out of range"),
        Cause::Syntax(message) | Cause::Uncategorized(message) => {
            for (in_serde, in_messagepack) in
                [("unit value", "nil"), ("newtype struct", "extension")]
            {
                if let Some(rest) = message.strip_prefix(&format!("invalid type: {in_serde}")) {
                    return Error::malformed(format_args!("invalid type: {in_messagepack}{rest}"));
                }
            }
            Error::malformed(message)
        }
    }
}

/// The offset after `expected`, which must stand at `offset`.
fn expect(file: &[u8], offset: usize, expected: &[u8]) -> Result<usize> {
    let end = offset + expected.len();
    match file.get(offset..end) {
        Some(found) if found == expected => Ok(end),
        Some(_) => Err(Error::malformed(format_args!("expected `{}`", expected.escape_ascii()))
            .at_byte(offset)),
        None => Err(Error::cut_off().at_byte(file.len())),
    }
}

/// Takes the checksum of what passes through it.
struct Summing<'a> {
    out: &'a mut dyn Write,
    checksum: Hasher,
}

impl Write for Summing<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes).inspect(|&written| self.checksum.update(&bytes[..written]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

struct MessagePackSink<'a, W>(&'a mut W);

fn as_length(length: usize) -> io::Result<u32> {
    length
        .try_into()
        .map_err(|_| io::Error::other("MessagePack has a limit of 2^32 items or bytes"))
}

impl<W: Write> Sink for MessagePackSink<'_, W> {
    fn begin_object(&mut self, length: usize) -> io::Result<()> {
        Ok(encode::write_map_len(self.0, as_length(length)?).map(drop)?)
    }

    fn key(&mut self, key: &str) -> io::Result<()> {
        Ok(encode::write_str(self.0, key)?)
    }

    fn end_object(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn begin_list(&mut self, length: usize) -> io::Result<()> {
        Ok(encode::write_array_len(self.0, as_length(length)?).map(drop)?)
    }

    fn item(&mut self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn end_list(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn scalar(&mut self, value: Scalar<'_>) -> io::Result<()> {
        match value {
            Scalar::Bool(value) => encode::write_bool(self.0, value)?,
            Scalar::Unsigned(value) => encode::write_uint(self.0, value).map(drop)?,
            Scalar::Signed(value) => encode::write_sint(self.0, value).map(drop)?,
            Scalar::Float(value) => encode::write_f64(self.0, value)?,
            Scalar::Text(text) => {
                let length = as_length(text.len())?;
                match str::from_utf8(text) {
                    Ok(_) => encode::write_str_len(self.0, length)?,
                    Err(_) => encode::write_bin_len(self.0, length)?,
                };
                self.0.write_all(text)?;
            }
        }
        Ok(())
    }

    /// The map's length has counted this key already.
    fn absent(&mut self, key: &str) -> io::Result<()> {
        self.key(key)?;
        encode::write_nil(self.0)
    }
}
