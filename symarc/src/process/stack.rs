use std::sync::Arc;

use symarc_formats::Frames;

use super::Module;
use crate::Loader;

/// Where an address was taken from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AddressKind {
    /// A program counter, as in a sample's top frame.
    #[default]
    Instruction,
    /// A return address, as in a backtrace. It is moved back into its call.
    Return,
}

/// The answer for one address of a process. It keeps its module open.
#[derive(Clone, Debug)]
pub struct Stack {
    module: Option<Arc<Module>>,
    binary_address: Option<u64>,
}

impl Stack {
    pub(super) fn new(
        module: Option<Arc<Module>>,
        address: u64,
        kind: AddressKind,
        loader: &Loader,
    ) -> Self {
        let binary_address = module.as_ref().and_then(|module| module.open(loader)).map(|opened| {
            let address = address.wrapping_sub(opened.load_address);
            match kind {
                AddressKind::Instruction => address,
                AddressKind::Return => opened.index.binary().call_address(address),
            }
        });
        Self { module, binary_address }
    }

    /// The frames, innermost first. None if no module or no symbol holds the address, or if its
    /// module is unreadable or out of scope.
    pub fn frames(&self) -> Frames<'_> {
        let index = self.module().and_then(Module::index);
        index
            .zip(self.binary_address)
            .map(|(index, address)| index.lookup(address))
            .unwrap_or_default()
    }

    /// The module that holds the address.
    pub fn module(&self) -> Option<&Module> {
        self.module.as_deref()
    }

    /// The address that was looked up in that module's binary, if it could be opened.
    pub fn binary_address(&self) -> Option<u64> {
        self.binary_address
    }
}
