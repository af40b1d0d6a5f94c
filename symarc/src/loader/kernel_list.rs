//! A kernel's list of symbols, which stands in for its binary where that is not to be had.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use symarc_formats::{ErrorKind, Index};
use symarc_interop::{Caveat, Symbols};
use symarc_model::AddressRange;
use symarc_model::stream::Segment;

use crate::Loader;
use crate::error::{Error, InFile, Result};
use crate::source::open_regular_file;

pub(crate) const RUNNING_LIST: &str = "/proc/kallsyms";
/// Linux keeps its image within this size, so that its code can be reached with 32 bits.
const MAX_IMAGE_SIZE: u64 = 1 << 30;

/// A copy of kallsyms. Its addresses are those of one boot.
#[derive(Clone)]
pub(crate) struct KernelList {
    /// A symbol's file is its kernel module, such as `[ext4]`. The image's own symbols have none.
    pub(crate) index: Index,
    /// The symbols by which perf says where the image lay. Not every kernel lists the first.
    pub(crate) text: Option<u64>,
    pub(crate) stext: Option<u64>,
    /// The end of the image's last symbol.
    pub(crate) image_end: u64,
}

impl KernelList {
    /// `build_id` is the kernel's, or empty.
    pub(crate) fn new(mut symbols: Symbols, build_id: &[u8]) -> Result<Self> {
        if symbols.caveats().contains(&Caveat::HiddenAddresses) {
            let kind = ErrorKind::Io(io::ErrorKind::PermissionDenied);
            return Err(Error::new(kind, Caveat::HiddenAddresses));
        }
        let (text, stext) = (symbols.marker(b"_text"), symbols.marker(b"_stext"));
        let in_reach = |end: &u64| stext.is_some_and(|low| end.wrapping_sub(low) < MAX_IMAGE_SIZE);
        let image_end = symbols.ends_outside_modules().filter(in_reach).max().unwrap_or(0);

        let provenance = symbols.provenance_mut();
        provenance.binary.build_id = hex::encode(build_id).into();
        let image = stext.map(|low| AddressRange { low, high: image_end });
        provenance.segments.extend(image.filter(|it| it.is_range()).map(|it| Segment::new(it, 0)));
        Ok(Self { index: Index::from_source(symbols)?, text, stext, image_end })
    }
}

/// The build id of the kernel that this machine runs.
pub(crate) fn running_kernel_id() -> Option<Vec<u8>> {
    symarc_extract::build_id_in_notes(&fs::read("/sys/kernel/notes").ok()?)
}

impl Loader {
    /// The list of the kernel with this build id: the running kernel's, or the copy in perf's store.
    pub(crate) fn kernel_list_by_build_id(&self, build_id: &[u8]) -> Option<Result<KernelList>> {
        let running =
            (running_kernel_id().as_deref() == Some(build_id)).then(|| RUNNING_LIST.into());
        let stored = self.options.paths_for_build_id(build_id).into_iter();
        let paths = running.into_iter().chain(stored.map(|entry| entry.join("kallsyms")));
        // It gives no warning, since its caller may hold a lock.
        let read = |path: &Path| {
            let mut text = Vec::new();
            open_regular_file(path)?.read_to_end(&mut text)?;
            KernelList::new(symarc_interop::read_name_list(&text)?, build_id)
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
