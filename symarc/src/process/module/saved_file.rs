//! The file of a module in saved maps. It is not trusted for its path: it may have been rebuilt since.

use std::fs;
use std::time::SystemTime;

use symarc_formats::ErrorKind;

use super::binary::{Binaries, LoadedBinary};
use super::listing::Listing;
use super::mapped_file::{DELETED, id_in_our_maps, place};
use crate::error::{Error, Result};
use crate::process::proc::Mapping;
use crate::source::{Bytes, Root, Stamp};

pub(super) fn locate(
    saved_at: Option<SystemTime>,
    listing: &Listing,
    binaries: &Binaries,
) -> Result<LoadedBinary> {
    let (anchor, root) = (&listing.anchor, &binaries.loader.sysroot);
    let open = || -> Result<_> { Ok(Bytes::open(&root.reach(&anchor.path)?)?) };
    if let Some(pin) = &anchor.pin {
        let is_pinned = |build_id: &[u8]| build_id == hex::encode(&pin.build_id).as_bytes();
        return match open().and_then(|file| place(&file, listing)) {
            Ok(found) if is_pinned(found.segments.build_id()) => {
                found.hold(&anchor.path, root.clone(), binaries)
            }
            _ => binaries.by_build_id(&anchor.path, &pin.build_id, pin.load_address),
        };
    }
    if anchor.is_deleted {
        return Err(Error::not_found(DELETED));
    }

    let another = |sign| {
        Err(Error::new(
            ErrorKind::Unrecognized,
            format_args!("{sign}, so it is not the file that was mapped"),
        ))
    };
    let file = open()?;
    if let Root::Host = root
        && let Some(sign) = sign_of_change(&file, anchor, saved_at)?
    {
        return another(sign);
    }
    let found = place(&file, listing)?;
    if !found.segments.fit(found.load_address, &listing.file.mappings) {
        return another("its segments do not fit the maps");
    }
    found.hold(&anchor.path, root.clone(), binaries)
}

/// A binary that was copied to another machine has another inode and a new time. So those count only on
/// the device that the maps list.
fn sign_of_change(
    file: &Bytes,
    mapping: &Mapping,
    saved_at: Option<SystemTime>,
) -> Result<Option<&'static str>> {
    let metadata = fs::metadata(&mapping.path)?;
    let ids = [Some(Stamp::of(&metadata).file), id_in_our_maps(file).ok().flatten()];
    if !ids.iter().flatten().any(|id| id.device == mapping.file.device) {
        return Ok(None);
    }
    if !ids.contains(&Some(mapping.file)) {
        return Ok(Some("it has another inode than in the maps"));
    }
    // A new file often gets the old one's inode, and may be given an old time of writing.
    let newest = metadata.modified().ok().max(metadata.created().ok());
    Ok(saved_at
        .is_some_and(|saved_at| newest > Some(saved_at))
        .then_some("it is newer than the maps"))
}
