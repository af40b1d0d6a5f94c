//! What all lookups of one symbolizer or one agent share.

use super::held::Holdings;
use super::names::Kernel;
use crate::Loader;

pub(super) struct Context {
    pub(super) loader: Loader,
    pub(super) kernel: Kernel,
    /// Only an agent has them. A symbolizer's modules keep their own indexes.
    pub(super) holdings: Option<Holdings>,
}

impl Context {
    pub(super) fn new(loader: Loader, holdings: Option<Holdings>) -> Self {
        Self { loader, kernel: Kernel::default(), holdings }
    }

    pub(super) fn is_of_agent(&self) -> bool {
        self.holdings.is_some()
    }
}
