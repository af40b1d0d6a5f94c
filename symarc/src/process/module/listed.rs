//! What only a module from maps does: it answers for its segments beyond them, and may outlast a refresh.

use super::binary::{Binaries, LoadedBinary};
use super::listing::{Listing, MapsOrigin};
use super::one::Module;
use super::origin::Origin;
use super::placement::is_loaded_in;
use crate::Reason;
use crate::process::proc::LiveProcess;

impl Module {
    /// The line by which saved maps pin it to its build, if it is a listed module that can be read.
    pub(crate) fn pin(&self, binaries: &Binaries) -> Option<String> {
        let start = self.listing()?.anchor.address.low;
        let load_address = self.binary(Some(binaries)).ok()?.load_address;
        Some(format!("build-id {start:x} {load_address:x} {}\n", self.id(binaries).ok()??))
    }

    pub(super) fn listing(&self) -> Option<&Listing> {
        if let Origin::Listed(listing) = &self.origin { Some(listing) } else { None }
    }

    /// Whether it is a listed module, and one of its segments holds the process's `address`. The only
    /// error is that this is not known yet.
    pub(super) fn has_segment_at(
        &self,
        address: u64,
        binaries: Option<&Binaries>,
    ) -> Result<bool, Reason> {
        // What is left of a module that was partly unmapped must not answer for the rest.
        let Some(listing) = self.listing().filter(|listing| listing.address == self.address())
        else {
            return Ok(false);
        };
        match self.binary(binaries) {
            Ok(LoadedBinary { held, load_address }) => {
                Ok(held.segments.covers(address.wrapping_sub(*load_address))
                    && held.segments.is_whole_at(*load_address, &listing.file.mappings))
            }
            Err(Reason::NotYet) => Err(Reason::NotYet),
            Err(_) => Ok(false),
        }
    }

    /// Whether this module can stay in the place of `new`, which later maps list.
    pub(super) fn can_stand_for(&self, new: &Listing) -> bool {
        let Some(old) = self.listing() else { return false };
        let is_same_place = old.origin == new.origin
            && self.address() == new.address
            && old.anchor.part_of_file() == new.anchor.part_of_file()
            && (old.anchor.file, &old.anchor.pin) == (new.anchor.file, &new.anchor.pin);
        if !is_same_place {
            return false;
        }
        let Some(binary) = self.binary(None).ok().filter(|binary| !binary.held.has_failed()) else {
            // It has yet to be opened, and that must go by the latest maps.
            return old.anchor == new.anchor
                && old.file.mappings_hash == new.file.mappings_hash
                && old.file.stamp == new.file.stamp;
        };

        // A plugin that was rebuilt and loaded again may look just the same in the maps.
        if new.file.stamp.is_some() && new.file.stamp != old.file.stamp {
            return false;
        }
        if let MapsOrigin::Live { pid } = new.origin
            && let Some(is_loaded) = is_loaded_in(
                LiveProcess::new(pid),
                &binary.held.segments,
                binary.load_address,
                &new.file.mappings,
            )
        {
            return is_loaded;
        }
        // A file that is out of reach has no stamp. Another path is then the only sign that its
        // inode has gone to another file.
        old.anchor.path == new.anchor.path
    }
}
