//! The very file that a process mapped. The file at the listed path may be another one: it may have
//! been replaced since, or the process may run in a container.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use symarc_formats::ErrorKind;

use super::binary::{Binaries, LoadedBinary};
use super::listing::Listing;
use super::placement::{Placement, is_loaded_in, read_vdso};
use crate::error::{Error, Result};
use crate::process::proc::{LiveProcess, maps};
use crate::source::{Bytes, FileId, Root, Stamp};

pub(super) const DELETED: &str = "it was deleted or replaced after it was loaded";

/// The binary of a module of a running process. Its debug files will be sought where that would seek them.
pub(super) fn locate(pid: u32, listing: &Listing, binaries: &Binaries) -> Result<LoadedBinary> {
    let (process, anchor) = (LiveProcess::new(pid), &listing.anchor);
    let placement = match anchor.is_vdso() {
        true => place(&read_vdso(process, anchor)?, listing)?,
        false => open_in_process(process, listing)?,
    };
    // The loader applies its binary scope to the source's name, which a `chroot` shortens.
    if let Some(root @ Root::At(_)) = binaries.root_of(process)
        && let Some(own_view) = process.own_view_of(&anchor.path)
        && binaries.loader.is_in_scope(&own_view.path)?
    {
        return placement.hold(&own_view.path, root, binaries);
    }
    placement.hold(&anchor.path, Root::Host, binaries)
}

pub(super) fn place(file: &Bytes, listing: &Listing) -> Result<Placement> {
    Placement::find(file, listing.anchor.part_of_file(), &listing.file.mappings)
}

/// Tries each path that may lead to the file: the kernel's links to it, and then the process's own view.
fn open_in_process(process: LiveProcess, listing: &Listing) -> Result<Placement> {
    let anchor = &listing.anchor;
    let link = process.link_to_file_of(anchor);
    let own_view = process.own_view_of(&anchor.path).map(|own_view| own_view.through_root());
    let is_program = Stamp::at(&process.executable())
        .is_some_and(|program| program.file.inode == anchor.file.inode);

    let mut paths: Vec<PathBuf> = Vec::new();
    if link.exists() {
        paths.push(link);
    }
    if is_program {
        paths.push(process.executable());
    }
    // What has replaced a deleted file may be a stripped copy of it, with the same build id. So a
    // descriptor of the file itself goes first.
    if anchor.is_deleted {
        paths.extend(process.descriptors_named_like(anchor));
    }
    paths.extend(own_view);
    // Our own view is all that is left once the process has ended.
    paths.push(anchor.path.clone());

    let mut first_error = None;
    let descriptors = (!anchor.is_deleted).then(|| process.descriptors_named_like(anchor));
    for path in paths.into_iter().chain(descriptors.into_iter().flatten()) {
        match open_if_mapped(&path, process, listing) {
            Ok(Some(placement)) => return Ok(placement),
            Ok(None) => {}
            Err(error) if error.kind() == ErrorKind::Io(io::ErrorKind::NotFound) => {}
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    Err(first_error.unwrap_or_else(|| match anchor.is_deleted {
        true => Error::not_found(DELETED),
        false => Error::not_found("the file that the process mapped is no longer at this path"),
    }))
}

/// `None` if the file at `path` is not the one that the process mapped.
fn open_if_mapped(
    path: &Path,
    process: LiveProcess,
    listing: &Listing,
) -> Result<Option<Placement>> {
    let file = Bytes::open(path)?;
    let placement = place(&file, listing);

    // The build id in the process's memory is the best witness.
    if let Ok(Placement { segments, load_address, .. }) = &placement
        && let Some(is_loaded) =
            is_loaded_in(process, segments, *load_address, &listing.file.mappings)
    {
        return if is_loaded { placement.map(Some) } else { Ok(None) };
    }

    let Some(stamp) = file.file_stamp() else { return Ok(None) };
    let listed = listing.anchor.file;
    let is_same_file = stamp.file == listed || id_in_our_maps(&file)? == Some(listed);
    let is_rewritten = listing.file.stamp.is_some_and(|earlier| stamp.is_rewrite_of(earlier));
    if is_same_file && !is_rewritten { placement.map(Some) } else { Ok(None) }
}

/// The device and inode that maps show for `file`.
///
/// On overlayfs and btrfs they differ from those that `stat` gives. But the kernel lists one file
/// alike in every process's maps, so ours can be compared with another's.
pub(super) fn id_in_our_maps(file: &Bytes) -> Result<Option<FileId>> {
    let mapped = file.map()?;
    let address = mapped.as_ptr().addr() as u64;
    let ours = maps::read_live(File::open("/proc/thread-self/maps")?)?;
    let mapping = ours.iter().find(|mapping| mapping.address.contains(address));
    Ok(mapping.map(|mapping| mapping.file))
}
