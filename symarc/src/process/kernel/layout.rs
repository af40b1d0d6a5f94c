//! Where the parts of a kernel lay in one boot, and the answers for its addresses.

use std::sync::Arc;

use symarc_model::AddressRange;

use crate::loader::KernelList;
use crate::process::address_kind::AddressKind;
use crate::process::location::Location;
use crate::process::module::{Binaries, Module, ModuleList};
use crate::process::stack::Stack;
use crate::resolver::Call;
use crate::{Answer, Reason};

/// A 64-bit kernel has the upper half of every process's addresses.
pub(crate) const FIRST_ADDRESS: u64 = 1 << 63;
/// As perf calls the image.
pub(super) const IMAGE_NAME: &str = "[kernel.kallsyms]";

pub(crate) struct Layout {
    pub(super) parts: ModuleList,
    list: Result<PlacedList, Reason>,
    /// The module of code that only the list knows of, such as a BPF program.
    elsewhere: Arc<Module>,
}

/// A list, and how it applies to this boot.
pub(super) struct PlacedList {
    symbols: Arc<KernelList>,
    /// What must be added to the addresses of its image.
    shift: u64,
    /// Otherwise it may list other modules than were loaded, and in other places.
    pub(super) is_of_this_boot: bool,
}

impl PlacedList {
    pub(super) fn new(list: &Arc<KernelList>, shift: u64, is_of_this_boot: bool) -> Self {
        Self { symbols: Arc::clone(list), shift, is_of_this_boot }
    }
}

/// The list's answer for an address, and what must be added to the addresses in it.
struct Listed {
    answer: Answer,
    shift: u64,
}

impl Layout {
    pub(super) fn new(parts: ModuleList, list: Result<PlacedList, Reason>) -> Self {
        let all = AddressRange { low: FIRST_ADDRESS, high: u64::MAX };
        Self { parts, list, elsewhere: Arc::new(Module::new(IMAGE_NAME, all, 0)) }
    }

    /// An interrupt may come at a function's first instruction. A call stack has that address among the
    /// return addresses, and moved back it lies in the padding before the function, where no call is.
    pub(crate) fn lookup(
        &self,
        address: u64,
        kind: AddressKind,
        binaries: &Binaries,
        call: &mut Call,
    ) -> Stack {
        let stack = self.lookup_as_given(address, kind, binaries, call);
        let is_padding = stack.frames().next().is_some_and(|it| it.function.starts_with(b"__pfx_"));
        let next = kind.without_architecture(address).wrapping_add(1);
        if is_padding && stack.symbol().is_some_and(|padding| padding.high == next) {
            return self.lookup_as_given(next, AddressKind::Instruction, binaries, call);
        }
        stack
    }

    /// Answers from the part's binary if that has lines there, and else from the list.
    fn lookup_as_given(
        &self,
        address: u64,
        kind: AddressKind,
        binaries: &Binaries,
        call: &mut Call,
    ) -> Stack {
        let inside = kind.without_architecture(address);
        let (part, listed) = self.part_and_symbol_at(inside);
        let Some(Listed { answer, shift }) = listed else {
            return match part {
                Some(part) => Self::lookup_unlisted(part, address, kind, binaries, call),
                None => Stack::outside_modules(self.why_unknown()),
            };
        };
        let from_list = Stack::answered(Some(part.unwrap_or(&self.elsewhere)), answer, shift);
        let Some(part) = part else { return from_list };
        // Most machines lack their kernel's binaries, which is worth no warning.
        match part.open((!call.must_not_wait).then_some(binaries)) {
            Ok(_) | Err(Reason::NotYet) => {}
            Err(_) => return from_list,
        }
        let from_binary = Stack::in_module(part, address, kind, binaries, call);
        let start_of = |stack: &Stack| stack.symbol().map(|symbol| symbol.low);
        // The list is the witness that the binary was put in the right place.
        let is_better = from_binary.frames().any(|frame| frame.line != 0)
            && start_of(&from_binary) == start_of(&from_list);
        let is_pending = matches!(from_binary.failure(), Some(Reason::NotYet));
        if is_better || is_pending { from_binary } else { from_list }
    }

    /// It reads no binary.
    pub(crate) fn locate(&self, address: u64, kind: AddressKind) -> Result<Location, Reason> {
        let inside = kind.without_architecture(address);
        match self.part_and_symbol_at(inside) {
            (Some(part), _) => Ok(Location::without_file(part, inside)),
            (None, Some(_)) => Ok(Location::without_file(&self.elsewhere, inside)),
            (None, None) => Err(self.why_unknown()),
        }
    }

    /// Whether the address lies in a symbol of the image, which stays where it is until the next boot.
    pub(super) fn is_in_image(&self, address: u64) -> bool {
        self.list.as_ref().is_ok_and(|list| list.in_image(address).is_some())
    }

    fn lookup_unlisted(
        part: &Arc<Module>,
        address: u64,
        kind: AddressKind,
        binaries: &Binaries,
        call: &mut Call,
    ) -> Stack {
        let stack = Stack::in_module(part, address, kind, binaries, call);
        // Only a module's code is known to lie as it does in the binary.
        let own = part.resolver().zip(stack.binary_address());
        match own {
            Some((binary, own)) if binary.offset_of_address(own).is_none() => {
                Stack::without_frames(part, Reason::NoSymbol)
            }
            _ => stack,
        }
    }

    fn part_and_symbol_at(&self, address: u64) -> (Option<&Arc<Module>>, Option<Listed>) {
        let part = self.parts.at(address);
        let listed =
            self.list.as_ref().ok().and_then(|list| {
                list.in_image(address).or_else(|| list.outside_image(address, part))
            });
        // A module's size counts its data, which lies elsewhere, so other code may lie within its range.
        let owner = listed.as_ref().and_then(|listed| Some(listed.answer.symbol()?.file));
        (part.filter(|part| owner.is_none() || owner == part.name_in_kernel()), listed)
    }

    fn why_unknown(&self) -> Reason {
        self.list.as_ref().err().cloned().unwrap_or(Reason::NoModule)
    }
}

impl PlacedList {
    fn in_image(&self, address: u64) -> Option<Listed> {
        let answer = self.symbols.lookup(address.wrapping_sub(self.shift))?;
        answer.symbol()?.file.is_empty().then_some(Listed { answer, shift: self.shift })
    }

    fn outside_image(&self, address: u64, part: Option<&Arc<Module>>) -> Option<Listed> {
        let answer = self.symbols.lookup(address)?;
        let owner = answer.symbol().map(|symbol| symbol.file).filter(|file| !file.is_empty())?;
        let starts_alike = |part: &Arc<Module>| {
            let (low, is_owner) = (part.address().low, |file| file == owner);
            let owner_at =
                |address| self.symbols.lookup(address)?.symbol().map(|symbol| symbol.file.to_vec());
            part.name_in_kernel() == Some(owner)
                && owner_at(low).is_some_and(is_owner)
                && !owner_at(low - 1).is_some_and(is_owner)
        };
        (self.is_of_this_boot || part.is_some_and(starts_alike))
            .then_some(Listed { answer, shift: 0 })
    }
}
