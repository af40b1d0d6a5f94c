//! The binaries that requests name, each opened once.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::rc::Rc;

use foldhash::HashMap;
use symarc::{
    Cache, Error, ExtractOptions, Frame, Index, IndexedSymbol, LazyIndex, Loader, Source,
    WarningKind,
};

use crate::terminal;

/// Past this many, all are closed. The loader still has the indexes that were used last.
const MAX_OPEN: usize = 256;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum ModuleName {
    Path(PathBuf),
    BuildId(Vec<u8>),
}

pub(super) struct Modules {
    loader: Loader,
    /// A failure is kept too, so that it is reported once.
    open: HashMap<ModuleName, Result<OpenModule, Error>>,
}

struct OpenModule {
    index: LazyIndex,
    origin: Rc<Origin>,
}

/// What it takes to read a binary again, for a request that names a symbol.
struct Origin {
    name: ModuleName,
    loader: Loader,
    whole_index: OnceCell<Option<Index>>,
}

/// A binary, as far as some addresses need it.
pub(super) struct Prepared {
    index: Index,
    origin: Rc<Origin>,
}

/// What lies at an address.
pub(super) struct Code<'a> {
    pub(super) symbol: IndexedSymbol<'a>,
    /// Innermost first, and at least one.
    pub(super) frames: Vec<Frame<'a>>,
}

impl Modules {
    pub(super) fn new(options: ExtractOptions, may_ask_servers: bool) -> Self {
        // Standard error is the client's, and the real tools are silent on code with no lines.
        let warn = |warning: &symarc::Warning| {
            if warning.kind() != WarningKind::NoDebugInfo {
                terminal::say("symarc: warning", warning);
            }
        };
        let mut loader = Loader::new().extract_options(options).map_indexes(false);
        if let Ok(cache) = Cache::for_user() {
            loader = loader.cache(cache);
        }
        Self {
            loader: loader.debuginfod(may_ask_servers).on_warning(warn),
            open: HashMap::default(),
        }
    }

    /// Reads as much of a binary as `addresses` need. A failure is reported the first time.
    pub(super) fn prepare(
        &mut self,
        name: &ModuleName,
        addresses: &[u64],
    ) -> Result<Prepared, Error> {
        if self.open.len() >= MAX_OPEN && !self.open.contains_key(name) {
            self.open.clear();
        }
        let report = |error: &Error| terminal::say("symarc: error", error);
        let module = self.open.entry(name.clone());
        let module =
            module.or_insert_with(|| OpenModule::new(name, &self.loader).inspect_err(report));

        let open = module.as_mut().map_err(|error| error.clone())?;
        match open.index.index_for(addresses) {
            Ok(index) => Ok(Prepared { index, origin: Rc::clone(&open.origin) }),
            Err(error) => {
                report(&error);
                *module = Err(error.clone());
                Err(error)
            }
        }
    }
}

impl OpenModule {
    fn new(name: &ModuleName, loader: &Loader) -> Result<Self, Error> {
        let origin =
            Origin { name: name.clone(), loader: loader.clone(), whole_index: OnceCell::new() };
        Ok(Self { index: loader.lazy_index(origin.source()?)?, origin: Rc::new(origin) })
    }
}

impl Origin {
    fn source(&self) -> Result<Source, Error> {
        match &self.name {
            ModuleName::Path(path) => Source::open(path),
            ModuleName::BuildId(build_id) => self.loader.source_by_build_id(build_id),
        }
    }
}

impl Prepared {
    pub(super) fn architecture(&self) -> &[u8] {
        &self.index.binary().architecture
    }

    /// What lies at one of the addresses that it was prepared for.
    pub(super) fn at(&self, address: u64) -> Option<Code<'_>> {
        let index = self.origin.whole_index.get().and_then(Option::as_ref).unwrap_or(&self.index);
        let frames = Vec::from_iter(index.lookup(address));
        Some(Code { symbol: index.symbol_at(address).filter(|_| !frames.is_empty())?, frames })
    }

    /// The symbols with this name. That takes the whole index, so [`at`](Self::at) then knows any address.
    pub(super) fn symbols_named<'a>(
        &'a self,
        name: &'a [u8],
    ) -> impl Iterator<Item = IndexedSymbol<'a>> {
        let Origin { whole_index, loader, .. } = &*self.origin;
        let read = || loader.index(self.origin.source().ok()?).ok();
        // perf ends each request with a comma, which must not cost an index.
        let may_be_name =
            name.first().is_some_and(|&byte| byte.is_ascii_alphabetic() || byte == b'_');
        let index = may_be_name.then(|| whole_index.get_or_init(read).as_ref()).flatten();
        index.into_iter().flat_map(Index::symbols).filter(move |symbol| symbol.function == name)
    }
}
