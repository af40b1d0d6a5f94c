//! One module: what is known of it, and whether it outlasts a refresh.

mod opening;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use symarc_extract::FileMapping;
use symarc_formats::Index;
use symarc_model::{AddressRange, Text};

use super::Context;
use super::attempt::Attempt;
use super::held::{HeldBinary, SharedIndex};
use super::listing::{Listing, MapsOrigin};
use super::live_process::LiveProcess;
use super::origin::Origin;
use super::outline::Outline;
use super::record::Recorded;
use crate::error::Error;
use crate::source::Bytes;

/// A binary at its place in a process.
///
/// ```no_run
/// use symarc::{AddressKind, Loader, Module, Symbolizer};
///
/// let symbolizer = Symbolizer::new(Loader::new());
/// let load_address = 0x7f00_0000;
/// let code = load_address..load_address + 0x9000;
/// symbolizer.add_module(Module::new("plugin.so", code.into(), load_address));
/// let stack = symbolizer.lookup(0x7f00_1120, AddressKind::Instruction);
/// ```
pub struct Module {
    path: PathBuf,
    address: AddressRange,
    origin: Origin,
    /// Its headers are read apart from its index, because an address that turns out to be no
    /// module's should not cost an index. It holds `None` for a module outside the binary scope.
    placed: Attempt<Option<Placed>>,
    /// Likewise. An agent's modules keep only their failures here, so that their indexes can go.
    opened: Attempt<Option<Opened>>,
}

/// Where a binary lies in the process.
#[derive(Clone)]
pub(super) struct Placed {
    pub(super) load_address: u64,
    outline: Arc<Outline>,
    /// Only an agent holds binaries.
    held: Option<Arc<HeldBinary>>,
}

/// An index, and the place of the very binary that it was read from.
struct Opened {
    index: Arc<SharedIndex>,
    placed: Placed,
}

impl Module {
    /// A module whose load address is known: `dlpi_addr`, or ROCm's load delta. `path` is anything
    /// that [`Source::open`](crate::Source::open) takes, so also a code object's URI, an archive or an index.
    pub fn new(path: impl Into<PathBuf>, address: AddressRange, load_address: u64) -> Self {
        Self::with_origin(path.into(), address, Origin::Path { load_address })
    }

    /// A module in memory, such as a GPU code object. `name` stands for its path.
    pub fn from_bytes(
        name: impl Into<PathBuf>,
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
        address: AddressRange,
        load_address: u64,
    ) -> Self {
        let origin = Origin::Memory { bytes: Bytes::new(bytes), load_address };
        Self::with_origin(name.into(), address, origin)
    }

    /// A module known by one executable mapping of an ELF file, as `perf` reports them. Its load
    /// address comes from its program headers.
    pub fn from_mapping(path: impl Into<PathBuf>, address: AddressRange, file_offset: u64) -> Self {
        let mapping = FileMapping { address, offset: file_offset, is_executable: true };
        Self::with_origin(path.into(), address, Origin::Mapping(mapping))
    }

    pub(super) fn listed(listing: Listing) -> Self {
        Self::with_origin(listing.anchor.path.clone(), listing.address, Origin::Listed(listing))
    }

    pub(super) fn recorded(recorded: Recorded) -> Self {
        let (path, address) = (recorded.mapping.path.clone(), recorded.mapping.address);
        Self::with_origin(path, address, Origin::Recorded(Arc::new(recorded)))
    }

    /// A module that is open from the start, and whose index has the process's own addresses.
    pub(super) fn of_index(name: &Path, address: AddressRange, index: Index) -> Self {
        let placed = Placed { load_address: 0, outline: Arc::default(), held: None };
        let opened = Opened { index: SharedIndex::new(index), placed: placed.clone() };
        Self {
            placed: Attempt::new(Some(Some(placed))),
            opened: Attempt::new(Some(Some(opened))),
            ..Self::new(name, address, 0)
        }
    }

    /// What is left of an agent's module, once something else is mapped over the rest of it.
    pub(super) fn narrowed_to(&self, address: AddressRange) -> Self {
        let placed = Attempt::new(self.placed.get().cloned());
        Self { placed, ..Self::with_origin(self.path.clone(), address, self.origin.clone()) }
    }

