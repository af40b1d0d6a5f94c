//! Lets a symbol file answer for a binary that has no debug information, or that is not there at all.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use symarc_extract::{Extractor, Identity};
use symarc_formats::{ErrorKind, Index};
use symarc_model::stream::WithProvenance;
use symarc_model::{AddressMultirange, Addressing, Binary, Symbol, SymbolTable, printable};

use crate::check::is_shifted;
use crate::error::{Error, InFile, Result, path_bytes};
use crate::source::{Root, open_regular_file};
use crate::symbol_store::{is_of_build, paths_in};
use crate::{Loader, Resolver, Source, SourceKind, Warning, WarningKind};

/// A path where a symbol file may lie.
#[derive(Clone)]
struct Candidate {
    root: Root,
    path: PathBuf,
}

/// A binary without debug information.
struct Stripped {
    extractor: Extractor,
    identity: Identity,
    build_id: Vec<u8>,
}

impl Loader {
    /// Of this build's symbol files in the debug folders, the first that has lines, or else the first.
    /// `pass_over` hears of those that cannot be used.
    pub(super) fn symbol_file_by_build_id(
        &self,
        build_id: &[u8],
        mut pass_over: impl FnMut(&Path, Error),
    ) -> Option<Source> {
        let quiet = self.clone().on_warning(|_| {});
        let is_usable = |candidate: &Candidate| {
            let check = || require_build(&quiet.binary_of(candidate.open()?)?, build_id);
            check().map_err(|error| pass_over(&candidate.path, error)).is_ok()
        };
        let mut usable = self.candidates(&Root::Host, build_id, b"").filter(is_usable).peekable();
        let first = usable.next()?;
        // To look for lines reads the whole file, so that is done only where there is a choice.
        if usable.peek().is_none() {
            return first.open().ok();
        }
        let with_lines = std::iter::once(first.clone()).chain(usable).find(|candidate| {
            candidate.open().and_then(|file| quiet.index(file)).is_ok_and(|it| has_lines(&it))
        });
        with_lines.unwrap_or(first).open().ok()
    }

    /// A resolver that has a symbol file's answers, if one of the binary's build lies beside it or in a
    /// debug folder: the first that has lines, or else the first. Otherwise the `extractor` comes back.
    pub(super) fn resolver_with_symbol_file(
        &self,
        source: &Source,
        extractor: Extractor,
    ) -> Result<Resolver, Box<Extractor>> {
        let binary = &extractor.provenance().binary;
        // The hash that stands in for a missing build id does not tell all builds apart.
        let build_id = hex::decode(&*binary.build_id).unwrap_or_default();
        if build_id.is_empty() || extractor.has_debug_info() || !extractor.has_windows() {
            return Err(extractor.into());
        }
        let name = binary.module_id().name;
        let in_stores = self.candidates(&source.root, &build_id, &name);
        let mut candidates = beside(source).into_iter().chain(in_stores).peekable();
        let Some(Ok(identity)) = candidates.peek().map(|_| source.elf_identity()) else {
            return Err(extractor.into());
        };

        let stripped = Stripped { extractor, identity, build_id: build_id.clone() };
        let mut best = None;
        for candidate in candidates {
            let index = match self.index_with(&candidate, &stripped) {
                Ok(index) => index,
                Err(error) => {
                    let path = printable(path_bytes(&candidate.path));
                    let message =
                        format!("passed over {path}: {}", error.without_path(&candidate.path));
                    self.warn(&Warning::new(WarningKind::MissingFile, source.name(), message));
                    continue;
                }
            };
            if has_lines(&index) {
                best = Some((candidate, index));
                break;
            }
            best.get_or_insert((candidate, index));
        }
        let Some((candidate, index)) = best else { return Err(stripped.extractor.into()) };
        let stripped = Arc::new(stripped);
        let read_again = move |loader: &Loader| loader.index_with(&candidate, &stripped);
        Ok(self.resolver_of(source.name(), index, read_again))
    }

