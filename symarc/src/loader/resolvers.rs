//! The resolvers of many binaries, for requests that name one each.

use std::path::PathBuf;

use foldhash::HashMap;

use crate::{Error, Loader, Resolver};

/// Past this many, all are closed. The loader still has what was read of them, within its budget.
const MAX_OPEN: usize = 4096;
/// So they are once this many archives and indexes, which are held whole, are together past the budget.
const MAX_WHOLE: usize = 8;

/// How a request names its binary.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum BinaryName {
    /// Anything that [`Loader::open`] takes.
    Path(PathBuf),
    /// As [`Loader::lazy_index_by_build_id`] takes it.
    BuildId(Vec<u8>),
}

/// Looks for each binary and its debug files only once, however many requests name it.
///
/// ```no_run
/// use symarc::{BinaryName, Loader, Resolvers};
///
/// let mut resolvers = Resolvers::new(Loader::new());
/// for (build_id, file_offset) in [(vec![0x93, 0xac, 0x61], 0x98930)] {
///     let resolver = resolvers.get(&BinaryName::BuildId(build_id), |error| eprintln!("{error}"))?;
///     println!("{:?}", resolver.address_at_offset(file_offset).map(|address| resolver.lookup(address)));
/// }
/// # Ok::<(), symarc::Error>(())
/// ```
#[derive(Debug)]
pub struct Resolvers {
    loader: Loader,
    open: HashMap<BinaryName, Result<Resolver, Error>>,
}

impl Resolvers {
    /// None is open yet.
    pub fn new(loader: Loader) -> Self {
        Self { loader, open: HashMap::default() }
    }

    /// The resolver of a binary. A failure, also of a lookup since, is remembered, and `report` gets
    /// it only the first time.
    pub fn get(
        &mut self,
        name: &BinaryName,
        report: impl FnOnce(&Error),
    ) -> Result<Resolver, Error> {
        let opened = match (self.open.get(name), name) {
            (Some(Ok(resolver)), _) if let Some(error) = resolver.error() => Err(error.clone()),
            (Some(known), _) => return known.clone(),
            (None, BinaryName::Path(path)) => {
                self.loader.open(path).and_then(|source| self.loader.lazy_index(source))
            }
            (None, BinaryName::BuildId(build_id)) => self.loader.lazy_index_by_build_id(build_id),
        };
        let is_whole = opened.as_ref().is_ok_and(|new| new.size_outside_budget().is_some());
        if self.open.len() >= MAX_OPEN || is_whole && self.has_too_many_whole() {
            self.open.clear();
        }
        self.open.insert(name.clone(), opened.clone());
        opened.inspect_err(report)
    }

    /// Those that are open.
    pub fn iter(&self) -> impl Iterator<Item = &Resolver> {
        self.open.values().flatten()
    }

    fn has_too_many_whole(&self) -> bool {
        let sizes = Vec::from_iter(self.iter().filter_map(Resolver::size_outside_budget));
        sizes.len() >= MAX_WHOLE && sizes.iter().sum::<usize>() > self.loader.store.budget.limit
    }
}
