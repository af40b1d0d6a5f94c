//! The kernel that this machine runs, as `/proc` and `/sys` show it.
//!
//! The image stays where it is until the machine restarts. Modules and BPF programs come and go, and
//! nothing says when. So an address outside the image is only answered from a list that is fresh.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use symarc_extract::build_id_in_notes;
use symarc_model::AddressRange;
use twox_hash::XxHash3_128;

use super::layout::{IMAGE_NAME, Layout, PlacedList};
use super::module_line::parse_module;
use crate::error::{Error, InFile, Result};
use crate::loader::{KernelList, RUNNING_LIST, running_kernel_id};
use crate::per_process::PerProcess;
use crate::process::module::{KernelPart, Module, ModuleList};
use crate::{Loader, Reason, Warning, WarningKind};

/// Reading the list takes the kernel some 60 ms, so this keeps that under a percent of a core.
const MAX_AGE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct RunningKernel(PerProcess<Option<Reading>>);

struct Reading {
    at: Instant,
    /// Of the list's text, if that could be read.
    hash: Option<u128>,
    layout: Result<Arc<Layout>, Reason>,
}

impl RunningKernel {
    pub(super) fn layout(
        &self,
        address: u64,
        loader: Option<&Loader>,
    ) -> Result<Arc<Layout>, Reason> {
        let Some(loader) = loader else {
            let latest = self.0.try_lock().ok_or(Reason::NotYet)?;
            let good = latest.as_ref().filter(|reading| reading.is_good_for(address));
            return good.ok_or(Reason::NotYet)?.layout.clone();
        };
        let mut latest = self.0.lock();
        let was_unreadable = latest
            .as_ref()
            .is_some_and(|earlier| matches!(earlier.layout, Err(Reason::Unreadable(_))));
        let reading = match latest.take() {
            Some(earlier) if earlier.is_good_for(address) => earlier,
            earlier => Reading::new(earlier, loader),
        };
        let layout = latest.insert(reading).layout.clone();
        drop(latest);

        if let Err(Reason::Unreadable(error)) = &layout
            && !was_unreadable
        {
            let cause = Error::clone(error).without_path(RUNNING_LIST.as_ref());
            loader.warn(&Warning::new(WarningKind::HiddenKernel, RUNNING_LIST.as_ref(), cause));
        }
        layout
    }
}

impl Reading {
    fn new(earlier: Option<Self>, loader: &Loader) -> Self {
        let (hash, layout) = match read_list(loader) {
            Ok(None) => (None, Err(Reason::OutOfScope)),
            Err(error) => (None, Err(error.into())),
            Ok(Some(text)) => {
                let hash = Some(XxHash3_128::oneshot(&text));
                match earlier {
                    Some(earlier) if earlier.hash == hash => (hash, earlier.layout),
                    _ => {
                        let earlier = earlier.and_then(|earlier| earlier.layout.ok());
                        let layout = layout_of(&text, earlier.as_deref());
                        (hash, layout.in_file(RUNNING_LIST.as_ref()).map_err(Reason::from))
                    }
                }
            }
        };
        Self { at: Instant::now(), hash, layout }
    }

    fn is_good_for(&self, address: u64) -> bool {
        self.at.elapsed() < MAX_AGE
            || self.layout.as_ref().is_ok_and(|layout| layout.is_in_image(address))
    }
}

/// `None` if the kernel is outside the binary scope.
fn read_list(loader: &Loader) -> Result<Option<Vec<u8>>> {
    if !loader.is_in_scope(Path::new(IMAGE_NAME))? {
        return Ok(None);
    }
    fs::read(RUNNING_LIST).map(Some).in_file(RUNNING_LIST.as_ref())
}

/// The parts that `earlier` has too stay as they are, with all that was read of them.
fn layout_of(text: &[u8], earlier: Option<&Layout>) -> Result<Arc<Layout>> {
    let build_id = running_kernel_id().unwrap_or_default();
    let list = KernelList::new(symarc_interop::read_name_list(text)?)?;
    let placed = PlacedList::new(&list, 0, true);

    let mut found = Vec::from_iter(list.stext.map(|low| {
        (AddressRange { low, high: list.image_end }, KernelPart::image(&build_id, Some(low)))
    }));
    // A kernel that cannot load modules has no such file.
    for line in fs::read_to_string("/proc/modules").unwrap_or_default().lines() {
        let Some((name, address)) = parse_module(line) else { continue };
        let notes = fs::read(format!("/sys/module/{name}/notes/.note.gnu.build-id"));
        let build_id = notes.ok().and_then(|notes| build_id_in_notes(&notes)).unwrap_or_default();
        found.push((address, KernelPart::module(name.as_ref(), &build_id, address.low)));
    }
    found.sort_by_key(|(address, _)| address.low);

    let mut parts = ModuleList::default();
    for (address, part) in found {
        let known = earlier.and_then(|earlier| earlier.parts.at(address.low));
        let module = match known.filter(|known| known.is_kernel_part(&part)) {
            Some(known) => known.retried(),
            None => Arc::new(Module::in_kernel(IMAGE_NAME, address, part.listed_in(&list))),
        };
        parts.unmap(module.address());
        parts.insert(&module);
    }
    Ok(Arc::new(Layout::new(parts, Ok(placed))))
}