    fn with_origin(path: PathBuf, address: AddressRange, origin: Origin) -> Self {
        Self { path, address, origin, placed: Attempt::new(None), opened: Attempt::new(None) }
    }

    /// Its path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its addresses in the process. A module from maps also answers for what its segments cover
    /// beyond these, such as the anonymous memory that holds its `.bss`.
    pub fn address(&self) -> AddressRange {
        self.address
    }

    /// Its load address, once a lookup has opened it.
    pub fn load_address(&self) -> Option<u64> {
        Some(self.known_place()?.load_address)
    }

    /// Its GNU build id in lower-case hex, if it has one and a lookup has opened it.
    pub fn build_id(&self) -> Option<&Text> {
        let build_id = match self.index() {
            Some(index) => &index.binary().build_id,
            None => &self.known_place()?.outline.build_id,
        };
        (!build_id.is_empty()).then_some(build_id)
    }

    /// Its index, once a lookup has opened it. The modules of an [`Agent`](crate::Agent) do not keep
    /// theirs, so that the agent can stay within its budget.
    pub fn index(&self) -> Option<&Index> {
        Some(&self.opened()?.index)
    }

    /// Why the last lookup could not open it. After the next maps are taken, a lookup tries again.
    pub fn error(&self) -> Option<Error> {
        self.opened.error()
    }

    fn opened(&self) -> Option<&Opened> {
        self.opened.get()?.as_ref()
    }

    fn known_place(&self) -> Option<&Placed> {
        match self.opened() {
            Some(opened) => Some(&opened.placed),
            None => self.placed.get()?.as_ref(),
        }
    }

    pub(super) fn file_offset(&self, binary_address: u64) -> Option<u64> {
        self.known_place()?.outline.file_offset(binary_address)
    }

    pub(super) fn listing(&self) -> Option<&Listing> {
        match &self.origin {
            Origin::Listed(listing) => Some(listing),
            _ => None,
        }
    }

    /// Whether the caller added it. Otherwise it is one of the process's mappings.
    pub(super) fn is_added(&self) -> bool {
        !matches!(self.origin, Origin::Listed(_) | Origin::Recorded(_))
    }

    /// Whether it is a listed module, and one of its segments holds the process's `address`.
    pub(super) fn has_segment_at(&self, address: u64, context: &Context) -> bool {
        // What is left of a module that was partly unmapped must not answer for the rest.
        let Some(listing) = self.listing().filter(|listing| listing.address == self.address) else {
            return false;
        };
        let Ok(Placed { outline, load_address, .. }) = self.place(context) else { return false };
        outline.covers(address.wrapping_sub(*load_address))
            && outline.is_whole_at(*load_address, &listing.file.mappings)
    }

    /// Lets the next lookup try again what has failed.
    pub(super) fn allow_retry(&self) {
        self.opened.allow_retry();
        self.placed.allow_retry();
    }

    /// Whether this module can stay in the place of `new`, which later maps list.
    pub(super) fn can_stand_for(&self, new: &Listing) -> bool {
        let Some(old) = self.listing() else { return false };
        let is_same_place = old.origin == new.origin
            && self.address == new.address
            && old.anchor.part_of_file() == new.anchor.part_of_file()
            && old.anchor.file == new.anchor.file;
        if !is_same_place {
            return false;
        }
        let is_settled = |placed: &&Placed| placed.held.is_some() || self.opened().is_some();
        let Some(placed) = self.known_place().filter(is_settled) else {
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
            && let process = LiveProcess::new(pid)
            && let Some(is_loaded) =
                placed.outline.is_loaded_in(process, placed.load_address, &new.file.mappings)
        {
            return is_loaded;
        }
        // A file that is out of reach has no stamp. Another path is then the only sign that its
        // inode has gone to another file.
        old.anchor.path == new.anchor.path
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module")
            .field("path", &self.path)
            .field("address", &self.address)
            .finish_non_exhaustive()
    }
}
