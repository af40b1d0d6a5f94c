//! One module: what is known of it, and how it is opened.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arc_swap::ArcSwapOption;
use once_cell::race::OnceBox;
use symarc_extract::FileMapping;
use symarc_model::{AddressRange, SymbolTable, Text};

use super::binary::{Binaries, LoadedBinary};
use super::kernel_file::KernelPart;
use super::listing::Listing;
use super::module_file::ModuleFile;
use super::origin::Origin;
use super::recorded_file::Recorded;
use crate::error::{Error, InFile};
use crate::source::Bytes;
use crate::{Loader, Reason, Resolver, SourceKind, Warning, WarningKind};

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
    pub(super) origin: Origin,
    /// Its headers are read apart from its symbols, because an address that turns out to be no
    /// module's should cost little.
    binary: OnceBox<Result<LoadedBinary, Reason>>,
    /// What serves if that fails. It may take a download, so it is sought only for a lookup.
    same_build: OnceBox<Result<LoadedBinary, Reason>>,
    known_build_id: Text,
    /// With its load address.
    resolver: OnceBox<(Resolver, u64)>,
    /// It outlives a refresh, so that a failure that only repeats gets no second warning.
    last_error: ArcSwapOption<Error>,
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

    pub(crate) fn recorded(recorded: Recorded) -> Self {
        let (path, address) = (recorded.mapping.path.clone(), recorded.mapping.address);
        Self::with_origin(path, address, Origin::Recorded(Arc::new(recorded)))
    }

    pub(crate) fn in_kernel(
        path: impl Into<PathBuf>,
        address: AddressRange,
        part: KernelPart,
    ) -> Self {
        Self::with_origin(path.into(), address, Origin::Kernel(Arc::new(part)))
    }

    /// What is left of it, once something else is mapped over the rest.
    pub(super) fn narrowed_to(&self, address: AddressRange) -> Self {
        let binary =
            self.binary.get().cloned().map(Box::new).map_or_else(OnceBox::new, OnceBox::with_value);
        Self { binary, ..Self::with_origin(self.path.clone(), address, self.origin.clone()) }
    }

    /// `self`, unless that has failed: then a module like it, whose next lookup tries again.
    pub(crate) fn retried(self: &Arc<Self>) -> Arc<Self> {
        match self.binary.get() {
            Some(Ok(binary)) if binary.held.has_failed() => {}
            Some(Err(Reason::Unreadable(_))) => {}
            _ => return Arc::clone(self),
        }
        let last_error = ArcSwapOption::new(self.last_error.load_full());
        Arc::new(Self {
            last_error,
            ..Self::with_origin(self.path.clone(), self.address, self.origin.clone())
        })
    }

    fn with_origin(path: PathBuf, address: AddressRange, origin: Origin) -> Self {
        let (binary, same_build, resolver, last_error) = Default::default();
        let known_build_id = origin.build_id();
        Self { path, address, origin, binary, same_build, known_build_id, resolver, last_error }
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
        let of_resolver = self.resolver.get().map(|&(_, load_address)| load_address);
        of_resolver.or_else(|| Some(self.binary(None).ok()?.load_address))
    }

    /// Its build id in lower-case hex, if its maps or its record have one, or its binary has one and a
    /// lookup has opened that.
    pub fn build_id(&self) -> Option<&Text> {
        let build_id = match self.resolver().or_else(|| self.shared_resolver()) {
            _ if !self.known_build_id.is_empty() => &self.known_build_id,
            Some(resolver) => &resolver.binary().build_id,
            None => self.binary(None).ok()?.held.segments.build_id(),
        };
        (!build_id.is_empty()).then_some(build_id)
    }

    /// What answers for its binary's own addresses, once a lookup has opened it.
    pub fn resolver(&self) -> Option<&Resolver> {
        self.resolver.get().map(|(resolver, _)| resolver)
    }

    /// Why the last lookup could not read it. After the next maps are taken, a lookup tries again.
    pub fn error(&self) -> Option<Error> {
        let is_sound = self.resolver().is_some_and(|resolver| resolver.error().is_none());
        self.last_error.load().as_deref().filter(|_| !is_sound).cloned()
    }

    /// Finds its binary, reads the headers and takes hold of it, unless that is done or has failed.
    /// Without `binaries`, nothing may be read.
    #[inline]
    pub(crate) fn binary(&self, binaries: Option<&Binaries>) -> Result<&LoadedBinary, Reason> {
        let locate = || match self
            .origin
            .locate(&self.path, binaries.ok_or(Reason::NotYet)?)
            .in_file(&self.path)
        {
            Ok(binary) => Ok(Box::new(binary.ok_or(Reason::OutOfScope))),
            // An agent that goes by perf's records has no refresh that would clear this.
            Err(error) if error.may_pass() => Err(Reason::from(error)),
            Err(error) => Ok(Box::new(Err(Reason::from(error)))),
        };
        self.binary.get_or_try_init(locate)?.as_ref().map_err(Reason::clone)
    }

    /// As [`binary`](Self::binary), but if its own file is not to be had, any copy of its build does.
    fn binary_or_same_build(&self, binaries: Option<&Binaries>) -> Result<&LoadedBinary, Reason> {
        let (why, build) = match (self.binary(binaries), self.origin.known_build()) {
            (Err(Reason::Unreadable(why)), Some(build)) if !why.may_pass() => (why, build),
            (found, _) => return found,
        };
        let locate = || {
            let binaries = binaries.ok_or(Reason::NotYet)?;
            let found = self.origin.locate_same_build(build, &self.path, binaries);
            let may_pass = found.as_ref().is_err_and(Error::may_pass);
            let why = Error::clone(&why).without_path(&self.path);
            let found =
                found.map_err(|error| Error::new(error.kind(), format_args!("{why}; {error}")));
            match found.in_file(&self.path).map_err(Reason::from) {
                Err(reason) if may_pass => Err(reason),
                found => Ok(Box::new(found)),
            }
        };
        self.same_build.get_or_try_init(locate)?.as_ref().map_err(Reason::clone)
    }

    /// Its resolver and its load address. Without `binaries`, nothing may be read.
    #[inline]
    pub(crate) fn open(&self, binaries: Option<&Binaries>) -> Result<&(Resolver, u64), Reason> {
        self.resolver.get_or_try_init(|| {
            let LoadedBinary { held, load_address } = self.binary_or_same_build(binaries)?;
            let resolver = match binaries {
                Some(binaries) => held.resolver(&binaries.loader)?,
                None => held.known_resolver().ok_or(Reason::NotYet)?.clone()?,
            };
            Ok(Box::new((resolver, *load_address)))
        })
    }

    /// Gives a warning, unless the last error was the same.
    #[cold]
    pub(crate) fn report(&self, error: &Arc<Error>, loader: &Loader) {
        let earlier = self.last_error.swap(Some(Arc::clone(error)));
        if earlier.is_none_or(|earlier| {
            !Arc::ptr_eq(&earlier, error) && earlier.to_string() != error.to_string()
        }) {
            let cause = Error::clone(error).without_path(&self.path);
            loader.warn(&Warning::new(WarningKind::UnreadableModule, &self.path, cause));
        }
    }

    /// Its load address and its table. `None` if it is out of scope, or, with a warning, unreadable.
    pub(crate) fn scoped_table(&self, binaries: &Binaries) -> Option<(u64, SymbolTable)> {
        let table = self.binary_or_same_build(Some(binaries)).and_then(
            |LoadedBinary { held, load_address }| {
                let mut table = binaries.loader.table(held.source(&binaries.loader)?)?;
                table.symbols.iter_mut().for_each(|symbol| symbol.load_address = *load_address);
                Ok((*load_address, table))
            },
        );
        if let Err(Reason::Unreadable(error)) = &table {
            self.report(error, &binaries.loader);
        }
        table.ok()
    }

    /// The offset in its file of an address of its binary, which the process had at `load_address`.
    pub(crate) fn file_offset(&self, binary_address: u64, load_address: u64) -> Option<u64> {
        let (Ok(binary), None) = (self.binary(None), self.name_in_kernel()) else {
            return self.offset_by_mappings(binary_address.wrapping_add(load_address));
        };
        let mut segments = binary.held.segments.in_file().peekable();
        if segments.peek().is_none() {
            return self.shared_resolver()?.offset_of_address(binary_address);
        }
        segments.find_map(|segment| segment.offset_of(binary_address))
    }

    pub(crate) fn offset_by_mappings(&self, address: u64) -> Option<u64> {
        self.origin.offset_by_mappings(address)
    }

    /// Its load address, if that takes no file.
    pub(crate) fn known_load_address(&self) -> Option<u64> {
        self.origin.known_build()?.load_address
    }

    /// Whether its maps or its record name its build.
    pub(crate) fn has_known_build(&self) -> bool {
        !self.known_build_id.is_empty()
    }

    /// The id by which its binary can be found elsewhere: its build id, or else that of its content.
    pub(crate) fn id(&self, binaries: &Binaries) -> Result<Option<&Text>, Reason> {
        let held = &self.binary(Some(binaries))?.held;
        Ok(self.build_id().map_or_else(|| held.id().in_file(&self.path), |id| Ok(Some(id)))?)
    }

    pub(crate) fn file(&self, binaries: &Binaries) -> Result<ModuleFile, Reason> {
        let LoadedBinary { held, load_address } = self.binary_or_same_build(Some(binaries))?;
        let source = held.source(&binaries.loader).in_file(&self.path)?;
        if source.kind() != SourceKind::Elf {
            return Err(Error::not_found("only its symbols are left")).in_file(&self.path)?;
        }
        Ok(ModuleFile { bytes: source.bytes()?.clone(), load_address: *load_address })
    }

    /// What the kernel's list calls it, if it is a part of the kernel.
    pub(crate) fn name_in_kernel(&self) -> Option<&[u8]> {
        if let Origin::Kernel(part) = &self.origin { Some(&part.name) } else { None }
    }

    pub(crate) fn is_kernel_part(&self, other: &KernelPart) -> bool {
        matches!(&self.origin, Origin::Kernel(part) if part.is_same_as(other))
    }

    fn shared_resolver(&self) -> Option<&Resolver> {
        self.binary(None).ok()?.held.known_resolver()?.as_ref().ok()
    }

    /// Whether the caller added it. Otherwise it is one of the process's mappings.
    pub(crate) fn is_added(&self) -> bool {
        !matches!(self.origin, Origin::Listed(_) | Origin::Recorded(_))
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
