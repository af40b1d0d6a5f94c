//! What an [`Agent`](crate::Agent) keeps, and shares among its processes.
//!
//! A binary is **held** while we have it mapped. It then stays readable when its process ends and
//! its file is deleted. A container's root folder is held in the same way, by a descriptor, since the
//! debug files lie there. Both are let go with the last module that needs them.
//!
//! An index is **kept** while it is among the most recently used that fit in the budget. A held
//! binary only points at its index weakly, and has it read again if that has gone.

mod binary;
mod kept;
mod root;
mod weak_table;

use std::sync::Arc;

use super::located::Located;
use crate::error::Result;
pub(super) use binary::HeldBinary;
pub(super) use kept::{KeptIndexes, SharedIndex};
pub(super) use root::{RootFolder, View};
use weak_table::WeakTable;

/// The binaries, the root folders and the indexes of one agent.
pub(super) struct Holdings {
    binaries: WeakTable<binary::Key, HeldBinary>,
    roots: WeakTable<root::RootId, RootFolder>,
    pub(super) indexes: KeptIndexes,
}

impl Holdings {
    pub(super) fn new(budget: usize) -> Self {
        let indexes = KeptIndexes::new(budget);
        Self { binaries: WeakTable::default(), roots: WeakTable::default(), indexes }
    }

    /// Takes hold of a binary. If the same file is held already, `located` is dropped: the kernel
    /// allows a process about 65,000 mappings, which a thousand processes' libraries would use up.
    pub(super) fn hold(&self, located: Located) -> Result<Arc<HeldBinary>> {
        let binary = HeldBinary::new(located)?;
        Ok(match binary.key() {
            Some(key) => self.binaries.share(key, binary),
            None => Arc::new(binary),
        })
    }
}
