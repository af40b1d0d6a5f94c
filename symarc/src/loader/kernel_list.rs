//! A kernel's list of symbols, which stands in for its binary where that is not to be had.
//!
//! A profile meets a few hundred of its 100,000 names. So, as with a binary, only those *windows* of
//! neighbouring symbols are indexed that an address falls into.

use std::fs;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use once_cell::race::OnceBox;
use symarc_formats::ownership::extent;
use symarc_formats::{ErrorKind, Index};
use symarc_interop::{Caveat, NameList, within};
use symarc_model::AddressRange;
use symarc_model::stream::Segment;

use crate::error::{Error, InFile, Result};
use crate::source::open_regular_file;
use crate::{Answer, Loader, Resolver, Source, Warning};

pub(crate) const RUNNING_LIST: &str = "/proc/kallsyms";
/// Linux keeps its image within this size, so that its code can be reached with 32 bits.
const MAX_IMAGE_SIZE: u64 = 1 << 30;
const SYMBOLS_PER_WINDOW: usize = 64;

/// A copy of kallsyms. Its addresses are those of one boot.
pub(crate) struct KernelList {
    names: NameList,
    /// In order of address. No symbol reaches from one into the next.
    windows: Vec<Window>,
    /// The symbols by which perf says where the image lay. Not every kernel lists the first.
    pub(crate) text: Option<u64>,
    pub(crate) stext: Option<u64>,
    /// The end of the image's last symbol.
    pub(crate) image_end: u64,
}

struct Window {
    start: u64,
    positions: Range<usize>,
    indexed: OnceBox<Option<Resolver>>,
}

impl KernelList {
    pub(crate) fn new(names: NameList) -> Result<Arc<Self>> {
        if names.caveats().contains(&Caveat::HiddenAddresses) {
            let kind = ErrorKind::Io(io::ErrorKind::PermissionDenied);
            return Err(Error::new(kind, Caveat::HiddenAddresses));
        }
        let (text, stext) = (names.marker(b"_text"), names.marker(b"_stext"));
        let in_reach = |end: &u64| stext.is_some_and(|low| end.wrapping_sub(low) < MAX_IMAGE_SIZE);
        let image_end = names.ends_outside_modules().filter(in_reach).max().unwrap_or(0);
        Ok(Arc::new(Self { windows: windows_of(&names), names, text, stext, image_end }))
    }

    /// A symbol's file is its kernel module, such as `[ext4]`. The image's own symbols have none.
    pub(crate) fn lookup(&self, address: u64) -> Option<Answer> {
        let started = self.windows.partition_point(|window| window.start <= address);
        let Window { positions, indexed, .. } = self.windows[..started].last()?;
        let resolver = indexed.get_or_init(|| {
            let index = Index::from_source(self.names.part(positions.clone())).ok();
            Box::new(index.map(|index| Resolver::of_kept_index(PathBuf::new(), index)))
        });
        Some(resolver.as_ref()?.try_lookup(address))
    }

    /// All of it, as the index of the kernel with this build id.
    pub(crate) fn index(&self, build_id: &[u8]) -> Result<Index> {
        let mut symbols = self.names.part(0..usize::MAX);
        let provenance = symbols.provenance_mut();
        provenance.binary.build_id = hex::encode(build_id).into();
        let image = self.stext.map(|low| AddressRange { low, high: self.image_end });
        provenance.segments.extend(image.filter(|it| it.is_range()).map(|it| Segment::new(it, 0)));
        Ok(Index::from_source(symbols)?)
    }
}

fn windows_of(names: &NameList) -> Vec<Window> {
    let (mut windows, mut end) = (Vec::<Window>::new(), 0);
    for (position, address) in names.addresses().map(extent).enumerate() {
        match windows.last_mut() {
            Some(last) if last.positions.len() < SYMBOLS_PER_WINDOW || address.low < end => {
                last.positions.end += 1;
            }
            _ => windows.push(Window {
                start: address.low,
                positions: position..position + 1,
                indexed: OnceBox::new(),
            }),
        }
        end = end.max(address.high);
    }
    windows
}

/// The build id of the kernel that this machine runs.
pub(crate) fn running_kernel_id() -> Option<Vec<u8>> {
    symarc_extract::build_id_in_notes(&fs::read("/sys/kernel/notes").ok()?)
}

impl Loader {
    pub(crate) fn kernel_list_in(&self, source: &Source) -> Result<Arc<KernelList>> {
        let names = within::read_name_list(&source.bytes()?.load()?, &source.memory_limit)?;
        for caveat in names.caveats() {
            self.warn(&Warning::from_caveat(source.name(), caveat));
        }
        KernelList::new(names)
    }

    /// The list of the kernel with this build id: the running kernel's, or the copy in perf's store.
    pub(crate) fn kernel_list_by_build_id(
        &self,
        build_id: &[u8],
    ) -> Option<Result<Arc<KernelList>>> {
        let running =
            (running_kernel_id().as_deref() == Some(build_id)).then(|| RUNNING_LIST.into());
        let stored = self.options.paths_for_build_id(build_id).into_iter();
        let paths = running.into_iter().chain(stored.map(|entry| entry.join("kallsyms")));
        // It gives no warning, since its caller may hold a lock.
        let read = |path: &Path| {
            let mut text = Vec::new();
            open_regular_file(path)?.read_to_end(&mut text)?;
            KernelList::new(symarc_interop::read_name_list(&text)?)
        };
        let mut first_failure = None;
        for path in paths.filter(|path| path.exists()) {
            match read(&path).in_file(&path) {
                Ok(list) => return Some(Ok(list)),
                Err(error) => _ = first_failure.get_or_insert(error),
            }
        }
        first_failure.map(Err)
    }
}
