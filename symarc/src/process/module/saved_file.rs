//! The file of a module in saved maps. It is not trusted for its path: it may have been rebuilt since.

use std::fs;
use std::time::SystemTime;

use symarc_formats::ErrorKind;

use super::binary::{Binaries, LoadedBinary};
use super::listing::Listing;
use super::mapped_file::{DELETED, id_in_our_maps, place};
use super::placement::own_vdso;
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
    let given = binaries.given.source(&anchor.path);
    if given.is_some() || anchor.pin.is_some() {
        let (name, root, file) = match &given {
            Some(given) => (given.name(), Root::Host, given.bytes()?.clone()),
            None if anchor.is_vdso() => (&*anchor.path, Root::Host, own_vdso()?),
            None => (&*anchor.path, root.clone(), open()?),
        };
        return match (place(&file, listing), &anchor.pin) {
            (Ok(found), Some(pin)) if found.is_build(&pin.build_id)? => {
                found.hold(name, root, binaries)
            }
            (_, Some(_)) => Err(Error::not_found("it is no longer the build that was mapped")),
            (found, None) => found?.hold(name, root, binaries),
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
