//! The binaries that requests name, each opened once.

use std::cell::OnceCell;
use std::sync::Mutex;

use foldhash::{HashMap, HashSet};
use symarc::{
    Answer, BinaryName, Cache, Error, ExtractOptions, Frame, Index, IndexedSymbol, Loader,
    Resolver, Resolvers, WarningKind,
};

use crate::terminal;

pub(super) struct Modules {
    loader: Loader,
    resolvers: Resolvers,
}

/// A binary, as far as some addresses need it.
pub(super) struct Prepared {
    resolver: Resolver,
    answers: HashMap<u64, Answer>,
    /// For a request that names a symbol.
    whole_index: OnceCell<Option<Index>>,
}

/// What lies at an address.
pub(super) struct Code<'a> {
    pub(super) symbol: IndexedSymbol<'a>,
    /// Innermost first, and at least one.
    pub(super) frames: Vec<Frame<'a>>,
}

pub(super) fn loader(options: ExtractOptions, budget: usize, may_ask_servers: bool) -> Loader {
    // Standard error is the client's, and the real tools are silent on code with no lines. A binary
    // that is read in two ways has the same faults in both.
    let said = Mutex::new(HashSet::default());
    let warn = move |warning: &symarc::Warning| {
        let is_new = || said.lock().is_ok_and(|mut said| said.insert(warning.to_string()));
        if warning.kind() != WarningKind::NoDebugInfo && is_new() {
            terminal::say("symarc: warning", warning);
        }
    };
    let mut loader = Loader::new().extract_options(options).memory_budget(budget);
    if let Ok(cache) = Cache::for_user() {
        loader = loader.cache(cache);
    }
    loader.debuginfod(may_ask_servers).on_warning(warn)
}

impl Modules {
    pub(super) fn new(options: ExtractOptions, budget: usize, may_ask_servers: bool) -> Self {
        Self::of(loader(options, budget, may_ask_servers))
    }

    /// The same binaries, read with other options. Both share one budget.
    pub(super) fn with_options(&self, options: ExtractOptions) -> Self {
        Self::of(self.loader.clone().extract_options(options))
    }

    fn of(loader: Loader) -> Self {
        Self { resolvers: Resolvers::new(loader.clone()), loader }
    }

    /// Reads as much of a binary as `addresses` need. A failure is reported the first time.
    pub(super) fn prepare(
        &mut self,
        name: &BinaryName,
        addresses: &[u64],
    ) -> Result<Prepared, Error> {
        let report = |error: &Error| terminal::say("symarc: error", error);
        let answers = self.resolvers.get(name, report)?.lookup_all(addresses);
        let answers =
            HashMap::from_iter(answers.into_iter().map(|answer| (answer.address(), answer)));
        // Those lookups may have failed.
        Ok(Prepared {
            resolver: self.resolvers.get(name, report)?,
            answers,
            whole_index: OnceCell::new(),
        })
    }
}

impl Prepared {
    pub(super) fn architecture(&self) -> &[u8] {
        &self.resolver.binary().architecture
    }

    /// What lies at any address, which takes the whole index.
    pub(super) fn anywhere(&self, address: u64) -> Option<Code<'_>> {
        self.whole_index.get_or_init(|| self.resolver.index().ok());
        self.at(address)
    }

    /// What lies at one of the addresses that it was prepared for.
    pub(super) fn at(&self, address: u64) -> Option<Code<'_>> {
        let (frames, symbol) = match self.whole_index.get() {
            Some(Some(index)) => (index.lookup(address), index.symbol_at(address)?),
            _ => self
                .answers
                .get(&address)
                .and_then(|answer| Some((answer.frames(), answer.symbol()?)))?,
        };
        let frames = Vec::from_iter(frames);
        (!frames.is_empty()).then_some(Code { symbol, frames })
    }

    /// The symbols with this name. That takes the whole index, so [`at`](Self::at) then knows any address.
    pub(super) fn symbols_named<'a>(
        &'a self,
        name: &'a [u8],
    ) -> impl Iterator<Item = IndexedSymbol<'a>> {
        // perf ends each request with a comma, which must not cost an index.
        let may_be_name =
            name.first().is_some_and(|&byte| byte.is_ascii_alphabetic() || byte == b'_');
        let index = may_be_name
            .then(|| self.whole_index.get_or_init(|| self.resolver.index().ok()).as_ref());
        index.flatten().into_iter().flat_map(move |index| index.symbols_named(name))
    }
}