    /// Under a process's `root` first, and then on the host.
    fn candidates<'a>(
        &'a self,
        root: &'a Root,
        build_id: &'a [u8],
        name: &'a [u8],
    ) -> impl Iterator<Item = Candidate> + use<'a> {
        let roots = std::iter::once(root).chain(root.path().map(|_| &Root::Host));
        roots.flat_map(move |root| {
            let stores = self.options.debug_dirs().iter();
            let paths = stores.flat_map(move |store| paths_in(root, store, build_id, name));
            paths.map(|path| Candidate { root: root.clone(), path })
        })
    }

    fn index_with(&self, candidate: &Candidate, binary: &Stripped) -> Result<Index> {
        // The binary knows its base better than the caller.
        let loader = Self { supplied: Default::default(), ..self.clone() };
        let source = candidate.open()?;
        let mut table = if source.kind() == SourceKind::Index {
            let index = loader.index_to_stream(source)?;
            require_build(index.binary(), &binary.build_id)?;
            // Only one that was made of the whole binary has its segments, and so lacks nothing.
            if index.segments() == binary.extractor.provenance().segments && has_lines(&index) {
                return Ok(index);
            }
            SymbolTable::from_source(&index)
        } else {
            let table = loader.unfiltered(source)?.into_table();
            require_build(&table.binary, &binary.build_id)?;
            SymbolTable::from_source(&table)
        };
        if table.binary.addressing == Addressing::Relative {
            table.set_base_address(binary.identity.base_address);
        }
        if is_shifted(&table, &binary.identity) == Some(true) {
            return Err(Error::new(ErrorKind::Malformed, "its addresses are shifted"));
        }
        add_own_symbols(&mut table, binary.extractor.read(&|_, _| {})?.table()?);
        let provenance = binary.extractor.provenance().clone();
        Ok(Index::from_source(WithProvenance::new(&table, provenance))?)
    }
}

impl Candidate {
    fn open(&self) -> Result<Source> {
        let file = self.root.reach(&self.path).and_then(|path| open_regular_file(&path));
        Source::from_open_file(&self.path, file?).in_file(&self.path)
    }
}

/// As LLVM does, `app.gsym` for `app`.
fn beside(binary: &Source) -> Vec<Candidate> {
    let path = binary.location.as_deref().unwrap_or(binary.name());
    let paths =
        binary.root.chain_of_links(path).into_iter().map(|it| it.with_added_extension("gsym"));
    let existing = paths.filter(|path| binary.root.reach(path).is_ok_and(|path| path.exists()));
    existing.map(|path| Candidate { root: binary.root.clone(), path }).collect()
}

fn require_build(binary: &Binary, build_id: &[u8]) -> Result<()> {
    let message = match is_of_build(binary, build_id) {
        true => return Ok(()),
        false if binary.build_id.is_empty() => "it has no build id",
        false => "it belongs to another build",
    };
    Err(Error::new(ErrorKind::Unrecognized, message))
}

fn has_lines(index: &Index) -> bool {
    index.symbols().any(|symbol| symbol.line != 0)
}

/// Other tools' files have no variables, and guess the sizes of what has no lines. So the binary's own
/// symbols count wherever the file has no lines.
fn add_own_symbols(file: &mut SymbolTable, own: SymbolTable) {
    let has_lines =
        |symbol: &Symbol| symbol.line != 0 || symbol.rows.iter().any(|row| row.line != 0);
    let mut with_lines = AddressMultirange::default();
    for symbol in file.iter().filter(|symbol| has_lines(symbol)) {
        with_lines.insert_range(symbol.address);
    }
    let own = Vec::from_iter(own.into_iter().filter(|it| !with_lines.contains(it.address.low)));
    let starts = foldhash::HashSet::from_iter(own.iter().map(|symbol| symbol.address.low));
    file.symbols.retain(|symbol| has_lines(symbol) || !starts.contains(&symbol.address.low));
    file.extend(own);
}
