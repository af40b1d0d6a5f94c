//! The kernel of a recording, as its mapping records and the caller's files describe it.
//!
//! perf's record of the image has the path `[kernel.kallsyms]_text`, and in place of an offset the
//! address that this *reference* symbol had. That tells how far KASLR had moved the image.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arc_swap::ArcSwapOption;
use rangemap::RangeMap;
use symarc_model::AddressRange;

use super::layout::{FIRST_ADDRESS, IMAGE_NAME, Layout, PlacedList};
use crate::error::path_bytes;
use crate::loader::{KernelList, running_kernel_id};
use crate::per_process::PerProcess;
use crate::process::module::{KernelPart, MappingRecord, Module, ModuleList};
use crate::{Loader, Reason};

#[derive(Default)]
pub(crate) struct RecordedKernel {
    facts: PerProcess<Facts>,
    has_facts: AtomicBool,
    is_another: AtomicBool,
    /// It is made when it is first needed after a change.
    layout: ArcSwapOption<Layout>,
}

#[derive(Default)]
struct Facts {
    image: Option<MappingRecord>,
    modules: RangeMap<u64, Arc<MappingRecord>>,
    given_list: Option<Arc<KernelList>>,
    /// The list that the image's build id has led to, once that was sought.
    found_list: Option<Result<Arc<KernelList>, Reason>>,
}

/// A symbol of the image, and the address that it had.
struct Reference<'a> {
    symbol: &'a [u8],
    address: u64,
}

impl RecordedKernel {
    /// Whether the caller has shown that it is not the running kernel.
    pub(crate) fn is_another(&self) -> bool {
        self.is_another.load(Ordering::Relaxed)
    }

    /// Whether its build id is the running kernel's.
    pub(crate) fn is_our_build(&self) -> bool {
        let facts = self.facts.lock();
        facts
            .image
            .as_ref()
            .is_some_and(|image| Some(&image.build_id) == running_kernel_id().as_ref())
    }

    pub(crate) fn add_mapping(&self, record: MappingRecord) {
        self.change(|facts| {
            if record.is_of_kernel_image() {
                let id = &record.build_id;
                let is_another = !id.is_empty() && Some(id) != running_kernel_id().as_ref();
                self.is_another.fetch_or(is_another, Ordering::Relaxed);
                if facts.image.as_ref().is_none_or(|earlier| earlier.build_id != *id) {
                    facts.found_list = None;
                }
                facts.image = Some(record);
            } else if record.address.is_range() && record.address.low >= FIRST_ADDRESS {
                facts.modules.insert(record.address.into(), Arc::new(record));
            }
        });
    }

    pub(crate) fn remove_range(&self, address: AddressRange) {
        // BPF programs come and go often, and change no part.
        if address.is_range() && self.facts.lock().modules.overlaps(&address.into()) {
            self.change(|facts| facts.modules.remove(address.into()));
        }
    }

    pub(crate) fn set_list(&self, list: Arc<KernelList>) {
        self.is_another.store(true, Ordering::Relaxed);
        self.change(|facts| facts.given_list = Some(list));
    }

    pub(super) fn layout(&self, loader: Option<&Loader>) -> Result<Arc<Layout>, Reason> {
        if let Some(layout) = self.layout.load_full() {
            return Ok(layout);
        }
        if !self.has_facts.load(Ordering::Relaxed) {
            return Err(Reason::NoModule);
        }
        let loader = loader.ok_or(Reason::NotYet)?;
        if !loader.is_in_scope(Path::new(IMAGE_NAME))? {
            return Err(Reason::OutOfScope);
        }
        let mut facts = self.facts.lock();
        let layout = self.layout.load_full().unwrap_or_else(|| Arc::new(facts.layout(loader)));
        self.layout.store(Some(Arc::clone(&layout)));
        Ok(layout)
    }

    fn change(&self, edit: impl FnOnce(&mut Facts)) {
        let mut facts = self.facts.lock();
        edit(&mut facts);
        self.has_facts.store(true, Ordering::Relaxed);
        self.layout.store(None);
    }
}

impl Facts {
    fn layout(&mut self, loader: &Loader) -> Layout {
        let is_given = self.given_list.is_some();
        let list = match &self.given_list {
            Some(given) => Ok(Arc::clone(given)),
            None => self
                .found_list
                .get_or_insert_with(|| find_list(self.image.as_ref(), loader))
                .clone(),
        };
        let reference = self.image.as_ref().and_then(reference_of);
        // The caller vouches for the addresses of a given list, unless the record contradicts it.
        let placed = list.and_then(|list| {
            let shift = reference.as_ref().and_then(|reference| reference.shift_of(&list));
            let shift = shift.or(is_given.then_some(0)).ok_or(Reason::NoModule)?;
            Ok((PlacedList::new(&list, shift, is_given && shift == 0), list, shift))
        });

        let mut parts = ModuleList::default();
        let listed_image = placed.as_ref().ok().and_then(|(_, list, shift)| {
            let image = AddressRange { low: list.stext?, high: list.image_end };
            image.is_range().then(|| image.moved_to(image.low.wrapping_add(*shift)))
        });
        if let Some(address) = listed_image.or(self.image.as_ref().map(|image| image.address)) {
            let build_id = self.image.as_ref().map_or(&[][..], |image| &image.build_id);
            let part = match (listed_image, reference) {
                (Some(listed), _) => KernelPart::image(build_id, Some(listed.low)),
                (None, Some(it)) => KernelPart::image_by_symbol(build_id, it.symbol, it.address),
                (None, None) => KernelPart::image(build_id, None),
            };
            parts.insert(&Arc::new(Module::in_kernel(IMAGE_NAME, address, part)));
        }
        for (address, record) in self.modules.iter() {
            let mut part = KernelPart::module(&record.path, &record.build_id, record.address.low);
            if let Some((_, list, _)) = placed.as_ref().ok().filter(|(it, ..)| it.is_of_this_boot) {
                part = part.listed_in(list);
            }
            // Older releases of perf let the image run to the end of all addresses.
            parts.unmap(address.clone().into());
            parts.insert(&Arc::new(Module::in_kernel(&record.path, address.clone().into(), part)));
        }
        Layout::new(parts, placed.map(|(placed, ..)| placed))
    }
}

fn find_list(image: Option<&MappingRecord>, loader: &Loader) -> Result<Arc<KernelList>, Reason> {
    let image = image.filter(|image| !image.build_id.is_empty());
    let found = image.and_then(|image| loader.kernel_list_by_build_id(&image.build_id));
    Ok(found.ok_or(Reason::NoModule)??)
}

/// `None` if the kernel hid its addresses from perf.
fn reference_of(image: &MappingRecord) -> Option<Reference<'_>> {
    let symbol = path_bytes(&image.path).strip_prefix(IMAGE_NAME.as_bytes())?;
    // Some tools that convert perf's records keep only the start, which is the same address.
    let address =
        [image.file_offset, image.address.low].into_iter().find(|&it| it >= FIRST_ADDRESS)?;
    (!symbol.is_empty()).then_some(Reference { symbol, address })
}

impl Reference<'_> {
    /// What must be added to the addresses of `list`'s image.
    fn shift_of(&self, list: &KernelList) -> Option<u64> {
        let listed = match self.symbol {
            b"_text" => list.text,
            b"_stext" => list.stext,
            _ => None,
        };
        Some(self.address.wrapping_sub(listed?))
    }
}
