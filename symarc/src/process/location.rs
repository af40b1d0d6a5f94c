//! An address in terms that hold on any machine.

use std::sync::Arc;

use symarc_model::Text;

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
/// println!("{:?} {:x?}", location.build_id(), location.file_offset());
/// # assert!(location.module().resolver().is_none() && location.file_offset().is_some());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Location {
    pub(super) module: Arc<Module>,
    pub(super) build_id: Option<Text>,
    pub(super) binary_address: Option<u64>,
    pub(super) file_offset: Option<u64>,
}

impl Location {
    /// For a module whose binary is not at hand, from what its maps or its record say.
    pub(super) fn without_file(module: &Arc<Module>, address: u64) -> Self {
        Self {
            module: Arc::clone(module),
            build_id: module.build_id().cloned(),
            binary_address: module.known_load_address().map(|load| address.wrapping_sub(load)),
            file_offset: module.offset_by_mappings(address),
        }
    }

    /// The module that holds the address.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The build id of that module's binary, in lower-case hex. For a binary that has none it is a hash
    /// of the file, which serves wherever a build id does.
    pub fn build_id(&self) -> Option<&Text> {
        self.build_id.as_ref()
    }

    /// The address in that binary, unless only the binary could tell and is not at hand. A return address
    /// has been moved back into its call.
    pub fn binary_address(&self) -> Option<u64> {
        self.binary_address
    }

    /// The offset of that address in the binary's file. Memory that does not come from the file,
    /// such as `.bss`, has none. In the kernel it counts from `_stext`, or from a module's first code.
    pub fn file_offset(&self) -> Option<u64> {
        self.file_offset
    }
}
