//! An address in terms that hold on any machine.

use std::sync::Arc;

use super::module::Module;

/// Where an address of a process lies in its binary. Finding it reads the binary's program headers,
/// and none of its symbols or debug information.
///
/// Its build id and its file offset are all that another machine needs to name it: see
/// [`Loader::index_by_build_id`](crate::Loader::index_by_build_id) and
/// [`Index::address_at_offset`](crate::Index::address_at_offset).
///
/// ```
/// use symarc::{AddressKind, Loader, Symbolizer};
///
/// fn sampled() {}
///
/// let symbolizer = Symbolizer::new(Loader::new());
/// symbolizer.set_process(std::process::id())?;
/// let location = symbolizer.locate(sampled as fn() as usize as u64, AddressKind::Instruction)?;
/// println!("{:?} {:x?}", location.module().build_id(), location.file_offset());
/// # assert!(location.module().resolver().is_none() && location.file_offset().is_some());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Location {
    pub(super) module: Arc<Module>,
    pub(super) binary_address: u64,
}

impl Location {
    /// The module that holds the address, which has the [build id](Module::build_id).
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The address in that module's binary. A return address has been moved back into its call.
    pub fn binary_address(&self) -> u64 {
        self.binary_address
    }

    /// The offset of that address in the binary's file. Memory that does not come from the file,
    /// such as `.bss`, has none.
    pub fn file_offset(&self) -> Option<u64> {
        self.module.file_offset(self.binary_address)
    }
}
