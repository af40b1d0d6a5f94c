//! The answer for one address.

use std::sync::Arc;

use symarc_formats::Frames;
use symarc_model::AddressRange;

use super::address_kind::AddressKind;
use super::module::{Binaries, Module};
use super::names::NamedRange;
use crate::resolver::Call;
use crate::{Answer, Reason};

/// The answer for one address of a process.
///
/// It keeps all that it refers to, so it stays valid when its module or its process is removed, and
/// when what it was read from is evicted.
///
/// ```
/// use symarc::{AddressKind, Loader, Symbolizer};
///
/// let symbolizer = Symbolizer::new(Loader::new());
/// symbolizer.add_name((0x1000..0x1040).into(), "compiled_loop");
/// let stack = symbolizer.lookup(0x1010, AddressKind::Instruction);
/// assert_eq!(stack.frames().next().unwrap().function, b"compiled_loop");
/// assert_eq!(stack.symbol(), Some((0x1000..0x1040).into()));
/// ```
#[derive(Clone, Debug)]
pub struct Stack {
    module: Option<Arc<Module>>,
    content: Content,
}

#[derive(Clone, Debug)]
enum Content {
    InBinary { answer: Answer, load_address: u64 },
    Named(Arc<NamedRange>, u64),
    Empty(Reason),
}

impl Stack {
    pub(super) fn outside_modules(reason: Reason) -> Self {
        Self { module: None, content: Content::Empty(reason) }
    }

    pub(super) fn named(range: Arc<NamedRange>, address: u64) -> Self {
        Self { module: None, content: Content::Named(range, address) }
    }

    pub(super) fn without_frames(module: &Arc<Module>, reason: Reason) -> Self {
        Self { module: Some(Arc::clone(module)), content: Content::Empty(reason) }
    }

    /// From a list of symbols, to whose addresses the process had added `load_address`.
    pub(super) fn answered(
        module: Option<&Arc<Module>>,
        answer: Answer,
        load_address: u64,
    ) -> Self {
        Self { module: module.cloned(), content: Content::InBinary { answer, load_address } }
    }

    /// The answer of `module`, which is opened if need be.
    #[inline]
    pub(super) fn in_module(
        module: &Arc<Module>,
        address: u64,
        kind: AddressKind,
        binaries: &Binaries,
        call: &mut Call,
    ) -> Self {
        let content = module.open((!call.must_not_wait).then_some(binaries)).and_then(
            |(resolver, load_address)| {
                let own = kind
                    .binary_address(address, *load_address, resolver.binary())
                    .ok_or(Reason::NoSymbol)?;
                Ok(Content::InBinary {
                    answer: resolver.answer(own, call),
                    load_address: *load_address,
                })
            },
        );
        let stack = Self {
            module: Some(Arc::clone(module)),
            content: content.unwrap_or_else(Content::Empty),
        };
        // A receiver of warnings may be slow.
        if let Some(Reason::Unreadable(error)) = stack.failure().filter(|_| !call.must_not_wait) {
            module.report(error, &binaries.loader);
        }
        stack
    }

    /// Why no symbols could be asked, if so.
    #[inline]
    pub(super) fn failure(&self) -> Option<&Reason> {
        match &self.content {
            Content::InBinary { answer, .. } => answer.failure(),
            Content::Named(..) => None,
            Content::Empty(reason) => Some(reason),
        }
    }

    /// The answer of its module's binary, in that binary's own addresses.
    #[inline]
    pub fn answer(&self) -> Option<&Answer> {
        if let Content::InBinary { answer, .. } = &self.content { Some(answer) } else { None }
    }

    /// The frames, innermost first. Code from a JIT compiler has one, with a line if a jitdump gives that.
    #[inline]
    pub fn frames(&self) -> Frames<'_> {
        match &self.content {
            Content::InBinary { answer, .. } => answer.frames(),
            Content::Named(range, address) => range.code.frame_at(*address).into(),
            Content::Empty(_) => Frames::default(),
        }
    }

    /// Why there are no frames. `None` if there are some.
    pub fn reason(&self) -> Option<Reason> {
        self.failure()
            .cloned()
            .or_else(|| self.frames().next().is_none().then_some(Reason::NoSymbol))
    }

    /// The process's addresses that the outermost frame's symbol takes up. Their start is what
    /// `main+0x1c` counts from.
    pub fn symbol(&self) -> Option<AddressRange> {
        match &self.content {
            Content::InBinary { answer, load_address } => {
                let own = answer.symbol()?.address;
                Some(own.moved_to(own.low.wrapping_add(*load_address)))
            }
            Content::Named(range, _) => Some(range.code.address),
            Content::Empty(_) => None,
        }
    }

    /// The module that holds the address. Code from a JIT compiler has none.
    pub fn module(&self) -> Option<&Module> {
        self.module.as_deref()
    }

    /// The address that was looked up in that module's binary, if it could be opened.
    pub fn binary_address(&self) -> Option<u64> {
        self.module.as_ref().and(self.answer()).map(Answer::address)
    }

    /// The offset of that address in the binary's file, if it comes from there.
    pub fn file_offset(&self) -> Option<u64> {
        let Content::InBinary { answer, load_address } = &self.content else { return None };
        self.module()?.file_offset(answer.address(), *load_address)
    }
}
