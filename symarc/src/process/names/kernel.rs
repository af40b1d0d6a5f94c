//! The running kernel's symbols, from `/proc/kallsyms`.
//!
//! The kernel's own symbols stay where they are until the machine restarts. Those of its modules and
//! BPF programs come and go, and nothing says when. So an address outside the kernel's own symbols
//! is only answered from a list that is fresh.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use symarc_formats::{ErrorKind, Index};
use symarc_interop::Caveat;
use symarc_model::AddressRange;
use twox_hash::XxHash3_128;

use crate::error::{Error, InFile, Result};
use crate::process::{Module, Reason};
use crate::store::{Inherit, PerProcess};
use crate::{Loader, Warning, WarningKind};

const LIST: &str = "/proc/kallsyms";
/// As perf calls it.
const MODULE_NAME: &str = "[kernel.kallsyms]";
/// A 64-bit kernel has the upper half of every process's addresses.
const ADDRESSES: AddressRange = AddressRange { low: 1 << 63, high: u64::MAX };
/// Reading the list takes the kernel some 60 ms, so this keeps that under a percent of a core.
const MAX_AGE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(in crate::process) struct Kernel(PerProcess<Latest>);

#[derive(Default)]
struct Latest(Option<Reading>);

struct Reading {
    at: Instant,
    /// Of the list's text, if that could be read.
    hash: Option<u128>,
    module: Result<Arc<Module>, Reason>,
}

impl Kernel {
    pub(in crate::process) fn is(module: &Module) -> bool {
        module.address() == ADDRESSES
    }

    /// The kernel as a module, if one of its symbols holds `address`.
    pub(in crate::process) fn module_at(
        &self,
        address: u64,
        loader: &Loader,
    ) -> Result<Arc<Module>, Reason> {
        if address < ADDRESSES.low {
            return Err(Reason::NoModule);
        }
        let mut latest = self.0.lock();
        let earlier = latest.0.take();
        let was_unreadable = earlier.as_ref().is_some_and(Reading::is_unreadable);
        let reading = match earlier {
            Some(earlier) if earlier.is_good_for(address) => earlier,
            earlier => Reading::new(earlier, loader),
        };
        let module = latest.0.insert(reading).module.clone();
        drop(latest);

        if let Err(Reason::Unreadable(error)) = &module
            && !was_unreadable
        {
            let cause = Error::clone(error).without_path(LIST.as_ref());
            loader.warn(&Warning::new(WarningKind::HiddenKernel, LIST.as_ref(), cause));
        }
        let module = module?;
        let has_symbol = module.index().is_some_and(|index| index.lookup(address).next().is_some());
        if has_symbol { Ok(module) } else { Err(Reason::NoModule) }
    }
}

impl Reading {
    fn new(earlier: Option<Self>, loader: &Loader) -> Self {
        let unreadable = |error| Reason::Unreadable(Arc::new(error));
        let (hash, module) = match read_list(loader) {
            Ok(None) => (None, Err(Reason::OutOfScope)),
            Err(error) => (None, Err(unreadable(error))),
            Ok(Some(text)) => {
                let hash = Some(XxHash3_128::oneshot(&text));
                match earlier {
                    Some(earlier) if earlier.hash == hash => (hash, earlier.module),
                    _ => (hash, module_of(&text).in_file(LIST.as_ref()).map_err(unreadable)),
                }
            }
        };
        Self { at: Instant::now(), hash, module }
    }

    fn is_unreadable(&self) -> bool {
        matches!(self.module, Err(Reason::Unreadable(_)))
    }

    fn is_good_for(&self, address: u64) -> bool {
        if self.at.elapsed() < MAX_AGE {
            return true;
        }
        // A symbol's file is its module, and the kernel's own have none.
        let Ok(module) = &self.module else { return false };
        let symbol = module.index().and_then(|index| index.symbol_at(address));
        symbol.is_some_and(|symbol| symbol.file.is_empty())
    }
}

/// `None` if the kernel is outside the binary scope.
fn read_list(loader: &Loader) -> Result<Option<Vec<u8>>> {
    if !loader.is_in_scope(Path::new(MODULE_NAME))? {
        return Ok(None);
    }
    std::fs::read(LIST).map(Some).in_file(LIST.as_ref())
}

fn module_of(list: &[u8]) -> Result<Arc<Module>> {
    let symbols = symarc_interop::read_name_list(list)?;
    if symbols.caveats().contains(&Caveat::HiddenAddresses) {
        let kind = ErrorKind::Io(io::ErrorKind::PermissionDenied);
        return Err(Error::new(kind, Caveat::HiddenAddresses));
    }
    let index = Index::from_source(symbols)?;
    Ok(Arc::new(Module::of_index(MODULE_NAME.as_ref(), ADDRESSES, index)))
}

impl Inherit for Latest {}
