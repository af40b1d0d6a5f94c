//! clang's compressed offload bundle, as its `ClangOffloadBundler` documentation lays it out: a
//! header, and then a [`plain`] bundle as a zlib or zstd stream.
//!
//! A device array that is mostly zeros makes a few kilobytes inflate to hundreds of megabytes. So
//! the inflated bytes are only passed through, and no more is kept than what was asked for.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::ops::Range;

use md5::{Digest, Md5};

use super::entry::Bundle;
use super::{fields, plain};
use crate::elf::is_elf;
use crate::error::{Error, Result, damaged};
use crate::read::inflate::{self, Method};

pub(super) const MAGIC: &[u8] = b"CCOB";
/// The bundles of one section may together inflate to this many mebibytes, however well they are
/// compressed.
const ALLOWANCE_MIB: u64 = 2048;
const ELF_MAGIC_SIZE: usize = 4;

/// Bounds what all the bundles of one section or file inflate to.
pub(super) struct Allowance {
    stored_size: usize,
    inflated_so_far: u64,
}

impl Allowance {
    pub(super) fn new(bundles: &[u8]) -> Self {
        Self { stored_size: bundles.len(), inflated_so_far: 0 }
    }

    fn check(&self, further_size: usize) -> Result<()> {
        let total = self.inflated_so_far.saturating_add(further_size as u64);
        inflate::check_claim("the GPU code so far", total, self.stored_size, ALLOWANCE_MIB)
    }
}

pub(super) fn list(bytes: &[u8], allowance: &mut Allowance) -> Result<Bundle> {
    let header = Header::parse(bytes)?;
    let mut entries = Vec::new();
    let stored_size = header.inflate(allowance, |bundle| {
        let table = plain::read_table(bundle)?;
        if table.files_end > header.inflated_size {
            return Err(fields::cut_off());
        }
        entries = table.entries;
        entries.retain(|entry| entry.range.len() >= ELF_MAGIC_SIZE);

        // The stream cannot go back, so the files are looked at in the order of their offsets.
        let mut is_elf_at =
            BTreeMap::from_iter(entries.iter().map(|entry| (entry.range.start, false)));
        for (&offset, answer) in &mut is_elf_at {
            *answer = is_elf(&bundle.copy(offset..offset + ELF_MAGIC_SIZE)?);
        }
        entries.retain(|entry| is_elf_at[&entry.range.start]);
        Ok(())
    })?;
    Ok(Bundle { entries, stored_size })
}

/// The given `range` of the inflated bundle.
pub(super) fn read(
    bytes: &[u8],
    range: Range<usize>,
    allowance: &mut Allowance,
) -> Result<Vec<u8>> {
    let mut contents = Vec::new();
    Header::parse(bytes)?.inflate(allowance, |bundle| {
        contents = bundle.copy(range)?;
        Ok(())
    })?;
    Ok(contents)
}

struct Header<'a> {
    method: Method,
    /// The size of the header and the stream together. Version 1 does not give it.
    stored_size: Option<usize>,
    inflated_size: usize,
    /// The first bytes of the inflated bundle's MD5 hash.
    hash: &'a [u8],
    header_size: usize,
    /// In version 1 this runs on to the end of the container.
    stream: &'a [u8],
}

impl<'a> Header<'a> {
    fn parse(bytes: &'a [u8]) -> Result<Self> {
        let rest = &mut fields::tail(bytes, MAGIC.len())?;
        let version = fields::number::<2>(rest)?;
        let method = fields::number::<2>(rest)?;
        let (stored_size, inflated_size) = match version {
            1 => (None, fields::number::<4>(rest)?),
            2 => (Some(fields::number::<4>(rest)?), fields::number::<4>(rest)?),
            3 => (Some(fields::number::<8>(rest)?), fields::number::<8>(rest)?),
            _ => {
                let message = format_args!("version {version} of compressed bundles is not known");
                return Err(damaged(message));
            }
        };
        let method = match method {
            0 => Method::Zlib,
            1 => Method::Zstd,
            _ => return Err(damaged(format_args!("compression method {method} is not known"))),
        };
        let hash = rest.split_off(..8).ok_or_else(fields::cut_off)?;
        let header_size = bytes.len() - rest.len();
        let stream = fields::slice(bytes, &(header_size..stored_size.unwrap_or(bytes.len())))?;
        Ok(Self { method, stored_size, inflated_size, hash, header_size, stream })
    }

    /// Lets `inspect` read what it wants of the inflated bundle, and then checks the whole of it.
    /// Returns how many bytes the compressed bundle takes in its container.
    fn inflate(
        &self,
        allowance: &mut Allowance,
        inspect: impl FnOnce(&mut Inflating<'_>) -> Result<()>,
    ) -> Result<usize> {
        allowance.check(self.inflated_size)?;
        let mut unread = self.stream;
        let claimed = self.inflated_size as u64;
        // One byte more than is claimed is enough to show that the claim is false.
        let decoder = inflate::decoder(self.method, unread.by_ref(), claimed).take(claimed + 1);
        let mut bundle = Inflating { decoder, position: 0, hash: Md5::new() };
        let outcome = inspect(&mut bundle).and_then(|()| self.check_rest(&mut bundle));
        allowance.inflated_so_far += bundle.position as u64;
        drop(bundle);
        outcome?;
        Ok(self.stored_size.unwrap_or(self.header_size + self.stream.len() - unread.len()))
    }

    fn check_rest(&self, bundle: &mut Inflating<'_>) -> Result<()> {
        io::copy(bundle, &mut io::sink()).map_err(fields::unreadable)?;
        if bundle.position != self.inflated_size {
            return Err(inflate::wrong_size("it", self.inflated_size as u64));
        }
        // clang's zstd frames have no checksum of their own.
        if !bundle.hash.finalize_reset().starts_with(self.hash) {
            return Err(damaged("its hash does not match"));
        }
        Ok(())
    }
}

/// Reads the inflated bytes, and counts and hashes them on the way.
struct Inflating<'a> {
    decoder: io::Take<Box<dyn Read + Send + 'a>>,
    position: usize,
    hash: Md5,
}

impl Inflating<'_> {
    /// Skips forward to `range`, and reads it.
    fn copy(&mut self, range: Range<usize>) -> Result<Vec<u8>> {
        let Some(gap) = range.start.checked_sub(self.position) else {
            return Err(damaged("its files overlap"));
        };
        io::copy(&mut self.take(gap as u64), &mut io::sink()).map_err(fields::unreadable)?;

        let size = range.len();
        let mut contents = Vec::new();
        if contents.try_reserve_exact(size).is_err() {
            return Err(Error::Limit(format!("no memory for a code object of {size} bytes")));
        }
        self.take(size as u64).read_to_end(&mut contents).map_err(fields::unreadable)?;
        if contents.len() < size { Err(fields::cut_off()) } else { Ok(contents) }
    }
}

impl Read for Inflating<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.decoder.read(buffer)?;
        self.position += length;
        self.hash.update(&buffer[..length]);
        Ok(length)
    }
}
