//! A first answer without waiting for the whole index.

use std::fmt;
use std::path::PathBuf;

use symarc_extract::Carryover;
use symarc_formats::{ErrorKind, Index};
use symarc_model::{Binary, SymbolTable};

use super::binary::warnings_about;
use crate::error::{Error, InFile, Result};
use crate::source::Stamp;
use crate::{Loader, Source, SourceKind, Warning};

/// So many addresses at once touch much of a binary, and more are likely to follow.
const MAX_ADDRESSES: usize = 256;
/// Once the partial indexes have cost this share of reading the whole binary, its index is built.
/// Reading is about half of that work, so the index then has cost half as much again as at the start.
const MAX_SHARE: f64 = 1.0;

/// Reads only as much of a binary as the addresses that are asked need, until a whole index pays.
///
/// A crash report has a few addresses, and should not wait for the index of a large program.
/// Between requests this keeps what it has parsed, and the binary's inflated sections.
///
/// ```
/// use symarc::{Loader, Source};
///
/// let path = std::env::current_exe()?;
/// let main = symarc::open(&path)?.find_function("main")[0].address.low;
///
/// let mut lazy = Loader::new().lazy_index(Source::open(&path)?)?;
/// let index = lazy.index_for(&[main])?;
/// assert_eq!(index.lookup(main).last().map(|frame| frame.function), Some(&b"main"[..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct LazyIndex {
    binary: Binary,
    state: State,
}

enum State {
    Partial(Box<Partial>),
    Whole(Box<Index>),
}

struct Partial {
    loader: Loader,
    source: Source,
    /// The path of the source's file and its state when it was opened, if it has a file.
    opened_as: Option<(PathBuf, Stamp)>,
    /// What the partial indexes have cost, as a share of reading the whole binary.
    spent: f64,
    carryover: Carryover,
    /// Each round meets the same faults again, but the user hears of each once.
    given_warnings: Vec<Warning>,
}

impl Loader {
    /// Like [`index`](Self::index), but it puts off the reading of a binary's DWARF.
    ///
    /// If the loader has a [`cache`](Self::cache), an index that is there or in memory is taken at
    /// once. Otherwise the whole index goes there only when it is built.
    pub fn lazy_index(&self, source: Source) -> Result<LazyIndex, Error> {
        let name = source.name.clone();
        if source.kind() != SourceKind::Elf || !self.is_in_scope(&name).in_file(&name)? {
            return self.index(source).map(LazyIndex::whole);
        }

        self.warn_of_each(&source.warnings);
        let (binary, ready) = self.with_extractor(&source, &self.options, |extractor, root| {
            // A key takes time to make, and without a cache it would seldom find anything.
            let ready = match self.store.cache() {
                Some(_) => self.store.ready_index(&self.request_for(&source, &extractor, root)?)?,
                None => None,
            };
            Ok((extractor.binary().clone(), ready))
        })?;
        if let Some((index, warnings)) = ready {
            self.warn_of_each(&warnings);
            return Ok(LazyIndex { binary, ..LazyIndex::whole(index) });
        }
        let path = source.location.clone().unwrap_or(name);
        let opened_as = Stamp::at(&path).map(|stamp| (path, stamp));
        let partial = Partial {
            loader: self.clone(),
            source,
            opened_as,
            spent: 0.0,
            carryover: Carryover::default(),
            given_warnings: Vec::new(),
        };
        Ok(LazyIndex { binary, state: State::Partial(Box::new(partial)) })
    }
}

impl LazyIndex {
    fn whole(index: Index) -> Self {
        Self { binary: index.binary().clone(), state: State::Whole(Box::new(index)) }
    }

    /// The binary that it describes.
    pub fn binary(&self) -> &Binary {
        &self.binary
    }

    /// An index that answers at `addresses` just as the whole one does. Ask it nothing else, since
    /// it may know no other function.
    ///
    /// Until the whole index is built, this reads the binary, and fails if that has been rewritten.
    pub fn index_for(&mut self, addresses: &[u64]) -> Result<Index, Error> {
        let partial = match &mut self.state {
            State::Whole(index) => return Ok(Index::clone(index)),
            State::Partial(_) if addresses.is_empty() => {
                let mut nothing = SymbolTable::default();
                nothing.binary = self.binary.clone();
                return Ok(Index::build(&nothing)?);
            }
            State::Partial(partial) => partial,
        };
        let name = partial.source.name.clone();
        let (index, is_whole) = partial.read(addresses).in_file(&name)?;
        if is_whole {
            self.state = State::Whole(Box::new(index.clone()));
        }
        Ok(index)
    }
}

impl Partial {
    /// Also says whether the index is the whole one.
    fn read(&mut self, addresses: &[u64]) -> Result<(Index, bool)> {
        if let Some((path, opened)) = &self.opened_as
            && Stamp::at(path).is_some_and(|now| now.is_rewrite_of(*opened))
        {
            return Err(Error::new(ErrorKind::Malformed, "it was rewritten while it was in use"));
        }

        if addresses.len() <= MAX_ADDRESSES
            && self.spent < MAX_SHARE
            && let Some(index) = self.read_around(addresses)?
        {
            return Ok((index, false));
        }
        // That memory is better given back before the whole index takes its own.
        self.carryover = Carryover::default();
        let (index, warnings) = self.loader.stored_index_and_warnings(&self.source)?;
        self.warn_of_new(warnings);
        Ok((index, true))
    }

    /// `None` if these addresses need the whole index.
    fn read_around(&mut self, addresses: &[u64]) -> Result<Option<Index>> {
        let Self { loader, source, carryover, .. } = self;
        let symbols = loader.with_extractor(source, &loader.options, |extractor, _| {
            Ok(extractor.read_around(addresses, carryover, &loader.progress_of(source.name()))?)
        })?;
        let Some(symbols) = symbols else { return Ok(None) };
        self.warn_of_new(warnings_about(self.source.name(), symbols.warnings()));
        self.spent += symbols.share_of_the_whole().unwrap_or(1.0);
        Ok(Some(Index::from_source(symbols)?))
    }

    fn warn_of_new(&mut self, warnings: Vec<Warning>) {
        for warning in warnings {
            if !self.given_warnings.contains(&warning) {
                self.loader.warn(&warning);
                self.given_warnings.push(warning);
            }
        }
    }
}

impl fmt::Debug for LazyIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_whole = matches!(self.state, State::Whole(_));
        f.debug_struct("LazyIndex")
            .field("binary", &self.binary)
            .field("is_whole", &is_whole)
            .finish()
    }
}
