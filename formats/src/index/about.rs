//! The tables that say what binary an index describes: the first two of every version, and two more
//! in version 3, which is otherwise version 2.

use symarc_model::stream::{Provenance, Segment};
use symarc_model::{Addressing, Binary, Convention, Text};

use super::packed::{TableReader, TableWriter, halves, join_halves, to_u32};
use crate::envelope::Envelope;
use crate::error::{Error, Result};
use crate::format::INDEX_MAGIC;

pub(super) const ENVELOPE: Envelope =
    Envelope { name: "index", magic: INDEX_MAGIC, newest_version: 3 };

/// The lowest version that is written and loses nothing.
pub(super) fn version_for(provenance: &Provenance) -> u32 {
    let mut rest = provenance.binary.clone();
    let base_address = rest.base_address.take();
    let base_follows = base_address == base_address_of(&provenance.segments);
    if rest.is_basic() && base_follows { 2 } else { 3 }
}

/// That of a version 2 index. One of a debug file lists only the segments of code, so its first one
/// need not be the binary's.
pub(super) fn base_address_of(segments: &[Segment]) -> Option<u64> {
    segments.first().filter(|first| first.file_offset == 0).map(|first| first.address.low)
}

pub(super) fn table_count(version: u32) -> usize {
    if version < 3 { 2 } else { 4 }
}

pub(super) fn write(tables: &mut TableWriter, provenance: &Provenance, version: u32) -> Result<()> {
    let binary = &provenance.binary;
    let texts = [&binary.path, &binary.build_id, &binary.architecture];
    let [path, build_id, architecture] = texts.map(|text| to_u32(text.len()));
    let convention = u8::from(provenance.convention).into();
    tables.table([[convention, path?, build_id?, architecture?]].into_iter())?;
    tables.bytes(texts.map(Text::as_bytes))?;
    if version < 3 {
        return Ok(());
    }

    let texts = [&binary.name, &binary.system, &binary.debug_id, &binary.code_id];
    let [name, system, debug_id, code_id] = texts.map(|text| to_u32(text.len()));
    let has_base = binary.base_address.is_some().into();
    let [low, high] = halves(binary.base_address.unwrap_or(0));
    let addressing = u8::from(binary.addressing).into();
    let row = [name?, system?, debug_id?, code_id?, has_base, low, high, addressing];
    tables.table([row].into_iter())?;
    tables.bytes(texts.map(Text::as_bytes))
}

pub(super) fn read(tables: &mut TableReader<'_>, file: &[u8], version: u32) -> Result<Provenance> {
    let offset = tables.offset();
    let damaged = || Error::malformed("the binary's description is damaged").at_byte(offset);
    let (about, texts) = (tables.table()?.row(file, 0), &file[tables.bytes()?]);
    let mut provenance = about.and_then(|row| decode_about(row, texts)).ok_or_else(damaged)?;
    if version >= 3 {
        let (module, texts) = (tables.table()?.row(file, 0), &file[tables.bytes()?]);
        let decoded = module.and_then(|row| decode_module(row, texts, &mut provenance.binary));
        decoded.ok_or_else(damaged)?;
    }
    Ok(provenance)
}

fn decode_about(row: [u32; 4], texts: &[u8]) -> Option<Provenance> {
    let [convention, lengths @ ..] = row;
    let convention = Convention::try_from(u8::try_from(convention).ok()?).ok()?;
    let mut binary = Binary::default();
    [binary.path, binary.build_id, binary.architecture] = split(texts, lengths)?;
    Some(Provenance::new(binary, convention))
}

fn decode_module(row: [u32; 8], texts: &[u8], binary: &mut Binary) -> Option<()> {
    let [lengths @ .., has_base, low, high, addressing] = row;
    [binary.name, binary.system, binary.debug_id, binary.code_id] = split(texts, lengths)?;
    binary.base_address = (has_base != 0).then(|| join_halves(low, high));
    binary.addressing = Addressing::try_from(u8::try_from(addressing).ok()?).ok()?;
    Some(())
}

fn split<const N: usize>(mut bytes: &[u8], lengths: [u32; N]) -> Option<[Text; N]> {
    let mut texts = std::array::from_fn(|_| Text::default());
    for (text, length) in texts.iter_mut().zip(lengths) {
        *text = bytes.split_off(..length as usize)?.into();
    }
    Some(texts)
}
