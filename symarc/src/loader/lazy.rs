//! A first answer without waiting for the whole index.

use std::fmt;
use std::path::PathBuf;

use symarc_formats::{ErrorKind, Index};
use symarc_model::{Binary, SymbolTable};

use super::binary::warnings_about;
use super::heap;
use crate::error::{Error, InFile, Result};
use crate::source::Stamp;
use crate::{Loader, Source, SourceKind, Warning};

/// So many addresses at once touch much of a binary, and more are likely to follow.
const MAX_ADDRESSES: usize = 256;
/// Once the partial indexes have cost this share of the whole one, that is built. The whole then
/// has cost about half as much again as it would have at the start.
const MAX_SHARE: f64 = 0.5;
/// Each partial index reads the symbol table and the root of every unit again.
const MIN_SHARE_PER_ROUND: f64 = 0.1;

/// Reads only as much of a binary as the addresses that are asked need, until a whole index pays.
///
/// A crash report has a few addresses, and should not wait for the index of a large program.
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
    /// What the partial indexes have cost, as a share of the whole one.
    spent: f64,
    /// Each round meets the same faults again, but the user hears of each once.
    given_warnings: Vec<Warning>,
}

impl Loader {
    /// Like [`index`](Self::index), but it puts off the reading of a binary's DWARF.
    ///
    /// A loader that has a [`cache`](Self::cache) gets the whole index at once, and so fills the
    /// cache for the next time.
    pub fn lazy_index(&self, source: Source) -> Result<LazyIndex, Error> {
        let name = source.name.clone();
        let is_lazy = source.kind() == SourceKind::Elf
            && self.store.cache().is_none()
            && self.is_in_scope(&name).in_file(&name)?;
        if !is_lazy {
            let index = self.index(source)?;
            return Ok(LazyIndex {
                binary: index.binary().clone(),
                state: State::Whole(Box::new(index)),
            });
        }

        self.warn_of_each(&source.warnings);
        let binary = self.with_extractor(&source, &self.options, |extractor, _| {
            Ok(extractor.binary().clone())
        })?;
        let path = source.location.clone().unwrap_or(name);
        let opened_as = Stamp::at(&path).map(|stamp| (path, stamp));
        let partial = Partial {
            loader: self.clone(),
            source,
            opened_as,
            spent: 0.0,
            given_warnings: Vec::new(),
        };
        Ok(LazyIndex { binary, state: State::Partial(Box::new(partial)) })
    }
}

impl LazyIndex {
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
            heap::trim_after(&index);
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

        let (name, loader) = (self.source.name(), &self.loader);
        let progress = loader.progress_of(name);
        let symbols = loader.with_extractor(&self.source, &loader.options, |extractor, _| {
            if addresses.len() <= MAX_ADDRESSES && self.spent < MAX_SHARE {
                Ok(extractor.read_around(addresses, &progress)?)
            } else {
                Ok(extractor.read(&progress)?)
            }
        })?;

        for warning in warnings_about(name, symbols.warnings()) {
            if !self.given_warnings.contains(&warning) {
                self.loader.warn(&warning);
                self.given_warnings.push(warning);
            }
        }
        let share = symbols.share_of_the_whole();
        self.spent += share.unwrap_or(1.0).max(MIN_SHARE_PER_ROUND);
        Ok((Index::from_source(symbols)?, share.is_none()))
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
