//! The first two tables of every version, which say what binary the index describes.

use symarc_model::stream::Provenance;
use symarc_model::{Binary, Convention};

use super::packed::{TableReader, TableWriter, to_u32};
use crate::envelope::Envelope;
use crate::error::{Error, Result};
use crate::format::INDEX_MAGIC;

pub(super) const ENVELOPE: Envelope = Envelope { name: "index", magic: INDEX_MAGIC, version: 2 };

pub(super) fn write(tables: &mut TableWriter, provenance: &Provenance) -> Result<()> {
    let Binary { path, build_id, architecture, .. } = &provenance.binary;
    let row = [
        u8::from(provenance.convention).into(),
        to_u32(path.len())?,
        to_u32(build_id.len())?,
        to_u32(architecture.len())?,
    ];
    tables.table([row].into_iter())?;
    tables.bytes([&**path, build_id, architecture])
}

pub(super) fn read(tables: &mut TableReader<'_>, file: &[u8]) -> Result<Provenance> {
    let offset = tables.offset();
    let about = tables.table::<4>()?;
    let identity = tables.bytes()?;
    match about.row(file, 0).and_then(|row| decode(row, &file[identity])) {
        Some(provenance) => Ok(provenance),
        None => Err(Error::malformed("the binary's description is damaged").at_byte(offset)),
    }
}

fn decode(row: [u32; 4], mut identity: &[u8]) -> Option<Provenance> {
    let [convention, path_length, build_id_length, architecture_length] = row;
    let convention = Convention::try_from(u8::try_from(convention).ok()?).ok()?;
    let mut binary = Binary::default();
    binary.path = identity.split_off(..path_length as usize)?.into();
    binary.build_id = identity.split_off(..build_id_length as usize)?.into();
    binary.architecture = identity.split_off(..architecture_length as usize)?.into();
    Some(Provenance::new(binary, convention))
}
