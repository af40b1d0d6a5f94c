//! Finds the module of an AArch64 address that has a tag or an authentication code.
//!
//! Only a module's binary tells the architecture, and only its load address how wide an address is.
//! So each width is tried, and the module that turns up must agree.

use std::sync::Arc;

use super::address_kind::AddressKind;
use super::module::{Binaries, Module, ModuleList};
use crate::Reason;

/// The sizes in bits that Linux may give a process's address space.
const WIDTHS: [u32; 5] = [52, 48, 47, 42, 39];

/// For an `address` that no module holds as it is. The only error is that this is not known yet.
pub(super) fn owner_of<'a>(
    modules: &'a ModuleList,
    address: u64,
    kind: AddressKind,
    binaries: Option<&Binaries>,
) -> Result<Option<&'a Arc<Module>>, Reason> {
    const KERNEL_BIT: u64 = 1 << 55;
    let guesses = WIDTHS.into_iter().map(|width| address & ((1 << width) - 1));
    for guess in guesses.filter(|&guess| guess != address && address & KERNEL_BIT == 0) {
        let Some(inside) = kind.address_in_module(guess) else { continue };
        // A variable may lie in a `.bss` past its module. Learning that takes a read, which the
        // plain addresses of JIT code should not cost.
        let has_tag = address >> 56 != 0;
        let module = if has_tag { modules.owner_of(inside, binaries)? } else { modules.at(inside) };
        match module.map(|module| module.open(binaries)) {
            Some(Ok((resolver, load_address)))
                if resolver.binary().untagged(address, *load_address) == guess =>
            {
                return Ok(module);
            }
            Some(Err(Reason::NotYet)) => return Err(Reason::NotYet),
            _ => {}
        }
    }
    Ok(None)
}
