//! Reads the protocol buffer a field at a time, so that an error has a place and what came before it
//! can be kept.

use std::io::{self, BufRead, BufReader, Read};

use prost::Message;
use symarc::ErrorKind;

use crate::error::{Error, Result};
use crate::profile::{proto, text_of};

/// Protocol buffers' wire types.
const VARINT: u64 = 0;
const FIXED_64: u64 = 1;
const DELIMITED: u64 = 2;
const FIXED_32: u64 = 5;
const STRING_TABLE: u64 = 6;

const MAX_FIELD_SIZE: u64 = 16 << 20;
const MAX_MEMORY: usize = 4 << 30;

pub(super) fn read_fields(bytes: impl Read, profile: &mut proto::Profile) -> Result<()> {
    let (mut bytes, mut field) = (BufReader::with_capacity(256 << 10, bytes), Vec::new());
    let (mut offset, mut memory) = (0, 0);
    let mut read_field = |field: &mut Vec<u8>| {
        let Some(key) = read_key(&mut bytes)? else { return Ok(false) };
        let value_start = read_value(&mut bytes, key, field)?;
        memory += field.len();
        if key == STRING_TABLE << 3 | DELIMITED {
            profile.strings.push(text_of(&field[value_start..]).into_owned());
        } else {
            profile.merge(&field[..]).map_err(Error::malformed)?;
        }
        memory += memory_of_last(profile, key >> 3);
        if memory > MAX_MEMORY {
            return Err(Error::new(ErrorKind::Limit, "it takes more than 4 GiB of memory"));
        }
        Ok(true)
    };
    while read_field(&mut field).map_err(|error| error.at_byte(offset))? {
        offset += field.len() as u64;
    }
    Ok(())
}

/// About what the field with this number has just added.
fn memory_of_last(profile: &proto::Profile, number: u64) -> usize {
    let lists = match (number, profile.samples.last(), profile.locations.last()) {
        (2, Some(proto::Sample { location_ids, values, labels }), _) => {
            size_of_val(&location_ids[..]) + size_of_val(&values[..]) + size_of_val(&labels[..])
        }
        (4, _, Some(location)) => size_of_val(&location.lines[..]),
        _ => 0,
    };
    lists + size_of::<proto::Sample>()
}

/// `None` at the end.
fn read_key(bytes: &mut impl BufRead) -> Result<Option<u64>> {
    if bytes.fill_buf()?.is_empty() { Ok(None) } else { read_varint(bytes).map(Some) }
}

fn read_varint(bytes: &mut impl Read) -> Result<u64> {
    leb128::read::unsigned(bytes).map_err(|error| match error {
        leb128::read::Error::IoError(error) => of_reading(error),
        leb128::read::Error::Overflow => Error::malformed("a number has more than 64 bits"),
    })
}

/// Puts the whole field into `field`, with its key, and says where its value starts there.
fn read_value(bytes: &mut impl Read, key: u64, field: &mut Vec<u8>) -> Result<usize> {
    field.clear();
    leb128::write::unsigned(field, key)?;
    let size = match key & 7 {
        FIXED_64 => 8,
        FIXED_32 => 4,
        kind @ (VARINT | DELIMITED) => {
            let number = read_varint(bytes)?;
            leb128::write::unsigned(field, number)?;
            if kind == VARINT { 0 } else { number }
        }
        kind => return Err(Error::malformed(format_args!("a field has the wire type {kind}"))),
    };
    if size > MAX_FIELD_SIZE {
        return Err(Error::malformed(format_args!("a field claims {size} bytes, over 16 MiB")));
    }
    let start = field.len();
    field.resize(start + size as usize, 0);
    bytes.read_exact(&mut field[start..]).map_err(of_reading)?;
    Ok(start)
}

fn of_reading(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => Error::truncated("the file ends inside a field"),
        _ => error.into(),
    }
}
