//! The kernel's half of the addresses, which all processes of a machine share.
//!
//! # Terms
//!
//! - A **part** of the kernel is its **image** (`vmlinux`), or one of its loadable modules (`.ko`). Each is
//!   a module, whose binary gives source lines if it can be found by its build id.
//! - The **list** is a copy of kallsyms. It has only names, but it is nearly always at hand.
//! - **KASLR** moves the image by another distance at each boot.
//!
//! A `layout` has the parts and the list of one boot, and answers from them. `running` reads that of this
//! machine's kernel, and `recorded` puts one together from what the caller says of another.

mod layout;
mod module_line;
mod recorded;
mod running;

use std::path::Path;
use std::sync::Arc;

use super::module::Binaries;
use super::names::RegisteredNames;
use crate::error::{Error, InFile};
use crate::{ErrorKind, Loader, Reason, Source, SourceKind};
use layout::IMAGE_NAME;
pub(super) use layout::{FIRST_ADDRESS, Layout};
use recorded::RecordedKernel;
use running::RunningKernel;

/// Which kernel the addresses of a process belong to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WhichKernel {
    Running,
    Recorded,
}

#[derive(Default)]
pub(super) struct Kernel {
    /// They override all else.
    pub(super) names: RegisteredNames,
    pub(super) recorded: RecordedKernel,
    running: RunningKernel,
}

impl Kernel {
    /// Takes `source` for what a recording calls `path`: as the kernel's list, or else as a binary.
    pub(super) fn provide(
        &self,
        path: &Path,
        source: &Source,
        binaries: &Binaries,
    ) -> Result<(), Error> {
        if path != Path::new(IMAGE_NAME) || source.kind() == SourceKind::Elf {
            return binaries.given.add(path, source);
        }
        if source.kind() != SourceKind::NameList {
            // `/proc/kallsyms` has the size 0, so scp and tar make an empty copy.
            let message =
                "it is neither an ELF file nor a list of symbols; copy kallsyms with `cat`";
            return Err(Error::new(ErrorKind::Unrecognized, message)).in_file(source.name());
        }
        self.recorded.set_list(binaries.loader.kernel_list_in(source).in_file(source.name())?);
        Ok(())
    }

    /// A layout that is good for `address`. Without a `loader`, nothing may be read.
    pub(super) fn layout(
        &self,
        which: WhichKernel,
        address: u64,
        loader: Option<&Loader>,
    ) -> Result<Arc<Layout>, Reason> {
        match which {
            WhichKernel::Running => self.running.layout(address, loader),
            WhichKernel::Recorded => self.recorded.layout(loader),
        }
    }
}
