//! The answer for one address.

use std::sync::Arc;

use symarc_formats::Frames;

use super::module_list::ModuleList;
use super::{AddressKind, Module};
use crate::Loader;

/// The answer for one address of a process. It keeps its module open.
///
/// If it has no frames, the first of these that applies is the reason:
///
/// | sign | reason |
/// |---|---|
/// | [`module`](Self::module) is `None` | No module holds the address. |
/// | [`Module::error`] is `Some` | The module cannot be read. |
/// | [`Module::index`] is `None` | The module is outside the loader's binary scope. |
/// | none of these | No symbol holds the address. |
#[derive(Clone, Debug)]
pub struct Stack {
    module: Option<Arc<Module>>,
    binary_address: Option<u64>,
}

impl Stack {
    const OUTSIDE_MODULES: Self = Self { module: None, binary_address: None };

    /// Finds the module of `address` among `modules`, and opens it if this is its first lookup.
    pub(super) fn at(
        address: u64,
        kind: AddressKind,
        modules: &ModuleList,
        loader: &Loader,
    ) -> Self {
        let Some(inside) = kind.address_in_module(address) else { return Self::OUTSIDE_MODULES };
        let Some(module) = modules.owner_of(inside, loader) else { return Self::OUTSIDE_MODULES };
        let binary_address = match module.open(loader) {
            Some(opened) => {
                kind.binary_address(address, opened.load_address, opened.index.binary())
            }
            None => None,
        };
        Self { module: Some(Arc::clone(module)), binary_address }
    }

    /// The frames, innermost first.
    pub fn frames(&self) -> Frames<'_> {
        match (self.module().and_then(Module::index), self.binary_address) {
            (Some(index), Some(address)) => index.lookup(address),
            _ => Frames::default(),
        }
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
