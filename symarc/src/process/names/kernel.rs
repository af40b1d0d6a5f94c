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
use crate::per_process::PerProcess;
use crate::process::module::Module;
use crate::{Loader, Reason, Resolver, Warning, WarningKind};

const LIST: &str = "/proc/kallsyms";
/// As perf calls it.
const MODULE_NAME: &str = "[kernel.kallsyms]";
/// A 64-bit kernel has the upper half of every process's addresses.
const ADDRESSES: AddressRange = AddressRange { low: 1 << 63, high: u64::MAX };
/// Reading the list takes the kernel some 60 ms, so this keeps that under a percent of a core.
const MAX_AGE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct Kernel(PerProcess<Option<Reading>>);

struct Reading {
    at: Instant,
    /// Of the list's text, if that could be read.
    hash: Option<u128>,
    module: Result<Arc<Module>, Reason>,
}

impl Kernel {
    /// The kernel as a module, if one of its symbols holds `address`. Without a `loader`, nothing may be read.
    pub(crate) fn module_at(
        &self,
        address: u64,
        loader: Option<&Loader>,
    ) -> Result<Arc<Module>, Reason> {
        if address < ADDRESSES.low {
            return Err(Reason::NoModule);
        }
        let Some(loader) = loader else {
            let latest = self.0.try_lock().ok_or(Reason::NotYet)?;
            return latest
                .as_ref()
                .filter(|reading| reading.is_good_for(address))
                .ok_or(Reason::NotYet)?
                .module_at(address);
        };
        let mut latest = self.0.lock();
        let was_unreadable = latest
            .as_ref()
            .is_some_and(|earlier| matches!(earlier.module, Err(Reason::Unreadable(_))));
        let reading = match latest.take() {
            Some(earlier) if earlier.is_good_for(address) => earlier,
            earlier => Reading::new(earlier, loader),
        };
        let module = latest.insert(reading).module_at(address);
        drop(latest);

        if let Err(Reason::Unreadable(error)) = &module
            && !was_unreadable
        {
            let cause = Error::clone(error).without_path(LIST.as_ref());
            loader.warn(&Warning::new(WarningKind::HiddenKernel, LIST.as_ref(), cause));
        }
        module
    }
}

impl Reading {
    fn new(earlier: Option<Self>, loader: &Loader) -> Self {
        let (hash, module) = match read_list(loader) {
            Ok(None) => (None, Err(Reason::OutOfScope)),
            Err(error) => (None, Err(error.into())),
            Ok(Some(text)) => {
                let hash = Some(XxHash3_128::oneshot(&text));
                match earlier {
                    Some(earlier) if earlier.hash == hash => (hash, earlier.module),
                    _ => (hash, module_of(&text).in_file(LIST.as_ref()).map_err(Reason::from)),
                }
            }
        };
        Self { at: Instant::now(), hash, module }
    }

    fn is_good_for(&self, address: u64) -> bool {
        if self.at.elapsed() < MAX_AGE {
            return true;
        }
        // A symbol's file is its module, and the kernel's own have none.
        let Ok(module) = &self.module else { return false };
        let answer = module.resolver().map(|resolver| resolver.try_lookup(address));
        answer.is_some_and(|answer| answer.symbol().is_some_and(|symbol| symbol.file.is_empty()))
    }

    fn module_at(&self, address: u64) -> Result<Arc<Module>, Reason> {
        let module = self.module.clone()?;
        let has_symbol = module
            .resolver()
            .is_some_and(|resolver| resolver.try_lookup(address).reason().is_none());
        if has_symbol { Ok(module) } else { Err(Reason::NoModule) }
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
    let resolver = Resolver::of_kept_index(MODULE_NAME.into(), Index::from_source(symbols)?);
    Ok(Arc::new(Module::of_resolver(MODULE_NAME.as_ref(), ADDRESSES, resolver)))
}
