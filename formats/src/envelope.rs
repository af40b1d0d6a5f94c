//! The header of bincode archives and indexes: magic, version, checksum, length.

use crate::error::{Error, ErrorKind, Result};

pub(crate) const HEADER_SIZE: usize = 24;
const VERSION_AT: usize = 8;
const CHECKSUM_AT: usize = 12;
/// The checksum covers everything from here on.
const LENGTH_AT: usize = 16;

pub(crate) struct Envelope {
    pub(crate) name: &'static str,
    pub(crate) magic: &'static [u8; 8],
    pub(crate) newest_version: u32,
}

impl Envelope {
    /// Fills in the first [`HEADER_SIZE`] bytes of `file`.
    pub(crate) fn seal(&self, file: &mut [u8], version: u32) {
        let length = file.len() as u64;
        file[..VERSION_AT].copy_from_slice(self.magic);
        file[VERSION_AT..CHECKSUM_AT].copy_from_slice(&version.to_le_bytes());
        file[LENGTH_AT..HEADER_SIZE].copy_from_slice(&length.to_le_bytes());
        let checksum = crc32fast::hash(&file[LENGTH_AT..]);
        file[CHECKSUM_AT..LENGTH_AT].copy_from_slice(&checksum.to_le_bytes());
    }

    /// Checks all of the header but the checksum, and returns the file's version.
    pub(crate) fn check_header(&self, file: &[u8]) -> Result<u32> {
        if !file.starts_with(self.magic) {
            return Err(Error::new(
                ErrorKind::Unrecognized,
                format_args!("not a symarc {}", self.name),
            ));
        }
        let version = u32::from_le_bytes(field(file, VERSION_AT)?);
        check_version(self.name, version.into(), self.newest_version)
            .map_err(|e| e.at_byte(VERSION_AT))?;
        let (claimed, length) = (u64::from_le_bytes(field(file, LENGTH_AT)?), file.len() as u64);
        if claimed == length {
            return Ok(version);
        }
        let kind = if length < claimed { ErrorKind::Truncated } else { ErrorKind::Malformed };
        let message = format_args!("the file has {length} bytes, but its header says {claimed}");
        Err(Error::new(kind, message).at_byte(LENGTH_AT))
    }

    /// Returns the file's version.
    pub(crate) fn verify(&self, file: &[u8]) -> Result<u32> {
        let version = self.check_header(file)?;
        check_checksum(&file[LENGTH_AT..], u32::from_le_bytes(field(file, CHECKSUM_AT)?))?;
        Ok(version)
    }
}

pub(crate) fn field<const N: usize>(file: &[u8], offset: usize) -> Result<[u8; N]> {
    let cut_off = || Error::cut_off().at_byte(file.len());
    file.get(offset..).and_then(<[u8]>::first_chunk).copied().ok_or_else(cut_off)
}

pub(crate) fn check_version(name: &str, found: u64, newest: u32) -> Result<()> {
    if found == 0 {
        Err(Error::malformed(format_args!("there is no {name} version 0")))
    } else if found > newest.into() {
        let message =
            format_args!("{name} version {found} needs a newer symarc; this one reads {newest}");
        Err(Error::new(ErrorKind::NewerVersion, message))
    } else {
        Ok(())
    }
}

pub(crate) fn check_checksum(covered: &[u8], stored: u32) -> Result<()> {
    if crc32fast::hash(covered) == stored {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Checksum, "the checksum does not match: the file is damaged"))
}
